"""What a policy is made of."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from controlplane.core.tasks import Mode
from controlplane.guard.policy.newer import Known

PERSONAL = "personal"  # stands where a project's id would, for the rules of this home alone

ON, OFF, LOCKED = "on", "off", "locked"
BUILTINS = {
    "delete-home": "deleting the home folder",
    "delete-root": "deleting the root of the filesystem, or a folder directly in it",
    "delete-repository": "deleting the repository",
    "delete-git": "deleting .git or the history in it",
    "discard-work": "discarding uncommitted work that this session did not make",
    "force-push": "force-pushing or deleting the default branch",
    "drop-table": "DROP or TRUNCATE through a database client",
}


class PathRule(NamedTuple):
    pattern: str
    mode: Mode = Mode.READ_ONLY
    reason: str = ""
    warn: bool = False  # report, and do not block
    locked: bool = False  # beyond `allow` and `pause`

    @property
    def is_exception(self) -> bool:
        return self.pattern.startswith("!")

    @property
    def label(self) -> str:
        return f"{self.pattern} ({'exception' if self.is_exception else self.mode})"


class CommandRule(NamedTuple):
    command: str
    reason: str = ""
    warn: bool = False
    locked: bool = False

    @property
    def label(self) -> str:
        return f"{self.command} (command)"


KNOWN = Known(
    fields={"paths": PathRule._fields, "commands": CommandRule._fields},
    values={"mode": tuple(Mode)},
    builtins=BUILTINS,
    states=(OFF, LOCKED),
)


class Policy(NamedTuple):
    paths: tuple[PathRule, ...] = ()  # in order: an exception lifts the rules before it
    commands: tuple[CommandRule, ...] = ()
    switches: tuple[tuple[str, str], ...] = ()  # the built-in rules that are not simply on
    newer: str = ""  # all that was stored, as JSON, if this version understands only a part of it

    def state(self, builtin: str) -> str:
        return dict(self.switches).get(builtin, ON)

    def to_json(self) -> dict[str, Any]:
        body = {
            "paths": [rule._asdict() for rule in self.paths],
            "commands": [rule._asdict() for rule in self.commands],
            "builtins": dict(self.switches),
        }
        return KNOWN.merged(body, json.loads(self.newer)) if self.newer else body

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Policy:
        known = KNOWN.understood(stored)
        return cls(
            tuple(PathRule(**{**rule, "mode": Mode(rule["mode"])}) for rule in known["paths"]),
            tuple(sorted(CommandRule(**rule) for rule in known["commands"])),
            tuple(sorted(known["builtins"].items())),
            newer=json.dumps(stored, sort_keys=True) if KNOWN.rest(stored) else "",
        )


def at_least_as_strict(mode: Mode, than: Mode) -> bool:
    """Add-only lets a task delete its own files, so it does not imply no-delete."""
    return mode in (than, Mode.NO_ACCESS) or (mode == Mode.READ_ONLY and than != Mode.NO_ACCESS)


def builtin_state(name: str, shared: Policy, personal: Policy) -> str:
    """A lock outweighs a switch."""
    states = (shared.state(name), personal.state(name))
    return LOCKED if LOCKED in states else OFF if OFF in states else ON
