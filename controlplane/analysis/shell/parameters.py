"""`$name` and all the forms of `${name...}`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator

from controlplane.analysis import patterns
from controlplane.analysis.shell import arithmetic, escapes
from controlplane.analysis.shell.pieces import Piece, expanded
from controlplane.analysis.shell.plain import Tree
from controlplane.analysis.shell.state import AbortError, Shell, elements
from controlplane.analysis.values import UNKNOWN, known, lines

MAX_MATCHED_LENGTH = 4096

_RANDOM = ("$", "!", "RANDOM", "SRANDOM", "BASHPID", "PPID", "EPOCHSECONDS")
_SET_BY_SHELL = ("-", "_", "LINENO", "SECONDS", "OSTYPE", "HOSTNAME", "UID", "EUID", "FUNCNAME", "PIPESTATUS")
_CASES: dict[str, Callable[[str], str]] = {
    "^^": str.upper,
    ",,": str.lower,
    "^": lambda value: value[:1].upper() + value[1:],
    ",": lambda value: value[:1].lower() + value[1:],
}
_ZSH_MODIFIERS: dict[str, Callable[[str], str]] = {
    "h": lambda value: os.path.dirname(value.rstrip("/")) or ".",
    "t": lambda value: os.path.basename(value.rstrip("/")),
    "r": lambda value: os.path.splitext(value)[0],
    "e": lambda value: os.path.splitext(value)[1][1:],
    "l": str.lower,
    "u": str.upper,
}


def expand(sh: Shell, part: Tree, quoted: bool) -> Iterator[Piece]:
    name = part.get("Param", {}).get("Value", "")
    operator, operand = part.get("Exp", {}).get("Op", ""), part.get("Exp", {}).get("Word")
    if not name and operator == "=":  # zsh's ${=name}
        yield expanded(sh.get(sh.grammar.text(sh, operand)) or "", False)
        return
    values, spread = _select(sh, part, name)
    if operator.lstrip(":") in ("-", "=", "?", "+"):
        absent = not values or (operator[0] == ":" and not any(values))
        if absent and operator[-1] == "?":
            raise AbortError
        if absent and operator[-1] == "=":
            values = [sh.grammar.text(sh, operand)]
            sh.set(name, values[0])
        elif operator[-1] == ("-" if absent else "+"):
            for piece in sh.grammar.pieces(sh, (operand or {}).get("Parts", []), quoted=quoted):
                yield piece._replace(splits=piece.splits or (not quoted and _is_literal(operand)))
            values = []
        elif operator[-1] == "+":
            values = []
    elif not values and not spread and "nounset" in sh.options and name != "*":
        raise AbortError
    else:
        values = _transform(sh, part, values, spread)
    flags = part.get("Flags", {}).get("Value", "")
    if "f" in flags:
        values, spread = lines("\n".join(values)), "@"
    elif flags.strip("@"):
        values = [UNKNOWN]
    if quoted and spread != "@":
        values = [(sh.get("IFS") or " ")[0].join(values)]
    for index, value in enumerate(values):
        if value or quoted:
            yield expanded(value, quoted or sh.zsh, index > 0)


def _is_literal(word: Tree | None) -> bool:
    return all(part["Type"] == "Lit" for part in (word or {}).get("Parts", []))


def _select(sh: Shell, part: Tree, name: str) -> tuple[list[str], str]:
    """The values, and `@` or `*` if they are a whole array's."""
    if not name:
        nested = part.get("NestedParam")
        return [sh.grammar.text(sh, {"Parts": [nested]}) if nested else UNKNOWN], ""
    if name in ("@", "*"):
        return sh.args, name
    value = sh.variables.get(name)
    if "Index" in part and name != "BASH_SOURCE":
        mark = part["Index"].get("Parts", [{}])[0].get("Value")
        if mark in ("@", "*"):
            return list(value) if part.get("Excl") and isinstance(value, dict) else elements(value), mark
        key = subscript(sh, name, part["Index"])
        if not known(key) or value == UNKNOWN:
            return [UNKNOWN], ""
        table = value if isinstance(value, dict) else {"0": value}
        return elements(table.get(key)), ""
    if part.get("Names"):
        return [UNKNOWN], ""
    if sh.zsh and isinstance(value, dict):
        return elements(value), "*"
    found = _scalar(sh, name)
    if part.get("Excl") and found:
        found = _scalar(sh, found) if known(found) else UNKNOWN
    return elements(found), ""


def subscript(sh: Shell, name: str, index: Tree) -> str:
    if f"assoc:{name}" in sh.options:
        return sh.grammar.text(sh, index) if "Parts" in index else UNKNOWN
    position = arithmetic.evaluate(sh, index)
    if position is None:
        return UNKNOWN
    return str(position + len(elements(sh.variables.get(name))) if position < 0 else position - sh.zsh)


def _scalar(sh: Shell, name: str) -> str | None:
    if name.isascii() and name.isdigit():
        return next(iter([sh.script, *sh.args][int(name[:9]) :]), None)
    if name == "#":
        return str(len(sh.args))
    if name == "?":
        return "0" if sh.status else UNKNOWN
    if (value := sh.get(name)) is not None:
        return value
    if name in _RANDOM:
        key = ("random", name)
        return str(sh.inquiry.memo.setdefault(key, sh.inquiry.fresh_name()))
    if name == "BASH_SOURCE":
        return sh.script
    if name == ("ZSH_VERSION" if sh.zsh else "BASH_VERSION"):
        return "5"
    return UNKNOWN if name in _SET_BY_SHELL or "vague" in sh.options else None


def _transform(sh: Shell, part: Tree, values: list[str], spread: str) -> list[str]:
    if part.get("Length"):
        return [str(len(values) if spread else len("".join(values))) if known(*values) else UNKNOWN]
    if "Slice" in part:
        return _slice(sh, part, values, spread)
    for modifier in part.get("Modifiers", []):
        values = [_modify(sh, modifier.get("Value", ""), value) for value in values]
    if "Repl" in part:
        old, new = (
            sh.grammar.pattern(sh, part["Repl"].get("Orig")),
            sh.grammar.text(sh, part["Repl"].get("With")),
        )
        return [_replace(value, old, new, part["Repl"].get("All", False)) for value in values]
    operator = part.get("Exp", {}).get("Op")
    if operator is None:
        return values
    operand = sh.grammar.pattern(sh, part["Exp"]["Word"])
    if operator in ("#", "##", "%", "%%"):
        return [_trim(value, operand, operator) for value in values]
    change = escapes.quote if operator + operand == "@Q" else _CASES.get(operator)
    return [change(value) for value in values] if change else [UNKNOWN]


def _modify(sh: Shell, modifier: str, value: str) -> str:
    if modifier in ("a", "A", "P"):
        return sh.process(["zsh"]).path(value)
    return _ZSH_MODIFIERS[modifier](value) if modifier in _ZSH_MODIFIERS and known(value) else UNKNOWN


def _slice(sh: Shell, part: Tree, values: list[str], spread: str) -> list[str]:
    bounds = part["Slice"]
    start = arithmetic.evaluate(sh, bounds.get("Offset"))
    length = arithmetic.evaluate(sh, bounds["Length"]) if "Length" in bounds else 1 << 30
    if start is None or length is None or not (spread or known(*values)):
        return [UNKNOWN]
    if not spread:
        return [value[start:][:length] for value in values]
    return ([sh.script, *values] if part["Param"]["Value"] in "@*" else values)[start:][:length]


def _trim(value: str, pattern: str, operator: str) -> str:
    if not known(pattern) or len(value) > MAX_MATCHED_LENGTH:
        return UNKNOWN
    if not known(value):  # a suffix comes off the unknown end, and the start stays
        return value.partition(UNKNOWN)[0] + UNKNOWN if operator == "%" and "/" not in pattern else UNKNOWN
    regex, cuts = patterns.glob_regex(pattern), range(len(value) + 1)
    for cut in cuts if operator in ("#", "%%") else reversed(cuts):
        if regex.fullmatch(value[:cut] if operator[0] == "#" else value[cut:]):
            return value[cut:] if operator[0] == "#" else value[:cut]
    return value


def _replace(value: str, pattern: str, new: str, everywhere: bool) -> str:
    if not known(pattern, value):
        return UNKNOWN
    if pattern[:1] in ("#", "%"):
        rest = _trim(value, pattern[1:], pattern[0] * 2)
        return value if rest == value and pattern[1:] else new + rest if pattern[0] == "#" else rest + new
    if not pattern:
        return value
    return patterns.glob_regex(pattern).sub(lambda _: new, value, count=0 if everywhere else 1)
