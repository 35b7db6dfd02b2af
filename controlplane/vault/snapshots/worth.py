"""Whether what a call destroys is worth a refusal, if it cannot be copied."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from controlplane.analysis.effects import Action, Analysis, Effect
from controlplane.core import disposable, git, worktrees
from controlplane.core.paths import within
from controlplane.guard.verdict.situation import Situation
from controlplane.store.journal import turns
from controlplane.store.journal.snapshots import FOLDER
from controlplane.vault import calls
from controlplane.vault.snapshots import versions
from controlplane.vault.snapshots.selection import Selection
from controlplane.vault.snapshots.versions import kind_of

MAX_FILES = 20_000
SMALL_FILES, SMALL_BYTES = 1000, 20_000_000  # up to here, even what is probably worthless is copied
TEMPORARY = ("/tmp", "/var/tmp", "/var/folders", "/run", "/dev")

# These remove a file only once they have put its content elsewhere.
_STOWING = re.compile(r"\b(g?(un)?zip|b(un)?zip2|(un)?(xz|zstd|lzma|pigz)|lz4|brotli|git stash( \w+)?)$")
_SPARE = re.compile(
    r"/(\.?te?mp|caches?|logs|\.Trash|share/Trash)(/|$)", re.I
)  # in a home, where git has no say
_OUTPUT = re.compile(r"(\.log([.-][\d-]+)?(\.gz)?|\.hprof|\.heapsnapshot|\.out|/core(\.\d+)?)$")


class Worth:
    """`paths` are all that the call destroys, so that git is asked about them at once."""

    def __init__(
        self, situation: Situation, analysis: Analysis, selection: Selection, paths: Iterable[str]
    ) -> None:
        self._situation, self._outlived, self._selection = situation, analysis.outlived, selection
        self._unasked, self._is_git_slow = set(paths), False

    def may_go(self, effect: Effect, path: str) -> bool:
        """Most of it stays, here or under another name, or a program makes it again."""
        name = self.name(path)
        if effect.unknown or disposable.is_rebuilt(name) or self.is_scratch(path):
            return True
        if any(each in self._outlived for each in _up_from(path)):
            return True
        if effect.action == Action.DELETE and _STOWING.search(effect.by):
            return True
        if _OUTPUT.search(path) and os.path.isfile(path):
            return True
        if not self._selection.repository(path):
            return within(path, self._situation.user_home) and bool(_SPARE.search(name))
        with suppress(TimeoutError):
            if "git " in effect.by and not effect.discards_work and self._selection.is_tracked(path):
                return True
        return disposable.looks_built(name) and self._is_ignored(path)

    def name(self, path: str) -> str:
        """From the repository or the home, since what those are called says nothing of the path."""
        root, home = self._selection.repository(path), self._situation.user_home
        return path[len(root) :] if root else path[len(home) :] if within(path, home) else path

    def is_scratch(self, path: str) -> bool:
        """A home or a repository is not, wherever it lies, and nor is the folder that holds this one."""
        ours = [self._situation.user_home, os.path.dirname(self._selection.root)]
        if any(within(path, each) or within(each, path) for each in ours if each not in self._temporary):
            return False
        is_inside = any(within(path, each) for each in self._temporary)
        return is_inside and not self._selection.repository(path) and not worktrees.at(path)

    @cached_property
    def _temporary(self) -> list[str]:
        named = self._situation.hook.env.get("TMPDIR") or "/tmp"
        return [os.path.realpath(each) for each in (*TEMPORARY, named)]

    def _is_ignored(self, path: str) -> bool:
        """If git is too slow to say, the name must do."""
        asked, self._unasked = {path, *self._unasked}, set()
        try:
            if not self._is_git_slow:
                self._selection.ask(each for each in asked if disposable.looks_built(self.name(each)))
        except TimeoutError:
            self._is_git_slow = True
        return self._selection.is_ignored(path, True)

    @cached_property
    def _spans(self) -> list[tuple[float, float]]:
        return turns.spans(self._situation.journal, calls.who(self._situation.hook)[0])

    def is_own(self, top: str) -> bool:
        """It came to be during one of the session's calls, and nothing older has been moved into it."""

        def is_ours(moment: float) -> bool:
            return any(began - versions.TICK <= moment <= ended for began, ended in self._spans)

        with suppress(OSError):
            found = os.lstat(top)
            if not is_ours(found.st_ctime):
                return False
            is_small = kind_of(found) != FOLDER and found.st_size <= SMALL_BYTES
            born = {} if is_small else versions.births([top], 0.3)
            if not is_ours(born.get(top, found.st_mtime)):
                return False
            inside = (f"{folder}/{name}" for folder, _, names in os.walk(top) for name in names)
            sample = (path for path, _ in zip(inside, range(MAX_FILES), strict=False))
            return all(is_ours(os.lstat(path).st_ctime) for path in sample)
        return False


def _up_from(path: str) -> Iterable[str]:
    while path != "/":
        yield path
        path = os.path.dirname(path)


def only_copy_in(root: str) -> list[str] | None:
    """What is uncommitted in a worktree whose commits are all kept elsewhere. None for other folders."""
    if not (tree := worktrees.at(root)):
        return None
    question = ("rev-list", "-1", "--all", "--not", "--remotes", "--tags")
    if tree.git_dir == tree.common_dir and git.ask(root, *question, timeout=0.5) != "":
        return None
    status = git.uncommitted(root, 1)
    return None if status is None else [f"{root}/{name}" for name in status]
