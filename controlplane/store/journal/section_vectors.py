"""Vectors of the passages of sources of truth, by a digest of the model and the passage."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from controlplane.store.journal.database import Journal


def of_project(journal: Journal, project: str) -> dict[str, bytes]:
    rows = journal.rows("SELECT digest, vector FROM section_vectors WHERE project = ?", (project,))
    return {row[0]: row[1] for row in rows}


def change(journal: Journal, project: str, added: Mapping[str, bytes], dropped: Collection[str]) -> None:
    with journal.transaction(durable=False) as db:
        db.executemany(
            "INSERT OR REPLACE INTO section_vectors VALUES (?, ?, ?)",
            [(project, *each) for each in added.items()],
        )
        db.executemany(
            "DELETE FROM section_vectors WHERE project = ? AND digest = ?",
            [(project, each) for each in dropped],
        )
