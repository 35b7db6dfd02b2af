"""Rules laid over the filesystem: which real paths each one covers."""

from __future__ import annotations

import os
import time
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from controlplane.core.files import stamp
from controlplane.core.paths import within
from controlplane.guard.policy import patterns
from controlplane.guard.policy.model import PathRule
from controlplane.guard.policy.patterns import ANY_FOLDERS

MAX_LINK_SCAN = 1000  # entries of one folder that are searched for symlinks
MAX_KEPT = 512
FREE_ENTRIES = 2000  # are read however late it is, so that one slow search does not blind the quick ones

# How far a path has got through a pattern's globs: the positions that its next name may match.
States = frozenset[int]


class TooManyFilesError(Exception):
    """A search ran out of time."""


class Listings:
    """Folders' entries, read only as far as they are wanted, until a deadline."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._deadline: float | None = None
        self._read = 0

    def deadline(self) -> float:
        """The time runs from the first use."""
        self._deadline = self._deadline or time.monotonic() + self._seconds
        return self._deadline

    def of(self, folder: str) -> Iterable[tuple[str, bool]]:
        with suppress(OSError, ValueError), os.scandir(folder) as found:
            for entry in found:
                self._read += 1
                if self._read > FREE_ENTRIES and time.monotonic() > self.deadline():
                    raise TooManyFilesError
                yield entry.name, entry.is_dir(follow_symlinks=False)


def entries(folder: str) -> list[tuple[str, bool]]:
    """Each name, and whether it is a folder. A symlink is not one."""
    try:
        with os.scandir(folder) as found:
            return [(entry.name, entry.is_dir(follow_symlinks=False)) for entry in found]
    except (OSError, ValueError):
        return []


class Zone:
    """One rule at one place: `globs`, matched from the folder or file `base`."""

    __slots__ = ("_key", "base", "exceptions", "folders_only", "globs", "ignore_case", "root", "rule")

    def __init__(self, rule: PathRule, root: str, base: str, globs: tuple[str, ...], folders_only: bool):
        self.rule = rule
        self.root = root  # the worktree; empty for a rule on an absolute or ~ path
        self.base = base
        self.globs = globs
        self.folders_only = folders_only
        self.ignore_case = ignores_case(base)
        self.exceptions: list[Zone] = []
        self._key = self._folded(base)

    def covers(self, path: str) -> bool:
        """Whether the path, which need not exist, is sacred under this rule."""
        if not within(self._folded(path), self._key):
            return False
        return self._follow(path) is None and not self._excepted(path)

    def files(self, under: str = "/", listings: Listings | None = None) -> Iterator[str]:
        """The sacred files and symlinks at or under a path, shallow ones first.

        Only folders that the pattern can reach are read.
        """
        if (start := self.start(under)) is None:
            return
        if os.path.islink(start) or not os.path.isdir(start):
            if os.path.lexists(start) and self.covers(start):
                yield start
            return
        waiting = deque([(start, self._follow(start))])
        while waiting:
            folder, states = waiting.popleft()
            if (states is not None and not states) or any(e.covers_all(folder) for e in self.exceptions):
                continue
            prefix = folder.rstrip("/")
            for name, is_folder in listings.of(folder) if listings else entries(folder):
                after = states and self._step(states, name, is_folder)
                if is_folder and name != ".git":
                    waiting.append((f"{prefix}/{name}", after))
                elif not is_folder and after is None and not self._excepted(f"{prefix}/{name}"):
                    yield f"{prefix}/{name}"

    def start(self, under: str) -> str | None:
        """The deepest path around all of the zone that is at or under a path. None if they do not meet."""
        key = self._folded(under)
        start = self.base if within(self._key, key) else under if within(key, self._key) else None
        return None if start is None or any(e.covers_all(start) for e in self.exceptions) else start

    def covers_all(self, folder: str) -> bool:
        """Whether the pattern matches whatever is in a folder."""
        if not within(self._folded(folder), self._key):
            return False
        states = self._follow(folder)
        takes_any = self.globs[-1:] == ("*",) and not self.folders_only
        return states is None or (takes_any and len(self.globs) - 1 in states)

    def telling_name(self, folder: str) -> str:
        """Where only a search of every folder would do: a glob that one name in each sacred path matches."""
        states = self._follow(folder)
        if not states or self.covers_all(folder) or ANY_FOLDERS not in self.globs[min(states) :]:
            return ""
        return next((glob for glob in reversed(self.globs[max(states) :]) if glob.strip("*")), "")

    def is_reached_through(self, path: str) -> bool:
        return within(self._key, self._folded(path))

    def _excepted(self, path: str) -> bool:
        return bool(self.exceptions) and any(exception.covers(path) for exception in self.exceptions)

    def _folded(self, path: str) -> str:
        return unicodedata.normalize("NFC", path).lower() if self.ignore_case else path

    def _follow(self, path: str) -> States | None:
        """The states at a path within `base`; None once it has matched."""
        names = path.rstrip("/").split("/")[self.base.rstrip("/").count("/") + 1 :]
        if not self.globs:
            return frozenset() if self.folders_only and not names and os.path.isfile(path) else None
        states: States | None = _closure(self.globs, frozenset({0}))
        for depth, name in enumerate(names, 1):
            if not states:
                break
            is_folder = depth < len(names) or (self.folders_only and os.path.isdir(path))
            states = self._step(states, name, is_folder)
        return states

    def _step(self, states: States, name: str, is_folder: bool) -> States | None:
        reached = []
        for position in states:
            glob = self.globs[position]
            if glob == ANY_FOLDERS:
                reached.append(position)
            elif patterns.matcher(glob, self.ignore_case)(name):
                if position + 1 < len(self.globs):
                    reached.append(position + 1)
                elif is_folder or not self.folders_only:
                    return None
        return _closure(self.globs, frozenset(reached))


@lru_cache(maxsize=4096)
def _closure(globs: tuple[str, ...], states: States) -> States:
    """`**` may also stand for no folder at all."""
    found = set(states)
    for position, glob in enumerate(globs):
        if position in found and glob == ANY_FOLDERS:
            found.add(position + 1)
    return frozenset(found)


def ignores_case(path: str) -> bool:
    """Whether the filesystem at a path takes two spellings for one name."""
    while path != "/":
        folder, name = os.path.split(path)
        if name != name.swapcase() and os.path.lexists(path):
            other = os.path.join(folder, name.swapcase())
            return os.path.lexists(other) and os.path.samestat(os.lstat(path), os.lstat(other))
        path = folder
    return False


_laid: dict[object, tuple[list[Zone], dict[str, object]]] = {}


def lay(rules: tuple[PathRule, ...], roots: Sequence[str], user_home: str) -> list[Zone]:
    """The zones of a list of rules in these worktrees. They are kept until a folder on their way changes."""
    if not rules:
        return []
    key = (rules, tuple(roots), user_home)
    kept = _laid.get(key)
    if kept is None or any(stamp(folder) != was for folder, was in kept[1].items()):
        if len(_laid) > MAX_KEPT:
            _laid.clear()
        watched: dict[str, object] = {}
        kept = _laid[key] = _lay(rules, roots, user_home, watched), watched
    return kept[0]


def _lay(
    rules: tuple[PathRule, ...], roots: Sequence[str], user_home: str, watched: dict[str, object]
) -> list[Zone]:
    zones: list[Zone] = []
    for rule in rules:
        start = patterns.parse(rule.pattern).start
        places = [(root, root) for root in roots]
        if start != "root":
            places = [("", os.path.realpath(user_home) if start == "home" else "/")]
        made = [zone for root, top in places for zone in _spellings(rule, root, top, watched)]
        if rule.is_exception:
            for earlier in zones:
                earlier.exceptions += made
        else:
            zones += made
    return zones


def _spellings(rule: PathRule, root: str, top: str, watched: dict[str, object]) -> Iterator[Zone]:
    """Effects come with symlinks resolved, so a rule must also hold where its symlinks lead."""
    pattern = patterns.parse(rule.pattern)
    real = top
    for depth, name in enumerate(pattern.literal):
        watched.setdefault(real, stamp(real))
        real = os.path.join(real, name)
        if os.path.islink(real):
            rest = pattern.literal[depth + 1 :]
            yield Zone(rule, root, os.path.join(real, *rest), pattern.globs, pattern.folders_only)
            real = os.path.realpath(real)
    zone = Zone(rule, root, real, pattern.globs, pattern.folders_only)
    yield zone
    for link in _links(real, watched.setdefault(real, stamp(real))):
        if zone.covers(link):
            yield Zone(rule, root, os.path.realpath(link), (), False)


@lru_cache(maxsize=MAX_KEPT)
def _links(folder: str, _stamp: object) -> tuple[str, ...]:
    """The symlinks directly in a folder, but for those that lead back above it or to a device."""
    with suppress(OSError), os.scandir(folder) as found:
        links = [entry.path for entry in islice(found, MAX_LINK_SCAN) if entry.is_symlink()]
        targets = {link: os.path.realpath(link) for link in links}
        return tuple(link for link, to in targets.items() if not (within(folder, to) or within(to, "/dev")))
    return ()
