"""Team memory's part in each hook. What only some moments need is imported there, to keep a verdict quick."""

from __future__ import annotations

from collections.abc import Sequence

from controlplane.core.hooks import Hook, Moment, Reply
from controlplane.core.tasks import TaskContext
from controlplane.memory import claiming, overlap_notices, pins
from controlplane.store.journal import memory_sessions
from controlplane.store.scope import Scope


def respond(
    scope: Scope,
    hook: Hook,
    task: TaskContext,
    writes: tuple[str, ...],
    commands: Sequence[Sequence[str]] = (),
) -> Reply:
    """Called at every moment, after continuity. `writes` are the files of a call that was not refused."""
    reply = _respond(scope, hook, task, writes)
    if hook.cause == "compact":  # the restore takes all the room, so the rest waits for the next hook
        return reply
    if hook.moment in (Moment.START, Moment.SUBAGENT_START, Moment.PROMPT, Moment.AFTER_TOOL):
        reply += Reply(context=pins.untold(scope, hook))
    if hook.moment in (Moment.PROMPT, Moment.AFTER_TOOL) and scope.in_worker:
        from controlplane.memory import injection

        if hook.moment is Moment.PROMPT:
            reply += injection.for_prompt(scope, hook)
        else:
            reply += injection.for_files(scope, hook, writes, commands)
    if hook.moment in (Moment.START, Moment.PROMPT, Moment.AFTER_TOOL):
        reply += Reply(context=overlap_notices.news(scope, hook, task))
    return reply


def _respond(scope: Scope, hook: Hook, task: TaskContext, writes: tuple[str, ...]) -> Reply:
    journal, project = scope.journal, scope.project.id
    if hook.moment in (Moment.START, Moment.PROMPT):
        memory_sessions.set_ended(journal, project, hook.session, False)
    match hook.moment:
        case Moment.BEFORE_TOOL if writes:
            return Reply(context=overlap_notices.before_edit(scope, hook, task, writes))
        case Moment.AFTER_TOOL:
            if writes and not _edit_failed(hook):
                scope.later(lambda: claiming.claim(scope, hook, task, writes))
            scope.later(lambda: claiming.renew(scope, hook))
            if hook.cause == "compact":
                memory_sessions.new_window(journal, project, hook.session, hook.agent)
        case Moment.PROMPT | Moment.STOP:
            scope.later(lambda: claiming.renew(scope, hook))
        case Moment.BEFORE_COMPACT:
            memory_sessions.new_window(journal, project, hook.session, hook.agent)
            scope.later(lambda: _want_extraction(scope, hook))
        case Moment.START if hook.cause in ("compact", "clear"):
            memory_sessions.new_window(journal, project, hook.session, hook.agent)
        case Moment.END:
            claiming.release(scope, hook)
            scope.later(lambda: _want_extraction(scope, hook))
    return Reply()


def briefing_lines(scope: Scope, hook: Hook, task: TaskContext) -> list[str]:
    """Overdue follow-ups at a start; related work, as titles with ids, after a compaction."""
    from controlplane.memory import briefing

    if hook.agent:
        return []
    related = briefing.related(scope, hook, task) if task.id else []
    return related if hook.cause == "compact" else [*briefing.overdue(scope), *related]


def _edit_failed(hook: Hook) -> bool:
    """A command that fails may have written first; a file tool has not."""
    return bool(hook.call and hook.call.command is None and any(event.failed for event in hook.events))


def _want_extraction(scope: Scope, hook: Hook) -> None:
    memory_sessions.want_extraction(
        scope.journal, scope.project.id, hook.session, "rules", hook.client, scope.root
    )
