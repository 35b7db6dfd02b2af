"""Whose change it is: from the files that calls name, and from when they ran."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from controlplane.store.journal.turns import Call, Doubt, Reach, Turn
from controlplane.vault.snapshots.scanning import Difference
from controlplane.vault.snapshots.versions import tick

AFTERMATH_SECONDS = 5  # in which a client's own hooks may format the file that a call wrote
MUCH_LONGER = 10  # a call that ran this many times as long as another is less likely to be the author


class Authors:
    """`calls` are those since the previous snapshot, which began at `since`."""

    def __init__(self, calls: Iterable[Call], turns: Mapping[int, Turn], since: float, now: float) -> None:
        self._calls = [call._replace(ended=min(call.ended, now)) for call in calls]
        self._turns, self._since, self._now = turns, since, now
        self._naming: dict[str, list[Call]] = {}
        for call in self._calls:
            for path in call.writes:
                self._naming.setdefault(path, []).append(call)
        self._making: dict[str, list[Call]] = {}  # a call that writes a file also makes its folders
        for path, naming in self._naming.items():
            while (path := os.path.dirname(path)) != "/":
                self._making.setdefault(path, []).extend(naming)

    def of(self, difference: Difference) -> dict[int, Doubt]:
        """By turn. Empty for a change that a person made between turns."""
        at, slack = difference.at, tick(difference.at)
        # Outside these bounds, the filesystem's clock is not ours, or ours has jumped.
        is_timed = self._since - slack <= at <= self._now + slack
        named = [call for call in self._named(difference) if not is_timed or call.began - slack <= at]
        able = [c for c in self._calls if c.reach != Reach.NAMED and (not is_timed or c.began - slack <= at)]
        if not is_timed:
            return self._among(named or able, Doubt.NONE)
        running = [call for call in able if at <= call.ended]
        if named:
            turns = {call.turn for call in named}
            ours = [call for call in self._calls if call.turn in turns and call.began - slack <= at]
            is_sure = any(at <= self._aftermath(call) for call in ours)
            others = [call for call in running if not is_sure and call.turn not in turns]
            doubt = Doubt.NONE if is_sure else Doubt.AFTERWARDS if difference.exact else Doubt.UNSURE
            return self._among([*named, *others], doubt)
        if not difference.exact and able:
            is_sure = any(call.finished and call.began - slack <= at <= call.ended for call in self._calls)
            return self._among(able, Doubt.NONE if is_sure else Doubt.UNSURE)
        if running:
            shortest = min(call.ended - call.began for call in running) + slack
            likely = [call for call in running if call.ended - call.began <= shortest * MUCH_LONGER]
            return self._among(likely, Doubt.NONE if any(call.finished for call in likely) else Doubt.UNSURE)
        return {n: Doubt.MEANWHILE for n, turn in self._turns.items() if turn.began <= at <= turn.ended}

    def of_refs(self) -> dict[int, Doubt]:
        return {call.turn: Doubt.NONE for call in self._calls if call.reach != Reach.NAMED}

    def _named(self, difference: Difference) -> list[Call]:
        path = difference.path
        found = [] if difference.before or difference.exact else list(self._making.get(path, ()))
        found += self._naming.get(path, ())
        # Naming a folder explains what came or went with it, but not a later edit in it.
        while not difference.exact and (path := os.path.dirname(path)) != "/":
            found += self._naming.get(path, ())
        return found

    def _aftermath(self, call: Call) -> float:
        return max(call.ended, min(call.ended + AFTERMATH_SECONDS, self._turns[call.turn].ended))

    def _among(self, calls: list[Call], doubt: Doubt) -> dict[int, Doubt]:
        """Of one session's turns, the latest stands for all."""
        latest = {self._turns[call.turn].session: call.turn for call in sorted(calls)}
        return dict.fromkeys(latest.values(), Doubt.SHARED if len(latest) > 1 else doubt)
