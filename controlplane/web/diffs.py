"""A file's diff as rows to show: numbered, cut to size, and with nothing invisible in them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from controlplane.core.home import Home
from controlplane.core.redaction import redact
from controlplane.core.text import printable
from controlplane.vault.snapshots import diffs
from controlplane.vault.snapshots.review import File

MAX_ROWS, MAX_WIDTH = 400, 400  # of one file

_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")
_ENVIRONMENT = re.compile(r"(^|/)\.env[^/]*$|\.env$")


class Line(NamedTuple):
    sign: str  # `+`, `-` or a space; `@` begins a hunk, and `\` a remark
    number: int | None  # before the turn if it was taken away, else after
    text: str


@dataclass(frozen=True)
class Diff:
    file: File
    lines: list[Line]
    why_not: str
    added: int
    removed: int
    is_cut: bool
    is_secret: bool  # it may be, so it is not put on the screen unasked


def of(home: Home, files: Sequence[File]) -> list[Diff]:
    compared = diffs.of(home, [each.change for each in files if not each.old_name])
    return [_diff(each, *(([], "") if each.old_name else next(compared))) for each in files]


def visible(line: str) -> str:
    """What would hide from a reader is written as its escape."""
    shown = "".join(printable(each) or ascii(each)[1:-1] for each in line[:MAX_WIDTH])
    shown = shown.replace("\n", "\\n")  # in a file's name
    return f"{shown}…" if line[MAX_WIDTH:] else shown


def _diff(file: File, lines: list[str], why_not: str) -> Diff:
    signs, shown = [line[0] for line in lines], lines[:MAX_ROWS]
    text = "\n".join(line[1 : 2 * MAX_WIDTH] for line in shown)
    return Diff(
        file=file,
        lines=list(_numbered(shown)),
        why_not=why_not,
        added=signs.count("+"),
        removed=signs.count("-"),
        is_cut=len(lines) > MAX_ROWS or any(line[1 + MAX_WIDTH :] for line in shown),
        is_secret=bool(lines and _ENVIRONMENT.search(file.name)) or redact(text) != text,
    )


def _numbered(lines: list[str]) -> Iterator[Line]:
    """A carriage return is shown only where the lines do not all have one."""
    ending = "\r" * all(line.endswith("\r") for line in lines if line[0] in "+- ")
    old = new = 0
    for line in lines:
        sign = line[0]
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
        number = {"-": old, "+": new, " ": new}.get(sign)
        yield Line(sign, number, visible(line[bool(number) :].removesuffix(ending)))
        old, new = old + (sign in "- "), new + (sign in "+ ")
