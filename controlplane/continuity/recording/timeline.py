"""Merging what hooks saw with what the transcript says, into one order with each event in it once."""

from __future__ import annotations

from collections.abc import Iterable

from controlplane.continuity import fold
from controlplane.continuity.entries import Entry, Mark, mark, shortened
from controlplane.continuity.fold import Speaker
from controlplane.continuity.state import State, derived_id
from controlplane.core.events import Kind

TAIL = 48  # entries that stay open to a second sighting
_KNOWN, _LINES, _HOOKS = range(3)
_MOVES_ON = (Kind.REQUEST, Kind.MESSAGE, Kind.TOOL)


class Timeline:
    """A snapshot of the state, and the newest entries, which are not in it yet."""

    def __init__(
        self, session: str, speaker: Speaker, snapshot: State, tail: list[Entry], counts: dict[str, list[int]]
    ) -> None:
        self.session, self.speaker, self.snapshot, self.tail, self.counts = (
            session,
            speaker,
            snapshot,
            tail,
            counts,
        )
        self.news: dict[str, Entry] = {}  # events to archive, by id
        self._open = {entry["id"]: entry for entry in tail if "id" in entry}

    def add_line(self, entry: Entry, position: int) -> None:
        counts = self.counts.setdefault(entry["key"], [0, 0, 0])
        counts[_LINES] += 1
        entry.update(id=self._id(entry, counts[_LINES]), position=position, in_file=True)
        if counts[_LINES] > counts[_KNOWN]:
            counts[_KNOWN] = counts[_LINES]
            self._append(entry)
        elif (earlier := self._open.get(entry["id"])) and "in_file" not in earlier:
            # It takes its place in the file's order, still ahead of what hooks saw after it.
            at = next(n for n, each in enumerate(self.tail) if each is earlier)
            self.tail[at:] = sorted(self.tail[at:], key=lambda each: "in_file" not in each)
            self._merge(earlier, {**entry, "at": earlier["at"]})

    def add_sighting(self, entry: Entry, position: int) -> None:
        if "key" not in entry:
            self.tail.append(entry)
            return
        counts = self.counts.setdefault(entry["key"], [0, 0, 0])
        counts[_HOOKS] += 1
        entry["hooked"] = True
        if earlier := self._line_of(entry):
            self._merge(earlier, {**entry, **earlier, "changed": entry.get("changed", [])})
        elif "ref" in entry and counts[_HOOKS] <= counts[_LINES]:  # its line is in the snapshot already
            self.tail.append(mark(Mark.HELPED, changed=entry.get("changed", [])))
        else:
            counts[_KNOWN] += 1
            entry.update(id=self._id(entry, counts[_KNOWN]), position=position)
            self._append(entry)

    def state(self) -> State:
        """Folds all but the newest entries into the snapshot, and gives the state after every entry."""
        settled, self.tail = self.tail[:-TAIL], self.tail[-TAIL:]
        self.snapshot = self._fold(self.snapshot, settled)
        for entry in settled:
            self._open.pop(entry.get("id"), None)
        return self._fold(self.snapshot.copy(), self.tail)

    def _fold(self, state: State, entries: Iterable[Entry]) -> State:
        for entry in entries:
            state = fold.step(state, entry, self.speaker)
            entry["task"] = state.task
        return state

    def _line_of(self, sighting: Entry) -> Entry | None:
        """Words have no id, and an earlier "go on" is not this one: they match only the latest line."""
        for entry in reversed(self.tail):
            if entry.get("key") == sighting["key"] and "hooked" not in entry:
                return entry
            if "ref" not in sighting and entry["kind"] in _MOVES_ON:
                break
        return None

    def _merge(self, entry: Entry, other: Entry) -> None:
        changed = list(dict.fromkeys([*entry.get("changed", ()), *other.get("changed", ())]))
        entry.update(shortened(other), changed=changed)
        self.news[entry["id"]] = entry

    def _append(self, entry: Entry) -> None:
        self.tail.append(shortened(entry))
        self._open[entry["id"]] = self.news[entry["id"]] = entry

    def _id(self, entry: Entry, occurrence: int) -> str:
        return derived_id(self.session, self.speaker.agent, entry["key"], occurrence)
