"""Bringing back the branches, tags and stashes that turns discarded. No move here drops a commit."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from controlplane.core.errors import ControlplaneError
from controlplane.core.git import Git
from controlplane.core.text import counted
from controlplane.store.journal.turns import Change, What
from controlplane.vault.snapshots import refs
from controlplane.vault.snapshots.refs import BRANCH, HEAD, SECONDS, STASH, TAG


class Move(NamedTuple):
    name: str
    old: str  # a commit; empty where there is no such ref
    new: str


def plan(root: str, changes: list[Change], *, exactly: bool) -> tuple[list[Move], list[str]]:
    """The moves, and what is to be said of the rest. A rewind's own moves are reversed `exactly`."""
    noted = [move_of(each) for each in changes if each.what == What.REF]
    standing = refs.read(root) if noted else None
    if standing is None:
        return [], []
    if exactly:
        return [Move(name, new, old) for name, old, new in noted if standing.get(name, "") == new], []
    git, now, notes = Git(root), dict(standing), []
    elsewhere = _checked_out(git) - {now.get(HEAD)}
    ours = {HEAD, now.get(HEAD), *(value for move in noted if move.name == HEAD for value in move)}
    for name, old, new in reversed(noted):
        there = now.get(name)
        if name == HEAD and old and (old.startswith(BRANCH) or new.startswith(BRANCH)):
            notes.append(
                f"The turn switched from {shown(old)} to {shown(new)}. The rewind does not switch back."
            )
        elif old and new and name in ours and _leads_to(git, old, new):
            made = counted(int(_ask(git, "rev-list", "--count", f"{old}..{new}") or 0), "commit")
            notes.append(f"The turn added {made} to {shown(name)}. History stays; only files go back.")
        if not old or old.startswith(BRANCH) or old == there:
            continue
        is_free = name.startswith(BRANCH) and name not in elsewhere
        if name != HEAD and (there is None or (is_free and _leads_to(git, there, old))):
            now[name] = old
        elif not _is_reached(git, old, refs.tips(now)):
            now[f"{BRANCH}rewound/{name.split('/', 2)[-1]}-{old[:8]}"] = old
    moves = [
        Move(name, standing.get(name, ""), new) for name, new in now.items() if standing.get(name) != new
    ]
    return moves[::-1], list(dict.fromkeys(reversed(notes)))


def move_of(change: Change) -> Move:
    return Move(change.path, *(each.content if each else "" for each in (change.before, change.after)))


def shown(name: str) -> str:
    for prefix, kind in ((BRANCH, "branch"), (TAG, "tag")):
        if name.startswith(prefix):
            return f"{kind} {name.removeprefix(prefix)}"
    return f"stash {name.removeprefix(STASH)[:8]}" if name.startswith(STASH) else name[:8]


def unpack(root: str, packs: Iterable[bytes | None]) -> None:
    """Git passes over the objects that it has."""
    for pack in filter(None, packs):
        Git(root).run("unpack-objects", "-q", stdin=pack, timeout=SECONDS)


def apply(root: str, move: Move) -> None:
    """Only if the ref is still as it was found, so doing it twice does no harm."""
    git, standing, (name, old, new) = Git(root), refs.read(root) or {}, move
    if standing.get(name, "") == new:
        return
    if new:
        _must(git, "rev-list", "--quiet", "--objects", new, "--not", "--all")  # none of it has been pruned
    if name.startswith(STASH) and new:
        _must(git, "stash", "store", "-m", _ask(git, "log", "-1", "--format=%s", new), new)
    elif name.startswith(STASH):
        number = _ask(git, "rev-list", "--walk-reflogs", "refs/stash").split().index(old)
        _must(git, "stash", "drop", f"stash@{{{number}}}")
    elif not new and name in _checked_out(git):
        raise ControlplaneError("it is checked out")
    elif not new:
        _must(git, "update-ref", "-d", name, old)
    else:
        if old and standing.get(HEAD) == name and standing[name] == old:
            # The index follows, but for what is staged; the files are the rewind's own business.
            git.run("read-tree", "-i", "-m", old, new, timeout=SECONDS)
        _must(git, "update-ref", "-m", "controlplane rewind", name, new, old)


def _checked_out(git: Git) -> set[str]:
    lines = _ask(git, "worktree", "list", "--porcelain").split("\n")
    return {line.removeprefix("branch ") for line in lines if line.startswith("branch ")}


def _leads_to(git: Git, earlier: str, later: str) -> bool:
    return git.run("merge-base", "--is-ancestor", earlier, later, timeout=SECONDS).ok


def _is_reached(git: Git, commit: str, tips: set[str]) -> bool:
    stdin = "".join(f"^{each}\n" for each in tips).encode()
    question = ("rev-list", "-1", commit, "--ignore-missing", "--stdin", "--not", "--remotes")
    answer = git.run(*question, stdin=stdin, timeout=SECONDS)
    return answer.ok and not answer.output and git.run("cat-file", "-e", commit).ok


def _ask(git: Git, *args: str) -> str:
    return git.run(*args, timeout=SECONDS).text.strip()


def _must(git: Git, *args: str) -> None:
    if not (answer := git.run(*args, timeout=SECONDS)).ok:
        raise ControlplaneError(answer.errors.partition("\n")[0].removeprefix("fatal: "))
