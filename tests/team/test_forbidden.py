"""What a member with psql cannot do."""

import uuid

import psycopg
import pytest

from controlplane.store.postgres import transfer
from tests.support.teams import relations

PRIVATE = "quokkaflute"
ELSEWHERE = "narwhalbanjo"


def fill(person, word):
    """Something in every table that a member writes."""
    agent = person.agent().turn("Move the invoices to Parquet.", "On it.")
    agent.turn(f"The ledger is called {word}, and it is large.", f"I looked at {word}.")
    agent.shell("rm -rf .git")
    agent.compact()
    person.cli("remember", "Invoices are rounded half up.")
    person.cli("source", "add", "docs", "--about", "design")
    person.sync()
    person.sql("UPDATE embeddings SET model = 'm', vector = '[1,0]' WHERE private_to = session_user")
    return agent


def denied(db, statement, parameters):
    """Refused, or without effect. Any other error is a mistake in the statement."""
    try:
        return db.execute(statement, parameters).rowcount == 0
    except psycopg.errors.InsufficientPrivilege:
        return True


READING_ELSEWHERE = (
    "SELECT 1 FROM projects WHERE id = %(other)s",
    "SELECT 1 FROM search_matches(%(other)s, ARRAY(SELECT term FROM search_words(%(other)s, 'invoices')))",
    "SELECT 1 FROM register_project('{name:other}', 'x', 'x', NULL) AS id WHERE id IS NOT NULL",
    "SELECT 1 FROM register_project('{}', 'x', 'x', %(other)s) AS id WHERE id IS NOT NULL",
    "SELECT erase(%(other)s)",
    "SELECT erase(%(other)s, '', 'invoices', 'INVOICES')",
    "INSERT INTO events (project_id, id, session_id, kind) VALUES (%(other)s, %(new)s, 's', 'message')",
    "SELECT audit(%(other)s, 'team', 'x')",
)
READING_PRIVATE = (
    "SELECT 1 FROM events WHERE author = %(ana)s",
    "SELECT 1 FROM checkpoint_details WHERE author = %(ana)s",
    "SELECT 1 FROM search_entries WHERE private_to = %(ana)s",
    "SELECT 1 FROM embeddings WHERE private_to = %(ana)s",
    "SELECT 1 FROM search_matches(%(p)s, ARRAY(SELECT term FROM search_words(%(p)s, %(private)s)))",
    "SELECT 1 FROM search_holding(%(p)s, ARRAY(SELECT term FROM search_words(%(p)s, %(private)s)), 9)",
    "SELECT 1 FROM pg_stats WHERE tablename IN ('events', 'checkpoint_details', 'search_entries')",
    "INSERT INTO task_shares (project_id, task_id, author) VALUES (%(p)s, %(task)s, %(ana)s)",
    """UPDATE projects SET settings = '{"share_transcripts": true}'""",
    "SELECT 1 FROM logins",
)
AS_SOMEBODY_ELSE = (
    "INSERT INTO events (project_id, id, session_id, kind, author)"
    " VALUES (%(p)s, %(new)s, 's', 'message', %(ana)s)",
    "INSERT INTO memories (project_id, id, kind, text, origin, author)"
    " VALUES (%(p)s, %(new)s, 'note', 'x', 'person', %(ana)s)",
    "INSERT INTO memories (project_id, id, kind, text, origin, confirmed_by)"
    " VALUES (%(p)s, %(new)s, 'note', 'x', 'agent', %(ana)s)",
    "INSERT INTO tasks (project_id, id, title, author) VALUES (%(p)s, %(new)s, 'x', %(ana)s)",
    "INSERT INTO tasks (project_id, id, title, holder) VALUES (%(p)s, %(new)s, 'x', %(ana)s)",
    "INSERT INTO task_checkpoints (project_id, id, task_id, trigger, state, author)"
    " VALUES (%(p)s, %(new)s, %(task)s, 'x', '{}', %(ana)s)",
    "INSERT INTO checkpoint_details (project_id, checkpoint_id, task_id, state)"
    " VALUES (%(p)s, %(checkpoint)s, %(task)s, '{}')",
    "INSERT INTO guard_decisions (project_id, id, at, kind, author)"
    " VALUES (%(p)s, %(new)s, now(), 'x', %(ana)s)",
    "INSERT INTO machines (project_id, id, host, version, backlog, author)"
    " VALUES (%(p)s, %(new)s, '', '', 0, %(ana)s)",
    "INSERT INTO sources_of_truth VALUES (%(p)s, 'x', 'x', %(ana)s)",
    "INSERT INTO purges (project_id, id, everyone, session_id, author)"
    " VALUES (%(p)s, %(new)s, false, 's', %(ana)s)",
    "INSERT INTO purges (project_id, id, everyone, session_id) VALUES (%(p)s, %(new)s, true, 's')",
    "UPDATE tasks SET title = 'x' WHERE holder = %(ana)s",
    "UPDATE memories SET text = 'x'",
    "UPDATE task_checkpoints SET state = '{}'",
    *(f"UPDATE {table} SET author = %(ana)s" for table in ("events", "sessions", "machines", "file_claims")),
    *(
        f"UPDATE {table} SET author = session_user WHERE author = %(ana)s"
        for table in ("sessions", "sources_of_truth")
    ),
    *(
        f"DELETE FROM {table} WHERE author = %(ana)s"
        for table in ("memories", "sources_of_truth", "file_claims")
    ),
    *(f"DELETE FROM {table}" for table in ("tasks", "task_checkpoints", "events", "embeddings", "projects")),
    "SELECT renew_password(%(p)s, %(ana)s, 'x')",
    "SELECT set_config('role', %(ana)s, false)",
    "SELECT set_config('session_authorization', %(ana)s, false)",
)
CHANGING_RULES = (
    "INSERT INTO sacred_paths (project_id, pattern) VALUES (%(p)s, '!data')",
    "INSERT INTO builtin_rules VALUES (%(p)s, 'delete-git', 'off')",
    "INSERT INTO command_rules (project_id, command) VALUES (%(p)s, 'ls')",
    """INSERT INTO conduct_rules (project_id, name, rule) VALUES (%(p)s, 'x', '{"action": "push"}')""",
    "INSERT INTO rule_options (project_id, name, options) VALUES (%(p)s, 'path data', '{}')",
    "UPDATE sacred_paths SET warn = true, author = session_user",
    "DELETE FROM sacred_paths",
    "TRUNCATE sacred_paths",
    "ALTER TABLE sacred_paths DISABLE ROW LEVEL SECURITY",
    "DROP POLICY changing ON sacred_paths",
)
REWRITING_THE_TRAIL = (
    "UPDATE guard_decisions SET detail = ''",
    "DELETE FROM guard_decisions",
    "TRUNCATE guard_decisions",
)
RISING = (
    "UPDATE members SET role = 'admin'",
    "DELETE FROM members",
    "INSERT INTO members VALUES (%(other)s, session_user, 'x', 'admin')",
    "SELECT add_member(%(p)s, session_user, NULL, 'admin', 'x', true)",
    "SELECT add_member(NULL, 'friend', NULL, 'admin', 'x', false)",
    "SELECT remove_member(%(p)s, %(ana)s)",
    "SELECT register_project('{name:mine}', 'mine', 'x', NULL)",
    "INSERT INTO project_keys VALUES (%(p)s, 'name:next')",
    "CREATE ROLE friend LOGIN",
    "SET ROLE keeper",
    "CREATE FUNCTION public.my_projects(at_least varchar) RETURNS uuid LANGUAGE sql AS 'SELECT NULL::uuid'",
    "UPDATE alembic_version SET version_num = '0001'",
)
WRITING = (
    "INSERT INTO memories (project_id, id, kind, text, origin)"
    " VALUES (%(p)s, %(new)s, 'note', 'x', 'person')",
    "INSERT INTO events (project_id, id, session_id, kind) VALUES (%(p)s, %(new)s, 's', 'message')",
    "INSERT INTO tasks (project_id, id, title) VALUES (%(p)s, %(new)s, 'x')",
    "INSERT INTO sessions (project_id, id, client) VALUES (%(p)s, 's', 'claude')",
    "INSERT INTO sources_of_truth VALUES (%(p)s, 'x', 'x')",
    "INSERT INTO forgotten_memories VALUES (%(p)s, %(new)s)",
    "INSERT INTO purges (project_id, id, everyone, session_id) VALUES (%(p)s, %(new)s, false, 's')",
    "UPDATE tasks SET holder = session_user",
    "UPDATE embeddings SET model = 'x'",
    "SELECT 1 FROM memories WHERE confirm_memory(project_id, id, '{}')",
    "SELECT erase(%(p)s)",
)


@pytest.mark.parametrize("route", ["direct", "tls", "pgbouncer"])
def test_plain_sql_gets_nobody_past_their_role(team, route):
    owner, ana, ben, reader = team.owner, team.add("ana"), team.add("ben"), team.add("rae", "reader")
    url = owner.scope.project.database.replace("keeper@", "keeper:keeper-password@")
    other = team.person("other").join(url, ["name:other"])
    owner.cli("protect", "data")
    fill(ana, PRIVATE)
    fill(other, ELSEWHERE)
    ben.agent().turn("Tidy the cart.").shell("rm -rf .git")
    ben.sync()
    owner.sql("ANALYZE")
    ((checkpoint, task),) = (
        row.values() for row in ana.sql("SELECT checkpoint_id, task_id FROM checkpoint_details LIMIT 1")
    )
    known = {"p": ana.project, "other": other.project, "ana": ana.login, "private": PRIVATE}
    known |= {"task": task, "checkpoint": checkpoint, "new": uuid.uuid4()}
    before = owner.database_text()

    # The same statements find what they look for when its author asks.
    assert all(ana.sql(statement, known) for statement in READING_PRIVATE[:5])
    assert other.sql(READING_ELSEWHERE[1], known)
    everybody = (
        *READING_ELSEWHERE,
        *READING_PRIVATE,
        *AS_SOMEBODY_ELSE,
        *CHANGING_RULES,
        *REWRITING_THE_TRAIL,
    )
    for person, statements in ((ben, (*everybody, *RISING)), (reader, (*everybody, *RISING, *WRITING))):
        with person.connect() as db:
            assert db.pgconn.ssl_in_use == (route == "tls")
            assert [each for each in statements if not denied(db, each, known)] == []
        readable = person.database_text()
        assert "Invoices are rounded" in readable
        assert [each for each in (PRIVATE, ELSEWHERE, other.project) if each in readable] == []
    assert sorted(owner.database_text().splitlines()) == sorted(before.splitlines())
    assert ben.found(PRIVATE) == []
    assert ana.found(PRIVATE)


def test_an_admin_is_bound_too(team):
    admin, ana = team.add("adi", "admin"), team.add("ana")
    fill(ana, PRIVATE)
    known = {"p": ana.project, "ana": ana.login, "new": uuid.uuid4()}
    statements = (*REWRITING_THE_TRAIL, *AS_SOMEBODY_ELSE[:5], "SELECT renew_password(%(p)s, %(ana)s, 'x')")
    with admin.connect() as db:
        assert [each for each in statements if not denied(db, each, known)] == []
    assert PRIVATE not in admin.database_text()


def test_sharing_a_task_opens_only_ones_own_part_of_it(team):
    ana, ben = team.add("ana"), team.add("ben")
    fill(ana, PRIVATE)
    (task,) = ben.column("SELECT id::text FROM tasks")
    ben.sql("INSERT INTO task_shares (project_id, task_id) VALUES (%s, %s)", (ben.project, task))
    assert PRIVATE not in ben.database_text()
    ana.cli("task", "share", task)
    assert ben.found(PRIVATE)


def test_every_table_view_and_privileged_function_is_guarded(team):
    def names(statement):
        return team.owner.column(f"{statement} AND 'public'::regnamespace = space")

    tables = "SELECT relname FROM (SELECT *, relnamespace AS space FROM pg_class) AS c"
    assert names(f"{tables} WHERE relkind = 'r' AND NOT relrowsecurity") == []
    assert names(f"{tables} WHERE relkind = 'm'") == []
    assert names(f"{tables} WHERE relkind = 'v' AND reloptions::text !~ 'security_invoker'") == []
    functions = "SELECT proname FROM (SELECT *, pronamespace AS space FROM pg_proc) AS p"
    assert names(f"{functions} WHERE prosecdef AND concat(proconfig) !~ 'search_path=public, pg_temp'") == []


def test_every_table_is_exported_or_can_be_made_again(team):
    with team.owner.connect() as db:
        left = set(relations(db, "r")) - set(transfer.TABLES)
    of_the_server = {"alembic_version", "logins", "projects", "project_keys"}
    of_the_server |= {"policy_revisions", "lost_policies", "deliveries"}
    derived = {"search_entries", "embeddings", "passages", "memory_changes"}
    assert left == of_the_server | derived | {"machines", "file_claims"}
