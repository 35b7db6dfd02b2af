"""The hashes of the lines that turns wrote, and what is known of those turns."""

from __future__ import annotations

from datetime import datetime

from psycopg.types.json import Jsonb

from controlplane.store.postgres.connection import Connection, Row


def write(db: Connection, project: str, rows: list[Row]) -> None:
    """A row is a whole turn, and replaces what an earlier one said of it."""
    latest = {row["id"]: row for row in rows}
    db.execute(
        "DELETE FROM written_lines WHERE project_id = %s AND author = session_user AND turn = ANY (%s)",
        (project, list(latest)),
    )
    db.execute(
        """INSERT INTO written_lines
               (project_id, turn, path, session_id, task_id, client, at, key, lines, written)
           SELECT %(project)s, t.id, path, session, coalesce((
                   SELECT task_id FROM events WHERE project_id = %(project)s
                       AND id = (SELECT id FROM request_of_turn(%(project)s, session, began))), task),
               client, began, key, lines, written
           FROM jsonb_to_recordset(%(rows)s)
                   AS t (id text, session text, task uuid, client text, at float8, key uuid, files jsonb),
               least(to_timestamp(t.at), now()) AS began,
               jsonb_to_recordset(files) AS file (path bigint, lines bigint[], written integer[])
           ON CONFLICT DO NOTHING""",
        {"project": project, "rows": Jsonb(list(latest.values()))},
    )


def keys(db: Connection, project: str) -> list[str]:
    """The project's own, and those of the projects whose rows were loaded into it."""
    rows = db.execute(
        "SELECT DISTINCT key::text FROM written_lines WHERE project_id = %s AND key <> project_id LIMIT 10",
        (project,),
    )
    return [project, *(row["key"] for row in rows)]


def like(
    db: Connection, project: str, path: int, telling: list[int], line: int | None, limit: int
) -> list[Row]:
    """Those of this path or with one of these lines, and with `line` if it is given. The latest first."""
    return db.execute(
        """SELECT * FROM (
               SELECT w.path, w.lines, w.written, w.turn, w.session_id AS session, w.client, w.at, w.author,
                   coalesce(w.task_id, (SELECT task_id FROM sessions
                                        WHERE (project_id, id) = (w.project_id, w.session_id)))::text AS task
               FROM written_like(%(project)s, %(path)s, %(telling)s::bigint[]) AS w
               WHERE %(line)s::bigint IS NULL OR %(line)s = ANY (w.lines)
               ORDER BY w.path = %(path)s DESC, w.at DESC LIMIT %(limit)s
           ) AS found ORDER BY at DESC""",
        {"project": project, "path": path, "telling": telling, "line": line, "limit": limit},
    ).fetchall()


def asked(db: Connection, project: str, task: str, author: str, session: str, at: datetime) -> Row:
    """The `person` of a turn, and its `request` if the caller may see it and the archive still has it.

    The nearest request that the caller may see can be that of another task, which is not given.
    """
    return db.execute(
        """SELECT (SELECT text FROM visible_events WHERE project_id = %(project)s AND task_id = %(task)s
                       AND id = (SELECT id FROM request_of_turn(%(project)s, %(session)s, %(at)s))
               ) AS request,
               coalesce((SELECT name FROM members WHERE (project_id, login) = (%(project)s, %(author)s)),
                        %(author)s) AS person""",
        {"project": project, "task": task, "author": author, "session": session, "at": at},
    ).fetchall()[0]
