"""The first step of a search: what may answer, from Postgres and from the sources of truth."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from controlplane.core import dates
from controlplane.memory import ranking, search_models, section_index, words
from controlplane.memory.search_models import Models
from controlplane.memory.sections import Passage
from controlplane.store.postgres import members, projects, vectors
from controlplane.store.postgres import search as index
from controlplane.store.postgres.connection import Connection
from controlplane.store.scope import Scope

POOL = 100  # from each half
BACKLOG = 64  # with so many entries awaiting their passages, vectors of whole texts stand in


@dataclass
class Retrieval:
    """Entries are known by their number in Postgres, and `parts[i]` by `~i`."""

    scope: Scope
    db: Connection
    query: str
    filters: index.Filters
    stored: bool  # whether to look in Postgres
    parts: Sequence[Passage]
    shares: dict[int, float] = field(default_factory=dict)  # of the query's words, by weight
    cosines: dict[int, float] = field(default_factory=dict)  # by the project's embedding model
    relative: dict[int, float] = field(default_factory=dict)  # by the model for retrieval
    nearest: dict[int, list[int]] = field(default_factory=dict)  # an entry's passages, the nearest first
    replies: dict[int, int] = field(default_factory=dict)  # by request
    _compared: tuple[str | None, str | None] = (None, None)  # the models of whole texts, and of passages
    _embedded_parts: set[int] = field(default_factory=set)

    @cached_property
    def period(self) -> tuple[float, float] | None:
        return dates.period_named(self.query, datetime.now())

    def by_words(self) -> None:
        project = self.scope.project.id
        if self.stored:
            matches = words.best(self.db, project, self.query, self.filters, POOL)
            around = index.neighbours(self.db, project, matches.scores)
            self.replies = {turn["n"]: turn["reply"] for turn in around if turn["reply"]}
            scores = ranking.in_context(matches.scores, around)
            self.shares = {n: score / matches.weight for n, score in scores.items()}
        local = {~i: share for i, share in enumerate(section_index.by_words(self.parts, self.query)) if share}
        self.shares |= _best(local)

    def by_meaning(self, models: Models) -> None:
        whole, model = models.whole, models.passages or models.whole
        plain = whole.embed(self.query)
        vector = model.embed_query(self.query) if isinstance(model, search_models.Bert) else plain
        local = section_index.by_meaning(self.scope, self.parts, model.name, vector) if self.parts else {}
        self._embedded_parts = set(local)
        found = {~i: cosine for i, cosine in local.items()}
        if self.stored:
            where = self.db, self.scope.project.id
            if models.passages:
                for row in vectors.nearest(*where, model.name, vector, self.filters, POOL, memories=False):
                    found[row["n"]] = max(row["cosine"], found.get(row["n"], -1))
                    self.nearest.setdefault(row["n"], []).append(row["part"])
                rows = vectors.nearest(*where, whole.name, plain, self.filters, POOL, memories=True)
                self.cosines = {row["n"]: row["cosine"] for row in rows}
            if behind := not models.passages or self._is_behind(model.name):
                self.cosines |= vectors.nearest_wholes(*where, whole.name, plain, self.filters, POOL)
            self._compared = whole.name if behind else None, model.name if models.passages else None
        (self.cosines if model is whole else self.relative).update(_best(found))

    def ranked(self) -> list[tuple[int, float]]:
        meaning = ranking.scaled_cosines(self.cosines, absolute=True)
        meaning |= ranking.scaled_cosines(self.relative, absolute=False)
        wanted = {*self.shares, *meaning}
        entries = index.candidates(self.db, self.scope.project.id, (n for n in wanted if n > 0), self.filters)
        for entry in entries:
            made_by = entry["models"]
            entry["embedded"] = made_by and any(
                map(str.__eq__, made_by, (each or "-" for each in self._compared))
            )
        entries += [self._section_entry(n) for n in wanted if n < 0]
        return ranking.fuse(entries, ranking.scaled_words(self.shares), meaning, self.period)

    def _section_entry(self, n: int) -> dict[str, Any]:
        known = {"n": n, "group": self.parts[~n].section.id, "embedded": ~n in self._embedded_parts}
        return known | {"at": 0, "is_memory": False, "is_dialogue": False}

    def _is_behind(self, model: str) -> bool:
        """As after an upgrade, or where colleagues on an earlier version share their sessions."""
        project, people = self.scope.project.id, [self.scope.project.member]
        if projects.settings(self.db, project)["share_transcripts"]:
            people = [each["login"] for each in members.everybody(self.db, project)]
        return len(vectors.waiting(self.db, project, ["", *people], model, BACKLOG, passages=True)) == BACKLOG


def _best(scores: dict[int, float]) -> dict[int, float]:
    return dict(heapq.nlargest(POOL, scores.items(), key=lambda pair: pair[1]))
