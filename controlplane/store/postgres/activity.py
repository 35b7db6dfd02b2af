"""Reading what happened on one task, for the dashboard. Nothing here writes."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import NamedTuple

from controlplane.store.postgres.connection import Connection, Row


class Place(NamedTuple):
    """Of an entry in a timeline. It stays the same whatever is added."""

    at: datetime
    id: str


NEWEST = Place(datetime.max.replace(tzinfo=UTC), "f" * 32)

_MINE = "{0}.project_id = %(project)s AND {0}.project_id IN (SELECT my_projects('reader'))"
_NAME = "coalesce((SELECT name FROM members WHERE project_id = %(project)s AND login = {0}), {0})"
_STATE = """SELECT c.state || coalesce(d.state, '{}') AS state, d.given, d.state IS NOT NULL AS opened,
        c.id::text, c.at
    FROM task_checkpoints c
    LEFT JOIN visible_checkpoint_details d ON (d.project_id, d.checkpoint_id) = (c.project_id, c.id)"""
_SESSIONS = """
    SELECT id FROM sessions WHERE project_id = %(project)s AND task_id = %(task)s
    UNION SELECT session_id FROM task_checkpoints WHERE project_id = %(project)s AND task_id = %(task)s
    UNION SELECT session_id FROM tasks WHERE project_id = %(project)s AND id = %(task)s
"""
# The stretches of time that sessions spent on the task.
_SPELLS = f"""(SELECT s.id AS session, since, until
    FROM ({_SESSIONS}) s, tasks_of_session(%(project)s, s.id) WHERE task = %(task)s AND s.id <> '') spell"""
_IN_SPELL = "project_id = %(project)s AND session_id = spell.session AND at >= since AND at < until"
_SAID = "visible_events e WHERE project_id = %(project)s AND task_id = %(task)s AND agent = ''"
# A compaction that no hook saw, as in an imported session, is known only from the archive.
_UNSAVED = f"""{_SAID} AND kind = 'compaction' AND NOT EXISTS (
    SELECT FROM task_checkpoints c WHERE (c.project_id, c.session_id) = (e.project_id, e.session_id)
        AND trigger = 'compaction' AND c.at BETWEEN e.at - interval '15 min' AND e.at + interval '1 min')"""
# The first release left the request to resume a task with an empty one of its own.
_RESUMING = f"""visible_events e WHERE {_IN_SPELL} AND kind = 'request' AND agent = '' AND task_id <> %(task)s
    AND (SELECT status = 'done' AND slight FROM tasks WHERE project_id = %(project)s AND id = e.task_id)"""
_SAVED = f"task_checkpoints c WHERE {_MINE.format('c')} AND task_id = %(task)s"


def sessions(db: Connection, project: str, task: str) -> list[Row]:
    """Those that have the task, or had it."""
    return db.execute(
        f"""SELECT s.id, {_NAME.format("s.author")} AS person, s.client, s.branch, s.started_at, s.ended_at
        FROM sessions s WHERE {_MINE.format("s")} AND s.id = ANY(ARRAY({_SESSIONS})) ORDER BY s.started_at""",
        {"project": project, "task": task},
    ).fetchall()


def samples(db: Connection, project: str, task: str, limit: int) -> list[Row]:
    """The latest readings of context use, oldest first."""
    return db.execute(
        f"""SELECT session, at, context_tokens AS tokens, context_window AS window FROM {_SPELLS},
            LATERAL (SELECT * FROM context_samples WHERE {_IN_SPELL} ORDER BY at DESC LIMIT %(limit)s) c
        ORDER BY at DESC LIMIT %(limit)s""",
        {"project": project, "task": task, "limit": limit},
    ).fetchall()[::-1]


def compactions(db: Connection, project: str, task: str) -> list[Row]:
    return db.execute(
        f"""SELECT session_id AS session, at FROM {_SAVED} AND trigger = 'compaction'
        UNION ALL SELECT session_id, at FROM {_UNSAVED} ORDER BY at""",
        {"project": project, "task": task},
    ).fetchall()


def timeline(db: Connection, project: str, task: str, limit: int, before: Place = NEWEST) -> list[Row]:
    """The latest first. `kind` is checkpoint, request, compaction, or that of a row of the audit trail."""
    page = "AND at <= %(at)s AND (at, id) < (%(at)s, %(id)s::uuid) ORDER BY at DESC, id DESC LIMIT %(limit)s"
    return db.execute(
        f"""SELECT kind, id::text, session_id AS session, at, text, rule, code, worktree, author,
            {_NAME.format("author")} AS who
        FROM (
            SELECT *, '' AS rule, '' AS code, '' AS worktree FROM (
                (SELECT 'checkpoint' AS kind, id, session_id, at, author, '' AS text FROM {_SAVED} {page})
                UNION ALL
                (SELECT kind, id, session_id, at, author, text FROM {_SAID} AND kind = 'request' {page})
                UNION ALL
                (SELECT kind, id, session_id, at, author, '' FROM {_UNSAVED} {page})
                UNION ALL
                SELECT kind, id, session_id, at, author, text FROM {_SPELLS},
                    LATERAL (SELECT * FROM {_RESUMING} {page}) e
            ) work
            UNION ALL
            SELECT kind, id, session_id, at, author, detail, rule, code, worktree FROM {_SPELLS},
                LATERAL (SELECT * FROM guard_decisions WHERE {_IN_SPELL} AND kind <> 'deleted' {page}) g
        ) entry ORDER BY at DESC, entry.id DESC LIMIT %(limit)s""",
        {"project": project, "task": task, "limit": limit, **before._asdict()},
    ).fetchall()


def latest_request(db: Connection, project: str, session: str) -> str:
    """Empty if it is not this member's to see."""
    row = db.execute(
        """SELECT text FROM visible_events
        WHERE project_id = %s AND session_id = %s AND kind = 'request' AND agent = ''
            AND at = turn_began(%s, %s) LIMIT 1""",
        (project, session) * 2,
    ).fetchone()
    return row["text"] if row else ""


def latest_state(db: Connection, project: str, task: str) -> Row | None:
    """That of the session that has the task: one that it has left may have written later, and know less."""
    return db.execute(
        f"""{_STATE} JOIN tasks t ON (t.project_id, t.id) = (c.project_id, c.task_id)
        WHERE {_MINE.format("c")} AND c.task_id = %(task)s
        ORDER BY c.author = t.holder AND c.session_id = t.session_id DESC, c.at DESC, c.id DESC LIMIT 1""",
        {"project": project, "task": task},
    ).fetchone()


def checkpoints(db: Connection, project: str, ids: list[str]) -> list[Row]:
    """Each with its `state`, and the one `before` it. `opened` says whether the private part is there.

    Two sessions may have a task at once, so each goes on from its own last, unless it has just taken it up.
    """
    last = """SELECT id FROM task_checkpoints c WHERE (c.project_id, c.task_id) = (k.project_id, k.task_id)
        AND c.at <= k.at AND (c.at, c.id) < (k.at, k.id) {} ORDER BY c.at DESC, c.id DESC LIMIT 1"""
    own_last = last.format("AND c.session_id = k.session_id AND k.trigger NOT IN ('resume', 'clear')")
    return db.execute(
        f"""SELECT k.id::text, k.task_id::text AS task, k.session_id AS session, k.client, k.trigger,
            k.branch, k.commit, k.at, {_NAME.format("k.author")} AS person,
            own.state, own.given, own.opened, earlier.state AS before, earlier.opened AS opened_before
        FROM task_checkpoints k
        CROSS JOIN LATERAL ({_STATE} WHERE (c.project_id, c.id) = (k.project_id, k.id) LIMIT 1) own
        LEFT JOIN LATERAL (
            {_STATE} WHERE c.project_id = k.project_id AND c.id = coalesce(({own_last}), ({last.format("")}))
            LIMIT 1
        ) earlier ON true
        WHERE {_MINE.format("k")} AND k.id = ANY(%(ids)s::uuid[])""",
        {"project": project, "ids": ids},
    ).fetchall()
