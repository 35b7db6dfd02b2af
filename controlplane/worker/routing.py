"""Which domain hears of a hook, in which order, and what passes between them.

Domains are imported where they are first needed: with no worker, a verdict pays for every import.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol, TypeVar

from controlplane.clients import registry
from controlplane.continuity import hooks as continuity
from controlplane.continuity.surroundings import Surroundings
from controlplane.core.home import Home
from controlplane.core.hooks import Hook, Moment, Reply
from controlplane.core.tasks import TaskContext
from controlplane.guard import hooks as guard
from controlplane.store.journal import cache
from controlplane.store.journal.database import Journal
from controlplane.store.scope import Scope
from controlplane.vault import hooks as vault
from controlplane.vault.snapshots import hooks as snapshots

if TYPE_CHECKING:
    from controlplane.analysis.effects import Analysis
    from controlplane.guard.hooks import Ruling
    from controlplane.guard.verdict.situation import Finding, Situation

T = TypeVar("T")

NOTHING = Reply()


class Shield(Protocol):
    def __call__(self, part: str, work: Callable[[], T], otherwise: T) -> T: ...


def before_tool(
    home: Home, journal: Journal, scope: Scope | None, hook: Hook, shielded: Shield, *, strict: bool
) -> Reply:
    vault.note_hook()
    began = time.monotonic()
    task = _task(scope, hook, shielded) if scope else TaskContext()

    def copy_first(situation: Situation, analysis: Analysis) -> list[Finding]:
        return shielded("Snapshots", lambda: snapshots.copy_first(situation, analysis, began), [])

    ruling = shielded(
        "The guard",
        lambda: guard.before_tool(home, journal, scope, hook, task, strict=strict, copy_first=copy_first),
        guard.Ruling(),
    )
    reply = ruling.reply
    if scope is None or reply.decision == "deny":
        return reply
    shielded("Snapshots", lambda: snapshots.before_tool(scope, hook, task, ruling, began), None)
    reply += shielded("The vault", lambda: vault.before_tool(scope, hook, task, ruling), NOTHING)
    if (hook.call and hook.call.mcp) or any(argv[:1] == ("controlplane",) for argv in ruling.commands):
        reply += _continuity(scope, hook, task, ruling, shielded)
    if ruling.writes:
        reply += _memory(scope, hook, task, ruling, shielded)
    return reply


def other_moment(scope: Scope, hook: Hook, shielded: Shield) -> Reply:
    if hook.moment is Moment.OTHER:
        return NOTHING
    vault.note_hook()
    task = _task(scope, hook, shielded)
    ruling, reply = guard.Ruling(), NOTHING
    if hook.moment is Moment.AFTER_TOOL:
        ruling = shielded("The guard", lambda: guard.after_tool(scope, hook, task), ruling)
        reply = ruling.reply + shielded("The vault", lambda: vault.after_tool(scope, hook, task), NOTHING)
    elif hook.moment is Moment.START:
        reply = shielded("The guard", lambda: guard.on_start(scope, hook), NOTHING)
        reply += shielded("The guard", lambda: _drift(scope), NOTHING) if hook.cause != "compact" else NOTHING
        shielded("The vault", lambda: vault.on_start(scope, hook), None)
    elif hook.moment is Moment.PROMPT:
        reply = shielded("The vault", lambda: vault.on_prompt(scope, hook, task), NOTHING)
    elif hook.moment in (Moment.STOP, Moment.END):
        reply = shielded("The vault", lambda: vault.on_stop(scope, hook), NOTHING)
    if hook.moment in (Moment.START, Moment.PROMPT) and scope.in_worker:
        scope.later(lambda: guard.on_prompt(scope, task))
    reply += _continuity(scope, hook, task, ruling, shielded)
    if hook.moment is not Moment.AFTER_TOOL:
        task = _task(scope, hook, shielded)  # a prompt may have begun one
        minute = time.time() // 60 * 60
        scope.later(lambda: cache.put(scope.journal, scope.project.id, "last_hook", minute))
    if hook.moment is Moment.PROMPT:
        shielded("The vault", lambda: vault.after_prompt(scope, task), None)
    reply += shielded("Snapshots", lambda: snapshots.respond(scope, hook, task), NOTHING)
    return reply + _memory(scope, hook, task, ruling, shielded)


def _drift(scope: Scope) -> Reply:
    from controlplane.guard.adoption import drift

    return drift.on_start(scope)


def _task(scope: Scope, hook: Hook, shielded: Shield) -> TaskContext:
    return shielded("Continuity", lambda: continuity.task_of(scope, hook), TaskContext())


def _continuity(scope: Scope, hook: Hook, task: TaskContext, ruling: Ruling, shielded: Shield) -> Reply:
    if hook.client not in registry.NAMES:  # it is only guarded
        return NOTHING

    def notes() -> list[str]:
        from controlplane.memory import hooks as memory

        return memory.briefing_lines(scope, hook, task)

    around = Surroundings(
        transcripts=registry.transcripts,
        rules=lambda: shielded("The guard", lambda: guard.rule_lines(scope, hook.cwd), []),
        notes=lambda: shielded("Team memory", notes, []),
        writes=ruling.writes,
        commands=ruling.commands,
    )
    return shielded("Continuity", lambda: continuity.respond(scope, hook, around), NOTHING)


def _memory(scope: Scope, hook: Hook, task: TaskContext, ruling: Ruling, shielded: Shield) -> Reply:
    def respond() -> Reply:
        from controlplane.memory import hooks as memory

        return memory.respond(scope, hook, task, ruling.writes, ruling.commands)

    return shielded("Team memory", respond, NOTHING)
