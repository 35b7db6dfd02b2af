"""Cursor runs the hooks in Claude Code's settings, with payloads of its own. Its tool calls are guarded."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any

from controlplane.clients import wire
from controlplane.clients.fields import Record, string, table
from controlplane.core.errors import ControlplaneError
from controlplane.core.hooks import FileUse, Hook, Moment, Reply, ToolCall

NAME = "cursor"
_MOMENTS = {
    "pretooluse": Moment.BEFORE_TOOL,
    "posttooluse": Moment.AFTER_TOOL,
    "posttoolusefailure": Moment.AFTER_TOOL,
}
_WRITERS = ("Write", "Edit", "StrReplace", "MultiEdit", "EditNotebook")
# Only the shell tool's arguments are documented, so each known spelling of a path is taken.
_PATHS = ("file_path", "path", "target_file", "target_notebook")


def sent(payload: Mapping[str, Any]) -> bool:
    return "cursor_version" in payload or "workspace_roots" in payload


def decode(payload: Mapping[str, Any]) -> Hook:
    name, given = string(payload.get("hook_event_name")), payload.get("tool_input")
    given = table(json.loads(given) if isinstance(given, str) and given.startswith("{") else given)
    session = string(payload.get("conversation_id")) or string(payload.get("session_id"))
    roots = payload.get("workspace_roots")
    root = string(roots[0]) if isinstance(roots, list) and roots else ""
    # Each of these may be empty, or relative to the one before.
    inner = string(given.get("working_directory")) or string(given.get("cwd"))
    cwd = os.path.normpath(os.path.join(root, string(payload.get("cwd")), inner))
    moment = _MOMENTS.get(name.lower(), Moment.OTHER)
    if moment is Moment.OTHER:
        return Hook(NAME, name, moment, session, root or "/")
    if not session or not os.path.isabs(cwd) or "\0" in cwd:
        raise ControlplaneError(f"A {name} payload from Cursor named no session or no working directory.")
    call = _call(string(payload.get("tool_use_id")), string(payload.get("tool_name")), given)
    return Hook(NAME, name, moment, session, cwd, call=call)


def _call(ref: str, tool: str, given: Record) -> ToolCall:
    if tool in ("Shell", "Bash"):
        return ToolCall(ref, tool, command=string(given.get("command")))
    if tool.startswith("MCP:"):
        return wire.mcp_call(ref, tool, ("", tool[4:].strip()), given)
    if tool == "Grep":
        return wire.search_call(ref, tool, given)
    path = next((word for key in _PATHS if (word := string(given.get(key)))), "")
    if path and tool in _WRITERS:
        content = given.get("content", given.get("contents"))
        edits = (
            [(string(given["old_string"]), string(given.get("new_string")))] if "old_string" in given else []
        )
        use = FileUse("write", path, content if isinstance(content, str) else None, tuple(edits))
        return ToolCall(ref, tool, files=(use,))
    if path and tool in ("Read", "Delete"):
        return ToolCall(ref, tool, files=(FileUse("read" if tool == "Read" else "delete", path),))
    return ToolCall(ref, tool)


def encode(hook: Hook, reply: Reply) -> str:
    """It cannot put a question to a person. It also reads Claude Code's form of a refusal."""
    if hook.moment is Moment.BEFORE_TOOL and reply.decision:
        reason = wire.capped(reply.reason)
        own = {"permission": "deny", "user_message": reason, "agent_message": reason}
        shared = wire.encode(Hook(NAME, "PreToolUse", hook.moment, "", ""), Reply("deny", reason))
        return json.dumps(own | json.loads(shared))
    if hook.moment is Moment.AFTER_TOOL and reply.context:
        return json.dumps({"additional_context": wire.capped(reply.context)})
    return ""
