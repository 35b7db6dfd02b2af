"""An agent's Markdown as sections, paragraphs and sentences, without code, quotations and tables. Pure."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from controlplane.language.words import rx

MAX_SENTENCE = 400

_HEADING = r"(?m)^(?:(#{1,6}) (.*)|(\*\*[^*\n]{1,60}\*\*):?)$"
_BOLD_LEVEL = 7
# A sentence that a few items complete.
_SHORT_LIST = r"(?<=[\w`]):\n((?:[-*] [^\n]{1,100}\n){2,3})(?![-* ])"
_SENTENCE_END = r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)(?<!etc\.)\s+"


class Section(NamedTuple):
    heading: str
    trail: str  # its heading and those that it stands under, but for the title
    body: str


def sections(text: str) -> Iterator[Section]:
    first, *parts = rx(_HEADING).split(_without_code(text))
    yield Section("", "", first)
    above: dict[int, str] = {}
    for marks, words, bold, body in zip(parts[::4], parts[1::4], parts[2::4], parts[3::4], strict=True):
        level = len(marks) if marks else _BOLD_LEVEL
        heading = plain(words or bold or "").rstrip(":") if level > 1 else ""
        above = {each: above[each] for each in above if each < level} | {level: heading}
        yield Section(heading, " / ".join(above.values()), body)


def paragraphs(text: str) -> Iterator[list[str]]:
    """The sentences of each paragraph, or item of a list."""
    for line in rx(_SHORT_LIST).sub(_in_one_line, _without_code(text)).splitlines():
        if line.strip() and not line.lstrip().startswith((">", "|", "#")):
            said = rx(_SENTENCE_END).split(plain(line))
            if kept := [each for each in said if 0 < len(each) <= MAX_SENTENCE]:
                yield kept


def sentences(text: str) -> Iterator[str]:
    return (each for said in paragraphs(text) for each in said)


def plain(line: str) -> str:
    """Without its bullet, emphasis and links' addresses."""
    bare = rx(r"^\s*(?:[-*•]|\d+[.)])\s+|\[P\d\] ").sub("", line).replace("**", "")
    return rx(r"\[([^\[\]]{1,200})\]\([^() ]{1,300}\)").sub(r"\1", bare).strip()


def _without_code(text: str) -> str:
    lines = text.replace("\r\n", "\n").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return rx(r"(?s)```.*?(?:```|\Z)").sub("", lines)


def _in_one_line(listed: re.Match[str]) -> str:
    return f": {'; '.join(map(plain, listed[1].strip().splitlines()))}\n"
