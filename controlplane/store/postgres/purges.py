"""Purges and retention, both through the privileged function `erase`, and the gate that deliveries pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace

from controlplane.core.errors import ControlplaneError
from controlplane.core.purges import Purge, covers, scrubbed, session_of
from controlplane.store.journal.outbox import Parcel
from controlplane.store.postgres.connection import Connection, Row

_LOCK = "(hashtext('controlplane purge'), hashtext(%s))"
_FIELDS = "id::text, session_id, digest, length, anchor, place"


def current(db: Connection, project: str) -> list[Purge]:
    """Those that bind the caller: the admins', and their own."""
    rows = db.execute(
        f"SELECT {_FIELDS} FROM visible_purges WHERE project_id = %s ORDER BY at, id", (project,)
    )
    return [Purge(**row) for row in rows]


def held(db: Connection, project: str) -> list[Purge]:
    """For a transaction that adds rows: no purge can come between this answer and its commit."""
    db.execute(f"SELECT pg_advisory_xact_lock_shared{_LOCK}", (project,))
    return current(db, project)


def admitted(db: Connection, project: str, parcels: Sequence[Parcel]) -> list[Parcel]:
    """What may be stored of these rows. Of a reader's, that is only the audit trail."""
    purges = held(db, project)
    member = db.execute(
        "SELECT role FROM members WHERE project_id = %s AND login = session_user AND removed_at IS NULL",
        (project,),
    ).fetchone()
    if member is None:
        raise ControlplaneError(
            "You are not a member of this project, so what is recorded waits in the journal. "
            "Ask an admin to add you, or run `controlplane leave`."
        )
    return [
        replace(parcel, row=scrubbed(purges, parcel.row))
        for parcel in parcels
        if not covers(purges, session_of(parcel.kind, parcel.row))
        and (member["role"] != "reader" or parcel.kind.startswith("audit."))
    ]


def carry_out(db: Connection, project: str, purge: Purge, text: str) -> dict[str, int]:
    """Record the purge, and return how many rows of each kind it changed."""
    db.execute(f"SELECT pg_advisory_xact_lock{_LOCK}", (project,))
    lift(db, project, purge.session_id, text)  # it may be the second time
    db.execute(
        """INSERT INTO purges (project_id, id, everyone, session_id, digest, length, anchor, place)
           VALUES (%(project)s, %(id)s, %(project)s IN (SELECT my_projects('admin')), %(session_id)s,
                   %(digest)s, %(length)s, %(anchor)s, %(place)s)""",
        {"project": project, **asdict(purge)},
    )
    return _erase(db, project, purge.session_id, text)


def rehearse(db: Connection, project: str, session: str, text: str) -> dict[str, int]:
    """What `carry_out` would change."""
    with db.transaction(force_rollback=True):
        return _erase(db, project, session, text)


def lift(db: Connection, project: str, session: str, text: str) -> int:
    ids = [purge.id for purge in current(db, project) if purge.is_of(session, text)]
    return db.execute(
        "DELETE FROM purges WHERE project_id = %s AND id = ANY (%s::uuid[])", (project, ids)
    ).rowcount


def retain(db: Connection, project: str) -> dict[str, int]:
    """One batch of what the retention settings let go. Readers leave this to the members."""
    if not db.execute("SELECT 1 WHERE %s::uuid IN (SELECT my_projects('member'))", (project,)).fetchone():
        return {}
    return _erase(db, project, "", "")


def sessions(db: Connection, project: str, start: str) -> list[Row]:
    """The `id` and `author` of the sessions whose id starts so."""
    return db.execute(
        """SELECT id, author FROM sessions WHERE project_id = %(project)s AND starts_with(id, %(start)s)
           UNION SELECT session_id, author FROM task_checkpoints
           WHERE project_id = %(project)s AND starts_with(session_id, %(start)s)
           UNION SELECT session_id, author FROM visible_memories
           WHERE project_id = %(project)s AND starts_with(session_id, %(start)s)
           UNION SELECT session_id, session_user FROM visible_purges
           WHERE project_id = %(project)s AND starts_with(session_id, %(start)s)""",
        {"project": project, "start": start},
    ).fetchall()


def heirs(db: Connection, project: str, session: str) -> list[str]:
    """The other sessions with a later checkpoint of one of this session's tasks."""
    rows = db.execute(
        """SELECT DISTINCT later.session_id FROM task_checkpoints AS own
           JOIN task_checkpoints AS later USING (project_id, task_id)
           WHERE project_id = %s AND own.session_id = %s AND later.at > own.at
               AND later.session_id NOT IN ('', own.session_id) ORDER BY 1""",
        (project, session),
    )
    return [row["session_id"] for row in rows]


def _erase(db: Connection, project: str, session: str, text: str) -> dict[str, int]:
    swapped = "".join(other if len(other := letter.swapcase()) == 1 else letter for letter in text)
    row = db.execute("SELECT erase(%s, %s, %s, %s) AS tally", (project, session, text, swapped)).fetchall()[0]
    tally: Counter[str] = Counter(row["tally"])
    if text:  # row-level security leaves this to an admin
        tally["rules"] += db.execute(
            """UPDATE conduct_rules SET author = session_user,
                   reason = regexp_replace(reason, %(literal)s, '[purged]', 'gi')
               WHERE project_id = %(project)s AND reason ~* %(literal)s""",
            {"project": project, "literal": f"***={text}"},
        ).rowcount
        db.execute(  # the machines that hold them offer them again, without the text
            """DELETE FROM lost_policies WHERE project_id = %(project)s AND EXISTS (
                   SELECT FROM jsonb_path_query(policy, 'strict $.** ? (@.type() == "string")') AS leaf
                   WHERE leaf #>> '{}' ~* %(literal)s)""",
            {"project": project, "literal": f"***={text}"},
        )
    return {kind: count for kind, count in sorted(tally.items()) if count}
