"""The record of turns, for all that reads it. It is local: nothing here asks Postgres."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from controlplane.core.paths import within
from controlplane.store.journal import snapshots as stored
from controlplane.store.journal import turns as stored_turns
from controlplane.store.journal.snapshots import FOLDER, Version
from controlplane.store.journal.turns import OPEN, Change, Doubt, Turn, What
from controlplane.store.scope import ProjectScope
from controlplane.vault.snapshots import diffs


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
    for change, (lines, why_not) in zip(changes, diffs.of(scope.home, changes), strict=True):
        name = shown(change.path, record.root).lstrip("/")
        old, new = (f"{side}/{name}" if v else "/dev/null" for side, v in zip("ab", change[3:5], strict=True))
        parts.append(f"diff a/{name} b/{name}\n")
        if change.before and change.after and change.before.mode != change.after.mode:
            parts.append(f"old mode {change.before.mode:o}\nnew mode {change.after.mode:o}\n")
        if why_not:
            parts.append(f"Files {old} and {new} differ ({why_not})\n")
        elif lines:
            parts += [f"{line}\n" for line in (f"--- {old}", f"+++ {new}", *lines)]
    return "".join(parts)


def net(scope: ProjectScope, number: int) -> list[Change]:
    """One change for each file of a turn, from its first state to its last. Folders are left out."""
    return net_of(stored_turns.changes(scope.journal, number))


def net_of(changes: list[Change]) -> list[Change]:
    found: dict[str, Change] = {}
    for change in changes:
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
        ChangedFile(shown(each.path, root), verb(each), not each.doubt, each.undone)
        for each in net(scope, turn.number)
    ]
    settled = turn.ended != OPEN and not stored_turns.has_recent_call(scope.journal, turn.number)
    who = (turn.task, turn.session, turn.client, turn.body.get("prompt") or None)
    at = datetime.fromtimestamp(turn.began).astimezone()
    return Record(turn.id, turn.number, turn.kind, *who, at, root, settled, files)


def verb(change: Change) -> str:
    return "changed" if change.before and change.after else "added" if change.after else "deleted"


def _file(version: Version | None) -> Version | None:
    return None if version and version.kind == FOLDER else version
