"""Tool calls as the model sees them: a call on one line, its output on a later one.

Newer versions also write an item when a call completes, so each event goes through `once`.
"""

from __future__ import annotations

import re
import shlex

from controlplane.clients import dialogue
from controlplane.clients.codex import scripts, subagents, tools
from controlplane.clients.fields import Record, label, number, string, table, tables, words
from controlplane.clients.output import cut
from controlplane.clients.reading import first_sighting, keep, mark, parsed, take
from controlplane.core import patches
from controlplane.core.events import Event

_SHELLS = ("exec_command", "shell", "shell_command", "container.exec", "local_shell")
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,9})$", re.M)
_RUNNING = re.compile(r"^(?:Process running with session ID|Script running with (cell) ID) (\w+)", re.M)


def once(event: Event, carried: Record, *, item: bool) -> list[Event]:
    if not event.ref:
        return [event]
    lines = ("items", "outputs") if item else ("outputs", "items")
    return [event] if first_sighting(carried, event.ref + mark(event.command), *lines) else []


def command_text(command: object) -> str:
    """The script that a shell was given, which is all that the hook has."""
    if not isinstance(command, list):
        return string(command)
    argv = [string(word) for word in command]
    return argv[-1] if len(argv) > 2 and argv[-2] in ("-lc", "-c", "-Command") else shlex.join(argv)


def begin(payload: Record, carried: Record) -> list[Event]:
    ref, name = string(payload.get("call_id")), string(payload.get("name"))
    given = parsed(string(payload.get("arguments")) or "{}")
    found: list[Event] = []
    begun: Record = {}
    if payload.get("type") == "local_shell_call":
        name, given = "local_shell", table(payload.get("action"))
    command = given.get("cmd") or given.get("command")
    if name == "apply_patch":
        begun = _patch(string(payload.get("input")) or string(given.get("input")))
    elif name in _SHELLS and isinstance(command, list) and command[:1] == ["apply_patch"]:
        begun = _patch(string(command[-1]))
    elif name in _SHELLS:
        begun = {"command": command_text(command), "ref": ref}
    elif name == "write_stdin":
        begun = {"polls": label(given.get("session_id"))}
    elif name == "wait" and "cell_id" in given:
        begun = {"polls": "cell " + label(given["cell_id"])}
    elif name == "update_plan":
        found = tools.planned(given)
    elif name == "request_user_input":
        begun = {"questions": dialogue.questions(given)}
    elif name == "exec":
        found, begun = _script(string(payload.get("input")), carried)
    elif name == "spawn_agent":
        begun = {"job": tools.job(given)}
    elif name in ("wait", "wait_agent", "close_agent"):
        begun = {"agents": True}
    elif (tool := "__".join(filter(None, (string(payload.get("namespace")).rstrip("_"), name)))).startswith(
        "mcp__"
    ):
        begun = {"mcp": tool}
    keep(carried, "calls", ref, begun)  # an empty one too, or with colliding ids the outputs would shift
    return found


def finish(payload: Record, carried: Record) -> list[Event]:
    ref = string(payload.get("call_id"))
    begun = take(carried, "calls", ref)
    if begun and "polls" in begun:
        begun = take(carried, "running", begun["polls"])
    if not begun:
        return []
    raw = payload.get("output")
    output = words(raw) or string(table(raw).get("content"))
    if "job" in begun:
        return subagents.started(ref, begun["job"], parsed(output), carried)
    if "questions" in begun:
        return tools.answered(ref, begun["questions"], output)
    if "agents" in begun:
        return subagents.waited(parsed(output), carried)
    if "mcp" in begun:
        return once(tools.called(ref, begun["mcp"], output, False), carried, item=False)
    body, exit_code, running = _outcome(output)
    if "paths" in begun:
        failed = exit_code != 0 and not body.startswith("Success")
        event = tools.patched(ref, begun["paths"], string(carried.get("cwd")), failed, body)
        return once(event, carried, item=False)
    if "script" in begun and not running:
        return _script_done(begun, body, raw, carried)
    return _progress(begun, body, exit_code, running, carried)


def _patch(text: str) -> Record:
    return {"paths": [use.path for use in patches.file_uses(text)]}


def _outcome(output: str) -> tuple[str, int | None, str]:
    """What was printed, the exit code, and the id under which it is still running."""
    if output.startswith('{"output":'):
        old = parsed(output)
        return string(old.get("output")), number(table(old.get("metadata")).get("exit_code")), ""
    head, divided, body = output.partition("\nOutput:\n")
    if not divided:
        return output, None, ""
    if exited := _EXIT.search(head):
        return body, int(exited[1]), ""
    running = _RUNNING.search(head)
    return body, None, " ".join(filter(None, running.groups())) if running else ""


def _progress(begun: Record, body: str, exit_code: int | None, running: str, carried: Record) -> list[Event]:
    """A command that outlasts its call is reported once, at its end, as the hook does."""
    output = begun.get("output", "") + body
    if running:
        keep(carried, "running", running, {**begun, "output": cut(output) + "\n"}, 8)
        return []
    if "command" not in begun:
        return []
    return once(tools.ran(begun["ref"], begun["command"], output, exit_code), carried, item=False)


def _script(source: str, carried: Record) -> tuple[list[Event], Record]:
    """Plans are only ever in the script. So are commands, in versions that write no items."""
    wanted = ("update_plan",) if carried.get("itemised") else ("update_plan", "exec_command", "write_stdin")
    plans: list[Event] = []
    steps: list[Record] = []
    for tool, given in scripts.calls(source, wanted):
        if tool == "update_plan":
            plans += tools.planned(given)
        elif tool == "write_stdin":
            steps.append({"polls": label(given.get("session_id"))})
        elif command := string(given.get("cmd")):
            steps.append({"command": command, "ref": ""})
    return plans, {"script": steps[:32]} if steps else {}


def _script_done(begun: Record, body: str, raw: object, carried: Record) -> list[Event]:
    """A script prints what it likes. Exit codes are known only if it printed each call's whole result."""
    if carried.get("itemised"):
        return []
    steps = begun["script"]
    printed = [string(block.get("text")) for block in tables(raw)]
    results = [result for text in printed if '"wall_time_seconds"' in text and (result := parsed(text))]
    if len(results) != len(steps):
        results = [{}] * (len(steps) - 1) + [{"output": begun.get("output", "") + body}]
    found: list[Event] = []
    for step, result in zip(steps, results, strict=True):
        if process := take(carried, "running", step["polls"]) if "polls" in step else step:
            exit_code = number(result.get("exit_code"))
            running = label(result.get("session_id")) if exit_code is None else ""
            found += _progress(process, string(result.get("output")), exit_code, running, carried)
    return found
