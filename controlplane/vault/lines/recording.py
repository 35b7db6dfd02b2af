"""Sending the hashes of each ended turn's lines to the outbox."""

from __future__ import annotations

import time
from typing import Any

from controlplane.core import faults
from controlplane.core.files import locked
from controlplane.core.text import printable
from controlplane.store.journal import cache, outbox, turns, written_lines
from controlplane.store.journal import snapshots as stored
from controlplane.store.journal.turns import OPEN, TURN, Turn
from controlplane.store.scope import Job, ProjectScope
from controlplane.vault.lines import content
from controlplane.vault.lines.content import EDGE, GAP

AROUND = 8  # lines on each side of what was written
MAX_LINES = 20_000  # for a turn, with those around
UNENDING_SECONDS = 3600  # a client that crashed never reports a turn's end

_PROGRESS = "written lines"  # the last change that was seen, and the turns that wait


def catch_up(scope: ProjectScope, root: str) -> None:
    """For somebody who asks now: a turn that is under way counts as far as it has come."""
    from controlplane.vault.snapshots import taking

    if (tree := stored.find(scope.journal, root)) and turns.recent_calls(scope.journal, tree.id):
        taking.take_pending(scope, stored.request(scope.journal, root))
    while record(scope, patience=0):
        pass


def record(scope: ProjectScope, patience: float = UNENDING_SECONDS) -> bool:
    """One turn. It is sent again, whole, when it gains a change or a rewind takes from it."""
    journal, project = scope.journal, scope.project.id
    with locked(scope.home.path / f"locks/lines-{project}"):
        seen, waiting = cache.get(journal, project, _PROGRESS, (0, []))
        seen, changed = written_lines.turns_changed(journal, project, seen)
        found = [t for n in sorted({*waiting, *changed}) for t in turns.where(journal, number=n, kind=TURN)]
        due = [each for each in found if each.ended != OPEN or each.began < time.time() - patience]
        rows = _rows(scope, due[0]) if due else []
        left = [each.number for each in found if each not in due[:1]]
        if rows:
            outbox.send(journal, project, "lines.turn", rows)
        cache.put(journal, project, _PROGRESS, (seen, left))
    return len(due) > 1


def hashes(key: str, lines: list[str], written: set[int]) -> tuple[list[int], list[int]]:
    """Of the written lines and those around them, with the places of the written ones among them."""
    shown = {n for hunk in content.stretches(written) for n in range(hunk.start - AROUND, hunk.stop + AROUND)}
    places: list[int | None] = []
    for stretch in content.stretches(n for n in shown if -1 <= n <= len(lines)):
        places += [None, *stretch] if places else stretch
    return [_hash_at(key, lines, n) for n in places], [
        index for index, n in enumerate(places) if n in written
    ]


def _rows(scope: ProjectScope, turn: Turn) -> list[dict[str, Any]]:
    from controlplane.vault.lines import writing

    key, files, room = scope.project.id, [], MAX_LINES
    try:
        written = writing.of_turn(scope, turn, stored.trees(scope.journal)[turn.tree].root)
    except OSError as error:  # one turn must not hold up those after it
        message = f"The lines of a turn were not recorded ({error}), so `why` does not know them."
        faults.record(scope.home, "written-lines", message, "Check that git answers there.", tell=False)
        return []
    for file in written:
        lines, own = hashes(key, file.lines, file.written)
        if len(lines) <= room:
            room -= len(lines)
            files.append({"path": content.hashed(key, file.path), "lines": lines, "written": own})
    who = {"session": printable(turn.session), "task": turn.task or None, "client": turn.client}
    return [{"id": turn.id, **who, "at": turn.began, "key": key, "files": files}]


def _hash_at(key: str, lines: list[str], place: int | None) -> int:
    if place is None:
        return GAP
    return content.hashed(key, content.concealed(lines[place])) if 0 <= place < len(lines) else EDGE


JOBS: tuple[Job, ...] = (Job("written lines", "slow", 2, record, on_flush=True),)
