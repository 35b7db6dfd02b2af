"""Vectors of passages under an approximate index, bounded reads of the word index, and a feed of memories.

No row is rewritten and no vector is indexed here: the workers fill `passages` in the background.
"""

from alembic import op

revision = "0009"
down_revision = "0008"

READER = "project_id IN (SELECT my_projects('reader'))"
MEMBER = "project_id IN (SELECT my_projects('member'))"
DEFINER = "SECURITY DEFINER SET search_path = public, pg_temp"
OPENED = f"""({READER}) IS TRUE AND (
    private_to IN ('', session_user)
    OR project_id IN (SELECT id FROM projects WHERE settings -> 'share_transcripts' = 'true')
    OR (project_id, task_id, private_to) IN (SELECT project_id, task_id, author FROM task_shares)
)"""

# An index takes vectors of one size. Memories have another model than the rest, so a graph of their own.
NEAREST = "".join(
    f"""CREATE INDEX {name}_{size} ON passages USING hnsw ((vector::halfvec({size})) halfvec_ip_ops)
        WHERE {condition} AND vector_dims(vector) = {size};"""
    for size in (384, 768, 1024)
    for name, condition in (("nearest_memories", "of_memory"), ("nearest_passages", "NOT of_memory"))
)

PASSAGES = f"""
    -- `embeddings` keeps one vector of a whole text, which earlier versions read and write.
    ALTER TABLE embeddings ADD passages_model text NOT NULL DEFAULT '';  -- empty until it has passages
    -- None of these may look fit for a trigger's look-up of one row: planned on an empty table, it would
    -- read the whole project for each row of a large `load`.
    CREATE INDEX embeddings_by_passages ON embeddings (private_to, project_id, passages_model, n);
    CREATE INDEX search_latest_memories ON search_entries (project_id, n)
        WHERE event_id IS NULL AND checkpoint_id IS NULL;

    CREATE TABLE passages (
        project_id uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
        n bigint NOT NULL,
        part smallint NOT NULL,
        private_to text NOT NULL,
        task_id uuid,
        of_memory boolean NOT NULL,
        model text NOT NULL,
        vector halfvec NOT NULL,
        PRIMARY KEY (project_id, n, part),
        FOREIGN KEY (project_id, n) REFERENCES search_entries ON DELETE CASCADE
    );
    CREATE INDEX passages_by_model ON passages (model, project_id, of_memory) INCLUDE (private_to, task_id);
    {NEAREST}

    ALTER TABLE passages ENABLE ROW LEVEL SECURITY;
    CREATE POLICY see ON passages FOR SELECT USING ({OPENED});
    CREATE VIEW visible_passages WITH (security_invoker) AS SELECT * FROM passages WHERE {OPENED};
    GRANT SELECT ON passages, visible_passages TO PUBLIC;

    -- Who may see a passage is taken from its entry, never from the caller. Repeating a call changes nothing.
    CREATE FUNCTION save_passages(project uuid, entry bigint, wanted text, made_by text, vectors halfvec[])
    RETURNS void LANGUAGE plpgsql {DEFINER} AS $$
    BEGIN
        UPDATE embeddings SET passages_model = wanted
        WHERE project_id = project AND n = entry AND passages_model <> wanted
            AND {MEMBER} AND private_to IN ('', session_user);
        IF FOUND THEN
            DELETE FROM passages WHERE project_id = project AND n = entry;
            INSERT INTO passages
            SELECT project_id, n, place - 1, private_to, task_id, memory_id IS NOT NULL, made_by, vector
            FROM search_entries, unnest(vectors[1:100]) WITH ORDINALITY AS given (vector, place)
            WHERE project_id = project AND n = entry;
        END IF;
    END $$;
"""

WORDS = f"""
    -- Entries with all of these terms, and how often each has the first. Under row-level security Postgres
    -- will not use a GIN index, so this applies the rule itself.
    CREATE FUNCTION search_holding(project uuid, wanted bigint[], most integer)
    RETURNS TABLE (n bigint, memory_id uuid, times smallint, length integer)
    LANGUAGE plpgsql STABLE {DEFINER} SET enable_seqscan = off SET jit = off
        SET plan_cache_mode = force_generic_plan AS $$
    #variable_conflict use_column
    BEGIN
        RETURN QUERY SELECT n, memory_id, counts[array_position(terms, wanted[1])], length FROM (
            SELECT project_id, n, memory_id, private_to, task_id, length, terms, counts
            FROM search_entries WHERE terms @> wanted OFFSET 0
        ) AS found WHERE cardinality(wanted) > 0 AND project_id = project AND {OPENED} LIMIT most;
    END $$;
"""

MEMORIES = f"""
    CREATE INDEX memories_restated ON memories (project_id) WHERE restated_as <> '{{}}';
    CREATE INDEX memories_due ON memories (project_id, due) WHERE due IS NOT NULL;

    -- The last transaction that changed a memory or its vector, or deleted it.
    CREATE TABLE memory_changes (
        project_id uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
        id uuid NOT NULL,
        private_to text NOT NULL,
        changed_by xid8 NOT NULL DEFAULT pg_current_xact_id(),
        PRIMARY KEY (project_id, id)
    );
    CREATE INDEX memory_changes_in_order ON memory_changes (project_id, changed_by);
    ALTER TABLE memory_changes ENABLE ROW LEVEL SECURITY;
    CREATE POLICY see ON memory_changes FOR SELECT
        USING (({READER}) IS TRUE AND private_to IN ('', session_user));
    GRANT SELECT ON memory_changes TO PUBLIC;

    CREATE FUNCTION note_memory_change() RETURNS trigger LANGUAGE plpgsql {DEFINER} AS $$
    DECLARE
        project uuid = coalesce(NEW.project_id, OLD.project_id);
        memory uuid;
        audience text;
    BEGIN
        IF TG_TABLE_NAME = 'embeddings' THEN
            SELECT memory_id, private_to INTO memory, audience FROM search_entries
            WHERE project_id = project AND n = NEW.n;
        ELSE
            memory = coalesce(NEW.id, OLD.id);
            audience = CASE WHEN NEW.private IS NOT FALSE AND OLD.private IS NOT FALSE
                THEN coalesce(NEW.author, OLD.author) ELSE '' END;
        END IF;
        INSERT INTO memory_changes SELECT id, memory, audience FROM projects
        WHERE id = project AND memory IS NOT NULL
        ON CONFLICT (project_id, id) DO UPDATE
        SET private_to = least(memory_changes.private_to, audience), changed_by = excluded.changed_by;
        RETURN NULL;
    END $$;
    REVOKE EXECUTE ON FUNCTION note_memory_change FROM PUBLIC;
    CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON memories
        FOR EACH ROW EXECUTE FUNCTION note_memory_change();
    CREATE TRIGGER changed AFTER UPDATE OF model, vector ON embeddings
        FOR EACH ROW EXECUTE FUNCTION note_memory_change();
"""


def upgrade() -> None:
    op.execute("LOCK memories, search_entries, embeddings")  # in the order in which writers take them
    for statements in (PASSAGES, WORDS, MEMORIES):
        op.execute(statements)


def downgrade() -> None:
    op.execute("""
        DROP FUNCTION note_memory_change CASCADE;
        DROP FUNCTION save_passages, search_holding;
        DROP VIEW visible_passages;
        DROP TABLE passages, memory_changes;
        DROP INDEX search_latest_memories, memories_restated, memories_due;
        ALTER TABLE embeddings DROP passages_model;
    """)
