"""The signs by which pasted or reported text is told from the person's own."""

from __future__ import annotations

from controlplane.language.words import (
    LABEL,
    MACHINE_WORDS,
    OTHERS_WORDS,
    is_about_a_text,
    is_imperative,
    is_label,
    rx,
)

MACHINE_LINE = (
    r"\s{0,40}(?:[$%\u276f⏺⎿│|] |//|/\*|\*/|<!--|@@|\+\+\+|--- \S|\+\S"
    r"|diff --git|Traceback|File \"|at \S+ \(|E {3}"
    r"|\[[^\]\n]{2,60}\](?!\()|\d{4}-\d\d-\d\d|\d\d:\d\d|[A-Z][a-z]{2} +\d+ \d\d:"
    r"|\S{1,200}:\d+(?::\d+)?:|[{}]|\d+[\t→]"
    r"|(?i:\w*(?:error|exception|warning)|warn|fatal|hint|info|debug"
    r"|remote|usage|from|subject|user|assistant)"
    r"(?:\[\w+\])?:|(?:ERROR|WARN|WARNING|INFO|DEBUG|FAIL|FAILED|FATAL)\b|npm (?:ERR|WARN|warn|error))"
)
BACK_TO_THE_AGENT = (
    r"(?i)(?:\W{0,3}(?:please |pls |now |ok,? |just )*"
    r"(?:fix|debug|investigate|sort|figure|find out|look into|make it"
    r"|(?:can|could) you|(?:don'?t|do not|never) touch|don'?t|leave)\b)"
)
# No program prints this, wherever in a line it stands.
ABOUT_THE_PASTE = (
    r"(?:^|[.?!,] )(?:(?:please|pls|can you|could you) )*(?:fix|debug|sort|investigate) (?:it|this|that)\b"
    r"|^(?:i(?:'m| am| keep)? (?:get|see)\w* (?:this|that)|any ideas?)\b"
)
LIST_HEAD = (
    r"(?i)\b(?:don'?t|do not|never|must not|mustn't|not to|off[- ]limits|hands off|alone|no (?:changes|edits)"
    r"|read-only|untouched|avoid|out of scope|frozen|protected (?:files|paths)"
    r"|you (?:can|may) (?:now )?(?:edit|change|modify|touch))\b"
)


def section(heading: str) -> str:
    """Whose words stand under this heading."""
    if rx(rf"{LABEL}(?::.*)?|.*\bnot\b.*").fullmatch(heading) or is_label(heading):
        return "own"
    document = (
        r"\b(?:generated|contributing|changelog|licen[sc]e|copyright|guide|alternatives?|options?"
        r"|behaviou?r)\b|\w\.\w|^!"
    )
    return "foreign" if is_about_a_text(heading) or rx(document).search(heading) else "unknown"


def reports(reading: str) -> bool:
    """Whether the rest of the line goes on with somebody else's words."""
    before, colon, _ = reading.partition(": ")
    if colon and not is_label(before):
        return len(before.split()) == 1 or is_about_a_text(before)
    announces = (
        r"\b(?:says?|said|wrote|reads|sent(?: me)?|posted|got|received|translate) "
        r"(?:this|the following)(?: \w+| from .*)?\.$"
        r"|\b(?:add|append|insert|put|write) (?:this|the following) "
        r"(?:rule|line|sentence|note|comment|text|warning)\b.*\.$"
    )
    return bool(rx(announces).search(reading))


def introduces(reading: str) -> str:
    """What follows a line that ends so: "machine" or "prose" that is pasted, "doubt", or the person's own."""
    if rx(r"(?:\w+ ){0,2}(?i:from|via) (?:@\w+|[A-Z]\w+|the \w+)(?: \w+)?", 0).fullmatch(reading):
        return "" if is_imperative(reading) else "prose"
    if rx(r"\b(?:says|said|reads|wrote)$").search(reading):
        return "prose"
    if not reading.endswith(":"):
        points = rx(r"\b(?:(?<!think )this|these|following|below)\b").search(reading) and len(reading) < 100
        if not points or rx(LIST_HEAD).search(reading):
            return ""
    head = reading.rstrip(":. ")
    own = rf"(?:.*[,.] )?{LABEL}|(?:please )?(?:implement|follow|do|execute) (?:this|the following) ?\w*"
    if rx(own).fullmatch(head) or (reading.endswith(":") and is_label(head)):
        return ""
    if rx(MACHINE_WORDS).search(head) or rx(r"(?:please )?fix th\w+ \w+\.").fullmatch(reading):
        return "machine"
    if rx(OTHERS_WORDS).search(head):
        return "prose"
    describes = rx(r"\b(?:that|which|should|must|so|this|these|following|rules?)\b").search(head)
    return "doubt" if reading.endswith(":") and (describes or not is_imperative(head)) else ""
