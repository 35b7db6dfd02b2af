"""Who else has changed a file: a live session, or an open task on a branch that is not merged."""

from __future__ import annotations

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from controlplane.store.journal.database import Journal

ABANDONED_DAYS = 30

_GIVEN = "SELECT value AS path FROM json_each(:paths)"
_OWN = """SELECT path FROM task_files INDEXED BY task_files_of_task WHERE project = :project AND task = :task
    UNION SELECT path FROM file_claims INDEXED BY file_claims_of_session
    WHERE project = :project AND session = :session AND expires_at > :now"""
_OTHERS = f"""
    SELECT * FROM (
        SELECT path, coalesce(nullif(task, ''), session) AS work, task, title, person, client, machine,
            branch, at, true AS live
        FROM asked CROSS JOIN file_claims USING (path)
        WHERE project = :project AND session <> :session AND expires_at > :now
            -- After a takeover or a cleared context, the earlier session's work is this one's own.
            AND NOT (task <> '' AND task = :task AND person = :person)
        UNION ALL
        SELECT path, id, id, json_extract(body, '$.title'), json_extract(body, '$.person'),
            json_extract(body, '$.client'), json_extract(body, '$.machine'), branch, updated_at, false
        FROM asked CROSS JOIN task_files AS f USING (path)
            CROSS JOIN tasks AS t ON (t.project, t.id) = (f.project, f.task)
        WHERE f.project = :project AND id <> :task AND updated_at > :now - {ABANDONED_DAYS * 86400}
            AND branch NOT IN ('', :branch) AND branch NOT IN (SELECT value FROM json_each(:merged))
    ) AS found
    WHERE NOT EXISTS (
        SELECT 1 FROM memory_told WHERE project = :project AND session = :session AND agent = :agent
            AND topic = 'claim' AND what = work || ' ' || path)
    ORDER BY live DESC, at DESC, path
"""


class Asker(NamedTuple):
    project: str
    task: str
    person: str
    branch: str
    session: str = ""  # what this session's `agent` has been told is left out
    agent: str = ""


class Overlap(NamedTuple):
    path: str
    work: str  # the task, or the session while it has none
    task: str
    title: str
    person: str
    client: str
    machine: str
    branch: str
    at: float
    live: bool

    @property
    def key(self) -> str:
        return f"{self.work} {self.path}"

    def shown(self) -> dict[str, Any]:
        fields = {name: value for name, value in self._asdict().items() if name != "work"}
        return fields | {"at": datetime.fromtimestamp(self.at, UTC), "live": bool(self.live)}


def find(
    journal: Journal, asker: Asker, paths: Sequence[str] | None, merged: Sequence[str], now: float
) -> list[Overlap]:
    """On these paths, or else on the asker's own files. Work on a `merged` branch counts only while live."""
    rows = journal.rows(
        f"WITH asked AS ({_OWN if paths is None else _GIVEN}) {_OTHERS}",
        {**asker._asdict(), "paths": json.dumps(paths), "merged": json.dumps(merged), "now": now},
    )
    found: dict[str, Overlap] = {}
    for each in map(Overlap._make, rows):
        found.setdefault(each.key, each)
    return list(found.values())
