"""The record of which clients `init` set up. The guard reads it too, to protect their settings."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path

from controlplane.clients.registry import NAMES
from controlplane.core.files import DAMAGED, write_atomic
from controlplane.core.home import Home


@dataclass
class Record:
    strict: bool = False
    files: dict[str, list[str]] = field(default_factory=dict)  # by client


def read(home: Home) -> Record:
    try:
        return parse(path(home).read_bytes())
    except DAMAGED:
        return Record()  # `doctor` names it, and `init` writes it again


def parse(content: bytes) -> Record:
    stored = json.loads(content)
    files = {name: list(entry["files"]) for name, entry in stored["clients"].items() if name in NAMES}
    return Record(bool(stored["strict"]), files)


def write(home: Home, record: Record) -> None:
    clients = {name: {"files": files} for name, files in record.files.items()}
    write_atomic(
        path(home), json.dumps({"version": 1, "strict": record.strict, "clients": clients}, indent=1)
    )


def path(home: Home) -> Path:
    return home.path / "clients.json"
