"""Rules of conduct, as orders make and lift them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from controlplane.core.conduct import DEFAULT_BRANCH, IMPLIED, MANAGERS, TESTS, Act, ConductRule, validate
from controlplane.core.errors import ControlplaneError
from controlplane.language.grammar.predicates import ENV_SAMPLES
from controlplane.language.orders import DELETE, REWORK, WHATEVER, Condition, Order
from controlplane.language.path_rules import is_a_test
from controlplane.language.paths import Target
from controlplane.language.words import rx

CHANGING = (Act.EDIT, REWORK, DELETE, WHATEVER)
_ACTS = frozenset(Act)
_STEPS = (Act.COMMIT, Act.PUSH, Act.OPEN_PR, Act.MERGE_PR, Act.MIGRATE, Act.DEPLOY, Act.PUBLISH)


def made(order: Order) -> ConductRule | None:
    if order.action not in _ACTS or any(each.outside for each in (*order.objects, *order.excepted)):
        return None
    if _patterns(order.objects) == (".env*",):
        order = order._replace(excepted=order.excepted or ENV_SAMPLES)
    rule = ConductRule(
        Act(order.action),
        order.branches,
        _patterns(order.objects),
        _patterns(order.excepted),
        order.requires,
        unless_asked=order.condition is Condition.UNLESS_ASKED,
        words=order.words[:1000],
    )
    # Who says "never `--force`, use `--force-with-lease`" does not forbid every forced push.
    if rule.action is Act.FORCE_PUSH and rx(
        r"\b(?:use|prefer|only|instead)\b(?:(?!--force\b[^-]).)*--force-with-lease"
    ).search(rx(r"^.*?force\b(?!-w)").sub("", order.words)):
        rule = replace(rule, action=Act.RUN, branches=(), targets=("git push --force", "git push -f"))
    try:
        return validate(rule)
    except ControlplaneError:
        return None


def added(rules: list[ConductRule], rule: ConductRule) -> list[ConductRule]:
    """A new scope takes the place of the last one."""
    return [
        *(each for each in rules if each.name != rule.name and not (is_scope(each) and is_scope(rule))),
        rule,
    ]


def forbids_choice(rule: ConductRule, order: Order) -> bool:
    """Whether an order to use one package manager names one that the rule forbids."""
    chosen = set(_patterns(order.excepted))
    rivals = {name for family in MANAGERS if set(family) & set(rule.excepted) for name in family}
    barred = set(rule.targets or rivals) - set(rule.excepted)
    return rule.action is order.action is Act.USE_MANAGER and bool(chosen & barred)


def is_scope(rule: ConductRule) -> bool:
    """Whether it forbids changing anything, or anything but some paths."""
    return rule.action is Act.EDIT and not (rule.targets or rule.branches or rule.unless_asked)


def is_a_pause(rule: ConductRule) -> bool:
    """Whether it forbids the work itself, and so lasts only until a change is wanted."""
    return is_scope(rule) and (set(rule.excepted) <= {"*.md"} or waits(rule))


def waits(rule: ConductRule) -> bool:
    """Whether it was meant to last until the person gives the word."""
    until = (
        r"\b(?:yet|until|till|wait|hold off|(?:i|we)(?:'ll| will| want to| need to|'d like to)? \w+.* first"
        r"|before (?:i|we))\b"
    )
    return not rule.requires and bool(rx(until).search(rule.words))


def may_be_next(rule: ConductRule) -> bool:
    """Whether a bare go-ahead, just after the rule was made, is about it."""
    is_a_step = rule.action in _STEPS and not (rule.branches or rule.targets or rule.unless_asked)
    is_lasting = rx(r"\b(?:n?ever|always|from now|myself|again|any ?more|stop|i'?ll)\b").search(rule.words)
    is_put_off = rx(r"\b(?:review|check|look|for now|right now)").search(rule.words)
    return not rule.requires and bool(is_put_off or (is_a_step and not is_lasting))


def permitted(rules: Iterable[ConductRule], order: Order) -> list[ConductRule]:
    return [kept for rule in rules if (kept := _after(rule, order))]


def _after(rule: ConductRule, order: Order) -> ConductRule | None:
    named = _patterns(order.objects)
    if rule.action is Act.EDIT and not rule.branches:
        return _after_a_change(rule, order.objects) if order.action in CHANGING and named else rule
    if rule.requires:
        return rule
    if rule.action is order.action is Act.RUN and any(rx("test").search(each) for each in named):
        named += (TESTS,)
    if rule.action is Act.USE_MANAGER and order.action in (Act.USE_MANAGER, Act.RUN):
        programs = tuple(each.split()[0] for each in named)
        if rule.targets:
            return _without(rule, programs)
        is_rival = order.action == Act.USE_MANAGER and not set(programs) <= set(rule.excepted)
        return None if is_rival else rule
    if order.action == WHATEVER:
        return _without(rule, named) if rule.targets else rule
    if order.action == Act.PUSH and rule.action in (Act.DEPLOY, Act.PUBLISH):
        # "Ship it" may mean a push alone, so it ends no rule that was meant to last.
        ships = rx(r"(?<!t )\bship(?: (?:it|this|that)\b|\W*$)").search(order.words) and (
            waits(rule) or may_be_next(rule)
        )
        return None if ships else rule
    implied = rule.action in IMPLIED.get(order.action, ())
    if rule.action != order.action and not implied:
        return rule
    if (
        (rule.branches or rule.action is Act.DEPLOY)
        and not (implied or named or order.branches)
        and waits(rule)
    ):
        return None  # "don't deploy to production yet", and then "now deploy"
    if rule.targets:
        return _without(
            rule, [each for each in rule.targets if any(_is_same(each, other) for other in named)]
        )
    if rule.branches:
        asked = {*order.branches, *([DEFAULT_BRANCH] if {"main", "master"} & set(order.branches) else [])}
        left = tuple(each for each in rule.branches if each not in asked)
        return replace(rule, branches=left) if left else None
    return None


def _is_same(target: str, named: str) -> bool:
    return f"{named.lstrip('/')} ".startswith(f"{target.lstrip('/').rstrip('*')} ")


def _after_a_change(rule: ConductRule, targets: Sequence[Target]) -> ConductRule | None:
    """What is to be changed becomes an exception, unless it is all that the rule was about."""
    if rule.targets:
        inside = [each for each in rule.targets if any(target.covers(Target(each)) for target in targets)]
        if TESTS in rule.targets and any(
            rx(r"/(?:tests?|specs?)").fullmatch(each.pattern) for each in targets
        ):
            inside.append(TESTS)
        if inside:
            return _without(rule, inside)
        targets = [target for target in targets if any(_holds(each, target) for each in rule.targets)]
    new = [
        each for each in targets if not each.outside and not any(_holds(old, each) for old in rule.excepted)
    ]
    return replace(rule, excepted=(*rule.excepted, *_patterns(new)))


def _holds(pattern: str, target: Target) -> bool:
    return Target(pattern).covers(target) or (pattern == TESTS and is_a_test(target.pattern))


def _without(rule: ConductRule, targets: Sequence[str]) -> ConductRule | None:
    left = tuple(each for each in rule.targets if each not in targets)
    return replace(rule, targets=left) if left else None


def _patterns(targets: Iterable[Target]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.pattern for each in targets))
