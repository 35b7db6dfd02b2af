"""Plain prohibitions that name a path, and the words that lift them.

The rules are in order, as in .gitignore: a pattern that starts with `!` is an exception to those before it.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from controlplane.core.tasks import Mode, TaskRule
from controlplane.language.instructions.speech import own_sentences
from controlplane.language.instructions.words import respelt, rx

if TYPE_CHECKING:
    from controlplane.language.prohibitions.forbidding import Forbid
    from controlplane.language.prohibitions.lifting import Permit
    from controlplane.language.prohibitions.paths import Target

MAX_RULES = 100  # for one task

_MAY_FORBID = (
    r"\b(?:not?|never|neither|nothing|without|avoid|refrain|stop|quit|leav(?:e|ing)"
    r"|left|keep(?:ing)?|kept|stays?|remains?|steer|hands|off|frozen"
    r"|only|treat|consider|sacred|untouchable|bounds|zero|anything"
    r"|whatever|any|forbid(?:den)?|prohibited|banned|cannot"
    r"|except|exclude|scope|locked|protected|readonly|rejected|un(?:touched|changed|modified)"
    r"|(?:do|does|did|must|should|ca|wo|is|are)n'?t)\b"
)
_LIFTED_BY = {
    "read": {Mode.NO_ACCESS},
    "write": {Mode.NO_ACCESS, Mode.READ_ONLY, Mode.ADD_ONLY},
    "delete": set(Mode),
}


def apply(
    prompt: str, standing: tuple[TaskRule, ...], root: str, cwd: str, *, just_made: bool = False
) -> tuple[TaskRule, ...]:
    """The rules that stand after a person typed this prompt. `just_made`: the prompt before it made one."""
    if not standing and not rx(_MAY_FORBID).search(respelt(prompt.replace("\u2019", "'"))):
        return standing
    from controlplane.language.prohibitions.forbidding import Forbid, forbids
    from controlplane.language.prohibitions.lifting import permits, releases
    from controlplane.language.prohibitions.paths import Repository
    from controlplane.language.prohibitions.reading import Reader

    repository = Repository(root, os.path.realpath(cwd))
    sentences = own_sentences(prompt)
    readings = ["", *(sentence.reading for sentence in sentences), ""]
    rules = list(standing)
    last: Forbid | Permit | None = None  # what the words just before said
    for number, sentence in enumerate(sentences):
        before, last = last, None
        if not sentence.sure or not (rules or rx(_MAY_FORBID).search(sentence.reading)):
            continue
        reader = Reader(repository, sentence.reading, readings[number], readings[number + 2])
        done = 0
        for at in reader.clauses():
            if at < done:
                continue
            found: tuple[Forbid | Permit, int] | None
            found = forbids(reader, at) or (permits(reader, at) if rules else None)
            if not found and (said := last or before) and (more := reader.likewise(at)):
                found = said._replace(targets=[target for target, _ in more]), more[-1][1]
            if not found:
                continue
            last, done = found
            if isinstance(last, Forbid):
                rules, just_made = _forbidden(rules, last, sentence.words), True
            elif just_made or not last.of_last_words:
                rules = _permitted(rules, last, sentence.words)
        if rules and not last and (last := releases(reader)):
            rules = _permitted(rules, last, sentence.words)
    return tuple(rules)


def _forbidden(rules: list[TaskRule], said: Forbid, words: str) -> list[TaskRule]:
    for target in said.targets:
        rules = [rule for rule in rules if not (_is_exception(rule) and target.covers(_target(rule)))]
        known = any((_target(rule), rule.mode) == (_bare(target), said.mode) for rule in rules)
        if not known and len(rules) < MAX_RULES:
            rules.append(TaskRule(target.pattern, said.mode, words, target.outside))
    return rules + [TaskRule(f"!{each.pattern}", said.mode, words, each.outside) for each in said.but]


def _permitted(rules: list[TaskRule], said: Permit, words: str) -> list[TaskRule]:
    modes = _LIFTED_BY[said.action]
    forbidding = [rule for rule in rules if not _is_exception(rule)]
    meant = [rule for rule in forbidding if said.everything or rule.words == forbidding[-1].words]
    meant = [rule for rule in meant if not said.awaited or rx(r"\b(?:until|till)\b").search(rule.words)]
    for target in said.targets or [_target(rule) for rule in meant]:
        lifted = [rule for rule in rules if not _is_exception(rule) and rule.mode in modes]
        inside = [rule for rule in lifted if target.covers(_target(rule))]
        around = [rule for rule in lifted if rule not in inside and _target(rule).covers(target)]
        rules = [rule for rule in rules if rule not in inside]
        spared = any(_is_exception(rule) and _target(rule) == _bare(target) for rule in rules)
        if around and not (spared and said.action == "read"):
            rules = [rule for rule in rules if _target(rule) != _bare(target)]
            rules.append(TaskRule(f"!{target.pattern}", around[0].mode, words, target.outside))
            inside += (
                [] if spared else [TaskRule(target.pattern, around[0].mode, around[0].words, target.outside)]
            )
        if said.action == "read":  # leave to read is no leave to change
            rules += [TaskRule(rule.pattern, Mode.READ_ONLY, rule.words, rule.outside) for rule in inside]
    return without_idle_exceptions(rules)


def without_idle_exceptions(rules: list[TaskRule]) -> list[TaskRule]:
    """An exception goes with the last rule that it is an exception to."""
    return [
        rule
        for number, rule in enumerate(rules)
        if not _is_exception(rule)
        or any(not _is_exception(each) and _target(each).covers(_target(rule)) for each in rules[:number])
    ]


def _is_exception(rule: TaskRule) -> bool:
    return rule.pattern.startswith("!")


def _target(rule: TaskRule) -> Target:
    from controlplane.language.prohibitions.paths import Target

    return Target(rule.pattern.removeprefix("!"), rule.outside)


def _bare(target: Target) -> Target:
    return target._replace(folder=False, inside=False, existing=False)
