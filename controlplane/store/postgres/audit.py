"""The audit trail. Rows are only ever added."""

from __future__ import annotations

from controlplane.store.postgres.connection import Connection, Row

_APPEND = """
    INSERT INTO guard_decisions
        (project_id, id, at, kind, rule, paths, detail, code, client, session_id, worktree)
    VALUES (%(project)s, %(id)s, to_timestamp(%(at)s), %(kind)s, %(rule)s, %(paths)s, %(detail)s, %(code)s,
            %(client)s, %(session)s, %(worktree)s)
    ON CONFLICT DO NOTHING
"""

_SELECT = """
    SELECT d.id::text, extract(epoch FROM d.at)::float8 AS at, d.kind, d.rule, d.paths, d.detail, d.code,
           d.client, d.session_id AS session, d.worktree, d.author, coalesce(m.name, d.author) AS who,
           (SELECT task::text FROM tasks_of_session(d.project_id, d.session_id)
            WHERE d.session_id <> '' AND d.at >= since AND d.at < until) AS task
    FROM guard_decisions d LEFT JOIN members m ON (m.project_id, m.login) = (d.project_id, d.author)
    WHERE d.project_id = %(project)s AND d.project_id IN (SELECT my_projects('reader'))
      AND d.at BETWEEN to_timestamp(%(since)s) AND to_timestamp(%(until)s)
      AND (%(kind)s = '' OR d.kind = %(kind)s)
      AND (%(path)s = '' OR EXISTS (
          SELECT FROM unnest(d.paths) p
          WHERE starts_with(p || '/', %(path)s || '/') OR starts_with(%(path)s, p || '/') OR p = '.'))
    ORDER BY d.at DESC, d.id LIMIT %(limit)s
"""


def append(db: Connection, project: str, rows: list[Row]) -> None:
    db.cursor().executemany(_APPEND, [{**row, "project": project} for row in rows])


def select(
    db: Connection, project: str, *, path: str, kind: str, since: float, until: float, limit: int
) -> list[Row]:
    """Newest first. A row is about a path if it names it, something in it, or a folder around it."""
    filters = {"path": path, "kind": kind, "since": since, "until": until, "limit": limit}
    return db.execute(_SELECT, {"project": project, **filters}).fetchall()
