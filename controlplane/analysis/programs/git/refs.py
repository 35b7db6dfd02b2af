"""Commands that rewrite or delete the default branch, or the list of stashes."""

from __future__ import annotations

from controlplane.analysis.effects import Danger
from controlplane.analysis.options import parse
from controlplane.analysis.patterns import matches
from controlplane.analysis.programs.git import forcing, stashing
from controlplane.analysis.programs.git.command import Command
from controlplane.analysis.values import known
from controlplane.core import git

_FORCE = ("f", "force", "force-with-lease", "mirror")


def push(g: Command) -> None:
    longs = "force-with-lease delete dry-run mirror"
    options = parse(g.p.args, "o push-option repo receive-pack exec", longs=longs)
    remote, *specs = options.operands or ["origin"]
    forced, deletes = options.has(*_FORCE), options.has("d", "delete")
    if options.has("n", "dry-run") or not (forced or deletes or any(s.startswith(("+", ":")) for s in specs)):
        return
    if options.has("all", "branches", "mirror"):
        specs = ["*"]
    elif not specs and not options.has("tags"):
        specs = [_implied(g)]
    for spec in specs:
        g.p.inquiry.doubtful |= not known(spec)
        source, colon, target = spec.removeprefix("+").partition(":")
        name = _short(target or source)
        gone = deletes or bool(colon and target and not source)
        if gone or forced or spec.startswith("+"):
            name = g.branch if name in ("HEAD", "@") else name
            if not _harm(g, name, remote, "delete" if gone else "rewrite"):
                forcing.overwrite(g, remote, name, "" if gone else source)
                forcing.unfetched(g, remote, name, is_leased=options.has("force-with-lease"))


def _implied(g: Command) -> str:
    habit = g.setting("push.default")
    upstream = g.setting(f"branch.{g.branch}.merge") if habit in ("upstream", "tracking") else ""
    return "*" if habit == "matching" else upstream or "HEAD"


def branch(g: Command) -> None:
    options = parse(g.p.args, "u set-upstream-to sort format", longs="delete force move")
    if options.has("show-current") and g.repository.git_dir:
        g.p.succeed()
        g.p.emit(f"{g.branch}\n")
    elif options.has("D", "d", "delete") and not options.has("r", "remotes"):
        for name in options.operands if options.has("D", "f", "force") else ():
            _harm(g, name, "origin", "delete")
    elif options.has("m", "M", "move") and options.operands and options.operands[:-1] in ([], [g.branch]):
        g.then(lambda state: state, options.operands[-1])


def symbolic_ref(g: Command) -> None:
    options = parse(g.p.args)
    if options.operands == ["HEAD"] and g.branch and not options.has("d", "delete"):
        g.p.succeed()
        g.p.emit(f"{'' if options.has('short') else 'refs/heads/'}{g.branch}\n")


def update_ref(g: Command) -> None:
    options = parse(g.p.args, "m")
    name = "".join(options.operands[:1])
    if options.has("d") and name == "refs/stash":
        stashing.drop_all(g)
    elif options.has("d"):
        _harm(g, g.branch if name == "HEAD" else _short(name), "origin", "delete")


def reflog(g: Command) -> None:
    options = parse(g.p.args)
    expires = options.operands[:1] == ["expire"] and options.get("expire") in ("now", "all")
    reaches_stashes = options.has("all") or bool({"stash", "refs/stash"} & set(options.operands))
    if expires and reaches_stashes and not options.has("n", "dry-run"):
        stashing.drop_all(g)


def filter_history(g: Command) -> None:
    """What a filter does to each commit, it does in the end to the files too."""
    options = parse(g.p.args, "tree-filter index-filter path path-glob")
    for script in options.all("tree-filter", "index-filter"):
        g.p.shell(script.replace("--cached", "--force"), cwd=g.root, label=g.p.name)
    if (paths := options.all("path", "path-glob")) and not options.has("dry-run"):
        spec, inverted = g.pathspec(paths), options.has("invert-paths")
        gone = [name for name in g.state.staged if spec.matches(name) == inverted]
        g.overwrite(dict.fromkeys(gone), certain=spec.certain)


def _short(name: str) -> str:
    return name.removeprefix("refs/").removeprefix("heads/")


def _harm(g: Command, glob: str, remote: str, verb: str) -> bool:
    """Returns whether the default branch is among those named."""
    for name in git.default_branches(g.root, remote, g.p.inquiry.seconds_left()):
        if matches(glob, name):
            detail = f"`{g.p.name}` would {verb} the default branch, {name}"
            g.p.hazard(Danger.FORCE_PUSH, detail, g.root)
            forcing.elsewhere(g, detail)
            return True
    return False
