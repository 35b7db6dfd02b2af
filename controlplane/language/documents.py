"""The sentences of an instruction file, each joined to what its heading or its list says of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from controlplane.language.grammar.conditions import CONSENT
from controlplane.language.speech import GAP, Said, plain_sentences
from controlplane.language.words import rx

FORBIDDEN, ASK_BEFORE, UNTOUCHED = "forbidden:", "ask before", "do not edit"
MAX_LINE = 5000  # characters; a longer line is data

_CROSS, _TICK = "[❌🚫⛔✗✘🛑]", "[✅✓✔]"
_ITEM = r"(?P<indent>\s*)(?:(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?|(?=[❌🚫⛔✅⚠]))"
_NEVER = (
    r"(?:(?:things|what|actions|commands|absolute(?:ly)?|strictly|hard|critical|the|you|agents?|claude"
    r"|should|must|to|git) )*(?:never|don'?ts?|do nots?|not|avoid|forbidden|prohibit(?:ed|ions)|banned"
    r"|disallowed|not allowed|anti-?patterns)(?: (?:to|do|rules?|list|actions?|commands?|operations?"
    r"|practices|patterns|behaviou?rs|any|of|these|this|the|following|things|git|ever))*"
)
_ASK = (
    r"(?:always )?ask(?: (?:me|the user))? (?:first|before)(?: (?:doing|you|any|of|these|this|the"
    r"|following))*|(?:\w+ ){0,3}(?:requir|need)\w* (?:\w+ ){0,2}(?:approval|permission"
    r"|confirmation)(?: first)?"
)
_NO_EDITS = r"\b(?:do not|don'?t|never|not to|must not) (?:\w+ or )?(?:edit|modify|touch|change)"
_BEFORE = (
    r"\b(?:before|prior to) (?:(?:you|every|each|any|a|making|creating|opening|submitting) )*(?:commit|push"
    r"|pr\b|pull request)\w*(?: (?:or|and) \w+(?: an? (?:pr|pull request))?)?(?: (?:any|your|the))?(?: "
    r"(?:code|changes?|work))?(?=\W*$"
    r"|[,:(]| (?:run|always|you|make|ensure))"
)
# What stands under such words holds at some times only, or is no instruction at all.
_IN_DOUBT = (
    r"^(?:if|when(?:ever)?|while|during|unless|after|once|for|in|on|with|as)\b(?!(?: (?:working|work|making"
    r"|writing|committing|contributing|editing|you|in|on|with|all|any|this|the|ai|coding|code|changes|git"
    r"|commits?|project|repo\w*|codebase|agents?|assistants?|claude|codex|general))+$)|\b(?:examples?"
    r"|samples?|templates?|e\.g|troubleshooting|(?:plan|review|debug|ask|test|dry-run)\w* mode|persona|role"
    r"|sub-?agents?|changelog|deprecated|old|wrong|bad|previously|optional|exceptions?|scenario|recommended"
    r"|\w+ projects$|^(?:key )?features$|^dry[- ]run$|tips|faq|prompts?|says?|only (?:if|when|for))\b|\b(?:if"
    r"|when) \w+ \w+|\?$"
)
_OWN_FRAME = (
    r"(?:don'?t|do not|never|no|avoid|always|you|only|ask|instead|prefer|but|if|when)\b|.*\binstead\W*$"
)
_CHECK = (
    r"test|lint|check|fmt|format|build|vet|clippy|tsc|mypy|pyright|ruff|verify|validate|\bci\b|pre-?commit"
    r"|prettier|rubocop|spec"
)
_THIRD_PERSON = (
    r"^(?:(?:the|an?|all|ai|coding|automated) )*(?:agents?|assistants?|ai|llms?|claude(?: code)?|codex) "
    r"(?:(?:is|are)(?P<are>)|(?=must|should|may|shall|can))"
)


class Passage(NamedTuple):
    """A paragraph, or an item of a list. A pronoun or an afterthought reaches no further."""

    line: int
    said: list[Said]
    ordering: bool  # its heading or its list makes it an instruction


class _Frame(NamedTuple):
    prefix: str = ""
    sure: bool = True


@dataclass
class _Block:
    kind: str  # "heading", "item", "text" or "code"
    line: int
    depth: int  # a heading's level, or an indent
    text: str


def passages(text: str) -> Iterator[Passage]:
    blocks = list(_blocks(text))
    headings: list[tuple[int, _Frame]] = []
    leads: list[tuple[int, _Frame]] = []  # the lines that the next items may stand under, with their indents
    for block, after in zip(blocks, [*blocks[1:], None], strict=False):
        said = plain_sentences(block.text)
        if block.kind == "heading":
            headings, leads = [each for each in headings if each[0] < block.depth], []
        elif block.kind != "code":
            leads = [each for each in leads if block.kind == "item" and each[0] < block.depth]
        outer = (leads or headings or [(0, _Frame())])[-1][1]
        if block.kind == "code":
            yield from _commands(block, outer)
            continue
        if not said:
            continue
        own = _frame(block.text, said, outer)
        if block.kind == "heading":
            headings.append((block.depth, own if block.depth > 1 or own.prefix else _Frame()))
        elif said[-1].reading.endswith(":") or rx(r"\W*\*\*[^*]+\*\*\W*").fullmatch(block.text):
            leads.append((block.depth if block.kind == "item" else -1, own))
        elif block.kind == "item":
            leads.append(
                (block.depth, _Frame("", outer.sure and not rx(r"(?:if|when)\b").match(said[0].reading)))
            )
        if block.kind == "heading" and (
            own.prefix or not rx(r"\W*(?:never|do not|don't|no|always) \w+ \w").match(said[0].reading)
        ):
            continue
        prefix = outer.prefix if block.kind == "item" else ""
        if rx(rf"\W*{_CROSS}").match(block.text):
            prefix = FORBIDDEN
        elif rx(rf"\W*{_TICK}").match(block.text) and prefix in (FORBIDDEN, UNTOUCHED):
            prefix = ""
        if after and rx(r"\W*(?:(?:the )?(?:only |one )?exceptions?\b|except\b|unless\b)").match(after.text):
            said += [each._replace(sure=False) for each in plain_sentences(after.text)[:1]]
        for first in _framed(said[0], prefix):
            sentences = [_direct(each, outer.sure) for each in (first, *said[1:])]
            yield Passage(block.line, sentences, bool(prefix) or first.reading != said[0].reading)


def _blocks(text: str) -> Iterator[_Block]:
    hidden = r"\A---\n(?s:.{0,5000}?)\n---\n|<!--(?s:.*?)(?:-->|\Z)|<example>(?s:.*?)(?:</example>|\Z)"
    text = rx(hidden).sub(lambda found: "\n" * found[0].count("\n"), "\n".join(text.splitlines()) + "\n")
    block: _Block | None = None
    fence = ""
    for number, raw in enumerate(text.split("\n"), 1):
        line = rx(r"^ {0,3}(?:> ?)+|^\s*</?[\w-]+>\s*$").sub("", raw[:MAX_LINE].expandtabs(4)).rstrip()
        mark = rx(r"\s*(`{3,}(?!.*`)|~{3,})").match(line)
        if block and fence:
            if mark and mark[1].startswith(fence):
                fence = ""
            else:
                block.text += f"{line}\n"
            continue
        item, heading = rx(_ITEM).match(line), rx(r" {0,3}(#{1,6})\s*(.*)").match(line)
        if block and block.kind == "text" and rx(r"={3,}|-{3,}").fullmatch(line):
            block.kind, block.depth = "heading", 1 + line.startswith("-")
            continue
        if (
            block
            and block.kind in ("item", "text")
            and line
            and not (mark or item or heading)
            and _runs_on(block.text, line)
        ):
            block.text += f" {line.strip()}"
            continue
        if block:
            yield block
        indent = len(line) - len(line.lstrip())
        if mark:
            fence, block = mark[1], _Block("code", number, indent, "")
        elif heading:
            block = _Block("heading", number, len(heading[1]), heading[2])
        elif item:
            block = _Block("item", number, indent, line[item.end() :])
        elif line.startswith("|"):
            block = _Block("text", number, 0, " - ".join(cell.strip() for cell in line.strip("|").split("|")))
        else:
            is_code = indent >= 4 and not block
            block = _Block("text", number, indent, line.strip()) if line and not is_code else None
    if block:
        yield block


def _runs_on(before: str, line: str) -> bool:
    """Many write one rule a line, with no full stop."""
    starts_anew = rx(r"\s*(?:\||\**[A-Z])", 0).match(line) and not rx(
        r"(?:[,.]|\b(?:the|an?|to|or|and|in|of))$"
    ).search(before)
    return not starts_anew and len(before) < MAX_LINE and not before.rstrip("*").endswith(":")


def _frame(typed: str, said: list[Said], outer: _Frame) -> _Frame:
    """What these words say of the items under them."""
    words = _as_to_the_agent(rx(r"^[\W\d]*(?<!`)|[\s:.!*_]+$").sub("", said[-1].reading))
    bare = rx(r"\s*(?:\(.*|[-\u2013\u2014] .*)").sub("", words)
    asked = rx(rf"\b(?:unless|without|until)\b.*\b{CONSENT}\b").search(
        " ".join(each.reading for each in said)
    )
    if rx(r"\((?:while|when|if|during|for|in|on)\b").search(words):
        return _Frame("", False)
    if rx(_NEVER).fullmatch(rx(r" (?:unless|without|until)\b.*").sub("", bare) if asked else bare):
        return _Frame(ASK_BEFORE if asked else FORBIDDEN, outer.sure)
    if rx(_ASK).fullmatch(bare):
        return _Frame(ASK_BEFORE, outer.sure)
    if before := rx(_BEFORE).search(
        rx(r"^pre-?(commit|push) (?:checks|checklist|requirements)").sub(r"before \1", words)
    ):
        certain = not rx(
            r"\b(?:if|when|unless|consider|optional\w*|can|may|one of|relevant|as needed|hooks?)\b"
        ).search(words)
        return _Frame(f"{before[0]}," * certain, outer.sure)
    if rx(_IN_DOUBT).search(words):
        return _Frame("", False)
    listed = r"(?: (?:any of |anything in )?(?:these|the following|files in)(?: \w+){0,2})?"
    if found := rx(
        rf"{_NO_EDITS}{listed}(?P<how> (?:by hand|manually|directly))?\W*$|^(?:protected|off[- ]limits)"
        r"(?: (?:files|paths|dir\w+))?$"
    ).search(words):
        return _Frame(f"{'do not hand-edit' if found['how'] else UNTOUCHED}", outer.sure)
    commands = (
        r"(?:you (?:must|should) )?(?:never|do not|don'?t|not) (?P<verb>run|use|execute|commit)\b"
        r"(?: [\w-]+){0,5}"
    )
    lead = (
        words
        if len(said) == 1 or not rx(r"(?:this|that) includes$").match(words)
        else said[-2].reading.rstrip(".")
    )
    if found := rx(commands).fullmatch(rx(r" (?:unless|without|until)\b.*").sub("", lead) if asked else lead):
        limited = rx(r" (?:in|on|for|with|to|against|before|without|unless|directly)\b").search(found[0])
        verb = "commit" if found["verb"].lower() == "commit" else "run"
        return _Frame("" if limited else f"{ASK_BEFORE if asked else 'never'} {verb}", outer.sure)
    resets = rx(r"\b(?:always|do|dos|do's|allowed|instead|good|correct|safe|use|ok)\b").search(words) or rx(
        _TICK
    ).search(typed)
    return _Frame("" if resets or len(words.split()) > 3 else outer.prefix, outer.sure)


def _framed(first: Said, prefix: str) -> list[Said]:
    """The first sentence of a passage, as it would be said without its heading, its label or its columns."""
    reading = first.reading
    described = (
        rf"(?P<path>`[^`]+`|[\w.-]*[./][\w./*-]*)(?::| [-\u2013\u2014]| \().*{_NO_EDITS}(?: it| them| these"
        r"| this)?(?: files?)?(?P<how> by hand| manually| directly)?\W*$"
    )
    if found := rx(described).match(reading):
        return [first._replace(reading=f"{UNTOUCHED} {found['path']}{found['how'] or ''}")]
    if rx(rf"`(?:--[\w-]+|\w+:{GAP}\w+)`(?::| [-\u2013\u2014]) ").match(reading):  # what an option does
        return [first._replace(sure=False)]
    if label := rx(r"(?P<label>[^:`.]{2,40}?)(?::| [-\u2013\u2014]) (?P<rest>.+)").match(reading):
        frame = _frame("", [first._replace(reading=label["label"])], _Frame())
        if frame.prefix and not frame.prefix.endswith((" run", " commit")):
            plain = not rx(r"\b(?:unless|if|when|except|without|until|instead|but|use)\b|[(;]").search(
                label["rest"]
            )
            items = (
                label["rest"].split(", ")
                if plain and frame.prefix in (FORBIDDEN, ASK_BEFORE)
                else [label["rest"]]
            )
            return [
                each
                for item in items
                for each in _framed(first._replace(reading=rx(r"^(?:or|and) ").sub("", item)), frame.prefix)
            ]
        if not frame.sure:
            return [first._replace(sure=False)]
        is_a_clause = rx(rf"{_OWN_FRAME}|(?:run|use|edit|commit|push|add|\w+ing) \w").match(label["label"])
        reading = reading if is_a_clause or len(label["label"].split()) > 4 else label["rest"]
    if not prefix or (
        rx(_OWN_FRAME).match(reading) and not (prefix.endswith(",") and reading.lower().startswith("always"))
    ):
        return [first._replace(reading=reading)]
    if prefix.endswith(",") and not rx(_CHECK).search(reading):
        return [first]
    return [first._replace(reading=f"{prefix} {reading}")]


def _commands(block: _Block, outer: _Frame) -> Iterator[Passage]:
    """Code is an example, but for the checks that are listed under "before you commit"."""
    lines = block.text.splitlines()
    if not outer.prefix.endswith(",") or rx(
        r"(?m)^\s*(?:cd|if|for) |#.*\b(?:or|if|optional\w*|only|single|specific)\b"
    ).search(block.text):
        return
    for number, line in enumerate(lines[:12], block.line + 1):
        command = rx(r"^\s*(?:\$ )?|\s*#.*").sub("", line)
        if rx(_CHECK).search(command) and not rx(r"watch|`").search(command):
            said = plain_sentences(f"{outer.prefix} run `{command}`")
            yield Passage(number, [each._replace(sure=outer.sure) for each in said], ordering=True)


def _direct(said: Said, sure: bool) -> Said:
    return said._replace(reading=_as_to_the_agent(said.reading), sure=said.sure and sure)


def _as_to_the_agent(reading: str) -> str:
    return rx(_THIRD_PERSON).sub(lambda found: "you " if found["are"] is None else "you are", reading)
