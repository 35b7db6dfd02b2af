"""Finding and registering projects, and their settings."""

from __future__ import annotations

import uuid
from typing import Any

from psycopg.types.json import Jsonb

from controlplane.core.errors import RejectedError
from controlplane.store.postgres.connection import Connection, Row

DEFAULTS: dict[str, Any] = {
    "embedding_model": "Xenova/all-MiniLM-L6-v2",
    "share_transcripts": False,
    "keep_checkpoints": 50,
    "keep_archive_days": 30,
}


def register(db: Connection, keys: list[str], name: str, person: str, known_id: str | None = None) -> Row:
    """Find the project by `known_id` or its first key, or make it with the caller as its admin.

    An admin's keys become further names of the project, unless another has them.
    Returns its `id` and `name`, and the caller's `login` and `role`.
    """
    found = db.execute(
        "SELECT register_project(%s::text[], %s, %s, %s::uuid) AS id", (keys, name, person, _uuid(known_id))
    ).fetchall()[0]["id"]
    return membership(db, found)


def membership(db: Connection, project: str | None) -> Row:
    """The project's `id`, `name` and stored `settings`, and the caller's `login` and `role` in it.

    Raises for somebody who is not a member, to whom every table would merely look empty.
    """
    row = db.execute(
        """
        SELECT p.id::text, p.name, p.settings, m.login, m.role
        FROM projects p JOIN members m ON m.project_id = p.id
        WHERE p.id = %s AND m.login = session_user AND m.removed_at IS NULL
        """,
        (project,),
    ).fetchone()
    if row is None:
        login = db.execute("SELECT session_user AS login").fetchall()[0]["login"]
        raise RejectedError(
            f"The login {login} is not a member of this project.\n"
            f"Ask one of its admins to run `controlplane member add {login} --existing`."
        )
    return row


def settings(db: Connection, project: str) -> dict[str, Any]:
    """The project's settings, with defaults filled in."""
    return {**DEFAULTS, **membership(db, project)["settings"]}


def change_settings(db: Connection, project: str, values: dict[str, Any]) -> None:
    """None puts a setting back to its default."""
    require(db, project, "admin", "change its settings")
    db.execute(
        "UPDATE projects SET settings = jsonb_strip_nulls(settings || %s) WHERE id = %s",
        (Jsonb(values), project),
    )


def require(db: Connection, project: str, role: str, doing: str) -> None:
    """Policies do the enforcing; this gives the refusal its words."""
    found = membership(db, project)["role"]
    if found not in (role, "admin"):
        raise RejectedError(
            f"Only the project's {role}s may {doing}, and you are a {found}. "
            "`controlplane member list` shows whom to ask."
        )


def _uuid(text: str | None) -> uuid.UUID | None:
    """The id comes from a file in the clone, which may be damaged; the keys then find the project."""
    try:
        return uuid.UUID(text or "")
    except ValueError:
        return None
