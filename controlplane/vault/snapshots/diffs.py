"""The lines that a change took away and added. They are exact, and not redacted."""

from __future__ import annotations

import difflib
import io
from collections.abc import Iterator, Sequence

from controlplane.core.home import Home
from controlplane.store.journal.snapshots import FOLDER, Version
from controlplane.store.journal.turns import Change
from controlplane.vault.snapshots import objects
from controlplane.vault.snapshots.versions import REASONS

MAX_COMPARED = 1_000_000  # bytes of a file
MAX_PAIRS = 250_000  # of lines. difflib takes time by their product, so beyond this it pays to start git
SECONDS = 60


def of(home: Home, changes: Sequence[Change]) -> Iterator[tuple[list[str], str]]:
    """For each, the hunks of a unified diff, by line and without its newline; or why there are none."""
    sides = (version for change in changes for version in change[3:5] if version)
    contents = objects.read(home, (v if v.size <= MAX_COMPARED else Version(FOLDER) for v in sides))
    for change in changes:
        before, after = (next(contents) if version else b"" for version in change[3:5])
        if before is None or after is None:
            yield [], _missing([version for version in change[3:5] if version])
        elif b"\0" in before or b"\0" in after:
            yield [], "binary"
        else:
            yield _hunks(home, before, after).decode(errors="backslashreplace").split("\n")[:-1], ""


def _missing(versions: list[Version]) -> str:
    if gap := next((each.gap for each in versions if each.gap), ""):
        return f"no copy: {REASONS[gap]}"
    if any(each.size > MAX_COMPARED for each in versions):
        return "over 1 MB"
    return "the copy in the vault is missing or damaged"


def _hunks(home: Home, before: bytes, after: bytes) -> bytes:
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    if len(old) * len(new) > MAX_PAIRS:
        blobs = objects.id_of(before), objects.id_of(after)
        printed = objects.git(home).run("diff", "--text", *blobs, timeout=SECONDS).output
        return b"".join(printed.partition(b"@@ -")[1:])
    lines = list(difflib.diff_bytes(difflib.unified_diff, old, new))[2:]
    return b"".join(
        each if each[-1:] == b"\n" else each + b"\n\\ No newline at end of file\n" for each in lines
    )
