"""The events of Codex's tools, alike for hooks and transcripts."""

from __future__ import annotations

import zlib
from collections.abc import Iterable

from controlplane.clients import dialogue
from controlplane.clients.fields import Record, absolute, string, table, tables
from controlplane.clients.output import cut, cut_printed
from controlplane.clients.reading import parsed
from controlplane.clients.wire import is_ours
from controlplane.core.events import Event, Kind, Todo


def ran(ref: str, command: str, output: str, exit_code: int | None) -> Event:
    # In code mode, older transcripts have a command's text but not its id.
    ref = "" if ref.startswith("exec-") else ref
    failed = None if exit_code is None else exit_code != 0
    return Event(
        Kind.TOOL,
        ref,
        tool="Bash",
        command=command,
        text=cut_printed(command, output, failed),
        failed=failed,
        exit_code=exit_code,
    )


def patched(ref: str, paths: Iterable[str], cwd: str, failed: bool, output: str) -> Event:
    if failed:
        return Event(Kind.TOOL, ref, tool="apply_patch", failed=True, text=cut(output))
    changed = tuple(dict.fromkeys(absolute(path, cwd) for path in paths))
    return Event(Kind.TOOL, ref, tool="apply_patch", failed=False, changed=changed)


def planned(given: Record) -> list[Event]:
    """In code mode a transcript does not have the call's id, so a plan is known by its content."""
    if not isinstance(given.get("plan"), list):
        return []
    steps = [(string(step.get("step")), string(step.get("status"))) for step in tables(given["plan"])]
    todos = tuple(Todo(str(n), text, status) for n, (text, status) in enumerate(steps))
    ref = f"plan-{zlib.crc32(ascii(steps).encode()):08x}"
    text = cut(string(given.get("explanation")), False)
    return [Event(Kind.TOOL, ref, tool="update_plan", text=text, failed=False, todos=todos, whole_plan=True)]


def answered(ref: str, asked: list[Record], output: str) -> list[Event]:
    given = {
        question: [string(part).removeprefix("user_note: ") for part in parts]
        for question, answer in table(parsed(output).get("answers")).items()
        if isinstance(parts := table(answer).get("answers"), list)
    }
    return dialogue.answers(ref, asked, given)


def spawned(ref: str, job: str, result: str = "") -> Event:
    failed = False if result else None
    return Event(Kind.SUBAGENT, ref, tool="spawn_agent", command=job, text=cut(result, False), failed=failed)


def job(given: Record) -> str:
    message = string(given.get("message"))
    readable = "" if message.startswith("gAAAA") else message  # OpenAI's models encrypt it
    return cut("\n".join(filter(None, (string(given.get("task_name")), readable))), False)


def called(ref: str, tool: str, output: str, failed: bool) -> Event:
    text = "" if is_ours(tool) and not failed else cut(output, failed)
    return Event(Kind.TOOL, ref, tool=tool, text=text, failed=failed)
