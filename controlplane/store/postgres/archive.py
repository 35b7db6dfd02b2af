"""Sessions, their use of context, and the archive of their events."""

from __future__ import annotations

from psycopg.types.json import Jsonb

from controlplane.store.postgres.connection import Connection, Row


def write_sessions(db: Connection, project: str, rows: list[Row]) -> None:
    cursor = db.cursor()
    cursor.executemany(
        """INSERT INTO sessions AS s (project_id, id, client, machine, worktree, branch, task_id, automation,
                                      context_tokens, context_window, compactions, started_at, seen_at,
                                      ended_at)
           VALUES (%(project)s, %(id)s, %(client)s, %(machine)s, %(worktree)s, %(branch)s, %(task)s,
                   %(automation)s, %(tokens)s, %(window)s, %(compactions)s,
                   least(to_timestamp(%(started_at)s), now()), least(to_timestamp(%(seen_at)s), now()),
                   to_timestamp(%(ended_at)s))
           ON CONFLICT (project_id, id) DO UPDATE SET
               machine = excluded.machine, worktree = excluded.worktree, branch = excluded.branch,
               task_id = coalesce(excluded.task_id, s.task_id), context_tokens = excluded.context_tokens,
               context_window = coalesce(excluded.context_window, s.context_window),
               compactions = greatest(excluded.compactions, s.compactions),
               started_at = least(excluded.started_at, s.started_at),
               seen_at = greatest(excluded.seen_at, s.seen_at), ended_at = excluded.ended_at
           WHERE s.author = session_user""",
        [{**row, "project": project} for row in rows],
    )
    cursor.executemany(
        """INSERT INTO context_samples (project_id, session_id, at, task_id, context_tokens, context_window)
           VALUES (%s, %s, to_timestamp(%s), %s, %s, %s) ON CONFLICT DO NOTHING""",
        [
            (project, row["id"], at, row["task"], tokens, row["window"])
            for row in rows
            for at, tokens in row["samples"]
        ],
    )


def write_events(db: Connection, project: str, rows: list[Row]) -> None:
    """A later row of an event blanks nothing: after a lost journal it may hold less than the first."""
    db.execute(
        """INSERT INTO events AS e (project_id, id, session_id, agent, task_id, kind, text, tool, command,
                                    failed, files, position, tokens, at)
           SELECT %(project)s, id, session, agent, task, kind, text, tool, command, failed, files,
                  position, tokens, greatest(least(to_timestamp(at), now()), CASE WHEN kind = 'request' THEN (
                      SELECT at FROM events WHERE project_id = %(project)s AND session_id = given.session
                          AND agent = given.agent AND position < given.position
                      ORDER BY position DESC LIMIT 1) END)
           FROM jsonb_to_recordset(%(rows)s) AS given (
               id uuid, session text, agent text, task uuid, kind text, text text, tool text, command text,
               failed boolean, files text[], position bigint, tokens bigint, at float8)
           ON CONFLICT (project_id, id) DO UPDATE SET
               text = coalesce(nullif(excluded.text, ''), e.text),
               failed = coalesce(excluded.failed, e.failed),
               files = CASE WHEN e.files @> excluded.files THEN e.files ELSE excluded.files END,
               position = excluded.position, tokens = coalesce(excluded.tokens, e.tokens), stored_at = now()
           WHERE e.author = session_user AND (
               excluded.text NOT IN ('', e.text) OR excluded.position <> e.position
               OR coalesce(excluded.failed, e.failed) IS DISTINCT FROM e.failed
               OR NOT e.files @> excluded.files)""",
        {"project": project, "rows": Jsonb(list({row["id"]: row for row in rows}.values()))},
    )


def write_usage(db: Connection, project: str, rows: list[Row]) -> None:
    """A reply counts once, for the session that had it first. Its output grows while it is written."""
    db.execute(
        """INSERT INTO token_usage AS u
               (project_id, reply, session_id, client, task_id, at, input, cached, output)
           SELECT DISTINCT ON (reply) %(project)s, reply, session, client, task,
               least(to_timestamp(at), now()), input, cached, max(output) OVER (PARTITION BY reply)
           FROM ROWS FROM (jsonb_to_recordset(%(rows)s) AS (session text, client text, replies jsonb))
                   WITH ORDINALITY AS given,
               jsonb_to_recordset(replies)
                   AS each (reply uuid, task uuid, at float8, input bigint, cached bigint, output bigint)
           ORDER BY reply, ordinality
           ON CONFLICT (project_id, author, reply) DO UPDATE SET output = excluded.output
           WHERE excluded.output > u.output""",
        {"project": project, "rows": Jsonb(rows)},
    )


def move_events(db: Connection, project: str, rows: list[Row]) -> None:
    """From one request on, a session's events and tokens turn out to belong to another task."""
    for table, is_later in (
        ("events", "CASE WHEN e.agent = '' THEN e.position >= first.position ELSE e.at >= first.at END"),
        ("token_usage", "e.at >= first.at"),
    ):
        db.cursor().executemany(
            f"""UPDATE {table} e SET task_id = %(task)s FROM events first
                WHERE first.project_id = %(project)s AND first.id = %(request)s
                    AND (e.project_id, e.session_id) = (first.project_id, first.session_id)
                    AND e.task_id = %(source)s AND e.author = session_user AND {is_later}""",
            [{**row, "project": project} for row in rows],
        )
