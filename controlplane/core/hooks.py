"""One hook call and its answer, in no client's terms."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from controlplane.core.events import Event


class Moment(StrEnum):
    START = "start"
    PROMPT = "prompt"
    BEFORE_TOOL = "before-tool"
    AFTER_TOOL = "after-tool"  # whether it failed or not
    BEFORE_COMPACT = "before-compact"
    AFTER_COMPACT = "after-compact"
    STOP = "stop"  # the turn ended: finished, interrupted or failed
    SUBAGENT_START = "subagent-start"
    SUBAGENT_STOP = "subagent-stop"
    END = "end"
    OTHER = "other"  # known to the client, and of no use to us


@dataclass(frozen=True, slots=True)
class FileUse:
    """What a client's own file tool is about to do."""

    action: Literal["read", "write", "delete"]
    path: str  # as the tool gave it: it may be relative to the hook's `cwd`
    content: str | None = None  # the whole new content, if the call gives it
    edits: tuple[tuple[str, str], ...] = ()  # (old text, new text)
    patch: str = field(default="", compare=False, repr=False)  # this file's lines of an `apply_patch`


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    tool: str  # the client's name for it, to show to people
    command: str | None = None  # set for shell tools
    files: tuple[FileUse, ...] = ()
    mcp: tuple[str, str] | None = None  # (server, tool)
    arguments: Mapping[str, Any] = field(default_factory=dict)  # of an MCP tool
    background: bool = False  # the client reports its end while the command is still running

    def text(self) -> str:
        """All in it that may name something to be changed."""
        named = [use.path for use in self.files if use.action != "read"]
        named += [value for value in self.arguments.values() if isinstance(value, str)]
        return "\n".join([self.command or "", *named])


@dataclass(slots=True)
class Hook:
    client: str
    name: str  # the client's name for the event; only its adapter reads this
    moment: Moment
    session: str
    cwd: str  # absolute; it may not exist
    agent: str = ""  # a subagent's id; empty for the main agent
    transcript: str = ""  # the file with this agent's own turns; it may not exist yet
    # AFTER_TOOL has the cause "compact" when the client has compacted without calling a hook.
    cause: str = ""  # START: startup, resume, clear, compact, fork. Compactions: auto, manual. END: a reason
    can_ask: bool = False  # the client would put a question to a person who is there
    feeds_shells: bool = False  # the agent can type into a running command, and no hook hears of it
    call: ToolCall | None = None
    events: tuple[Event, ...] = ()  # what this hook reports; not yet redacted
    id: str = ""  # the same when one hook call is handled twice, as after a worker was killed
    env: Mapping[str, str] = field(default_factory=dict)  # for expanding variables; never stored
    # Looks up the exit code of a command that has ended, where the hook does not give it.
    exit_code: Callable[[], int | None] | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Reply:
    """The adapter drops whatever its client cannot take at that moment."""

    decision: Literal["", "ask", "deny"] = ""
    reason: str = ""
    context: str = ""  # for the agent; at BEFORE_COMPACT, for the summariser
    notice: str = ""  # for the person

    def __add__(self, other: Reply) -> Reply:
        strictest = self if self.decision == "deny" or not other.decision else other
        return Reply(
            strictest.decision,
            strictest.reason,
            "\n\n".join(filter(None, (self.context, other.context))),
            "\n".join(filter(None, (self.notice, other.notice))),
        )
