"""Cutting a text into passages, and telling which of them says most about a query. Pure."""

from __future__ import annotations

import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

MAX_CHARACTERS = 600
SHOWN = 2 * MAX_CHARACTERS  # of one hit
GAP = "\n…\n"
MOST_EMBEDDED = 30  # of one text
MOST_OF_CHECKPOINT = 8  # a session makes one at every turn

# From the widest seam to the narrowest. A line that ends in a colon, or a heading, stays with what follows.
_SEAMS = (r"\n+(?=#+ )", r"(?<!:)\n\s*\n", r"\n", r"(?<=[.!?;]) +")
_SENTENCE = re.compile(r"(?<=[.!?:])\s+|\n+")
_ANNOUNCING = re.compile(
    r"(?i)\W*((now|next|first|then|ok|okay|so|and|but)\W+)*"
    r"((let me|let's|i'll|i will|i'm going to|i need to|i'm)( now| also| first| just| quickly)? "
    r"(check|look|see|read|find|search|verif|confirm|investigat|examin|explor|inspect|trac|review|run|understand)"
    r"|the user (is asking|asks|asked|wants))"
)
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_ENDING = re.compile(r"(?<=\w{3})(ations?|ions?|ments?|ing|ie[sd]|e[sd]|(?<!s)s|ly|e|y)$")
_STOP = re.compile(
    "an?|the|and|or|but|if|of|at|by|for|with|about|to|from|in|into|on|out|up|as|so|than|then|is|are|was|were|be"
    "|been|has|have|had|do|does|did|can|will|should|not|no|i|me|my|we|us|our|you|your|it|its|they|them|their"
    "|he|his|she|her|this|that|these|those|there|what|which|who|when|where|why|how|s|t"
)


def split(text: str, kind: str = "") -> list[str]:
    """A checkpoint is unrelated lines, each a passage; sentences come before the names of files."""
    if kind != "checkpoint":
        return [each.strip() for each in _packed(text.strip(), 0) if each.strip()]
    lines = [each for line in text.splitlines() for each in split(line)]
    return sorted(lines, key=lambda line: " " not in line)


def embedded(text: str, kind: str) -> list[str]:
    """The first passages, which get a vector."""
    if kind == "checkpoint":
        return [each for each in split(text, kind)[:MOST_OF_CHECKPOINT] if " " in each]
    return split(text)[:MOST_EMBEDDED]


def _packed(text: str, seam: int) -> Iterator[str]:
    if len(text) <= MAX_CHARACTERS:
        yield text
    elif seam == len(_SEAMS):
        yield from textwrap.wrap(text, MAX_CHARACTERS * 2 // 3, drop_whitespace=False, break_on_hyphens=False)
    else:
        ends = [found.end() for found in re.finditer(_SEAMS[seam], text)]
        held = ""
        for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
            if len(held) + end - start > MAX_CHARACTERS and len(held) > MAX_CHARACTERS // 5:
                yield held
                held = ""
            *whole, held = _packed(held + text[start:end], seam + 1)
            yield from whole
        yield held


def excerpt(parts: Sequence[str], best_first: Sequence[int]) -> str:
    """Those of a text's best passages that fit in a hit, in the text's order."""
    room, places = SHOWN - len("……"), []
    for place in best_first:
        if len(parts[place]) <= room:
            room -= len(parts[place]) + len(GAP)
            places.append(place)
    lines = [part if place in places else "" for place, part in enumerate(parts)]
    runs = ("\n".join(run) for shown, run in groupby(lines, bool) if shown)
    return "…" * (not lines[0]) + GAP.join(runs) + "…" * (not lines[-1])


def stems(text: str) -> list[str]:
    """Rough stems, with identifiers split."""
    parts = (part.lower() for part in _PART.findall(text))
    return [_ENDING.sub("", part) for part in parts if not _STOP.fullmatch(part)]


def says_nothing(passage: str) -> bool:
    """It only asks, or announces what is about to be looked into."""
    sentences = filter(None, _SENTENCE.split(passage.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")))
    stated = " ".join(each for each in sentences if not each.endswith("?") and not _ANNOUNCING.match(each))
    return len(stems(stated)) <= min(3, len(stems(passage)) // 3)


def coverage(query: str, passages: Sequence[str]) -> list[float]:
    """The share of the query's words that each has. One that few of them have weighs more."""
    wanted = set(stems(query))
    shared = [wanted.intersection(stems(each)) for each in passages]
    held = Counter(stem for each in shared for stem in each)
    weights = {stem: math.log(1 + len(passages) / (held[stem] + 1)) for stem in wanted}
    return [sum(map(weights.__getitem__, each)) / (sum(weights.values()) or 1) for each in shared]
