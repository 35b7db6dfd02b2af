"""Fitting the migrations to a provider's database: pgvector in a schema of its own, and roles for an API."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg.sql import SQL, Identifier

from controlplane.store.postgres.connection import VECTOR_SCHEMA

# Supabase and Neon serve `public` over HTTP through these, and may grant them all that is made in it.
API_ROLES = ["anon", "anonymous", "authenticated", "service_role"]

_OBJECTS = """
    SELECT 'TABLE', oid::regclass::text, false FROM pg_class
    WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'v', 'p', 'S')
    UNION SELECT 'FUNCTION', oid::regprocedure::text, 'search_path=public, pg_temp' = ANY (proconfig)
    FROM pg_proc WHERE pronamespace = 'public'::regnamespace AND prokind = 'f'
        AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_proc.oid AND deptype = 'e')
"""


@contextmanager
def fitted(db: psycopg.Connection) -> Iterator[None]:
    """Around the migrations, in their transaction. What others keep in the database is left as it is."""
    elsewhere = db.execute(VECTOR_SCHEMA).fetchone()
    path = SQL(f"public, {elsewhere[0]}" if elsewhere else "public")  # Postgres has quoted the name
    db.execute(SQL("SET LOCAL search_path = {}").format(path))
    if elsewhere:
        db.execute("SET LOCAL check_function_bodies = off")  # their own search path is set below
        db.execute(SQL("GRANT USAGE ON SCHEMA {} TO PUBLIC").format(SQL(elsewhere[0])))
    before = set(db.execute(_OBJECTS))
    yield
    roles = db.execute("SELECT rolname FROM pg_roles WHERE rolname = ANY (%s)", (API_ROLES,)).fetchall()
    version_table = ("TABLE", "alembic_version", False)
    for kind, name, has_own_path in set(db.execute(_OBJECTS)) - (before - {version_table}):
        if elsewhere and has_own_path:
            db.execute(SQL("ALTER FUNCTION {} SET search_path = {}, pg_temp").format(SQL(name), path))
        for (role,) in roles:
            db.execute(SQL("REVOKE ALL ON {} {} FROM {}").format(SQL(kind), SQL(name), Identifier(role)))
