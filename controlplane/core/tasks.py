"""What the guard and team memory need to know of a session's task."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from controlplane.core.conduct import ConductRule, understood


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


def is_understood(stored: Mapping[str, Any]) -> bool:
    """A newer version may have stored a task's rule in a mode that this one does not know."""
    return stored["mode"] in tuple(Mode)


def task_rules(stored: Iterable[Mapping[str, Any]]) -> tuple[TaskRule, ...]:
    return tuple(
        TaskRule(rule["pattern"], Mode(rule["mode"]), rule["words"], rule["outside"])
        for rule in filter(is_understood, stored)
    )


def task_conduct(stored: Iterable[Mapping[str, Any]]) -> tuple[ConductRule, ...]:
    return understood(rule["conduct"] for rule in stored if "conduct" in rule)


@dataclass(frozen=True, slots=True)
class TaskContext:
    id: str = ""  # empty until the session has a task
    title: str = ""
    rules: tuple[TaskRule, ...] = ()
    conduct: tuple[ConductRule, ...] = ()
    asked: tuple[str, ...] = ()  # what this turn's prompt asks for: "push", "push main", "run make reset"
