"""Background work."""

import time

from controlplane.guard import audit
from controlplane.guard.policy import refreshing
from controlplane.guard.policy.census import CENSUS
from controlplane.guard.verdict import overrides
from controlplane.store.journal import guard as stored
from controlplane.store.scope import Job, ProjectScope


def _add_held_rows(scope: ProjectScope) -> None:
    audit.add_held(scope.journal)


def _prune(scope: ProjectScope) -> None:
    overrides.prune(scope.home)
    stored.prune(scope.journal, time.time())


JOBS: tuple[Job, ...] = (
    Job("policy", "rules", 2, refreshing.keep_current, on_flush=True),
    Job("audit", "local", 10, _add_held_rows, on_flush=True),
    Job("census", "local", 1, lambda _scope: CENSUS.work()),
    Job("guard-upkeep", "local", 3600, _prune),
)
