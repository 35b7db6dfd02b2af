"""Copying what a call is about to destroy, where no snapshot covers it."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from controlplane.analysis.effects import Action, Analysis, Effect
from controlplane.core import disposable, git, worktrees
from controlplane.core.paths import within
from controlplane.guard.policy.model import OFF, builtin_state
from controlplane.guard.verdict import hazards
from controlplane.guard.verdict.situation import Finding, Situation
from controlplane.store.journal import snapshots as stored
from controlplane.store.journal import turns
from controlplane.store.journal.snapshots import FOLDER, Tree
from controlplane.store.journal.turns import Change, Turn, What
from controlplane.store.scope import Scope
from controlplane.vault.coverage import size
from controlplane.vault.snapshots import objects, refs, taking, versions
from controlplane.vault.snapshots.selection import CACHE_MARKS, Selection
from controlplane.vault.snapshots.versions import kind_of

RULE = "no-copy"
ADVICE = "Move it aside instead, or name only the files that must go."
MAX_FILES = 20_000
SMALL_FILES, SMALL_BYTES = 1000, 20_000_000  # up to here, even what is probably worthless is copied
TEMPORARY = ("/tmp", "/var/tmp", "/var/folders", "/run", "/dev")
SYSTEM = ("/proc", "/sys")

Files = dict[str, os.stat_result]


class Occasion(NamedTuple):
    turn: Turn
    tree: Tree
    doomed: list[Effect]
    prunes: bool  # git would delete the commits that nothing refers to
    deadline: float


def is_news(scope: Scope, tree: Tree, path: str) -> bool:
    """Whether a fresh snapshot might cover the path."""
    if not tree.at or not within(path, tree.root) or "/.git/" in f"{path[len(tree.root) :]}/":
        return False
    while not (entry := stored.entry(scope.journal, tree.id, path)) and path != tree.root:
        path = os.path.dirname(path)
    return not (entry and entry.version.gap)


def keep(scope: Scope, situation: Situation, analysis: Analysis, occasion: Occasion) -> list[Finding]:
    keeper = _Keeper(scope, situation, analysis, occasion)
    if not keeper.selection.limits.snapshot_total_bytes:
        return []
    with objects.in_use(scope.home):
        keeper.run()
    state, place = builtin_state(RULE, situation.policy(scope.project.id), situation.personal), scope.root
    return [
        hazards.finding(situation, RULE, state, what, ADVICE)._replace(
            project=scope.project.id, root=place, path=path
        )
        for path, what in keeper.failed.items()
        if state != OFF
    ]


class _Keeper:
    def __init__(self, scope: Scope, situation: Situation, analysis: Analysis, occasion: Occasion) -> None:
        self.selection = Selection(scope, occasion.tree.root, seconds=1)
        self.failed: dict[str, str] = {}  # in words, by path
        self._scope, self._situation, self._analysis = scope, situation, analysis
        self._turn, self._tree, self._doomed, self._prunes, self._deadline = occasion
        self._writer = objects.Writer(scope.home, self._deadline - time.monotonic())
        self._has = {c.path for c in turns.kept(scope.journal, self._tree.id) if c.turn == self._turn.number}
        self._files: Files = {}
        self._bytes = 0

    def run(self) -> None:
        # What an unknown target may be is no guide where it could be anything in the worktree.
        root = self._tree.root
        doomed = [
            e
            for e in self._doomed
            if not e.unknown or (e.action == Action.DELETE and not within(root, e.path))
        ]
        targets = [(effect, path) for effect in doomed for path in self._uncovered(effect.path)]
        try:
            for effect, path in targets:
                self._consider(effect, path)
            self._store()
        except TimeoutError:
            for effect, path in targets:
                if not (path in self.failed or self._may_go(effect, path) or self._is_own(path)):
                    self._fail(effect, path, "could not be copied in time")
                    break
        except OSError:
            taking.tell_full(self._scope.home)

    def _uncovered(self, path: str) -> Iterator[str]:
        journal, tree = self._scope.journal, self._tree
        entry = stored.entry(journal, tree.id, path) if tree.at and not tree.is_pending else None
        if entry is None:
            yield path
            return
        for each in (entry, *stored.under(journal, tree.id, path)):
            if each.version.gap:
                yield each.path
            elif each.version.kind == FOLDER and os.path.lexists(f"{each.path}/.git"):
                yield f"{each.path}/.git"

    def _consider(self, effect: Effect, path: str) -> None:
        is_lock = "/.git/" in path and path.endswith(".lock")
        if is_lock or disposable.is_rebuilt(self._name(path)) or any(within(path, each) for each in SYSTEM):
            return
        files = self._gather(path, SMALL_FILES, SMALL_BYTES)
        if files is not None and self._is_scratch(path) and self._is_own(path):
            return
        if files is None or self._bytes > SMALL_BYTES or len(self._files) > SMALL_FILES:
            if self._may_go(effect, path) or self._is_own(path):
                return
            if (parts := _only_copy_in(path)) is not None:
                for part in parts:
                    self._consider(effect, part)
                return
        most = self.selection.limits.snapshot_copy_bytes
        files = files or self._gather(path, MAX_FILES, most)
        added = sum(found.st_size for found in (files or {}).values())
        if files is None or self._bytes + added > most or len(self._files) + len(files) > MAX_FILES:
            self._fail(effect, path, f"is too large to copy first (over {size(most)} or {MAX_FILES:,} files)")
        else:
            self._files |= files
            self._bytes += added

    def _gather(self, top: str, most_files: int, most_bytes: float) -> Files | None:
        """None if there is more than that."""
        files: Files = {}
        waiting = [top] if os.path.isdir(top) else versions.with_side_files(top)
        while waiting:
            path = waiting.pop()
            if time.monotonic() > self._deadline:
                raise TimeoutError
            with suppress(PermissionError, FileNotFoundError):
                if not (found := versions.look(path)) or self._is_passed_over(top, path):
                    continue
                if kind_of(found) == FOLDER:
                    waiting += [f"{path.rstrip('/')}/{name}" for name in os.listdir(path)]
                    linked = worktrees.at(path)  # without its folder in `.git`, it would be no worktree again
                    waiting += [linked.git_dir] if linked and linked.git_dir != linked.common_dir else []
                files[path] = found
                most_bytes -= found.st_size
            if len(files) > most_files or most_bytes < 0:
                return None
        return files

    def _is_passed_over(self, top: str, path: str) -> bool:
        if path in self._has or path in self._files or within(path, str(self._scope.home.path)):
            return True
        is_marked = any(os.path.lexists(f"{path}/{mark}") for mark in CACHE_MARKS)
        return is_marked or disposable.is_rebuilt(path[len(top) :]) or self.selection.is_secret(path)

    def _store(self) -> None:
        changes, number = [], self._turn.number
        if self._bytes > self.selection.room:
            raise OSError
        for path, found in self._files.items():
            if time.monotonic() > self._deadline:
                raise TimeoutError
            version = versions.copied(self._writer, path, found)
            # Until the call is over, `after` tells by its time whether the file was touched at all.
            changes.append(Change(number, What.KEPT, path, version, versions.uncopied(found)))
        if self._prunes:
            changes += self._commits()
        self._writer.flush()
        if changes:
            turns.add_changes(self._scope.journal, changes)

    def _commits(self) -> list[Change]:
        """All that no remote has, since the same call may first discard any of it."""
        root, left = self._tree.root, self._deadline - time.monotonic()
        tips = refs.tips(stored.refs(self._scope.journal, self._tree.id)) | refs.tips(
            refs.read(root, left) or {}
        )
        try:
            pack = refs.pack(root, tips, (), self._writer, self.selection.limits.snapshot_copy_bytes, left)
        except (refs.TooLargeError, TimeoutError):
            self.failed[root] = "This call would prune git's history, which is too large to copy first"
            return []
        return [Change(self._turn.number, What.COMMITS, "", pack, None)] if pack else []

    def _fail(self, effect: Effect, path: str, why: str) -> None:
        self.failed[path] = f"{self._situation.act(effect, path)}, which {why}"

    def _may_go(self, effect: Effect, path: str) -> bool:
        """Most of it stays, here or under another name, or it is not worth a refusal."""
        if effect.unknown or self._is_scratch(path):
            return True
        if any(within(path, kept) for kept in self._analysis.outlived):
            return True
        with suppress(TimeoutError):
            if "git " in effect.by and not effect.discards_work and self.selection.is_tracked(path):
                return True
            if not disposable.looks_built(self._name(path)):
                return disposable.is_rebuilt(self._name(path))
            self.selection.ask([path])
        return self.selection.is_ignored(path, False) or (path.endswith(".log") and os.path.isfile(path))

    def _name(self, path: str) -> str:
        """From the repository or the home, since what those are called says nothing of the path."""
        tree, home = worktrees.containing(os.path.dirname(path)), self._situation.user_home
        return path[len(tree.root) :] if tree else path[len(home) :] if within(path, home) else path

    def _is_scratch(self, path: str) -> bool:
        """A home or a repository is not, wherever it lies, and nor is the folder that holds this one."""
        named = self._situation.hook.env.get("TMPDIR") or "/tmp"
        folders = [os.path.realpath(each) for each in (*TEMPORARY, named)]
        ours = [self._situation.user_home, os.path.dirname(self._tree.root)]
        if any(within(path, each) or within(each, path) for each in ours if each not in folders):
            return False
        return any(within(path, each) for each in folders) and not worktrees.containing(path)

    @cached_property
    def _spans(self) -> list[tuple[float, float]]:
        return turns.spans(self._scope.journal, self._turn.session)

    def _is_own(self, top: str) -> bool:
        """It came to be during one of the session's calls, and nothing older has been moved into it."""

        def is_ours(moment: float) -> bool:
            return any(began - versions.TICK <= moment <= ended for began, ended in self._spans)

        with suppress(OSError):
            found = os.lstat(top)
            if not is_ours(found.st_ctime):
                return False
            is_small = kind_of(found) != FOLDER and found.st_size <= SMALL_BYTES
            if not is_ours(found.st_mtime if is_small else _born(top, found)):
                return False
            inside = (f"{folder}/{name}" for folder, _, names in os.walk(top) for name in names)
            sample = (path for path, _ in zip(inside, range(MAX_FILES), strict=False))
            return all(is_ours(os.lstat(path).st_ctime) for path in sample)
        return False


def _born(path: str, found: os.stat_result) -> float:
    """Python has no call for it on Linux. Where the filesystem does not say, the last write stands in."""
    with suppress(OSError, ValueError, subprocess.TimeoutExpired):
        asked = ["stat", "-c", "%.9W", "--", path]
        if not (born := getattr(found, "st_birthtime", 0)):
            born = subprocess.run(
                asked, capture_output=True, env={**os.environ, "LC_ALL": "C"}, timeout=0.3
            ).stdout
        return float(born) or found.st_mtime
    return found.st_mtime


def _only_copy_in(root: str) -> list[str] | None:
    """What is uncommitted in a worktree whose commits are all kept elsewhere. None for other folders."""
    if not (tree := worktrees.at(root)):
        return None
    question = ("rev-list", "-1", "--all", "--not", "--remotes", "--tags")
    if tree.git_dir == tree.common_dir and git.ask(root, *question, timeout=0.5) != "":
        return None
    status = git.uncommitted(root, 1)
    return None if status is None else [f"{root}/{name}" for name in status]
