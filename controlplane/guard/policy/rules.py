"""Listing and changing rules."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.core.redaction import redact
from controlplane.core.tasks import Mode
from controlplane.core.text import one_line
from controlplane.guard import audit
from controlplane.guard.policy import commands, compiled, patterns
from controlplane.guard.policy.differences import Change, difference, exceptions
from controlplane.guard.policy.model import (
    BUILTINS,
    LOCKED,
    OFF,
    ON,
    PERSONAL,
    CommandRule,
    PathRule,
    Policy,
    Rule,
    builtin_state,
)
from controlplane.guard.policy.refreshing import refresh
from controlplane.store.journal.database import Journal
from controlplane.store.scope import ProjectScope, Scope

MAX_REASON = 500
MAX_RULES = 1000

Edit = Callable[[Policy], Policy]
# A project's rules are changed through its scope, and the personal ones through the home.
Owner = Scope | Home


def protect(
    owner: Owner,
    pattern: str,
    reason: str | None = None,
    mode: Mode | None = None,
    warn: bool = False,
    locked: bool | None = None,
) -> PathRule:
    """Add a rule, or change the one with this pattern. What is None stays as it was."""
    return protect_stored(owner, stored_pattern(owner, pattern), reason, mode, warn, locked)


def protect_stored(
    owner: Owner,
    stored: str,
    reason: str | None,
    mode: Mode | None,
    warn: bool,
    locked: bool | None,
    ask: bool = False,
    except_commands: Sequence[str] | None = None,
) -> PathRule:
    """The same, for a pattern that `stored_pattern` gave."""
    through = None if except_commands is None else stored_commands(except_commands)

    def edit(policy: Policy) -> Policy:
        rules = {rule.pattern: rule for rule in policy.paths}
        earlier = rules.get(stored, PathRule(stored))
        amended = _amended(earlier, reason, warn, locked, ask)
        excepted = earlier.except_commands if through is None else through
        rules[stored] = PathRule(stored, Mode(mode or earlier.mode), *amended, excepted)
        return policy._replace(paths=tuple(rules.values()))

    return next(rule for rule in change(owner, edit)[1].paths if rule.pattern == stored)


def forbid(
    owner: Owner,
    command: str,
    reason: str | None = None,
    warn: bool = False,
    locked: bool | None = None,
    ask: bool = False,
) -> CommandRule:
    """Add a rule on a command, or change it."""
    stored = commands.normalise(redact(command))

    def edit(policy: Policy) -> Policy:
        rules = {rule.command: rule for rule in policy.commands}
        rules[stored] = CommandRule(
            stored, *_amended(rules.get(stored, CommandRule("")), reason, warn, locked, ask)
        )
        return policy._replace(commands=tuple(sorted(rules.values())))

    return next(rule for rule in change(owner, edit)[1].commands if rule.command == stored)


def unprotect(owner: Owner, name: str) -> list[Change]:
    """Remove the rule with this pattern, command or name. Empty if there is none."""

    def edit(policy: Policy) -> Policy:
        stored = _find(policy, name, owner)
        return policy._replace(
            paths=tuple(rule for rule in policy.paths if rule.pattern != stored),
            commands=tuple(rule for rule in policy.commands if rule.command != stored),
            conduct=tuple(rule for rule in policy.conduct if rule.name != stored),
        )

    return difference(*change(owner, edit))


def stored_name(owner: Owner, name: str, scope: Scope | None) -> str | None:
    """The pattern or command of the owner's rule that a person means, typing in `scope`."""
    return _find(in_force(owner), name, scope or owner)


def replace(owner: Owner, seen: Policy, wanted: Policy) -> None:
    """Put a whole policy in place of the one that the person was shown."""

    def edit(policy: Policy) -> Policy:
        if policy != seen:
            raise ControlplaneError("The rules were changed meanwhile. Run this again to see the difference.")
        return wanted._replace(newer=policy.newer)

    change(owner, edit)


def switch(owner: Owner, name: str, state: str) -> list[Change]:
    """Set a built-in rule to on, off or locked."""
    check_switch(name, state)

    def edit(policy: Policy) -> Policy:
        states = {**dict(policy.switches), name: state}
        return policy._replace(switches=tuple(sorted(pair for pair in states.items() if pair[1] != ON)))

    return difference(*change(owner, edit))


def check_switch(name: str, state: object) -> None:
    if name not in BUILTINS:
        raise ControlplaneError(f"No built-in rule is called `{name}`. They are: {', '.join(BUILTINS)}.")
    if state not in (ON, OFF, LOCKED):
        raise ControlplaneError(f"`{state}` is not a state of a built-in rule. Use on, off or locked.")


def stored_pattern(owner: Owner, typed: str) -> str:
    root = None if isinstance(owner, Home) else owner.root
    return patterns.normalise(typed, root, (rule.pattern for rule in in_force(owner).paths))


def stored_commands(typed: Sequence[str]) -> tuple[str, ...]:
    return tuple(
        dict.fromkeys(each if each == "*" else commands.normalise(redact(each)) for each in typed if each)
    )


def check_state(rule: Rule) -> None:
    if rule.warn and rule.locked:
        raise ControlplaneError("A locked rule cannot be one that only warns. Drop --warn, or add --unlock.")
    if rule.ask and (rule.warn or rule.locked):
        raise ControlplaneError("A rule that asks can neither be locked nor only warn. Choose one.")


def clean_reason(reason: str) -> str:
    if len(reason) > MAX_REASON:
        raise ControlplaneError(f"The reason is longer than {MAX_REASON} characters. Shorten it.")
    return one_line(redact(reason), 2 * MAX_REASON)


def change(owner: Owner, edit: Edit) -> tuple[Policy, Policy]:
    """The policy before and after. The change is audited, and in force on this machine on return."""
    if isinstance(owner, Home):
        return _change_personal(owner, edit)
    from controlplane.store.postgres import audit as stored_audit
    from controlplane.store.postgres import rules as stored

    project = owner.project.id
    with owner.postgres() as db:
        if not stored.begin_change(db, project):
            raise ControlplaneError(
                "Only an admin can change this project's rules. Ask one (`controlplane member list`),"
                " or use --personal for a rule on this machine."
            )
        before = Policy.from_json(stored.fetch(db, project) or {})
        after = _checked(edit(before))
        if after != before:
            stored.store(db, project, after.to_json())
            stored_audit.append(db, project, _audit_rows(before, after, owner.root))
    try:
        refresh(owner, always_write=True)
    except (ControlplaneError, OSError) as error:
        raise ControlplaneError(
            f"The change is stored for the project, but is not yet in force here. {error}"
        ) from error
    return before, after


def listing(home: Home, scope: ProjectScope | None) -> list[dict[str, Any]]:
    """The rules in force on this machine, from its own files.

    Each has `kind` (path, command, conduct or builtin), `pattern`, `mode`, `reason`, `state` (on, warn, ask,
    locked or off), `scope` (project or personal) and `detail`: its exceptions, or its file and line.
    """
    personal = compiled.load(home, PERSONAL)
    shared = compiled.load(home, scope.project.id) if scope else compiled.NO_RULES
    rows = []
    for where, policy in (("project", shared), (PERSONAL, personal)):
        for rule in policy.paths:
            mode = "exception" if rule.is_exception else str(rule.mode)
            rows.append(("path", rule.pattern, mode, rule.reason, _state(rule), where, exceptions(rule)))
        rows += [("command", each.name, "", each.reason, _state(each), where, "") for each in policy.commands]
        for each in policy.conduct:
            source = each.file and f"{each.file}:{each.line}"
            rows.append(("conduct", each.name, "", each.reason, _state(each), where, source))
    for name, about in BUILTINS.items():
        state = builtin_state(name, shared, personal)
        where = "project" if scope and state == shared.state(name) else PERSONAL
        rows.append(("builtin", name, "", about, state, where, ""))
    keys = ("kind", "pattern", "mode", "reason", "state", "scope", "detail")
    return [dict(zip(keys, row, strict=True)) for row in rows]


def _state(rule: Rule) -> str:
    return "warn" if rule.warn else "ask" if rule.ask else LOCKED if rule.locked else ON


def _amended(
    earlier: PathRule | CommandRule, reason: str | None, warn: bool, locked: bool | None, ask: bool
) -> tuple[str, bool, bool, bool]:
    locked = earlier.locked if locked is None else locked
    check_state(earlier._replace(warn=warn, locked=locked, ask=ask))
    return earlier.reason if reason is None else clean_reason(reason), warn, locked, ask


def in_force(owner: Owner) -> Policy:
    if isinstance(owner, Home):
        return compiled.load(owner, PERSONAL)
    return compiled.load(owner.home, owner.project.id)


def _find(policy: Policy, typed: str, typed_in: Owner) -> str | None:
    spellings = [typed.strip()]
    with suppress(ControlplaneError):
        spellings.append(stored_pattern(typed_in, typed))
    with suppress(ControlplaneError):
        spellings += [commands.normalise(typed)] if " " in typed.strip() else []
    names = {rule.name: rule.name for rule in policy.rules}
    names |= {rule.name.replace("`", ""): rule.name for rule in policy.conduct}  # a shell would run them
    return next((names[name] for name in spellings if name in names), None)


def _checked(policy: Policy) -> Policy:
    if len(policy.rules) > MAX_RULES:
        raise ControlplaneError(f"A policy holds at most {MAX_RULES} rules. Join some with wildcards.")
    return policy


def _audit_rows(before: Policy, after: Policy, root: str) -> list[audit.Row]:
    places = {rule.pattern: _place(rule.pattern) for rule in (*before.paths, *after.paths)}
    return [
        audit.entry(
            audit.Kind.POLICY,
            rule=each.rule,
            paths=places.get(each.rule, ()),
            detail=str(each),
            worktree=root,
        )
        for each in difference(before, after)
    ]


def _place(pattern: str) -> list[str]:
    """The path under which `log` finds a change of this rule."""
    parsed = patterns.parse(pattern)
    return ["/".join(parsed.literal)] if parsed.start == "root" and parsed.literal else []


def _change_personal(home: Home, edit: Edit) -> tuple[Policy, Policy]:
    with compiled.lock(home, PERSONAL):
        before = compiled.load(home, PERSONAL)
        after = _checked(edit(before))
        compiled.save(home, PERSONAL, after)
    for row in _audit_rows(before, after, ""):
        audit.add_or_hold(Journal(home), "", row, personal=True)
    return before, after
