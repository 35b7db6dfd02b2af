"""What a policy is made of."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any, NamedTuple

from controlplane.core import conduct
from controlplane.core.conduct import Act, ConductRule
from controlplane.core.tasks import Mode
from controlplane.guard.policy.newer import Known

PERSONAL = "personal"  # stands where a project's id would, for the rules of this home alone

ON, OFF, LOCKED = "on", "off", "locked"
# Those that an upgrade may have brought. They are announced, and only warn in a run without a person.
NEWER_BUILTINS = {
    "wipe-database": "resetting, flushing or emptying a database that is not for tests",
    "delete-volume": "deleting a container's volumes, or what it mounts",
    "destroy-infrastructure": "destroying resources in a cloud, in a cluster or on another machine",
    "publish": "publishing a package, deleting a repository or release, or overriding protection, unasked",
    "kill-by-name": "ending processes by a broad name",
    "damage-system": "erasing a disk or the crontab, or changing owners and modes outside the project",
    "overwrite-commits": "force-pushing over other people's commits",
    "no-copy": "destroying files that no snapshot covers and that cannot be copied first",
}
BUILTINS = {
    "delete-home": "deleting the home folder",
    "delete-root": "deleting the root of the filesystem, or a folder directly in it",
    "delete-repository": "deleting the repository",
    "delete-git": "deleting .git or the history in it",
    "discard-work": "discarding uncommitted work that this session did not make",
    "force-push": "force-pushing or deleting the default branch",
    "drop-table": "DROP or TRUNCATE through a database client",
    **NEWER_BUILTINS,
}


class PathRule(NamedTuple):
    pattern: str
    mode: Mode = Mode.READ_ONLY
    reason: str = ""
    warn: bool = False  # report, and do not refuse
    locked: bool = False  # beyond `allow` and `pause`
    ask: bool = False  # let the client ask the person, where it can
    except_commands: tuple[str, ...] = ()  # what these do to the path passes

    @property
    def name(self) -> str:
        return self.pattern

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
    ask: bool = False

    @property
    def name(self) -> str:
        return self.command

    @property
    def label(self) -> str:
        return f"{self.command} (command)"


Rule = PathRule | CommandRule | ConductRule

# An older version knows no such fields, and would drop them. So they are stored beside their rule.
OPTIONS: dict[str, Any] = {"ask": False, "except_commands": ()}
_CONDUCT = {field.name: field.default for field in fields(ConductRule)}
KNOWN = Known(
    fields={
        "paths": tuple(name for name in PathRule._fields if name not in OPTIONS),
        "commands": tuple(name for name in CommandRule._fields if name not in OPTIONS),
        "options": ("name", *OPTIONS),
        "conduct": ("name", *_CONDUCT),
    },
    values={"mode": tuple(Mode), "action": tuple(Act)},
    builtins=BUILTINS,
    states=(OFF, LOCKED),
)


class Policy(NamedTuple):
    paths: tuple[PathRule, ...] = ()  # in order: an exception lifts the rules before it
    commands: tuple[CommandRule, ...] = ()
    switches: tuple[tuple[str, str], ...] = ()  # the built-in rules that are not simply on
    conduct: tuple[ConductRule, ...] = ()  # as `by_name` gives them
    newer: str = ""  # all that was stored, as JSON, if this version understands only a part of it

    def state(self, builtin: str) -> str:
        return dict(self.switches).get(builtin, ON)

    @property
    def rules(self) -> tuple[Rule, ...]:
        return (*self.paths, *self.commands, *self.conduct)

    def to_json(self) -> dict[str, Any]:
        named = {f"path {rule.name}": _options(rule) for rule in self.paths}
        named |= {f"command {rule.name}": _options(rule) for rule in self.commands}
        body = {
            "paths": [{key: getattr(rule, key) for key in KNOWN.fields["paths"]} for rule in self.paths],
            "commands": [{key: getattr(r, key) for key in KNOWN.fields["commands"]} for r in self.commands],
            "options": [{"name": name, **given} for name, given in named.items() if any(given.values())],
            "conduct": [{"name": rule.name, **_whole(rule)} for rule in self.conduct],
            "builtins": dict(self.switches),
        }
        return KNOWN.merged(body, json.loads(self.newer)) if self.newer else body

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Policy:
        known = KNOWN.understood(stored)
        options = {each["name"]: each for each in known["options"]}
        for rule in known["paths"]:
            given = options.get(f"path {rule['pattern']}", {})
            rule.update(ask=given.get("ask", False), except_commands=tuple(given.get("except_commands", ())))
        for rule in known["commands"]:
            rule.update(ask=options.get(f"command {rule['command']}", {}).get("ask", False))
        return cls(
            tuple(PathRule(**{**rule, "mode": Mode(rule["mode"])}) for rule in known["paths"]),
            tuple(sorted(CommandRule(**rule) for rule in known["commands"])),
            tuple(sorted(known["builtins"].items())),
            by_name(conduct.understood(known["conduct"])),
            newer=json.dumps(stored, sort_keys=True) if KNOWN.rest(stored) else "",
        )


def by_name(rules: Iterable[ConductRule]) -> tuple[ConductRule, ...]:
    """Sorted, and of two with one name the later."""
    named = {rule.name: rule for rule in rules}
    return tuple(named[name] for name in sorted(named))


def _options(rule: PathRule | CommandRule) -> dict[str, Any]:
    return {"ask": rule.ask, "except_commands": list(getattr(rule, "except_commands", ()))}


def _whole(rule: ConductRule) -> dict[str, Any]:
    """With its empty fields too, or merging with what a newer version stored would fill them again."""
    return {key: [] if empty == () else empty for key, empty in _CONDUCT.items()} | rule.to_json()


def at_least_as_strict(mode: Mode, than: Mode) -> bool:
    """Add-only lets a task delete its own files, so it does not imply no-delete."""
    return mode in (than, Mode.NO_ACCESS) or (mode == Mode.READ_ONLY and than != Mode.NO_ACCESS)


def builtin_state(name: str, shared: Policy, personal: Policy) -> str:
    """A lock outweighs a switch."""
    states = (shared.state(name), personal.state(name))
    return LOCKED if LOCKED in states else OFF if OFF in states else ON
