"""Rules that an agent proposed for the project. They wait on this machine for a person."""

from __future__ import annotations

from typing import Any

from controlplane.core.conduct import ConductRule
from controlplane.core.errors import ControlplaneError
from controlplane.core.tasks import Mode
from controlplane.guard.adoption.plan import Item, Rule
from controlplane.guard.policy.model import PathRule
from controlplane.store.journal import cache
from controlplane.store.scope import Scope

MAX_WAITING = 50
_NAME = "adoption.proposed"


def add(scope: Scope, rule: Rule) -> None:
    with scope.journal.transaction():
        others = [item.rule for item in waiting(scope) if item.rule and item.rule.name != rule.name]
        if len(others) >= MAX_WAITING:
            raise ControlplaneError(
                f"{MAX_WAITING} proposals are waiting already. Ask the user to run `controlplane adopt`."
            )
        cache.put(scope.journal, scope.project.id, _NAME, [_stored(each) for each in (*others, rule)])


def waiting(scope: Scope) -> list[Item]:
    stored = cache.get(scope.journal, scope.project.id, _NAME, [])
    rules: list[Rule] = [
        ConductRule.from_json(each)
        if "action" in each
        else PathRule(each["pattern"], Mode(each["mode"]), each["words"])
        for each in stored
    ]
    return [Item("", 0, rule.reason, rule) for rule in rules]


def clear(scope: Scope) -> None:
    cache.drop(scope.journal, scope.project.id, _NAME)


def _stored(rule: Rule) -> dict[str, Any]:
    if isinstance(rule, ConductRule):
        return rule.to_json()
    return {"pattern": rule.pattern, "mode": rule.mode, "words": rule.reason}
