"""The files that a memory is about, and whether they have changed since."""

from __future__ import annotations

import os
import re
import stat
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from controlplane.core.errors import ControlplaneError
from controlplane.core.files import stamp
from controlplane.core.hooks import Hook
from controlplane.core.text import printable

MAX_FILES = 20
MAX_READ_BYTES = 1_000_000
FOLDER = "folder"
MAX_OPENED = 50  # a call with more sweeps over files, and looks at none
_READERS = {"cat", "sed", "head", "tail", "nl", "less", "more", "bat", "awk", "grep", "rg", "jq"}
_PATH_LIKE = re.compile(r"[\w@+./-]+")


def mentioned(root: str, text: str, more: Iterable[str] = ()) -> dict[str, str]:
    """Fingerprints of the repository's files that a text names."""
    words = [word.rstrip(".") for word in _PATH_LIKE.findall(text)]
    names = [word for word in words if "." in word or "/" in word or word.endswith("file")]
    paths = filter(None, (_inside(root, name) for name in dict.fromkeys([*more, *names])))
    found = [(path, mark) for path in paths if (mark := fingerprint(root, path))]
    return dict(found[:MAX_FILES])


def named(root: str, names: Iterable[str]) -> dict[str, str]:
    """Fingerprints of files that were given on purpose. One that is not there yet has an empty one."""
    found = {}
    for name in names:
        if not (path := _inside(root, name)):
            raise ControlplaneError(f"{name} is not a file or folder inside the repository {root}.")
        found[path] = fingerprint(root, path)
    if len(found) > MAX_FILES:
        raise ControlplaneError(
            f"A memory can be about {MAX_FILES} files at most. Name their folder instead."
        )
    return found


def opened(hook: Hook, writes: Sequence[str], commands: Sequence[Sequence[str]]) -> list[str]:
    """Names under which a call may have read or changed files."""
    names = [*writes, *(use.path for use in (hook.call.files if hook.call else ()))]
    names += [word for argv in commands if argv and argv[0] in _READERS for word in argv[1:]]
    names = [name for name in dict.fromkeys(names) if name and name[0] != "-" and "\0" not in name]
    return names if len(names) <= MAX_OPENED else []


def among(root: str, folder: str, names: Iterable[str], known: Collection[str]) -> list[str]:
    """The known paths that are these files, and then those that are their folders."""
    paths = []
    for name in names:
        if os.path.isfile(full := os.path.join(folder, name)):
            paths.append(_inside(root, full) or "")
        elif "." in name and len(ends := [each for each in known if each.endswith(f"/{name}")]) == 1:
            paths += ends  # the command changed its folder first
    folders = [path[:end] for path in paths for end in range(len(path) - 1, 0, -1) if path[end] == "/"]
    return [path for path in dict.fromkeys([*paths, *folders]) if path in known]


def changes(root: str, files: Mapping[str, str]) -> list[str]:
    """What has become of each file in this worktree, for those that differ."""
    notes = []
    for path, then in files.items():
        if then and _inside(root, path) and (now := fingerprint(root, path)) != then:
            notes.append(f"{path} has changed since" if now else f"{path} is gone")
    return notes


def fingerprint(root: str, path: str) -> str:
    """Empty if nothing is there. It is short, so that it gives away nothing of a small secret file."""
    full = os.path.join(root, path)
    return _fingerprint(full, found) if (found := stamp(full)) else ""


@lru_cache(maxsize=1024)
def _fingerprint(path: str, _stamp: object) -> str:
    try:
        found = os.stat(path)
        if not stat.S_ISREG(found.st_mode):
            return FOLDER
        if found.st_size > MAX_READ_BYTES:
            return f"{found.st_size} bytes"
        with open(path, "rb") as file:
            content = file.read().replace(b"\r\n", b"\n")
    except OSError:
        return "unreadable"
    return f"{zlib.crc32(content) & 0xFFFFFF:06x}"


def _inside(root: str, name: str) -> str | None:
    if name != printable(name):
        return None
    full = os.path.normpath(os.path.join(root, name))
    if not full.startswith(f"{root}/"):
        full = os.path.realpath(full)
    return full.removeprefix(f"{root}/") if full.startswith(f"{root}/") else None
