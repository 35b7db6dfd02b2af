"""Keeping the list of tasks usable: which are listed and in what order, renaming, and splitting."""

from __future__ import annotations

import uuid
from dataclasses import replace

from controlplane.continuity import entries, excerpts, tasks
from controlplane.continuity.entries import Mark, mark
from controlplane.continuity.fold import TALK_TURNS
from controlplane.continuity.recording import following, publishing
from controlplane.continuity.state import short_id
from controlplane.core.errors import ControlplaneError
from controlplane.core.text import one_line
from controlplane.store.journal import streams, turns
from controlplane.store.journal import tasks as known_tasks
from controlplane.store.journal.tasks import Task
from controlplane.store.scope import Scope

MAX_TITLE = 120
LOOKING_CALLS = 5  # so many make an investigation, though it changes nothing


def listed(scope: Scope, everything: bool, topic: str, idle: bool) -> list[Task]:
    """Open ones first. Of those: handed to this person, their own, this branch's, the latest.

    `idle` adds the open ones that nothing came of, and `everything` or a `topic` all the rest too.
    """
    me, branch = scope.project.member, scope.worktree.branch()
    found = tasks.about(scope, topic) if topic else known_tasks.every(scope.journal, scope.project.id)
    if not (everything or topic):
        found = [each for each in found if each.waits_for(me) or tasks.status(each) == "open"]
        found = [each for each in found if idle or _has_work(scope, each)]
    return sorted(
        found,
        key=lambda task: (
            not task.waits_for(me),
            tasks.status(task) != "open",
            task.holder != me or task.automation != scope.project.automation,
            task.branch != branch,
        ),
    )


def rename(scope: Scope, task: Task, title: str) -> Task:
    tasks.require_own(scope, task)
    task = task if task.holder == scope.project.member else tasks.claimed(scope, task)
    task = replace(task, title=_title(title), updated_at=round(task.updated_at + 0.001, 3))
    with scope.journal.transaction():
        publishing.put_task(scope, task)
        tasks.tell_sessions_title(scope, task)
    return task


def split(scope: Scope, task: Task, turn: int | None, title: str) -> Task:
    """From that turn on, by default the latest, the session is on a new task."""
    stream = streams.find(scope.journal, scope.project.id, task.session_id)
    state = following.state_of(scope, stream) if stream and task.holder == scope.project.member else None
    if stream is None or state is None or state.task != task.id:
        raise ControlplaneError(
            f"Task {short_id(task.id)} is in no session of yours on this machine. Resume it in one first."
        )
    possible = {each["number"]: each for each in state.turns[1:] if each["request"]}
    if not possible:
        raise ControlplaneError(
            f"Task {short_id(task.id)} has only one request, so there is nothing to split."
        )
    if (turn := max(possible) if turn is None else turn) not in possible:
        lines = [f'{number}. "{one_line(each["request"], 70)}"' for number, each in possible.items()]
        raise ControlplaneError("\n".join(["A new task can begin at one of these turns:", *lines]))
    new = str(uuid.uuid4())
    title = _title(title) if title else excerpts.title(possible[turn]["request"])
    moved = {"request": possible[turn].get("event", ""), "source": task.id, "task": new}
    following.note(
        scope,
        stream,
        mark(Mark.CHECKPOINT, trigger="split", before=turn),
        mark(Mark.SPLIT, new=new, turn=turn, title=title, moved=moved),
        mark(Mark.CHECKPOINT, trigger="split"),
    )
    following.advance(scope, stream, None)
    if at := possible[turn].get("at"):
        turns.move(scope.journal, stream.session, task.id, new, at)
    return replace(task, id=new, title=title)


def _has_work(scope: Scope, task: Task) -> bool:
    if task.files or task.next_step or task.handoff:
        return True
    state = tasks.state_of(scope, task)
    thought_through = state.calls >= LOOKING_CALLS or state.requests >= TALK_TURNS
    return thought_through or any((state.todos, state.plan, state.decisions, state.goal, state.named))


def _title(typed: str) -> str:
    if len(typed) > MAX_TITLE:
        raise ControlplaneError(f"A title takes at most {MAX_TITLE} characters. Shorten it.")
    if not (title := one_line(entries.clean(typed, 2 * MAX_TITLE), MAX_TITLE)):
        raise ControlplaneError("The title is empty.")
    return title
