"""Hybrid search over memories, checkpoints and the archive."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

from controlplane.core import dates
from controlplane.core.errors import ControlplaneError
from controlplane.core.text import one_line, printable
from controlplane.memory import embedding, notes, ranking
from controlplane.memory.notes import Record
from controlplane.store.postgres import members, memories, projects
from controlplane.store.postgres import search as index
from controlplane.store.scope import ProjectScope, Scope

Halves = Literal["hybrid", "lexical", "dense"]

TURN_KINDS = ("request", "message", "reasoning", "tool", "subagent", "notification", "compaction")
KINDS = ("memory", *notes.KINDS, "checkpoint", "turn", *TURN_KINDS)
MAX_QUERY_CHARACTERS = 2000
MAX_HITS = 100
POOL = 100  # from each half
EXCERPT_CHARACTERS = 400
CATCH_UP = 64


def search(
    scope: Scope,
    query: str,
    *,
    limit: int = 10,
    filters: Mapping[str, Any] | None = None,
    halves: Halves = "hybrid",
) -> list[Record]:
    """The best hits. `filters` may have `kind`, `person`, `client`, `file`, `since` and `until`.

    A hit has `id`, `source`, `kind`, `text`, `person`, `client`, `session`, `task`, `at`, `files` and
    `score`. A memory has its other fields too, and its whole text; other long text is cut to what matches.
    """
    query = _checked(query, limit)
    narrowed, project = _filters(scope, filters or {}), scope.project.id
    model = _model(scope) if halves != "lexical" else None
    vector = model.embed(query) if model else []
    with scope.postgres() as db:
        index.prepare(db)
        if narrowed.person:
            _need_person(members.everybody(db, project), narrowed.person)
        matches = index.lexical(db, project, query, narrowed, POOL) if halves != "dense" else []
        around = index.neighbours(db, project, (match["n"] for match in matches)) if matches else []
        lexical = ranking.in_context(matches, around)
        cosines = index.nearest(db, project, model.name, vector, narrowed, POOL) if model else {}
        entries = index.candidates(db, project, {*lexical, *cosines}, narrowed, model.name if model else "-")
        weight = matches[0]["weight"] if matches else 0
        period = dates.period_named(query, datetime.now())
        best = ranking.fuse(entries, lexical, weight, cosines, period)[:limit]
        hits = index.hits(db, project, (n for n, _ in best))
        ids = [hit["id"] for hit in hits.values() if hit["source"] == "memory"]
        stored = {row["id"]: row for row in memories.by_ids(db, project, ids)} if ids else {}
    return [
        _shown(scope, hits[n], stored, query) | {"score": round(score, 3)} for n, score in best if n in hits
    ]


def embed_waiting(scope: ProjectScope, limit: int, *, own: bool = True) -> bool:
    """Embed up to `limit` entries. Returns True if more may be waiting."""
    if embedding.obstacle(scope, embedding.wanted(scope)):
        return False
    name, waiting = _waiting(scope, limit, own=own)
    model = embedding.load(scope, name) if waiting else None
    if model:
        _embed(scope, model, waiting)
    return bool(model) and len(waiting) == limit


def _model(scope: Scope) -> embedding.Model | None:
    """Also embeds the latest memories, so that one is found by meaning at once, and with no worker."""
    if not scope.settings().embeddings:
        return None
    name, waiting = _waiting(scope, CATCH_UP, own=False)
    model = embedding.load(scope, name)
    if model and waiting:
        _embed(scope, model, waiting)
    return model


def _waiting(scope: ProjectScope, limit: int, *, own: bool) -> tuple[str, list[Record]]:
    with scope.postgres() as db:
        name = embedding.note_wanted(scope, projects.settings(db, scope.project.id)["embedding_model"])
        return name, index.unembedded(db, scope.project.id, scope.project.member, name, limit, own=own)


def _embed(scope: ProjectScope, model: embedding.Model, entries: list[Record]) -> None:
    vectors = {entry["n"]: model.embed(entry["text"]) for entry in entries}
    with scope.postgres() as db:
        index.save_vectors(db, scope.project.id, model.name, vectors)


def _checked(query: str, limit: int) -> str:
    if len(query) > MAX_QUERY_CHARACTERS:
        raise ControlplaneError(f"The query is over {MAX_QUERY_CHARACTERS:,} characters. Shorten it.")
    if not 1 <= limit <= MAX_HITS:
        raise ControlplaneError(f"The limit must be from 1 to {MAX_HITS}.")
    if not (query := printable(query).strip()):
        raise ControlplaneError("The query is empty. Say what to look for.")
    return query


def _filters(scope: Scope, given: Mapping[str, Any]) -> index.Filters:
    readers = {
        "kind": _kind,
        "person": str.strip,
        "client": lambda client: client.strip().lower(),
        "file": lambda path: path.removeprefix(scope.root).removeprefix("./").strip("/"),
        "since": dates.since,
        "until": dates.until,
    }
    if unknown := given.keys() - readers.keys():
        raise ControlplaneError(f"There is no filter `{min(unknown)}`. There are: {', '.join(readers)}.")
    plain = {name: printable(value) if isinstance(value, str) else value for name, value in given.items()}
    return index.Filters(**{name: readers[name](value) for name, value in plain.items() if value})  # type: ignore[operator]


def _need_person(people: list[Record], given: str) -> None:
    """A mistyped name would otherwise look like somebody who never wrote of it."""
    if not any(given.lower() in (each["login"].lower(), each["name"].lower()) for each in people):
        names = one_line(", ".join(each["name"] for each in people), 300)
        raise ControlplaneError(f"No member is called `{one_line(given, 40)}`. There are: {names}.")


def _kind(given: str) -> str:
    if (kind := given.strip().lower()) not in KINDS:
        raise ControlplaneError(f"There is no kind `{one_line(given, 40)}`. There are: {', '.join(KINDS)}.")
    return kind


def _shown(scope: Scope, hit: Record, stored: Mapping[str, Record], query: str) -> Record:
    if hit["id"] in stored:
        return notes.shown(scope.root, stored[hit["id"]])
    if hit["source"] != "checkpoint":
        return hit | {"text": excerpt(hit["text"], query)}
    title, _, rest = hit["text"].partition("\n")
    return hit | {"text": f"{one_line(title, 120)}\n{excerpt(rest, query)}".strip()}


def excerpt(text: str, query: str) -> str:
    """The stretch of a long text with the most of the query's words."""
    if len(text) <= EXCERPT_CHARACTERS:
        return text
    stems = {re.escape(word[: max(4, len(word) - 3)]) for word in re.findall(r"[^\W_]{3,}", query.lower())}
    found = list(re.finditer("|".join(stems), text, re.IGNORECASE))[:300] if stems else []

    def covered(start: int) -> int:
        reach = start + EXCERPT_CHARACTERS * 3 // 4
        return sum(map(len, {each[0].lower() for each in found if start <= each.start() < reach}))

    start = max(0, max((each.start() for each in found), key=covered, default=0) - EXCERPT_CHARACTERS // 5)
    end = start + EXCERPT_CHARACTERS
    return f"{'…' if start else ''}{text[start:end].strip()}{'…' if end < len(text) else ''}"
