"""The vault's part in each hook. While nothing changes, a hook loads no more of the vault than this needs."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from controlplane.core.hooks import Hook, Moment, Reply
from controlplane.core.tasks import TaskContext
from controlplane.store.journal import vault_incidents
from controlplane.store.journal.database import Journal, MemoryJournal
from controlplane.store.journal.vault_incidents import OPEN
from controlplane.store.scope import Scope
from controlplane.vault import calls
from controlplane.vault.watch import OPEN_SECONDS, Watch

if TYPE_CHECKING:
    from controlplane.guard.hooks import Ruling

LOOK_SECONDS = 0.5
FIRST_SWEEP_SECONDS = 0.3

# Journals in memory that took an incident while the disk was full. A job saves what they hold.
stand_ins: set[Journal] = set()
last_hook = 0.0


def note_hook() -> None:
    """Sweeps share the interpreter with hooks, and hold back while those keep coming."""
    global last_hook
    last_hook = time.monotonic()


def on_start(scope: Scope, hook: Hook) -> None:
    if hook.cause != "compact":
        _catch_up(Watch(scope, scope.root))


def on_prompt(scope: Scope, hook: Hook, task: TaskContext) -> Reply:
    """A turn begins, in which a shell that an earlier one left open can be typed into again."""
    watch = Watch(scope, scope.root)
    if not watch.tree.rules:
        return Reply()
    session, agent = calls.who(hook)
    if left := [span for span in vault_incidents.unfinished(scope.journal, session) if span.agent == agent]:
        now = time.time()
        _look(watch)
        latest = {span.call: span for span in left}.values()
        with scope.journal.transaction(durable=False):
            lost = [span.id for span in latest if span.ended == OPEN and not span.shell]
            vault_incidents.end_spans(scope.journal, lost, now, finished=False)
            for span in latest:
                if span.shell and span.ended != OPEN and now - span.ended < OPEN_SECONDS:
                    facts = {**span.facts, "reflog": calls.reflog_size(scope), "task": task.id}
                    vault_incidents.open_span(
                        scope.journal, span._replace(began=now, ended=OPEN, facts=facts)
                    )
    return _news(watch, hook)


def after_prompt(scope: Scope, task: TaskContext) -> None:
    """The prompt may have lifted a rule of the task, and no call need follow."""
    watch = Watch(scope, scope.root)
    if task.id in watch.typed:
        watch.learn(task)


def before_tool(scope: Scope, hook: Hook, task: TaskContext, ruling: Ruling) -> Reply:
    """Take in what people have changed since the last call, so that it is not laid to this one."""
    call = hook.call
    if call is None or not calls.may_write(call, ruling):
        return Reply()
    watch = Watch(scope, scope.root)
    watch.learn(task)
    if watch.rules and (not calls.is_foreseen(call, ruling) or any(map(watch.covering, ruling.writes))):
        _catch_up(watch)
        span = calls.span_of(scope, watch, hook, call, task, ruling)
        # A hook is handled twice if the worker dies before it answers.
        if not (call.id and vault_incidents.unfinished(scope.journal, span.session, span.call)):
            vault_incidents.open_span(scope.journal, span)
    return Reply()


def after_tool(scope: Scope, hook: Hook, task: TaskContext) -> Reply:
    journal, now = scope.journal, time.time()
    watch = Watch(scope, scope.root)
    session, _ = calls.who(hook)
    spans = vault_incidents.unfinished(journal, session, calls.key(hook.call)) if hook.call else []
    if spans and spans[-1].tree != watch.tree.id:  # the call changed the working directory
        watch = Watch(scope, spans[-1].facts["root"])
    if spans or vault_incidents.any_span_after(journal, watch.tree.id, OPEN, now - OPEN_SECONDS):
        _look(watch)
        for span in spans:
            vault_incidents.end_spans(journal, [span.id], min(span.ended, now), finished=True)
        _conclude(watch)
    return _news(watch, hook)


def on_stop(scope: Scope, hook: Hook) -> Reply:
    """Calls that are still open were refused or interrupted, or are shells. Between turns none is at work."""
    journal, watch = scope.journal, Watch(scope, scope.root)
    session, agent = calls.who(hook)
    left = [
        span.id
        for span in vault_incidents.unfinished(journal, session)
        if span.ended == OPEN and (span.agent == agent or hook.moment is Moment.END)
    ]
    if left:
        _look(watch)
        vault_incidents.end_spans(journal, left, time.time(), finished=False)
        _conclude(watch, {vault_incidents.last_span(journal, session, agent)}.intersection(left))
    return Reply() if hook.moment is Moment.END else _news(watch, hook)


def _catch_up(watch: Watch) -> None:
    if watch.tree.rules != watch.rules and not isinstance(watch.journal, MemoryJournal):
        from controlplane.vault import sweeping

        sweeping.sweep_for(watch, FIRST_SWEEP_SECONDS)
    _look(watch)


def _look(watch: Watch) -> None:
    for _ in range(2):  # a sweep may store an earlier state of a file while this looks at it
        if not (stirred := watch.stirred()):
            return
        from controlplane.vault import attribution, examining

        examiner = examining.Examiner(watch, LOOK_SECONDS)
        examiner.look(stirred)
        if attribution.settle(examiner) or examiner.late:
            return


def _conclude(watch: Watch, interrupted: set[int] | None = None) -> None:
    if vault_incidents.pending(watch.journal, watch.tree.id):
        from controlplane.vault import incidents

        incidents.conclude(watch, LOOK_SECONDS, interrupted or ())
        if isinstance(watch.journal, MemoryJournal):
            stand_ins.add(watch.journal)


def _news(watch: Watch, hook: Hook) -> Reply:
    session, agent = calls.who(hook)
    news = vault_incidents.take_news(watch.journal, session, None if hook.moment is Moment.STOP else agent)
    if not any(news):
        return Reply()
    from controlplane.vault import messages

    return messages.reply(watch, *news)
