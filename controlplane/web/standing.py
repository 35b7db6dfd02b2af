"""How a task stands now: who is at work on it, what it overlaps, and what is newer than its checkpoint."""

from __future__ import annotations

import time
from typing import Any

from controlplane.continuity.recording import following
from controlplane.continuity.state import State, on_conduct
from controlplane.memory.claiming import QUIET_SECONDS
from controlplane.store.journal import streams
from controlplane.store.journal.file_claims import Claim
from controlplane.store.postgres import board, file_claims
from controlplane.store.postgres.connection import Connection
from controlplane.store.scope import Scope
from controlplane.web import plot

Row = dict[str, Any]
Overlaps = dict[str, list[Claim]]


def overlaps(db: Connection, project: str) -> Overlaps:
    """By path. One person's sessions on one task follow each other, and closing a task ends its overlaps."""
    claims = file_claims.live(db, project)
    closed = board.closed(db, project, list({each.task for each in claims if each.task}))
    holders: dict[str, dict[tuple[str, str], Claim]] = {}
    for claim in sorted(claims, key=lambda claim: (claim.path, claim.at)):
        if claim.at > closed.get(claim.task, 0):
            holders.setdefault(claim.path, {})[claim.person, claim.task or claim.session] = claim
    return {path: list(each.values()) for path, each in holders.items() if len(each) > 1}


def described(row: Row, contested: Overlaps) -> Row:
    """`stuck` is for a turn that never ended, in a session that has gone quiet."""
    own = {path: held for path, held in contested.items() if any(each.task == row["id"] for each in held)}
    heard = row["seen_at"] and time.time() - row["seen_at"].timestamp() < QUIET_SECONDS
    began = None if row["status"] in ("done", "merged") else row["began"]
    return row | {
        "live": bool(heard and not row["ended_at"] and row["status"] == "open"),
        "began": began,
        "stuck": bool(began and not heard),
        "fullness": plot.Fullness.of(row["tokens"], row["window"]) if row["tokens"] else None,
        "overlaps": own,
        "files": list(dict.fromkeys([*own, *reversed(row["files"])])),
    }


def newest(scope: Scope, row: Row, saved: State) -> tuple[State, bool]:
    """The newest state, and whether it is whole.

    Only a session's own machine has all of a turn under way. Of that, the task's row tells the others a part.
    """
    ours = row["began"] and row["holder"] == scope.project.member
    stream = streams.find(scope.journal, scope.project.id, row["session_id"]) if ours else None
    if stream and (state := following.state_of(scope, stream)).task == row["id"]:
        return state, True
    state = saved.copy()
    state.files = list(dict.fromkeys([*saved.files, *row["files"]]))
    state.rules = [*row["rules"], *on_conduct(saved.rules)]
    state.next_step, state.saved_in_turn = row["next_step"], state.requests
    return state, not row["began"]
