"""The working state of a task. It holds only JSON values, and a checkpoint is a copy of it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, NotRequired, TypedDict

from controlplane.core.conduct import ConductRule
from controlplane.core.tasks import TaskRule, is_understood

# The fields of a TaskRule. In the mode CONDUCT, the pattern is the name of the ConductRule under that key.
Rule = dict[str, Any]
CONDUCT = "conduct"

# What every member sees of a task. Any other field is its author's alone, until the task is shared.
PUBLIC = (
    *("task", "title", "named", "status", "slight", "started_at", "held_since", "active_at"),
    *("requests", "calls", "compactions", "stage", "goal", "next_step", "saved_in_turn", "opening", "opened"),
    *("instructions", "rules", CONDUCT, "just_ruled", "files", "todos", "decisions", "said_next"),
    *("git", "away", "worked_at", "dirty_at_start"),
)
EARLIER = "earlier:"  # before the id of a todo that another session made
OPEN = ("pending", "in_progress")


class Turn(TypedDict):
    number: int
    request: str
    answer: str
    files: list[str]
    calls: int
    event: NotRequired[str]  # the id of the request in the archive
    at: NotRequired[float]  # when it was made
    cut_short: NotRequired[bool]  # the next request came before the agent had finished


class Instruction(TypedDict):
    text: str
    by: str
    typed: bool  # from a short prompt, rather than from a plan or a page that was pasted
    lifted: list[str]  # patterns that it no longer covers


class Failure(TypedDict):
    command: str
    output: str
    exit_code: int | None
    call: int
    passed: NotRequired[list[str]]  # those of its checks that have passed since


class Subagent(TypedDict):
    ref: str
    job: str
    result: str
    helper: NotRequired[str]  # its own id
    turn: NotRequired[int]


class Plan(TypedDict):
    text: str
    file: str
    turn: int  # this and the next: when it was approved
    call: int
    followed: int  # the latest turn with a sign of work on it
    marks: dict[str, str]  # how steps stand, by their place in the outline
    files: list[str]  # those that it names and that were changed since, the latest last
    done_before: list[str]  # todos that say nothing about it


class Answer(TypedDict):
    question: str
    answer: str
    turn: int


class Note(TypedDict):
    """What a colleague wrote when they handed the task on."""

    by: str
    text: str


class Move(TypedDict):
    """Something that the agent said or did."""

    turn: int
    call: int
    verb: str
    text: str


class Decision(TypedDict):
    text: str
    saved: bool  # by the agent, rather than picked out of what it said
    turn: NotRequired[int]


class Git(TypedDict, total=False):
    branch: str
    commit: str
    dirty: list[str]
    unpushed: int
    own: int  # commits that no other branch has


@dataclass
class State:
    task: str
    title: str = ""
    named: bool = False  # the title was chosen, so no later request replaces it
    status: str = "open"
    slight: bool = True  # only questions and small talk so far
    started_at: float = 0.0
    held_since: float = 0.0
    active_at: float = 0.0
    worked_at: float = 0.0  # when a file, a todo or what is saved last changed
    requests: int = 0
    calls: int = 0
    compactions: int = 0

    stage: str = ""  # these five are what an agent saved
    goal: str = ""
    errors: list[str] = field(default_factory=list)
    reasoning: str = ""
    next_step: str = ""
    saved_in_turn: int = 0

    first_request: str = ""
    opening: list[int] = field(default_factory=list)  # the turns up to the first that asks for something
    opened: bool = False
    turns: list[Turn] = field(default_factory=list)
    instructions: list[Instruction] = field(default_factory=list)
    remarks: list[Instruction] = field(default_factory=list)  # the person's words that may still bind
    rules: list[Rule] = field(default_factory=list)
    ended: list[str] = field(default_factory=list)  # digests of the rules that were lifted
    just_ruled: bool = False  # the latest request made a rule
    files: list[str] = field(default_factory=list)  # the latest change last
    rewound: list[str] = field(default_factory=list)  # files whose changes the person took back
    todos: list[list[str]] = field(default_factory=list)  # id, text and status
    decisions: list[Decision] = field(default_factory=list)
    failing: list[Failure] = field(default_factory=list)
    resolved: list[str] = field(default_factory=list)
    subagents: list[Subagent] = field(default_factory=list)
    setback: Failure | None = (
        None  # the latest command that exited with an error, whether that matters or not
    )
    plan: Plan | None = None
    proposal: Plan | None = None  # not approved so far
    answers: list[Answer] = field(default_factory=list)
    todo_details: dict[str, str] = field(default_factory=dict)  # of the open todos, by id
    todos_turn: int = 0  # when they last changed
    said: list[Move] = field(default_factory=list)
    done: list[Move] = field(default_factory=list)
    read: list[str] = field(default_factory=list)  # the latest last
    planning: bool = False  # the client is in plan mode
    thought: str = ""
    said_next: str = ""  # what the agent last said that it would do
    git: Git = field(default_factory=lambda: Git())
    away: Git = field(
        default_factory=lambda: Git()
    )  # where the work lies, if the session is on another branch
    note: Note | None = None
    dirty_at_start: list[str] | None = None

    newer: dict[str, Any] = field(default_factory=dict)  # fields that only a later version knows

    @classmethod
    def load(cls, fields: Mapping[str, Any]) -> State:
        given = {**fields.get("newer", {}), **fields}
        given.pop("newer", None)
        given["rules"] = [*given.get("rules", ()), *given.pop(CONDUCT, ())]
        known = {name: given.pop(name) for name in cls.__dataclass_fields__ if name in given}
        return cls(**known, newer=given)

    def copy(self) -> State:
        return State(**json.loads(json.dumps(vars(self))))

    def parts(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """What members see, and the rest."""
        fields = {**self.newer, **vars(self)}
        del fields["newer"]
        # The first release fails on a mode that it does not know, and passes over a field.
        fields["rules"], fields[CONDUCT] = on_paths(self.rules), on_conduct(self.rules)
        return {name: fields.pop(name) for name in PUBLIC}, fields

    def open_todos(self) -> list[list[str]]:
        return [todo for todo in self.todos if todo[2] in OPEN]

    def last_words(self) -> str:
        """The message that ended the latest turn. One that calls followed ended nothing."""
        went_on = self.said and self.said[-1]["call"] < self.calls
        return self.turns[-1]["answer"] if self.turns and not went_on else ""

    def upcoming(self) -> str:
        """The best short answer to "what comes next?"."""
        if self.next_step and self.saved_in_turn == self.requests:
            return self.next_step
        todos = sorted(self.open_todos(), key=lambda todo: todo[2] != "in_progress")
        return self.said_next or (todos[0][1] if todos else self.next_step)


def derived_id(*parts: object) -> str:
    """A UUID that comes out the same wherever and whenever the same thing is seen."""
    digits = blake2b(ascii(parts).encode(), digest_size=16).hexdigest()
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def short_id(full: str) -> str:
    return full[:8]


def stored_rules(rules: Iterable[TaskRule], before: Sequence[Rule] = ()) -> list[Rule]:
    """What a newer version put into the rules as they were `before` stays."""
    earlier = {(rule["pattern"], rule["mode"]): rule for rule in before}
    return [rule for rule in before if not is_understood(rule)] + [
        earlier.get((rule.pattern, rule.mode), {})
        | {"pattern": rule.pattern, "mode": rule.mode.value, "words": rule.words, "outside": rule.outside}
        for rule in rules
    ]


def stored_conduct(rule: ConductRule) -> Rule:
    return {
        "pattern": rule.name,
        "mode": CONDUCT,
        "words": rule.words,
        "outside": False,
        CONDUCT: rule.to_json(),
    }


def on_paths(rules: Iterable[Rule]) -> list[Rule]:
    return [rule for rule in rules if CONDUCT not in rule]


def on_conduct(rules: Iterable[Rule]) -> list[Rule]:
    return [rule for rule in rules if CONDUCT in rule]


def rule_name(rule: Rule) -> str:
    if CONDUCT in rule:
        return str(rule["pattern"])
    pattern = rule["pattern"].removeprefix("!")
    pattern = pattern if rule["outside"] else pattern.removeprefix("/")
    return f"except {pattern}" if is_exception(rule) else f"{pattern} ({rule['mode']})"


def is_exception(rule: Rule) -> bool:
    return str(rule["pattern"]).startswith("!")


def united(*groups: Iterable[Rule]) -> list[Rule]:
    """A rule that is said again moves to the end, where it outweighs the exceptions made before."""
    rules: dict[str, Rule] = {}
    for group in groups:
        for rule in group:
            rules.pop(rule_name(rule), None)
            rules[rule_name(rule)] = rule
    return list(rules.values())
