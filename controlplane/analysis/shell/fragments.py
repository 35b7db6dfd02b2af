"""Cutting a script that does not parse into parts, so that each can be tried alone."""

from __future__ import annotations

import re

_TOKEN = re.compile(
    r"""\\.|\$'(?:[^'\\]|\\.)*+'|'[^']*+'|"(?:[^"\\]|\\.)*+"|`[^`]*+`|(?<![^\s;])#[^\n]*+"""
    r"""|<<<|<<-?[ \t]*+['"\\]?(?P<delimiter>\w++)['"]?|[$<>=]\(|&&|\|[|&]?|[<>][&|]|&>"""
    r"""|[^\s;&|()<>'"`\\$=]++|[ \t]++|.""",
    re.S,
)
_ENDS = (";", "\n", "&")
_JOINS = ("&&", "||", "|", "|&")
_OPENS = ("if", "case", "for", "while", "until", "select", "{")
_CLOSES = ("fi", "esac", "done", "}")
_LEADS = ("if", "then", "elif", "else", "while", "until", "do", "{", "!")  # a command follows
_GRAMMAR = re.compile(rf"\s*(?:(?:{'|'.join(map(re.escape, _LEADS + _CLOSES))})(?:\s+|$))*")
_LEAVES = re.compile(r"(exit|return|break|continue)\b")


def statements(script: str) -> list[str]:
    """The outermost statements. Joined, they are the script again."""
    return [text + end for text, end in _cut(script, flat=False)]


def commands(script: str) -> list[str]:
    """Every simple command, as if each ran whatever became of the others."""
    bare = (_GRAMMAR.sub("", text, count=1) for text, _ in _cut(script, flat=True))
    return [text for text in bare if text and not _LEAVES.match(text)]


def _cut(script: str, *, flat: bool) -> list[tuple[str, str]]:
    """Each part, and what ends it."""
    parts: list[tuple[str, str]] = []
    heredocs: list[str] = []
    start = position = brackets = blocks = 0
    is_first, is_joined = True, False  # whether a command begins here; whether one must follow
    while token := _TOKEN.match(script, position):
        text, position = token[0], token.end()
        if token["delimiter"]:
            heredocs.append(token["delimiter"])
        while text == "\n" and heredocs:
            end = re.compile(rf"(?m)^\t*{heredocs.pop(0)}$\n?").search(script, position)
            position = end.end() if end else len(script)
        if text[0] in " \t#":
            continue
        is_grouping = text in ("(", ")") and not brackets
        if flat:
            cuts = text in _ENDS or text in _JOINS or is_grouping
        else:
            blocks = max(blocks + is_first * ((text in _OPENS) - (text in _CLOSES)), 0)
            cuts = text in _ENDS and not blocks and not is_joined
        if text in ("(", ")", "$(", "<(", ">(", "=(") and not (flat and is_grouping):
            brackets = max(brackets + (-1 if text == ")" else 1), 0)
        if cuts and not brackets and not heredocs:
            kept = position if text == "\n" else token.start()
            parts.append((script[start:kept], script[kept:position]))
            start = position
        is_joined = text in _JOINS or (is_joined and text == "\n")
        is_first = text in (*_ENDS, *_JOINS, "(", ")", "$(") or (is_first and text in _LEADS)
    return [*parts, (script[start:], "")] if script[start:].strip() else parts
