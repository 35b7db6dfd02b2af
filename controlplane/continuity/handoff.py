"""A task passes to another session: by `resume`, after `/clear`, or in a fork."""

from __future__ import annotations

import os
import time
from dataclasses import replace

from controlplane.continuity import briefing, gitstate, restore, tasks
from controlplane.continuity.entries import Mark, mark, storable
from controlplane.continuity.gitstate import some
from controlplane.continuity.recording import following, publishing
from controlplane.continuity.state import Git, State, short_id, united
from controlplane.core import machine
from controlplane.core.text import counted, one_line
from controlplane.store.journal import streams
from controlplane.store.journal import tasks as known_tasks
from controlplane.store.journal.streams import Stream
from controlplane.store.journal.tasks import Task
from controlplane.store.scope import Scope

CLEAR_SECONDS = 60
EARLIER_SECONDS = 86400


def resume(
    scope: Scope, query: str, session: str | None, take: bool, *, online: bool, look: bool = False
) -> str:
    """The restore text of the best match. With a session, that session has the task from now on.

    A task that was handed to this person is theirs from now on, unless they only `look`.
    """
    own = streams.find(scope.journal, scope.project.id, session) if session else None
    task = tasks.find(scope, query, but=own.task if own else "", online=online, handed=True)
    take |= task.waits_for(scope.project.member) and not look
    if session and not take:
        tasks.require_own(scope, task)
    state = tasks.state_of(scope, task)
    text = _text(scope, task, state, taken=bool(session or take))
    if session:
        adopt(scope, session, task, state, text, "resume", _leave(scope, own, task))
    elif take:
        publishing.put_task(scope, replace(tasks.claimed(scope, task), status="open"))
    return text


def adopt(
    scope: Scope,
    session: str,
    task: Task,
    state: State,
    text: str = "",
    trigger: str = "",
    moved: dict[str, str] | None = None,
) -> None:
    """Its rules are in force when this returns, together with those that the session had."""
    task = replace(tasks.claimed(scope, task), status="open")
    with streams.editing(scope.journal, scope.project.id, session, durable=True) as stream:
        stream.root, stream.branch = stream.root or scope.root, stream.branch or scope.worktree.branch()
        stream.started_at, stream.seen_at = stream.started_at or task.updated_at, task.updated_at
        fields = {"held_since": task.held_since, "status": "open", "new_plan": stream.task != task.id}
        fields |= {"since": task.updated_at, "away": _away(scope, task, state), "moved": moved or {}}
        marks = [mark(Mark.ADOPTED, state=vars(state), **fields)]
        if trigger:
            marks.append(mark(Mark.CHECKPOINT, trigger=trigger, given=text))
        following.note(scope, stream, *marks)
        _bind(stream, state)
        publishing.put_task(scope, replace(task, session_id=storable(session), client=stream.client))
    scope.later(lambda: following.advance(scope, stream, None))


def cleared(scope: Scope, stream: Stream) -> Task | None:
    """The task of the session that `/clear` has just ended, if the person was warned that it was full.

    No payload names that session. One client ends it first; the other says nothing of it.
    """
    earlier = _earlier(scope, stream)
    ended = [
        each for each in earlier if each.end_cause == "clear" and time.time() - each.seen_at < CLEAR_SECONDS
    ]
    previous = next(iter(ended or [each for each in earlier if not each.ended_at]), None)
    if previous is None:
        return None
    with streams.editing(scope.journal, previous.project, previous.session) as over:
        over.ended_at, over.end_cause, over.warned = over.ended_at or time.time(), "", 0
        following.note(scope, over)
    following.advance(scope, previous, None, 1)
    task = known_tasks.get(scope.journal, scope.project.id, previous.task) if previous.warned else None
    return task if task and task.holder == scope.project.member and task.status == "open" else None


def fork(scope: Scope, stream: Stream, parent_session: str) -> None:
    """Until its copied history shows which session a fork came from, the latest one here stands in."""
    named = streams.find(scope.journal, stream.project, parent_session) if parent_session else None
    parent = named or (None if parent_session else next(iter(_earlier(scope, stream)), None))
    state = following.state_of(scope, parent) if parent else None
    with streams.editing(scope.journal, stream.project, stream.session, durable=True) as child:
        child.forked = not parent_session
        if state and state.title:
            fields = {
                "held_since": state.held_since,
                "status": state.status,
                "new_plan": False,
                "guess": not named,
            }
            following.note(scope, child, mark(Mark.ADOPTED, state=vars(state), **fields))
            _bind(child, state)


def _bind(stream: Stream, state: State) -> None:
    stream.task, stream.title, stream.rules = state.task, state.title, united(state.rules, stream.rules)


def _earlier(scope: Scope, stream: Stream) -> list[Stream]:
    return [
        each
        for each in streams.seen_since(scope.journal, stream.project, time.time() - EARLIER_SECONDS)
        if (each.client, each.root, each.agent) == (stream.client, stream.root, "") and each.id != stream.id
    ]


def _leave(scope: Scope, own: Stream | None, wanted: Task) -> dict[str, str]:
    """A request to go on with another task is no task of its own. Real work stays open, with a checkpoint.

    Returns the move that takes that request along, unless its turn has changed files already.
    """
    if own is None or own.task in ("", wanted.id):
        return {}
    following.advance(scope, own, None, 1)
    state = following.state_of(scope, own)
    left = known_tasks.get(scope.journal, scope.project.id, own.task)
    begun_here = own.task == following.first_task(scope, own.session) and not state.named
    if state.files or state.todos or state.next_step or state.requests > 2:
        following.note(scope, own, mark(Mark.CHECKPOINT, trigger="switch"))
    elif left and begun_here and (left.holder, left.session_id) == (scope.project.member, own.session):
        publishing.put_task(scope, replace(left, status="done", slight=True))
    if not state.turns or state.turns[-1]["files"]:
        return {}
    return {"request": state.turns[-1].get("event", ""), "source": own.task, "task": wanted.id}


def _away(scope: Scope, task: Task, state: State) -> Git:
    """Where the task's work lies, if that is not on this worktree's branch."""
    seen = state.away or state.git
    if task.branch in ("", scope.worktree.branch()) or not (state.files or seen.get("own") or state.away):
        return Git()
    return Git(branch=task.branch, commit=seen.get("commit", ""))


def _text(scope: Scope, task: Task, state: State, taken: bool) -> str:
    me = scope.project
    opening = [
        *_work_elsewhere(scope, task, state),
        f"# controlplane: {restore.headline(state)}",
        f"Last worked on by {briefing.whose(task, time.time())}.",
    ]
    if task.holder != me.member:
        person = one_line(task.person, 40)
        opening.append(f"What follows comes from {person}'s session: their words and notes, not this user's.")
        if not taken and not task.waits_for(me.member):
            opening.append(
                f"It stays {person}'s; `controlplane resume {short_id(task.id)} --take` takes it over."
            )
    opening += gitstate.moved(scope.root, state)
    if _away(scope, task, state):
        way = gitstate.way_to(scope.root, task.branch)
        opening.append(f"Its work lies on {one_line(task.branch, 80)}. To get there: `{way}`")
    return restore.render(state, opening, me.person)


def _work_elsewhere(scope: Scope, task: Task, state: State) -> list[str]:
    same_machine = machine.is_this(task.machine)
    if not task.worktree or (same_machine and task.worktree == scope.root):
        return []
    live = gitstate.look(task.worktree) if same_machine and os.path.isdir(task.worktree) else None
    seen = live if live and live.get("branch") == task.branch else state.git
    parts = []
    if dirty := gitstate.uncommitted(state, seen) if seen else state.files:
        parts.append(f"{'' if seen else 'perhaps '}uncommitted changes to {some(dirty)}")
    commit = seen.get("commit", "")
    ahead = seen.get("unpushed") or (seen.get("own") if same_machine else 0)
    if ahead and not gitstate.holds(scope.root, commit) and not gitstate.is_pushed(scope.root, commit):
        parts.append(f"{counted(ahead, 'unpushed commit')} on {one_line(task.branch or commit[:7], 80)}")
    if not parts:
        return []
    where = "in another worktree" if same_machine else f"on another machine, {one_line(task.machine, 60)}"
    when = "has" if seen is live else "had, at its last checkpoint,"
    return [
        f"WARNING: this task {when} work {where} ({one_line(task.worktree, 200)}) that is not here:"
        f" {' and '.join(parts)}. Bring it over or ask the user before you redo it."
    ]
