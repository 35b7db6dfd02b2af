"""Which failed commands still matter: not a probe, and not overcome by a later command for the same job."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from controlplane.continuity.entries import Entry
from controlplane.continuity.state import Failure, State
from controlplane.core.text import one_line

MAX_FAILING = 5
# After so many calls, the agent has found its way around a failure that is not of a check.
DETOUR_CALLS, CONFLICT_CALLS = 10, 40
_QUOTED = re.compile(r"""<<-?\s*['"]?(\w+).*?\n\s*\1\b|"(?:[^"\\]|\\.)*+"|'[^']*'""", re.S)
_BETWEEN = re.compile(r"&&|\|\||;|(?<!\\)\n")
_REDIRECTION = re.compile(r" \d?[<>]+ ?\S+")
_LEADING = re.compile(
    r"(?:\s+|[({!]|\w+=\S*|(?:do|then|else|if|time|sudo|env|npx|bunx|xargs|timeout \S+"
    r"|(?:uv|poetry|pipenv) run|(?:bundle|pnpm|mise) exec|\S*python[\d.]* -m)\s)*"
)
_LOOKS = re.compile(
    r"(?:ls|cat|[ef]?grep|rg|find|fd|head|tail|sed|awk|nl|wc|which|type|command|stat|file|diff|cmp|echo|printf"
    r"|pwd|cd|export|set|source|for|done|fi|true|test|\[\[?|ps|pgrep|p?kill|lsof|sleep|jq|tree|du|gh|curl)(?:\s|$)"
    r"|git (?!push|commit|merge |rebase|cherry|pull)|\S+ (?:-[ce]|-|doc|show|list|info)(?:\s|$)"
    r"|.*\s(?:--help|--version)\b"
)
# What a check is for, by a word among the first of its command.
_CHECKS = {
    "lint": re.compile(r"lint|\b(?:ruff check|clippy|vet|flake8|biome|rubocop|shellcheck)\b"),
    "types": re.compile(r"\b(?:type-?check|mypy|pyright|tsc)\b"),
    "tests": re.compile(r"\b(?:tests?|pytest|unittest|jest|vitest|rspec|phpunit|tox|nox|ctest|nextest)\b"),
    "build": re.compile(r"\b(?:build|compile|cargo check)\b|^make$"),
    "checks": re.compile(r"\b(?:check|ci|verify)\b"),
}
_NO_CHECK = re.compile(r"(?:git|mkdir|rm|cp|mv|touch) |.*\b(?:install|add)\b|npm ci")
_PATH = re.compile(r"(?<!\S)(?!-)\S*(?:/|\.[a-z]{2})\S*")
_FILTER = re.compile(r" (?:-k|-t|-g|--?run|--grep|--filter)[ =](\S+)")
_ENDS_A_MERGE = ("git commit", "git merge", "git rebase", "git cherry-pick", "git pull")
# A pipe hides the exit code, so what a check printed has to tell.
_RED = re.compile(
    r"(?m)^\s*(?:--- FAIL|FAIL\b|FAILED |.*\bERROR task failed|.*\berror TS\d)|\b[1-9]\d* failed\b"
)
_TELLS = (
    re.compile(r"--- FAIL|^FAILED |^E  |^CONFLICT|\[rejected\]|^panic:|\w(?:Error|Exception)\b.*:|^fatal:"),
    re.compile(r"\.\w+[:(]\d+[:,)]|^(?:error|ERROR)\b(?!.*(?:task failed|exited with))|^[✗✕×●]"),  # noqa: RUF001
    re.compile(r"(?i)error|fail|assert|not found|no such|denied|undefined|cannot"),
)
_FINE = re.compile(r"ok\s|\?\s|--- PASS|PASS|=== RUN|[✓✔]|hint:")
_SAYS_NOTHING = re.compile(r"FAIL|\S+:\d+:|Error Trace:.*")


@dataclass(frozen=True)
class Job:
    name: str  # a kind of check, or a program with its subcommand
    paths: tuple[str, ...] = ()  # this and the next: what a check is limited to
    filters: tuple[str, ...] = ()


def follow(state: State, entry: Entry) -> bool:
    """Take in a command's outcome. True if it failed."""
    command, output = entry["command"], entry.get("text", "")
    failed = entry["failed"] or ("|" in command and _failed_in_a_pipe(command, output))
    if not failed and not state.failing:
        return False
    ran, kept = jobs(command), []
    for failure in state.failing:
        left = [job for job in _open(failure) if not any(_covers(each, job, failure) for each in ran)]
        if left and not failed:
            failure["passed"] = [job.name for job in jobs(failure["command"]) if job not in left]
        if left:
            kept.append(failure)
        elif not failed:
            state.resolved = [*state.resolved, failure["command"]][-MAX_FAILING:]
    if failed:
        code = entry.get("exit_code") if entry["failed"] else None
        failure = Failure(command=command, output=output[-2500:], exit_code=code, call=state.calls)
        state.resolved = [each for each in state.resolved if each != command]
        if matters(failure):
            kept.append(failure)
        if code is not None:
            state.setback = failure
    state.failing = kept[-MAX_FAILING:]
    return bool(failed)


def expire(state: State) -> None:
    state.failing = [
        each
        for each in state.failing
        if state.calls - each["call"] <= (CONFLICT_CALLS if "CONFLICT" in each["output"] else DETOUR_CALLS)
        or any(job.name in _CHECKS for job in _open(each))
    ]


def matters(failure: Failure) -> bool:
    """A search, a listing, a throw-away script or a program that is not there is not run until it passes."""
    return failure["exit_code"] != 127 and bool(jobs(failure["command"]))


@lru_cache(maxsize=256)
def jobs(command: str) -> tuple[Job, ...]:
    """The checks that a command runs; if there are none, the last thing that it does besides looking."""
    flat = _QUOTED.sub(lambda found: re.sub(r"[\s|;&]+", ",", found[0][1:-1][:200]), command)
    parts = (_REDIRECTION.sub("", part.partition("|")[0]) for part in _BETWEEN.split(flat))
    found = [job for part in parts if (job := _job(_LEADING.sub("", part, count=1).strip()))]
    return tuple([job for job in found if job.name in _CHECKS] or found[-1:])


def _job(command: str) -> Job | None:
    command = re.sub(r"^git -C \S+", "git", command)
    if not command or command[0] in "#)}" or _LOOKS.match(command):
        return None
    path, *words = command.split()
    program = path.rpartition("/")[2]
    named = " ".join([program, *(word for word in words[:3] if re.fullmatch(r"\w[\w:-]*", word))])
    kind = (
        "" if _NO_CHECK.match(named) else next((each for each in _CHECKS if _CHECKS[each].search(named)), "")
    )
    if not kind:
        return Job(" ".join([program, *(word for word in words[:1] if word[0] != "-")]))
    paths = (each.removeprefix("./").rstrip("./") for each in _PATH.findall(" ".join(words)))
    filters = (name.strip("^$()") for each in _FILTER.findall(command) for name in each.split(","))
    return Job(
        kind,
        tuple(filter(None, paths)),
        tuple(name for name in filters if name not in ("", "and", "or", "not")),
    )


def telling_lines(output: str, count: int) -> list[str]:
    """The lines that say best what went wrong, else the last ones. They keep their order."""
    lines = list(dict.fromkeys(line.strip() for line in output.splitlines() if any(map(str.isalnum, line))))
    suspects = [line for line in lines if not (_FINE.match(line) or _SAYS_NOTHING.fullmatch(line))]
    ranked = list(dict.fromkeys(line for sign in _TELLS for line in suspects if sign.search(line)))
    chosen = ranked[:count] or lines[-count:]
    return [one_line(line, 180) for line in lines if line in chosen]


def _failed_in_a_pipe(command: str, output: str) -> bool:
    suspect = "FAIL" in output or "failed" in output or "error TS" in output
    return suspect and any(job.name in _CHECKS for job in jobs(command)) and bool(_RED.search(output))


def _open(failure: Failure) -> list[Job]:
    return [job for job in jobs(failure["command"]) if job.name not in failure.get("passed", ())]


def _covers(later: Job, failed: Job, failure: Failure) -> bool:
    """A check of less than what failed says nothing, unless it is of the very part that was named."""
    if later.name != failed.name:
        merged = later.name in _ENDS_A_MERGE and "CONFLICT" in failure["output"]
        return merged or (later == Job("checks") and failed.name in _CHECKS)
    named = "\n".join(line for line in failure["output"].splitlines() if not _FINE.match(line))
    return all(
        not limits or any(limit in named or limit in failure["command"] for limit in limits)
        for limits in (later.paths, later.filters)
    )
