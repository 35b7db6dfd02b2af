"""Looking at one path: whether it has changed, and reading it into a version."""

from __future__ import annotations

import os
import stat
import time
from contextlib import suppress
from enum import StrEnum
from typing import TYPE_CHECKING

from controlplane.store.journal.snapshots import FILE, FOLDER, LINK, Version
from controlplane.vault import databases
from controlplane.vault.databases import SHARED_MEMORY

if TYPE_CHECKING:
    from controlplane.vault.snapshots.objects import Writer

TICK = 0.01  # file times come from a clock that lags the real one by up to this
COARSE_TICK = 2.0  # where a filesystem keeps whole seconds
LARGE_BYTES = 4_000_000  # git reads a larger file itself, so that it is never in our memory

_KINDS = {stat.S_IFREG: FILE, stat.S_IFLNK: LINK, stat.S_IFDIR: FOLDER}


class Gap(StrEnum):
    REBUILT = "rebuilt"
    CHECKOUT = "checkout"
    LARGE = "large"
    CROWDED = "crowded"
    FULL = "full"
    NO_ACCESS = "no-access"
    UNREADABLE = "unreadable"
    UNSEEN = "unseen"


REASONS: dict[str, str] = {
    Gap.REBUILT: "dependencies, caches, build output or logs",
    Gap.CHECKOUT: "another worktree, or an ignored clone",
    Gap.LARGE: "larger than snapshot_file_mb, or ignored and larger than snapshot_ignored_mb",
    Gap.CROWDED: "an ignored folder that holds too much",
    Gap.FULL: "snapshot_total_mb is reached, or the disk is nearly full",
    Gap.NO_ACCESS: "no-access, and vault_no_access is off",
    Gap.UNREADABLE: "it cannot be read",
    Gap.UNSEEN: "it has no copy",
}


def look(path: str) -> os.stat_result | None:
    """None if no file, link or folder is there."""
    try:
        found = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return found if stat.S_IFMT(found.st_mode) in _KINDS else None


def kind_of(found: os.stat_result) -> str:
    return _KINDS[stat.S_IFMT(found.st_mode)]


def stamp_of(found: os.stat_result) -> str:
    """No program can set the ctime, so a change that keeps size and time still shows."""
    owner = f"{found.st_uid} {found.st_gid}"
    return f"{found.st_ctime_ns} {found.st_mtime_ns} {found.st_ino} {found.st_size} {owner}"


def tick(moment: float) -> float:
    return TICK if moment % 1 else COARSE_TICK


def trusted_stamp(found: os.stat_result, now: float = 0) -> str:
    """Empty if the path could change again without a new stamp. `now` is before the path was read."""
    return stamp_of(found) if abs((now or time.time()) - found.st_ctime) > 2 * tick(found.st_ctime) else ""


def births(paths: list[str], seconds: float) -> dict[str, float]:
    """When these came to be, where the filesystem says. Python has no call for it on Linux."""
    if hasattr(os.stat_result, "st_birthtime"):
        return {path: getattr(look(path), "st_birthtime", time.time()) for path in paths}
    import subprocess

    names = os.fsencode("\0".join(paths))
    asked = ["xargs", "-0r", "stat", "--printf", r"%.9W %n\0", "--"]
    with suppress(OSError, ValueError, subprocess.TimeoutExpired):
        plain = {**os.environ, "LC_ALL": "C"}
        done = paths and subprocess.run(asked, input=names, capture_output=True, env=plain, timeout=seconds)
        rows = (row.partition(" ") for row in os.fsdecode(done.stdout if done else b"").split("\0") if row)
        return {path: float(born) for born, _, path in rows if float(born)}
    return {}


def uncopied(found: os.stat_result, gap: str = Gap.UNSEEN) -> Version:
    kind, mode = kind_of(found), stat.S_IMODE(found.st_mode)
    if kind == FOLDER:
        return Version(kind, mode, gap="" if gap == Gap.UNSEEN else gap)
    return Version(kind, mode, found.st_size, str(found.st_mtime_ns), gap)


def content(path: str, kind: str) -> bytes:
    """A symlink's is its target. Nothing waits on a pipe that has taken a file's place."""
    if kind == LINK:
        return os.readlink(os.fsencode(path))
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read() or b""


def copied(writer: Writer, path: str, found: os.stat_result, held: Version | None = None) -> Version:
    """Store the content. A file that cannot be read has a gap; only a failure to store is raised."""
    kind, mode = kind_of(found), stat.S_IMODE(found.st_mode)
    if kind == FOLDER:
        return uncopied(found)
    if found.st_size > LARGE_BYTES and os.access(path, os.R_OK):
        return Version(kind, mode, found.st_size, writer.add_file(path))
    try:
        data = content(path, kind)
    except OSError:
        return uncopied(found, Gap.UNREADABLE)
    return Version(kind, mode, len(data), writer.add(data, held.blob if held else ""))


def database_of(path: str) -> str:
    """The database that a side file would belong to; any other path as it is."""
    return databases.database_of(path) or path.removesuffix(SHARED_MEMORY)


def with_side_files(path: str) -> list[str]:
    database = database_of(path)
    return [database, *databases.side_files(database), database + SHARED_MEMORY]
