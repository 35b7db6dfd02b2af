"""The tools of macOS that change a file in place unless told otherwise."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence

from controlplane.analysis.process import Process

# Each option that changes the image, with how many values it takes.
_SIPS_CHANGES = {
    **dict.fromkeys(("s", "setProperty", "z", "resampleHeightWidth", "c", "cropToHeightWidth"), 2),
    **dict.fromkeys(("p", "padToHeightWidth", "M", "matchToWithIntent"), 2),
    **dict.fromkeys(("Z", "resampleHeightWidthMax", "resampleWidth", "resampleHeight", "r", "rotate"), 1),
    **dict.fromkeys(("f", "flip", "d", "deleteProperty", "e", "embedProfile", "m", "matchTo", "E"), 1),
    **dict.fromkeys(("i", "addIcon", "optimizeColorForSharing", "deleteColorManagementProperties"), 0),
}
_SIPS_OTHERS = {"cropOffset": 2, **dict.fromkeys(("o", "out", "g", "getProperty", "padColor", "x"), 1)}
_PLUTIL_CHANGES = {"convert": 1, "insert": 1, "replace": 1, "remove": 1, "extract": 2, "create": 1}
_PLUTIL_OTHERS = dict.fromkeys(
    ("o", "e", "type", "expect", "bool", "integer", "float", "string", "date", "data", "xml", "json"), 1
)


def _split(args: Sequence[str], counts: Mapping[str, int]) -> tuple[dict[str, list[str]], list[str]]:
    """These have whole words for options, some with two values. Returns the options and the operands."""
    options, operands, pending = {}, [], list(args)
    while pending:
        word = pending.pop(0)
        if word.startswith("-") and word != "-":
            count = counts.get(word.lstrip("-"), 0)
            options[word.lstrip("-")], pending = pending[:count], pending[count:]
        else:
            operands.append(word)
    return options, operands


def _with_ending(word: str, ending: Sequence[str]) -> str:
    return f"{os.path.splitext(word)[0]}.{ending[0]}" if ending else word


def sips(p: Process) -> None:
    options, files = _split(p.args, _SIPS_CHANGES | _SIPS_OTHERS)
    out = "".join(options.get("out") or options.get("o", ()))
    for word in files:
        p.read(word)
        if out:
            p.write(os.path.join(out, os.path.basename(word)) if p.kind(out) == "folder" else out)
        elif options.keys() & _SIPS_CHANGES.keys():
            p.edit(word)


def plutil(p: Process) -> None:
    options, files = _split(p.args, _PLUTIL_CHANGES | _PLUTIL_OTHERS)
    # What is extracted replaces the file, unless it is raw: that goes to the output.
    changes = options.keys() & _PLUTIL_CHANGES.keys() and options.get("extract", [])[1:] != ["raw"]
    for word in files:
        p.read(word)
        out = "".join(options.get("o", ())) or (_with_ending(word, options.get("e", ())) if changes else "-")
        p.write("" if out == "-" else out)


def plist_buddy(p: Process) -> None:
    commands = [word for before, word in zip(p.args, p.args[1:], strict=False) if before == "-c"]
    changes = re.search(
        r"(?im)^\s*(set|add|delete|merge|import|copy|clear)\b", "\n".join(commands) or p.stdin
    )
    (p.write if changes else p.read)("".join(p.args[-1:]))


def defaults(p: Process) -> None:
    """A domain may be the path of a file, with or without its ending."""
    verb, domain, *_ = [*_split(p.args, {"host": 1})[1], "", ""]
    if domain.startswith("/"):
        change = verb in ("write", "delete", "rename", "import")
        (p.write if change else p.read)(f"{domain.removesuffix('.plist')}.plist")


def textutil(p: Process) -> None:
    valued = ("convert", "cat", "output", "extension", "format", "encoding", "inputencoding", "font")
    options, files = _split(p.args, dict.fromkeys(valued, 1))
    for word in files:
        p.read(word)
        if "convert" in options and not options.keys() & {"stdout", "output"}:
            p.write(_with_ending(word, options.get("extension") or options["convert"]))
    p.write("".join(options.get("output", ())))
