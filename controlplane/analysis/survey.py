"""Walking a large tree without listing it: only the places that the caller cares about are visited."""

from __future__ import annotations

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from controlplane.analysis.disk import first_entries
from controlplane.analysis.inquiry import Inquiry
from controlplane.analysis.overlay import Overlay, below
from controlplane.analysis.values import SOME, known
from controlplane.core.paths import within

LARGE = 5000  # entries; a smaller tree is walked whole
FEW = 64  # a folder on the way to a landmark is listed if it has no more
ENOUGH = 20  # of the files in a large landmark: the rest would be treated alike
ANY_DEPTH = 1000
REMEMBERED_SECONDS = 600

_WILDCARDS = re.compile(r"[?*+@!]\([^)]*\)|[*?]+|\[[^\]]+\]")
_large: dict[tuple[str, int, bool], float] = {}  # to take a tree for large when it has shrunk is safe


class Survey:
    """One walk from `root`, which gets each folder's names from here.

    `wanted` are globs, if only files of such names will be acted on. `target` is where the tree is copied to.
    Folders that the walk will `skip` do not make it large.
    """

    def __init__(
        self,
        inquiry: Inquiry,
        files: Overlay,
        root: str,
        *,
        wanted: Sequence[str] = (),
        target: str = "",
        depth: int = ANY_DEPTH,
        skip: Callable[[str], bool] | None = None,
    ) -> None:
        self._files, self._root = files, root.rstrip("/")
        self._ways: dict[str, set[str]] = {}  # paths are from the root, with a slash first, in lower case
        self._whole: set[str] = set()
        self._taken: Counter[str] = Counter()
        self.unfinished: list[str] = []  # landmarks, from the root, that were left part of the way
        self._is_abridged = False
        self.passes_over = False  # it leaves out files that are no landmarks, for which `stand_in` is
        landmarks, node = inquiry.circumstances.landmarks, files.node(root) if known(root) else None
        self._origin = node.origin if node and node.kind == "folder" else ""
        if not landmarks or not self._origin or inquiry.machine or not is_large(self._origin, depth, skip):
            return
        if depth == 1 and (root == inquiry.circumstances.env.get("HOME") or files.node(below(root, ".git"))):
            return  # whether all of these goes is a question of its own
        is_landmark = False
        for top in filter(None, {root, self._origin, target if known(target) else ""}):
            if (found := landmarks(top, wanted)) is None:
                return
            is_landmark |= top in found
            changed = (f"{path}/" for path in files.changes if within(path, top) and path != top)
            for path in (*found, *changed):
                self._mark(path[len(top.rstrip("/")) :])
        self._is_abridged = True
        is_narrowed = is_landmark and wanted and f"{self._root}/" in (landmarks(root, ()) or ())
        self.passes_over = not is_narrowed and "" not in self._whole

    def _mark(self, path: str) -> None:
        if path.endswith("/"):
            self._whole.add(path[:-1].lower())
        way = ""
        for name in filter(None, path.split("/")):
            self._ways.setdefault(way, set()).add(name)
            way += f"/{name.lower()}"

    def names(self, folder: str) -> Iterable[str]:
        if not self._is_abridged or not within(folder, self._root or "/"):
            return self._files.names(folder)
        path = folder.rstrip("/")[len(self._root) :].lower()
        ways = sorted(name for name in self._ways.get(path, ()) if self._files.node(below(folder, name)))
        if (landmark := self._landmark_around(folder)) is not None:
            return self._inside(folder, ways, landmark)
        if path and path not in self._ways:
            return ()
        return self._files.names(folder) if len(self._first(folder)) <= FEW else ways

    def took(self, path: str) -> None:
        """The walk acted on a file."""
        if self._is_abridged and (landmark := self._landmark_around(path)) is not None:
            self._taken[landmark] += 1
            if self._taken[landmark] == ENOUGH and is_large(self._origin + landmark):
                self.unfinished.append(landmark[1:])

    def stand_in(self, shape: str = "", *, is_folder: bool = False) -> str:
        """A made-up path from the root, to stand for all that were passed over. `shape` is a glob."""
        name = "/".join(part for part in _WILDCARDS.sub(SOME, shape).split("/") if part.strip(".")) or SOME
        name = name if SOME in name.partition("/")[0] else f"{SOME}/{name}"
        self._files.disk.imagine(self._origin, name, "folder" if is_folder else "file")
        return name

    def _landmark_around(self, path: str) -> str | None:
        path = path.rstrip("/")[len(self._root) :]
        while path and path.lower() not in self._whole:
            path = path.rpartition("/")[0]
        return path if path.lower() in self._whole else None

    def _inside(self, folder: str, ways: list[str], landmark: str) -> Iterator[str]:
        """A long folder is not listed if its first names are enough."""
        yield from ways
        seen = set(ways)
        for listing in (self._first, self._files.names):
            for name in listing(folder) if landmark[1:] not in self.unfinished else ():
                if landmark[1:] in self.unfinished:
                    return
                if name not in seen and self._files.node(below(folder, name)):
                    seen.add(name)
                    yield name

    def _first(self, folder: str) -> list[str]:
        node = self._files.node(folder)
        return [entry.name for entry in first_entries(node.origin, FEW + 1)] if node and node.origin else []


def is_large(root: str, depth: int = ANY_DEPTH, skip: Callable[[str], bool] | None = None) -> bool:
    key = (root, depth, skip is None)
    if time.monotonic() < _large.get(key, 0):
        return True
    pending, left = [(root, 1)], LARGE
    while pending and left > 0:
        folder, level = pending.pop()
        entries = first_entries(folder, left)
        left -= len(entries)
        for entry in entries if level < depth else ():
            is_folder = entry.is_dir(follow_symlinks=False) and entry.name != ".git"
            if is_folder and not (skip and skip(entry.path)):
                pending.append((entry.path, level + 1))
    if left <= 0:
        if len(_large) > 1000:
            _large.clear()
        _large[key] = time.monotonic() + REMEMBERED_SECONDS
    return left <= 0
