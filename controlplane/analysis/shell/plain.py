"""Most commands are words and operators alone. These get shfmt's tree without the cost of starting it."""

from __future__ import annotations

import re
from typing import Any

Tree = dict[str, Any]

MAX_LENGTH = 4000

_PART = r"""[A-Za-z0-9_./:,@%+=~*?^-]++|'[^'\r]*+'|"(?:[^"$`\\\r]|\\[^\r\n])*+\""""
_PARTS = re.compile(_PART)
_TOKEN = re.compile(rf"[ \t]*+(?:(&&|\|\||[|;\n])|([0-9]?)(>>|>&|>|<)(?![<>&|(])|((?:{_PART})++))")
_RESERVED = frozenset(
    "if then elif else fi for while until do done case esac in select function time coproc let "  # noqa: SIM905
    "declare local export readonly typeset nameref repeat foreach end @test".split()
)


def parse_plain(script: str) -> list[Tree] | None:
    """None unless the script is surely read as shfmt reads it."""
    script = script.strip(" \t\n")
    if len(script) > MAX_LENGTH:
        return None
    commands: list[tuple[str, Tree]] = []  # each with the operator before it
    words: list[Tree] = []
    redirects: list[Tree] = []
    joiner, position, redirecting = ";", 0, False
    script += "\n"
    while position < len(script):
        token = _TOKEN.match(script, position)
        if not token:
            return None
        position = token.end()
        operator, number, arrow, word = token.groups()
        if word:
            if word[0] == "=" or (word.isdigit() and script[position] in "<>"):
                return None
            if not words and not redirecting and (word in _RESERVED or "=" in word):
                return None
            if redirecting:
                redirects[-1]["Word"] = _word(word)
            else:
                words.append(_word(word))
            redirecting = False
        elif redirecting or not words:
            return None
        elif arrow:
            redirects.append({"Op": arrow, "N": {"Value": number}} if number else {"Op": arrow})
            redirecting = True
        else:
            command = {"Cmd": {"Type": "CallExpr", "Args": words}}
            commands.append((joiner, {**command, "Redirs": redirects} if redirects else command))
            joiner, words, redirects = operator, [], []
    return _grouped(commands)


def _word(text: str) -> Tree:
    return {"Parts": [_part(piece) for piece in _PARTS.findall(text)]}


def _part(text: str) -> Tree:
    inner = text[1:-1]
    if text[0] == "'":
        return {"Type": "SglQuoted", "Value": inner} if inner else {"Type": "SglQuoted"}
    if text[0] == '"':
        parts = [{"Type": "Lit", "Value": inner}]
        return {"Type": "DblQuoted", "Parts": parts} if inner else {"Type": "DblQuoted"}
    return {"Type": "Lit", "Value": text}


def _grouped(commands: list[tuple[str, Tree]]) -> list[Tree]:
    for operators in (("|",), ("&&", "||")):
        grouped: list[tuple[str, Tree]] = []
        for operator, right in commands:
            if operator in operators:
                before, left = grouped.pop()
                grouped.append(
                    (before, {"Cmd": {"Type": "BinaryCmd", "Op": operator, "X": left, "Y": right}})
                )
            else:
                grouped.append((operator, right))
        commands = grouped
    return [statement for _, statement in commands]
