"""A task, and a checkpoint."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from fastapi import APIRouter, HTTPException, Response

from controlplane.continuity import plans
from controlplane.continuity.briefing import STALE_SECONDS
from controlplane.continuity.pressure import LEVELS
from controlplane.continuity.state import State
from controlplane.core.errors import ControlplaneError
from controlplane.store.postgres import activity, board, members, tasks
from controlplane.store.postgres.activity import NEWEST, Place
from controlplane.web import changes, plot, standing
from controlplane.web.ids import CheckpointId, TaskId
from controlplane.web.remedies import Remedies
from controlplane.web.visits import PAGE_ROWS, PageNumber, Visiting

router = APIRouter()

MAX_READINGS = 2000
_MOMENT = "%Y%m%dT%H%M%S.%f"


@router.get("/tasks/{id}")
def task(visit: Visiting, id: TaskId, before: str = "", page: PageNumber = 1) -> Response:
    """The links page by `before`. `page` is for the addresses that the first release gave."""
    scope, project = visit.scope, visit.scope.project.id
    with scope.postgres() as db:
        if not (row := board.task(db, project, id, STALE_SECONDS)):
            raise HTTPException(404)
        (known,) = tasks.fetch(db, project, [id])
        latest = activity.latest_state(db, project, id)
        request = activity.latest_request(db, project, row["session_id"]) if row["began"] else ""
        start = _place(before) if before else NEWEST
        entries = activity.timeline(db, project, id, page * PAGE_ROWS + 1, start)[(page - 1) * PAGE_ROWS :]
        taken = activity.checkpoints(db, project, [each["id"] for each in entries])
        sessions = activity.sessions(db, project, id)
        compactions = activity.compactions(db, project, id)
        samples = activity.samples(db, project, id, MAX_READINGS)
        shown = standing.described(row, standing.overlaps(db, project))
        people = members.current(db, project)
    saved = State.load(known["state"] or {"task": id, "title": row["title"]})
    state, whole = standing.newest(scope, row, saved)
    return visit.page(
        "task",
        task=shown,
        state=state,
        plan=plans.described(state),
        whole=whole,
        closed=bool(latest and not latest["opened"] and not saved.turns),
        latest=latest,
        request=request,
        newer=changes.between(saved, state, private=whole),
        handoff=known["handoff"] if row["handed_to"] or known["handoff"].get("taken") else None,
        colleagues=[each for each in people if each["role"] != "reader" and each["login"] != row["holder"]],
        remedies=Remedies(scope),
        sessions={each["id"]: each for each in sessions},
        compactions=len(compactions),
        bands=plot.bands(samples, compactions),
        levels=LEVELS,
        before=before or page > 1,
        entries=entries[:PAGE_ROWS],
        checkpoints={each["id"]: each | {"changes": changes.since_the_last(each)} for each in taken},
        older=_written(entries[-2]) if len(entries) > PAGE_ROWS else "",
    )


@router.get("/checkpoints/{id}")
def checkpoint(visit: Visiting, id: CheckpointId) -> Response:
    with visit.scope.postgres() as db:
        found = activity.checkpoints(db, visit.scope.project.id, [id])
    if not found:
        raise HTTPException(404)
    row, state = found[0], State.load(found[0]["state"])
    return visit.page(
        "checkpoint",
        checkpoint=row,
        state=state,
        plan=plans.described(state),
        changes=changes.since_the_last(row),
    )


def _written(entry: dict[str, Any]) -> str:
    return f"{entry['at'].astimezone(UTC):{_MOMENT}}_{entry['id']}"


def _place(written: str) -> Place:
    moment, _, id = written.partition("_")
    try:
        return Place(datetime.strptime(moment, _MOMENT).replace(tzinfo=UTC), str(UUID(id)))
    except ValueError:
        raise ControlplaneError("That is no place in a timeline. Open the task's page again.") from None
