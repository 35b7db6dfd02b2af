"""Where content is kept: a git directory in the vault that holds packs of blobs, and no trees or refs."""

from __future__ import annotations

import fcntl
import hashlib
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from controlplane.core.files import flush_folder, write_atomic
from controlplane.core.git import Git
from controlplane.core.home import Home
from controlplane.store.journal.snapshots import Version

BATCH_BYTES = 16_000_000
LARGE_PACK = 20_000_000
SECONDS = 900

_ALONE = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_LASTING = ("-c", "core.fsync=all", "-c", "core.fsyncMethod=fsync")  # by default, macOS flushes no disk
_QUICK = ("-c", "core.compression=1", "-c", "fastimport.unpackLimit=0", "-c", "core.bigFileThreshold=1m")


def folder(home: Home) -> Path:
    return home.path / "vault/snapshots"


def git(home: Home, work_tree: str = "", index: str = "") -> Git:
    """It reads nobody's configuration, so no attribute can name a filter."""
    store = folder(home)
    if not (store / "HEAD").exists():
        for each in (store.parent, store, store / "refs", store / "objects", store / "objects/pack"):
            each.mkdir(mode=0o700, exist_ok=True)
            flush_folder(each.parent)
        write_atomic(store / "HEAD", "ref: refs/heads/none\n")
    return Git(work_tree or store, store, {**_ALONE, "GIT_INDEX_FILE": index} if index else _ALONE)


def id_of(data: bytes) -> str:
    digest = hashlib.sha1(b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


def packs(home: Home) -> dict[str, int]:
    """Their sizes, by name."""
    sizes = {}
    for path in (folder(home) / "objects/pack").glob("pack-*.pack"):
        with suppress(FileNotFoundError):
            sizes[path.stem] = path.stat().st_size
    return sizes


@contextmanager
def in_use(home: Home, *, alone: bool = False, wait: bool = True) -> Iterator[None]:
    """Held from storing a blob until a row names it. The collector holds it alone."""
    (home.path / "locks").mkdir(mode=0o700, exist_ok=True)
    with open(home.path / "locks/snapshots", "ab") as file:
        fcntl.flock(file, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | (0 if wait else fcntl.LOCK_NB))
        yield


class Writer:
    """Blobs are safe from a power cut after `flush`. Raises OSError, which includes TimeoutError."""

    def __init__(self, home: Home, seconds: float = SECONDS) -> None:
        self._home, self._deadline = home, time.monotonic() + seconds
        self._waiting: dict[str, bytes] = {}
        self._bytes = 0
        self.has_written = False

    def add(self, data: bytes, held: str = "") -> str:
        """`held` is a blob that is known to be stored."""
        blob = id_of(data)
        if blob != held:
            self._waiting[blob] = data
            self._bytes += len(data)
        if self._bytes > BATCH_BYTES:
            self._send()
        return blob

    def add_file(self, path: str) -> str:
        plain = ("-c", "core.compression=0") if self._deadline - time.monotonic() < 5 else ()
        return self._run(*plain, "hash-object", "-w", "--no-filters", "--", path).decode().strip()

    def flush(self) -> None:
        self._send()
        if self.has_written:  # git has flushed the packs, but not their names
            flush_folder(folder(self._home) / "objects/pack")

    def _send(self) -> None:
        if self._waiting:
            stream = b"".join(b"blob\ndata %d\n%b\n" % (len(data), data) for data in self._waiting.values())
            self._run("fast-import", "--quiet", "--depth=0", "--done", stdin=stream + b"done\n")
            self._waiting, self._bytes = {}, 0

    def _run(self, *args: str, stdin: bytes = b"") -> bytes:
        self.has_written = True
        return _run(self._home, *_QUICK, *args, stdin=stdin, seconds=self._deadline - time.monotonic())


def read(home: Home, versions: Iterable[Version]) -> Iterator[bytes | None]:
    """The content of each, in order. None where the copy is missing or damaged."""
    batch: list[str] = []
    size = 0
    for version in versions:
        batch.append(version.blob)
        if (size := size + version.size) > BATCH_BYTES:
            yield from _read(home, batch)
            batch, size = [], 0
    yield from _read(home, batch)


def _read(home: Home, blobs: list[str]) -> Iterator[bytes | None]:
    while blobs:
        asked = "".join(f"{blob or '0' * 40}\n" for blob in blobs).encode()
        printed, at = git(home).run("cat-file", "--batch", stdin=asked, timeout=SECONDS).output, 0
        while blobs and at <= len(printed):
            header = printed[at : printed.find(b"\n", at) + 1]
            at += (
                len(header) or len(printed) + 1
            )  # git stops at a damaged blob, and is asked again for the rest
            data = None
            if b" blob " in header:
                size = int(header.split()[2])
                data, at = printed[at : at + size], at + size + 1
            yield data if data is not None and id_of(data) == blobs[0] else None
            del blobs[0]


def held(home: Home) -> set[str]:
    listed = _run(home, "cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)")
    return set(listed.decode().split())


def repack(home: Home, wanted: Callable[[], Mapping[str, str]], *, everything: bool) -> None:
    """Join the small packs, or all, and leave out what is not wanted.

    `wanted` gives a path for each blob, by which git finds those to store as differences. Snapshots wait only
    while the few blobs that became wanted in the meantime are packed. Raises BlockingIOError while one is
    being taken, since no row names its blobs yet.
    """
    with in_use(home, alone=True, wait=False):
        before = packs(home)
    large = {name for name, size in before.items() if size > LARGE_PACK and not everything}

    def pack(blobs: Mapping[str, str], staying: set[str]) -> str:
        there = held(home)
        lines = "".join(
            f"{blob} {ascii(path)[1:-1][-40:]}\n" for blob, path in blobs.items() if blob in there
        )
        options = ["-q", "--non-empty", "--delta-base-offset", "--threads=1", "--window-memory=128m"]
        options += [f"--keep-pack={name}.pack" for name in staying]
        name = _run(home, "pack-objects", *options, f"{folder(home)}/objects/pack/pack", stdin=lines.encode())
        return f"pack-{name.decode().strip()}"

    first = wanted()
    made = {pack(first, large)}
    with in_use(home, alone=True):
        if late := {blob: path for blob, path in wanted().items() if blob not in first}:
            made.add(pack(late, large | (packs(home).keys() - before.keys())))
        flush_folder(folder(home) / "objects/pack")
        for name in before.keys() - large - made:
            for ending in ("idx", "rev", "pack"):
                (folder(home) / f"objects/pack/{name}.{ending}").unlink(missing_ok=True)


def remove_leftovers(home: Home) -> None:
    """What a git that was killed or ran out of room has left. Only one collector may run at a time."""
    store = folder(home)
    patterns = ("objects/**/tmp_*", "objects/pack/*.keep", "fast_import_*")
    if left := [path for pattern in patterns for path in store.glob(pattern)]:
        with in_use(home, alone=True):  # by then, what was still being written has got its name
            for path in left:
                path.unlink(missing_ok=True)


def _run(home: Home, *args: str, stdin: bytes = b"", seconds: float = SECONDS) -> bytes:
    answer = git(home).run(*_LASTING, *args, stdin=stdin, timeout=seconds)
    if not answer.ok:
        raise OSError(answer.errors.partition("\n")[0].removeprefix("fatal: "))
    return answer.output
