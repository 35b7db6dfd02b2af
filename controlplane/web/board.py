"""The front page: the tasks, searched and filtered."""

from __future__ import annotations

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Response

from controlplane.admin import enforcement
from controlplane.continuity.briefing import STALE_SECONDS
from controlplane.core.errors import ControlplaneError
from controlplane.core.text import one_line
from controlplane.guard.verdict import overrides
from controlplane.store.postgres import board, members, projects
from controlplane.web import standing
from controlplane.web.visits import PAGE_ROWS, PageNumber, Visiting

router = APIRouter()

MAX_TYPED = 300
Typed = Annotated[str, Query(max_length=MAX_TYPED)]


@router.get("/")
def tasks(
    visit: Visiting,
    q: Typed = "",
    person: Typed = "",
    state: Typed = "",
    branch: Typed = "",
    earlier: bool | None = None,
    page: PageNumber = 1,
) -> Response:
    """A search or a filter covers both tabs, until one is chosen."""
    scope, project = visit.scope, visit.scope.project.id
    given = {"q": q, "person": person, "state": state.lower(), "branch": branch}
    typed = {name: one_line(value.replace("\0", "\ufffd"), MAX_TYPED) for name, value in given.items()}
    if typed["state"] not in ("", *board.STATES):
        raise ControlplaneError(f"A task's state is one of: {', '.join(board.STATES)}.")
    filters = {name: value for name, value in typed.items() if value}
    tab = earlier if filters else bool(earlier)
    with scope.postgres() as db:
        role = projects.membership(db, project)["role"]
        people = {each["login"]: each["name"] for each in members.everybody(db, project)}
        if typed["person"] not in people:
            logins = {name.casefold(): login for login, name in people.items()}
            typed["person"] = logins.get(typed["person"].casefold(), typed["person"])
        wanted = board.Wanted(project, STALE_SECONDS, *typed.values())
        rows = board.tasks(db, wanted, tab, PAGE_ROWS + 1, (page - 1) * PAGE_ROWS)
        counts, contested = board.counts(db, wanted), standing.overlaps(db, project)
        branches = [] if visit.polling else board.branches(db, project)
    listed = [standing.described(row, contested) for row in rows[:PAGE_ROWS]]
    chosen = {} if earlier is None else {"earlier": str(earlier).lower()}
    return visit.page(
        "board",
        tasks=listed,
        overlaps={path: held for each in listed for path, held in each["overlaps"].items()}
        if filters or tab
        else contested,
        waivers=overrides.lines(scope.home, project),
        hooks=enforcement.of(scope.home, scope.root),
        role=role,
        counts=counts,
        board=board,
        typed=typed,
        max_typed=MAX_TYPED,
        people=people,
        branches=branches,
        filters=urlencode(filters),
        chosen=chosen,
        earlier=tab,
        page=page,
        query="".join(f"{urlencode(each)}&" for each in (filters, chosen) if each),
        more=len(rows) > PAGE_ROWS,
    )
