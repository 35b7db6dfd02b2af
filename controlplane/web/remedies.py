"""The command that solves what a page shows, or why none would work for this person on this machine."""

from __future__ import annotations

import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from controlplane.admin import chat_rules, enforcement
from controlplane.continuity.sources import Source
from controlplane.continuity.state import Rule, is_exception, short_id
from controlplane.core import machine
from controlplane.core.errors import ControlplaneError
from controlplane.guard.policy import rules
from controlplane.guard.policy.model import LOCKED, OFF, PERSONAL
from controlplane.guard.verdict import judging, overrides
from controlplane.store.journal import tasks, vault_incidents
from controlplane.store.postgres import projects
from controlplane.store.scope import Scope

Row = Mapping[str, Any]


class Remedy(NamedTuple):
    words: str = ""  # what the command does, or why there is none
    command: tuple[str, ...] = ()  # the arguments of `controlplane`
    folder: str = ""  # where it must be run, if not in this worktree


def command(*arguments: str, on: str) -> tuple[str, ...]:
    """With a last argument that somebody typed, and that could pass for an option."""
    return (*arguments, *["--"] * on.startswith("-"), on)


class Remedies:
    """For one request."""

    def __init__(self, scope: Scope, *, online: bool = True) -> None:
        self.scope, self._online = scope, online

    def decision(self, entry: Row) -> Remedy:
        """For a row of the audit trail: with its `author` and `who` that is."""
        if entry["kind"] == "refused":
            return self._refusal(entry)
        return self._damage(entry) if entry["kind"] == "damaged" else Remedy()

    def rule(self, rule: Row) -> Remedy:
        """For a row of `enforcement.listing`."""
        name, personal = rule["pattern"], rule["scope"] == PERSONAL
        if rule["set_aside"]:
            return Remedy("Enforce it again", ("pause", "off"))
        if rule["kind"] == "builtin":
            state = "on" if rule["state"] == OFF else OFF
            # Anybody may do without one that is not locked, on their own machine.
            personal |= rule["state"] not in (OFF, LOCKED) and self.role != "admin"
            words = f"Switch it {state}{' for yourself' * personal}"
            arguments = ("policy", "builtin", name, state, *["--personal"] * personal)
        else:
            words = "Remove the exception" if rule["mode"] == "exception" else "Lift it"
            arguments = command("unprotect", *["--personal"] * personal, on=name)
        if personal or self.role == "admin":
            return Remedy(words, arguments)
        return Remedy(f"An admin can {words.lower()}{'' if self.role else ', once Postgres answers'}.")

    def chat_rule(self, rule: Rule, task: Row) -> Remedy:
        """For a stored rule of a task, which has `id`, `holder`, `person` and `machine`."""
        if is_exception(rule):
            return Remedy("It ends with the rule that it narrows.")
        if task["holder"] != self.scope.project.member:
            return Remedy(f"Only {task['person']} can lift it.")
        arguments = command("task", "lift", "--task", short_id(str(task["id"])), on=rule["pattern"])
        return Remedy("Lift it" if self.is_here(task) else f"Lift it, on {task['machine']}", arguments)

    def source(self, source: Source) -> Remedy:
        name = source.location
        if source.state == "missing":
            if self.role == "admin" or (
                self.role == "member" and source.added_by == self.scope.project.person
            ):
                return Remedy("If it is gone for good", command("source", "remove", on=name))
            later = "" if self.role else ", once Postgres answers"
            return Remedy(f"If it is gone for good, {source.added_by} or an admin can remove it{later}.")
        if source.state == "changed":
            told = "The next session is told to read it again"
            is_ours = not name.startswith(("/", "~/")) and not name.endswith("/")
            return Remedy(f"{told}. Who wrote it", command("why", on=name)) if is_ours else Remedy(f"{told}.")
        return Remedy()

    def is_here(self, task: Row) -> bool:
        """Whether this home's hooks are the ones that guard it."""
        return task["holder"] == self.scope.project.member and machine.is_this(task["machine"])

    def is_set_aside(self, chat_rule: Rule) -> bool:
        return self._is_waived(chat_rules.cited(chat_rule))

    def _is_waived(self, name: str) -> bool:
        return overrides.is_waived(self._waivers, self.scope.project.id, name)

    @cached_property
    def role(self) -> str:
        """Empty while Postgres cannot say."""
        if self._online:
            with suppress(ControlplaneError), self.scope.postgres() as db:
                return str(projects.membership(db, self.scope.project.id)["role"])
        return ""

    @cached_property
    def _waivers(self) -> list[overrides.Waiver]:
        return overrides.waivers(self.scope.home)

    @cached_property
    def _states(self) -> dict[str, str]:
        return {enforcement.cited(each): each["state"] for each in rules.listing(self.scope.home, self.scope)}

    def _refusal(self, entry: Row) -> Remedy:
        name, code, at = entry["rule"], entry["code"], entry["at"]
        if name == judging.OURSELVES or not code:
            return Remedy("No agent may do this. A person can, in their own terminal.")
        if time.time() - (at.timestamp() if isinstance(at, datetime) else at) > overrides.CODE_SECONDS:
            return Remedy("Its code has expired.")
        if self._states.get(name) == LOCKED:
            return Remedy("The rule is locked, which puts it beyond `allow`.")
        if entry["author"] != self.scope.project.member:
            return Remedy(f"Only {entry['who']} can let it through, on their own machine.")
        standing = overrides.standing(self.scope.home, code)
        if standing != "open":
            return Remedy(_CLOSED[standing].format(code))
        if self._is_lifted(name, entry.get("task")):
            return Remedy("The rule has been lifted since.")
        if self._is_waived(name):
            return Remedy("The rule is set aside for now.")
        return Remedy("Let it through once", ("allow", code))

    def _is_lifted(self, name: str, during: str | None) -> bool:
        if not name.startswith("chat: "):
            return name != judging.LIMITS and self._states.get(name, OFF) == OFF
        task = tasks.get(self.scope.journal, self.scope.project.id, during or "")
        return task is not None and name not in map(chat_rules.cited, chat_rules.of(self.scope, task).rules)

    def _damage(self, entry: Row) -> Remedy:
        scope, name = self.scope, entry["code"]
        if entry["author"] != scope.project.member:
            return Remedy(f"Only {entry['who']}'s machine has the copies.")
        counts = vault_incidents.counts(scope.journal, name)
        if vault_incidents.DAMAGE not in counts:
            undone = vault_incidents.RESTORED in counts
            return Remedy("It was undone." if undone else "This machine has no copies from then.")
        elsewhere = entry["worktree"] if entry["worktree"] != scope.root else ""
        return Remedy("Bring the files back", ("undo", name), elsewhere)


_CLOSED = {
    "unknown": "It was refused on another machine of yours, where `controlplane allow {}` lets it through.",
    "locked": "A locked rule refused it, which is beyond `allow`.",
    "allowed": "Allowed once. Tell the agent to make the same call again.",
    "used": "It was let through since.",
}
