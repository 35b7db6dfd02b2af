"""JavaScript's tokens."""

from __future__ import annotations

import re
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<space>\s+|//.*|\#!.*|/\*[\s\S]*?\*/)|(?P<name>\#?[\w$\ufdd0]+)"""
    r"""|(?P<string>"(?:\\[\s\S]|[^"\\\n])*+"|'(?:\\[\s\S]|[^'\\\n])*+')"""
    r"""|(?P<template>`(?:\\[\s\S]|\$\{(?:[^{}`]|\{[^{}]*\}|`[^`]*`)*+\}|[^`\\])*+`)"""
    r"""|(?P<sign>\.\.\.|[=!]==?|=>|\?\.(?!\d)|\+\+|--|(?:&&|\|\||\?\?|\*\*|[-+*/%<>&|^])=?|[\s\S])"""
)
_REGEX = re.compile(r"(?P<regex>/(?![/*])(?:\\.|\[(?:\\.|[^\]\\\n])*+\]|[^/\\\n])++/[a-z]*)")


class Token(NamedTuple):
    kind: str
    text: str
    starts_line: bool = False


def tokens(code: str) -> list[Token]:
    found: list[Token] = []
    position, starts_line = 0, True
    while position < len(code):
        last = found[-1] if found else Token("sign", ";")
        expects_value = (last.kind == "sign" and last.text not in ")]") or last.text == "return"
        match = (expects_value and _REGEX.match(code, position)) or _TOKEN.match(code, position)
        assert match
        position = match.end()
        if match.lastgroup != "space":
            found.append(Token(match.lastgroup or "", match[0], starts_line))
        starts_line = match.lastgroup == "space" and (starts_line or "\n" in match[0])
    return found


def unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), text, flags=re.S)


class Reader:
    def __init__(self, code: str) -> None:
        self.tokens, self.at = tokens(code), 0

    def peek(self, ahead: int = 0) -> Token:
        position = self.at + ahead
        return self.tokens[position] if position < len(self.tokens) else Token("end", "", True)

    def next(self) -> Token:
        token = self.peek()
        if token.kind == "end":
            raise SyntaxError
        self.at += 1
        return token

    def takes(self, *texts: str) -> bool:
        found = self.peek().text in texts
        self.at += found
        return found

    def expect(self, text: str) -> None:
        if not self.takes(text):
            raise SyntaxError

    def group_length(self) -> int:
        """How many tokens the bracket that opens here spans."""
        depth = length = 0
        while (token := self.peek(length)).kind != "end":
            length += 1
            depth += (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))
            if depth <= 0:
                break
        return length
