"""The purges that bind this machine, and carrying them out in the journal."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from controlplane.core.purges import Purge, covers, scrubbed, session_of
from controlplane.store.journal import cache, streams, tables, tasks
from controlplane.store.journal.database import Journal

_KNOWN, _DONE = "purges", "purges.done"
_PAGE = 200
_PASSES = 4
_OF_STREAMS = "stream IN (SELECT id FROM streams WHERE project = ?)"


def admitted(journal: Journal, project: str, session: str, entries: list[Any]) -> list[Any]:
    """What may be recorded of a session's entries: none of a purged session, and no purged text."""
    known = [Purge(**each) for each in cache.get(journal, project, _KNOWN, [])]
    return [] if covers(known, session) else scrubbed(known, entries)


def take_in(journal: Journal, project: str, purges: Sequence[Purge]) -> list[Purge]:
    """Remember the project's purges. Carries out and returns those that this machine had not yet."""
    cache.put(journal, project, _KNOWN, [asdict(purge) for purge in purges])
    done = cache.get(journal, project, _DONE, [])
    if new := [purge for purge in purges if purge.id not in done]:
        for purge in new:
            if purge.session_id:
                _drop_session(journal, project, purge.session_id)
        if texts := [purge for purge in new if not purge.session_id]:
            _scrub(journal, project, texts)
        drop_earlier_pages(journal)
    cache.put(journal, project, _DONE, [purge.id for purge in purges])
    return new


def drop_earlier_pages(journal: Journal) -> None:
    """`secure_delete` zeroes what is deleted, but SQLite's log still has the pages as they were."""
    journal.rows("PRAGMA wal_checkpoint(TRUNCATE)")


def _drop_session(journal: Journal, project: str, session: str) -> None:
    waiting = journal.rows(
        """SELECT seq, kind, body FROM (SELECT seq, project, kind, body FROM outbox
                                        UNION ALL SELECT seq, project, kind, body FROM delivered)
           WHERE project = ? AND instr(body, ?)""",
        (project, json.dumps(session)),
    )
    doomed = [(seq,) for seq, kind, body in waiting if session_of(kind, json.loads(body)) == session]
    with journal.transaction() as db:
        for stream in streams.of_session(journal, project, session):
            streams.remove(journal, stream)
        # What other sessions did for these tasks is fetched again.
        tasks.remove(
            journal, project, [t.id for t in tasks.every(journal, project) if t.session_id == session]
        )
        db.executemany("DELETE FROM outbox WHERE seq = ?", doomed)
        db.executemany("DELETE FROM delivered WHERE seq = ?", doomed)
        # The text that any agent was given may quote the session, and does not say so.
        db.execute(
            """UPDATE delivered SET body = json_set(body, '$.given', '')
               WHERE project = ? AND kind LIKE 'checkpoints.%' AND json_extract(body, '$.given') <> '' """,
            (project,),
        )
        for table, columns in tables.columns(journal).items():
            if {"project", "session"} <= columns.keys():
                db.execute(f"DELETE FROM {table} WHERE project = ? AND session = ?", (project, session))


def _scrub(journal: Journal, project: str, texts: list[Purge]) -> None:
    """Hooks go on meanwhile: it reads outside any transaction, and again until it finds nothing."""
    holding = {table: columns for table, columns in tables.columns(journal).items() if "body" in columns}
    for _ in range(_PASSES):
        changed = [_scrub_table(journal, project, texts, *each) for each in holding.items()]
        with journal.transaction() as db:
            # A piece of a transcript that was read before now fails to commit, and is read again.
            db.execute(f"UPDATE progress SET version = version + 1 WHERE {_OF_STREAMS}", (project,))
        if not any(changed):
            break
    claims = journal.rows("SELECT path, title FROM file_claims WHERE project = ?", (project,))
    stale = [(project, *claim) for claim in claims if scrubbed(texts, list(claim)) != list(claim)]
    with journal.transaction() as db:
        db.executemany("DELETE FROM file_claims WHERE project = ? AND path = ? AND title = ?", stale)


def _scrub_table(
    journal: Journal, project: str, texts: list[Purge], table: str, columns: dict[str, int]
) -> bool:
    if not {"project", "stream"} & columns.keys():
        return False
    ours = "project = ?" if "project" in columns else _OF_STREAMS
    key = [name for name, in_key in columns.items() if in_key] or ["rowid"]
    this = " AND ".join(f"{name} = ?" for name in key)
    changes = []
    for row in journal.rows(f"SELECT {', '.join(key)} FROM {table} WHERE {ours}", (project,)):
        if table == "cache" and row["name"] in (_KNOWN, _DONE):
            continue
        for (body,) in journal.rows(f"SELECT body FROM {table} WHERE {this}", tuple(row)):
            value = json.loads(body or "null")
            if (clean := scrubbed(texts, value)) != value:
                changes.append((json.dumps(clean), body, *row))
    for start in range(0, len(changes), _PAGE):
        with journal.transaction() as db:
            db.executemany(
                f"UPDATE {table} SET body = ? WHERE body = ? AND {this}", changes[start : start + _PAGE]
            )
    return bool(changes)
