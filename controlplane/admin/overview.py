"""What `status` and the dashboard's health page say. It works without Postgres."""

from __future__ import annotations

from collections import Counter
from typing import Any

from controlplane import __version__
from controlplane.admin import enforcement, installed
from controlplane.continuity import service as continuity
from controlplane.core import faults
from controlplane.core.errors import ControlplaneError
from controlplane.core.projects import EMBEDDED
from controlplane.guard.adoption import drift
from controlplane.guard.policy import rules
from controlplane.guard.verdict import overrides
from controlplane.memory import service as memory
from controlplane.store.journal import outbox
from controlplane.store.postgres import connection
from controlplane.store.postgres import projects as stored_projects
from controlplane.store.scope import Scope
from controlplane.vault import coverage
from controlplane.vault.snapshots import coverage as snapshots
from controlplane.worker import control, delivery


def of(scope: Scope) -> dict[str, Any]:
    home = scope.home
    return basics(scope) | {
        "delivery": delivery.progress(scope),
        "rules": Counter(row["kind"] for row in rules.listing(home, scope) if row["state"] != "off"),
        "adoption": drift.lines(scope),
        "vault": coverage.report(scope),
        "snapshots": snapshots.report(scope),
        "sessions": continuity.live_sessions(scope),
    }


def basics(scope: Scope) -> dict[str, Any]:
    """The part whose cost grows with neither the repository nor its history."""
    home, project = scope.home, scope.project
    record = installed.read(home)
    role, problem = _membership(scope)
    hooks = enforcement.of(home, scope.root)
    return {
        "version": __version__,
        "home": str(home.path),
        "project": {
            "id": project.id,
            "name": project.name,
            "root": scope.root,
            "automation": project.automation,
        },
        "database_url": connection.url(home, project.database),
        "embedded": project.database == EMBEDDED,
        "database_problem": problem,
        "member": {"login": project.member, "name": project.person, "role": role},
        "worker_pid": control.pid(home),
        "backlog": outbox.backlog(scope.journal, project.id),
        "clients": sorted(record.files),
        "strict": record.strict,
        "enforced_in": hooks.guarded,
        "not_enforced": hooks.lines(),
        "set_aside": overrides.lines(home, project.id),
        "search": _search(scope),
        "faults": [fault.message for fault in faults.current(home)],
    }


def _search(scope: Scope) -> str:
    try:
        return memory.search_state(scope)
    except ControlplaneError as error:  # a broken setting
        return "unavailable: " + " ".join(str(error).splitlines())


def _membership(scope: Scope) -> tuple[str | None, str | None]:
    try:
        with scope.postgres() as db:
            return stored_projects.membership(db, scope.project.id)["role"], None
    except ControlplaneError as error:
        return None, str(error).partition("\n")[0]
