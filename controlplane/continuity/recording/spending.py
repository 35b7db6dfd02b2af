"""The tokens that a piece of a stream has used, each reply with the task that it was for."""

from __future__ import annotations

from bisect import bisect_right
from typing import Any

from controlplane.continuity.entries import storable
from controlplane.continuity.recording.publishing import Batch
from controlplane.continuity.state import derived_id
from controlplane.store.journal import streams
from controlplane.store.journal.streams import Stream
from controlplane.store.scope import ProjectScope


def rows(scope: ProjectScope, stream: Stream, batch: Batch) -> list[dict[str, Any]]:
    """For the outbox. A reply goes with the latest event before it; a subagent's goes with its parent."""
    times, tasks = list[float](), [batch.state.task]
    if stream.agent:
        parent = streams.find(scope.journal, stream.project, stream.session)
        tasks = [parent.task if parent and parent.task else derived_id(stream.project, stream.session)]
    elif events := sorted(batch.events, key=lambda entry: entry["at"]):
        times = [entry["at"] for entry in events]
        tasks = [stream.task or events[0]["task"], *(entry["task"] for entry in events)]
    replies = [
        spent._asdict() | {"reply": derived_id(spent.reply), "at": at, "task": tasks[bisect_right(times, at)]}
        for at, spent in batch.spent
        if min(spent[1:]) >= 0 and any(spent[1:])
    ]
    return (
        [{"session": storable(stream.session), "client": stream.client, "replies": replies}]
        if replies
        else []
    )
