"""Versions of files that git had from somebody else: what a checkout, merge, pull or stash can bring in."""

from __future__ import annotations

import os
import re
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from controlplane.core import worktrees
from controlplane.core.git import Git
from controlplane.store.journal.turns import Turn
from controlplane.vault.lines.content import MAX_BYTES

MAX_COMMITS = 1000
MAX_VERSIONS = 30  # of a file
SECONDS = 30

_COMMITTING = re.compile(
    r"^(commit|cherry-pick|revert|am)\b"
    r"|^[^:]*\((pick|reword|squash|fixup|continue|edit|merge)\):|: Merge made"
)
_STASHED = re.compile(r"(WIP on|On|index on|untracked files on) [^:]+: ")
_RAW = re.compile(r":\d+ 100\d+ \w+ (\w+) \w\0([^\0]*)\0")


def versions(
    git: Git, root: str, turn: Turn, tips: Iterable[str], paths: Collection[str]
) -> dict[str, list[str]]:
    """By path, the ids of blobs, newest first. `tips` are what the refs that the turn moved pointed to."""
    commits = "".join(f"{each}\n" for each in _commits_of_others(git, root, turn, tips))
    options = ("--stdin", "-r", "-m", "-z", "--root", "--no-commit-id", "--no-renames")
    changed = git.run(
        "--literal-pathspecs", "diff-tree", *options, "--", *paths, stdin=commits.encode(), timeout=SECONDS
    )
    found: dict[str, dict[str, None]] = {}
    for blob, path in _RAW.findall(changed.text):
        found.setdefault(path, {})[blob] = None
    return {path: list(blobs)[:MAX_VERSIONS] for path, blobs in found.items()}


def read(git: Git, blobs: Iterable[str]) -> Iterator[bytes]:
    """Those that are not too large."""
    sizes = git.run("cat-file", "--batch-check", stdin="\n".join(blobs).encode(), timeout=SECONDS).text
    small = [
        (blob, int(size)) for blob, size in re.findall(r"(\w+) blob (\d+)", sizes) if int(size) <= MAX_BYTES
    ]
    asked = "\n".join(blob for blob, _ in small).encode()
    output, start = git.run("cat-file", "--batch=", stdin=asked, timeout=SECONDS).output, 1
    for _, size in small:
        yield output[start : start + size]
        start += size + 2  # each has a line's end before and after it


def _commits_of_others(git: Git, root: str, turn: Turn, tips: Iterable[str]) -> Iterator[str]:
    """Those from before the turn, and those from its time that were not made in its worktree."""
    logged = git.run("log", "-g", f"-{MAX_COMMITS}", "--format=%H %gs", "HEAD", "--", timeout=SECONDS).text
    made = Counter(
        commit for commit, what in re.findall(r"(?m)^(\w+) (.*)", logged) if _COMMITTING.search(what)
    )
    starts = "".join(f"{each}\n" for each in tips).encode()
    shape = ("--format=%H %ct %ae %s", "--ignore-missing", "--stdin")
    rows: dict[str, tuple[str, ...]] = {}
    # What the turn checked out may be older than the latest commits of all branches.
    for among in (("--all", "--reflog"), ()):
        listed = git.run("rev-list", f"-{MAX_COMMITS}", *shape, *among, stdin=starts, timeout=SECONDS).text
        rows |= {row[0]: row[1:] for row in re.findall(r"(?m)^(\w+) (\d+) (\S*) (.*)", listed)}
    ended, own_authors, found = min(turn.ended, time.time()), set(), []
    oldest_first = list(rows.items())[::-1]  # within one second, parents stay before their children
    for commit, (second, author, subject) in sorted(oldest_first, key=lambda row: int(row[1][0])):
        at: float = int(second)
        if at in (int(turn.began), int(ended)):
            at = _arrival(root, commit, int(second))
        if at >= turn.began and made[commit] == 1:  # picked in its own second, a commit is made twice
            own_authors.add(author)  # its work may come back, squashed by a server
        elif at < turn.began or (at <= ended and author not in own_authors and not _STASHED.match(subject)):
            found.append(commit)
    return reversed(found)


def _arrival(root: str, commit: str, second: int) -> float:
    """A commit's time is in whole seconds. That of its file is finer."""
    if tree := worktrees.at(root):
        with suppress(OSError):
            return min(os.stat(f"{tree.common_dir}/objects/{commit[:2]}/{commit[2:]}").st_mtime, second + 1)
    return second
