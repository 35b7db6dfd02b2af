"""What git says of a task's work: where it stands, what has moved since, and whether it was merged."""

from __future__ import annotations

import re
import shlex

from controlplane.continuity.entries import clean, storable
from controlplane.continuity.state import Git, State
from controlplane.core import git, worktrees
from controlplane.core.text import counted, one_line

MAX_DIRTY = 100
SECONDS = 1.0
_PATH_FIELD = {"1": 8, "2": 9, "u": 10, "?": 1}


def look(root: str) -> Git:
    """Empty if the worktree is gone, or git is too slow."""
    asked = ("status", "--porcelain=v2", "--branch", "--no-renames", "--ignore-submodules", "-z")
    status = git.ask(root, *asked, timeout=SECONDS) if worktrees.at(root) else None
    if status is None:
        return Git()
    lines = status.split("\0")
    headers = {line.split(" ")[1]: line.split(" ", 2)[2] for line in lines if line.startswith("# ")}
    dirty = [line.split(" ", _PATH_FIELD[line[0]])[-1] for line in lines if line[:1] in _PATH_FIELD]
    commit, branch = headers.get("branch.oid", ""), headers.get("branch.head", "")
    found = Git(
        branch="" if branch == "(detached)" else storable(branch),
        commit=commit if _is_commit(commit) else "",
        dirty=[clean(path, 1000) for path in dirty[:MAX_DIRTY]],
    )
    if found["commit"]:
        found["own"] = _count(root, "HEAD", "--not", f"--exclude={branch}", "--branches")
        found["unpushed"] = _count(root, "HEAD", "--not", "--remotes")
        if found["unpushed"] and not git.ask(root, "remote", timeout=SECONDS):
            found["unpushed"] = 0 if branch in git.default_branches(root, timeout=SECONDS) else found["own"]
    return found


def uncommitted(state: State, seen: Git) -> list[str]:
    """The task's share of what is uncommitted: its own files, and whatever changed after it began."""
    files, before = set(state.files), state.dirty_at_start
    return [
        path
        for path in seen.get("dirty", ())
        if path in files
        or (path.endswith("/") and any(each.startswith(path) for each in files))
        or (before is not None and path not in before)
    ]


def holds(root: str, commit: str, ref: str = "HEAD") -> bool:
    return _is_commit(commit) and git.ask(root, "merge-base", "--is-ancestor", commit, ref) is not None


def is_pushed(root: str, commit: str) -> bool:
    return _is_commit(commit) and bool(git.ask(root, "branch", "--remotes", "--contains", commit))


def unpushed(root: str, branch: str) -> int:
    return _count(root, f"refs/heads/{branch}", "--not", "--remotes")


def has_arrived(root: str, state: State) -> bool:
    """A task moves to another branch when work goes on there, and that branch has the earlier commits."""
    commit = state.away.get("commit")
    return bool(state.away) and state.worked_at > state.held_since and (not commit or holds(root, commit))


def way_to(root: str, branch: str) -> str:
    """The command that gets from this worktree to a branch."""
    for tree in (git.ask(root, "worktree", "list", "--porcelain") or "").split("\n\n"):
        if f"branch refs/heads/{branch}" in tree.splitlines():
            return f"cd {shlex.quote(tree.splitlines()[0].removeprefix('worktree '))}"
    known = git.ask(root, "rev-parse", "--verify", "--quiet", f"refs/heads/{branch}")
    return switch_to(branch) if known else f"git fetch && {switch_to(branch)}"


def switch_to(branch: str) -> str:
    """A colleague wrote the name, and an agent may run this."""
    return f"git switch {shlex.quote(one_line(branch, 200).lstrip('-'))}"


def moved(root: str, state: State) -> list[str]:
    """What differs between the checkpoint and this worktree now."""
    then, tree = state.away or state.git, worktrees.at(root)
    commit = then.get("commit", "")
    if not tree or not _is_commit(commit):
        return []
    lines = []
    if (branch := tree.branch()) != then.get("branch"):
        was = one_line(then.get("branch") or "no branch", 80)
        lines.append(f"This worktree is on {branch or 'no branch'}; the checkpoint was on {was}.")
    counts = git.ask(root, "rev-list", "--left-right", "--count", f"{commit}...HEAD", "--")
    if counts is None:
        return [*lines, f"The checkpoint's commit {commit[:7]} is not in this clone."]
    missing, new = map(int, counts.split())
    if new:
        subjects = (git.ask(root, "log", "-3", "--format=%h %s", f"{commit}..HEAD", "--") or "").splitlines()
        shown = "; ".join(clean(one_line(subject, 70), 200) for subject in subjects)
        lines.append(f"{counted(new, 'new commit')} since the checkpoint: {shown}{'; …' * (new > 3)}")
        touched = _changed(root, f"{commit}...HEAD")
        ours = [path for path in touched if path in state.files]
        lines += [f"They change {'files of this task: ' if ours else ''}{some(ours or touched)}."] * bool(
            touched
        )
    if missing:
        lines.append(
            f"This worktree lacks {counted(missing, 'commit')} that the checkpoint had ({commit[:7]})."
        )
    return lines or ["No commit since the checkpoint."]


def default_branches(root: str) -> list[str]:
    """The default branch, as the remote and this clone have it."""
    names = git.default_branches(root)
    wanted = [f"refs/{kind}/{name}" for name in names for kind in ("heads", "remotes/origin")]
    return (git.ask(root, "for-each-ref", "--format=%(refname)", *wanted) or "").split()


def is_default(branch: str, defaults: list[str]) -> bool:
    return f"refs/heads/{branch}" in defaults or f"refs/remotes/origin/{branch}" in defaults


def is_merged(root: str, branch: str, state: State, defaults: list[str]) -> bool:
    """A branch with no commit yet is contained in the default branch too, so there must be a sign of work."""
    tip = git.ask(root, "rev-parse", "--verify", "--quiet", f"refs/heads/{branch}")
    return any(
        _tip_is_in(root, branch, tip, state, default) if tip else _work_is_in(root, state, default)
        for default in defaults
    )


def some(names: list[str], limit: int = 5) -> str:
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(one_line(name, 100) for name in names[:limit]) + more


def _tip_is_in(root: str, branch: str, tip: str, state: State, default: str) -> bool:
    log = (
        git.ask(root, "reflog", "show", "--date=unix", "--format=%gd %gs", f"refs/heads/{branch}", "--") or ""
    )
    committed = any(int(at) >= int(state.started_at) for at in re.findall(r"@\{(\d+)\} commit", log))
    if not committed and not state.git.get("own"):
        return False
    if holds(root, tip, default):
        return True
    touched = _changed(root, f"{default}...{tip}")  # a squash or a rebase leaves the same content
    return bool(touched) and set(touched).isdisjoint(_changed(root, tip, default))


def _work_is_in(root: str, state: State, default: str) -> bool:
    """The branch was deleted: after a merge, or without one."""
    commit = state.git.get("commit", "")
    if state.git.get("own") and holds(root, commit, default):
        return True
    files = {path for path in state.files if not path.startswith("/")}
    return _is_commit(commit) and bool(files) and files <= set(_changed(root, f"{commit}...{default}"))


def _changed(root: str, *revisions: str) -> list[str]:
    names = (
        git.ask(root, "diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", *revisions, "--") or ""
    )
    return [storable(name) for name in names.split("\0") if name]


def _count(root: str, *revisions: str) -> int:
    return int(
        git.ask(root, "rev-list", "--count", "--max-count=100", *revisions, "--", timeout=SECONDS) or 0
    )


def _is_commit(text: str) -> bool:
    """A colleague wrote it, and it goes on git's command line."""
    return bool(re.fullmatch(r"[0-9a-f]{40,64}", text))
