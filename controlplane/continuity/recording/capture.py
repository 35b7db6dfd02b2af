"""Writing down what one hook reports, in one short transaction."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from controlplane.continuity import entries, excerpts, pressure, reading, terms
from controlplane.continuity.entries import Entry, Mark, mark
from controlplane.continuity.recording import following
from controlplane.continuity.surroundings import Surroundings
from controlplane.core.events import Kind
from controlplane.core.hooks import Hook, Moment
from controlplane.store.journal import purges, streams
from controlplane.store.journal.streams import Stream
from controlplane.store.scope import Scope

_GAUGED = (Moment.PROMPT, Moment.AFTER_TOOL, Moment.STOP)


@contextmanager
def recording(scope: Scope, hook: Hook, around: Surroundings) -> Iterator[tuple[Stream, list[Entry]]]:
    """The hook's stream and its entries. The block may change the one and add marks to the other."""
    journal, project = scope.journal, scope.project.id
    before = streams.find(journal, project, hook.session, hook.agent) or Stream(
        project, hook.session, hook.agent
    )
    before.transcript = hook.transcript or before.transcript
    size = reading.size_of(before.transcript)
    usage = list(hook.events)
    gauges = hook.moment in _GAUGED and not hook.agent
    if gauges and size and size != before.gauged:
        usage = pressure.latest_usage(before, size, around.transcripts(hook.client)) + usage
    found = [entries.of_event(event, scope.root) for event in hook.events if event.kind is not Kind.USAGE]
    _add_writes(found, around.writes, scope.root)
    found = purges.admitted(journal, project, hook.session, found)
    # A lost tool call is in the transcript too, so it is not worth an fsync.
    with streams.editing(
        journal, project, hook.session, hook.agent, durable=hook.moment is Moment.PROMPT
    ) as stream:
        stream.client, stream.root, stream.branch = hook.client, scope.root, scope.worktree.branch()
        stream.transcript, stream.seen_at, stream.ended_at = before.transcript, time.time(), None
        stream.started_at = stream.started_at or stream.seen_at
        pressure.measure(stream, usage, size if gauges else stream.gauged)
        for entry in list(found):
            if entry["kind"] == Kind.REQUEST and not hook.agent:
                found += _take_request(scope, hook, stream, entry, unread=bool(size and not stream.read))
            elif not hook.agent:
                found += terms.take_exchange(stream, entry, following.speaker(scope, stream))
            entries.shortened(entry)
        yield stream, found
        streams.add_sighting(journal, stream, hook.id, size, found)


def _add_writes(found: list[Entry], writes: tuple[str, ...], root: str) -> None:
    """Only the guard knows what a shell command changed. A folder that is still there says too little."""
    for entry in found:
        if writes and entry["kind"] == Kind.TOOL and "command" in entry:
            entry["changed"] = entries.paths([path for path in writes if not os.path.isdir(path)], root)


def _take_request(scope: Scope, hook: Hook, stream: Stream, entry: Entry, unread: bool) -> list[Entry]:
    entry["cwd"] = entries.storable(hook.cwd)
    terms.take_request(stream, entry, following.speaker(scope, stream), unread)
    pressure.begin_turn(stream)
    if stream.task:
        return []
    stream.task, stream.title = (
        following.first_task(scope, stream.session),
        excerpts.title(entry.get("text", "")),
    )
    return [mark(Mark.BEGUN)]
