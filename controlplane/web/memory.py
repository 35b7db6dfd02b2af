"""Search, provenance, and the queue of memories that no person has vouched for."""

from __future__ import annotations

from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Form, HTTPException, Response
from fastapi.responses import RedirectResponse

from controlplane.clients.callers import caller
from controlplane.core.errors import ControlplaneError, UnreachableError
from controlplane.memory import notes, service
from controlplane.store.postgres import memories, projects
from controlplane.web.visits import PAGE_ROWS, PageNumber, Visit, Visiting
from controlplane.worker import searches

router = APIRouter(prefix="/memory")

HITS = 30


@router.get("")
def notes_page(
    visit: Visiting, page: PageNumber = 1, done: Literal["confirmed", "corrected", "rejected"] | None = None
) -> Response:
    scope = visit.scope
    waiting = service.listed(scope, unconfirmed=True, limit=PAGE_ROWS + 1)
    latest = service.listed(scope, limit=page * PAGE_ROWS + 1)[(page - 1) * PAGE_ROWS :]
    return visit.page(
        "memory",
        queue=waiting[:PAGE_ROWS],
        queue_is_longer=len(waiting) > PAGE_ROWS,
        memories=latest[:PAGE_ROWS],
        may_review=_may_review(visit),
        done=done,
        page=page,
        more=len(latest) > PAGE_ROWS,
    )


@router.get("/search")
def search(visit: Visiting, q: str = "", kind: str = "") -> Response:
    found, problem = searches.Found([], ""), ""
    try:
        found = searches.search(visit.scope, q, HITS, {"kind": kind})
    except UnreachableError:
        raise
    except ControlplaneError as error:
        problem = str(error)
    return visit.page("search", 400 if problem else 200, q=q, kind=kind, problem=problem, **found._asdict())


@router.get("/{id:uuid}")
def memory(visit: Visiting, id: UUID) -> Response:
    """Not `service.read`: looking a memory over is no use of it, and must not raise its confidence."""
    scope = visit.scope
    with scope.postgres() as db:
        rows = memories.by_ids(db, scope.project.id, [str(id)]) + memories.history(
            db, scope.project.id, str(id)
        )
    if not rows:
        raise HTTPException(404)
    shown, *history = (notes.shown(scope.root, row) for row in rows)
    return visit.page("provenance", memory=shown, history=history, may_review=_may_review(visit))


@router.post("/{id:uuid}/confirm")
def confirm(visit: Visiting, id: UUID) -> Response:
    service.confirm(visit.scope, str(id), origin=_origin(visit))
    return _back("confirmed")


@router.post("/{id:uuid}/correct")
def correct(visit: Visiting, id: UUID, text: Annotated[str, Form()] = "") -> Response:
    text = text.replace("\r\n", "\n")
    try:
        service.supersede(visit.scope, str(id), text, origin=_origin(visit))
    except ControlplaneError as error:
        status = 503 if isinstance(error, UnreachableError) else 400
        return visit.page("correction", status, id=id, draft=text, problem=str(error))
    return _back("corrected")


@router.post("/{id:uuid}/reject")
def reject(visit: Visiting, id: UUID) -> Response:
    service.forget(visit.scope, str(id), origin=_origin(visit))
    return _back("rejected")


def _origin(visit: Visit) -> str:
    """A dashboard that an agent started speaks with that agent's voice."""
    return caller(visit.env)["origin"]


def _may_review(visit: Visit) -> bool:
    with visit.scope.postgres() as db:
        return bool(projects.membership(db, visit.scope.project.id)["role"] != "reader")


def _back(done: str) -> Response:
    return RedirectResponse(f"/memory?done={done}#review", 303)
