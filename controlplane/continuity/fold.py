"""Working state as a fold over a stream's entries. Every list is bounded, so no step grows slower."""

from __future__ import annotations

from collections.abc import Callable

from controlplane.continuity import excerpts, failures, plans, returning, splitting, terms, trail
from controlplane.continuity.entries import Entry, Mark
from controlplane.continuity.state import (
    EARLIER,
    Answer,
    Decision,
    Git,
    State,
    Subagent,
    Turn,
    derived_id,
)
from controlplane.continuity.terms import Speaker as Speaker
from controlplane.core.events import Kind

MAX_TURNS, MAX_FILES, MAX_TODOS, MAX_DECISIONS, MAX_SUBAGENTS = 30, 1000, 200, 30, 12
MAX_ANSWERS, TURN_FILES = 60, 50
CURRENT_TEXT, EARLIER_TEXT, REPORT = 3000, 700, 1400
TALK_TURNS = 3  # a discussion is a task
DONE_STAGES = ("done", "complete", "completed", "finished")


def step(state: State, entry: Entry, speaker: Speaker) -> State:
    """The state after one more entry. It uses up the state that it is given."""
    if entry.get("agent", speaker.agent) != speaker.agent:
        _note_files(state, entry.get("changed", ()))  # older clients keep a subagent's turns in the same file
    elif apply := _STEPS.get(entry["kind"]):
        state = apply(state, entry, speaker) or state
        if entry["kind"] not in _PASSIVE:
            state.active_at = max(state.active_at, entry["at"])
            if entry.get("changed") or "todos" in entry or entry["kind"] in (Mark.SAVED, Kind.PLAN):
                state.worked_at = state.active_at
            if not state.started_at:
                state.started_at = state.held_since = entry["at"]
    return state


def worth(turn: Turn, state: State) -> float:
    """Recency, use (its files are still being worked on) and richness. The opening never ages."""
    recency = 1 if turn["number"] in state.opening else 0.8 ** (state.requests - turn["number"])
    use = 0.3 if turn["files"] and not set(state.files[-8:]).isdisjoint(turn["files"]) else 0
    words = min(len(turn["request"]), 200) / 200
    return recency + use + 0.35 * words + 0.05 * min(len(turn["files"]), 4)


def _request(state: State, entry: Entry, speaker: Speaker) -> State:
    text = entry.get("text", "")
    slight = excerpts.is_slight(text)
    if state.status != "open" and not slight and len(text.split()) > 3:
        state = _successor(state, derived_id(state.task, entry["id"]))
    says_more = state.slight or (not state.opened and len(text.split(maxsplit=6)) > 6)
    if not state.named and (not state.title or (says_more and not slight)):
        state.title = excerpts.title(text)
    state.requests += 1
    state.slight = state.slight and slight and state.requests < TALK_TURNS
    state.first_request = state.first_request or text[:CURRENT_TEXT]
    if not state.opened:
        state.opening.append(state.requests)
        state.opened = not (slight or excerpts.is_bare_command(text)) or len(state.opening) == TALK_TURNS
    state.said_next, state.thought, state.resolved = "", "", []
    state.planning = "planning" in entry
    _begin_turn(state, text, entry.get("id", ""), entry.get("at", 0))
    plans.hear_request(state, text)
    if not speaker.agent:
        terms.heed(state, entry, speaker)
    return state


def _begin_turn(state: State, text: str, event: str, at: float) -> None:
    if state.turns:
        last = state.turns[-1]
        last["cut_short"] = not state.last_words()
        last["request"], last["answer"] = (
            last["request"][:EARLIER_TEXT],
            excerpts.ends(last["answer"], EARLIER_TEXT),
        )
    if len(state.turns) >= MAX_TURNS:
        state.turns.remove(min(state.turns, key=lambda turn: worth(turn, state)))
    state.turns.append(
        Turn(
            number=state.requests,
            request=text[:CURRENT_TEXT],
            answer="",
            files=[],
            calls=0,
            event=event,
            at=at,
        )
    )


def _successor(closed: State, task: str) -> State:
    """Closing a task sheds nothing that the person said in this session."""
    return State(
        task,
        instructions=closed.instructions,
        remarks=closed.remarks,
        rules=closed.rules,
        compactions=closed.compactions,
        git=closed.git,
        dirty_at_start=closed.git.get("dirty"),
    )


def _turn(state: State) -> Turn:
    if not state.turns:
        state.turns.append(Turn(number=state.requests, request="", answer="", files=[], calls=0))
    return state.turns[-1]


def _message(state: State, entry: Entry, _: Speaker) -> None:
    text = entry.get("text", "")
    _turn(state)["answer"] = excerpts.ends(text, CURRENT_TEXT)
    state.said_next, state.thought = excerpts.next_step(text), ""
    trail.said(state, text)
    plans.hear_message(state, text)
    for decision in excerpts.decisions(text):
        _decide(state, Decision(text=decision, saved=False, turn=state.requests))


def _decide(state: State, decision: Decision) -> None:
    same = [each for each in state.decisions if each["text"] == decision["text"]]
    if same:
        same[0]["saved"] |= decision["saved"]
        return
    state.decisions.append(decision)
    picked = [each for each in state.decisions if not each["saved"]]
    if len(picked) > MAX_DECISIONS:
        state.decisions.remove(picked[0])
    del state.decisions[: -5 * MAX_DECISIONS]


def _reasoning(state: State, entry: Entry, _: Speaker) -> None:
    state.thought = entry.get("text", "")[-CURRENT_TEXT:]


def _count_call(state: State) -> None:
    state.calls += 1
    _turn(state)["calls"] += 1


def _tool(state: State, entry: Entry, _: Speaker) -> None:
    _count_call(state)
    if "changed" in entry:
        _note_files(state, entry["changed"])
        state.thought = "" if entry["changed"] else state.thought  # it has been acted on
    if "todos" in entry:
        _todos(state, entry["todos"], entry["whole_plan"])
        details = {} if entry["whole_plan"] else state.todo_details | entry.get("details", {})
        state.todo_details = {
            number: details[number] for number, *_ in state.open_todos() if number in details
        }
        state.todos_turn = state.requests
        plans.follow_todos(state)
    trail.did(state, entry, "command" in entry and "failed" in entry and failures.follow(state, entry))
    if state.failing:
        failures.expire(state)


def _plan(state: State, entry: Entry, _: Speaker) -> None:
    state.slight = False
    _count_call(state)
    plans.take(state, entry)
    began_with_it = state.requests == state.calls == 1 and "ref" not in entry and state.plan
    if began_with_it and not state.named and entry["text"].startswith("#"):
        state.title = excerpts.title(entry["text"])
    state.planning &= entry.get("failed") is not False


def _answer(state: State, entry: Entry, _: Speaker) -> None:
    question, text = entry.get("command", "")[:500], entry.get("text", "")[:1500]
    others = [each for each in state.answers if (each["question"], each["answer"]) != (question, text)]
    state.answers = [*others, Answer(question=question, answer=text, turn=state.requests)][-MAX_ANSWERS:]
    _count_call(state)


def _note_files(state: State, paths: list[str]) -> None:
    if not paths:
        return
    state.slight = False
    state.title = state.title or f"Changes to {paths[0]}"
    state.files = [*(path for path in state.files if path not in paths), *paths][-MAX_FILES:]
    turn = _turn(state)
    turn["files"] = list(dict.fromkeys([*turn["files"], *paths]))[:TURN_FILES]
    plans.follow_files(state, paths)


def _todos(state: State, todos: list[list[str]], whole: bool) -> None:
    state.slight = False
    if whole:
        state.todos = [list(todo) for todo in todos[:MAX_TODOS]]
        return
    for number, text, status in todos:
        known = next((todo for todo in state.todos if todo[0] == number), None)
        if known:
            known[1:] = text or known[1], status or known[2]
        elif text:
            state.todos = [
                todo for todo in state.todos if not (todo[0].startswith(EARLIER) and todo[1] == text)
            ]
            state.todos.append([number, text, status or "pending"])
    state.todos = [todo for todo in state.todos if todo[2] != "deleted"]
    if len(state.todos) > MAX_TODOS:
        state.todos.remove(next((todo for todo in state.todos if todo[2] == "completed"), state.todos[0]))


def _subagent(state: State, entry: Entry, _: Speaker) -> None:
    ref, job, result = (
        entry.get("ref", ""),
        entry.get("command", "")[:400],
        excerpts.ends(entry.get("text", ""), REPORT),
    )
    known = next((each for each in reversed(state.subagents) if ref and each["ref"] == ref), None)
    if known and job in ("", known["job"]):
        known["result"] = result or known["result"]
    elif job or (result and all(each["result"] != result for each in state.subagents)):
        state.subagents = [each for each in state.subagents if each["job"] or each["result"] != result]
        new = Subagent(ref=ref, job=job, result=result, helper=entry.get("helper", ""), turn=state.requests)
        state.subagents = [*state.subagents, new][-MAX_SUBAGENTS:]
        if job:
            _count_call(state)
            trail.did(state, {"delegated": job.partition("\n")[0]}, failed=False)


def _helped(state: State, entry: Entry, speaker: Speaker) -> None:
    """What a subagent's own stream knows. Its id is not the id of the call that started it."""
    _note_files(state, entry["changed"])
    if not entry.get("text"):
        return
    opening = entry["job"][:80]
    waiting = [each for each in state.subagents if not each["result"]]
    known = [each for each in state.subagents if each.get("helper") == entry["ref"]]
    known = known or [each for each in state.subagents if opening and opening in each["job"]]
    if started := known[-1:] or (waiting if len(waiting) == 1 else []):
        started[0]["result"] = excerpts.ends(entry["text"], REPORT)
    else:
        _subagent(state, entry, speaker)


def _rewound(state: State, entry: Entry, _: Speaker) -> None:
    gone = set(entry["gone"])
    state.files = [path for path in state.files if path not in gone]
    for turn in state.turns:
        turn["files"] = [path for path in turn["files"] if path not in gone]
    _note_files(state, entry["changed"])
    state.rewound = [
        path for path in dict.fromkeys([*state.rewound, *entry["gone"]]) if path not in state.files
    ]
    del state.rewound[:-MAX_FILES]


def _compaction(state: State, entry: Entry, _: Speaker) -> None:
    state.compactions += 1


def _git(state: State, entry: Entry, _: Speaker) -> None:
    state.git = entry["git"]
    if entry.get("arrived") or state.git["branch"] == state.away.get("branch"):
        state.away = Git()
    if entry["begun"] and state.dirty_at_start is None:
        state.dirty_at_start = entry["git"].get("dirty", [])


def _saved(state: State, entry: Entry, _: Speaker) -> None:
    if entry.get("title"):
        state.title, state.named = entry["title"], True
    for name in ("stage", "goal", "reasoning", "next_step"):
        setattr(state, name, entry.get(name) or getattr(state, name))
    if entry.get("next_step"):
        state.saved_in_turn = state.requests
    if entry.get("errors") is not None:
        state.errors = entry["errors"]
    if entry.get("stage", "").lower() in DONE_STAGES:
        state.status = "done"
    state.title = state.title or excerpts.title(state.goal or state.next_step or "Saved work")
    state.slight = False
    _note_files(state, entry.get("changed", []))
    for decision in entry.get("decisions", ()):
        _decide(state, Decision(text=decision, saved=True, turn=state.requests))


def _adopted(state: State, entry: Entry, _: Speaker) -> State:
    """Another task's state. What the person said in this session goes on holding."""
    adopted = State.load(entry["state"]).copy()
    adopted.held_since = entry["held_since"]
    adopted.status = entry["status"]
    adopted.active_at = max(adopted.active_at, entry.get("since", 0))
    adopted.away = entry.get("away", adopted.away)
    if entry["new_plan"]:
        adopted.todos = [[EARLIER + number.removeprefix(EARLIER), *rest] for number, *rest in adopted.todos]
        adopted.todo_details = {
            EARLIER + n.removeprefix(EARLIER): text for n, text in adopted.todo_details.items()
        }
        if state.turns and state.turns[-1]["request"]:  # the request to take it up may ask for more
            adopted.saved_in_turn += adopted.saved_in_turn == adopted.requests
            adopted.requests += 1
            last = state.turns[-1]
            _begin_turn(adopted, last["request"], last.get("event", ""), last.get("at", 0))
    terms.carry_over(state, adopted)
    return adopted


def _split(state: State, entry: Entry, _: Speaker) -> State:
    new = _successor(state, entry["new"])
    new.title, new.named, new.dirty_at_start = entry["title"], True, None
    return splitting.after(state, entry["turn"], new)


def _renamed(state: State, entry: Entry, _: Speaker) -> None:
    if entry["renamed"] == state.task:
        state.title, state.named = entry["title"], True
        state.active_at = max(state.active_at, entry["since"])


def _closed(state: State, entry: Entry, _: Speaker) -> None:
    if entry["closed"] == state.task:
        state.status = entry["status"]


_STEPS: dict[str, Callable[[State, Entry, Speaker], State | None]] = {
    Kind.REQUEST: _request,
    Kind.MESSAGE: _message,
    Kind.REASONING: _reasoning,
    Kind.TOOL: _tool,
    Kind.PLAN: _plan,
    Kind.ANSWER: _answer,
    Kind.SUBAGENT: _subagent,
    Kind.COMPACTION: _compaction,
    Mark.GIT: _git,
    Mark.SAVED: _saved,
    Mark.ADOPTED: _adopted,
    Mark.LIFTED: terms.lifted,
    Mark.CLOSED: _closed,
    Mark.HELPED: _helped,
    Mark.REWOUND: _rewound,
    Mark.RENAMED: _renamed,
    Mark.SPLIT: _split,
    Mark.RETURNED: returning.catch_up,
}
_PASSIVE = frozenset(
    (Mark.GIT.value, Mark.CLOSED.value, Mark.LIFTED.value, Mark.RENAMED.value, Mark.RETURNED.value)
)
