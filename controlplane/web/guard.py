"""Rules, what the vault covers, the audit trail, and the verdict on a typed command. It changes nothing."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Response

from controlplane.guard import audit
from controlplane.guard.audit import Kind
from controlplane.guard.policy import rules
from controlplane.guard.policy.model import ON
from controlplane.guard.verdict import explain, overrides
from controlplane.store.scope import Scope
from controlplane.vault import coverage
from controlplane.vault.snapshots.hooks import foresee
from controlplane.web.visits import PAGE_ROWS, Visit, Visiting

router = APIRouter(prefix="/guard")

View = Literal["refusals", "rules", "deletions"]
VIEWS: dict[View, tuple[str, tuple[Kind, ...]]] = {
    "refusals": (
        "Refusals and overrides",
        tuple(kind for kind in Kind if kind not in (Kind.POLICY, Kind.DELETED)),
    ),
    "rules": ("Rule changes", (Kind.POLICY,)),
    "deletions": ("Deletions", (Kind.DELETED,)),
}


@router.get("")
def guard(visit: Visiting, view: View = "refusals") -> Response:
    return _page(visit, view)


@router.post("")
def check(visit: Visiting, command: Annotated[str, Form()] = "") -> Response:
    """A form and not a query, which would leave the command in the browser's history."""
    scope, command = visit.scope, command.replace("\r\n", "\n")
    if not command.strip():
        return _page(visit, "refusals")
    verdict = explain.explain(scope.home, scope, command, scope.root, visit.env, uncopied=foresee)
    for effect in verdict["effects"]:
        effect["path"] = audit.relative(effect["path"], scope.root)
    return _page(visit, "refusals", command, verdict)


def _page(visit: Visit, view: View, command: str = "", verdict: dict[str, Any] | None = None) -> Response:
    scope = visit.scope
    return visit.page(
        "guard",
        command=command,
        verdict=verdict,
        rules=_rules(scope),
        waivers=overrides.lines(scope.home, scope.project.id),
        coverage=None if visit.polling else coverage.report(scope),
        trail=_trail(scope, VIEWS[view][1]),
        views=VIEWS,
        view=view,
        page_rows=PAGE_ROWS,
    )


def _rules(scope: Scope) -> list[dict[str, Any]]:
    rows, waivers = rules.listing(scope.home, scope), overrides.waivers(scope.home)
    for row in rows:
        if row["state"] == ON and overrides.is_waived(waivers, scope.project.id, row["pattern"]):
            row["state"] = "set aside"
    return rows


def _trail(scope: Scope, kinds: tuple[Kind, ...]) -> audit.Trail:
    """Kind by kind, so that everyday deletions cannot crowd the refusals out."""
    entries = []
    for kind in kinds:
        found = audit.trail(scope, kind=kind, limit=PAGE_ROWS)
        if not found.complete:
            here = audit.trail(scope, limit=audit.MAX_HELD).entries
            return audit.Trail([row for row in here if row["kind"] in kinds][:PAGE_ROWS], complete=False)
        entries += found.entries
    return audit.Trail(sorted(entries, key=lambda row: -row["at"])[:PAGE_ROWS], complete=True)
