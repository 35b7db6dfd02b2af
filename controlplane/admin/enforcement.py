"""Whether agents on this machine meet the rules at all. It only reads a few files, so it can be polled."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from controlplane.admin import installed
from controlplane.clients import installation
from controlplane.clients.protocol import Problem
from controlplane.clients.registry import TITLES
from controlplane.core.home import Home
from controlplane.guard.policy import rules
from controlplane.guard.policy.model import LOCKED, OFF, PERSONAL
from controlplane.guard.verdict import overrides
from controlplane.store.scope import ProjectScope
from controlplane.worker import launchers

NO_CLIENT = (
    "No client has the hooks.",
    "Run `controlplane init --client claude` or `controlplane init --client codex`.",
)


class Enforcement(NamedTuple):
    guarded: list[str]  # the clients that ask for a verdict before each call
    unguarded: list[str]
    problems: list[Problem]

    @property
    def headline(self) -> str:
        if not self.guarded:
            return "No rule is enforced on this machine."
        names = " or ".join(TITLES[name] for name in self.unguarded)
        return names and f"No rule is enforced in {names}."

    def lines(self) -> list[str]:
        return [self.headline, *map(" ".join, self.problems)] if self.headline else []


def of(home: Home, root: str | None) -> Enforcement:
    """For each client that `init` set up, or that is in use here."""
    names = list(dict.fromkeys([*installed.read(home).files, *installation.detected()]))
    found = {name: installation.guard_problems(name, home, root) for name in names}
    guarded = [name for name in names if not found[name]]
    problems = [problem for name in names for problem in found[name]] if names else [NO_CLIENT]
    if guarded and not launchers.can_run(home):
        gone = f"The hooks run {home.launcher}, which is gone or no longer works."
        guarded, problems = [], [(gone, "Run `controlplane init`."), *problems]
    return Enforcement(guarded, [name for name in names if name not in guarded], problems)


def listing(home: Home, scope: ProjectScope | None, hooks: Enforcement) -> list[dict[str, Any]]:
    """The rows of `rules.listing`, each with `set_aside`, and the clients that it is `enforced_in`."""
    rows, waivers = rules.listing(home, scope), overrides.waivers(home)
    for row in rows:
        is_waived = overrides.is_waived(waivers, scope.project.id if scope else "", cited(row))
        row["set_aside"] = is_waived and row["state"] not in (LOCKED, OFF)
        row["enforced_in"] = [] if row["set_aside"] or row["state"] == OFF else hooks.guarded
    return rows


def cited(rule: Mapping[str, Any]) -> str:
    """The name that refusals and waivers give a rule of the listing."""
    personal = rule["scope"] == PERSONAL and rule["kind"] != "builtin"
    return f"{'personal: ' * personal}{rule['pattern']}"
