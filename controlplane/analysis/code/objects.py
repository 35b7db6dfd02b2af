"""The values of a program that is followed rather than run. What cannot be known is the text UNKNOWN."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import product
from math import prod
from typing import Any

from controlplane.analysis.values import UNKNOWN, Status, either, known

MAX_TEXT = 2_000_000
MAX_ITEMS = 20_000
MAX_RANGE = 200
MAX_CHOICES = 16

Value = Any  # also text, numbers, None, lists (for every kind of sequence) and dicts
Scope = ChainMap[str, Value]


class Maybe(str):
    """An item that may not be in its list, or not at this place."""


class MaybeRow(list[Value]):
    """The same, for a list that a comprehension makes."""


class Choice(str):
    """One of a few texts, or of those and None. As plain text, it is what they have in common."""

    options: tuple[str | None, ...]


class Table(dict[Value, Value]):
    """Python's `defaultdict`, with what makes a missing value, or JavaScript's `Map`."""

    factory: Value = None


@dataclass(frozen=True)
class Name:
    """Something of a library's, by its dotted name."""

    dotted: str


@dataclass(frozen=True)
class Handle:
    """A path, an open file, a database: `kind` says which."""

    kind: str
    path: str
    extra: Value = None


_DOUBTABLE = (str, Handle, MaybeRow)


@dataclass(eq=False)
class Function:
    node: Any
    scope: Scope
    stored: bool  # it comes from a file that the call did not write
    bound: tuple[Value, ...] = ()
    role: str = ""  # what a decorator makes of it, such as "property"


@dataclass(eq=False)
class Instance:
    """An object, a class or a module of the program's own."""

    members: dict[str, Value] = field(default_factory=dict)
    is_class: bool = False


@dataclass(eq=False)
class Method:
    receiver: Value
    name: str


@dataclass
class Arguments:
    given: list[Value]
    named: dict[str, Value] = field(default_factory=dict)

    def get(self, position: int, *names: str, default: Value = None) -> Value:
        if 0 <= position < len(self.given):
            return self.given[position]
        return next((self.named[name] for name in names if name in self.named), default)

    def text(self, position: int, *names: str, default: str = "") -> str:
        value = self.get(position, *names)
        return default if value is None else text(value)


def text(value: Value) -> str:
    if isinstance(value, Handle):
        return value.path
    return str(value) if value is None or isinstance(value, str | int | float) else UNKNOWN


def as_key(value: Value) -> Value:
    return value if isinstance(value, Handle | int) else text(value)


def is_known(value: Value, depth: int = 4) -> bool:
    if isinstance(value, list | dict):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return depth > 0 and all(not is_doubted(each) and is_known(each, depth - 1) for each in parts)
    return known(text(value))


def is_counted(value: Value) -> bool:
    """Whether its length is sure. An item that is partly unknown may stand for any number."""
    if not isinstance(value, list | dict):
        return isinstance(value, str) and known(value)
    return all(is_known(each) and not is_doubted(each) for each in value if isinstance(each, _DOUBTABLE))


def doubted(value: Value, doubt: bool = True) -> Value:
    if isinstance(value, Handle):
        return replace(value, path=doubted(value.path, doubt))
    return Maybe(value) if doubt and type(value) is str else value


def is_doubted(value: Value) -> bool:
    return isinstance(value.path if isinstance(value, Handle) else value, Maybe | MaybeRow)


def sure(value: Value) -> Value:
    if not is_doubted(value):
        return value
    if isinstance(value, MaybeRow):
        return list(value)
    return replace(value, path=str(value.path)) if isinstance(value, Handle) else str(value)


def truth(value: Value) -> Status:
    if isinstance(value, str):
        return True if value.strip(UNKNOWN) else None if value else False
    if isinstance(value, list) and value and not any(is_counted([each]) for each in value[:MAX_CHOICES]):
        return None
    return None if isinstance(value, Name | Method) else bool(value)


def answer(status: Status) -> Value:
    return UNKNOWN if status is None else status


def items(value: Value) -> list[Value]:
    return list(value) if isinstance(value, list | dict) else [UNKNOWN]


def counted(*limits: int) -> list[Value]:
    span = range(*limits)
    return list(span) if len(span) <= MAX_RANGE else [UNKNOWN]


def one_of(first: Value, second: Value) -> Value:
    if first is second or (isinstance(first, int) and first == second):
        return first
    if isinstance(first, list) and isinstance(second, list):
        kept = [doubted(each, each not in second) for each in first]
        return (kept + [doubted(each) for each in second if each not in first])[:MAX_ITEMS]
    if type(first) is type(second) is dict:
        shared = {key: one_of(each, second[key]) for key, each in first.items() if key in second}
        return {doubted(key, key not in shared): each for key, each in (first | second | shared).items()}
    if isinstance(first, Handle) and isinstance(second, Handle) and first.kind == second.kind:
        return first if first == second else Handle(first.kind, one_of(first.path, second.path))
    if not isinstance(first, str | None) or not isinstance(second, str | None):
        return UNKNOWN
    options = tuple(dict.fromkeys([*_options(first), *_options(second)]))
    common = either(UNKNOWN if each is None else each for each in options)
    if not 1 < len(options) <= MAX_CHOICES or UNKNOWN in options:
        return common
    choice = Choice(common)
    choice.options = options
    return choice


def _options(value: Value) -> list[Value]:
    if isinstance(value, Handle) and isinstance(value.path, Choice):
        return [replace(value, path=each or "") for each in value.path.options]
    return list(value.options) if isinstance(value, Choice) else [sure(value)]


def for_choices(function: Callable[..., Value], *values: Value) -> Value:
    """Applies a function to all that the values may be."""
    options = [_options(each) for each in values]
    if not 1 < prod(map(len, options)) <= MAX_CHOICES:
        return function(*values)
    return any_of([function(*each) for each in product(*options)])


def any_of(value: Value) -> Value:
    """What is sure of an item that is picked in a way that is not followed."""
    return reduce(one_of, [sure(each) for each in items(value)] or [UNKNOWN])


def from_json(source: str) -> Value:
    import json

    try:
        return json.loads(source or "{}") if known(source) else UNKNOWN
    except (ValueError, RecursionError):
        return UNKNOWN


def bounded(value: Value) -> Value:
    if isinstance(value, int):
        return value if abs(value) < 2**63 else UNKNOWN
    limit = MAX_TEXT if isinstance(value, str) else MAX_ITEMS
    return UNKNOWN if isinstance(value, str | list) and len(value) > limit else value
