"""What the worker hands to continuity with a hook."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from controlplane.core.transcripts import Transcripts


@dataclass(frozen=True)
class Surroundings:
    """What the other domains and the client know, which continuity may not import."""

    transcripts: Callable[[str], Transcripts]  # by the client's name
    rules: Callable[[], list[str]]  # a line for each, nearest first
    notes: Callable[[], list[str]]  # team memory's lines for a briefing or a restore
    writes: tuple[str, ...] = ()  # after a tool: the files that it changed, as the guard worked out
    commands: tuple[tuple[str, ...], ...] = ()  # before a shell call: the programs that it runs
