"""One analysis: its limits, and what it has found so far."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from controlplane.analysis.disk import Disk
from controlplane.analysis.effects import (
    Action,
    Analysis,
    Circumstances,
    Deed,
    Effect,
    Gap,
    Hazard,
    Invocation,
    Machine,
    OutOfTimeError,
    TooLargeError,
    UnreadableError,
)
from controlplane.analysis.values import UNKNOWN

MAX_COMMAND_BYTES = 1_000_000
MAX_DEPTH = 64
TOO_DEEP = f"The command is nested more than {MAX_DEPTH} levels deep."
_CUT_SHORT = "There was no time to follow the call to its end."


class _LongScriptError(OutOfTimeError):
    """A stored script must leave time for the rest of the command."""


class Inquiry:
    """The first pass over a command skips what is slow to know, such as the output of `grep -r`.

    A second, thorough pass is made only if something was skipped and the result may hang on it.
    """

    def __init__(self, circumstances: Circumstances) -> None:
        self.circumstances = circumstances
        self.disk = Disk()
        self.command = ""  # as it was typed
        self.memo: dict[Any, Any] = {}  # parsed scripts and git's answers
        self.deadline = time.monotonic() + circumstances.seconds
        self._granted = circumstances.seconds  # how far ahead the deadline was set
        self._overtime = circumstances.seconds / 4  # for what follows a part that used all the time
        self.begin(thorough=False)

    def begin(self, *, thorough: bool) -> None:
        self.thorough = thorough
        self.skipped = False
        self.doubtful = False  # something unknown reached a place where it matters
        self.guessed = False  # both sides of a condition were taken, maybe for want of what was skipped
        self.strangers: set[str] = set()  # the words of unknown programs, which may have made files
        self.in_stored_script = False
        self.machine: Machine | None = None  # set while the command is followed somewhere else
        self.made: set[str] = set()
        self.applied: set[str] = set()
        self.notes: dict[str, str] = {}  # what one step settles for later ones, such as the cluster in use
        self.depth = self.loops = 0
        self.sequence: list[Deed | Effect] = []
        self.passing: set[str] = set()
        self.outlived: set[str] = set()
        self.lingers = False
        self.failed_scripts = 0
        self.status: bool | None = None
        self._serial = 0
        self._effects: dict[Effect, None] = {}
        self._hazards: dict[Hazard, None] = {}
        self._invocations: dict[Invocation, None] = {}
        self._gaps: dict[tuple[str, str], Gap] = {}

    def may_dig(self) -> bool:
        self.skipped = True
        return self.thorough and not self.hurried()

    def seconds_left(self) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise self.out_of_time()
        if self.in_stored_script and left < self._granted / 4:
            raise _LongScriptError("A script is too long to follow.")
        return left

    def out_of_time(self) -> OutOfTimeError:
        return OutOfTimeError(f"The analysis took more than {self.circumstances.seconds:g} s.")

    def get_past(self, error: Exception, text: str, folder: str, began: float) -> None:
        """Notes that a part of the call failed, or raises the error again if a larger part must be given up.

        When time runs out, the part to give up is the smallest that used most of it and is in no loop.
        """
        if isinstance(error, TooLargeError | RecursionError | _LongScriptError):
            raise error
        if isinstance(error, OutOfTimeError):
            now = time.monotonic()
            if self.loops or (self.depth and now - began < self._granted / 2):
                raise error
            self._granted = self._overtime = self._overtime / 2
            self.deadline = min(now, self.deadline + self._granted) + self._granted
        self.note_gap(error, text, folder)

    def note_gap(self, error: Exception, text: str, folder: str) -> None:
        self.strangers.add(UNKNOWN)  # as an unknown program, it may have made files
        if not (self.in_stored_script and isinstance(error, UnreadableError | TooLargeError)):
            text = "" if self.in_stored_script else text
            self._gaps.setdefault((str(error), text), Gap(error, text, folder))

    def hurried(self) -> bool:
        """Long walks stop at half time, and say what they know. What they leave out is a gap."""
        if hurried := self.seconds_left() < self._granted / 2:
            self.note_cut_short()
        return hurried

    def note_cut_short(self) -> None:
        self._gaps.setdefault((_CUT_SHORT, ""), Gap(OutOfTimeError(_CUT_SHORT), "", self.circumstances.cwd))

    def fresh_name(self) -> str:
        """For what is random, and so names nothing that exists."""
        self._serial += 1
        return f"{7_340_000 + self._serial}"

    @contextmanager
    def deeper(self) -> Iterator[None]:
        if self.depth >= MAX_DEPTH:
            raise TooLargeError(TOO_DEEP)
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1

    @contextmanager
    def stored_script(self, stored: bool = True) -> Iterator[None]:
        """Code that the call did not write. Where it cannot be followed, it is as any unknown program."""
        before = self.in_stored_script
        self.in_stored_script = before or stored
        try:
            yield
        except (TooLargeError, UnreadableError, _LongScriptError) as error:
            if not stored:
                raise
            self.note_gap(error, "", self.circumstances.cwd)
        finally:
            self.in_stored_script = before

    def report(self, found: Effect | Hazard | Invocation | Deed) -> None:
        if self.machine and isinstance(found, Effect):
            self.machine.effects.append(found)
            return
        if self.machine and not isinstance(found, Effect):
            found = replace(found, folder=self.machine.folder)
        if isinstance(found, Deed):
            self.sequence.append(found)
        elif isinstance(found, Invocation):
            self._invocations[found] = None
        elif isinstance(found, Hazard):
            self._hazards[found] = None
            self.doubtful |= self.guessed
        else:
            self._effects[found] = None
            self.sequence += [found] if self.circumstances.acts and found.action is not Action.READ else []
            self.doubtful |= self.guessed and found.action is not Action.READ

    def result(self) -> Analysis:
        found = Analysis(list(self._effects), list(self._hazards), list(self._invocations))
        found.gaps += self._gaps.values()
        if imagined := self.disk.imagined:
            found.unlisted = [effect for effect in found.effects if effect.path in imagined]
            found.effects = [effect for effect in found.effects if effect.path not in imagined]
        found.sequence, found.status, found.passing = self.sequence, self.status, self.passing
        found.outlived, found.lingers = self.outlived, self.lingers
        return replace(found, made=sorted(self.made), applied=sorted(self.applied))
