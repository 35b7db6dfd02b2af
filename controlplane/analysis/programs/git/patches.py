"""git apply and git am."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from controlplane.analysis.options import Options, parse
from controlplane.analysis.patterns import matches
from controlplane.analysis.programs.git.cleaning import unquoted
from controlplane.analysis.programs.git.command import Command
from controlplane.analysis.programs.git.repository import relative
from controlplane.analysis.values import UNKNOWN, known, number

_ONLY_LOOKS = ("check", "stat", "numstat", "summary", "cached", "abort", "continue", "skip", "quit")
_HEADER = re.compile(
    r"^(?:(?P<verb>rename|copy) from (?P<source>.+)\n(?P=verb) to (?P<target>.+)"
    r"|--- (?P<old>[^\t\n]+).*\n\+\+\+ (?P<new>[^\t\n]+).*(?=\n@@)"
    # A binary or empty file has no pair of names.
    r"|diff --git a/(?P<name>.+) b/(?P=name)\n(?:(?P<fate>new|deleted) file.*\n)?index .*(?!.*\n--- ))",
    re.M,
)


def apply(g: Command) -> None:
    p, options = (
        g.p,
        parse(g.p.args, "p C directory exclude include whitespace", longs="reverse check cached"),
    )
    looks = options.has(*_ONLY_LOOKS, "show-current-patch") and not options.has("apply")
    for word in options.operands or ["-"]:
        text = p.text(word).replace("\r\n", "\n")
        if looks or (word != "-" and known(word) and not p.kind(word)):
            continue
        pairs = list(_files(g, text, options))
        if not pairs and not known(text):
            p.write(g.path(UNKNOWN))
        for old, new in pairs:
            old, new = (new, old) if options.has("R", "reverse") else (old, new)
            if new and (old != new or p.kind(new) or not known(new)):
                p.write(new, follow=False)
            if old and old != new:
                p.delete(old)


def _files(g: Command, text: str, options: Options) -> Iterator[tuple[str, str]]:
    """Each file's path before and after; empty where there is none."""
    strip = number(options.get("p", default="1")) or 0
    here = relative(g.p.cwd, g.root) or ""
    # Git's own diffs name files from the root, and others from the working directory.
    start = os.path.join("" if "diff --git " in text else here, options.get("directory"))

    def placed(name: str, levels: int) -> str:
        parts = unquoted(name).split("/")
        return "" if name in ("", os.devnull) else os.path.join(start, *parts[min(levels, len(parts) - 1) :])

    for found in _HEADER.finditer(text):
        if found["verb"]:
            names = placed(found["source"] * (found["verb"] == "rename"), 0), placed(found["target"], 0)
        elif found["name"]:
            name = placed(found["name"], strip - 1 if strip else 0)
            names = name * (found["fate"] != "new"), name * (found["fate"] != "deleted")
        else:
            names = placed(found["old"], strip), placed(found["new"], strip)
            if all(names) and "diff --git " not in text:
                names = (next((n for n in names[::-1] if g.p.kind(g.path(n))), names[1]),) * 2
            elif all(names) and names[0] != names[1]:
                continue  # its rename or copy header has been seen
        name = names[1] or names[0]
        if (g.verb == "am" or name.startswith(here)) and _is_chosen(name, options):
            yield names[0] and g.path(names[0]), names[1] and g.path(names[1])


def _is_chosen(name: str, options: Options) -> bool:
    for option, glob in options.given:
        if option in ("include", "exclude") and matches(glob, name):
            return option == "include"
    return not options.has("include")
