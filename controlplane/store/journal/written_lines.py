"""Finding the turns whose lines must be recorded."""

from __future__ import annotations

from controlplane.store.journal.database import Journal


def turns_changed(journal: Journal, project: str, after: int) -> tuple[int, list[int]]:
    """The id of the last change, and the turns that gained a change after that one, or had one rewound."""
    last = int(journal.rows("SELECT coalesce(max(id), 0) FROM turn_changes")[0][0])
    if last <= after:
        return after, []
    rows = journal.rows(
        """WITH changed AS (
               SELECT number, body FROM turns WHERE project = ?
                   AND number IN (SELECT turn FROM turn_changes WHERE id > ? AND id <= ? AND what != 'kept'))
           SELECT number FROM changed
           UNION SELECT c.turn FROM changed, json_each(body, '$.sets') AS taken
           JOIN turn_changes AS c ON c.id = json_extract(taken.value, '$[0]')""",
        (project, after, last),
    )
    return last, [number for (number,) in rows]
