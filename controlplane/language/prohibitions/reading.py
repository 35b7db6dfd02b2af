"""One of a person's sentences: where its clauses begin, and which paths its words stand for."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from controlplane.language.instructions.words import FILLER, is_imperative, rx
from controlplane.language.prohibitions import context
from controlplane.language.prohibitions import phrases as say
from controlplane.language.prohibitions.paths import Repository, Target

MAX_CLAUSES = 20
MAX_WORDS = 40  # looked at in search of a path

Paths = list[tuple[Target, int]]  # each with the place where its words end


class Reader:
    """One sentence, between its neighbours."""

    def __init__(self, repository: Repository, text: str, previous: str = "", following: str = "") -> None:
        self.repository, self.previous, self.following = repository, previous, following
        self.text = rx(r"\?[!?)*\"]*$").sub("", text)
        self.question = self.text != text

    def clauses(self) -> Iterator[int]:
        """The places where a clause may begin in earnest: after a boundary, and after each polite word."""
        if self.question and not self._is_a_request():
            return iter(())
        starts: dict[int, None] = {}
        for boundary in islice(rx(say.BOUNDARY).finditer(self.text), MAX_CLAUSES):
            at = boundary.end()
            while at not in starts:
                starts[at] = None
                filler = rx(
                    rf"(?:{FILLER}|(?:note|remember|(?:a |quick |friendly )*reminder|(?:keep|bear) in mind"
                    rf"|be aware|(?:i )?(?:should|forgot to) mention|{say.MY_RULE}) that),? "
                ).match(self.text, at)
                at = filler.end() if filler else at
        return islice(starts, 2 * MAX_CLAUSES)

    def _is_a_request(self) -> bool:
        """As in "can you fix it, but don't touch x?", though it has a question mark."""
        asks = rx(say.ASKS).match(self.text)
        polite = r"(?:please |just )*(?:avoid|refrain|stop|mind not|stay|steer)\b|please not\b"
        return bool(asks and (is_imperative(self.text) or rx(polite).match(self.text, asks.end())))

    def mentions(self, start: int = 0) -> Iterator[tuple[int, Paths]]:
        """Each list of paths from this place on, with where it begins."""
        for word in islice(rx(r"(?<![^ (])\S").finditer(self.text, start), MAX_WORDS):
            if word.start() >= start and (found := self.paths(word.start())):
                yield word.start(), found
                start = found[-1][1]

    def paths(self, at: int) -> Paths:
        found: Paths = []
        if listed := rx(r"(?:the )?(?:\w+ )?(?:files|folders|directories) \(").match(self.text, at):
            inside = self.paths(listed.end())
            closed = inside and self.text.startswith(")", inside[-1][1])
            return [(target, inside[-1][1] + 1) for target, _ in inside] if closed else []
        while True:
            item = self.repository.target_at(self.text, at)
            other = (
                None if item else rx(r"(?:the|any|our|my) \w+(?: \w+)?(?:, or| or|,) ").match(self.text, at)
            )
            if other and (other[0].endswith("or ") or found):
                item = self.repository.target_at(self.text, other.end())
            if not item:
                return found
            found.append(item)
            aside = rx(r" \([^()]{1,60}\)").match(self.text, item[1])
            end = aside.end() if aside and not context.qualifies(aside[0]) else item[1]
            if not (separator := rx(say.SEPARATOR).match(self.text, end)):
                return found
            at = separator.end()

    def likewise(self, at: int) -> Paths:
        """As in "the same goes for x"."""
        opening = rx(say.LIKEWISE).match(self.text, at)
        found = self.paths(opening.end()) if opening else []
        return found if found and rx(rf"{say.HARMLESS}\W*").fullmatch(self.text, found[-1][1]) else []

    def objects(self, at: int, clause: int) -> Paths:
        """The paths at this place, or those that a pronoun here stands for."""
        if found := self.paths(at):
            return found
        pronoun = rx(say.PRONOUN).match(self.text, at)
        return [(target, pronoun.end()) for target in self.topic(clause, pronoun[0])] if pronoun else []

    def subjects(self, at: int) -> Paths:
        """Nothing where the list may go on from an earlier clause, as in "fix a, b, c is frozen"."""
        if rx(r"\b(?:(?:every|any)(?:thing| \w+)|all(?: \w+)?) but $").search(self.text[:at]):
            return []
        if which := rx(r"which\b").match(self.text, at):
            return [(target, which.end()) for target in self.antecedent(at)]
        if pronoun := rx(r"(?:it|they|th(?:at|is) (?:file|folder))\b").match(self.text, at):
            return [(target, pronoun.end()) for target in self.topic(at, pronoun[0])]
        found = self.paths(at)
        if len(found) > 1 and (
            rx(r" (?:is|stays|remains)\b").match(self.text, found[-1][1])
            or rx(r"[./`]\S*(?:,| and) $").search(self.text[:at])
        ):
            return []
        return found

    def antecedent(self, at: int) -> list[Target]:
        """What a "which" here stands for. In "the helper in x, which" it may be the helper."""
        for start, found in self.mentions():
            if found[-1][1] == at - 2 and not rx(r"\b(?:in|of|from) $").search(self.text[:start]):
                return [found[-1][0]]
        return []

    def topic(self, clause: int, pronoun: str = "it") -> list[Target]:
        """The paths that the words just before are about, if they are about nothing else."""
        before = self.text[:clause]
        text = context.without_label(self.previous if rx(rf"(?:{FILLER}\W+)*").fullmatch(before) else before)
        earlier = Reader(self.repository, text)
        if rx(r"(?:that|this|those|these) (?:file|folder|director)").search(pronoun):
            named = [found for _, found in earlier.mentions()]
            other = rx(r"\b(?:a|an|another|new|which|whatever) (?:\w+ )?(?:file|folder|director)").search(
                text
            )
            return [target for target, _ in named[0]] if len(named) == 1 and not other else []
        opening = rx(say.TOPIC).match(text)
        found = earlier.paths(opening.end()) if opening else []
        if not found or not opening:
            return []
        plain = say.AFTER_TOPIC_VERB if opening["verb"] else say.AFTER_TOPIC
        return [target for target, _ in found] if rx(plain).fullmatch(text, found[-1][1]) else []
