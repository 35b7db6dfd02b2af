"""Carrying the outbox to Postgres. A row leaves the outbox only after Postgres has committed it."""

from __future__ import annotations

import time
from contextlib import AbstractContextManager
from typing import Any

from controlplane.core import faults
from controlplane.core.errors import RejectedError
from controlplane.core.files import locked
from controlplane.core.text import counted
from controlplane.store.journal import cache, delivered, outbox
from controlplane.store.journal.outbox import Parcel
from controlplane.store.postgres import history, purges, writers
from controlplane.store.scope import Job, ProjectScope

BATCH = 1000
_PROGRESS = "delivery progress"


def deliver(scope: ProjectScope) -> bool:
    """Deliver one batch. Returns True if more may be waiting."""
    journal, project = scope.journal, scope.project.id
    if outbox.first_waiting(journal, project) is None:
        return False
    with alone(scope):
        began, parcels = time.monotonic(), outbox.waiting(journal, project, BATCH)
        if not _send(scope, parcels):
            return True
        _note_progress(scope, len(parcels), time.monotonic() - began)
    return len(parcels) == BATCH


def deliver_all(scope: ProjectScope) -> None:
    """All that is waiting now. Agents that go on working do not keep it from returning."""
    journal, project = scope.journal, scope.project.id
    last = outbox.last_seq(journal)
    while (first := outbox.first_waiting(journal, project)) is not None and first <= last:
        deliver(scope)


def check_server(scope: ProjectScope) -> None:
    """A delivery notices a restored server too. This is for a machine with nothing to deliver."""
    with alone(scope):
        own = delivered.count(scope.journal, scope.project.id)
        with scope.postgres() as db:
            purges.admitted(db, scope.project.id, ())  # somebody who was removed sees no count
            batches = history.batches_from(db, scope.project.id, own.sender)
        if batches < own.batches:
            _send_again(scope, batches)


def progress(scope: ProjectScope) -> dict[str, Any] | None:
    """While a long backlog drains: the rows `delivered` and `waiting`, and `seconds_left`."""
    waiting = outbox.backlog(scope.journal, scope.project.id)
    done, seconds = cache.get(scope.journal, scope.project.id, _PROGRESS, (0, 0))
    if not (waiting and done):
        return None
    return {"delivered": done, "waiting": waiting, "seconds_left": round(waiting * seconds / done)}


def alone(scope: ProjectScope) -> AbstractContextManager[None]:
    """One sender at a time, or a batch that was read earlier could overwrite a later one."""
    return locked(scope.home.path / f"locks/delivery-{scope.project.id}")


def _send(scope: ProjectScope, parcels: list[Parcel]) -> bool:
    """False if earlier rows must go first. A rejected batch is halved, until the bad row is alone."""
    journal, project = scope.journal, scope.project.id
    if not parcels:
        return True
    own = delivered.count(journal, project)
    try:
        with scope.postgres() as db:
            admitted = purges.admitted(db, project, parcels)
            batches = history.batches_from(db, project, own.sender)
            if batches >= own.batches:
                writers.write(db, project, admitted)
                history.count_batches(db, project, own.sender, batches + 1)
    except (RejectedError, LookupError, TypeError, ValueError) as error:  # or a row its writer cannot read
        if len(parcels) > 1:
            return _send(scope, parcels[: len(parcels) // 2]) and _send(scope, parcels[len(parcels) // 2 :])
        outbox.set_aside(journal, parcels[0], str(error))
        remedy = "It is kept in the journal; `controlplane flush` tries it again."
        faults.record(scope.home, f"rejected-{project}", f"A row was not stored. {error}", remedy)
        return True
    if batches < own.batches:
        _send_again(scope, batches)
        return False
    delivered.add(journal, project, parcels, own._replace(batches=batches + 1))
    return True


def _send_again(scope: ProjectScope, after: int) -> None:
    rows, whole = delivered.send_again(scope.journal, scope.project.id, after)
    message = (
        f"The server of {scope.project.name} was restored, or is older than this machine, which delivers"
        f" {counted(rows, 'row')} again{'' if whole else ' and no longer holds the rest'}."
    )
    remedy = (
        "Repeat the purges, and the changes of members, settings and sources, made since its backup."
        " `controlplane doctor --clear` dismisses this."
    )
    faults.record(scope.home, f"restored-{scope.project.id}", message, remedy)


def _note_progress(scope: ProjectScope, rows: int, took: float) -> None:
    journal, project = scope.journal, scope.project.id
    done, seconds = cache.get(journal, project, _PROGRESS, (0, 0))
    cache.put(journal, project, _PROGRESS, (done + rows, seconds + took) if rows == BATCH else (0, 0))


JOBS: tuple[Job, ...] = (
    Job("server history", "sync", 10, check_server, on_flush=True),
    Job("delivery", "sync", 0.5, deliver),
    Job("delivered rows", "local", 60, lambda scope: delivered.prune(scope.journal)),
)
