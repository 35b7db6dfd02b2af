"""Entries: events as the journal keeps them, redacted and bounded, and marks of our own among them."""

from __future__ import annotations

import os
import time
from enum import StrEnum
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from controlplane.continuity.excerpts import ends
from controlplane.core.events import Event, Kind
from controlplane.core.redaction import redact

Entry = dict[str, Any]  # only the fields that are known are there

MAX_TEXT = 16_000
MAX_PLAN = 48_000
MAX_COMMAND = 4_000
MAX_SCANNED = 200_000  # of a prompt that is searched for instructions
MAX_PATHS = 200
_MARGIN = 8_000  # a secret that a cut runs through is still whole when it is looked for
_CALLS = (Kind.TOOL, Kind.SUBAGENT, Kind.ANSWER)
_LIMITS = {Kind.REQUEST: MAX_SCANNED, Kind.PLAN: MAX_PLAN}


class Mark(StrEnum):
    CHECKPOINT = "checkpoint"
    GIVEN = "given"  # the agent was given this text
    BEGUN = "begun"  # a task began, so what is uncommitted now is not its work
    GIT = "git"
    SAVED = "saved"
    ADOPTED = "adopted"
    LIFTED = "lifted"
    CLOSED = "closed"
    HELPED = "helped"  # by a subagent
    REWOUND = "rewound"
    RENAMED = "renamed"
    SPLIT = "split"
    RETURNED = "returned"  # to a task that another session has had meanwhile


def mark(kind: Mark, **fields: Any) -> Entry:
    return {"kind": kind.value, "at": round(time.time(), 3), **fields}


def of_event(event: Event, root: str) -> Entry:
    entry: Entry = {"kind": str(event.kind), "at": round(event.at, 3)}
    is_request = event.kind is Kind.REQUEST
    if event.text:
        entry["text"] = clean(event.text, _LIMITS.get(event.kind, MAX_TEXT))
    if event.command:
        entry["command"] = clean(event.command, MAX_COMMAND)
    if event.ref:
        entry["ref"] = storable(event.ref[:200])
    if event.agent:
        entry["agent"] = storable(event.agent[:200])
    if event.tool:
        entry["tool"] = storable(event.tool[:200])
    if event.failed is not None:
        entry["failed"] = event.failed
    if event.exit_code is not None:
        entry["exit_code"] = event.exit_code
    if event.changed:
        entry["changed"] = paths(event.changed, root)
    if event.read:
        entry["read"] = paths(event.read, root)
        entry.setdefault("text", ", ".join(entry["read"]))
    if event.sought:
        entry["sought"] = clean(event.sought, 200)
    if event.planning:
        entry["planning"] = True
    if event.helper:
        entry["helper"] = storable(event.helper[:200])
    if event.todos is not None:
        entry["todos"] = [
            [storable(todo.id), clean(todo.text, 500), storable(todo.status)] for todo in event.todos
        ]
        entry["details"] = {
            storable(todo.id): clean(todo.detail, 1500) for todo in event.todos if todo.detail
        }
        entry["whole_plan"] = event.whole_plan
    entry["key"] = _key(entry)
    if is_request and "text" in entry and not event.agent:  # a subagent's job instructs nobody else
        from controlplane.language import instructions

        entry["instructions"], entry["remarks"] = instructions.kept(entry["text"])
    return entry


def shortened(entry: Entry) -> Entry:
    """Once its instructions are taken from it, a prompt is kept at the length of any other text."""
    if len(entry.get("text", "")) > MAX_TEXT and entry["kind"] != Kind.PLAN:
        entry["text"] = ends(entry["text"], MAX_TEXT)
    return entry


def clean(text: str, limit: int) -> str:
    if len(text) > limit + 2 * _MARGIN:
        text = ends(text, limit + 2 * _MARGIN)
    text = redact(storable(text))
    return text if len(text) <= limit else ends(text, limit)


def storable(text: str) -> str:
    """Postgres takes neither NUL nor half of a surrogate pair."""
    if not text.isascii():
        text = text.encode(errors="replace").decode()
    return text.replace("\0", "") if "\0" in text else text


def paths(absolute: tuple[str, ...] | list[str], root: str) -> list[str]:
    """From the repository's root where they are inside it, so that they hold in another worktree."""
    return list(dict.fromkeys(_path(path[:1000], root) for path in absolute[:MAX_PATHS]))


@lru_cache(maxsize=2048)
def _path(path: str, root: str) -> str:
    path = storable(path)
    if not path.startswith(f"{root}/"):
        resolved = os.path.realpath(path) if os.path.isabs(path) else path
        path = resolved if resolved.startswith(f"{root}/") else path
    return redact(path.removeprefix(f"{root}/"))


def _key(entry: Entry) -> str:
    """The same for both sightings of an event, so it holds only what both are sure to know."""
    if entry["kind"] in _CALLS:
        content = entry.get("command", "")
    elif entry["kind"] == Kind.COMPACTION:
        content = ""
    else:
        content = "".join(entry.get("text", "")[:1000].split())[:500]
    words = f"{entry['kind']} {entry.get('ref', '')} {entry.get('tool', '')} {content}"
    return blake2b(words.encode(), digest_size=10).hexdigest()
