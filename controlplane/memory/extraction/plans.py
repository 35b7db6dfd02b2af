"""Notes in an approved plan. Its steps end up in the code, but its reasons and findings do not. Pure."""

from __future__ import annotations

from collections.abc import Iterator

from controlplane.core.text import one_line
from controlplane.language.words import rx
from controlplane.memory.extraction import prose, reasons
from controlplane.memory.extraction.findings import Finding, Turn, is_a_statement, lasts, stands_alone
from controlplane.memory.extraction.prose import Section
from controlplane.memory.extraction.quirks import Quirks

MOST_JOINED = 3  # items of a list in one note

# Headings: over choices, and over what is left undone or wrong.
_CHOICES = r"\b(?:decisions?|rationale|trade-?offs?|choices?)\b"
_LEFT = (
    r"\b(?:alternatives|rejected|limitations?|caveats?|gotchas?|non-goals|out of scope|not included)\b|^why\b"
)

_LABELLED = r"(?:chosen \w+|(?:key |design )*decision|why (?!this|it)[^:?]{3,60})[:?] "
_ROW = r"(?m)^\| ([^|\n]+) \| ([^|\n]+) \|$"  # of a table: a decision and its reason
_FORBIDS = r"\b(?:(?:should|must) never|must not|we (?:should(?:n't| not)|(?:don't|do not) want to))\b"
_PUT_OFF = r"\b(?:separate|follow-?up|later|future)\b"


def in_plan(plan: Turn, quirks: Quirks) -> Iterator[Finding]:
    principles: list[str] = []
    for section in prose.sections(plan["text"]):
        yield from _lessons(plan, section.body, quirks)
        decisions = _grounds(section) or list(_decisions(section))
        yield from (Finding("decision", f"{topic(plan)}{each}", plan) for each in decisions)
        if not (decisions or rx(reasons.OF_TESTS).search(section.trail)):
            principles += _principles(section)
    yield from (Finding("decision", f"{topic(plan)}{each}", plan) for each in principles[:1])


def topic(plan: Turn) -> str:
    """Its title, to put before a sentence that takes its subject for granted."""
    title = rx(r"(?m)^# +(?:(?:implementation )?plan\W+)?(?-i:[A-Z]+-\d+\W+)*(.+)").search(plan["text"])
    return f"{one_line(prose.plain(title[1]), 100)}: " if title else ""


def _lessons(plan: Turn, body: str, quirks: Quirks) -> Iterator[Finding]:
    said = list(prose.sentences(body))
    remedy = next((each for each in said if rx(r"fix: ").match(each) and stands_alone(each)), "")
    for each in said:
        if quirk := quirks.in_sentence(each) or (each if remedy and quirks.is_a_cause(each, body) else ""):
            yield Finding("fix" if remedy else "note", f"{quirk} {remedy}".strip(), plan)


def _decisions(section: Section) -> Iterator[str]:
    heading, trail, body = section
    if rx(reasons.TAKEN).search(heading):
        body = rx(_ROW).sub(r"\1 — \2", body)
    for number, item in enumerate(map(reasons.passage, prose.paragraphs(body))):
        if rx(_LEFT).search(heading):
            told = not number and rx(reasons.GLOSS).search(item)
            kept = reasons.is_argued(item) or (told and not rx(f"{reasons.TIDYING}|{_PUT_OFF}").search(item))
        else:
            chosen = rx(_CHOICES).search(heading) or rx(reasons.TAKEN).search(trail)
            kept = bool(rx(_LABELLED).match(item)) or (bool(chosen) and reasons.is_weighed(item))
        if kept and (rx(reasons.TAKEN).search(heading) or rx(_LABELLED).match(item)):
            yield item
        elif kept and stands_alone(heading.rstrip("?"), 0):
            yield f"{heading}: {item}"


def _grounds(section: Section) -> list[str]:
    """Under "Why a queue", each item is a part of one answer."""
    if not rx(r"why (?!.*\b(?:works|fails|happens|matters|safe)\b)").match(section.heading):
        return []
    items = (said[0].rstrip(".") for said in prose.paragraphs(section.body))
    kept = _joined([each for each in items if is_a_statement(each, 2)])
    return [f"{section.heading}: {each}" for each in kept if stands_alone(section.heading.rstrip("?"), 1)]


def _joined(items: list[str]) -> list[str]:
    text = ". ".join(items[:MOST_JOINED])
    return [f"{text}."] if items[1:] and len(text) <= prose.MAX_SENTENCE else []


def _principles(section: Section) -> Iterator[str]:
    """What a person has agreed must not happen outlives the code that sees to it."""
    for each in prose.sentences(section.body):
        principle = each if lasts(each) else each.partition(" — ")[0]
        forbids = rx(_FORBIDS).search(principle) and not rx(reasons.OF_TESTS).search(principle)
        if forbids and is_a_statement(principle, 4):
            yield principle
