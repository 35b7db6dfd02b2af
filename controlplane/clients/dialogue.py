"""Plans, and the answers to an agent's questions: what the person settles with any client's agent."""

from __future__ import annotations

import re
from collections.abc import Iterable

from controlplane.clients.fields import Record, string, tables
from controlplane.clients.wire import said
from controlplane.core.events import Event, Kind

# How a client carries an approved plan into a fresh context, and how people paste one.
_INTRODUCTION = (
    r"(?i)(?:please )?(?:implement|execute|follow|carry out) (?:the following|this|the) plan(?: below)?"
    r"[ \t]*(?::|\.?\r?\n)"
    r"|A previous agent produced the plan below[^\n]*\n"
)
_AFTERWORD = "\nIf you need specific details from before exiting plan mode"


def request(text: str) -> list[Event]:
    """What a person typed, and the plan in it."""
    events = said(Kind.REQUEST, text)
    if "plan" in text[:60].lower() and (introduction := re.match(_INTRODUCTION, text.lstrip())):
        body = text.lstrip()[introduction.end() :].partition(_AFTERWORD)[0].strip()
        if "\n" in body:
            events.append(Event(Kind.PLAN, text=body, failed=False))
    return events


def questions(given: Record) -> list[Record]:
    """What `answers` needs of the arguments of a tool that asks. An answer that is secret is not wanted."""
    return [
        {
            "name": string(each.get("id")) or string(each.get("question")),
            "question": string(each.get("question")),
            # Pairs, since the keys of what waits for a result are not redacted.
            "options": [
                [string(option.get("label")), string(option.get("description"))]
                for option in tables(each.get("options"))
            ],
        }
        for each in tables(given.get("questions"))
        if not each.get("isSecret")
    ]


def answers(ref: str, asked: list[Record], given: dict[str, list[str]]) -> list[Event]:
    """`given` has the options chosen and the words typed, by the name of the question."""
    return [
        Event(Kind.ANSWER, ref, command=each["question"], text=text)
        for each in asked
        if (text := _answer(given.get(each["name"], ()), dict(each["options"])))
    ]


def _answer(parts: Iterable[str], options: dict[str, str]) -> str:
    """An option's label is a few words, so what the person read beside it follows."""
    parts = [part.strip() for part in parts if part.strip()]
    meanings = " ".join(options[part] for part in parts if options.get(part))
    return "; ".join(parts) + f"\n\n[{meanings}]" * bool(meanings)
