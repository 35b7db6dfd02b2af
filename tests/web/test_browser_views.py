"""Turns, `why` and the report in Chromium: by keyboard, live, and in a narrow window."""

from itertools import pairwise

from playwright.sync_api import expect

from tests.admin.test_why import CENTS, turn
from tests.vault.snapshots.support import rewind
from tests.web.test_turns import address, in_the_repository

__all__ = ["in_the_repository"]


def test_from_a_turn_to_its_diff_to_why_and_the_report(page, site, desk):
    def fits():
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, page.url

    wide = "x" * 150
    agent = turn(desk, f"{CENTS}; echo {wide} > {wide}.py; echo A=hunter2 > .env", f"Round {wide} to cents.")
    agent.used(50_000, 200_000).stop()
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(f"{site.origin}{address(desk)}?token={site.gate.token}")
    link = page.get_by_role("link", name="The diff of 3 files")
    link.focus()
    agent.prompt("Go on.")
    expect(page.locator("#listed > li").first).to_contain_text("It is under way")
    expect(link).to_be_focused()
    fits()

    page.keyboard.press("Enter")
    secret = page.get_by_text("A=hunter2")
    expect(page.locator("ins", has_text="def cents")).to_be_visible()
    expect(secret).to_be_hidden()
    page.locator("summary", has_text=".env").press("Enter")
    rewind("--yes")
    expect(page.locator("#turn")).to_contain_text("Take back the rewind")
    expect(secret).to_be_visible()
    fits()
    rewind("--redo", "--yes")

    page.get_by_role("link", name="Why", exact=True).press("Enter")
    page.get_by_label("A file").fill("src/orders.py")
    page.keyboard.press("Enter")
    expect(page.locator(".written")).to_contain_text("def cents")
    fits()

    page.get_by_role("link", name="Report", exact=True).press("Enter")
    expect(page.get_by_role("img", name="50,000 tokens in 8 days")).to_be_visible()
    page.locator("#tokens summary").press("Enter")
    expect(page.locator("#tokens").get_by_role("cell", name="50,000")).to_be_visible()
    fits()
    boxes = [each.bounding_box() for each in page.locator("#tokens svg svg text").all()]
    assert all(left["x"] + left["width"] < right["x"] for left, right in pairwise(boxes))
