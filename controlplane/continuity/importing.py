"""Loading the sessions that a repository had before `init`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from controlplane.continuity import handoff, reading
from controlplane.continuity.entries import Mark, mark
from controlplane.continuity.recording import following
from controlplane.continuity.recording.following import Readers
from controlplane.core import worktrees
from controlplane.core.transcripts import Origin
from controlplane.store.journal import streams
from controlplane.store.scope import Scope


def past_sessions(scope: Scope, clients: Iterable[str], readers: Readers) -> list[tuple[str, Origin]]:
    """This project's, the oldest first and each before its subagents."""
    roots = {*scope.project.roots(), scope.root}
    found = [
        (client, origin)
        for client in clients
        for origin in readers(client).past()
        if _root(origin) in roots and reading.size_of(origin.path)
    ]
    return sorted(found, key=lambda each: (bool(each[1].agent), os.path.getmtime(each[1].path)))


def load(scope: Scope, client: str, origin: Origin, readers: Readers) -> Iterator[None]:
    """Yields after each piece, and never if there is nothing new. Ids are derived, so nothing is doubled."""
    journal, project = scope.journal, scope.project.id
    size, written = reading.size_of(origin.path), os.path.getmtime(origin.path)
    known = streams.find(journal, project, origin.session, origin.agent)
    if known and (known.read == size or known.transcript not in ("", origin.path)):
        return
    with streams.editing(journal, project, origin.session, origin.agent) as stream:
        if not known:
            stream.client, stream.root, stream.branch = client, _root(origin), origin.branch
            stream.started_at = stream.seen_at = stream.ended_at = written
        stream.transcript, stream.seen_at = origin.path, max(stream.seen_at, written)
    if not known and origin.forked_from and not origin.agent:
        handoff.fork(scope, stream, origin.forked_from)
    if stream.ended_at:
        checkpoint = {**mark(Mark.CHECKPOINT, trigger="import", past=True), "at": written}
        following.note(scope, stream, checkpoint, once=f"import-{size}")
    while following.advance(scope, stream, readers):
        yield
    if origin.agent and (parent := streams.find(journal, project, origin.session)):
        following.advance(scope, parent, readers)
    yield


def _root(origin: Origin) -> str:
    tree = worktrees.containing(origin.cwd) if os.path.isabs(origin.cwd) and "\0" not in origin.cwd else None
    return tree.root if tree else ""
