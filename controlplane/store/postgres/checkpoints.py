"""Checkpoints, and their private companions."""

from __future__ import annotations

from psycopg.types.json import Jsonb

from controlplane.store.postgres.connection import Connection, Row

_FIELDS = """c.id::text, c.task_id::text AS task, c.state ->> 'title' AS title, c.session_id AS session,
             coalesce(m.name, c.author) AS person, c.client, c.trigger, c.compactions, c.branch,
             c.commit, c.at"""
_FROM = "task_checkpoints c LEFT JOIN members m ON m.project_id = c.project_id AND m.login = c.author"
_VISIBLE = "c.project_id = %(project)s AND c.project_id IN (SELECT my_projects('reader'))"


def latest(db: Connection, project: str, task: str | None, limit: int) -> list[Row]:
    return db.execute(
        f"""SELECT {_FIELDS} FROM {_FROM} WHERE {_VISIBLE}
            AND (%(task)s::uuid IS NULL OR c.task_id = %(task)s)
            ORDER BY c.at DESC LIMIT %(limit)s""",
        {"project": project, "task": task, "limit": limit},
    ).fetchall()


def starting_with(db: Connection, project: str, prefix: str) -> list[Row]:
    """At most two, each with as much of its `state` and `given` text as this member may see."""
    return db.execute(
        f"""SELECT {_FIELDS}, c.state || coalesce(d.state, '{{}}') AS state, coalesce(d.given, '') AS given
            FROM {_FROM}
            LEFT JOIN visible_checkpoint_details d ON d.project_id = c.project_id AND d.checkpoint_id = c.id
            WHERE {_VISIBLE} AND c.id BETWEEN %(first)s::uuid AND %(last)s::uuid LIMIT 2""",
        {"project": project, "first": prefix.ljust(32, "0"), "last": prefix.ljust(32, "f")},
    ).fetchall()


def write(db: Connection, project: str, rows: list[Row]) -> None:
    """A checkpoint of a task that has been purged meanwhile is dropped.

    Those of one session keep their order whatever a clock does. One with a `login` is handed to that member.
    """
    # One that is delivered again must not bring back a handoff that was taken back.
    handed = [
        row for row in rows if "login" in row and not starting_with(db, project, row["id"].replace("-", ""))
    ]
    db.cursor().executemany(
        """WITH added AS (
               INSERT INTO task_checkpoints (project_id, id, task_id, session_id, client, trigger,
                                             compactions, branch, commit, state, at)
               SELECT project_id, %(id)s, id, %(session)s, %(client)s, %(trigger)s, %(compactions)s,
                      %(branch)s, %(commit)s, %(state)s,
                      greatest(least(to_timestamp(%(at)s), clock_timestamp()), (
                          SELECT max(at) + interval '1 microsecond' FROM task_checkpoints
                          WHERE project_id = %(project)s AND task_id = %(task)s AND session_id = %(session)s))
               FROM tasks WHERE project_id = %(project)s AND id = %(task)s
               ON CONFLICT DO NOTHING RETURNING project_id, id, task_id
           )
           INSERT INTO checkpoint_details (project_id, checkpoint_id, task_id, state, given)
           SELECT project_id, id, task_id, %(details)s, %(given)s FROM added""",
        [
            {**row, "project": project, "state": Jsonb(row["state"]), "details": Jsonb(row["details"])}
            for row in rows
        ],
    )
    for row in (row | {"project": project} for row in handed):
        db.execute(
            """DELETE FROM task_handoffs WHERE project_id = %(project)s AND task_id = %(task)s
               AND author = session_user AND checkpoint_id <> %(id)s""",
            row,
        )
        db.execute(
            """INSERT INTO task_handoffs (project_id, task_id, recipient, checkpoint_id)
               SELECT project_id, task_id, %(login)s, id FROM task_checkpoints
               WHERE project_id = %(project)s AND id = %(id)s ON CONFLICT DO NOTHING""",
            row,
        )


def write_given(db: Connection, project: str, rows: list[Row]) -> None:
    db.cursor().executemany(
        """UPDATE checkpoint_details SET given = %(given)s
           WHERE project_id = %(project)s AND checkpoint_id = %(id)s AND author = session_user""",
        [{**row, "project": project} for row in rows if row["given"]],
    )
