"""Claude Code's transcripts, from version 1.0 on."""

from __future__ import annotations

import os
from collections.abc import Iterator

from controlplane.clients import messages
from controlplane.clients.claude import locations, prompts, tools
from controlplane.clients.fields import Record, number, string, table, tables, words
from controlplane.clients.reading import dated, first_records, first_sighting, keep, mark, take
from controlplane.core.events import TURNED_DOWN, Event, Kind, Spent
from controlplane.core.transcripts import Origin

IGNORED: tuple[bytes, ...] = (
    b"progress",
    b"file-history-",
    b"api-request",
    b"last-prompt",
    b"permission-mode",
)
_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_REFUSED = "The user doesn't want to "
_FEEDBACK = "the user said:\n"


def events(record: Record, carried: Record) -> list[Event]:
    read = _READERS.get(string(record.get("type")))
    if not read:
        return []
    found = read(record, carried)
    if record.get("isSidechain"):
        agent = string(record.get("agentId")) or _inline_agent(record, carried)
        for event in found:
            event.agent = agent
    return dated(found, record.get("timestamp"))


def origin(path: str) -> Origin | None:
    name = os.path.basename(path).removesuffix(".jsonl")
    agent = name.removeprefix("agent-") if name.startswith("agent-") else ""
    for record in first_records(path):
        if (written := string(record.get("sessionId"))) and (cwd := string(record.get("cwd"))):
            # The history that a fork copies can keep the first session's id; the file has the new one.
            session = name if not agent and len(name) == len(written) else written
            parent = string(table(record.get("forkedFrom")).get("sessionId")) or written
            forked_from = parent if parent != session else ""
            return Origin(path, session, cwd, agent, forked_from, string(record.get("gitBranch")))
    return None


def past() -> Iterator[Origin]:
    projects = locations.folder() / "projects"
    paths = [*sorted(projects.glob("*/*.jsonl")), *sorted(projects.glob("*/*/subagents/**/agent-*.jsonl"))]
    return filter(None, (origin(str(path)) for path in paths))


def _inline_agent(record: Record, carried: Record) -> str:
    """Version 1 wrote subagents into the main file, interleaved and nameless: each is a chain of parents."""
    line, parent = string(record.get("uuid")), string(record.get("parentUuid"))
    recent = carried.get("chains", [])
    known = next((agent for each, agent in reversed(recent) if each == parent), "")
    agent = known or (recent[-1][1] if parent and recent else f"inline-{line[:8]}")
    keep(carried, "chains", line, agent)
    return agent


def _assistant(record: Record, carried: Record) -> list[Event]:
    message = table(record.get("message"))
    if message.get("model") == "<synthetic>" or record.get("isApiErrorMessage"):
        return []
    found = messages.spoken(message.get("content"), carried, string(record.get("cwd")), tools.gist)
    usage = table(message.get("usage"))
    fresh, written, cached, output = counts = [number(usage.get(key)) or 0 for key in _TOKENS]
    tokens = number(sum(counts))
    if tokens and tokens != carried.get("used"):  # each line of one reply repeats it, or adds output
        carried["used"] = tokens
        reply = f"{string(message.get('id')) or string(record.get('timestamp'))} {counts[:3]}"
        found.append(Event(Kind.USAGE, tokens=tokens, spent=Spent(reply, fresh + written, cached, output)))
    return found


def _user(record: Record, carried: Record) -> list[Event]:
    content = table(record.get("message")).get("content")
    if results := [block for block in tables(content) if block.get("type") == "tool_result"]:
        details = table(record.get("toolUseResult")) if len(results) == 1 else {}
        found = [event for block in results for event in _result(block, details, carried)]
        # What a person adds when they allow a call comes beside its result.
        added = prompts.text_of(content) if len(tables(content)) > len(results) else ""
        return found + _input(added, record, carried) if added else found
    if record.get("isCompactSummary"):
        # Early versions wrote the summary and no boundary.
        return [] if carried.pop("boundary", False) else [Event(Kind.COMPACTION)]
    # The text that a command or a skill stands for follows it, and not every version marks that.
    expands = carried.pop("command", "") == record.get("parentUuid")
    if record.get("isMeta") or record.get("sourceToolUseID"):
        return []
    text = prompts.text_of(content)
    if text.startswith("<command-message>") and record.get("uuid"):
        carried["command"] = string(record["uuid"])
    elif expands and "origin" not in record:
        return []
    return _input(text, record, carried)


def _result(block: Record, details: Record, carried: Record) -> list[Event]:
    ref = string(block.get("tool_use_id"))
    if not (begun := take(carried, "calls", ref)):
        return []
    output, failed = words(block.get("content")), block.get("is_error") is True
    found = tools.finished(ref, begun, output, failed, details)
    event = found[0]
    if event.kind is Kind.SUBAGENT and event.failed is None:
        keep(carried, "background", ref, {**begun, "helper": event.helper}, 16)
    elif "awaited" in begun:
        found += _reported(begun["awaited"], output, "output", carried)
    # What a person types when they turn a call down is nowhere else. An MCP server could forge it.
    elif failed and output.startswith(_REFUSED) and not event.tool.startswith("mcp__"):
        event.text = event.text if event.kind is Kind.ANSWER else TURNED_DOWN
        found += prompts.prompt_events(output.partition(_FEEDBACK)[2])
    return found


def _input(text: str, source: Record, carried: Record) -> list[Event]:
    found = prompts.prompt_events(text)
    for event in found:
        event.planning = source.get("permissionMode") == "plan"
    if table(source.get("origin")).get("kind", "human") != "human" or source.get("promptSource") == "system":
        found = found[:1]
        for event in found:
            event.kind = Kind.NOTIFICATION
    if text.startswith("<task-notification>"):
        for notice in text.split("\n<task-notification>"):
            head = notice.partition("<result>")[0]
            name = prompts.tagged(head, "tool-use-id") or prompts.tagged(head, "task-id")
            found += _reported(name, notice, "result", carried)
    return found


def _reported(name: str, notice: str, tag: str, carried: Record) -> list[Event]:
    """A background subagent's report, which names its call or itself. One that is resumed reports again."""
    head = notice.partition(f"<{tag}>")[0]
    status = prompts.tagged(head, "status")
    for ref, begun in reversed(carried.get("background", ())):
        if name and name in (ref, begun.get("helper")) and status not in ("", "running"):
            report = prompts.tagged(notice, tag) or prompts.tagged(head, "summary") or status
            (event,) = tools.finished(ref, begun, report, status != "completed", {})
            event.helper = begun.get("helper", "")
            return [event]
    return []


def _system(record: Record, carried: Record) -> list[Event]:
    if record.get("subtype") != "compact_boundary":
        return []
    carried["boundary"] = True
    left = number(table(record.get("compactMetadata")).get("postTokens"))
    return [Event(Kind.COMPACTION), *([Event(Kind.USAGE, tokens=left)] if left else [])]


def _attachment(record: Record, carried: Record) -> list[Event]:
    attached = table(record.get("attachment"))
    if attached.get("type") != "queued_command" or attached.get("isMeta"):
        return []
    text = prompts.text_of(attached.get("prompt"))
    return (
        _input(text, attached, carried) if first_sighting(carried, mark(text), "attached", "removed") else []
    )


def _queue(record: Record, carried: Record) -> list[Event]:
    """A prompt typed in mid-turn is `remove`d when the agent gets it. Older versions write nothing more."""
    operation, text = record.get("operation"), prompts.text_of(record.get("content"))
    if operation == "enqueue":
        keep(carried, "queue", mark(text), text, 16)
        return []
    if operation == "popAll":  # taken back for editing
        carried.pop("queue", None)
        return []
    waiting = carried.get("queue")
    oldest = take(carried, "queue", mark(text) if text else waiting[0][0]) if waiting else None
    # Versions that name what they remove also write an attachment, which says who it came from.
    if operation != "remove" or text or not oldest or oldest.startswith(("/", "!")):
        return []
    return _input(oldest, {}, carried) if first_sighting(carried, mark(oldest), "removed", "attached") else []


_READERS = {
    "assistant": _assistant,
    "user": _user,
    "system": _system,
    "attachment": _attachment,
    "queue-operation": _queue,
}
