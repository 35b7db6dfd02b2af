"""Rules on paths, as orders make and lift them.

They are in order, as in .gitignore: a pattern that starts with `!` is an exception to those before it.
"""

from __future__ import annotations

from collections.abc import Sequence

from controlplane.core.conduct import TESTS, Act
from controlplane.core.tasks import Mode, TaskRule
from controlplane.language.orders import DELETE, READ, REWORK, WHATEVER, Order
from controlplane.language.paths import Target
from controlplane.language.words import rx

_MODES = {READ: Mode.NO_ACCESS, Act.EDIT: Mode.READ_ONLY, DELETE: Mode.NO_DELETE}
_WRITE = {Mode.NO_ACCESS, Mode.READ_ONLY, Mode.ADD_ONLY}
_LIFTED_BY = {
    READ: {Mode.NO_ACCESS},
    Act.EDIT: _WRITE,
    REWORK: _WRITE,
    DELETE: set(Mode),
    WHATEVER: set(Mode),
}
_STRENGTH = (Mode.NO_DELETE, Mode.ADD_ONLY, Mode.READ_ONLY, Mode.NO_ACCESS)


def is_on_a_path(order: Order) -> bool:
    return order.action in _MODES and bool(order.objects) and order.objects[0].pattern != TESTS


def forbidden(rules: list[TaskRule], order: Order) -> list[TaskRule]:
    for target in order.objects:
        mode = _MODES[order.action]
        mode = Mode.ADD_ONLY if mode is Mode.READ_ONLY and target.folder and target.existing else mode
        rules = [rule for rule in rules if not (is_exception(rule) and target.covers(target_of(rule)))]
        # Of "don't edit, move or delete it" only the strictest is kept.
        same = [rule for rule in rules if target_of(rule) == _bare(target)]
        if any(
            rule.mode is mode or (rule.words == order.words and _is_stricter(rule.mode, mode))
            for rule in same
        ):
            continue
        rules = [rule for rule in rules if rule not in same or rule.words != order.words]
        rules.append(TaskRule(target.pattern, mode, order.words, target.outside))
    spared = [
        TaskRule(f"!{each.pattern}", _MODES[order.action], order.words, each.outside)
        for each in order.excepted
    ]
    return rules + spared


def _is_stricter(mode: Mode, other: Mode) -> bool:
    return _STRENGTH.index(mode) > _STRENGTH.index(other)


def permitted(rules: list[TaskRule], action: str, targets: Sequence[Target], words: str) -> list[TaskRule]:
    modes = _LIFTED_BY.get(action, set())
    for target in targets:
        lifted = [rule for rule in rules if not is_exception(rule) and rule.mode in modes]
        inside = [rule for rule in lifted if _takes_in(target, target_of(rule))]
        around = [rule for rule in lifted if rule not in inside and target_of(rule).covers(target)]
        rules = [rule for rule in rules if rule not in inside]
        spared = any(is_exception(rule) and target_of(rule) == _bare(target) for rule in rules)
        if around and not (spared and action == READ):
            rules = [rule for rule in rules if target_of(rule) != _bare(target)]
            rules.append(TaskRule(f"!{target.pattern}", around[0].mode, words, target.outside))
            if not spared:
                inside.append(TaskRule(target.pattern, around[0].mode, around[0].words, target.outside))
        if action == READ:  # leave to read is no leave to change
            rules += [TaskRule(rule.pattern, Mode.READ_ONLY, rule.words, rule.outside) for rule in inside]
    return without_idle_exceptions(rules)


def _takes_in(target: Target, other: Target) -> bool:
    return target.covers(other) or (target.pattern == TESTS and is_a_test(other.pattern))


def is_a_test(pattern: str) -> bool:
    return bool(rx(r"(?:^|[/._])(?:tests?|specs?)(?:$|[/._])").search(pattern))


def without_idle_exceptions(rules: list[TaskRule]) -> list[TaskRule]:
    """An exception goes with the last rule that it is an exception to."""
    return [
        rule
        for number, rule in enumerate(rules)
        if not is_exception(rule)
        or any(not is_exception(each) and target_of(each).covers(target_of(rule)) for each in rules[:number])
    ]


def is_exception(rule: TaskRule) -> bool:
    return rule.pattern.startswith("!")


def target_of(rule: TaskRule) -> Target:
    return Target(rule.pattern.removeprefix("!"), rule.outside)


def _bare(target: Target) -> Target:
    return Target(target.pattern, target.outside)
