"""One worktree under watch: its rules, and a quick look at the files that hooks keep an eye on."""

from __future__ import annotations

import os
import re
import stat
import time
import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from controlplane.core.paths import within
from controlplane.core.tasks import Mode, TaskContext, TaskRule
from controlplane.guard import watched
from controlplane.guard.policy import compiled
from controlplane.guard.policy.model import PERSONAL
from controlplane.guard.verdict.sacred import Claim
from controlplane.store.journal import vault as stored
from controlplane.store.scope import ProjectScope
from controlplane.vault import databases, limits

NEAR_FILES = 100
NEAR_FOLDERS = 30
OPEN_SECONDS = 6 * 3600  # after this, a call that has not ended is taken never to have run
RESTORING = ".controlplane-restoring"  # a file that `undo` is writing, beside its place
# Merely importing, testing, opening or browsing sacred files rewrites these.
BY_PRODUCT = re.compile(
    r"/(__pycache__|\.(pytest|mypy|ruff)_cache)(/|$)|/(\.DS_Store|\.[^/]+\.sw[op]|[^/]+\.\w+-shm)$"
    rf"|/{re.escape(RESTORING)}$"
)


class Watch:
    """Made anew for each hook and each sweep. It is `patient` where no hook waits for it."""

    def __init__(self, scope: ProjectScope, root: str, *, patient: bool = False) -> None:
        self.scope, self.root, self.patient = scope, root, patient
        self.home, self.journal = scope.home, scope.journal
        self.tree = stored.tree(scope.journal, root)

    @cached_property
    def typed(self) -> dict[str, Any]:
        return stored.typed_rules(self.journal, self.tree.id)

    @cached_property
    def rules(self) -> str:
        """Changes when other files are to be copied. Empty if none are."""
        policies = (compiled.load(self.home, owner) for owner in (self.scope.project.id, PERSONAL))
        rules = [(rule.pattern, str(rule.mode)) for policy in policies for rule in policy.paths]
        has_secrets = "no-access" in ascii((rules, self.typed))
        facts = (rules, self.typed, has_secrets and limits.cached(self.scope).no_access)
        return str(zlib.crc32(ascii(facts).encode())) if rules or self.typed else ""

    @cached_property
    def claims(self) -> list[Claim]:
        """With the rules that were typed for any task here."""
        return self.claims_with([rule for rules in self.typed.values() for rule in rules])

    @cached_property
    def own_folder(self) -> str:
        return os.path.realpath(self.home.path)

    def claims_with(self, typed: Iterable[Sequence[Any]]) -> list[Claim]:
        rules = tuple(TaskRule(pattern, Mode(mode), "", outside) for pattern, mode, outside in typed)
        return watched.claims(self.home, self.scope.project.id, self.root, TaskContext(rules=rules))

    def learn(self, task: TaskContext) -> None:
        typed = typed_in(task)
        if self.typed.get(task.id, []) != typed:
            stored.keep_typed_rules(self.journal, self.tree.id, task.id, typed, time.time())
            del self.typed

    def covering(self, path: str) -> list[Claim]:
        if within(path, self.own_folder) or BY_PRODUCT.search(path):
            return []
        paths = list(filter(None, (path, databases.database_of(path))))
        return [claim for claim in self.claims if any(map(claim.zone.covers, paths))]

    def leads_to_sacred(self, folder: str) -> bool:
        return any(claim.zone.is_reached_through(folder) for claim in self.claims)

    def stirred(self) -> list[str]:
        """The near files and folders that are not as they were last seen."""
        near = stored.near_stamps(self.journal, self.tree.id)
        return [os.fsdecode(path) for path, was in near if stamp_at(path) != was]


def typed_in(task: TaskContext) -> list[list[Any]]:
    return [[rule.pattern, str(rule.mode), rule.outside] for rule in task.rules]


def stamp_of(found: os.stat_result) -> str:
    """No program can set the last of these, so a change that keeps size and time still shows."""
    return f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"


def stamp_at(path: str | bytes) -> str:
    try:
        return stamp_of(os.lstat(path))
    except OSError:
        return ""


def kind_of(found: os.stat_result) -> str:
    """Empty for a device, pipe or socket."""
    kinds = {stat.S_IFREG: stored.FILE, stat.S_IFLNK: stored.LINK, stat.S_IFDIR: stored.FOLDER}
    return kinds.get(stat.S_IFMT(found.st_mode), "")
