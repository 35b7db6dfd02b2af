\restrict fixture
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public;
COMMENT ON EXTENSION vector IS 'vector data type and ivfflat and hnsw access methods';
CREATE FUNCTION public.add_member(project uuid, who text, shown text, wanted text, verifier text, existing boolean) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
    DECLARE
        is_new boolean;
        earlier members;
    BEGIN
        PERFORM begin_member_change(project);
        is_new = NOT EXISTS (SELECT FROM pg_roles WHERE rolname = who);
        SELECT * INTO earlier FROM members WHERE project_id = project AND login = who;
        IF is_new AND existing THEN
            RAISE 'this server has no login %. Leave out --existing to make one', who;
        ELSIF is_new THEN
            IF octet_length(who) > 63 THEN
                RAISE 'a login has at most 63 bytes';
            -- A login that was dropped keeps its memberships, and whoever makes it again has its password.
            ELSIF NOT owns_schema() AND EXISTS (
                SELECT FROM members WHERE login = who AND removed_at IS NULL AND NOT (project_id IN (SELECT my_projects('admin')))
            ) THEN
                RAISE 'the login % is gone from this server, but still a member of another project. '
                    'Choose another, or have the database''s owner add it', who;
            ELSIF NOT (SELECT rolcreaterole OR rolsuper FROM pg_roles WHERE rolname = current_user) THEN
                RAISE 'the database''s owner, %, cannot create logins. '
                    'Give it CREATEROLE, or have the login made and pass --existing', current_user;
            END IF;
            -- As a member of the new role, the owner may end its connections.
            EXECUTE format('CREATE ROLE %I LOGIN PASSWORD %L ROLE %I', who, verifier, current_user);
            IF NOT has_database_privilege(who, current_database(), 'CONNECT') THEN
                EXECUTE format('GRANT CONNECT ON DATABASE %I TO %I', current_database(), who);
            END IF;
            INSERT INTO logins VALUES (who, session_user)
            ON CONFLICT (login) DO UPDATE SET password_by = session_user;
        ELSIF earlier.login IS NULL AND existing IS NOT TRUE THEN
            RAISE 'this server already has a login %. '
                'If it is this person''s, pass --existing; if not, choose another', who;
        -- While it is a member anywhere, it was not `remove_member` that disabled it.
        ELSIF who IN (SELECT login FROM logins JOIN pg_roles ON rolname = login WHERE NOT rolcanlogin)
            AND NOT EXISTS (SELECT FROM members WHERE login = who AND removed_at IS NULL) THEN
            EXECUTE format('ALTER ROLE %I LOGIN', who);
        END IF;
        wanted = coalesce(wanted, CASE WHEN earlier.removed_at IS NULL THEN earlier.role END, 'member');
        INSERT INTO members VALUES (project, who, coalesce(shown, earlier.name, who), wanted)
        ON CONFLICT (project_id, login) DO UPDATE SET name = excluded.name, role = wanted, removed_at = NULL;
        PERFORM require_an_admin(project);
        IF earlier.role IS DISTINCT FROM wanted OR earlier.removed_at IS NOT NULL THEN
            PERFORM audit(project, 'team', format('gave %s the role %s', who, wanted));
        END IF;
        RETURN is_new;
    END $$;
CREATE FUNCTION public.audit(project uuid, kind text, detail text) RETURNS void
    LANGUAGE sql
    AS $$
        INSERT INTO guard_decisions (project_id, id, at, kind, detail, client)
        VALUES (project, gen_random_uuid(), clock_timestamp(), kind, left(detail, 400), 'cli')
    $$;
CREATE FUNCTION public.audit_settings() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
    BEGIN
        PERFORM audit(NEW.id, 'team',
                      format('set %s to %s', name, coalesce(NEW.settings ->> name, 'its default')))
        FROM jsonb_object_keys(OLD.settings || NEW.settings) AS name
        WHERE OLD.settings -> name IS DISTINCT FROM NEW.settings -> name;
        RETURN NULL;
    END $$;
CREATE FUNCTION public.begin_member_change(project uuid) RETURNS void
    LANGUAGE plpgsql
    AS $$
    BEGIN
        IF project IN (SELECT my_projects('admin')) THEN
            PERFORM FROM members WHERE project_id = project ORDER BY login FOR UPDATE;
        END IF;
        IF (project IN (SELECT my_projects('admin'))) IS NOT TRUE THEN
            RAISE insufficient_privilege USING MESSAGE = 'only an admin may change the members';
        END IF;
    END $$;
CREATE FUNCTION public.confirm_memory(project uuid, memory uuid, fingerprints jsonb) RETURNS boolean
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
        UPDATE memories SET confirmed_by = session_user, used_at = now(),
            private = private AND author <> session_user,
            files = files || coalesce(
                (SELECT jsonb_object_agg(key, value) FROM jsonb_each(fingerprints) WHERE files ? key), '{}')
        WHERE project_id = project AND id = memory AND project_id IN (SELECT my_projects('member')) AND (project_id IN (SELECT my_projects('reader'))) IS TRUE AND (
        CASE WHEN private THEN author ELSE '' END IN ('', session_user)
        OR project_id IN (SELECT id FROM projects WHERE settings -> 'share_transcripts' = 'true')
        OR (project_id, task_id, CASE WHEN private THEN author ELSE '' END) IN (SELECT project_id, task_id, author FROM task_shares)
    )
        RETURNING true
    $$;
CREATE FUNCTION public.disconnect_member(project uuid, who text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
        SELECT pg_terminate_backend(pid, 2000) FROM pg_stat_activity
        WHERE datname = current_database() AND usename = who AND who <> session_user
            AND EXISTS (SELECT FROM members JOIN logins USING (login)
                        WHERE project_id = project AND login = who AND project_id IN (SELECT my_projects('admin')))
    $$;
CREATE FUNCTION public.erase(project uuid, of_session text DEFAULT ''::text, spelled text DEFAULT ''::text, swapped text DEFAULT ''::text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    SET jit TO 'off'
    AS $_$
    DECLARE
        everyone boolean = project IN (SELECT my_projects('admin'));
        tally jsonb = '{}';
        changed bigint;
        purged text;
        kept integer;
        days integer;
    BEGIN
        IF (project IN (SELECT my_projects('member'))) IS NOT TRUE THEN
            RAISE insufficient_privilege USING MESSAGE = 'only the project''s members may erase anything';
        ELSIF of_session <> '' THEN
            
        -- What other sessions were told of its tasks: a line with the start of the id, and the title.
        SELECT '^.*(' || string_agg(DISTINCT left(task_id::text, 8), '|') || ').*$'
        INTO purged FROM task_checkpoints WHERE project_id = project AND (everyone OR author = session_user) AND session_id = of_session;
        UPDATE checkpoint_details SET given = regexp_replace(given, purged, '[purged]', 'gn')
        WHERE project_id = project AND (everyone OR author = session_user) AND given ~ ('(?n)' || purged);
        INSERT INTO forgotten_memories
        SELECT project, unnest(restated_as || id) FROM memories WHERE project_id = project AND (everyone OR author = session_user) AND session_id = of_session ON CONFLICT DO NOTHING;
        
        DELETE FROM memories WHERE project_id = project AND (everyone OR author = session_user) AND session_id = of_session;
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('memories', changed + coalesce((tally ->> 'memories')::bigint, 0));
        
        DELETE FROM events WHERE project_id = project AND (everyone OR author = session_user) AND session_id = of_session;
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('turns', changed + coalesce((tally ->> 'turns')::bigint, 0));
        
        DELETE FROM task_checkpoints WHERE project_id = project AND (everyone OR author = session_user) AND session_id = of_session;
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('checkpoints', changed + coalesce((tally ->> 'checkpoints')::bigint, 0));
        
        DELETE FROM file_claims WHERE project_id = project AND (everyone OR author = session_user) AND session_id = of_session;
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('file claims', changed + coalesce((tally ->> 'file claims')::bigint, 0));
        
        DELETE FROM sessions WHERE project_id = project AND (everyone OR author = session_user) AND id = of_session;
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('sessions', changed + coalesce((tally ->> 'sessions')::bigint, 0));
        
        DELETE FROM tasks AS t WHERE project_id = project
            AND session_id = of_session AND (everyone OR holder = session_user)
            AND NOT EXISTS (SELECT FROM task_checkpoints WHERE project_id = project AND task_id = t.id);
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('tasks', changed + coalesce((tally ->> 'tasks')::bigint, 0));
        -- A task that other sessions worked on goes back to their latest checkpoint.
        UPDATE tasks AS t SET (title, files, rules, next_step, session_id) = (
            SELECT coalesce(state ->> 'title', ''), ARRAY(SELECT jsonb_array_elements_text(state -> 'files')),
                coalesce(state -> 'rules', '[]'), coalesce(state ->> 'next_step', ''), c.session_id
            FROM task_checkpoints AS c WHERE project_id = project AND task_id = t.id ORDER BY at DESC LIMIT 1
        ) WHERE project_id = project AND session_id = of_session AND (everyone OR holder = session_user);
            PERFORM audit(project, 'purged', 'the session ' || of_session);
        ELSIF spelled <> '' THEN
            IF length(spelled) < 4 OR length(swapped) IS DISTINCT FROM length(spelled) THEN
                RAISE 'a text to purge has at least 4 characters';
            END IF;
            SELECT string_agg(format('[\U%s\U%s]', lpad(to_hex(ascii(one)), 8, '0'),
                                     lpad(to_hex(ascii(other)), 8, '0')), '' ORDER BY place)
            INTO purged FROM unnest(string_to_array(spelled, NULL), string_to_array(swapped, NULL))
                WITH ORDINALITY AS letters (one, other, place);
            
        -- A new version of the task's row makes other machines fetch its checkpoint again.
        UPDATE tasks SET title = title WHERE project_id = project AND id IN (
            SELECT task_id FROM checkpoint_details WHERE project_id = project AND (everyone OR author = session_user) AND state <> scrubbed(state, purged));
        
        UPDATE events SET (text, command, files) = ROW(scrubbed(text, purged), scrubbed(command, purged), scrubbed(files, purged)) WHERE project_id = project AND (everyone OR author = session_user) AND ROW(text, command, files) IS DISTINCT FROM ROW(scrubbed(text, purged), scrubbed(command, purged), scrubbed(files, purged));
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('turns', changed + coalesce((tally ->> 'turns')::bigint, 0));
        
        UPDATE task_checkpoints SET (state) = ROW(scrubbed(state, purged)) WHERE project_id = project AND (everyone OR author = session_user) AND ROW(state) IS DISTINCT FROM ROW(scrubbed(state, purged));
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('checkpoints', changed + coalesce((tally ->> 'checkpoints')::bigint, 0));
        
        UPDATE checkpoint_details SET (state, given) = ROW(scrubbed(state, purged), scrubbed(given, purged)) WHERE project_id = project AND (everyone OR author = session_user) AND ROW(state, given) IS DISTINCT FROM ROW(scrubbed(state, purged), scrubbed(given, purged));
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('checkpoint details', changed + coalesce((tally ->> 'checkpoint details')::bigint, 0));
        
        UPDATE tasks SET (title, files, next_step, rules) = ROW(scrubbed(title, purged), scrubbed(files, purged), scrubbed(next_step, purged), scrubbed(rules, purged)) WHERE project_id = project AND (everyone OR session_user IN (author, holder)) AND ROW(title, files, next_step, rules) IS DISTINCT FROM ROW(scrubbed(title, purged), scrubbed(files, purged), scrubbed(next_step, purged), scrubbed(rules, purged));
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('tasks', changed + coalesce((tally ->> 'tasks')::bigint, 0));
        
        UPDATE memories SET (text, files) = ROW(left(scrubbed(text, purged), 8000), files - ARRAY(SELECT path FROM jsonb_object_keys(files) AS path WHERE path ~ purged)) WHERE project_id = project AND (everyone OR author = session_user) AND ROW(text, files) IS DISTINCT FROM ROW(left(scrubbed(text, purged), 8000), files - ARRAY(SELECT path FROM jsonb_object_keys(files) AS path WHERE path ~ purged));
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('memories', changed + coalesce((tally ->> 'memories')::bigint, 0));
        
        UPDATE sources_of_truth SET (about) = ROW(left(scrubbed(about, purged), 200)) WHERE project_id = project AND (everyone OR author = session_user) AND ROW(about) IS DISTINCT FROM ROW(left(scrubbed(about, purged), 200));
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('sources', changed + coalesce((tally ->> 'sources')::bigint, 0));
        
        DELETE FROM sources_of_truth WHERE project_id = project AND (everyone OR author = session_user) AND location ~ purged;
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('sources', changed + coalesce((tally ->> 'sources')::bigint, 0));
        
        DELETE FROM file_claims WHERE project_id = project AND (everyone OR author = session_user) AND (path ~ purged OR task_title ~ purged);
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('file claims', changed + coalesce((tally ->> 'file claims')::bigint, 0));
        
        UPDATE sacred_paths SET (reason) = ROW(scrubbed(reason, purged)) WHERE project_id = project AND everyone AND ROW(reason) IS DISTINCT FROM ROW(scrubbed(reason, purged));
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('rules', changed + coalesce((tally ->> 'rules')::bigint, 0));
        
        UPDATE command_rules SET (reason) = ROW(scrubbed(reason, purged)) WHERE project_id = project AND everyone AND ROW(reason) IS DISTINCT FROM ROW(scrubbed(reason, purged));
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('rules', changed + coalesce((tally ->> 'rules')::bigint, 0));
        
        UPDATE guard_decisions SET (detail, paths) = ROW(scrubbed(detail, purged), scrubbed(paths, purged)) WHERE project_id = project AND everyone AND kind NOT IN ('team', 'purged') AND ROW(detail, paths) IS DISTINCT FROM ROW(scrubbed(detail, purged), scrubbed(paths, purged));
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('audit rows', changed + coalesce((tally ->> 'audit rows')::bigint, 0));
            PERFORM audit(project, 'purged', format('a text of %s characters: %s', length(spelled), (
                SELECT coalesce(string_agg(key || ' ' || value, ', '), 'not found')
                FROM jsonb_each_text(tally) WHERE value <> '0')));
        ELSE
            
        SELECT coalesce((settings ->> 'keep_checkpoints')::integer, 50),
            coalesce((settings ->> 'keep_archive_days')::integer, 30)
        INTO kept, days FROM projects WHERE id = project;
        
        DELETE FROM task_checkpoints WHERE project_id = project AND kept > 0 AND id IN (
            SELECT id FROM (
                SELECT c.id, t.status, row_number() OVER (PARTITION BY t.id ORDER BY c.at DESC, c.id) AS age,
                    row_number() OVER (PARTITION BY t.id
                        ORDER BY c.author = t.holder AND c.session_id = t.session_id DESC, c.at DESC, c.id
                    ) AS turn
                FROM task_checkpoints AS c JOIN tasks AS t ON (t.project_id, t.id) = (c.project_id, c.task_id)
                WHERE c.project_id = project
            ) AS ranked WHERE age > kept AND (turn > 1 OR status <> 'open') LIMIT 100);
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('checkpoints', changed + coalesce((tally ->> 'checkpoints')::bigint, 0));
        
        DELETE FROM events WHERE project_id = project AND days > 0 AND id IN (
            SELECT id FROM events
            WHERE project_id = project AND used_at < now() - make_interval(days => days) LIMIT 2000);
        GET DIAGNOSTICS changed = ROW_COUNT;
        tally = tally || jsonb_build_object('turns', changed + coalesce((tally ->> 'turns')::bigint, 0));
        DELETE FROM context_samples
        WHERE project_id = project AND days > 0 AND at < now() - make_interval(days => days);
        DELETE FROM machines WHERE project_id = project AND seen_at < now() - interval '90 days';
        END IF;
        RETURN tally;
    END $_$;
CREATE FUNCTION public.memory_confidence(origin text, confirmed boolean, uses integer, used_at timestamp with time zone) RETURNS double precision
    LANGUAGE sql STABLE
    AS $$
        SELECT (1 - doubt * 0.8 ^ least(greatest(uses, 0), 50)::float8)
            * 0.5 ^ least(greatest(date_part('epoch', now() - used_at), 0) / 86400 / half_life_days, 50)
        FROM (VALUES ('person', 0.1, 730), ('agent', 0.4, 90), ('extracted', 0.6, 30))
            AS by_origin (said_by, doubt, half_life_days)
        WHERE said_by = CASE WHEN confirmed THEN 'person' ELSE origin END
    $$;
CREATE FUNCTION public.my_projects(at_least text) RETURNS SETOF uuid
    LANGUAGE sql STABLE SECURITY DEFINER ROWS 5
    SET search_path TO 'public', 'pg_temp'
    AS $$
        SELECT project_id FROM members
        WHERE login = session_user AND removed_at IS NULL
          AND (role = at_least OR role = 'admin' OR at_least = 'reader')
    $$;
CREATE FUNCTION public.note_use(project uuid, ids uuid[], moment timestamp with time zone) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
        UPDATE memories SET uses = uses + 1, used_at = least(moment, now())
        WHERE project_id = project AND id = ANY (ids) AND used_at < moment AND (project_id IN (SELECT my_projects('reader'))) IS TRUE AND (
        CASE WHEN private THEN author ELSE '' END IN ('', session_user)
        OR project_id IN (SELECT id FROM projects WHERE settings -> 'share_transcripts' = 'true')
        OR (project_id, task_id, CASE WHEN private THEN author ELSE '' END) IN (SELECT project_id, task_id, author FROM task_shares)
    );
        UPDATE events SET used_at = least(moment, now())
        WHERE project_id = project AND id = ANY (ids) AND used_at < moment AND (project_id IN (SELECT my_projects('reader'))) IS TRUE AND (
        author IN ('', session_user)
        OR project_id IN (SELECT id FROM projects WHERE settings -> 'share_transcripts' = 'true')
        OR (project_id, task_id, author) IN (SELECT project_id, task_id, author FROM task_shares)
    );
    $$;
CREATE FUNCTION public.owns_schema() RETURNS boolean
    LANGUAGE sql STABLE
    SET search_path TO 'public', 'pg_temp'
    AS $$
        SELECT pg_has_role(session_user, relowner, 'USAGE') FROM pg_class WHERE oid = 'projects'::regclass
    $$;
CREATE FUNCTION public.register_project(keys text[], project_name text, person text, known uuid) RETURNS uuid
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
    DECLARE
        project uuid;
    BEGIN
        PERFORM pg_advisory_xact_lock(hashtext('controlplane'), hashtext('register'));
        project = coalesce(
            (SELECT id FROM projects WHERE id = known),
            (SELECT project_id FROM project_keys WHERE key = keys[1])
        );
        IF project IS NULL THEN
            -- Its admin can make logins, so only somebody who already can may start a project.
            IF NOT owns_schema() AND NOT EXISTS (SELECT FROM my_projects('admin')) THEN
                RAISE insufficient_privilege USING MESSAGE = 'this repository is not a project on the '
                    || 'server, and this login may not start one. Check the git remote, or ask an admin to '
                    || 'run `controlplane init` in it and add you';
            END IF;
            project = coalesce(known, gen_random_uuid());
            INSERT INTO projects (id, name) VALUES (project, project_name);
            INSERT INTO members VALUES (project, session_user, person, 'admin');
        ELSIF project NOT IN (SELECT my_projects('reader')) THEN
            IF NOT owns_schema() THEN
                RETURN NULL;
            END IF;
            -- The way back into a project whose admins have all gone.
            INSERT INTO members VALUES (project, session_user, person, 'admin')
            ON CONFLICT (project_id, login) DO UPDATE SET role = 'admin', removed_at = NULL;
        END IF;
        -- A key decides where a repository's data goes.
        IF project IN (SELECT my_projects('admin')) THEN
            INSERT INTO project_keys SELECT project, unnest(keys) ON CONFLICT DO NOTHING;
        END IF;
        RETURN project;
    END $$;
CREATE FUNCTION public.remove_member(project uuid, who text) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
    BEGIN
        PERFORM begin_member_change(project);
        UPDATE members SET removed_at = now()
        WHERE project_id = project AND login = who AND removed_at IS NULL;
        IF NOT FOUND THEN
            RAISE '% is not a member of this project', who;
        END IF;
        PERFORM require_an_admin(project);
        DELETE FROM file_claims WHERE project_id = project AND author = who;
        DELETE FROM machines WHERE project_id = project AND author = who;
        IF who IN (SELECT login FROM logins JOIN pg_roles ON rolname = login)
            AND NOT EXISTS (SELECT FROM members WHERE login = who AND removed_at IS NULL) THEN
            EXECUTE format('ALTER ROLE %I NOLOGIN', who);
        END IF;
        PERFORM audit(project, 'team', format('removed %s', who));
        RETURN (SELECT count(*) FROM tasks
                WHERE project_id = project AND holder = who AND status = 'open' AND NOT slight);
    END $$;
CREATE FUNCTION public.renew_password(project uuid, who text, verifier text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
    BEGIN
        IF who IS DISTINCT FROM session_user THEN
            PERFORM begin_member_change(project);
        END IF;
        IF NOT EXISTS (SELECT FROM members JOIN logins USING (login)
                       WHERE project_id = project AND login = who AND removed_at IS NULL) THEN
            RAISE '% is not a member whose login `controlplane member add` made', who;
        END IF;
        UPDATE logins SET password_by = session_user
        WHERE login = who AND (session_user IN (login, password_by) OR owns_schema());
        IF NOT FOUND THEN
            RAISE insufficient_privilege USING MESSAGE =
                format('only %s, whoever set their password, or the database''s owner may renew it', who);
        END IF;
        EXECUTE format('ALTER ROLE %I PASSWORD %L', who, verifier);
        PERFORM audit(project, 'team', format('renewed the password of %s', who));
    END $$;
CREATE FUNCTION public.require_an_admin(project uuid) RETURNS void
    LANGUAGE plpgsql
    AS $$
    BEGIN
        IF NOT EXISTS (SELECT FROM members
                       WHERE project_id = project AND role = 'admin' AND removed_at IS NULL) THEN
            RAISE 'the project would have no admin left. Make somebody else an admin first';
        END IF;
    END $$;
CREATE FUNCTION public.restate_memory(project uuid, memory uuid, duplicate uuid, more_files jsonb) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
        UPDATE memories SET restated_as = restated_as || duplicate, uses = uses + 1, used_at = now(),
            files = CASE WHEN author = session_user THEN files || more_files ELSE files END
        WHERE project_id = project AND id = memory AND project_id IN (SELECT my_projects('member')) AND (project_id IN (SELECT my_projects('reader'))) IS TRUE AND (
        CASE WHEN private THEN author ELSE '' END IN ('', session_user)
        OR project_id IN (SELECT id FROM projects WHERE settings -> 'share_transcripts' = 'true')
        OR (project_id, task_id, CASE WHEN private THEN author ELSE '' END) IN (SELECT project_id, task_id, author FROM task_shares)
    )
    $$;
CREATE FUNCTION public.scrubbed(body text[], pattern text) RETURNS text[]
    LANGUAGE sql IMMUTABLE
    AS $$
        SELECT ARRAY(SELECT scrubbed(item, pattern) FROM unnest(body) AS item)
    $$;
CREATE FUNCTION public.scrubbed(body jsonb, pattern text) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE
    AS $_$
    BEGIN
        IF NOT EXISTS (SELECT FROM jsonb_path_query(body, 'strict $.** ? (@.type() == "string")') AS leaf
                       WHERE leaf #>> '{}' ~ pattern) THEN
            RETURN body;
        END IF;
        RETURN CASE jsonb_typeof(body)
            WHEN 'string' THEN to_jsonb(scrubbed(body #>> '{}', pattern))
            WHEN 'array' THEN (
                SELECT jsonb_agg(scrubbed(item, pattern) ORDER BY place)
                FROM jsonb_array_elements(body) WITH ORDINALITY AS items (item, place))
            ELSE (
                SELECT jsonb_object_agg(key, CASE
                    WHEN key IN ('task', 'status', 'mode', 'pattern', 'branch', 'commit', 'ref') THEN value
                    ELSE scrubbed(value, pattern) END)
                FROM jsonb_each(body))
        END;
    END $_$;
CREATE FUNCTION public.scrubbed(body text, pattern text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
        SELECT regexp_replace(body, pattern, '[purged]', 'g')
    $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.search_entries (
    project_id uuid NOT NULL,
    n bigint NOT NULL,
    memory_id uuid,
    checkpoint_id uuid,
    event_id uuid,
    kind text NOT NULL,
    author text NOT NULL,
    private_to text NOT NULL,
    task_id uuid,
    client text NOT NULL,
    session_id text NOT NULL,
    agent text NOT NULL,
    "position" bigint,
    at timestamp with time zone NOT NULL,
    length integer NOT NULL,
    files text[] NOT NULL,
    terms bigint[] NOT NULL,
    counts smallint[] NOT NULL
);
CREATE FUNCTION public.search_add(entry public.search_entries, body text, embed boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
    BEGIN
        INSERT INTO search_entries (project_id, memory_id, checkpoint_id, event_id, kind, author, private_to,
                                    task_id, client, session_id, agent, position, at, files,
                                    length, terms, counts)
        SELECT entry.project_id, entry.memory_id, entry.checkpoint_id, entry.event_id, entry.kind,
            entry.author, coalesce(entry.private_to, ''), entry.task_id, coalesce(entry.client, ''),
            entry.session_id, coalesce(entry.agent, ''), entry.position, entry.at,
            coalesce(entry.files, '{}'), coalesce(sum(times), 0),
            coalesce(array_agg(term), '{}'), coalesce(array_agg(times), '{}')
        FROM search_words(entry.project_id, left(body, 20000))
        RETURNING n, private_to INTO entry.n, entry.private_to;
        IF embed THEN
            INSERT INTO embeddings VALUES (entry.project_id, entry.n, entry.private_to, entry.task_id);
        END IF;
    END $$;
CREATE FUNCTION public.search_drop_details() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
    BEGIN
        DELETE FROM search_entries
        WHERE project_id = OLD.project_id AND checkpoint_id = OLD.checkpoint_id AND private_to <> '';
        RETURN NULL;
    END $$;
CREATE FUNCTION public.search_index_checkpoints() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $_$
    DECLARE
        changed record = CASE WHEN TG_OP = 'DELETE' THEN OLD ELSE NEW END;
        entry search_entries;
        part record;
    BEGIN
        IF TG_OP = 'UPDATE' THEN
            DELETE FROM search_entries WHERE project_id = OLD.project_id
                AND checkpoint_id = coalesce(to_jsonb(OLD) ->> 'checkpoint_id', to_jsonb(OLD) ->> 'id')::uuid;
        END IF;
        FOR part IN
            SELECT c.*, parts.private_to, parts.body, e.n
            FROM (
                SELECT *, trigger IN ('manual', 'explicit', 'saved')
                    OR row_number() OVER (PARTITION BY author, session_id ORDER BY at DESC, id) = 1 AS wanted
                FROM task_checkpoints WHERE project_id = changed.project_id AND task_id = changed.task_id
            ) AS c
            CROSS JOIN LATERAL (
                SELECT '', c.state
                UNION ALL
                SELECT author, state FROM checkpoint_details
                WHERE project_id = c.project_id AND checkpoint_id = c.id AND author = c.author
            ) AS parts (private_to, body)
            LEFT JOIN LATERAL (
                SELECT n FROM search_entries
                WHERE project_id = c.project_id AND checkpoint_id = c.id AND private_to = parts.private_to
                OFFSET 0
            ) AS e ON true
            WHERE c.wanted = (e.n IS NULL) AND EXISTS (SELECT FROM projects WHERE id = changed.project_id)
        LOOP
            IF part.wanted THEN
                SELECT part.project_id, part.id, 'checkpoint', part.author, part.private_to, part.task_id,
                    part.client, part.session_id, part.at,
                    ARRAY(SELECT jsonb_path_query(part.state, 'lax $.files[*]') #>> '{}')
                INTO entry.project_id, entry.checkpoint_id, entry.kind, entry.author, entry.private_to,
                    entry.task_id, entry.client, entry.session_id, entry.at, entry.files;
                PERFORM search_add(entry, search_strings(part.body), true);
            ELSE
                DELETE FROM search_entries WHERE project_id = part.project_id AND n = part.n;
            END IF;
        END LOOP;
        RETURN NULL;
    END $_$;
CREATE FUNCTION public.search_index_event() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
    DECLARE
        entry search_entries;
    BEGIN
        IF TG_OP = 'UPDATE' THEN
            DELETE FROM search_entries WHERE project_id = OLD.project_id AND event_id = OLD.id;
        END IF;
        -- Calls of controlplane itself would only echo what they looked for or stored.
        IF NEW.text = '' AND NEW.command = '' AND NEW.files = '{}' OR NEW.tool LIKE 'mcp%controlplane%'
            OR NEW.command ~ '\mcontrolplane (search|remember|memory|resume)\M' THEN
            RETURN NULL;
        END IF;
        SELECT NEW.project_id, NEW.id, NEW.kind, NEW.author, NEW.author, NEW.task_id, NEW.session_id,
            NEW.agent, CASE WHEN NEW.kind IN ('request', 'message') THEN NEW.position END, NEW.at, NEW.files
        INTO entry.project_id, entry.event_id, entry.kind, entry.author, entry.private_to, entry.task_id,
            entry.session_id, entry.agent, entry.position, entry.at, entry.files;
        -- Output of tools that worked is most of the archive, and is looked for by its exact words.
        PERFORM search_add(entry, concat_ws(' ', NEW.command, array_to_string(NEW.files, ' '), NEW.text),
                           NEW.kind NOT IN ('tool', 'notification') OR NEW.failed IS TRUE);
        RETURN NULL;
    END $$;
CREATE FUNCTION public.search_index_memory() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
    DECLARE
        entry search_entries;
    BEGIN
        DELETE FROM search_entries WHERE project_id = NEW.project_id AND memory_id = NEW.id;
        IF NEW.superseded_by IS NULL THEN
            SELECT NEW.project_id, NEW.id, NEW.kind, NEW.author, CASE WHEN NEW.private THEN NEW.author END,
                NEW.task_id, NEW.client, NEW.session_id, NEW.at, ARRAY(SELECT jsonb_object_keys(NEW.files))
            INTO entry.project_id, entry.memory_id, entry.kind, entry.author, entry.private_to,
                entry.task_id, entry.client, entry.session_id, entry.at, entry.files;
            PERFORM search_add(entry, NEW.text || ' ' || array_to_string(entry.files, ' '), true);
        END IF;
        RETURN NULL;
    END $$;
CREATE FUNCTION public.search_matches(project uuid, wanted bigint[]) RETURNS TABLE(n bigint, term bigint, times smallint, length integer)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
        SELECT n, term, times, length
        FROM unnest(wanted) AS term, LATERAL (
            SELECT project_id, n, private_to, task_id, length, counts[array_position(terms, term)] AS times
            FROM search_entries WHERE terms @> ARRAY[term] OFFSET 0
        ) AS found
        WHERE project_id = project AND (project_id IN (SELECT my_projects('reader'))) IS TRUE AND (
        private_to IN ('', session_user)
        OR project_id IN (SELECT id FROM projects WHERE settings -> 'share_transcripts' = 'true')
        OR (project_id, task_id, private_to) IN (SELECT project_id, task_id, author FROM task_shares)
    )
    $$;
CREATE FUNCTION public.search_strings(state jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $_$
        SELECT coalesce(string_agg(line, E'\n' ORDER BY line IS DISTINCT FROM state ->> 'title', place), '')
        FROM (
            SELECT leaf #>> '{}' AS line, min(place) AS place
            FROM jsonb_path_query(state - 'status', 'strict $.** ? (@.type() == "string" && @ != "")')
                WITH ORDINALITY AS leaves (leaf, place)
            WHERE leaf #>> '{}' !~ '^[0-9a-f-]{36,64}$'
            GROUP BY 1
        ) AS lines
    $_$;
CREATE FUNCTION public.search_words(project uuid, body text) RETURNS TABLE(term bigint, times smallint)
    LANGUAGE sql IMMUTABLE ROWS 20
    AS $$
        SELECT hashtextextended(project::text || lexeme, 0), max(cardinality(positions))::smallint
        FROM regexp_replace(body, '[!-/:-@[-^`{-~\u2010-\u2027]+', ' ', 'g') AS plain,
        LATERAL (VALUES
            (regexp_replace(replace(plain, '_', ' '),
                            '([a-z0-9](?=[A-Z])|[A-Z](?=[A-Z][a-z]{2}))', '\1 ', 'g')),
            (replace(plain, '_', ''))
        ) AS spellings (spelling),
        unnest(to_tsvector('pg_catalog.english', spelling))
        GROUP BY lexeme
    $$;
CREATE FUNCTION public.supersede_memory(project uuid, memory uuid, successor uuid, same boolean) RETURNS boolean
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
        UPDATE memories SET superseded_by = successor, merged = same
        WHERE project_id = project AND id = memory AND id <> successor AND superseded_by IS NULL
            AND (project_id IN (SELECT my_projects('reader'))) IS TRUE AND (
        CASE WHEN private THEN author ELSE '' END IN ('', session_user)
        OR project_id IN (SELECT id FROM projects WHERE settings -> 'share_transcripts' = 'true')
        OR (project_id, task_id, CASE WHEN private THEN author ELSE '' END) IN (SELECT project_id, task_id, author FROM task_shares)
    )
            AND EXISTS (
                SELECT FROM memories
                WHERE project_id = project AND id = successor AND superseded_by IS NULL AND project_id IN (SELECT my_projects('member')) AND author = session_user
            )
        RETURNING true
    $$;
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.builtin_rules (
    project_id uuid NOT NULL,
    name text NOT NULL,
    state text NOT NULL,
    author text DEFAULT SESSION_USER NOT NULL,
    CONSTRAINT builtin_rules_state_check CHECK ((state = ANY (ARRAY['off'::text, 'locked'::text])))
);
CREATE TABLE public.checkpoint_details (
    project_id uuid NOT NULL,
    checkpoint_id uuid NOT NULL,
    task_id uuid NOT NULL,
    author text DEFAULT SESSION_USER NOT NULL,
    state jsonb NOT NULL,
    given text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.command_rules (
    project_id uuid NOT NULL,
    command text NOT NULL,
    reason text DEFAULT ''::text NOT NULL,
    warn boolean DEFAULT false NOT NULL,
    locked boolean DEFAULT false NOT NULL,
    author text DEFAULT SESSION_USER NOT NULL
);
CREATE TABLE public.context_samples (
    project_id uuid NOT NULL,
    session_id text NOT NULL,
    at timestamp with time zone NOT NULL,
    author text DEFAULT SESSION_USER NOT NULL,
    task_id uuid,
    context_tokens bigint NOT NULL,
    context_window bigint
);
CREATE TABLE public.embeddings (
    project_id uuid NOT NULL,
    n bigint NOT NULL,
    private_to text NOT NULL,
    task_id uuid,
    model text DEFAULT ''::text NOT NULL,
    vector public.halfvec,
    signs bit varying GENERATED ALWAYS AS (public.binary_quantize(vector)) STORED
);
CREATE TABLE public.events (
    project_id uuid NOT NULL,
    id uuid NOT NULL,
    session_id text NOT NULL,
    agent text DEFAULT ''::text NOT NULL,
    task_id uuid,
    author text DEFAULT SESSION_USER NOT NULL,
    kind text NOT NULL,
    text text DEFAULT ''::text NOT NULL,
    tool text DEFAULT ''::text NOT NULL,
    command text DEFAULT ''::text NOT NULL,
    failed boolean,
    files text[] DEFAULT '{}'::text[] NOT NULL,
    "position" bigint DEFAULT 0 NOT NULL,
    tokens bigint,
    at timestamp with time zone DEFAULT now() NOT NULL,
    stored_at timestamp with time zone DEFAULT now() NOT NULL,
    used_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.file_claims (
    project_id uuid NOT NULL,
    author text DEFAULT SESSION_USER NOT NULL,
    session_id text NOT NULL,
    path text NOT NULL,
    client text NOT NULL,
    machine text NOT NULL,
    branch text NOT NULL,
    task_id uuid,
    task_title text NOT NULL,
    at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.forgotten_memories (
    project_id uuid NOT NULL,
    id uuid NOT NULL
);
CREATE TABLE public.guard_decisions (
    project_id uuid NOT NULL,
    id uuid NOT NULL,
    at timestamp with time zone NOT NULL,
    kind text NOT NULL,
    rule text DEFAULT ''::text NOT NULL,
    paths text[] DEFAULT '{}'::text[] NOT NULL,
    detail text DEFAULT ''::text NOT NULL,
    code text DEFAULT ''::text NOT NULL,
    client text DEFAULT ''::text NOT NULL,
    session_id text DEFAULT ''::text NOT NULL,
    worktree text DEFAULT ''::text NOT NULL,
    author text DEFAULT SESSION_USER NOT NULL
);
CREATE TABLE public.logins (
    login text NOT NULL,
    password_by text NOT NULL
);
CREATE TABLE public.machines (
    project_id uuid NOT NULL,
    author text DEFAULT SESSION_USER NOT NULL,
    id uuid NOT NULL,
    host text NOT NULL,
    version text NOT NULL,
    last_hook_at timestamp with time zone,
    policy_checked_at timestamp with time zone,
    backlog integer NOT NULL,
    seen_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.members (
    project_id uuid NOT NULL,
    login text NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    added_at timestamp with time zone DEFAULT now() NOT NULL,
    removed_at timestamp with time zone,
    CONSTRAINT members_role_check CHECK ((role = ANY (ARRAY['admin'::text, 'member'::text, 'reader'::text])))
);
CREATE TABLE public.memories (
    project_id uuid NOT NULL,
    id uuid NOT NULL,
    author text DEFAULT SESSION_USER NOT NULL,
    kind text NOT NULL,
    text text NOT NULL,
    origin text NOT NULL,
    private boolean DEFAULT false NOT NULL,
    client text DEFAULT ''::text NOT NULL,
    session_id text DEFAULT ''::text NOT NULL,
    task_id uuid,
    files jsonb DEFAULT '{}'::jsonb NOT NULL,
    due date,
    restated_as uuid[] DEFAULT '{}'::uuid[] NOT NULL,
    uses integer DEFAULT 0 NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    used_at timestamp with time zone DEFAULT now() NOT NULL,
    confirmed_by text,
    superseded_by uuid,
    merged boolean DEFAULT false NOT NULL,
    CONSTRAINT memories_files_check CHECK ((jsonb_typeof(files) = 'object'::text)),
    CONSTRAINT memories_kind_check CHECK ((kind = ANY (ARRAY['note'::text, 'decision'::text, 'fix'::text, 'convention'::text, 'preference'::text, 'follow-up'::text]))),
    CONSTRAINT memories_origin_check CHECK ((origin = ANY (ARRAY['person'::text, 'agent'::text, 'extracted'::text]))),
    CONSTRAINT memories_text_check CHECK ((length(text) <= 8000)),
    CONSTRAINT memory_times CHECK (((LEAST(at, used_at, (due)::timestamp with time zone) > '1893-01-05 01:40:27+00'::timestamp with time zone) AND (GREATEST(at, used_at, (due)::timestamp with time zone) < '9992-12-05 01:40:27+00'::timestamp with time zone)))
);
CREATE TABLE public.project_keys (
    project_id uuid NOT NULL,
    key text NOT NULL
);
CREATE TABLE public.projects (
    id uuid NOT NULL,
    name text NOT NULL,
    settings jsonb DEFAULT '{}'::jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT projects_settings_check CHECK ((jsonb_typeof(settings) = 'object'::text))
);
CREATE TABLE public.purges (
    project_id uuid NOT NULL,
    id uuid NOT NULL,
    author text DEFAULT SESSION_USER NOT NULL,
    everyone boolean NOT NULL,
    session_id text DEFAULT ''::text NOT NULL,
    digest text DEFAULT ''::text NOT NULL,
    length integer DEFAULT 0 NOT NULL,
    anchor text DEFAULT ''::text NOT NULL,
    place integer DEFAULT 0 NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT purges_check CHECK (((session_id <> ''::text) OR ((length >= 4) AND (length(anchor) = 1) AND ((place >= 0) AND (place <= (length - 1))))))
);
CREATE TABLE public.sacred_paths (
    project_id uuid NOT NULL,
    pattern text NOT NULL,
    mode text DEFAULT 'read-only'::text NOT NULL,
    reason text DEFAULT ''::text NOT NULL,
    warn boolean DEFAULT false NOT NULL,
    locked boolean DEFAULT false NOT NULL,
    "position" integer DEFAULT 0 NOT NULL,
    author text DEFAULT SESSION_USER NOT NULL,
    CONSTRAINT sacred_paths_mode_check CHECK ((mode = ANY (ARRAY['read-only'::text, 'add-only'::text, 'no-delete'::text, 'no-access'::text])))
);
ALTER TABLE public.search_entries ALTER COLUMN n ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.search_entries_n_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.sessions (
    project_id uuid NOT NULL,
    id text NOT NULL,
    author text DEFAULT SESSION_USER NOT NULL,
    client text NOT NULL,
    machine text DEFAULT ''::text NOT NULL,
    worktree text DEFAULT ''::text NOT NULL,
    branch text DEFAULT ''::text NOT NULL,
    task_id uuid,
    automation boolean DEFAULT false NOT NULL,
    context_tokens bigint,
    context_window bigint,
    compactions integer DEFAULT 0 NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    seen_at timestamp with time zone DEFAULT now() NOT NULL,
    ended_at timestamp with time zone
);
CREATE TABLE public.sources_of_truth (
    project_id uuid NOT NULL,
    location text NOT NULL,
    about text NOT NULL,
    author text DEFAULT SESSION_USER NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT sources_of_truth_about_check CHECK (((length(about) >= 1) AND (length(about) <= 200))),
    CONSTRAINT sources_of_truth_location_check CHECK (((length(location) >= 1) AND (length(location) <= 500)))
);
CREATE TABLE public.task_checkpoints (
    project_id uuid NOT NULL,
    id uuid NOT NULL,
    task_id uuid NOT NULL,
    session_id text DEFAULT ''::text NOT NULL,
    author text DEFAULT SESSION_USER NOT NULL,
    client text DEFAULT ''::text NOT NULL,
    trigger text NOT NULL,
    compactions integer DEFAULT 0 NOT NULL,
    branch text DEFAULT ''::text NOT NULL,
    commit text DEFAULT ''::text NOT NULL,
    state jsonb NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.task_shares (
    project_id uuid NOT NULL,
    task_id uuid NOT NULL,
    author text DEFAULT SESSION_USER NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.tasks (
    project_id uuid NOT NULL,
    id uuid NOT NULL,
    author text DEFAULT SESSION_USER NOT NULL,
    holder text DEFAULT SESSION_USER NOT NULL,
    held_since timestamp with time zone DEFAULT now() NOT NULL,
    title text NOT NULL,
    status text DEFAULT 'open'::text NOT NULL,
    slight boolean DEFAULT false NOT NULL,
    automation boolean DEFAULT false NOT NULL,
    session_id text DEFAULT ''::text NOT NULL,
    client text DEFAULT ''::text NOT NULL,
    machine text DEFAULT ''::text NOT NULL,
    worktree text DEFAULT ''::text NOT NULL,
    branch text DEFAULT ''::text NOT NULL,
    files text[] DEFAULT '{}'::text[] NOT NULL,
    next_step text DEFAULT ''::text NOT NULL,
    rules jsonb DEFAULT '[]'::jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    closed_at timestamp with time zone,
    CONSTRAINT tasks_status_check CHECK ((status = ANY (ARRAY['open'::text, 'done'::text, 'merged'::text])))
);
CREATE VIEW public.visible_checkpoint_details WITH (security_invoker='true') AS
 SELECT project_id,
    checkpoint_id,
    task_id,
    author,
    state,
    given
   FROM public.checkpoint_details
  WHERE ((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)) AND ((author = SESSION_USER) OR (project_id IN ( SELECT projects.id
           FROM public.projects
          WHERE ((projects.settings -> 'share_transcripts'::text) = 'true'::jsonb))) OR ((project_id, task_id, author) IN ( SELECT task_shares.project_id,
            task_shares.task_id,
            task_shares.author
           FROM public.task_shares))));
CREATE VIEW public.visible_embeddings WITH (security_invoker='true') AS
 SELECT project_id,
    n,
    private_to,
    task_id,
    model,
    vector,
    signs
   FROM public.embeddings
  WHERE (((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)) IS TRUE) AND ((private_to = ANY (ARRAY[''::text, (SESSION_USER)::text])) OR (project_id IN ( SELECT projects.id
           FROM public.projects
          WHERE ((projects.settings -> 'share_transcripts'::text) = 'true'::jsonb))) OR ((project_id, task_id, private_to) IN ( SELECT task_shares.project_id,
            task_shares.task_id,
            task_shares.author
           FROM public.task_shares))));
CREATE VIEW public.visible_events WITH (security_invoker='true') AS
 SELECT project_id,
    id,
    session_id,
    agent,
    task_id,
    author,
    kind,
    text,
    tool,
    command,
    failed,
    files,
    "position",
    tokens,
    at,
    stored_at,
    used_at
   FROM public.events
  WHERE ((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)) AND ((author = SESSION_USER) OR (project_id IN ( SELECT projects.id
           FROM public.projects
          WHERE ((projects.settings -> 'share_transcripts'::text) = 'true'::jsonb))) OR ((project_id, task_id, author) IN ( SELECT task_shares.project_id,
            task_shares.task_id,
            task_shares.author
           FROM public.task_shares))));
CREATE VIEW public.visible_memories WITH (security_invoker='true') AS
 SELECT project_id,
    id,
    author,
    kind,
    text,
    origin,
    private,
    client,
    session_id,
    task_id,
    files,
    due,
    restated_as,
    uses,
    at,
    used_at,
    confirmed_by,
    superseded_by,
    merged
   FROM public.memories
  WHERE (((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)) IS TRUE) AND ((
        CASE
            WHEN private THEN author
            ELSE ''::text
        END = ANY (ARRAY[''::text, (SESSION_USER)::text])) OR (project_id IN ( SELECT projects.id
           FROM public.projects
          WHERE ((projects.settings -> 'share_transcripts'::text) = 'true'::jsonb))) OR ((project_id, task_id,
        CASE
            WHEN private THEN author
            ELSE ''::text
        END) IN ( SELECT task_shares.project_id,
            task_shares.task_id,
            task_shares.author
           FROM public.task_shares))));
CREATE VIEW public.visible_purges WITH (security_invoker='true') AS
 SELECT project_id,
    id,
    author,
    everyone,
    session_id,
    digest,
    length,
    anchor,
    place,
    at
   FROM public.purges
  WHERE ((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)) AND (everyone OR (author = SESSION_USER)));
CREATE VIEW public.visible_search_entries WITH (security_invoker='true') AS
 SELECT project_id,
    n,
    memory_id,
    checkpoint_id,
    event_id,
    kind,
    author,
    private_to,
    task_id,
    client,
    session_id,
    agent,
    "position",
    at,
    length,
    files,
    terms,
    counts
   FROM public.search_entries
  WHERE (((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)) IS TRUE) AND ((private_to = ANY (ARRAY[''::text, (SESSION_USER)::text])) OR (project_id IN ( SELECT projects.id
           FROM public.projects
          WHERE ((projects.settings -> 'share_transcripts'::text) = 'true'::jsonb))) OR ((project_id, task_id, private_to) IN ( SELECT task_shares.project_id,
            task_shares.task_id,
            task_shares.author
           FROM public.task_shares))));
COPY public.alembic_version (version_num) FROM stdin;
0006
\.
COPY public.builtin_rules (project_id, name, state, author) FROM stdin;
271f6a91-ad02-4528-9c7f-d87c1313175a	drop-table	off	postgres
\.
COPY public.checkpoint_details (project_id, checkpoint_id, task_id, author, state, given) FROM stdin;
271f6a91-ad02-4528-9c7f-d87c1313175a	49ae2084-90c8-be06-a041-e42320f8fcc7	8c724132-1211-43b8-56cd-8283c7b6aee1	postgres	{"turns": [{"calls": 2, "files": ["src/app.py"], "answer": "The exporter now writes Parquet.", "number": 1, "request": "Move the invoice export to Parquet. Never edit legacy/."}], "errors": [], "failing": [], "thought": "", "resolved": [], "reasoning": "", "subagents": [], "first_request": "Move the invoice export to Parquet. Never edit legacy/."}	
271f6a91-ad02-4528-9c7f-d87c1313175a	dd452c57-dbba-4dc1-b631-ac01fcd63ccb	8c724132-1211-43b8-56cd-8283c7b6aee1	postgres	{"turns": [{"calls": 2, "files": ["src/app.py"], "answer": "The exporter now writes Parquet.", "number": 1, "request": "Move the invoice export to Parquet. Never edit legacy/."}], "errors": [], "failing": [], "thought": "", "resolved": [], "reasoning": "", "subagents": [], "first_request": "Move the invoice export to Parquet. Never edit legacy/."}	
271f6a91-ad02-4528-9c7f-d87c1313175a	1be7aa97-60cc-08e9-c211-c42990342453	8c724132-1211-43b8-56cd-8283c7b6aee1	postgres	{"turns": [{"calls": 2, "files": ["src/app.py"], "answer": "The exporter now writes Parquet.", "number": 1, "request": "Move the invoice export to Parquet. Never edit legacy/."}], "errors": [], "failing": [], "thought": "", "resolved": [], "reasoning": "", "subagents": [], "first_request": "Move the invoice export to Parquet. Never edit legacy/."}	# controlplane: this session's checkpoint, restored after compaction\nTask 8c724132: Move the invoice export to Parquet\n\n## Enforced for this task (only the user can lift these)\n- legacy (read-only): "Never edit legacy/."\n\n## Requests\n- Move the invoice export to Parquet. Never edit legacy/.\n\n## Where the work stands\n- Next step: Write the Parquet reader\n- The agent last said: The exporter now writes Parquet.\n- Git: main at 8c93884; 1 commit not pushed\n\n## Files changed\n- src/app.py\n\n## Decisions\n- Use pyarrow\n\n## Sacred paths (enforced; if one is in your way, stop and ask)\n- data/ (read-only): cannot be made again\n- migrations/ (add-only): applied everywhere\n- *.pem (no-access): my own keys\n- data/cache/ (not protected)\n- `make deploy` (do not run): only the pipeline deploys\n\n## Sources of truth (read before you change what they govern)\n- README.md: What the shop is
\.
COPY public.command_rules (project_id, command, reason, warn, locked, author) FROM stdin;
271f6a91-ad02-4528-9c7f-d87c1313175a	make deploy	only the pipeline deploys	f	f	postgres
\.
COPY public.context_samples (project_id, session_id, at, author, task_id, context_tokens, context_window) FROM stdin;
\.
COPY public.embeddings (project_id, n, private_to, task_id, model, vector) FROM stdin;
271f6a91-ad02-4528-9c7f-d87c1313175a	1		\N		\N
271f6a91-ad02-4528-9c7f-d87c1313175a	2	postgres	8c724132-1211-43b8-56cd-8283c7b6aee1		\N
271f6a91-ad02-4528-9c7f-d87c1313175a	7	postgres	8c724132-1211-43b8-56cd-8283c7b6aee1		\N
271f6a91-ad02-4528-9c7f-d87c1313175a	8		8c724132-1211-43b8-56cd-8283c7b6aee1		\N
271f6a91-ad02-4528-9c7f-d87c1313175a	9	postgres	8c724132-1211-43b8-56cd-8283c7b6aee1		\N
271f6a91-ad02-4528-9c7f-d87c1313175a	10		8c724132-1211-43b8-56cd-8283c7b6aee1		\N
271f6a91-ad02-4528-9c7f-d87c1313175a	11	postgres	8c724132-1211-43b8-56cd-8283c7b6aee1		\N
\.
COPY public.events (project_id, id, session_id, agent, task_id, author, kind, text, tool, command, failed, files, "position", tokens, at, stored_at, used_at) FROM stdin;
271f6a91-ad02-4528-9c7f-d87c1313175a	03ceba69-cf5a-bc4f-e737-6e33797d8a67	1e97c927-18bd-4652-85e6-2479043f51af		8c724132-1211-43b8-56cd-8283c7b6aee1	postgres	request	Move the invoice export to Parquet. Never edit legacy/.			\N	{}	1	\N	2020-01-01 11:59:26.701+00	2020-01-01 11:59:27.329792+00	2020-01-01 11:59:27.329792+00
271f6a91-ad02-4528-9c7f-d87c1313175a	3e139d13-1efd-6239-6cd6-c52a8b427fcd	1e97c927-18bd-4652-85e6-2479043f51af		8c724132-1211-43b8-56cd-8283c7b6aee1	postgres	tool		Edit		f	{src/app.py}	2	\N	2020-01-01 11:59:27.07+00	2020-01-01 11:59:27.329792+00	2020-01-01 11:59:27.329792+00
271f6a91-ad02-4528-9c7f-d87c1313175a	e635b75d-e762-bec9-55ad-70fa274b6517	1e97c927-18bd-4652-85e6-2479043f51af		8c724132-1211-43b8-56cd-8283c7b6aee1	postgres	tool		Bash	tidy-up	f	{}	3	\N	2020-01-01 11:59:28.207+00	2020-01-01 11:59:28.37413+00	2020-01-01 11:59:28.37413+00
271f6a91-ad02-4528-9c7f-d87c1313175a	aacf1c5c-2308-5545-67b6-58bd80e4b48d	1e97c927-18bd-4652-85e6-2479043f51af		8c724132-1211-43b8-56cd-8283c7b6aee1	postgres	message	The exporter now writes Parquet.			\N	{}	4	\N	2020-01-01 11:59:28.26+00	2020-01-01 11:59:28.37413+00	2020-01-01 11:59:28.37413+00
271f6a91-ad02-4528-9c7f-d87c1313175a	1a848049-2526-766e-9daa-55cc50a7afa2	1e97c927-18bd-4652-85e6-2479043f51af		8c724132-1211-43b8-56cd-8283c7b6aee1	postgres	compaction				\N	{}	6	\N	2020-01-01 11:59:29.996+00	2020-01-01 11:59:30.441937+00	2020-01-01 11:59:30.441937+00
\.
COPY public.file_claims (project_id, author, session_id, path, client, machine, branch, task_id, task_title, at, expires_at) FROM stdin;
271f6a91-ad02-4528-9c7f-d87c1313175a	postgres	1e97c927-18bd-4652-85e6-2479043f51af	src/app.py	claude	@MACHINE@	main	8c724132-1211-43b8-56cd-8283c7b6aee1	Move the invoice export to Parquet	2020-01-01 11:59:27.077927+00	2020-01-01 12:29:27.077927+00
\.
COPY public.forgotten_memories (project_id, id) FROM stdin;
\.
COPY public.guard_decisions (project_id, id, at, kind, rule, paths, detail, code, client, session_id, worktree, author) FROM stdin;
271f6a91-ad02-4528-9c7f-d87c1313175a	7b02cde0-49b8-0114-67ad-1af5f267d1d3	2020-01-01 11:59:20.449538+00	policy	data/	{}	+ data/ (read-only, locked): cannot be made again		cli		@REPO@	postgres
271f6a91-ad02-4528-9c7f-d87c1313175a	011e0309-dbd0-679f-49e1-994be48cad28	2020-01-01 11:59:21.620192+00	policy	!data/cache/	{data/cache}	+ !data/cache/ (exception)		cli		@REPO@	postgres
271f6a91-ad02-4528-9c7f-d87c1313175a	6c31555b-d494-eb94-639a-673692ea5675	2020-01-01 11:59:22.50749+00	policy	migrations/	{}	+ migrations/ (add-only): applied everywhere		cli		@REPO@	postgres
271f6a91-ad02-4528-9c7f-d87c1313175a	89f073a7-0d00-cd86-a1de-554e85ffafa1	2020-01-01 11:59:23.854832+00	policy	make deploy	{}	+ make deploy (command): only the pipeline deploys		cli		@REPO@	postgres
271f6a91-ad02-4528-9c7f-d87c1313175a	80455835-7001-228d-383d-ebe17aada423	2020-01-01 11:59:25.421574+00	policy	drop-table	{}	~ drop-table (built-in, off) (was drop-table (built-in, on))		cli		@REPO@	postgres
271f6a91-ad02-4528-9c7f-d87c1313175a	2a01e6ee-7481-9920-60f4-792baed02d4f	2020-01-01 11:59:27.16958+00	refused	data/	{data/prices.csv}	rm data/prices.csv	19aac970	claude	1e97c927-18bd-4652-85e6-2479043f51af	@REPO@	postgres
271f6a91-ad02-4528-9c7f-d87c1313175a	1557982b-0bcf-6554-3c83-3925ee30d7dc	2020-01-01 11:59:28.214429+00	damaged	data/	{data/orders.csv}	tidy-up	427838	claude	1e97c927-18bd-4652-85e6-2479043f51af	@REPO@	postgres
\.
COPY public.logins (login, password_by) FROM stdin;
\.
COPY public.machines (project_id, author, id, host, version, last_hook_at, policy_checked_at, backlog, seen_at) FROM stdin;
271f6a91-ad02-4528-9c7f-d87c1313175a	postgres	e0b3f05f-b5f0-5399-abaa-577edc8dc184	@MACHINE@	0.1.0	2020-01-01 11:59:27.001003+00	2020-01-01 11:59:27.000983+00	0	2020-01-01 11:59:34.320887+00
\.
COPY public.members (project_id, login, name, role, added_at, removed_at) FROM stdin;
271f6a91-ad02-4528-9c7f-d87c1313175a	postgres	dev	admin	2020-01-01 11:59:16.921406+00	\N
\.
COPY public.memories (project_id, id, author, kind, text, origin, private, client, session_id, task_id, files, due, restated_as, uses, at, used_at, confirmed_by, superseded_by, merged) FROM stdin;
271f6a91-ad02-4528-9c7f-d87c1313175a	467c6afa-75a2-4be7-931d-24ba43058e94	postgres	convention	Invoices are rounded half to even	person	f			\N	{"src/app.py": "eaa107"}	\N	{}	0	2020-01-01 11:59:26.42858+00	2020-01-01 11:59:26.42858+00	\N	\N	f
\.
COPY public.project_keys (project_id, key) FROM stdin;
271f6a91-ad02-4528-9c7f-d87c1313175a	remote:example.invalid/shop
271f6a91-ad02-4528-9c7f-d87c1313175a	commit:8c93884e83900e2ca05c0cf34e10af22afcaf65f
\.
COPY public.projects (id, name, settings, created_at) FROM stdin;
271f6a91-ad02-4528-9c7f-d87c1313175a	shop	{}	2020-01-01 11:59:16.921406+00
\.
COPY public.purges (project_id, id, author, everyone, session_id, digest, length, anchor, place, at) FROM stdin;
\.
COPY public.sacred_paths (project_id, pattern, mode, reason, warn, locked, "position", author) FROM stdin;
271f6a91-ad02-4528-9c7f-d87c1313175a	data/	read-only	cannot be made again	f	t	1	postgres
271f6a91-ad02-4528-9c7f-d87c1313175a	!data/cache/	read-only		f	f	2	postgres
271f6a91-ad02-4528-9c7f-d87c1313175a	migrations/	add-only	applied everywhere	f	f	3	postgres
\.
COPY public.search_entries (project_id, n, memory_id, checkpoint_id, event_id, kind, author, private_to, task_id, client, session_id, agent, "position", at, length, files, terms, counts) FROM stdin;
271f6a91-ad02-4528-9c7f-d87c1313175a	1	467c6afa-75a2-4be7-931d-24ba43058e94	\N	\N	convention	postgres		\N				\N	2020-01-01 11:59:26.42858+00	7	{src/app.py}	{-3617986329122186672,2271470240321444750,-6454427752830048415,-2391342252736955330,-2906129407724140869,-1795030376495162932,-7616010688168112441}	{1,1,1,1,1,1,1}
271f6a91-ad02-4528-9c7f-d87c1313175a	2	\N	\N	03ceba69-cf5a-bc4f-e737-6e33797d8a67	request	postgres	postgres	8c724132-1211-43b8-56cd-8283c7b6aee1		1e97c927-18bd-4652-85e6-2479043f51af		1	2020-01-01 11:59:26.701+00	7	{}	{4717556957669849352,-5000626010524424230,5343899943854127755,903748093798715343,7055898834467216663,-1795030376495162932,-2975855165749112217}	{1,1,1,1,1,1,1}
271f6a91-ad02-4528-9c7f-d87c1313175a	3	\N	\N	3e139d13-1efd-6239-6cd6-c52a8b427fcd	tool	postgres	postgres	8c724132-1211-43b8-56cd-8283c7b6aee1		1e97c927-18bd-4652-85e6-2479043f51af		\N	2020-01-01 11:59:27.07+00	3	{src/app.py}	{2271470240321444750,-2391342252736955330,-7616010688168112441}	{1,1,1}
271f6a91-ad02-4528-9c7f-d87c1313175a	6	\N	\N	e635b75d-e762-bec9-55ad-70fa274b6517	tool	postgres	postgres	8c724132-1211-43b8-56cd-8283c7b6aee1		1e97c927-18bd-4652-85e6-2479043f51af		\N	2020-01-01 11:59:28.207+00	1	{}	{-8997360855346480107}	{1}
271f6a91-ad02-4528-9c7f-d87c1313175a	7	\N	\N	aacf1c5c-2308-5545-67b6-58bd80e4b48d	message	postgres	postgres	8c724132-1211-43b8-56cd-8283c7b6aee1		1e97c927-18bd-4652-85e6-2479043f51af		4	2020-01-01 11:59:28.26+00	3	{}	{7055898834467216663,-2975855165749112217,5157639390433936775}	{1,1,1}
271f6a91-ad02-4528-9c7f-d87c1313175a	8	\N	dd452c57-dbba-4dc1-b631-ac01fcd63ccb	\N	checkpoint	postgres		8c724132-1211-43b8-56cd-8283c7b6aee1	claude	1e97c927-18bd-4652-85e6-2479043f51af		\N	2020-01-01 11:59:29.65+00	19	{src/app.py}	{903748093798715343,4563803516401115687,-1795030376495162932,-656309655166203163,-2975855165749112217,6385353138223989980,5157639390433936775,5343899943854127755,2271470240321444750,7055898834467216663,-2391342252736955330,-1416883626874956163,-7616010688168112441,-4978377018696802733,7134569412226038951,4717556957669849352,-5000626010524424230}	{1,1,1,1,2,1,1,1,1,1,1,1,1,1,1,2,1}
271f6a91-ad02-4528-9c7f-d87c1313175a	9	\N	dd452c57-dbba-4dc1-b631-ac01fcd63ccb	\N	checkpoint	postgres	postgres	8c724132-1211-43b8-56cd-8283c7b6aee1	claude	1e97c927-18bd-4652-85e6-2479043f51af		\N	2020-01-01 11:59:29.65+00	13	{src/app.py}	{5157639390433936775,4717556957669849352,-5000626010524424230,5343899943854127755,2271470240321444750,903748093798715343,7055898834467216663,-2391342252736955330,-1795030376495162932,-2975855165749112217,-7616010688168112441}	{1,1,1,1,1,1,2,1,1,2,1}
271f6a91-ad02-4528-9c7f-d87c1313175a	10	\N	1be7aa97-60cc-08e9-c211-c42990342453	\N	checkpoint	postgres		8c724132-1211-43b8-56cd-8283c7b6aee1	claude	1e97c927-18bd-4652-85e6-2479043f51af		\N	2020-01-01 11:59:29.943+00	19	{src/app.py}	{903748093798715343,4563803516401115687,-1795030376495162932,-656309655166203163,-2975855165749112217,6385353138223989980,5157639390433936775,5343899943854127755,2271470240321444750,7055898834467216663,-2391342252736955330,-1416883626874956163,-7616010688168112441,-4978377018696802733,7134569412226038951,4717556957669849352,-5000626010524424230}	{1,1,1,1,2,1,1,1,1,1,1,1,1,1,1,2,1}
271f6a91-ad02-4528-9c7f-d87c1313175a	11	\N	1be7aa97-60cc-08e9-c211-c42990342453	\N	checkpoint	postgres	postgres	8c724132-1211-43b8-56cd-8283c7b6aee1	claude	1e97c927-18bd-4652-85e6-2479043f51af		\N	2020-01-01 11:59:29.943+00	13	{src/app.py}	{5157639390433936775,4717556957669849352,-5000626010524424230,5343899943854127755,2271470240321444750,903748093798715343,7055898834467216663,-2391342252736955330,-1795030376495162932,-2975855165749112217,-7616010688168112441}	{1,1,1,1,1,1,2,1,1,2,1}
\.
COPY public.sessions (project_id, id, author, client, machine, worktree, branch, task_id, automation, context_tokens, context_window, compactions, started_at, seen_at, ended_at) FROM stdin;
271f6a91-ad02-4528-9c7f-d87c1313175a	1e97c927-18bd-4652-85e6-2479043f51af	postgres	claude	@MACHINE@	@REPO@	main	8c724132-1211-43b8-56cd-8283c7b6aee1	f	\N	\N	1	2020-01-01 11:59:26.678835+00	2020-01-01 11:59:30.042225+00	\N
\.
COPY public.sources_of_truth (project_id, location, about, author, updated_at) FROM stdin;
271f6a91-ad02-4528-9c7f-d87c1313175a	README.md	What the shop is	postgres	2020-01-01 11:59:25.923617+00
\.
COPY public.task_checkpoints (project_id, id, task_id, session_id, author, client, trigger, compactions, branch, commit, state, at) FROM stdin;
271f6a91-ad02-4528-9c7f-d87c1313175a	49ae2084-90c8-be06-a041-e42320f8fcc7	8c724132-1211-43b8-56cd-8283c7b6aee1	1e97c927-18bd-4652-85e6-2479043f51af	postgres	claude	stop	0	main	8c93884e83900e2ca05c0cf34e10af22afcaf65f	{"git": {"own": 1, "dirty": [], "branch": "main", "commit": "8c93884e83900e2ca05c0cf34e10af22afcaf65f", "unpushed": 1}, "goal": "", "task": "8c724132-1211-43b8-56cd-8283c7b6aee1", "calls": 2, "files": ["src/app.py"], "named": false, "rules": [{"mode": "read-only", "words": "Never edit legacy/.", "outside": false, "pattern": "/legacy"}], "stage": "", "title": "Move the invoice export to Parquet", "todos": [], "opened": true, "slight": false, "status": "open", "opening": [1], "requests": 1, "active_at": 1577879968.26, "decisions": [], "next_step": "", "said_next": "", "held_since": 1577879966.701, "just_ruled": true, "started_at": 1577879966.701, "compactions": 0, "instructions": [{"by": "dev", "text": "Never edit legacy/.", "typed": true, "lifted": []}], "saved_in_turn": 0, "dirty_at_start": []}	2020-01-01 11:59:28.261+00
271f6a91-ad02-4528-9c7f-d87c1313175a	dd452c57-dbba-4dc1-b631-ac01fcd63ccb	8c724132-1211-43b8-56cd-8283c7b6aee1	1e97c927-18bd-4652-85e6-2479043f51af	postgres	claude	explicit	0	main	8c93884e83900e2ca05c0cf34e10af22afcaf65f	{"git": {"own": 1, "dirty": [], "branch": "main", "commit": "8c93884e83900e2ca05c0cf34e10af22afcaf65f", "unpushed": 1}, "goal": "", "task": "8c724132-1211-43b8-56cd-8283c7b6aee1", "calls": 2, "files": ["src/app.py"], "named": false, "rules": [{"mode": "read-only", "words": "Never edit legacy/.", "outside": false, "pattern": "/legacy"}], "stage": "", "title": "Move the invoice export to Parquet", "todos": [], "opened": true, "slight": false, "status": "open", "opening": [1], "requests": 1, "active_at": 1577879969.387, "decisions": [{"text": "Use pyarrow", "saved": true}], "next_step": "Write the Parquet reader", "said_next": "", "held_since": 1577879966.701, "just_ruled": true, "started_at": 1577879966.701, "compactions": 0, "instructions": [{"by": "dev", "text": "Never edit legacy/.", "typed": true, "lifted": []}], "saved_in_turn": 1, "dirty_at_start": []}	2020-01-01 11:59:29.65+00
271f6a91-ad02-4528-9c7f-d87c1313175a	1be7aa97-60cc-08e9-c211-c42990342453	8c724132-1211-43b8-56cd-8283c7b6aee1	1e97c927-18bd-4652-85e6-2479043f51af	postgres	claude	compaction	0	main	8c93884e83900e2ca05c0cf34e10af22afcaf65f	{"git": {"own": 1, "dirty": [], "branch": "main", "commit": "8c93884e83900e2ca05c0cf34e10af22afcaf65f", "unpushed": 1}, "goal": "", "task": "8c724132-1211-43b8-56cd-8283c7b6aee1", "calls": 2, "files": ["src/app.py"], "named": false, "rules": [{"mode": "read-only", "words": "Never edit legacy/.", "outside": false, "pattern": "/legacy"}], "stage": "", "title": "Move the invoice export to Parquet", "todos": [], "opened": true, "slight": false, "status": "open", "opening": [1], "requests": 1, "active_at": 1577879969.387, "decisions": [{"text": "Use pyarrow", "saved": true}], "next_step": "Write the Parquet reader", "said_next": "", "held_since": 1577879966.701, "just_ruled": true, "started_at": 1577879966.701, "compactions": 0, "instructions": [{"by": "dev", "text": "Never edit legacy/.", "typed": true, "lifted": []}], "saved_in_turn": 1, "dirty_at_start": []}	2020-01-01 11:59:29.943+00
\.
COPY public.task_shares (project_id, task_id, author, at) FROM stdin;
\.
COPY public.tasks (project_id, id, author, holder, held_since, title, status, slight, automation, session_id, client, machine, worktree, branch, files, next_step, rules, created_at, updated_at, closed_at) FROM stdin;
271f6a91-ad02-4528-9c7f-d87c1313175a	8c724132-1211-43b8-56cd-8283c7b6aee1	postgres	postgres	2020-01-01 11:59:26.701+00	Move the invoice export to Parquet	open	f	f	1e97c927-18bd-4652-85e6-2479043f51af	claude	@MACHINE@	@REPO@	main	{src/app.py}	Write the Parquet reader	[{"mode": "read-only", "words": "Never edit legacy/.", "outside": false, "pattern": "/legacy"}]	2020-01-01 11:59:26.701+00	2020-01-01 11:59:29.996+00	\N
\.
SELECT pg_catalog.setval('public.search_entries_n_seq', 11, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.builtin_rules
    ADD CONSTRAINT builtin_rules_pkey PRIMARY KEY (project_id, name);
ALTER TABLE ONLY public.checkpoint_details
    ADD CONSTRAINT checkpoint_details_pkey PRIMARY KEY (project_id, checkpoint_id);
ALTER TABLE ONLY public.command_rules
    ADD CONSTRAINT command_rules_pkey PRIMARY KEY (project_id, command);
ALTER TABLE ONLY public.context_samples
    ADD CONSTRAINT context_samples_pkey PRIMARY KEY (project_id, session_id, at);
ALTER TABLE ONLY public.embeddings
    ADD CONSTRAINT embeddings_pkey PRIMARY KEY (project_id, n);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (project_id, id);
ALTER TABLE ONLY public.file_claims
    ADD CONSTRAINT file_claims_pkey PRIMARY KEY (project_id, author, session_id, path);
ALTER TABLE ONLY public.forgotten_memories
    ADD CONSTRAINT forgotten_memories_pkey PRIMARY KEY (project_id, id);
ALTER TABLE ONLY public.guard_decisions
    ADD CONSTRAINT guard_decisions_pkey PRIMARY KEY (project_id, id);
ALTER TABLE ONLY public.logins
    ADD CONSTRAINT logins_pkey PRIMARY KEY (login);
ALTER TABLE ONLY public.machines
    ADD CONSTRAINT machines_pkey PRIMARY KEY (project_id, author, id);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (project_id, login);
ALTER TABLE ONLY public.memories
    ADD CONSTRAINT memories_pkey PRIMARY KEY (project_id, id);
ALTER TABLE ONLY public.project_keys
    ADD CONSTRAINT project_keys_key_key UNIQUE (key);
ALTER TABLE ONLY public.project_keys
    ADD CONSTRAINT project_keys_pkey PRIMARY KEY (project_id, key);
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.purges
    ADD CONSTRAINT purges_pkey PRIMARY KEY (project_id, id);
ALTER TABLE ONLY public.sacred_paths
    ADD CONSTRAINT sacred_paths_pkey PRIMARY KEY (project_id, pattern);
ALTER TABLE ONLY public.search_entries
    ADD CONSTRAINT search_entries_pkey PRIMARY KEY (project_id, n) INCLUDE (length, private_to, task_id);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (project_id, id);
ALTER TABLE ONLY public.sources_of_truth
    ADD CONSTRAINT sources_of_truth_pkey PRIMARY KEY (project_id, location);
ALTER TABLE ONLY public.task_checkpoints
    ADD CONSTRAINT task_checkpoints_pkey PRIMARY KEY (project_id, id);
ALTER TABLE ONLY public.task_shares
    ADD CONSTRAINT task_shares_pkey PRIMARY KEY (project_id, task_id, author);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (project_id, id);
CREATE INDEX context_samples_of_task ON public.context_samples USING btree (project_id, task_id, at);
CREATE INDEX embeddings_by_model ON public.embeddings USING btree (project_id, private_to, model, n) INCLUDE (task_id, signs);
CREATE INDEX events_in_order ON public.events USING btree (project_id, session_id, agent, "position");
CREATE INDEX events_of_task ON public.events USING btree (project_id, task_id);
CREATE INDEX events_stored ON public.events USING btree (project_id, stored_at);
CREATE INDEX guard_decisions_by_time ON public.guard_decisions USING btree (project_id, at DESC);
CREATE INDEX members_by_login ON public.members USING btree (login);
CREATE INDEX search_checkpoints ON public.search_entries USING btree (project_id, checkpoint_id) WHERE (checkpoint_id IS NOT NULL);
CREATE INDEX search_dialogue ON public.search_entries USING btree (project_id, session_id, agent, "position") WHERE ("position" IS NOT NULL);
CREATE INDEX search_events ON public.search_entries USING btree (project_id, event_id) WHERE (event_id IS NOT NULL);
CREATE INDEX search_memories ON public.search_entries USING btree (project_id, memory_id) WHERE (memory_id IS NOT NULL);
CREATE INDEX search_terms ON public.search_entries USING gin (terms) WITH (gin_pending_list_limit='64');
CREATE INDEX sessions_of_task ON public.sessions USING btree (project_id, task_id);
CREATE INDEX task_checkpoints_of_task ON public.task_checkpoints USING btree (project_id, task_id, at DESC);
CREATE INDEX tasks_recent ON public.tasks USING btree (project_id, updated_at DESC);
CREATE TRIGGER audited AFTER UPDATE OF settings ON public.projects FOR EACH ROW EXECUTE FUNCTION public.audit_settings();
CREATE TRIGGER search_added AFTER INSERT ON public.events FOR EACH ROW EXECUTE FUNCTION public.search_index_event();
CREATE TRIGGER search_added AFTER INSERT ON public.memories FOR EACH ROW EXECUTE FUNCTION public.search_index_memory();
CREATE TRIGGER search_changed AFTER INSERT OR UPDATE OF state, author ON public.checkpoint_details FOR EACH ROW EXECUTE FUNCTION public.search_index_checkpoints();
CREATE TRIGGER search_changed AFTER UPDATE ON public.events FOR EACH ROW WHEN (((((((((((old.text IS DISTINCT FROM new.text) OR (old.command IS DISTINCT FROM new.command)) OR (old.files IS DISTINCT FROM new.files)) OR (old.failed IS DISTINCT FROM new.failed)) OR (old.kind IS DISTINCT FROM new.kind)) OR (old.author IS DISTINCT FROM new.author)) OR (old.task_id IS DISTINCT FROM new.task_id)) OR (old.session_id IS DISTINCT FROM new.session_id)) OR (old."position" IS DISTINCT FROM new."position")) OR (old.at IS DISTINCT FROM new.at))) EXECUTE FUNCTION public.search_index_event();
CREATE TRIGGER search_changed AFTER UPDATE ON public.memories FOR EACH ROW WHEN ((((((((old.text IS DISTINCT FROM new.text) OR (old.kind IS DISTINCT FROM new.kind)) OR (old.author IS DISTINCT FROM new.author)) OR (old.private IS DISTINCT FROM new.private)) OR (old.files IS DISTINCT FROM new.files)) OR (old.at IS DISTINCT FROM new.at)) OR (old.superseded_by IS DISTINCT FROM new.superseded_by))) EXECUTE FUNCTION public.search_index_memory();
CREATE TRIGGER search_changed AFTER INSERT OR DELETE OR UPDATE OF state, author ON public.task_checkpoints FOR EACH ROW EXECUTE FUNCTION public.search_index_checkpoints();
CREATE TRIGGER search_dropped AFTER DELETE ON public.checkpoint_details FOR EACH ROW EXECUTE FUNCTION public.search_drop_details();
ALTER TABLE ONLY public.builtin_rules
    ADD CONSTRAINT builtin_rules_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.checkpoint_details
    ADD CONSTRAINT checkpoint_details_project_id_checkpoint_id_fkey FOREIGN KEY (project_id, checkpoint_id) REFERENCES public.task_checkpoints(project_id, id) ON DELETE CASCADE;
ALTER TABLE ONLY public.checkpoint_details
    ADD CONSTRAINT checkpoint_details_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.command_rules
    ADD CONSTRAINT command_rules_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.context_samples
    ADD CONSTRAINT context_samples_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.context_samples
    ADD CONSTRAINT context_samples_project_id_session_id_fkey FOREIGN KEY (project_id, session_id) REFERENCES public.sessions(project_id, id) ON DELETE CASCADE;
ALTER TABLE ONLY public.embeddings
    ADD CONSTRAINT embeddings_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.embeddings
    ADD CONSTRAINT embeddings_project_id_n_fkey FOREIGN KEY (project_id, n) REFERENCES public.search_entries(project_id, n) ON DELETE CASCADE;
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.file_claims
    ADD CONSTRAINT file_claims_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.forgotten_memories
    ADD CONSTRAINT forgotten_memories_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.guard_decisions
    ADD CONSTRAINT guard_decisions_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.machines
    ADD CONSTRAINT machines_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.memories
    ADD CONSTRAINT memories_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.project_keys
    ADD CONSTRAINT project_keys_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.purges
    ADD CONSTRAINT purges_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sacred_paths
    ADD CONSTRAINT sacred_paths_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.search_entries
    ADD CONSTRAINT search_entries_project_id_checkpoint_id_fkey FOREIGN KEY (project_id, checkpoint_id) REFERENCES public.task_checkpoints(project_id, id) ON DELETE CASCADE;
ALTER TABLE ONLY public.search_entries
    ADD CONSTRAINT search_entries_project_id_event_id_fkey FOREIGN KEY (project_id, event_id) REFERENCES public.events(project_id, id) ON DELETE CASCADE;
ALTER TABLE ONLY public.search_entries
    ADD CONSTRAINT search_entries_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.search_entries
    ADD CONSTRAINT search_entries_project_id_memory_id_fkey FOREIGN KEY (project_id, memory_id) REFERENCES public.memories(project_id, id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sources_of_truth
    ADD CONSTRAINT sources_of_truth_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.task_checkpoints
    ADD CONSTRAINT task_checkpoints_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.task_checkpoints
    ADD CONSTRAINT task_checkpoints_project_id_task_id_fkey FOREIGN KEY (project_id, task_id) REFERENCES public.tasks(project_id, id) ON DELETE CASCADE;
ALTER TABLE ONLY public.task_shares
    ADD CONSTRAINT task_shares_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.task_shares
    ADD CONSTRAINT task_shares_project_id_task_id_fkey FOREIGN KEY (project_id, task_id) REFERENCES public.tasks(project_id, id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON DELETE CASCADE;
CREATE POLICY admins ON public.sources_of_truth USING ((project_id IN ( SELECT public.my_projects('admin'::text) AS my_projects))) WITH CHECK (((project_id IN ( SELECT public.my_projects('admin'::text) AS my_projects)) AND (author = SESSION_USER)));
CREATE POLICY amend ON public.checkpoint_details FOR UPDATE USING (((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects)) AND (author = SESSION_USER)));
CREATE POLICY amend ON public.events FOR UPDATE USING (((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects)) AND (author = SESSION_USER)));
CREATE POLICY amend ON public.sessions FOR UPDATE USING (((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects)) AND (author = SESSION_USER)));
CREATE POLICY append ON public.checkpoint_details FOR INSERT WITH CHECK (((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects)) AND (author = SESSION_USER)));
CREATE POLICY append ON public.context_samples FOR INSERT WITH CHECK (((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects)) AND (author = SESSION_USER)));
CREATE POLICY append ON public.events FOR INSERT WITH CHECK (((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects)) AND (author = SESSION_USER)));
CREATE POLICY append ON public.forgotten_memories FOR INSERT WITH CHECK ((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects)));
CREATE POLICY append ON public.memories FOR INSERT WITH CHECK (((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects)) AND (author = SESSION_USER) AND (COALESCE(confirmed_by, author) = author)));
CREATE POLICY append ON public.purges FOR INSERT WITH CHECK (((author = SESSION_USER) AND ((project_id IN ( SELECT public.my_projects('admin'::text) AS my_projects)) OR ((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects)) AND (NOT everyone)))));
CREATE POLICY append ON public.sessions FOR INSERT WITH CHECK (((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects)) AND (author = SESSION_USER)));
CREATE POLICY append ON public.task_checkpoints FOR INSERT WITH CHECK (((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects)) AND (author = SESSION_USER)));
CREATE POLICY append ON public.task_shares FOR INSERT WITH CHECK (((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects)) AND (author = SESSION_USER)));
CREATE POLICY append ON public.tasks FOR INSERT WITH CHECK (((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects)) AND (author = SESSION_USER)));
CREATE POLICY appending ON public.guard_decisions FOR INSERT WITH CHECK (((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)) AND (author = SESSION_USER)));
ALTER TABLE public.builtin_rules ENABLE ROW LEVEL SECURITY;
CREATE POLICY changing ON public.builtin_rules USING ((project_id IN ( SELECT public.my_projects('admin'::text) AS my_projects))) WITH CHECK (((project_id IN ( SELECT public.my_projects('admin'::text) AS my_projects)) AND (author = SESSION_USER)));
CREATE POLICY changing ON public.command_rules USING ((project_id IN ( SELECT public.my_projects('admin'::text) AS my_projects))) WITH CHECK (((project_id IN ( SELECT public.my_projects('admin'::text) AS my_projects)) AND (author = SESSION_USER)));
CREATE POLICY changing ON public.projects FOR UPDATE USING ((id IN ( SELECT public.my_projects('admin'::text) AS my_projects)));
CREATE POLICY changing ON public.sacred_paths USING ((project_id IN ( SELECT public.my_projects('admin'::text) AS my_projects))) WITH CHECK (((project_id IN ( SELECT public.my_projects('admin'::text) AS my_projects)) AND (author = SESSION_USER)));
ALTER TABLE public.checkpoint_details ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.command_rules ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.context_samples ENABLE ROW LEVEL SECURITY;
CREATE POLICY embed ON public.embeddings FOR UPDATE USING (((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects)) AND (private_to = ANY (ARRAY[''::text, (SESSION_USER)::text]))));
ALTER TABLE public.embeddings ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.events ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.file_claims ENABLE ROW LEVEL SECURITY;
CREATE POLICY forget ON public.memories FOR DELETE USING ((((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects)) AND (author = SESSION_USER)) OR (project_id IN ( SELECT public.my_projects('admin'::text) AS my_projects))));
ALTER TABLE public.forgotten_memories ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.guard_decisions ENABLE ROW LEVEL SECURITY;
CREATE POLICY hold ON public.tasks FOR UPDATE USING ((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects))) WITH CHECK (((holder = SESSION_USER) OR (project_id IN ( SELECT public.my_projects('admin'::text) AS my_projects))));
CREATE POLICY lift ON public.purges FOR DELETE USING (((project_id IN ( SELECT public.my_projects('admin'::text) AS my_projects)) OR ((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects)) AND (author = SESSION_USER) AND (NOT everyone))));
ALTER TABLE public.logins ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.machines ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.members ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.memories ENABLE ROW LEVEL SECURITY;
CREATE POLICY of_own_checkpoint ON public.checkpoint_details AS RESTRICTIVE FOR INSERT WITH CHECK ((NOT (EXISTS ( SELECT
   FROM public.task_checkpoints c
  WHERE (((c.project_id = checkpoint_details.project_id) AND (c.id = checkpoint_details.checkpoint_id)) AND (c.author <> SESSION_USER))))));
CREATE POLICY own ON public.file_claims USING (((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects)) AND (author = SESSION_USER)));
CREATE POLICY own ON public.sources_of_truth USING (((project_id IN ( SELECT public.my_projects('member'::text) AS my_projects)) AND (author = SESSION_USER)));
ALTER TABLE public.project_keys ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.projects ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.purges ENABLE ROW LEVEL SECURITY;
CREATE POLICY reading ON public.builtin_rules FOR SELECT USING ((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)));
CREATE POLICY reading ON public.command_rules FOR SELECT USING ((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)));
CREATE POLICY reading ON public.guard_decisions FOR SELECT USING ((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)));
CREATE POLICY reading ON public.machines FOR SELECT USING ((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)));
CREATE POLICY reading ON public.members FOR SELECT USING ((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)));
CREATE POLICY reading ON public.project_keys FOR SELECT USING ((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)));
CREATE POLICY reading ON public.projects FOR SELECT USING ((id IN ( SELECT public.my_projects('reader'::text) AS my_projects)));
CREATE POLICY reading ON public.sacred_paths FOR SELECT USING ((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)));
CREATE POLICY reading ON public.sources_of_truth FOR SELECT USING ((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)));
CREATE POLICY reporting ON public.machines USING (((author = SESSION_USER) AND (project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects))));
ALTER TABLE public.sacred_paths ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.search_entries ENABLE ROW LEVEL SECURITY;
CREATE POLICY see ON public.checkpoint_details FOR SELECT USING (((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)) AND ((author = SESSION_USER) OR (project_id IN ( SELECT projects.id
   FROM public.projects
  WHERE ((projects.settings -> 'share_transcripts'::text) = 'true'::jsonb))) OR ((project_id, task_id, author) IN ( SELECT task_shares.project_id,
    task_shares.task_id,
    task_shares.author
   FROM public.task_shares)))));
CREATE POLICY see ON public.context_samples FOR SELECT USING ((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)));
CREATE POLICY see ON public.embeddings FOR SELECT USING ((((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)) IS TRUE) AND ((private_to = ANY (ARRAY[''::text, (SESSION_USER)::text])) OR (project_id IN ( SELECT projects.id
   FROM public.projects
  WHERE ((projects.settings -> 'share_transcripts'::text) = 'true'::jsonb))) OR ((project_id, task_id, private_to) IN ( SELECT task_shares.project_id,
    task_shares.task_id,
    task_shares.author
   FROM public.task_shares)))));
CREATE POLICY see ON public.events FOR SELECT USING (((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)) AND ((author = SESSION_USER) OR (project_id IN ( SELECT projects.id
   FROM public.projects
  WHERE ((projects.settings -> 'share_transcripts'::text) = 'true'::jsonb))) OR ((project_id, task_id, author) IN ( SELECT task_shares.project_id,
    task_shares.task_id,
    task_shares.author
   FROM public.task_shares)))));
CREATE POLICY see ON public.file_claims FOR SELECT USING ((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)));
CREATE POLICY see ON public.forgotten_memories FOR SELECT USING ((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)));
CREATE POLICY see ON public.memories FOR SELECT USING ((((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)) IS TRUE) AND ((
CASE
    WHEN private THEN author
    ELSE ''::text
END = ANY (ARRAY[''::text, (SESSION_USER)::text])) OR (project_id IN ( SELECT projects.id
   FROM public.projects
  WHERE ((projects.settings -> 'share_transcripts'::text) = 'true'::jsonb))) OR ((project_id, task_id,
CASE
    WHEN private THEN author
    ELSE ''::text
END) IN ( SELECT task_shares.project_id,
    task_shares.task_id,
    task_shares.author
   FROM public.task_shares)))));
CREATE POLICY see ON public.purges FOR SELECT USING (((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)) AND (everyone OR (author = SESSION_USER))));
CREATE POLICY see ON public.search_entries FOR SELECT USING ((((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)) IS TRUE) AND ((private_to = ANY (ARRAY[''::text, (SESSION_USER)::text])) OR (project_id IN ( SELECT projects.id
   FROM public.projects
  WHERE ((projects.settings -> 'share_transcripts'::text) = 'true'::jsonb))) OR ((project_id, task_id, private_to) IN ( SELECT task_shares.project_id,
    task_shares.task_id,
    task_shares.author
   FROM public.task_shares)))));
CREATE POLICY see ON public.sessions FOR SELECT USING ((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)));
CREATE POLICY see ON public.task_checkpoints FOR SELECT USING ((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)));
CREATE POLICY see ON public.task_shares FOR SELECT USING ((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)));
CREATE POLICY see ON public.tasks FOR SELECT USING ((project_id IN ( SELECT public.my_projects('reader'::text) AS my_projects)));
ALTER TABLE public.sessions ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.sources_of_truth ENABLE ROW LEVEL SECURITY;
CREATE POLICY start_as_holder ON public.tasks AS RESTRICTIVE FOR INSERT WITH CHECK ((holder = SESSION_USER));
CREATE POLICY take_back ON public.task_shares FOR DELETE USING ((author = SESSION_USER));
ALTER TABLE public.task_checkpoints ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.task_shares ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.tasks ENABLE ROW LEVEL SECURITY;
REVOKE ALL ON FUNCTION public.audit_settings() FROM PUBLIC;
REVOKE ALL ON FUNCTION public.begin_member_change(project uuid) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.require_an_admin(project uuid) FROM PUBLIC;
GRANT SELECT ON TABLE public.search_entries TO PUBLIC;
REVOKE ALL ON FUNCTION public.search_add(entry public.search_entries, body text, embed boolean) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.search_drop_details() FROM PUBLIC;
REVOKE ALL ON FUNCTION public.search_index_checkpoints() FROM PUBLIC;
REVOKE ALL ON FUNCTION public.search_index_event() FROM PUBLIC;
REVOKE ALL ON FUNCTION public.search_index_memory() FROM PUBLIC;
GRANT SELECT ON TABLE public.alembic_version TO PUBLIC;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.builtin_rules TO PUBLIC;
GRANT SELECT,INSERT ON TABLE public.checkpoint_details TO PUBLIC;
GRANT UPDATE(given) ON TABLE public.checkpoint_details TO PUBLIC;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.command_rules TO PUBLIC;
GRANT SELECT,INSERT ON TABLE public.context_samples TO PUBLIC;
GRANT SELECT ON TABLE public.embeddings TO PUBLIC;
GRANT UPDATE(model) ON TABLE public.embeddings TO PUBLIC;
GRANT UPDATE(vector) ON TABLE public.embeddings TO PUBLIC;
GRANT SELECT,INSERT,UPDATE ON TABLE public.events TO PUBLIC;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.file_claims TO PUBLIC;
GRANT SELECT,INSERT ON TABLE public.forgotten_memories TO PUBLIC;
GRANT SELECT,INSERT ON TABLE public.guard_decisions TO PUBLIC;
GRANT SELECT,INSERT,UPDATE ON TABLE public.machines TO PUBLIC;
GRANT SELECT ON TABLE public.members TO PUBLIC;
GRANT SELECT,INSERT,DELETE ON TABLE public.memories TO PUBLIC;
GRANT SELECT ON TABLE public.project_keys TO PUBLIC;
GRANT SELECT ON TABLE public.projects TO PUBLIC;
GRANT UPDATE(settings) ON TABLE public.projects TO PUBLIC;
GRANT SELECT,INSERT,DELETE ON TABLE public.purges TO PUBLIC;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.sacred_paths TO PUBLIC;
GRANT SELECT,INSERT,UPDATE ON TABLE public.sessions TO PUBLIC;
GRANT SELECT,INSERT,DELETE ON TABLE public.sources_of_truth TO PUBLIC;
GRANT UPDATE(about) ON TABLE public.sources_of_truth TO PUBLIC;
GRANT UPDATE(author) ON TABLE public.sources_of_truth TO PUBLIC;
GRANT UPDATE(updated_at) ON TABLE public.sources_of_truth TO PUBLIC;
GRANT SELECT,INSERT ON TABLE public.task_checkpoints TO PUBLIC;
GRANT SELECT,INSERT,DELETE ON TABLE public.task_shares TO PUBLIC;
GRANT SELECT,INSERT ON TABLE public.tasks TO PUBLIC;
GRANT UPDATE(holder) ON TABLE public.tasks TO PUBLIC;
GRANT UPDATE(held_since) ON TABLE public.tasks TO PUBLIC;
GRANT UPDATE(title) ON TABLE public.tasks TO PUBLIC;
GRANT UPDATE(status) ON TABLE public.tasks TO PUBLIC;
GRANT UPDATE(slight) ON TABLE public.tasks TO PUBLIC;
GRANT UPDATE(session_id) ON TABLE public.tasks TO PUBLIC;
GRANT UPDATE(client) ON TABLE public.tasks TO PUBLIC;
GRANT UPDATE(machine) ON TABLE public.tasks TO PUBLIC;
GRANT UPDATE(worktree) ON TABLE public.tasks TO PUBLIC;
GRANT UPDATE(branch) ON TABLE public.tasks TO PUBLIC;
GRANT UPDATE(files) ON TABLE public.tasks TO PUBLIC;
GRANT UPDATE(next_step) ON TABLE public.tasks TO PUBLIC;
GRANT UPDATE(rules) ON TABLE public.tasks TO PUBLIC;
GRANT UPDATE(updated_at) ON TABLE public.tasks TO PUBLIC;
GRANT UPDATE(closed_at) ON TABLE public.tasks TO PUBLIC;
GRANT SELECT ON TABLE public.visible_checkpoint_details TO PUBLIC;
GRANT SELECT ON TABLE public.visible_embeddings TO PUBLIC;
GRANT SELECT ON TABLE public.visible_events TO PUBLIC;
GRANT SELECT ON TABLE public.visible_memories TO PUBLIC;
GRANT SELECT ON TABLE public.visible_purges TO PUBLIC;
GRANT SELECT ON TABLE public.visible_search_entries TO PUBLIC;
\unrestrict fixture
