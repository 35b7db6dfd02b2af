"""Migrates the database that the caller names, in one transaction.

From a checkout: `-x url=URL`, else CONTROLPLANE_DATABASE_URL, else the embedded server.
"""

import os
from typing import cast

import psycopg
from alembic import context
from alembic.util import CommandError
from sqlalchemy import NullPool, create_engine

from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.core.projects import EMBEDDED
from controlplane.store.postgres import connection, hosting, passwords, schema


def migrate(home: Home, database: str, lock_milliseconds: int = 0) -> None:
    schema.check_server(home, database)
    engine = create_engine(
        "postgresql+psycopg://",
        creator=lambda: psycopg.connect(**connection.options(home, database)),
        poolclass=NullPool,
    )
    with engine.begin() as db:
        # Whoever loses a race waits here, and then finds nothing left to do.
        db.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('controlplane'), hashtext('migrate'))")
        db.exec_driver_sql(f"SET LOCAL lock_timeout = {lock_milliseconds}")
        with hosting.fitted(cast(psycopg.Connection, db.connection.driver_connection)):
            context.configure(connection=db)
            context.run_migrations()


def migrate_from_checkout() -> None:
    home = Home.find()
    home.create()
    url = context.get_x_argument(as_dictionary=True).get("url") or os.environ.get("CONTROLPLANE_DATABASE_URL")
    try:
        migrate(home, passwords.keep(home, url) if url else EMBEDDED)
    except ControlplaneError as error:
        raise CommandError(str(error)) from None


if context.is_offline_mode():
    context.configure(dialect_name="postgresql", dialect_opts={"paramstyle": "named"})
    with context.begin_transaction():
        context.run_migrations()
elif "database" in context.config.attributes:
    given = context.config.attributes
    migrate(given["home"], given["database"], given.get("lock_milliseconds", 0))
else:
    migrate_from_checkout()
