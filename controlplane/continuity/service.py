"""Tasks, checkpoints and live sessions, for the commands, the MCP server and the dashboard."""

from __future__ import annotations

import time
import uuid
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from controlplane.continuity import (
    arranging,
    briefing,
    entries,
    failures,
    handoff,
    plans,
    pressure,
    restore,
    tasks,
)
from controlplane.continuity.entries import Mark, mark
from controlplane.continuity.recording import following
from controlplane.continuity.state import Rule, State, short_id, united
from controlplane.core.errors import ControlplaneError
from controlplane.core.text import id_digits, one_line
from controlplane.store.journal import streams
from controlplane.store.journal import tasks as known_tasks
from controlplane.store.journal.streams import Stream
from controlplane.store.journal.tasks import Task
from controlplane.store.scope import ProjectScope, Scope

LIVE_SECONDS = 2 * 3600  # a client that is killed never says that its session ended
SHOWN_BYTES = 200_000
MAX_SAVED_TEXT, MAX_SAVED_ITEMS = 4_000, 200


def live_sessions(scope: ProjectScope) -> list[dict[str, Any]]:
    """This machine's, the latest first. `last_seen` is in seconds since the epoch."""
    return [
        {
            "session": stream.session,
            "client": stream.client,
            "task": stream.task,
            "title": stream.title,
            "branch": stream.branch,
            "worktree": stream.root,
            **_gauge(stream),
            "last_seen": stream.seen_at,
        }
        for stream in streams.seen_since(scope.journal, scope.project.id, time.time() - LIVE_SECONDS)
        if stream.client and not stream.agent and not stream.ended_at
    ]


def list_tasks(
    scope: Scope, everything: bool = False, limit: int = 50, topic: str = "", idle: bool = False
) -> list[dict[str, Any]]:
    """Open tasks with work in them, one's own first. See `arranging.listed` for the rest."""
    tasks.refresh(scope)
    tasks.close_merged(scope)
    return [described(task) for task in arranging.listed(scope, everything, topic, idle)[:limit]]


def described(task: Task) -> dict[str, Any]:
    plain = (
        "person",
        "client",
        "machine",
        "worktree",
        "branch",
        "files",
        "next_step",
        "rules",
        "automation",
        "shared",
    )
    return {
        "id": task.id,
        "title": task.title,
        "status": tasks.status(task),
        **{name: getattr(task, name) for name in plain},
        "handoff": _handoff(task),
        "updated_at": datetime.fromtimestamp(task.updated_at, UTC).isoformat(timespec="seconds"),
    }


def find_task(scope: Scope, query: str = "", session: str | None = None) -> Task:
    """By id or topic; else the session's task; else this person's latest, on this branch first."""
    tasks.refresh(scope)
    stream = streams.find(scope.journal, scope.project.id, session) if session else None
    return tasks.find(scope, query or (stream.task if stream else ""))


def resume(
    scope: Scope, query: str = "", session: str | None = None, take: bool = False, look: bool = False
) -> str:
    """The restore text. With a session, that session takes the task over; a colleague's needs `take`."""
    tasks.refresh(scope)
    return handoff.resume(scope, query, session, take, online=True, look=look)


def save_checkpoint(
    scope: Scope,
    session: str | None = None,
    *,
    task: str = "",
    status: str = "",
    goal: str = "",
    files: Sequence[str] = (),
    decisions: Sequence[str | Mapping[str, str]] = (),
    errors: Sequence[str] | None = None,
    reasoning: str = "",
    next_step: str = "",
) -> dict[str, Any]:
    """Adds to the state; an empty field stays as it was. `task` is a title, and `errors` replaces the list.

    Without a session it goes to this person's open task of that title, or else their latest in this worktree.
    Returns the checkpoint's `id`, and its `task` and `title`.
    """
    if max(len(files), len(decisions), len(errors or ())) > MAX_SAVED_ITEMS:
        raise ControlplaneError(
            f"A checkpoint takes at most {MAX_SAVED_ITEMS} files, decisions or errors at once."
        )
    saved = mark(
        Mark.SAVED,
        title=one_line(_saved(task), 120),
        stage=one_line(_saved(status), 100),
        goal=_saved(goal),
        changed=entries.paths([path for path in files if path.strip()], scope.root),
        decisions=[_saved(each if isinstance(each, str) else ": ".join(each.values())) for each in decisions],
        errors=None if errors is None else [_saved(error) for error in errors],
        reasoning=_saved(reasoning),
        next_step=_saved(next_step),
    )
    name = str(uuid.uuid4())
    session = session or _session_for_saving(scope, saved["title"], any((task, goal, next_step)))
    with streams.editing(scope.journal, scope.project.id, session, durable=True) as stream:
        stream.root, stream.branch = stream.root or scope.root, stream.branch or scope.worktree.branch()
        stream.started_at, stream.seen_at = stream.started_at or saved["at"], saved["at"]
        following.note(scope, stream, saved, mark(Mark.CHECKPOINT, trigger="explicit", checkpoint=name))
    following.advance(scope, stream, None)
    state = following.state_of(scope, stream)
    return {"id": name, "task": state.task, "title": state.title}


def note_rewind(scope: ProjectScope, session: str, gone: Sequence[str], back: Sequence[str] = ()) -> None:
    """The session's task stops claiming the files in `gone`, and claims those in `back` again.

    Paths are from the worktree's root.
    """
    stream = streams.find(scope.journal, scope.project.id, session)
    if stream is None or not (gone or back):
        return
    gone, back = ([entries.clean(path, 1000) for path in each] for each in (gone, back))
    following.note(
        scope, stream, mark(Mark.REWOUND, gone=gone, changed=back), mark(Mark.CHECKPOINT, trigger="rewind")
    )
    following.advance(scope, stream, None)


def read_checkpoint(scope: Scope, query: str = "", session: str | None = None) -> dict[str, Any]:
    """The current state of a task (see `find_task`), or a stored checkpoint by its id. `text` renders it."""
    try:
        task = find_task(scope, query, session)
    except ControlplaneError:
        if stored := _stored_checkpoint(scope, query):
            return stored
        raise
    state = tasks.state_of(scope, task)
    opening = [f"# {restore.headline(state)}", f"Last worked on by {briefing.whose(task, time.time())}."]
    opening += [f"Handoff: {words}." for words in [handoff_words(_handoff(task))] if words]
    return {**described(task), **_contents(scope, state, opening)}


def list_checkpoints(scope: Scope, query: str = "", limit: int = 20) -> list[dict[str, Any]]:
    """From Postgres, the latest first: of one task, or of the whole project."""
    from controlplane.store.postgres import checkpoints

    task = find_task(scope, query).id if query else None
    with scope.postgres() as db:
        return checkpoints.latest(db, scope.project.id, task, limit)


def finish(scope: Scope, query: str = "", session: str | None = None) -> Task:
    task = find_task(scope, query, session)
    if task.status == "open":
        tasks.close(scope, task)
    return task


def share(scope: Scope, task: Task, opened: bool = True) -> None:
    """Open this person's prompts, reasoning and tool output on a task to the members, or close them again."""
    from controlplane.store.postgres import tasks as stored

    with scope.postgres() as db:
        stored.share(db, scope.project.id, task.id, opened)


def task_rules(scope: Scope, query: str = "", pattern: str = "") -> list[tuple[Task, list[Rule]]]:
    """The rules of one task, or of every task of this person or of a session here. Needs no Postgres."""
    tasks.take_in_sightings(scope)
    wanted = [tasks.find(scope, query)] if query else known_tasks.every(scope.journal, scope.project.id)
    found = []
    for task in wanted:
        sessions = streams.of_task(scope.journal, scope.project.id, task.id)
        ours = task.holder == scope.project.member and tasks.status(task) in ("open", "answered")
        if query or ours or any(not stream.ended_at for stream in sessions):
            rules = united(
                task.rules, tasks.conduct_elsewhere(scope, task), *(each.rules for each in sessions)
            )
            if rules := tasks.matching(rules, pattern) if pattern else rules:
                found.append((task, rules))
    return found


def _handoff(task: Task) -> dict[str, Any] | None:
    """An offer lapses when somebody else takes the task."""
    given = task.handoff
    if not given or not (given["taken"] or task.waits_for(given["login"])):
        return None
    return {"from": given["by"], "to": given["to"], "note": given["note"], "taken": given["taken"]}


def handoff_words(handoff: Mapping[str, Any] | None) -> str:
    if not handoff:
        return ""
    giver, taker = one_line(handoff["from"], 40), one_line(handoff["to"], 40)
    return f"from {giver} to {taker}, {'taken' if handoff['taken'] else 'waiting'}"


def _gauge(stream: Stream) -> dict[str, Any]:
    """tokens, window, percent, turns_left, and whether any of it is estimated."""
    now = pressure.gauge(stream)
    return {**vars(now), "percent": now.percent}


def _saved(text: str) -> str:
    if len(text) > MAX_SAVED_TEXT:
        raise ControlplaneError(
            f"A field of a checkpoint takes at most {MAX_SAVED_TEXT:,} characters. Shorten it."
        )
    return entries.clean(text, 2 * MAX_SAVED_TEXT).strip()


def _session_for_saving(scope: Scope, title: str, can_begin: bool) -> str:
    tasks.refresh(scope)
    stand_in = f"command-{uuid.uuid4()}"
    for task in known_tasks.every(scope.journal, scope.project.id):
        fits = task.title.lower() == title.lower() if title else task.worktree == scope.root
        if fits and task.holder == scope.project.member and task.status == "open":
            stream = streams.find(scope.journal, scope.project.id, task.session_id)
            if stream and stream.task == task.id:
                return stream.session
            handoff.adopt(scope, stand_in, task, tasks.state_of(scope, task))
            return stand_in
    if not can_begin:
        raise ControlplaneError("You have no open task in this worktree. Name a new one with --task TITLE.")
    return stand_in


def _stored_checkpoint(scope: Scope, prefix: str) -> dict[str, Any] | None:
    from controlplane.store.postgres import checkpoints

    if not (digits := id_digits(prefix)):
        return None
    with scope.postgres() as db:
        rows = checkpoints.starting_with(db, scope.project.id, digits)
    if len(rows) > 1:
        raise ControlplaneError(f"Several checkpoints' ids start with {prefix}. Give more of it.")
    for row in rows:
        state = State.load(row.pop("state"))
        taken = (
            f"Checkpoint {short_id(row['id'])} "
            f"({row['trigger']}) by {row['person']}, {row['at']:%Y-%m-%d %H:%M %Z}."
        )
        return {**row, **_contents(scope, state, [f"# {restore.headline(state)}", one_line(taken, 200)])}
    return None


def _contents(scope: Scope, state: State, opening: list[str]) -> dict[str, Any]:
    return {
        "stage": state.stage,
        "goal": state.goal,
        "first_request": state.first_request,
        "latest_request": state.turns[-1]["request"] if state.turns else "",
        "instructions": [each["text"] for each in state.instructions],
        "rules": state.rules,
        "files": state.files,
        "todos": [{"text": text, "status": status} for _, text, status in state.todos],
        "decisions": [
            *(f"{each['question']} → {one_line(each['answer'], 1500)}" for each in state.answers),
            *(each["text"] for each in state.decisions),
        ],
        "plan": plans.described(state),
        "answers": [{"question": each["question"], "answer": each["answer"]} for each in state.answers],
        "errors": state.errors,
        "failing": [
            {"command": each["command"], "output": each["output"]}
            for each in state.failing
            if failures.matters(each)
        ],
        "reasoning": state.reasoning,
        "next_step": state.upcoming(),
        "compactions": state.compactions,
        "text": restore.render(state, opening, scope.project.person, budget=SHOWN_BYTES, footer=False),
    }
