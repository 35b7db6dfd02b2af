"""Which paths a snapshot leaves out, and why."""

from __future__ import annotations

import os
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property

from controlplane.core import disposable, worktrees
from controlplane.core.git import Git
from controlplane.core.tasks import Mode
from controlplane.guard.policy.zones import Zone
from controlplane.store.journal.snapshots import FOLDER
from controlplane.store.scope import ProjectScope
from controlplane.vault import copies, limits
from controlplane.vault.snapshots import objects
from controlplane.vault.snapshots.versions import Gap, kind_of
from controlplane.vault.watch import Watch

IGNORED_FILES, IGNORED_BYTES = 2000, 100_000_000  # that one snapshot takes in from one ignored folder
LOG_BYTES = 1_000_000
SECONDS = 60
CACHE_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg", "conda-meta")


class Selection:
    """Made anew for each snapshot."""

    def __init__(self, scope: ProjectScope, root: str, seconds: float = SECONDS) -> None:
        self.root, self.limits = root, limits.cached(scope)
        self._home, self._watch, self._seconds = scope.home, Watch(scope, root), seconds
        self._ignored: dict[str, bool] = {}
        self._tracked: dict[str, list[str]] = {}
        self._repositories: dict[str, str] = {}
        self._taken_in: dict[str, tuple[int, int]] = {}

    @cached_property
    def room(self) -> float:
        free = self.limits.snapshot_total_bytes - sum(objects.packs(self._home).values())
        return min(free, copies.spare_bytes(self._home))

    @property
    def rules(self) -> str:
        """Changes when what was left out, or taken in, must be judged again."""
        sizes = self.limits.snapshot_file_bytes, self.limits.snapshot_ignored_bytes
        return ascii((sorted(zone.rule.pattern for zone in self._secrets), sizes))

    @cached_property
    def _secrets(self) -> list[Zone]:
        claims = [] if self.limits.no_access else self._watch.claims
        return [claim.zone for claim in claims if claim.zone.rule.mode == Mode.NO_ACCESS]

    def is_secret(self, path: str) -> bool:
        return any(zone.covers(path) for zone in self._secrets)

    def matters_if_ignored(self, path: str, found: os.stat_result) -> bool:
        name = path[len(self.root) :]
        is_large = found.st_size > self.limits.snapshot_ignored_bytes
        return kind_of(found) == FOLDER or is_large or disposable.looks_built(name)

    def ask(self, paths: Iterable[str]) -> None:
        """Learn which of these git ignores, with one question to each repository."""
        by_repository: dict[str, list[str]] = {}
        for path in (each for each in paths if each not in self._ignored):
            by_repository.setdefault(self.repository(path), []).append(path)
        for root, asked in by_repository.items():
            names = os.fsencode("".join(f".{path[len(root) :]}\0" for path in asked)) if root else b""
            question = ("check-ignore", "--no-index", "--stdin", "-z")
            matched = Git(root).run(*question, stdin=names, timeout=self._seconds).text if root else ""
            self._ignored |= dict.fromkeys(asked, False)
            for name in filter(None, matched.split("\0")):
                self._ignored[root + name[1:]] = not self.is_tracked(root + name[1:])

    def is_ignored(self, path: str, otherwise: bool) -> bool:
        return self._ignored.get(path, otherwise)

    def is_tracked(self, path: str) -> bool:
        """The file, or one in the folder."""
        root = self.repository(path)
        if root and root not in self._tracked:
            self._tracked[root] = sorted(
                Git(root).run("ls-files", "-z", timeout=self._seconds).text.split("\0")
            )
        names, name = self._tracked.get(root, []), path[len(root) + 1 :]
        places = (bisect_left(names, each) for each in (name, f"{name}/"))
        first, inside = ("".join(names[at : at + 1]) for at in places)
        return first == name or inside.startswith(f"{name}/")

    def gap(self, path: str, found: os.stat_result, ignored: bool) -> str:
        """Why the path is left out; empty if it is not."""
        name, is_folder = path[len(self.root) :], kind_of(found) == FOLDER
        if not name:
            return ""
        if ignored and not is_folder and name.endswith(".log") and found.st_size <= LOG_BYTES:
            name = os.path.dirname(name)  # a small log cannot be made again either
        is_marked = is_folder and any(os.path.lexists(f"{path}/{mark}") for mark in CACHE_MARKS)
        is_rebuilt = is_marked or disposable.is_rebuilt(name)
        if (is_rebuilt and (ignored or not self.is_tracked(path))) or (
            ignored and disposable.looks_built(name)
        ):
            return Gap.REBUILT
        if is_folder:
            inner = worktrees.at(path)
            is_apart = inner and (ignored or inner.git_dir != inner.common_dir)
            return Gap.CHECKOUT if is_apart or path == self._watch.own_folder else ""
        if self.is_secret(path):
            return Gap.NO_ACCESS
        most = self.limits.snapshot_ignored_bytes if ignored else self.limits.snapshot_file_bytes
        return Gap.LARGE if found.st_size > most else ""

    def admits(self, top: str, entries: list[os.DirEntry[str]]) -> bool:
        """Whether a folder with these entries still fits into the share of the ignored folder `top`."""
        count, size = self._taken_in.get(top, (0, 0))
        if (count := count + len(entries)) > IGNORED_FILES:
            return False
        sizes = (each.stat(follow_symlinks=False).st_size for each in entries)
        if (size := size + sum(n for n in sizes if n <= self.limits.snapshot_ignored_bytes)) > IGNORED_BYTES:
            return False
        self._taken_in[top] = count, size
        return True

    def repository(self, path: str) -> str:
        """The root of the one around the path; empty if there is none."""
        if (folder := os.path.dirname(path)) not in self._repositories:
            tree = worktrees.containing(folder)
            self._repositories[folder] = tree.root if tree else ""
        return self._repositories[folder]
