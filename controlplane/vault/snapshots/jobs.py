"""Background work: snapshots that no hook has taken, and the collector."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from controlplane.core import faults
from controlplane.core.files import locked
from controlplane.store.journal import cache, turns
from controlplane.store.journal import snapshots as stored
from controlplane.store.journal.snapshots import Tree
from controlplane.store.journal.turns import BEGUN, OPEN, TURN
from controlplane.store.scope import Job, ProjectScope
from controlplane.vault import ageing, copies, limits
from controlplane.vault.snapshots import background, objects, stat_index, taking
from controlplane.vault.snapshots.versions import Gap

LULL_SECONDS = 3  # after a call; a turn that is interrupted may never report its end
MAX_PACKS = 16
GROWTH, MIN_GROWTH = 0.05, 1_000_000  # beside the largest pack, before all is packed as one
NEARLY_FULL = 0.9
KEPT_WHEN_FULL = 20  # the latest turns

_lulls: dict[str, float] = {}  # by worktree, the end of the call after which a lull had its snapshot


def catch_up(scope: ProjectScope) -> None:
    """A clone's first snapshot, one that was asked for while no worker ran, and one in a lull."""
    journal, now = scope.journal, time.time()
    for root in scope.project.roots():
        tree = stored.find(journal, root)
        if tree is None and root not in scope.project.clones:
            continue
        ends = [call.ended for call in turns.recent_calls(journal, tree.id).values()] if tree else []
        last = max((end for end in ends if end != OPEN), default=now)
        if tree is None or (abs(now - last) > LULL_SECONDS and _lulls.get(root) != last):
            _lulls[root] = last
            tree = stored.request(journal, root)
        if tree.is_pending:
            background.take(scope, tree)


def tidy(scope: ProjectScope) -> None:
    """Keep the next snapshot quick, and the store small."""
    for root in scope.project.roots():
        tree = stored.find(scope.journal, root)
        if tree and tree.at and stored.watched_files(scope.journal, tree.id) > stat_index.MIN_FILES:
            with suppress(OSError), taking.lock(scope.home, tree, wait=False):
                stat_index.refresh(scope.home, scope.journal, tree)
    # A new version is stored whole, and becomes a difference only in one pack with an earlier one.
    *newer, largest = sorted(objects.packs(scope.home).values()) or [0]
    has_grown = sum(newer) > max(MIN_GROWTH, largest * GROWTH)
    everything = has_grown and copies.spare_bytes(scope.home) > largest + sum(newer)
    if everything or sum(size <= objects.LARGE_PACK for size in newer) > MAX_PACKS:
        with suppress(OSError), locked(scope.home.path / "locks/snapshot-collector", wait=False):
            objects.repack(scope.home, lambda: _wanted(scope), everything=everything)


def collect(scope: ProjectScope) -> None:
    """Drop old turns and idle worktrees, and then the content that nothing needs. It serves all projects."""
    home, journal, given = scope.home, scope.journal, limits.load(scope)
    is_tight = sum(objects.packs(home).values()) > given.snapshot_total_bytes * NEARLY_FULL
    before, known = ageing.cutoff(journal, given.snapshot_days), turns.where(journal)
    old = {turn.number for turn in known if turn.began < before}
    if is_tight:
        earlier = known[max(KEPT_WHEN_FULL, len(known) // 2) :]
        old |= {turn.number for turn in earlier if turn.kind == TURN}  # a rewind has what it overwrote
    old -= {turn.number for turn in known if turn.state == BEGUN}
    turns.remove(journal, old)
    in_use = {turn.tree for turn in known if turn.number not in old}
    for tree in stored.trees(journal).values():
        if tree.at and tree.id not in in_use and (tree.at < before or not os.path.isdir(tree.root)):
            _empty(scope, tree)
    with suppress(OSError), locked(home.path / "locks/snapshot-collector", wait=False):
        objects.remove_leftovers(home)
        wanted = _wanted(scope)
        held = objects.held(home)
        if lost := wanted.keys() - held:
            _copy_again(scope, lost)
        spare = held - wanted.keys()
        if spare and (
            is_tight or abs(time.time() - cache.get(journal, "", "snapshots_packed", 0)) > ageing.DAY
        ):
            objects.repack(home, lambda: _wanted(scope), everything=True)
            cache.put(journal, "", "snapshots_packed", time.time())


def _wanted(scope: ProjectScope) -> dict[str, str]:
    """Each blob that is needed, with a path that has it."""
    journal, wanted = scope.journal, dict[str, str]()
    for tree in stored.trees(journal):
        wanted |= {each.version.blob: each.path for each in stored.every(journal, tree)}
    for turn in turns.where(journal):
        for change in turns.changes(journal, turn.number):
            wanted |= {each.blob: change.path for each in (change.before, change.after) if each}
    wanted.pop("", None)
    return wanted


def _empty(scope: ProjectScope, tree: Tree) -> None:
    with suppress(BlockingIOError), taking.lock(scope.home, tree, wait=False):
        stored.empty(scope.journal, tree)
        stat_index.path_of(scope.home, tree).unlink(missing_ok=True)


def _copy_again(scope: ProjectScope, lost: set[str]) -> None:
    """The store was damaged or deleted. What is still in a worktree is copied by the next snapshot."""
    for tree in stored.trees(scope.journal).values():
        with taking.lock(scope.home, tree):
            entries = [
                each._replace(stamp="", version=each.version._replace(gap=Gap.UNSEEN))
                for each in stored.every(scope.journal, tree.id)
                if each.version.blob in lost
            ]
            stored.keep_entries(scope.journal, tree.id, entries)
        if entries:
            stored.request(scope.journal, tree.root)
            message = "Copies were missing from the snapshots, so some earlier turns cannot be rewound."
            faults.record(scope.home, "snapshot-lost", message, "Check the disk.", tell=False)


JOBS: tuple[Job, ...] = (
    Job("snapshots", "local", 1, catch_up),
    Job("snapshot-tidying", "slow", 10, tidy),
    Job("snapshot-collection", "slow", 1800, collect),
)
