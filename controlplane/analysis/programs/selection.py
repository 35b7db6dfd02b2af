"""How programs choose files for themselves: their own globs, walks and ignore files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from controlplane.analysis import patterns
from controlplane.analysis.overlay import below
from controlplane.analysis.process import Process
from controlplane.analysis.shell import globs
from controlplane.analysis.shell.evaluator import GRAMMAR
from controlplane.analysis.shell.state import Shell
from controlplane.analysis.survey import Survey
from controlplane.analysis.values import UNKNOWN, known
from controlplane.core.paths import within


class Rule(NamedTuple):
    """A line of an ignore file, or an option such as --exclude."""

    regex: re.Pattern[str]
    base: str
    whole: bool  # it is matched against the path from `base`, and not against the name
    folders_only: bool
    negated: bool


def rules(lines: Iterable[str], base: str) -> list[Rule]:
    found = []
    for line in map(str.strip, lines):
        for text in globs.braces(line.removeprefix("!")) if line and line[0] != "#" else ():
            body = text.rstrip("/").removeprefix("./")
            # `**/` also stands for no folder at all.
            for variant in {body, re.sub(r"(?<![^/])\*\*/", "", body)}:
                regex = patterns.glob_regex(variant.lstrip("/"), False, "[^/]")
                found.append(Rule(regex, base, "/" in body, text.endswith("/"), line[0] == "!"))
    return found


def matched(given: Sequence[Rule], path: str, is_folder: bool) -> bool:
    """The last rule that fits decides."""
    name = os.path.basename(path)
    for rule in reversed(given):
        applies = (is_folder or not rule.folders_only) and within(path, rule.base)
        if applies and rule.regex.fullmatch(path[len(rule.base) :].lstrip("/") if rule.whole else name):
            return not rule.negated
    return False


def glob(p: Process, word: str) -> list[str]:
    shell = Shell(p, ["globstar", "nullglob"], GRAMMAR)
    return [found for variant in globs.braces(word) for found in globs.pathnames(shell, variant)]


def walk(
    p: Process,
    word: str,
    *,
    hidden: bool = True,
    ignore_files: Sequence[str] = (),
    skip: Callable[[str, bool], bool] = lambda path, is_folder: False,
    wanted: Sequence[str] = (),
    alike: bool = False,
) -> Iterator[tuple[str, str]]:
    """The words and kinds of all in a folder. When time is short, the last is an unknown file.

    `wanted` is as for a `Survey`. With `alike`, every file is treated the same, whatever is in it.
    """
    root = p.path(word or ".")
    if not known(root):
        yield os.path.join(word, UNKNOWN), "file"
        return
    pending = [(word, root, _inherited(p, root, ignore_files))]
    at_top = pending[0][2] + _ignores(p, root, ignore_files)
    survey = Survey(
        p.inquiry,
        p.files,
        root,
        wanted=wanted,
        skip=lambda path: skip(path, True) or matched(at_top, path, True),
    )
    while pending:
        if p.inquiry.hurried():
            yield os.path.join(word, UNKNOWN), "file"
            return
        shown, folder, ignored = pending.pop()
        ignored = ignored + _ignores(p, folder, ignore_files)
        for name in survey.names(folder):
            path = below(folder, name)
            kind = p.files.kind(path)
            if not kind or (name[0] == "." and not hidden) or skip(path, kind == "folder"):
                continue
            if not matched(ignored, path, kind == "folder"):
                yield os.path.join(shown, name), kind
                pending += [(os.path.join(shown, name), path, ignored)] * (kind == "folder")
                if alike and kind == "file":
                    survey.took(path)
    for folder in survey.unfinished:
        yield os.path.join(word, folder, UNKNOWN), "file"
    for shape in (wanted or ["*"]) if survey.passes_over else ():
        yield os.path.join(word, survey.stand_in(f"*/{shape}")), "file"


def _inherited(p: Process, folder: str, ignore_files: Sequence[str]) -> list[Rule]:
    found: list[Rule] = []
    while ignore_files and folder != "/" and not p.files.node(below(folder, ".git")):
        folder = os.path.dirname(folder)
        found[:0] = _ignores(p, folder, ignore_files)
    return found if folder != "/" else []


def _ignores(p: Process, folder: str, ignore_files: Sequence[str]) -> list[Rule]:
    paths = [below(folder, name) for name in ignore_files]
    texts = [p.files.text(path).removeprefix("\ufeff") for path in paths if p.files.node(path)]
    return rules("\n".join(texts).splitlines(), folder)
