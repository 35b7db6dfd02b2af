"""The copies themselves: private files in the home, each named by the SHA-256 of its content."""

from __future__ import annotations

import hashlib
import io
import os
from contextlib import suppress
from typing import BinaryIO

from controlplane.core.home import Home
from controlplane.store.journal.vault import LINK

BLOCK = 1 << 20
MAX_RESERVE = 500_000_000


def folder(home: Home) -> str:
    return f"{home.path}/vault"


def path_of(home: Home, digest: str) -> str:
    return f"{folder(home)}/{digest[:2]}/{digest}"


def content(path: str, kind: str) -> BinaryIO:
    """A symlink's content is its target. Nothing waits on a pipe that has taken a file's place."""
    if kind == LINK:
        return io.BytesIO(os.readlink(os.fsencode(path)))
    return open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", buffering=0)


def digest_of(source: BinaryIO, size: int, into: BinaryIO | None = None) -> str:
    """Of the first `size` bytes, since the file may be growing."""
    digest = hashlib.sha256()
    while size > 0 and (block := source.read(min(size, BLOCK))):
        digest.update(block)
        size -= len(block)
        if into:
            into.write(block)
    return digest.hexdigest()


def holds(home: Home, digest: str, size: int) -> bool:
    with suppress(OSError):
        return os.stat(path_of(home, digest)).st_size == size
    return False


def put(home: Home, source: BinaryIO, size: int, *, durable: bool = False) -> tuple[str, int]:
    """Returns the digest and size of what was read."""
    if size <= BLOCK and not durable:
        return _put_small(home, source.read(size))
    aside = f"{folder(home)}/{os.urandom(8).hex()}.part"
    try:
        with open(_create(home, aside), "wb") as file:
            digest, written = digest_of(source, size, file), file.tell()
            if durable:
                file.flush()
                os.fsync(file.fileno())
        with suppress(FileExistsError):
            os.mkdir(f"{folder(home)}/{digest[:2]}", 0o700)
        os.replace(aside, path_of(home, digest))
    except BaseException:
        with suppress(OSError):
            os.unlink(aside)
        raise
    return digest, written


def _put_small(home: Home, data: bytes) -> tuple[str, int]:
    """Straight into its place, to save a rename: no row names a copy before it is whole."""
    digest = hashlib.sha256(data).hexdigest()
    try:
        handle = _create(home, path_of(home, digest))
    except FileExistsError:  # it may be torn or damaged, or about to be collected
        with suppress(OSError), open(path_of(home, digest), "rb") as held:
            if held.read() == data:
                os.utime(path_of(home, digest))
                return digest, len(data)
        return put(home, io.BytesIO(data), len(data), durable=True)
    with open(handle, "wb") as file:
        file.write(data)
    return digest, len(data)


def _create(home: Home, path: str) -> int:
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    with suppress(FileNotFoundError):
        return os.open(path, flags, 0o400)
    for each in (folder(home), os.path.dirname(path)):
        with suppress(FileExistsError):
            os.mkdir(each, 0o700)
    return os.open(path, flags, 0o400)


def spare_bytes(home: Home) -> int:
    """What may be written without taking the disk's last twentieth, or its last 500 MB if that is less."""
    disk = os.statvfs(home.path)
    return disk.f_bavail * disk.f_frsize - min(disk.f_blocks * disk.f_frsize // 20, MAX_RESERVE)
