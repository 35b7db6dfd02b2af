"""A rule on a path that lets some commands through: "package-lock.json only through npm"."""

from __future__ import annotations

import os
from collections.abc import Sequence

from controlplane.analysis.effects import Effect, Invocation
from controlplane.guard.policy import spellings
from controlplane.guard.policy.model import PathRule

ANY_TOOL = "*"  # "never by hand"
# The ways to write a file by hand. A client's own tools have capitals, and a redirect has no letters.
_BY_HAND = {
    *(
        "sed",
        "awk",
        "perl",
        "ruby",
        "python",
        "node",
        "ed",
        "ex",
        "vi",
        "vim",
        "nvim",
        "sd",
        "yq",
        "jq",
        "patch",
    ),
    *(
        "cp",
        "mv",
        "rm",
        "ln",
        "tee",
        "sponge",
        "dd",
        "touch",
        "truncate",
        "install",
        "rsync",
        "find",
        "unlink",
    ),
    *("apply_patch", "git apply"),
}


def may_write(rule: PathRule, invocations: Sequence[Invocation]) -> bool:
    """Whether the call runs an excepted command, whose writes the analysis may not foresee."""
    if ANY_TOOL in rule.except_commands:
        return any(not _is_by_hand(each.argv[0]) for each in invocations)
    return bool(_running(rule, invocations))


def is_through(rule: PathRule, effect: Effect, invocations: Sequence[Invocation]) -> bool:
    """Whether an excepted command has this effect, itself or by what it starts."""
    links = effect.by.split(": ")
    if ANY_TOOL in rule.except_commands and (links[1:] or not _is_by_hand(links[0])):
        return True
    running = [{os.path.basename(word) for word in argv} for argv in _running(rule, invocations)]
    makes = [each for each in invocations if each.argv[0] == "make"]
    if links[0].startswith("make ") and makes and len(_running(rule, makes)) == len(makes):
        return True  # a target that the excepted one needs
    return any(
        any(spellings.is_run(command, spellings.named(link)) for command in _commands(rule))
        or any({os.path.basename(word) for word in link.split()} <= words for words in running)
        for link in filter(None, links)
    )


def _commands(rule: PathRule) -> list[str]:
    return [command for command in rule.except_commands if command != ANY_TOOL]


def _running(rule: PathRule, invocations: Sequence[Invocation]) -> list[tuple[str, ...]]:
    return [
        argv
        for each in invocations
        for argv in [(spellings.unversioned(each.argv[0]), *each.argv[1:])]
        if any(spellings.is_run(c, way) for c in _commands(rule) for way in spellings.spellings(argv, ""))
    ]


def _is_by_hand(program: str) -> bool:
    return spellings.unversioned(program) in _BY_HAND or not program[:1].islower() or "__" in program
