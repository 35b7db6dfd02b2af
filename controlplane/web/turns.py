"""A task's turns on this machine, and the diff of one."""

from __future__ import annotations

from typing import Any

from fastapi import APIRouter, HTTPException, Response

from controlplane.continuity.briefing import STALE_SECONDS
from controlplane.store.journal import turns as stored
from controlplane.store.journal.turns import TURN
from controlplane.store.postgres import board
from controlplane.vault import limits
from controlplane.vault.snapshots import review, rewinding
from controlplane.vault.snapshots.hooks import root_of
from controlplane.web import diffs
from controlplane.web.ids import TaskId
from controlplane.web.visits import PageNumber, Visit, Visiting

router = APIRouter(prefix="/tasks/{id}/turns")

PAGE_TURNS = PAGE_FILES = 20
SLACK_SECONDS = 60  # between a task's beginning and that of its first turn


@router.get("")
def listed(visit: Visiting, id: TaskId, page: PageNumber = 1) -> Response:
    scope, common = visit.scope, _common(visit, id)
    found = stored.of_task(scope.journal, scope.project.id, id, PAGE_TURNS + 1, (page - 1) * PAGE_TURNS)
    more = len(found) > PAGE_TURNS
    began = common["task"]["created_at"].timestamp()
    return visit.page(
        "turns",
        reviews=list(review.of(scope, found[:PAGE_TURNS])),
        lacks_earlier=found and not more and found[-1].began > began + SLACK_SECONDS,
        page=page,
        more=more,
        **common,
    )


@router.get("/{turn}")
def one(visit: Visiting, id: TaskId, turn: str, page: PageNumber = 1) -> Response:
    scope, common = visit.scope, _common(visit, id)
    found = stored.starting_with(scope.journal, scope.project.id, turn.lower())
    if len(found) != 1 or len(turn) < rewinding.MIN_ID or (found[0].kind, found[0].task) != (TURN, id):
        return visit.page("turn", 404, review=None, **common)
    (shown,) = review.of(scope, found)
    files = shown.changed.files[(page - 1) * PAGE_FILES :][:PAGE_FILES]
    return visit.page(
        "turn",
        review=shown,
        diffs=[] if visit.polling else diffs.of(scope.home, files),
        page=page,
        per_page=PAGE_FILES,
        **common,
    )


def _common(visit: Visit, id: str) -> dict[str, Any]:
    scope = visit.scope
    with scope.postgres() as db:
        task = board.task(db, scope.project.id, id, STALE_SECONDS)
    if task is None:
        raise HTTPException(404)
    return {"task": task, "limits": limits.cached(scope), "here": root_of(scope)}
