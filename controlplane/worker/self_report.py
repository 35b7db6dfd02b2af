"""This machine's report on itself, from which `member list` shows who is really guarded."""

from __future__ import annotations

import time

from controlplane import __version__
from controlplane.clients import installation
from controlplane.core import faults, machine, team_file
from controlplane.core.home import Home
from controlplane.core.projects import EMBEDDED
from controlplane.core.redaction import redact
from controlplane.guard.policy import lost
from controlplane.guard.verdict import overrides
from controlplane.store.journal import cache, outbox
from controlplane.store.postgres import members
from controlplane.store.scope import Job, ProjectScope

_reported: dict[tuple[Home, str], tuple[str | None, float]] = {}


def report(scope: ProjectScope, switched_off: str = "") -> None:
    """One row for each home on each machine. `switched_off` says how, as the person leaves."""
    revision, aside_until = standing = _standing(scope)
    row = {
        "id": machine.home_id(scope.home),
        "host": machine.name(),
        "version": __version__,
        "backlog": outbox.backlog(scope.journal, scope.project.id),
        "last_hook_age": _age(scope, "last_hook"),
        "policy_age": _age(scope, "policy_checked_at"),
        "policy_revision": revision,
        "set_aside_for": aside_until - time.time() if aside_until else None,
        "gaps": [switched_off] if switched_off else _gaps(scope),
    }
    with scope.postgres() as db:
        members.report(db, scope.project.id, row)
    _reported[scope.home, scope.project.id] = standing


def report_change(scope: ProjectScope) -> None:
    """New rules or a pause are reported at once."""
    if _reported.get((scope.home, scope.project.id)) != _standing(scope):
        report(scope)


def notice_team(scope: ProjectScope) -> None:
    """Somebody who works alone is told once that the repository has a team, also after a pull."""
    project, key = scope.project, f"not-joined-{scope.project.id}"
    if project.database == EMBEDDED and any(map(team_file.names_team, project.clones)):
        if not cache.get(scope.journal, project.id, key):
            faults.record(scope.home, key, f"{project.name}: {team_file.NOT_JOINED}", team_file.HOW_TO_JOIN)
            cache.put(scope.journal, project.id, key, True)
    else:
        forget_team_notice(scope.home, project.id)


def forget_team_notice(home: Home, project: str) -> None:
    faults.clear(home, f"not-joined-{project}")


def _standing(scope: ProjectScope) -> tuple[str | None, float]:
    seen = lost.last_seen(scope)
    ends = (each.until for each in overrides.waivers(scope.home) if each.project == scope.project.id)
    return seen.id if seen else None, max(ends, default=0.0)


def _gaps(scope: ProjectScope) -> list[str]:
    """Of each client on this machine, the first reason for which it would not run the hooks."""
    root = next(iter(scope.project.clones), None)
    found = {
        name: installation.problems(name, scope.home, root, tools=False) for name in installation.detected()
    }
    gaps = [redact(problems[0][0]) for problems in found.values() if problems]
    return gaps if found else ["No client has the hooks."]


def _age(scope: ProjectScope, name: str) -> float | None:
    then = cache.get(scope.journal, scope.project.id, name)
    return None if then is None else max(time.time() - then, 0.0)


JOBS: tuple[Job, ...] = (
    Job("machine report", "sync", 30, report, on_flush=True),
    Job("machine changes", "sync", 2, report_change),
    Job("team file", "local", 60, notice_team),
)
