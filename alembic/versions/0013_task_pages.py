"""When a session had which task, and the indexes that the lists of tasks and their timelines read."""

from alembic import op

revision = "0013"
down_revision = "0012"

DEFINER = "STABLE SECURITY DEFINER SET search_path = public, pg_temp"
OF_SESSION = "project_id = project AND session_id = session"
REQUESTS = f"events WHERE {OF_SESSION} AND kind = 'request' AND agent = ''"

INDEXES = {
    "tasks_by_holder": "tasks (project_id, holder, updated_at DESC)",
    "tasks_by_branch": "tasks (project_id, branch, updated_at DESC)",
    "tasks_by_status": "tasks (project_id, status, slight, updated_at DESC)",
    "task_checkpoints_of_session": "task_checkpoints (project_id, session_id, at)",
    "requests_of_session": "events (project_id, session_id, at) WHERE kind = 'request' AND agent = ''",
    "requests_of_task": "events (project_id, task_id, at) WHERE kind = 'request' AND agent = ''",
    "compactions_of_task": "events (project_id, task_id, at) WHERE kind = 'compaction' AND agent = ''",
    "guard_decisions_of_session": "guard_decisions (project_id, session_id, at)",
    "guard_decisions_by_kind": "guard_decisions (project_id, kind, at DESC)",
}

# Requests are private. These read them for any member, and give only times and the ids of tasks.
FUNCTIONS = f"""
    -- A request or a resume says which task the time after it is spent on. Leaving a task says so of the
    -- time before, as does any checkpoint whose request is no longer kept.
    CREATE FUNCTION tasks_of_session(project uuid, session text)
    RETURNS TABLE (task uuid, since timestamptz, until timestamptz) LANGUAGE plpgsql ROWS 2 {DEFINER} AS $$
    BEGIN
        RETURN QUERY WITH signs AS (
            SELECT at, coalesce((
                -- The first release left the request to resume a task with an empty one of its own.
                SELECT c.task_id FROM tasks t, task_checkpoints c
                WHERE (t.project_id, t.id) = (project, events.task_id) AND t.status = 'done' AND t.slight
                    AND (c.project_id, c.session_id, c.trigger) = (project, session, 'resume')
                    AND c.at >= events.at ORDER BY c.at LIMIT 1
            ), task_id) AS task_id, false AS ends FROM {REQUESTS}
            UNION ALL
            SELECT at, task_id, trigger NOT IN ('resume', 'clear') FROM task_checkpoints
            WHERE {OF_SESSION} AND (trigger IN ('resume', 'clear', 'switch')
                OR at < (SELECT coalesce(min(at), 'infinity') FROM {REQUESTS}))
            UNION ALL
            SELECT '-infinity', NULL, false
        ), stretches AS (
            SELECT tstzrange(at, lead(at, 1, 'infinity') OVER later) AS during, coalesce(
                CASE WHEN lead(ends) OVER later THEN lead(task_id) OVER later END,
                task_id, lead(task_id) OVER later,
                (SELECT task_id FROM sessions WHERE project_id = project AND id = session)) AS task_id
            FROM signs WINDOW later AS (ORDER BY at, ends DESC)
        )
        SELECT task_id, lower(during), upper(during) FROM (
            SELECT task_id, unnest(range_agg(during)) AS during FROM stretches GROUP BY task_id
        ) joined WHERE project IN (SELECT my_projects('reader'));
    END $$;

    -- When the session's turn began, if it has not ended.
    CREATE FUNCTION turn_began(project uuid, session text) RETURNS timestamptz
    LANGUAGE plpgsql {DEFINER} AS $$
    DECLARE
        began timestamptz := (SELECT max(at) FROM {REQUESTS});
    BEGIN
        RETURN (SELECT began WHERE project IN (SELECT my_projects('reader')) AND NOT EXISTS (
            SELECT FROM task_checkpoints
            WHERE {OF_SESSION} AND at >= began AND trigger IN ('stop', 'end', 'import')));
    END $$;
"""


def upgrade() -> None:
    for name, definition in INDEXES.items():
        op.execute(f"CREATE INDEX {name} ON {definition}")
    op.execute(FUNCTIONS)


def downgrade() -> None:
    op.execute(f"DROP FUNCTION tasks_of_session, turn_began; DROP INDEX {', '.join(INDEXES)}")
