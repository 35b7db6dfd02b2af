"""Whether two notes cannot both be true, and which of them stands. Pure.

It takes the same subject with a negation, or with another value. In doubt they agree, since a note that is
overruled is held back.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

_REASON = re.compile(r",? \b(?:because|since|so that|to avoid|to prevent)\b.*|[.;!] .*")
_REJECTED = re.compile(r"(?:,(?: and)? (?:not|never)|\binstead of|\brather than) (?:in |as |on |with )?(\S+)")
_NEGATION = re.compile(r"\b(?:not|never|no(?!,)|cannot|avoid|stop|banned|forbidden)\b|n't\b")
_WORD = re.compile(r"\w+(?:[./+-]\w+)*")
_ENDING = re.compile(r"(?<=\w\w\w)(?:ing|ed|es|(?<!s)s|e)$")
_FILLER = re.compile(
    "a|an|the|our|we|you|i|it|is|are|be|do|does|don|doesn|isn|aren|can|t|s|of|and|to|in|on|at|for|as|with|by"
    "|must|should|shouldn|may|always|please|all|any|every|here|now|from|longer|more|anymore|actually|instead"
    "|not|never|no|cannot|avoid|stop|banned|forbidden|allowed|use|uses|used|using|prefer|this|repo|project"
)
_CONDITION = re.compile(r"\b(?:without|unless|except|until|before|after|if|when|while|during)\b")
# What follows such words is the choice that the note records.
_CHOICE = re.compile(r"\b(?:uses?|using|prefer|via|(?:stored|kept|written|lives?|hosted) (?:in|as|on)) (\S+)")
_NUMBER = re.compile(
    r"\b(?:is|are|of|at|to|on|in|port|version|above|over|below|under|most|least|after|every|for|within|than"
    r"|uses?(?: \w+)?|needs?|requires?(?: \w+)?|takes?) v?(\d[\w.]*|one|two|three|four|five)\b"
)
# Of each, a team has one for one purpose.
_FAMILIES = (
    "npm pnpm yarn bun",
    "pip poetry uv pipenv conda",
    "tabs spaces",
    "camelcase snake_case kebab-case pascalcase",
    "rebase squash merge",
    "cents floats decimals",
    "utc local",
    "json yaml toml xml csv parquet",
    "postgres postgresql mysql sqlite mongodb",
    "jest vitest mocha",
    "pytest unittest",
    "enabled disabled",
    "required optional",
    "monday tuesday wednesday thursday friday saturday sunday",
)
_VALUES = [{_ENDING.sub("", word) for word in family.split()} for family in _FAMILIES]


class _Claim(NamedTuple):
    words: frozenset[str]
    negated: bool
    rejected: frozenset[str]
    values: tuple[frozenset[str], ...]  # of each family, then its numbers, then what it says to use
    conditions: frozenset[str]


def opposed(first: str, second: str) -> bool:
    one, other = _claim(first), _claim(second)
    if one.conditions != other.conditions:
        return False
    if one.negated != other.negated:
        denied, said = (one, other) if one.negated else (other, one)
        return bool(denied.words) and denied.words <= said.words and _is_most(denied.words, said.words)
    if one.negated:
        return False
    return _rejects(one, other) or any(
        mine and theirs and not mine & theirs and _same_subject(one.words - mine, other.words - theirs)
        for mine, theirs in zip(one.values, other.values, strict=True)
    )


def standing(memory: Mapping[str, Any]) -> tuple[object, ...]:
    """Of two that contradict each other, the greater stands."""
    return memory["pinned"], memory["confirmed"], memory["at"], memory["id"]


def _rejects(one: _Claim, other: _Claim) -> bool:
    """One says "X, not Y" of what the other says Y of."""
    return any(
        mine.rejected & theirs.words
        and len(mine.words - theirs.words) <= 2
        and theirs.words - mine.rejected <= mine.words
        for mine, theirs in ((one, other), (other, one))
    )


def _same_subject(one: frozenset[str], other: frozenset[str]) -> bool:
    fewer, more = sorted((one, other), key=len)
    return fewer <= more and _is_most(fewer, more)


def _is_most(part: frozenset[str], whole: frozenset[str]) -> bool:
    return 3 * len(part) >= 2 * len(whole)


@lru_cache(maxsize=4096)
def _claim(text: str) -> _Claim:
    said = _REASON.sub("", " ".join(text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split()))
    rejected, said = _REJECTED.findall(said), _REJECTED.sub("", said)
    words = _words(said)
    chosen = _words(" ".join(_CHOICE.findall(said))) if len(words) > 2 else frozenset()
    values = (*(words & family for family in _VALUES), _words(" ".join(_NUMBER.findall(said))), chosen)
    conditions = frozenset(_CONDITION.findall(said))
    return _Claim(words, bool(_NEGATION.search(said)), _words(" ".join(rejected)), values, conditions)


def _words(text: str) -> frozenset[str]:
    return frozenset(_ENDING.sub("", word) for word in _WORD.findall(text) if not _FILLER.fullmatch(word))
