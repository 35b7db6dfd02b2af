"""xargs and GNU parallel."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence

from controlplane.analysis.options import parse
from controlplane.analysis.process import Process
from controlplane.analysis.shell import escapes
from controlplane.analysis.values import UNKNOWN, either, lines, number

_VALUED = "a d E I J L n P R S s arg-file delimiter max-args max-procs max-chars"
_ITEM = re.compile(r"""(?:"[^"\n]*"|'[^'\n]*'|\\.|[^\s"'\\])+""")
_QUOTING = re.compile(r""""([^"]*)"|'([^']*)'|\\(.)""")
_PLACE = re.compile(r"\{(|\.|/|//|/\.)\}")


def xargs(p: Process) -> None:
    options = parse(p.args, _VALUED, attached="i l e", stop=True)
    command = options.operands or ["echo"]
    text = p.text(options.get("a", "arg-file", default="-"))
    mark = options.get("I", "J", "i", "replace") or "{}" * options.has("i", "replace")
    if options.has("0", "null", "d", "delimiter"):
        items = lines(text, escapes.interpret(options.get("d", "delimiter")) or "\0")
    else:
        quoted = [line.lstrip() for line in lines(text) if line.strip()] if mark else _ITEM.findall(text)
        items = [_QUOTING.sub(r"\1\2\3", item) for item in quoted]
    p.succeed()
    if mark:
        for item in in_time(p, items):
            p.spawn([word.replace(mark, item) for word in command], stdin="")
        return
    size = max(number(options.get("n", "max-args")) or 0, 0) or len(items) or 1
    if options.get("L") == "1" and not options.has("0", "d"):
        groups = [[_QUOTING.sub(r"\1\2\3", item) for item in _ITEM.findall(line)] for line in lines(text)]
    else:
        groups = [items[start : start + size] for start in range(0, len(items), size)]
    for joined in in_time(p, ["\0".join(group) for group in groups]):
        p.spawn([*command, *joined.split("\0")], stdin="")
    if not items and not options.has("r", "no-run-if-empty"):
        p.spawn(command, stdin="")


def parallel(p: Process) -> None:
    options = parse(
        p.args, "j n N a d I jobs max-args arg-file delimiter colsep joblog halt timeout", stop=True
    )
    words = options.operands
    cut = words.index(":::") if ":::" in words else len(words)
    text = p.text(options.get("a", "arg-file", default="-"))
    items = [word for word in words[cut:] if word != ":::"] or lines(text, "\0" if options.has("0") else "\n")
    p.succeed()
    for item in () if options.has("dry-run", "dryrun") else in_time(p, items):
        p.shell(" ".join(filled(words[:cut], item, quoted=True)) if cut else item)


def filled(command: Sequence[str], item: str, *, quoted: bool = False) -> list[str]:
    """A command with an item in the places that parallel and fd mark, or else at its end."""
    folder, name = os.path.split(item)
    forms = {
        "": item,
        ".": os.path.splitext(item)[0],
        "/": name,
        "//": folder or ".",
        "/.": os.path.splitext(name)[0],
    }
    words = command if any(map(_PLACE.search, command)) else [*command, "{}"]
    return [
        _PLACE.sub(lambda m: escapes.quote(forms[m[1]]) if quoted else forms[m[1]], word) for word in words
    ]


def in_time(p: Process, items: Iterable[str]) -> Iterator[str]:
    """When time is short, one item stands for all that are left."""
    rest = iter(items)
    for item in rest:
        yield either([item, *rest]) if p.inquiry.hurried() and UNKNOWN not in item else item
