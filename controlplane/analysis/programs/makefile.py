"""A Makefile's variables and rules. It is read here, since even `make -n` runs commands."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from controlplane.analysis.process import Process
from controlplane.analysis.programs import selection
from controlplane.analysis.values import UNKNOWN, Status, both, known, negate

ASSIGNMENT = re.compile(r"((?:(?:export|override)\s+)*)([^\s:#=?+!]+)\s*(:{1,3}=|[?+!]?=)\s*(.*)", re.S)
MAX_VALUE_LENGTH = 1_000_000

_CONDITION = re.compile(r"(else\s+)?(ifn?eq|ifn?def)\s*(.*)")
_RULE = re.compile(r"((?:\$\([^)]*\)|[^:])+)::?(.*)", re.S)


@dataclass
class Rule:
    needs: list[str] = field(default_factory=list)
    recipe: list[str] = field(default_factory=list)
    settings: list[str] = field(default_factory=list)


def _substituted(old: str, new: str, text: str) -> str:
    return " ".join(
        new.replace("%", found) if (found := stem(old, word)) is not None else word for word in text.split()
    )


def stem(pattern: str, word: str) -> str | None:
    """What `%` stands for, if the word fits."""
    start, percent, end = pattern.partition("%")
    fits = word.startswith(start) and word[len(start) :].endswith(end) if percent else word == pattern
    return word[len(start) : len(word) - len(end)] if fits else None


def _filtered(wanted: str, text: str, keep: bool) -> str:
    return " ".join(
        w for w in text.split() if any(stem(each, w) is not None for each in wanted.split()) == keep
    )


_FUNCTIONS: dict[str, Callable[..., str]] = {
    "subst": lambda old, new, text: text.replace(old, new),
    "patsubst": _substituted,
    "strip": lambda text: " ".join(text.split()),
    "sort": lambda text: " ".join(sorted(set(text.split()))),
    "filter": lambda wanted, text: _filtered(wanted, text, True),
    "filter-out": lambda wanted, text: _filtered(wanted, text, False),
    "findstring": lambda part, text: part if part in text else "",
    "addprefix": lambda prefix, text: " ".join(prefix + word for word in text.split()),
    "addsuffix": lambda suffix, text: " ".join(word + suffix for word in text.split()),
    "dir": lambda text: " ".join((os.path.dirname(word) or ".") + "/" for word in text.split()),
    "notdir": lambda text: " ".join(map(os.path.basename, text.split())),
    "basename": lambda text: " ".join(os.path.splitext(word)[0] for word in text.split()),
    "firstword": lambda text: "".join(text.split()[:1]),
    "lastword": lambda text: "".join(text.split()[-1:]),
    "if": lambda condition, then, otherwise="": then if condition.strip() else otherwise,
    "or": lambda *choices: next(filter(str.strip, choices), ""),
    "info": lambda *texts: "",
    "warning": lambda *texts: "",
}


class Makefile:
    def __init__(self, p: Process, fixed: Mapping[str, str]) -> None:
        self.p, self.fixed = p, fixed
        self.variables = {name: value.replace("$", "$$") for name, value in p.env.items()}
        self.variables |= {"RM": "rm -f", "MAKE": "make", "CC": "cc", "CXX": "c++", "CURDIR": p.cwd, **fixed}
        self.exported = set(fixed)
        self.rules: dict[str, Rule] = {}

    def read(self, word: str) -> None:
        self.variables["MAKEFILE_LIST"] = f"{self.variables.get('MAKEFILE_LIST', '')} {word}"
        self.evaluate(self.p.source(word))

    def evaluate(self, text: str) -> None:
        lines = iter(re.split(r"(?<!\\)\n", text))
        current: list[Rule] = []
        # For each open conditional: whether this branch holds, and whether no earlier one did.
        branches: list[tuple[Status, Status]] = []
        for raw in lines:
            active = all(holds is not False for holds, _ in branches)
            line = re.sub(r"(?<!\\)#.*", "", re.sub(r"\s*\\\n\s*", " ", raw)).strip()
            if raw.startswith("\t") and current:
                for rule in current if active else ():
                    rule.recipe.append(raw[1:].replace("\\\n\t", "\\\n"))
            elif line in ("else", "endif") or _CONDITION.match(line):
                self._branch(line, branches)
            elif line.startswith("define "):
                body = "\n".join(iter(lambda: next(lines, "endef").rstrip(), "endef"))
                self.variables[line.split()[1]] = body
            elif line and active:
                current = self._line(line, sure=all(holds for holds, _ in branches))

    def _branch(self, line: str, branches: list[tuple[Status, Status]]) -> None:
        found = _CONDITION.match(line)
        holds: Status = True
        if found and found[2].endswith("def"):
            holds = bool(self.variables.get(self.expand(found[3]))) != ("n" in found[2])
        elif found:
            sides = (
                _arguments(found[3][1:-1])
                if found[3][:1] == "("
                else re.findall(r"""["'](.*?)["']""", found[3])
            )
            values = [self.expand(side).strip() for side in sides]
            holds = (len(set(values)) == 1) != ("n" in found[2]) if known(*values) else None
        still_open: Status = True
        if branches and line.startswith(("else", "endif")):
            last, still_open = branches.pop()
            still_open = both(still_open, negate(last))
        if line != "endif":
            branches.append((both(still_open, holds), still_open))

    def _line(self, line: str, *, sure: bool) -> list[Rule]:
        keyword, _, rest = line.partition(" ")
        if ASSIGNMENT.match(line):
            self.assign(line, sure=sure)
        elif keyword in ("include", "-include", "sinclude"):
            for word in (
                selection.glob(self.p, self.expand(rest)) if "*" in rest else self.expand(rest).split()
            ):
                with self.p.inquiry.deeper():
                    self.read(word)
        elif keyword == "export":
            self.exported.update(rest.split() or ["*"])
        elif found := _RULE.match(line):
            rules = [self.rules.setdefault(name, Rule()) for name in self.expand(found[1]).split()]
            needs, _, command = found[2].partition(";")
            for rule in rules:
                if ASSIGNMENT.match(found[2].strip()):
                    rule.settings.append(found[2].strip())
                else:
                    rule.needs += [word for word in self.expand(needs).split() if word != "|"]
                    rule.recipe += [command] * bool(command)
            return rules
        return []

    def assign(self, line: str, *, sure: bool = True) -> None:
        if not (found := ASSIGNMENT.match(line)):
            return
        keywords, name, sign, value = found.groups()
        self.exported.update([name] * ("export" in keywords))
        if (name in self.fixed and "override" not in keywords) or (sign == "?=" and name in self.variables):
            return
        if sign[0] in ":!":
            value = self.expand(f"$(shell {value})" if sign == "!=" else value).replace("$", "$$")
        elif sign == "+=":
            value = f"{self.variables.get(name, '')} {value}".strip()
        self.variables[name] = value if sure else UNKNOWN

    def environment(self) -> dict[str, str]:
        names = [
            n for n in self.variables if n in self.exported or ("*" in self.exported and n.isidentifier())
        ]
        return {**self.p.env, **{name: self.expand(self.variables[name]) for name in names}}

    def expand(self, text: str) -> str:
        pieces, position = [], 0
        while (start := text.find("$", position)) >= 0:
            pieces.append(text[position:start])
            opener = text[start + 1 : start + 2]
            position = _closing(text, start + 1) + 1 if opener in ("(", "{") else start + 2
            with self.p.inquiry.deeper():
                pieces.append(
                    "$" if opener == "$" else self._reference(text[start + 2 : position - 1] or opener)
                )
        whole = "".join(pieces) + text[position:]
        return whole if len(whole) < MAX_VALUE_LENGTH else UNKNOWN

    def _reference(self, inside: str) -> str:
        self.p.inquiry.seconds_left()
        name, space, rest = inside.partition(" ")
        if space and re.fullmatch(r"[a-z-]+", name):
            return self._function(name, rest.lstrip())
        name, _, change = self.expand(inside).partition(":")
        value = self.expand(self.variables.get(name, "")) if known(name) else UNKNOWN
        old, equals, new = change.partition("=")
        return (
            _substituted(*((old, new) if "%" in old else (f"%{old}", f"%{new}")), value) if equals else value
        )

    def _function(self, name: str, rest: str) -> str:
        if name == "shell":
            return " ".join(self.p.captured(self.expand(rest)).split())
        raw = _arguments(rest)
        if name == "foreach" and len(raw) == 3:
            return " ".join(
                self._within({raw[0].strip(): word}, raw[2]) for word in self.expand(raw[1]).split()
            )
        args = [self.expand(each) for each in raw]
        if name == "call":
            given = {str(index): value.replace("$", "$$") for index, value in enumerate(args)}
            return self._within(given, self.variables.get(args[0].strip(), ""))
        if name == "wildcard":
            found = (each for word in args[0].split() for each in selection.glob(self.p, word))
            return " ".join(word for word in found if self.p.kind(word) or not known(word))
        if name in ("abspath", "realpath"):
            return " ".join(map(self.p.path, args[0].split()))
        try:
            return _FUNCTIONS[name](*args) if known(*args) else UNKNOWN
        except (KeyError, TypeError):
            return UNKNOWN

    def _within(self, variables: Mapping[str, str], text: str) -> str:
        outer, self.variables = self.variables, {**self.variables, **variables}
        try:
            return self.expand(text)
        finally:
            self.variables = outer


def _closing(text: str, start: int) -> int:
    opener, closer, depth = text[start], ")" if text[start] == "(" else "}", 0
    for index in range(start, len(text)):
        depth += (text[index] == opener) - (text[index] == closer)
        if not depth:
            return index
    return len(text)


def _arguments(text: str) -> list[str]:
    found, depth = [""], 0
    for character in text:
        depth += (character in "({") - (character in ")}")
        if character == "," and not depth:
            found.append("")
        else:
            found[-1] += character
    return found
