"""Branches, tags and stashes: how they stand, and copies of the commits that a turn discards."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress

from controlplane.core.git import Git
from controlplane.core.worktrees import Worktree
from controlplane.store.journal.snapshots import FILE, REF, Version
from controlplane.vault.snapshots import versions
from controlplane.vault.snapshots.objects import Writer

HEAD, STASH = "HEAD", "stash/"  # HEAD has a branch's name or a commit; a stash is named after its commit
BRANCH, TAG = "refs/heads/", "refs/tags/"
SECONDS = 60


class TooLargeError(OSError):
    """There is more to copy than the limit allows."""


def stamp(tree: Worktree) -> str:
    """Changes whenever `read` would give another answer. Empty if that cannot be relied on."""
    paths = [f"{tree.git_dir}/HEAD", f"{tree.git_dir}/reftable"]
    paths += [f"{tree.common_dir}/{name}" for name in ("packed-refs", "reftable", "logs/refs/stash")]
    paths += [folder for kind in (BRANCH, TAG) for folder, _, _ in os.walk(f"{tree.common_dir}/{kind}")]
    stamps = []
    for path in paths:
        with suppress(OSError):
            stamps.append(versions.trusted_stamp(os.lstat(path)))
    return ",".join(stamps) if all(stamps) else ""


def read(root: str, seconds: float = SECONDS) -> dict[str, str] | None:
    git = Git(root)
    shape = "--format=%(refname) %(objectname) %(HEAD)"
    listed = git.run("for-each-ref", shape, BRANCH, TAG, "refs/stash", timeout=seconds)
    if not listed.ok:
        return None
    rows = [line.split(" ") for line in listed.text.split("\n") if line]
    found = {name: commit for name, commit, *_ in rows}
    head = next((row[0] for row in rows if row[2] == "*"), "")
    found[HEAD] = head or git.run("rev-parse", "--verify", "-q", HEAD, timeout=seconds).text.strip()
    if found.pop("refs/stash", None):
        stashes = git.run("rev-list", "--walk-reflogs", "refs/stash", timeout=seconds).text.split()
        found |= {STASH + commit: commit for commit in reversed(stashes)}
    return {name: value for name, value in found.items() if value}  # an unborn HEAD has none


def version(value: str | None) -> Version | None:
    return Version(REF, content=value) if value else None


def tips(found: Mapping[str, str]) -> set[str]:
    return {value for value in found.values() if not value.startswith(BRANCH)}


def pack(
    root: str,
    wanted: Iterable[str],
    safe: Iterable[str],
    writer: Writer,
    most: float,
    seconds: float = SECONDS,
) -> Version | None:
    """Store what is reached from `wanted`, but not from `safe` or a remote. None if that is nothing."""
    git = Git(root)
    remotes = git.run("for-each-ref", "--format=%(objectname)", "refs/remotes", timeout=seconds).text.split()
    revisions = "".join([*(f"{each}\n" for each in wanted), *(f"^{each}\n" for each in {*safe, *remotes})])
    question = ("rev-list", "--objects", "--ignore-missing", "--missing=allow-promisor", "--stdin")
    size = int(git.run(*question, "--disk-usage", stdin=revisions.encode(), timeout=seconds).text or 0)
    if size > most:
        raise TooLargeError
    listed = git.run(*question, stdin=revisions.encode(), timeout=seconds).output if size else b""
    packed = git.run("pack-objects", "--stdout", "-q", stdin=listed, timeout=seconds) if listed else None
    return (
        Version(FILE, size=len(packed.output), content=writer.add(packed.output))
        if packed and packed.ok
        else None
    )
