"""Finding decisions, fixes and corrections in a session's turns, by rules. Pure.

A person has to review whatever is found, so the rules would rather miss than guess.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from controlplane.core.text import one_line

Turn = Mapping[str, Any]

MAX_SENTENCE = 400
MAX_CORRECTION = 600  # a longer prompt is a plan or a paste
MAX_FIX_FILES = 4  # after more, it is not known which change was the fix

_FENCED = re.compile(r"```.*?(```|\Z)", re.S)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)\s+")
_BULLET = re.compile(r"^\s*([-*•]|\d+[.)])\s+")
_DECIDED = re.compile(
    r"^(design )?decision\s*[:—-]|^(decided|chose|opted|went with|settled on)\b"
    r"|\b(i|we)('ve| have)? (decided|chose|chosen|opted|settled on|went with|agreed (to|on))\b",
    re.I,
)
_CHOOSING = re.compile(
    r"\b(i|we)('ll| will|'m| am|'re| are)? (use|used|using|go with|going with|picked|kept"
    r"|stick with|switched to)\b"
    r"|^(let's (use|go with|stick with|switch to)|going with|using|switch(ed|ing) to)\b",
    re.I,
)
_PREFERRING = re.compile(r"\b(go|going|stick|sticking) with\b.*\b(over|instead of|rather than)\b", re.I)
# A person's word settles a choice without a reason.
_SETTLING = re.compile(
    r"^((yes|yeah|ok(ay)?|right|so),? )?(let's|we'll|we will) (use|go with|stick with|(switch|migrate) to)\b"
    r"(?! (it|that|this|the (first|second|latter|former)|option|your|branch|main|master)\b)",
    re.I,
)
_REASON = re.compile(r"\b(because|since|so that|to avoid)\b", re.I)
_UNSURE = re.compile(
    r"^(if|once|when|should|maybe|perhaps)\b|\b(might|could|whether|haven't|not yet)\b", re.I
)
_ABOUT_THE_SESSION = re.compile(r"\b(skill|subagent|tool call|sandbox|apply_patch|grep|rg)\b", re.I)

_OBJECTION = re.compile(
    r"^((no|nope|wait|stop|actually|wrong)\s*[,.!:—-]|actually |no (don't|do not|use|we)\b"
    r"|(that|this|it)('s| is| was) (wrong|not (right|correct|how|what)|incorrect))"
    r"|\b(i (already )?(told you|said)|you should(n't| not)? have|you keep)\b",
    re.I,
)
_GUIDANCE = re.compile(
    r"\b(use[sd]?|instead|rather than|don't|do not|never|always|should(n't)?|must|prefer|not|belongs?)\b",
    re.I,
)
_STANDING = re.compile(
    r"\b(from now on|going forward|in (the )?future,|i (always |would )?prefer"
    r"|we (always|never|don't use|do not use))\b"
    r"|^(please )?(always|never(?! mind)|stop using)\b|^(please )?(don't|do not) use\b.*\buse\b",
    re.I,
)
_PASSING = re.compile(
    r"\b(for now|right now|yet|this time|never ?mind|not sure|don't (know|think|see|care))\b", re.I
)

_TELLING = re.compile(
    r"\w*(Error|Exception)\b.*\w|\b(error|fatal|panic)\b[^:\n]{0,12}:.*\w|^E  +\S|^\S+:\d+(:\d+)?: \S"
    r"|\b(not found|denied|refused|undefined|cannot|No such|FAIL(ED)?\b.*\w)"
)
_OUTPUT_PLUMBING = re.compile(r"\s*(2>&1|\|\s*(head|tail|tee)\b[^|;&]*)")
_FAILING_RUN = re.compile(
    r"^(--- FAIL|FAIL(ED)?\b|Traceback \(most|panic:|error(\[\w+\])?:|\S+:\d+:\d+: )|\b[1-9]\d* failed\b"
    r"|\berror TS\d",
    re.M,
)
_LOOKING = re.compile(
    r"(cd \S+ && )?(ls|cat|grep|rg|find|sed -n|head|tail|test|which|diff|git (diff|log|show))\b"
)
_REMEDY = re.compile(r"\b(install|add|sync|upgrade|tidy|migrate|generate|chmod|compose up|restart)\b")
_CAUSE = re.compile(
    r"\b(root cause|the (cause|problem|issue|bug|fix) (is|was)|caused by"
    r"|fixed (it |this )?by|fail\w* because)\b",
    re.I,
)
_DIAGNOSIS = re.compile(r"(the )?root cause( is| was|:)( \S+){6}", re.I)


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
    turn: Turn  # where it was found
    private: bool  # it quotes a prompt or a tool's output
    files: tuple[str, ...] = ()


@dataclass
class _Failure:
    line: str
    files: dict[str, None] = field(default_factory=dict)
    remedy: str = ""
    cause: str = ""


def findings(turns: Sequence[Turn], *, by_a_person: bool = True) -> list[Finding]:
    """`by_a_person` is False where a script wrote the prompts."""
    fixes = list(_fixes(turns))
    found = fixes.copy()
    for number, turn in enumerate(turns):
        typed = turn["kind"] == "request"
        if typed and (not by_a_person or len(turn["text"]) > MAX_CORRECTION):
            continue
        if typed and (correction := _correction(turn, answering=number > 0)):
            found.append(correction)
        elif turn["kind"] != "tool":
            for each in _sentences(turn["text"]):
                if _decides(each, typed=typed):
                    found.append(Finding("decision", each, turn, typed))
                elif _DIAGNOSIS.match(each) and not any(each in fix.text for fix in fixes):
                    found.append(Finding("fix", each, turn, typed))
    return found


def _sentences(text: str) -> Iterator[str]:
    for line in _FENCED.sub("", text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")).splitlines():
        if not line.lstrip().startswith((">", "|", "#")):
            for sentence in _SENTENCE_END.split(_BULLET.sub("", line).replace("**", "").strip()):
                if 0 < len(sentence) <= MAX_SENTENCE:
                    yield sentence


def _decides(sentence: str, *, typed: bool) -> bool:
    settled = typed and _SETTLING.match(sentence) and not _PASSING.search(sentence)
    argued = _CHOOSING.search(sentence) and (_REASON.search(sentence) or _PREFERRING.search(sentence))
    return bool(
        (settled or argued or _DECIDED.search(sentence))
        and len(sentence.split()) >= (4 if settled else 5)
        and not sentence.endswith(("?", ":"))
        and not _UNSURE.search(sentence)
        and not _ABOUT_THE_SESSION.search(sentence)
    )


def _correction(turn: Turn, *, answering: bool) -> Finding | None:
    said = [each for each in _sentences(turn["text"]) if not each.endswith("?") and not _PASSING.search(each)]
    kept = [each for each in said if _STANDING.search(each)]
    if answering and said and _OBJECTION.search(said[0]):
        kept = said[:3] if any(map(_GUIDANCE.search, [_OBJECTION.sub("", said[0]), *said[1:3]])) else kept
    text = " ".join(kept)
    if len(text.split()) < 4:
        return None
    return Finding("convention" if re.search(r"\b(we|our)\b", text, re.I) else "preference", text, turn, True)


def _fixes(turns: Sequence[Turn]) -> Iterator[Finding]:
    """A command failed, something was changed, and the same command passed."""
    failing: dict[str, _Failure] = {}
    for number, turn in enumerate(turns):
        command = " ".join(_OUTPUT_PLUMBING.sub("", turn["command"]).split())
        if turn["kind"] == "message":
            for failure in failing.values():
                failure.cause = _cause(turn) or failure.cause
        elif _failed(turn):
            if command and not _LOOKING.match(command) and (line := _telling_line(turn["text"])):
                known = failing.get(command)
                failing[command] = known if known and known.line == line else _Failure(line)
        elif turn["failed"] is False and command in failing:
            failure = failing.pop(command)
            said_after = (
                _cause(each) for each in turns[number + 1 : number + 2] if each["kind"] == "message"
            )
            failure.cause = next(said_after, "") or failure.cause
            if (failure.files or failure.remedy) and len(failure.files) <= MAX_FIX_FILES:
                yield Finding("fix", _fix_text(command, failure), turn, True, tuple(failure.files))
        else:
            for failure in failing.values():
                failure.files.update(dict.fromkeys(turn["files"]))
                if len(command) <= 120 and _REMEDY.search(command) and not command.startswith("git "):
                    failure.remedy = command


def _failed(turn: Turn) -> bool:
    """A pipe into `tail` hides the exit code, so there the output has to tell."""
    return bool(turn["failed"] or ("|" in turn["command"] and _FAILING_RUN.search(turn["text"])))


def _telling_line(output: str) -> str:
    lines = [line for line in (each.strip()[:300] for each in output.splitlines()) if _TELLING.search(line)]
    # A Python traceback ends with its error; compilers and test runners start with theirs.
    return one_line(lines[-1 if "Traceback (most" in output else 0], 200) if lines else ""


def _cause(turn: Turn) -> str:
    return next((each for each in _sentences(turn["text"]) if _CAUSE.search(each)), "")


def _fix_text(command: str, failure: _Failure) -> str:
    steps = [f"changes to {', '.join(failure.files)}"] if failure.files else []
    steps += [f"`{failure.remedy}`"] if failure.remedy else []
    failed = f"`{one_line(command, 120)}` failed with: {failure.line.rstrip('.')}."
    return f"{failed} It passed after {' and '.join(steps)}. {failure.cause}".strip()
