"""What an agent wrote that the code will not tell: why a choice was made, and how a tool misleads. Pure."""

from __future__ import annotations

from collections.abc import Iterator

from controlplane.core.text import one_line
from controlplane.language.words import rx
from controlplane.memory.extraction.findings import REASON, Finding, Turn, plain, sentences, stands_alone

_NARRATION = (
    r"^(?:let me|let's|i'll|i will|i'm|i am|next|if|once|should|want me|would you|high|medium|low|p\d|add"
    r"|added|verif\w+|check|test\w*:)\b|\b(?:i'd|you|your|could|skill|subagent|sandbox|apply_patch"
    r"|review(?:er)?s?|pre-?existing|the (?:old|new|previous|original))\b"
)
_DECIDED = r"^(?:design )?decision\s*[:—-]"
_CHOSE = r"^(?:(?:i|we)(?:'ve| have)? )?(?:decided|chose|chosen|opted|settled on|went with)\b"
_INTENDED = r"\b(?:deliberately|intentionally|on purpose|by design)\b"
_ALTERNATIVE = r"\b(?:instead of|rather than)\b|[,(] ?not \S|\b(?:chose|chosen|prefer\w*)\b.*\bover\b"
_DECISIONS = r"\b(?:decisions?|rationale|trade-?offs?|alternatives|rejected)\b|^why\b"
# What the repository does not control, so that no fix in it makes the sentence untrue.
_OUTSIDE = (
    r"(?<![\w./`-])(?:(?-i:[\w-]+ v\d[\d.]*|[A-Z]\w+ (?:CLI|API|SDK|Code|UI))|go-\w+|docker"
    r"|git(?:hub|lab)?(?! (?:history|hooks?|log|diff|repo\w*)\b)"
    r"|kubernetes|npm|pnpm|yarn|node(?:\.js)?|bun|pip|cargo|gradle|postgres\w*|mysql|sqlite|redis|s3|aws"
    r"|stripe|macos|windows|linux|bash|zsh|safari|chrome|firefox|react|django|rails|vite|webpack|jest|pytest"
    r"|cobra|(?:the )?(?:\w+ )?(?:library|driver|framework|sdk))(?![\w/-]|\.\w)"
)
_LIMIT = (
    r"(?:(?:doesn't|does not|don't|do not|won't|can't|cannot) (?:\w+ly )?"
    r"(?:work|support|respect|hono(?:u)?r|handle|persist|follow|preserve|allow|fire|expose|provide|send"
    r"|accept|report|read|resolve|expand)"
    r"|silently \w+s|ignores|rejects|only (?:supports|accepts|allows|fires|reads)|has a (?:known )?bug"
    r"|(?:incorrectly|wrongly) \w+s|uses? (?:a )?different)\b"
)
_MISLEADS = rf"{_OUTSIDE}(?:'s)?(?: [^\s,;:—]+){{0,3}} {_LIMIT}"
_BREAKS = r"\b\w+ing \S*[`._]\S*(?: \S+){0,5} (?:breaks|corrupts|deadlocks)\b(?!.*\b(?:tests?|build)\b)"
_BOUND = r"\bbecause (?:the )?`[^`]+`(?: \w+)? (?:can't|cannot|must not|may not) (?:import|depend|call|be)\b"
_CAUSE = r"^(?:the )?root cause(?: is| was|:)(?: that)? "
_SYMPTOM = r"^.{0,80}?\b(?:fail\w*|broken|(?:problem|issue|bug) (?:is|was)) (?:because|that) "
_BEFORE_THE_FIX = r"^[^,]*`[^,]*, but (?:actual(?:ly)?,? |in fact,? )?"  # what our own code assumed


def in_reply(turn: Turn) -> Iterator[Finding]:
    for each in sentences(turn["text"]):
        argued = rx(REASON).search(each) and rx(f"{_CHOSE}|{_INTENDED}|{_BOUND}").search(each)
        if (argued or rx(_DECIDED).match(each)) and _is_a_statement(each, 4):
            yield Finding("decision", each, turn)
        elif lesson := _lesson(each):
            yield Finding("note", lesson, turn)


def in_plan(turn: Turn) -> Iterator[Finding]:
    """An approved plan's steps end up in the code. Its reasons, and what it found out, do not."""
    parts = rx(r"(?m)^#{1,6} +(.*)$").split(rx(r"(?s)```.*?(?:```|\Z)").sub("", turn["text"]))
    for heading, body in zip(["", *parts[1::2]], parts[::2], strict=True):
        said = list(sentences(body))
        remedy = next((each for each in said if rx(r"fix: ").match(each) and stands_alone(each)), "")
        for each in said:
            if lesson := _lesson(each):
                yield Finding("fix" if remedy else "note", f"{lesson} {remedy}".strip(), turn)
            elif (
                rx(REASON).search(each)
                and (rx(_DECISIONS).search(heading) or rx(f"{_ALTERNATIVE}|{_INTENDED}").search(each))
                and _is_a_statement(each, 5)
            ):
                yield Finding("decision", f"{topic(turn)}{each}", turn)
        if remedy and rx(_OUTSIDE).search(body):
            for each in said:
                if rx(_CAUSE).match(each) and rx(_LIMIT).search(each) and _is_a_statement(each, 5):
                    yield Finding("fix", f"{each} {remedy}", turn)


def topic(plan: Turn) -> str:
    """Its title, to put before a sentence that takes its subject for granted."""
    title = rx(r"(?m)^# +(?:(?:implementation )?plan\W+)?(.+)").search(plan["text"])
    return f"{one_line(plain(title[1]), 100)}: " if title else ""


def _lesson(sentence: str) -> str:
    """Without the day's symptom, or the mistake in the code, before it."""
    if not rx(f"{_MISLEADS}|{_BREAKS}").search(sentence):
        return ""
    cause = rx(_BEFORE_THE_FIX).sub("", rx(f"{_CAUSE}|{_SYMPTOM}").sub("", sentence))
    lesson = cause if rx(f"{_MISLEADS}|{_BREAKS}").search(cause) else sentence
    lesson = lesson[0].upper() + lesson[1:] if rx(r"[a-z]+ing ", 0).match(lesson) else lesson
    return lesson if _is_a_statement(lesson, 5) else ""


def _is_a_statement(sentence: str, least_words: int) -> bool:
    return not rx(_NARRATION).search(sentence) and stands_alone(sentence, least_words)
