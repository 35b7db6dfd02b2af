"""The lines of a file beside the tasks that wrote them."""

from __future__ import annotations

import os
from itertools import groupby
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Query, Response

from controlplane.admin import why
from controlplane.core.errors import ControlplaneError, UnreachableError
from controlplane.core.redaction import redact
from controlplane.core.tasks import Mode
from controlplane.store.scope import Scope
from controlplane.vault.snapshots import service
from controlplane.vault.snapshots.hooks import root_of
from controlplane.vault.watch import Watch
from controlplane.web.diffs import MAX_WIDTH
from controlplane.web.visits import Visiting

router = APIRouter()

PAGE_LINES = 1000
AROUND = 3  # lines of nobody's that are shown beside an agent's
SUGGESTED = 10


class Run(NamedTuple):
    """Lines that follow each other, and were written in one turn or in none."""

    lines: list[tuple[int, str]]
    reason: why.Reason | None = None
    request: why.Request | None = None


@router.get("/why")
def asked(visit: Visiting, file: Annotated[str, Query(max_length=4096)] = "") -> Response:
    if not file.strip():
        return visit.page("why", file="", problem="", lately=_lately(visit.scope))
    common = {"file": file, "elsewhere": _elsewhere(visit.scope, file.strip())}
    try:
        return visit.page("why", problem="", **common, **_answer(visit.scope, file.strip()))
    except UnreachableError:
        raise
    except ControlplaneError as error:
        return visit.page("why", 400, problem=str(error), **common)


def _answer(scope: Scope, place: str) -> dict[str, Any]:
    here = root_of(scope)
    root = why.worktree_of(scope, place, here)
    name, lines, wanted = why.opened(root, place, here)
    path = f"{root}/{name}"
    wanted = range(wanted.start, min(wanted.stop, len(lines) + 1))
    shown = wanted[:PAGE_LINES]
    reasons = why.of(scope, place if shown == wanted else f"{path}:{shown[0]}-{shown[-1]}", here)
    authors = {
        number: (reason, request)
        for reason in reasons
        for request in reason.requests
        for first, last in request.lines
        for number in range(first, last + 1)
    }
    # An agent may be driving the browser.
    is_withheld = any(
        each.zone.rule.mode == Mode.NO_ACCESS and each.zone.covers(path) for each in Watch(scope, root).claims
    )
    runs = [
        Run([(n, "" if is_withheld else _text(lines[n - 1])) for n in numbers], *author)
        for author, numbers in groupby(shown if reasons else (), lambda number: authors.get(number, ()))
    ]
    return {
        "path": service.shown(path, here),
        "total": len(lines),
        "shown": shown,
        "per_page": PAGE_LINES,
        "reasons": reasons,
        "written": sum(len(run.lines) for run in runs if run.reason),
        "runs": runs,
        "around": AROUND,
        "is_withheld": is_withheld,
    }


def _elsewhere(scope: Scope, name: str) -> list[str]:
    """A task's work may be in another worktree, and not yet in this one."""
    paths = (f"{root}/{name}" for root in scope.project.roots() if root != root_of(scope))
    return [each for each in paths if os.path.isfile(each) and ".." not in name.split("/")][:SUGGESTED]


def _text(line: str) -> str:
    return redact(line[: 2 * MAX_WIDTH].removesuffix("\r"))


def _lately(scope: Scope) -> list[str]:
    """Files of this worktree that the latest turns wrote."""
    records = (each for each in service.turns(scope, limit=SUGGESTED) if each.root == root_of(scope))
    files = {each.path: each for record in reversed(list(records)) for each in record.files}
    kept = [name for name, each in files.items() if each.change != "deleted" and not each.rewound]
    return [name for name in reversed(kept) if name.isprintable() and not name.startswith("/")][:SUGGESTED]
