"""Rules on commands, matched against a program's parsed arguments."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from controlplane.core.errors import ControlplaneError
from controlplane.core.text import one_line

MAX_LENGTH = 1000
UNKNOWN = "\0"  # in a word that the analyser could not work out

_CLUSTER = re.compile(r"-[A-Za-z]{2,4}")


class _Wanted(NamedTuple):
    program: str
    words: tuple[str, ...]  # in this order, the first being the subcommand
    anywhere: tuple[str, ...]  # options, and the words that follow them


def normalise(typed: str) -> str:
    """The stored form of what a person typed."""
    shown = one_line(typed, 60)
    if len(typed) > MAX_LENGTH:
        raise ControlplaneError(f"The command `{shown}` is longer than {MAX_LENGTH} characters.")
    try:
        words = shlex.split(typed)
    except ValueError as error:
        raise ControlplaneError(f"The command `{shown}` cannot be read: {str(error).lower()}.") from None
    if not words or not all(map(str.isprintable, words)) or {"|", "||", "&&", ";", ">"} & set(words):
        raise ControlplaneError(
            f"`{shown}` is not one command. Give a program and its arguments, such as 'terraform destroy'."
        )
    words[0] = os.path.basename(words[0])
    if not words[0].strip("*?"):
        raise ControlplaneError(f"`{shown}` names no program. To protect a path, leave --command out.")
    return " ".join(shlex.quote(word) if re.search(r"[\s'\"\\]|^$", word) else word for word in words)


def matches(command: str, argv: Sequence[str], *, guessing: bool = False) -> bool:
    """With `guessing`, a word that cannot be known is taken to be the rule's subcommand."""
    wanted = _parse(command)
    if not argv or not fnmatchcase(argv[0], wanted.program) or {"--help", "-help"} & set(argv):
        return False
    given = _split(argv[1:])
    if not all(_present(word, given) for word in wanted.anywhere):
        return False
    if not wanted.words:
        return True
    for position in _subcommand_positions(argv):
        word, later = argv[position], iter(_split(argv[position + 1 :]))
        if (fnmatchcase(word, wanted.words[0]) or (guessing and UNKNOWN in word)) and all(
            any(fnmatchcase(each, glob) for each in later) for glob in wanted.words[1:]
        ):
            return True
    return False


@lru_cache(maxsize=1024)
def _parse(command: str) -> _Wanted:
    try:
        program, *arguments = shlex.split(command)
    except ValueError:
        return _Wanted("", (), ())  # only a row written by hand in SQL can be so
    words, anywhere = [], []
    for before, word in zip(["", *arguments], arguments, strict=False):
        if word.startswith("-") or _may_take_value(before):
            anywhere += _split([word])
        else:
            words.append(word)
    return _Wanted(program, tuple(words), tuple(anywhere))


def _split(arguments: Sequence[str]) -> list[str]:
    """`--name=value` is the same as `--name value`."""
    return [part for word in arguments for part in (word.split("=", 1) if word.startswith("-") else [word])]


def _may_take_value(word: str) -> bool:
    return word.startswith("-") and "=" not in word


def _subcommand_positions(argv: Sequence[str]) -> list[int]:
    """The first word that is no option, and any before it that may be an option's value instead."""
    found = []
    for position in range(1, len(argv)):
        if not argv[position].startswith(("-", "+")):
            found.append(position)
            if not _may_take_value(argv[position - 1]):
                break
    return found


def _present(wanted: str, given: Sequence[str]) -> bool:
    if any(fnmatchcase(word, wanted) for word in given):
        return True
    if len(wanted) == 2 and wanted[0] == "-":
        return any(wanted[1] in word for word in given if _CLUSTER.fullmatch(word))
    return bool(_CLUSTER.fullmatch(wanted)) and all(_present(f"-{letter}", given) for letter in wanted[1:])
