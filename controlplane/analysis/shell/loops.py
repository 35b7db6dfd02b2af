"""`for`, `while` and `until`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from controlplane.analysis.shell import arithmetic, words
from controlplane.analysis.shell.plain import Tree
from controlplane.analysis.shell.state import Shell, Worlds, blur, each, merged, split

MAX_ROUNDS = 300  # of a loop that reads no input
MAX_GUESSED_ROUNDS = 3


def for_loop(node: Tree, sh: Shell) -> Worlds:
    loop, body = node["Loop"], partial(sh.grammar.block, node.get("Do", []))
    if loop["Type"] == "CStyleLoop":
        arithmetic.evaluate(sh, loop.get("Init"))
        return _repeat(sh, partial(_holds, loop.get("Cond")), body, loop.get("Post"))
    items = words.fields(sh, loop.get("Items", [])) if loop.get("In") else sh.args
    sh.status = True
    done: Worlds = []
    going = [sh]
    for item in items:
        for world in going:
            world.set(loop["Name"]["Value"], item)
        going, left = _after_round(each(going, body))
        done = merged(done + left)
    return merged(going + done)


def while_loop(node: Tree, sh: Shell) -> Worlds:
    condition = partial(sh.grammar.tested, run=partial(sh.grammar.block, node.get("Cond", [])))
    return _repeat(
        sh, condition, partial(sh.grammar.block, node.get("Do", [])), until=node.get("Until", False)
    )


def _holds(condition: Tree | None, sh: Shell) -> Worlds:
    value = arithmetic.evaluate(sh, condition) if condition else 1
    sh.status = None if value is None else value != 0
    return [sh]


def _repeat(
    sh: Shell,
    condition: Callable[[Shell], Worlds],
    body: Callable[[Shell], Worlds],
    step: Tree | None = None,
    until: bool = False,
) -> Worlds:
    done: Worlds = []
    going, budget = [sh], MAX_ROUNDS
    while going:
        before = going[0].subshell()
        passed, failed = split(each(going, condition))
        entering, leaving = (failed, passed) if until else (passed, failed)
        for world in leaving:
            world.status = world.status if world.flow else True
        going, left = _after_round(each(entering, body))
        done = merged(done + _after_round(leaving)[1] + [w for w in leaving if not w.flow] + left)
        for world in going:
            arithmetic.evaluate(world, step)
        if not going or len(going[0].stdin) < len(before.stdin):
            continue
        if budget <= 0 or (going[0].variables == before.variables and going[0].args == before.args):
            break
        budget -= MAX_ROUNDS // MAX_GUESSED_ROUNDS if leaving else 1
        if budget <= 0:  # one more round stands for all the rest
            for world in going:
                blur(world, before.variables)
    return done or going


def _after_round(worlds: Worlds) -> tuple[Worlds, Worlds]:
    """Those that go round again, and those that have left the loop."""
    going: Worlds = []
    left: Worlds = []
    for world in worlds:
        flow = world.flow
        if flow in ("break", "continue"):
            world.levels -= 1
            world.flow = flow if world.levels > 0 else ""
        (left if world.flow or flow == "break" else going).append(world)
    return going, left
