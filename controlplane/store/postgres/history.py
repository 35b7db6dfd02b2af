"""The server's memory of its own past, by which a machine notices that it was restored from a backup."""

from __future__ import annotations

from psycopg.types.json import Jsonb

from controlplane.core.purges import scrubbed
from controlplane.store.postgres import purges
from controlplane.store.postgres.connection import Connection, Row

# Microseconds, which survive JSON exactly.
_MICROS = "(extract(epoch FROM {}) * 1e6)::bigint"
_MOMENT = "'epoch'::timestamptz + %(at)s * interval '1 microsecond'"

# Columns for the statement that fetches the policy, so that they are of the same moment.
POLICY_COLUMNS = f"""
    (SELECT jsonb_build_object('id', id, 'at', {_MICROS.format("at")}) FROM policy_revisions
     WHERE project_id = %(project)s ORDER BY n DESC LIMIT 1) AS revision,
    EXISTS (SELECT FROM policy_revisions WHERE project_id = %(project)s AND id = %(seen)s::uuid)
        OR EXISTS (SELECT FROM policy_revisions WHERE project_id = %(project)s AND settles >= {_MOMENT})
        AS remembered,
    EXISTS (SELECT FROM lost_policies WHERE project_id = %(project)s) AS undecided
"""


def moment(db: Connection) -> str:
    """Stays the same for as long as nothing at all is committed on the server."""
    found = db.execute("SELECT concat(pg_current_snapshot(), pg_postmaster_start_time()) AS moment")
    return str(found.fetchall()[0]["moment"])


def offer_policy(db: Connection, project: str, at: int, policy: Row) -> None:
    db.execute(
        f"""INSERT INTO lost_policies (project_id, at, policy)
            SELECT %(project)s, {_MOMENT}, %(policy)s WHERE NOT EXISTS (
                SELECT FROM policy_revisions WHERE project_id = %(project)s AND settles >= {_MOMENT})
            ON CONFLICT DO NOTHING""",
        {"project": project, "at": at, "policy": Jsonb(scrubbed(purges.held(db, project), policy))},
    )


def latest_lost_policy(db: Connection, project: str) -> Row | None:
    """Its `policy`, the time `at` which it was made, and the `person` whose machine holds it."""
    return db.execute(
        f"""SELECT policy, {_MICROS.format("at")} AS at, coalesce(m.name, author) AS person
            FROM lost_policies AS l LEFT JOIN members AS m ON (m.project_id, m.login) = (l.project_id, author)
            WHERE l.project_id = %s ORDER BY l.at DESC, author = session_user DESC LIMIT 1""",
        (project,),
    ).fetchone()


def settle(db: Connection, project: str, at: int) -> None:
    """Machines that hold rules of this time or earlier take the server's from now on."""
    given = {"project": project, "at": at}
    db.execute(
        f"INSERT INTO policy_revisions (project_id, settles) VALUES (%(project)s, least({_MOMENT}, now()))",
        given,
    )
    db.execute(f"DELETE FROM lost_policies WHERE project_id = %(project)s AND at <= {_MOMENT}", given)


def batches_from(db: Connection, project: str, sender: str) -> int:
    row = db.execute(
        "SELECT max(batches) AS batches FROM deliveries WHERE project_id = %s AND sender = %s"
        " AND author = session_user",
        (project, sender),
    ).fetchall()[0]
    return int(row["batches"] or 0)


def count_batches(db: Connection, project: str, sender: str, batches: int) -> None:
    db.execute(
        """INSERT INTO deliveries AS d (project_id, sender, batches) VALUES (%s, %s, %s)
           ON CONFLICT (project_id, author, sender)
           DO UPDATE SET batches = greatest(d.batches, excluded.batches)""",
        (project, sender, batches),
    )
