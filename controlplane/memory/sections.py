"""Sources of truth, cut at their headings. They are read from this machine's files and never leave it."""

from __future__ import annotations

import re
import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from controlplane.core import git
from controlplane.core.files import DOCUMENT_ENDINGS, stamp
from controlplane.core.text import one_line
from controlplane.memory import notes, passages

# Markdown's and AsciiDoc's marks, or a line that is underlined. A fenced block has no headings.
_HEADING = re.compile(
    r"^(?P<fence>```|~~~)(?s:.*?)(?:^(?P=fence)|\Z)"
    r"|^(?P<marks>#{1,6}|={1,6}) +(?P<marked>\S.*)$"
    r"|(?:\A|(?<=\n\n))(?:[=~^-]{3,}\n)?(?P<underlined>\w.*)\n(?P<line>[=~^-])(?P=line){2,} *$",
    re.MULTILINE,
)
_WITH_HEADINGS = ("", *DOCUMENT_ENDINGS)


class Document(NamedTuple):
    name: str  # from the repository's root, where it is inside
    path: str
    added_by: str


@dataclass(frozen=True, eq=False)
class Section:
    id: str
    name: str  # of its document
    heading: str  # with those above it
    line: int
    text: str

    @property
    def place(self) -> str:
        return f"{self.name}: {self.heading}" if self.heading else self.name


@dataclass(frozen=True, eq=False)
class Passage:
    section: Section
    text: str
    stems: Counter[str]

    @property
    def placed(self) -> str:
        return f"{self.section.place}\n{self.text}"


def of(document: Document) -> tuple[Passage, ...]:
    """As the file is now."""
    return _read(document.name, document.path, stamp(document.path))


def record(section: Section, document: Document) -> notes.Record:
    """With who last committed the file, and when."""
    return {
        "id": section.id,
        "source": "document",
        "kind": "section",
        "text": f"{section.place}\n{section.text}",
        "client": "",
        "session": "",
        "task": None,
        "files": [section.name],
        "line": section.line,
    } | _last_change(document, stamp(document.path))


@lru_cache(maxsize=256)
def _last_change(document: Document, _stamp: object) -> notes.Record:
    path = Path(document.path)
    logged = git.ask(path.parent, "log", "-1", "--format=%at %an", "--", f":(literal){path.name}")
    seconds, _, person = (logged or "").strip().partition(" ")
    at = datetime.fromtimestamp(int(seconds) if seconds else path.stat().st_mtime, UTC)
    return {"person": one_line(person, 80) or document.added_by, "at": at}


@lru_cache(maxsize=2000)
def _read(name: str, path: str, _stamp: object) -> tuple[Passage, ...]:
    try:
        text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ()
    if "\0" in text:
        return ()
    return tuple(
        Passage(section, each, Counter(passages.stems(f"{section.place} {each}")))
        for section in _sections(name, text)
        for each in passages.split(section.text)
    )


def _sections(name: str, text: str) -> Iterator[Section]:
    found = _HEADING.finditer(text) if Path(name).suffix.lower() in _WITH_HEADINGS else ()
    above: dict[int, str] = {}
    seen: Counter[str] = Counter()
    start, line = 0, 1
    for mark in (*(each for each in found if not each["fence"]), None):
        heading = one_line(notes.clean(" > ".join(above.values())), 200)
        seen[heading] += 1
        id = uuid.uuid5(uuid.NAMESPACE_URL, ascii((name, heading, seen[heading])))
        yield Section(str(id), name, heading, line, notes.clean(text[start : mark and mark.start()]))
        if mark:
            depth = len(mark["marks"]) if mark["marks"] else "=-~^".index(mark["line"]) + 1
            above = {level: each for level, each in above.items() if level < depth}
            above[depth] = (mark["marked"] or mark["underlined"]).rstrip("# ")
            start, line = mark.end(), text.count("\n", 0, mark.start()) + 1
