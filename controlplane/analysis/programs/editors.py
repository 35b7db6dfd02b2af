"""Editors that are driven by a script."""

from __future__ import annotations

import re

from controlplane.analysis.options import parse
from controlplane.analysis.process import Process
from controlplane.analysis.values import known

_SAVE = re.compile(
    r"(?:^|\||\\n)[ \t:]*(?:(?:argdo|bufdo|silent!?) )?[\d,$%]*"
    r"(?:wq?a?|W|xa?|write|update|saveas|ZZ)!?(?:[ \t]+(?:>>[ \t]*)?([^\s|]+))?[ \t]*(?=$|\||\\n)",
    re.M,
)


def ed(p: Process) -> None:
    options = parse(p.args, "p" if p.name == "ed" else "c u S i cmd")
    words = [word for word in options.operands if word[:1] not in "+-"]
    commands = [*options.all("c", "cmd"), *(word[1:] for word in options.operands if word.startswith("+"))]
    script = "\n".join([*commands, *map(p.text, options.all("S")), p.stdin])
    p.inquiry.doubtful |= not known(script)
    for word in words:
        p.read(word)
    for target in _SAVE.findall(script) + [""] * (not known(script)):
        for word in [target] if target else words:
            p.write(word)


def sd(p: Process) -> None:
    options = parse(p.args, "f n flags max-replacements")
    for word in options.operands[2:]:
        (p.read if options.has("p", "preview") else p.edit)(word)
