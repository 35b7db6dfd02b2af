"""Fitting text and times into what people and agents read."""

from __future__ import annotations

import re

from controlplane.core.errors import ControlplaneError

# Controls, lone surrogates, bidirectional overrides, and what has no width. Joiners stay: scripts need them.
_CONTROL = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069"
    r"\u200b\u2028\u2029\u2060-\u2064\ufeff\U000e0000-\U000e007f]"
)
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def printable(text: str) -> str:
    """Without characters that steer a terminal or hide from a reader. Tabs and newlines stay."""
    return _CONTROL.sub("", text)


def one_line(text: str, limit: int) -> str:
    """White space folded, and cut to `limit` characters."""
    folded = " ".join(printable(" ".join(text.split())).split())
    return folded if len(folded) <= limit else folded[: limit - 1].rstrip() + "…"


def id_digits(given: str) -> str:
    """The hex digits of an id, or of at least the first four. Empty if it is no such thing."""
    digits = given.strip().lower().replace("-", "")
    return digits if re.fullmatch(r"[0-9a-f]{4,32}", digits) else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def ago(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f} {unit} ago"
    return "just now"


def duration(text: str) -> float:
    """Seconds, from `90s`, `30m`, `2h`, `1d` or `1w`."""
    units = "[smhdw]|(?:sec|second|min|minute|hr|hour|day|wk|week)s?"
    found = re.fullmatch(rf"(\d{{1,6}}(?:\.\d+)?) ?({units})", text.strip().lower())
    if not found:
        raise ControlplaneError(
            f"`{one_line(text, 40)}` is not a length of time. Write it like 30m, 2h or 1d."
        )
    return float(found[1]) * _UNITS[found[2][0]]
