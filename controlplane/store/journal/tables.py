"""Work on all of the journal's tables at once, so that a table added later is not passed over."""

from __future__ import annotations

from controlplane.store.journal import cache
from controlplane.store.journal.database import Journal

# Copies of what one server has, which name its logins and its past.
_FETCHED = ("cache", "tasks", "task_states", "delivered", "delivery_counts")


def columns(journal: Journal) -> dict[str, dict[str, int]]:
    """By table: each column, with its place in the primary key or 0."""
    found: dict[str, dict[str, int]] = {}
    for table, column, place in journal.rows(
        """SELECT t.name, c.name, c.pk FROM sqlite_master AS t, pragma_table_info(t.name) AS c
           WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%'"""
    ):
        found.setdefault(table, {})[column] = place
    return found


def move_project(journal: Journal, old: str, new: str) -> None:
    """Live sessions go on in the project as another server has it, under the same id or another."""
    last_hook = cache.get(journal, old, "last_hook")
    with journal.transaction() as db:
        for table, names in columns(journal).items():
            if table in _FETCHED:
                db.execute(f"DELETE FROM {table} WHERE project = ?", (old,))
            elif "project" in names:
                db.execute(f"UPDATE OR IGNORE {table} SET project = ? WHERE project = ?", (new, old))
        db.execute("UPDATE streams SET body = json_set(body, '$.project', project) WHERE project = ?", (new,))
        if last_hook:
            cache.put(journal, new, "last_hook", last_hook)
