"""The record of turns, for all that reads it. It is local: nothing here asks Postgres."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from controlplane.core.paths import within
from controlplane.store.journal import snapshots as stored
from controlplane.store.journal import turns as stored_turns
from controlplane.store.journal.snapshots import FOLDER, Version
from controlplane.store.journal.turns import OPEN, Change, Doubt, Turn, What
from controlplane.store.scope import ProjectScope
from controlplane.vault.snapshots import objects

MAX_COMPARED = 1_000_000  # bytes of a file


@dataclass(frozen=True)
class ChangedFile:
    path: str  # from the worktree's root; absolute if it lies outside
    change: str  # added, changed or deleted
    sure: bool  # False if the person or another session may have had a hand in it
    rewound: bool


@dataclass(frozen=True)
class Record:
    id: str
    number: int  # rises with each turn on this machine
    kind: str  # turn; or rewind or redo, which have no prompt
    task: str
    session: str
    client: str
    prompt: str | None  # redacted, and cut to 2,000 characters
    at: datetime
    root: str
    settled: bool  # it has ended, and a snapshot has seen all that its calls did
    files: list[ChangedFile]


def turns(scope: ProjectScope, *, limit: int = -1, after: int = 0, **values: str | int) -> list[Record]:
    """Newest first. Select by `task`, `session`, `id` or `kind`, and by `after`, a turn's number."""
    trees = stored.trees(scope.journal)
    found = stored_turns.where(scope.journal, limit, project=scope.project.id, **values)
    return [_record(scope, each, trees[each.tree].root) for each in found if each.number > after]


def diff(scope: ProjectScope, record: Record, only: Sequence[str] = ()) -> str:
    """As a unified diff, not redacted. `only` are absolute paths of files or folders."""
    changes = [c for c in net(scope, record.number) if not only or any(within(c.path, each) for each in only)]
    parts = []
    for change, before, after in _texts(scope, changes):
        name = shown(change.path, record.root).lstrip("/")
        old, new = (f"{side}/{name}" if v else "/dev/null" for side, v in zip("ab", change[3:5], strict=True))
        parts.append(f"diff a/{name} b/{name}\n")
        if change.before and change.after and change.before.mode != change.after.mode:
            parts.append(f"old mode {change.before.mode:o}\nnew mode {change.after.mode:o}\n")
        if before is None or after is None:
            parts.append(f"Files {old} and {new} differ (binary, large or without a copy)\n")
        else:
            lines = difflib.unified_diff(before, after, old, new)
            parts += [
                line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines
            ]
    return "".join(parts)


def net(scope: ProjectScope, number: int) -> list[Change]:
    """One change for each file of a turn, from its first state to its last. Folders are left out."""
    found: dict[str, Change] = {}
    for change in stored_turns.changes(scope.journal, number):
        if change.what == What.FILE and change.doubt != Doubt.MEANWHILE:
            first = found.get(change.path, change)
            is_mixed = first is not change and first.after != change.before
            doubt = first.doubt or change.doubt or (Doubt.UNSURE if is_mixed else Doubt.NONE)
            found[change.path] = change._replace(before=first.before, doubt=doubt)
    files = (c._replace(before=_file(c.before), after=_file(c.after)) for _, c in sorted(found.items()))
    return [each for each in files if each.before != each.after]


def shown(path: str, root: str) -> str:
    return os.path.relpath(path, root) if within(path, root) else path


def _record(scope: ProjectScope, turn: Turn, root: str) -> Record:
    files = [
        ChangedFile(shown(each.path, root), _verb(each), not each.doubt, each.undone)
        for each in net(scope, turn.number)
    ]
    settled = turn.ended != OPEN and not stored_turns.has_recent_call(scope.journal, turn.number)
    who = (turn.task, turn.session, turn.client, turn.body.get("prompt") or None)
    at = datetime.fromtimestamp(turn.began).astimezone()
    return Record(turn.id, turn.number, turn.kind, *who, at, root, settled, files)


def _verb(change: Change) -> str:
    return "changed" if change.before and change.after else "added" if change.after else "deleted"


def _file(version: Version | None) -> Version | None:
    return None if version and version.kind == FOLDER else version


def _texts(
    scope: ProjectScope, changes: list[Change]
) -> Iterator[tuple[Change, list[str] | None, list[str] | None]]:
    """With the lines before and after. None for what is no text, or has no copy."""
    sides = (version for change in changes for version in change[3:5] if version)
    contents = objects.read(scope.home, (v if v.size <= MAX_COMPARED else Version(FOLDER) for v in sides))

    def lines(version: Version | None) -> list[str] | None:
        data = next(contents) if version else b""
        if data is None or b"\0" in data:
            return None
        return [line.decode(errors="replace") for line in data.splitlines(keepends=True)]

    for change in changes:
        yield change, lines(change.before), lines(change.after)
