"""The `re` module, since scripts choose files by it, and write only those that it changed."""

from __future__ import annotations

import re
from itertools import islice

from controlplane.analysis import patterns
from controlplane.analysis.code import operators
from controlplane.analysis.code.functions import Functions
from controlplane.analysis.code.objects import MAX_ITEMS, Arguments, Handle, Value, is_known, text
from controlplane.analysis.values import UNKNOWN, known

_FLAGS_AT = {"compile": 1, "split": 3, "sub": 4, "subn": 4}


def call(code: Functions, name: str, args: Arguments) -> Value:
    pattern, flags = args.get(0, "pattern"), args.get(_FLAGS_AT.get(name, 2), "flags", default=0)
    if name == "escape":
        return re.escape(pattern)
    if not isinstance(pattern, Handle):
        is_plain = is_known(pattern) and isinstance(flags, int) and not flags & re.DEBUG
        pattern = Handle("regex", UNKNOWN, patterns.safe_regex(pattern, flags) if is_plain else None)
    return (
        pattern if name == "compile" else method(code, pattern, name, Arguments(args.given[1:], args.named))
    )


def method(code: Functions, handle: Handle, name: str, args: Arguments) -> Value:
    """Of a pattern or a match."""
    if handle.kind == "match":
        is_plain = name in ("group", "groups", "groupdict", "start", "end", "span")
        return _plain(getattr(handle.extra, name)(*args.given)) if is_plain else UNKNOWN
    substitutes = name in ("sub", "subn")
    regex, subject = handle.extra, args.text(int(substitutes), "string")
    if not regex or not known(subject):
        return UNKNOWN
    if substitutes:
        new = args.get(0, "repl")

        def piece(found: re.Match[str]) -> str:
            return (
                found.expand(new)
                if isinstance(new, str)
                else text(code.call(new, Arguments([_plain(found)])))
            )

        made = operators.substituted(regex, subject, piece, args.get(2, "count", default=0))
        return made[0] if name == "sub" else list(made)
    if name == "split":
        return regex.split(subject, args.get(1, "maxsplit", default=0))
    found = getattr(regex, name)(subject)
    return (
        [_plain(each) for each in islice(found, MAX_ITEMS + 1)] if name.startswith("find") else _plain(found)
    )


def _plain(found: Value) -> Value:
    if isinstance(found, re.Match):
        return Handle("match", UNKNOWN, found)
    return list(found) if isinstance(found, tuple) else found
