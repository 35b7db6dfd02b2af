"""Which turn wrote which lines, for `why`, and the indexes that `report` and idle workers read."""

from alembic import op

revision = "0012"
down_revision = "0011"

READER = "project_id IN (SELECT my_projects('reader'))"
OWN = "project_id IN (SELECT my_projects('member')) AND author = session_user"
DEFINER = "SECURITY DEFINER SET search_path = public, pg_temp"

LINES = f"""
    -- One file of one turn. It holds no text: the path and the lines are hashes under `key`.
    CREATE TABLE written_lines (
        project_id uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
        author text NOT NULL DEFAULT session_user,
        turn text NOT NULL,
        path bigint NOT NULL,
        session_id text NOT NULL,
        task_id uuid,
        client text NOT NULL,
        at timestamptz NOT NULL CHECK (at BETWEEN '1900-01-01' AND '9999-12-01'),
        key uuid NOT NULL,  -- the project in which it was recorded, so that it can be loaded into another
        lines bigint[] NOT NULL,  -- what the turn wrote, and the lines around that
        written integer[] NOT NULL,  -- places in `lines`, from 0
        PRIMARY KEY (project_id, author, turn, path),
        CHECK (array_ndims(lines) = 1 AND array_ndims(written) = 1
            AND greatest(cardinality(lines), cardinality(written)) <= 20000)
    );
    CREATE INDEX written_lines_by_path ON written_lines (project_id, path);
    CREATE INDEX written_lines_of_session ON written_lines (project_id, session_id);
    CREATE INDEX written_lines_loaded ON written_lines (project_id, key) WHERE key <> project_id;
    CREATE INDEX written_lines_by_content ON written_lines USING gin (lines);

    ALTER TABLE written_lines ENABLE ROW LEVEL SECURITY;
    GRANT SELECT, INSERT, DELETE ON written_lines TO PUBLIC;
    CREATE POLICY see ON written_lines FOR SELECT USING ({READER});
    CREATE POLICY append ON written_lines FOR INSERT WITH CHECK ({OWN});
    CREATE POLICY take_back ON written_lines FOR DELETE USING ({OWN});

    -- Row-level security would keep the index of contents from being used, and so would a
    -- condition on the project beside it.
    CREATE FUNCTION written_like(project uuid, file bigint, telling bigint[]) RETURNS SETOF written_lines
    LANGUAGE sql STABLE {DEFINER} SET enable_seqscan = off SET jit = off AS $$
        WITH sharing AS MATERIALIZED (SELECT * FROM written_lines WHERE lines && telling)
        SELECT * FROM sharing WHERE project_id = project AND path <> file AND {READER}
        UNION ALL
        SELECT * FROM written_lines WHERE project_id = project AND path = file AND {READER}
    $$;

    -- By triggers, so that the lines follow a purge and a split whichever version makes them.
    CREATE FUNCTION drop_written_lines() RETURNS trigger LANGUAGE plpgsql {DEFINER} AS $$
    BEGIN
        DELETE FROM written_lines
        WHERE (project_id, session_id, author) = (OLD.project_id, OLD.id, OLD.author);
        RETURN NULL;
    END $$;
    CREATE TRIGGER lines_dropped AFTER DELETE ON sessions FOR EACH ROW EXECUTE FUNCTION drop_written_lines();

    -- A turn is known by its time: its request is the nearest that the caller may see.
    CREATE FUNCTION request_of_turn(project uuid, session text, began timestamptz)
    RETURNS TABLE (id uuid, text text) LANGUAGE sql STABLE AS $$
        SELECT id, text FROM visible_events
        WHERE (project_id, session_id, agent, kind) = (project, session, '', 'request')
            AND at BETWEEN began - interval '10 min' AND began + interval '1 min'
        ORDER BY greatest(at - began, began - at) LIMIT 1
    $$;

    CREATE FUNCTION move_written_lines() RETURNS trigger LANGUAGE plpgsql {DEFINER} AS $$
    BEGIN
        UPDATE written_lines AS w SET task_id = NEW.task_id
        WHERE (project_id, session_id, author) = (NEW.project_id, NEW.session_id, NEW.author)
            AND NEW.id = (SELECT id FROM request_of_turn(w.project_id, w.session_id, w.at));
        RETURN NULL;
    END $$;
    CREATE TRIGGER lines_moved AFTER UPDATE OF task_id ON events FOR EACH ROW
        WHEN (NEW.kind = 'request' AND OLD.task_id <> NEW.task_id) EXECUTE FUNCTION move_written_lines();
    REVOKE EXECUTE ON FUNCTION drop_written_lines, move_written_lines FROM PUBLIC;

    CREATE INDEX context_samples_by_time ON context_samples (project_id, at);
    CREATE INDEX memories_used ON memories (project_id, used_at) WHERE uses > 0;

    -- What every worker keeps asking for. A comparison with `session_user` is made in the collation "C".
    CREATE INDEX tasks_held ON tasks (project_id, holder COLLATE "C", updated_at DESC)
        WHERE status = 'open' AND NOT slight;
    CREATE INDEX tasks_offered ON tasks (project_id, updated_at DESC) WHERE NOT automation AND NOT slight;
    CREATE INDEX task_handoffs_waiting ON task_handoffs (project_id, recipient COLLATE "C")
        WHERE taken_at IS NULL;
"""


def upgrade() -> None:
    op.execute(LINES)


def downgrade() -> None:
    op.execute("""
        DROP INDEX context_samples_by_time, memories_used, tasks_held, tasks_offered, task_handoffs_waiting;
        DROP FUNCTION drop_written_lines, move_written_lines, request_of_turn, written_like CASCADE;
        DROP TABLE written_lines;
    """)
