"""The project's recent tasks, as this machine knows them."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from controlplane.store.journal.database import Journal


@dataclass
class Task:
    """A row of the table `tasks` in Postgres, with times in seconds."""

    id: str
    title: str
    holder: str
    person: str  # the holder's name
    held_since: float
    created_at: float
    updated_at: float
    status: str = "open"
    slight: bool = False
    automation: bool = False
    session_id: str = ""
    client: str = ""
    machine: str = ""
    worktree: str = ""
    branch: str = ""
    files: list[str] = field(default_factory=list)
    next_step: str = ""
    rules: list[dict[str, Any]] = field(default_factory=list)
    free: bool = False  # its holder has left the project
    shared: bool = False
    # For the two concerned: the giver (`author`, `by`), the taker (`login`, `to`), `note`, `at`, `taken`.
    handoff: dict[str, Any] = field(default_factory=dict)

    def waits_for(self, login: str) -> bool:
        """It was handed to them, and they have yet to take it."""
        given = self.handoff
        offered = given.get("login") == login and given["author"] == self.holder
        return offered and not given["taken"] and self.status == "open"


def get(journal: Journal, project: str, task: str) -> Task | None:
    row = journal.row("SELECT body FROM tasks WHERE project = ? AND id = ?", (project, task))
    return Task(**json.loads(row[0])) if row else None


def every(journal: Journal, project: str) -> list[Task]:
    """The latest first."""
    rows = journal.rows("SELECT body FROM tasks WHERE project = ? ORDER BY updated_at DESC", (project,))
    return [Task(**json.loads(body)) for (body,) in rows]


def with_rules(journal: Journal, project: str) -> list[Task]:
    """Those that may have rules from chat, and are open or in a session here. The latest first."""
    rows = journal.rows(
        """SELECT t.body FROM tasks t LEFT JOIN task_states s USING (project, id)
           WHERE project = :project AND (
               json_extract(t.body, '$.status') = 'open' AND (
                   json_array_length(t.body, '$.rules') OR json_array_length(s.body, '$.rules')
                   OR json_array_length(s.body, '$.conduct'))
               OR id IN (
                   SELECT task FROM streams WHERE project = :project AND json_array_length(body, '$.rules')
                   AND (json_extract(body, '$.ended_at') IS NULL OR task IN (
                       SELECT id FROM tasks WHERE json_extract(body, '$.status') = 'open'))))
           ORDER BY updated_at DESC""",
        {"project": project},
    )
    return [Task(**json.loads(body)) for (body,) in rows]


def on_offer(
    journal: Journal, project: str, me: str, branch: str, since: float, but: str, limit: int
) -> tuple[list[Task], int]:
    """The best open tasks, one's own and this branch's first, and how many there are in all."""
    rows = journal.rows(
        """SELECT body, count(*) OVER () FROM tasks
           WHERE project = ? AND offered AND updated_at >= ? AND id != ?
           ORDER BY json_extract(body, '$.holder') = ? DESC, branch = ? DESC, updated_at DESC LIMIT ?""",
        (project, since, but, me, branch, limit),
    )
    return [Task(**json.loads(body)) for body, _ in rows], rows[0][1] if rows else 0


def handed_to(journal: Journal, project: str, login: str) -> list[Task]:
    """Those that wait for this member, the latest first."""
    rows = journal.rows(
        """SELECT body FROM tasks WHERE project = ? AND json_extract(body, '$.handoff.login') = ?
           ORDER BY updated_at DESC""",
        (project, login),
    )
    return [task for (body,) in rows if (task := Task(**json.loads(body))).waits_for(login)]


def put(journal: Journal, project: str, task: Task, stamp: str | None = None) -> None:
    offered = task.status == "open" and not task.slight and not task.automation
    with journal.transaction(durable=False) as db:
        db.execute(
            """INSERT INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
               offered = excluded.offered, branch = excluded.branch, updated_at = excluded.updated_at,
               stamp = coalesce(excluded.stamp, stamp), body = excluded.body""",
            (project, task.id, offered, task.branch, task.updated_at, stamp, json.dumps(vars(task))),
        )


def stamps(journal: Journal, project: str) -> dict[str, str | None]:
    """None for a task that Postgres has not been seen to have."""
    return {
        row[0]: row[1] for row in journal.rows("SELECT id, stamp FROM tasks WHERE project = ?", (project,))
    }


def stamp(journal: Journal, project: str, task: str) -> str | None:
    row = journal.row("SELECT stamp FROM tasks WHERE project = ? AND id = ?", (project, task))
    return row[0] if row else None


def state(journal: Journal, project: str, task: str) -> dict[str, Any] | None:
    row = journal.row("SELECT body FROM task_states WHERE project = ? AND id = ?", (project, task))
    return dict(json.loads(row[0])) if row else None


def put_state(journal: Journal, project: str, task: str, fields: dict[str, Any]) -> None:
    with journal.transaction(durable=False) as db:
        db.execute("INSERT OR REPLACE INTO task_states VALUES (?, ?, ?)", (project, task, json.dumps(fields)))


def remove(journal: Journal, project: str, tasks: Iterable[str]) -> None:
    keys = [(project, task) for task in tasks]
    with journal.transaction(durable=False) as db:
        db.executemany("DELETE FROM tasks WHERE project = ? AND id = ?", keys)
        db.executemany("DELETE FROM task_states WHERE project = ? AND id = ?", keys)
