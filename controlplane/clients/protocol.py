"""What every client adapter provides.

An adapter is a package with three modules: `payloads` is a Client, `setup` a Setup,
and `transcripts` a Transcripts.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from controlplane.core.hooks import Hook, Moment, Reply

if TYPE_CHECKING:
    from controlplane.clients.documents import Documents
    from controlplane.clients.entries import Entry, Place
    from controlplane.clients.samples import Sample

Problem = tuple[str, str]  # what is wrong, and the remedy


class Nuisance(NamedTuple):
    """A problem in spite of which the hooks run."""

    problem: str
    remedy: str


class Client(Protocol):
    EVENTS: Mapping[str, Moment]  # those that we install a hook for

    def decode(self, payload: Mapping[str, Any]) -> Hook:
        """Lenient. Raises ControlplaneError for an unknown event, or one that names no session."""

    def encode(self, hook: Hook, reply: Reply) -> str:
        """Exactly what the hook prints."""


class Setup(Protocol):
    TIMEOUTS: Mapping[str, int]  # for the events that cannot have the usual one
    SERVER_OPTIONS: Mapping[str, Any]  # of our MCP entry, beside its command
    COMPACTION: tuple[Moment, ...]  # the hooks of an automatic compaction, in order

    def folder(self) -> Path:
        """The user's settings; the client is taken to be in use if it exists."""

    def hooks(self, documents: Documents) -> Place: ...

    def servers(self) -> Place: ...

    def approve_tools(self, documents: Documents, approved: bool) -> None:
        """Let our MCP tools run unasked, or stop that, where SERVER_OPTIONS cannot say it."""

    def obstacles(self, documents: Documents, installed: list[Entry], root: Path | None) -> list[Problem]:
        """Why the client would not run hooks that are installed."""

    def managed(self, events: dict[str, Any]) -> str:
        """Settings by which an organisation requires these hooks."""

    def sample(self, sample: Sample) -> tuple[str, dict[str, Any]]:
        """The event's name, and the fields that are this client's own."""
