"""The rest of the worktree, which says whether a file's lines were moved here or are also elsewhere."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property

from controlplane.core import git
from controlplane.core.git import Git
from controlplane.vault.lines import content

MAX_SEARCHES = 30
SECONDS = 10


def lines_at(path: str) -> list[str] | None:
    """None for what is binary or too large."""
    with open(path, "rb") as file:
        data = file.read(content.MAX_BYTES + 1)
    return content.split(data) if len(data) <= content.MAX_BYTES else None


class OtherFiles:
    """Those beside `path`, which is from the root and has these lines."""

    def __init__(self, root: str, key: str, path: str, lines: Sequence[str]) -> None:
        self._root, self._key, self._path, self._lines = root, key, path, lines
        self._git = Git(root)
        self._read: dict[int, set[int]] = {}
        self._searched: dict[int, bool] = {}

    def lines_of(self, path: int) -> Collection[int]:
        """From the hash of a path to those of the lines that it has now."""
        if path not in self._read:
            self._read[path] = set()
            with suppress(OSError):
                lines = lines_at(name) if os.path.isfile(name := self._paths.get(path, "")) else None
                self._read[path] = {
                    content.hashed(self._key, content.concealed(each)) for each in lines or ()
                }
        return self._read[path]

    def have(self, number: int) -> bool:
        """Whether one of them has this line too. True if that would take too long to find out."""
        if number not in self._searched and len(self._searched) < MAX_SEARCHES:
            self._searched[number] = True
            with suppress(TimeoutError):
                words = self._lines[number - 1].strip()[:1000]
                found = self._git.run("grep", "-FIlz", "--untracked", "-e", words, timeout=SECONDS)
                self._searched[number] = bool(set(found.text.split("\0")) - {"", self._path})
        return self._searched.get(number, True)

    @cached_property
    def _paths(self) -> dict[int, str]:
        listed = git.ask(self._root, "ls-files", "-coz", "--exclude-standard", timeout=SECONDS) or ""
        return {content.hashed(self._key, name): f"{self._root}/{name}" for name in listed.split("\0")}
