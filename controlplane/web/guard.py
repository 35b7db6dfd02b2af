"""Rules, what the vault covers, the audit trail, and the verdict on a typed command. It changes nothing."""

from __future__ import annotations

from contextlib import suppress
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Response
from pydantic import BaseModel, Field

from controlplane.admin import chat_rules, enforcement
from controlplane.continuity import tasks
from controlplane.core.errors import ControlplaneError
from controlplane.guard import audit
from controlplane.guard.adoption import plan
from controlplane.guard.audit import Kind
from controlplane.guard.policy import refreshing, rules
from controlplane.guard.verdict import overrides
from controlplane.store.journal import tasks as known_tasks
from controlplane.store.scope import Scope
from controlplane.vault import coverage
from controlplane.web.remedies import Remedies
from controlplane.web.visits import PAGE_ROWS, Visit, Visiting

router = APIRouter(prefix="/guard")

RULES_SHOWN, TASKS_SHOWN = 20, 10

View = Literal["refusals", "rules", "deletions"]
VIEWS: dict[View, tuple[str, tuple[Kind, ...]]] = {
    "refusals": (
        "Refusals and overrides",
        tuple(kind for kind in Kind if kind not in (Kind.POLICY, Kind.DELETED)),
    ),
    "rules": ("Rule changes", (Kind.POLICY,)),
    "deletions": ("Deletions", (Kind.DELETED,)),
}


class Place(BaseModel):
    """Where the reader is in each of the page's lists."""

    q: str = Field(default="", max_length=200)
    rules: int = Field(default=1, ge=1)
    chat: int = Field(default=1, ge=1)
    view: View = "refusals"
    until: float = Field(default=audit.END_OF_TIME, ge=0, le=audit.END_OF_TIME)

    def link(self, **changes: object) -> str:
        """A change to None goes back to the start."""
        wanted = self.model_dump(exclude_defaults=True) | changes
        return f"/guard?{urlencode({name: value for name, value in wanted.items() if value})}"

    def finds(self, *texts: str) -> bool:
        return all(word in " ".join(texts).casefold() for word in self.q.casefold().split())


@router.get("")
def guard(visit: Visiting, place: Annotated[Place, Query()]) -> Response:
    return _page(visit, place)


@router.post("")
def check(
    visit: Visiting, command: Annotated[str, Form()] = "", task: Annotated[str, Form()] = ""
) -> Response:
    """A form and not a query, which would leave the command in the browser's history."""
    return _page(visit, Place(), command.replace("\r\n", "\n"), task)


def _page(visit: Visit, place: Place, command: str = "", task: str = "") -> Response:
    scope = visit.scope
    trail = audit.trail(scope, kind=VIEWS[place.view][1], until=place.until, limit=PAGE_ROWS + 1)
    edge = [entry["at"] for entry in trail.entries[PAGE_ROWS - 1 :]]
    remedies = Remedies(scope, online=trail.complete)
    if trail.complete and not visit.polling:  # the worker, which keeps both fresh, may be asleep
        with suppress(ControlplaneError):
            refreshing.refresh(scope)
            tasks.refresh(scope)
    hooks, ruled = enforcement.of(scope.home, scope.root), chat_rules.in_force(scope)
    listed = enforcement.listing(scope.home, scope, hooks)
    return visit.page(
        "guard",
        command=command,
        chosen=task,
        verdict=_verdict(visit, command, task, listed, remedies) if command.strip() else None,
        hooks=hooks,
        rules=_paged(_rules(scope, listed, place), place.rules, RULES_SHOWN),
        builtins=[rule for rule in listed if rule["kind"] == "builtin"],
        ruled=ruled,
        chat=_chat(scope, ruled, place),
        remedies=remedies,
        waivers=overrides.lines(scope.home, scope.project.id),
        coverage=None if visit.polling else coverage.report(scope),
        trail=trail,
        older=sum(edge) / 2 if edge[1:] else None,  # between two rows, so that no rounding loses one
        views=VIEWS,
        place=place,
        page_rows=PAGE_ROWS,
    )


def _verdict(
    visit: Visit, command: str, task: str, listed: list[dict[str, Any]], remedies: Remedies
) -> dict[str, Any]:
    scope = visit.scope
    known = known_tasks.get(scope.journal, scope.project.id, task)
    if task and not known:
        raise ControlplaneError("This machine does not know that task. Choose another.")
    chosen = chat_rules.of(scope, known) if known else None
    found = chat_rules.verdict(scope, command, scope.root, visit.env, chosen)
    for effect in found["effects"]:
        effect["path"] = audit.relative(effect["path"], scope.root)
    lifts = {enforcement.cited(rule): remedies.rule(rule) for rule in listed}
    if chosen:
        lifts |= {
            chat_rules.cited(rule): remedies.chat_rule(rule, vars(chosen.task)) for rule in chosen.rules
        }
    return found | {"task": known, "lifts": lifts}


def _rules(scope: Scope, listed: list[dict[str, Any]], place: Place) -> list[dict[str, Any]]:
    """All but the built-in ones. An adopted one has its `origin`: the file, the line and the words."""
    origins = {item.rule.name: item for item in plan.adopted(rules.in_force(scope)) if item.rule}
    return [
        rule | {"origin": origins.get(enforcement.cited(rule))}
        for rule in listed
        if rule["kind"] != "builtin" and place.finds(rule["pattern"], rule["reason"], rule["detail"])
    ]


def _chat(scope: Scope, ruled: list[chat_rules.Ruled], place: Place) -> dict[str, Any]:
    def texts(each: chat_rules.Ruled) -> list[str]:
        said = (f"{rule['pattern']} {rule['words']}" for rule in each.rules)
        return [each.task.id, each.task.title, each.task.person, *said]

    page = _paged([each for each in ruled if place.finds(*texts(each))], place.chat, TASKS_SHOWN)
    page["rows"] = [
        (vars(each.task), list(zip(each.rules, chat_rules.speakers(scope, each), strict=True)))
        for each in page["rows"]
    ]
    return page


def _paged(rows: list[Any], number: int, size: int) -> dict[str, Any]:
    """Past the end, as after a rule was lifted, it is the last page."""
    start = min(number - 1, max(len(rows) - 1, 0) // size) * size
    return {"rows": rows[start : start + size], "number": start // size + 1, "start": start, "all": len(rows)}
