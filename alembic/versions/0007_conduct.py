"""Rules of conduct, and what rules on paths and commands have gained.

Both have tables of their own, because an older version rewrites every row of the tables that it knows.
"""

from alembic import op

revision = "0007"
down_revision = "0006"

TABLES = """
    CREATE TABLE conduct_rules (
        project_id uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
        name text NOT NULL,  -- what it forbids, in words
        rule jsonb NOT NULL CHECK (jsonb_typeof(rule) = 'object' AND rule ? 'action'),
        reason text NOT NULL DEFAULT '',  -- the sentence that it came from
        author text NOT NULL DEFAULT session_user,
        PRIMARY KEY (project_id, name)
    );

    CREATE TABLE rule_options (
        project_id uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
        name text NOT NULL,  -- 'path ' and the pattern, or 'command ' and the command
        options jsonb NOT NULL CHECK (jsonb_typeof(options) = 'object'),
        author text NOT NULL DEFAULT session_user,
        PRIMARY KEY (project_id, name)
    );

    -- Options go with their rule, or they would loosen the next one of that name. A rule that is deleted
    -- and inserted again in one transaction keeps them.
    CREATE FUNCTION drop_idle_options() RETURNS trigger LANGUAGE plpgsql
    SET search_path = public, pg_temp AS $$
    BEGIN
        DELETE FROM rule_options
        WHERE project_id = OLD.project_id AND name = TG_ARGV[0] || ' ' || (to_jsonb(OLD) ->> TG_ARGV[1])
            AND name NOT IN (
                SELECT 'path ' || pattern FROM sacred_paths WHERE project_id = OLD.project_id
                UNION ALL SELECT 'command ' || command FROM command_rules WHERE project_id = OLD.project_id);
        RETURN NULL;
    END $$;
    CREATE CONSTRAINT TRIGGER drop_idle_options AFTER DELETE ON sacred_paths INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION drop_idle_options('path', 'pattern');
    CREATE CONSTRAINT TRIGGER drop_idle_options AFTER DELETE ON command_rules INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION drop_idle_options('command', 'command');
"""

RIGHTS = """
    ALTER TABLE {table} ENABLE ROW LEVEL SECURITY;
    GRANT SELECT, INSERT, UPDATE, DELETE ON {table} TO PUBLIC;
    CREATE POLICY reading ON {table} FOR SELECT USING (project_id IN (SELECT my_projects('reader')));
    CREATE POLICY changing ON {table}
        USING (project_id IN (SELECT my_projects('admin')))
        WITH CHECK (project_id IN (SELECT my_projects('admin')) AND author = session_user);
"""


def upgrade() -> None:
    op.execute(TABLES)
    for table in ("conduct_rules", "rule_options"):
        op.execute(RIGHTS.format(table=table))


def downgrade() -> None:
    op.execute("DROP FUNCTION drop_idle_options CASCADE; DROP TABLE rule_options, conduct_rules")
