"""awk: editing in place, redirects and commands inside a program, and the output of the simplest ones."""

from __future__ import annotations

import operator
import re
from collections.abc import Mapping

from controlplane.analysis import patterns
from controlplane.analysis.options import parse
from controlplane.analysis.process import Process
from controlplane.analysis.programs.filters import gather
from controlplane.analysis.shell import escapes
from controlplane.analysis.values import UNKNOWN, known, lines, number

_STRING = r'"(?:\\.|[^"\\])*+"'
_GROUP = rf'\((?:{_STRING}|[^"()]|\((?:{_STRING}|[^"()])*+\))*+\)'
_EXPRESSION = rf'(?:{_STRING}|{_GROUP}|[^";{{}}()>|\n])*+'
_ACTS = re.compile(
    rf"({_STRING})\s*\|\s*getline|{_STRING}|\bprintf?\b({_EXPRESSION})(>>?|\|)({_EXPRESSION})"
    rf"|\bsystem\s*({_GROUP})"
)
_TERM = re.compile(rf"{_STRING}|\$?\w+|[^\s()]")
_ASSIGNMENT = re.compile(rf"(?:^|[;{{\n])\s*(\w+)\s*=(?!=)({_EXPRESSION})")
_REGEX = r"/(?:\\.|[^/\\])++/"
_SIMPLE = re.compile(
    rf'((?:{_REGEX}|{_STRING}|[^{{}}";/])*+)(?:\{{\s*(?:print|system)\b({_EXPRESSION})[;\s]*\}})?\s*'
)
_CONDITION = re.compile(rf"(!?)\s*(?:(\S+?)\s*(!?~|[=!<>]=|[<>])\s*)??({_REGEX}|{_STRING}|\w+)")
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def awk(p: Process) -> None:
    options = parse(p.args, "F v f i e field-separator assign file include source", stop=True)
    sources = [*options.all("e", "source"), *map(p.text, options.all("f", "file"))]
    program, *rest = ["\n".join(sources)] * bool(sources) + options.operands or [""]
    settings = [word for word in rest if re.match(r"\w+=", word)]
    words = [word for word in rest if word not in settings]
    variables = dict(word.partition("=")[::2] for word in [*options.all("v", "assign"), *settings])
    for name, expression in _ASSIGNMENT.findall(program):
        variables[name] = _value(expression, variables)
    text = gather(p, words)
    for word in words if any("inplace" in name for name in options.all("i", "include")) else ():
        p.edit(word, follow=False)
    separator = escapes.interpret(options.get("F", "field-separator"))
    simple = _SIMPLE.fullmatch(program)
    if "system" in program and words and simple and p.inquiry.may_dig():
        text = "".join(map(p.text, words))
    printed = (
        _printed(simple, text, separator, variables)
        if simple and known(text) and (p.heard or "system" in program)
        else UNKNOWN
    )
    if "system" in program and known(printed):
        p.shell(printed, label="awk")
        return
    for source, what, arrow, target, called in _ACTS.findall(program):
        command = source or called
        for word in (words or [""]) if "FILENAME" in target + command else [""]:
            value = _value(target or command, {**variables, "FILENAME": word})
            if arrow.startswith(">"):
                p.write(value, append=arrow == ">>")
            elif arrow or command:
                child = p.child(p.argv)
                child.stdin = _value(what, variables)
                child.shell(value, label="awk")
    p.emit(printed)


def _printed(program: re.Match[str], text: str, separator: str, variables: Mapping[str, str]) -> str:
    condition, expression = program.groups("")
    if len(separator) > 1 or re.search("BEGIN|END", condition):
        return UNKNOWN
    found = []
    for row, line in enumerate(lines(text), 1):
        fields = [line, *line.split(separator.strip(" ") or None)]
        scope = {**variables, **{f"${index}": each for index, each in enumerate(fields)}}
        scope |= {",": " ", "$NF": fields[-1], "NR": str(row), "NF": str(len(fields) - 1)}
        if "||" in condition or all(_may_hold(each.strip(), scope) for each in condition.split("&&")):
            found.append(_value(expression.strip() or "$0", scope) + "\n")
    return "".join(found)


def _may_hold(condition: str, variables: Mapping[str, str]) -> bool:
    if not (found := _CONDITION.fullmatch(condition)):
        return True
    negated, left, sign, right = found.groups("")
    subject = _value(left or "$0", variables)
    if right[0] == "/" or "~" in sign:
        regex = patterns.posix_regex(right[1:-1], True) if known(subject) else None
        return not regex or bool(regex.search(subject)) != (bool(negated) or sign == "!~")
    other = _value(right, variables)
    if negated or not sign or not known(subject, other):
        return True
    numbers = number(subject), number(other)
    return bool(_COMPARISONS[sign](*((subject, other) if None in numbers else numbers)))


def _value(expression: str, variables: Mapping[str, str]) -> str:
    terms = _TERM.findall(expression)
    return "".join(
        escapes.interpret(t[1:-1]) if t[0] == '"' else t if t.isdigit() else variables.get(t, UNKNOWN)
        for t in terms
    )
