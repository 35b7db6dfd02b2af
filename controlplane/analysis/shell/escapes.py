"""Backslash escapes and printf formats."""

from __future__ import annotations

import re
from collections.abc import Sequence

from controlplane.analysis.values import UNKNOWN, number

_ESCAPE = re.compile(r"\\(0?[0-7]{1,3}|x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|.)", re.S)
_LETTERS = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\"", strict=True))
_FORMAT = re.compile(r"%([-+ 0#]*\d{0,3}(?:\.\d{0,3})?)(\([^)]*\)T|.)", re.S)


def interpret(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        code = found[1]
        if code[0] in "01234567":
            return chr(int(code, 8))
        return chr(int(code[1:], 16)) if code[1:] else _LETTERS.get(code, found[0])

    return _ESCAPE.sub(character, text)


def quote(word: str) -> str:
    return word if re.fullmatch(r"[\w./:=@%+,-]+", word) else "'" + word.replace("'", "'\\''") + "'"


def printf(template: str, args: Sequence[str]) -> str:
    pending = list(reversed(args))

    def fill(found: re.Match[str]) -> str:
        flags, kind = found.groups()
        if kind == "%":
            return "%"
        value = pending.pop() if pending else ""
        if kind in "sbq":
            return f"%{flags}s" % {"b": interpret, "q": quote}.get(kind, str)(value)
        integer = number(value or "0")
        return f"%{flags}{kind}" % integer if kind in "dixXo" and integer is not None else UNKNOWN

    template, rounds = interpret(template), []
    while True:
        left = len(pending)
        rounds.append(_FORMAT.sub(fill, template))
        if not pending or len(pending) == left:
            return "".join(rounds)
