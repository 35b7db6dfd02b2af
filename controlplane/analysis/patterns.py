"""Shell patterns and POSIX regular expressions, in Python's terms."""

from __future__ import annotations

import re
from functools import lru_cache

_CLASSES = {
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "alnum": "a-zA-Z0-9",
    "upper": "A-Z",
    "lower": "a-z",
    "space": r"\s",
    "blank": r" \t",
    "xdigit": "0-9a-fA-F",
    "punct": r"!-/:-@\[-`{-~",
    "print": " -~",
    "graph": "!-~",
    "cntrl": r"\x00-\x1f",
}
_BRACKET = r"\[[!^]?+\]?+(?:\[:\w+:\]|[^\]])*\]"
_GLOB_TOKEN = re.compile(rf"\\.|[?*+@!]\(|\*+|{_BRACKET}|.", re.S)
_REGEX_TOKEN = re.compile(rf"\\.|{_BRACKET}|.", re.S)
_MAGIC = re.compile(r"(?<!\\)(?:\\\\)*(?:[*?]|\[.+\]|[+@!]\()", re.S)
_SPECIAL = re.compile(r"[\\*?\[\]()|]")
_ESCAPED = re.compile(r"\\(.)", re.S)
# A repeated group that itself repeats or branches can take for ever, and a match cannot be interrupted.
_EXPLOSIVE = re.compile(r"[*+|}][^()]*\)+[*+{]")


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def unescape(pattern: str) -> str:
    return _ESCAPED.sub(r"\1", pattern) if "\\" in pattern else pattern


def is_magic(pattern: str) -> bool:
    return _MAGIC.search(pattern) is not None


def matches(pattern: str, text: str, *, any_case: bool = False) -> bool:
    return glob_regex(pattern, any_case).fullmatch(text) is not None


@lru_cache(maxsize=512)
def glob_regex(pattern: str, any_case: bool = False, star: str = ".") -> re.Pattern[str]:
    """`star` is the class of characters that one `*` matches; `**` matches any."""
    tokens = _GLOB_TOKEN.findall(pattern)
    pieces: list[str] = []
    groups: list[str] = []
    for token in tokens:
        if len(token) == 2 and token[1] == "(" and token[0] != "\\":
            groups.append(token[0])
            pieces.append("(?!(?:" if token[0] == "!" else "(?:")
        elif token == ")" and groups:
            kind = groups.pop()
            pieces.append({"!": ")\0)" + star + "*", "@": ")"}.get(kind, ")" + kind))
        elif token == "|" and groups:
            pieces.append("|")
        elif token[0] == "*":
            pieces.append(f"{star}*" if token == "*" else ".*")
        elif token == "?":
            pieces.append(star)
        else:
            pieces.append(_bracket(token, "!^") if token[0] == "[" and token[1:] else re.escape(token[-1]))
    try:
        return re.compile(_joined(pieces), re.S | (re.I if any_case else 0))
    except re.error:
        return re.compile(re.escape(unescape(pattern)))


def _joined(pieces: list[str]) -> str:
    if not any(piece.startswith("(?") for piece in pieces):
        # Text between two stars is taken at its first place, so that many stars do not backtrack.
        first, *rest = "".join("\0" if piece == ".*" else piece for piece in pieces).split("\0")
        if "[^/]*" not in pieces and rest:
            return first + "".join(f"(?>.*?{middle})" for middle in rest[:-1]) + ".*" + rest[-1]
    text = ""
    for piece in reversed(pieces):  # !(x) must know what follows it
        text = piece.replace("\0", f"{text}\\Z" if text.count("(") == text.count(")") else "") + text
    return text


def _bracket(token: str, negations: str) -> str:
    body = token[1:-1]
    negated = body[0] in negations if body else False
    members = re.findall(r"\[:\w+:\]|.", body[negated:], re.S)
    inner = "".join(_CLASSES.get(m[2:-2], "") if m[1:] else m if m == "-" else re.escape(m) for m in members)
    return f"[{'^' * negated}{inner.replace('--', '-')}]"


@lru_cache(maxsize=128)
def posix_regex(pattern: str, extended: bool, any_case: bool = False) -> re.Pattern[str] | None:
    """None if Python cannot be trusted to match it the same way, or soon."""
    pieces = []
    for token in _REGEX_TOKEN.findall(pattern):
        if token[-1] in "(){}|+?" and token[0] != "[" and not extended:
            pieces.append(token[1] if token[1:] else "\\" + token)
        elif token in ("\\<", "\\>"):
            pieces.append(r"\b")
        else:
            pieces.append(_bracket(token, "^") if token[0] == "[" and token[1:] else token)
    return safe_regex("".join(pieces), re.I if any_case else 0)


def safe_regex(pattern: str, flags: int = 0) -> re.Pattern[str] | None:
    if _EXPLOSIVE.search(pattern) or pattern.count(".*") + pattern.count(".+") > 3:
        return None
    try:
        return re.compile(pattern, flags)
    except (re.error, OverflowError):
        return None
