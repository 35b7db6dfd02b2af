"""What a clause forbids."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from controlplane.core.tasks import Mode
from controlplane.language.instructions.words import is_imperative, rx
from controlplane.language.prohibitions import context
from controlplane.language.prohibitions import phrases as say
from controlplane.language.prohibitions.paths import Target
from controlplane.language.prohibitions.reading import Paths, Reader


class Forbid(NamedTuple):
    targets: list[Target]
    mode: Mode
    but: list[Target]


def forbids(reader: Reader, at: int) -> tuple[Forbid, int] | None:
    before = reader.text[:at]
    terms = (
        rx(say.PROVIDED).match(reader.text, at)
        if rx(say.GRANTS).search(before) or is_imperative(before)
        else None
    )
    negated = bool(rx(r"don'?t|do not").match(reader.text, at))
    for found, verbs, addressed in _wordings(reader, terms.end() if terms else at):
        mode = _mode(verbs) if found else None
        if mode is None or not context.is_an_order(
            before, addressed=addressed or bool(terms), negated=negated
        ):
            continue
        # The end of a list may be the subject of the next clause.
        if found[0][1] < found[-1][1] and rx(say.PREDICATE).match(reader.text, found[-1][1]):
            commas = [n for n, (_, end) in enumerate(found, 1) if reader.text.startswith(",", end)]
            return _made(reader, found[: commas[-1] if commas else -1], mode, "")
        # "Don't read it again" saves time, and forbids nothing.
        if mode == Mode.NO_ACCESS and rx(r"(?:don'?t|do not) \w+(?: at)? \S+ again").match(reader.text, at):
            continue
        end = found[-1][1]
        harmless = rx(say.HARMLESS).match(reader.text, end)
        rest = harmless.end() if harmless else end
        # In "don't touch x, please fix y" the harmless word opens the next clause.
        if rx(r" \w").match(reader.text, rest) and (comma := reader.text.rfind(",", end, rest)) >= 0:
            rest = rest if rx(say.EXCEPT).match(reader.text, rest) else comma
        if made := _made(reader, found, mode, reader.text[rest:]):
            return made
    return None


def _wordings(reader: Reader, at: int) -> Iterator[tuple[Paths, str, bool]]:
    """Each way to read a prohibition here: its paths, its verbs, and whether it can only be an order."""
    text = reader.text
    found = rx(say.FORBIDS + say.THEN_PATHS).match(text, at)
    # "Don't copy, edit x" is an order to edit it.
    if found and not rx(r", (?!.*\b(?:n?or|and)\b)").search(found["verbs"]):
        yield reader.objects(found.end(), at), found["verbs"], bool(found["addressed"])
    if found := rx(say.WHICH).match(text, at):
        yield [(target, found.end()) for target in reader.antecedent(at)], found["verbs"], True
    if found := rx(say.WITHOUT_OBJECT).match(text, at):
        yield [(target, found.end()) for target in reader.topic(at)], "touch", False
    if found := rx(say.KEEPS_AWAY + say.THEN_PATHS).match(text, at):
        observed = rx(say.OBSERVES).search(text[:at]) or rx(say.COMPLAINS).search(reader.following)
        if not (found["nominal"] and observed):
            yield reader.objects(found.end(), at), "touch", False
    if (found := rx(say.WITHOUT).match(text, at)) and not rx(say.READ).match(found["verbs"] or ""):
        work = text[:at] or text.partition(", ")[2]
        # "Can you do it without touching x?" may ask whether it can be done.
        asks = reader.question and rx(r"\b(?:do|fix|solve) (?:it|this|that) $|\breally\b").search(text[:at])
        if (
            context.is_the_agents_work(work)
            and not asks
            and not rx(r"if not|otherwise").match(reader.following)
        ):
            yield reader.paths(found.end()), found["verbs"] or "touch", True
    if not rx(say.FAULT).search(f"{reader.previous} {text} {reader.following}"):
        if found := rx(say.CANNOT + say.THEN_PATHS).match(text, at):
            yield reader.objects(found.end(), at), found["verbs"], True
        if rx(say.UNCHANGEABLE).search(text, at):
            yield from _closed_by(reader, say.UNCHANGEABLE, reader.subjects(at), True)
    found = None if reader.question else rx(say.LEAVING[0]).match(text, at)
    if found and context.is_the_agents_work(text[:at].rstrip(", ")):
        yield from _closed_by(reader, say.LEAVING[1], reader.paths(found.end()), True)
    for opening, closing in say.AROUND:
        if found := rx(opening).match(text, at):
            yield from _closed_by(reader, closing, reader.objects(found.end(), at), False)
    if not reader.question and rx(say.FORBIDDEN).search(text, at):
        yield from _closed_by(reader, say.FORBIDDEN, reader.subjects(at), True)


def _closed_by(
    reader: Reader, closing: str, found: Paths, addressed: bool
) -> Iterator[tuple[Paths, str, bool]]:
    if found and (closed := rx(closing).match(reader.text, found[-1][1])):
        verbs = closed.groupdict().get("verbs") or "touch"
        yield [(target, closed.end()) for target, _ in found], verbs, addressed


def _made(reader: Reader, found: Paths, mode: Mode, rest: str) -> tuple[Forbid, int] | None:
    """`rest` is what remains of the sentence."""
    targets, end, but = [target for target, _ in found], found[-1][1], []
    exception = rx(say.EXCEPT).match(reader.text, len(reader.text) - len(rest))
    spared = reader.paths(exception.end()) if exception else []
    if spared and all(any(target.covers(each) for target in targets) for each, _ in spared):
        but, end = [each for each, _ in spared], spared[-1][1]
        rest = reader.text[end:]
    if not context.is_whole(" ".join(target.pattern for target in targets), rest, reader.following):
        return None
    if mode != Mode.NO_DELETE and context.orders_a_change(rest):
        return None
    if mode == Mode.NO_DELETE:  # "don't remove anything from a.py" is about its lines
        targets = [target for target in targets if target.folder or not target.inside]
    if mode == Mode.READ_ONLY:
        adds = context.addition(f"{rest} {reader.following}")
        targets = [target for target in targets if target.folder or adds != "to it"]
        if any(target.folder and (adds or target.existing) for target in targets):
            mode = Mode.ADD_ONLY
    return (Forbid(targets, mode, but), end) if targets else None


def _mode(verbs: str) -> Mode | None:
    modes = ((say.READ, Mode.NO_ACCESS), (say.WRITE, Mode.READ_ONLY), (say.DELETE, Mode.NO_DELETE))
    return next((mode for pattern, mode in modes if rx(rf"\b{pattern}\b").search(verbs)), None)
