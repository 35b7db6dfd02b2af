"""For each session: what its agents have been told, and whether extraction is still to come."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import Literal, NamedTuple

from controlplane.store.journal.database import Journal

Topic = Literal["memory", "claim", "ended"]
Stage = Literal["rules", "model"]


class Extraction(NamedTuple):
    session: str
    stage: Stage
    client: str
    root: str
    outbox_seq: int
    at: float


def told(journal: Journal, project: str, session: str, agent: str, topic: Topic) -> set[str]:
    rows = journal.rows(
        "SELECT what FROM memory_told WHERE project = ? AND session = ? AND agent = ? AND topic = ?",
        (project, session, agent, topic),
    )
    return {what for (what,) in rows}


def tell(journal: Journal, project: str, session: str, agent: str, topic: Topic, what: Iterable[str]) -> None:
    rows = [(project, session, agent, topic, each, time.time()) for each in what]
    with journal.transaction(durable=False) as db:
        db.executemany("INSERT OR REPLACE INTO memory_told VALUES (?, ?, ?, ?, ?, ?)", rows)


def new_window(journal: Journal, project: str, session: str, agent: str) -> None:
    if told(journal, project, session, agent, "memory"):
        with journal.transaction(durable=False) as db:
            db.execute(
                "DELETE FROM memory_told"
                " WHERE project = ? AND session = ? AND agent = ? AND topic = 'memory'",
                (project, session, agent),
            )


def has_ended(journal: Journal, project: str, session: str) -> bool:
    return bool(told(journal, project, session, "", "ended"))


def set_ended(journal: Journal, project: str, session: str, ended: bool) -> None:
    if ended:
        tell(journal, project, session, "", "ended", [""])
    elif has_ended(journal, project, session):
        with journal.transaction(durable=False) as db:
            db.execute(
                "DELETE FROM memory_told WHERE project = ? AND session = ? AND topic = 'ended'",
                (project, session),
            )


def drop_told(journal: Journal, project: str, before: float) -> None:
    with journal.transaction(durable=False) as db:
        db.execute("DELETE FROM memory_told WHERE project = ? AND at < ?", (project, before))


def want_extraction(
    journal: Journal, project: str, session: str, stage: Stage, client: str, root: str
) -> None:
    with journal.transaction(durable=False) as db:
        db.execute(
            "INSERT OR REPLACE INTO memory_extractions"
            " VALUES (?, ?, ?, ?, ?, (SELECT coalesce(max(seq), 0) FROM outbox), ?)",
            (project, session, stage, client, root, time.time()),
        )


def next_extraction(journal: Journal, project: str, stage: Stage) -> Extraction | None:
    row = journal.row(
        "SELECT session, stage, client, root, outbox_seq, at FROM memory_extractions"
        " WHERE project = ? AND stage = ? ORDER BY at LIMIT 1",
        (project, stage),
    )
    return Extraction(*row) if row else None


def extracted(journal: Journal, project: str, done: Extraction) -> None:
    """A request that was renewed in the meantime stays."""
    with journal.transaction(durable=False) as db:
        db.execute(
            "DELETE FROM memory_extractions WHERE project = ? AND session = ? AND stage = ? AND at = ?",
            (project, done.session, done.stage, done.at),
        )
