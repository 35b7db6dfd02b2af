"""The tools for tasks and checkpoints. Services are imported on first use: most sessions call no tool."""

from __future__ import annotations

import time
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from controlplane.core.errors import ControlplaneError
from controlplane.core.neutral import inert, quoted
from controlplane.core.text import ago
from controlplane.mcp.answers import Offset, bullets, page
from controlplane.mcp.callers import Caller

MAX_QUERY = 500
_NO_HOOKS = "controlplane's hooks did not see this call, so it belongs to no session"


def save_checkpoint(
    caller: Caller,
    task: Annotated[str, Field(description="A short title for the task.")] = "",
    status: Annotated[
        str, Field(description="Such as `in progress` or `blocked`. `done` ends the task.")
    ] = "",
    goal: Annotated[str, Field(description="What the task is to achieve.")] = "",
    files: Annotated[
        tuple[str, ...], Field(description="Changed files. Your own edits are known already.")
    ] = (),
    decisions: Annotated[tuple[str, ...], Field(description="New decisions, each with its reason.")] = (),
    errors: Annotated[
        list[str] | None,
        Field(description="The errors still open. They replace earlier ones; [] clears them."),
    ] = None,
    reasoning: Annotated[str, Field(description="Your line of thought: what you suspect or ruled out.")] = "",
    next_step: Annotated[str, Field(description="What to do next, exactly enough for another agent.")] = "",
) -> str:
    """Save the state of this session's task, so that it survives compaction and can be resumed in any
    client. Call it after a decision or a milestone, and before you stop. A field that you leave out stays
    as it was. At most 4,000 characters in a text and 200 items in a list.
    """
    from controlplane.continuity import service

    if caller.agent:
        raise ControlplaneError(
            "The checkpoint is the main agent's to save. Put this in your final message, or use `remember`."
        )
    if errors is None and not any((task, status, goal, files, decisions, reasoning, next_step)):
        raise ControlplaneError("There is nothing to save. Give at least one field, such as `next_step`.")
    if caller.session is None and not task.strip():
        raise ControlplaneError(f"{_NO_HOOKS}. Give the task's title in `task`.")
    saved = service.save_checkpoint(
        caller.scope,
        caller.session,
        task=task,
        status=status,
        goal=goal,
        files=caller.paths(list(files)),
        decisions=decisions,
        errors=errors,
        reasoning=reasoning,
        next_step=next_step,
    )
    return f"Saved checkpoint {saved['id'][:8]} of task {saved['task'][:8]} {quoted(saved['title'], 120)}."


def read_checkpoint(
    caller: Caller,
    query: Annotated[
        str,
        Field(
            max_length=MAX_QUERY,
            description="A task's id or topic, or a checkpoint's id. By default, your task.",
        ),
    ] = "",
    offset: Offset = 0,
) -> str:
    """Read a task's whole state: requests, instructions, plan, files, todos, decisions, errors, next step.
    Use it for what a restored checkpoint left out, or to look at another task without taking it over.
    """
    from controlplane.continuity import service

    return page(service.read_checkpoint(caller.scope, query, caller.session)["text"], offset)


def list_tasks(
    caller: Caller,
    include_closed: Annotated[bool, Field(description="Done, merged and stale tasks too.")] = False,
    limit: Annotated[int, Field(ge=1, le=50, description="The most to list.")] = 20,
    topic: Annotated[str, Field(max_length=MAX_QUERY, description="Only tasks about this, of any age.")] = "",
) -> str:
    """List the project's open tasks, the user's own first: who worked on each, when, and its next step."""
    from controlplane.continuity import service

    found = service.list_tasks(caller.scope, include_closed, limit + 1, topic)
    heading = f"The first {limit} tasks:" if len(found) > limit else "Tasks:"
    return (
        bullets(heading, map(_task_line, found[:limit]))
        or f"There are no {'' if include_closed else 'open '}tasks."
    )


def resume_task(
    caller: Caller,
    query: Annotated[
        str, Field(max_length=MAX_QUERY, description="A task's id or topic. By default, the user's latest.")
    ] = "",
    take: Annotated[
        bool, Field(description="Take over a colleague's task. They are told, so ask the user first.")
    ] = False,
) -> str:
    """Carry on an earlier task, from any session or client. Returns its state, and makes it this session's
    task. Its instructions then apply to you, together with those that this session already has.
    """
    from controlplane.continuity import service

    if caller.session and not caller.agent:
        return service.resume(caller.scope, query, caller.session, take)
    why = "A subagent stays on its parent's task" if caller.agent else _NO_HOOKS
    text = service.resume(caller.scope, query, look=True)
    return f"{text}\n\n{why}: the task above was only read, not taken over."


def _task_line(task: Mapping[str, Any]) -> str:
    from controlplane.continuity.service import handoff_words

    since = ago(time.time() - datetime.fromisoformat(task["updated_at"]).timestamp())
    who = "automation" if task["automation"] else task["person"]
    facts = (task["status"], who, task["client"], task["branch"] and f"branch {task['branch']}", since)
    upcoming = f"; next: {quoted(task['next_step'], 120)}" if task["next_step"] else ""
    about = inert(", ".join(filter(None, (*facts, handoff_words(task["handoff"])))), 200)
    return f"{task['id'][:8]} {quoted(task['title'], 120)} ({about}){upcoming}"
