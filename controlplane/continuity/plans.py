"""Which plan is the task's, and how far it has been carried out. No step is marked without a sign of it."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from typing import Any

from controlplane.continuity import outline
from controlplane.continuity.entries import Entry
from controlplane.continuity.state import Plan, State

DONE, CURRENT, BEGUN = "done", "in_progress", "begun"
IDLE_TURNS = 2  # after so many turns with no sign of the plan, the talk has moved on
MAX_FILES = 100
_ORDERED = re.compile(
    r"(?i)(?:\w+\W+){0,3}?(?<!n't )(?<!not )(?:implement|execute|follow) (?:the|this|that|your) plan\b"
)
_AGREED = re.compile(
    r"(?i)(?:yes|yep|ok|okay|approved?|lgtm|looks good|sounds good|go ahead|go for it|go|do it|proceed"
    r"|implement(?: it)?)(?:\W+(?:please|go ahead|do it|proceed|implement it|thanks))*\W*"
)
_FINISHED = (
    r"(?im)(?<!once )(?<!after )(?<!when )(?<!until )(?<!if )\b{0}s? #?(\d{{1,3}})"
    r"(?: ?(?:-|\u2013|and|to) ?(\d{{1,3}}))?"
    r"[ *:]*(?:(?:is|are) )?(?:now )?(?:done|completed?|finished|✅|✓)"
    r"|\b(?:finished|completed|done with) {0}s? #?(\d{{1,3}})"
)
_STARTED = (
    r"(?im)(?:^[#* ]*|\b(?:now|next|starting|start with|starting with|on to|onto|moving to)"
    r"(?:,| for| on| let me do| let me implement| let's do)? \**){0} #?(\d{{1,3}})\b"
)
_CHECKS = re.compile(r"(?i)\b(?:verify|validate|run\b.*\b(?:tests?|lint|checks?))\b")
_FILLER = frozenset(("the", "and", "for", "with", "into", "from", "all", "new", "step", "phase", "task"))
_STANDS = {
    "completed": DONE,
    "pending": "",
    "in_progress": CURRENT,
}  # of equally like todos, the later counts


def take(state: State, entry: Entry) -> None:
    """A plan that the person has yet to approve replaces no plan that they did."""
    plan = Plan(
        text=entry.get("text", ""),
        file=next(iter(entry.get("read", ())), ""),
        turn=state.requests,
        call=state.calls,
        followed=state.requests,
        marks={},
        files=[],
        done_before=[text for _, text, status in state.todos if status == "completed"],
    )
    if entry.get("failed") is False:
        state.plan, state.proposal = plan, None
    else:
        state.proposal = plan


def hear_request(state: State, text: str) -> bool:
    """Whether it approves the plan that was proposed. A bare yes does so only as the reply to it."""
    plan = state.proposal
    if not plan or not (
        _ORDERED.match(text) or (state.requests == plan["turn"] + 1 and _AGREED.fullmatch(text))
    ):
        return False
    plan["turn"] = plan["followed"] = state.requests
    state.plan, state.proposal = plan, None
    return True


def hear_message(state: State, text: str) -> None:
    """An agent that announces a step has done with the one that it announced before."""
    # An agent with todos of its own counts those, and their numbers need not be the plan's.
    if not (plan := in_hand(state)) or (state.todos and state.todos_turn >= plan["turn"]):
        return
    steps = [(place, item) for place, item in _steps(plan) if item.number]
    if not steps or (noun := steps[0][1].noun)[1:] not in text:
        return
    places = {int(item.number): str(place) for place, item in reversed(steps) if item.noun == noun}
    finished = {
        number
        for first, last, only in re.findall(_FINISHED.format(noun), text)
        for number in places
        if int(first or only) <= number <= int(last or first or only)
    }
    started = {int(number) for number in re.findall(_STARTED.format(noun), text)} & (places.keys() - finished)
    marks = dict.fromkeys((places[number] for number in finished), DONE)
    if len(started) == 1:  # several are a list of what is to come
        now = places[started.pop()]
        marks |= {
            place: DONE for place, mark in plan["marks"].items() if mark == CURRENT and int(place) < int(now)
        }
        marks[now] = CURRENT
    _mark(state, plan, marks)


def follow_todos(state: State) -> None:
    """A step stands as the todo that is most like it."""
    if not (plan := state.plan):
        return
    todos = [
        (text, status)
        for status in reversed(_STANDS)
        for _, text, stands in state.todos
        if stands == status and text not in plan["done_before"]
    ]
    marks = {}
    for place, item in _steps(plan) if todos else ():
        likeness = [_likeness(item.title, item.noun, item.number, text) for text, _ in todos]
        if max(likeness) > 0.5:
            marks[str(place)] = _STANDS[todos[likeness.index(max(likeness))][1]]
        elif outline.CHECKING.match(item.title) and _CHECKS.search(state.todos[-1][1]):
            marks[str(place)] = _STANDS.get(state.todos[-1][2], "")
    _mark(state, plan, marks)


def follow_files(state: State, paths: list[str]) -> None:
    if plan := in_hand(state):
        names = [name for name in map(os.path.basename, paths) if name and name in plan["text"]]
        if names:
            plan["files"] = [*(name for name in plan["files"] if name not in names), *names][-MAX_FILES:]
            plan["followed"] = state.requests


def in_hand(state: State) -> Plan | None:
    plan = state.plan
    return plan if plan and state.requests - plan["followed"] <= IDLE_TURNS else None


def progress(plan: Plan) -> dict[int, str]:
    """Each step by its place in the outline: done, in_progress, begun (a file of it was changed) or ""."""
    return {
        place: DONE
        if item.ticked
        else plan["marks"].get(str(place)) or BEGUN * any(name in item.text for name in plan["files"])
        for place, item in _steps(plan)
    }


def current(plan: Plan) -> int | None:
    """The step in progress; else the first after the last one done; else that of the file changed last."""
    stands, items = progress(plan), outline.of(plan["text"])
    last_done = max((place for place, mark in stands.items() if mark == DONE), default=-1)
    left = [place for place in stands if place > last_done]
    changed = [place for name in plan["files"][::-1] for place in left if name in items[place].text]
    candidates = ([place for place in stands if stands[place] == CURRENT], changed * (last_done < 0), left)
    return next((each[0] for each in candidates if each), None)


def described(state: State) -> dict[str, Any] | None:
    """The approved plan, for programs. A step's `status` is done, in_progress, begun or pending."""
    if not (plan := state.plan):
        return None
    items = outline.of(plan["text"])
    steps = [
        {"text": items[place].title, "status": mark or "pending"} for place, mark in progress(plan).items()
    ]
    return {"text": plan["text"], "file": plan["file"], "steps": steps}


def _steps(plan: Plan) -> list[tuple[int, outline.Item]]:
    return [(place, item) for place, item in enumerate(outline.of(plan["text"])) if item.is_step]


def _mark(state: State, plan: Plan, marks: dict[str, str]) -> None:
    for place, mark in marks.items():
        if plan["marks"].get(place, "") not in (mark, DONE):
            plan["marks"][place], plan["followed"] = mark, state.requests


@lru_cache(maxsize=4096)
def _likeness(title: str, noun: str, number: str, todo: str) -> float:
    if number and re.match(rf"(?i)\W*{noun} {number}\b", todo):
        return 2
    ours, theirs = _stems(title), _stems(todo)
    return len(ours & theirs) / max(min(len(ours), len(theirs)), 1)


def _stems(text: str) -> frozenset[str]:
    words = re.findall(r"[^\W\d_]{3,}", text.lower())
    return frozenset(
        re.sub(r"(?<=\w{3})(?:e?s|ing|ed|e)$", "", word) for word in words if word not in _FILLER
    )
