"""Git's two kinds of pattern: pathspecs, and the lines of ignore files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from controlplane.analysis import patterns
from controlplane.analysis.overlay import Overlay, below
from controlplane.analysis.programs.git.repository import Repository, relative
from controlplane.analysis.values import UNKNOWN, known

_MAGIC = re.compile(r":(?:\((?P<words>[^)]*)\)|(?P<signs>[/!^]*):?)(?P<rest>.*)", re.S)


class Pathspec:
    """No words match everything."""

    def __init__(self, root: str, cwd: str, words: Sequence[str], files: Overlay) -> None:
        self.certain = known(*words)
        self.paths: list[str] = []
        self._wanted: list[Callable[[str], object]] = []
        self._excluded: list[Callable[[str], object]] = []
        for word in words:
            magic = _MAGIC.fullmatch(word)
            marks = {*(magic["words"] or "").split(","), *(magic["signs"] or "")} if magic else set()
            start = root if marks & {"top", "/"} or word.startswith(UNKNOWN) else cwd
            whole = os.path.normpath(os.path.join(start, magic["rest"] if magic else word))
            path = relative(whole, root)
            path = relative(files.resolve(whole, follow=False), root) if path is None else path
            test = _test(os.pardir if path is None else path, marks)
            if marks & {"exclude", "!", "^"}:
                self._excluded.append(test)
            else:
                self._wanted.append(test)
                self.paths.append(path or "")

    def matches(self, name: str) -> bool:
        wanted = not self._wanted or any(test(name) for test in self._wanted)
        return wanted and not any(test(name) for test in self._excluded)

    def among(self, *listings: Iterable[str]) -> list[str]:
        return sorted(filter(self.matches, {name for listing in listings for name in listing}))


def _test(path: str, marks: set[str]) -> Callable[[str], object]:
    exact = re.compile(f"{re.escape(path)}(/|$)" if path else "", re.I if "icase" in marks else 0).match
    glob = path.replace(UNKNOWN, "*")
    if "literal" in marks or not patterns.is_magic(glob):
        return exact
    wild = _by_level(glob) if "glob" in marks else patterns.glob_regex(glob, "icase" in marks).fullmatch
    return lambda name: exact(name) or wild(name)


def _by_level(glob: str) -> Callable[[str], object]:
    """One `*` stays within a name, and `**/` stands for any folders, or none."""
    pieces = (patterns.glob_regex(piece, star="[^/]").pattern for piece in glob.split("**/"))
    return re.compile("(?:.*/)?".join(pieces), re.S).fullmatch


class _Line(NamedTuple):
    folder: str
    test: Callable[[str], object]
    folders_only: bool
    ignores: bool


class Ignored:
    """What the ignore files say, as they would be by now. Git can only tell how they are on disk."""

    def __init__(
        self, repository: Repository, files: Overlay, extra: Sequence[str] = (), *, standard: bool = True
    ) -> None:
        self._root, self._files, self._standard = repository.root, files, standard
        self._extra = _lines("", extra)
        personal = repository.setting("core.excludesfile") or "~/.config/git/ignore"
        shared = repository.ask("rev-parse", "--git-path", "info/exclude").text.strip()
        self._general = self._read("", os.path.expanduser(personal)) + self._read("", shared)
        self._lines: dict[str, list[_Line]] = {}

    def covers(self, name: str, is_folder: bool) -> bool:
        folder = os.path.dirname(name)
        if folder and self.covers(folder, True):
            return True
        for line in reversed(self._in(folder) + self._extra):
            if (is_folder or not line.folders_only) and line.test(name[len(line.folder) :]):
                return line.ignores
        return False

    def _in(self, folder: str) -> list[_Line]:
        if folder not in self._lines:
            above = self._in(os.path.dirname(folder)) if folder else self._general
            prefix = folder and f"{folder}/"
            self._lines[folder] = above + self._read(prefix, below(self._root, f"{prefix}.gitignore"))
        return self._lines[folder]

    def _read(self, folder: str, path: str) -> list[_Line]:
        text = self._files.text(self._files.resolve(os.path.join(self._root, path))) if self._standard else ""
        return _lines(folder, text.removeprefix("\ufeff").splitlines())


def _lines(folder: str, texts: Iterable[str]) -> list[_Line]:
    found = []
    for text in map(str.rstrip, texts):
        glob = text.removeprefix("!").rstrip("/")
        if glob and known(glob) and not text.startswith("#"):
            test = _by_level(glob.lstrip("/") if "/" in glob else f"**/{glob}")
            found.append(_Line(folder, test, text.endswith("/"), not text.startswith("!")))
    return found
