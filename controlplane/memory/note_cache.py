"""The memories that may be injected, kept in the worker's memory so that a prompt needs no Postgres."""

from __future__ import annotations

import os
import threading
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

from controlplane.core.files import stamp, write_atomic
from controlplane.memory import pins
from controlplane.store.journal import cache
from controlplane.store.scope import ProjectScope

if TYPE_CHECKING:
    from pgvector import HalfVector

    from controlplane.memory.relevance import Index
    from controlplane.store.postgres.connection import Connection

MAX_MEMORIES = 5000
MAX_FOLLOW_UPS = 200
FOLLOW_UPS = "memory.follow-ups"


@dataclass
class NoteCache:
    basis: str
    snapshot: str  # what Postgres had committed when it was last asked
    mark: object  # of the last change that was made on this machine
    model: str
    memories: list[dict[str, Any]]
    index: Index
    vectors: dict[str, HalfVector] = field(default_factory=dict)
    closeness: Any = None  # made from `vectors` on first use, since numpy comes with the model
    by_path: dict[str, list[dict[str, Any]]] | None = None  # made on first use too


_caches: dict[tuple[object, str], NoteCache] = {}
_refreshing = threading.Lock()


def held(scope: ProjectScope) -> NoteCache | None:
    return _caches.get((scope.home, scope.project.id))


def mark(scope: ProjectScope) -> object:
    return stamp(f"{scope.home.path}/memories.changed")


def outdate(scope: ProjectScope) -> None:
    """After a change by a command, so that the very next hook knows of it."""
    from controlplane.store.postgres import memories

    write_atomic(scope.home.path / "memories.changed", os.urandom(4).hex())
    with scope.postgres() as db:
        _cache_follow_ups(scope, memories.follow_ups(db, scope.project.id, MAX_FOLLOW_UPS))
        pins.keep(scope, memories.pinned(db, scope.project.id))


def refresh(scope: ProjectScope) -> NoteCache:
    """Fetches only what has changed. Once a day it fetches all, since confidence decays."""
    from controlplane.store.postgres import memories

    project = scope.project.id
    with _refreshing:
        seen, cached = mark(scope), held(scope)
        with scope.postgres() as db:
            revision = memories.revision(db, project)
            if not cached or cached.basis != revision["basis"]:
                cached = _fetched(scope, db, None, None)
            elif changed := memories.changed(db, project, cached.snapshot, MAX_MEMORIES):
                cached = _fetched(scope, db, cached, changed if len(changed) < MAX_MEMORIES else None)
        cached.basis, cached.snapshot, cached.mark = revision["basis"], revision["snapshot"], seen
        _caches[scope.home, project] = cached
        if mark(scope) == seen:
            _cache_follow_ups(scope, cached.memories)
            pins.keep(scope, cached.memories)
    return cached


def _fetched(scope: ProjectScope, db: Connection, old: NoteCache | None, ids: list[str] | None) -> NoteCache:
    """With these memories fetched anew, or all."""
    from controlplane.memory import embedding
    from controlplane.memory.relevance import Index
    from controlplane.store.postgres import memories, projects, vectors

    project, outdated = scope.project.id, set(ids or ())
    model = embedding.note_wanted(scope, projects.settings(db, project)["embedding_model"])
    rows = memories.injectable(db, project, MAX_MEMORIES, ids)
    known = vectors.memory_vectors(db, project, model, [row["id"] for row in rows])
    if old and ids:
        rows += [each for each in old.memories if each["id"] not in outdated]
        known |= {id: vector for id, vector in old.vectors.items() if id not in outdated}
    rows.sort(
        key=lambda row: (row["pinned"], row["due"] is not None, row["confidence"], row["at"]), reverse=True
    )
    rows = sorted(rows[:MAX_MEMORIES], key=lambda row: row["id"])
    index = old.index if old and _texts(old.memories) == _texts(rows) else Index(_texts(rows))
    kept = {row["id"]: known[row["id"]] for row in rows if row["id"] in known}
    return NoteCache("", "", None, model, rows, index, kept)


def cosines(cached: NoteCache, vector: list[float], at_least: float) -> dict[int, float]:
    """By position in the cache, less what the notes have in common."""
    import numpy

    from controlplane.memory.closeness import Closeness

    if cached.closeness is None:
        matrix = numpy.zeros((len(cached.memories), len(vector)), numpy.float32)
        for position, memory in enumerate(cached.memories):
            if (stored := cached.vectors.get(memory["id"])) and stored.dimensions() == len(vector):
                matrix[position] = stored.to_numpy()
        cached.closeness = Closeness(matrix)
    found = cached.closeness.to(numpy.array(vector, numpy.float32))
    return {int(position): float(found[position]) for position in numpy.flatnonzero(found >= at_least)}


def by_path(cached: NoteCache) -> dict[str, list[dict[str, Any]]]:
    """The memories about each file or folder."""
    if cached.by_path is None:
        found: dict[str, list[dict[str, Any]]] = {}
        for memory in cached.memories:
            for path in memory["files"]:
                found.setdefault(path, []).append(memory)
        cached.by_path = found
    return cached.by_path


def _texts(memories: list[dict[str, Any]]) -> list[str]:
    return [" ".join([memory["text"], *memory["files"]]) for memory in memories]


def _cache_follow_ups(scope: ProjectScope, memories: list[dict[str, Any]]) -> None:
    """In the journal, so that a briefing has them with no worker and no Postgres."""
    soon = date.today() + timedelta(days=60)
    due = sorted(
        (each for each in memories if each["due"] and each["due"] <= soon), key=lambda each: each["due"]
    )
    fields = ("id", "text", "kind", "origin", "person", "client", "confirmed", "confirmed_by", "files")
    kept = [
        {name: each[name] for name in fields} | {"due": each["due"].isoformat(), "at": each["at"].isoformat()}
        for each in due[:MAX_FOLLOW_UPS]
    ]
    cache.put(scope.journal, scope.project.id, FOLLOW_UPS, kept)
