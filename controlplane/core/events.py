"""The one event type. Client adapters make it from hook payloads and from transcript lines."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

TURNED_DOWN = "Turned down by the user."  # the text of a call that the person did not allow


class Kind(StrEnum):
    REQUEST = "request"  # what a person typed; in a subagent, the job that it was given
    NOTIFICATION = "notification"  # text in the user's role that no person typed
    MESSAGE = "message"  # what the agent said
    REASONING = "reasoning"
    TOOL = "tool"  # a finished tool call, with its result
    PLAN = "plan"  # a plan in prose. `failed` is False once the person has approved it, and None before
    ANSWER = "answer"  # what the person answered to the question in `command`
    SUBAGENT = "subagent"  # a subagent's job or its result
    USAGE = "usage"  # how full the context window is, and what a reply has used
    COMPACTION = "compaction"


@dataclass(frozen=True, slots=True)
class Todo:
    """One item of the agent's plan. In an update, an empty field stays as it was."""

    id: str
    text: str = ""
    status: str = ""  # pending, in_progress, completed or deleted
    detail: str = ""


class Spent(NamedTuple):
    """The tokens of one reply of the model."""

    reply: str  # the same wherever the client repeats it, in a fork too
    input: int  # with what was written to the cache
    cached: int  # read from the cache
    output: int  # with reasoning


@dataclass(slots=True)
class Event:
    """Something that happened in a session. A field that one sighting does not know stays empty."""

    kind: Kind
    ref: str = ""  # the client's id, only where hook and transcript agree on it; it may collide
    agent: str = ""  # a subagent's id; empty for the main agent
    at: float = 0.0  # seconds since the epoch
    offset: int | None = None  # of the transcript line, in bytes; None for a hook's sighting
    text: str = ""  # the words; for a tool, its output cut to what tells
    tool: str = ""
    command: str = ""  # a shell command, or a subagent's job
    failed: bool | None = None  # None when the sighting does not say
    exit_code: int | None = None
    changed: tuple[str, ...] = ()  # absolute paths
    read: tuple[str, ...] = ()  # for a plan, the file that holds it
    sought: str = ""  # what a search looked for
    helper: str = ""  # the id of the subagent that a job was given to
    todos: tuple[Todo, ...] | None = None
    whole_plan: bool = False  # `todos` replaces the plan, rather than updating items of it
    planning: bool = False  # a request that was made in plan mode
    tokens: int | None = None  # of context in use
    window: int | None = None  # tokens that the context can hold
    spent: Spent | None = None
