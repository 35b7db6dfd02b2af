"""Turning a session into unconfirmed memories, after its compaction or its end."""

from __future__ import annotations

import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress

from controlplane.core import faults
from controlplane.core.errors import ControlplaneError, UnreachableError
from controlplane.core.purges import covers, scrubbed
from controlplane.memory import note_cache, notes, subjects
from controlplane.memory.extraction import rules
from controlplane.memory.extraction.findings import Finding, Turn
from controlplane.memory.extraction.written import Written
from controlplane.store.journal import cache, memory_sessions, outbox
from controlplane.store.journal.memory_sessions import Extraction
from controlplane.store.postgres import memories, purges
from controlplane.store.scope import ProjectScope, Scope

MAX_TURNS = 2000
_LAST_ASKED = "memory.last-asked"


def from_past(scope: Scope, sessions: Mapping[str, str]) -> None:
    """For sessions that were imported, with their clients. What cannot be done now is left to the worker."""
    project = scope.project.id
    for session, client in sessions.items():
        memory_sessions.want_extraction(scope.journal, project, session, "rules", client, scope.root)
    with suppress(UnreachableError):
        for _ in sessions:
            by_rules(scope)
        note_cache.outdate(scope)


def by_rules(scope: ProjectScope) -> bool:
    project = scope.project.id
    if not (wanted := memory_sessions.next_extraction(scope.journal, project, "rules")):
        return False
    if any(parcel.seq <= wanted.outbox_seq for parcel in outbox.waiting(scope.journal, project, 1)):
        return True
    turns = _turns(scope, wanted)
    known = Written(wanted.root, turns).says
    found = rules.findings(turns, by_a_person=not scope.project.automation, is_written=known)
    _save(scope, wanted, found)
    with scope.journal.transaction(durable=False):
        memory_sessions.extracted(scope.journal, project, wanted)
        memory_sessions.want_extraction(
            scope.journal, project, wanted.session, "model", wanted.client, wanted.root
        )
    return True


def by_model(scope: ProjectScope) -> bool:
    """One try: if the endpoint is down, `doctor` says so, and the session's next compaction asks again."""
    project = scope.project.id
    if not (wanted := memory_sessions.next_extraction(scope.journal, project, "model")):
        return False
    if (settings := scope.settings()).extraction_url:
        from controlplane.memory.extraction import endpoint

        asked = cache.get(scope.journal, project, _LAST_ASKED, {})
        since = asked.pop(wanted.session, 0)
        turns = [turn for turn in _turns(scope, wanted) if turn["at"] > since]
        try:
            found = endpoint.findings(settings, turns)
        except ControlplaneError as error:
            remedy = f"Check `extraction_url` and `extraction_model` in {scope.home.settings}."
            faults.record(
                scope.home, "extraction", f"No memories from the model: {error}", remedy, tell=False
            )
        else:
            _save(scope, wanted, found)
            faults.clear(scope.home, "extraction")
            if turns:
                asked[wanted.session] = max(turn["at"] for turn in turns)
                cache.put(scope.journal, project, _LAST_ASKED, dict(list(asked.items())[-200:]))
    memory_sessions.extracted(scope.journal, project, wanted)
    return True


def _turns(scope: ProjectScope, wanted: Extraction) -> Sequence[Turn]:
    with scope.postgres() as db:
        return memories.session_turns(db, scope.project.id, wanted.session, MAX_TURNS)


def _save(scope: ProjectScope, wanted: Extraction, found: Sequence[Finding]) -> None:
    """An id comes from the turn and the words, so finding it again adds nothing, even once forgotten."""
    rows = [
        notes.new(
            notes.clean(each.note),
            each.kind,
            "extracted",
            id=str(uuid.uuid5(uuid.UUID(each.turn["id"]), each.text)),
            private=True,
            said_at=each.turn["at"],
            client=wanted.client,
            session=wanted.session,
            task=each.turn["task"],
            files=subjects.mentioned(wanted.root, each.note),
        )
        for each in found
    ]
    if rows:
        with scope.postgres() as db:
            project = scope.project.id
            purged = purges.held(db, project)  # one may have come since the turns were read
            if memories.role(db, project) in ("member", "admin") and not covers(purged, wanted.session):
                memories.add_all(db, project, scrubbed(purged, rows))
