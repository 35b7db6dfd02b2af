"""A shell's state. Where a condition cannot be told, the evaluator keeps one state for each side."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from controlplane.analysis.process import Process
from controlplane.analysis.shell.pieces import Piece
from controlplane.analysis.shell.plain import Tree
from controlplane.analysis.values import UNKNOWN, Status, either, known

MAX_WORLDS = 8

Value = str | dict[str, str]  # an array is never changed in place


class AbortError(Exception):
    """An expansion ends the shell, as `${X:?}` does."""


class Grammar(NamedTuple):
    """A word can hold statements, and a builtin can run a script. Such parts reach the whole through this."""

    evaluate: Callable[[Shell, str], Worlds]
    block: Callable[[list[Tree], Shell], Worlds]
    statement: Callable[[Tree, Shell], Worlds]
    tested: Callable[..., Worlds]
    substitute: Callable[[Shell, list[Tree]], str]
    substitute_file: Callable[[Shell, list[Tree], bool], str]
    run: Callable[..., Worlds]
    text: Callable[[Shell, Tree | None], str]
    pattern: Callable[[Shell, Tree | None], str]
    pieces: Callable[..., Iterator[Piece]]


class Shell:
    def __init__(self, p: Process, options: Iterable[str], grammar: Grammar) -> None:
        self.grammar = grammar
        self.inquiry, self.runners, self.files = p.inquiry, p.runners, p.files
        self.cwd, self.via = p.cwd, p.via
        self.variables: dict[str, Value] = {**p.env, "PWD": p.cwd, "IFS": " \t\n"}
        self.restore({"OLDPWD": None, "_": None})
        self.exported = frozenset(p.env)
        self.functions: dict[str, Tree] = dict(p.functions)  # never changed in place
        self.script, self.args = p.argv[0], p.args
        self.options = frozenset(options)
        self.frames: tuple[dict[str, Value | None], ...] = ()  # what each function's locals hide
        self.folders: tuple[str, ...] = ()  # pushd's stack
        self.trap = ""
        self.stdin = p.stdin
        self.output = "" if p.heard else None  # None while nothing reads it
        self.status: Status = True
        self.tested = False  # inside a condition, where `set -e` does not apply
        self.flow = ""  # exit, return, break or continue, on its way out
        self.levels = 0  # the loops that a break or continue has yet to leave

    @property
    def zsh(self) -> bool:
        return "zsh" in self.options

    def subshell(self) -> Shell:
        """A copy on the same files."""
        made = Shell.__new__(Shell)
        made.__dict__.update(self.__dict__)
        made.variables = dict(self.variables)
        return made

    def fork(self, status: Status) -> Shell:
        made = self.subshell()
        made.files, made.status = self.files.copy(), status
        self.inquiry.guessed |= self.inquiry.skipped
        return made

    def get(self, name: str) -> str | None:
        value = self.variables.get(name)
        return value.get("0") if isinstance(value, dict) else value

    def set(self, name: str, value: Value) -> None:
        self.variables[name] = value
        if "allexport" in self.options:
            self.exported |= {name}

    def restore(self, saved: dict[str, Value | None]) -> None:
        for name, value in saved.items():
            if value is None:
                self.variables.pop(name, None)
            else:
                self.variables[name] = value

    def emit(self, text: str) -> None:
        if self.output is not None:
            self.output += text

    def absolute(self, word: str) -> str:
        return word if word.startswith(("/", UNKNOWN)) else os.path.join(self.cwd, word)

    def process(self, argv: Sequence[str]) -> Process:
        env = {k: v for k, v in self.variables.items() if k in self.exported and isinstance(v, str)}
        p = Process(self.inquiry, self.runners, self.files, self.cwd, env, argv)
        p.via, p.stdin, p.heard = self.via, self.stdin, self.output is not None
        p.functions = {name: body for name, body in self.functions.items() if f"{name}()" in self.exported}
        return p

    def missing(self, path: str) -> Status:
        """Whether a path that is not there now would be absent: an unknown program may have made it."""
        return True if known(path) and not self.inquiry.strangers else None


Worlds = list[Shell]


def split(worlds: Worlds) -> tuple[Worlds, Worlds]:
    """Those in which the last command succeeded, and those in which it failed."""
    passed: Worlds = []
    failed: Worlds = []
    for world in worlds:
        if world.status is None and not world.flow:
            failed.append(world.fork(False))
            world.status = True
        (passed if world.status else failed).append(world)
    return passed, failed


def each(worlds: Worlds, step: Callable[[Shell], Worlds]) -> Worlds:
    return merged([after for world in worlds for after in ([world] if world.flow else step(world))])


def merged(worlds: Worlds) -> Worlds:
    """Equal states become one. Too many become fewer, by forgetting the least of their differences."""
    if len(worlds) > 1:
        worlds = _grouped(worlds, fingerprint)
    if len(worlds) > MAX_WORLDS:
        worlds = _grouped(worlds, lambda w: (w.flow, w.levels, w.cwd, w.variables, w.args))
    if len(worlds) > MAX_WORLDS:
        worlds = _grouped(worlds, lambda w: (w.flow, w.levels, w.cwd))
    return _grouped(worlds, lambda w: (w.flow, w.levels)) if len(worlds) > MAX_WORLDS else worlds


def fingerprint(w: Shell) -> tuple[object, ...]:
    shell = (w.flow, w.levels, w.cwd, w.variables, w.args, w.options, w.functions, w.trap, w.stdin, w.output)
    return (*shell, w.files.changes, w.files.git_steps)


def _grouped(worlds: Worlds, key: Callable[[Shell], object]) -> Worlds:
    groups: list[tuple[object, Worlds]] = []
    for world in worlds:
        mark = key(world)
        group = next((members for other, members in groups if other == mark), None)
        if group is None:
            groups.append((mark, [world]))
        else:
            group.append(world)
    return [joined(members) for _, members in groups]


def joined(worlds: Worlds) -> Shell:
    """One state that stands for all: where they differ, it is unknown."""
    first, *others = worlds
    for other in others:
        if other.status != first.status:
            first.status = None
        if other.variables != first.variables:
            blur(first, other.variables)
        if other.args != first.args:
            first.args = [UNKNOWN]
        first.cwd = either((first.cwd, other.cwd))
        if first.output is not None:
            first.output = either((first.output, other.output or ""))
        first.files.changes = {**other.files.changes, **first.files.changes}
    return first


def blur(shell: Shell, others: dict[str, Value]) -> None:
    for name in {*shell.variables, *others}:
        one, two = shell.variables.get(name, ""), others.get(name, "")
        if isinstance(one, str) and isinstance(two, str):
            shell.variables[name] = either((one, two))
        elif one != two:  # an array that may hold any of these
            shell.variables[name] = array(dict.fromkeys([*elements(one), *elements(two)]))


def array(items: Iterable[str]) -> dict[str, str]:
    return {str(index): item for index, item in enumerate(items)}


def elements(value: Value | None) -> list[str]:
    return [] if value is None else list(value.values()) if isinstance(value, dict) else [value]
