"""Lines as `why` compares them: without their formatting, and by how much each one tells."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import NamedTuple, TypeVar

from controlplane.core.redaction import redact

MAX_BYTES = 1_000_000  # of a file
MAX_REPEATS = 20  # a line that a file has more often is only found beside another
GAP, EDGE = 0, 1  # among hashes: lines that were left out, and either end of the file

# Weights, in letters and digits.
TELLING = 10  # a line that is worth looking up
DISTINCT = 20  # is not written twice in one file by chance

_WORDS = re.compile(r"[^\W_]")
_BOILERPLATE = re.compile(
    r"\s*(import\b|from \S+ import\b|(use|using|package|require|include|namespace) |#\s*(include|pragma)|#!"
    r"|\W*(copyright|spdx-|licensed )|.*\b(require\(|getLogger\(|__main__)|['\"]use )",
    re.IGNORECASE,
)

Line = TypeVar("Line", bound=Hashable)


class Run(NamedTuple):
    """Lines that follow each other both here and there."""

    here: int
    there: int
    size: int


def split(data: bytes | None) -> list[str] | None:
    """None for what is no text. Lines are numbered as git numbers them."""
    if data is None or b"\0" in data:
        return None
    return data.decode("utf-8-sig", errors="replace").removesuffix("\n").split("\n") if data else []


def bare(line: str) -> str:
    """Without what a formatter changes within a line."""
    return "".join(line.split()).replace("'", '"').removesuffix(",")


def weight(line: str) -> int:
    """0 for a blank line or a lone brace, and next to nothing for what many files start with."""
    letters = len(_WORDS.findall(line[:200]))
    return min(letters, 2) if _BOILERPLATE.match(line[:200]) else letters


def hashed(key: str, text: str) -> int:
    digest = blake2b(text.encode(errors="replace"), key=key.encode(), digest_size=6).digest()
    return int.from_bytes(digest)


def concealed(line: str) -> str:
    """What is hashed of a line. A secret is taken out first, or guesses at it could be tested."""
    return bare(redact(line[:2000].strip()) + line[2000:])


def seeds(lines: Sequence[Line], weights: Sequence[int]) -> dict[Line, list[int]]:
    """The places of the lines from which a run may grow."""
    places: dict[Line, list[int]] = {}
    for place, line in enumerate(lines):
        if weights[place]:
            places.setdefault(line, []).append(place)
    return {line: found for line, found in places.items() if len(found) <= MAX_REPEATS}


def runs(here: Sequence[Line], places: Mapping[Line, list[int]], there: Sequence[Line]) -> Iterator[Run]:
    """All that cannot be made longer. `places` are the seeds of `here`."""
    reached: dict[int, int] = {}  # by the distance between the two places
    for seed, line in enumerate(there):
        for shift in (place - seed for place in places.get(line, ())):
            if seed < reached.get(shift, 0):
                continue
            start, end = seed, seed + 1
            while min(start, start + shift) > 0 and there[start - 1] == here[start + shift - 1]:
                start -= 1
            while end < len(there) and end + shift < len(here) and there[end] == here[end + shift]:
                end += 1
            reached[shift] = end
            yield Run(start + shift, start, end - start)


def stretches(places: Iterable[int]) -> list[range]:
    found: list[range] = []
    for place in sorted(places):
        start = found.pop().start if found and found[-1].stop == place else place
        found.append(range(start, place + 1))
    return found
