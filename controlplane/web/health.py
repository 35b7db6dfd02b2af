"""This machine's installation, and what the team's machines report."""

from __future__ import annotations

from fastapi import APIRouter, Request, Response

from controlplane.admin import doctor, enforcement, overview
from controlplane.admin.team import members
from controlplane.core.errors import ControlplaneError
from controlplane.guard.verdict import overrides
from controlplane.web.visits import Visit, admitted

router = APIRouter()


@router.get("/health")
def health(request: Request) -> Response:
    """The checks are shown whatever is broken, since they are what names it."""
    visit = Visit(request)
    scope, status, people, problem = visit.scope, None, [], ""
    findings = [] if visit.polling else doctor.examine(scope.home, scope.root)
    try:
        admitted(request)
        status = overview.basics(scope)
        people = [] if status["database_problem"] else members.listed(scope)
    except (ControlplaneError, OSError) as error:
        if visit.polling:
            raise
        problem = str(error)
    return visit.page(
        "health",
        findings=findings,
        hooks=enforcement.of(scope.home, scope.root),
        waivers=overrides.lines(scope.home, scope.project.id),
        status=status,
        people=people,
        problem=problem,
    )
