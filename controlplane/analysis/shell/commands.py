"""Simple commands: assignments, then a function, a builtin or a program."""

from __future__ import annotations

import re

from controlplane.analysis.shell import arithmetic, builtins, parameters, words
from controlplane.analysis.shell.plain import Tree
from controlplane.analysis.shell.state import Shell, Value, Worlds, array, elements, merged
from controlplane.analysis.values import UNKNOWN, known

MAX_RECURSION = 12


def call(node: Tree, sh: Shell) -> Worlds:
    argv = words.fields(sh, node.get("Args", []))
    assignments = node.get("Assigns", [])
    if not argv:
        substituted = "CmdSubst" in repr(assignments)
        for assignment in assignments:
            _assign(sh, assignment)
        sh.status = sh.status if substituted else True
        return [sh]
    if "lastword" in sh.options:
        sh.set("_", argv[-1])
    if not assignments:
        return run(sh, argv)
    saved = {each["Name"]["Value"]: sh.variables.get(each["Name"]["Value"]) for each in assignments}
    added = saved.keys() - sh.exported
    for assignment in assignments:
        _assign(sh, assignment)
    sh.exported |= added
    worlds = run(sh, argv)
    for world in worlds:
        world.restore(saved)
        world.exported -= added
    return worlds


def run(sh: Shell, argv: list[str], *, functions: bool = True) -> Worlds:
    if functions and argv[0] in sh.functions:
        return _call_function(sh, argv)
    if builtin := builtins.BUILTINS.get(argv[0]):
        before, sh.status = sh.status, True
        if argv[0] in ("exit", "return") and not argv[1:]:
            sh.status = before
        return builtin(sh, argv) or [sh]
    p = sh.process(argv)
    p.runners.launch(p)
    sh.emit(p.printed())
    sh.status = p.status
    return [sh]


def _call_function(sh: Shell, argv: list[str]) -> Worlds:
    if len(sh.frames) >= MAX_RECURSION:
        sh.status = None
        return [sh]
    outer, sh.args = sh.args, argv[1:]
    sh.frames += ({},)
    worlds = sh.grammar.statement(sh.functions[argv[0]], sh)
    for world in worlds:
        world.restore(world.frames[-1])
        world.args, world.frames = outer, world.frames[:-1]
        world.flow = "exit" if world.flow == "exit" else ""
    return merged(worlds)


def declare(node: Tree, sh: Shell) -> Worlds:
    """export, local, declare, typeset and readonly."""
    variant, flags = node["Variant"]["Value"], ""
    for argument in node.get("Args", []):
        if "Name" in argument:
            value = None if argument.get("Naked") else _value(sh, argument)
            _declare(sh, variant, flags, argument["Name"]["Value"], value)
            continue
        for word in words.fields(sh, [argument["Value"]]):
            name, equals, text = word.partition("=")
            if word.startswith(("-", "+")):
                flags += word
            elif not known(name):
                sh.inquiry.doubtful = True
                sh.options |= {"vague"}
            else:
                _declare(sh, variant, flags, name, text if equals else None)
        if "A" in flags:
            sh.options |= {f"assoc:{each['Name']['Value']}" for each in node["Args"] if "Name" in each}
    sh.status = True
    return [sh]


def _declare(sh: Shell, variant: str, flags: str, name: str, value: Value | None) -> None:
    if "f" in flags:
        sh.exported |= {f"{name}()"}
        return
    is_local = variant in ("local", "declare", "typeset") and "g" not in flags
    if is_local and sh.frames and name not in sh.frames[-1]:
        sh.frames = (*sh.frames[:-1], {**sh.frames[-1], name: sh.variables.pop(name, None)})
    if "i" in flags:
        sh.options |= {f"integer:{name}"}
    if value is not None:
        sh.set(name, UNKNOWN if "n" in flags else value)
    if variant == "export" or re.search(r"-\w*x", flags):
        sh.exported = sh.exported - {name} if "n" in flags else sh.exported | {name}


def _assign(sh: Shell, node: Tree) -> None:
    sh.set(node["Name"]["Value"], _value(sh, node))


def _value(sh: Shell, node: Tree) -> Value:
    name = node["Name"]["Value"]
    old = sh.variables.get(name)
    table = dict(old) if isinstance(old, dict) else array(elements(old))
    if "Array" in node:
        table = table if node.get("Append") else {}
        for element in node["Array"].get("Elems", []):
            if "Index" in element:
                table[parameters.subscript(sh, name, element["Index"])] = words.text(sh, element.get("Value"))
            else:
                for item in words.fields(sh, [element["Value"]]):
                    table[str(len(table))] = item
        return table
    text = words.text(sh, node.get("Value"))
    if f"integer:{name}" in sh.options:
        start, amount = (
            arithmetic.integer(sh, name) if node.get("Append") else 0,
            arithmetic.integer(sh, text),
        )
        return UNKNOWN if start is None or amount is None else str(start + amount)
    if "Index" in node:
        return {**table, parameters.subscript(sh, name, node["Index"]): text}
    return (sh.get(name) or "") + text if node.get("Append") else text
