"""What a verdict could not see: it is searched for sacred paths, recorded, and named for `--strict`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from controlplane.analysis.effects import AnalysisError, Gap, Invocation, OutOfTimeError, UnreadableError
from controlplane.core import faults
from controlplane.guard.policy import compiled
from controlplane.guard.policy.model import PERSONAL
from controlplane.guard.verdict import own_commands
from controlplane.guard.verdict.situation import Situation

_BY_HAND = re.compile(r"(?:^|[\s;&|(/])controlplane[ \t]+([^\n;&|)]+)")
_CHECK = "`controlplane check COMMAND` shows what the guard makes of a command."


def objections(situation: Situation, gap: Gap) -> Iterator[str]:
    """What the text says that only a person may do."""
    for arguments in _BY_HAND.findall(gap.text):
        yield own_commands.objection(situation, Invocation(("controlplane", *arguments.split()), gap.folder))
    if str(situation.home.path) in gap.text or f"/{situation.home.path.name}/" in gap.text:
        yield "touch controlplane's local state in a way that could not be analysed"


def cause(gap: Gap) -> str:
    error = gap.error
    return str(error) if isinstance(error, AnalysisError) else f"{type(error).__name__}: {error}"


def record(situation: Situation, gaps: Sequence[Gap]) -> None:
    """Each kind has its own record, so that a common one does not keep a rare one from being told."""
    home = situation.home
    for gap in {type(gap.error): gap for gap in gaps}.values():
        why = cause(gap).rstrip(".") if situation.scope else type(gap.error).__name__
        message = f"A part of a call could not be analysed, and was only searched for sacred paths ({why})."
        if isinstance(gap.error, UnreadableError):  # mostly the agent's own mistake
            faults.record(home, "analysis", message, _CHECK, tell=False)
        elif isinstance(gap.error, OutOfTimeError):
            faults.record(home, "analysis-time", message, _CHECK)
        elif not isinstance(gap.error, AnalysisError):
            faults.log(home, "Analysing a call", gap.error)
            faults.record(home, "analysis-bug", message, f"See {home.log}.")
        elif home.shfmt.exists():
            faults.record(home, "analysis-failed", message, _CHECK)
        else:
            message = "The shell parser is missing, so only plain commands are analysed."
            faults.record(home, "parser", message, "Run `controlplane init` again.")


def lost_rules(situation: Situation) -> str:
    """Why rules that should hold could not be read. Their readers have recorded it."""
    home = situation.home
    for owner in (PERSONAL, *(project.id for project in situation.projects)):
        if situation.policy(owner) is compiled.NO_RULES and compiled.version(home, owner):
            return "The local copies of the rules are damaged."
    if not situation.projects and any(fault.key == "projects" for fault in faults.current(home)):
        return "The list of projects is damaged."
    return ""
