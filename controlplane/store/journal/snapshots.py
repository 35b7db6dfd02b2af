"""Worktrees, and what their latest snapshot holds."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from controlplane.store.journal.database import Journal

FILE, LINK, FOLDER, REF = "f", "l", "d", "r"
PAGE = 5000
NOTICE = "snapshot_notice"  # in the cache: what the person has yet to be told

_THIS = "tree = ? AND folder = ? AND name = ?"
_COLUMNS = "folder, name, version, stamp, ignored"
_UNCOPIED = """snapshot_files INDEXED BY snapshot_files_uncopied
               WHERE (version GLOB 'd*' OR version GLOB '* * * * *')"""


class Version(NamedTuple):
    """What is at a path. Where nothing is, there is `None` in its place."""

    kind: str
    mode: int = 0
    size: int = 0
    content: str = ""  # a blob's id, or what a ref points to; for a file without a copy, its time
    gap: str = ""  # why there is no copy

    @property
    def blob(self) -> str:
        return self.content if self.kind in (FILE, LINK) and not self.gap else ""


class Entry(NamedTuple):
    path: str
    version: Version
    stamp: str  # empty if the path must be looked at again
    ignored: bool = False


class Tree(NamedTuple):
    id: int
    root: str
    wanted: int  # how often a snapshot was asked for
    taken: int  # how many of those requests the latest snapshot met
    at: float  # when it began; 0 before the first is whole
    rules: str  # changes when other files are to be covered
    refs_stamp: str

    @property
    def is_pending(self) -> bool:
        return self.taken < self.wanted


def encoded(version: Version | None) -> str:
    return " ".join(map(str, version)).rstrip() if version else ""


def decoded(text: str) -> Version | None:
    return _version(text) if text else None


def find(journal: Journal, root: str) -> Tree | None:
    row = journal.row("SELECT * FROM snapshot_trees WHERE root = ?", (os.fsencode(root),))
    return Tree(row[0], root, *row[2:]) if row else None


def trees(journal: Journal) -> dict[int, Tree]:
    rows = journal.rows("SELECT * FROM snapshot_trees")
    return {row[0]: Tree(row[0], os.fsdecode(row[1]), *row[2:]) for row in rows}


def request(journal: Journal, root: str) -> Tree:
    """Ask for a snapshot. Whichever process comes to it first takes it."""
    with journal.transaction(durable=False) as db:
        db.execute(
            "INSERT INTO snapshot_trees (root, wanted) VALUES (?, 1)"
            " ON CONFLICT (root) DO UPDATE SET wanted = wanted + 1",
            (os.fsencode(root),),
        )
        tree = find(journal, root)
    assert tree
    return tree


def keep_tree(journal: Journal, tree: Tree) -> None:
    with journal.transaction(durable=False) as db:
        db.execute(
            "UPDATE snapshot_trees SET taken = ?, at = ?, rules = ?, refs_stamp = ? WHERE id = ?",
            (*tree[3:], tree.id),
        )


def empty(journal: Journal, tree: Tree) -> None:
    with journal.transaction() as db:
        keep_tree(journal, Tree(tree.id, tree.root, tree.wanted, tree.wanted, 0, "", ""))
        db.execute("DELETE FROM snapshot_files WHERE tree = ?", (tree.id,))
        db.execute("DELETE FROM snapshot_refs WHERE tree = ?", (tree.id,))


def refs(journal: Journal, tree: int) -> dict[str, str]:
    row = journal.row("SELECT refs FROM snapshot_refs WHERE tree = ?", (tree,))
    return dict(json.loads(row[0])) if row else {}


def keep_refs(journal: Journal, tree: int, found: dict[str, str]) -> None:
    with journal.transaction(durable=False) as db:
        db.execute("INSERT OR REPLACE INTO snapshot_refs VALUES (?, ?)", (tree, json.dumps(found)))


def entry(journal: Journal, tree: int, path: str) -> Entry | None:
    row = journal.row(f"SELECT {_COLUMNS} FROM snapshot_files WHERE {_THIS}", (tree, *_split(path)))
    return _entry(row) if row else None


def children(journal: Journal, tree: int, folder: str) -> list[Entry]:
    statement = f"SELECT {_COLUMNS} FROM snapshot_files WHERE tree = ? AND folder = ?"
    return [*map(_entry, journal.rows(statement, (tree, os.fsencode(f"{folder}/"))))]


def under(journal: Journal, tree: int, folder: str, *, uncopied: bool = False) -> list[Entry]:
    """With `uncopied`, only the folders and the files without a copy, which reads none of the others."""
    source = _UNCOPIED if uncopied else "snapshot_files WHERE true"
    statement = f"SELECT {_COLUMNS} FROM {source} AND tree = ? AND folder >= ? AND folder < ?"
    return [
        *map(_entry, journal.rows(statement, (tree, os.fsencode(f"{folder}/"), os.fsencode(f"{folder}0"))))
    ]


def watched(journal: Journal, tree: int) -> list[tuple[bytes, str]]:
    """The paths that git's index does not watch for us, with their stamps."""
    statement = """SELECT folder, name, stamp FROM snapshot_files INDEXED BY snapshot_files_watched
                   WHERE tree = ? AND watched = 1"""
    return [(folder + name, stamp) for folder, name, stamp in journal.rows(statement, (tree,))]


def watched_files(journal: Journal, tree: int) -> int:
    statement = """SELECT count(*) FROM snapshot_files INDEXED BY snapshot_files_watched
                   WHERE tree = ? AND watched = 1 AND stamp != '' AND version NOT LIKE 'd%'"""
    return int(journal.rows(statement, (tree,))[0][0])


def has_unwatched(journal: Journal, tree: int) -> bool:
    return bool(journal.row("SELECT 1 FROM snapshot_files WHERE tree = ? AND NOT watched LIMIT 1", (tree,)))


def unwatch(journal: Journal, tree: int, paths: list[str]) -> None:
    for start in range(0, len(paths), PAGE):
        rows = [(tree, *_split(path)) for path in paths[start : start + PAGE]]
        with journal.transaction(durable=False) as db:
            db.executemany(f"UPDATE snapshot_files SET watched = 0 WHERE {_THIS} AND watched", rows)


def keep_entries(journal: Journal, tree: int, entries: Iterable[Entry], gone: Iterable[str] = ()) -> None:
    rows = [(tree, *_split(each.path), encoded(each.version), each.stamp, each.ignored) for each in entries]
    with journal.transaction(durable=False) as db:
        db.executemany(f"DELETE FROM snapshot_files WHERE {_THIS}", [(tree, *_split(path)) for path in gone])
        db.executemany("INSERT OR REPLACE INTO snapshot_files VALUES (?, ?, ?, ?, ?, ?, 1)", rows)


def every(journal: Journal, tree: int) -> Iterator[Entry]:
    """A page at a time, so that a large worktree takes little memory."""
    after = (b"", b"")
    statement = f"""SELECT {_COLUMNS} FROM snapshot_files WHERE tree = ? AND (folder, name) > (?, ?)
                    ORDER BY folder, name LIMIT {PAGE}"""
    while rows := journal.rows(statement, (tree, *after)):
        yield from map(_entry, rows)
        after = rows[-1][:2]


def _split(path: str) -> tuple[bytes, bytes]:
    folder, slash, name = os.fsencode(path).rpartition(b"/")
    return folder + slash, name


def _version(text: str) -> Version:
    kind, mode, size, *rest = text.split(" ")
    return Version(kind, int(mode), int(size), *rest)


def _entry(row: Any) -> Entry:
    return Entry(os.fsdecode(row[0] + row[1]), _version(row[2]), row[3], bool(row[4]))
