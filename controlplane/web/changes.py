"""What one checkpoint has that the one before it did not."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from controlplane.continuity import excerpts, plans
from controlplane.continuity.state import State, rule_name


class Change(NamedTuple):
    sign: str  # added, removed, done, failed or changed
    label: str
    items: Sequence[str]
    code: bool = False  # the items are paths or commands


def since_the_last(checkpoint: Mapping[str, Any]) -> list[Change]:
    """Private fields are compared only where this member may see them on both sides."""
    now = State.load(checkpoint["state"])
    before = State.load(checkpoint["before"] or {"task": now.task, "title": now.title})
    return between(
        before, now, checkpoint["opened"] and (checkpoint["opened_before"] or not checkpoint["before"])
    )


def between(before: State, now: State, private: bool) -> list[Change]:
    found = [*_shared(before, now), *(_private(before, now) if private else ())]
    return [change for change in found if change.items]


def _shared(before: State, now: State) -> Iterator[Change]:
    for label, name in (("Title", "title"), ("Status", "status"), ("Stage", "stage"), ("Goal", "goal")):
        yield Change("changed", label, _new([getattr(before, name)], [getattr(now, name)]))
    for label, name in (("Instruction", "instructions"), ("Decision", "decisions")):
        old, new = ([each["text"] for each in getattr(state, name)] for state in (before, now))
        yield Change("added", label, _new(old, new))
        yield Change("removed", f"{label} dropped", _new(new, old))
    old, new = ([rule_name(rule) for rule in state.rules] for state in (before, now))
    yield Change("added", "Rule", _new(old, new), code=True)
    yield Change("removed", "Rule lifted", _new(new, old), code=True)
    yield Change("added", "Files", _new(before.files, now.files), code=True)
    yield Change("done", "Done", _new(_todos(before, "completed"), _todos(now, "completed")))
    yield Change("added", "To do", _new(_todos(before), [todo[1] for todo in now.open_todos()]))
    yield Change("removed", "Left the plan", _new(_todos(now), [todo[1] for todo in before.open_todos()]))
    if before.git:
        for name in ("branch", "commit"):
            old, new = ([str(state.git.get(name, ""))] for state in (before, now))
            yield Change("changed", name.capitalize(), _new(old, new), code=True)
    yield Change("changed", "Next step", _new([before.upcoming()], [now.upcoming()]))


def _private(before: State, now: State) -> Iterator[Change]:
    old, new = ([each["command"] for each in state.failing] for state in (before, now))
    yield Change("failed", "Failing", _new(old, new), code=True)
    yield Change("done", "No longer failing", _new(new, old), code=True)
    yield Change("failed", "Error", _new(before.errors, now.errors))
    yield Change("done", "Error resolved", _new(now.errors, before.errors))
    old, new = ([each["job"] for each in state.subagents] for state in (before, now))
    yield Change("added", "Subagent", _new(old, new))
    old, new = (
        [f"{each['question']} → {each['answer']}" for each in state.answers] for state in (before, now)
    )
    yield Change("added", "Answer", _new(old, new))
    earlier, plan = (plans.described(state) or {"text": "", "steps": []} for state in (before, now))
    yield Change(
        "added", "Plan approved", [excerpts.title(each) for each in _new([earlier["text"]], [plan["text"]])]
    )
    if _todos(before, "completed") == _todos(now, "completed"):  # else those say the same
        yield Change("done", "Step done", _new(_done(earlier), _done(plan)))
    yield Change("changed", "Reasoning", _new([before.reasoning], [now.reasoning]))


def _done(plan: Mapping[str, Any]) -> list[str]:
    return [step["text"] for step in plan["steps"] if step["status"] == plans.DONE]


def _todos(state: State, status: str = "") -> list[str]:
    return [text for _, text, own in state.todos if status in ("", own)]


def _new(before: Sequence[str], now: Sequence[str]) -> list[str]:
    known = {"", *before}
    return [each for each in now if each not in known]
