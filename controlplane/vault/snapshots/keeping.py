"""Copying what a call is about to destroy, where no snapshot covers it."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from controlplane.analysis.effects import Action, Analysis, Effect
from controlplane.core import disposable, worktrees
from controlplane.core.paths import within
from controlplane.guard.policy.model import OFF, builtin_state
from controlplane.guard.verdict import hazards
from controlplane.guard.verdict.situation import Finding, Situation
from controlplane.store.journal import snapshots as stored
from controlplane.store.journal import turns
from controlplane.store.journal.snapshots import FOLDER, Tree
from controlplane.store.journal.turns import Change, What
from controlplane.store.scope import Scope
from controlplane.vault.coverage import size
from controlplane.vault.snapshots import objects, refs, taking, unlisted, versions
from controlplane.vault.snapshots.selection import CACHE_MARKS, Selection
from controlplane.vault.snapshots.versions import kind_of
from controlplane.vault.snapshots.worth import MAX_FILES, SMALL_BYTES, SMALL_FILES, Worth, only_copy_in
from controlplane.vault.watch import BY_PRODUCT

RULE = "no-copy"
ADVICE = "Move it aside instead, or name only the files that must go."
MAX_NAMED = 3
TINY_FILES, TINY_BYTES = 50, 500_000
SYSTEM = ("/proc", "/sys")

Files = dict[str, os.stat_result]


class Occasion(NamedTuple):
    turn: int | None  # None if the call is only being explained, so that nothing is stored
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
        self._has = {c.path for c in turns.kept(scope.journal, self._tree.id) if c.turn == self._turn}
        self._files: Files = {}
        self._bytes = 0
        self._rebuilt: list[str] = []  # by their names
        # What an unknown target may be is no guide where it could be anything in the worktree.
        root = self._tree.root
        self._targets = [
            (effect, path)
            for effect in self._doomed
            if not effect.unknown or (effect.action == Action.DELETE and not within(root, effect.path))
            for path in self._uncovered(effect.path)
        ]
        self._worth = Worth(situation, analysis, self.selection, (path for _, path in self._targets))

    def run(self) -> None:
        try:
            for effect, top in self._targets:
                for path in self._picked(effect, top):
                    self._consider(effect, path)
            if self._turn is not None:
                self._add_tiny()
                self._store(self._turn)
        except TimeoutError:
            for effect, path in self._targets:
                if not (path in self.failed or self._worth.may_go(effect, path) or self._worth.is_own(path)):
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
        for each in (entry, *stored.under(journal, tree.id, path, uncopied=True)):
            if each.version.gap:
                yield each.path
            elif each.version.kind == FOLDER and os.path.lexists(f"{each.path}/.git"):
                yield f"{each.path}/.git"

    def _picked(self, effect: Effect, top: str) -> Iterable[str]:
        if effect.unknown or effect.name == "*":
            return [top]
        return [] if self._worth.may_go(effect, top) else unlisted.matches(effect, top, self._deadline)

    def _consider(self, effect: Effect, path: str) -> None:
        if ("/.git/" in path and path.endswith(".lock")) or any(within(path, each) for each in SYSTEM):
            return
        if disposable.is_rebuilt(self._worth.name(path)):
            self._rebuilt.append(path)
            return
        is_spent = self._bytes > SMALL_BYTES or max(len(self._files), len(self._targets)) > SMALL_FILES
        files = None if is_spent else self._gather(path, SMALL_FILES, SMALL_BYTES)
        if files is not None and self._worth.is_scratch(path) and self._worth.is_own(path):
            return
        if files is None:
            if self._worth.may_go(effect, path) or self._worth.is_own(path):
                return
            if (parts := only_copy_in(path)) is not None:
                for part in parts:
                    self._consider(effect, part)
                return
        # On a full disk a small deletion goes without its copy, or no work could be done.
        most = min(self.selection.limits.snapshot_copy_bytes, max(self.selection.room, 2 * SMALL_BYTES))
        files = files or self._gather(path, MAX_FILES, most)
        added = sum(found.st_size for found in (files or {}).values())
        if files is None or self._bytes + added > most or len(self._files) + len(files) > MAX_FILES:
            self._fail(effect, path, f"is too large to copy first (over {size(most)} or {MAX_FILES:,} files)")
        else:
            self._files |= files
            self._bytes += added

    def _add_tiny(self) -> None:
        """A name can mislead, and real dependencies are never this small."""
        files: Files = {}
        for path in (each for each in self._rebuilt if not BY_PRODUCT.search(each)):
            left = TINY_BYTES - sum(found.st_size for found in files.values())
            if (more := self._gather(path, TINY_FILES - len(files), left)) is None:
                return
            files |= more
        self._files |= files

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
        if disposable.is_rebuilt(path[len(top) :]):
            self._rebuilt.append(path)
            return True
        return any(os.path.lexists(f"{path}/{mark}") for mark in CACHE_MARKS) or self.selection.is_secret(
            path
        )

    def _store(self, number: int) -> None:
        changes = []
        if self._bytes > self.selection.room:
            raise OSError
        for path, found in self._files.items():
            if time.monotonic() > self._deadline:
                raise TimeoutError
            version = versions.copied(self._writer, path, found)
            # Until the call is over, `after` tells by its time whether the file was touched at all.
            changes.append(Change(number, What.KEPT, path, version, versions.uncopied(found)))
        if self._prunes:
            changes += self._commits(number)
        self._writer.flush()
        if changes:
            turns.add_changes(self._scope.journal, changes)

    def _commits(self, number: int) -> list[Change]:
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
        return [Change(number, What.COMMITS, "", pack, None)] if pack else []

    def _fail(self, effect: Effect, path: str, why: str) -> None:
        if len(self.failed) < MAX_NAMED:
            self.failed[path] = f"{self._situation.act(effect, path)}, which {why}"
