"""A client's search tool, which reads what ripgrep would, hidden files included."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence

from controlplane.analysis import patterns, tools
from controlplane.analysis.process import Process
from controlplane.analysis.programs.grep import grep

MAX_LANDMARKS = 200


def search(p: Process, path: str, given: Mapping[str, str]) -> None:
    word, globs = tools.local(p, path), re.findall(r"(?:\{[^}]*\}|[^\s,])+", given["glob"])
    options = [*(f"--glob={glob}" for glob in globs), *[f"--type={given['type']}"] * bool(given["type"])]
    grep(p.child(["rg", "--hidden", "--glob=!.git", *options, "-e", given["pattern"], "--", word]))
    if not given["type"]:
        _read_matching_landmarks(p, p.path(word), given["pattern"], globs)


def _read_matching_landmarks(p: Process, root: str, pattern: str, globs: Sequence[str]) -> None:
    """Not every client or glob honours ignore files, so an ignored file counts if it would be shown."""
    regex, landmarks = patterns.safe_regex(pattern, re.I | re.M), p.inquiry.circumstances.landmarks
    wanted = [os.path.basename(glob) for glob in globs if glob[0] != "!"]
    barred = [glob[1:] for glob in globs if glob[0] == "!"]
    for file in (landmarks(root, wanted) or ())[:MAX_LANDMARKS] if landmarks else ():
        name = os.path.basename(file)
        is_chosen = any(patterns.matches(glob, name) for glob in wanted or ["*"])
        is_chosen &= not any(patterns.matches(glob, name) for glob in barred)
        if regex and is_chosen and p.kind(file) == "file" and regex.search(p.files.text(file)):
            p.read(file)
