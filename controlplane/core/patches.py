"""The `apply_patch` format, which arrives both as a tool call and inside shell commands."""

from __future__ import annotations

import re

from controlplane.core.hooks import FileUse

_HEADER = re.compile(r"^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to):[ \t]*(\S.*?)[ \t\r]*$", re.M)


def file_uses(patch: str) -> tuple[FileUse, ...]:
    uses: list[FileUse] = []
    _, *parts = _HEADER.split(patch)
    for verb, path, lines in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if verb == "Move to" and uses:
            uses[-1] = FileUse("delete", uses[-1].path)
        uses.append(FileUse("delete" if verb == "Delete File" else "write", path, patch=lines))
    return tuple(uses)


def edits(lines: str) -> list[tuple[str, str]]:
    """The old and the new text of each hunk of `FileUse.patch`."""
    hunks = (re.findall(r"(?m)^([ +-])(.*?)\r?$", hunk) for hunk in re.split(r"(?m)^@@.*", lines))
    return [(_side(hunk, "-"), _side(hunk, "+")) for hunk in hunks if hunk]


def _side(hunk: list[tuple[str, str]], sign: str) -> str:
    return "".join(f"{line}\n" for mark, line in hunk if mark in (sign, " "))
