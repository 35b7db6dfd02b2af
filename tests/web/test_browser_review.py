"""Reviewing memories, in Chromium."""

import pytest
from playwright.sync_api import expect

from controlplane.memory import notes
from controlplane.memory import service as memory
from controlplane.store.postgres import memories
from controlplane.web.memory import QUEUE_ROWS
from tests.support.memories import texts


@pytest.fixture
def claim(desk):
    def make(text, **fields):
        row = notes.new(text, "note", "agent", **fields)
        with desk.scope.postgres() as db:
            memories.insert(db, desk.scope.project.id, row)
        return row["id"]

    return make


def opened(page, site):
    page.goto(f"{site.origin}/memory?token={site.gate.token}")
    return page.locator("#queue > li")


def test_a_correction_by_keyboard_stays_private(page, site, desk, claim, colleague):
    claim("Builds need eight cores.")
    claim("The cache lasts an hour.", private=True)
    rows = opened(page, site)
    rows.first.get_by_text("Correct…").press("Enter")
    for key in ("Tab", "ControlOrMeta+a"):
        page.keyboard.press(key)
    page.keyboard.type("The cache lasts a day.")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#outcome")).to_have_text("The memory was corrected.")
    expect(rows).to_have_count(1)
    expect(rows.first).to_be_focused()
    lead = colleague("lead")
    assert texts(desk.scope) == ["The cache lasts a day.", "Builds need eight cores."]
    assert texts(lead.scope) == ["Builds need eight cores."]

    page.locator("#memories").get_by_role("link", name="Provenance").first.click()
    page.get_by_role("button", name="Confirm and share").click()
    expect(page.locator("#outcome")).to_have_text("The memory was confirmed.")
    assert "The cache lasts a day." in texts(lead.scope)


@pytest.mark.parametrize("second", [{"click_count": 2}, None], ids=["late", "at once"])
def test_a_double_click_settles_one_memory(page, site, desk, claim, second):
    for text in ("Builds need eight cores.", "The cache lasts an hour."):
        claim(text)
    rows, posts = opened(page, site), []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    button = rows.first.get_by_role("button", name="Confirm")
    if second:
        button.click()
        expect(rows).to_have_count(1)
        button.hover()  # the next memory's button, now under the pointer
        page.mouse.down(**second)
        page.mouse.up(**second)
    else:
        button.dblclick()
    expect(rows).to_have_count(1)
    expect(page.locator("body[aria-busy]")).to_have_count(0)
    assert len(posts) == 1 and texts(desk.scope, unconfirmed=True) == ["Builds need eight cores."]


def test_a_draft_outlasts_news_other_reviews_and_failed_saves(page, site, desk, claim):
    claim("Builds need eight cores.")
    cache = claim("The cache lasts an hour.")
    rows, row = opened(page, site), page.locator(f"#review-{cache}")
    row.get_by_text("Correct…").click()
    field, save = row.get_by_label("The corrected text"), row.get_by_role("button", name="Save")
    field.fill(too_long := "word " * notes.MAX_CHARACTERS)
    save.click()
    expect(page.locator("#outcome")).to_contain_text("Not done. A memory holds 4,000 characters at most")
    expect(field).to_have_value(too_long)

    field.fill("The cache lasts a")
    rows.last.get_by_role("button", name="Confirm").click()
    expect(rows).to_have_count(1)
    field.focus()
    page.mouse.move(0, 0)
    memory.forget(desk.scope, cache)
    claim("Deploys are on Tuesdays.")
    expect(rows.first).to_contain_text("Tuesdays")
    expect(field).to_be_focused()
    site.close()
    save.click()
    expect(page.locator("#outcome")).to_contain_text("server is not running")
    expect(field).to_have_value("The cache lasts a")


def test_a_slow_answer_to_a_review_is_shown_under_a_resting_pointer(page, site, claim):
    claim("Builds need eight cores.")
    rows, held, reviewed = opened(page, site), [], []
    page.on("request", lambda request: request.method == "POST" and reviewed.append(request))
    page.route("**/memory", lambda route: held.append(route) if reviewed else route.continue_())
    rows.get_by_role("button", name="Confirm").click()
    expect(page.locator("#outcome")).to_have_text("The memory was confirmed.")
    page.wait_for_timeout(5000)  # long enough for a poll to be due
    reviewed.clear()
    for route in held:
        route.continue_()
    expect(rows).to_have_count(0)


def test_ticks_and_a_draft_stay_when_newer_memories_push_or_contradict(page, site, claim):
    cache = claim("Always cache the price list.")
    for number in range(QUEUE_ROWS - 1):
        claim(f"Shard {number} is hot.")
    rows = opened(page, site)
    page.get_by_label("Tick all").check()
    claim("Deploys are on Tuesdays.")
    page.mouse.move(0, 0)
    expect(rows.first).to_contain_text("Tuesdays")
    expect(rows.locator(":checked")).to_have_count(QUEUE_ROWS)

    page.goto(f"{site.origin}/memory/{cache[:8]}")
    page.get_by_text("Correct…").press("Enter")
    field = page.get_by_label("The corrected text")
    field.fill("The cache lasts a")
    claim("Never cache the price list.")
    expect(page.locator(".rival")).to_contain_text("Never cache")
    expect(field).to_have_value("The cache lasts a")
    expect(field).to_be_focused()


def test_the_queue_is_paged_and_reviewed_in_batches(page, site, desk, claim):
    for number in range(2 * QUEUE_ROWS + 3):
        claim(f"Shard {number} is hot.")
    rows = opened(page, site)
    expect(page.locator("#review h2")).to_have_text("To review 43")
    page.locator("#review").get_by_role("link", name="Older").click()
    expect(rows.first).to_contain_text("Shard 22 ")
    page.get_by_label("Tick all").check()
    rows.first.get_by_role("checkbox").uncheck()
    page.get_by_role("button", name="Confirm the ticked").click()
    expect(page.locator("#outcome")).to_have_text("19 memories were confirmed.")
    expect(rows).to_have_count(4)

    for number in (1, 0):
        page.get_by_label(f"Tick: Shard {number} ").check()
    page.get_by_text("Reject the ticked…").click()
    page.get_by_role("button", name="Delete them").click()
    expect(rows.locator(".prose")).to_have_text(["Shard 22 is hot.", "Shard 2 is hot."])
    assert len(texts(desk.scope, unconfirmed=True)) == QUEUE_ROWS + 2 and len(texts(desk.scope)) == 41


@pytest.mark.parametrize("fate", ["continue_", "abort"])
def test_controls_work_while_the_rest_of_the_script_is_late_or_lost(page, site, claim, fate):
    claim("Shard 1 is hot.")
    held = []
    page.route("**/morph.js", lambda route: held.append(route))
    with page.expect_request("**/morph.js"):
        page.goto(f"{site.origin}/memory?token={site.gate.token}", wait_until="commit")
    page.get_by_label("Tick all").check()
    page.get_by_role("button", name="Confirm the ticked").click()
    getattr(held[0], fate)()
    expect(page.locator("#outcome")).to_contain_text("was confirmed")


def test_a_reader_keeps_focus_and_place_at_the_end_of_a_long_list(page, site, desk, claim):
    for number in range(55):
        claim(f"Shard {number} is hot.")
    opened(page, site)
    link = page.locator("#memories li", has_text="Shard 5 is").get_by_role("link")
    link.focus()
    place = link.bounding_box()["y"]
    for number in range(3):
        claim(f"Region {number} is cold.")
    expect(page.locator("#memories li").first).to_contain_text("Region 2")
    expect(link).to_be_focused()
    assert link.bounding_box()["y"] == pytest.approx(place, abs=2)

    page.locator("h1").click()
    expect(page.locator("#memories li")).to_have_count(50)
