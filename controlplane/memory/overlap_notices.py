"""Two pieces of work that change one file. Each side is told once, for as long as neither is merged."""

from __future__ import annotations

import time
from collections.abc import Sequence

from controlplane.core import git, machine
from controlplane.core.hooks import Hook
from controlplane.core.neutral import inert, quoted
from controlplane.core.tasks import TaskContext
from controlplane.core.text import ago
from controlplane.memory import claiming
from controlplane.store.journal import cache, memory_sessions, overlaps, tasks
from controlplane.store.journal.overlaps import Asker, Overlap
from controlplane.store.scope import ProjectScope, Scope

MAX_LINES = 5
_DEFAULT_BRANCHES = "default branches"


def before_edit(scope: Scope, hook: Hook, task: TaskContext, writes: Sequence[str]) -> str:
    paths = claiming.claimable(scope, writes)
    return _told(scope, hook, task, paths, "what you are editing") if paths else ""


def news(scope: Scope, hook: Hook, task: TaskContext) -> str:
    """For the side that was there first."""
    return "" if hook.agent else _told(scope, hook, task, None, "what you have changed too")


def of_task(scope: ProjectScope, task: str) -> list[Overlap]:
    """Empty once the task is merged or closed."""
    found = tasks.get(scope.journal, scope.project.id, task)
    return _found(scope, Asker(scope.project.id, task, found.person, found.branch), None) if found else []


def line(found: Overlap) -> str:
    place = f" on branch {found.branch}" if found.branch else ""
    place += f" on {found.machine}" if not machine.is_this(found.machine) else ""
    who = inert(f"{found.person}'s {found.client} session{place}", 160)
    purpose = f", for the task {quoted(found.title, 100)} ({found.task[:8]})" if found.title else ""
    waits = "" if found.live else ", not yet merged"
    return f"- {inert(found.path, 200)}: {who}, {ago(time.time() - found.at)}{purpose}{waits}"


def note_default_branches(scope: ProjectScope) -> None:
    """A hook has no time to ask git."""
    if roots := scope.project.roots():
        cache.put(scope.journal, scope.project.id, _DEFAULT_BRANCHES, git.default_branches(roots[0]))


def _found(scope: ProjectScope, asker: Asker, paths: Sequence[str] | None) -> list[Overlap]:
    merged = cache.get(scope.journal, scope.project.id, _DEFAULT_BRANCHES) or ["main", "master"]
    found = overlaps.find(scope.journal, asker, paths, merged, time.time())
    return [each for each in found if not claiming.is_exempt(each.path)]


def _told(scope: Scope, hook: Hook, task: TaskContext, paths: Sequence[str] | None, what: str) -> str:
    project = scope.project
    asker = Asker(project.id, task.id, project.person, scope.worktree.branch(), hook.session, hook.agent)
    if not (found := _found(scope, asker, paths)):
        return ""
    memory_sessions.tell(scope.journal, project.id, hook.session, hook.agent, "claim", (e.key for e in found))
    who = "another live session" if all(each.live for each in found) else "other work in progress"
    return "\n".join(
        [
            f"controlplane: {who} has changed {what}.",
            *map(line, found[:MAX_LINES]),
            *[f"- and {len(found) - MAX_LINES} more"] * (len(found) > MAX_LINES),
            "This is only a warning. Keep your change narrow, and tell the user if the two may conflict.",
        ]
    )
