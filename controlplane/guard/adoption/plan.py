"""How the project's rules differ from its instruction files, and making them agree."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from controlplane.core.conduct import Act, ConductRule
from controlplane.core.errors import ControlplaneError
from controlplane.core.redaction import redact
from controlplane.core.tasks import Mode
from controlplane.core.text import one_line
from controlplane.guard.adoption.files import File
from controlplane.guard.policy import conduct_rules, rules
from controlplane.guard.policy.model import PathRule, Policy
from controlplane.language import document_rules
from controlplane.store.scope import Scope

Rule = PathRule | ConductRule

MAX_WORDS = 300
# A rule on a path has no field for its origin, so its reason begins with it.
_ORIGIN = r"(?i)((?:.*/)?(?:agents|claude)\.md|(?:.*/)?\.claude/rules/.*?\.md):(\d+): (.*)"
_STRENGTH = (Mode.NO_DELETE, Mode.ADD_ONLY, Mode.READ_ONLY, Mode.NO_ACCESS)


class Item(NamedTuple):
    """A sentence, and the rule that it gives, if any."""

    file: str  # empty for an agent's proposal
    line: int
    words: str
    rule: Rule | None = None
    problem: str = ""  # why the rule that it gives cannot be enforced

    @property
    def name(self) -> str:
        if not isinstance(self.rule, PathRule):
            return self.rule.name if self.rule else ""
        return self.rule.label + (
            ", except through the program that makes it" * bool(self.rule.except_commands)
        )


@dataclass
class Plan:
    new: list[Item] = field(default_factory=list)
    in_force: list[Item] = field(default_factory=list)
    gone: list[Item] = field(default_factory=list)  # adopted, and no longer in its file
    advice: list[Item] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def made(scope: Scope, files: Sequence[File], proposed: Iterable[Item] = ()) -> Plan:
    plan, policy = Plan(), rules.in_force(scope)
    plan.problems = [f"{file.name} was not read: {file.problem}." for file in files if file.problem]
    wanted: dict[str, Item] = {}
    for item in (*(item for file in files for item in _items(scope, file)), *proposed):
        if item.rule is None:
            plan.advice.append(item)
        elif item.rule.name not in wanted or _is_stricter(item.rule, wanted[item.rule.name].rule):
            wanted[item.rule.name] = item
    standing: list[Rule] = [*policy.paths, *policy.conduct]
    held = {rule.name: rule for rule in standing}
    for name, item in wanted.items():
        (plan.new if name not in held or _is_replaced(held[name], item) else plan.in_force).append(item)
    unread = {file.name for file in files if file.problem}
    advised = {(item.file, item.words) for item in plan.advice}
    for item in adopted(policy):
        assert item.rule
        # A path that this checkout lacks gives no rule here, though its sentence stands.
        stands = isinstance(item.rule, PathRule) and (item.file, item.words) in advised
        if item.rule.name not in wanted and item.file not in unread and not item.rule.locked and not stands:
            plan.gone.append(item)
    return plan


def adopted(policy: Policy) -> list[Item]:
    found = [Item(rule.file, rule.line, rule.words, rule) for rule in policy.conduct if rule.file]
    origins = ((rule, re.fullmatch(_ORIGIN, rule.reason)) for rule in policy.paths)
    return found + [Item(origin[1], int(origin[2]), origin[3], rule) for rule, origin in origins if origin]


def carry_out(scope: Scope, add: Sequence[Item], remove: Sequence[Item]) -> None:
    """One audited change."""
    dropped = {item.rule.name for item in (*add, *remove) if item.rule}
    paths = [item.rule for item in add if isinstance(item.rule, PathRule)]
    conduct = [item.rule for item in add if isinstance(item.rule, ConductRule)]

    def edit(policy: Policy) -> Policy:
        # These come first, so that an exception in a file opens no rule that a person made.
        kept = [rule for rule in policy.paths if rule.name not in dropped]
        ours = [rule for rule in kept if re.fullmatch(_ORIGIN, rule.reason)]
        others = [rule for rule in kept if rule not in ours]
        return conduct_rules.edited(policy._replace(paths=(*ours, *paths, *others)), conduct, dropped)

    rules.change(scope, edit)


def _items(scope: Scope, file: File) -> Iterable[Item]:
    folder = ConductRule(Act.EDIT, file=file.name).folder
    for finding in document_rules.read(file.text, scope.root, folder):
        item = Item(file.name, file.imported_at or finding.line, _shortened(finding.words))
        try:
            if isinstance(finding.rule, ConductRule):
                located = replace(finding.rule, words=item.words, file=item.file, line=item.line)
                item = item._replace(rule=conduct_rules.stored_form(located))
            elif finding.rule:
                reason = rules.clean_reason(f"{item.file}:{item.line}: {item.words}")
                pattern = rules.stored_pattern(scope, finding.rule.pattern)
                through = ("*",) if finding.by_hand else ()
                item = item._replace(
                    rule=PathRule(pattern, finding.rule.mode, reason, except_commands=through)
                )
        except ControlplaneError as error:
            item = item._replace(problem=str(error))
        yield item


def _shortened(words: str) -> str:
    return one_line(redact(words), MAX_WORDS)


def _is_stricter(rule: Rule, other: Rule | None) -> bool:
    both = isinstance(rule, PathRule) and isinstance(other, PathRule)
    return both and _STRENGTH.index(rule.mode) > _STRENGTH.index(other.mode)  # type: ignore[union-attr]


def _is_replaced(held: Rule, item: Item) -> bool:
    """A rule that a person made or locked is left as it is."""
    if not (isinstance(held, PathRule) and isinstance(item.rule, PathRule)) or held.locked:
        return False
    origin = re.fullmatch(_ORIGIN, held.reason)
    differs = (held.mode, held.except_commands) != (item.rule.mode, item.rule.except_commands)
    return bool(origin and differs and origin[3] != item.words)
