"""The report, with refusals and tokens over time."""

from __future__ import annotations

from datetime import datetime

from fastapi import APIRouter, Response

from controlplane.admin import report
from controlplane.core.errors import ControlplaneError, UnreachableError
from controlplane.web import bars
from controlplane.web.visits import Visiting

router = APIRouter()


@router.get("/report")
def summed_up(visit: Visiting, since: str = "") -> Response:
    since = since.strip() or "7d"
    try:
        found = report.since(visit.scope, since)
    except UnreachableError:
        raise
    except ControlplaneError as error:
        return visit.page("report", 400, since=since, problem=str(error))
    today = datetime.now(found.since.tzinfo).date()
    last = max([today, *(each["day"] for each in found.days)])  # a colleague's clock may be ahead
    return visit.page(
        "report",
        since=since,
        problem="",
        report=found,
        meanings=report.DECISIONS,
        series=bars.Series.of(found.days, found.since.date(), last, ("refused", "tokens")),
        brief=bars.brief,
    )
