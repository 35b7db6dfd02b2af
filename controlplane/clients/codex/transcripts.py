"""Codex's transcripts ("rollouts").

Words are taken from the events that Codex shows to the person, since what it sends to the model
repeats them among text of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from controlplane.clients.codex import calls, locations, prompts, subagents, tools
from controlplane.clients.fields import Record, number, string, table, words
from controlplane.clients.reading import dated, first_records, first_sighting, mark
from controlplane.clients.wire import said
from controlplane.core.events import Event, Kind, Spent
from controlplane.core.transcripts import Origin

Reader = Callable[[Record, Record], list[Event]]

_MESSAGE = b'response_item","payload":{"type":"message","role":'
IGNORED: tuple[bytes, ...] = (
    *(b"world_state", b"additional_tools", _MESSAGE + b'"assistant"', _MESSAGE + b'"developer"'),
    b'response_item","payload":{"type":"reasoning","summary":[]',
)


def events(record: Record, carried: Record) -> list[Event]:
    line, payload = string(record.get("type")), table(record.get("payload"))
    if line == "event_msg":
        if payload.get("type") == "item_completed":
            payload = table(payload.get("item"))
        read = _SHOWN.get(string(payload.get("type")))
    elif line == "response_item":
        read = _SENT.get(string(payload.get("type")))
    else:
        read = _LINES.get(line)
    return dated(read(payload, carried), record.get("timestamp")) if read else []


def origin(path: str) -> Origin | None:
    record = next((each for each in first_records(path) if each.get("type") == "session_meta"), {})
    meta = table(record.get("payload"))
    thread, cwd = string(meta.get("id")), string(meta.get("cwd"))
    if not thread or not cwd:
        return None
    spawn = table(table(table(meta.get("source")).get("subagent")).get("thread_spawn"))
    parent = string(meta.get("parent_thread_id")) or string(spawn.get("parent_thread_id"))
    branch = string(table(meta.get("git")).get("branch"))
    if parent:
        root = string(meta.get("session_id"))
        return Origin(path, root if root not in ("", thread) else parent, cwd, thread, branch=branch)
    return Origin(path, thread, cwd, forked_from=string(meta.get("forked_from_id")), branch=branch)


def past() -> Iterator[Origin]:
    folders = (locations.folder() / name for name in ("archived_sessions", "sessions"))
    return filter(None, (origin(str(path)) for each in folders for path in sorted(each.rglob("*.jsonl"))))


def _setting(payload: Record, carried: Record) -> list[Event]:
    if cwd := string(payload.get("cwd")):
        carried["cwd"] = cwd
    if payload.get("history_mode") == "paginated":
        carried["itemised"] = True
    return []


def _begun(payload: Record, carried: Record) -> list[Event]:
    carried["lineage"] = mark(string(payload.get("forked_from_id")) or string(payload.get("id")))
    return _setting(payload, carried)


def _words(payload: Record, carried: Record) -> list[Event]:
    """The older `user_message` and `agent_message`, and the items that replaced them."""
    kind = payload["type"]
    text = string(payload.get("message")) or words(payload.get("content"))
    lines = ("messages", "message items") if kind.islower() else ("message items", "messages")
    if not first_sighting(carried, mark(text), *lines):
        return []
    if kind in ("agent_message", "AgentMessage"):
        return said(Kind.MESSAGE, text)
    if "review" in carried:  # which writes its prompt twice
        if carried["review"] == mark(text):
            return []
        carried["review"] = mark(text)
    return prompts.prompt_events(text)


def _review(payload: Record, carried: Record) -> list[Event]:
    if payload["type"] in ("entered_review_mode", "EnteredReviewMode"):
        carried["review"] = ""
    else:
        carried.pop("review", None)
    return []


def _usage(payload: Record, carried: Record) -> list[Event]:
    """A reply has no id, so the running total after it stands for one. A fork's file repeats its parent's."""
    info = table(payload.get("info"))
    last, total = table(info.get("last_token_usage")), table(info.get("total_token_usage"))
    tokens = number(last.get("total_tokens"))
    if not tokens or tokens == carried.get("used"):
        return []
    carried["used"] = tokens
    read, cached, output = (
        number(last.get(f"{key}_tokens")) or 0 for key in ("input", "cached_input", "output")
    )
    spent = Spent(
        f"{carried.get('lineage')} {total.get('total_tokens')} {tokens}", read - cached, cached, output
    )
    return [Event(Kind.USAGE, tokens=tokens, window=number(info.get("model_context_window")), spent=spent)]


def _ref(item: Record) -> str:
    return string(item.get("call_id")) or string(item.get("id"))


def _command(item: Record, carried: Record) -> list[Event]:
    if item.get("source") == "unified_exec_interaction":  # one poll of a command that is still running
        return []
    if _ref(item).startswith("exec-"):
        carried["itemised"] = True
    exit_code = None if item.get("status") == "declined" else number(item.get("exit_code"))
    output = string(item.get("aggregated_output")) or string(item.get("stdout")) + string(item.get("stderr"))
    event = tools.ran(_ref(item), calls.command_text(item.get("command")), output, exit_code)
    return calls.once(event, carried, item=True)


def _patch(item: Record, carried: Record) -> list[Event]:
    paths = [
        path
        for changed, change in table(item.get("changes")).items()
        for path in (changed, string(table(change).get("move_path")))
        if path
    ]
    failed = item.get("success") is False or item.get("status") in ("failed", "declined")
    event = tools.patched(_ref(item), paths, string(carried.get("cwd")), failed, string(item.get("stderr")))
    return calls.once(event, carried, item=True)


def _mcp(item: Record, carried: Record) -> list[Event]:
    named, result = table(item.get("invocation")) or item, table(item.get("result"))
    error = string(result.get("Err")) or string(table(item.get("error")).get("message"))
    result = table(result.get("Ok")) or result
    tool = f"mcp__{string(named.get('server'))}__{string(named.get('tool'))}"
    failed = bool(error) or result.get("isError") is True or item.get("status") == "failed"
    event = tools.called(_ref(item), tool, error or words(result.get("content")), failed)
    return calls.once(event, carried, item=True)


def _sent_message(payload: Record, carried: Record) -> list[Event]:
    text = words(payload.get("content")) if payload.get("role") == "user" else ""
    return subagents.notified(text, carried) if text.startswith("<subagent_notification>") else []


_LINES: dict[str, Reader] = {
    "session_meta": _begun,
    "turn_context": _setting,
    "compacted": lambda payload, carried: [Event(Kind.COMPACTION)],
}
_SHOWN: dict[str, Reader] = {
    **dict.fromkeys(("user_message", "UserMessage", "agent_message", "AgentMessage"), _words),
    **dict.fromkeys(
        ("entered_review_mode", "EnteredReviewMode", "exited_review_mode", "ExitedReviewMode"), _review
    ),
    **dict.fromkeys(("task_complete", "turn_aborted"), _review),
    **dict.fromkeys(("exec_command_end", "CommandExecution"), _command),
    **dict.fromkeys(("patch_apply_end", "FileChange"), _patch),
    **dict.fromkeys(("mcp_tool_call_end", "McpToolCall"), _mcp),
    "Plan": lambda payload, carried: said(Kind.PLAN, string(payload.get("text"))),
    "token_count": _usage,
}
_SENT: dict[str, Reader] = {
    **dict.fromkeys(("function_call", "custom_tool_call", "local_shell_call"), calls.begin),
    **dict.fromkeys(("function_call_output", "custom_tool_call_output"), calls.finish),
    "reasoning": lambda payload, carried: said(Kind.REASONING, words(payload.get("summary"))),
    "message": _sent_message,
    "agent_message": subagents.mailed,
}
