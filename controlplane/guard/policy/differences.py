"""Rules, and changes to them, in words."""

from __future__ import annotations

from typing import NamedTuple

from controlplane.guard.policy.model import BUILTINS, PathRule, Policy, Rule


class Change(NamedTuple):
    rule: str
    before: str | None  # None when the rule is new
    after: str | None  # None when it is removed

    def __str__(self) -> str:
        if self.before is None or self.after is None:
            return f"+ {self.after}" if self.before is None else f"- {self.before}"
        return f"~ {self.after}  (was {self.before})"


def describe(rule: Rule) -> str:
    states = (("warn only", rule.warn), ("asks", rule.ask), ("locked", rule.locked))
    marks = [*filter(None, [exceptions(rule)]), *(mark for mark, given in states if given)]
    label = ", ".join([rule.label[:-1], *marks]) + ")"
    return f"{label}: {rule.reason}" if rule.reason else label


def exceptions(rule: Rule) -> str:
    through = rule.except_commands if isinstance(rule, PathRule) else ()
    shown = ["a program that generates it" if each == "*" else f"`{each}`" for each in through]
    return f"except through {' or '.join(shown)}" if through else ""


def difference(before: Policy, after: Policy) -> list[Change]:
    old, new = _described(before), _described(after)
    changes = [
        Change(key[1], old.get(key), new.get(key)) for key in {**old, **new} if old.get(key) != new.get(key)
    ]
    if not changes and before.paths != after.paths:
        return [Change("order", "the same rules in another order", "the order of the path rules")]
    return changes


def _described(policy: Policy) -> dict[tuple[str, str], str]:
    return {
        **{("path", rule.pattern): describe(rule) for rule in policy.paths},
        **{("command", rule.command): describe(rule) for rule in policy.commands},
        **{("conduct", rule.name): describe(rule) for rule in policy.conduct},
        **{("builtin", name): f"{name} (built-in, {policy.state(name)})" for name in BUILTINS},
    }
