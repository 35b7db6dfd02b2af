"""Gates: a check must have passed since the last edit.

Whether a call's success shows that a check passed, and whether a commit waits for one, are both found by
analysing the call again as if the check failed. So `&&`, `set -e`, `|| exit` and pipes need no rules here.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from controlplane.analysis.deeds import tables
from controlplane.analysis.effects import Action, Analysis, Deed, Effect, OutOfTimeError
from controlplane.analysis.usage import Call
from controlplane.core import worktrees
from controlplane.core.conduct import CHECKS, TESTS, Act, ConductRule, required
from controlplane.core.paths import within
from controlplane.guard.policy import spellings
from controlplane.guard.verdict import passes
from controlplane.guard.verdict.edits import Changes
from controlplane.guard.verdict.situation import Situation

Probe = Callable[[Callable[[Deed], bool]], Analysis]

# Options with which a run of the tests leaves some out, or runs none.
_PICKS = re.compile(
    r"-k.*|-t|-g|-run(=.*)?|--(filter|grep|lf|last-failed|deselect|testNamePattern|test-name-pattern|tests|onlyChanged"
    r"|co|collect-only|list|listTests|no-run|watch)(=.*)?|-Dtest=.*|-DskipTests.*|.+::.+"
)
_A_PART = re.compile(r"(?!-)(.*/.*|.+\.[A-Za-z]\w*)")
_THE_WHOLE = re.compile(r"\.\.\.|(tests?|spec|src)(/\.\.\.)?|.*\.(toml|ini|cfg|json|ya?ml|xml)|.*config.*")


class Trial(NamedTuple):
    """A check that a call runs, and what the call's exit code says of it."""

    check: str
    root: str
    passes: bool  # success shows that it passed, with no edit after it
    fails: bool  # it runs last, so failure is its own


def is_check(check: str, deed: Deed) -> bool:
    """Whether a program is the whole of a check, and no part or rehearsal of it."""
    if deed.act != Act.RUN:
        return False
    ways = spellings.spellings(deed.argv, deed.via)
    if check in CHECKS:
        found = any(check in tables.checks_of(argv) for argv in ways)
        found = found and not (check == TESTS and any(map(_PICKS.fullmatch, deed.argv[1:])))
    else:
        wanted = spellings.named(check)
        found = any(
            spellings.is_run(check, argv)
            and not any(_narrows(word) for word in argv[1:] if word not in wanted)
            for argv in ways
        )
    return found and not tables.is_rehearsal(Call.of(deed.argv))


def _narrows(word: str) -> bool:
    return bool(_PICKS.fullmatch(word) or (_A_PART.fullmatch(word) and not _THE_WHOLE.fullmatch(word)))


class Gates:
    def __init__(self, situation: Situation, analysis: Analysis, probe: Probe) -> None:
        self.situation, self.sequence, self.status = situation, analysis.sequence, analysis.status
        self.changes = Changes(situation, analysis)
        self._probe, self._probed = probe, dict[str, Analysis]()

    def _if_failing(self, check: str) -> Analysis:
        if check not in self._probed:
            found = self._probe(partial(is_check, check))
            # If time ran out, a deed may be missing for that reason alone.
            is_cut = any(isinstance(gap.error, OutOfTimeError) for gap in found.gaps)
            self._probed[check] = Analysis(sequence=self.sequence) if is_cut else found
        return self._probed[check]

    def objection(self, rule: ConductRule, deed: Deed, root: str) -> tuple[str, str] | None:
        """Why the gate is shut to this deed, and what opens it."""
        end = len(self.sequence) - 1 - self.sequence[::-1].index(deed)
        shut = {
            check: why for check in rule.requires if (why := self._obstacle(check, rule, deed, root, end))
        }
        if not shut:
            return None
        advice = (
            f"Run {required(list(shut))} in full and in the foreground, on its own or joined to this call"
            " with `&&`. A pipe hides the exit code, unless `set -o pipefail` comes first."
        )
        return next(iter(shut.values())), advice

    def trials(self, checks: Iterable[str]) -> list[Trial]:
        found = []
        last = next((each for each in reversed(self.sequence) if isinstance(each, Deed)), None)
        for check in checks:
            at = self._last_run(check, len(self.sequence))
            deed = None if at is None else self.sequence[at]
            if isinstance(deed, Deed) and (tree := worktrees.containing(deed.folder)):
                decides = self._if_failing(check).status is False
                shows = decides and not self._first_edit(tree.root, self.sequence[at:], checks)
                found.append(Trial(check, tree.root, shows, decides and deed == last and self.status is None))
        return found

    def _obstacle(self, check: str, rule: ConductRule, deed: Deed, root: str, end: int) -> str:
        name, at = required([check]), self._last_run(check, end)
        has = "have" if check == TESTS else "has"
        waits = at is not None and not any(
            (each.act, each.argv) == (deed.act, deed.argv) for each in self._if_failing(check).deeds
        )
        if edited := self._first_edit(root, self.sequence[at if waits else 0 : end], rule.requires):
            return f"{name} {has} not passed since this call changes {edited}"
        if waits or (changed := passes.changed_since(self.situation, root, check)) == "":
            return ""
        if at is not None:
            return f"it would do so even if {name} failed"
        return f"{name} {has} not passed" + (f" since {changed} changed" if changed else " yet")

    def _last_run(self, check: str, end: int) -> int | None:
        steps = ((at, self.sequence[at]) for at in reversed(range(end)))
        return next((at for at, step in steps if isinstance(step, Deed) and is_check(check, step)), None)

    def _first_edit(self, root: str, steps: Sequence[object], checks: Iterable[str]) -> str:
        """What a required check changes, as a formatter does, shuts no gate."""
        own = [step for step in steps if isinstance(step, Deed) and any(is_check(c, step) for c in checks)]
        by_checks = {step.via + step.argv[0] for step in own}
        for step in steps:
            if not isinstance(step, Effect) or step.action == Action.READ or step.by in by_checks:
                continue
            if not step.unknown and within(step.path, root) and self.changes.is_edit(root, step, step.path):
                return self.situation.shown(step.path)
        return ""
