"""Tables of commands: which ways of calling a program a line of data stands for.

    prisma migrate reset              the program, then its subcommands in order
    rails|rake ... db:drop*           `|` parts alternatives, each word is a glob, and `...` skips any words
    docker volume prune --all|-a      an option that must be there, anywhere, alone or in a bundle
    terraform apply !--refresh-only   an option that must not
    gh api -X|--method=delete         an option with a value, in the same word or the next, in any letter case

Options before and between the subcommands are skipped, with or without a value. One dash or two before a long
name is the same. Asking for help matches nothing.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

# The analysis follows `npx`, `uv run` and their kin. These start a tool in a way that it does not follow.
_LAUNCHER = re.compile(r"(python|pypy|php)[\d.]*|py|ruby|node|sail|symfony|spring|ddev|lando|herd|k3s")
_BUNDLE = re.compile(r"-[A-Za-z]{2,5}")
_NOT_SET = ("false", "no", "none", "0")


class Call(NamedTuple):
    """A program and its arguments, read without knowing which of its options take a value."""

    program: str
    args: tuple[str, ...]

    @classmethod
    def of(cls, argv: Sequence[str]) -> Call:
        """`python -m alembic`, `php artisan` and `python manage.py` are calls of what they start."""
        program, *args = argv
        while _LAUNCHER.fullmatch(program) and not {"-c", "-e", "-r", "--test"} & set(args[:1]):
            start = next((at for at, word in enumerate(args) if not word.startswith("-")), None)
            if start is None:
                break
            program, args = os.path.basename(args[start]), args[start + 1 :]
        return cls(program, tuple(args))

    def has(self, *options: str) -> bool:
        """Options are written with their dashes. `--force=false` is not `--force`."""
        names = {option.lstrip("-") for option in options}
        for word in self.args:
            name, _, value = word.lstrip("-").partition("=")
            if word.startswith("-") and name in names and value.lower() not in _NOT_SET:
                return True
            if _BUNDLE.fullmatch(word) and not names.isdisjoint(name):
                return True
        return False

    def values(self, *options: str) -> list[str]:
        names, found = {option.lstrip("-") for option in options}, []
        for word, following in zip(self.args, [*self.args[1:], ""], strict=False):
            name, equals, value = word.lstrip("-").partition("=")
            if word.startswith("-") and name in names:
                found.append(value if equals else following)
            elif word[:1] == "-" and word[1:2] in names:
                found.append(word[2:])
        return found

    def asks_for_help(self) -> bool:
        """`-h` with a word after it names a host."""
        return bool({"--help", "-help"} & set(self.args)) or self.args[-1:] in (("-h",), ("help",))


def match(pattern: str, call: Call) -> tuple[str, ...] | None:
    """The arguments after the last subcommand, or None if the call is not one that the pattern stands for."""
    programs, *parts = pattern.split()
    if call.program not in programs.split("|") or call.asks_for_help():
        return None
    options = [part for part in parts if part.startswith(("-", "!"))]
    if any(_is_given(option.removeprefix("!"), call) == option.startswith("!") for option in options):
        return None
    return _after([part for part in parts if part not in options], call.args)


def _is_given(option: str, call: Call) -> bool:
    names, equals, globs = option.partition("=")
    if not equals:
        return call.has(*names.split("|"))
    return any(_is_one_of(value.lower(), globs.lower()) for value in call.values(*names.split("|")))


def _is_one_of(word: str, globs: str) -> bool:
    return any(fnmatchcase(word, glob) for glob in globs.split("|"))


def _after(words: Sequence[str], args: tuple[str, ...]) -> tuple[str, ...] | None:
    if not words:
        return args
    anywhere = words[0] == "..."
    wanted, *later = words[anywhere:]
    for at, word in enumerate(args):
        if word.startswith(("-", "+")):
            continue
        if _is_one_of(word, wanted) and (rest := _after(later, args[at + 1 :])) is not None:
            return rest
        may_be_a_value = at and args[at - 1].startswith("-") and "=" not in args[at - 1]
        if not anywhere and not may_be_a_value:
            break
    return None


class Table(Generic[T]):
    """Rows by their patterns. A program that no row names costs one look-up."""

    def __init__(self, rows: Iterable[tuple[str, T]]) -> None:
        self._rows: dict[str, list[tuple[str, T]]] = {}
        for pattern, row in rows:
            for program in pattern.partition(" ")[0].split("|"):
                self._rows.setdefault(program, []).append((pattern, row))

    def find(self, argv: Sequence[str]) -> Iterator[tuple[T, tuple[str, ...]]]:
        """Each row that stands for an `Invocation.argv`, with the arguments after its subcommands."""
        call = Call.of(argv)
        for pattern, row in self._rows.get(call.program, ()):
            if (rest := match(pattern, call)) is not None:
                yield row, rest
