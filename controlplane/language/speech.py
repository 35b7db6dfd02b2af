"""A prompt's sentences, without what is quoted, pasted, reported or sent by a program."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from controlplane.language import pastes
from controlplane.language.words import MACHINE_WORDS, respelt, rx

MAX_SENTENCE = 600  # characters; anything longer is no plain sentence
MAX_LIST = 30
GAP = "\ue000"  # stands for white space inside quotation marks, so that a quotation is one word

# Under a heading of unknown meaning, "never write to x" may specify a program, but these do not.
_TO_AN_EDITOR = r"\b(?:(?:don'?t|do not) (?:touch|edit|modify|change)|leave \S+ alone|off[- ]limits)\b"
_SYNTHETIC = (
    r"\s*(?:<(?:task-notification|local-command|bash-|teammate|subagent|hook_prompt|turn_aborted|user_shell)"
    r"|\[Request interrupted|Caveat: The messages|This session is being continued|Stop hook feedback"
    r"|# AGENTS\.md instructions|Another language model started|Base directory for this skill"
    r"|The user wants to clarify|User has answered your question|Your questions have been answered)"
)
# A ticket or a kind of commit, as people put it before their request.
_PREFIX = (
    r"\s*(?:\[?(?-i:[A-Z][A-Z\d]{1,9})-\d{1,7}(?:\]:?|:| -)|\[?(?:issue |pr |ticket |gh)?#\d{1,7}(?:\]:?|:)"
    r"|(?:fix|feat|chore|docs|refactor|test|perf|style|build|ci|hotfix|bugfix|wip)"
    r"(?:\([\w/ -]{1,40}\))?!?:) +(?=\S)"
)
# The plan that a client sends in the person's name is in the agent's words.
_PLAN = r"\s*(?:please )?implement (?:the following|this) plan:(?=\s+# )"
_QUOTATION = (
    r"""`[^`\n]{1,600}`|(?<!\w)"[^"]{1,3000}"|“[^“”]{1,3000}”|«[^«»]{1,3000}»"""
    r"""|(?<!\w)'(?=\S)(?:[^'\n]|(?<=\w)'(?=\w)){1,600}+'(?!\w)"""
)
_BULLET = r"\s*(?:(?:[-*+•]|\d{1,3}[.)]|[a-z]\))\s+(?:\[[ xX]\]\s+)?)?"


class Said(NamedTuple):
    words: str  # as typed; for an item of a list, with the list's heading and other items
    reading: str  # quotations closed up, emphasis removed, and an item joined to its heading
    sure: bool  # False where it may describe a program, or be somebody else's, though nothing says so


def own_sentences(prompt: str) -> list[Said]:
    if rx(_SYNTHETIC).match(prompt):
        return []
    text = rx(rf"\A(?:{_PREFIX}){{1,2}}").sub("", prompt.replace("\r\n", "\n").lstrip("\ufeff"))
    if plan := rx(_PLAN).match(text):
        text = plan[0]
    text = _without_markup(text)
    lines, start = [], 0
    for line in _closed(text).split("\n"):
        lines.append(_Line(text[start : start + len(line)], line))
        start += len(line) + 1
    found = list(_sentences(_unwrapped(lines)))
    afterword = (
        r"\^|the above\b|(?:that|this)(?:'s| is| was) "
        r"(?:what|from|the (?:output|message|error|header|comment))\b"
        r"|(?:that|this|the above) (?:came|comes) from|(?:what does|why does) (?:that|this|it) (?:mean|say)"
        r"|(?:—|--) ?\w+$|(?:can you |could you |please )?(?:proofread|translate|reword|rephrase) (?:this"
        r"|that|the above)\W*$"
    )
    last = max((n for n, each in enumerate(found) if rx(afterword).match(each.reading)), default=0)
    return [each._replace(sure=False) for each in found[:last]] + found[last:]


def plain_sentences(paragraph: str) -> list[Said]:
    """Of a text that is known to be its author's own."""
    return [Said(words, reading, True) for words, reading in _split(_Line(paragraph, _closed(paragraph)))]


def _closed(text: str) -> str:
    """Of the same length as the text, so that a place in one is a place in the other."""
    closed = text.replace("\u2019", "'").replace("\u2018", "'").replace("\xa0", " ")
    return rx(_QUOTATION).sub(lambda found: rx(r"\s").sub(GAP, found[0]), closed)


class _Line(NamedTuple):
    typed: str
    closed: str

    @property
    def indent(self) -> int:
        return len(self.closed) - len(self.closed.lstrip())

    @property
    def start(self) -> int:
        """Of the words, after any bullet."""
        bullet = rx(_BULLET).match(self.closed)
        return bullet.end() if bullet else 0

    @property
    def is_item(self) -> bool:
        return self.start > self.indent


def _without_markup(text: str) -> str:
    """Fenced code and tagged blocks become a quoted line. One that is never closed runs to the end."""
    text = rx(r"</?command-args>|^## My request for Codex:", re.M).sub(
        "\n", text.rpartition("## My request for Codex:")[2]
    )
    blocks = (
        r"(?P<fence>`{3,}+|^[ \t]{0,8}~{3,}+|\"\"\"|''')(?s:.*?)(?:(?P=fence)|\Z)|<!--(?s:.*?)(?:-->|\Z)"
        r"|^[ \t]{0,8}<(?P<tag>[a-z][\w-]{1,40})(?: [^<>\n]{0,300})?>(?s:.*?)(?:</(?P=tag)>|\Z)"
        r"|<(?P<inline>[a-z][\w-]{1,40})(?: [^<>\n]{0,300})?>[^<]{0,5000}+</(?P=inline)>|~~[^~\n]{1,600}~~"
    )
    return rx(blocks, re.M | re.I).sub("\n>\n", text)


def _unwrapped(lines: list[_Line]) -> list[_Line]:
    """Joins a sentence that was broken over lines."""
    joined: list[_Line] = []
    goes_on = (
        r"\s*(?:unless|except|until|without|if|when|or|that|which|by|in|of|to|from|for|with|yet|other than)\b"
    )
    unfinished = (
        r"(?:,|\b(?:the|a|to|or|and|but|not|don't|never|that|says?|said"
        r"|should|must|touch|edit|modify|in|if))$"
    )
    for line in lines:
        last = joined[-1] if joined else None
        if (
            last
            and 0 < len(last.closed.strip()) < MAX_SENTENCE
            and line.closed.strip()
            and not line.is_item
            and not last.closed.endswith((".", "!", "?", ":", ">"))
            and (rx(goes_on, 0).match(line.closed) or rx(unfinished).search(last.closed.rstrip()[-12:]))
        ):
            joined[-1] = _Line(f"{last.typed}\n{line.typed}", f"{last.closed} {line.closed}")
        else:
            joined.append(line)
    return joined


def _sentences(lines: list[_Line]) -> Iterator[Said]:
    pasted = ""  # "machine" or "prose", while in text that somebody else wrote
    fresh = False  # the paste was announced, and has not begun
    section = "own"
    doubt_below: int | None = None  # the indent of a line that makes the lines under it unsure
    doubt_from = -1  # the first line under it, if the doubt ends with that paragraph
    skip_to = 0
    for number, line in enumerate(lines):
        body = line.closed[line.start :].strip()
        if number < skip_to or not body:
            continue
        quoted = body.startswith(">") or (fresh and rx(rf"[\"“][^ ]*{GAP}[^ ]*[\"”]").fullmatch(body))
        if quoted or (line.indent >= 4 and not line.is_item and number):
            pasted = "" if fresh else pasted
            continue
        if not pasted and rx(pastes.MACHINE_LINE, 0).match(line.closed):
            pasted, fresh = "machine", True
        if pasted:
            ends = pasted == "machine" and not fresh and _ends_the_output(lines, number)
            fresh = False
            if not ends:
                continue
            pasted = ""
        if heading := rx(r"#{1,6} *+(.*)").match(body):
            section = pastes.section(_reading(heading[1][:200]))
            if not rx(pastes.LIST_HEAD).search(body[:200]):
                continue
        after_the_list = number > doubt_from + 1 and not line.is_item and _starts_a_paragraph(lines, number)
        if doubt_below is not None and (line.indent <= doubt_below or (after_the_list and doubt_from >= 0)):
            doubt_below = None
        pieces = list(_split(line))
        items = _items(lines, number) if pieces and _heads_a_list(pieces[-1][1], bool(heading)) else []
        sure = doubt_below is None and (
            section == "own" or (section == "unknown" and bool(rx(_TO_AN_EDITOR).search(body)))
        )
        reported = ""
        for words, reading in pieces[:-1] if items or heading else pieces:
            if rx(MACHINE_WORDS).search(reported) and rx(pastes.ABOUT_THE_PASTE).match(reading):
                reported = ""
            yield Said(words, reading, sure and not reported)
            reported = reported or (reading if pastes.reports(reading) else "")
        if items:
            words = "\n".join(
                [pieces[-1][0], *(item.typed.rstrip() for item in items if item.closed.strip())]
            )
            head = pieces[-1][1].lstrip("# ").rstrip(":")
            for item in items:
                for _, reading in _split(item):
                    yield Said(words, f"{head} {reading}", sure and not reported)
            skip_to = number + 1 + len(items)
        elif pieces and (kind := pastes.introduces(pieces[-1][1])):
            if kind == "doubt":
                doubt_below = line.indent if line.is_item else -1
                listed = any(each.closed.strip() for each in lines[number + 1 : number + 2])
                doubt_from = (
                    number + 1 if listed and (len(body.split()) > 2 or lines[number + 1].is_item) else -1
                )
            else:
                pasted, fresh = kind, pieces[-1][1].endswith(":") or kind == "prose"


def _starts_a_paragraph(lines: list[_Line], number: int) -> bool:
    return number > 1 and not lines[number - 1].closed.strip()


def _ends_the_output(lines: list[_Line], number: int) -> bool:
    """Whether the person speaks again on this line, after what a program printed."""
    line = lines[number]
    body = line.closed[line.start :].strip()[:MAX_SENTENCE]
    if rx(pastes.BACK_TO_THE_AGENT).match(body):
        return True
    if not _starts_a_paragraph(lines, number) or rx(pastes.MACHINE_LINE, 0).match(line.closed):
        return False
    announced = rx(r"(?:please )?(?:fix|here)\b|[^:]*:\s*$").match(lines[0].closed)
    last = announced and not any(each.closed.strip() for each in lines[number + 1 : number + 3])
    return bool(
        rx(pastes.ABOUT_THE_PASTE).search(body)
        or (last and rx(pastes.MACHINE_LINE, 0).match(lines[number - 2].closed))
    )


def _split(line: _Line) -> Iterator[tuple[str, str]]:
    ends = (
        r"(?<!\be\.g)(?<!\bi\.e)(?<!\betc(?=\. (?-i:[a-z]+ )))(?<!\bvs)(?<!\bp\.s)"
        r"(?<![.!?])[.!?]++[*_)\"”]{0,3}(?=\s|$)|$"
    )
    start = line.start
    for end in rx(ends).finditer(line.closed, start):
        words = line.typed[start : end.end()].strip()
        if 0 < len(words) <= MAX_SENTENCE:
            yield words, _reading(line.closed[start : end.end()])
        start = end.end()


def _reading(closed: str) -> str:
    emphasis = r"(?<![\w/*.])(\*{1,3}|_)(?=[^\W_]|[`@])([^*\n]{1,300}?)\1(?![\w/*]|\.\w)"
    plain = rx(emphasis).sub(r"\2", closed) if "*" in closed or "_" in closed else closed
    plain = rx(r"\[([^\[\] ]{1,200})\]\([^() ]{1,300}\)").sub(r"\1", plain)  # a link
    plain = rx(r"(?<![^ ])`?([\w./-]*/)\{([\w./-]+(?:,[\w./-]+)+)\}([\w./-]*[\w/])?`?").sub(_expanded, plain)
    plain = rx(
        r"(?:,|(?<=/)|(?<=\.\w\w)) (?:ok|okay|alright|got it|understood|understand|yeah|clear)\?$"
    ).sub("", respelt(plain))  # which asks nothing
    return " ".join(rx(r"[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]").sub("", plain).split())


def _expanded(braces: re.Match[str]) -> str:
    return " and ".join(f"{braces[1]}{name}{braces[3] or ''}" for name in braces[2].split(","))


def _heads_a_list(reading: str, heading: bool) -> bool:
    return (heading or reading.endswith(":")) and bool(rx(pastes.LIST_HEAD).search(reading))


def _items(lines: list[_Line], head: int) -> list[_Line]:
    """The bullets under a heading, or its lines of one word each."""
    items: list[_Line] = []
    for line in lines[head + 1 : head + 1 + MAX_LIST]:
        if not items and not line.closed.strip():
            items.append(line)
            continue
        beside = lines[head].is_item and line.indent <= lines[head].indent
        if beside or line.closed.startswith(">") or not (line.is_item or len(line.closed.split()) == 1):
            break
        items.append(line)
    return items if any(item.closed.strip() for item in items) else []
