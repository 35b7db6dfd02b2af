"""Sources of truth."""

from __future__ import annotations

from fastapi import APIRouter, Response

from controlplane.continuity import sources
from controlplane.web.remedies import Remedies
from controlplane.web.visits import PAGE_ROWS, PageNumber, Visiting

router = APIRouter()

_WORST_FIRST = ("missing", "changed", "ok")


@router.get("/sources")
def listed(visit: Visiting, page: PageNumber = 1) -> Response:
    found = sorted(sources.listed(visit.scope), key=lambda source: _WORST_FIRST.index(source.state))
    page = min(page, max(len(found) - 1, 0) // PAGE_ROWS + 1)
    return visit.page(
        "sources",
        sources=found[(page - 1) * PAGE_ROWS : page * PAGE_ROWS],
        remedies=Remedies(visit.scope),
        page=page,
        more=len(found) > page * PAGE_ROWS,
    )
