"""One hook call, from its payload to what it prints. No fault reaches the agent, but under `--strict`."""

from __future__ import annotations

import json
import os
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from controlplane.clients import registry, wire
from controlplane.core import faults, projects
from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.core.hooks import Hook, Moment, Reply
from controlplane.core.neutral import neutral
from controlplane.core.worktrees import Worktree
from controlplane.guard import hooks as guard
from controlplane.store.journal import recovery, streams
from controlplane.store.journal.database import Journal, MemoryJournal
from controlplane.store.scope import Scope
from controlplane.worker import routing
from controlplane.worker.requests import Request

Work = Callable[[], object]
T = TypeVar("T")

MAX_HELD_BYTES = 32_000_000
PROBE_SESSION = "controlplane-doctor"  # its calls are judged like any other, and leave no trace
TELLING_MOMENTS = (Moment.START, Moment.PROMPT, Moment.STOP)


@dataclass
class Answer:
    output: bytes = b""
    afterwards: list[Work] = field(default_factory=list)
    in_project: bool = False
    fault: str = ""  # the first that was swallowed on the way


class Dispatcher:
    def __init__(self, home: Home, *, in_worker: bool) -> None:
        self.home = home
        self.journal = Journal(home)
        self.in_worker = in_worker
        # While the journal cannot be written, hooks work on a copy in memory and are held for a replay.
        self._spare: Journal | None = None
        self._held: deque[Request] = deque()
        self._held_bytes = 0
        self._switching = threading.RLock()

    def answer(self, request: Request) -> Answer:
        answer, reply = Answer(), Reply()
        try:
            if hook := self._decode(request, answer):
                reply = self._reply(request, hook, answer)
                if answer.in_project and hook.moment in TELLING_MOMENTS:
                    reply += self._news(hook)
                reply = Reply(reply.decision, *map(neutral, (reply.reason, reply.context, reply.notice)))
                answer.output = registry.get(request.client).encode(hook, reply).encode(errors="replace")
        except Exception as error:
            self._note_crash(answer, "hook", f"The {request.event} hook", error)
        if request.strict and answer.fault and not (reply.decision == "deny" and answer.output):
            call = Hook(request.client, request.event, Moment.BEFORE_TOOL, "", "")
            answer.output = wire.encode(call, guard.failed_closed(answer.fault)).encode()
        return answer

    def _note_crash(self, answer: Answer, key: str, doing: str, error: Exception) -> None:
        answer.fault = answer.fault or f"{doing} failed: {type(error).__name__}: {error}"
        faults.record_crash(self.home, key, doing, error)

    def run_deferred(self, work: Work) -> None:
        try:
            work()
        except Exception as error:
            if recovery.is_corrupt(error):
                recovery.replace_damaged(self.journal)
            elif not recovery.is_unwritable(error):
                faults.record_crash(self.home, "deferred", "Work after a hook", error)

    @property
    def holds_events(self) -> bool:
        return bool(self._held)

    def replay_held(self) -> None:
        """Once the journal can be written again, put into it what only the copy has seen."""
        if self._spare is None or not recovery.is_writable(self.journal):
            return
        with self._switching:
            while self._held:
                request, answer = self._held[0], Answer()
                try:
                    if hook := self._decode(request, answer):
                        self._route(request, hook, self.journal, answer)
                except recovery.JournalError:
                    return
                for work in answer.afterwards:
                    self.run_deferred(work)
                self._held_bytes -= len(self._held.popleft().payload)
            self._spare = None
        faults.clear(self.home, "journal-unwritable")

    def _decode(self, request: Request, answer: Answer) -> Hook | None:
        try:
            payload = json.loads(request.payload)
            if not isinstance(payload, dict):
                raise ControlplaneError("it is not a JSON object")
            hook = registry.get(request.client).decode(payload)
            if request.event == "PreToolUse":
                wire.require_call(hook)
        except (ValueError, RecursionError, ControlplaneError) as error:
            message = f"A {request.event} payload from {request.client} was not understood: {error}"
            remedy = "If this keeps happening, upgrade controlplane."
            unguarded = request.event == "PreToolUse"
            faults.record(
                self.home, "tool-payload" if unguarded else "payload", message, remedy, tell=unguarded
            )
            answer.fault = message
            return None
        hook.id, hook.env = request.id, request.env
        return hook

    def _reply(self, request: Request, hook: Hook, answer: Answer) -> Reply:
        if hook.session == PROBE_SESSION:
            return self._route(request, hook, MemoryJournal(self.home), Answer())
        if self._spare is None:
            try:
                return self._route_and_mend(request, hook, answer)
            except recovery.JournalError as error:
                self._use_spare(error)
        with self._switching:
            if self._spare and self._held_bytes < MAX_HELD_BYTES:
                self._held.append(request)
                self._held_bytes += len(request.payload)
            journal = self._spare or self.journal
        answer.afterwards.clear()
        return self._route(request, hook, journal, answer)

    def _route_and_mend(self, request: Request, hook: Hook, answer: Answer) -> Reply:
        try:
            return self._route(request, hook, self.journal, answer)
        except recovery.JournalError as error:
            if not recovery.is_corrupt(error):
                raise
        recovery.replace_damaged(self.journal)
        answer.afterwards.clear()
        return self._route(request, hook, self.journal, answer)

    def _use_spare(self, error: Exception) -> None:
        with self._switching:
            self._spare = self._spare or recovery.copy_in_memory(self.journal)
        message = f"The journal in {self.home.path} cannot be written ({error}). Rules still hold."
        faults.record(self.home, "journal-unwritable", message, "Free some space, or make it writable.")

    def _route(self, request: Request, hook: Hook, journal: Journal, answer: Answer) -> Reply:
        def shielded(part: str, work: Callable[[], T], otherwise: T) -> T:
            """One domain's crash leaves the others working."""
            try:
                return work()
            except Exception as error:
                if journal is self.journal and (recovery.is_corrupt(error) or recovery.is_unwritable(error)):
                    raise
                self._note_crash(answer, part.lower().replace(" ", "-"), part, error)
                return otherwise

        checkout = shielded("Finding the project", lambda: self._locate(hook, journal), None)
        scope = None
        if checkout:
            answer.in_project = True
            project, tree = checkout.project, checkout.worktree
            scope = Scope(self.home, journal, project, tree, answer.afterwards.append, self.in_worker)
        if hook.moment is Moment.BEFORE_TOOL:
            return routing.before_tool(self.home, journal, scope, hook, shielded, strict=request.strict)
        return routing.other_moment(scope, hook, shielded) if scope else Reply()

    def _locate(self, hook: Hook, journal: Journal) -> projects.Checkout | None:
        """A session whose worktree was deleted under it stays in its project."""
        checkout = projects.locate(self.home, hook.cwd)
        if checkout or os.path.isdir(hook.cwd):
            return checkout
        for project in projects.active(self.home):
            if (stream := streams.find(journal, project.id, hook.session)) and stream.root:
                gone = f"{stream.root}/.git"
                return projects.Checkout(project, Worktree(stream.root, gone, gone))
        return None

    def _news(self, hook: Hook) -> Reply:
        untold = faults.take_untold(self.home, hook.id)
        return Reply(notice="\n".join(f"controlplane: {each.message} {each.remedy}" for each in untold))
