"""Transcript lines as Claude Code and Codex write them, for what `demo` cannot show through hooks alone."""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterable

from controlplane.clients.fields import Record


def usage(client: str, tokens: int, window: int) -> list[Record]:
    """One reply. As usual, most of what it read was cached."""
    cached, output = tokens * 9 // 10, tokens // 100
    if client == "codex":
        last = {"input_tokens": tokens - output, "cached_input_tokens": cached, "output_tokens": output}
        info = {"last_token_usage": last | {"total_tokens": tokens}, "model_context_window": window}
        return [{"type": "event_msg", "payload": {"type": "token_count", "info": info}}]
    used = {
        "input_tokens": tokens - cached - output,
        "cache_read_input_tokens": cached,
        "output_tokens": output,
    }
    return [{"type": "assistant", "message": {"content": [], "usage": used}}]


def plan(client: str, steps: Iterable[tuple[str, str]]) -> list[Record]:
    """Each step is its text and its status."""
    if client == "codex":
        call = str(uuid.uuid4())
        arguments = json.dumps({"plan": [{"step": text, "status": status} for text, status in steps]})
        payload = {"type": "function_call", "name": "update_plan", "call_id": call, "arguments": arguments}
        return [{"type": "response_item", "payload": payload}]
    todos = [{"content": text, "status": status} for text, status in steps]
    return _claude_call("TodoWrite", {"todos": todos})


def approved_plan(text: str) -> list[Record]:
    """The end of Claude Code's plan mode."""
    return _claude_call("ExitPlanMode", {"plan": text})


def answer(question: str, chosen: str) -> list[Record]:
    """To a question of Claude Code's."""
    asked, answered = _claude_call("AskUserQuestion", {"questions": [{"question": question}]})
    return [asked, answered | {"toolUseResult": {"answers": {question: chosen}}}]


def _claude_call(tool: str, given: Record) -> list[Record]:
    call = str(uuid.uuid4())
    use = {"type": "tool_use", "id": call, "name": tool, "input": given}
    result = {"type": "tool_result", "tool_use_id": call, "content": ""}
    return [
        {"type": "assistant", "message": {"content": [use]}},
        {"type": "user", "message": {"content": [result]}},
    ]


def exit_status(client: str, call: str, command: str, output: str, code: int) -> list[Record]:
    """Claude Code's hook has it already."""
    ended = {"call_id": call, "command": command, "aggregated_output": output, "exit_code": code}
    return (
        [{"type": "event_msg", "payload": {"type": "exec_command_end", **ended}}] if client == "codex" else []
    )
