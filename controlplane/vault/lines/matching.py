"""Recognising, in a file as it is now, the lines that turns once wrote.

A line never counts for being equal alone. It counts as part of a run that is too long to be chance, and how
long that is depends on whether this is the file that the turn changed.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from controlplane.vault.lines import content
from controlplane.vault.lines.content import DISTINCT, EDGE, TELLING, Run
from controlplane.vault.lines.other_files import OtherFiles

MOVED = 30  # the weight of a run that has left the file where it was written
COPIED = 80  # and of one that is still there, which also needs three lines
NEAR = 3  # lines that a person may change or add between two runs that belong together


class Writing(NamedTuple):
    """What one turn did to one file."""

    path: int
    lines: Sequence[int]
    written: Collection[int]  # places in `lines`


class Text:
    """A file under one key. Places are line numbers, since an edge comes first."""

    def __init__(self, key: str, path: str, lines: Sequence[str]) -> None:
        self.path = content.hashed(key, path)
        self.lines = [EDGE, *(content.hashed(key, content.concealed(line)) for line in lines), EDGE]
        self.weights = [0, *map(content.weight, lines), 0]
        self.blank = {number for number, line in enumerate(lines, 1) if not line.strip()}
        self.seeds = content.seeds(self.lines, self.weights)
        self.counts = Counter(self.lines)
        self._sums = [0, *accumulate(self.weights)]

    def telling(self) -> list[int]:
        return [line for line, places in self.seeds.items() if self.weights[places[0]] >= TELLING]

    def weight(self, run: Run) -> int:
        return self._sums[run.here + run.size] - self._sums[run.here]

    def worded(self, run: Run) -> int:
        return sum(map(bool, self.weights[run.here : run.here + run.size]))


def authors(text: Text, writings: Sequence[Writing], others: OtherFiles) -> dict[int, int]:
    """By line number, the index of its writing. Of two that are as likely, it is the earlier in the list."""
    best: dict[int, tuple[bool, int, int]] = {}
    for index, writing in enumerate(writings):
        for run in _credible(text, writing, others):
            claim = (writing.path == text.path, min(text.weight(run), COPIED), -index)
            for number in _written(text, writing, run):
                best[number] = max(claim, best.get(number, claim))
    return {number: -claim[2] for number, claim in best.items()}


def _credible(text: Text, writing: Writing, others: OtherFiles) -> list[Run]:
    found = list(_aligned(text, writing))

    def has_left(run: Run) -> bool:
        number = max(range(run.here, run.here + run.size), key=text.weights.__getitem__)
        return text.lines[number] not in others.lines_of(writing.path) and not others.have(number)

    is_same = writing.path == text.path
    if not is_same and sum(run.size for run in found) * 2 > len(writing.lines) - 2:  # renamed, or copied
        weight, worded = sum(map(text.weight, found)), sum(map(text.worded, found))
        is_same = (weight >= 2 * DISTINCT and worded >= 3) or (
            (text.lines == writing.lines and weight >= DISTINCT)
            or (worded >= 2 and weight >= TELLING and not others.lines_of(writing.path))
        )
    if not is_same:
        return [
            run
            for run in found
            if (text.weight(run) >= COPIED and text.worded(run) >= 3)
            or (text.weight(run) >= MOVED and has_left(run))
        ]
    sure = {run for run in found if run.here == 0 or _stands_alone(text, run)}
    for order in (sorted(found), sorted(found, reverse=True)):
        last = None
        for run in order:
            if run in sure or (last and _go_together(text, last, run)):
                sure.add(last := run)
    return list(sure)


def _aligned(text: Text, writing: Writing) -> Iterator[Run]:
    """Runs that share no line: what was written once is not found twice."""

    def rank(run: Run) -> tuple[int, bool, int]:
        own = sum(text.weights[run.here + n] for n in range(run.size) if run.there + n in writing.written)
        return own, run.there not in writing.written, run.size

    here, there = set[int](), set[int]()
    for run in sorted(content.runs(text.lines, text.seeds, writing.lines), key=rank, reverse=True):
        free = (n for n in range(run.size) if run.here + n not in here and run.there + n not in there)
        for part in content.stretches(free):
            piece = Run(run.here + part.start, run.there + part.start, len(part))
            if text.weight(piece):
                here.update(range(piece.here, piece.here + piece.size))
                there.update(range(piece.there, piece.there + piece.size))
                yield piece


def _stands_alone(text: Text, run: Run) -> bool:
    return text.weight(run) >= DISTINCT and (text.worded(run) > 1 or _is_unique(text, run))


def _is_unique(text: Text, run: Run) -> bool:
    return any(
        text.weights[n] and text.counts[text.lines[n]] == 1 for n in range(run.here, run.here + run.size)
    )


def _go_together(text: Text, sure: Run, run: Run) -> bool:
    """Between them, a few lines were edited in place, or a few were added."""
    first, second = sorted((sure, run))
    now, then = second.here - first.here - first.size, second.there - first.there - first.size
    return now <= NEAR and (now == then or (then == 0 and _is_unique(text, run)))


def _written(text: Text, writing: Writing, run: Run) -> list[int]:
    """A brace at the end of a run needs a line of the turn's beside it, and no twin.

    A blank line needs the turn's lines on both sides: beside an insertion, nobody can tell whose it is.
    """
    places, lines = range(run.here, run.here + run.size), text.lines
    own = {n for n in places if n - run.here + run.there in writing.written and lines[n] != EDGE}
    worded = [n for n in places if text.weights[n] or lines[n] == EDGE]
    for inner, outer in ((worded[0], places[0] - 1), (worded[-1], places[-1] + 1)):
        loose = range(min(inner, outer) + 1, max(inner, outer))
        own -= {n for n in loose if inner not in own or lines[n] == lines[outer]}
    parts = ([n for n in stretch if n not in text.blank] for stretch in content.stretches(own))
    return [n for part in parts if part for n in range(part[0], part[-1] + 1)]
