"""The half of search that goes by words: BM25, for which a bounded number of entries is read."""

from __future__ import annotations

import math
from collections import defaultdict
from itertools import combinations
from statistics import median
from typing import NamedTuple

from controlplane.store.postgres import search as index
from controlplane.store.postgres.connection import Connection, Row

SATURATION = 1.2  # BM25's k1
LENGTH_EFFECT = 0.3  # BM25's b
COMMON = 500  # entries; of a term that more have, only so many are read
COMBINED = 5  # the rarest terms, which are also looked up together if some are common
OF_COMBINATION = 50
SHORTLIST = 200

Postings = list[tuple[int, int, int]]


class Matches(NamedTuple):
    scores: dict[int, dict[int, float]]  # by entry and term
    weight: float  # of the whole query


def weight(size: float, held: float) -> float:
    return math.log(1 + (size - held + 0.5) / (held + 0.5))


def strength(times: int, length: float, usual: float) -> float:
    damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * length / usual)
    return times * (SATURATION + 1) / (times + damping)


def best(db: Connection, project: str, query: str, filters: index.Filters, limit: int) -> Matches:
    """The statistics are those of the entries that the caller may see, so scores give nothing else away."""
    terms, corpus = index.terms(db, project, query), index.corpus(db, project)
    if not terms or not corpus["size"]:
        return Matches({}, 0)
    singles = [[term] for term in terms]
    lists = index.holding(db, project, singles, index.Filters(), COMMON)
    size = max(corpus["size"], *map(len, lists))
    weights = {term: weight(size, _held(found, corpus)) for term, found in zip(terms, lists, strict=True)}
    if filters != index.Filters():
        lists = index.holding(db, project, singles, filters, COMMON)
    scores: dict[int, dict[int, float]] = defaultdict(dict)

    def add(n: int, term: int, times: int, length: int) -> None:
        scores[n][term] = weights[term] * strength(times, length, corpus["usual"])

    def top(count: int) -> list[int]:
        return sorted(scores, key=lambda n: (sum(scores[n].values()), n), reverse=True)[:count]

    for term, found in zip(terms, lists, strict=True):
        for n, times, length in found:
            add(n, term, times, length)
    present = {term: found for term, found in zip(terms, lists, strict=True) if found}
    if common := {term for term, found in present.items() if len(found) == COMMON}:
        groups = _combinations(sorted(present, key=weights.__getitem__, reverse=True), common)
        for group, found in zip(
            groups, index.holding(db, project, groups, filters, OF_COMBINATION), strict=True
        ):
            for n, _, length in found:
                for term in set(group) - scores[n].keys():
                    add(n, term, 1, length)
        for row in index.counts(db, project, top(SHORTLIST), terms):
            for term, times in zip(terms, row["times"], strict=True):
                if times:
                    add(row["n"], term, times, row["length"])
    return Matches({n: scores[n] for n in top(limit)}, sum(weights.values()))


def _held(found: Postings, corpus: Row) -> float:
    """How many entries have a term. A common one's are read oldest first: how far they reach tells."""
    if len(found) < COMMON:
        return len(found)
    reach = 2 * (median(n for n, _, _ in found) - corpus["first"] + 1)
    return float(max(COMMON, min(COMMON * (corpus["last"] - corpus["first"]) / reach, corpus["size"])))


def _combinations(rarest_first: list[int], common: set[int]) -> list[tuple[int, ...]]:
    some = rarest_first[:COMBINED]
    groups = {tuple(rarest_first), *(each for size in (2, 3) for each in combinations(some, size))}
    return sorted(each for each in groups if len(each) > 1 and common.intersection(each))
