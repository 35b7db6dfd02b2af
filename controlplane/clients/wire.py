"""The hook format that the clients share: the common fields of a payload, and the reply."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable, Mapping
from typing import Any

from controlplane.clients.fields import string
from controlplane.core.errors import ControlplaneError
from controlplane.core.events import Event, Kind
from controlplane.core.hooks import FileUse, Hook, Moment, Reply, ToolCall

SERVER = "controlplane"  # the name of our MCP server
CONTEXT_CAP = 10_000  # bytes; past it the clients cut the text themselves, and badly
_CUT = "\n[cut to fit]"
_TAKES_CONTEXT = (Moment.START, Moment.PROMPT, Moment.BEFORE_TOOL, Moment.AFTER_TOOL, Moment.SUBAGENT_START)

MOMENTS = {
    "SessionStart": Moment.START,
    "UserPromptSubmit": Moment.PROMPT,
    "PreToolUse": Moment.BEFORE_TOOL,
    "PostToolUse": Moment.AFTER_TOOL,
    "PreCompact": Moment.BEFORE_COMPACT,
    "Stop": Moment.STOP,
    "SubagentStop": Moment.SUBAGENT_STOP,
    "SessionEnd": Moment.END,
}
_AIMED = {
    "Bash",
    "Shell",
    "Execute",
    "Read",
    "Write",
    "Create",
    "Delete",
    "Edit",
    "MultiEdit",
    "NotebookEdit",
}
_CAUSES = {
    Moment.START: "source",
    Moment.BEFORE_COMPACT: "trigger",
    Moment.AFTER_COMPACT: "trigger",
    Moment.END: "reason",
}


def common(client: str, payload: Mapping[str, Any], moments: Mapping[str, Moment]) -> Hook:
    if not isinstance(payload, Mapping):
        raise ControlplaneError(f"A hook payload from {client} was not a JSON object.")
    name = string(payload.get("hook_event_name"))
    if name not in moments:
        raise ControlplaneError(f"{client} sent the unknown hook event {name[:60]!r}. Upgrade controlplane.")
    session, cwd = string(payload.get("session_id")), string(payload.get("cwd"))
    if not session:
        raise ControlplaneError(f"A {name} payload from {client} named no session.")
    if not os.path.isabs(cwd) or "\0" in cwd:
        raise ControlplaneError(f"A {name} payload from {client} named no working directory.")
    moment = moments[name]
    return Hook(
        client,
        name,
        moment,
        session,
        cwd,
        agent=string(payload.get("agent_id")),
        transcript=string(payload.get("transcript_path")),
        cause=string(payload.get(_CAUSES[moment])) if moment in _CAUSES else "",
    )


def require_call(hook: Hook) -> None:
    """Decoding is lenient, but a call with no command or path to be found must not pass as harmless."""
    call = hook.call
    if hook.moment is not Moment.BEFORE_TOOL or call is None or not call.tool:
        raise ControlplaneError("it names no tool call")
    if call.tool in _AIMED and not (call.command or call.files):
        raise ControlplaneError(f"its {call.tool} call has no command or path where one is expected")


def report(hook: Hook, events: Iterable[Event]) -> Hook:
    """Give the hook its events, as this agent's and as of now."""
    hook.events = tuple(events)
    for event in hook.events:
        event.agent, event.at = hook.agent, time.time()
    return hook


def said(kind: Kind, text: str) -> list[Event]:
    """Words have no ref: some versions put a prompt's id in the transcript only, or in the hook only."""
    text = text.strip()
    return [Event(kind, text=text)] if text else []


def mcp_name(tool: str) -> tuple[str, str] | None:
    if not tool.startswith("mcp__"):
        return None
    server, _, name = tool.removeprefix("mcp__").partition("__")
    return server, name


def mcp_call(ref: str, tool: str, name: tuple[str, str], given: Mapping[str, Any]) -> ToolCall:
    """Our own tools only mention files, so the guard must not read their arguments as a write."""
    return ToolCall(ref, tool, mcp=name, arguments={} if name[0] == SERVER else given)


def search_call(ref: str, tool: str, given: Mapping[str, Any]) -> ToolCall:
    """Every client's search tool is ripgrep, and with no path it searches the working directory."""
    named = {name: string(given.get(name)) for name in ("pattern", "type")}
    named["glob"] = string(given.get("glob")) or string(given.get("glob_pattern"))
    path = string(given.get("path")) or string(given.get("file_path")) or "."
    return ToolCall(ref, tool, files=(FileUse("read", path),), arguments=named)


def is_ours(tool: str) -> bool:
    """Our tools' answers are stored already. Archived again, they would outlive `forget`."""
    return tool.startswith((f"mcp__{SERVER}__", f"{SERVER}___"))


def capped(text: str) -> str:
    raw = text.encode(errors="replace")
    if len(raw) <= CONTEXT_CAP:
        return raw.decode()
    return raw[: CONTEXT_CAP - len(_CUT)].decode(errors="ignore") + _CUT


def encode(hook: Hook, reply: Reply) -> str:
    """Never `allow`, which would skip the client's own permission prompt."""
    specific: dict[str, str] = {}
    if reply.decision and hook.moment is Moment.BEFORE_TOOL:
        specific["permissionDecision"] = reply.decision if hook.can_ask else "deny"
        # Codex runs the tool when a refusal has no reason.
        specific["permissionDecisionReason"] = capped(reply.reason.strip()) or "Refused by controlplane."
    if reply.context and hook.moment in _TAKES_CONTEXT:
        specific["additionalContext"] = capped(reply.context)
    answer: dict[str, object] = {}
    if specific:
        answer["hookSpecificOutput"] = {"hookEventName": hook.name, **specific}
    if reply.notice and hook.moment not in (Moment.END, Moment.OTHER):
        answer["systemMessage"] = capped(reply.notice)
    return json.dumps(answer) if answer else ""
