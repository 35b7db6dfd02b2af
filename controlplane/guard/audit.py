"""The audit trail: refusals, overrides, policy changes and the deletions that were let through."""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from controlplane.core import faults
from controlplane.core.errors import ControlplaneError, UnreachableError
from controlplane.core.home import Home
from controlplane.core.hooks import Hook
from controlplane.core.paths import within
from controlplane.core.redaction import redact
from controlplane.core.text import one_line, printable
from controlplane.store.journal import guard as local
from controlplane.store.journal import outbox
from controlplane.store.journal.database import Journal
from controlplane.store.journal.recovery import JournalError
from controlplane.store.scope import ProjectScope

MAX_DETAIL = 400
MAX_PATHS = 200
END_OF_TIME = 32_503_680_000.0
MAX_HELD = 10_000

Row = dict[str, Any]

_held: deque[tuple[Home, str, Row, bool]] = deque(maxlen=MAX_HELD)


class Kind(StrEnum):
    REFUSED = "refused"
    ASKED = "asked"  # the client put the question to a person
    WARNED = "warned"  # a rule on trial would have refused
    OVERRIDDEN = "overridden"  # a call broke a rule with a person's leave
    DELETED = "deleted"  # a deletion that broke no rule
    ALLOWED = "allowed"
    PAUSED = "paused"
    RESUMED = "resumed"
    POLICY = "policy"
    TEAM = "team"  # a change of members or settings
    PURGED = "purged"
    DAMAGED = "damaged"
    RESTORED = "restored"


class Trail(NamedTuple):
    entries: list[Row]  # newest first; each as `entry` made it, with its `author` and `who` that is
    complete: bool  # False if Postgres did not answer, which leaves only this machine's undelivered rows


def entry(
    kind: str,
    *,
    rule: str = "",
    paths: Iterable[str] = (),
    detail: str = "",
    worktree: str = "",
    code: str = "",
    hook: Hook | None = None,
) -> Row:
    """A redacted row. Without `hook` it is a person's command."""
    listed = list(dict.fromkeys(paths))
    if len(listed) > MAX_PATHS:
        listed = [*listed[:MAX_PATHS], os.path.commonpath(listed[MAX_PATHS:])]
    return {
        "id": _row_id(f"{hook.id} {kind} {rule} {listed}" if hook and hook.id else ""),
        "at": time.time(),
        "kind": str(kind),
        "rule": clean(rule),
        "paths": [redact(printable(relative(path, worktree))) for path in listed],
        "detail": clean(detail),
        "code": code,
        "client": hook.client if hook else "cli",
        "session": printable(hook.session) if hook else "",
        "worktree": printable(worktree),
    }


def add(journal: Journal, project: str, row: Row, *, personal: bool = False) -> None:
    """A row about a personal rule stays in the home. `project` is an id, or empty outside a project."""
    if personal or not project:
        local.log_personal(journal, project, row)
    else:
        outbox.send(journal, project, local.AUDIT_KIND, [row])


def add_or_hold(journal: Journal, project: str, row: Row, *, personal: bool = False) -> None:
    """For a verdict, which must not fail. A row that the journal does not take waits in memory."""
    try:
        add(journal, project, row, personal=personal)
    except (JournalError, OSError, ControlplaneError) as error:
        _held.append((journal.home, project, row, personal))
        message = f"A row of the audit trail could not be written ({error}). Rules still hold."
        faults.record(journal.home, "audit", message, "Free some space, or make the home writable.")


def add_held(journal: Journal) -> None:
    for held in [each for each in list(_held) if each[0] == journal.home]:
        add(journal, held[1], held[2], personal=held[3])
        _held.remove(held)
        faults.clear(journal.home, "audit")


def trail(
    scope: ProjectScope,
    *,
    path: str = "",
    kind: str | Sequence[str] = "",
    since: float = 0.0,
    until: float = END_OF_TIME,
    limit: int = 50,
) -> Trail:
    """`path` is from the worktree's root, or absolute if outside it. Times are seconds since the epoch."""
    from controlplane.store.postgres import audit as stored

    kinds = [kind] if isinstance(kind, str) else kind
    rows: dict[str, Row] = {
        row["id"]: {**row, "author": scope.project.member, "who": scope.project.person, "task": None}
        for row in local.local_audit(scope.journal, scope.project.id)
        if since <= row["at"] <= until and (not kind or row["kind"] in kinds) and _concerns(row, path)
    }
    complete = True
    try:
        with scope.postgres() as db:
            for each in kinds:  # one by one, so that the index passes over the other kinds
                found = stored.select(
                    db, scope.project.id, path=path, kind=each, since=since, until=until, limit=limit
                )
                rows.update((row["id"], row) for row in found)
    except UnreachableError:
        complete = False
    return Trail(sorted(rows.values(), key=lambda row: -row["at"])[:limit], complete)


def relative(path: str, root: str) -> str:
    return (path[len(root) + 1 :] or ".") if root and within(path, root) else path


def clean(text: str) -> str:
    # Redacted before the cut, which could otherwise leave the front of a secret unrecognised.
    return one_line(redact(text[: 50 * MAX_DETAIL]), MAX_DETAIL) if text else ""


def _concerns(row: Row, path: str) -> bool:
    return not path or any(each == "." or within(each, path) or within(path, each) for each in row["paths"])


def _row_id(seed: str) -> str:
    """A hook that is handled twice makes the same id, so its row is stored once."""
    import hashlib

    digits = hashlib.sha256(seed.encode(errors="replace") or os.urandom(16)).hexdigest()
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:32]}"
