"""Finding the few things in a session that are worth a note, by rules. Pure.

A person has to review whatever is found, so the rules would rather miss than guess.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from controlplane.memory import relevance
from controlplane.memory.extraction import fixes, plans, prose, quirks, reasons, said
from controlplane.memory.extraction.findings import Finding, Turn

MOST_FROM_PROMPTS = 20
MOST_FROM_OTHERS = 2  # from each other source
REPEATS = 0.6  # the share of a finding's words that an earlier one has


def findings(
    turns: Sequence[Turn],
    *,
    by_a_person: bool = True,
    is_written: Callable[[Finding], bool] = lambda _: False,
) -> list[Finding]:
    """The best source first. `by_a_person` is False where a script wrote the prompts."""
    prompts: list[Finding] = []
    answers: list[Finding] = []
    planned: list[Finding] = []
    replies: list[Finding] = []
    previous = ""
    texts = (turn["text"] for turn in turns if turn["kind"] in ("message", "plan"))
    tools = quirks.Quirks(quirks.proper_names(each for text in texts for each in prose.sentences(text)))
    for number, turn in enumerate(turns):
        match turn["kind"]:
            case "request" if by_a_person:
                prompts += said.in_prompt(turn, previous, answering=number > 0)
                previous = turn["text"]
            case "answer" if by_a_person:
                plan = next((each for each in turns[number:] if each["kind"] == "plan"), None)
                answers += said.in_answer(turn, plans.topic(plan) if plan else "")
            case "plan" if turn["failed"] is False:
                planned += plans.in_plan(turn, tools)
            case "message":
                replies += reasons.in_reply(turn, tools)
    kept = prompts[-MOST_FROM_PROMPTS:]
    written: list[Finding] = []
    for source in (answers, planned, fixes.in_commands(turns), replies):
        fresh = _fresh(source, kept + written)
        written += filter(is_written, fresh)
        kept += [each for each in fresh if each not in written][:MOST_FROM_OTHERS]
    return kept


def _fresh(found: Iterable[Finding], earlier: Sequence[Finding]) -> list[Finding]:
    """An agent says one thing many times, in other words. A fix says most."""
    known, fresh = [relevance.words(each.text) for each in earlier], []
    for each in sorted(found, key=lambda each: each.kind != "fix"):
        words = relevance.words(each.text)
        if not any(len(words & other) >= REPEATS * min(len(words), len(other)) for other in known):
            known.append(words)
            fresh.append(each)
    return fresh
