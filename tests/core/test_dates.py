from datetime import UTC, date, datetime, timedelta

import pytest

from controlplane.core import dates
from controlplane.core.errors import ControlplaneError

SPELLINGS = [
    *("2026-12-20", "2026/12/20", "2026.12.20", "20261220", "20.12.2026", "20. 12. 2026.", "20.12.26"),
    *("20/12/2026", "12/20/2026", "12/20/26", "20-12-2026", "20 Dec 2026", "20 DECEMBER 2026", "20-Dec-2026"),
    *("Dec 20, 2026", "Dec. 20th, 2026", "Sunday, 20th of December 2026", " 20  dec 2026\r\n", "20Dec2026"),
    *("20-Dec-26", "Dec 20, 26"),
]


@pytest.mark.parametrize("typed", SPELLINGS)
def test_a_day_is_read_however_it_is_spelled(typed):
    assert dates.due(typed) == date(2026, 12, 20)
    assert dates.since(typed) == datetime(2026, 12, 20).astimezone()
    assert dates.until(typed) == datetime(2026, 12, 21).astimezone()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("03.04.2026", datetime(2026, 4, 3)),
        ("04/04/2026", datetime(2026, 4, 4)),
        ("1 Sept 2026", datetime(2026, 9, 1)),
        ("27.12.2026 14:05", datetime(2026, 12, 27, 14, 5)),
        ("Dec 27, 2026 at 2 pm", datetime(2026, 12, 27, 14)),
        ("27.12.2026 14:00 UTC", datetime(2026, 12, 27, 14, tzinfo=UTC)),
        ("Sun Dec 27 15:00:00 2026 +0100", datetime(2026, 12, 27, 14, tzinfo=UTC)),
        ("Sun, 27 Dec 2026 09:00:00 -0500", datetime(2026, 12, 27, 14, tzinfo=UTC)),
        ("2026-12-27 15:00:00 +0100", datetime(2026, 12, 27, 14, tzinfo=UTC)),
        ("2026-12-27t14:00z", datetime(2026, 12, 27, 14, tzinfo=UTC)),
    ],
)
def test_moments(typed, meant):
    assert dates.since(typed) == meant.astimezone()


def test_december_is_no_number_of_days():
    assert f"{dates.since('1 Dec'):%m-%d %H}" == "12-01 00"
    assert f"{dates.due('20 dec'):%m-%d}" == "12-20"


@pytest.mark.parametrize(
    ("typed", "months"),
    [("1mo", -1), ("last month", -1), ("3 months ago", -3), ("1y", -12), ("in 2 months", 2)],
)
def test_months_and_years_are_those_of_the_calendar(typed, months):
    found, today = dates.since(typed), date.today()
    assert (found.year - today.year) * 12 + found.month - today.month == months
    assert min(today.day, 28) <= found.day <= today.day


def test_a_time_of_day_is_no_whole_day():
    assert dates.until("27.12.2026 14:05") == dates.since("27.12.2026 14:05")


def test_what_has_no_year_lies_behind_for_a_filter_and_ahead_for_a_due_date():
    today = date.today()
    assert today - timedelta(days=366) < dates.since("14 March").date() <= today <= dates.due("14.03.")
    assert dates.since("29 Feb").day == dates.due("Feb 29").day == 29
    assert dates.since("3 days ago").date() == dates.since("3d").date() == today - timedelta(days=3)
    assert dates.due("in 2 weeks") == dates.due("2w") == today + timedelta(days=14)
    assert dates.due("Friday").weekday() == dates.since("fri").weekday() == 4
    assert 0 <= (dates.due("Friday") - today).days < 7 and 0 <= (today - dates.since("fri").date()).days < 7
    assert dates.since(f"last {today:%A}") == dates.since("last week") < dates.since("6d")
    assert dates.since("999999w").year == 1971


@pytest.mark.parametrize("typed", ["03/04/2026", "3-4-2026", "3/4/26 10:00"])
def test_an_ambiguous_date_is_refused_with_both_readings(typed):
    with pytest.raises(ControlplaneError, match="Write 2026-03-04 or 2026-04-03"):
        dates.since(typed)


@pytest.mark.parametrize("typed", ["", "soon", "31.02.2026", "13/13/2026", "today 25:00", "0001-01-01", "7"])
def test_what_is_no_date_is_refused(typed):
    with pytest.raises(ControlplaneError, match="is not a date"):
        dates.since(typed)
