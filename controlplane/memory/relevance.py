"""Which memories bear strongly on a prompt. Pure, and gated on raw scores: most prompts get none."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise

NEAR = 0.25  # a lower cosine counts as none
ENOUGH = 0.52  # of the cosine and the words in common together
WORDS_WEIGHT = 0.25
LONG, LONG_PENALTY = 20, 0.1  # with more telling words, much is shared by chance
RUNNER_UP = 0.2  # how far a second memory may be behind the best
ROUTINE_WEIGHT = 0.3
SHORTLIST = 20
RARE = 3  # a term that more memories have counts for less
MOSTLY = 0.5  # of the prompt's words: enough without any cosine
QUOTED = 3  # so many pairs of neighbouring words are enough too, as in a pasted error
DOUBTFUL = (0.4, 0.7)  # between these scores the reranker has a say
JUDGED = 3
ODDS_WEIGHT = 0.015
EVEN_ODDS, LEAST_ODDS = -3.5, -8.0  # in its log odds: what changes nothing, and what counts most against

Judge = Callable[[list[str]], Sequence[float]]  # log odds that each text bears on the prompt, or none

_SHORTENED = r"(?<![^\W_])[A-Za-z]\d\d?[A-Za-z](?![^\W_])"  # e2e, i18n
_PART = re.compile(_SHORTENED + r"|[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d{3,}")
_TOKEN = re.compile(r"[\w./-]+")
_NAME = re.compile(r"[a-z][A-Z][a-z]|[^\W_]_[^\W_]|\w\w\.[a-z]{2,}")
_EVERYDAY_NAME = re.compile(
    r"git(?:hub|lab)|(?:java|type)script|(?:readme|claude|agents)\.md|.*\.(?:com|org)"
)
# What a note warns off, as in "pnpm, not npm". To a prompt that has the word, it is as good as a name.
_WARNED_OFF = re.compile(r"(?:, not|\binstead of|(?:\bnever|n't|\bnot) use) `?([\w.-]+?)`?(?:[.,;](?!\w)|$)")
# Addresses, folders outside the repository and slash commands say where and how, and not what about.
_BESIDE_THE_POINT = re.compile(r"\bhttps?://\S+|(?<!\S)~?/(?:[\w.-]+/){2,}|(?<!\S)/\w+[:-][\w:-]+(?!\S)")
_ENDING = re.compile(r"(?<=\w\w\w)((?<=\w{4}t)ions?|ies|ied|ing|ed|es|(?<!s)s|e|y)$")
_DOUBLED = re.compile(r"([gmnpt])\1$")
_COMMON = re.compile(
    "the|and|for|are|but|not|you|your|our|all|any|can|had|has|have|was|were|with|this|that|these|those|from"
    "|they|them|their|then|than|there|here|what|when|where|which|who|why|how|will|would|should|could|must|does"
    "|did|don|its|into|out|about|also|just|now|please|let|lets|use|uses|used|using|make|add|get|need|want|some"
    "|more|only|never|always|because|been|being|over|again|next|yes|okay|good|thanks|one|new|each|very|too"
    "|after|before|like|see|look|work|fix|change|update|file|files|code|run|continue|src"
    "|doesn|didn|isn|since|yeah|even|still|think|decided"
)
# Said in any session, whatever it is about.
_ROUTINE = (
    "git hub commit push pull branch merge rebase review comment test check fail error issue bug claude codex"
    " agent user repo project root cause remove list keep current function implement plan line pass"
)


def _stems(text: str) -> list[str]:
    parts = (part.lower() for part in _PART.findall(text))
    telling = (part for part in parts if len(part) > 2 and not _COMMON.fullmatch(part))
    return [_DOUBLED.sub(r"\1", _ENDING.sub("", part)) for part in telling]


_ROUTINE_STEMS = frozenset(_stems(_ROUTINE))


def words(text: str) -> set[str]:
    """Rough stems of the telling words, with identifiers split."""
    return set(_stems(text))


def names(text: str) -> set[str]:
    """Identifiers and file names, which mean one thing."""
    tokens = (token.rstrip("./").rpartition("/")[2] for token in _TOKEN.findall(text))
    found = {token.lower() for token in tokens if _NAME.search(token)}
    return {name for name in found if not _EVERYDAY_NAME.fullmatch(name)}


def point(prompt: str) -> str:
    """What of a prompt is compared. Empty if it only steers the session, as "commit and push" does."""
    text = _BESIDE_THE_POINT.sub("", prompt).strip()
    return text if words(text) - _ROUTINE_STEMS else ""


def _pairs(text: str) -> set[str]:
    return {" ".join(pair) for pair in pairwise(_stems(text)) if not _ROUTINE_STEMS.issuperset(pair)}


def _best_first(scores: Mapping[int, float]) -> list[int]:
    return sorted(scores, key=lambda position: (-scores[position], position))


class Index:
    """Texts, known by their position."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._holders: dict[str, list[int]] = defaultdict(list)
        self._named: dict[str, list[int]] = defaultdict(list)
        for position, text in enumerate(texts):
            for word in words(text):
                self._holders[word].append(position)
            for name in names(text) | words(" ".join(_WARNED_OFF.findall(text))) - _ROUTINE_STEMS:
                self._named[name].append(position)

    def relevant(self, prompt: str, cosines: Mapping[int, float], judge: Judge | None = None) -> list[int]:
        """Best first, for the `point` of a prompt. `cosines` need hold only those that are at least NEAR."""
        asked, pairs = words(prompt), _pairs(prompt)
        is_long, whole = len(asked) > LONG, sum(map(self._weight, asked))
        shared = self._shared(asked)
        holders = (self._named.get(name, ()) for name in names(prompt) | asked)
        named = {position for held in holders if len(held) <= RARE for position in held}
        closest = sorted(cosines, key=cosines.__getitem__, reverse=True)[:SHORTLIST]
        scores, sure = {}, set()
        for position in {*self.near(prompt), *closest, *named}:
            common, text = shared.get(position, 0), self._texts[position]
            phrases = len(pairs & _pairs(text))
            evidence = common + phrases / 2 + (position in named)
            score = cosines.get(position, 0) + WORDS_WEIGHT * evidence / (len(asked) + 1) ** 0.5
            score -= LONG_PENALTY * is_long
            telling = (asked & words(text)) - _ROUTINE_STEMS
            by_words = len(telling) >= 2 and common >= MOSTLY * whole
            by_name = position in named and not is_long
            scores[position] = score
            if by_words or by_name or (phrases >= QUOTED and len(telling) > QUOTED):
                sure.add(position)
        if judge:
            self._weigh(scores, judge)
        ranked = [each for each in _best_first(scores) if scores[each] >= ENOUGH or each in sure]
        return [position for position in ranked if scores[position] >= scores[ranked[0]] - RUNNER_UP]

    def _weigh(self, scores: dict[int, float], judge: Judge) -> None:
        """A cosine says that two texts share a topic. The reranker reads whether one speaks to the other."""
        doubtful = [each for each in _best_first(scores) if DOUBTFUL[0] <= scores[each] < DOUBTFUL[1]]
        odds = judge([self._texts[each] for each in doubtful[:JUDGED]]) if doubtful else []
        for position, given in zip(doubtful, odds, strict=False):
            scores[position] += ODDS_WEIGHT * (max(given, LEAST_ODDS) - EVEN_ODDS)
        for position in doubtful[JUDGED:] if odds else ():  # none gains by not being read
            del scores[position]

    def near(self, text: str) -> list[int]:
        """The texts with most of its words."""
        return _best_first(self._shared(words(text)))[:SHORTLIST]

    def _shared(self, asked: Iterable[str]) -> dict[int, float]:
        shared: dict[int, float] = defaultdict(float)
        for word in asked:
            weight = self._weight(word)
            for position in self._holders.get(word, ()):
                shared[position] += weight
        return shared

    def _weight(self, word: str) -> float:
        """Less for a word of the whole project. Among a few texts, a shared word is rather their topic."""
        usual = RARE + len(self._texts) / 50
        weight = min(1.0, (usual / (len(self._holders.get(word, ())) or 1)) ** 0.5)
        return min(weight, ROUTINE_WEIGHT) if word in _ROUTINE_STEMS else weight
