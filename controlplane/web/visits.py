"""One request: whose it is, and the page that answers it."""

from __future__ import annotations

from typing import Annotated, Any

from fastapi import Depends, Query, Request, Response
from fastapi.responses import HTMLResponse

from controlplane.core.errors import ControlplaneError, UnreachableError
from controlplane.core.projects import EMBEDDED
from controlplane.store.embedded import server
from controlplane.store.scope import Scope
from controlplane.web.wording import TEMPLATES

PAGE_ROWS = 50


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.scope: Scope = request.app.state.scope
        self.env: dict[str, str] = request.app.state.env
        # An open page is asking for news. It takes only the live regions, so slow work is left out.
        self.polling = "x-live" in request.headers

    def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        html = TEMPLATES.get_template(f"{template}.html").render(project=self.scope.project, **values)
        return HTMLResponse(html, status)


def registration(scope: Scope) -> tuple[str, str]:
    """The project and the database that a command would use now."""
    project = Scope.of(scope.home, scope.root).project
    return project.id, project.database


def admitted(request: Request) -> Visit:
    """A tab that was left open must not undo `down` or `leave`, nor go on using an earlier login."""
    visit = Visit(request)
    scope = visit.scope
    if registration(scope) != request.app.state.registration:
        raise ControlplaneError(
            "This project has another database or login now. Run `controlplane web` again."
        )
    if visit.polling and scope.project.database == EMBEDDED and server.was_stopped(scope.home):
        raise UnreachableError(
            "The embedded server was stopped. Reload the page, or run any command, to start it."
        )
    return visit


Visiting = Annotated[Visit, Depends(admitted)]
PageNumber = Annotated[int, Query(ge=1, le=10_000)]
