"""Git looks for changed files several times as fast as Python can, given an index of how they were.

The index only saves time. It names no content, and a file that is not in it is looked at in Python.
"""

from __future__ import annotations

import hashlib
import os
import struct
import time
from pathlib import Path

from controlplane.core.files import write_atomic
from controlplane.core.home import Home
from controlplane.store.journal import snapshots as stored
from controlplane.store.journal.database import Journal
from controlplane.store.journal.snapshots import FOLDER, LINK, Entry, Tree
from controlplane.vault.snapshots import objects

MIN_FILES = 1000  # fewer are looked at in less time than git takes to start
SETTLED_SECONDS = 3  # git may compare whole seconds, so a file that has only just changed is left out
SECONDS = 120

_EMPTY_BLOB = bytes.fromhex(objects.id_of(b""))


def path_of(home: Home, tree: Tree) -> Path:
    return objects.folder(home) / f"index-{tree.id}"


def stirred(home: Home, journal: Journal, tree: Tree) -> list[str] | None:
    """The files in the index that are no longer as it has them. None if git cannot tell."""
    index = path_of(home, tree)
    if not index.exists():
        return None if stored.has_unwatched(journal, tree.id) else []
    git = objects.git(home, tree.root, str(index))
    answer = git.run("diff-files", "--name-only", "-z", timeout=SECONDS)
    return [f"{tree.root}/{name}" for name in answer.text.split("\0") if name] if answer.ok else None


def refresh(home: Home, journal: Journal, tree: Tree) -> None:
    """The caller holds the worktree's lock. The format is version 2 of gitformat-index(5)."""
    settled = (time.time() - SETTLED_SECONDS) * 1e9
    records = {
        each.path: _record(each, len(tree.root) + 1)
        for each in stored.every(journal, tree.id)
        if each.version.kind != FOLDER and each.stamp and int(each.stamp.split()[0]) < settled
    }
    paths = sorted(records, key=os.fsencode)
    body = struct.pack(">4sII", b"DIRC", 2, len(paths)) + b"".join(records[path] for path in paths)
    write_atomic(path_of(home, tree), body + hashlib.sha1(body, usedforsecurity=False).digest())
    stored.unwatch(journal, tree.id, paths)


def _record(entry: Entry, skipped: int) -> bytes:
    changed, modified, inode, size, owner, group = map(int, entry.stamp.split())
    version, name = entry.version, os.fsencode(entry.path[skipped:])
    mode = 0o120000 if version.kind == LINK else 0o100755 if version.mode & 0o100 else 0o100644
    facts = (*divmod(changed, 10**9), *divmod(modified, 10**9), 0, inode, mode, owner, group, size)
    record = struct.pack(">10I20sH", *(fact % 2**32 for fact in facts), _EMPTY_BLOB, min(len(name), 0xFFF))
    return record + name + b"\0" * (8 - (len(record) + len(name)) % 8)
