"""Reading in full whatever an id names: a memory, a turn, a checkpoint or a task."""

from __future__ import annotations

from collections.abc import Iterable

from controlplane.store.postgres.connection import Connection, Row

_SOURCES = {
    "memory": "visible_memories",
    "turn": "visible_events",
    "checkpoint": "task_checkpoints",
    "task": "tasks",
}
_PERSON = "coalesce((SELECT name FROM members WHERE project_id = r.project_id AND login = r.{0}), r.{0})"


def starting_with(db: Connection, project: str, digits: str, sources: Iterable[str] = _SOURCES) -> list[Row]:
    """The `source` and `id` of up to two records of each source whose id starts with these hex digits."""
    each = [
        f"""(SELECT '{source}' AS source, id::text FROM {_SOURCES[source]}
        WHERE project_id = %(project)s AND project_id IN (SELECT my_projects('reader'))
            AND id BETWEEN %(low)s AND %(high)s LIMIT 2)"""
        for source in sources
    ]
    bounds = {"project": project, "low": digits.ljust(32, "0"), "high": digits.ljust(32, "f")}
    return db.execute(" UNION ALL ".join(each), bounds).fetchall()


def turn(db: Connection, project: str, event: str) -> Row:
    return db.execute(
        f"""SELECT r.id::text, 'turn' AS source, kind,
            concat_ws(E'\\n', nullif(command, ''), nullif(text, '')) AS text,
            {_PERSON.format("author")} AS person, coalesce(s.client, '') AS client, session_id AS session,
            r.task_id::text AS task, at, files
        FROM visible_events AS r LEFT JOIN sessions AS s ON (s.project_id, s.id) = (r.project_id, session_id)
        WHERE r.project_id = %s AND r.id = %s""",
        (project, event),
    ).fetchall()[0]


def checkpoint(db: Connection, project: str, checkpoint: str) -> Row:
    """Its `state` has the private part too, if the caller may see that."""
    return db.execute(
        f"""SELECT id::text, 'checkpoint' AS source, 'checkpoint' AS kind,
            {_PERSON.format("author")} AS person, client, session_id AS session, r.task_id::text AS task, at,
            ARRAY(SELECT jsonb_path_query(r.state, 'lax $.files[*]') #>> '{{}}') AS files,
            r.state || coalesce(d.state, '{{}}') AS state
        FROM task_checkpoints AS r
        LEFT JOIN visible_checkpoint_details AS d ON (d.project_id, d.checkpoint_id) = (r.project_id, id)
        WHERE r.project_id = %s AND id = %s""",
        (project, checkpoint),
    ).fetchall()[0]


def task(db: Connection, project: str, task: str) -> Row:
    """With the `state` of its latest checkpoint."""
    row = db.execute(
        f"""SELECT id::text, 'task' AS source, 'task' AS kind, {_PERSON.format("holder")} AS person, client,
            session_id AS session, id::text AS task, updated_at AS at, files,
            jsonb_build_object('title', title, 'status', status, 'next_step', next_step) AS state,
            (SELECT c.id::text FROM task_checkpoints AS c
             WHERE c.project_id = r.project_id AND task_id = r.id
             ORDER BY c.author = r.holder AND c.session_id = r.session_id DESC, at DESC LIMIT 1) AS latest
        FROM tasks AS r WHERE project_id = %s AND id = %s""",
        (project, task),
    ).fetchall()[0]
    if latest := row.pop("latest"):
        row["state"] = checkpoint(db, project, latest)["state"] | row["state"]
    return row


def recent_tasks(db: Connection, project: str, limit: int) -> list[Row]:
    return db.execute(
        f"""SELECT id::text, title, status, files[:30] AS files, {_PERSON.format("holder")} AS person
        FROM tasks AS r WHERE project_id = %s AND NOT automation AND NOT slight
        ORDER BY updated_at DESC LIMIT %s""",
        (project, limit),
    ).fetchall()
