"""Cutting a tool's output to what tells."""

from __future__ import annotations

import re

HEAD, TELLING, TAIL = 500, 700, 800
LIMIT = HEAD + TELLING + TAIL
SEARCHED = 200_000
LONGEST_LINE = 300
# Each begins with a plain letter, which lets `re` skip ahead. One class among them triples the time.
_SIGNS = (
    r"rror|ERROR|ERR!|FAIL|Failed|failed|Fatal|fatal|panic|Exception|Traceback|not found|denied|\nE  "
    r"|_test\.go:\d"
)
_CHECK = r"(?:test|lint|build|check|tsc)s?(?:[ :]|$)"
_COLOUR = r"\x1b\[[0-9;?]*[A-Za-z]"


def cut(text: str, failed: bool | None = None) -> str:
    """The head, the tail and, unless the call is known to have passed, the error lines between them.

    Redaction comes later and must still know each secret, so no cut falls inside a word.
    """
    if len(text) > LIMIT:
        if "PRIVATE KEY" in text:
            # A key spans lines, and its tail is not known for one without its head.
            from controlplane.core.redaction import redact

            text = redact(text)
        if len(text) > LIMIT:
            text = _shortened(text, failed)
    return (re.sub(_COLOUR, "", text) if "\x1b" in text else text).strip()


def cut_printed(command: str, text: str, failed: bool | None) -> str:
    """A pipe hides the exit code of a check before it, so its error lines are kept all the same."""
    hidden = "|" in command and re.search(_CHECK, command.rpartition("|")[0])
    return cut(text, None if hidden else failed)


def _shortened(text: str, failed: bool | None) -> str:
    text = text.rstrip()
    head_end = text.rfind("\n", 0, HEAD)
    if head_end < 0:
        head_end = max(text.rfind(" ", 0, HEAD), 0)
    last = max(len(text) - TAIL, head_end)
    tail_start = text.find("\n", last)
    if tail_start < 0:
        # The end of one long line could be a secret's value without the name that gives it away.
        tail_start = len(text)
    telling = [] if failed is False else _telling(text, head_end, tail_start)
    between = ["[…]", *telling, "[…]"] if telling else ["[…]"]
    return "\n".join([text[:head_end], *between]) + text[tail_start:]


def _telling(text: str, start: int, end: int) -> list[str]:
    signs = re.compile(_SIGNS)
    lines: list[str] = []
    room, position = TELLING, max(start, end - SEARCHED)
    while room > 0 and (sign := signs.search(text, position, end)):
        begin = text.rfind("\n", 0, sign.end()) + 1
        position = text.find("\n", sign.end(), end)
        if position < 0:
            position = end
        if position - begin > LONGEST_LINE:
            line = text[begin : begin + LONGEST_LINE].rpartition(" ")[0]
        else:
            line = text[begin:position]
        if line and begin > start and line not in lines:
            lines.append(line)
            room -= len(line) + 1
    return lines
