"""Lists, pipelines, conditions, loops and functions."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterable
from functools import partial

from controlplane.analysis import patterns
from controlplane.analysis.disk import Node
from controlplane.analysis.process import Process
from controlplane.analysis.shell import arithmetic, commands, conditions, loops, redirects, words
from controlplane.analysis.shell.parser import parse, spelled
from controlplane.analysis.shell.plain import Tree
from controlplane.analysis.shell.state import AbortError, Grammar, Shell, Worlds, each, joined, merged, split
from controlplane.analysis.values import UNKNOWN, Status, both, known, negate


def run_script(p: Process, script: str, options: Iterable[str]) -> None:
    """Runs code in a new shell, which is the process."""
    shell = _finish(evaluate(Shell(p, options, GRAMMAR), script))
    p.files.adopt(shell.files)
    p.output, p.status = [shell.output or ""], shell.status


def evaluate(sh: Shell, script: str) -> Worlds:
    if not known(script):
        sh.inquiry.doubtful = True
    if re.search(r"\$\{?_\b", script):  # kept only where it is used, since it makes equal states differ
        sh.options |= {"lastword"}
    return block(parse(sh.inquiry, script, zsh=sh.zsh), sh)


def block(statements: list[Tree], sh: Shell) -> Worlds:
    worlds = [sh]
    for node in statements:
        worlds = each(worlds, partial(statement, node))
    return worlds


def statement(node: Tree, sh: Shell) -> Worlds:
    sh.inquiry.seconds_left()
    if node.get("Background") or node.get("Disown") or node.get("Coprocess"):
        sh.inquiry.lingers = True
        sh.emit(_apart(sh, partial(_plain, node), sh.output is not None))
        sh.status = True
        return [sh]
    if node.get("Negated"):
        worlds = tested(sh, partial(_plain, node))
        for world in worlds:
            world.status = negate(world.status)
        return worlds
    return _plain(node, sh)


def _plain(node: Tree, sh: Shell) -> Worlds:
    command = node.get("Cmd", {"Type": "CallExpr"})
    began, before = time.monotonic(), (sh.output, sh.stdin, sh.tested, sh.frames, sh.args)
    try:
        if "Redirs" in node:
            lasting = command.get("Args") == [{"Parts": [{"Type": "Lit", "Value": "exec"}]}]
            worlds = redirects.redirected(sh, node["Redirs"], partial(_command, command), lasting)
        else:
            worlds = _command(command, sh)
    except AbortError:
        sh.flow, sh.status = "exit", False
        return [sh]
    except Exception as error:
        sh.inquiry.get_past(error, " ".join(spelled(node)), sh.cwd, began)
        sh.output, sh.stdin, sh.tested, sh.frames, sh.args = before
        return _unknown_step(sh)
    if command["Type"] in ("CallExpr", "Subshell", "TestClause") or command.get("Op") in ("|", "|&"):
        for world in worlds:
            if world.status is False and "errexit" in world.options and not world.tested:
                world.flow = world.flow or "exit"
    return worlds


def _unknown_step(sh: Shell) -> Worlds:
    sh.emit(UNKNOWN)
    sh.status, sh.flow = None, ""
    sh.options |= {"vague"}  # it may have set any variable
    return [sh]


def _unreadable(node: Tree, sh: Shell) -> Worlds:
    sh.inquiry.note_gap(node["Error"], node["Text"], sh.cwd)
    if re.match(r"(cd|pushd)\s", node["Text"]):
        sh.cwd = UNKNOWN
    return _unknown_step(sh) if node["Text"] else [sh]


def _command(node: Tree, sh: Shell) -> Worlds:
    kind = node["Type"]
    if kind in _FLAT:
        return _FLAT[kind](node, sh)
    is_loop = kind in ("ForClause", "WhileClause")
    sh.inquiry.loops += is_loop
    try:
        with sh.inquiry.deeper():
            return _NESTED[kind](node, sh) if kind in _NESTED else [sh]
    finally:
        sh.inquiry.loops -= is_loop


def tested(sh: Shell, run: Callable[[Shell], Worlds]) -> Worlds:
    before, sh.tested = sh.tested, True
    worlds = run(sh)
    for world in worlds:
        world.tested = before
    return worlds


def _apart(sh: Shell, run: Callable[[Shell], Worlds], heard: bool, stdin: str | None = None) -> str:
    """Runs in a subshell, and returns its output."""
    child = sh.subshell()
    child.output, child.trap = "" if heard else None, ""
    child.stdin = sh.stdin if stdin is None else stdin
    ended = _finish(run(child))
    if ended.files is not sh.files:
        sh.files.adopt(ended.files)
    sh.status = ended.status
    return ended.output or ""


def _finish(worlds: Worlds) -> Shell:
    ended: Worlds = []
    for world in worlds:
        trap, status, world.trap, world.flow = world.trap, world.status, "", ""
        for after in evaluate(world, trap) if trap else [world]:
            after.status = status
            ended.append(after)
    return joined(ended)


def substitute(sh: Shell, statements: list[Tree]) -> str:
    if len(statements) == 1 and "Cmd" not in statements[0]:  # $(< file)
        statements = [{**statements[0], "Cmd": parse(sh.inquiry, "cat")[0]["Cmd"]}]
    with sh.inquiry.deeper():
        return _apart(sh, partial(tested, run=partial(block, statements)), True)


def substitute_file(sh: Shell, statements: list[Tree], written: bool) -> str:
    with sh.inquiry.deeper():
        output = _apart(sh, partial(block, statements), True, UNKNOWN if written else None)
    if written:
        return "/dev/null"
    path = f"/dev/pipe{sh.inquiry.fresh_name()}"
    sh.files.put(path, Node("file", text=output))
    return path


def _chain(node: Tree, operators: tuple[str, str]) -> list[tuple[str, Tree]]:
    """The links of `a && b || c`, each with the operator before it. A long list is not a deep one."""
    links = []
    while True:
        links.append((node["Op"], node["Y"]))
        left = node["X"]
        if left.keys() != {"Cmd"} or left["Cmd"].get("Op") not in operators:
            return [("", left), *reversed(links)]
        node = left["Cmd"]


def _binary(node: Tree, sh: Shell) -> Worlds:
    if node["Op"] in ("|", "|&"):
        return _pipeline([stage for _, stage in _chain(node, ("|", "|&"))], sh)
    links = _chain(node, ("&&", "||"))
    worlds = [sh]
    for index, (operator, link) in enumerate(links):
        passed, failed = split(worlds) if operator else (worlds, [])
        going, resting = (failed, passed) if operator == "||" else (passed, failed)
        step = partial(statement, link)
        ran = each(going, step if index == len(links) - 1 else partial(tested, run=step))
        worlds = merged(ran + resting)
    return worlds


def _pipeline(stages: list[Tree], sh: Shell) -> Worlds:
    text = sh.stdin
    earlier: Status = True
    for stage in stages[:-1]:
        text = _apart(sh, partial(statement, stage), True, text)
        earlier = both(earlier, sh.status)
    if sh.zsh or "lastpipe" in sh.options:
        outer, sh.stdin = sh.stdin, text
        worlds = statement(stages[-1], sh)
        for world in worlds:
            world.stdin = outer
        return worlds
    sh.emit(_apart(sh, partial(statement, stages[-1]), sh.output is not None, text))
    if "pipefail" in sh.options:
        sh.status = both(earlier, sh.status)
    return [sh]


def _subshell(node: Tree, sh: Shell) -> Worlds:
    sh.emit(_apart(sh, partial(block, node.get("Stmts", [])), sh.output is not None))
    return [sh]


def _if(node: Tree | None, sh: Shell) -> Worlds:
    done, pending = [], [sh]
    while node and pending:
        if "Cond" in node:
            passed, pending = split(each(pending, partial(tested, run=partial(block, node["Cond"]))))
        else:
            passed, pending = pending, []
        done += each(passed, partial(block, node.get("Then", [])))
        node = node.get("Else")
    for world in pending:
        world.status = world.status if world.flow else True
    return merged(done + pending)


def _case(node: Tree, sh: Shell) -> Worlds:
    subject, items = words.text(sh, node["Word"]), node.get("Items", [])
    done: Worlds = []
    sh.status = True
    for index, item in enumerate(items):
        choices = [words.pattern(sh, word) for word in item["Patterns"]]
        sure = known(subject, *choices) or "*" in choices
        if sure and not any(patterns.matches(choice, subject) for choice in choices):
            continue
        body = list(item.get("Stmts", []))
        while items[index].get("Op") == ";&" and index + 1 < len(items):
            index += 1
            body += items[index].get("Stmts", [])
        if sure and item.get("Op") not in (";;&", ";|"):
            return merged(done + block(body, sh))
        done += block(body, sh.fork(True))
    return merged([*done, sh])


def _define(node: Tree, sh: Shell) -> Worlds:
    if "Name" not in node:  # zsh runs a function with no name at once
        return statement(node["Body"], sh)
    sh.functions, sh.status = {**sh.functions, node["Name"]["Value"]: node["Body"]}, True
    return [sh]


def _test(node: Tree, sh: Shell) -> Worlds:
    sh.status = conditions.extended(sh, node["X"])
    return [sh]


def _calculate(node: Tree, sh: Shell) -> Worlds:
    for expression in node.get("Exprs") or [node.get("X")]:
        value = arithmetic.evaluate(sh, expression)
        sh.status = None if value is None else value != 0
    return [sh]


GRAMMAR = Grammar(
    evaluate,
    block,
    statement,
    tested,
    substitute,
    substitute_file,
    commands.run,
    words.text,
    words.pattern,
    words.pieces,
)
_FLAT: dict[str, Callable[[Tree, Shell], Worlds]] = {
    "CallExpr": commands.call,
    "DeclClause": commands.declare,
    "BinaryCmd": _binary,
    "FuncDecl": _define,
    "TestClause": _test,
    "ArithmCmd": _calculate,
    "LetClause": _calculate,
    "Unreadable": _unreadable,
}
_NESTED: dict[str, Callable[[Tree, Shell], Worlds]] = {
    "Block": lambda node, sh: block(node.get("Stmts", []), sh),
    "Subshell": _subshell,
    "IfClause": _if,
    "CaseClause": _case,
    "ForClause": loops.for_loop,
    "WhileClause": loops.while_loop,
    "TimeClause": lambda node, sh: statement(node.get("Stmt", {}), sh),
    "CoprocClause": lambda node, sh: statement({**node["Stmt"], "Background": True}, sh),
}
