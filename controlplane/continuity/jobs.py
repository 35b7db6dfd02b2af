"""Background work."""

from __future__ import annotations

import time

from controlplane.continuity import tasks
from controlplane.continuity.recording import following
from controlplane.continuity.recording.following import Readers
from controlplane.store.journal import streams
from controlplane.store.journal.streams import Stream
from controlplane.store.scope import Job, ProjectScope

WATCHED_SECONDS = 6 * 3600  # a turn can run this long without a hook
LAG_SECONDS = 120  # the last lines are written after the last hook
KEPT_SECONDS = 30 * 86400


def jobs(transcripts: Readers) -> tuple[Job, ...]:
    return (
        Job("transcripts", "local", 1, lambda scope: follow(scope, transcripts), on_flush=True),
        Job("tasks", "sync", 2, tasks.sync, copies=True),
        Job("merged tasks", "slow", 60, tasks.close_merged, on_flush=True),
        Job("old sessions", "slow", 3600, forget_old_sessions),
    )


def follow(scope: ProjectScope, readers: Readers) -> bool:
    """A piece of each stream that has news, so that a long first read holds up no other."""
    now = time.time()
    waiting = {stream.id: stream for stream in streams.with_sightings(scope.journal, scope.project.id)}
    for stream in streams.seen_since(scope.journal, scope.project.id, now - WATCHED_SECONDS):
        if now - (stream.ended_at or now) < LAG_SECONDS and following.has_news(scope, stream):
            waiting[stream.id] = stream
    more, failure = False, None
    for stream in sorted(waiting.values(), key=_subagents_first):
        try:
            more |= following.advance(scope, stream, readers) or bool(stream.agent)  # its parent is next
        except Exception as error:  # one session's trouble must not stop the capture of the others
            failure = error
    if failure:
        raise failure
    return more


def forget_old_sessions(scope: ProjectScope) -> None:
    """One that is resumed after this is read again from its transcript."""
    for stream in streams.seen_before(scope.journal, scope.project.id, time.time() - KEPT_SECONDS):
        if not streams.has_sightings(scope.journal, stream):
            streams.remove(scope.journal, stream)


def _subagents_first(stream: Stream) -> bool:
    return not stream.agent
