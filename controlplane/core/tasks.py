"""What the guard and team memory need to know of a session's task."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from controlplane.core.conduct import ConductRule


class Mode(StrEnum):
    READ_ONLY = "read-only"
    ADD_ONLY = "add-only"
    NO_DELETE = "no-delete"
    NO_ACCESS = "no-access"


@dataclass(frozen=True, slots=True)
class TaskRule:
    """A prohibition that a person typed in chat."""

    pattern: str  # "/src/a.py", "/tests" or "*.sql": from the repository's root, as in .gitignore
    mode: Mode
    words: str  # the sentence, word for word
    outside: bool = False  # the pattern is an absolute or ~ path, outside the repository


@dataclass(frozen=True, slots=True)
class TaskContext:
    id: str = ""  # empty until the session has a task
    title: str = ""
    rules: tuple[TaskRule, ...] = ()
    conduct: tuple[ConductRule, ...] = ()
    asked: tuple[str, ...] = ()  # the actions that this turn's prompt asks for, and each `request_to_run`
