"""Claude Code's hook payloads and replies."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from controlplane.clients import cursor, wire
from controlplane.clients.claude import prompts, tools
from controlplane.clients.fields import number, string, table, words
from controlplane.core.events import Event, Kind
from controlplane.core.hooks import Hook, Moment, Reply, ToolCall

EVENTS = {
    **wire.MOMENTS,
    "PostToolUseFailure": Moment.AFTER_TOOL,
    "PostCompact": Moment.AFTER_COMPACT,
    "SubagentStart": Moment.SUBAGENT_START,
    "Interrupt": Moment.STOP,
    "StopFailure": Moment.STOP,
}
_UNUSED = (
    *("PermissionRequest", "PermissionDenied", "Notification", "PostToolBatch", "ConfigChange"),
    *("TaskCreated", "TaskCompleted", "CwdChanged", "InstructionsLoaded"),
)
_KNOWN = {**EVENTS, **dict.fromkeys(_UNUSED, Moment.OTHER)}
# In the other modes the person has said that they will not be there to answer.
_ATTENDED = ("default", "acceptEdits", "plan")


def decode(payload: Mapping[str, Any]) -> Hook:
    if cursor.sent(payload):
        return cursor.decode(payload)
    hook = wire.common("claude", payload, _KNOWN)
    if hook.moment is Moment.SUBAGENT_STOP and not (hook.agent and payload.get("agent_type") != ""):
        hook.moment = Moment.OTHER  # the summariser, or a version that does not say which subagent
    if hook.moment is Moment.OTHER:
        return hook
    hook.can_ask = payload.get("permission_mode") in _ATTENDED
    if hook.agent:
        hook.transcript = string(payload.get("agent_transcript_path")) or _subagent_file(hook)
    if hook.moment in (Moment.BEFORE_TOOL, Moment.AFTER_TOOL):
        ref, tool = string(payload.get("tool_use_id")), string(payload.get("tool_name"))
        hook.call = tools.call(ref, tool, table(payload.get("tool_input")))
        if tool in ("Skill", "SlashCommand", "ExitWorktree"):
            from controlplane.clients.claude import implied

            command = implied.command(tool, table(payload.get("tool_input")), hook.cwd)
            hook.call = ToolCall(ref, tool, command or None)
    if hook.moment is Moment.BEFORE_TOOL:
        return hook
    return wire.report(hook, [*_events(hook, payload), *_usage(payload)])


def encode(hook: Hook, reply: Reply) -> str:
    if hook.client == cursor.NAME:
        return cursor.encode(hook, reply)
    if hook.moment is Moment.BEFORE_COMPACT:
        return wire.capped(reply.context)  # the summariser gets whatever is printed, and only that
    return wire.encode(hook, reply)


def _subagent_file(hook: Hook) -> str:
    parent = hook.transcript.removesuffix(".jsonl")
    return parent and os.path.join(parent, "subagents", f"agent-{os.path.basename(hook.agent)}.jsonl")


def _events(hook: Hook, payload: Mapping[str, Any]) -> list[Event]:
    if hook.moment is Moment.PROMPT:
        return prompts.prompt_events(string(payload.get("prompt")))
    if hook.name in ("Stop", "SubagentStop"):
        return wire.said(Kind.MESSAGE, string(payload.get("last_assistant_message")))
    if not hook.call:
        return []
    begun = tools.gist(hook.call.tool, table(payload.get("tool_input")), hook.cwd)
    failed = hook.name == "PostToolUseFailure"
    response = payload.get("error" if failed else "tool_response")
    details = table(response)
    streams = (
        words(response),
        *(words(details.get(key)) for key in ("stdout", "stderr", "content", "result")),
    )
    events = tools.finished(hook.call.id, begun, "\n".join(filter(None, streams)), failed, details)
    if payload.get("is_interrupt") and hook.call.command is not None:
        events[0].failed = None
    return events


def _usage(payload: Mapping[str, Any]) -> list[Event]:
    window = number(table(payload.get("context_window")).get("context_window_size"))
    tokens = number(payload.get("context_tokens"))
    return [Event(Kind.USAGE, tokens=tokens, window=window)] if window or tokens else []
