"""Whether the repository already says what an agent's finding would, in a comment or a document."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from controlplane.core.files import DOCUMENT_ENDINGS
from controlplane.language.words import rx
from controlplane.memory import relevance
from controlplane.memory.extraction.findings import REASON, Finding, Turn

MAX_BYTES = 1_000_000  # in all; the worker delivers nothing meanwhile
LINES = 6  # that one comment or paragraph takes
SAME = 0.65  # of a finding's words, and of its reason's
LEAST_WORDS = 6  # fewer meet by chance

_COMMENT = r'(?:^\s*(?:/?\*+ |""")|(?<!\S)(?://+|#+|--) )(.*)'


@dataclass
class Written:
    """The files that a session changed, as they are now."""

    root: str
    turns: Sequence[Turn]

    def says(self, found: Finding) -> bool:
        """Never a person's words: they may correct a file, and then have much the same words as it."""
        whole = relevance.words(found.note)
        if found.turn["kind"] in ("request", "answer") or len(whole) < LEAST_WORDS:
            return False
        reason = relevance.words(" ".join(rx(rf"{REASON}.*").findall(found.note)))
        return any(
            all(len(part & passage) >= SAME * len(part) for part in (whole, reason))
            for passage in self._passages
        )

    @cached_property
    def _passages(self) -> list[set[str]]:
        """The words of every few neighbouring lines."""
        return [
            set().union(*lines[at : at + LINES])
            for lines in ([*map(relevance.words, each)] for each in self._prose())
            for at, line in enumerate(lines)
            if line
        ]

    def _prose(self) -> Iterator[list[str]]:
        """Each file's lines without their code. The file that was changed last comes first."""
        room = MAX_BYTES
        for name in dict.fromkeys(name for turn in reversed(self.turns) for name in turn["files"]):
            path = Path(os.path.realpath(os.path.join(self.root, name)))
            with suppress(OSError):
                if path.is_relative_to(self.root) and path.is_file() and path.stat().st_size <= room:
                    room -= path.stat().st_size
                    lines = path.read_text("utf-8-sig", "replace").splitlines()
                    is_document = path.suffix.lower() in DOCUMENT_ENDINGS
                    yield lines if is_document else ["".join(rx(_COMMENT).findall(each)) for each in lines]
