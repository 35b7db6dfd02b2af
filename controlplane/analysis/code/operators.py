"""Operators, and what every language does with lists."""

from __future__ import annotations

import ast
import operator
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from controlplane.analysis.code import objects
from controlplane.analysis.code.objects import (
    Handle,
    Value,
    answer,
    doubted,
    is_doubted,
    is_known,
    items,
    text,
)
from controlplane.analysis.values import UNKNOWN, Status, known, negate

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.BitOr: operator.or_,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FIELD = re.compile(r"%(?:\((\w+)\))?([-\d.]*)([sdrf%])")


def combine(op: ast.AST, left: Value, right: Value) -> Value:
    match op:
        case ast.Eq() | ast.Is():
            return answer(_equal(left, right))
        case ast.NotEq() | ast.IsNot():
            return answer(negate(_equal(left, right)))
        case ast.In():
            return answer(contains(right, left))
        case ast.NotIn():
            return answer(negate(contains(right, left)))
        case ast.Div() if isinstance(left, Handle) or isinstance(right, Handle | str):
            return Handle("path", joined(text(left), text(right)))
        case ast.BitOr() if isinstance(left, dict) and isinstance(right, dict):
            return left | right
        case ast.Add() if isinstance(left, list) or isinstance(right, list):
            return items(left) + items(right)
        case ast.BitOr() if isinstance(left, list):
            return distinct(left + items(right))
        case ast.Sub() | ast.BitAnd() if isinstance(left, list):
            found = ((each, contains(right, each)) for each in left)
            return kept((each, negate(it) if isinstance(op, ast.Sub) else it) for each, it in found)
        case ast.Add() if isinstance(left, str) or isinstance(right, str):
            return text(left) + text(right)
        case ast.Mod() if isinstance(left, str):
            return _filled(left, right)
    numbers = isinstance(left, int | float) and isinstance(right, int | float)
    texts = isinstance(left, str) and isinstance(right, str) and known(left, right)
    return _OPERATORS[type(op)](left, right) if numbers or texts else UNKNOWN


def _equal(left: Value, right: Value) -> Status:
    if left is right and isinstance(left, dict | objects.Instance):
        return True
    if is_known([left, right]):
        # Sets have no order, and JavaScript's `==` takes a text for its number.
        if left != right and isinstance(left, list) and isinstance(right, list):
            return None if sorted(map(text, left)) == sorted(map(text, right)) else False
        return None if {type(left), type(right)} == {str, int} else bool(left == right)
    other = right if left is None else left if right is None else UNKNOWN
    return False if objects.truth(other) else None


def contains(whole: Value, part: Value) -> Status:
    if not is_known(part) or not isinstance(whole, str | list | dict):
        return None
    if isinstance(whole, str):
        return text(part) in whole or (False if known(whole) else None)
    if part in whole:
        return any(each == part and not is_doubted(each) for each in whole) or None
    return False if all(map(is_known, whole)) else None


def _filled(layout: str, given: Value) -> str:
    values = iter(given if isinstance(given, list) else [given])

    def field(found: re.Match[str]) -> str:
        if found[3] == "%":
            return "%"
        return formatted(given[found[1]] if found[1] else next(values, UNKNOWN), found[2])

    return _FIELD.sub(field, layout)


def formatted(value: Value, layout: str) -> str:
    if isinstance(value, int) and re.fullmatch(r"0?\dd?", layout):
        return format(value, layout)
    return UNKNOWN if layout else text(value)


def joined(*parts: str) -> str:
    return str(PurePosixPath(os.path.join(*parts)))


def strung(separator: str, parts: list[Value]) -> Value:
    return doubted(separator.join(map(text, parts)), any(map(is_doubted, parts)))


def kept(verdicts: Iterable[tuple[Value, Status]]) -> list[Value]:
    return [doubted(each, holds is None) for each, holds in verdicts if holds is not False]


def numbered(found: Iterable[Value], start: Value = 0) -> Iterator[list[Value]]:
    for each in found:
        yield [start, each]
        start = start + 1 if isinstance(start, int) and objects.is_counted([each]) else UNKNOWN


def enumerated(found: Iterable[Value], start: Value = 0) -> list[Value]:
    return [[place, objects.sure(each)] for place, each in numbered(found, start)]


def pairs_of(table: dict[Value, Value]) -> list[Value]:
    return [list(pair) for pair in table.items()]


def from_pairs(pairs: Iterable[Value]) -> dict[Value, Value]:
    return {objects.as_key(items(pair)[0]): items(pair)[-1] for pair in pairs}


def distinct(found: list[Value]) -> list[Value]:
    plain = (str, int, Handle)
    return list({each if isinstance(each, plain) else id(each): each for each in found}.values())


def ordered(found: list[Value], keys: list[Value], *, reverse: bool = False) -> list[Value]:
    """If the keys cannot be compared, any item may be at any place."""
    keys = [each.path.split("/") if isinstance(each, Handle) else each for each in keys]
    if all(map(is_known, keys)):
        with suppress(TypeError):
            return [found[at] for at in sorted(range(len(found)), key=keys.__getitem__, reverse=reverse)]
    return [doubted(each, len(found) > 1) for each in found]


def part_of(whole: Value, index: Value) -> Value:
    """An item or a slice of a list or a text."""
    if not isinstance(whole, list):
        return whole[index] if isinstance(whole, str) and known(whole) else UNKNOWN
    bounds = [index.start, index.stop, index.step] if isinstance(index, slice) else [index]
    if any(map(is_doubted, whole)) or not all(map(is_known, bounds)):
        return [doubted(each) for each in whole] if isinstance(index, slice) else objects.any_of(whole)
    if isinstance(index, slice):
        return whole[index] or [each for each in whole[-1:] if not objects.is_counted([each])]
    return None if index >= len(whole) and objects.is_counted(whole) else whole[index]


def taken(whole: list[Value], index: int) -> Value:
    """Removes an item. One that is partly unknown may stand for many, and so stays."""
    found = whole[index]
    if not isinstance(found, str | Handle) or is_known(found):
        del whole[index]
    return objects.sure(found)


def store(whole: Value, key: Value, value: Value, *, guessed: bool) -> None:
    """Sets a member or an item. If that is not sure, the old value may still be there."""
    if isinstance(whole, objects.Instance | dict):
        members = whole.members if isinstance(whole, objects.Instance) else whole
        key = doubted(objects.as_key(key), guessed)
        members[key] = objects.one_of(members.get(key, value), value) if guessed else value
    elif isinstance(whole, list) and isinstance(key, int) and -len(whole) <= key < len(whole):
        whole[key] = objects.one_of(whole[key], value) if guessed else value
    elif isinstance(whole, list):
        whole[:] = [*map(doubted, whole), doubted(value)]


def drop(whole: Value, key: Value, *, guessed: bool) -> None:
    """Deletes from a list or a dict. If that is not sure, any of its items may have gone."""
    if not guessed and (is_known(key) or isinstance(key, slice)):
        with suppress(TypeError, LookupError):
            del whole[key]
    elif isinstance(whole, list):
        whole[:] = map(doubted, whole)
    elif isinstance(whole, dict):
        pairs = [(doubted(name, name == key or not is_known(key)), value) for name, value in whole.items()]
        whole.clear()
        whole.update(pairs)


def replaced(old: str, part: str, new: str, count: int = -1) -> str:
    return old.replace(part, new, count) if old.count(part) * len(new) < objects.MAX_TEXT else UNKNOWN


def substituted(
    regex: re.Pattern[str], old: str, new: Callable[[re.Match[str]], str], count: int
) -> tuple[str, int]:
    room = objects.MAX_TEXT

    def piece(found: re.Match[str]) -> str:
        nonlocal room
        made = new(found)
        room -= len(made) + objects.MAX_TEXT // objects.MAX_ITEMS
        if room < 0:
            raise ValueError
        return made

    return regex.subn(piece, old, count)
