"""Background work."""

from __future__ import annotations

import time

from controlplane.memory import (
    briefing,
    claiming,
    embedding,
    indexing,
    note_cache,
    overlap_notices,
    search_models,
)
from controlplane.memory.extraction import job
from controlplane.store.journal import file_claims as local_claims
from controlplane.store.journal import memory_sessions
from controlplane.store.postgres import file_claims, memories
from controlplane.store.scope import Job, ProjectScope

BATCH = 8
PRUNE_BELOW = 0.1
TOLD_SECONDS = 30 * 86400


def refresh_claims(scope: ProjectScope) -> None:
    with scope.postgres() as db:
        live = file_claims.live(db, scope.project.id)
    claiming.mirror(scope, live)


def refresh_notes(scope: ProjectScope) -> None:
    note_cache.refresh(scope)


def embed(scope: ProjectScope) -> bool:
    """Also keeps the models ready for prompts, if there are memories to compare them with."""
    more = indexing.embed_waiting(scope, BATCH)
    if (held := note_cache.held(scope)) and held.vectors and embedding.load(scope, held.model):
        search_models.reranker(scope, held.model)
    return more


def tidy(scope: ProjectScope) -> None:
    project, now = scope.project.id, time.time()
    local_claims.drop_lapsed(scope.journal, project, now - claiming.LONGEST_SECONDS)
    memory_sessions.drop_told(scope.journal, project, now - TOLD_SECONDS)
    with scope.postgres() as db:
        file_claims.drop_lapsed(db, project)
        memories.prune(db, project, PRUNE_BELOW)


JOBS: tuple[Job, ...] = (
    Job("file claims", "sync", 2, refresh_claims),
    Job("default branches", "local", 600, overlap_notices.note_default_branches),
    Job("memories", "sync", 3, refresh_notes),
    Job("related tasks", "sync", 5, briefing.refresh_tasks, copies=True),
    Job("extraction", "sync", 1, job.by_rules, on_flush=True),
    Job("embedding", "slow", 2, embed),
    Job("unused models", "local", 60, search_models.release_unused),
    Job("extraction by a model", "slow", 2, job.by_model),
    Job("memory upkeep", "slow", 3600, tidy),
)
