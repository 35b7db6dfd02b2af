"""Team memory, for the commands, the MCP server and the dashboard. Records are plain dictionaries.

A memory has `id`, `source`, `kind`, `text`, `origin`, `person`, `client`, `session`, `task`, `at`, `due`,
`files`, `stale`, `confirmed`, `confirmed_by`, `private`, `superseded_by`, `uses`, `confidence`, `pinned`, and
`useless`: how many members have called it so. `review` has the services that are a person's alone.
Wherever an id is taken, its first digits will do. `provenance(record)` words any record in one line.
"""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

from controlplane.core import dates
from controlplane.core.errors import ControlplaneError, UnreachableError
from controlplane.core.purges import scrubbed
from controlplane.core.text import one_line
from controlplane.memory import access, claiming, embedding, note_cache, notes, search_models, subjects
from controlplane.memory.notes import KINDS, Record, provenance
from controlplane.memory.searching import search
from controlplane.store.journal import delivered, outbox
from controlplane.store.journal.recovery import JournalError
from controlplane.store.postgres import file_claims, memories, purges, records
from controlplane.store.postgres.connection import Connection
from controlplane.store.scope import ProjectScope, Scope

__all__ = [
    "KINDS",
    "claims",
    "confirm",
    "forget",
    "listed",
    "provenance",
    "read",
    "remember",
    "search",
    "search_state",
    "supersede",
]


def remember(
    scope: Scope,
    text: str,
    *,
    kind: str | None = None,
    origin: str = "person",
    session: str | None = "",
    client: str | None = "",
    files: Iterable[str] | None = (),
    due: str | date | None = None,
) -> Record:
    """The memory, with those that it `contradicts` and an `outcome`.

    That is `stored`, `merged` into a near-duplicate, or `queued` for Postgres.
    """
    row = _new(scope, text, kind, origin, session, client, files, due)
    try:
        with scope.postgres() as db:
            access.need_writer(db, scope)
            _need_unpurged(db, scope, row)
            held_by = memories.add(db, scope.project.id, row)
            memory = access.with_rivals(db, scope, access.memory(db, scope, held_by or row["id"]))
    except UnreachableError:
        outbox.send(scope.journal, scope.project.id, "memories.add", [row])
        return _as_queued(scope, row) | {"outcome": "queued", "contradicts": []}
    with suppress(JournalError):  # so that a server that is restored from a backup gets it again
        outbox.send(scope.journal, scope.project.id, "memories.add", [row])
    note_cache.outdate(scope)
    return memory | {"outcome": "stored" if held_by == row["id"] else "merged"}


def read(scope: Scope, id: str) -> Record:
    """A memory with its `history`, a turn, a checkpoint or a task, in full. This counts as a use."""
    project = scope.project.id
    with scope.postgres() as db:
        source, found = access.resolve(db, scope, id)
        memories.note_use(db, project, [{"ids": [found], "at": time.time()}])
        if source == "memory":
            history = [notes.shown(scope.root, old) for old in memories.history(db, project, found)]
            return access.with_rivals(db, scope, memories.by_ids(db, project, [found])[0]) | {
                "history": history
            }
        if source == "turn":
            return records.turn(db, project, found)
        record = (records.checkpoint if source == "checkpoint" else records.task)(db, project, found)
    record["text"] = _outline(record.pop("state"))
    return record


def listed(
    scope: Scope,
    *,
    kind: str | None = None,
    unconfirmed: bool = False,
    superseded: bool = False,
    pinned: bool = False,
    limit: int = 50,
    before: tuple[datetime, str] | None = None,
) -> list[Record]:
    """The latest first. `unconfirmed` and `pinned` give only those; `superseded` gives those too.

    `before` is the time and the id of the last one on the page before.
    """
    if not 1 <= limit <= 1_000_000:
        raise ControlplaneError("The limit must be from 1 to 1,000,000.")
    with scope.postgres() as db:
        rows = memories.listed(
            db,
            scope.project.id,
            kind=kind and _kind(kind),
            unconfirmed=unconfirmed,
            superseded=superseded,
            pinned=pinned,
            limit=limit,
            before=before,
        )
    return [notes.shown(scope.root, row) for row in rows]


def confirm(scope: Scope, id: str, *, origin: str = "person") -> Record:
    """A person vouches for a memory, and for its being true of its files as they are now."""
    access.need_person(scope, origin, "confirm a memory")
    with scope.postgres() as db:
        access.need_writer(db, scope)
        memory = access.current(access.memory(db, scope, id))
        memories.confirm(
            db, scope.project.id, memory["id"], subjects.mentioned(scope.root, "", memory["files"])
        )
        memory = access.memory(db, scope, memory["id"])
    note_cache.outdate(scope)
    return notes.shown(scope.root, memory)


def supersede(
    scope: Scope,
    id: str,
    text: str,
    *,
    kind: str | None = None,
    origin: str = "person",
    session: str | None = "",
    client: str | None = "",
    files: Iterable[str] | None = (),
    due: str | date | None = None,
) -> Record:
    """Replace a memory, which stays as history. Its kind and due date carry over unless given.

    The correction of a private memory is private, and is shared along with the same task.
    """
    with scope.postgres() as db:
        access.need_writer(db, scope)
        old = access.current(access.memory(db, scope, id))
        _need_standing(scope, old, origin, "supersede")
        if not due and _kind(kind or old["kind"]) == "follow-up":
            due = old["due"]
        row = _new(scope, text, kind or (None if due else old["kind"]), origin, session, client, files, due)
        row["files"] = row["files"] or subjects.mentioned(scope.root, "", old["files"])
        if old["private"]:
            if old["author"] != scope.project.member:
                raise ControlplaneError(f"That memory is {old['person']}'s own until they confirm it.")
            row |= {"private": True, "task": old["task"], "session": old["session"]}
        _need_unpurged(db, scope, row)
        memories.insert(db, scope.project.id, row)
        if not memories.supersede(db, scope.project.id, old["id"], row["id"]):
            raise ControlplaneError("Somebody has just superseded that memory. Look at it again.")
        memory = access.memory(db, scope, row["id"])
    note_cache.outdate(scope)
    return notes.shown(scope.root, memory)


def forget(scope: Scope, id: str, *, origin: str = "person") -> Record:
    """Delete a memory, with its index entry and its vector. Returns what it was."""
    with scope.postgres() as db:
        role = access.need_writer(db, scope)
        memory = access.memory(db, scope, id)
        _need_standing(scope, memory, origin, "forget")
        if memory["author"] != scope.project.member and role != "admin":
            raise ControlplaneError(
                f"Only {memory['person']} or an admin can forget that memory. You can supersede it."
            )
        memories.forget(db, scope.project.id, memory["id"])
    delivered.drop_naming(scope.journal, scope.project.id, "memories.add", memory["id"])
    note_cache.outdate(scope)
    return notes.shown(scope.root, memory)


def claims(scope: ProjectScope) -> list[Record]:
    """Who is working on what: a record for each live session that has changed files, the latest first.

    It has `session`, `person`, `client`, `machine`, `branch`, `task`, `title`, `at`, `files`, and under
    `collisions` those of its files that another session has changed too.
    """
    try:
        with scope.postgres() as db:
            claiming.mirror(scope, file_claims.live(db, scope.project.id))
    except UnreachableError:
        pass  # this machine's own claims, and the last seen of the others, still answer
    return claiming.by_session(scope)


def search_state(scope: ProjectScope) -> str:
    """One line: hybrid, or lexical and why. Loads no model and needs no Postgres."""
    state, failure = embedding.state(scope), search_models.failure(scope)
    if not state.startswith("hybrid") or embedding.wanted(scope) != embedding.DEFAULT_MODEL:
        return state
    if search_models.is_ready(scope):
        return f"{state}, {search_models.RETRIEVER} and {search_models.RERANKER}"
    return f"{state} alone: {failure['why']}" if failure else state


def _new(
    scope: Scope,
    text: str,
    kind: str | None,
    origin: str,
    session: str | None,
    client: str | None,
    files: Iterable[str] | None,
    due: str | date | None,
) -> Record:
    if len(text) > notes.MAX_CHARACTERS:
        raise ControlplaneError(
            f"A memory holds {notes.MAX_CHARACTERS:,} characters at most, and this has {len(text):,}. "
            "Split it, or put it in a file and use `controlplane source add`."
        )
    if not (text := notes.clean(text)):
        raise ControlplaneError("The text is empty. Say what to remember.")
    kind = _kind(kind or "note")
    if due and kind not in ("note", "follow-up"):
        raise ControlplaneError(f"Only a follow-up has a due date, and this is a {kind}.")
    return notes.new(
        text,
        "follow-up" if due else kind,
        access.origin_of(scope, origin),
        session=one_line(session or "", 200),
        client=one_line(client or "", 40),
        files=subjects.mentioned(scope.root, text) | subjects.named(scope.root, files or ()),
        due=dates.due(due).isoformat() if due else None,
    )


def _as_queued(scope: Scope, row: Record) -> Record:
    unknown: Record = {"confirmed_by": None, "superseded_by": None, "uses": 0, "confidence": None}
    unknown |= {"pinned": False, "useless": 0}
    known = {"person": scope.project.person, "confirmed": row["origin"] == "person", "at": datetime.now(UTC)}
    return notes.shown(scope.root, row | unknown | known)


def _kind(given: str) -> str:
    kind = re.sub(r"follow[ _]?up", "follow-up", given.strip().lower())
    if kind not in KINDS:
        raise ControlplaneError(f"There is no kind `{one_line(given, 40)}`. There are: {', '.join(KINDS)}.")
    return kind


def _need_unpurged(db: Connection, scope: Scope, row: Record) -> None:
    """An agent that still has a purged text in its context would bring it back."""
    if scrubbed(purges.held(db, scope.project.id), row) != row:
        raise ControlplaneError("That holds a text that was purged from this project. Say it without.")


def _need_standing(scope: Scope, memory: Record, origin: str, verb: str) -> None:
    if memory["confirmed"] and access.origin_of(scope, origin) != "person":
        raise ControlplaneError(
            f"A person wrote or confirmed that memory, so only a person can {verb} it. "
            "Ask them to, in a terminal of their own."
        )


def _outline(state: Mapping[str, Any]) -> str:
    """A checkpoint's fields as plain lines, whatever version wrote them."""

    def words(value: Any) -> str:
        if isinstance(value, dict):
            return "; ".join(f"{name}: {words(each)}" for name, each in value.items() if each)
        return ", ".join(map(words, filter(None, value))) if isinstance(value, list) else str(value)

    lines = []
    for name in sorted(filter(state.get, state), key=lambda name: name != "title"):
        label, value = name.replace("_", " ").capitalize(), state[name]
        items = (
            "".join(f"\n- {words(each)}" for each in value) if isinstance(value, list) else f" {words(value)}"
        )
        lines.append(f"{label}:{items}")
    return "\n".join(lines)
