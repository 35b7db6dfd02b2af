"""Whether a program that runs is the command that a sentence named, however the two are spelled."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence
from functools import lru_cache

from controlplane.guard.policy import commands

_STARTERS = re.compile(
    r"(\w+=\S* )*(((uv|poetry|pdm|pipenv|hatch|rye|pixi) run|(bundle|pnpm|npm|yarn) (exec|dlx)"
    r"|npx|bunx|uvx|sudo|python[\d.]* -m) (?=\w)|(python[\d.]*|(ba|z)?sh|node|tsx|ruby|php) (?=[^-\s]))*"
)
_SHORT = {"--all": "-A", "--force": "-f", "--recursive": "-r", "--volumes": "-v"}
_NODE = ("npm", "pnpm", "yarn", "bun")
_SEVERAL_GOALS = ("make", "just", "task", "rake", "gradle", "gradlew", "mvn", "mvnw")


def plain(argv: Sequence[str]) -> tuple[str, ...]:
    """Without what only starts it: `uv run pytest` is `pytest`, and `npm run test` is `npm test`."""
    start = _STARTERS.match(" ".join(argv[:8]))
    program, *args = argv[start[0].count(" ") if start else 0 :] or argv
    program = unversioned(os.path.basename(program))
    if program == "docker-compose":
        program, args = "docker", ["compose", *args]
    if program in ("git", "rm", "docker"):
        args = [_SHORT.get(word, word) for word in args]
    if program in _NODE:
        args = [word for word in args if word not in ("run", "run-script")]
        args[:1] = [{"t": "test", "i": "install"}.get(word, word) for word in args[:1]]
    return (program, *(word.removeprefix("./").rstrip("/") or word for word in args))


def unversioned(program: str) -> str:
    return program.rstrip("0123456789.") if program.startswith(("python", "pip")) else program


@lru_cache(maxsize=2048)
def named(command: str) -> tuple[str, ...]:
    """A rule's command, as `plain` words."""
    try:
        return plain(shlex.split(command) or [""])
    except ValueError:
        return ("",)


def is_run(command: str, argv: Sequence[str], *, guessing: bool = False) -> bool:
    """`argv` is as `plain` gives it."""
    program, *wanted = named(command)
    if program == argv[0] and program in _SEVERAL_GOALS:
        return set(wanted) <= set(argv[1:])
    if wanted and wanted[0].isalnum() and wanted[0] not in argv and commands.UNKNOWN not in "".join(argv):
        return False  # most rules end here, and quickly
    return commands.matches(_joined(command), argv, guessing=guessing)


@lru_cache(maxsize=2048)
def _joined(command: str) -> str:
    return shlex.join(named(command))


@lru_cache(maxsize=256)
def spellings(argv: tuple[str, ...], via: str) -> list[tuple[str, ...]]:
    """What a program that runs can be called: itself, and each target of make that it runs for."""
    targets = [("make", link[5:]) for link in via.split(": ") if link.startswith("make ")]
    bare = (unversioned(argv[0]), *argv[1:])
    return list(dict.fromkeys([plain(argv), bare, *targets]))
