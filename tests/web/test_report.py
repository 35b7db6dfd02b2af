"""The report's page, and its bars."""

import re
from datetime import date, timedelta

import pytest

from controlplane.guard.policy import rules
from controlplane.web.bars import MAX_BARS, MAX_DATES, Series, brief
from tests.web.support import MARKUP, work


def numbers(page):
    """Of each plot, the latest first."""
    tables = re.findall('<table class="numbers">.*?</table>', page.html, re.S)
    return [re.findall(r'<td class="end">([\d,]+)<', each) for each in tables]


def test_refusals_and_tokens_are_plotted_with_empty_days_as_zero(site, desk, colleague, serve):
    for pattern in ("data", "Makefile"):
        rules.protect(desk.scope, pattern)
    agent = work(desk, f"Mend {MARKUP} today.")
    assert agent.shell("rm -r data").stopped
    desk.query("UPDATE guard_decisions SET at = at - interval '48 hours' RETURNING 1")
    page = serve(colleague("ana").scope).get("/report?since=3d")
    assert numbers(page) == [["0", "0", "1", "0"], ["50,000", "0", "0", "0"]]
    assert "as the clients report them" in page.text and "<img src=x" not in page.html
    assert '<a href="/guard#rules"><code>Makefile<' in page.html
    assert MARKUP in site.get(*page.links("/tasks/")).text
    assert [each.count("0") - len(each) for each in numbers(site.get("/report?since=1971-06-01"))] == [-1, -1]


def test_no_data_and_no_date(site):
    assert numbers(site.get("/report?since=")) == [["0"] * 8] * 2
    for since, cause in (("soonish", "not a date"), ("2999-01-01", "future")):
        page = site.get(f"/report?since={since}", 400)
        assert cause in page.text and f'value="{since}"' in page.html


@pytest.mark.parametrize(
    ("length", "unit"), [(1, "day"), (62, "day"), (63, "week"), (500, "month"), (20_000, "year")]
)
def test_a_long_period_has_few_bars_and_loses_nothing(length, unit):
    last = date(2031, 3, 14)
    days = [{"day": last - timedelta(n), "n": 1} for n in range(0, length, 3)]
    series = Series.of(days, last - timedelta(length - 1), last, ["n"])
    assert (series.unit.name, sum(row["n"] for row in series.rows)) == (unit, len(days))
    assert len(series.rows) <= MAX_BARS and 0 < len(series.dated) <= MAX_DATES


@pytest.mark.parametrize(
    ("most", "labels"), [(0, "0 1"), (3, "0 1 2 3"), (5, "0 2 4 6"), (1_400_000, "0 500k 1M 1.5M")]
)
def test_the_axis_has_round_numbers(most, labels):
    day = date(2031, 3, 14)
    assert " ".join(map(brief, Series.of([{"day": day, "n": most}], day, day, ["n"]).levels("n"))) == labels
