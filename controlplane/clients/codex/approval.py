"""Whether the person has approved a hook in Codex, worked out as Codex does. We never approve for them."""

from __future__ import annotations

import hashlib
import json
import re
from pathlib import Path
from typing import Literal

from controlplane.clients.documents import Document
from controlplane.clients.entries import Entry
from controlplane.clients.fields import table

Status = Literal["trusted", "untrusted", "modified", "disabled"]


def status(config: Document, hooks_file: Path, entry: Entry) -> Status:
    key, fingerprint = named(hooks_file, entry)
    state = table(config.get("hooks", "state", key))
    if state.get("enabled") is False:
        return "disabled"
    if not state.get("trusted_hash"):
        return "untrusted"
    return "trusted" if state["trusted_hash"] == fingerprint else "modified"


def named(hooks_file: Path, entry: Entry) -> tuple[str, str]:
    """The key under which Codex stores an approval, and the hash that it stores."""
    event = re.sub(r"(?<!^)(?=[A-Z])", "_", entry.event).lower()
    outer, inner = entry.position
    return f"{hooks_file}:{event}:{outer}:{inner}", _fingerprint(event, entry)


def _fingerprint(event: str, entry: Entry) -> str:
    known = ("type", "command", "timeout", "async", "onFailure", "statusMessage", "additionalContextLimit")
    handler = {"async": False, "timeout": 600} | {k: v for k, v in entry.handler.items() if k in known}
    identity = {"event_name": event, "hooks": [handler]}
    if entry.group.get("matcher") is not None:
        identity["matcher"] = entry.group["matcher"]
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(canonical.encode(errors="replace")).hexdigest()
