"""Text of which a part may be unknown."""

from __future__ import annotations

import os
from collections.abc import Iterable

# Stands for any text. A Unicode noncharacter, so it passes through parsers like a letter.
UNKNOWN = "\ufdd0"
# In a made-up name that stands for all the files of a large tree that were not listed.
SOME = "\u22ef"

Status = bool | None  # whether a command succeeds; None if that cannot be told


def known(*texts: str) -> bool:
    return not any(UNKNOWN in text for text in texts)


def either(texts: Iterable[str]) -> str:
    """What is sure of a text that may be any of these."""
    choices = sorted(set(texts))
    if len(choices) == 1:
        return choices[0]
    return os.path.commonprefix(choices).partition(UNKNOWN)[0] + UNKNOWN  # noqa: RUF071


def negate(status: Status) -> Status:
    return None if status is None else not status


def both(first: Status, second: Status) -> Status:
    return False if False in (first, second) else first and second


def lines(text: str, separator: str = "\n") -> list[str]:
    return text.removesuffix(separator).split(separator) if text else []


def unlines(items: Iterable[str], separator: str = "\n") -> str:
    return "".join(item + separator for item in items)


def number(text: str) -> int | None:
    try:
        return int(text)
    except ValueError:
        return None
