"""When calls ran, and what became of sacred files meanwhile."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from controlplane.store.journal.database import Journal
from controlplane.store.journal.vault import Entry

OPEN = 1e18  # the end of a span that has none yet
PENDING = "pending"  # the call has not ended
DAMAGE = "damage"
QUIET = "quiet"  # no alarm was raised, but the copy is kept
SAVED = "saved"  # what `undo` overwrote
RESTORED = "restored"


class Span(NamedTuple):
    id: int
    tree: int
    session: str
    agent: str
    call: str
    began: float
    ended: float
    finished: bool  # its end was reported
    shell: bool  # it may take input that no hook sees
    facts: dict[str, Any]


class Incident(NamedTuple):
    id: str
    tree: int
    at: float
    spans: list[int]
    client: str = ""
    session: str = ""
    command: str = ""
    doubt: str = ""


class Change(NamedTuple):
    path: str
    state: str
    rule: str
    before: Entry | None
    after: Entry | None


def open_span(journal: Journal, span: Span) -> int:
    with journal.transaction(durable=False) as db:
        row = (*span[1:-1], json.dumps(span.facts))
        return db.execute("INSERT INTO vault_spans VALUES (NULL,?,?,?,?,?,?,?,?,?)", row).lastrowid or 0


def end_spans(journal: Journal, ids: Iterable[int], at: float, *, finished: bool) -> None:
    with journal.transaction(durable=False) as db:
        rows = [(at, finished, each) for each in ids]
        db.executemany("UPDATE vault_spans SET ended = ?, finished = ? WHERE id = ?", rows)


def spans_ending_after(journal: Journal, moment: float) -> list[Span]:
    """In every worktree, oldest first."""
    rows = journal.rows("SELECT * FROM vault_spans INDEXED BY vault_spans_by_end WHERE ended >= ?", (moment,))
    return sorted(map(_span, rows), key=lambda span: span.id)


def any_span_after(journal: Journal, tree: int, moment: float, begun_since: float) -> bool:
    statement = "SELECT 1 FROM vault_spans WHERE ended >= ? AND tree = ? AND began >= ? LIMIT 1"
    return bool(journal.row(statement, (moment, tree, begun_since)))


def unfinished(journal: Journal, session: str, call: str | None = None) -> list[Span]:
    """Oldest first."""
    where, given = ("", (session,)) if call is None else ("AND call = ?", (session, call))
    statement = f"SELECT * FROM vault_spans WHERE session = ? {where} AND finished = 0 ORDER BY id"
    return [_span(row) for row in journal.rows(statement, given)]


def last_span(journal: Journal, session: str, agent: str) -> int:
    statement = "SELECT coalesce(max(id), 0) FROM vault_spans WHERE session = ? AND agent = ?"
    return int(journal.rows(statement, (session, agent))[0][0])


def spans(journal: Journal, ids: Sequence[int]) -> list[Span]:
    statement = "SELECT * FROM vault_spans WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"
    return [_span(row) for row in journal.rows(statement, (json.dumps(ids),))]


def keep(journal: Journal, incident: Incident, found: Iterable[Change], *, durable: bool = False) -> None:
    """Where a file changes twice in one incident, its first version is the one to go back to."""
    with journal.transaction(durable=durable) as db:
        db.execute(
            "INSERT OR IGNORE INTO vault_incidents VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (*incident[:3], json.dumps(incident.spans), *incident[4:]),
        )
        for each in found:
            key = (incident.id, os.fsencode(each.path))
            db.execute(
                "DELETE FROM vault_changes WHERE incident = ? AND path = ? AND state = 'restored'", key
            )
            digest = each.before.digest if each.before else ""
            db.execute(
                "INSERT INTO vault_changes VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (incident, path)"
                " DO UPDATE SET after = excluded.after, state = iif(state = 'quiet', excluded.state, state)",
                (*key, each.state, each.rule, digest, _dumped(each.before), _dumped(each.after)),
            )


def incidents(journal: Journal, tree: int) -> list[Incident]:
    """Newest first."""
    rows = journal.rows(
        "SELECT * FROM vault_incidents WHERE tree = ? AND EXISTS"
        " (SELECT 1 FROM vault_changes WHERE incident = id) ORDER BY rowid DESC",
        (tree,),
    )
    return [_incident(row) for row in rows]


def pending(journal: Journal, tree: int) -> list[Incident]:
    rows = journal.rows(
        "SELECT * FROM vault_incidents WHERE tree = ? AND id IN"
        " (SELECT incident FROM vault_changes INDEXED BY vault_changes_pending WHERE state = 'pending')",
        (tree,),
    )
    return [_incident(row) for row in rows]


def changes(journal: Journal, incident: str, state: str | None = None, limit: int = -1) -> list[Change]:
    """A folder comes before what is in it."""
    rows = journal.rows(
        "SELECT path, state, rule, before, after FROM vault_changes"
        " WHERE incident = ?1 AND (?2 IS NULL OR state = ?2) ORDER BY path LIMIT ?3",
        (incident, state, limit),
    )
    return [_change(os.fsdecode(row[0]), *row[1:]) for row in rows]


def counts(journal: Journal, incident: str) -> dict[str, int]:
    """Changes by state."""
    statement = "SELECT state, count(*) FROM vault_changes WHERE incident = ? GROUP BY state"
    return {row[0]: row[1] for row in journal.rows(statement, (incident,))}


def set_state(journal: Journal, incident: str, paths: Iterable[str], old: str, new: str | None) -> int:
    """None drops the changes. Returns how many were still in the old state."""
    action = "UPDATE vault_changes SET state = :new" if new else "DELETE FROM vault_changes"
    with journal.transaction(durable=False) as db:
        return db.executemany(
            f"{action} WHERE incident = :incident AND path = :path AND state = :old",
            [{"incident": incident, "path": os.fsencode(path), "old": old, "new": new} for path in paths],
        ).rowcount


def set_doubt(journal: Journal, incident: str, doubt: str) -> None:
    with journal.transaction(durable=False) as db:
        db.execute(
            "UPDATE vault_incidents SET client = '', session = '', command = '', doubt = ? WHERE id = ?",
            (doubt, incident),
        )


def alarms(journal: Journal, tree: int, path: str, gone: bool, since: float) -> int:
    """How often a file was reported as deleted, or else as changed, and not restored."""
    row = journal.rows(
        "SELECT count(*) FROM vault_changes JOIN vault_incidents ON id = incident"
        " WHERE path = ? AND state = 'damage' AND (after IS NULL) = ? AND tree = ? AND at >= ?",
        (os.fsencode(path), gone, tree, since),
    )
    return int(row[0][0])


def thin_out(journal: Journal, path: str, kept: int) -> None:
    """Leave only the newest of a file's quiet changes."""
    with journal.transaction(durable=False) as db:
        db.execute(
            "DELETE FROM vault_changes WHERE path = ?1 AND incident IN (SELECT id FROM vault_changes"
            " JOIN vault_incidents ON id = incident WHERE path = ?1 AND state = 'quiet'"
            " ORDER BY vault_incidents.rowid DESC LIMIT -1 OFFSET ?2)",
            (os.fsencode(path), kept),
        )


def owe_news(journal: Journal, incident: str, listeners: Iterable[tuple[str, str]]) -> None:
    with journal.transaction(durable=False) as db:
        rows = [(session, agent, incident) for session, agent in listeners]
        db.executemany("INSERT OR REPLACE INTO vault_news VALUES (?, ?, ?, 0)", rows)


def take_news(journal: Journal, session: str, agent: str | None) -> tuple[list[Incident], list[Incident]]:
    """What this agent, and what the person, has not heard. None is for a hook that reaches no agent."""
    if not journal.row("SELECT 1 FROM vault_news WHERE session = ?", (session,)):
        return [], []
    select = "SELECT * FROM vault_incidents WHERE id IN (SELECT incident FROM vault_news WHERE session = ?"
    with journal.transaction(durable=False) as db:
        for_agent = db.execute(f"{select} AND agent = ?)", (session, agent)).fetchall()
        for_person = db.execute(f"{select} AND NOT person_told)", (session,)).fetchall()
        db.execute("DELETE FROM vault_news WHERE session = ? AND agent = ?", (session, agent))
        db.execute("UPDATE vault_news SET person_told = 1 WHERE session = ?", (session,))
    return list(map(_incident, for_agent)), list(map(_incident, for_person))


def adopt(journal: Journal, source: Journal) -> None:
    """Take over the incidents of a journal that stood in for this one."""
    for table in ("vault_incidents", "vault_changes"):
        if rows := source.rows(f"SELECT * FROM {table}"):
            with journal.transaction() as db:
                marks = ",".join("?" * len(rows[0]))
                db.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", map(tuple, rows))


def prune(journal: Journal, before: float, unconfirmed_before: float, spans_before: float) -> None:
    older = "incident IN (SELECT id FROM vault_incidents WHERE at < ?)"
    with journal.transaction(durable=False) as db:
        db.execute(f"DELETE FROM vault_changes WHERE {older}", (before,))
        db.execute(
            f"DELETE FROM vault_changes WHERE state IN ('pending', 'quiet') AND {older}",
            (unconfirmed_before,),
        )
        db.execute(
            "DELETE FROM vault_incidents WHERE NOT EXISTS (SELECT 1 FROM vault_changes WHERE incident = id)"
        )
        db.execute("DELETE FROM vault_news WHERE incident NOT IN (SELECT id FROM vault_incidents)")
        db.execute("DELETE FROM vault_typed_rules WHERE at < ?", (before,))
        # The newest stays, so that no id is given out twice.
        db.execute(
            "DELETE FROM vault_spans WHERE began < ? AND id < (SELECT max(id) FROM vault_spans)",
            (spans_before,),
        )


def _span(row: sqlite3.Row) -> Span:
    return Span._make((*row[:-1], json.loads(row[-1])))


def _incident(row: sqlite3.Row) -> Incident:
    return Incident._make((*row[:3], json.loads(row[3]), *row[4:]))


def _change(path: str, state: str, rule: str, *versions: str | None) -> Change:
    before, after = (Entry(path, *json.loads(each)) if each else None for each in versions)
    return Change(path, state, rule, before, after)


def _dumped(entry: Entry | None) -> str | None:
    return json.dumps(entry[1:8]) if entry else None
