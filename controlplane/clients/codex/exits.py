"""A command's exit code, which Codex writes to its transcript and gives to no hook."""

from __future__ import annotations

import os

from controlplane.clients.codex import transcripts
from controlplane.clients.fields import Record
from controlplane.clients.reading import parsed

TAIL = 4_000_000  # bytes; the command has just ended, and its line holds its output


def exit_code(transcript: str, call: str) -> int | None:
    try:
        with open(transcript, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - TAIL))
            lines = file.read().split(b"\n")
    except (OSError, ValueError):
        return None
    carried: Record = {}
    own = (line for line in lines if f'"{call}"'.encode(errors="replace") in line)
    codes = [event.exit_code for line in own for event in transcripts.events(parsed(line), carried)]
    return next((code for code in reversed(codes) if code is not None), None)
