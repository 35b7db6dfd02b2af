"""Tasks: who has them, and what members may see of them."""

from __future__ import annotations

from psycopg.types.json import Jsonb

from controlplane.store.postgres.connection import Connection, Row

# An earlier holder's late rows change nothing. Only taking a task up again reopens it.
_UPSERT = """
    INSERT INTO tasks AS t (project_id, id, held_since, title, status, slight, automation, session_id, client,
                            machine, worktree, branch, files, next_step, rules, created_at, updated_at,
                            closed_at)
    VALUES (%(project)s, %(id)s, to_timestamp(%(held_since)s), %(title)s, %(status)s, %(slight)s,
            %(automation)s, %(session_id)s, %(client)s, %(machine)s, %(worktree)s, %(branch)s, %(files)s,
            %(next_step)s, %(rules)s, least(to_timestamp(%(created_at)s), now()),
            least(to_timestamp(%(updated_at)s), now()), CASE WHEN %(status)s <> 'open' THEN now() END)
    ON CONFLICT (project_id, id) DO UPDATE SET
        holder = session_user, held_since = greatest(excluded.held_since, t.held_since),
        title = excluded.title, slight = excluded.slight, session_id = excluded.session_id,
        client = excluded.client, machine = excluded.machine, worktree = excluded.worktree,
        branch = excluded.branch, files = excluded.files, next_step = excluded.next_step,
        rules = excluded.rules,
        updated_at = greatest(excluded.updated_at, t.updated_at),
        status = CASE WHEN excluded.held_since > t.held_since OR t.status = 'open'
                      THEN excluded.status ELSE t.status END,
        closed_at = CASE WHEN excluded.held_since > t.held_since OR t.status = 'open'
                         THEN excluded.closed_at ELSE t.closed_at END
    WHERE excluded.held_since > t.held_since
       OR (t.holder = session_user AND to_timestamp(%(updated_at)s) >= t.updated_at)
"""

# The checkpoint to go on from is the latest of the session that has the task.
_WITH_CHECKPOINT = """
    LEFT JOIN members m ON m.project_id = t.project_id AND m.login = t.holder
    LEFT JOIN task_shares s ON s.project_id = t.project_id AND s.task_id = t.id AND s.author = t.holder
    LEFT JOIN LATERAL (
        SELECT id, author, state, xmin AS version FROM task_checkpoints
        WHERE project_id = t.project_id AND task_id = t.id
        ORDER BY author = t.holder AND session_id = t.session_id DESC, at DESC LIMIT 1
    ) c ON true
    LEFT JOIN LATERAL (
        SELECT *, xmin AS version FROM task_handoffs
        WHERE project_id = t.project_id AND task_id = t.id AND session_user IN (author, recipient)
        ORDER BY at DESC LIMIT 1
    ) h ON true
"""
_STAMP = """concat_ws(' ', t.xmin, m.xmin, s.xmin, c.version, h.version,
                      (SELECT settings -> 'share_transcripts' FROM projects WHERE id = %(project)s))"""
_FIELDS = """
    t.id::text, t.title, t.holder, coalesce(m.name, t.holder) AS person, t.status, t.slight, t.automation,
    t.session_id, t.client, t.machine, t.worktree, t.branch, t.files, t.next_step, t.rules,
    extract(epoch FROM t.held_since)::float8 AS held_since,
    extract(epoch FROM t.created_at)::float8 AS created_at,
    extract(epoch FROM t.updated_at)::float8 AS updated_at,
    m.login IS NULL OR m.removed_at IS NOT NULL AS free, s.at IS NOT NULL AS shared
"""
_NAME = "coalesce((SELECT name FROM members WHERE project_id = t.project_id AND login = {0}), {0})"
_HANDOFF = f"""CASE WHEN h.author IS NULL THEN '{{}}' ELSE jsonb_build_object(
    'author', h.author, 'by', {_NAME.format("h.author")},
    'login', h.recipient, 'to', {_NAME.format("h.recipient")},
    'note', coalesce(handed.state #>> '{{note,text}}', ''), 'at', extract(epoch FROM h.at)::float8,
    'taken', h.taken_at IS NOT NULL) END"""
# The giver's later checkpoints are not opened, so what was handed over fills in their private part.
# The first release writes no rules of conduct, so those from before it had the task stand.
_STATE = """coalesce(CASE WHEN c.author = h.author THEN handed.state END, '{}')
    || coalesce(CASE WHEN NOT c.state ? 'conduct' THEN (
        SELECT jsonb_build_object('conduct', state -> 'conduct') FROM task_checkpoints
        WHERE project_id = t.project_id AND task_id = t.id AND state ? 'conduct' ORDER BY at DESC LIMIT 1
    ) END, '{}')
    || c.state || coalesce(d.state - CASE WHEN c.author = h.author THEN 'note' ELSE '' END, '{}')"""
_VISIBLE = "t.project_id = %(project)s AND t.project_id IN (SELECT my_projects('reader'))"


def stamps(db: Connection, project: str, limit: int) -> dict[str, str]:
    """A value that changes whenever `fetch` would give something else.

    For the latest tasks, the caller's latest open ones, and those that wait for the caller.
    """
    rows = db.execute(
        f"""SELECT t.id::text, {_STAMP} AS stamp FROM (
                SELECT project_id, id, holder, session_id, xmin FROM tasks t
                WHERE {_VISIBLE} AND id = ANY (ARRAY(
                    (SELECT id FROM tasks WHERE project_id = %(project)s
                        ORDER BY updated_at DESC LIMIT %(limit)s)
                    UNION
                    (SELECT id FROM tasks WHERE project_id = %(project)s AND holder = session_user
                        AND status = 'open' AND NOT slight ORDER BY updated_at DESC LIMIT %(limit)s / 5)
                    UNION
                    SELECT task_id FROM task_handoffs
                    WHERE project_id = %(project)s AND recipient = session_user AND taken_at IS NULL))
            ) t {_WITH_CHECKPOINT}""",
        {"project": project, "limit": limit},
    )
    return {row["id"]: row["stamp"] for row in rows}


def fetch(db: Connection, project: str, ids: list[str]) -> list[Row]:
    """Each with its `stamp`, and the `state` of its latest checkpoint as far as this member may see it."""
    return db.execute(
        f"""SELECT {_FIELDS}, {_STAMP} AS stamp, {_STATE} AS state, {_HANDOFF} AS handoff
            FROM tasks t {_WITH_CHECKPOINT}
            LEFT JOIN visible_checkpoint_details d ON d.project_id = t.project_id AND d.checkpoint_id = c.id
            LEFT JOIN visible_checkpoint_details handed
                ON handed.project_id = t.project_id AND handed.checkpoint_id = h.checkpoint_id
            WHERE {_VISIBLE} AND t.id = ANY(%(ids)s::uuid[])""",
        {"project": project, "ids": ids},
    ).fetchall()


def search(db: Connection, project: str, start: str, words: list[str], limit: int) -> list[str]:
    """The ids of the tasks whose id starts so, or that have most of the words. The best come first."""
    rows = db.execute(
        f"""SELECT t.id::text FROM tasks t, LATERAL (
                SELECT starts_with(t.id::text, %(start)s) AS by_id,
                    count(*) FILTER (WHERE strpos(lower(title), word) > 0) AS in_title, count(*) AS anywhere
                FROM unnest(%(words)s::text[]) AS word
                WHERE strpos(lower(concat_ws(' ', title, branch, next_step, files::text)), word) > 0
            ) found
            WHERE {_VISIBLE} AND (by_id OR 2 * anywhere > cardinality(%(words)s::text[]))
            ORDER BY by_id DESC, 2 * in_title + anywhere DESC, updated_at DESC LIMIT %(limit)s""",
        {"project": project, "start": start, "words": words, "limit": limit},
    )
    return [row["id"] for row in rows]


def take_back(db: Connection, project: str, task: str, recipient: str) -> bool:
    gone = db.execute(
        """DELETE FROM task_handoffs
           WHERE project_id = %s AND task_id = %s AND author = session_user AND recipient = %s""",
        (project, task, recipient),
    )
    return bool(gone.rowcount)


def share(db: Connection, project: str, task: str, opened: bool) -> None:
    db.execute(
        "INSERT INTO task_shares (project_id, task_id) VALUES (%s, %s) ON CONFLICT DO NOTHING"
        if opened
        else "DELETE FROM task_shares WHERE project_id = %s AND task_id = %s AND author = session_user",
        (project, task),
    )


def write(db: Connection, project: str, rows: list[Row]) -> None:
    db.cursor().executemany(
        _UPSERT, [{**row, "project": project, "rules": Jsonb(row["rules"])} for row in rows]
    )
