"""Which function writes each kind of outbox row."""

from __future__ import annotations

from controlplane.store.postgres import archive, audit, checkpoints, file_claims, memories, tasks
from controlplane.store.postgres.connection import Writer

# Kinds are stored in journals: a released one keeps its name, and its writer goes on taking the old rows.
WRITERS: dict[str, Writer] = {
    "archive.event": archive.write_events,
    "archive.session": archive.write_sessions,
    "audit.decision": audit.append,
    "checkpoints.checkpoint": checkpoints.write,
    "checkpoints.given": checkpoints.write_given,
    "file_claims.save": file_claims.save,
    "memories.add": memories.add_all,
    "memories.use": memories.note_use,
    "tasks.task": tasks.write,
}


def writer(kind: str) -> Writer:
    if kind not in WRITERS:
        raise LookupError(f"This version cannot write rows of the kind `{kind}`. Upgrade it.")
    return WRITERS[kind]
