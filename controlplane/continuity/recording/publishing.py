"""What a piece of a stream changes: the rows for Postgres, and the little that hooks read."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from controlplane.continuity import terms
from controlplane.continuity.entries import Entry, Mark, mark, storable
from controlplane.continuity.reading import size_of
from controlplane.continuity.state import State, on_conduct, on_paths
from controlplane.core import machine
from controlplane.core.events import Kind, Spent
from controlplane.store.journal import outbox, streams, tasks
from controlplane.store.journal.streams import Stream
from controlplane.store.journal.tasks import Task
from controlplane.store.scope import ProjectScope

LISTED_FILES = 50


@dataclass
class Batch:
    state: State = field(default_factory=lambda: State(""))
    whole: bool = False  # nothing was left unread
    read: int | None = None
    events: list[Entry] = field(default_factory=list)
    checkpoints: list[tuple[str, Entry, State]] = field(default_factory=list)  # its id, its mark, the state
    given: list[dict[str, str]] = field(default_factory=list)
    moves: list[dict[str, str]] = field(default_factory=list)  # of turns from one task to another
    samples: list[tuple[float, int]] = field(default_factory=list)
    spent: list[tuple[float, Spent]] = field(default_factory=list)  # with their times
    tokens: int | None = None
    window: int | None = None
    gauged: int = 0  # just past the offset at which `tokens` was read
    compacted_at: int = 0


def archived(scope: ProjectScope, stream: Stream, batch: Batch) -> list[str]:
    """The rows of the batch's events, made before the transaction so that hooks do not wait for it."""
    session = storable(stream.session)
    if not stream.agent:
        return outbox.packed(_event(session, entry, entry["task"]) for entry in batch.events)
    parent = streams.find(scope.journal, stream.project, stream.session)
    task = (parent.task or batch.state.task) if parent else None
    return outbox.packed(_event(session, entry, task) for entry in batch.events)


def publish(scope: ProjectScope, stream: Stream, batch: Batch, events: list[str]) -> None:
    """Runs in the transaction that commits the piece, with the stream as it is now."""
    journal, project, state = scope.journal, scope.project.id, batch.state
    _follow_gauge(stream, batch)
    if batch.read is not None:
        stream.read = batch.read
    if stream.agent:
        outbox.send_packed(journal, project, "archive.event", events)
        _tell_parent(scope, stream, batch)
        return
    # A prompt that came in meanwhile has set newer rules than this state has.
    if batch.whole and not streams.has_sightings(journal, stream):
        stream.task, stream.title, stream.rules = state.task if state.title else "", state.title, state.rules
    for name, entry, then in batch.checkpoints:
        if held := _report(scope, stream, batch, then, name):
            tasks.put_state(journal, project, then.task, vars(then))
        if held or entry["trigger"] != "end":
            outbox.send(journal, project, "checkpoints.checkpoint", [checkpoint(stream, name, entry, then)])
    if state.title and batch.whole:
        _report(scope, stream, batch, state, f"{state.task} {state.requests}")
    if stream.client:
        outbox.send(journal, project, "archive.session", [_session(scope, stream, batch)])
    outbox.send(journal, project, "checkpoints.given", batch.given)
    outbox.send_packed(journal, project, "archive.event", events)
    outbox.send(
        journal, project, "archive.move", [{**each, "session": stream.session} for each in batch.moves]
    )


def _report(scope: ProjectScope, stream: Stream, batch: Batch, state: State, occasion: str) -> bool:
    """A session that the task has left knows less than the one that took it, so only work brings it back."""
    task = _task(scope, stream, state)
    known = tasks.get(scope.journal, scope.project.id, task.id)
    left = known and known.session_id != task.session_id and known.held_since > task.held_since
    if known and left and state.worked_at <= known.updated_at:
        return False
    held = put_task(scope, task)
    if known and left and held:
        _note_return(scope, stream, known, occasion)
        batch.whole = False
    return held


def _note_return(scope: ProjectScope, stream: Stream, known: Task, occasion: str) -> None:
    """From now on it is the other session that the task has left.

    Two that work at once trade it at every edit, so there is one checkpoint for each `occasion`.
    """
    other = State.load(tasks.state(scope.journal, scope.project.id, known.id) or {"task": known.id})
    # The task's row is newer than its checkpoint.
    other.files = list(dict.fromkeys([*other.files, *known.files]))
    terms.set_rules(other, [*known.rules, *on_conduct(other.rules)])
    returned = mark(
        Mark.RETURNED, state=vars(other), held_since=round(known.held_since + 0.001, 3), status=known.status
    )
    for once, news in (("", returned), (f"return {occasion}", mark(Mark.CHECKPOINT, trigger="return"))):
        streams.add_sighting(scope.journal, stream, once, size_of(stream.transcript), [news])


def put_task(scope: ProjectScope, task: Task) -> bool:
    """False if another session has the task now. Postgres applies the same test."""
    known = tasks.get(scope.journal, scope.project.id, task.id)
    if known:
        if task.held_since <= known.held_since:
            if known.holder != task.holder or task.updated_at < known.updated_at:
                return False
            task.held_since = known.held_since
            task.status = task.status if known.status == "open" else known.status
        task.shared, task.created_at = known.shared and known.holder == task.holder, known.created_at
        task.handoff = known.handoff
    if task != known:
        tasks.put(scope.journal, scope.project.id, task)
        outbox.send(scope.journal, scope.project.id, "tasks.task", [vars(task)])
    return True


def _follow_gauge(stream: Stream, batch: Batch) -> None:
    stream.window = batch.window or stream.window
    stream.measured |= bool(batch.tokens or batch.samples)
    if batch.gauged > max(stream.gauged, stream.window_start):
        stream.tokens = batch.tokens
    stream.window_start = max(stream.window_start, batch.compacted_at)
    requests = [entry["kind"] for entry in batch.events if "hooked" not in entry].count(Kind.REQUEST)
    stream.turns = (0 if batch.compacted_at else stream.turns) + requests


def _tell_parent(scope: ProjectScope, stream: Stream, batch: Batch) -> None:
    parent = streams.find(scope.journal, stream.project, stream.session)
    changed = list(dict.fromkeys(path for entry in batch.events for path in entry.get("changed", ())))
    spoke = any(entry["kind"] == Kind.MESSAGE for entry in batch.events)
    result = batch.state.turns[-1]["answer"] if spoke and stream.ended_at else ""
    if parent and (changed or result):
        helped = mark(
            Mark.HELPED, changed=changed, text=result, job=batch.state.first_request, ref=stream.agent
        )
        helped["at"] = batch.state.active_at
        streams.add_sighting(scope.journal, parent, "", size_of(parent.transcript), [helped])


def _task(scope: ProjectScope, stream: Stream, state: State) -> Task:
    return Task(
        id=state.task,
        title=state.title,
        holder=scope.project.member,
        person=scope.project.person,
        held_since=state.held_since,
        created_at=state.started_at,
        updated_at=state.active_at,
        status=state.status,
        slight=state.slight,
        automation=scope.project.automation,
        session_id=storable(stream.session),
        client=stream.client,
        machine=machine.name(),
        worktree=storable(stream.root),
        branch=state.away.get("branch") or storable(stream.branch),
        files=state.files[-LISTED_FILES:],
        next_step=state.upcoming(),
        rules=on_paths(state.rules),
    )


def checkpoint(stream: Stream, name: str, entry: Entry, state: State) -> dict[str, Any]:
    public, private = state.parts()
    return {
        "id": name,
        "task": state.task,
        "session": storable(stream.session),
        "client": stream.client,
        "trigger": entry["trigger"],
        "compactions": state.compactions,
        "branch": state.git.get("branch", storable(stream.branch)),
        "commit": state.git.get("commit", ""),
        "state": public,
        "details": private,
        "given": entry.get("given", ""),
        "at": entry["at"],
    }


def _session(scope: ProjectScope, stream: Stream, batch: Batch) -> dict[str, Any]:
    return {
        "id": storable(stream.session),
        "client": stream.client,
        "machine": machine.name(),
        "worktree": storable(stream.root),
        "branch": storable(stream.branch),
        "task": batch.state.task if batch.state.title else None,
        "automation": scope.project.automation,
        "tokens": stream.tokens,
        "window": stream.window,
        "compactions": batch.state.compactions,
        "started_at": min([stream.started_at, *(entry["at"] for entry in batch.events[:1])]),
        "seen_at": stream.seen_at,
        "ended_at": stream.ended_at,
        "samples": batch.samples,
    }


def _event(session: str, entry: Entry, task: str | None) -> dict[str, Any]:
    text = entry.get("text", "")
    if not text and "todos" in entry:
        text = "\n".join(f"{status}: {words}" for _, words, status in entry["todos"])
    return {
        "id": entry["id"],
        "session": session,
        "agent": entry.get("agent", ""),
        "task": task,
        "kind": entry["kind"],
        "text": text,
        "tool": entry.get("tool", ""),
        "command": entry.get("command", ""),
        "failed": entry.get("failed"),
        "files": entry.get("changed", []),
        "position": entry["position"],
        "tokens": entry.get("tokens"),
        "at": entry["at"],
    }
