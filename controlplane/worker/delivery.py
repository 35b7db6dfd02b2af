"""Carrying the outbox to Postgres. A row leaves the journal only after Postgres has committed it."""

from __future__ import annotations

from itertools import groupby

from controlplane.core import faults
from controlplane.core.errors import RejectedError
from controlplane.core.files import locked
from controlplane.store.journal import outbox
from controlplane.store.journal.outbox import Parcel
from controlplane.store.postgres import purges, writers
from controlplane.store.scope import ProjectScope

BATCH = 500


def deliver(scope: ProjectScope) -> bool:
    """Deliver one batch. Returns True if more may be waiting."""
    if not outbox.waiting(scope.journal, scope.project.id, 1):
        return False
    # One sender at a time, or a batch that was read earlier could overwrite a later one.
    with locked(scope.home.path / f"locks/delivery-{scope.project.id}"):
        parcels = outbox.waiting(scope.journal, scope.project.id, BATCH)
        _send(scope, parcels)
    return len(parcels) == BATCH


def deliver_all(scope: ProjectScope) -> None:
    while deliver(scope):
        pass


def _send(scope: ProjectScope, parcels: list[Parcel]) -> None:
    """Halve a batch that Postgres rejects, until the row at fault is alone."""
    try:
        with scope.postgres() as db:
            admitted = purges.admitted(db, scope.project.id, parcels)
            for kind, run in groupby(admitted, key=lambda parcel: parcel.kind):
                writers.writer(kind)(db, scope.project.id, [parcel.row for parcel in run])
    except (RejectedError, LookupError, TypeError, ValueError) as error:  # or a row its writer cannot read
        if len(parcels) > 1:
            _send(scope, parcels[: len(parcels) // 2])
            _send(scope, parcels[len(parcels) // 2 :])
        else:
            outbox.set_aside(scope.journal, parcels[0], str(error))
            remedy = "It is kept in the journal; `controlplane flush` tries it again."
            faults.record(
                scope.home, f"rejected-{scope.project.id}", f"A row was not stored. {error}", remedy
            )
    else:
        outbox.delivered(scope.journal, parcels)
