"""The list of background jobs, and running them at once for a command."""

from __future__ import annotations

from controlplane.clients import registry
from controlplane.continuity import jobs as continuity
from controlplane.continuity import sources
from controlplane.guard import jobs as guard
from controlplane.memory import jobs as memory
from controlplane.store.scope import Job, ProjectScope
from controlplane.vault import jobs as vault
from controlplane.vault.lines import recording as lines
from controlplane.worker import delivery, searches, self_report, team_jobs


def every() -> list[Job]:
    return [
        *guard.JOBS,
        *delivery.JOBS,
        *continuity.jobs(registry.transcripts),
        *sources.JOBS,
        *memory.JOBS,
        *searches.JOBS,
        *team_jobs.JOBS,
        *self_report.JOBS,
        *vault.JOBS,
        *lines.JOBS,
    ]


def refresh(scope: ProjectScope) -> None:
    """Bring this machine's copies of the policy, the sources and the open tasks up to date."""
    for job in every():
        while job.lane in ("rules", "sync") and job.run(scope) and job.copies:
            pass


def flush(scope: ProjectScope) -> None:
    for job in every():
        while job.on_flush and job.run(scope):
            delivery.deliver(scope)
    delivery.deliver_all(scope)
