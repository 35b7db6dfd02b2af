"""Moving between commits. Git refuses to lose work here, but writes over ignored files without a word."""

from __future__ import annotations

from controlplane.analysis.options import Options, parse
from controlplane.analysis.programs.git import narrowing, restoring
from controlplane.analysis.programs.git.command import Changes, Command, changed, difference
from controlplane.analysis.programs.git.pathspecs import Ignored
from controlplane.analysis.programs.git.repository import Commit
from controlplane.analysis.values import known
from controlplane.core.worktrees import Worktree

_NEW_BRANCH = ("b", "B", "c", "C", "create", "force-create", "orphan")
_MERGE_VALUES = "m F s X x message file strategy strategy-option exec onto mainline depth"


def checkout(g: Command) -> None:
    options = parse(g.p.args, "b B orphan pathspec-from-file", longs="force")
    if options.has(*_NEW_BRANCH):
        _move(g, "".join(options.operands[:1]), options)
        return
    name, paths = restoring.revision_and_paths(g, options)
    if not name and len(paths) == 1 and options.dashes is None and _may_be_branch(g, paths[0]):
        name, paths = paths[0], []
    if paths or options.has("pathspec-from-file", "p", "patch"):
        restoring.checkout_paths(g, name, paths, options)
    else:
        _move(g, name, options)


def _may_be_branch(g: Command, word: str) -> bool:
    """One of a remote's, or one that the command has just made or fetched."""
    is_path = not known(word) or g.p.kind(word) or g.pathspec([word]).among(g.state.staged)
    return not is_path or g.resolve(f"origin/{word}") is not None


def switch(g: Command) -> None:
    options = parse(g.p.args, "c C create force-create orphan", longs="discard-changes")
    _move(g, "".join(options.operands[:1]), options)


def _move(g: Command, name: str, options: Options) -> None:
    forced, new = options.has("f", "force", "discard-changes"), options.get(*_NEW_BRANCH)
    new = new or (name.partition("/")[2] if options.has("t", "track") else "")
    branch = "" if options.has("d", "detach") else new or name or None
    branch = g.branch if branch == "HEAD" else _previous(g) if branch in ("-", "@{-1}") else branch
    empties = g.verb == "switch" and options.has("orphan")
    if not (name or forced or empties):
        g.then(lambda state: state, branch)
        return
    spelled = name if name and known(name) else "HEAD"
    target = Commit("") if empties else g.resolve(spelled) or g.resolve(f"origin/{spelled}")
    if target is None:
        g.then(lambda state: state, branch)
        return
    if forced:
        restoring.force(g, target)
        g.then(lambda state: state._replace(head=target, staged=g.tree(target)), branch)
        return
    narrow = narrowing.to_differences(g, target, uncommitted=False)
    changes = difference(narrow.tree(), narrow.tree(target))
    _follow(narrow, changes, options)
    g.then(lambda state: state._replace(head=target, staged=changed(state.staged, changes)), branch)


def _previous(g: Command) -> str:
    switched = [step.branch for step in g.repository.steps(g.p.files) if step.branch is not None]
    if not switched:
        return g.repository.ask("rev-parse", "--abbrev-ref", "@{-1}").text.strip()
    return [Worktree(g.root, g.repository.git_dir, "").branch(), *switched][-2]


def merge(g: Command) -> None:
    options = parse(g.p.args, _MERGE_VALUES if g.verb != "cherry-pick" else "m X mainline strategy")
    for script in options.all("x", "exec") if g.verb == "rebase" else ():
        g.p.shell(script, cwd=g.root, label=g.p.name)
    if options.has("abort", "continue", "skip", "quit"):
        return
    names = options.all("onto") or options.operands or ["@{upstream}"]
    if g.verb == "pull":
        names = ["/".join(names[:2])] if names[1:] else ["@{upstream}"]
    for name in names:
        if (theirs := g.resolve(name)) is None:
            continue
        if g.verb in ("cherry-pick", "revert"):
            base = g.resolve(f"{name}^") or Commit("")
        else:
            base = Commit(g.repository.ask("merge-base", g.state.head.base, theirs.base).text.strip())
        old, new = (theirs, base) if g.verb == "revert" else (base, theirs)
        _take_in(g, difference(g.tree(old), g.tree(new)), options)


def _take_in(g: Command, changes: Changes, options: Options) -> None:
    _follow(g, changes, options)
    head, tree = g.state.head, changed(g.tree(), changes)
    g.stage(changes)
    if changes and not options.has("no-commit", "squash"):
        g.then(lambda state: state._replace(head=Commit(head.base, (*head.made, tree))))


def _follow(g: Command, changes: Changes, options: Options) -> None:
    head, index = g.tree(), g.state.staged
    in_the_way = [
        name for name, blob in changes.items() if blob and name not in index and g.p.kind(g.path(name))
    ]
    if in_the_way and not options.has("no-overwrite-ignore"):
        ignored = Ignored(g.repository, g.p.files)
        lost = [name for name in in_the_way if ignored.covers(name, g.p.kind(g.path(name)) == "folder")]
        g.overwrite({name: changes[name] for name in lost}, discards=False)
    g.bring({name: blob for name, blob in changes.items() if g.blob(name) == head.get(name)})
