"""Finding and reading AGENTS.md, CLAUDE.md and their kin."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from controlplane.core import git
from controlplane.core.errors import ControlplaneError
from controlplane.core.paths import within

MAX_BYTES = 256_000  # of one file
MAX_FILES = 200

_NAMES = ("agents.md", "claude.md")
_PATHSPECS = (*(f":(glob,icase)**/{name}" for name in _NAMES), ":(glob,icase)**/.claude/rules/**/*.md")
_NOT_OURS = {"node_modules", "vendor", "third_party", "fixtures", "testdata", "templates", "worktrees"}
_IMPORT = r"(?m)^[ \t]*(?:[-*] )?(?:See )?@([\w./-]+\.md)\b"


class File(NamedTuple):
    name: str  # from the repository's root
    text: str = ""
    problem: str = ""  # why it was not read
    imported_at: int = 0  # the line of `name` that brings this text in with `@path`


def found(root: str) -> list[File]:
    """The root's first. A file with two names is read once, under its real one."""
    listed = git.ask(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *_PATHSPECS)
    if listed is None:
        raise ControlplaneError(f"git could not list the files of {root}. Try again.")
    names = {name for name in listed.split("\0") if name and _NOT_OURS.isdisjoint(name.split("/"))}
    names |= {name for name in os.listdir(root) if name.lower() in _NAMES}
    files, seen = list[File](), set[str]()
    for name in sorted(names, key=lambda name: (name.count("/"), os.path.islink(f"{root}/{name}"), name)):
        if len(files) >= MAX_FILES:
            return [*files, File(name, problem=f"only the first {MAX_FILES} instruction files are read")]
        files += _read(root, name, seen)
    return [*files, *(each for file in files for each in _imports(root, file, seen))]


def _read(root: str, name: str, seen: set[str]) -> Iterator[File]:
    path = os.path.realpath(f"{root}/{name}")
    if path in seen or not os.path.isfile(path):
        return
    seen.add(path)
    if not within(path, os.path.realpath(root)):
        yield File(name, problem="it links to a file outside the repository")
        return
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        yield File(name, problem=str(error.strerror).lower())
        return
    if len(content) > MAX_BYTES:
        yield File(
            name, problem=f"it is over {MAX_BYTES // 1000} kB; move what is no instruction to another file"
        )
    elif b"\0" in content:
        yield File(name, problem="it is not UTF-8 text; save it as that")
    else:
        yield File(name, content.decode("utf-8-sig", errors="replace"))


def _imports(root: str, file: File, seen: set[str]) -> Iterator[File]:
    for mention in list(re.finditer(_IMPORT, file.text))[:20]:
        name = os.path.normpath(os.path.join(os.path.dirname(file.name), mention[1]))
        line = file.text.count("\n", 0, mention.start()) + 1
        for each in _read(root, name, seen):
            yield each if each.problem else File(file.name, each.text, imported_at=line)
