"""Who wrote which lines, for `why`; the use of tokens and notes, for `report`; idle workers' indexes."""

from alembic import op

revision = "0012"
down_revision = "0011"

READER = "project_id IN (SELECT my_projects('reader'))"
MEMBER = "project_id IN (SELECT my_projects('member'))"
OWN = f"{MEMBER} AND author = session_user"
SEEN = "(project_id, memory_id) IN (SELECT project_id, id FROM visible_memories WHERE id = memory_id)"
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
    CREATE FUNCTION drop_with_session() RETURNS trigger LANGUAGE plpgsql {DEFINER} AS $$
    BEGIN
        DELETE FROM written_lines
        WHERE (project_id, session_id, author) = (OLD.project_id, OLD.id, OLD.author);
        DELETE FROM token_usage WHERE (project_id, session_id, author) = (OLD.project_id, OLD.id, OLD.author);
        RETURN NULL;
    END $$;
    CREATE TRIGGER dropped AFTER DELETE ON sessions FOR EACH ROW EXECUTE FUNCTION drop_with_session();

    -- A turn is known by its time: its request is the nearest that the caller may see.
    CREATE FUNCTION request_of_turn(project uuid, session text, began timestamptz)
    RETURNS TABLE (id uuid) LANGUAGE sql STABLE AS $$
        SELECT id FROM visible_events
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
    REVOKE EXECUTE ON FUNCTION drop_with_session, move_written_lines FROM PUBLIC;
"""

USE = f"""
    -- One reply of a model. A subagent's may come before the row of its session.
    CREATE TABLE token_usage (
        project_id uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
        author text NOT NULL DEFAULT session_user,
        reply uuid NOT NULL,
        session_id text NOT NULL,
        client text NOT NULL,
        task_id uuid,
        at timestamptz NOT NULL CHECK (at BETWEEN '1900-01-01' AND '9999-12-01'),
        input bigint NOT NULL,
        cached bigint NOT NULL,
        output bigint NOT NULL,
        PRIMARY KEY (project_id, author, reply)
    );
    CREATE INDEX token_usage_by_time ON token_usage (project_id, at);
    CREATE INDEX token_usage_of_session ON token_usage (project_id, session_id);
    ALTER TABLE token_usage ENABLE ROW LEVEL SECURITY;
    GRANT SELECT, INSERT, UPDATE (task_id, output) ON token_usage TO PUBLIC;
    CREATE POLICY see ON token_usage FOR SELECT USING ({READER});
    CREATE POLICY append ON token_usage FOR INSERT WITH CHECK ({OWN});
    CREATE POLICY amend ON token_usage FOR UPDATE USING ({OWN});

    -- It does not say who, since that would tell what a colleague's prompts were about.
    CREATE TABLE memory_uses (
        project_id uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
        memory_id uuid NOT NULL,
        at timestamptz NOT NULL CHECK (at BETWEEN '1900-01-01' AND '9999-12-01'),
        PRIMARY KEY (project_id, memory_id, at),
        FOREIGN KEY (project_id, memory_id) REFERENCES memories ON DELETE CASCADE
    );
    CREATE INDEX memory_uses_by_time ON memory_uses (project_id, at);
    ALTER TABLE memory_uses ENABLE ROW LEVEL SECURITY;
    GRANT SELECT, INSERT ON memory_uses TO PUBLIC;
    CREATE POLICY see ON memory_uses FOR SELECT USING ({SEEN});
    CREATE POLICY append ON memory_uses FOR INSERT WITH CHECK ({MEMBER} AND {SEEN});
    CREATE VIEW visible_memory_uses WITH (security_invoker) AS SELECT * FROM memory_uses WHERE {SEEN};
    GRANT SELECT ON visible_memory_uses TO PUBLIC;

    -- By a trigger, so that every version's uses count. Saying a note again raises `uses` too, and is none.
    CREATE FUNCTION date_memory_use() RETURNS trigger LANGUAGE plpgsql {DEFINER} AS $$
    BEGIN
        INSERT INTO memory_uses VALUES (NEW.project_id, NEW.id, NEW.used_at) ON CONFLICT DO NOTHING;
        RETURN NULL;
    END $$;
    REVOKE EXECUTE ON FUNCTION date_memory_use FROM PUBLIC;
    CREATE TRIGGER used AFTER UPDATE OF uses ON memories FOR EACH ROW
        WHEN (NEW.uses > OLD.uses AND NEW.restated_as = OLD.restated_as) EXECUTE FUNCTION date_memory_use();
"""

# A comparison with `session_user` is made in the collation "C".
IDLING = """
    CREATE INDEX tasks_held ON tasks (project_id, holder COLLATE "C", updated_at DESC)
        WHERE status = 'open' AND NOT slight;
    CREATE INDEX tasks_offered ON tasks (project_id, updated_at DESC) WHERE NOT automation AND NOT slight;
    CREATE INDEX task_handoffs_waiting ON task_handoffs (project_id, recipient COLLATE "C")
        WHERE taken_at IS NULL;
"""


def upgrade() -> None:
    op.execute(LINES + USE + IDLING)


def downgrade() -> None:
    op.execute("""
        DROP INDEX tasks_held, tasks_offered, task_handoffs_waiting;
        DROP FUNCTION drop_with_session, move_written_lines, request_of_turn, written_like, date_memory_use
            CASCADE;
        DROP TABLE written_lines, token_usage, memory_uses CASCADE;
    """)
