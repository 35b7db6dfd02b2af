"""Making vectors of what is stored, the latest first."""

from __future__ import annotations

from controlplane.memory import embedding, passages, search_models
from controlplane.memory.search_models import Models
from controlplane.store.postgres import projects, vectors
from controlplane.store.postgres.connection import Connection
from controlplane.store.scope import ProjectScope

LATEST_MEMORIES = 64


def embed_waiting(scope: ProjectScope, limit: int) -> bool:
    """Embed up to `limit` entries: the team's, then this member's. Returns True if more may be waiting.

    A machine without the model for passages embeds whole texts, as earlier versions do.
    """
    if embedding.obstacle(scope, embedding.wanted(scope)):
        return False
    project, audiences = scope.project.id, ["", scope.project.member]
    with scope.postgres() as db:
        name = wanted(scope, db)
        waiting = vectors.waiting(
            db, project, audiences, search_models.for_passages(name), limit, passages=True
        )
    downloads = not search_models.is_ready(scope) and search_models.is_due(scope)
    if len(waiting) == limit or (waiting and downloads):
        catch_up(scope)  # prompts need the memories' vectors, so these wait for no backlog and no download
    lacking = embedding.loaded(name) and not search_models.is_ready(scope)  # as after a first search
    if not (models := search_models.load(scope, name, download=True) if waiting or lacking else None):
        return False
    if not models.passages:
        with scope.postgres() as db:
            waiting = vectors.waiting(db, project, audiences, name, limit, passages=False)
    return _embed(scope, models, waiting) > 0 and len(waiting) == limit


def catch_up(scope: ProjectScope) -> Models | None:
    """Embeds the latest memories, so that one is found by meaning at once, and with no worker."""
    if not scope.settings().embeddings:
        return None
    with scope.postgres() as db:
        name = wanted(scope, db)
        waiting = vectors.waiting_memories(
            db, scope.project.id, search_models.for_passages(name), LATEST_MEMORIES
        )
    models = search_models.load(scope, name)
    if models:
        _embed(scope, models, waiting)
    return models


def wanted(scope: ProjectScope, db: Connection) -> str:
    return embedding.note_wanted(scope, projects.settings(db, scope.project.id)["embedding_model"])


def _embed(scope: ProjectScope, models: Models, waiting: list[int]) -> int:
    if not waiting:
        return 0
    project, whole = scope.project.id, models.whole
    with scope.postgres() as db:
        entries = vectors.texts(db, project, waiting)
    wholes, parts = {}, {}
    for entry in entries:
        n, text = entry["n"], entry["text"]
        if entry["is_memory"]:  # it stands alone, and prompts are compared with the same vector
            wholes[n] = whole.embed(text)
            parts[n] = whole.name, [wholes[n]]
        elif model := models.passages:
            parts[n] = model.name, [model.embed(each) for each in passages.embedded(text, entry["kind"])]
        else:
            wholes[n] = whole.embed(text)
    with scope.postgres() as db:
        vectors.save_wholes(db, project, whole.name, wholes)
    with scope.postgres() as db:  # each takes its rows in order, so two workers cannot deadlock
        vectors.save_passages(db, project, search_models.for_passages(whole.name), parts)
    return len(entries)
