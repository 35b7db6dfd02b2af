"""An error with the step that cured it. Pure.

A failure that an edit of the code cured makes no note: the fix is in the code, and the error is gone.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from controlplane.core.text import one_line
from controlplane.language.words import rx
from controlplane.memory.extraction.findings import Finding, Turn

MAX_STEPS = 6  # after more commands, it is not known which was the cure
MAX_COMMAND = 120

_TELLING = (
    r"\w*(Error|Exception)\b.*\w|\b(error|fatal|panic)\b[^:\n]{0,12}:.*\w|^E  +\S"
    r"|\b(not found|not permitted|not trusted|denied|refused|[Cc]annot|No such|missing)\b"
)
_PLUMBING = r"\s*(2>&1|\|\s*(head|tail|tee)\b[^|;&]*)|^cd \S+ && "
_VARIABLES = r"^(?:env )?(?:[A-Z][A-Z\d_]*=\S+ )+"
_FAILING_RUN = r"(?m)^(FAIL(ED)?\b|Traceback \(most|panic:|error(\[\w+\])?:)|\b[1-9]\d* failed\b"
_LOOKING = r"(ls|cat|grep|rg|find|sed|head|tail|test|which|diff|echo|git|gh)\b"
# What sets a machine up. To add a dependency changes the repository, so that is none.
_REMEDY = (
    r"^(?:\S+ ){1,3}(?:install|ci|sync|download|trust|migrate|db:\w+|generate|up|restart|login)(?: -\S+)*$"
    r"|^(?:sudo )?(?:brew|apt|apt-get|dnf|pipx|go|cargo) install |^docker[ -]compose (?:up|restart)\b"
    r"|^git (?:submodule update|lfs (?:pull|install))\b|\bclean -\w*cache\b"
)


@dataclass
class _Failure:
    command: str
    line: str
    remedy: str = ""
    steps: int = 0


def in_commands(turns: Sequence[Turn]) -> Iterator[Finding]:
    """A command failed, and with no file changed it passed: after a step, or with a variable set."""
    failing: dict[str, _Failure] = {}
    for turn in turns:
        if turn["kind"] != "tool":
            continue
        command = " ".join(rx(_PLUMBING).sub("", turn["command"]).split())
        bare = rx(_VARIABLES, 0).sub("", command)
        if turn["files"]:
            failing.clear()
        elif _failed(turn):
            if len(command) <= MAX_COMMAND and not rx(_LOOKING).match(bare) and (line := _telling(turn)):
                failing[bare] = _Failure(command, line)
        elif turn["failed"] is False and (failure := failing.pop(bare, None)):
            cure = f"after `{failure.remedy}`" if failure.remedy else ""
            cure = f"as `{command}`" if command not in (bare, failure.command) else cure
            if cure and failure.steps <= MAX_STEPS:
                text = f"`{failure.command}` failed with: {failure.line.rstrip('.')}. It passed {cure}."
                yield Finding("fix", text, turn)
        else:
            for each in failing.values():
                each.steps += 1
                if len(command) <= MAX_COMMAND and rx(_REMEDY).search(command):
                    each.remedy = command


def _failed(turn: Turn) -> bool:
    """A pipe into `tail` hides the exit code, so there the output has to tell."""
    return bool(turn["failed"] or ("|" in turn["command"] and rx(_FAILING_RUN, 0).search(turn["text"])))


def _telling(turn: Turn) -> str:
    lines = [each.strip()[:300] for each in turn["text"].splitlines()]
    lines = [line for line in lines if rx(_TELLING, 0).search(line)]
    # A Python traceback ends with its error; compilers and test runners start with theirs.
    return one_line(lines[-1 if "Traceback (most" in turn["text"] else 0], 200) if lines else ""
