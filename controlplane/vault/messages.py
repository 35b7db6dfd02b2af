"""Incidents in words."""

from __future__ import annotations

from collections.abc import Sequence

from controlplane.core.hooks import Reply
from controlplane.core.text import one_line
from controlplane.guard import audit
from controlplane.store.journal import vault_incidents
from controlplane.store.journal.vault import FOLDER
from controlplane.store.journal.vault_incidents import DAMAGE, Change, Incident
from controlplane.vault.watch import Watch

MAX_INCIDENTS = 3
MAX_NAMED = 10
MAX_READ = 2000


def reply(watch: Watch, for_agent: Sequence[Incident], for_person: Sequence[Incident]) -> Reply:
    context = [
        f"controlplane: {account} Stop and tell the user, who can run `controlplane undo {incident.id}`."
        " Do not repair or recreate these files yourself, and do not repeat what may have caused this."
        for incident in for_agent[-MAX_INCIDENTS:]
        if (account := _account(watch, incident))
    ]
    notice = [
        f"controlplane: {account} Nothing was restored; `controlplane undo {incident.id}` does that."
        for incident in for_person[-MAX_INCIDENTS:]
        if (account := _account(watch, incident))
    ]
    return Reply(context="\n".join(context), notice="\n".join(notice))


def happened(change: Change) -> str:
    before, after = change.before, change.after
    if before is None or after is None:
        return "created" if before is None else "deleted"
    if before.kind != after.kind:
        return f"replaced by a {after.kind}"
    same_content = before.kind == FOLDER or (not (before.gap or after.gap) and before.digest == after.digest)
    return "mode changed" if same_content and before.mode != after.mode else "changed"


def copy_of(change: Change) -> str:
    """What there is to restore from: exact, older or none."""
    before = change.before
    return "exact" if before is None or not before.gap else "older" if before.digest else "none"


def _account(watch: Watch, incident: Incident) -> str:
    """Empty if it has been undone already."""
    changes = vault_incidents.changes(watch.journal, incident.id, DAMAGE, MAX_READ)
    named = [each for each in changes if each.rule]
    if not named:
        return ""
    # Each rule's first file comes first, so that a large tree does not hide a single file.
    firsts = {each.rule: each.path for each in reversed(named)}
    named.sort(key=lambda each: firsts[each.rule] != each.path)
    files = [_file(watch, each) for each in named[:MAX_NAMED]]
    more = (
        vault_incidents.counts(watch.journal, incident.id).get(DAMAGE, 0)
        - len(changes)
        + len(named)
        - len(files)
    )
    listed = ", ".join(files) + (f" and {more:,} more" if more > 0 else "")
    rules = one_line(", ".join(sorted(firsts)), 300)
    if incident.doubt:
        return (
            f"Sacred files were damaged: {listed}. Rules: {rules}. The author is unknown: {incident.doubt}."
        )
    return f"Sacred files were damaged while `{incident.command}` ran: {listed}. Rules: {rules}."


def _file(watch: Watch, change: Change) -> str:
    note = {"exact": "", "older": "; only an older copy exists", "none": "; no copy exists"}[copy_of(change)]
    return f"{one_line(audit.relative(change.path, watch.root), 150)} ({happened(change)}{note})"
