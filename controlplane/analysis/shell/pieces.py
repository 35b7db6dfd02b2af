"""The parts of a word, between its expansion and its splitting into fields."""

from __future__ import annotations

import re
from typing import NamedTuple

from controlplane.analysis import patterns


class Piece(NamedTuple):
    pattern: str  # what is quoted is escaped
    splits: bool = False
    starts_field: bool = False  # as each element of "$@" after the first does


def expanded(value: str, quoted: bool, starts_field: bool = False) -> Piece:
    if quoted:
        return Piece(patterns.escape(value), False, starts_field)
    return Piece(re.sub(r"[\\()|]", r"\\\g<0>", value), True, starts_field)
