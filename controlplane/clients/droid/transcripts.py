"""Droid's transcripts. They do not say how full the context is."""

from __future__ import annotations

from collections.abc import Iterator

from controlplane.clients import dialogue, messages
from controlplane.clients.droid import locations, tools
from controlplane.clients.fields import Record, string, table, tables, words
from controlplane.clients.reading import dated, first_records, take
from controlplane.core.events import Event, Kind
from controlplane.core.transcripts import Origin

IGNORED: tuple[bytes, ...] = ()


def events(record: Record, carried: Record) -> list[Event]:
    line, message = record.get("type"), table(record.get("message"))
    found: list[Event] = []
    if line == "session_start":
        carried["cwd"] = string(record.get("cwd"))
    elif line == "compaction_state":
        found = [Event(Kind.COMPACTION)]
    elif line == "message" and message.get("role") == "assistant":
        found = messages.spoken(message.get("content"), carried, string(carried.get("cwd")), tools.gist)
    elif line == "message" and message.get("role") == "user":
        found = _user(message, carried)
    return dated(found, record.get("timestamp"))


def origin(path: str) -> Origin | None:
    start = next((record for record in first_records(path) if record.get("type") == "session_start"), {})
    session, cwd = string(start.get("id")), string(start.get("cwd"))
    return Origin(path, session, cwd) if session and cwd else None


def past() -> Iterator[Origin]:
    paths = sorted((locations.folder() / "sessions").rglob("*.jsonl"))
    return filter(None, (origin(str(path)) for path in paths))


def _user(message: Record, carried: Record) -> list[Event]:
    blocks = tables(message.get("content"))
    if results := [block for block in blocks if block.get("type") == "tool_result"]:
        return [
            tools.finished(begun, words(block.get("content")), block.get("is_error") is True)
            for block in results
            if (begun := take(carried, "calls", string(block.get("tool_use_id"))))
        ]
    if message.get("visibility") in ("user_only", "llm_only"):  # Droid's own notes, to one side
        return []
    texts = [string(block.get("text")) for block in blocks] or [string(message.get("content"))]
    return dialogue.request("\n".join(filter(tools.typed, texts)))
