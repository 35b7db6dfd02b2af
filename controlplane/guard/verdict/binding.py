"""The rules of conduct that bind a call: whose each one is, and how it is found and cited."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from controlplane.core import scratch
from controlplane.core.conduct import IMPLIED, TESTS, Act, ConductRule
from controlplane.core.neutral import quoted, with_reason
from controlplane.guard.policy import patterns, spellings
from controlplane.guard.policy.model import PathRule
from controlplane.guard.policy.zones import Zone
from controlplane.guard.verdict.situation import USER_SAID, Finding, Situation

# "Never commit to main" is about what gets there, by any road.
_LANDING = (Act.PUSH, Act.MERGE)
MAX_KEPT = 64


class Book:
    """One owner's rules by what they are about, so that a verdict meets only those that may concern it."""

    def __init__(self, rules: tuple[ConductRule, ...]) -> None:
        self.rules = rules
        self.by_act: dict[Act, list[ConductRule]] = {}
        self.by_program: dict[str, list[ConductRule]] = {}
        for rule in rules:
            if rule.action == Act.RUN:
                for program in {spellings.named(command)[0] for command in rule.targets}:
                    self.by_program.setdefault("*" if re.search(r"[*?\[@]", program) else program, []).append(
                        rule
                    )
                continue
            lands = rule.action == Act.COMMIT and rule.branches and not (rule.targets or rule.requires)
            for act in (rule.action, *(_LANDING if lands else ())):
                self.by_act.setdefault(act, []).append(rule)
        self.acts = frozenset(self.by_act) | ({Act.RUN} if self.by_program else set())
        on_files = (*self.by_act.get(Act.COMMIT, ()), *self.by_act.get(Act.STAGE, ()))
        self.files_matter = any(rule.targets or rule.excepted or rule.folder for rule in on_files)
        self.signs = [(rule, _signs(rule)) for rule in self.by_act.get(Act.EDIT, ())]
        self.checks = list(dict.fromkeys(check for rule in rules for check in rule.requires))


def _signs(rule: ConductRule) -> list[str]:
    """Every path that a rule on edits is about holds one of these texts, in lower case."""
    pieces = (re.split(r"\[.*\]|[^a-z0-9_.-]", each.lower()) for each in _patterns(rule.targets))
    return [max(each, key=len) for each in pieces] or [""]


def _patterns(names: Iterable[str]) -> list[str]:
    return [text for name in names for text in (scratch.TEST_PATTERNS if name == TESTS else (name,))]


class Binding(NamedTuple):
    book: Book
    project: str
    personal: bool = False
    typed: bool = False  # in chat

    def finding(self, rule: ConductRule, what: str, advice: str, root: str, path: str = "") -> Finding:
        name = f"{'chat: ' if self.typed else 'personal: ' if self.personal else ''}{rule.name}"
        if self.typed and rule.words:
            why = f"{USER_SAID}: {quoted(rule.words, 600)}"
        elif rule.file:
            why = f"{rule.file}, line {rule.line}, says: {quoted(rule.words, 600)}"
        else:
            why = with_reason(f"{'Personal rule' if self.personal else 'Rule'}: {rule.name}", rule.words)
        found = Finding(name, what, why, advice, self.project, root, path, personal=self.personal)
        return found._replace(warn=rule.warn, locked=rule.locked, ask=rule.ask)


_books: dict[int, Book] = {}


def bindings(situation: Situation) -> list[Binding]:
    """Those of every project on this machine, the person's own, and the task's."""
    owners = [(situation.policy(project.id).conduct, project.id, False) for project in situation.projects]
    owners.append((situation.personal.conduct, situation.project, True))
    found = [Binding(_book(rules), project, personal) for rules, project, personal in owners if rules]
    typed = situation.task.conduct
    return [Binding(_typed_book(typed), situation.project, typed=True), *found] if typed else found


def _book(rules: tuple[ConductRule, ...]) -> Book:
    """A policy is one object until it changes, and hashing its rules would take longer than the verdict."""
    if (book := _books.get(id(rules))) is None:
        if len(_books) > MAX_KEPT:
            _books.clear()
        book = _books[id(rules)] = Book(rules)
    return book


_typed_book = lru_cache(maxsize=MAX_KEPT)(Book)


def was_asked_for(rule: ConductRule, asked: Iterable[str], subject: str) -> bool:
    """Whether the rule yields to this turn's prompt. `subject` is the branch, the stage or the edited file.

    A rule on some branches, files or commands yields only to a prompt that names the one in question.
    """
    for entry in asked if rule.unless_asked else ():
        act, _, named = entry.partition(" ")
        if rule.action != act and rule.action not in IMPLIED.get(act, ()):
            continue
        if rule.action == Act.RUN:
            is_meant = any(
                each == named or spellings.is_run(each, spellings.named(named)) for each in rule.targets
            )
        elif rule.action == Act.DEPLOY:
            is_meant = named in ("", subject)
        elif rule.action == Act.EDIT and (rule.targets or rule.excepted):
            is_meant = named in rule.targets or bool(named and f"/{named.strip('/')}/" in f"/{subject}/")
        else:
            is_meant = not rule.branches or named in (subject, *rule.branches)
        if is_meant:
            return True
    return False


@lru_cache(maxsize=2048)
def zones_of(root: str, targets: tuple[str, ...], excepted: tuple[str, ...]) -> list[Zone]:
    """The files that a rule is about. With no targets that is all of them."""
    zones, spared = list(_zones(root, targets or ("/**",))), list(_zones(root, excepted))
    for zone in zones:
        zone.exceptions = spared
    return zones


def _zones(root: str, names: Iterable[str]) -> Iterator[Zone]:
    for text in _patterns(names):
        pattern = patterns.parse(text)
        base = "/".join([root, *pattern.literal])
        yield Zone(PathRule(text), root, base, pattern.globs, pattern.folders_only)
