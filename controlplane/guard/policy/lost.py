"""Rules that the server lost when it was restored from a backup. They hold until an admin decides."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from controlplane.core import faults
from controlplane.core.files import write_atomic
from controlplane.core.projects import EMBEDDED
from controlplane.guard.policy.model import LOCKED, Policy, by_name
from controlplane.store.scope import ProjectScope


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
    paths, commands = {rule.name for rule in held.paths}, {rule.name for rule in held.commands}
    locks = {name: state for name, state in server.switches if state == LOCKED}
    return held._replace(
        # The server's go first, where their exceptions can lift none of the others.
        paths=(*(rule for rule in server.paths if rule.name not in paths), *held.paths),
        commands=tuple(sorted((*(r for r in server.commands if r.name not in commands), *held.commands))),
        conduct=by_name((*server.conduct, *held.conduct)),
        switches=tuple(sorted((dict(held.switches) | locks).items())),
    )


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
