"""The real filesystem, only ever read, and remembered for the length of one analysis."""

from __future__ import annotations

import os
import stat
from itertools import islice
from typing import Literal, NamedTuple

from controlplane.analysis.values import UNKNOWN

MAX_TEXT_BYTES = 1_000_000

Kind = Literal["file", "folder", "link", "other"]


class Node(NamedTuple):
    kind: Kind
    origin: str = ""  # the real path that has its bytes or its children; empty if the command makes them
    text: str = UNKNOWN  # a link's target, or the content of a file with no origin
    twin: str = ""  # another name of the same file, after `ln`
    amends: str = ""  # the real file whose content it still mostly has, after an edit or an append


class Disk:
    def __init__(self) -> None:
        self._nodes: dict[str, Node | None] = {}
        self._listings: dict[str, list[str]] = {}
        self._spellings: dict[str, str] = {}
        self.imagined: set[str] = set()

    def imagine(self, folder: str, name: str, kind: Kind) -> None:
        """Takes a path to exist under a folder, though no listing shows it."""
        path = os.path.join(folder, name)
        while path != folder:
            self._nodes[path], self._spellings[path] = Node(kind, path), os.path.basename(path)
            self.imagined.add(path)
            path, kind = os.path.dirname(path), "folder"

    def node(self, path: str) -> Node | None:
        if path not in self._nodes:
            self._nodes[path] = _look(path)
        return self._nodes[path]

    def names(self, folder: str) -> list[str]:
        if folder not in self._listings:
            self._listings[folder] = sorted(self._scan(folder))
        return self._listings[folder]

    def _scan(self, folder: str) -> list[str]:
        try:
            with os.scandir(folder) as found:
                entries = list(found)
        except (OSError, ValueError):
            return []
        for entry in entries:  # the listing tells the kind, which spares a stat of each
            self._spellings[entry.path] = entry.name
            if entry.is_file(follow_symlinks=False):
                self._nodes[entry.path] = Node("file", entry.path)
            elif entry.is_dir(follow_symlinks=False):
                self._nodes[entry.path] = Node("folder", entry.path)
        return [entry.name for entry in entries]

    def spelling(self, path: str) -> str:
        """The name of an existing file as it is stored, where the filesystem takes others for it too."""
        if path not in self._spellings:
            folder, name = os.path.split(path)
            other = name.swapcase()
            if not name.isascii() or (other != name and _look(os.path.join(folder, other))):
                names = self.names(folder)
                if name not in names:
                    name = next((stored for stored in names if _folded(stored) == _folded(name)), name)
            self._spellings[path] = name
        return self._spellings[path]

    def text(self, path: str) -> str:
        """Unknown unless it is a plain file of modest size."""
        try:
            with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                found = os.fstat(file.fileno())
                if not stat.S_ISREG(found.st_mode) or found.st_size > MAX_TEXT_BYTES:
                    return UNKNOWN
                return (file.read(MAX_TEXT_BYTES) or b"").decode(errors="surrogateescape")
        except OSError:
            return UNKNOWN


def first_entries(folder: str, limit: int) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return list(islice(found, limit))
    except (OSError, ValueError):
        return []


def _look(path: str) -> Node | None:
    try:
        mode = os.lstat(path).st_mode
        if stat.S_ISLNK(mode):
            return Node("link", path, os.readlink(path))
    except (OSError, ValueError):
        return None
    return Node("folder" if stat.S_ISDIR(mode) else "file" if stat.S_ISREG(mode) else "other", path)


def _folded(name: str) -> str:
    import unicodedata

    return unicodedata.normalize("NFD", name).casefold()
