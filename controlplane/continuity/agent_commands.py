"""Commands that an agent runs. A sandboxed shell cannot reach the home, so the hook does their work."""

from __future__ import annotations

import time

from controlplane.continuity import handoff, tasks, terms
from controlplane.continuity.recording import following
from controlplane.continuity.recording.capture import recording
from controlplane.continuity.state import short_id
from controlplane.continuity.surroundings import Surroundings
from controlplane.core.errors import ControlplaneError
from controlplane.core.hooks import Hook, Reply
from controlplane.store.journal import streams
from controlplane.store.scope import Scope

SERVED_SECONDS = 120


def respond(scope: Scope, hook: Hook, around: Surroundings) -> Reply:
    ours = [argv[1:] for argv in around.commands if argv[:1] == ("controlplane",) and "--help" not in argv]
    for arguments in ours:
        words = [word for word in arguments if not word.startswith("--")]
        if any("\0" in word for word in words):
            continue
        try:
            if words[:1] == ["resume"]:
                return _resume(scope, hook, around, " ".join(words[1:]), "--take" in arguments)
            # After `make test &&`, only running the command tells whether it is reached.
            if words[:2] == ["task", "done"] and all(
                argv[0] in ("cd", "controlplane") for argv in around.commands
            ):
                return _done(scope, hook, " ".join(words[2:]))
        except ControlplaneError as error:
            return Reply(context=f"controlplane: {error}")
    return Reply()


def was_served(scope: Scope, session: str) -> bool:
    """True once, for the command whose work a hook has just done."""
    stream = streams.find(scope.journal, scope.project.id, session)
    if stream is None or time.time() - stream.served_at > SERVED_SECONDS:
        return False
    with streams.editing(scope.journal, scope.project.id, session) as stream:
        stream.served_at = 0
    return True


def _resume(scope: Scope, hook: Hook, around: Surroundings, query: str, take: bool) -> Reply:
    with recording(scope, hook, around):
        pass
    for stream in streams.with_sightings(scope.journal, scope.project.id)[:8]:
        following.advance(scope, stream, around.transcripts, 0.2)
    # A subagent may read a task, but does not change which one its parent is on.
    session = None if hook.agent else hook.session
    text = handoff.resume(scope, query, session, take and not hook.agent, online=False, look=bool(hook.agent))
    with streams.editing(scope.journal, scope.project.id, hook.session) as stream:
        stream.served_at = time.time()
        return Reply(context=text, notice=terms.rule_news(stream))


def _done(scope: Scope, hook: Hook, query: str) -> Reply:
    stream = streams.find(scope.journal, scope.project.id, hook.session)
    if stream:
        following.advance(scope, stream, None, 1)
    if not (query := query or (stream.task if stream else "")):
        return Reply()
    task = tasks.find(scope, query, online=False)
    if task.status == "open":
        tasks.close(scope, task)
    return Reply(context=f"controlplane: task {short_id(task.id)} is done.")
