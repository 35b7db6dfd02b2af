"""How continuity reads a client's transcript without knowing its format."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from controlplane.core.events import Event


@dataclass(frozen=True)
class Origin:
    """What a transcript file says of itself. Only `import` and forks rely on it."""

    path: str
    session: str
    cwd: str
    agent: str = ""  # set in a subagent's own file, where `session` is the parent's
    forked_from: str = ""
    branch: str = ""


class Transcripts(Protocol):
    IGNORED: tuple[bytes, ...]  # how the `type` starts of lines that are large and never hold an event

    def events(self, record: dict[str, Any], carried: dict[str, Any]) -> list[Event]:
        """The events of one parsed line; none for an unknown or odd one. The caller sets `offset`.

        `carried` starts empty and is the reader's own, for calls whose results have not come yet.
        It stays small and holds only JSON values, since the caller redacts and stores it between reads.
        """

    def origin(self, path: str) -> Origin | None:
        """Reads only the start of the file."""

    def past(self) -> Iterator[Origin]:
        """Every session that the client has kept for this user."""
