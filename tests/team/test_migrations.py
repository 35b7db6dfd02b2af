import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
from alembic import command
from alembic.script import ScriptDirectory

from controlplane.core.errors import ControlplaneError
from controlplane.store.postgres import schema

CHECKOUT = Path(__file__).resolve().parents[2]
CATALOGUE = """
    SELECT 'column', c.relname || '.' || a.attname, concat(format_type(a.atttypid, a.atttypmod), a.attacl)
    FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    WHERE c.relnamespace = 'public'::regnamespace AND c.relname NOT LIKE 'alembic%'
    UNION SELECT 'policy', tablename || '.' || policyname, concat(cmd, qual, with_check) FROM pg_policies
    UNION SELECT 'trigger', tgname, pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal
    UNION SELECT 'function', proname, concat(prosrc, proacl) FROM pg_proc p
    WHERE pronamespace = 'public'::regnamespace
      AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = p.oid AND deptype = 'e')
"""


def catalogue(url):
    with psycopg.connect(url) as db:
        return set(db.execute(CATALOGUE).fetchall())


def alembic(*args):
    return subprocess.run(
        [sys.executable, "-m", "alembic", *args], cwd=CHECKOUT, capture_output=True, text=True
    )


@pytest.fixture
def empty(postgres):
    return postgres.url(postgres.new_database())


def test_each_migration_goes_down_and_up(home, empty):
    config = schema.config(home, empty)
    revisions = [each.revision for each in ScriptDirectory.from_config(config).walk_revisions()][::-1]
    assert revisions == [f"{number:04}" for number in range(1, int(schema.head()) + 1)]
    for revision in revisions:
        before = catalogue(empty)
        command.upgrade(config, revision)
        after = catalogue(empty)
        assert schema.state(home, empty) == ("current" if revision == schema.head() else "older")
        command.downgrade(config, "-1")
        assert catalogue(empty) == before, revision
        command.upgrade(config, revision)
        assert catalogue(empty) == after, revision
    command.downgrade(config, "base")
    assert catalogue(empty) == set()
    assert schema.state(home, empty) == "empty"


def test_alembic_runs_from_a_checkout_and_racing_runs_agree(home, empty, monkeypatch):
    monkeypatch.setenv("CONTROLPLANE_DATABASE_URL", empty)
    runs = [("upgrade", "head"), ("-x", f"url={empty}", "upgrade", "head")]
    with ThreadPoolExecutor() as pool:
        done = list(pool.map(lambda args: alembic(*args), runs))
    assert [each.returncode for each in done] == [0, 0], [each.stderr for each in done]
    assert schema.state(home, empty) == "current"


def test_a_migration_gives_way_to_a_colleague_who_holds_its_tables_in_another_order(home, empty):
    command.upgrade(schema.config(home, empty), "0006")
    with ThreadPoolExecutor() as pool, psycopg.connect(empty) as db:
        db.execute("SELECT FROM embeddings")
        migrated = pool.submit(schema.upgrade, home, empty)
        waits = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'embeddings'::regclass"
        while not migrated.done() and not db.execute(waits).fetchone():
            time.sleep(0.01)
        db.execute("SELECT FROM memories")
        db.commit()
        migrated.result()
    assert schema.state(home, empty) == "current"


def test_a_newer_schema_is_left_alone(home, database_url):
    with psycopg.connect(database_url) as db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    assert schema.state(home, database_url) == "newer"
    with pytest.raises(ControlplaneError, match="Upgrade this one"):
        schema.upgrade(home, database_url)


@pytest.mark.parametrize(
    "made", ["CREATE TABLE members ()", "CREATE TABLE alembic_version AS SELECT 'ae1027a6acf' AS version_num"]
)
def test_another_applications_database_is_refused_unchanged(home, empty, made):
    with psycopg.connect(empty) as db:
        db.execute(made)
    with pytest.raises(ControlplaneError, match="Use an empty"):
        schema.upgrade(home, empty)
    assert catalogue(empty) == set()


def test_an_owner_who_cannot_enable_pgvector_is_told_whom_to_ask(home, postgres):
    name = postgres.new_database()
    postgres.execute(f"CREATE ROLE {name} LOGIN; ALTER DATABASE {name} OWNER TO {name}")
    with pytest.raises(ControlplaneError, match="administrator run `CREATE EXTENSION vector`"):
        schema.upgrade(home, postgres.url(name, name))
    assert schema.state(home, postgres.url(name, name)) == "empty"


@pytest.mark.parametrize(
    ("difference", "told"),
    [
        ({"major": 15}, "16 or later"),
        ({"encoding": "LATIN1"}, "UTF8"),
        ({"available": None}, "no pgvector"),
        ({"installed": "0.7.4"}, "pgvector 0.7.4"),
    ],
)
def test_an_unfit_server_is_named(difference, told):
    fit = {"major": 16, "encoding": "UTF8", "available": "0.10.0", "installed": None}
    assert schema.unfit(fit) is None
    assert told in schema.unfit(fit | difference)


def test_asking_for_the_state_loads_no_migration_library(database_url):
    code = (
        "import sys; from controlplane.core.home import Home; from controlplane.store.postgres import schema;"
        "print(schema.state(Home.find(), sys.argv[1]), {'alembic', 'sqlalchemy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, database_url], text=True) == "current set()\n"
