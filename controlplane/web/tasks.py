"""The front page, a task, and a checkpoint."""

from __future__ import annotations

import time
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from fastapi import APIRouter, HTTPException, Response

from controlplane.continuity.briefing import STALE_SECONDS
from controlplane.continuity.pressure import LEVELS
from controlplane.continuity.state import State
from controlplane.guard.verdict import overrides
from controlplane.memory.claiming import QUIET_SECONDS
from controlplane.store.journal.file_claims import Claim
from controlplane.store.postgres import activity, file_claims, projects
from controlplane.web import changes, plot
from controlplane.web.ids import CheckpointId, TaskId
from controlplane.web.visits import PAGE_ROWS, PageNumber, Visiting

router = APIRouter()

Row = dict[str, Any]

MAX_READINGS = 2000


@router.get("/")
def board(visit: Visiting, earlier: bool = False, page: PageNumber = 1) -> Response:
    scope, project, offset = visit.scope, visit.scope.project.id, (page - 1) * PAGE_ROWS
    with scope.postgres() as db:
        projects.membership(db, project)
        counts = activity.counts(db, project, STALE_SECONDS)
        rows = activity.tasks(
            db, project, in_progress=not earlier, stale=STALE_SECONDS, limit=PAGE_ROWS, offset=offset
        )
        contested = _collisions(file_claims.live(db, project))
    return visit.page(
        "board",
        tasks=[_described(row, contested) for row in rows],
        collisions=contested,
        waivers=overrides.lines(scope.home, project),
        counts=counts,
        earlier=earlier,
        page=page,
        more=counts["earlier" if earlier else "in_progress"] > offset + PAGE_ROWS,
    )


@router.get("/tasks/{id}")
def task(visit: Visiting, id: TaskId, page: PageNumber = 1) -> Response:
    project, name = visit.scope.project.id, str(id)
    with visit.scope.postgres() as db:
        row = activity.task(db, project, name, STALE_SECONDS)
        if row is None:
            raise HTTPException(404)
        entries = activity.timeline(db, project, name, PAGE_ROWS + 1, (page - 1) * PAGE_ROWS)
        saved = activity.checkpoints(
            db, project, [each["id"] for each in entries if each["kind"] == "checkpoint"]
        )
        latest = activity.latest_state(db, project, name)
        sessions = activity.sessions(db, project, name)
        compactions = activity.compactions(db, project, name)
        samples = activity.samples(db, project, name, MAX_READINGS)
        contested = _collisions(file_claims.live(db, project))
    return visit.page(
        "task",
        task=_described(row, contested),
        state=State.load(latest["state"]) if latest else State(name, files=row["files"], rules=row["rules"]),
        closed=latest and not latest["opened"],
        sessions={each["id"]: each for each in sessions},
        compactions=len(compactions),
        bands=plot.bands(samples, compactions),
        levels=LEVELS,
        runs=[
            (session, list(run))
            for session, run in groupby(entries[:PAGE_ROWS], lambda each: each["session"])
        ],
        checkpoints={each["id"]: each | {"changes": changes.since_the_last(each)} for each in saved},
        page=page,
        more=len(entries) > PAGE_ROWS,
    )


@router.get("/checkpoints/{id}")
def checkpoint(visit: Visiting, id: CheckpointId) -> Response:
    with visit.scope.postgres() as db:
        found = activity.checkpoints(db, visit.scope.project.id, [id])
    if not found:
        raise HTTPException(404)
    row = found[0]
    return visit.page(
        "checkpoint", checkpoint=row, state=State.load(row["state"]), changes=changes.since_the_last(row)
    )


def _collisions(claims: Iterable[Claim]) -> dict[str, list[Claim]]:
    """By path. One person's sessions on one task follow each other, and do not collide."""
    holders: dict[str, dict[tuple[str, str], Claim]] = {}
    for claim in sorted(claims, key=lambda claim: (claim.path, claim.at)):
        holders.setdefault(claim.path, {})[claim.person, claim.task or claim.session] = claim
    return {path: list(each.values()) for path, each in holders.items() if len(each) > 1}


def _described(row: Row, contested: dict[str, list[Claim]]) -> Row:
    own = {path: held for path, held in contested.items() if any(each.task == row["id"] for each in held)}
    heard = row["seen_at"] and time.time() - row["seen_at"].timestamp() < QUIET_SECONDS
    return row | {
        "live": bool(heard and not row["ended_at"] and row["status"] == "open"),
        "fullness": plot.Fullness.of(row["tokens"], row["window"]) if row["tokens"] else None,
        "collisions": own,
        "files": list(dict.fromkeys([*own, *reversed(row["files"])])),
    }
