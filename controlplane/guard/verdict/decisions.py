"""From findings to an answer: overrides are applied, and the audit trail is written."""

from __future__ import annotations

from collections.abc import Sequence

from controlplane.analysis.effects import Action, Effect
from controlplane.core import worktrees
from controlplane.core.hooks import Hook, Reply
from controlplane.guard import audit
from controlplane.guard.audit import Kind
from controlplane.guard.verdict import judging, overrides
from controlplane.guard.verdict.situation import Finding, Place, Situation
from controlplane.store.scope import Scope


def divide(situation: Situation, findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
    """Of the findings that refuse: those that stand, and those whose rule is paused or allowed."""
    current = overrides.waivers(situation.home)
    standing: list[Finding] = []
    waived: list[Finding] = []
    for each in findings:
        if not each.warn:
            is_waived = not each.locked and overrides.is_waived(current, each.project, each.rule)
            (waived if is_waived else standing).append(each)
    return standing, waived


def settle(situation: Situation, findings: Sequence[Finding]) -> tuple[Reply, bool, str]:
    """The reply, whether a person excuses the call, and its code."""
    home, hook = situation.home, situation.hook
    standing, waived = divide(situation, findings)
    code = overrides.code_of(hook)
    if standing and not any(each.locked for each in standing):
        if overrides.use_once(home, code, hook, standing):
            standing, waived = [], [*waived, *standing]
        elif hook.can_ask and judging.may_ask(standing):
            overrides.note_refusal(home, code, standing)
            _note(situation, Kind.ASKED, standing, code)
            question = (
                f"controlplane: {judging.account(standing)} (`controlplane allow {code}` lets it through.)"
            )
            return Reply("ask", question), True, code
    if standing:
        if all(each.rule == judging.OURSELVES for each in standing):
            code = ""
        else:
            overrides.note_refusal(home, code, standing)
        _note(situation, Kind.REFUSED, standing, code)
        return (
            Reply("deny", judging.refusal(standing, code), notice=judging.notice(standing, code)),
            False,
            code,
        )
    warned = [each for each in findings if each.warn]
    _note(situation, Kind.OVERRIDDEN, waived, code)
    _note(situation, Kind.WARNED, warned, "")
    warning = f"controlplane let this call run, since the rule only warns. {judging.account(warned)}"
    return Reply(context=warning, notice=warning) if warned else Reply(), bool(waived), code


def note_deletions(situation: Situation, effects: Sequence[Effect]) -> None:
    """One row for each worktree. A path in no repository counts for the project whose agent deletes it."""
    deleted: dict[Place, list[str]] = {}
    for effect in effects:
        if effect.action == Action.DELETE:
            place = situation.place_of(effect.path)
            if place is None and situation.scope and not worktrees.containing(effect.path):
                place = Place(situation.project, situation.root)
            if place:
                path = f"{effect.path.rstrip('/')}/{effect.name}" if effect.unknown else effect.path
                deleted.setdefault(place, []).append(path)
    for place, paths in deleted.items():
        row = audit.entry(Kind.DELETED, paths=paths, worktree=place.root, hook=situation.hook)
        audit.add_or_hold(situation.journal, place.project, _with_call(situation, place.project, row))


def note_approval(scope: Scope, hook: Hook, code: str) -> None:
    """A call about which a person was asked has run."""
    detail = "a person said yes in the client"
    row = audit.entry(Kind.OVERRIDDEN, detail=detail, worktree=scope.root, code=code, hook=hook)
    audit.add_or_hold(scope.journal, scope.project.id, row)


def _note(situation: Situation, kind: Kind, findings: Sequence[Finding], code: str) -> None:
    by_rule: dict[tuple[str, str, str, bool], list[str]] = {}
    for each in findings:
        root = each.root or (situation.root if each.project == situation.project else "")
        by_rule.setdefault((each.project, each.rule, root, each.personal), []).append(each.path)
    for (project, rule, root, personal), paths in by_rule.items():
        row = audit.entry(
            kind, rule=rule, paths=filter(None, paths), worktree=root, code=code, hook=situation.hook
        )
        audit.add_or_hold(situation.journal, project, _with_call(situation, project, row), personal=personal)


def _with_call(situation: Situation, project: str, row: audit.Row) -> audit.Row:
    """A project learns what was aimed at it from elsewhere, but not the command or the session."""
    call = situation.hook.call
    if not project or project != situation.project or call is None:
        return {**row, "session": "", "detail": "a call from outside the project"}
    return {**row, "detail": audit.clean(call.command or call.tool)}
