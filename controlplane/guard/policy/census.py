"""Where the files of a name are, for rules such as `*.pem` that hold in every folder.

The worker remembers each folder's names, and lists a folder again only when its time of change is new.
"""

from __future__ import annotations

import math
import os
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from controlplane.core.paths import within
from controlplane.guard.policy import patterns

TRUSTED_SECONDS = 300  # after that, a verdict checks every folder itself
SETTLED_NS = 100_000_000  # a folder that changed more lately may change again within one tick of its clock
KEPT_SECONDS = 3600
STEP_SECONDS = 0.005
REST = 30  # times as long as a round of checks took
MAX_FOLDERS = 300_000
MAX_GLOBS = 200


class _Folder(NamedTuple):
    changed: int
    folders: tuple[str, ...]
    names: str  # of all in it, parted by slashes: a tenth of the memory of a list


class Census:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._folders: dict[str, _Folder] = {}
        self._found: dict[tuple[str, bool], dict[str, list[str]]] = {}  # for each glob, names by folder
        self._complete: dict[str, float] = {}  # when the last whole check of a tree began
        self._urgent: set[str] = set()
        self._kept: dict[str, float] = {}  # the trees that the worker keeps current, and when each was needed
        self._is_stirred = False
        self._round: Iterator[bool] | None = None
        self._rests_until = 0.0

    def named(self, root: str, glob: str, ignore_case: bool) -> list[str]:
        """The files and folders under a root whose names match, as of the last check."""
        key = glob, ignore_case
        with self._lock:
            if key not in self._found:
                if len(self._found) >= MAX_GLOBS:
                    self._found.clear()
                self._found[key] = {}
                for path, folder in self._folders.items():
                    self._match(key, path, folder)
            found = [(path, names) for path, names in self._found[key].items() if within(path, root)]
        return [os.path.join(path, name) for path, names in sorted(found) for name in names]

    def keep_current(self, root: str) -> None:
        self._kept[root], self._is_stirred = time.monotonic(), True

    def touch(self, paths: Iterable[str]) -> None:
        """A call has run. The folders that it is known to have written in are the first to be checked."""
        with self._lock:
            self._is_stirred = True
            tops = (top for path in paths for top in _upwards(path)) if self._folders else ()
            self._urgent.update(top for top in tops if top in self._folders)

    def check(self, root: str) -> Iterator[bool]:
        """Brings a tree up to date, shallow folders first.

        After each folder it yields whether the others were checked lately enough to be trusted.
        """
        began, pending = time.monotonic(), deque([root])
        with self._lock:
            if len(self._folders) > MAX_FOLDERS:
                for known in (self._complete, self._found, self._folders, self._kept):
                    known.clear()
            lately = (self._complete.get(top, -math.inf) > began - TRUSTED_SECONDS for top in _upwards(root))
            is_trusted = root in self._folders and any(lately)
            urgent = [path for path in self._urgent if within(path, root)]
            self._urgent.difference_update(urgent)
        try:
            while urgent or pending:
                is_urgent = bool(urgent)
                path = urgent.pop() if urgent else pending.popleft()
                inner = [f"{path.rstrip('/')}/{name}" for name in self._check(path)]
                urgent += [each for each in inner if each not in self._folders] if is_trusted else []
                pending += [] if is_urgent else inner
                yield is_trusted and not urgent
        finally:
            with self._lock:
                self._urgent.update(urgent)
        self._complete[root] = began

    def work(self) -> bool:
        """A moment's work on the large trees, if anything has happened. Returns whether there is more."""
        began = time.monotonic()
        if self._round is None and self._is_stirred and began >= self._rests_until:
            kept = [root for root, at in list(self._kept.items()) if began - at < KEPT_SECONDS]
            tops = [root for root in kept if not any(within(root, top) for top in kept if top != root)]
            self._round, self._is_stirred = chain.from_iterable(map(self.check, tops)), False
        if self._round is None:
            return False
        if not any(time.monotonic() > began + STEP_SECONDS for _ in self._round):
            self._round = None
        self._rests_until = max(self._rests_until, began) + (time.monotonic() - began) * REST
        return self._round is not None

    def _check(self, path: str) -> tuple[str, ...]:
        old = self._folders.get(path)
        try:
            changed = os.stat(path).st_ctime_ns  # unlike the time of modification, no program can set it
            if old and old.changed == changed:
                return old.folders
            with os.scandir(path) as found:
                entries = [entry for entry in found if entry.name != ".git"]
        except (OSError, ValueError):
            changed, entries = 0, []
        folders = tuple(entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
        changed = changed if time.time_ns() - changed > SETTLED_NS else 0
        new = _Folder(changed, folders, "/".join([entry.name for entry in entries]))
        with self._lock:
            for name in set(old.folders) - set(folders) if old else ():
                self._forget(os.path.join(path, name))
            self._folders[path] = new
            for key in self._found:
                self._match(key, path, new)
        return folders

    def _match(self, key: tuple[str, bool], path: str, folder: _Folder) -> None:
        if names := folder.names and list(filter(patterns.matcher(*key), folder.names.split("/"))):
            self._found[key][path] = names
        else:
            self._found[key].pop(path, None)

    def _forget(self, path: str) -> None:
        self._complete.pop(path, None)
        for found in self._found.values():
            found.pop(path, None)
        if folder := self._folders.pop(path, None):
            for name in folder.folders:
                self._forget(os.path.join(path, name))


def _upwards(path: str) -> Iterator[str]:
    yield path
    while path != "/" and path:
        path = path.rpartition("/")[0] or "/"
        yield path


CENSUS = Census()
