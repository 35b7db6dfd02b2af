"""Pinning a memory for the team, and calling one useless for oneself. Indexes for paging."""

from alembic import op

revision = "0011"
down_revision = "0010"

READER = "project_id IN (SELECT my_projects('reader'))"
MEMBER = "project_id IN (SELECT my_projects('member'))"
SEEN = "(project_id, memory_id) IN (SELECT project_id, id FROM visible_memories WHERE id = memory_id)"

MARKS = f"""
    CREATE TABLE memory_marks (
        project_id uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
        memory_id uuid NOT NULL,
        mark text NOT NULL CHECK (mark IN ('pinned', 'useless')),
        author text NOT NULL DEFAULT session_user,
        at timestamptz NOT NULL DEFAULT now(),
        PRIMARY KEY (project_id, memory_id, mark, author),
        FOREIGN KEY (project_id, memory_id) REFERENCES memories ON DELETE CASCADE
    );
    ALTER TABLE memory_marks ENABLE ROW LEVEL SECURITY;
    GRANT SELECT, INSERT, DELETE ON memory_marks TO PUBLIC;
    CREATE POLICY see ON memory_marks FOR SELECT USING ({SEEN});
    CREATE POLICY mark ON memory_marks FOR INSERT
        WITH CHECK (author = session_user AND {SEEN} AND (mark = 'useless' OR {MEMBER}));
    CREATE POLICY unmark ON memory_marks FOR DELETE
        USING (CASE mark WHEN 'pinned' THEN {MEMBER} ELSE {READER} AND author = session_user END);
    CREATE VIEW visible_memory_marks WITH (security_invoker) AS SELECT * FROM memory_marks WHERE {SEEN};
    GRANT SELECT ON visible_memory_marks TO PUBLIC;

    -- Touching the memory puts it in the feed of changes.
    CREATE FUNCTION note_memory_mark() RETURNS trigger LANGUAGE plpgsql
    SECURITY DEFINER SET search_path = public, pg_temp AS $$
    BEGIN
        UPDATE memories SET uses = uses
        WHERE project_id = coalesce(NEW.project_id, OLD.project_id)
            AND id = coalesce(NEW.memory_id, OLD.memory_id);
        RETURN NULL;
    END $$;
    REVOKE EXECUTE ON FUNCTION note_memory_mark FROM PUBLIC;
    CREATE TRIGGER changed AFTER INSERT OR DELETE ON memory_marks
        FOR EACH ROW EXECUTE FUNCTION note_memory_mark();

    -- Here, and not in the product, so that a pin follows a person's correction whichever version makes it.
    CREATE FUNCTION move_pin() RETURNS trigger LANGUAGE plpgsql
    SECURITY DEFINER SET search_path = public, pg_temp AS $$
    BEGIN
        WITH gone AS (
            DELETE FROM memory_marks
            WHERE (project_id, memory_id, mark) = (NEW.project_id, NEW.id, 'pinned') RETURNING author, at
        ) INSERT INTO memory_marks
        SELECT project_id, id, 'pinned', gone.author, gone.at FROM gone, memories
        WHERE (project_id, id) = (NEW.project_id, NEW.superseded_by) AND origin = 'person' AND NOT private
        ON CONFLICT DO NOTHING;
        RETURN NULL;
    END $$;
    REVOKE EXECUTE ON FUNCTION move_pin FROM PUBLIC;
    CREATE TRIGGER pin_moved AFTER UPDATE OF superseded_by ON memories FOR EACH ROW
        WHEN (NEW.superseded_by IS NOT NULL) EXECUTE FUNCTION move_pin();
"""

INDEXES = """
    CREATE INDEX memories_by_time ON memories (project_id, at, id);
    CREATE INDEX memories_unconfirmed ON memories (project_id, at, id)
        WHERE superseded_by IS NULL AND origin <> 'person' AND confirmed_by IS NULL;
"""


def upgrade() -> None:
    op.execute(MARKS)
    op.execute(INDEXES)


def downgrade() -> None:
    op.execute("DROP INDEX memories_by_time, memories_unconfirmed")
    op.execute("DROP FUNCTION note_memory_mark, move_pin CASCADE; DROP TABLE memory_marks CASCADE")
