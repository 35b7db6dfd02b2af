"""Handing a task to one colleague."""

from alembic import op

revision = "0010"
down_revision = "0009"

READER = "project_id IN (SELECT my_projects('reader'))"
MEMBER = "project_id IN (SELECT my_projects('member'))"
PARTY = f"{READER} AND session_user IN (author, recipient)"
OPENED = f"""{READER} AND (
    author = session_user
    OR project_id IN (SELECT id FROM projects WHERE settings -> 'share_transcripts' = 'true')
    OR (project_id, task_id, author) IN (SELECT project_id, task_id, author FROM task_shares)
)"""
HANDED = f"""{READER} AND (project_id, checkpoint_id, author) IN (
    SELECT project_id, checkpoint_id, author FROM task_handoffs WHERE recipient = session_user)"""

HANDOFFS = f"""
    -- A row opens the private part of one checkpoint to one member. The note is in that part too, so that
    -- whatever purges or removes a checkpoint leaves nothing of a handoff behind.
    CREATE TABLE task_handoffs (
        project_id uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
        task_id uuid NOT NULL,
        author text NOT NULL DEFAULT session_user,
        recipient text NOT NULL,
        checkpoint_id uuid NOT NULL,
        at timestamptz NOT NULL DEFAULT now(),
        taken_at timestamptz,
        PRIMARY KEY (project_id, task_id, author),
        FOREIGN KEY (project_id, checkpoint_id) REFERENCES task_checkpoints ON DELETE CASCADE
    );
    CREATE INDEX task_handoffs_received ON task_handoffs (project_id, recipient);
    CREATE INDEX task_handoffs_of_checkpoint ON task_handoffs (project_id, checkpoint_id);

    ALTER TABLE task_handoffs ENABLE ROW LEVEL SECURITY;
    GRANT SELECT, INSERT, DELETE, UPDATE (taken_at) ON task_handoffs TO PUBLIC;
    CREATE POLICY see ON task_handoffs FOR SELECT USING ({PARTY});
    CREATE POLICY give ON task_handoffs FOR INSERT WITH CHECK ({MEMBER} AND author = session_user);
    CREATE POLICY take ON task_handoffs FOR UPDATE USING ({MEMBER} AND recipient = session_user);
    CREATE POLICY take_back ON task_handoffs FOR DELETE USING (author = session_user);
    CREATE VIEW visible_task_handoffs WITH (security_invoker) AS SELECT * FROM task_handoffs WHERE {PARTY};
    GRANT SELECT ON visible_task_handoffs TO PUBLIC;

    CREATE POLICY see_handed ON checkpoint_details FOR SELECT USING ({HANDED});
    CREATE OR REPLACE VIEW visible_checkpoint_details WITH (security_invoker) AS
        SELECT * FROM checkpoint_details WHERE ({OPENED}) OR ({HANDED});

    -- Here, and not in the product, so that it holds whichever version takes the task.
    CREATE FUNCTION note_handoff_taken() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        UPDATE task_handoffs SET taken_at = now()
        WHERE (project_id, task_id, recipient) = (NEW.project_id, NEW.id, NEW.holder) AND taken_at IS NULL;
        RETURN NULL;
    END $$;
    CREATE TRIGGER handoff_taken AFTER UPDATE OF holder ON tasks FOR EACH ROW
        WHEN (OLD.holder <> NEW.holder) EXECUTE FUNCTION note_handoff_taken();
"""

# Retention is one condition of the long function `erase`, which is otherwise as migration 0006 made it.
AGED = "AS ranked WHERE age > kept"
AGED_AND_NOT_WAITING = """AS ranked WHERE NOT (status = 'open' AND id IN (
    SELECT checkpoint_id FROM task_handoffs WHERE project_id = project AND taken_at IS NULL
)) AND age > kept"""


def _reword_retention(old: str, new: str) -> None:
    op.execute(f"""DO $do$ BEGIN
        EXECUTE replace(pg_get_functiondef('erase'::regproc), $old${old}$old$, $new${new}$new$);
    END $do$""")


def upgrade() -> None:
    op.execute(HANDOFFS)
    _reword_retention(AGED, AGED_AND_NOT_WAITING)


def downgrade() -> None:
    _reword_retention(AGED_AND_NOT_WAITING, AGED)
    op.execute(f"""
        DROP FUNCTION note_handoff_taken CASCADE;
        DROP POLICY see_handed ON checkpoint_details;
        CREATE OR REPLACE VIEW visible_checkpoint_details WITH (security_invoker) AS
            SELECT * FROM checkpoint_details WHERE {OPENED};
        DROP TABLE task_handoffs CASCADE;
    """)
