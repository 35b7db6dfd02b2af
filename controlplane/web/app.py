"""The routes, put together, and the one place where an error becomes a page."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.middleware.base import RequestResponseEndpoint

from controlplane.core import faults
from controlplane.core.errors import ControlplaneError, UnreachableError
from controlplane.store.scope import Scope
from controlplane.web import board, guard, health, memory, pulse, report, sources, tasks, turns, why
from controlplane.web.gate import Gate
from controlplane.web.visits import Visit, registration


def application(scope: Scope, env: Mapping[str, str], gate: Gate) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.scope, app.state.env, app.state.registration = scope, env, registration(scope)
    for pages in (board, tasks, turns, why, report, memory, guard, sources, health, pulse):
        app.include_router(pages.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for expected in (ControlplaneError, HTTPException, RequestValidationError):
        app.add_exception_handler(expected, _failure)
    app.middleware("http")(_surviving)
    app.middleware("http")(gate)  # the last one added is the first to see a request
    return app


async def _surviving(request: Request, call_next: RequestResponseEndpoint) -> Response:
    try:
        return await call_next(request)
    except Exception as error:
        return _failure(request, error)


def _failure(request: Request, error: Exception) -> Response:
    visit, detail = Visit(request), str(error)
    if isinstance(error, UnreachableError):
        status, heading = 503, "Postgres is not answering"
    elif isinstance(error, ControlplaneError):
        status, heading = 400, "That did not work"
    elif isinstance(error, HTTPException):
        status, heading = error.status_code, error.detail.capitalize()
        detail = "There is no such page, or it was deleted, or it is not yours to see."
    elif isinstance(error, RequestValidationError):
        status, heading = 400, "That did not work"
        detail = "\n".join(f"`{each['loc'][-1]}`: {each['msg']}." for each in error.errors())
    else:
        home = visit.scope.home
        faults.log(home, f"the dashboard's {request.url.path}", error)
        status, heading = 500, "The dashboard failed"
        detail = f"Unexpected {type(error).__name__}. The details are in {home.log}."
    retry = request.method == "GET" and status != 500
    return visit.page("failure", status, heading=heading, detail=detail, down=status == 503, retry=retry)
