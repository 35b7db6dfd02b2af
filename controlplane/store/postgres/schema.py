"""Which schema a database has, and running the migrations.

The worker asks for the state, so Alembic and SQLAlchemy are imported only to migrate.
"""

from __future__ import annotations

import threading
import time
from typing import TYPE_CHECKING, Literal

import psycopg

from controlplane.core import resources
from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.store.postgres import connection

if TYPE_CHECKING:
    from alembic.config import Config

State = Literal["empty", "older", "current", "newer"]

OLDEST_POSTGRES = 16
OLDEST_PGVECTOR = (0, 8)
# How long each try waits for a table that is in use; 0 is without end. Giving way sooner than Postgres looks
# for a deadlock, a migration does not make a colleague's transaction fail.
LOCK_MILLISECONDS = (300,) * 10 + (0,) * 3
_IN_USE = ("55P03", "40P01")

_alembic = threading.Lock()  # it keeps the running migration in module globals

_SERVER = """
    SELECT current_setting('server_version_num')::int / 10000 AS major,
           current_setting('server_encoding') AS encoding,
           (SELECT default_version FROM pg_available_extensions WHERE name = 'vector') AS available,
           (SELECT extversion FROM pg_extension WHERE extname = 'vector') AS installed
"""


def head() -> str:
    """Each migration's file name starts with its revision."""
    return max(path.name[:4] for path in (resources.migrations() / "versions").glob("[0-9]*.py"))


def state(home: Home, database: str) -> State:
    """The database's schema, against this version's. Any login may ask."""
    with connection.transaction(home, database) as db:
        made = db.execute("SELECT 1 WHERE to_regclass('public.alembic_version') IS NOT NULL").fetchone()
        row = db.execute("SELECT version_num FROM public.alembic_version").fetchone() if made else None
    if row is None:
        return "empty"
    found = row["version_num"]
    if not (len(found) == 4 and found.isdigit()):
        raise ControlplaneError("Another application's migrations manage this database. Use an empty one.")
    return "current" if found == head() else "older" if found < head() else "newer"


def upgrade(home: Home, database: str) -> None:
    """Bring the schema to this version's: all of it or nothing. Racing callers take turns."""
    found = state(home, database)
    if found == "newer":
        raise ControlplaneError("A newer controlplane migrated this database. Upgrade this one.")
    if found == "current":
        return

    from alembic import command
    from sqlalchemy.exc import DBAPIError

    made = config(home, database)
    for number, milliseconds in enumerate(LOCK_MILLISECONDS, 1):
        made.attributes["lock_milliseconds"] = milliseconds
        try:
            with _alembic:
                command.upgrade(made, "head")
            return
        except DBAPIError as error:
            if getattr(error.orig, "sqlstate", "") not in _IN_USE or number == len(LOCK_MILLISECONDS):
                raise _failure(error.orig) from error
        time.sleep(0.2)


def config(home: Home, database: str) -> Config:
    from alembic.config import Config

    made = Config(attributes={"home": home, "database": database})
    made.set_main_option("script_location", str(resources.migrations()).replace("%", "%%"))
    return made


def check_server(home: Home, database: str) -> None:
    """Refuse a server that cannot hold the schema. Starts the embedded one."""
    with connection.transaction(home, database) as db:
        server = db.execute(_SERVER).fetchall()[0]
    if problem := unfit(server):
        raise ControlplaneError(problem)


def unfit(server: connection.Row) -> str | None:
    """What is wrong with a server, and the remedy."""
    vector = server["installed"] or server["available"]
    if server["major"] < OLDEST_POSTGRES:
        return f"This server runs Postgres {server['major']}. Use {OLDEST_POSTGRES} or later."
    if server["encoding"] != "UTF8":
        return f"This database's encoding is {server['encoding']}. Create one with ENCODING 'UTF8'."
    if not vector:
        return "This server has no pgvector. Install 0.8 or later, or use the image `pgvector/pgvector`."
    if tuple(map(int, vector.split(".")[:2])) < OLDEST_PGVECTOR:
        return (
            f"This server has pgvector {vector}. Install 0.8 or later; run `ALTER EXTENSION vector UPDATE`."
        )
    return None


def _failure(error: BaseException | None) -> ControlplaneError:
    cause = str(error).strip().splitlines()[0]
    # The message itself is in the server's language.
    if isinstance(error, psycopg.Error) and error.diag.source_file == "extension.c":
        remedy = (
            "Have the server's administrator run `CREATE EXTENSION vector` in this database, then try again."
        )
    else:
        remedy = {
            "42501": "Use the login that owns the database.",
            "42P07": "Use an empty database.",
        }.get(getattr(error, "sqlstate", ""), "Run `controlplane migrate` to try again.")
    return ControlplaneError(f"The database was not migrated: {cause}.\n{remedy}")
