"""The rules that an instruction file gives, and the sentences that stay advice."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from controlplane.core.conduct import MANAGERS, Act, ConductRule
from controlplane.core.scratch import scratch_part
from controlplane.core.tasks import TaskRule
from controlplane.language import conduct_rules, documents, grammar, path_rules
from controlplane.language.orders import Condition, Order, Polarity, Reference
from controlplane.language.paths import Repository, Target
from controlplane.language.words import rx

_INSTRUCTS = (
    r"\b(?:never|always|don'?t|do not|must|avoid|forbidden|prohibited|not allowed)\b|^(?:no|only|ask) "
)
_GENERATED = r"\b(?:\w*-?generat\w+|codegen|build (?:output|artifact)s?|compiled|lock ?files?|managed by)\b"
# "A tiny parser. No external dependencies." tells what the project is.
_BOASTS = (
    r"\W*(?:an?|it's|[\w`*-]+(?: \w+)? is an?) (?!.*\b(?:must|never|not|keep|allowed|add\w*)\b).*"
    r"\b(?:no|zero) (?!new|more|extra)[\w -]*dep"
)
_LOCK_FILE = r"[.-]lock(?:b|\.json|\.yaml)?$|/go\.sum$"


class Finding(NamedTuple):
    line: int
    words: str
    rule: TaskRule | ConductRule | None = None  # None for advice
    by_hand: bool = False  # the rule is on a path that programs may still write


def read(text: str, root: str, folder: str = "") -> list[Finding]:
    """`folder`: the one that the file speaks for, from the root."""
    repository = Repository(root, f"{root}/{folder}".rstrip("/"), confined=True)
    # A file that its front matter limits to some paths has no rule that holds for a whole folder.
    limited = rx(r"\A---\r?\n(?:(?!---).*\n){0,50}?(?:paths|globs|applyTo):").match(text)
    found: list[Finding] = []
    for passage in documents.passages(text):
        orders = [] if limited else grammar.orders(passage.said, repository, lifting=False)
        whole = " ".join(each.words for each in passage.said)
        rules = [
            Finding(passage.line, order.words, rule, by_hand)
            for order in orders
            if order.polarity is Polarity.FORBID
            for rule, by_hand in _rules(order, whole, folder)
        ]
        ruled = {each.words for each in rules}
        found += rules + [
            Finding(passage.line, each.words)
            for number, each in enumerate(passage.said)
            if each.words not in ruled
            and (rx(_INSTRUCTS).search(each.reading) or (passage.ordering and not number))
        ]
    found = [each if _agrees(each.rule, found) else each._replace(rule=None) for each in found]
    ruled_at = {(each.line, each.words) for each in found if each.rule}
    return list(dict.fromkeys(each for each in found if each.rule or (each.line, each.words) not in ruled_at))


def _rules(order: Order, passage: str, folder: str) -> Iterator[tuple[TaskRule | ConductRule, bool]]:
    if order.reference is not Reference.ANYTHING or any(each.outside for each in order.objects):
        return
    if order.action == Act.ADD_DEPENDENCY and rx(_BOASTS).match(passage):
        return
    if (
        path_rules.is_on_a_path(order)
        and order.condition is not Condition.UNLESS_ASKED
        and not order.branches
    ):
        objects = tuple(_within(folder, each) for each in order.objects)
        for rule in path_rules.forbidden([], order._replace(objects=objects)):
            made = (
                rx(_GENERATED).search(passage)
                or rx(_LOCK_FILE).search(rule.pattern)
                or scratch_part(f"{rule.pattern.strip('/')}/x")
            )
            by_hand = order.action == Act.EDIT and (order.condition is Condition.BY_HAND or bool(made))
            yield rule, by_hand and not path_rules.is_exception(rule)
    # No project means "change nothing" for good.
    elif (conduct := conduct_rules.made(order)) and not conduct_rules.is_a_pause(conduct):
        yield conduct, False


def _within(folder: str, target: Target) -> Target:
    anywhere = folder and not target.pattern.startswith("/")
    return target._replace(pattern=f"/{folder}/**/{target.pattern}") if anywhere else target


def _agrees(rule: TaskRule | ConductRule | None, found: list[Finding]) -> bool:
    """Not if the file also says it more mildly, or names another package manager for another part."""
    if not isinstance(rule, ConductRule):
        return True
    others = [
        each.rule for each in found if isinstance(each.rule, ConductRule) and each.rule.action is rule.action
    ]
    if not rule.unless_asked and replace(rule, unless_asked=True).name in {each.name for each in others}:
        return False
    if rule.action is not Act.USE_MANAGER:
        return True
    chosen = {name for each in others for name in each.excepted}
    family = {name for each in MANAGERS if set(each) & set(rule.excepted) for name in each}
    return chosen.isdisjoint(rule.targets) and chosen & family <= set(rule.excepted)
