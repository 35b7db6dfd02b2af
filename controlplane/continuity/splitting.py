"""Cutting a task's state in two, at the turn in which its session turned to a new subject."""

from __future__ import annotations

from controlplane.continuity import excerpts
from controlplane.continuity.state import State

# Lists whose items say in which turn they came.
_BY_TURN = ("decisions", "subagents", "answers", "said", "done")


def before(whole: State, turn: int) -> State:
    """The task as it was when that turn began."""
    state, later = whole.copy(), _later_files(whole, turn)
    state.turns = [each for each in state.turns if each["number"] < turn]
    state.requests, state.calls = turn - 1, _calls_before(whole, turn)
    for name in _BY_TURN:
        setattr(state, name, [each for each in getattr(state, name) if each.get("turn", 0) < turn])
    kept = {path for each in state.turns for path in each["files"]}
    state.files = [path for path in state.files if path in kept or path not in later]
    state.failing = [each for each in state.failing if each["call"] <= state.calls]
    state.plan = state.plan if state.plan and state.plan["turn"] < turn else None
    if state.todos_turn >= turn:
        state.todos, state.todo_details = [], {}
    if state.saved_in_turn >= turn:
        state.next_step = ""
    state.said_next = excerpts.next_step(state.last_words())
    state.thought, state.proposal, state.setback, state.read = "", None, None, []
    return state


def after(whole: State, turn: int, state: State) -> State:
    """Fills the new task's `state` with that turn and those that followed, numbered from one."""
    whole, calls, later = whole.copy(), _calls_before(whole, turn), _later_files(whole, turn)
    state.turns = [each for each in whole.turns if each["number"] >= turn]
    for each in state.turns:
        each["number"] -= turn - 1
    state.requests, state.calls = whole.requests - turn + 1, whole.calls
    for name in _BY_TURN:
        items = (each for each in getattr(whole, name) if each.get("turn", 0) >= turn)
        setattr(state, name, [{**each, "turn": each["turn"] - turn + 1} for each in items])
    state.files = [path for path in whole.files if path in later]
    state.failing = [each for each in whole.failing if each["call"] > calls]
    for name in ("plan", "proposal"):
        if (plan := getattr(whole, name)) and plan["turn"] >= turn:
            setattr(state, name, plan | {key: plan[key] - turn + 1 for key in ("turn", "followed")})
    if whole.todos_turn >= turn:
        state.todos, state.todo_details = whole.todos, whole.todo_details
        state.todos_turn = whole.todos_turn - turn + 1
    if whole.saved_in_turn >= turn:
        state.next_step, state.saved_in_turn = whole.next_step, whole.saved_in_turn - turn + 1
    state.first_request = state.turns[0]["request"] if state.turns else ""
    state.said_next, state.thought, state.read = whole.said_next, whole.thought, whole.read
    state.opening, state.opened, state.slight = [1], True, False
    state.planning = whole.planning
    return state


def _later_files(state: State, turn: int) -> set[str]:
    return {path for each in state.turns if each["number"] >= turn for path in each["files"]}


def _calls_before(state: State, turn: int) -> int:
    return state.calls - sum(each["calls"] for each in state.turns if each["number"] >= turn)
