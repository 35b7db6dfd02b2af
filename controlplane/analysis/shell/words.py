"""Expanding words: braces, `~`, parameters, substitutions, splitting and globs, in the shell's order."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from controlplane.analysis import patterns
from controlplane.analysis.effects import AnalysisError
from controlplane.analysis.shell import arithmetic, escapes, globs, parameters
from controlplane.analysis.shell.pieces import Piece, expanded
from controlplane.analysis.shell.plain import Tree
from controlplane.analysis.shell.state import Shell
from controlplane.analysis.values import UNKNOWN

MAX_WORD_LENGTH = 8_000_000

_ORDINARY = re.compile(r"[^\\*?\[{~(]*")
_QUOTED_ESCAPE = re.compile(r'\\([$`"\\])|\\\n')
_HEREDOC_ESCAPE = re.compile(r"\\([$`\\])|\\\n")
_TILDE = re.compile(r"(\w+=)?~([\w.+-]*)(?=/|$)")
_SLOT = 0xF0000  # private characters hold the places of other parts while braces are expanded


def fields(sh: Shell, words: Iterable[Tree]) -> list[str]:
    found: list[str] = []
    for word in words:
        parts = word.get("Parts", [])
        if len(parts) == 1 and parts[0]["Type"] == "Lit" and _ORDINARY.fullmatch(parts[0]["Value"]):
            found.append(parts[0]["Value"])
            continue
        for variant in _brace_variants(parts):
            for field in _split(sh, pieces(sh, variant)):
                found += globs.pathnames(sh, field)
    return found


def text(sh: Shell, word: Tree | None) -> str:
    """As in an assignment: no splitting and no globs."""
    return patterns.unescape(pattern(sh, word))


def pattern(sh: Shell, word: Tree | None) -> str:
    found = pieces(sh, (word or {}).get("Parts", []))
    whole = "".join(" " * piece.starts_field + piece.pattern for piece in found)
    if len(whole) > MAX_WORD_LENGTH:
        raise AnalysisError("A value in the command grows too large to analyse.")
    return whole


def heredoc(sh: Shell, redirect: Tree) -> str:
    parts = redirect.get("Hdoc", {}).get("Parts", [])
    if any(part["Type"] != "Lit" or "\\" in part["Value"] for part in redirect["Word"]["Parts"]):
        body = "".join(part.get("Value", "") for part in parts)
    else:
        body = "".join(
            _HEREDOC_ESCAPE.sub(r"\1", part.get("Value", ""))
            if part["Type"] == "Lit"
            else text(sh, {"Parts": [{"Type": "DblQuoted", "Parts": [part]}]})
            for part in parts
        )
    return re.sub(r"(?m)^\t+", "", body) if redirect["Op"] == "<<-" else body


def pieces(sh: Shell, parts: list[Tree], *, quoted: bool = False) -> Iterator[Piece]:
    for index, part in enumerate(parts):
        kind, value = part["Type"], part.get("Value", "")
        if kind == "Lit" and quoted:
            yield Piece(patterns.escape(_QUOTED_ESCAPE.sub(r"\1", value)))
        elif kind == "Lit":
            yield Piece(_tilde(sh, value, len(parts) > 1) if index == 0 and "~" in value else value)
        elif kind == "SglQuoted":
            yield Piece(patterns.escape(escapes.interpret(value) if part.get("Dollar") else value))
        elif kind == "DblQuoted":
            yield from pieces(sh, part["Parts"], quoted=True) if "Parts" in part else [Piece("")]
        elif kind == "ParamExp":
            yield from parameters.expand(sh, part, quoted)
        elif kind == "CmdSubst":
            output = sh.grammar.substitute(sh, part.get("Stmts", [])).rstrip("\n").replace("\0", "")
            yield expanded(output, quoted)
        elif kind == "ArithmExp":
            result = arithmetic.evaluate(sh, part.get("X"))
            yield Piece(UNKNOWN if result is None else str(result))
        elif kind == "ProcSubst":
            yield Piece(sh.grammar.substitute_file(sh, part.get("Stmts", []), part["Op"].startswith(">")))
        elif kind == "ExtGlob":
            yield Piece(f"{part['Op'][0]}({part['Pattern'].get('Value', '')})")
        else:
            yield Piece(UNKNOWN)


def _tilde(sh: Shell, literal: str, continued: bool) -> str:
    found = _TILDE.match(literal)
    if not found or (continued and found.end() == len(literal)):
        return literal
    variable = {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(found[2])
    home = (sh.get(variable) if variable else None) or os.path.expanduser(f"~{found[2]}")
    return (found[1] or "") + patterns.escape(home) + literal[found.end() :]


def _brace_variants(parts: list[Tree]) -> Iterator[list[Tree]]:
    if not any(part["Type"] == "Lit" and "{" in part["Value"] for part in parts):
        yield parts
        return
    slots = {chr(_SLOT + index): part for index, part in enumerate(parts) if part["Type"] != "Lit"}
    whole = "".join(p["Value"] if p["Type"] == "Lit" else chr(_SLOT + i) for i, p in enumerate(parts))
    for variant in globs.braces(whole):
        chunks = re.split("([\U000f0000-\U000ffffd])", variant)
        yield [slots.get(chunk) or {"Type": "Lit", "Value": chunk} for chunk in chunks if chunk]


def _split(sh: Shell, found: Iterable[Piece]) -> list[str]:
    done: list[str] = []
    current: str | None = None
    for piece in found:
        chunks = separate(sh, piece.pattern) if piece.splits else [piece.pattern]
        for index, chunk in enumerate(chunks):
            if (index or piece.starts_field) and current is not None:
                done.append(current)
                current = None
            if chunk or not piece.splits:
                current = (current or "") + chunk
    return done if current is None else [*done, current]


def separate(sh: Shell, value: str, limit: int = 0) -> list[str]:
    separators = sh.get("IFS")
    separators = " \t\n" if separators is None else separators
    blanks = re.escape("".join(c for c in separators if c in " \t\n"))
    others = re.escape("".join(c for c in separators if c not in " \t\n"))
    padding = f"[{blanks}]*" if blanks else ""
    choices = [f"{padding}[{others}]{padding}"] * bool(others) + [f"[{blanks}]+"] * bool(blanks)
    return re.split("|".join(choices), value, maxsplit=limit) if choices else [value]
