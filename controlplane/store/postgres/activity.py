"""Reading what happened on tasks, for the dashboard. Nothing here writes."""

from __future__ import annotations

from controlplane.store.postgres.connection import Connection, Row

_MINE = "{0}.project_id = %(project)s AND {0}.project_id IN (SELECT my_projects('reader'))"
_NAME = "coalesce((SELECT name FROM members WHERE project_id = %(project)s AND login = {0}), {0})"
_IN_PROGRESS = "(t.status = 'open' AND NOT t.slight AND t.updated_at > now() - %(stale)s * interval '1 s')"
_TASKS = f"""
    SELECT t.id::text, t.title, {_NAME.format("t.holder")} AS person, t.client, t.branch, t.files,
        t.next_step, t.rules, t.automation, t.created_at, t.updated_at,
        CASE WHEN t.status <> 'open' OR {_IN_PROGRESS} THEN t.status
             WHEN t.slight THEN 'answered' ELSE 'stale' END AS status,
        s.context_tokens AS tokens, s.context_window AS window, s.seen_at, s.ended_at
    FROM tasks t LEFT JOIN sessions s ON (s.project_id, s.id, s.task_id) = (t.project_id, t.session_id, t.id)
    WHERE {_MINE.format("t")}
"""
_STATE = """SELECT c.state || coalesce(d.state, '{}') AS state, d.given, d.state IS NOT NULL AS opened
    FROM task_checkpoints c
    LEFT JOIN visible_checkpoint_details d ON (d.project_id, d.checkpoint_id) = (c.project_id, c.id)"""
# A compaction that no hook saw, as in an imported session, is known only from the archive.
_COMPACTIONS = f"""
    SELECT session_id, at, true AS saved FROM task_checkpoints c
    WHERE {_MINE.format("c")} AND task_id = %(task)s AND trigger = 'compaction'
    UNION ALL
    SELECT session_id, at, false FROM visible_events e
    WHERE project_id = %(project)s AND task_id = %(task)s AND kind = 'compaction' AND agent = ''
    AND NOT EXISTS (
        SELECT FROM task_checkpoints c
        WHERE (c.project_id, c.task_id, c.session_id) = (e.project_id, e.task_id, e.session_id)
            AND trigger = 'compaction' AND c.at BETWEEN e.at - interval '15 min' AND e.at + interval '1 min')
"""


def tasks(
    db: Connection, project: str, *, in_progress: bool, stale: float, limit: int, offset: int
) -> list[Row]:
    """The latest first, each with the context use of its session. `stale` is seconds without work."""
    return db.execute(
        f"""{_TASKS} AND {_IN_PROGRESS} = %(in_progress)s
        ORDER BY t.updated_at DESC, t.id LIMIT %(limit)s OFFSET %(offset)s""",
        {"project": project, "in_progress": in_progress, "stale": stale, "limit": limit, "offset": offset},
    ).fetchall()


def counts(db: Connection, project: str, stale: float) -> Row:
    return db.execute(
        f"""SELECT count(*) FILTER (WHERE {_IN_PROGRESS}) AS in_progress,
            count(*) FILTER (WHERE NOT {_IN_PROGRESS}) AS earlier
        FROM tasks t WHERE {_MINE.format("t")}""",
        {"project": project, "stale": stale},
    ).fetchall()[0]


def task(db: Connection, project: str, task: str, stale: float) -> Row | None:
    given = {"project": project, "task": task, "stale": stale}
    return db.execute(f"{_TASKS} AND t.id = %(task)s", given).fetchone()


def sessions(db: Connection, project: str, task: str) -> list[Row]:
    """Those that have the task, or had it at a checkpoint."""
    return db.execute(
        f"""SELECT s.id, {_NAME.format("s.author")} AS person, s.client, s.branch, s.started_at, s.ended_at
        FROM sessions s WHERE {_MINE.format("s")} AND (s.task_id = %(task)s OR s.id IN (
            SELECT session_id FROM task_checkpoints WHERE project_id = %(project)s AND task_id = %(task)s))
        ORDER BY s.started_at""",
        {"project": project, "task": task},
    ).fetchall()


def samples(db: Connection, project: str, task: str, limit: int) -> list[Row]:
    """The latest readings of context use, oldest first."""
    return db.execute(
        f"""SELECT session_id AS session, at, context_tokens AS tokens, context_window AS window
        FROM context_samples c WHERE {_MINE.format("c")} AND task_id = %(task)s
        ORDER BY at DESC LIMIT %(limit)s""",
        {"project": project, "task": task, "limit": limit},
    ).fetchall()[::-1]


def compactions(db: Connection, project: str, task: str) -> list[Row]:
    return db.execute(
        f"SELECT session_id AS session, at FROM ({_COMPACTIONS}) found ORDER BY at",
        {"project": project, "task": task},
    ).fetchall()


def timeline(db: Connection, project: str, task: str, limit: int, offset: int) -> list[Row]:
    """The latest first. `kind` is checkpoint, request, compaction, or that of a row of the audit trail."""
    return db.execute(
        f"""SELECT 'checkpoint' AS kind, id::text, session_id AS session, at, '' AS text, '' AS rule
        FROM task_checkpoints c WHERE {_MINE.format("c")} AND task_id = %(task)s
        UNION ALL
        SELECT kind, id::text, session_id, at, text, '' FROM visible_events
        WHERE project_id = %(project)s AND task_id = %(task)s AND kind = 'request' AND agent = ''
        UNION ALL
        SELECT 'compaction', md5(session_id || at), session_id, at, '', '' FROM ({_COMPACTIONS}) found
        WHERE NOT saved
        UNION ALL
        SELECT kind, g.id::text, g.session_id, g.at, detail, rule
        FROM guard_decisions g JOIN sessions s ON (s.project_id, s.id) = (g.project_id, g.session_id)
        JOIN tasks t ON (t.project_id, t.id) = (s.project_id, s.task_id)
        WHERE {_MINE.format("g")} AND t.id = %(task)s AND g.at >= t.created_at AND kind <> 'deleted'
        ORDER BY at DESC, id LIMIT %(limit)s OFFSET %(offset)s""",
        {"project": project, "task": task, "limit": limit, "offset": offset},
    ).fetchall()


def latest_state(db: Connection, project: str, task: str) -> Row | None:
    """That of the session that has the task: one that it has left may have written later, and know less."""
    return db.execute(
        f"""{_STATE} JOIN tasks t ON (t.project_id, t.id) = (c.project_id, c.task_id)
        WHERE {_MINE.format("c")} AND c.task_id = %(task)s
        ORDER BY c.author = t.holder AND c.session_id = t.session_id DESC, c.at DESC, c.id DESC LIMIT 1""",
        {"project": project, "task": task},
    ).fetchone()


def checkpoints(db: Connection, project: str, ids: list[str]) -> list[Row]:
    """Each with its `state`, and the one `before` it. `opened` says whether the private part is there."""
    return db.execute(
        f"""SELECT k.id::text, k.task_id::text AS task, k.session_id AS session, k.client, k.trigger,
            k.branch, k.commit, k.at, {_NAME.format("k.author")} AS person,
            own.state, own.given, own.opened, earlier.state AS before, earlier.opened AS opened_before
        FROM task_checkpoints k
        CROSS JOIN LATERAL ({_STATE} WHERE (c.project_id, c.id) = (k.project_id, k.id)) own
        LEFT JOIN LATERAL (
            {_STATE} WHERE (c.project_id, c.task_id) = (k.project_id, k.task_id)
                AND (c.at, c.id) < (k.at, k.id)
            ORDER BY c.at DESC, c.id DESC LIMIT 1
        ) earlier ON true
        WHERE {_MINE.format("k")} AND k.id = ANY(%(ids)s::uuid[])""",
        {"project": project, "ids": ids},
    ).fetchall()
