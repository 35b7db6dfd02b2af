"""Whether a source's content has changed, at the price of a stat for each file that has not."""

from __future__ import annotations

import os
import stat
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice

from controlplane.store.journal import cache
from controlplane.store.scope import Scope

MISSING = ""
MAX_ENTRIES = 500  # of one folder, with those below it
MAX_BYTES = 4_000_000  # read for one source; a file that does not fit counts by its size
_NOISE = frozenset({"node_modules", "__pycache__"})

_File = tuple[str, os.stat_result]


def digests(scope: Scope, locations: Iterable[str]) -> dict[str, str]:
    """By location. Equal content gives an equal digest in any worktree, whatever the files' times."""
    name = f"sources.digests:{scope.root}"
    known = cache.get(scope.journal, scope.project.id, name, {})
    current = {}
    for location in locations:
        path = os.path.join(scope.root, os.path.expanduser(location))
        current[location] = _stamped_digest(path, known.get(location))
    if current != known:
        cache.put(scope.journal, scope.project.id, name, current)
    return {location: digest for location, (_, digest) in current.items()}


def files_at(path: str) -> list[_File] | None:
    """The regular files of a file or a folder. None if it is missing."""
    try:
        found = os.stat(path)
    except OSError:
        return None
    entries = islice(_walk(path), MAX_ENTRIES) if stat.S_ISDIR(found.st_mode) else [(path, found)]
    return [(name, facts) for name, facts in entries if stat.S_ISREG(facts.st_mode)]


def _stamped_digest(path: str, known: list[str] | None) -> list[str]:
    if (files := files_at(path)) is None:
        return ["", MISSING]
    stamps = [(name, facts.st_ino, facts.st_ctime_ns, facts.st_size) for name, facts in files]
    stamp = f"{zlib.crc32(ascii(stamps).encode()):08x}"
    return known if known and known[0] == stamp else [stamp, _digest(path, files)]


def _walk(top: str) -> Iterator[_File]:
    """Breadth first, so that a limit cuts what lies deepest."""
    folders = [top]
    for folder in folders:
        try:
            for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
                if not entry.name.startswith(".") and entry.name not in _NOISE:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    yield entry.path, entry.stat(follow_symlinks=False)
        except OSError:
            continue


def _digest(top: str, files: list[_File]) -> str:
    digest, left = 0, MAX_BYTES
    for path, facts in files:
        content = str(facts.st_size).encode()
        if facts.st_size <= left and os.access(path, os.R_OK):
            left -= facts.st_size
            with open(path, "rb") as file:
                content = file.read().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
        digest = zlib.crc32(content, zlib.crc32(os.fsencode(path.removeprefix(top) + "\0"), digest))
    return f"{digest:08x}"
