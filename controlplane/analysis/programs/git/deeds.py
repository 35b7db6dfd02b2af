"""What a git command does besides changing files: it commits, pushes, rewrites or skips the hooks."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from controlplane.analysis.effects import Deed
from controlplane.analysis.options import Options, parse
from controlplane.analysis.overlay import Overlay
from controlplane.analysis.programs.git.command import Command, difference
from controlplane.analysis.values import UNKNOWN, known
from controlplane.core.conduct import Act

_VALUED = (
    "m F C c t s X x o b B message file author date template fixup squash trailer cleanup strategy "
    "strategy-option exec onto push-option repo receive-pack pathspec-from-file orphan create force-create"
)
_VALUED_BY_VERB = {
    "commit": "m F C c t message file author date template fixup squash trailer cleanup",
    "branch": "",
    "tag": "m F u",
    "stash": "m",
    "config": "f file",
}
_RUN_HOOKS = {"commit", "push", "merge", "pull", "rebase", "am", "cherry-pick", "revert"}
# The variables with which hook managers are switched off, and the values that do it. None is any value.
_HOOKS_OFF = {
    **dict.fromkeys(("HUSKY", "LEFTHOOK"), ("0", "false")),
    **dict.fromkeys(("SKIP", "HUSKY_SKIP_HOOKS", "LEFTHOOK_EXCLUDE", "OVERCOMMIT_DISABLE"), None),
    **dict.fromkeys(("SKIP_SIMPLE_GIT_HOOKS", "PREK_SKIP", "SKIP_HOOKS")),
}
_ONLY_ENDS = ("abort", "quit", "continue", "skip", "edit-todo", "show-current-patch")
_EVERYTHING = {".", "./", ":/", ":/.", ":", "*", ":(top)"}
_QUESTIONS = (
    "d",
    "delete",
    "l",
    "list",
    "v",
    "contains",
    "merged",
    "no-merged",
    "points-at",
    "sort",
    "format",
)
_NO_NEW_BRANCH = ("D", "m", "M", "move", "a", "all", "r", "remotes", "u", "set-upstream-to", "unset-upstream")


class _Did(NamedTuple):
    act: Act
    branch: str | None = None  # None for the current one
    names: Sequence[str] = ()


def report(g: Command, steps: tuple[object, ...]) -> None:
    """After the command's handler. `steps` are git's steps as they were before it."""
    before = g.p.files.copy()
    before.git_steps = steps
    valued = _VALUED_BY_VERB.get(g.verb, _VALUED)
    options = parse(g.p.args, valued, attached="S u" * (g.verb == "commit"), longs="no-verify amend")
    if options.has("dry-run") or (g.verb in ("push", "add") and options.has("n")):
        return
    done = list(_HANDLERS[g.verb](g, options, before)) if g.verb in _HANDLERS else []
    done += [_Did(Act.SKIP_HOOKS)] if g.verb in _RUN_HOOKS and _skips_hooks(g, options) else []
    argv = tuple(word.replace(UNKNOWN, "\0") for word in ("git", g.verb, *g.p.args))
    for act, named, names in done:
        branch = (g.repository.branch(before) if named is None else named).replace(UNKNOWN, "\0")
        g.p.inquiry.doubtful |= "\0" in branch
        g.p.inquiry.report(Deed(act, g.p.folder(), argv, g.p.via, branch, tuple(names)))


def _commit(g: Command, options: Options, before: Overlay) -> Iterator[_Did]:
    if options.has("short", "porcelain", "long"):  # each implies a dry run
        return
    names: list[str] = []
    if g.p.inquiry.circumstances.files_matter:
        changes = difference(g.tree(g.repository.state(before).head), g.tree())
        names = sorted(name for name, blob in changes.items() if blob)
        g.p.inquiry.doubtful = True  # a line that the call adds to .gitignore is known only on a second pass
    yield _Did(Act.COMMIT, names=names)
    if options.has("amend"):
        yield _Did(Act.AMEND)


def _add(g: Command, options: Options, before: Overlay) -> Iterator[_Did]:
    names: list[str] = []
    if g.p.inquiry.circumstances.files_matter:
        changes = difference(g.repository.state(before).staged, g.state.staged)
        names = sorted(name for name, blob in changes.items() if blob)
    yield _Did(Act.STAGE, names=names)
    words = {word for word in options.operands if not word.startswith((":!", ":^", ":(exclude"))}
    visible = {name for name in g.p.files.names(g.p.cwd) if name[0] != "."} if len(words) > 2 else None
    is_all = words & {*_EVERYTHING, g.root} or (not words and options.has("A", "all"))
    if (is_all or (visible and visible <= words)) and not options.has("p", "patch", "N", "intent-to-add"):
        yield _Did(Act.STAGE_ALL)


def _push(g: Command, options: Options, _: Overlay) -> Iterator[_Did]:
    if {Act.PUSH, Act.FORCE_PUSH}.isdisjoint(g.p.inquiry.circumstances.acts):
        return
    remote, *specs = options.operands or ["origin"]
    if options.has("all", "branches", "mirror"):
        specs = ["refs/heads/*"]
    elif not specs:
        specs = (
            ["refs/tags/*"] if options.has("tags") else [g.setting(f"remote.{remote}.push") or _implied(g)]
        )
    for spec in specs:
        source, _colon, target = spec.removeprefix("+").partition(":")
        name = (target or source or "*").removeprefix("refs/").removeprefix("heads/")
        branch = g.branch if name in ("HEAD", "@") else "" if name.startswith("tags/") else name
        yield _Did(Act.PUSH, branch)
        if spec.startswith("+") or options.has("f", "force", "force-with-lease", "mirror"):
            yield _Did(Act.FORCE_PUSH, branch)


def _implied(g: Command) -> str:
    habit = g.setting("push.default")
    upstream = g.setting(f"branch.{g.branch}.merge") if habit in ("upstream", "tracking") else ""
    return "*" if habit == "matching" else upstream or "HEAD"


def _rebase(_: Command, options: Options, __: Overlay) -> Iterator[_Did]:
    if not options.has(*_ONLY_ENDS):
        yield _Did(Act.REBASE, options.operands[1] if options.operands[1:] else None)


def _pull(_: Command, options: Options, __: Overlay) -> Iterator[_Did]:
    if options.last("r", "rebase", "no-rebase") in ("r", "rebase") and options.get("rebase") != "false":
        yield _Did(Act.REBASE)


def _merge(g: Command, options: Options, _: Overlay) -> Iterator[_Did]:
    own = (f"origin/{g.branch}", f"upstream/{g.branch}", "@{u}", "@{upstream}")
    if not options.has(*_ONLY_ENDS) and any(name not in own for name in options.operands):
        yield _Did(Act.MERGE)
        if options.has("no-ff", "m") and not options.has("no-commit", "squash"):
            yield _Did(Act.COMMIT)


def _replay(_: Command, options: Options, __: Overlay) -> Iterator[_Did]:
    if not options.has(*_ONLY_ENDS, "n", "no-commit"):
        yield _Did(Act.COMMIT)


def _stash(_: Command, options: Options, __: Overlay) -> Iterator[_Did]:
    if options.operands[:1] in ([], ["push"], ["save"]) or options.dashes == 0:
        yield _Did(Act.STASH)


def _switch(g: Command, options: Options, before: Overlay) -> Iterator[_Did]:
    if options.has("b", "B", "c", "C", "create", "force-create", "orphan"):
        yield _Did(Act.CREATE_BRANCH)
    if g.branch != g.repository.branch(before):
        yield _Did(Act.SWITCH_BRANCH)


def _branch(_: Command, options: Options, __: Overlay) -> Iterator[_Did]:
    if options.operands and not options.has(*_QUESTIONS, *_NO_NEW_BRANCH):
        yield _Did(Act.CREATE_BRANCH)


def _worktree(_: Command, options: Options, __: Overlay) -> Iterator[_Did]:
    if options.operands[:1] == ["add"] and options.has("b", "B"):
        yield _Did(Act.CREATE_BRANCH)


def _tag(_: Command, options: Options, __: Overlay) -> Iterator[_Did]:
    if options.operands and not options.has(*_QUESTIONS, "n", "verify"):
        yield _Did(Act.TAG)


def _config(_: Command, options: Options, __: Overlay) -> Iterator[_Did]:
    """Pointing git at the project's own hooks is how they are switched on."""
    key, value = ["", "", *options.operands][-2:]
    if key.lower() == "core.hookspath" and (value in ("", "/dev/null") or value.startswith("/tmp")):
        yield _Did(Act.SKIP_HOOKS)


def _skips_hooks(g: Command, options: Options) -> bool:
    flags = ("no-verify", "n") if g.verb == "commit" else ("no-verify",)
    inherited = g.p.inquiry.circumstances.env  # the person's own, and none of the agent's doing
    env = {name: value for name, value in g.p.env.items() if inherited.get(name) != value and known(value)}
    by_variable = any(env.get(name) and env[name] in (off or [env[name]]) for name, off in _HOOKS_OFF.items())
    settings = [*g.settings, *(value for name, value in env.items() if name.startswith("GIT_CONFIG_"))]
    redirected = any("core.hookspath" in each.lower() for each in settings)
    return options.last("verify", *flags) in flags or by_variable or redirected


_HANDLERS: dict[str, Callable[[Command, Options, Overlay], Iterator[_Did]]] = {
    "commit": _commit,
    "add": _add,
    "stage": _add,
    "push": _push,
    "rebase": _rebase,
    "pull": _pull,
    "merge": _merge,
    "cherry-pick": _replay,
    "revert": _replay,
    "am": _replay,
    "stash": _stash,
    "checkout": _switch,
    "switch": _switch,
    "branch": _branch,
    "worktree": _worktree,
    "tag": _tag,
    "config": _config,
}
