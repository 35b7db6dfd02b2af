"""A project's rows as JSON objects, out of one database and into another."""

from __future__ import annotations

from collections.abc import Generator, Sequence

from psycopg import sql
from psycopg.types.json import Jsonb

from controlplane.store.postgres.connection import Connection, Row, savepoint

# Each table after those that it refers to, with where the caller's share of it is read.
TABLES = {
    "members": "members",
    "purges": "visible_purges",
    "sacred_paths": "sacred_paths",
    "command_rules": "command_rules",
    "builtin_rules": "builtin_rules",
    "rule_options": "rule_options",
    "conduct_rules": "conduct_rules",
    "sources_of_truth": "sources_of_truth",
    "tasks": "tasks",
    "task_shares": "task_shares",
    "sessions": "sessions",
    "context_samples": "context_samples",
    "token_usage": "token_usage",
    "task_checkpoints": "task_checkpoints",
    "checkpoint_details": "visible_checkpoint_details",
    "task_handoffs": "visible_task_handoffs",
    "events": "visible_events",
    "written_lines": "written_lines",
    "forgotten_memories": "forgotten_memories",
    "memories": "visible_memories",
    "memory_marks": "visible_memory_marks",
    "memory_uses": "visible_memory_uses",
    "guard_decisions": "guard_decisions",
}
RULES = ("sacred_paths", "command_rules", "builtin_rules", "rule_options", "conduct_rules")
# A loaded turn counts as just used, or retention would take an old backup away within the hour.
_NOT_TAKEN = {"events": ["stored_at", "used_at"]}
_PARENTS = {
    "task_shares": ("tasks", "task_id"),
    "context_samples": ("sessions", "session_id"),
    "task_checkpoints": ("tasks", "task_id"),
    "checkpoint_details": ("task_checkpoints", "checkpoint_id"),
    "task_handoffs": ("task_checkpoints", "checkpoint_id"),
    "memory_marks": ("memories", "memory_id"),
    "memory_uses": ("memories", "memory_id"),
}


def begin_snapshot(db: Connection) -> None:
    db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
    db.execute("SET LOCAL timezone = 'UTC'")


def rows(db: Connection, project: str) -> Generator[tuple[str, Row]]:
    """All that the caller may see, each row with its table. Search's index is derived, and left out."""
    for table, source in TABLES.items():
        with db.cursor("export") as cursor:
            cursor.itersize = 500
            cursor.execute(
                f"""SELECT to_jsonb(r) - %s::text[] AS row FROM {source} AS r
                    WHERE project_id = %s AND project_id IN (SELECT my_projects('reader'))""",
                (["project_id", *_NOT_TAKEN.get(table, [])], project),
            )
            for found in cursor:
                yield table, found["row"]


def columns(db: Connection) -> dict[str, set[str]]:
    found = db.execute(
        """SELECT name, array_agg(attname::text) AS columns
           FROM unnest(%s::text[]) AS name JOIN pg_attribute ON attrelid = name::regclass
           WHERE attnum > 0 AND NOT attisdropped AND attname <> 'project_id' GROUP BY name""",
        (list(TABLES),),
    )
    return {row["name"]: set(row["columns"]) for row in found}


def owns_schema(db: Connection) -> bool:
    return bool(db.execute("SELECT owns_schema() AS owns").fetchall()[0]["owns"])


def next_rule_position(db: Connection, project: str) -> int:
    found = db.execute("SELECT max(position) AS last FROM sacred_paths WHERE project_id = %s", (project,))
    return int(found.fetchall()[0]["last"] or 0)


def insert(db: Connection, project: str, table: str, batch: Sequence[Row]) -> tuple[int, int]:
    """Rows with the same columns. Returns how many were new, and how many lack their parent row."""
    names = sql.SQL(", ").join(map(sql.Identifier, batch[0]))
    belongs = wanted = "true"
    if table in _PARENTS:
        parent, key = _PARENTS[table]
        belongs = f"EXISTS (SELECT FROM {parent} WHERE project_id = %(project)s AND id = given.{key})"
    if table == "memories":
        wanted = (
            "NOT EXISTS (SELECT FROM forgotten_memories WHERE project_id = %(project)s AND id = given.id)"
        )
    statement = sql.SQL(
        f"""WITH given AS (SELECT * FROM jsonb_populate_recordset(NULL::{table}, %(rows)s)), added AS (
                INSERT INTO {table} (project_id, {{names}})
                SELECT %(project)s, {{names}} FROM given WHERE {belongs} AND {wanted}
                ON CONFLICT DO NOTHING RETURNING 1
            )
            SELECT (SELECT count(*) FROM added) AS added,
                (SELECT count(*) FROM given WHERE NOT {belongs}) AS orphans"""
    ).format(names=names)
    with savepoint(db):
        row = db.execute(statement, {"project": project, "rows": Jsonb(batch)}).fetchall()[0]
    return row["added"], row["orphans"]


def note_load(db: Connection, project: str, detail: str) -> None:
    db.execute("SELECT audit(%s, 'team', %s)", (project, detail))
