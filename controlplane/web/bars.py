"""Counts over time as bars. Every coordinate is a percentage of the plot, so that it fits any width."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count, groupby
from math import ceil
from typing import Any, NamedTuple

MAX_BARS = 62
MAX_DATES = 4  # under the bars, in a narrow window
MAX_STEPS = 4  # up the side


class Unit(NamedTuple):
    name: str
    start: Callable[[date], date]  # of the one that has this day
    short: str  # formats: on the axis, and in a table
    long: str


UNITS = (
    Unit("day", lambda day: day, "%-d %b", "%a %-d %b %Y"),
    Unit("week", lambda day: day - timedelta(day.weekday()), "%-d %b", "Week of %-d %b %Y"),
    Unit("month", lambda day: day.replace(day=1), "%b '%y", "%B %Y"),
    Unit("year", lambda day: date(day.year, 1, 1), "%Y", "%Y"),
)


@dataclass(frozen=True)
class Series:
    unit: Unit
    rows: list[dict[str, Any]]  # each has its first `day`, and the sums

    @classmethod
    def of(cls, days: Sequence[Mapping[str, Any]], first: date, last: date, names: Sequence[str]) -> Series:
        """In the smallest unit that fits. A day that is missing counts as zero."""
        known = {each["day"]: each for each in days}
        every = [first + timedelta(n) for n in range((last - first).days + 1)]
        unit = next((each for each in UNITS if len(set(map(each.start, every))) <= MAX_BARS), UNITS[-1])
        rows = []
        for start, within in groupby(every, unit.start):
            found = [known[day] for day in within if day in known]
            rows.append({"day": start, **{name: sum(each[name] for each in found) for name in names}})
        return cls(unit, rows)

    @property
    def dated(self) -> range:
        """The bars that have their date under them, the latest among them."""
        return range(len(self.rows) - 1, -1, -ceil(len(self.rows) / MAX_DATES))

    def levels(self, name: str) -> range:
        """Round whole numbers, from zero to at least the highest bar."""
        most = max(1, *(row[name] for row in self.rows))
        steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
        step = next(each for each in steps if each * MAX_STEPS >= most)
        return range(0, most + step, step)


def brief(level: int) -> str:
    factor, letter = next(each for each in _LETTERS if level >= each[0] or each[0] == 1)
    return f"{level / factor:g}{letter}"


_LETTERS = ((10**9, "B"), (10**6, "M"), (1000, "k"), (1, ""))
