"""The claims that hooks read and write."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from controlplane.store.journal.database import Journal

_COLUMNS = "path, session, person, client, machine, branch, task, title, at, expires_at"
_VALUES = f"file_claims (project, local, {_COLUMNS}) VALUES ({', '.join('?' * 12)})"


class Claim(NamedTuple):
    path: str
    session: str
    person: str
    client: str
    machine: str
    branch: str
    task: str
    title: str
    at: float
    expires_at: float


def of_session(journal: Journal, project: str, session: str) -> list[Claim]:
    rows = journal.rows(
        f"SELECT {_COLUMNS} FROM file_claims INDEXED BY file_claims_of_session"
        " WHERE project = ? AND session = ? AND local",
        (project, session),
    )
    return [Claim(*row) for row in rows]


def one(journal: Journal, project: str, path: str, session: str) -> Claim | None:
    row = journal.row(
        f"SELECT {_COLUMNS} FROM file_claims WHERE project = ? AND path = ? AND session = ?",
        (project, path, session),
    )
    return Claim(*row) if row else None


def live(journal: Journal, project: str, now: float) -> list[Claim]:
    rows = journal.rows(
        f"SELECT {_COLUMNS} FROM file_claims WHERE project = ? AND expires_at > ? ORDER BY at DESC",
        (project, now),
    )
    return [Claim(*row) for row in rows]


def save(journal: Journal, project: str, claims: Iterable[Claim]) -> None:
    with journal.transaction(durable=False) as db:
        db.executemany(f"INSERT OR REPLACE INTO {_VALUES}", [(project, True, *claim) for claim in claims])


def mirror(journal: Journal, project: str, seen: Iterable[Claim]) -> None:
    """Take other machines' claims from Postgres. Of its own sessions this machine knows better."""
    rows = journal.rows(f"SELECT local, {_COLUMNS} FROM file_claims WHERE project = ?", (project,))
    own = {row["session"] for row in rows if row["local"]}
    held = {Claim(*row[1:]) for row in rows if not row["local"]}
    wanted = {claim for claim in seen if claim.session not in own}
    if held != wanted:
        with journal.transaction(durable=False) as db:
            db.executemany(
                "DELETE FROM file_claims WHERE project = ? AND path = ? AND session = ? AND NOT local",
                [(project, claim.path, claim.session) for claim in held - wanted],
            )
            db.executemany(
                f"INSERT OR IGNORE INTO {_VALUES}", [(project, False, *claim) for claim in wanted - held]
            )


def drop_lapsed(journal: Journal, project: str, before: float) -> None:
    with journal.transaction(durable=False) as db:
        db.execute("DELETE FROM file_claims WHERE project = ? AND expires_at < ?", (project, before))
