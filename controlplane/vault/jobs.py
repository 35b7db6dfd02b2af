"""Background work: sweeps, a slice at a time, and collecting old copies."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from controlplane.core import projects
from controlplane.store.journal import vault as stored
from controlplane.store.journal import vault_incidents
from controlplane.store.scope import Job, ProjectScope
from controlplane.vault import ageing, copies, hooks, limits, undoing
from controlplane.vault.examining import Gap
from controlplane.vault.snapshots import jobs as snapshots
from controlplane.vault.sweeping import Sweep
from controlplane.vault.watch import OPEN_SECONDS, Watch

SLICE_SECONDS = 0.05
MIN_REST, MAX_REST = 2.0, 10.0  # seconds between sweeps
IDLE_FACTOR = 30  # for the rest, if no call has run since the last sweep began
REST_PER_WORK = 3
LULL_SECONDS = 0.5  # without a hook
GRACE_SECONDS = 60  # a new copy is not yet named by any row
NEARLY_FULL = 0.9
MAX_COLLECTED = 2000


@dataclass
class _Progress:
    rules: str
    began: float
    steps: Iterator[None] | None
    worked: float = 0.0
    last_step: float = 0.0


_progress: dict[tuple[object, str], _Progress] = {}


def sweep(scope: ProjectScope) -> bool:
    """One slice, for the worktree that has waited longest. The next follows at once only in a lull."""
    for stand_in in [each for each in list(hooks.stand_ins) if each.home == scope.home]:
        vault_incidents.adopt(scope.journal, stand_in)
        hooks.stand_ins.discard(stand_in)
    watches = (Watch(scope, root, patient=True) for root in scope.project.roots())
    due = [progress for watch in watches if (progress := _due(watch))]
    deadline = time.monotonic() + SLICE_SECONDS
    for progress in sorted(due, key=lambda each: each.last_step):
        started = time.monotonic()
        if started > deadline:
            break
        steps, progress.steps = progress.steps, None  # one that fails begins anew
        if any(time.monotonic() > deadline for _ in steps or ()):
            progress.steps = steps
        progress.last_step = time.monotonic()
        progress.worked += progress.last_step - started
    return any(each.steps for each in due) and time.monotonic() - hooks.last_hook > LULL_SECONDS


def collect(scope: ProjectScope, grace: float = GRACE_SECONDS) -> bool:
    """Drop old incidents, then the copies that nothing refers to."""
    journal, now, given = scope.journal, time.time(), limits.load(scope)
    before = ageing.cutoff(journal, given.days)
    is_tight = stored.total(journal) > given.total_bytes * NEARLY_FULL
    vault_incidents.prune(
        journal, before, now - OPEN_SECONDS if is_tight else before, ageing.cutoff(journal, 2)
    )
    roots = {root for project in projects.active(scope.home) for root in project.roots()}
    for root, tree in stored.trees_unswept_since(journal, before).items():
        if root not in roots:
            stored.empty_tree(journal, tree)
    unused = stored.unused_copies(journal, now - grace, MAX_COLLECTED)
    for digest in unused:
        if stored.drop_copy(journal, digest, now - grace):
            _remove_if_older(copies.path_of(scope.home, digest), now - grace)
    return len(unused) == MAX_COLLECTED


def reconcile(scope: ProjectScope) -> None:
    """After a crash there may be rows without a whole copy, and copies without a row."""
    home, journal = scope.home, scope.journal
    folder, stale = copies.folder(home), time.time() - ageing.DAY
    lost: list[str] = []
    for prefix in (f"{number:02x}" for number in range(256)):
        sizes = stored.copies_from(journal, prefix)
        lost += [digest for digest, size in sizes.items() if not copies.holds(home, digest, size)]
        for name in _names(f"{folder}/{prefix}") - sizes.keys():
            _remove_if_older(f"{folder}/{prefix}/{name}", stale)
    for name in _names(folder):
        if name.endswith(".part"):
            _remove_if_older(f"{folder}/{name}", stale)
    if lost:
        stored.lose_copies(journal, lost, Gap.WAITING)
    stored.recount(journal)


def _due(watch: Watch) -> _Progress | None:
    if not (watch.rules or watch.tree.rules):
        return None
    key, now = (watch.home, watch.root), time.time()
    last = _progress.get(key)
    if last and last.rules == watch.rules:
        if last.steps:
            return last
        is_busy = vault_incidents.any_span_after(watch.journal, watch.tree.id, last.began, now - OPEN_SECONDS)
        rest = min(max(MIN_REST, last.worked * REST_PER_WORK), MAX_REST) * (1 if is_busy else IDLE_FACTOR)
        if time.monotonic() - last.last_step < rest:
            return None
    _progress[key] = _Progress(watch.rules, now, Sweep(watch).steps())
    return _progress[key]


def _names(folder: str) -> set[str]:
    with suppress(FileNotFoundError):
        return set(os.listdir(folder))
    return set()


def _remove_if_older(path: str, moment: float) -> None:
    with suppress(FileNotFoundError):
        if os.stat(path).st_mtime <= moment:
            os.unlink(path)


JOBS: tuple[Job, ...] = (
    Job("vault", "local", 0.2, sweep),
    Job("vault-undo", "local", 5, undoing.close_abandoned),
    Job("vault-collection", "slow", 120, collect),
    Job("vault-check", "slow", 3600, reconcile),
    *snapshots.JOBS,
)
