"""Continuity's part in each hook. Every verdict imports this, so the rest is imported only when needed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from controlplane.core.hooks import Hook, Moment, Reply
from controlplane.core.tasks import TaskContext, task_conduct, task_rules
from controlplane.store.journal import mcp_calls, streams

if TYPE_CHECKING:
    from controlplane.continuity.surroundings import Surroundings
    from controlplane.store.scope import Scope


def task_of(scope: Scope, hook: Hook) -> TaskContext:
    """One quick read. A subagent has its parent's task."""
    stream = streams.find(scope.journal, scope.project.id, hook.session)
    if stream is None:
        return TaskContext()
    return TaskContext(
        stream.task, stream.title, task_rules(stream.rules), task_conduct(stream.rules), tuple(stream.asked)
    )


def respond(scope: Scope, hook: Hook, around: Surroundings) -> Reply:
    """Called at every moment; before a tool, only for an MCP call or a command that runs `controlplane`."""
    if hook.moment is Moment.OTHER:
        return Reply()
    if hook.moment is not Moment.BEFORE_TOOL:
        from controlplane.continuity import lifecycle

        return lifecycle.respond(scope, hook, around)
    if hook.call and hook.call.mcp:
        if hook.call.mcp[0].endswith("controlplane"):
            mcp_calls.note(scope.journal, hook, hook.call.id)
        return Reply()
    from controlplane.continuity import agent_commands

    return agent_commands.respond(scope, hook, around)
