"""Fusing lexical and dense scores into one order. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

Row = Mapping[str, Any]

# An answer often lacks the words of its question, so a turn lends its terms to those around it.
LENT_FORWARD = (0.7, 0.5)
LENT_BACK = 0.5
SESSION_SHARE = 0.35  # of a turn's score comes from the best turn of its session
DENSE_SHARE = 0.4
DENSE_SHARE_OF_MEMORY = 0.5  # it stands alone
FULL_MATCH = 0.9  # a best match with less of the query's weight than this does not get the top score
STRONG = 0.35  # nor does a best cosine below this
UNRELATED = 0.05  # a cosine that any two texts reach
CLEAR_LEAD = 0.15  # the least spread of cosines that is stretched to the whole scale
PERIOD_BONUS = 0.4
SUBSTANTIAL = 30  # terms; shorter turns, such as "thanks, go on", count for less
MEMORY_BONUS = 0.25  # at full confidence


def in_context(own: Mapping[int, Mapping[int, float]], neighbours: Sequence[Row]) -> dict[int, float]:
    """Each entry's lexical score, from those of its terms. A term counts once, where it is strongest."""
    terms = defaultdict(dict, {n: dict(scores) for n, scores in own.items()})
    for turn in neighbours:
        after = zip(turn["after"], LENT_FORWARD, strict=False)
        for n, share in ((turn["before"], LENT_BACK), (turn["reply"], LENT_FORWARD[0]), *after):
            if n is not None:
                for term, score in own[turn["n"]].items():
                    terms[n][term] = max(terms[n].get(term, 0), share * score)
    return {n: sum(scores.values()) for n, scores in terms.items()}


def scaled_words(shares: Mapping[int, float]) -> dict[int, float]:
    """From shares of the query's weight to scores from 0 to 1."""
    top = max([FULL_MATCH, *shares.values()])
    return {n: share / top for n, share in shares.items()}


def scaled_cosines(cosines: Mapping[int, float], *, absolute: bool) -> dict[int, float]:
    """From 0 to 1. Those of a model that is trained for retrieval are not `absolute`: all lie near 0.8."""
    if not cosines:
        return {}
    best, floor = max(cosines.values()), min(cosines.values())
    if absolute:
        best, floor = max(best, STRONG), max(UNRELATED, min(floor, best - CLEAR_LEAD))
    return {
        n: max(cosine - floor, 0) / (best - floor) if best > floor else 1 for n, cosine in cosines.items()
    }


def fuse(
    candidates: Sequence[Row],
    words: Mapping[int, float],
    meaning: Mapping[int, float],
    period: tuple[float, float] | None,
) -> list[tuple[int, float]]:
    """Entries with their scores, best first, and of each `group` only its best."""
    matched = {entry["n"]: _matched(entry, words.get(entry["n"], 0), meaning) for entry in candidates}
    in_session: dict[str, float] = defaultdict(float)
    for entry in candidates:
        if entry["is_dialogue"]:
            in_session[entry["session"]] = max(in_session[entry["session"]], matched[entry["n"]])
    scored = []
    for entry in candidates:
        n = entry["n"]
        if (score := matched[n]) <= 0:
            continue
        if entry["is_dialogue"]:
            score += SESSION_SHARE * (in_session[entry["session"]] - score)
        if period and period[0] <= entry["at"] < period[1]:
            score += PERIOD_BONUS
        if entry["is_memory"]:
            score *= 1 + MEMORY_BONUS * (entry["confidence"] or 0)
        elif entry["is_dialogue"]:
            score *= min((entry["length"] + 1) / SUBSTANTIAL, 1) ** 0.15
        scored.append((score, entry["at"], n, entry["group"] or n))
    best: dict[object, tuple[int, float]] = {}
    for score, _, n, group in sorted(scored, reverse=True):
        best.setdefault(group, (n, score))
    return list(best.values())


def _matched(entry: Row, words: float, meaning: Mapping[int, float]) -> float:
    """From 0 to 1. `embedded` is False while a vector is awaited, and None for what never gets one."""
    dense = {True: meaning.get(entry["n"], 0), False: words, None: words / 2}[entry["embedded"]]
    share = DENSE_SHARE_OF_MEMORY if entry["is_memory"] else DENSE_SHARE
    return (1 - share) * words + share * dense
