"""Background work for a team: this machine's report on itself, purges, and retention."""

from __future__ import annotations

import time

from controlplane import __version__
from controlplane.core import machine
from controlplane.guard.verdict import overrides
from controlplane.store.journal import cache, outbox
from controlplane.store.journal import purges as local_purges
from controlplane.store.postgres import members, purges
from controlplane.store.scope import Job, ProjectScope


def report(scope: ProjectScope) -> None:
    """One row for each home on each machine, which `member list` shows."""
    row = {
        "id": machine.home_id(scope.home),
        "host": machine.name(),
        "version": __version__,
        "backlog": outbox.backlog(scope.journal, scope.project.id),
        "last_hook_age": _age(scope, "last_hook"),
        "policy_age": _age(scope, "policy_checked_at"),
    }
    with scope.postgres() as db:
        members.report(db, scope.project.id, row)


def follow_purges(scope: ProjectScope) -> None:
    with scope.postgres() as db:
        current = purges.current(db, scope.project.id)
    if new := local_purges.take_in(scope.journal, scope.project.id, current):
        overrides.purge(scope.home, new)


def retain(scope: ProjectScope) -> bool:
    with scope.postgres() as db:
        return bool(purges.retain(db, scope.project.id))


def _age(scope: ProjectScope, name: str) -> float | None:
    then = cache.get(scope.journal, scope.project.id, name)
    return None if then is None else max(time.time() - then, 0.0)


JOBS: tuple[Job, ...] = (
    Job("purges", "sync", 3, follow_purges, on_flush=True),
    Job("machine report", "sync", 30, report, on_flush=True),
    Job("retention", "slow", 3600, retain),
)
