"""Dates as people type them: in every command, and inside a query."""

from __future__ import annotations

import re
from calendar import monthrange
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta

from controlplane.core.errors import ControlplaneError
from controlplane.core.text import duration, one_line

_MONTHS = "january|february|march|april|may|june|july|august|september|october|november|december"
_NAMED_MONTH = re.compile(
    rf"(?P<lead>\b(?:in|of|during|early|late|mid|last|\d\d?(?:st|nd|rd|th)?) )?\b(?P<month>{_MONTHS})\b"
    r"(?P<day> \d\d?(?:st|nd|rd|th)?\b)?(?:,? (?P<year>20\d\d)\b)?",
    re.IGNORECASE | re.ASCII,
)
_NEAR_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1, "last week": -7, "next week": 7}
_MONTHS_AWAY = re.compile(r"(?:(last|next|in) |(?=\d))(\d\d?)? ?(mo|months?|y|years?)( ago)?")
_WAYS = {"last": -1, "next": 1, "in": 1}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_ZONE = re.compile(r" ?(?:utc|gmt)$|(?: (?:utc|gmt)?|(?<=:\d\d)(?:utc|gmt)?)([+-]\d\d:?\d\d)$")
_GIT_LOG = "%a %b %d %H:%M:%S %Y"
_CLOCK = re.compile(r"(?:^|,? (?:at )?)(\d\d?(?::\d\d){1,2}(?: ?[ap]m)?|\d\d? ?[ap]m)$")
_CLOCKS = ("%H:%M", "%H:%M:%S", "%I%p", "%I:%M%p", "%I:%M:%S%p")
_NOISE = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\bof\b|,|(?<=\bsep)t\b")
_WORDED = [order.replace("M", month) for order in ("%d M %Y", "M %d %Y", "%Y M %d") for month in ("%b", "%B")]
# Nobody puts the month first between dots. With slashes or dashes both orders are in use.
_DAYS = (
    *_WORDED,
    *("%d %b %y", "%d %B %y", "%b %d %y", "%B %d %y"),
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"%d{mark}%m{mark}{year}" for mark in "-/." for year in ("%Y", "%y")),
    *(f"%m{mark}%d{mark}{year}" for mark in "-/" for year in ("%Y", "%y")),
)


def due(given: str | date) -> date:
    if isinstance(given, date):
        return date(given.year, given.month, given.day)
    return _read(given, 1)[0].date()


def since(given: str | datetime) -> datetime:
    """A length of time, or a date with no year, lies in the past. A time with no zone is local."""
    return (given if isinstance(given, datetime) else _read(given, -1)[0]).astimezone()


def until(given: str | datetime) -> datetime:
    """A date with no time includes that day."""
    moment, whole_day = (given, False) if isinstance(given, datetime) else _read(given, -1)
    return (moment + timedelta(days=whole_day)).astimezone()


def period_named(query: str, now: datetime) -> tuple[float, float] | None:
    """The month that a query names, as in "what broke in March". Without a year, the latest such month."""
    for found in _NAMED_MONTH.finditer(query):
        if found["lead"] or found["day"] or found["year"]:
            month = _MONTHS.split("|").index(found["month"].casefold()) + 1
            year = int(found["year"] or now.year - (month > now.month))
            start, end = datetime(year, month, 1), datetime(year + month // 12, month % 12 + 1, 1)
            return start.timestamp(), end.timestamp()
    return None


def _read(given: str, direction: int) -> tuple[datetime, bool]:
    """The moment, and whether it stands for a whole day."""
    text, shown = " ".join(given[:100].lower().split()), one_line(given, 40)
    readings = _readings(text, direction)
    if len(readings) > 1:
        choices = " or ".join(sorted(str(moment.date()) for moment, _ in readings))
        raise ControlplaneError(f"`{shown}` can be read in two ways. Write {choices}.")
    for moment, whole_day in readings:
        if 1970 < moment.year < 9999:
            return moment, whole_day
    raise ControlplaneError(
        f"`{shown}` is not a date. Write it like 2031-03-14, 14.03.2031, 14 Mar 2031 09:30, or 3d or 2w."
    )


def _readings(text: str, direction: int) -> set[tuple[datetime, bool]]:
    with suppress(ControlplaneError):
        length = timedelta(seconds=duration(text.removeprefix("in ").removesuffix(" ago")))
        sign = -1 if text.endswith(" ago") else 1 if text.startswith("in ") else direction
        return {(datetime.now() + sign * min(length, datetime.now() - datetime(1971, 1, 2)), False)}
    with suppress(ValueError):
        return {(datetime.fromisoformat(text.upper()), len(text) <= len("2031-03-14"))}
    if zone := _ZONE.search(text):
        offsets = _parsed(zone[1] or "Z", ["%z"])
        plain = _readings(text[: zone.start()], direction)
        return {(moment.replace(tzinfo=each.tzinfo), whole) for moment, whole in plain for each in offsets}
    if logged := _parsed(text, [_GIT_LOG]):
        return {(moment, False) for moment in logged}
    day, clock = [*_CLOCK.split(text), ""][:2]
    clocks = _parsed(clock.replace(" ", ""), _CLOCKS) if clock else {datetime.min}
    days = _days(day or "today", direction) if text else ()
    return {(datetime.combine(each, at.time()), not clock) for each in days for at in clocks}


def _days(text: str, direction: int) -> set[date]:
    today = date.today()
    if text in _NEAR_DAYS:
        return {today + timedelta(days=_NEAR_DAYS[text])}
    if found_months := _MONTHS_AWAY.fullmatch(text):
        lead, count, unit, ago = found_months.groups()
        months = int(count or 1) * (12 if unit[0] == "y" else 1)
        return {_months_from(today, months * (-1 if ago else _WAYS.get(lead, direction)))}
    name, sign = text.removeprefix("last "), -1 if text.startswith("last ") else direction
    for number, weekday in enumerate(_WEEKDAYS):
        if name in (weekday, weekday[:3]):
            days = (number - today.weekday()) * sign % 7 or 7 * (name != text)
            return {today + timedelta(days=sign * days)}
    text = _NOISE.sub(" ", text)
    if re.search("[a-z]", text):
        text = " ".join(re.findall(r"[a-z]+|\d+", text))
    else:
        text = text.replace(" ", "").removesuffix(".")
    if found := _parsed(text, _DAYS):
        return {each.date() for each in found}
    for year in range(today.year, today.year + 5 * direction, direction):  # far enough for 29 February
        found = _parsed(f"{text} {year}", _WORDED) | _parsed(f"{text}.{year}", ["%d.%m.%Y"])
        if near := {each.date() for each in found if (each.date() - today).days * direction >= 0}:
            return near
    return set()


def _months_from(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def _parsed(text: str, formats: Iterable[str]) -> set[datetime]:
    found = set()
    for each in formats:
        with suppress(ValueError):
            found.add(datetime.strptime(text, each))
    return found
