"""Which function writes each kind of outbox row."""

from __future__ import annotations

from collections.abc import Sequence

from controlplane.store.journal.outbox import Parcel
from controlplane.store.postgres import (
    archive,
    audit,
    checkpoints,
    file_claims,
    memories,
    tasks,
    written_lines,
)
from controlplane.store.postgres.connection import Connection, Writer

# Kinds are stored in journals: a released one keeps its name, and its writer goes on taking the old rows.
# A batch is written kind by kind, in this order. So a kind comes after those that its rows refer to.
WRITERS: dict[str, Writer] = {
    "tasks.task": tasks.write,
    "archive.session": archive.write_sessions,
    "checkpoints.checkpoint": checkpoints.write,
    "checkpoints.given": checkpoints.write_given,
    "archive.event": archive.write_events,
    "archive.usage": archive.write_usage,
    "archive.move": archive.move_events,
    "lines.turn": written_lines.write,
    "memories.add": memories.add_all,
    "memories.use": memories.note_use,
    "file_claims.save": file_claims.save,
    "audit.decision": audit.append,
}


def write(db: Connection, project: str, parcels: Sequence[Parcel]) -> None:
    """A few statements for a whole batch, however its kinds are interleaved."""
    if unknown := {parcel.kind for parcel in parcels} - WRITERS.keys():
        raise LookupError(f"This version cannot write rows of the kind `{min(unknown)}`. Upgrade it.")
    for kind, writer in WRITERS.items():
        if rows := [parcel.row for parcel in parcels if parcel.kind == kind]:
            writer(db, project, rows)
