"""What a clause permits."""

from __future__ import annotations

import re
from typing import NamedTuple

from controlplane.language.instructions.speech import GAP
from controlplane.language.instructions.words import rx
from controlplane.language.prohibitions import context, phrases
from controlplane.language.prohibitions import permissions as say
from controlplane.language.prohibitions.paths import Target
from controlplane.language.prohibitions.reading import Paths, Reader


class Permit(NamedTuple):
    targets: list[Target]  # empty for "it" and "that": what was forbidden last
    action: str = "delete"  # "read", "write" or "delete"; each permits those before it
    everything: bool = False
    of_last_words: bool = False  # "scratch that", which takes back only what was said just before
    awaited: bool = False  # "it is merged, go ahead", which ends only what was forbidden until then


def permits(reader: Reader, at: int) -> tuple[Permit, int] | None:
    if not reader.question and (recanted := _recanted(reader, at)):
        return recanted
    own = rx(say.RECALLS).sub("", context.without_label(reader.text[:at]))
    if rx(say.NOT_NOW).search(own) or _is_reported(rx(say.RELENTS).sub("", own)):
        return None
    ways = (_ordered,) if reader.question else (_fronted, _ordered, _quoted, _granted, _withdrawn, _left_free)
    found = next((found for way in ways if (found := way(reader, at))), None)
    return None if found and rx(say.NOT_YOU_NOW).match(reader.text, found[1]) else found


def _is_reported(before: str) -> bool:
    """Not in "Sam says he is done, so" or "talked to Sam:", where the person draws the conclusion."""
    label, colon, _ = before.rpartition(": ")
    if colon and rx(r"(?:i(?:'ve)? )?(?:talked|spoke|checked|discussed)\b[^:]*").fullmatch(label):
        return False
    return bool(colon or not rx(r"(?:, and|\bso|\bbut) $").search(before)) and context.reports(before)


def releases(reader: Reader) -> Permit | None:
    """For a sentence in which no clause forbids or permits."""
    text = reader.text
    if not reader.question and rx(say.WAIT_IS_OVER).search(text) and not rx(say.HOLDS).search(text):
        return Permit([], awaited=True)
    said = f"{text} {reader.following}" if rx(say.GO_AHEAD).fullmatch(reader.following) else text
    cue = rx(say.RELEASES).search(text)
    approval = rx(say.APPROVES).search(said)
    mends = rx(f"{say.MENDS_IT}|{say.FAULT_IS_IN[1]}").search(said)
    if reader.question or not (cue or approval or mends) or context.reports(text):
        return None
    named = list(reader.mentions())
    if len(named) != 1:
        return None
    start, found = named[0]
    before, end = text[:start], found[-1][1]
    if cue:
        lifts = not rx(say.HOLDS).search(text.replace(cue[0], " "))
    elif approval and rx(say.A_CHANGE).search(before):
        others = rx(say.NO_CONDITION).sub("", said.replace(approval[0], " "))
        of_it = approval.start() < start or rx(r" (?:is|are) ").match(text, end)
        lifts = bool(of_it) and not rx(f"{say.HOLDS}|{say.ONLY_TALKS}").search(others)
        lifts = lifts and (approval.start() < len(text) or bool(rx(say.THE_WAY).match(text, end)))
    elif rx(say.FAULT_IS_IN[0]).search(before):
        lifts = bool(rx(say.FAULT_IS_IN[1]).search(said)) and not rx(say.HOLDS).search(said)
    else:
        lifts = bool(rx(say.PREAMBLE).fullmatch(before) and rx(say.MENDS_IT).match(text, end))
    lifts = lifts and not rx(say.NOT_YOU_NOW).match(text, end)
    return Permit([target for target, _ in found], "write") if lifts else None


def _recanted(reader: Reader, at: int) -> tuple[Permit, int] | None:
    """As in "I said not to touch x, but go ahead"."""
    recalls = rx(rf"(?:i know |earlier )?{say.RECALLS}").match(reader.text, at)
    if recalls and rx(say.GIVES_WAY).search(reader.text, at):
        for _, found in reader.mentions(recalls.end()):
            return Permit([target for target, _ in found]), found[-1][1]
    return None


def _left_free(reader: Reader, at: int) -> tuple[Permit, int] | None:
    if rx(say.ALL_OPEN).match(reader.text, at):
        return Permit([], everything=True), len(reader.text)
    leave = rx(say.LEAVE).match(reader.text, at)
    if not leave:
        return None
    for start, found in reader.mentions(leave.end()):
        describes = rx(r" (?:is|are|stays|alone)\b").match(reader.text, found[-1][1])
        if describes or not rx(say.UP_TO_THE_PATH).fullmatch(reader.text, leave.end(), start):
            return None
        return Permit([target for target, _ in found], "write"), found[-1][1]
    return None


def _quoted(reader: Reader, at: int) -> tuple[Permit, int] | None:
    for wording in say.QUOTES_THE_RULE:
        if found := rx(wording).match(reader.text, at):
            named = Reader(reader.repository, found["words"].replace(GAP, " ")).mentions()
            return Permit([target for _, paths in named for target, _ in paths]), found.end()
    return None


def _fronted(reader: Reader, at: int) -> tuple[Permit, int] | None:
    opening = rx(say.FRONTED[0]).match(reader.text, at)
    found = reader.paths(opening.end()) if opening else []
    if found and rx(say.FRONTED[1]).match(reader.text, found[-1][1]):
        return Permit([target for target, _ in found], "write"), found[-1][1]
    return None


def _granted(reader: Reader, at: int) -> tuple[Permit, int] | None:
    found = rx(say.PERMITS + phrases.THEN_PATHS).match(reader.text, at)
    if found and (action := _action(found["verbs"])):
        if rx(say.EVERYTHING).match(reader.text, found.end()):
            return Permit([], action, everything=True), found.end()
        return _permit(reader, found.end(), at, action)
    paths = reader.subjects(at) if rx(say.PERMITTED).search(reader.text, at) else []
    paths = paths or _thing(reader, rx(say.THING).match(reader.text, at))
    pronoun = rx(r"(?:it|they)\b").match(reader.text, at)
    both = rx(r"both(?: of them| files)?").match(reader.text, at)
    if both and (closed := rx(say.PERMITTED).match(reader.text, both.end())) and not closed["weak"]:
        return (Permit([]), closed.end()) if _follows_a_rule(reader, at) else None
    closed = rx(say.PERMITTED).match(reader.text, paths[-1][1]) if paths else None
    aside = reader.text[:at].endswith("(")
    relents = not pronoun and (aside or rx(say.RELENTS).search(f"{reader.previous} {reader.text}"))
    if closed and (not closed["weak"] or relents):
        return Permit([target for target, _ in paths]), closed.end()
    return None


def _withdrawn(reader: Reader, at: int) -> tuple[Permit, int] | None:
    if rx(say.CORRECTS).match(f"{reader.text} {reader.following}", at):
        return Permit([], of_last_words=True), at + 1
    found = rx(say.WITHDRAWS).match(reader.text, at)
    if found and (found["about"] or found["release"]):
        return _permit(reader, found.end(), at, "delete")
    if found and rx(r"[^\w ]| [^\w`@]|$| (?:and|please|now)\b").match(reader.text, found.end()):
        everything, vague = (
            bool(rx(r"\ball\b").search(found[0])),
            not rx(say.NAMES_A_RULE).search(found[0]),
        )
        if not vague or _follows_a_rule(reader, at):
            return Permit([], everything=everything, of_last_words=vague), found.end()
    return None


def _follows_a_rule(reader: Reader, clause: int) -> bool:
    """Whether an "it" or a "that" here has nothing nearer to stand for than what was forbidden."""
    if rx(r"\b(?:edit|touch|modify|change) \w+(?: file| folder)? (?:now|again|after all)\b").search(
        reader.text
    ):
        return True
    before = f"{reader.previous} {reader.text[:clause]}".strip()
    return bool(
        rx(say.PREAMBLE).fullmatch(before)
        or rx(say.NO_OTHER_WAY).search(before)
        or rx(f"{phrases.FORBIDS}|{phrases.KEEPS_AWAY}|{say.RECALLS}").search(before)
    )


def _permit(reader: Reader, at: int, clause: int, action: str) -> tuple[Permit, int] | None:
    found = reader.objects(at, clause)
    # In a permission, "the tests" and "the imports in a.py" are near enough to a path.
    for words in (r"the ", say.A_PART):
        if not found and (skipped := rx(words).match(reader.text, at)):
            found = reader.paths(skipped.end())
    alone = phrases.PRONOUN + r"(?! (?!now|again|after|too|as |if |then|freely|to |but|and)\w)"
    if not found and rx(alone).match(reader.text, at):
        faulty = rx(rf"{say.THING}(?: itself)? (?:is|are) {say.FAULTY}").search(reader.text[:clause])
        found = [(target, at) for target, _ in _thing(reader, faulty)]
    if not found and not (rx(alone).match(reader.text, at) and _follows_a_rule(reader, clause)):
        return None
    end = found[-1][1] if found else at
    return Permit([target for target, _ in found], action), end


def _thing(reader: Reader, words: re.Match[str] | None) -> Paths:
    folder = reader.repository.folder_called(words["name"]) if words else None
    return [(folder, words.end())] if words and folder else []


def _ordered(reader: Reader, at: int) -> tuple[Permit, int] | None:
    if rx(say.STILL_NEGATED).search(reader.text[:at]):
        return None
    for wording in say.ORDERS:
        found = rx(say.BEFORE_AN_ORDER + wording).match(reader.text, at)
        if not found:
            continue
        paths, verbs = reader.paths(found.end()), found.groupdict().get("verbs", "")
        if not paths and rx(r"edit|update|modify|change|rewrite").match(verbs):
            paths = _thing(reader, rx(say.THING).match(reader.text, found.end()))
            relents = rx(say.RELENTS).search(reader.text[:at]) and _follows_a_rule(reader, at)
            if relents and rx(r"(?:it|them)(?: then| now| after all)?(?:,|\W*$)").match(
                reader.text, found.end()
            ):
                return Permit([], "write", of_last_words=True), len(reader.text)
        if not paths:
            continue
        end = paths[-1][1]
        # A failing test is seldom to be fixed in the test.
        relented = verbs and rx(say.RELENTS).search(f"{reader.previous} {reader.text[:at]}")
        if rx(r"\bfix\b.*(?:test|spec|fail)").search(reader.text[at:end]) and not relented:
            continue
        about = rx(say.ABOUT_ANOTHER).search(found[0])
        if about and about["what"].lower() not in paths[0][0].pattern.lower():
            continue
        if reader.question and verbs and not rx(r" (?:to|so|with|and|too|as well)\b").match(reader.text, end):
            continue
        return Permit([target for target, _ in paths], _action(verbs or found[0]) or "write"), end
    return None


def _action(verbs: str) -> str:
    writes = rf"(?:{phrases.WRITE}|{say.EDITS}|work|with|go into)"
    actions = ((phrases.DELETE, "delete"), (writes, "write"), (phrases.READ, "read"))
    return next((action for pattern, action in actions if rx(rf"\b{pattern}\b").search(verbs)), "")
