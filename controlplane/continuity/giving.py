"""Handing a task to a colleague. It stays the giver's until the colleague takes it."""

from __future__ import annotations

import os
import uuid
from dataclasses import dataclass, replace

from controlplane.continuity import entries, gitstate, restore, tasks
from controlplane.continuity.entries import Mark, mark
from controlplane.continuity.recording import publishing
from controlplane.continuity.state import Note, State, short_id
from controlplane.core import machine
from controlplane.core.errors import ControlplaneError
from controlplane.core.text import counted, one_line
from controlplane.store.journal import outbox
from controlplane.store.journal.streams import Stream
from controlplane.store.journal.tasks import Task
from controlplane.store.scope import Scope

MAX_NOTE = 1_000


@dataclass(frozen=True)
class Handoff:
    task: Task
    login: str
    name: str
    state: State
    text: str  # what the colleague's agent is given
    warnings: list[str]


def prepare(scope: Scope, task: Task, who: str, note: str) -> Handoff:
    """Changes nothing. `who` is a member's login or name."""
    if len(note) > MAX_NOTE:
        raise ControlplaneError(f"A note takes at most {MAX_NOTE:,} characters. Shorten it.")
    if task.holder != scope.project.member:
        raise ControlplaneError(
            f"Task {short_id(task.id)} is {one_line(task.person, 40)}'s, so only they can hand it on."
        )
    if task.status != "open":
        raise ControlplaneError(
            f"Task {short_id(task.id)} is {task.status}. `controlplane resume {short_id(task.id)} --take`"
            " opens it again."
        )
    login, name = _colleague(scope, who)
    state = tasks.state_of(scope, task).copy()
    state.thought = ""
    state.note = Note(by=scope.project.person, text=entries.clean(note, 2 * MAX_NOTE).strip())
    here = machine.is_this(task.machine) and os.path.isdir(task.worktree)
    if here and (live := gitstate.look(task.worktree)).get("branch") == task.branch:
        state.git = live
    elif here and task.branch:
        state.git["unpushed"] = gitstate.unpushed(task.worktree, task.branch)
    text = restore.render(state, [f"# controlplane: {restore.headline(state)}"], name)
    return Handoff(task, login, name, state, text, _warnings(task, state, name))


def give(scope: Scope, handoff: Handoff) -> None:
    """One checkpoint is opened to the colleague, in place of any that was handed to anybody before."""
    task, project = handoff.task, scope.project.id
    stream = Stream(project, task.session_id, client=task.client, branch=task.branch)
    row = publishing.checkpoint(
        stream, str(uuid.uuid4()), mark(Mark.CHECKPOINT, trigger="handoff"), handoff.state
    )
    with scope.journal.transaction():
        publishing.put_task(scope, replace(task, slight=False))
        outbox.send(scope.journal, project, "checkpoints.checkpoint", [{**row, "login": handoff.login}])


def take_back(scope: Scope, task: Task, who: str) -> str:
    """Returns the colleague's name. What they have read or taken over stays with them."""
    from controlplane.store.postgres import tasks as stored

    login, name = _colleague(scope, who)
    with scope.postgres() as db:
        if not stored.take_back(db, scope.project.id, task.id, login):
            raise ControlplaneError(f"You have not handed task {short_id(task.id)} to {one_line(name, 40)}.")
    return name


def _colleague(scope: Scope, who: str) -> tuple[str, str]:
    from controlplane.store.postgres import members

    with scope.postgres() as db:
        everybody = members.current(db, scope.project.id)
    wanted = who.strip().casefold()
    found = [each for each in everybody if each["login"].casefold() == wanted]
    found = found or [each for each in everybody if each["name"].casefold() == wanted]
    if len(found) != 1:
        problem = "Several members are" if found else "No member is"
        raise ControlplaneError(
            f"{problem} called `{one_line(who, 60)}`. `controlplane member list` has the logins."
        )
    (member,) = found
    if member["login"] == scope.project.member:
        raise ControlplaneError("That is you. To go on in another session, run `controlplane resume`.")
    if member["role"] == "reader":
        raise ControlplaneError(f"{one_line(member['name'], 40)} is a reader, and cannot take a task.")
    return member["login"], member["name"]


def _warnings(task: Task, state: State, name: str) -> list[str]:
    name, where = one_line(name, 40), one_line(task.branch or "this commit", 80)
    warnings = []
    if dirty := gitstate.uncommitted(state, state.git):
        warnings.append(f"{name} will not have your uncommitted changes to {gitstate.some(dirty)}.")
    if ahead := state.git.get("unpushed"):
        warnings.append(f"{name} will not have {counted(ahead, 'unpushed commit')} on {where}.")
    return warnings
