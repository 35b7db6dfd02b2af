"""Search over memories, checkpoints, the archive and the sources of truth."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from controlplane.core import dates
from controlplane.core.errors import ControlplaneError
from controlplane.core.text import one_line, printable
from controlplane.memory import answers, indexing, notes, passages, sections
from controlplane.memory.notes import Record
from controlplane.memory.retrieval import Retrieval
from controlplane.memory.sections import Document
from controlplane.store.postgres import members, memories
from controlplane.store.postgres import search as index
from controlplane.store.scope import Scope

TURN_KINDS = (
    *("request", "message", "reasoning", "tool", "subagent", "notification", "compaction", "plan", "answer"),
)
DOCUMENT_KINDS = ("document", "section")
KINDS = ("memory", *notes.KINDS, "checkpoint", "turn", *TURN_KINDS, *DOCUMENT_KINDS)
MAX_QUERY_CHARACTERS = 2000
MAX_HITS = 100
SPARE = 25  # candidates beyond the limit


def search(
    scope: Scope,
    query: str,
    *,
    limit: int = 10,
    filters: Mapping[str, Any] | None = None,
    documents: Sequence[Document] = (),
    by_meaning: bool = True,
) -> list[Record]:
    """The best hits, or none. `filters` may have `kind`, `person`, `client`, `file`, `since` and `until`.

    A hit has `id`, `source`, `kind`, `text`, `person`, `client`, `session`, `task`, `at`, `files`,
    `score` and `weak`. A memory has its other fields too, and its whole text; other hits are what matches.
    """
    query = _checked(query, limit)
    narrowed, project = _filters(scope, filters or {}), scope.project.id
    models = indexing.catch_up(scope) if by_meaning else None
    named = {each.name: each for each in documents if _passes(each, narrowed)}
    parts = [part for each in named.values() for part in sections.of(each)]
    with scope.postgres() as db:
        index.prepare(db)
        if narrowed.person:
            _need_person(members.everybody(db, project), narrowed.person)
        found = Retrieval(scope, db, query, narrowed, narrowed.kind not in DOCUMENT_KINDS, parts)
        found.by_words()
        if models:
            found.by_meaning(models)
        ranked = found.ranked()
        wanted = {n for n, _ in ranked[: limit + SPARE]}
        wanted.update([found.replies[n] for n in wanted if n in found.replies])
        scores = {n: score for n, score in ranked if n in wanted}
        hits = index.hits(db, project, (n for n in scores if n > 0))
        ids = [hit["id"] for hit in hits.values() if hit["source"] == "memory"]
        stored = {row["id"]: row for row in memories.by_ids(db, project, ids)} if ids else {}
    for hit in hits.values():
        hit["memory"] = stored.get(hit["id"])
    candidates = [_candidate(found, n, scores[n], hits.get(n)) for n in scores if n < 0 or n in hits]
    shown = []
    for each in answers.chosen(query, candidates, found.replies, models)[:limit]:
        if each.n < 0:
            section = parts[~each.n].section
            hit = sections.record(section, named[section.name]) | {"text": each.passage}
        elif memory := hits[each.n].pop("memory"):
            hit = notes.shown(scope.root, memory)
        else:
            hit = _cut(hits[each.n], each)
        shown.append(hit | {"score": round(each.score, 3), "weak": each.weak})
    return shown


def _candidate(found: Retrieval, n: int, score: float, hit: Record | None) -> answers.Candidate:
    evidence = score, found.shares.get(n, 0), found.cosines.get(n, 0)
    if not hit:
        return answers.Candidate(n, "section", "", [found.parts[~n].placed], *evidence)
    texts = passages.split(hit["text"], hit["kind"]) or [""]
    origin = hit["memory"]["origin"] if hit["memory"] else ""
    timely = bool(found.period and found.period[0] <= hit["at"].timestamp() < found.period[1])
    return answers.Candidate(n, hit["kind"], origin, texts, *evidence, found.nearest.get(n, []), timely)


def _cut(hit: Record, found: answers.Candidate) -> Record:
    """A checkpoint is its task's title and the line that matches."""
    title, passage = hit.pop("title"), found.passage
    if hit["source"] == "checkpoint":
        return hit | {"text": "\n".join(dict.fromkeys((one_line(title or passage, 600), passage)))}
    if len(hit["text"]) <= passages.SHOWN:
        return hit | {"text": hit["text"].strip()}
    return hit | {"text": passages.excerpt(found.texts, found.telling)}


def _passes(document: Document, filters: index.Filters) -> bool:
    """A document has no one author, client or time."""
    return (
        filters.kind in (None, *DOCUMENT_KINDS)
        and not (filters.person or filters.client or filters.since or filters.until)
        and (not filters.file or f"/{filters.file}/" in f"/{document.name}/")
    )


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
