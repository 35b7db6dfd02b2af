"""Rules that the server lost when it was restored from a backup. They hold until an admin decides."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from controlplane.core import faults
from controlplane.core.conduct import ConductRule
from controlplane.core.files import write_atomic
from controlplane.core.projects import EMBEDDED
from controlplane.core.tasks import Mode
from controlplane.guard.policy.model import BUILTINS, LOCKED, OFF, ON, CommandRule, PathRule, Policy, by_name
from controlplane.store.scope import ProjectScope

R = TypeVar("R", PathRule, CommandRule, ConductRule)

# From the loosest to the strictest.
_STATES = (OFF, ON, LOCKED)
_MODES = (Mode.NO_DELETE, Mode.ADD_ONLY, Mode.READ_ONLY, Mode.NO_ACCESS)


class Revision(NamedTuple):
    """A change of the rules, as the server recorded it."""

    id: str
    at: int  # microseconds, by the server's clock

    @classmethod
    def of(cls, stored: Mapping[str, Any] | None) -> Revision | None:
        return cls(**stored) if stored else None


def last_seen(scope: ProjectScope) -> Revision | None:
    with suppress(OSError, ValueError, TypeError):
        return Revision(*json.loads(_path(scope).read_bytes()))
    return None


def note_seen(scope: ProjectScope, revision: Revision | None) -> None:
    with suppress(OSError):  # saving the rules reports a full disk, and the next fetch tries again
        write_atomic(_path(scope), json.dumps(revision))


def in_force(held: Policy, made_at: int, server: Policy, revision: Revision | None) -> Policy:
    """The lost rules, and whatever the server has besides if its rules were changed after the restore."""
    if revision is None or revision.at <= made_at:
        return held
    states = {name: max(held.state(name), server.state(name), key=_STATES.index) for name in BUILTINS}
    switches = tuple(sorted(pair for pair in states.items() if pair[1] != ON))
    return with_rules_of(held, server)._replace(switches=switches)


def with_rules_of(held: Policy, other: Policy) -> Policy:
    """Its switches stay, and none of its rules is loosened."""
    return held._replace(
        paths=tuple(_joined(other.paths, held.paths)),
        commands=tuple(sorted(_joined(other.commands, held.commands))),
        conduct=by_name(_joined(other.conduct, held.conduct)),
    )


def _joined(other: Sequence[R], held: Sequence[R]) -> list[R]:
    """Either of two rules with one name may be the later, so the stricter holds.

    The other rules go first, where their exceptions can lift none of the held ones.
    """
    names, theirs = {rule.name for rule in held}, {rule.name: rule for rule in other}
    others = [rule for rule in other if rule.name not in names]
    return others + [_stricter(rule, theirs.get(rule.name, rule)) for rule in held]


def _stricter(held: R, other: R) -> R:
    rule = max(held, other, key=lambda each: (each.locked, not each.warn, not each.ask))
    if isinstance(rule, PathRule):
        mode = max(held.mode, other.mode, key=_MODES.index)
        through = tuple(each for each in held.except_commands if each in other.except_commands)
        return rule._replace(mode=mode, except_commands=through)
    return rule


def report(scope: ProjectScope, *, held_here: bool, undecided: bool) -> None:
    key = f"lost-rules-{scope.project.id}"
    if not (held_here or undecided):
        faults.clear(scope.home, key)
        return
    who = "This machine goes on enforcing" if held_here else "This machine lacks, and a colleague's holds,"
    message = f"The server of {scope.project.name} was restored from a backup. {who} the newer rules."
    if not any(fault.message == message for fault in faults.current(scope.home)):
        faults.record(scope.home, key, message, "An admin decides with `controlplane policy recover`.")


def _path(scope: ProjectScope) -> Path:
    """`move` may keep the project's id, and the team's server has a past of its own."""
    place = "embedded" if scope.project.database == EMBEDDED else "team"
    return scope.home.path / f"policy/{scope.project.id}.{place}-revision"
