"""The second step of a search: each candidate's best passage, and whether it answers at all."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import mul

from controlplane.memory import passages
from controlplane.memory.search_models import Models

JUDGED_TOKENS = 1400  # what the reranker reads in one search
JUDGED_QUERY_CHARACTERS = 300
ODDS_WEIGHT = 0.025
NO_OPINION = -8.0  # log odds; below this the reranker's order means nothing
SAYS_NOTHING = 0.6
SPOKEN = ("request", "message", "reasoning")
# Drafts, raw output and summaries count for less than what was said in the end.
FIRST_HAND = {"checkpoint": 0.8, "reasoning": 0.75, "tool": 0.75, "subagent": 0.9}

# Each of these makes a hit by itself.
ANSWERS = -4.0  # log odds
MOST_WORDS = 0.6  # of the query's weight
SOME_WORDS = 1 / 3  # of its words, where there is no reranker
# The cosines of a weak and of a good match. Among many long texts, one always comes fairly close.
CLOSE_NOTE = (0.1, 0.3)
CLOSE_TEXT = (0.38, 0.45)
TOPIC_WORDS = 5  # only so short a query, which names a topic, gets hits with no evidence at all
MOST_WEAK = 3
ON_TOPIC_ONLY = -2.0  # log odds; if no hit of a longer query does better, all are weak

# What may follow a hit.
RUNNER_UP = 0.3  # of the best score
FEW_WORDS = 0.15  # with less of the query's weight, the reranker must not have ruled it out
RULED_OUT = -9.0


@dataclass
class Candidate:
    n: int
    kind: str
    origin: str  # of a memory; empty for all else
    texts: list[str]  # its passages
    score: float
    share: float  # of the query's words, by weight
    cosine: float  # 0 if it is unknown, or has no absolute scale
    nearest: list[int] = field(default_factory=list)  # those of `texts` that are close in meaning
    timely: bool = False  # from the month that the query names, in words that no text repeats
    telling: list[int] = field(default_factory=list)  # those of `texts` that are worth showing, best first
    odds: float | None = None
    weak: bool = False

    @property
    def passage(self) -> str:
        return self.texts[self.telling[0]]

    @property
    def is_written_note(self) -> bool:
        """An extracted one is a piece of a session, and as close to any query as the rest of it."""
        return self.origin in ("person", "agent")

    @property
    def close(self) -> tuple[float, float]:
        return CLOSE_NOTE if self.is_written_note else CLOSE_TEXT


def chosen(
    query: str, candidates: Sequence[Candidate], replies: Mapping[int, int], models: Models | None
) -> list[Candidate]:
    """The best first, each with its `passage`. Unless one is good evidence, a few `weak` ones or none.

    All are `weak` if they only share a longer query's topic.
    """
    _choose_passages(query, candidates)
    kept = _distinct(_in_order(_without_echoes(candidates, replies)))
    if reranker := models and models.reranker:
        odds = reranker.judge(query[:JUDGED_QUERY_CHARACTERS], [each.passage for each in kept], JUDGED_TOKENS)
        for each, given in zip(kept, odds, strict=False):
            each.odds = given
            each.score += ODDS_WEIGHT * max(given - NO_OPINION, 0)
    kept, stems = _in_order(kept), set(passages.stems(query))

    def is_good(each: Candidate) -> bool:
        by_words = not reranker and len(stems.intersection(passages.stems(each.passage))) / (len(stems) or 1)
        return (
            (each.odds is not None and each.odds >= ANSWERS)
            or each.share >= MOST_WORDS
            or by_words >= SOME_WORDS
            or each.cosine >= each.close[1]
            or (each.timely and each.share > 0)
        )

    def is_near(each: Candidate) -> bool:
        return len(stems) <= TOPIC_WORDS and each.cosine >= each.close[0]

    if models and not any(map(is_good, kept)):
        _compare(query, [each for each in kept if not each.cosine][:MOST_WEAK], models)
    if any(map(is_good, kept)):
        hits = [each for each in kept if is_good(each) or _is_runner_up(each, kept[0], is_near(each))]
        weak = len(stems) > TOPIC_WORDS and _only_share_the_topic(hits)
        return [replace(each, weak=weak) for each in hits]
    return [replace(each, weak=True) for each in kept if is_near(each)][:MOST_WEAK]


def _only_share_the_topic(hits: Sequence[Candidate]) -> bool:
    """In a project's archive, something has the words of any question about that project."""
    odds = [each.odds for each in hits if each.odds is not None]
    paraphrased = any(each.is_written_note and each.cosine >= each.close[1] for each in hits)
    return bool(odds) and max(odds) < ON_TOPIC_ONLY and not paraphrased


def _compare(query: str, candidates: Sequence[Candidate], models: Models) -> None:
    """A second opinion, since the reranker sees no paraphrase in a topic of two words."""
    asked = models.whole.embed(query) if candidates else []
    for each in candidates:
        each.cosine = sum(map(mul, asked, models.whole.embed(each.passage)))


def _choose_passages(query: str, candidates: Sequence[Candidate]) -> None:
    coverage = iter(passages.coverage(query, [text for each in candidates for text in each.texts]))
    for each in candidates:
        covered = [next(coverage) for _ in each.texts]
        worth = list(covered)
        for rank, part in enumerate(each.nearest):
            if part < len(worth):
                worth[part] += 0.25 / (rank + 1)
        for part, text in enumerate(each.texts):
            if len(each.texts) > 1 and worth[part] and passages.says_nothing(text):
                worth[part] *= SAYS_NOTHING
        best, *others = sorted(range(len(worth)), key=worth.__getitem__, reverse=True)
        each.telling = [best, *(part for part in others if covered[part] or part in each.nearest[:1])]
        each.score *= FIRST_HAND.get(each.kind, 1)


def _without_echoes(candidates: Sequence[Candidate], replies: Mapping[int, int]) -> list[Candidate]:
    """What only asks is no answer, unless there is nothing else. A request gives its place to the reply."""
    by_number, kept = {each.n: each for each in candidates}, []
    for each in candidates:
        if each.kind not in SPOKEN or not passages.says_nothing(each.passage):
            kept.append(each)
        elif reply := by_number.get(replies.get(each.n, 0)):
            reply.score, reply.share = max(reply.score, each.score), max(reply.share, each.share)
    return kept or list(candidates)


def _distinct(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Without what a better one says in the same words, and a checkpoint's quotations of any other."""
    said = {each.n: " ".join(each.passage.split()).rstrip("…") for each in candidates}
    quotable = [" ".join(" ".join(each.texts).split()) for each in candidates if each.kind != "checkpoint"]
    kept: dict[str, Candidate] = {}
    for each in candidates:
        text = said[each.n]
        if each.origin and text in kept:
            kept[f"{each.n}"] = each
        elif each.kind != "checkpoint" or len(text) < 40 or not any(text in other for other in quotable):
            kept.setdefault(text, each)
    return list(kept.values())


def _is_runner_up(each: Candidate, best: Candidate, is_near: bool) -> bool:
    ruled_out = each.share < FEW_WORDS and (
        each.odds < RULED_OUT if each.odds is not None else not each.share
    )
    return each.score >= RUNNER_UP * best.score and (is_near or not ruled_out)


def _in_order(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda each: -each.score)
