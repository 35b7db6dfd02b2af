"""Statements on `file_claims`."""

from __future__ import annotations

import json

from controlplane.store.journal.file_claims import Claim
from controlplane.store.postgres.connection import Connection, Row


def live(db: Connection, project: str) -> list[Claim]:
    rows = db.execute(
        """SELECT path, session_id AS session, m.name AS person, c.client, c.machine, c.branch,
            coalesce(task_id::text, '') AS task, task_title AS title,
            date_part('epoch', at) AS at, date_part('epoch', expires_at) AS expires_at
        FROM file_claims AS c JOIN members AS m ON (m.project_id, m.login) = (c.project_id, c.author)
        WHERE c.project_id = %s AND expires_at > now() AND m.removed_at IS NULL""",
        (project,),
    )
    return [Claim(**row) for row in rows]


def drop_lapsed(db: Connection, project: str) -> None:
    """A claim that was given up stays for as long as a late row of it could count."""
    db.execute(
        "DELETE FROM file_claims WHERE project_id = %s AND expires_at < now() - interval '1 day'", (project,)
    )


def save(db: Connection, project: str, rows: list[Row]) -> None:
    """A reader's claims stay on their machine. Only a later edit brings back one that was given up."""
    in_order = sorted(rows, key=lambda row: (row["at"], row["expires_at"] <= row["at"], row["expires_at"]))
    latest = {(row["session"], row["path"]): row for row in in_order}
    db.execute(
        """INSERT INTO file_claims (project_id, session_id, path, client, machine, branch, task_id,
                                    task_title, at, expires_at)
        SELECT %(project)s, session, path, client, machine, branch, nullif(task, '')::uuid, title,
            to_timestamp(at), to_timestamp(expires_at)
        FROM jsonb_to_recordset(%(rows)s) AS given (session text, path text, client text, machine text,
            branch text, task text, title text, at float8, expires_at float8)
        WHERE %(project)s IN (SELECT my_projects('member'))
        ON CONFLICT (project_id, author, session_id, path) DO UPDATE
        SET branch = excluded.branch, task_id = excluded.task_id, task_title = excluded.task_title,
            at = excluded.at, expires_at = excluded.expires_at
        WHERE excluded.at > file_claims.at
            OR excluded.at = file_claims.at AND file_claims.expires_at > file_claims.at""",
        {"project": project, "rows": json.dumps(list(latest.values()))},
    )
