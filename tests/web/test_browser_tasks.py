"""The board and a task's page in Chromium, while work goes on."""

from playwright.sync_api import expect

from controlplane.continuity import service as continuity
from tests.support.memories import add_task, add_turn
from tests.web.pasting import paste
from tests.web.support import copied, fill, resumed, work


def fits(page):
    page.set_viewport_size({"width": 340, "height": 700})
    return page.evaluate("document.documentElement.scrollWidth") <= 340


def test_a_task_goes_from_one_client_to_the_other_and_on_to_the_next(page, site, desk):
    first = work(desk, "Move the export to Parquet. Don't touch tests/.")
    short = continuity.find_task(desk.scope).id[:8]
    page.goto(f"{site.origin}/tasks/{short.upper()}?token={site.gate.token}")
    second = resumed(desk, "parquet", "Go on, and stream it.")
    second.planned({"Stream it": "completed"}).edit("src/stream.py")
    assert second.shell("rm -rf tests").stopped
    desk.settle()
    for piece in ("A turn is under way", "Go on, and stream it.", "src/stream.py"):
        expect(page.locator("#turn")).to_contain_text(piece)
    assert fits(page)
    paste(desk, copied(page, page.locator("#timeline .refused")))
    assert not second.shell("rm -rf tests").stopped

    second.stop("Next I will measure it.")
    desk.settle()
    first.fire("SessionEnd", reason="prompt_input_exit")
    desk.settle()
    expect(page.locator("#timeline .session", has_text="Claude Code")).to_contain_text(" to ")
    expect(page.locator("#turn")).to_have_count(0)
    for piece in ("Next I will measure it.", "1 of 1 done", "src/stream.py"):
        expect(page.locator("#standing")).to_contain_text(piece)
    expect(page.locator("#timeline")).to_contain_text("Go on, and stream it.")

    continuity.finish(desk.scope, short)
    second.prompt("Round the totals once, after tax.")
    assert second.shell("git rm -r tests").stopped
    desk.settle()
    page.reload()
    expect(page.locator("#timeline .refused code").first).to_have_text("rm -rf tests")
    page.get_by_role("link", name="Tasks").press("Enter")
    page.get_by_role("link", name="Round the totals").press("Enter")
    expect(page.locator("#timeline .refused p > code")).to_have_text(["git rm -r tests"])


def test_a_task_is_handed_over_and_taken_with_the_copied_commands(page, site, serve, desk, colleague):
    lead = colleague("lead")
    work(desk, "Move the export to Parquet.")
    path, theirs = f"/tasks/{continuity.find_task(desk.scope).id}", serve(lead.scope)
    page.goto(f"{site.origin}{path}?token={site.gate.token}")
    page.get_by_text("Hand it to a colleague").press("Enter")
    paste(desk, copied(page, page.locator("#hand-over")))
    expect(page.locator("#handoff")).to_contain_text("waiting")

    page.goto(f"{theirs.origin}{path}?token={theirs.gate.token}")
    lead.settle()
    taker = lead.agent("codex").begin("Carry on with it.")
    assert "Move the export to Parquet" in taker.shell(copied(page, page.locator("#going-on"))).context
    lead.settle()
    expect(page.locator("#handoff")).to_contain_text("taken")


def test_a_long_timeline_keeps_focus_and_its_older_page_stays(page, site, desk):
    task = add_task(desk.scope, "Long")
    for number in range(60):
        add_turn(desk.scope, f"Request {number} {'word ' * 100}", "request", task_id=task)
    page.goto(f"{site.origin}/tasks/{task}?token={site.gate.token}")
    entry = page.locator("summary", has_text="Request 20 ")
    entry.press("Enter")
    top = entry.bounding_box()["y"]
    add_turn(desk.scope, "The newest", "request", session_id="s2", task_id=task)
    expect(page.locator("#timeline")).to_contain_text("The newest")
    expect(entry).to_be_focused()
    assert abs(entry.bounding_box()["y"] - top) < 2

    page.get_by_role("link", name="Older").press("Enter")
    expect(page.locator("#newer")).to_be_visible()
    shown = page.locator("#timeline summary").all_text_contents()
    add_turn(desk.scope, "Newer still", "request", task_id=task)
    page.reload()
    expect(page.locator("#timeline summary")).to_have_text(shown)


def test_the_board_is_searched_by_keyboard_while_it_updates(page, site, desk, colleague):
    colleague("lead")
    fill(desk.scope)
    page.goto(site.gate.address)
    page.get_by_role("searchbox").focus()
    page.keyboard.type("bill")
    add_task(desk.scope, "Something new")
    expect(page.locator("#tasks")).to_contain_text("Something new")
    page.keyboard.type("ing")
    for chosen in ("dev", "open"):
        page.keyboard.press("Tab")
        page.keyboard.type(chosen)
    page.keyboard.press("Tab")
    page.keyboard.type("billing-8\n")
    expect(page.locator("#tasks tbody tr")).to_have_count(8)
    for title in ("Not this one", "More billing"):
        add_task(desk.scope, title, branch="billing-8" if "More" in title else "main")
    expect(page.locator("#tasks tbody tr")).to_have_count(9)
    expect(page.get_by_role("link", name="All 9")).to_be_visible()
    expect(page.get_by_role("searchbox")).to_have_value("billing")
    assert fits(page)
