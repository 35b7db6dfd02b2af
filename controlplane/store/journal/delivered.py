"""Rows that have left the outbox, kept so that they can be delivered again to a server that lost them."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from typing import NamedTuple

from controlplane.store.journal.database import Journal
from controlplane.store.journal.outbox import Parcel

KEPT_DAYS = 3
KEPT_ROWS = 100_000
_PIECE = 2000  # hooks wait for a transaction


class Count(NamedTuple):
    sender: str
    batches: int


def count(journal: Journal, project: str) -> Count:
    """The caller holds the project's delivery lock."""
    if row := journal.row("SELECT sender, batches FROM delivery_counts WHERE project = ?", (project,)):
        return Count(*row)
    return Count(os.urandom(16).hex(), 0)


def add(journal: Journal, project: str, parcels: Iterable[Parcel], reached: Count) -> None:
    """Out of the outbox, as the last of the batches counted."""
    numbers = (f"[{','.join(str(parcel.seq) for parcel in parcels)}]",)
    these = "seq IN (SELECT value FROM json_each(?))"
    with journal.transaction(durable=False) as db:
        db.execute(
            f"REPLACE INTO delivered SELECT seq, project, ?, ?, kind, body FROM outbox WHERE {these}",
            (reached.batches, time.time(), *numbers),
        )
        db.execute(f"DELETE FROM outbox WHERE {these}", numbers)
        db.execute("INSERT OR REPLACE INTO delivery_counts VALUES (?, ?, ?)", (project, *reached))


def send_again(journal: Journal, project: str, after: int) -> tuple[int, bool]:
    """Put later batches back into the outbox. Returns how many rows, and whether that is all."""
    later = "project = :project AND batch > :after"
    given = {"project": project, "after": after}
    rows, first = journal.rows(f"SELECT count(*), min(batch) FROM delivered WHERE {later}", given)[0]
    piece = f"seq IN (SELECT seq FROM delivered WHERE {later} ORDER BY seq DESC LIMIT {_PIECE})"
    for _ in range(0, rows, _PIECE):
        with journal.transaction() as db:
            db.execute(
                f"REPLACE INTO outbox SELECT seq, project, kind, body, NULL FROM delivered WHERE {piece}",
                given,
            )
            db.execute(f"DELETE FROM delivered WHERE {piece}", given)
    with journal.transaction() as db:
        db.execute("UPDATE delivery_counts SET batches = :after WHERE project = :project", given)
    return rows, first == after + 1


def drop_naming(journal: Journal, project: str, kind: str, name: str) -> None:
    """What has since been deleted by its id must not come back."""
    with journal.transaction() as db:
        for table in ("outbox", "delivered"):
            db.execute(
                f"DELETE FROM {table} WHERE project = ? AND kind = ? AND instr(body, ?)",
                (project, kind, name),
            )


def prune(journal: Journal) -> bool:
    """One piece of what is past the limits, in whole batches. True if there may be more."""
    with journal.transaction(durable=False) as db:
        gone = db.execute(
            """DELETE FROM delivered WHERE (project, batch) IN (
                   SELECT project, batch FROM (SELECT * FROM delivered ORDER BY seq LIMIT ?)
                   WHERE at < ? OR seq <= (SELECT max(seq) FROM delivered) - ?)""",
            (_PIECE, time.time() - KEPT_DAYS * 86400, KEPT_ROWS),
        )
    return gone.rowcount >= _PIECE
