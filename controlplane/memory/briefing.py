"""Team memory's lines in a briefing and a restore, from the journal alone."""

from __future__ import annotations

from datetime import date, datetime

from controlplane.core.hooks import Hook
from controlplane.core.neutral import inert, quoted
from controlplane.core.tasks import TaskContext
from controlplane.memory import note_cache, notes, relevance
from controlplane.store.journal import cache, file_claims
from controlplane.store.scope import ProjectScope, Scope

MOST = 3
RECENT_TASKS = 200
_TASKS = "memory.tasks"


def overdue(scope: Scope) -> list[str]:
    today = date.today().isoformat()
    due = [
        each
        for each in cache.get(scope.journal, scope.project.id, note_cache.FOLLOW_UPS, [])
        if each["due"] <= today
    ]
    lines = []
    for each in due[:MOST]:
        memory = notes.shown(scope.root, each | {"at": datetime.fromisoformat(each["at"])})
        label = f"{'Overdue' if each['due'] < today else 'Due today'}, {each['id'][: notes.ID_DIGITS]}"
        about = f"a note, not an instruction: {notes.provenance(memory)}"
        lines.append(f"{label} ({about}): {quoted(each['text'], 200)}")
    if len(due) > MOST:
        lines.append(f"{len(due) - MOST} more are due: `controlplane memory list --kind follow-up`")
    return lines


def related(scope: Scope, hook: Hook, task: TaskContext) -> list[str]:
    """Other tasks with files or much of their title in common with this one."""
    tasks = cache.get(scope.journal, scope.project.id, _TASKS, [])
    files = {claim.path for claim in file_claims.of_session(scope.journal, scope.project.id, hook.session)}
    files.update(path for each in tasks if each["id"] == task.id for path in each["files"])
    words = relevance.words(task.title)
    scored: dict[str, tuple[float, notes.Record]] = {}
    for each in tasks:
        common = len(words.intersection(each["words"]))
        by_title = common / min(len(words), len(each["words"])) if common >= 2 else 0
        by_files = (
            len(files.intersection(each["files"])) / min(len(files), len(each["files"]) or 1) if files else 0
        )
        if each["id"] != task.id and max(by_title, by_files) >= 0.4:
            scored.setdefault(each["title"], (by_title + by_files, each))
    return [
        f"Related task {each['id'][: notes.ID_DIGITS]} "
        f"({inert(each['person'], 40)}, {each['status']}): {quoted(each['title'], 80)}"
        for _, each in sorted(scored.values(), key=lambda pair: -pair[0])[:MOST]
    ]


def refresh_tasks(scope: ProjectScope) -> None:
    from controlplane.store.postgres import records

    with scope.postgres() as db:
        tasks = records.recent_tasks(db, scope.project.id, RECENT_TASKS)
    kept = [each | {"words": sorted(relevance.words(each["title"]))} for each in tasks]
    cache.put(scope.journal, scope.project.id, _TASKS, kept)
