"""argparse, so that a script's `--reset` counts only when it is given."""

from __future__ import annotations

from controlplane.analysis.code.functions import Leave
from controlplane.analysis.code.objects import Arguments, Handle, Instance, Value, items, text
from controlplane.analysis.options import parse
from controlplane.analysis.values import UNKNOWN

_FLAGS = {"store_true": True, "store_false": False}


def method(parser: Handle, name: str, args: Arguments, argv: list[str]) -> Value:
    if name == "add_argument":
        parser.extra.append(args)
    elif name == "add_subparsers":
        parser.extra.append(Arguments([args.named.get("dest", "")]))
    elif name == "parse_args":
        given = args.get(0, "args")
        return _namespace(parser.extra, argv if given is None else [text(each) for each in items(given)])
    return parser


def _namespace(declared: list[Arguments], argv: list[str]) -> Instance:
    def names(each: Arguments) -> list[str]:
        return [text(name).lstrip("-") for name in each.given]

    valued = [name for each in declared if "action" not in each.named for name in names(each)]
    options, found = parse(argv, " ".join(valued)), {}
    if options.has("h", "help"):
        raise Leave("exit")
    for each in declared:
        action, many = each.named.get("action", ""), each.named.get("nargs") in ("*", "+")
        value = each.named.get("default", not _FLAGS[action] if action in _FLAGS else None)
        if not each.text(0).startswith("-") and options.operands:
            value = list(options.operands) if many else options.operands.pop(0)
        elif options.has(*names(each)):
            value = _FLAGS.get(action, UNKNOWN) if action or many else options.get(*names(each))
        if getattr(each.named.get("type"), "dotted", "") == "pathlib.Path" and isinstance(value, str):
            value = Handle("path", value)
        found[each.named.get("dest") or max(names(each), key=len).replace("-", "_")] = value
    return Instance(found)
