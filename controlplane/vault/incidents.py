"""Once a call is over: which of the changes in its time are damage. Those are recorded and announced."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress

from controlplane.guard import audit
from controlplane.store.journal import vault as stored
from controlplane.store.journal import vault_incidents
from controlplane.store.journal.vault import FILE, FOLDER
from controlplane.store.journal.vault_incidents import DAMAGE, OPEN, PENDING, QUIET, Change, Incident, Span
from controlplane.vault import copies, databases, from_git
from controlplane.vault.attribution import UNFINISHED
from controlplane.vault.examining import RESTLESS, SMALL_BYTES
from controlplane.vault.watch import Watch

BATCH = 500
MAX_ALARMS = 2  # for one file, within ALARM_SECONDS
ALARM_SECONDS = 3600
QUIET_VERSIONS = 3
REWRITES = 6  # in a row, between calls: more than a person makes of a small file


def conclude(watch: Watch, seconds: float, interrupted: Collection[int] = ()) -> bool:
    """`interrupted` are calls that may have run although their end was not reported. True if time ran out."""
    journal, deadline = watch.journal, time.monotonic() + seconds
    for incident in vault_incidents.pending(journal, watch.tree.id):
        spans = vault_incidents.spans(journal, incident.spans)
        is_over = any(span.finished or span.shell for span in spans)
        if not is_over and any(span.id in interrupted for span in spans):
            vault_incidents.set_doubt(journal, incident.id, UNFINISHED)
            incident = incident._replace(client="", session="", command="", doubt=UNFINISHED)
        elif not is_over or _waits_for_git(watch, spans):
            continue
        while changes := vault_incidents.changes(journal, incident.id, PENDING, BATCH):
            if not _conclude(watch, incident, spans, changes):
                break
            if time.monotonic() > deadline:
                return True
    return False


def record(
    watch: Watch, kind: audit.Kind, incident: Incident, changes: Sequence[Change], detail: str
) -> None:
    by_rule = defaultdict(list)
    for change in changes:
        by_rule[change.rule].append(change.path)
    for rule in filter(None, by_rule):
        row = audit.entry(kind, rule=rule, paths=by_rule[rule], detail=detail, worktree=watch.root)
        row["code"] = incident.id
        if kind == audit.Kind.DAMAGED:
            row.update(client=incident.client, session=incident.session)
        audit.add_or_hold(watch.journal, watch.scope.project.id, row, personal=rule.startswith("personal: "))


def _waits_for_git(watch: Watch, spans: list[Span]) -> bool:
    """An open call alone is no reason: one that the client refused stays open."""
    return any(span.ended == OPEN and span.facts["git"] for span in spans) and from_git.is_at_work(watch.root)


def _conclude(watch: Watch, incident: Incident, spans: list[Span], changes: list[Change]) -> bool:
    """False if the changes stay pending."""
    journal = watch.journal
    paths = {each.path for each in changes}
    sides = [each for each in changes if not each.rule and databases.database_of(each.path) in paths]
    logged = {databases.database_of(each.path) for each in sides if not _is_back(watch, each)}
    real = [it for it in changes if it not in sides and (it.path in logged or not _is_back(watch, it))]
    restless = {each.path for each in real if _is_restless(watch, each)}
    loud = [each for each in real if each.path not in restless]
    reflog_size, ran_git = spans[0].facts["reflog"], any(span.facts["git"] for span in spans)
    if (answer := from_git.brought(watch, loud, reflog_size, ran_git)) is None:
        return False
    brought, unsaved = answer[0] - logged, answer[1] - logged
    damage = _without_bare_folders([each for each in loud if each.path not in brought], brought)
    damaged = {each.path for each in damage}
    damage += [each for each in sides if databases.database_of(each.path) in damaged]
    restless |= {each.path for each in sides if databases.database_of(each.path) in restless}
    with journal.transaction(durable=bool(damage)):
        is_news = vault_incidents.set_state(
            journal, incident.id, [each.path for each in damage], PENDING, DAMAGE
        )
        vault_incidents.set_state(journal, incident.id, restless | unsaved, PENDING, QUIET)
        vault_incidents.set_state(journal, incident.id, [each.path for each in changes], PENDING, None)
        for path in restless:
            vault_incidents.thin_out(journal, path, QUIET_VERSIONS)
        if is_news:
            vault_incidents.owe_news(journal, incident.id, {(span.session, span.agent) for span in spans})
            detail = f"author unknown: {incident.doubt}" if incident.doubt else incident.command
            record(watch, audit.Kind.DAMAGED, incident, damage, detail)
    return True


def _is_back(watch: Watch, change: Change) -> bool:
    """It was seen in the middle of a call that then put it back."""
    before, now = change.before, stored.entry(watch.journal, watch.tree.id, change.path)
    if not (before and now):
        return bool(databases.database_of(change.path)) and not any(it and it.size for it in (before, now))
    if before.gap or now.gap:
        return False
    return (before.kind, before.mode, before.digest) == (now.kind, now.mode, now.digest)


def _is_restless(watch: Watch, change: Change) -> bool:
    """Reported before, and evidently written by something that goes on doing so."""
    since, gone = time.time() - ALARM_SECONDS, change.after is None
    alarms = vault_incidents.alarms(watch.journal, watch.tree.id, change.path, gone, since)
    now = stored.entry(watch.journal, watch.tree.id, change.path) if alarms else None
    between_calls = now.restless if now else 0
    if alarms and _is_like_a_log(watch, change):
        return alarms >= MAX_ALARMS or between_calls >= RESTLESS
    return between_calls >= REWRITES


def _is_like_a_log(watch: Watch, change: Change) -> bool:
    """It only grew, so that nothing is lost, or it is too large to keep every version of."""
    before, after = change.before, change.after
    if not (before and after and before.kind == after.kind == FILE):
        return False
    if before.gap or after.gap or before.size > SMALL_BYTES:
        return before.size > SMALL_BYTES or after.size > before.size
    with suppress(OSError), open(copies.path_of(watch.home, after.digest), "rb") as copy:
        return after.size > before.size and copies.digest_of(copy, before.size) == before.digest
    return False


def _without_bare_folders(damage: list[Change], brought: set[str]) -> list[Change]:
    """A folder that git emptied and removed, or that no rule covers, matters only for the damage in it."""
    emptied = _folders_above(brought)
    kept = {
        each.path
        for each in damage
        if each.rule and not (each.before and each.before.kind == FOLDER and each.path in emptied)
    }
    kept |= _folders_above(kept)
    return [each for each in damage if each.path in kept]


def _folders_above(paths: set[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        while (path := os.path.dirname(path)) not in folders:
            folders.add(path)
    return folders
