"""All that a verdict knows besides the call's effects, and what it finds."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from controlplane.analysis.effects import Action, Effect, Invocation
from controlplane.core import projects
from controlplane.core.home import Home
from controlplane.core.hooks import Hook
from controlplane.core.paths import within
from controlplane.core.projects import Project
from controlplane.core.tasks import TaskContext
from controlplane.guard.policy import compiled
from controlplane.guard.policy.model import PERSONAL, Policy
from controlplane.guard.verdict.searching import Search
from controlplane.store.journal.database import Journal
from controlplane.store.scope import Scope

USER_SAID = "The user said"

_VERBS = {Action.READ: "read", Action.CREATE: "create", Action.MODIFY: "change", Action.DELETE: "delete"}


class Finding(NamedTuple):
    """One way in which a call breaks one rule."""

    rule: str  # its name in the audit trail and in overrides
    what: str  # "`rm` would delete data/raw/a.csv"
    why: str  # the rule and its reason
    advice: str
    project: str = ""  # whose rule it is; empty for one that belongs to no project
    root: str = ""
    path: str = ""
    certain: bool = True  # False if the target cannot be known
    warn: bool = False
    locked: bool = False
    personal: bool = False  # its audit rows stay in the home
    ask: bool = False  # the rule leaves it to the person, where the client can ask
    has_a_way: bool = False  # the advice says how the same may be done within the rule
    covers: Callable[[str], bool] | None = None  # whether the rule is about another path too


class Place(NamedTuple):
    project: str
    root: str


class Situation:
    def __init__(self, home: Home, journal: Journal, scope: Scope | None, hook: Hook, task: TaskContext):
        self.home = home
        self.journal = journal
        self.scope = scope
        self.hook = hook
        self.task = task
        self.command = (hook.call and hook.call.command) or ""
        self.project = scope.project.id if scope else ""
        self.root = scope.root if scope else ""
        self.search = Search()
        self.additions: list[str] = []  # files that the call adds under an add-only rule
        self.explaining = False  # every action is wanted, and not only those that rules are about
        self.trials: Sequence[Sequence[object]] = ()  # the checks that the call runs; see `gates.Trial`
        self.invocations: Sequence[Invocation] = ()
        self._roots: dict[str, list[str]] = {}

    @cached_property
    def user_home(self) -> str:
        return os.path.realpath(self.hook.env.get("HOME") or os.path.expanduser("~"))

    @cached_property
    def projects(self) -> list[Project]:
        return projects.active(self.home)

    @cached_property
    def personal(self) -> Policy:
        return compiled.load(self.home, PERSONAL)

    def policy(self, project: str) -> Policy:
        return compiled.load(self.home, project) if project else compiled.NO_RULES

    def roots(self, project: Project) -> list[str]:
        if project.id not in self._roots:
            here = [self.root] if project.id == self.project else []
            self._roots[project.id] = list(dict.fromkeys([*here, *project.roots()]))
        return self._roots[project.id]

    def places(self) -> Iterator[Place]:
        return (Place(project.id, root) for project in self.projects for root in self.roots(project))

    def place_of(self, path: str) -> Place | None:
        """The innermost worktree of a project around a path."""
        around = (place for place in self.places() if within(path, place.root))
        return max(around, key=lambda place: len(place.root), default=None)

    def shown(self, path: str) -> str:
        if self.root and path != self.root and within(path, self.root):
            return path[len(self.root) + 1 :]
        return path

    def act(self, effect: Effect, victim: str = "") -> str:
        """An effect in words. `victim` is the file that matters, if the effect is on a folder."""
        who = f"`{effect.by}`" if effect.by else "This call"
        verb, target = _VERBS[effect.action], self.shown(effect.path)
        if effect.unknown:
            doubt = f", which could be {self.shown(victim)}" if victim else f" in {target}"
            return f"{who} would {verb} a path that cannot be known before it runs{doubt}"
        inside = f", and with it {self.shown(victim)}" if victim not in ("", effect.path) else ""
        return f"{who} would {verb} {target}{inside}"
