"""What every open page asks: whether it can be believed."""

from __future__ import annotations

import asyncio

from fastapi import APIRouter, Response

from controlplane.core.errors import UnreachableError
from controlplane.store.postgres import projects
from controlplane.store.scope import Scope
from controlplane.web.visits import Visiting

router = APIRouter()

PATIENCE_SECONDS = 8


@router.get("/pulse")
async def pulse(visit: Visiting) -> Response:
    try:
        await asyncio.wait_for(asyncio.to_thread(_ask_postgres, visit.scope), PATIENCE_SECONDS)
    except TimeoutError:
        raise UnreachableError(f"Postgres has not answered for {PATIENCE_SECONDS} s.") from None
    return Response(status_code=204)


def _ask_postgres(scope: Scope) -> None:
    with scope.postgres() as db:
        projects.membership(db, scope.project.id)
