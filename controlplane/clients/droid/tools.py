"""Droid's tools, alike for hooks and transcripts."""

from __future__ import annotations

import json
import re
import zlib

from controlplane.clients.fields import Record, absolute, string, tables
from controlplane.clients.output import cut
from controlplane.clients.wire import is_ours, mcp_call, search_call
from controlplane.core import patches
from controlplane.core.events import Event, Kind, Todo
from controlplane.core.hooks import FileUse, ToolCall

_TODO = r"(?m)^[ \t]*(?:\d+[.)]|[-*])?[ \t]*\[(pending|in_progress|completed)\][ \t]*(.*\S)"
_EXIT = r"\[Process exited with code (-?\d{1,5})\]\s*\Z"


def call(tool: str, given: Record) -> ToolCall:
    """Hooks get no id for a call, so it is known by what it does."""
    server, divided, name = tool.partition("___")
    if divided:
        return mcp_call(_ref((tool, given)), tool, (server, name), given)
    if tool == "Grep":
        return search_call(_ref((tool, given.get("pattern"))), tool, given)
    command = string(given.get("command")) if tool == "Execute" else None
    files = _files(tool, given)
    subject = (tool, command, [(use.action, use.path.rpartition("/")[2]) for use in files], _todos(given))
    return ToolCall(_ref(subject), tool, command, files)


def _ref(subject: object) -> str:
    return f"{zlib.crc32(json.dumps(subject, sort_keys=True).encode()):08x}"


def _files(tool: str, given: Record) -> tuple[FileUse, ...]:
    if tool == "ApplyPatch":
        return patches.file_uses(string(given.get("input")) or string(given.get("patch")))
    path = string(given.get("file_path"))
    if path and tool == "Create":
        return (FileUse("write", path, string(given.get("content"))),)
    if path and tool in ("Edit", "MultiEdit"):
        changes = tables(given.get("changes")) or [given]
        edits = tuple((string(each.get("old_str")), string(each.get("new_str"))) for each in changes)
        return (FileUse("write", path, edits=edits),)
    return (FileUse("read", path),) if path and tool == "Read" else ()


def _todos(given: Record) -> list[list[str]]:
    """A numbered list in one string; older versions gave objects."""
    if isinstance(todos := given.get("todos"), str):
        return [[text, status] for status, text in re.findall(_TODO, todos)]
    return [[string(todo.get("content")), string(todo.get("status"))] for todo in tables(todos)]


def gist(tool: str, given: Record, cwd: str) -> Record:
    """What `finished` needs of a call, small enough to keep until its result comes."""
    made = call(tool, given)
    begun: Record = {"ref": made.id, "tool": tool, "command": made.command or ""}
    if tool == "Task":
        job = "\n".join(filter(None, (string(given.get("description")), string(given.get("prompt")))))
        begun["command"] = cut(job, False)
    elif tool == "TodoWrite":
        begun["todos"] = _todos(given)
    elif made.files and tool != "Grep":
        begun["paths"] = [absolute(use.path, cwd) for use in made.files]
    return begun


def finished(begun: Record, output: str, failed: bool) -> Event:
    tool = begun["tool"]
    kind = Kind.SUBAGENT if tool == "Task" else Kind.TOOL
    event = Event(kind, begun["ref"], tool=tool, command=begun["command"], failed=failed)
    if tool == "Execute":
        # Without this line the command was refused, or still runs.
        exited = re.compile(_EXIT).search(output, max(len(output) - 60, 0))
        event.exit_code = int(exited[1]) if exited else None
        event.failed = event.exit_code != 0 if exited else None
        event.text = cut(output[: exited.start()] if exited else output, event.failed)
    elif "paths" in begun and not failed:
        paths = tuple(begun["paths"])
        event.read, event.changed = (paths, ()) if tool == "Read" else ((), paths)
    elif "todos" in begun and not failed:
        event.todos = tuple(Todo(str(n), text, status) for n, (text, status) in enumerate(begun["todos"]))
        event.whole_plan = True
    elif failed or not is_ours(tool):
        event.text = cut(output, failed)
    return event


def typed(text: str) -> bool:
    return not text.lstrip().startswith(("<system-reminder>", "<system-notification>"))
