"""Whether a session has already put a finding into the repository, as a comment or in a document."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from controlplane.language.words import rx
from controlplane.memory import relevance
from controlplane.memory.extraction.findings import Finding, Turn

MAX_FILES = 50  # those changed last
MAX_BYTES = 200_000  # of each
LINES = 6  # that one comment or paragraph takes
SAME = 0.65  # of a finding's words
LEAST_WORDS = 6  # fewer meet by chance

# Code has a note's names too, but not its reason.
_PROSE = r"(?<!\S)[a-z]+,? [a-z]+,? [a-z]+\b"


def not_yet(found: Sequence[Finding], root: str, turns: Sequence[Turn]) -> list[Finding]:
    """Those that no file which the session changed says now."""
    words = [relevance.words(each.note) for each in found]
    telling = {place: each for place, each in enumerate(words) if len(each) >= LEAST_WORDS}
    said: set[int] = set()
    for passage in _passages(root, turns) if telling else ():
        said.update(place for place, each in telling.items() if len(each & passage) >= SAME * len(each))
    return [each for place, each in enumerate(found) if place not in said]


def _passages(root: str, turns: Sequence[Turn]) -> Iterator[set[str]]:
    """The words of every few neighbouring lines of prose."""
    changed = dict.fromkeys(name for turn in reversed(turns) for name in turn["files"])
    paths = (Path(os.path.realpath(os.path.join(root, name))) for name in changed)
    for path in [each for each in paths if each.is_relative_to(root)][:MAX_FILES]:
        lines = [relevance.words(line) if rx(_PROSE).search(line) else set() for line in _lines(path)]
        yield from (set().union(*lines[at : at + LINES]) for at, line in enumerate(lines) if line)


def _lines(path: Path) -> list[str]:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= MAX_BYTES:
            return path.read_text("utf-8", "replace").splitlines()
    return []
