"""Shell code to shfmt's syntax tree, without positions and with operators as text."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from controlplane.analysis.effects import AnalysisError, OutOfTimeError, TooLargeError, UnreadableError
from controlplane.analysis.inquiry import TOO_DEEP, Inquiry
from controlplane.analysis.shell.plain import Tree, parse_plain

MAX_TREE_BYTES = 48_000_000
SURELY_TOO_DEEP = 200
MAX_KEPT, MAX_KEPT_LENGTH = 64, 8000

# The worker meets the same commands and scripts again and again. A tree is never changed.
_RECENT: dict[tuple[str, bool], list[Tree]] = {}

# shfmt prints operators as numbers that differ between its releases, so they are read from the source.
_ARITHMETIC = re.compile(rb"<<=|>>=|\*\*|&&|\|\||<<|>>|[-+*/%&|^<>=!]=|.", re.S)
_TEST = re.compile(rb"-[a-zA-Z]+|&&|\|\||[=!]=|=~|.", re.S)
_OPERATORS = {
    "BinaryArithm": _ARITHMETIC,
    "UnaryArithm": re.compile(rb"\+\+|--|.", re.S),
    "BinaryTest": _TEST,
    "UnaryTest": _TEST,
}
_OPERATOR = re.compile(rb"&&|\|[|&]?|;;&|;[;&|]|<<[<-]?|<[>&]|&?>>?[|!&]?|.", re.S)
_EXPANSION = re.compile(rb"(:?[-=?+]|:[#|*]|##?|%%?|\^\^?|,,?|@)$")
_UNCLOSED = re.compile(r"unclosed here-document [`'\"](.+)[`'\"]")
_DATA = re.compile(r"""<<-?[ \t]*['"\\]?(\w+).*?\n\t*\1$|'[^']*'|"[^"$`]*"|\\.""", re.S | re.M)
_ASSOCIATIVE = re.compile(r"\b(?:declare|local|typeset) +-[a-z]*A[a-z]* +(\w+)")
_KEY = r"\w*+[./:@-][\w./:@-]++"
_NESTING = re.compile(r"([({]|\b(?:if|do|case)\b)|[)}]|\b(?:fi|done|esac)\b")


def parse(inquiry: Inquiry, script: str, *, zsh: bool = False) -> list[Tree]:
    key = (script, zsh)
    if (recent := _RECENT.get(key)) is not None:
        return recent
    if key not in inquiry.memo:
        whole = _attempt(inquiry, script, zsh)
        if isinstance(whole, AnalysisError):
            whole = [_unreadable(whole, ""), *_in_parts(inquiry, script, zsh, whole)]
        elif len(script) <= MAX_KEPT_LENGTH:
            if len(_RECENT) >= MAX_KEPT:
                _RECENT.clear()
            _RECENT[key] = whole
        inquiry.memo[key] = whole
    statements: list[Tree] = inquiry.memo[key]
    return statements


def spelled(tree: object) -> Iterator[str]:
    """The plain text in a tree."""
    if isinstance(tree, dict) and isinstance(tree.get("Value"), str):
        yield tree["Value"]
    elif isinstance(tree, dict | list):
        for part in tree.values() if isinstance(tree, dict) else tree:
            yield from spelled(part)


def _attempt(inquiry: Inquiry, script: str, zsh: bool) -> list[Tree] | AnalysisError:
    try:
        plain = parse_plain(script)
        return parse_fully(inquiry, script, zsh=zsh) if plain is None else plain
    except OutOfTimeError:
        raise
    except AnalysisError as error:
        return error


def _in_parts(inquiry: Inquiry, script: str, zsh: bool, error: AnalysisError) -> Iterator[Tree]:
    """Halves a script until only the commands at fault are left. A shell might stop at one, or might not."""
    from controlplane.analysis.shell import fragments

    statements = fragments.statements(script)
    half = len(statements) // 2
    for part in (
        ("".join(statements[:half]), "".join(statements[half:])) if half else fragments.commands(script)
    ):
        parsed = error if inquiry.hurried() and parse_plain(part) is None else _attempt(inquiry, part, zsh)
        if not isinstance(parsed, AnalysisError):
            yield from parsed
        elif half:
            yield from _in_parts(inquiry, part, zsh, error)
        else:
            yield _unreadable(error, part)


def _unreadable(error: AnalysisError, text: str) -> Tree:
    return {"Cmd": {"Type": "Unreadable", "Error": error, "Text": text}}


def parse_fully(inquiry: Inquiry, script: str, *, zsh: bool = False) -> list[Tree]:
    _refuse_towers(script)
    script, complaints = _with_quoted_keys(script), []
    for dialect in ("zsh", "bash") if zsh else ("bash", "zsh"):
        source = script.encode(errors="replace")
        tree, complaint = _shfmt(inquiry, source, dialect)
        if unclosed := _UNCLOSED.search(complaint):  # shells end it at the end of the text
            source += f"\n{unclosed[1]}\n".encode()
            tree, complaint = _shfmt(inquiry, source, dialect)
        if not complaint:
            return _decode(tree, source)
        complaints.append(complaint)
    raise UnreadableError(f"The command does not parse: {complaints[0]}")


def _with_quoted_keys(script: str) -> str:
    """shfmt takes every index for arithmetic, even an associative array's `[src/a.py]`."""
    names = "|".join(_ASSOCIATIVE.findall(script))
    return (
        re.sub(rf"(\b(?:{names})|[\s(](?=\[{_KEY}\]=))\[({_KEY})\]", r'\1["\2"]', script) if names else script
    )


def _refuse_towers(script: str) -> None:
    """shfmt's output grows with the square of the depth, so the worst never reaches it."""
    if len(script) < 2 * SURELY_TOO_DEEP or len(_NESTING.findall(script)) < SURELY_TOO_DEEP:
        return
    depth = 0
    for opener in _NESTING.findall(_DATA.sub("", script) if script.count("<<") < 200 else ""):
        depth = depth + 1 if opener else max(depth - 1, 0)
        if depth > SURELY_TOO_DEEP:
            raise TooLargeError(TOO_DEEP)


def _shfmt(inquiry: Inquiry, source: bytes, dialect: str) -> tuple[bytes, str]:
    import subprocess

    argv = [inquiry.circumstances.shfmt, "--to-json", "-ln", dialect]
    seconds = inquiry.seconds_left() * 0.6  # what is left then is for the parts that need no parser
    try:
        done = subprocess.run(argv, input=source, capture_output=True, timeout=seconds, env={})
    except OSError as error:
        raise AnalysisError(f"The shell parser {argv[0]} cannot be run: {error.strerror}.") from None
    except subprocess.TimeoutExpired:
        raise AnalysisError("The shell parser did not answer in time.") from None
    if len(done.stdout) > MAX_TREE_BYTES:
        raise AnalysisError("The command has too many words to analyse in time.")
    complaint = done.stderr.decode(errors="replace").strip()[:200]
    if done.returncode and not re.search(r"\d+:\d+: ", complaint):
        raise AnalysisError(f"The shell parser {argv[0]} failed with status {done.returncode}. {complaint}")
    return done.stdout, complaint if done.returncode else ""


def _decode(tree: bytes, source: bytes) -> list[Tree]:
    def tidy(node: dict[str, Any]) -> Any:
        if "Line" in node:
            return node["Offset"]
        if "Op" in node and "OpPos" in node:
            found = _OPERATORS.get(node.get("Type", ""), _OPERATOR).match(source, node["OpPos"])
            node["Op"] = found[0].decode(errors="replace") if found else ""
        elif "Exp" in node:
            end = node["Exp"].get("At", node.get("Rbrace", 0))
            found = _EXPANSION.search(source, max(end - 2, 0), end)
            node["Exp"] = {"Op": found[0].decode() if found else "", "Word": node["Exp"].get("Word", {})}
        elif "Op" in node and "Patterns" not in node:  # the last item of a `case` may have no `;;`
            return {"Word": node["Word"], "At": starts[-1]} if "Word" in node else {}
        elif "InPos" in node:
            node["In"] = True
        if "Parts" in node:
            starts[-1] = node.get("Pos", 0)
        return {key: value for key, value in node.items() if type(value) is not int}

    starts = [0]  # where the word that was decoded last begins
    try:
        statements: list[Tree] = json.loads(tree, object_hook=tidy).get("Stmts", [])
    except ValueError:
        raise AnalysisError("The shell parser printed something other than a syntax tree.") from None
    return statements
