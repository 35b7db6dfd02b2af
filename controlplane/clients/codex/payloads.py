"""Codex's hook payloads and replies."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from controlplane.clients import dialogue, wire
from controlplane.clients.codex import prompts, tools
from controlplane.clients.fields import Record, string, table, words
from controlplane.core import patches
from controlplane.core.events import Event, Kind
from controlplane.core.hooks import FileUse, Hook, Moment, Reply, ToolCall

EVENTS = {
    **wire.MOMENTS,
    "PostCompact": Moment.AFTER_COMPACT,
    "SubagentStart": Moment.SUBAGENT_START,
    "Interrupt": Moment.STOP,
}
_KNOWN = {
    **EVENTS,
    **dict.fromkeys(("PermissionRequest", "PreModelRequest", "PostModelRequest"), Moment.OTHER),
}


def decode(payload: Mapping[str, Any]) -> Hook:
    """`can_ask` stays false: Codex answers `ask` by running the tool."""
    hook = wire.common("codex", payload, _KNOWN)
    hook.feeds_shells = True  # with `write_stdin`
    if hook.moment is Moment.SUBAGENT_STOP:
        hook.transcript = string(payload.get("agent_transcript_path"))
    if hook.moment in (Moment.BEFORE_TOOL, Moment.AFTER_TOOL):
        ref, tool = string(payload.get("tool_use_id")), string(payload.get("tool_name"))
        hook.call = _call(ref, tool, table(payload.get("tool_input")))
    if hook.moment is Moment.AFTER_TOOL:
        hook.exit_code = partial(_exit_code, hook.transcript, string(payload.get("tool_use_id")))
    return wire.report(hook, _events(hook, payload))


def encode(hook: Hook, reply: Reply) -> str:
    return wire.encode(hook, reply)


def _exit_code(transcript: str, call: str) -> int | None:
    from controlplane.clients.codex import exits

    return exits.exit_code(transcript, call)


def _call(ref: str, tool: str, given: Record) -> ToolCall:
    if tool == "Bash":
        return ToolCall(ref, tool, command=string(given.get("command")))
    if tool == "apply_patch":
        return ToolCall(ref, tool, files=patches.file_uses(string(given.get("command"))))
    if tool == "view_image" and (path := string(given.get("path"))):
        return ToolCall(ref, tool, files=(FileUse("read", path),))
    if mcp := wire.mcp_name(tool):
        return wire.mcp_call(ref, tool, mcp, given)
    return ToolCall(ref, tool)


def _events(hook: Hook, payload: Mapping[str, Any]) -> list[Event]:
    if hook.moment is Moment.PROMPT:
        return prompts.prompt_events(string(payload.get("prompt")))
    if hook.name in ("Stop", "SubagentStop"):
        return wire.said(Kind.MESSAGE, string(payload.get("last_assistant_message")))
    if hook.moment is Moment.AFTER_TOOL and hook.call:
        return _finished(hook.call, hook.cwd, payload)
    return []


def _finished(call: ToolCall, cwd: str, payload: Mapping[str, Any]) -> list[Event]:
    given, response = table(payload.get("tool_input")), payload.get("tool_response")
    output = words(response) or words(table(response).get("content"))
    if call.command is not None:
        return [tools.ran(call.id, call.command, output, None)]  # only the transcript has the exit code
    if call.tool == "apply_patch":
        failed = output.startswith("Exit code: ") and not output.startswith("Exit code: 0")
        # A patch inside a shell call is in the transcript under the id of that call.
        ref = string(payload.get("parent_tool_use_id")) or call.id
        return [tools.patched(ref, (use.path for use in call.files), cwd, failed, output)]
    if call.tool == "update_plan":
        return tools.planned(given)
    if call.tool == "request_user_input":
        return tools.answered(call.id, dialogue.questions(given), output)
    if call.tool.endswith("spawn_agent"):
        return [tools.spawned(call.id, tools.job(given))]
    if call.mcp:
        return [tools.called(call.id, call.tool, output, table(response).get("isError") is True)]
    return []
