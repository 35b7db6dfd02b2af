"""Finding passages of the sources of truth, by words and by meaning."""

from __future__ import annotations

import hashlib
from array import array
from collections.abc import Sequence
from functools import lru_cache

from controlplane.memory import embedding, passages, search_models, sections, words
from controlplane.memory.sections import Document, Passage
from controlplane.store.journal import section_vectors
from controlplane.store.scope import ProjectScope

LEAST_SIZE = 100  # in a few passages, no word would count as rare or as common

_vectors: dict[tuple[object, str], dict[str, bytes]] = {}


def by_words(parts: Sequence[Passage], query: str) -> list[float]:
    """BM25, as a share of the query's whole weight."""
    usual = max(sum(each.stems.total() for each in parts) / (len(parts) or 1), 1)
    scores, whole = [0.0] * len(parts), 0.0
    for stem in set(passages.stems(query)):
        holding = [place for place, each in enumerate(parts) if stem in each.stems]
        weight = words.weight(max(len(parts), LEAST_SIZE), len(holding))
        whole += weight
        for place in holding:
            stems = parts[place].stems
            scores[place] += weight * words.strength(stems[stem], stems.total(), usual)
    return [score / (whole or 1) for score in scores]


def by_meaning(
    scope: ProjectScope, parts: Sequence[Passage], model: str, vector: list[float]
) -> dict[int, float]:
    """By position, the cosines of those that have a vector."""
    import numpy

    held = _held(scope)
    found = {place: known for place, each in enumerate(parts) if (known := held.get(_digest(model, each)))}
    matrix = numpy.frombuffer(b"".join(found.values()), numpy.float32).reshape(-1, len(vector))
    return dict(zip(found, (matrix @ numpy.array(vector, numpy.float32)).tolist(), strict=True))


def embed(scope: ProjectScope, documents: Sequence[Document], limit: int) -> bool:
    """Keeps vectors of just these documents' passages. Returns True if more are waiting."""
    name, held = embedding.wanted(scope), _held(scope)
    if embedding.obstacle(scope, name):
        return False
    parts = [each for document in documents for each in sections.of(document)]
    best = search_models.for_passages(name)
    wanted, model = {_digest(best, each): each for each in parts}, None
    if wanted.keys() - held.keys() and (models := search_models.load(scope, name, download=True)):
        model = models.passages or models.whole
        wanted = {_digest(model.name, each): each for each in parts}
    waiting, dropped = [key for key in wanted if key not in held], held.keys() - wanted.keys()
    added = {key: array("f", model.embed(wanted[key].placed)).tobytes() for key in waiting[:limit] if model}
    if added or dropped:
        section_vectors.change(scope.journal, scope.project.id, added, dropped)
        _vectors[scope.home, scope.project.id] = {key: held[key] for key in held.keys() - dropped} | added
    return bool(added) and len(waiting) > limit


def _held(scope: ProjectScope) -> dict[str, bytes]:
    if (key := (scope.home, scope.project.id)) not in _vectors:
        _vectors[key] = section_vectors.of_project(scope.journal, scope.project.id)
    return _vectors[key]


@lru_cache(maxsize=20_000)
def _digest(model: str, passage: Passage) -> str:
    return hashlib.sha256(ascii((model, passage.placed)).encode()).hexdigest()[:32]
