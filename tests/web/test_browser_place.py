"""What the reader has done to a page outlasts its updates, in Chromium."""

import pytest
from playwright.sync_api import expect

from controlplane.continuity import service as continuity
from tests.support.memories import add_turn
from tests.web.support import work


def test_the_timeline_stays_put_while_the_focus_is_out_of_sight(page, site, desk, colleague):
    colleague("lead")
    work(desk, "Move the export to Parquet.")
    task = continuity.find_task(desk.scope).id
    for number in range(60):
        add_turn(desk.scope, f"Request {number}.", "request", session_id=f"s{number // 7}", task_id=task)
    with desk.scope.postgres() as db:
        db.execute("UPDATE tasks SET updated_at = now() - interval '30 days'")
    page.goto(f"{site.origin}/tasks/{task}?token={site.gate.token}")
    handing = page.locator("#hand-over")
    expect(handing).to_have_attribute("open", "")
    handing.locator("summary").press("Enter")
    link, entry = page.locator("#files a"), page.get_by_text("Request 15.")
    link.focus()
    entry.scroll_into_view_if_needed()
    expect(link).not_to_be_in_viewport()
    top = entry.bounding_box()["y"]

    for number in range(10):
        add_turn(desk.scope, f"Newer {number}.", "request", session_id=f"s{number % 3}", task_id=task)
    expect(page.locator("#timeline")).to_contain_text("Newer 9.")
    assert entry.bounding_box()["y"] == pytest.approx(top, abs=2)
    expect(link).to_be_focused()
    assert handing.get_attribute("open") is None
