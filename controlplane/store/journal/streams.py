"""Live sessions in the journal. A stream is one agent's side of one session."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from controlplane.store.journal.database import Journal

_DEPENDENT = ("sightings", "progress", "occurrences")


@dataclass
class Stream:
    project: str
    session: str
    agent: str = ""
    id: int = 0  # until it is first saved
    client: str = ""  # empty for the stand-in through which a command saves a checkpoint
    root: str = ""
    branch: str = ""
    transcript: str = ""
    started_at: float = 0.0
    seen_at: float = 0.0
    ended_at: float | None = None
    end_cause: str = ""
    read: int = 0  # the transcript's size when it was last read to its end
    forked: bool = False  # from a session that its copied history has yet to show

    task: str = ""  # this and the next two follow the folded state, so that a verdict needs no fold
    title: str = ""
    rules: list[dict[str, Any]] = field(default_factory=list)
    just_ruled: bool = False  # the latest prompt made a rule
    asked: list[str] = field(default_factory=list)  # the actions that this turn's prompt asks for
    question: str = ""  # with which the agent ended its turn
    told: list[str] = field(default_factory=list)  # the rules that the person knows of

    phase: str = ""  # "compacting", then "owed" until the state is restored
    given: dict[str, str] = field(default_factory=dict)  # digests of this window's blocks, with their hooks
    served_at: float = 0.0  # when a hook last did a command's work

    tokens: int | None = None
    window: int | None = None
    measured: bool = False  # the client reports its usage, so nothing is estimated
    gauged: int = 0  # the transcript's size at the last look for usage
    window_start: int = 0  # the transcript's size at the last compaction
    turns: int = 0  # in this window
    turn_tokens: list[int] = field(default_factory=list)  # in use at the latest prompts
    warned: int = 0  # the highest percentage warned of in this window


@dataclass(frozen=True)
class Sighting:
    seq: int
    hook: str
    size: int
    entries: list[dict[str, Any]]


def find(journal: Journal, project: str, session: str, agent: str = "") -> Stream | None:
    return next(
        iter(_where(journal, "project = ? AND session = ? AND agent = ?", project, session, agent)), None
    )


def seen_since(journal: Journal, project: str, since: float) -> list[Stream]:
    """The latest first."""
    return _where(journal, "project = ? AND seen_at >= ?", project, since)


def seen_before(journal: Journal, project: str, before: float) -> list[Stream]:
    return _where(journal, "project = ? AND seen_at < ?", project, before)


def of_task(journal: Journal, project: str, task: str) -> list[Stream]:
    return _where(journal, "project = ? AND task = ? AND agent = ''", project, task)


def of_session(journal: Journal, project: str, session: str) -> list[Stream]:
    return _where(journal, "project = ? AND session = ?", project, session)


def with_sightings(journal: Journal, project: str) -> list[Stream]:
    return _where(journal, "project = ? AND id IN (SELECT stream FROM sightings)", project)


def _where(journal: Journal, condition: str, *values: object) -> list[Stream]:
    rows = journal.rows(f"SELECT id, body FROM streams WHERE {condition} ORDER BY seen_at DESC", values)
    return [Stream(**{**json.loads(body), "id": number}) for number, body in rows]


@contextmanager
def editing(
    journal: Journal, project: str, session: str, agent: str = "", *, durable: bool = False
) -> Iterator[Stream]:
    """The stream as it is now, made if need be, and saved with whatever else the block writes."""
    with journal.transaction(durable=durable) as db:
        stream = find(journal, project, session, agent)
        if stream is None:
            made = db.execute(
                "INSERT INTO streams VALUES (NULL, ?, ?, ?, '', 0, '')", (project, session, agent)
            )
            stream = Stream(project, session, agent, made.lastrowid or 0)
        yield stream
        db.execute(
            "UPDATE streams SET task = ?, seen_at = ?, body = ? WHERE id = ?",
            (stream.task, stream.seen_at, json.dumps(vars(stream)), stream.id),
        )


def remove(journal: Journal, stream: Stream) -> None:
    with journal.transaction(durable=False) as db:
        db.execute("DELETE FROM streams WHERE id = ?", (stream.id,))
        for table in _DEPENDENT:
            db.execute(f"DELETE FROM {table} WHERE stream = ?", (stream.id,))


def add_sighting(
    journal: Journal, stream: Stream, hook: str, size: int, entries: list[dict[str, Any]]
) -> None:
    with journal.transaction() as db:
        db.execute(
            "INSERT INTO sightings VALUES (NULL, ?, ?, ?, ?)", (stream.id, hook, size, json.dumps(entries))
        )


def sightings(journal: Journal, stream: Stream, limit: int) -> list[Sighting]:
    rows = journal.rows(
        "SELECT seq, hook, size, body FROM sightings WHERE stream = ? ORDER BY seq LIMIT ?",
        (stream.id, limit),
    )
    return [Sighting(seq, hook, size, json.loads(body)) for seq, hook, size, body in rows]


def has_sightings(journal: Journal, stream: Stream) -> bool:
    return journal.row("SELECT 1 FROM sightings WHERE stream = ? LIMIT 1", (stream.id,)) is not None


def drop_sightings(journal: Journal, stream: Stream, through: int) -> None:
    with journal.transaction(durable=False) as db:
        db.execute("DELETE FROM sightings WHERE stream = ? AND seq <= ?", (stream.id, through))


def progress(journal: Journal, stream: Stream) -> tuple[int, dict[str, Any]]:
    row = journal.row("SELECT version, body FROM progress WHERE stream = ?", (stream.id,))
    return (row[0], json.loads(row[1])) if row else (0, {})


def save_progress(journal: Journal, stream: Stream, version: int, body: str) -> bool:
    """False, and nothing is written, if the stream has moved on from `version` or is gone."""
    with journal.transaction(durable=False) as db:
        found = db.execute(
            "SELECT coalesce(version, 0) FROM streams LEFT JOIN progress ON stream = id WHERE id = ?",
            (stream.id,),
        ).fetchone()
        if not found or found[0] != version:
            return False
        db.execute("INSERT OR REPLACE INTO progress VALUES (?, ?, ?)", (stream.id, version + 1, body))
    return True


def occurrences(journal: Journal, stream: Stream, keys: Iterable[str]) -> dict[str, list[int]]:
    rows = journal.rows(
        "SELECT key, known, lines, hooks FROM occurrences"
        " WHERE stream = ? AND key IN (SELECT value FROM json_each(?))",
        (stream.id, json.dumps(list(keys))),
    )
    return {key: counts for key, *counts in rows}


def save_occurrences(
    journal: Journal, stream: Stream, counts: Mapping[str, list[int]], *, new_file: bool = False
) -> None:
    with journal.transaction(durable=False) as db:
        if new_file:
            db.execute("UPDATE occurrences SET lines = 0 WHERE stream = ?", (stream.id,))
        db.executemany(
            "INSERT OR REPLACE INTO occurrences VALUES (?, ?, ?, ?, ?)",
            [(stream.id, key, *each) for key, each in counts.items()],
        )


def sharing_most(journal: Journal, stream: Stream, keys: list[str]) -> Stream | None:
    """The other session that has had the first of these events, and the most of them."""
    row = journal.row(
        """SELECT session FROM streams JOIN occurrences ON stream = id
           WHERE project = ? AND agent = '' AND id != ? AND key IN (SELECT value FROM json_each(?))
           GROUP BY id HAVING max(key = ?) ORDER BY count(*) DESC, seen_at DESC LIMIT 1""",
        (stream.project, stream.id, json.dumps(keys), keys[0]),
    )
    return find(journal, stream.project, row[0]) if row else None


def inherit_occurrences(journal: Journal, stream: Stream, parent: Stream) -> None:
    with journal.transaction(durable=False) as db:
        db.execute(
            """INSERT INTO occurrences SELECT ?, key, known, 0, lines FROM occurrences WHERE stream = ?
               ON CONFLICT DO UPDATE SET known = known + excluded.known, hooks = hooks + excluded.hooks""",
            (stream.id, parent.id),
        )
