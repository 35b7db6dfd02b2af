"""Making a memory, and wording one for a reader."""

from __future__ import annotations

import time
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from controlplane.core.neutral import inert
from controlplane.core.redaction import redact
from controlplane.core.text import ago, printable
from controlplane.memory import subjects

Record = dict[str, Any]

KINDS = ("note", "decision", "fix", "convention", "preference", "follow-up")
ORIGINS = ("person", "agent", "extracted")
MAX_CHARACTERS = 4000
ID_DIGITS = 8


def clean(text: str) -> str:
    return redact(printable(text.removeprefix("\ufeff"))).strip()


def new(text: str, kind: str, origin: str, **fields: Any) -> Record:
    """A row for `store.postgres.memories`. The text is already clean."""
    blank = {"private": False, "client": "", "session": "", "task": None, "files": {}, "due": None}
    made = {"id": str(uuid.uuid4()), "text": text, "kind": kind, "origin": origin, "at": time.time()}
    return blank | made | fields


def shown(root: str, stored: Mapping[str, Any]) -> Record:
    """A stored memory, as the commands, the MCP server and the dashboard give it."""
    public = {name: value for name, value in stored.items() if name not in ("author", "merged", "muted")}
    stale = subjects.changes(root, stored["files"])
    return public | {"source": "memory", "files": list(stored["files"]), "stale": stale}


def provenance(record: Mapping[str, Any]) -> str:
    """One line: what it is, who stands behind it, since when, and what has changed."""
    person, client = inert(record["person"], 40), inert(record["client"], 20)
    agent = f"{person}'s {client or 'coding'} agent"
    by = {
        "person": f"said by {person}",
        "agent": f"claimed by {agent}",
        "extracted": f"extracted from a session of {agent}",
    }.get(record.get("origin", ""), f"{person}, {client}" if client else person)
    parts = [record["kind"], by, ago(time.time() - record["at"].timestamp())]
    if record.get("confirmed_by"):
        parts.append(f"confirmed by {inert(record['confirmed_by'], 40)}")
    elif record.get("confirmed") is False:
        parts.append("unconfirmed")
    parts += [name for name in ("private", "pinned") if record.get(name)]
    if count := record.get("useless"):
        parts.append(f"useless to {count}")
    if record.get("due"):
        parts.append(f"due {record['due']}")
    if record.get("superseded_by"):
        parts.append(f"superseded by {record['superseded_by'][:ID_DIGITS]}")
    return "; ".join([", ".join(parts), *(inert(note, 120) for note in record.get("stale", ())[:3])])


def doubt(hits: Sequence[Mapping[str, Any]]) -> str:
    """What to say ahead of a search's hits if even the best is weak."""
    return "Nothing matches well; these are the nearest." if hits and hits[0]["weak"] else ""
