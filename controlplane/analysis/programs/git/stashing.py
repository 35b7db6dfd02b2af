"""git stash. Stashing changes files but loses no work; dropping a stash may."""

from __future__ import annotations

import re

from controlplane.analysis.effects import Danger, Hazard
from controlplane.analysis.options import Options, parse
from controlplane.analysis.programs.git.command import Changes, Command, difference, untracked
from controlplane.analysis.programs.git.pathspecs import Ignored
from controlplane.analysis.programs.git.repository import Commit, Stash
from controlplane.analysis.values import UNKNOWN, known


def stash(g: Command) -> None:
    args = g.p.args
    verb, args = (args[0], args[1:]) if args and not args[0].startswith("-") else ("push", args)
    options = parse(args, "m message pathspec-from-file", longs="all include-untracked keep-index staged")
    if verb in ("push", "save"):
        _push(g, options, options.operands if verb == "push" else [])
    elif verb == "show" and options.has("p", "patch") and g.p.wants_output():
        name = "".join(options.operands[:1]) or "stash"
        if commit := g.repository.object_id(f"stash@{{{name}}}" if name.isdecimal() else name):
            g.p.emit(g.repository.ask("diff-tree", "-p", f"{commit}^", commit).text)
    elif verb == "clear":
        drop_all(g)
    elif verb in ("apply", "pop", "branch", "drop"):
        name = "".join(options.operands[verb == "branch" :][:1]) or "0"
        found = re.fullmatch(r"(\d{1,6})|(?:refs/)?stash(?:@\{(\d{1,6})\})?", name)
        numbers = (
            [int(found[1] or found[2] or 0)]
            if found
            else range(len(g.state.stashes))
            if not known(name)
            else []
        )
        chosen = [number for number in numbers if number < len(g.state.stashes)]
        if verb != "drop" and len(chosen) == 1:
            _apply(g, g.state.stashes[chosen[0]])
        if verb == "drop" or (verb != "apply" and len(chosen) == 1):
            _drop(g, chosen)


def _push(g: Command, options: Options, paths: list[str]) -> None:
    if options.has("p", "patch") and not g.p.stdin:
        return
    spec, head, index = g.pathspec(paths, options), g.tree(), g.state.staged
    names = spec.among(difference(head, index)) if options.has("S", "staged") else spec.among(head, index)
    back = index if options.has("k", "keep-index") else head
    wanted = g.differing({name: back.get(name) for name in names})
    if options.has("u", "include-untracked", "a", "all"):
        ignored = Ignored(g.repository, g.p.files, standard=not options.has("a", "all"))
        wanted |= dict.fromkeys(spec.among(untracked(g.root, g.p.files, index, ignored)))
    held = {name: g.blob(name) if name in index or name in head else UNKNOWN for name in wanted}
    g.overwrite(wanted, discards=False, certain=spec.certain)
    if held and spec.certain:
        g.stage({name: back.get(name) for name in names})
        made = Stash("", held)
        g.then(lambda state: state._replace(stashes=(made, *state.stashes), saved=state.saved.union(held)))


def _changes(g: Command, entry: Stash) -> Changes:
    if entry.changes is not None:
        return entry.changes
    base, new_files = (Commit(g.repository.object_id(f"{entry.commit}^{parent}")) for parent in (1, 3))
    return {**difference(g.tree(base), g.tree(Commit(entry.commit))), **g.tree(new_files)}


def _apply(g: Command, entry: Stash) -> None:
    changes = _changes(g, entry)
    if entry.commit:
        g.p.inquiry.applied.add(entry.commit)
        g.overwrite(changes, discards=False)
    else:
        g.bring(changes)
        g.then(lambda state: state._replace(saved=state.saved.difference(changes)))


def _drop(g: Command, numbers: list[int]) -> None:
    stashes = g.state.stashes
    for number in numbers:
        entry = stashes[number]
        lost = g.differing(_changes(g, entry))  # what has been applied is still in the files
        if lost and entry.commit:
            detail = f"`{g.p.name}` would drop stash@{{{number}}}, with its changes to {min(lost)}"
            g.p.inquiry.report(Hazard(Danger.DROP_STASH, g.root, detail, entry.commit, tuple(lost)))
        for name in () if entry.commit else filter(g.repository.holds_work, lost):
            g.p.replacing(g.path(name), discards_work=True)
    kept = tuple(entry for number, entry in enumerate(stashes) if number not in numbers)
    g.then(lambda state: state._replace(stashes=kept))


def drop_all(g: Command) -> None:
    _drop(g, list(range(len(g.state.stashes))))
