"""A project's policy: rules on paths, commands and conduct, and the switches of the built-in rules."""

from __future__ import annotations

from typing import NamedTuple

from psycopg.types.json import Jsonb

from controlplane.store.postgres import history
from controlplane.store.postgres.connection import Connection, Row

# One statement, so that it sees one moment of all the tables. Columns of a newer schema come along.
_FETCH = f"""
    SELECT
        (SELECT coalesce(jsonb_agg(to_jsonb(r) - '{{project_id,author,position}}'::text[]
                                   ORDER BY position, pattern), '[]')
         FROM sacred_paths r WHERE project_id = %(project)s) AS paths,
        (SELECT coalesce(jsonb_agg(to_jsonb(r) - '{{project_id,author}}'::text[]
                                   ORDER BY command COLLATE "C"), '[]')
         FROM command_rules r WHERE project_id = %(project)s) AS commands,
        (SELECT coalesce(jsonb_object_agg(name, state), '{{}}') FROM builtin_rules
         WHERE project_id = %(project)s) AS builtins,
        (SELECT coalesce(jsonb_agg(options || jsonb_build_object('name', name) ORDER BY name), '[]')
         FROM rule_options WHERE project_id = %(project)s) AS options,
        (SELECT coalesce(jsonb_agg(
             rule || jsonb_build_object('name', name, 'words', reason) ORDER BY name), '[]')
         FROM conduct_rules WHERE project_id = %(project)s) AS conduct,
        {history.POLICY_COLUMNS}
    WHERE %(project)s::uuid IN (SELECT my_projects('reader'))
"""

# A rule that stays keeps its row, and with it the columns of a newer schema.
_STORE = (
    """DELETE FROM sacred_paths WHERE project_id = %(project)s
       AND pattern NOT IN (SELECT jsonb_array_elements(%(paths)s) ->> 'pattern')""",
    """DELETE FROM command_rules WHERE project_id = %(project)s
       AND command NOT IN (SELECT jsonb_array_elements(%(commands)s) ->> 'command')""",
    "DELETE FROM builtin_rules WHERE project_id = %(project)s AND NOT %(builtins)s ? name",
    "DELETE FROM rule_options WHERE project_id = %(project)s",
    "DELETE FROM conduct_rules WHERE project_id = %(project)s",
    """INSERT INTO sacred_paths (project_id, pattern, mode, reason, warn, locked, position)
       SELECT %(project)s::uuid, * FROM ROWS FROM (
           jsonb_to_recordset(%(paths)s)
           AS (pattern text, mode text, reason text, warn boolean, locked boolean)
       ) WITH ORDINALITY
       ON CONFLICT (project_id, pattern) DO UPDATE SET
           mode = excluded.mode, reason = excluded.reason, warn = excluded.warn, locked = excluded.locked,
           position = excluded.position, author = session_user""",
    """INSERT INTO command_rules (project_id, command, reason, warn, locked)
       SELECT %(project)s::uuid, * FROM jsonb_to_recordset(%(commands)s)
       AS (command text, reason text, warn boolean, locked boolean)
       ON CONFLICT (project_id, command) DO UPDATE SET
           reason = excluded.reason, warn = excluded.warn, locked = excluded.locked, author = session_user""",
    """INSERT INTO builtin_rules (project_id, name, state)
       SELECT %(project)s::uuid, * FROM jsonb_each_text(%(builtins)s)
       ON CONFLICT (project_id, name) DO UPDATE SET state = excluded.state, author = session_user""",
    """INSERT INTO rule_options (project_id, name, options)
       SELECT %(project)s::uuid, r ->> 'name', r - 'name' FROM jsonb_array_elements(%(options)s) AS r""",
    """INSERT INTO conduct_rules (project_id, name, rule, reason)
       SELECT %(project)s::uuid, r ->> 'name', r - 'name' - 'words', coalesce(r ->> 'words', '')
       FROM jsonb_array_elements(%(conduct)s) AS r""",
)


class Fetched(NamedTuple):
    policy: Row
    revision: Row | None  # the `id` of the latest change, and the time `at` which it was made
    remembered: bool  # the server knows of the revision that was asked about, or an admin has settled it
    undecided: bool  # some machine holds rules that the server has lost


def fetch(db: Connection, project: str) -> Row | None:
    """None for somebody who is not a member, which must never be taken for an empty policy."""
    found = fetch_with_history(db, project)
    return found.policy if found else None


def fetch_with_history(
    db: Connection, project: str, seen: str | None = None, at: int | None = None
) -> Fetched | None:
    row = db.execute(_FETCH, {"project": project, "seen": seen, "at": at}).fetchone()
    return Fetched(row, *[row.pop(name) for name in Fetched._fields[1:]]) if row else None


def begin_change(db: Connection, project: str) -> bool:
    """Whether the caller is an admin. Other admins wait until this transaction ends."""
    if not db.execute("SELECT 1 WHERE %s::uuid IN (SELECT my_projects('admin'))", (project,)).fetchone():
        return False
    db.execute("SELECT pg_advisory_xact_lock(hashtext('controlplane policy'), hashtext(%s))", (project,))
    return True


def store(db: Connection, project: str, policy: Row) -> None:
    """Replace the whole policy with one shaped as `fetch` returns it."""
    parameters = {"project": project, **{part: Jsonb(value) for part, value in policy.items()}}
    for statement in _STORE:
        db.execute(statement, parameters)
