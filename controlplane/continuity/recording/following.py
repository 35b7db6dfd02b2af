"""Following a stream: reading its transcript, merging in its hooks, and passing on what is new.

Hooks only append sightings. All the rest happens here, a bounded piece at a time, outside any transaction;
the piece is then committed whole, unless another thread or process got there first.
"""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from controlplane.continuity import entries, gitstate, reading, splitting
from controlplane.continuity.entries import Entry, Mark, mark
from controlplane.continuity.fold import Speaker
from controlplane.continuity.recording import publishing, spending
from controlplane.continuity.recording.publishing import Batch
from controlplane.continuity.recording.timeline import Timeline
from controlplane.continuity.state import State, derived_id
from controlplane.core import faults
from controlplane.core.events import Event, Kind
from controlplane.core.redaction import redact
from controlplane.core.transcripts import Transcripts
from controlplane.store.journal import outbox, purges, streams
from controlplane.store.journal.streams import Sighting, Stream
from controlplane.store.scope import ProjectScope

Readers = Callable[[str], Transcripts]

PIECE = 4_000_000  # bytes. Each piece loads, copies and saves the whole state
MAX_SIGHTINGS = 500
REMEMBERED_HOOKS = 200
SAMPLE_STEP = 2_000  # tokens
_LINE = 1 << 19  # a position is an offset, then the hooks at that offset, then the events of its line
_GAUGING = (Kind.USAGE, Kind.COMPACTION)
_turns = [threading.Lock() for _ in range(16)]


@dataclass
class Progress:
    snapshot: dict[str, Any]
    tail: list[Entry] = field(default_factory=list)
    cursor: dict[str, Any] = field(default_factory=dict)
    carried: dict[str, Any] = field(default_factory=dict)
    hooks: list[str] = field(default_factory=list)  # the latest, since one may be handled twice
    sightings: int = 0
    at: float = 0.0  # of the latest line that had a time
    latest: float = 0.0  # no entry is dated before the one that it follows, whatever the clock does
    tokens: int | None = None  # in use at the latest line
    sampled: int = 0
    compacted: str = ""  # the checkpoint that the next restore is given from


def first_task(scope: ProjectScope, session: str) -> str:
    return derived_id(scope.project.id, session)


def speaker(scope: ProjectScope, stream: Stream) -> Speaker:
    project = scope.project
    return Speaker(
        stream.root, "automation" if project.automation else project.person, project.automation, stream.agent
    )


def note(scope: ProjectScope, stream: Stream, *marks: Entry, once: str = "") -> None:
    """Add marks of our own to a stream, after all that it has had so far."""
    streams.add_sighting(scope.journal, stream, once, reading.size_of(stream.transcript), list(marks))


def state_of(scope: ProjectScope, stream: Stream) -> State:
    """All that is known now, without reading or writing anything but the journal's own rows."""
    while True:
        work = _Advance(scope, stream)
        if work.version == streams.progress(scope.journal, stream)[0]:
            break
    work.merge([], everything=True)
    return work.timeline.state()


def advance(scope: ProjectScope, stream: Stream, readers: Readers | None, wait: float = 5) -> bool:
    """Do one piece. True if more is waiting. Without `readers`, only the sightings are taken in."""
    turn = _turns[stream.id % len(_turns)]
    if not turn.acquire(timeout=max(wait, 0)):
        return True
    try:
        current = streams.find(scope.journal, stream.project, stream.session, stream.agent)
        return current is not None and _Advance(scope, current).run(readers)
    finally:
        turn.release()


def catch_up(scope: ProjectScope, stream: Stream, readers: Readers | None, seconds: float) -> bool:
    """True if all of it has been read in that time. A main agent's subagents are read too."""
    deadline = time.monotonic() + seconds
    family = [] if stream.agent else streams.of_session(scope.journal, stream.project, stream.session)
    for helper in family:
        if helper.agent and streams.has_sightings(scope.journal, helper) and time.monotonic() < deadline - 1:
            advance(scope, helper, readers, 0.2)
    current = streams.find(scope.journal, stream.project, stream.session, stream.agent)
    more = current is not None and has_news(scope, current)
    while more and (left := deadline - time.monotonic()) > 0:
        more = advance(scope, stream, readers, left)
    return not more


def has_news(scope: ProjectScope, stream: Stream) -> bool:
    return reading.size_of(stream.transcript) not in (0, stream.read) or streams.has_sightings(
        scope.journal, stream
    )


class _Advance:
    def __init__(self, scope: ProjectScope, stream: Stream) -> None:
        self.scope, self.stream = scope, stream
        self.version, stored = streams.progress(scope.journal, stream)
        self.progress = Progress(**stored or {"snapshot": {"task": first_task(scope, stream.session)}})
        self.sightings = streams.sightings(scope.journal, stream, MAX_SIGHTINGS)
        self.cursor = reading.Cursor(**self.progress.cursor)
        snapshot = State.load(self.progress.snapshot)
        self.timeline = Timeline(stream.session, speaker(scope, stream), snapshot, self.progress.tail, {})
        self.batch = Batch()
        self.taken = 0  # the last sighting that was
        self.replaced = False
        self.publishes = False
        self.parent: Stream | None = None
        self._git: Entry | None = None

    def run(self, readers: Readers | None) -> bool:
        stream, self.publishes = self.stream, True
        piece, from_the_start = reading.Piece(stream.transcript, self.cursor, PIECE), not self.cursor.offset
        if readers and stream.client:
            lines = self._read(piece, readers(stream.client))
            # A hook that came during the read must be merged with its line, or both would be archived.
            self.sightings = streams.sightings(self.scope.journal, stream, MAX_SIGHTINGS)
            self.replaced = piece.replaced
            self.batch.read = piece.size if piece.at_end else None
        elif piece.size - self.cursor.offset > PIECE:
            return False  # the sightings belong after all those lines, so they wait for a reader
        else:
            lines = []
        if stream.forked and lines:
            self._find_parent(lines)
        elif stream.agent and lines and from_the_start:
            self._skip_inherited(lines[0][1])
        self.merge(lines, everything=piece.at_end)
        self.batch.state = self.timeline.state()
        self.batch.events = list(self.timeline.news.values())
        self.batch.whole = piece.at_end and len(self.sightings) < MAX_SIGHTINGS
        return not (self._commit(bool(lines)) and self.batch.whole)

    def merge(self, lines: list[tuple[int, Entry]], *, everything: bool) -> None:
        """A sighting goes in where the transcript ended when it was made."""
        journal, timeline = self.scope.journal, self.timeline
        due = []
        for sighting in self.sightings:
            if not everything and sighting.size > self.cursor.offset:
                break
            due.append(sighting)
        keys = {entry["key"] for _, entry in lines} | {
            e["key"] for each in due for e in each.entries if "key" in e
        }
        timeline.counts = streams.occurrences(journal, self.stream, keys)
        if self.parent:
            for key, (known, seen, _) in streams.occurrences(journal, self.parent, keys).items():
                counts = timeline.counts.setdefault(key, [0, 0, 0])
                counts[0], counts[2] = counts[0] + known, counts[2] + seen
        if self.replaced:
            for counts in timeline.counts.values():
                counts[1] = 0
        due.reverse()
        previous, number = -1, 0
        for offset, entry in lines:
            while due and due[-1].size <= offset:
                self._take(due.pop())
            previous, number = offset, number + 1 if offset == previous else 0
            self._date(entry)
            timeline.add_line(entry, (2 * (self.cursor.base + offset) + 1) * _LINE + number)
        while due:
            self._take(due.pop())

    def _read(self, piece: reading.Piece, reader: Transcripts) -> list[tuple[int, Entry]]:
        lines, progress, too_long = [], self.progress, self.cursor.too_long
        progress.at = progress.at or self.stream.started_at
        agent, root = self.stream.agent, self.stream.root
        piece.ignored = reader.IGNORED
        for offset, record in piece:
            for event in reader.events(record, progress.carried):
                progress.at = event.at = event.at if 0 < event.at < 1e11 else progress.at
                if event.kind in _GAUGING:
                    self._gauge(event, offset)
                    if event.kind is Kind.USAGE:
                        continue
                event.agent = agent or event.agent
                entry = entries.of_event(event, root)
                entry["tokens"] = progress.tokens
                lines.append((offset, entry))
        if self.cursor.too_long > too_long:
            message = f"A line of {piece.path} is over {reading.MAX_LINE // 1_000_000} MB, and was skipped."
            faults.record(self.scope.home, "long-line", message, "The hooks still saw that turn.", tell=False)
        admit = partial(purges.admitted, self.scope.journal, self.stream.project, self.stream.session)
        progress.carried = next(iter(admit([_redacted(progress.carried)])), {})
        return admit(lines)

    def _gauge(self, event: Event, offset: int) -> None:
        batch = self.batch
        if event.spent:
            batch.spent.append((event.at, event.spent))
        if event.agent and event.agent != self.stream.agent:
            return
        batch.window = event.window or batch.window
        if event.kind is Kind.COMPACTION:
            self.progress.tokens = batch.tokens = None
            batch.gauged, batch.compacted_at = offset + 1, offset
        elif event.tokens:
            self.progress.tokens = batch.tokens = event.tokens
            batch.gauged = offset + 1
            if abs(event.tokens - self.progress.sampled) >= SAMPLE_STEP or not self.progress.sampled:
                self.progress.sampled = event.tokens
                batch.samples.append((event.at, event.tokens))

    def _find_parent(self, lines: list[tuple[int, Entry]]) -> None:
        """A fork's file starts with a copy of its parent's events, which are not archived again."""
        keys = [entry["key"] for _, entry in lines[:500]]
        self.parent = streams.sharing_most(self.scope.journal, self.stream, keys)
        self.timeline.tail[:] = [entry for entry in self.timeline.tail if not entry.get("guess")]
        for sighting in self.sightings:
            sighting.entries[:] = [entry for entry in sighting.entries if not entry.get("guess")]
        if self.parent:
            self.timeline.snapshot = state_of(self.scope, self.parent)

    def _skip_inherited(self, first: Entry) -> None:
        """A subagent that was given its parent's context has a copy of the parent's events, too."""
        parent = streams.find(self.scope.journal, self.stream.project, self.stream.session)
        if parent and streams.occurrences(self.scope.journal, parent, [first["key"]]):
            self.parent = parent

    def _date(self, entry: Entry) -> None:
        entry["at"] = self.progress.latest = max(entry["at"], self.progress.latest)

    def _take(self, sighting: Sighting) -> None:
        progress = self.progress
        self.taken = sighting.seq
        if sighting.hook:
            if sighting.hook in progress.hooks:
                return
            progress.hooks = [*progress.hooks[-REMEMBERED_HOOKS:], sighting.hook]
        for number, entry in enumerate(sighting.entries):
            name = sighting.hook or entry["at"]
            self._date(entry)
            if entry.get("moved", {}).get("request"):
                self.batch.moves.append(entry["moved"])
            if entry["kind"] in (Mark.CHECKPOINT, Mark.GIVEN, Mark.BEGUN):
                if self.publishes and not self.stream.agent:
                    self._checkpoint(entry, derived_id(self.stream.session, name, number))
                continue
            progress.sightings += 1
            offset = self.cursor.base + min(sighting.size, self.cursor.offset)
            self.timeline.add_sighting(entry, 2 * offset * _LINE + progress.sightings % _LINE)

    def _checkpoint(self, entry: Entry, name: str) -> None:
        progress = self.progress
        if entry["kind"] == Mark.GIVEN and progress.compacted:
            self.batch.given.append({"id": progress.compacted, "given": entry["given"]})
            progress.compacted = ""
            return
        if entry["kind"] != Mark.GIVEN and not entry.get("past"):
            self._git = self._git or mark(Mark.GIT, git=gitstate.look(self.stream.root))
            if self._git["git"]:
                self.timeline.tail.append({**self._git, "begun": entry["kind"] == Mark.BEGUN})
        if entry["kind"] != Mark.BEGUN and (state := self.timeline.state()).title:
            if self._git and self._git["git"] and gitstate.has_arrived(self.stream.root, state):
                self.timeline.tail.append({**self._git, "begun": False, "arrived": True})
                state = self.timeline.state()
            if "before" in entry:
                state = splitting.before(state, entry["before"])
            self.batch.checkpoints.append((entry.get("checkpoint") or name, entry, state))
            progress.compacted = name if entry["trigger"] == "compaction" else ""

    def _commit(self, had_lines: bool) -> bool:
        journal, stream, progress = self.scope.journal, self.stream, self.progress
        progress.snapshot, progress.tail = vars(self.timeline.snapshot), self.timeline.tail
        progress.cursor = vars(self.cursor)
        body, events = json.dumps(vars(progress)), publishing.archived(self.scope, stream, self.batch)
        spent = spending.rows(self.scope, stream, self.batch)
        with journal.transaction(durable=False):
            if not streams.save_progress(journal, stream, self.version, body):
                return False
            if self.parent:
                streams.inherit_occurrences(journal, stream, self.parent)
            streams.save_occurrences(journal, stream, self.timeline.counts, new_file=self.replaced)
            streams.drop_sightings(journal, stream, self.taken)
            with streams.editing(journal, stream.project, stream.session, stream.agent) as current:
                current.forked &= not had_lines
                if self.replaced:
                    current.gauged = current.window_start = 0
                publishing.publish(self.scope, current, self.batch, events)
            outbox.send(journal, stream.project, "archive.usage", spent)
        return True


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _redacted(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_redacted(each) for each in value]
    return redact(value) if isinstance(value, str) else value
