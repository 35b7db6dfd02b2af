"""Storing what was seen, and deciding for each change whether a call may have made it against a rule."""

from __future__ import annotations

import hashlib
import time
from collections import defaultdict
from functools import cached_property

from controlplane.core.paths import within
from controlplane.core.tasks import Mode
from controlplane.guard import audit
from controlplane.guard.verdict.sacred import Claim
from controlplane.store.journal import guard as authors
from controlplane.store.journal import vault as stored
from controlplane.store.journal import vault_incidents
from controlplane.store.journal.vault import Entry
from controlplane.store.journal.vault_incidents import OPEN, PENDING, QUIET, Change, Incident, Span
from controlplane.vault import databases
from controlplane.vault.examining import RESTLESS, Examiner, Sighting
from controlplane.vault.watch import NEAR_FILES, OPEN_SECONDS, Watch

CLOCK_LAG = 0.01  # file times come from a clock that lags the real one by up to this
RESTLESS_SECONDS = 600

OVERLAP = "calls overlapped"
SHELL = "a shell was open, whose input no hook sees"
UNFINISHED = "a call never reported its end"
ELSEWHERE = "a call ran at about that time, or in another worktree"


def settle(examiner: Examiner) -> bool:
    """Of several who see a change, the first to get here stores it. False if another came first."""
    watch = examiner.watch
    journal, tree = watch.journal, watch.tree.id
    with journal.transaction(durable=False):
        stored.keep_copies(journal, examiner.copied, time.time())
        # No hook has looked at these, so only their times can tell who changed them.
        stored.set_near(journal, tree, examiner.skipped, False)
        ledger = _Ledger(watch, list(examiner.seen.values()))
        current = [each for each in ledger.sightings if stored.entry(journal, tree, each.path) == each.old]
        for sighting in current:
            ledger.enter(sighting)
        stored.keep(journal, tree, ledger.entries, ledger.gone)
        for incident, changes in ledger.incidents():
            vault_incidents.keep(journal, incident, changes)
    return len(current) == len(ledger.sightings)


def incident_id(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


class _Ledger:
    def __init__(self, watch: Watch, sightings: list[Sighting]) -> None:
        self.watch, self.sightings = watch, sightings
        self._by_path = {each.path: each for each in sightings}
        self.entries: list[Entry] = []
        self.gone: list[str] = []
        self._changes: dict[tuple[tuple[int, ...], str], list[Change]] = defaultdict(list)
        self._claims: dict[int, list[Claim]] = {}

    @cached_property
    def _spans(self) -> list[Span]:
        since = min(
            each.at if each.new or each.fresh else min(each.at, self.watch.tree.swept_at)
            for each in self.sightings
        )
        found = vault_incidents.spans_ending_after(self.watch.journal, since)
        return [span for span in found if span.ended != OPEN or time.time() - span.began < OPEN_SECONDS]

    @cached_property
    def _near_room(self) -> int:
        return NEAR_FILES - len(stored.near_stamps(self.watch.journal, self.watch.tree.id))

    def enter(self, sighting: Sighting) -> None:
        old, new = sighting.old, sighting.new
        if stirred := [side for side in self._side_files(sighting.path) if _is_stirred(side)]:
            at = max(each.at for each in [*stirred, *[sighting] * sighting.differs])
            sighting = sighting._replace(differs=True, at=at, fresh=any(each.fresh for each in stirred))
        database = self._by_path.get(databases.database_of(sighting.path))
        if old and sighting.differs and not (database and database.old):
            suspects = self._suspects(sighting)
            self._judge(sighting, old, suspects)
            if new and not suspects:
                lately = sighting.at - _changed_at(old) < RESTLESS_SECONDS
                new = new._replace(restless=old.restless + 1 if lately else 1)
        elif new and not old:
            self._near_room -= 1
            # What came with a moved folder or a checkout was not made by that call.
            made = sighting._replace(at=_changed_at(new))
            makers = [span for span in self._suspects(made) if not span.facts["git"]]
            new = new._replace(near=self._near_room >= 0, added_by=_signature(makers))
        if new:
            self.entries.append(new)
        else:
            self.gone.append(sighting.path)

    def _side_files(self, path: str) -> list[Sighting]:
        return [self._by_path[side] for side in databases.side_files(path) if side in self._by_path]

    def incidents(self) -> list[tuple[Incident, list[Change]]]:
        found = []
        for (ids, doubt), changes in self._changes.items():
            spans = [span for span in self._spans if span.id in ids]
            name = incident_id(self.watch.root, doubt, [(span.call, span.began) for span in spans])
            incident = Incident(name, self.watch.tree.id, time.time(), list(ids), doubt=doubt)
            if not doubt:
                facts = spans[0].facts
                incident = incident._replace(
                    client=facts["client"], session=spans[0].session, command=audit.clean(facts["programs"])
                )
            found.append((incident, changes))
        return found

    def _suspects(self, sighting: Sighting) -> list[Span]:
        """Every call begins and ends with a look at the near files, so for those no clock is needed."""
        here = [span for span in self._spans if span.tree == self.watch.tree.id]
        if sighting.fresh:
            return [span for span in here if span.ended == OPEN]
        return [span for span in here if _ran(span, sighting.at, sighting.at)]

    def _judge(self, sighting: Sighting, old: Entry, suspects: list[Span]) -> None:
        path, state, doubt = sighting.path, PENDING, ""
        elsewhere = [
            span
            for span in self._spans
            if span.tree != self.watch.tree.id and _ran(span, sighting.at, sighting.at)
        ]
        if not suspects and old.restless < RESTLESS:
            suspects, state, doubt = elsewhere, QUIET, ELSEWHERE
            if not (sighting.new or sighting.fresh):  # a folder's time tells only of its last change
                suspects = [span for span in self._spans if _ran(span, self.watch.tree.swept_at, sighting.at)]
        rules = ["" if span.facts["excused"] else self._broken(span, sighting, old) for span in suspects]
        for span, broken in zip(suspects, rules, strict=True):
            if broken is None or (not broken and any(within(path, each) for each in span.facts["writes"])):
                return  # one of the calls had the right, and is known or likely to have used it
        if all(span.facts["excused"] for span in suspects):
            return
        if not doubt and (len(suspects) > 1 or (elsewhere and not within(path, self.watch.root))):
            doubt = OVERLAP
        elif not doubt and suspects[0].shell:
            doubt = SHELL
        rule = next(filter(None, rules), "")
        if rule or (old.kind == stored.FOLDER and not sighting.new):  # it is restored with what was in it
            key = tuple(span.id for span in suspects), doubt
            self._changes[key].append(Change(path, state, rule, old, sighting.new))
            self._changes[key] += [
                Change(it.path, state, "", it.old, it.new) for it in self._side_files(path)
            ]

    def _broken(self, span: Span, sighting: Sighting, old: Entry) -> str | None:
        """The rule that forbade this call the change; None if the file was its own to change."""
        if span.id not in self._claims:
            claims = self.watch.claims_with(span.facts["typed"])
            self._claims[span.id] = [
                claim
                for claim in claims
                if not claim.zone.rule.warn and claim.name not in span.facts["waived"]
            ]
        owner, _, last_maker = old.added_by.partition("\n")
        is_gone = sighting.new is None or sighting.new.kind != old.kind
        is_own = False
        for claim in self._claims[span.id]:
            mode = claim.zone.rule.mode
            if claim.zone.covers(old.path) and (is_gone or mode != Mode.NO_DELETE):
                is_own = mode == Mode.ADD_ONLY and self._is_own(span, old.path, owner)
                if not is_own:
                    # A sweep may have met a file that the call was still writing, or needed only for a while.
                    return "" if span.id <= int(last_maker or 0) else claim.name
        return None if is_own else ""

    def _is_own(self, span: Span, path: str, owner: str) -> bool:
        added = authors.added_by(self.watch.journal, path) or ("", "")
        if added[0] and span.facts["task"]:
            return bool(added[0] == span.facts["task"])
        return added[1] == span.session or owner in (_owner(span), span.session)


def _is_stirred(side: Sighting) -> bool:
    """Merely reading a database makes an empty log, and removes it again."""
    return any(each and each.size for each in (side.old, side.new)) and (side.differs or not side.old)


def _changed_at(entry: Entry) -> float:
    return int(entry.stamp.split()[3]) / 1e9


def _signature(makers: list[Span]) -> str:
    """What `undo` brings back is not new to a call that runs meanwhile."""
    if not makers:
        return ""
    return f"{_owner(makers[-1])}\n{0 if any(span.facts['excused'] for span in makers) else makers[-1].id}"


def _owner(span: Span) -> str:
    return str(span.facts["task"] or span.session)


def _ran(span: Span, since: float, until: float) -> bool:
    return span.began - CLOCK_LAG <= until and since <= span.ended
