"""The methods of JavaScript's texts, arrays, sets, maps and regular expressions."""

from __future__ import annotations

import json
import re
from itertools import islice

from controlplane.analysis import patterns
from controlplane.analysis.code import objects, operators
from controlplane.analysis.code.functions import Functions
from controlplane.analysis.code.objects import (
    Arguments,
    Handle,
    Table,
    Value,
    answer,
    as_key,
    doubted,
    is_known,
    items,
    text,
)
from controlplane.analysis.values import UNKNOWN, known, negate

CALLBACKS = ("forEach", "map", "flatMap", "filter", "find", "some", "every")
_TEXT_METHODS = {"endsWith": "endswith", "startsWith": "startswith", "includes": "__contains__"}
_TEXT_METHODS |= {"indexOf": "find", "lastIndexOf": "rfind"}
_RESHAPING = {
    "trim": "strip",
    "trimEnd": "rstrip",
    "trimStart": "lstrip",
    "toLowerCase": "lower",
    "toUpperCase": "upper",
}
_REFERENCE = re.compile(r"\$([$&]|\d)")


def builtin(code: Functions, name: str, args: Arguments) -> Value:
    """Returns NotImplemented for any other name."""
    first = args.get(0, default=[])
    match name:
        case "Object.entries" | "Object.keys" | "Object.values" if isinstance(first, dict):
            return map_method(code, first, name.removeprefix("Object."), args)
        case "Object.fromEntries" | "Map":
            pairs = operators.from_pairs(code.rounds(first))
            return Table(pairs) if name == "Map" else pairs
        case "Object.assign" if isinstance(first, dict):
            for each in args.given[1:]:
                first |= each if isinstance(each, dict) else {UNKNOWN: UNKNOWN}
            return first
        case "Reflect.deleteProperty":
            operators.drop(first, as_key(args.get(1)), guessed=code.guesses > 0 or isinstance(first, list))
            return UNKNOWN
        case "Reflect.set" | "Object.defineProperty" if isinstance(first, dict):
            first[as_key(args.get(1))] = UNKNOWN
            return first
        case "Object.freeze" | "Promise.all" | "Promise.resolve" | "util.promisify":
            return first
        case "Set":
            return operators.distinct(list(code.rounds(first)))
        case "Array.from":
            return each_of(code, first, "map", args.get(1)) if args.given[1:] else list(code.rounds(first))
        case "Boolean":
            return answer(code.holds(first))
        case "Number" | "parseInt" if is_known(first):
            return int(first)
        case "JSON.parse":
            return objects.from_json(text(first))
        case "JSON.stringify" if isinstance(first, str) and is_known(first):
            return json.dumps(first, ensure_ascii=False)
        case "RegExp":
            return Handle("regex", text(first), args.text(1))
    return NotImplemented


def each_of(code: Functions, receiver: Value, name: str, function: Value) -> Value:
    tried = code.applied(function, receiver, numbered=not isinstance(function, objects.Name))
    if name in ("forEach", "map", "flatMap"):
        return _flat([made for _, made in tried]) if name == "flatMap" else [made for _, made in tried]
    verdicts = [(each, code.holds(made)) for each, made in tried]
    if name == "every":
        return answer(negate(objects.truth(operators.kept(("fails", negate(it)) for _, it in verdicts))))
    if name == "some":
        return answer(
            objects.truth(
                operators.kept(
                    ("holds", None if it and objects.is_doubted(each) else it) for each, it in verdicts
                )
            )
        )
    found = operators.kept(verdicts)
    return found if name == "filter" else operators.part_of(found, 0)


def _flat(found: list[Value]) -> list[Value]:
    return [each for part in found for each in (part if isinstance(part, list) else [part])]


def list_method(code: Functions, receiver: list[Value], name: str, args: Arguments) -> Value:
    first = args.get(0)
    match name:
        case "push" | "add" | "unshift":
            at = 0 if name == "unshift" else len(receiver)
            new = [each for each in args.given if name != "add" or each not in receiver]
            receiver[at:at] = [doubted(each, code.guesses > 0) for each in new]
            return receiver if name == "add" else UNKNOWN
        case "pop" | "shift":
            return operators.taken(receiver, -(name == "pop")) if receiver else None
        case "delete" | "clear" | "splice":
            receiver[:] = map(doubted, [*receiver, *args.given[2:]])
            return list(receiver) if name == "splice" else UNKNOWN
        case "slice" | "at":
            return operators.part_of(receiver, slice(first, args.get(1)) if name == "slice" else first)
        case "concat" | "flat" | "values":
            return receiver + _flat(args.given) if name == "concat" else _flat(receiver)
        case "entries":
            return operators.enumerated(receiver)
        case "sort" | "reverse":
            keys = [UNKNOWN if args.given else text(each) for each in receiver]
            receiver[:] = operators.ordered(receiver, keys) if name == "sort" else receiver[::-1]
            return receiver
        case "reduce":
            total = args.get(1, default=UNKNOWN)
            for each in code.rounds(receiver):
                with code.guessing(objects.is_doubted(each)):
                    total = code.call(first, Arguments([total, objects.sure(each), UNKNOWN]))
            return total
        case "join":
            return operators.strung(args.text(0, default=","), receiver)
        case "includes" | "has":
            return answer(operators.contains(receiver, first))
        case "indexOf" if is_known([receiver, first]):
            return receiver.index(first) if first in receiver else -1
    return UNKNOWN


def map_method(code: Functions, receiver: dict[Value, Value], name: str, args: Arguments) -> Value:
    key = as_key(args.get(0))
    match name:
        case "get" if operators.contains(receiver, key) is not None:
            return receiver.get(key)
        case "has":
            return answer(operators.contains(receiver, key))
        case "set":
            operators.store(receiver, key, args.get(1), guessed=code.guesses > 0)
            return receiver
        case "delete" | "clear":
            operators.drop(receiver, key if name == "delete" else UNKNOWN, guessed=code.guesses > 0)
        case "entries":
            return operators.pairs_of(receiver)
        case "keys" | "values":
            return list(getattr(receiver, name)())
        case "forEach":
            for pair in code.rounds(receiver):
                code.call(args.get(0), Arguments(items(pair)[::-1]))
    return UNKNOWN


def text_method(code: Functions, receiver: str, name: str, args: Arguments) -> Value:
    first, regex = args.get(0), compiled(args.get(0))
    if name in _RESHAPING:
        return getattr(receiver, _RESHAPING[name])()
    if name in ("replace", "replaceAll") and isinstance(first, str) and known(first):
        return operators.replaced(receiver, first, args.text(1), 1 if name == "replace" else -1)
    if not known(receiver) or not is_known(args.given[:1]):
        return UNKNOWN
    if regex and name in ("replace", "replaceAll"):
        return _replaced(code, receiver, regex, args.get(1), count="g" not in first.extra)
    if name == "split":
        return (regex.split(receiver) if regex else receiver.split(first))[: args.get(1)]
    if regex and name == "match" and "g" not in first.extra:
        return _groups(found) if (found := regex.search(receiver)) else None
    if regex and name in ("match", "matchAll"):
        every = [_groups(found) for found in islice(regex.finditer(receiver), objects.MAX_ITEMS + 1)]
        return every if name == "matchAll" else [groups[0] for groups in every] or None
    if name in ("slice", "substring"):
        return receiver[first : args.get(1)]
    if name == "padStart" and first < 100:
        return receiver.rjust(first, args.text(1, default=" "))
    return getattr(receiver, _TEXT_METHODS[name])(*args.given) if name in _TEXT_METHODS else UNKNOWN


def compiled(value: Value) -> re.Pattern[str] | None:
    if not isinstance(value, Handle) or value.kind != "regex" or not known(value.path):
        return None
    return patterns.safe_regex(value.path, sum(re.RegexFlag[it.upper()] for it in "ims" if it in value.extra))


def _groups(found: re.Match[str]) -> list[Value]:
    return [found[0], *found.groups()]


def _replaced(code: Functions, old: str, regex: re.Pattern[str], new: Value, count: int) -> str:
    def piece(found: re.Match[str]) -> str:
        if not isinstance(new, str):
            return text(code.call(new, Arguments(_groups(found))))
        return _REFERENCE.sub(
            lambda it: "$" if it[1] == "$" else found[int(it[1].replace("&", "0"))] or "", new
        )

    return operators.substituted(regex, old, piece, count)[0]
