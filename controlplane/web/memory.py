"""Search, provenance, and the queue of memories that no person has vouched for."""

from __future__ import annotations

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Form, HTTPException, Response
from fastapi.responses import RedirectResponse

from controlplane.clients.callers import caller
from controlplane.continuity.state import short_id
from controlplane.core.errors import ControlplaneError, UnreachableError
from controlplane.memory import access, notes, review, service
from controlplane.memory.notes import Record
from controlplane.store.postgres import memories, projects
from controlplane.store.scope import Scope
from controlplane.web.ids import MemoryId
from controlplane.web.visits import PAGE_ROWS, Visit, Visiting
from controlplane.worker import searches

router = APIRouter(prefix="/memory")

HITS = 30
QUEUE_ROWS = 20
MAX_COUNTED = 1000

Done = Literal["confirmed", "corrected", "rejected"]


@router.get("")
def notes_page(
    visit: Visiting, queue: str = "", before: str = "", done: Done | None = None, count: int = 1
) -> Response:
    """`queue` and `before` say where each list goes on, so that no review shifts the pages."""
    scope = visit.scope
    waiting = service.listed(scope, unconfirmed=True, limit=QUEUE_ROWS + 1, before=_place(queue))
    latest = service.listed(scope, limit=PAGE_ROWS + 1, before=_place(before))
    with scope.postgres() as db:
        waiting_count = memories.count_unconfirmed(db, scope.project.id, MAX_COUNTED)
    return visit.page(
        "memory",
        queue=review.rivals(scope, waiting[:QUEUE_ROWS]),
        waiting=f"{waiting_count:,}{'+' * (waiting_count == MAX_COUNTED)}",
        memories=latest[:PAGE_ROWS],
        may_review=_may_review(visit),
        done=done,
        count=count,
        places={"queue": queue, "before": before},
        older={"queue": _next_place(waiting, QUEUE_ROWS), "before": _next_place(latest, PAGE_ROWS)},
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
    doubt = notes.doubt(found.hits)
    status = 400 if problem else 200
    return visit.page("search", status, q=q, kind=kind, problem=problem, doubt=doubt, **found._asdict())


@router.post("/batch")
def batch(
    visit: Visiting,
    done: Annotated[Literal["confirmed", "rejected"], Form()],
    id: Annotated[list[UUID] | None, Form(max_length=MAX_COUNTED)] = None,
) -> Response:
    if not id:
        raise ControlplaneError("No memory is ticked.")
    settle, problems = service.confirm if done == "confirmed" else _reject_unconfirmed, []
    for each in (ticked := list(dict.fromkeys(map(str, id)))):
        try:
            settle(visit.scope, each, origin=_origin(visit))
        except UnreachableError:
            raise
        except ControlplaneError as error:  # one memory's trouble does not end the batch
            problems.append(str(error))
    if problems:
        causes = " ".join(list(dict.fromkeys(problems))[:3])
        raise ControlplaneError(
            f"Only {len(ticked) - len(problems)} of {len(ticked)} could be {done}. {causes}"
        )
    return _back(done, len(ticked))


@router.get("/{id}")
def memory(visit: Visiting, id: MemoryId) -> Response:
    """Not `service.read`: looking a memory over is no use of it, and must not raise its confidence."""
    scope = visit.scope
    with scope.postgres() as db:
        shown = access.with_rivals(db, scope, access.memory(db, scope, id))
        history = [notes.shown(scope.root, row) for row in memories.history(db, scope.project.id, id)]
    return visit.page("provenance", memory=shown, history=history, may_review=_may_review(visit))


@router.post("/{id}/confirm")
def confirm(visit: Visiting, id: str, replacing: Annotated[bool, Form()] = False) -> Response:
    (review.replace if replacing else service.confirm)(visit.scope, id, origin=_origin(visit))
    return _back("confirmed")


@router.post("/{id}/correct")
def correct(visit: Visiting, id: str, text: Annotated[str, Form()] = "") -> Response:
    text = text.replace("\r\n", "\n")
    try:
        service.supersede(visit.scope, id, text, origin=_origin(visit))
    except ControlplaneError as error:
        status = 503 if isinstance(error, UnreachableError) else 400
        return visit.page("correction", status, id=id, draft=text, problem=str(error))
    return _back("corrected")


@router.post("/{id}/reject")
def reject(visit: Visiting, id: str) -> Response:
    service.forget(visit.scope, id, origin=_origin(visit))
    return _back("rejected")


def _reject_unconfirmed(scope: Scope, id: str, *, origin: str) -> Record:
    """A tick may be older than a colleague's confirmation."""
    with scope.postgres() as db:
        if access.current(access.memory(db, scope, id))["confirmed"]:
            raise ControlplaneError(f"{short_id(id)} has been confirmed meanwhile.")
    return service.forget(scope, id, origin=origin)


def _place(given: str) -> tuple[datetime, str] | None:
    at, _, id = given.partition("_")
    try:
        return (datetime.fromisoformat(at), str(UUID(id))) if given else None
    except ValueError:
        raise HTTPException(404) from None


def _next_place(found: list[Record], shown: int) -> str:
    return f"{found[shown - 1]['at'].isoformat()}_{found[shown - 1]['id']}" if found[shown:] else ""


def _origin(visit: Visit) -> str:
    """A dashboard that an agent started speaks with that agent's voice."""
    return caller(visit.env)["origin"]


def _may_review(visit: Visit) -> bool:
    with visit.scope.postgres() as db:
        return bool(projects.membership(db, visit.scope.project.id)["role"] != "reader")


def _back(done: Done, count: int = 1) -> Response:
    return RedirectResponse(f"/memory?done={done}&count={count}#review", 303)
