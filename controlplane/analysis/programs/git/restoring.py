"""reset, restore, read-tree and checkout-index: commands that put stored content over files."""

from __future__ import annotations

from collections.abc import Sequence

from controlplane.analysis.options import Options, parse
from controlplane.analysis.programs.git import narrowing
from controlplane.analysis.programs.git.command import Command, difference
from controlplane.analysis.programs.git.pathspecs import Pathspec
from controlplane.analysis.programs.git.repository import Commit, State
from controlplane.analysis.values import known, lines

_MODES = ("hard", "soft", "mixed", "merge", "keep")


def reset(g: Command) -> None:
    options = parse(g.p.args, "pathspec-from-file", longs=" ".join(_MODES))
    mode = options.last(*_MODES) or "mixed"
    if options.has("p", "patch"):
        return
    name, paths = revision_and_paths(g, options)
    if paths or options.has("pathspec-from-file"):
        if mode == "mixed" and (source := g.resolve(name or "HEAD")):
            restore_from(g, source, g.pathspec(paths, options), worktree=False, index=True)
        return
    # A commit that the command works out is one that exists, and HEAD loses no more than any other.
    target = g.resolve(name if name and known(name) else "HEAD")
    if target is None:
        return
    tracks = True
    if mode in ("hard", "merge", "keep"):
        narrow = narrowing.to_differences(g, target)
        tracks = narrow.state.staged.keys() != narrow.tree(target).keys()
        force(g, target, mode=mode, abandons=not _descends(g, target))

    def change(state: State) -> State:
        return state._replace(head=target, staged=state.staged if mode == "soft" else g.tree(target))

    g.then(change, tracks=tracks)


def force(g: Command, target: Commit, *, mode: str = "hard", abandons: bool = False) -> None:
    """Clean files merely follow HEAD, unless it `abandons` the commits that hold them."""
    g = narrowing.to_differences(g, target)
    head, index, tree = g.tree(), g.state.staged, g.tree(target)
    names = difference(index, tree) if mode == "merge" else difference(head, tree)
    wanted = g.differing({name: tree.get(name) for name in ({*index, *tree} if mode == "hard" else names)})
    dirty = {name for name in wanted if g.blob(name) not in (None, head.get(name))}
    kept = index if mode == "merge" else head
    if mode != "hard" and any(g.blob(name) != kept.get(name) for name in dirty):
        g.p.status = False
        return
    lost = {name: blob for name, blob in wanted.items() if name in dirty or (abandons and g.blob(name))}
    g.overwrite(lost)
    g.bring({name: blob for name, blob in wanted.items() if name not in lost})


def _descends(g: Command, target: Commit) -> bool:
    head = narrowing.to_paths(g, ()).state.head
    if head == target or head.made:
        return head == target
    return g.repository.ask("merge-base", "--is-ancestor", head.base, target.base).ok


def revision_and_paths(g: Command, options: Options) -> tuple[str, Sequence[str]]:
    """The first is empty if no revision is named."""
    words = options.operands
    if options.dashes is not None:
        return "".join(words[: min(options.dashes, 1)]), words[options.dashes :]
    if words and (not known(words[0]) or g.resolve(words[0])):
        return words[0], words[1:]
    return "", words


def restore(g: Command) -> None:
    options = parse(g.p.args, "s source pathspec-from-file", longs="source staged worktree")
    if not (options.operands or options.has("pathspec-from-file")) or _is_unanswered(g, options):
        return
    staged = options.has("S", "staged")
    name = options.get("s", "source") or ("HEAD" if staged else "")
    source = g.resolve(name if known(name) else "HEAD") if name else None
    if source or not name:
        spec, worktree = g.pathspec(options.operands, options), options.has("W", "worktree") or not staged
        _settle_conflicts(g, spec, options)
        restore_from(g, source, spec, worktree=worktree, index=staged, removes=not options.has("overlay"))


def checkout_paths(g: Command, name: str, paths: Sequence[str], options: Options) -> None:
    source = g.resolve(name if known(name) else "HEAD") if name else None
    if (source or not name) and not _is_unanswered(g, options):
        spec = g.pathspec(paths, options)
        _settle_conflicts(g, spec, options)
        restore_from(g, source, spec, worktree=True, index=bool(source), removes=options.has("no-overlay"))


def _settle_conflicts(g: Command, spec: Pathspec, options: Options) -> None:
    """Taking one side of a conflict discards no work, since both sides are in commits."""
    if options.has("ours", "theirs", "2", "3", "m", "merge", "conflict"):
        unmerged = {entry.partition("\t")[2] for entry in g.repository.entries("ls-files", "-uz")}
        g.then(lambda state: state._replace(saved=state.saved.union(spec.among(dict.fromkeys(unmerged, "")))))


def _is_unanswered(g: Command, options: Options) -> bool:
    return options.has("p", "patch") and not g.p.stdin


def restore_from(
    g: Command, source: Commit | None, spec: Pathspec, *, worktree: bool, index: bool, removes: bool = True
) -> None:
    """Without a source, from the index."""
    g = narrowing.to_differences(g, source, spec.paths)
    tree = g.tree(source) if source else g.state.staged
    wanted = {name: tree.get(name) for name in spec.among(tree, g.state.staged if removes else ())}
    if worktree:
        g.overwrite(wanted, certain=spec.certain)
    if index and spec.certain:
        g.stage(wanted)


def read_tree(g: Command) -> None:
    options = parse(g.p.args, "prefix index-output")
    target = g.resolve("".join(options.operands[-1:])) or (Commit("") if options.has("empty") else None)
    if target is None or options.has("n", "dry-run", "prefix", "index-output"):
        return
    if options.has("u"):
        force(g, target, mode="hard" if options.has("reset") else "keep", abandons=True)
    g.then(lambda state: state._replace(staged=g.tree(target)))


def checkout_index(g: Command) -> None:
    p, options = g.p, parse(g.p.args, "prefix stage")
    words = lines(p.stdin, "\0" if options.has("z") else "\n") if options.has("stdin") else options.operands
    if options.has("temp") or not (words or options.has("a", "all")):
        return
    spec, index, prefix = g.pathspec(words or ["."]), g.state.staged, options.get("prefix")
    names = spec.among(index)
    if not options.has("f", "force"):
        names = [name for name in names if not p.kind(_exported(g, prefix + name))]
    if not prefix:
        g.overwrite({name: index[name] for name in names}, certain=spec.certain)
        return
    for name in names:
        p.write(_exported(g, prefix + name), follow=False)


def _exported(g: Command, name: str) -> str:
    return name if name.startswith("/") else g.path(name)
