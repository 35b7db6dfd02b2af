"""Python's built-in functions, and the methods of its texts, lists, sets and dicts."""

from __future__ import annotations

import ast
import re
from itertools import islice, product

from controlplane.analysis.code import objects, operators
from controlplane.analysis.code.functions import Functions
from controlplane.analysis.code.objects import (
    Arguments,
    Handle,
    Instance,
    Value,
    answer,
    as_key,
    doubted,
    is_known,
    items,
    text,
)
from controlplane.analysis.values import UNKNOWN, known, negate

_RESHAPING = "strip lstrip rstrip lower upper casefold title capitalize removeprefix removesuffix"
_EXAMINING = "startswith endswith split rsplit splitlines partition rpartition count find rfind index rindex"
_SET_OPERATORS = {"union": ast.BitOr(), "difference": ast.Sub(), "intersection": ast.BitAnd()}
_TYPES = {
    "str": str,
    "list": list,
    "tuple": list,
    "set": list,
    "dict": dict,
    "int": int,
    "pathlib.Path": Handle,
}


def builtin(code: Functions, name: str, args: Arguments) -> Value:
    """Returns NotImplemented for any other name."""
    first = args.get(0, default=[])
    match name:
        case "str" | "os.fspath" | "os.fsdecode":
            return text(args.get(0, default=""))
        case "int" | "float" if is_known(first):
            return int(first or 0) if name == "int" else float(first)
        case "bool":
            return answer(code.holds(first))
        case "len":
            return len(first) if objects.is_counted(first) else UNKNOWN
        case "range":
            return objects.counted(*args.given)
        case "isinstance" if is_known(first, depth=0) or isinstance(first, list | dict):
            wanted = args.get(1) if isinstance(args.get(1), list) else [args.get(1)]
            return isinstance(first, tuple(_TYPES[each.dotted] for each in wanted))
        case "dict" | "collections.OrderedDict":
            return _pairs(first) | args.named
        case "dict.fromkeys":
            return dict.fromkeys(map(as_key, items(first)), args.get(1))
        case "collections.defaultdict":
            table = objects.Table()
            table.factory = first
            return table
        case "types.SimpleNamespace" | "argparse.Namespace":
            return Instance(dict(args.named))
        case "collections.namedtuple":
            fields = args.get(1) if isinstance(args.get(1), list) else re.findall(r"\w+", args.text(1))
            return Instance({"#fields": fields}, is_class=True)
        case "functools.partial":
            return objects.Method(Handle("partial", UNKNOWN, args), "call")
    return _over_items(code, name, args)


def _over_items(code: Functions, name: str, args: Arguments) -> Value:
    def listed(position: int = 0) -> list[Value]:
        value = args.get(position, default=[])
        return list(value) if type(value) is list else list(code.rounds(value))

    match name:
        case "list" | "tuple" | "iter" | "tqdm.tqdm" | "collections.deque":
            return listed()
        case "set" | "frozenset":
            return operators.distinct(listed())
        case "reversed":
            return listed()[::-1]
        case "sorted":
            return _sorted(code, listed(), args)
        case "max" | "min":
            found = _sorted(code, args.given if args.given[1:] else listed(), args)
            return (
                operators.part_of(found, -(name == "max"))
                if objects.is_counted(found)
                else objects.any_of(found)
            )
        case "random.choice":
            return objects.any_of(listed())
        case "next":
            rest = args.get(0) if isinstance(args.get(0), list) else listed()
            if not objects.is_counted(rest):
                return objects.any_of(rest + args.given[1:])
            return rest.pop(0) if rest else args.get(1, default=UNKNOWN)
        case "any" | "all":
            truths, decisive = set(map(code.holds, listed())), name == "any"
            return decisive if decisive in truths else UNKNOWN if None in truths else not decisive
        case "enumerate":
            return operators.enumerated(listed(), args.get(1, "start", default=0))
        case "zip" | "itertools.product":
            return _rows([listed(at) for at in range(len(args.given))], crossed=name != "zip")
        case "itertools.chain" | "itertools.chain.from_iterable":
            return [
                each for part in (args.given if name.endswith("chain") else listed()) for each in items(part)
            ]
        case "map":
            rows = (
                _rows([listed(at) for at in range(1, len(args.given))], crossed=False)
                if args.given[2:]
                else []
            )
            if rows:
                return [code.call(args.get(0), Arguments(row)) for row in code.rounds(rows)]
            return [made for _, made in code.applied(args.get(0), args.get(1))]
        case "filter":
            tried = code.applied(args.get(0) or objects.Name("bool"), args.get(1))
            return operators.kept((each, code.holds(made)) for each, made in tried)
    return NotImplemented


def _rows(columns: list[list[Value]], *, crossed: bool) -> list[Value]:
    if crossed:
        return [list(row) for row in islice(product(*columns), objects.MAX_ITEMS + 1)]
    # A column whose length is not sure may be as long as any other.
    length = min([len(each) for each in columns if objects.is_counted(each)] or [max(map(len, columns))])
    spread = [each if objects.is_counted(each) else [objects.any_of(each)] * length for each in columns]
    return [list(row) for row in zip(*spread, strict=False)]


def _sorted(code: Functions, found: list[Value], args: Arguments) -> list[Value]:
    pairs = code.applied(args.named["key"], found) if args.named.get("key") else [(it, it) for it in found]
    keys = [objects.sure(key) for _, key in pairs]
    return operators.ordered([each for each, _ in pairs], keys, reverse=args.named.get("reverse") is True)


def _pairs(value: Value) -> dict[Value, Value]:
    return dict(value) if isinstance(value, dict) else operators.from_pairs(items(value))


def list_method(code: Functions, receiver: list[Value], name: str, args: Arguments) -> Value:
    first, guessed = args.get(0), code.guesses > 0
    match name:
        case "append" | "add" | "extend" | "update":
            added = items(first) if name in ("extend", "update") else [first]
            receiver += [doubted(each, guessed) for each in added if name != "add" or each not in receiver]
        case "insert" | "appendleft":
            receiver.insert(first if name == "insert" else 0, doubted(args.given[-1], guessed))
        case "remove" | "discard" | "clear" if guessed or not is_known(first):
            receiver[:] = [
                doubted(each, each == first or name == "clear" or not is_known(first)) for each in receiver
            ]
        case "remove" | "discard":
            receiver.remove(first)
        case "clear" | "reverse":
            getattr(receiver, name)()
        case "difference_update" | "intersection_update":
            receiver[:] = map(doubted, receiver)
        case "symmetric_difference_update":
            receiver[:] = map(doubted, receiver + items(first))
        case "sort":
            receiver[:] = _sorted(code, receiver, args)
        case "pop" | "popleft":
            return operators.taken(receiver, args.get(0, default=-1) if name == "pop" else 0)
        case "copy":
            return list(receiver)
        case "index" | "count" if is_known([receiver, first]):
            return getattr(receiver, name)(first)
        case "union" | "difference" | "intersection":
            return operators.combine(_SET_OPERATORS[name], receiver, items(first))
        case "isdisjoint":
            shared = operators.combine(ast.BitAnd(), receiver, items(first))
            return answer(negate(code.holds(shared)))
    return UNKNOWN


def dict_method(receiver: dict[Value, Value], name: str, args: Arguments) -> Value:
    key = as_key(args.get(0))
    match name:
        case "get" | "pop" if operators.contains(receiver, key) is not None:
            return getattr(receiver, name)(key, args.get(1))
        case "setdefault":
            return receiver.setdefault(key, args.get(1))
        case "update":
            receiver |= _pairs(args.get(0, default={})) | args.named
        case "items":
            return operators.pairs_of(receiver)
        case "keys" | "values":
            return list(getattr(receiver, name)())
        case "copy":
            return dict(receiver)
    return UNKNOWN


def text_method(receiver: str, name: str, args: Arguments) -> Value:
    if name in ("encode", "decode"):
        return receiver
    if name == "join":
        return operators.strung(receiver, items(args.get(0)))
    if name == "format":
        unnamed = iter(args.given)

        def filled(found: re.Match[str]) -> str:
            key, _, layout = found[1].partition(":")
            value = args.get(int(key) if key.isdecimal() else -1, key, default=UNKNOWN)
            return operators.formatted(value if key else next(unnamed, UNKNOWN), layout)

        return re.sub(r"\{([^{}]*)\}", filled, receiver)
    given: list[Value] = [tuple(each) if isinstance(each, list) else each for each in args.given]
    if name == "replace":
        return operators.replaced(receiver, *given) if known(given[0]) else UNKNOWN
    examines = name in _EXAMINING.split() or name.startswith("is") or (name == "zfill" and given[0] < 100)
    if name in _RESHAPING.split() or (examines and known(receiver) and is_known(args.given)):
        found = getattr(receiver, name)(*given, **args.named)
        return list(found) if isinstance(found, tuple) else found
    return UNKNOWN
