"""patch, and Codex's apply_patch."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from controlplane.analysis.options import parse
from controlplane.analysis.process import Process
from controlplane.analysis.tools import use_files
from controlplane.analysis.values import UNKNOWN, known, number
from controlplane.core.patches import file_uses

_VALUED = "p i o d r B D F V Y z strip input output directory reject-file fuzz suffix prefix"
_NAMES = re.compile(
    r"^(?:---|\*\*\*) ([^\t\r\n]+).*\n(?:\+\+\+|---) ([^\t\r\n]+).*\n(?=@@|\*{5})"
    r"|^rename from (.+)\nrename to (.+)",
    re.M,
)


def patch(p: Process) -> None:
    options = parse(p.args, _VALUED, longs="dry-run directory output input strip")
    inside = p.child(p.argv, cwd=options.get("d", "directory"))
    text = inside.source(options.get("i", "input") or "".join(options.operands[1:2]) or "-")
    absent = options.has("i", "input") and not inside.kind(options.get("i", "input"))
    if options.has("dry-run", "C", "check") or (absent and not p.inquiry.strangers):
        return
    if options.has("o", "output"):
        inside.read("".join(options.operands[:1]))
        inside.write(options.get("o", "output").removeprefix("-"))
    elif options.operands:
        inside.write(options.operands[0], follow=False)
    elif text == UNKNOWN:
        inside.write(f"./{UNKNOWN}")
    else:
        for old, new, renames in _pairs(text, number(options.get("p", "strip"))):
            old, new = (new, old) if options.has("R", "reverse") else (old, new)
            if old and (renames or not new):
                inside.delete(old)
            there = [word for word in (old, new) if inside.kind(word) or not known(word)]
            for word in there or [new] if new else ():
                inside.write(word, follow=False)


def _pairs(text: str, strip: int | None) -> Iterator[tuple[str, str, bool]]:
    def stripped(name: str) -> str:
        name = name.strip().strip('"')
        if name == "/dev/null":
            return ""
        return os.path.basename(name) if strip is None else "/".join(re.split("/+", name)[strip:])

    for old, new, moved_from, moved_to in _NAMES.findall(text):
        yield stripped(old or f"a/{moved_from}"), stripped(new or f"b/{moved_to}"), not old


def apply_patch(p: Process) -> None:
    p.succeed()
    use_files(p, file_uses("".join(p.args[:1]) or p.stdin))
