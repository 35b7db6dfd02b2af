"""Claims on files. An edit makes one, which lasts while its session is live."""

from __future__ import annotations

import os
import re
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from controlplane.core import machine, worktrees
from controlplane.core.hooks import Hook
from controlplane.core.tasks import TaskContext
from controlplane.store.journal import file_claims, memory_sessions, outbox
from controlplane.store.journal.file_claims import Claim
from controlplane.store.scope import ProjectScope, Scope

QUIET_SECONDS = 30 * 60  # a session that has been silent for this long is no longer taken for live
LONGEST_SECONDS = 4 * 3600  # after the edit, however busy the session is
RENEW_SECONDS = 60
MAX_FILES = 50  # of one call; more is a formatter or a checkout

# Files that tools write, or that everybody appends to.
_EXEMPT = re.compile(
    r"(^|/)(\.git|node_modules|__pycache__|\.venv|\.(mypy|pytest|ruff)_cache|\.next|\.tox)(/|$)"
    r"|^(build|dist|target|coverage)(/|$)"
    r"|[.-]lock(b|file|\.json|\.ya?ml|\.hcl|\.toml)?$|\.(log|pyc|tmp|swp|tsbuildinfo|min\.js|min\.css|js\.map)$"
    r"|(^|/)(go(\.work)?\.sum|npm-shrinkwrap\.json|package\.resolved|changelog(\.md|\.rst|\.txt)?|\.ds_store"
    r"|\.coverage)$"
)


def claim(scope: Scope, hook: Hook, task: TaskContext, writes: Sequence[str]) -> None:
    now, fresh = time.time(), []
    for path in claimable(scope, writes):
        held = file_claims.one(scope.journal, scope.project.id, path, hook.session)
        if held and held.task == task.id and now - held.at < RENEW_SECONDS and held.expires_at > now:
            continue
        if not os.path.isdir(os.path.join(scope.root, path)):
            who = scope.project.person, hook.client, machine.name(), scope.worktree.branch()
            fresh.append(Claim(path, hook.session, *who, task.id, task.title, now, now + QUIET_SECONDS))
    _save(scope, fresh)


def renew(scope: Scope, hook: Hook) -> None:
    """The session has shown life."""
    now = time.time()
    renewed = [
        held._replace(expires_at=expiry)
        for held in file_claims.of_session(scope.journal, scope.project.id, hook.session)
        if held.expires_at > held.at
        and (expiry := min(now + QUIET_SECONDS, held.at + LONGEST_SECONDS))
        > max(now, held.expires_at + RENEW_SECONDS)
    ]
    _save(scope, renewed)


def release(scope: Scope, hook: Hook) -> None:
    """A hook that is answered after this, or work that it left for later, claims nothing."""
    journal, project = scope.journal, scope.project.id
    with journal.transaction(durable=False):
        held = file_claims.of_session(journal, project, hook.session)
        _save(scope, [each._replace(expires_at=each.at) for each in held if each.expires_at > each.at])
        memory_sessions.set_ended(journal, project, hook.session, True)


def mirror(scope: ProjectScope, seen: Iterable[Claim]) -> None:
    file_claims.mirror(scope.journal, scope.project.id, seen)


def by_session(scope: ProjectScope) -> list[dict[str, Any]]:
    live = file_claims.live(scope.journal, scope.project.id, time.time())
    holders = Counter(each.path for each in live)
    sessions: dict[str, dict[str, Any]] = {}
    for each in live:
        about = {name: value for name, value in each._asdict().items() if name not in ("path", "expires_at")}
        about |= {"at": datetime.fromtimestamp(each.at, UTC), "files": [], "collisions": []}
        session = sessions.setdefault(each.session, about)
        session["files"].append(each.path)
        if holders[each.path] > 1:
            session["collisions"].append(each.path)
    return list(sessions.values())


def _save(scope: Scope, claims: list[Claim]) -> None:
    if claims:
        with scope.journal.transaction(durable=False):
            if memory_sessions.has_ended(scope.journal, scope.project.id, claims[0].session):
                return
            file_claims.save(scope.journal, scope.project.id, claims)
            outbox.send(
                scope.journal, scope.project.id, "file_claims.save", [each._asdict() for each in claims]
            )


def claimable(scope: Scope, writes: Sequence[str]) -> list[str]:
    if len(writes) > MAX_FILES:
        return []
    paths = (_in_project(os.path.join(scope.root, path), scope.worktree.common_dir) for path in writes)
    return [path for path in dict.fromkeys(paths) if path]


def is_exempt(path: str) -> bool:
    return bool(_EXEMPT.search(path.lower()))


@lru_cache(maxsize=4096)
def _in_project(path: str, common_dir: str) -> str | None:
    """The path from the root of whichever of the clone's worktrees holds it. None if it needs no claim."""
    tree = worktrees.containing(path)
    while tree and tree.common_dir != common_dir and "/modules/" in tree.git_dir:
        tree = worktrees.containing(os.path.dirname(tree.root))
    if not tree or tree.common_dir != common_dir:
        return None
    relative = os.path.realpath(path)[len(tree.root) + 1 :]
    return relative if relative.isprintable() and not is_exempt(relative) else None
