"""From the lines of a file to the tasks that wrote them."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from controlplane.continuity.briefing import STALE_SECONDS
from controlplane.core.errors import ControlplaneError
from controlplane.core.neutral import inert, quoted
from controlplane.core.paths import within
from controlplane.core.text import counted, one_line
from controlplane.store.postgres import activity, board, memories, written_lines
from controlplane.store.postgres.connection import Connection, Row
from controlplane.store.scope import Scope
from controlplane.vault.lines import content, matching, recording
from controlplane.vault.lines.other_files import OtherFiles, lines_at
from controlplane.vault.snapshots.hooks import root_of
from controlplane.worker import delivery

MAX_WRITINGS = 2000  # that are compared with a file
MAX_TELLING = 2000  # lines that are looked up
SHOWN = 5  # of a task's requests and decisions, in words

_PLACE = re.compile(r"(.+?)(?::L?|#L)(\d{1,9})(?:[-,]L?(\d{1,9})|:\d+)?:?", re.S)


@dataclass(frozen=True)
class Request:
    """One turn of a task."""

    text: str | None  # None if it is private, or has left the archive
    person: str
    client: str
    session: str
    at: datetime
    lines: list[tuple[int, int]]  # the first and last of each stretch


@dataclass(frozen=True)
class Reason:
    """A task. Its person, client and time are those of the latest of its turns that wrote these lines."""

    task: str
    title: str
    status: str
    person: str
    client: str
    at: datetime
    lines: list[tuple[int, int]]
    request: str  # of that turn; else the task's first request, goal or title, as far as the asker may see
    requests: list[Request]
    decisions: list[str]


def of(scope: Scope, place: str, cwd: str) -> list[Reason]:
    """`place` is FILE, FILE:LINE or FILE:FIRST-LAST. In the order of their first lines."""
    root = worktree_of(scope, place, cwd)
    path, lines, wanted = opened(root, place, cwd)
    recording.catch_up(scope, root)
    delivery.deliver_all(scope)
    project, found = scope.project.id, dict[int, Row]()
    with scope.postgres() as db:
        if not memories.role(db, project):
            raise ControlplaneError(f"You are not a member of {scope.project.name}. Ask an admin to add you.")
        for key in written_lines.keys(db, project):
            text = matching.Text(key, path, lines)
            telling = sorted(text.telling(), key=lambda line: abs(text.seeds[line][0] - wanted.start))
            only = text.lines[wanted.start] if len(wanted) == 1 else None
            rows = written_lines.like(db, project, text.path, telling[:MAX_TELLING], only, MAX_WRITINGS)
            writings = [matching.Writing(row["path"], row["lines"], set(row["written"])) for row in rows]
            authors = matching.authors(text, writings, OtherFiles(root, key, path, lines))
            found = {number: rows[index] for number, index in authors.items() if number in wanted} | found
        by_task: dict[str, dict[int, Row]] = {}
        for number, row in sorted(found.items()):
            by_task.setdefault(row["task"], {})[number] = row
        return [each for task, own in by_task.items() if task and (each := _reason(db, project, task, own))]


def described(reason: Reason) -> str:
    """For a person or an agent. What others wrote stays within quotes."""
    parts = [f"{_numbers(reason.lines)}: {quoted(reason.title, 200)} ({reason.task[:8]}, {reason.status})"]
    for each in reason.requests[-SHOWN:]:
        who = inert(f"{each.person} with {each.client}, {each.at.astimezone():%Y-%m-%d %H:%M}", 160)
        where = f" ({_numbers(each.lines).lower()})" if len(reason.requests) > 1 else ""
        parts.append(f"  {who}{where}{f', asked: {quoted(each.text, 600)}' if each.text else ''}")
    if len(reason.requests) > SHOWN:
        parts.insert(1, f"  {counted(len(reason.requests) - SHOWN, 'earlier request')}, and then:")
    if not any(each.text for each in reason.requests) and reason.request != reason.title:
        parts.append(f"  The task: {quoted(reason.request, 600)}")
    parts += [f"  Decided: {quoted(each, 400)}" for each in reason.decisions[-SHOWN:]]
    if len(reason.decisions) > SHOWN:
        parts.append(f"  `controlplane task show {reason.task[:8]}` has the earlier decisions.")
    return "\n".join(parts)


def worktree_of(scope: Scope, place: str, cwd: str) -> str:
    """The root of the one that has the place, or else of this one."""
    asked = os.path.realpath(os.path.join(cwd, place.replace("\0", "?")))
    roots = [each for each in (root_of(scope), *scope.project.roots()) if within(asked, each)]
    return max(roots, key=len, default=root_of(scope))  # one worktree may lie inside another


def opened(root: str, place: str, cwd: str) -> tuple[str, list[str], range]:
    """The path from the root, the file's lines, and the numbers that are asked about."""
    parts = None if os.path.lexists(os.path.join(cwd, place)) else _PLACE.fullmatch(place)
    name = parts[1] if parts else place
    path, shown = os.path.realpath(os.path.join(cwd, name.replace("\0", "?"))), one_line(name, 200)
    if not within(path, root):
        raise ControlplaneError(f"{shown} is outside this worktree.")
    if not os.path.isfile(path):
        raise ControlplaneError(f"{shown} is {'not a file' if os.path.exists(path) else 'not there'}.")
    if not os.access(path, os.R_OK):
        raise ControlplaneError(f"You have no permission to read {shown}.")
    if (lines := lines_at(path)) is None:
        raise ControlplaneError(f"{shown} is binary or over 1 MB, so its lines are not recorded.")
    first, last = (int(parts[2]), int(parts[3] or parts[2])) if parts else (1, len(lines))
    if parts and not 1 <= first <= min(last, len(lines)):
        asked = f"line {first}" if first == last else f"lines {first} to {last}"
        raise ControlplaneError(f"{shown} has no {asked}: it has {counted(len(lines), 'line')}.")
    return os.path.relpath(path, root), lines, range(first, last + 1)


def _reason(db: Connection, project: str, task: str, lines: dict[int, Row]) -> Reason | None:
    """None for a task that was purged."""
    if not (known := board.task(db, project, task, STALE_SECONDS)):
        return None
    state = (activity.latest_state(db, project, task) or {}).get("state", {})
    requests = []
    for row in sorted({each["turn"]: each for each in lines.values()}.values(), key=lambda each: each["at"]):
        asked = written_lines.asked(db, project, task, row["author"], row["session"], row["at"])
        own = _spans([number for number, each in lines.items() if each["turn"] == row["turn"]])
        requests.append(
            Request(asked["request"], asked["person"], row["client"], row["session"], row["at"], own)
        )
    last = requests[-1]
    return Reason(
        task=task,
        title=known["title"],
        status=known["status"],
        person=last.person,
        client=last.client,
        at=last.at,
        lines=_spans(lines),
        request=last.text or state.get("first_request") or state.get("goal") or known["title"],
        requests=requests,
        decisions=[each["text"] for each in state.get("decisions", ())],
    )


def _spans(numbers: Collection[int]) -> list[tuple[int, int]]:
    return [(each[0], each[-1]) for each in content.stretches(numbers)]


def _numbers(spans: list[tuple[int, int]]) -> str:
    listed = ", ".join(f"{first}-{last}" if first < last else str(first) for first, last in spans[:12])
    return f"Line{'' if listed.isdigit() else 's'} {listed}{' and more' if len(spans) > 12 else ''}"
