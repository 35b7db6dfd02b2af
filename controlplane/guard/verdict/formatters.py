"""For a formatter that would touch what it may not: the same command without those files."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence

from controlplane.analysis.effects import Action, Analysis, Invocation
from controlplane.analysis.options import parse
from controlplane.analysis.programs import catalogue
from controlplane.core import git
from controlplane.guard.verdict.situation import Finding, Situation

MAX_LENGTH = 1500
# These take packages and no files, so the program that they start is named.
_ON_FILES = {"cargo fmt": ["rustfmt"], "go fmt": ["gofmt", "-w"]}


def advised(situation: Situation, analysis: Analysis, findings: Sequence[Finding]) -> list[Finding]:
    for invocation in analysis.invocations:
        program = invocation.argv[0]
        own = [each for each in findings if each.what.startswith("`") and _by(each.what) == program]
        if own and (command := _narrowed(situation, analysis, invocation, own)):
            advice = f"This leaves those files out: `{command}`"
            findings = [
                each._replace(advice=advice, has_a_way=True) if each in own else each for each in findings
            ]
    return list(findings)


def _by(what: str) -> str:
    return what.split("`")[1].rpartition(": ")[2]


def _narrowed(
    situation: Situation, analysis: Analysis, invocation: Invocation, own: Sequence[Finding]
) -> str:
    argv, folder = invocation.argv, invocation.folder
    program, count = catalogue.find(argv)
    if not program or not program.endings or not all(each.covers for each in own) or "\0" in "".join(argv):
        return ""
    edits = [each for each in analysis.effects if each.action == Action.MODIFY and not each.unknown]
    touched = {each.path for each in edits if each.by.rpartition(": ")[2] == argv[0]}
    given = parse(argv[count:], program.valued).operands
    if analysis.unlisted:  # the tree was too large for the analysis to list
        listed = git.ask(folder, "ls-files", "-zco", "--exclude-standard", "--", *given, timeout=1) or ""
        endings = tuple(program.endings.split())
        touched = {
            os.path.normpath(f"{folder}/{name}") for name in listed.split("\0") if name.endswith(endings)
        }
    rules = {each.rule: each.covers for each in own if each.covers}.values()
    barred = {path for path in touched if any(covers(path) for covers in rules)}
    # A folder can be named whole if nothing barred is in it, and it is not wider than what was asked for.
    mixed = {parent for path in barred for parent in _parents(path)}
    mixed |= {parent for word in given for parent in _parents(os.path.normpath(f"{folder}/{word}"))}
    start = list(_ON_FILES.get(" ".join(argv[:count]), ()))
    whole = {
        path if start or any("*" in word for word in given) else _widest(path, mixed)
        for path in touched - barred
    }
    names = sorted(os.path.relpath(path, folder) for path in whole)
    start = start or [*argv[:count], *(word for word in argv[count:] if word not in given)]
    # Or ruff would format a folder that its settings exclude, now that the folder is named.
    start += ["--force-exclude"] if analysis.unlisted and argv[0] == "ruff" else []
    command = shlex.join([*start, *(f"./{name}" if name[0] == "-" else name for name in names)])
    if not names or len(command) > MAX_LENGTH:
        return ""
    if situation.command.count(typed := shlex.join(argv)) == 1 and len(situation.command) < MAX_LENGTH:
        return situation.command.replace(typed, command)
    return (
        command
        if folder == os.path.realpath(situation.hook.cwd)
        else f"cd {shlex.quote(folder)} && {command}"
    )


def _parents(path: str) -> list[str]:
    """From the top."""
    return ["/".join(path.split("/")[:depth]) for depth in range(2, path.count("/") + 1)]


def _widest(path: str, mixed: set[str]) -> str:
    return next((parent for parent in _parents(path) if parent not in mixed), path)
