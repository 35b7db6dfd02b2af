"""`test`, `[` and `[[`."""

from __future__ import annotations

import operator
import os

from controlplane.analysis import patterns
from controlplane.analysis.process import Process
from controlplane.analysis.shell import words
from controlplane.analysis.shell.plain import Tree
from controlplane.analysis.shell.state import Shell, array
from controlplane.analysis.values import UNKNOWN, Status, both, known, negate, number

_NUMERIC = {f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
_TEXTUAL = {"=": operator.eq, "==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt}
_KINDS = {"-f": "file", "-d": "folder", "-L": "link", "-h": "link"}
_ACCESS = {"-r": os.R_OK, "-w": os.W_OK, "-x": os.X_OK}


def test(p: Process) -> None:
    p.succeed()
    p.status = _test(p, p.args[:-1] if p.name == "[" else p.args)


def _test(p: Process, args: list[str]) -> Status:
    if len(args) == 3 and args[1] in (*_NUMERIC, *_TEXTUAL):
        return _compare(*args)
    if len(args) == 3 and args[1] in ("-nt", "-ot"):
        first, second = (p.files.stat(p.path(word)) for word in args[:: 2 if args[1] == "-nt" else -2])
        return first.st_mtime_ns > second.st_mtime_ns if first and second else None
    if args[:1] == ["("] and args[-1] == ")" and "(" not in args[1:]:
        return _test(p, args[1:-1])
    for joiner in ("-o", "-a"):
        if joiner in args[1:-1] and "(" not in args:
            cut = args.index(joiner, 1)
            return _join(joiner == "-a", _test(p, args[:cut]), _test(p, args[cut + 1 :]))
    if len(args) > 1 and args[0] == "!":
        return negate(_test(p, args[1:]))
    if len(args) == 2:
        return _unary(p, *args)
    return _unary(p, "-n", "".join(args)) if len(args) < 2 else None


def extended(sh: Shell, node: Tree) -> Status:
    kind, sign = node.get("Type"), node.get("Op", "")
    if kind == "ParenTest":
        return extended(sh, node["X"])
    if sign == "!":
        return negate(extended(sh, node["X"]))
    if sign in ("&&", "||"):
        left = extended(sh, node["X"])
        return left if left is (sign == "||") else _join(sign == "&&", left, extended(sh, node["Y"]))
    subject = words.text(sh, node.get("X", node))
    if kind != "BinaryTest":
        return subject in sh.variables if sign == "-v" else _unary(sh.process(["[["]), sign or "-n", subject)
    other = words.pattern(sh, node["Y"])
    if sign == "=~":
        regex = patterns.posix_regex(other, True) if known(subject, other) else None
        found = regex.search(subject) if regex else None
        groups = [found[0], *found.groups("")] if found else []
        sh.variables["BASH_REMATCH"] = array(groups) if regex else UNKNOWN
        return bool(found) if regex else None
    if sign in ("=", "==", "!="):
        return patterns.matches(other, subject) == (sign != "!=") if known(subject, other) else None
    return _test(sh.process(["[["]), [subject, sign, patterns.unescape(other)])


def _join(conjunction: bool, left: Status, right: Status) -> Status:
    return both(left, right) if conjunction else negate(both(negate(left), negate(right)))


def _compare(left: str, sign: str, right: str) -> Status:
    if sign in _TEXTUAL and known(left, right):
        return bool(_TEXTUAL[sign](left, right))
    numbers = number(left), number(right)
    return bool(_NUMERIC[sign](*numbers)) if sign in _NUMERIC and None not in numbers else None


def _unary(p: Process, sign: str, word: str) -> Status:
    if sign in ("-n", "-z"):
        filled = True if word.strip(UNKNOWN) else None if word else False
        return filled if sign == "-n" else negate(filled)
    path = p.path(word, follow=sign not in ("-L", "-h"))
    if not known(path) or sign not in (*_KINDS, *_ACCESS, "-e", "-a", "-s"):
        return None
    node = p.files.node(path) if word else None
    if node is None:
        return None if word and p.inquiry.strangers else False
    if sign in _ACCESS:
        return os.access(node.origin, _ACCESS[sign]) if node.origin else None
    if sign == "-s":
        found = p.files.stat(path)
        return found.st_size > 0 if found else _unary(p, "-n", node.text)
    return node.kind == _KINDS.get(sign, node.kind)
