"""Background work for a team: purges and retention."""

from __future__ import annotations

from controlplane.guard.verdict import overrides
from controlplane.store.journal import purges as local_purges
from controlplane.store.postgres import purges
from controlplane.store.scope import Job, ProjectScope


def follow_purges(scope: ProjectScope) -> None:
    with scope.postgres() as db:
        current = purges.current(db, scope.project.id)
    if new := local_purges.take_in(scope.journal, scope.project.id, current):
        overrides.purge(scope.home, new)


def retain(scope: ProjectScope) -> bool:
    with scope.postgres() as db:
        return bool(purges.retain(db, scope.project.id))


JOBS: tuple[Job, ...] = (
    Job("purges", "sync", 3, follow_purges, on_flush=True),
    Job("retention", "slow", 3600, retain),
)
