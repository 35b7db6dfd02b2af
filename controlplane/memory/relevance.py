"""Which memories bear strongly on a prompt. Pure, and gated on raw scores: most prompts get none."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

CLOSE = 0.58  # a cosine that is enough by itself
NEAR = 0.40  # enough with two telling words in common
ONE_WORD = 0.43  # enough with one, in a short prompt
ONE_OF_MANY = 0.50  # in a longer one, where a word is often shared by chance
SHORT = 8  # telling words
MOSTLY = 0.5  # without vectors: the share of the prompt's weight, or of the memory's, that the other has

_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d{3,}")
_TOKEN = re.compile(r"[\w./-]+")
_NAME = re.compile(r"[a-z][A-Z][a-z]|[^\W_]_[^\W_]|\w\w\.[a-z]{2,}")
_ENDING = re.compile(r"(?<=\w\w\w)(ies|ied|ing|ed|es|(?<!s)s|e|y)$")
_COMMON = re.compile(
    "the|and|for|are|but|not|you|your|our|all|any|can|had|has|have|was|were|with|this|that|these|those|from"
    "|they|them|their|then|than|there|here|what|when|where|which|who|why|how|will|would|should|could|must|does"
    "|did|don|its|into|out|about|also|just|now|please|let|lets|use|uses|used|using|make|add|get|need|want|some"
    "|more|only|never|always|because|been|being|over|again|next|yes|okay|good|thanks|one|new|each|very|too"
    "|after|before|like|see|look|work|fix|change|update|file|files|code|run|continue|src"
)


def words(text: str) -> set[str]:
    """Rough stems of the telling words, with identifiers split."""
    parts = {part.lower() for part in _PART.findall(text)}
    return {_ENDING.sub("", part) for part in parts if len(part) > 2 and not _COMMON.fullmatch(part)}


def names(text: str) -> set[str]:
    """Identifiers and file names, which mean one thing."""
    tokens = (token.rstrip("./").rpartition("/")[2] for token in _TOKEN.findall(text))
    return {token.lower() for token in tokens if _NAME.search(token)}


class Index:
    """Texts, known by their position."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._size = len(texts)
        self._holders: dict[str, list[int]] = defaultdict(list)
        self._named: dict[str, list[int]] = defaultdict(list)
        each = [words(text) for text in texts]
        for position, text in enumerate(texts):
            for word in each[position]:
                self._holders[word].append(position)
            for name in names(text):
                self._named[name].append(position)
        self._weights = [sum(map(self._weight, held)) for held in each]

    def relevant(self, prompt: str, cosines: Mapping[int, float]) -> list[int]:
        """Best first. `cosines` need hold only those that are at least NEAR."""
        asked = words(prompt)
        whole = sum(map(self._weight, asked))
        count: Counter[int] = Counter()
        shared: dict[int, float] = defaultdict(float)
        for word in asked:
            weight = self._weight(word)
            for position in self._holders.get(word, ()):
                count[position] += 1
                shared[position] += weight
        holders = (self._named.get(name, ()) for name in names(prompt))
        named = {position for held in holders if len(held) <= 3 for position in held}
        scores = {}
        with_one_word = ONE_WORD if len(asked) <= SHORT else ONE_OF_MANY
        for position in {*count, *cosines, *named}:
            common, cosine = count[position], cosines.get(position, 0)
            of_prompt = shared[position] / whole if common else 0
            of_text = shared[position] / self._weights[position] if common else 0
            by_meaning = cosine >= (NEAR if common >= 2 else with_one_word if common else CLOSE)
            by_words = (common >= 2 and of_prompt >= MOSTLY) or (common >= 3 and of_text >= MOSTLY)
            if by_meaning or by_words or position in named:
                scores[position] = cosine + max(of_prompt, of_text) / 2 + (position in named) / 4
        return sorted(scores, key=lambda position: -scores[position])

    def near(self, text: str, most: int = 20) -> list[int]:
        """The texts with most of its words."""
        shared = Counter(position for word in words(text) for position in self._holders.get(word, ()))
        return [position for position, _ in shared.most_common(most)]

    def _weight(self, word: str) -> float:
        """Smoothed, since among a few texts a shared word is more likely their topic than noise."""
        return math.log(1 + (self._size + 50) / (2 + len(self._holders.get(word, ()))))
