"""One line of a table of hazards, and how a hazard is reported."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from controlplane.analysis.effects import Danger, Hazard
from controlplane.analysis.process import Process
from controlplane.analysis.usage import Call
from controlplane.analysis.values import UNKNOWN

MAX_SHOWN = 160
UNKNOWN_PROGRAM = "?"  # in a pattern: any that the analysis does not know, such as a project's own

_SWITCH = re.compile(
    r"-[fyqvr]+|--(force|yes|quiet|volumes|recursive|if-exists|ignore-not-found|now|no-wait|wait|confirm)"
)
_NAMING = re.compile(r"--([\w-]*(name|identifier)|bucket)")


class Match(NamedTuple):
    """A call that an entry's pattern stands for."""

    p: Process
    call: Call
    rest: tuple[str, ...]  # the arguments after the subcommands

    def names(self) -> list[str]:
        """What it acts on: the operands, and the values of options such as `--name`."""
        found = []
        for before, word in zip(("", *self.rest), self.rest, strict=False):
            option, equals, value = word.partition("=")
            if word.startswith("-"):
                found += [value] if equals and _NAMING.fullmatch(option) else []
            elif before[:1] != "-" or "=" in before or _SWITCH.fullmatch(before) or _NAMING.fullmatch(before):
                found.append(word)
        return found + (self.call.values("-n") if self.call.program == "az" else [])

    def things(self) -> tuple[str, ...]:
        """Its names, spelled alike for the command that makes one and the command that destroys it."""
        head = self.call.args[: len(self.call.args) - len(self.rest)]
        groups = Match(self.p, Call("", ()), head).names()[:-1]
        kind = " ".join([self.call.program, *(word for word in groups if word != "container")])
        return tuple(f"{kind}:{name}" for name in self.names())


class Entry(NamedTuple):
    """A test puts `example` and `near_miss` to the real verdict."""

    patterns: str  # as `usage` reads them, with commas in between
    harm: str  # it follows "would"
    example: str
    near_miss: str
    when: Callable[[Match], object] | None = (
        None  # what a pattern cannot say; a list is of the things at stake
    )
    request: str = ""  # see `Hazard.request`


def report(
    p: Process,
    danger: Danger,
    harm: str,
    *,
    subject: str = "",
    things: Sequence[str] = (),
    within: Sequence[str] = (),
    request: str = "",
) -> None:
    """Nothing is reported on a throw-away machine, or of what an earlier step of the command made."""
    machine, made = p.inquiry.machine, p.inquiry.made
    within = [*within, machine.thing] if machine and machine.thing else within
    if (machine and machine.is_disposable) or (things and made.issuperset(things)) or made & set(within):
        return
    subject = subject or " ".join([os.path.basename(p.argv[0]), *p.args])
    where = f" on {machine.name}" if machine else ""
    detail = f"`{p.via}{shown(subject)}`{where} would {harm}".replace(UNKNOWN, "…")
    p.inquiry.report(Hazard(danger, p.folder(), detail, "", (), tuple(things), tuple(within), request))


def shown(text: str) -> str:
    """A variable may have put a secret into it."""
    from controlplane.core.redaction import redact
    from controlplane.core.text import one_line

    return one_line(redact(text[: 20 * MAX_SHOWN]), MAX_SHOWN)
