"""`$((...))`. None is a number that cannot be known."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable

from controlplane.analysis.shell.plain import Tree
from controlplane.analysis.shell.state import Shell
from controlplane.analysis.values import UNKNOWN, number

_BINARY: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: int(a / b),
    "%": lambda a, b: a - b * int(a / b),
    "**": lambda a, b: pow(a, b, 1 << 63),
    "<<": lambda a, b: a << (b % 64),
    ">>": lambda a, b: a >> (b % 64),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&&": lambda a, b: bool(a and b),
    "||": lambda a, b: bool(a or b),
    ",": lambda a, b: b,
}


def evaluate(sh: Shell, node: Tree | None) -> int | None:
    if node is None:
        return 0
    kind, sign = node.get("Type"), node.get("Op", "")
    if kind == "ParenArithm":
        return evaluate(sh, node["X"])
    if kind == "UnaryArithm":
        value = evaluate(sh, node["X"])
        if sign in ("++", "--"):
            changed = _assign(sh, node["X"], _apply(sign[0], value, 1))
            return value if node.get("Post") else changed
        return None if value is None else {"-": -value, "!": int(not value), "~": ~value}.get(sign, value)
    if kind != "BinaryArithm":
        return integer(sh, sh.grammar.text(sh, node)) if "Parts" in node else None
    if sign == "=":
        return _assign(sh, node["X"], evaluate(sh, node["Y"]))
    left = evaluate(sh, node["X"])
    if sign == "?":
        return None if left is None else evaluate(sh, node["Y"].get("X" if left else "Y"))
    right = evaluate(sh, node["Y"])
    if sign not in _BINARY:
        return _assign(sh, node["X"], _apply(sign[:-1], left, right))
    return _apply(sign, left, right)


def integer(sh: Shell, text: str) -> int | None:
    if text.isidentifier():
        text = sh.get(text) or "0"
    if re.fullmatch(r"0[0-7]+|0x[0-9a-fA-F]+", text):
        return int(text, 16 if "x" in text else 8)
    return number(text.removeprefix("10#") or "0")


def _apply(sign: str, left: int | None, right: int | None) -> int | None:
    if left is None or right is None or sign not in _BINARY:
        return None
    try:
        result = int(_BINARY[sign](left, right))
    except (ArithmeticError, ValueError):
        return None
    return result if abs(result) < 1 << 63 else None


def _assign(sh: Shell, target: Tree, value: int | None) -> int | None:
    if name := target.get("Parts", [{}])[0].get("Value"):
        sh.set(name, UNKNOWN if value is None else str(value))
    return value
