"""Turns as they are looked over: what each changed, and what a rewind could still do. No git runs."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from controlplane.store.journal import snapshots as stored
from controlplane.store.journal import turns
from controlplane.store.journal.database import Journal
from controlplane.store.journal.snapshots import Version
from controlplane.store.journal.turns import OPEN, REWIND, TURN, Change, Doubt, Turn, What
from controlplane.store.scope import ProjectScope
from controlplane.vault.snapshots import ref_moves, service
from controlplane.vault.snapshots.planning import DOUBTS

REMEMBERED = 64  # turns


class File(NamedTuple):
    name: str  # from the worktree's root; absolute if it lies outside
    change: Change
    old_name: str = ""  # if it was moved here with the same content

    @property
    def verb(self) -> str:
        return "renamed" if self.old_name else service.verb(self.change)

    @property
    def has_copy(self) -> bool:
        return not any(version.gap for version in self.change[3:5] if version)

    @property
    def doubt(self) -> str:
        return DOUBTS.get(self.change.doubt, "")


class Changed(NamedTuple):
    files: list[File]
    uncopied: int  # how many of them
    refs: list[str]  # the branches, tags and stashes that were made, moved or deleted
    has_left: bool  # something is still to be taken back
    undone: set[int]  # ids of changes


@dataclass(frozen=True)
class Review:
    turn: Turn
    root: str
    changed: Changed
    is_gone: bool  # its worktree
    is_open: bool
    is_busy: bool  # it is open, or a later turn that a rewind would take with it
    is_settled: bool  # a snapshot has seen all that its calls did
    later: int  # the turns of its session that a rewind takes back with it
    rewind: Turn | None  # the latest that took some of it back


def of(scope: ProjectScope, found: Sequence[Turn]) -> Iterator[Review]:
    journal = scope.journal
    trees = stored.trees(journal)
    sessions = {name: turns.where(journal, session=name) for name in {each.session for each in found}}
    for turn in found:
        root = trees[turn.tree].root
        changed = _changed(journal, turn.number, root, (turn.id, turns.changes_stamp(journal, turn.number)))
        since = [t for t in sessions[turn.session] if t.tree == turn.tree and t.number > turn.number]
        later = [each for each in since if each.kind == TURN]
        rewinds = (t for t in since if t.kind == REWIND and changed.undone and _took(t, changed.undone))
        yield Review(
            turn=turn,
            root=root,
            changed=changed,
            is_gone=not os.path.isdir(root),
            is_open=turn.ended == OPEN,
            is_busy=any(each.ended == OPEN for each in (turn, *later)),
            is_settled=not turns.has_recent_call(journal, turn.number),
            later=len(later),
            rewind=next(rewinds, None),
        )


def _took(rewind: Turn, changes: set[int]) -> bool:
    return any(undone and change in changes for change, undone, _ in rewind.body["sets"])


@lru_cache(REMEMBERED)
def _changed(journal: Journal, number: int, root: str, _stamp: object) -> Changed:
    """An open page asks again and again, and a turn may have changed very many files."""
    changes = turns.changes(journal, number)
    files = _files(service.net_of(changes), root)
    refs = [each for each in changes if each.what == What.REF]
    own = [c for c in changes if c.what == What.FILE and c.doubt != Doubt.MEANWHILE] if files else []
    return Changed(
        files=files,
        uncopied=sum(not each.has_copy for each in files),
        refs=list(dict.fromkeys(ref_moves.shown(each.path) for each in refs)),
        has_left=any(not each.undone for each in own + refs),
        undone={each.id for each in changes if each.undone},
    )


def _files(changes: list[Change], root: str) -> list[File]:
    """A deleted file and an added one with the same content become one."""
    deleted: dict[Version | None, list[Change]] = defaultdict(list)
    for change in reversed(changes):
        if change.before and change.before.blob and change.before.size and not change.after:
            deleted[change.before].append(change)
    sources = {c.path: deleted[c.after].pop().path for c in changes if not c.before and deleted.get(c.after)}
    moved = set(sources.values())
    return [
        File(service.shown(each.path, root), each, service.shown(sources.get(each.path, ""), root))
        for each in changes
        if each.path not in moved
    ]
