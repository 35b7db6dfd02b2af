"""What lets a machine notice that the server went back in time, and say how well it is guarded."""

from alembic import op

revision = "0008"
down_revision = "0007"

READER = "project_id IN (SELECT my_projects('reader'))"
ADMIN = "project_id IN (SELECT my_projects('admin'))"
DEFINER = "SECURITY DEFINER SET search_path = public, pg_temp"
RULE_TABLES = ("sacred_paths", "command_rules", "builtin_rules", "rule_options", "conduct_rules")

HISTORY = f"""
    -- A row for each transaction that changed the rules. A machine remembers the last that it saw.
    CREATE TABLE policy_revisions (
        project_id uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
        id uuid NOT NULL DEFAULT gen_random_uuid(),
        n bigint GENERATED ALWAYS AS IDENTITY,
        at timestamptz NOT NULL DEFAULT clock_timestamp(),
        settles timestamptz,  -- an admin has decided on the lost revisions up to this time
        PRIMARY KEY (project_id, id)
    );
    CREATE INDEX policy_revisions_in_order ON policy_revisions (project_id, n);
    INSERT INTO policy_revisions (project_id) SELECT id FROM projects;

    -- Rules that a machine holds and the server has lost, until an admin decides.
    CREATE TABLE lost_policies (
        project_id uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
        author text NOT NULL DEFAULT session_user,
        at timestamptz NOT NULL,  -- of their revision
        policy jsonb NOT NULL,
        PRIMARY KEY (project_id, author, at)
    );

    -- How many batches each journal has delivered.
    CREATE TABLE deliveries (
        project_id uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
        author text NOT NULL DEFAULT session_user,
        sender uuid NOT NULL,
        batches bigint NOT NULL,
        PRIMARY KEY (project_id, author, sender)
    );

    ALTER TABLE policy_revisions ENABLE ROW LEVEL SECURITY;
    ALTER TABLE lost_policies ENABLE ROW LEVEL SECURITY;
    ALTER TABLE deliveries ENABLE ROW LEVEL SECURITY;
    GRANT SELECT, INSERT ON policy_revisions TO PUBLIC;
    GRANT SELECT, INSERT, DELETE ON lost_policies TO PUBLIC;
    GRANT SELECT, INSERT, UPDATE ON deliveries TO PUBLIC;
    CREATE POLICY see ON policy_revisions FOR SELECT USING ({READER});
    CREATE POLICY settle ON policy_revisions FOR INSERT WITH CHECK ({ADMIN});
    CREATE POLICY see ON lost_policies FOR SELECT USING ({READER});
    CREATE POLICY offer ON lost_policies FOR INSERT WITH CHECK ({READER} AND author = session_user);
    CREATE POLICY settle ON lost_policies FOR DELETE USING ({ADMIN});
    CREATE POLICY own ON deliveries USING ({READER} AND author = session_user);

    -- By trigger, so that a change by an older version or with psql counts too.
    CREATE FUNCTION note_policy_revision() RETURNS trigger LANGUAGE plpgsql {DEFINER} AS $$
    BEGIN
        INSERT INTO policy_revisions (project_id, id)
        SELECT id, left(encode(sha256(concat(pg_current_xact_id(), now())::bytea), 'hex'), 32)::uuid
        FROM projects WHERE id = coalesce(NEW.project_id, OLD.project_id) ON CONFLICT DO NOTHING;
        RETURN NULL;
    END $$;
"""

TEAM = f"""
    ALTER TABLE machines ADD policy_revision uuid, ADD set_aside_until timestamptz, ADD gaps text[];

    -- Version 0.1.0 looks a project up by what `.controlplane.toml` names, which `init` sets to the id.
    CREATE FUNCTION name_project_by_id() RETURNS trigger LANGUAGE plpgsql {DEFINER} AS $$
    BEGIN
        INSERT INTO project_keys VALUES (NEW.id, 'name:' || NEW.id) ON CONFLICT DO NOTHING;
        RETURN NULL;
    END $$;
    CREATE TRIGGER named AFTER INSERT ON projects FOR EACH ROW EXECUTE FUNCTION name_project_by_id();
    INSERT INTO project_keys SELECT id, 'name:' || id FROM projects ON CONFLICT DO NOTHING;

    REVOKE EXECUTE ON FUNCTION note_policy_revision, name_project_by_id FROM PUBLIC;

    -- Any login may read it. The roles through which a provider serves tables over HTTP may not.
    ALTER TABLE alembic_version ENABLE ROW LEVEL SECURITY;
    CREATE POLICY see ON alembic_version FOR SELECT
        USING (current_user NOT IN ('anon', 'anonymous', 'authenticated'));
"""


def upgrade() -> None:
    op.execute(HISTORY + TEAM)
    for table in RULE_TABLES:
        op.execute(f"""CREATE TRIGGER revised AFTER INSERT OR UPDATE OR DELETE ON {table}
                       FOR EACH ROW EXECUTE FUNCTION note_policy_revision()""")


def downgrade() -> None:
    op.execute("""
        DROP POLICY see ON alembic_version;
        ALTER TABLE alembic_version DISABLE ROW LEVEL SECURITY;
        DROP FUNCTION note_policy_revision, name_project_by_id CASCADE;
        ALTER TABLE machines DROP policy_revision, DROP set_aside_until, DROP gaps;
        DROP TABLE deliveries, lost_policies, policy_revisions;
    """)
