"""In real Chromium: the script, the policy, the keyboard and the layout."""

from playwright.sync_api import expect

from controlplane.guard.policy import rules
from controlplane.memory import service as memory
from tests.web.support import MARKUP, work


def test_news_arrives_and_focus_stays(page, site, desk):
    first = work(desk, "Move the export to Parquet.")
    page.goto(site.gate.address)
    expect(page).to_have_url(f"{site.origin}/")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#main")).to_be_focused()
    page.get_by_role("button", name="Search").press("Tab")
    link = page.locator("#tasks").get_by_role("link", name="Move the export to Parquet")
    expect(link).to_be_focused()

    work(desk, f"Mend {MARKUP} today.")
    expect(page.locator("#tasks tbody tr").first).to_contain_text(MARKUP)
    expect(link).to_be_focused()
    first.prompt("Also write the schema.")
    first.compact()
    desk.settle()
    expect(page.locator("#tasks tbody tr").first).to_contain_text("Parquet")
    expect(link).to_be_focused()

    page.keyboard.press("Enter")
    summary = page.get_by_text("The exact text that the agent was given")
    summary.press("Enter")
    first.used(90_000, 200_000).edit("src/schema.py")
    first.stop()
    desk.settle()
    expect(page.locator("#timeline")).to_contain_text("src/schema.py")
    expect(page.locator(".plot")).to_contain_text("peak 45%")
    expect(page.locator("pre.given")).to_be_visible()
    expect(summary).to_be_focused()


def test_a_verdict_outlasts_updates(page, site, desk):
    rules.protect(desk.scope, "data/", "cannot be made again")
    page.goto(f"{site.origin}/guard?token={site.gate.token}")
    page.get_by_label("A shell command").fill("rm -rf data")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict code").first).to_have_text("rm")
    rules.forbid(desk.scope, "terraform apply")
    expect(page.locator("#rules")).to_contain_text("terraform apply")
    expect(page.locator("#verdict")).to_contain_text("Deny")
    expect(page.locator("#vault")).to_be_visible()
    page.get_by_role("button", name="Live").press("Space")
    expect(page.locator("#live")).to_have_text("Paused")


def test_light_dark_and_narrow(page, site, desk):
    work(desk, f"Rename {'x' * 150} everywhere.", files=(f"src/{'y' * 150}.py",)).compact()
    desk.settle()
    memory.remember(desk.scope, "z" * 300, origin="agent")
    page.goto(site.gate.address)
    for scheme, is_dark in (("light", False), ("dark", True)):
        page.emulate_media(color_scheme=scheme)
        red = page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].partition(",")[0]
        assert (int(red) < 128) == is_dark
    task = page.locator("a.title").get_attribute("href")
    for path in ("/", task, "/memory", "/guard"):
        page.goto(site.origin + path)
        for width in (340, 800, 1280):
            page.set_viewport_size({"width": width, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") <= width, (path, width)
