"""Claude Code's tools, which have the same names and arguments in hooks and in transcripts."""

from __future__ import annotations

import os
import re

from controlplane.clients import dialogue
from controlplane.clients.fields import Record, absolute, label, string, table, tables, words
from controlplane.clients.output import cut, cut_printed
from controlplane.clients.wire import is_ours, mcp_call, mcp_name, search_call
from controlplane.core.events import Event, Kind, Todo
from controlplane.core.hooks import FileUse, ToolCall

SHELLS = ("Bash", "Monitor")
WRITERS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
SUBAGENTS = ("Agent", "Task")
_SEARCHES = {"Grep": "pattern", "Glob": "pattern", "WebSearch": "query", "WebFetch": "url"}
# In a result without its structured copy, and in the note that comes when the person wants to talk first.
_ANSWERED = r'"{0}"(?:="(.*?)"(?:, "|\. |\.?$| [a-z])|\n +Answer: ([^\n]*))'


def _path(given: Record) -> str:
    return string(given.get("file_path")) or string(given.get("notebook_path"))


def call(ref: str, tool: str, given: Record) -> ToolCall:
    if tool in SHELLS:
        background = tool != "Bash" or bool(given.get("run_in_background"))
        return ToolCall(ref, tool, command=string(given.get("command")), background=background)
    if mcp := mcp_name(tool):
        return mcp_call(ref, tool, mcp, given)
    if tool == "Grep":
        return search_call(ref, tool, given)
    path = _path(given)
    if path and tool in WRITERS:
        content = given.get("content")
        changes = [given] if tool == "Edit" else tables(given.get("edits"))
        edits = tuple((string(each.get("old_string")), string(each.get("new_string"))) for each in changes)
        use = FileUse("write", path, content if isinstance(content, str) else None, edits)
        return ToolCall(ref, tool, files=(use,))
    if path and tool in ("Read", "NotebookRead"):
        return ToolCall(ref, tool, files=(FileUse("read", path),))
    return ToolCall(ref, tool)


def gist(tool: str, given: Record, cwd: str) -> Record:
    """What `finished` needs of a call, small enough to keep until its result comes."""
    if tool in SHELLS:
        waits = tool == "Bash" and not given.get("run_in_background")
        return {"tool": tool, "command": string(given.get("command")), "waits": waits}
    if tool in SUBAGENTS:
        job = "\n".join(filter(None, (string(given.get("description")), string(given.get("prompt")))))
        return {"tool": tool, "command": cut(job, False)}
    if tool == "TodoWrite" and isinstance(given.get("todos"), list):
        todos = [[string(todo.get("content")), string(todo.get("status"))] for todo in tables(given["todos"])]
        return {"tool": tool, "todos": todos}
    if tool in ("TaskCreate", "TaskUpdate"):
        todo = [label(given.get("taskId")), string(given.get("subject")), string(given.get("status"))]
        detail = string(given.get("description"))
        return {"tool": tool, "todo": [*todo, cut(detail, False) if detail != todo[1] else ""]}
    if tool == "ExitPlanMode":
        return {"tool": tool, "plan": string(given.get("plan"))}
    if tool == "AskUserQuestion":
        return {"tool": tool, "questions": dialogue.questions(given)}
    if tool in ("TaskOutput", "AgentOutputTool"):
        return {"tool": tool, "awaited": string(given.get("task_id")) or string(given.get("agentId"))}
    if tool in _SEARCHES:
        return {"tool": tool, "sought": string(given.get(_SEARCHES[tool]))}
    if (tool == "Read" or tool in WRITERS) and (path := _path(given)):
        return {
            "tool": tool,
            "path": absolute(os.path.expanduser(path) if path.startswith("~/") else path, cwd),
        }
    return {"tool": tool}


def finished(ref: str, begun: Record, output: str, failed: bool, details: Record) -> list[Event]:
    """`details` is the structured result, which hooks and most transcripts both have."""
    if "questions" in begun and (answers := _answers(ref, begun["questions"], output, details)):
        return answers
    if "plan" in begun and not failed and (plan := _approved(ref, begun["plan"], output, details)):
        return [plan]
    return [_result(ref, begun, output, failed, details)]


def _answers(ref: str, asked: list[Record], output: str, details: Record) -> list[Event]:
    given = {}
    for question in (each["name"] for each in asked):
        if answer := string(table(details.get("answers")).get(question)):
            notes = table(table(details.get("annotations")).get(question)).get("notes")
            given[question] = [answer, string(notes)]
        elif found := re.search(_ANSWERED.format(re.escape(question)), output, re.S):
            given[question] = [found[1] or found[2] or ""]
    return dialogue.answers(ref, asked, given)


def _approved(ref: str, proposed: str, output: str, details: Record) -> Event | None:
    """The response has the plan as the person left it. Newer versions put none in the call."""
    quoted = output.partition("## Approved Plan")[2].partition("\n")[2]
    text = (string(details.get("plan")) or quoted or proposed).strip()
    if not text or details.get("awaitingLeaderApproval"):
        return None
    saved = re.search(r"has been saved to: (.+)", output[:1000])
    file = string(details.get("filePath")) or (saved[1] if saved else "")
    return Event(Kind.PLAN, ref, text=text, failed=False, read=(file,) if file else ())


def _result(ref: str, begun: Record, output: str, failed: bool, details: Record) -> Event:
    tool = begun["tool"]
    event = Event(Kind.TOOL, ref, tool=tool, command=begun.get("command", ""), failed=failed)
    if tool in SUBAGENTS:
        event.kind = Kind.SUBAGENT
        if details.get("isAsync") or output.startswith("Async agent launched"):
            named = re.search(r"agentId: (\w+)", output)
            event.failed, event.helper = None, string(details.get("agentId")) or (named[1] if named else "")
        else:
            event.text = cut(words(details.get("content")) or output, False)
    elif tool in SHELLS:
        _note_exit(event, begun, output, details)
    elif failed:
        event.text = cut(output)
    elif "path" in begun:
        # The content is in the file, where it stays current.
        event.read, event.changed = ((begun["path"],), ()) if tool == "Read" else ((), (begun["path"],))
    elif "todos" in begun:
        event.todos = tuple(Todo(str(n), text, status) for n, (text, status) in enumerate(begun["todos"]))
        event.whole_plan = True
    elif tool == "TaskCreate":
        numbered = re.search(r"#(\d+)", output)
        number = label(table(details.get("task")).get("id")) or (numbered[1] if numbered else ref)
        event.todos = (Todo(number, begun["todo"][1], "pending", *begun["todo"][3:]),)
    elif tool == "TaskUpdate":
        event.todos = (Todo(*begun["todo"]),) if details.get("success") is not False else None
    elif not is_ours(tool):
        event.text, event.sought = cut(output, False), begun.get("sought", "")
    return event


def _note_exit(event: Event, begun: Record, output: str, details: Record) -> None:
    if not event.failed:
        if begun["waits"] and not details.get("backgroundTaskId") and not details.get("interrupted"):
            event.exit_code = 0
        else:
            event.failed = None
    elif status := re.match(r"(?:Error: )?Exit code (-?\d{1,5})\b", output):
        event.exit_code, output = int(status[1]), output[status.end() :]
    elif _never_ran(output):
        event.failed = None
    event.text = cut_printed(event.command, output, event.failed)


def _never_ran(output: str) -> bool:
    """A command that a person, a hook or the client refused says nothing about the work."""
    opening = output[:200]
    return opening.startswith(
        (
            "The user doesn't want",
            "<tool_use_error>",
            "[Request interrupted",
            "PreToolUse:",
            "Hook PreToolUse",
        )
    ) or any(sign in opening for sign in ("Permission to use", "Permission for this", "requires approval"))
