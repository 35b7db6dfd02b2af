"""A policy as a TOML file that people review."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import tomlkit

from controlplane.core.conduct import ConductRule
from controlplane.core.errors import ControlplaneError
from controlplane.core.redaction import redact
from controlplane.core.tasks import Mode
from controlplane.core.text import one_line
from controlplane.guard.policy import commands, conduct_rules, rules
from controlplane.guard.policy.model import (
    BUILTINS,
    NEWER_BUILTINS,
    OFF,
    ON,
    CommandRule,
    PathRule,
    Policy,
    by_name,
)

FORMAT = 1
MAX_BYTES = 1_000_000
HEADING = "controlplane's rules. `controlplane policy apply FILE` makes them exactly these."

Rule = TypeVar("Rule", PathRule, CommandRule, ConductRule)

_COMMON = {"reason": str, "warn": bool, "ask": bool, "locked": bool}
_LISTS = dict.fromkeys(("branches", "targets", "excepted", "requires"), list)
_KEYS: dict[str, dict[str, type]] = {
    "path": {"pattern": str, "mode": str, **_COMMON, "except_commands": list},
    "command": {"command": str, **_COMMON},
    "conduct": {"action": str, **_LISTS, "unless_asked": bool, **_COMMON, "file": str, "line": int},
}
_WANTED = {
    str: "text in quotes",
    bool: "true or false, without quotes",
    int: "a number",
    list: 'a list of texts, such as ["main"]',
}


def render(policy: Policy) -> str:
    document = tomlkit.document().add(tomlkit.comment(HEADING)).add("version", tomlkit.item(FORMAT))
    for name, listed in (("path", policy.paths), ("command", policy.commands), ("conduct", policy.conduct)):
        if listed:
            document[name] = [
                {key: kind(value) for key, kind in _KEYS[name].items() if (value := getattr(rule, key))}
                for rule in listed
            ]
    # An earlier version refuses a file with a name that it does not know.
    names = [name for name in BUILTINS if name not in NEWER_BUILTINS or policy.state(name) != ON]
    document["builtin"] = {name: policy.state(name) for name in names}
    return tomlkit.dumps(document)


def read(path: Path, stored_pattern: Callable[[str], str]) -> Policy:
    """The whole file, or an error that names the line at fault."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ControlplaneError(f"{path} is larger than {MAX_BYTES:,} bytes. Nothing was changed.")
    try:
        text = content.decode("utf-8-sig")
        tables = tomllib.loads(text)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise _bad(path, line, "This is not UTF-8. Save the file as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        found = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)", str(error))
        line = int(found[1]) if found and found[1] else len(text.rstrip().split("\n"))
        raise _bad(path, line, f"Not valid TOML: {str(error)[: found.start() if found else None]}.") from None
    except RecursionError:
        raise _bad(path, 1, "The values are nested too deeply.") from None
    return _Reader(path, text, stored_pattern).policy(tables)


class _Reader:
    def __init__(self, path: Path, text: str, stored_pattern: Callable[[str], str]) -> None:
        self.path = path
        self.lines = text.split("\n")
        self.stored_pattern = stored_pattern

    def policy(self, given: dict[str, Any]) -> Policy:
        tables: dict[str, Any] = {}
        for key, value in given.items():
            with self.at(key):
                if key.lower() not in ("version", *_KEYS, "builtin"):
                    raise ControlplaneError(
                        f"Unknown section `{key}`. Use [[path]], [[command]], [[conduct]] or [builtin]."
                    )
                if key.lower() in tables:
                    raise ControlplaneError(f"`{key}` is spelled in two ways. Use lower case throughout.")
                tables[key.lower()] = value
        with self.at("version"):
            if not tables:
                raise ControlplaneError("The file is empty. To remove every rule, leave `version = 1` in it.")
            if tables.get("version", FORMAT) != FORMAT:
                raise ControlplaneError(f"This controlplane reads only `version = {FORMAT}`.")
        return Policy(
            tuple(self.rules("path", tables.get("path", []), self.path_rule)),
            tuple(sorted(self.rules("command", tables.get("command", []), self.command_rule))),
            tuple(sorted(self.switches(tables.get("builtin", {})))),
            by_name(self.rules("conduct", tables.get("conduct", []), self.conduct_rule)),
        )

    def rules(self, kind: str, listed: object, make: Callable[[int, dict[str, Any]], Rule]) -> list[Rule]:
        with self.at(kind):
            if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
                raise ControlplaneError(f"Start each of these rules with [[{kind}]].")
        made: dict[str, Rule] = {}
        for number, table in enumerate(listed):
            rule = make(number, self.fields(kind, number, table))
            with self.at(kind, number):
                if rule.name in made:
                    raise ControlplaneError(f"`{rule.name}` has a rule already. Keep one of the two.")
                if rule.warn and rule.locked:
                    raise ControlplaneError("A rule cannot both be locked and only warn.")
                rules.check_state(rule)
            made[rule.name] = rule
        return list(made.values())

    def fields(self, kind: str, number: int, table: dict[str, Any]) -> dict[str, Any]:
        keys, fields = _KEYS[kind], {}
        for key, value in table.items():
            with self.at(kind, number, key):
                name = key.lower()
                if name not in keys or name in fields:
                    raise ControlplaneError(f"Unknown or repeated key `{key}`. Use {', '.join(keys)}.")
                items = value if isinstance(value, list) else ()
                if type(value) is not keys[name] or not all(isinstance(each, str) for each in items):
                    raise ControlplaneError(f"`{key}` must be {_WANTED[keys[name]]}.")
                is_reason = name == "reason" and kind != "conduct"  # whose sentence may be longer
                fields[name] = rules.clean_reason(str(value)) if is_reason else value
        with self.at(kind, number):
            if (needed := next(iter(keys))) not in fields:
                raise ControlplaneError(f"This rule has no `{needed}`.")
        return fields

    def path_rule(self, number: int, fields: dict[str, Any]) -> PathRule:
        with self.at("path", number, "mode"):
            mode = fields.get("mode", Mode.READ_ONLY).strip().lower()
            if mode not in tuple(Mode):
                raise ControlplaneError(f"`{one_line(mode, 40)}` is not a mode. Use {', '.join(Mode)}.")
        with self.at("path", number, "except_commands"):
            fields["except_commands"] = rules.stored_commands(fields.get("except_commands", ()))
        with self.at("path", number, "pattern"):
            return PathRule(
                **{**fields, "pattern": self.stored_pattern(fields["pattern"]), "mode": Mode(mode)}
            )

    def command_rule(self, number: int, fields: dict[str, Any]) -> CommandRule:
        with self.at("command", number, "command"):
            return CommandRule(**{**fields, "command": commands.normalise(redact(fields["command"]))})

    def conduct_rule(self, number: int, fields: dict[str, Any]) -> ConductRule:
        with self.at("conduct", number):
            return conduct_rules.stored_form(ConductRule.from_json({**fields, "words": fields.get("reason")}))

    def switches(self, table: object) -> Iterator[tuple[str, str]]:
        with self.at("builtin"):
            if not isinstance(table, dict):
                raise ControlplaneError("Put the built-in rules under [builtin].")
        states = {}
        for key, value in table.items():
            state = (ON if value else OFF) if isinstance(value, bool) else str(value).strip().lower()
            with self.at("builtin", 0, key):
                rules.check_switch(key.lower(), state)
            states[key.lower()] = state
        return (pair for pair in states.items() if pair[1] != ON)

    @contextmanager
    def at(self, section: str, number: int = 0, key: str = "") -> Iterator[None]:
        """An error in the block is about this key of the section's nth table."""
        try:
            yield
        except ControlplaneError as error:
            raise _bad(self.path, self.line_of(section, number, key), str(error)) from None

    def line_of(self, section: str, number: int, key: str) -> int:
        """The TOML parsers keep no positions, so the text is searched."""
        name = rf"[\"']?{re.escape(section)}[\"']?"
        starts = self.matching(rf"^\s*\[+\s*{name}\s*[\].]")
        if not starts:  # an array of inline tables, or a plain value
            assigned = next(iter(self.matching(rf"^\s*{name}\s*[=.]")), 1)
            inline = [line for line in self.matching(r"\{\s*\w+\s*=") if line >= assigned]
            starts = inline if inline and section in _KEYS else [assigned]
        first = starts[min(number, len(starts) - 1)]
        keyed = self.matching(rf"(^|[{{,.])\s*[\"']?{re.escape(key)}[\"']?\s*=") if key else []
        return next((line for line in keyed if line >= first), first)

    def matching(self, pattern: str) -> list[int]:
        return [number for number, line in enumerate(self.lines, 1) if re.search(pattern, line, re.I)]


def _bad(path: Path, line: int, problem: str) -> ControlplaneError:
    return ControlplaneError(f"{path}, line {line}: {one_line(problem, 300)} Nothing was changed.")
