"""A session works on a task again, after another has had it. What that one did is not lost."""

from __future__ import annotations

from controlplane.continuity import plans, terms
from controlplane.continuity.entries import Entry
from controlplane.continuity.state import EARLIER, State


def catch_up(state: State, entry: Entry, _: terms.Speaker) -> None:
    """`entry` has the other session's state."""
    other = State.load(entry["state"]).copy()
    if other.task != state.task:
        return
    state.held_since, state.status = max(state.held_since, entry["held_since"]), entry["status"]
    state.files = [
        *(path for path in other.files if path not in state.files and path not in state.rewound),
        *state.files,
    ]
    decided, asked = {each["text"] for each in state.decisions}, {each["question"] for each in state.answers}
    state.decisions += [each for each in other.decisions if each["text"] not in decided]
    state.answers += [each for each in other.answers if each["question"] not in asked]
    state.goal = state.goal or other.goal
    _take_todos(state, other)
    _take_plan(state, other)
    terms.take_unheard(state, other)


def _take_todos(state: State, other: State) -> None:
    """The other's list is the newer, but for what this session has written in its present turn."""
    own = {text: [number, text, status] for number, text, status in state.todos}
    written = state.todos_turn == state.requests
    todos = []
    for number, text, status in other.todos:
        todo = own.pop(text, None) or [EARLIER + number.removeprefix(EARLIER), text, status]
        if todo[2] != "completed" and (status == "completed" or not written):
            todo[2] = status
        todos.append(todo)
    state.todos = [*todos, *(own.values() if written or not other.todos else ())]


def _take_plan(state: State, other: State) -> None:
    ours, theirs = state.plan, other.plan
    if ours and theirs and ours["text"] == theirs["text"]:
        done = {place: mark for place, mark in theirs["marks"].items() if mark == plans.DONE}
        ours["marks"] = theirs["marks"] | ours["marks"] | done
    elif theirs and not (ours and ours["turn"] == state.requests):
        state.plan = theirs | {"turn": state.requests, "followed": state.requests, "call": state.calls}
