"""The rules that were typed in chat, for every task at once, and the verdicts that depend on them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from controlplane.continuity import tasks
from controlplane.continuity.state import Rule, is_exception, rule_name, united
from controlplane.core.tasks import TaskContext, task_conduct, task_rules
from controlplane.guard.verdict import explain
from controlplane.store.journal import streams
from controlplane.store.journal import tasks as known_tasks
from controlplane.store.journal.tasks import Task
from controlplane.store.scope import Scope
from controlplane.vault.snapshots.hooks import foresee

MAX_TRIED = 20  # verdicts for one command, each under another task's rules


class Ruled(NamedTuple):
    task: Task
    rules: list[Rule]
    asked: tuple[str, ...]  # by the latest prompt, if that was on this machine

    @property
    def context(self) -> TaskContext:
        task, rules = self.task, self.rules
        return TaskContext(task.id, task.title, task_rules(rules), task_conduct(rules), self.asked)


def in_force(scope: Scope) -> list[Ruled]:
    """Everybody's tasks that are open or still have a session here, the latest first. Needs no Postgres."""
    tasks.take_in_sightings(scope)
    found = (of(scope, task) for task in known_tasks.with_rules(scope.journal, scope.project.id))
    return [each for each in found if each.rules]


def of(scope: Scope, task: Task) -> Ruled:
    sessions = streams.of_task(scope.journal, scope.project.id, task.id)
    rules = united(task.rules, tasks.conduct_elsewhere(scope, task), *(each.rules for each in sessions))
    return Ruled(task, rules, tuple(sessions[0].asked if sessions else ()))


def cited(rule: Rule) -> str:
    """The name that refusals and waivers give it."""
    absolute = rule["outside"] and rule["pattern"].startswith("/")
    return f"chat: {'/' * absolute}{rule['pattern']}"


def speakers(scope: Scope, ruled: Ruled) -> list[str]:
    """Who said each of its rules. After a handoff that need not be who has the task."""
    said = tasks.state_of(scope, ruled.task).instructions
    sentences = (" ".join(rule["words"].split()) for rule in ruled.rules)
    return [
        next((each["by"] for each in said if words in each["text"] or each["text"] in words), "")
        or ruled.task.person
        for words in sentences
    ]


def verdict(
    scope: Scope, command: str, cwd: str, env: Mapping[str, str], chosen: Ruled | None = None
) -> dict[str, Any]:
    """That of `explain`, under the chosen task's rules.

    With none chosen, `stopped_in` has the tasks whose own rules would stop what is otherwise not denied,
    and `untried` counts those that have such a rule too, but were too many to try.
    """
    found = explain.explain(scope.home, scope, command, cwd, env, chosen and chosen.context, foresee)
    found.update(stopped_in=[], untried=0)
    if chosen or found["verdict"] == "deny" or not (ruled := in_force(scope)):
        return found

    def broken(context: TaskContext) -> set[str]:
        findings = explain.explain(scope.home, scope, command, cwd, env, context)["findings"]
        return {each["rule"] for each in findings if each["state"] == "on"}

    suspects = broken(_strictest(ruled))
    tried: dict[object, set[str]] = {}
    for each in ruled:
        if suspects.isdisjoint(map(cited, each.rules)):
            continue
        gated = any(rule.requires for rule in each.context.conduct)  # a check has passed for one task only
        key = (*((rule["pattern"], rule["mode"]) for rule in each.rules), each.asked, gated and each.task.id)
        if key not in tried and len(tried) < MAX_TRIED:
            tried[key] = broken(each.context)
        found["untried"] += key not in tried
        if names := [rule_name(rule) for rule in each.rules if cited(rule) in tried.get(key, ())]:
            task = each.task
            found["stopped_in"].append(
                {"id": task.id, "title": task.title, "person": task.person, "rules": names}
            )
    return found


def _strictest(ruled: Sequence[Ruled]) -> TaskContext:
    """Every task's rules and nobody's exceptions. What passes here passes in each of them."""
    rules = united([rule for each in ruled for rule in each.rules if not is_exception(rule)])
    return TaskContext(rules=task_rules(rules), conduct=task_conduct(rules))
