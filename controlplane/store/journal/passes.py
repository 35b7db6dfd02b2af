"""The checks that have passed on this machine, for the gates that require them."""

from __future__ import annotations

import json
from typing import NamedTuple

from controlplane.store.journal.database import Journal

KEPT_SECONDS = 7 * 86400


class Passed(NamedTuple):
    base: str
    files: dict[str, str]


def keep(journal: Journal, root: str, check: str, session: str, task: str, at: float, passed: Passed) -> None:
    row = (ascii(root), ascii(check), session, task, at, passed.base, json.dumps(passed.files))
    with journal.transaction(durable=False) as db:
        db.execute("DELETE FROM guard_passes WHERE at < ?", (at - KEPT_SECONDS,))
        db.execute("INSERT OR REPLACE INTO guard_passes VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def forget(journal: Journal, root: str, check: str) -> None:
    with journal.transaction(durable=False) as db:
        db.execute("DELETE FROM guard_passes WHERE root = ? AND requirement = ?", (ascii(root), ascii(check)))


def latest(journal: Journal, root: str, check: str, session: str, task: str) -> Passed | None:
    """In this session, or in another that worked on its task."""
    row = journal.row(
        "SELECT base, files FROM guard_passes WHERE root = ? AND requirement = ?"
        " AND (session = ? OR task = nullif(?, '')) ORDER BY at DESC LIMIT 1",
        (ascii(root), ascii(check), session, task),
    )
    return Passed(row[0], json.loads(row[1])) if row else None
