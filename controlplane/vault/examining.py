"""Comparing files with what was last seen of them, and copying the new versions."""

from __future__ import annotations

import errno
import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from controlplane.core import faults
from controlplane.core.tasks import Mode
from controlplane.store.journal import vault as stored
from controlplane.store.journal.database import MemoryJournal
from controlplane.store.journal.vault import FOLDER, Entry
from controlplane.vault import copies, databases, limits
from controlplane.vault.watch import Watch, kind_of, stamp_of

TICK_SECONDS = 0.02  # two changes within this may get the same file times
WHOLE_SECOND_TICK = 2
MAX_LISTED = 5000  # a larger folder is left to the sweep
SMALL_BYTES = 1_000_000
RESTLESS = 2
RECOPY_SECONDS = 60  # for a large file that keeps changing


class Gap(StrEnum):
    WAITING = "waiting"
    TOO_LARGE = "too-large"
    VAULT_FULL = "vault-full"
    DISK_FULL = "disk-full"
    NO_ACCESS = "no-access"
    UNREADABLE = "unreadable"


class Sighting(NamedTuple):
    path: str
    old: Entry | None
    new: Entry | None  # None if it is gone, or no longer sacred
    differs: bool  # in content, mode or kind
    at: float  # when it changed, as far as the filesystem tells
    fresh: bool  # it changed since the last hook looked


class Examiner:
    """Good for one batch. `attribution.settle` stores what it saw."""

    def __init__(self, watch: Watch, seconds: float) -> None:
        self.watch = watch
        self.seen: dict[str, Sighting] = {}
        self.copied: dict[str, int] = {}
        self.skipped: list[str] = []
        self._deadline = time.monotonic() + seconds
        self._added = 0
        self._real: dict[str, bool] = {}

    @property
    def late(self) -> bool:
        return time.monotonic() > self._deadline

    @cached_property
    def limits(self) -> limits.Limits:
        return limits.cached(self.watch.scope)

    @cached_property
    def _room(self) -> tuple[float, float]:
        """In the vault, and on its disk."""
        journal = self.watch.journal
        on_disk = -1 if isinstance(journal, MemoryJournal) else copies.spare_bytes(self.watch.home)
        return self.limits.total_bytes - stored.total(journal), on_disk

    def look(self, paths: Iterable[str]) -> None:
        """At near paths and, where a folder has changed, at what came into it or left it."""
        waiting = [(path, True) for path in paths]
        for path, fresh in waiting:
            if self.late:
                self.skipped.append(path)
                continue
            sighting = None if path in self.seen else self.examine(path, fresh=fresh)
            if sighting and any(each and each.kind == FOLDER for each in (sighting.old, sighting.new)):
                waiting += self._moves_in(sighting)

    def examine(self, path: str, *, fresh: bool = False) -> Sighting | None:
        """A database is examined together with its side files."""
        watch, database = self.watch, databases.database_of(path) or path
        sighting = self._examine(path, fresh)
        for other in (database, *databases.side_files(database)) if sighting else ():
            may_be_gone = sighting and sighting.old and stored.entry(watch.journal, watch.tree.id, other)
            if other not in self.seen and (may_be_gone or os.path.lexists(other)):
                self._examine(other, fresh)
        return sighting

    def _examine(self, path: str, fresh: bool) -> Sighting | None:
        watch = self.watch
        old = stored.entry(watch.journal, watch.tree.id, path)
        try:
            found = self._status(path)
        except OSError:
            return None  # behind a folder that was closed, which is noticed itself
        claims = watch.covering(path)
        kind = kind_of(found) if found else ""
        new, differs = None, bool(old and not kind)
        if found and kind and (claims or kind == FOLDER):
            rule = claims[-1].name if claims else ""
            new = Entry(path, _stamp(found), kind, stat.S_IMODE(found.st_mode), found.st_size, rule=rule)
            secret = any(claim.zone.rule.mode == Mode.NO_ACCESS for claim in claims)
            new, differs = self._compare(old, new, secret and not self.limits.no_access)
        elif old and kind:
            differs = old.kind != kind
        if not (old or new):
            return None
        # A file that is older than the last sweep came with a folder that was moved here.
        at = found.st_ctime if found and found.st_ctime >= watch.tree.swept_at else _folder_time(path)
        self.seen[path] = Sighting(path, old, new, differs, at, fresh or bool(old and old.near))
        return self.seen[path]

    def _status(self, path: str) -> os.stat_result | None:
        """None also where a symlink has taken the place of a folder above it."""
        folder = os.path.dirname(path)
        if folder not in self._real:
            self._real[folder] = os.path.realpath(folder) == folder
        with suppress(FileNotFoundError, NotADirectoryError):
            return os.lstat(path) if self._real[folder] else None
        return None

    def _moves_in(self, sighting: Sighting) -> Iterator[tuple[str, bool]]:
        watch, folder = self.watch, sighting.path
        known = stored.stamps_in(watch.journal, watch.tree.id, folder, MAX_LISTED)
        if not sighting.new or sighting.new.kind != FOLDER:
            yield from ((f"{folder}/{name}", sighting.fresh) for name in known)
        elif len(known) < MAX_LISTED:
            with suppress(OSError), os.scandir(folder) as listing:
                for _, item in zip(range(MAX_LISTED), listing, strict=False):
                    if was := known.pop(item.name, None):
                        yield from [] if was.startswith(f"{item.inode()} ") else [(item.path, False)]
                    elif item.name != ".git" and (
                        watch.covering(item.path) or watch.leads_to_sacred(item.path)
                    ):
                        yield item.path, False
                yield from ((f"{folder}/{name}", sighting.fresh) for name in known)

    def _compare(self, old: Entry | None, new: Entry, secret: bool) -> tuple[Entry, bool]:
        alike = old is not None and old.kind == new.kind
        if old:
            new = new._replace(near=old.near, restless=old.restless, added_by=old.added_by)
        if new.kind == FOLDER:
            return new, old is not None and (not alike or old.mode != new.mode)
        same = old is not None and alike and old.stamp.split()[:3] == new.stamp.split()[:3]
        if old and alike and not secret:
            new = new._replace(digest=old.digest, copied_at=old.copied_at)
            if not old.gap and old.size == new.size and old.stamp != new.stamp:
                with suppress(OSError), copies.content(new.path, new.kind) as source:
                    same = copies.digest_of(source, new.size) == old.digest
        if secret:
            new = new._replace(gap=Gap.NO_ACCESS)
        elif not (old and same and not old.gap):
            new = self._copy(new)
        return new, old is not None and (not same or old.mode != new.mode)

    def _copy(self, entry: Entry) -> Entry:
        if gap := self.obstacle(entry):
            return entry._replace(gap=gap)
        home = self.watch.home
        try:
            source = copies.content(entry.path, entry.kind)
        except OSError:
            return entry._replace(gap=Gap.UNREADABLE)
        try:
            with source:
                digest, size = copies.put(home, source, entry.size)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                message = f"The vault could not copy {entry.path} ({error.strerror})."
                faults.record(home, "vault", message, f"Check that {copies.folder(home)} can be written.")
            return entry._replace(gap=Gap.DISK_FULL)
        self._added += 0 if digest in self.copied else size
        self.copied[digest] = size
        return entry._replace(digest=digest, gap="", copied_at=time.time())

    def obstacle(self, entry: Entry) -> str:
        """What stands in the way of a copy, if anything."""
        in_vault, on_disk = self._room
        if entry.size > self.limits.file_bytes:
            return Gap.TOO_LARGE
        if self._added + entry.size > in_vault or not self.limits.total_bytes:
            return Gap.VAULT_FULL
        if self._added + entry.size > on_disk:
            return Gap.DISK_FULL
        is_restless = entry.restless > RESTLESS and abs(time.time() - entry.copied_at) < RECOPY_SECONDS
        return Gap.WAITING if is_restless and entry.size > SMALL_BYTES else ""


def _stamp(found: os.stat_result) -> str:
    """One taken just after a change is marked, so that it matches nothing and the content is compared."""
    tick = TICK_SECONDS if found.st_ctime_ns % 10**9 else WHOLE_SECOND_TICK
    return stamp_of(found) + (" ?" if abs(time.time() - found.st_ctime) < tick else "")


def _folder_time(path: str) -> float:
    while path != "/":
        path = os.path.dirname(path)
        with suppress(OSError):
            return os.lstat(path).st_ctime
    return 0.0
