"""Search, provenance and review."""

from dataclasses import replace

import pytest

from controlplane.core import projects
from controlplane.memory import notes
from controlplane.memory import service as memory
from tests.support.memories import texts


@pytest.fixture
def claim(desk):
    made = memory.remember(desk.scope, "The cache lasts an hour.", origin="agent", client="codex")
    return f"/memory/{made['id']}"


def test_search_leads_to_provenance_which_counts_as_no_use(site, claim):
    found = site.get("/memory/search?q=cache")
    assert "The cache lasts an hour. note unconfirmed claimed by dev's Codex agent" in found.text
    assert found.links("/memory/") == [claim]
    site.get(claim)
    assert "Used 0 times" in site.get(claim).text
    assert "Nothing matches" in site.get("/memory/search?q=cache&kind=checkpoint").text


def test_confirm(site, claim):
    assert "To review 1" in site.get("/memory").text
    after = site.get(site.post(f"{claim}/confirm").headers["Location"].partition("#")[0]).text
    assert "To review 0" in after and "was confirmed" in after and "confirmed by dev" in after


def test_correct_keeps_the_history(site, desk, claim):
    assert site.post(f"{claim}/correct", {"text": "The cache lasts a day.\r\nCafé too."}).status == 303
    assert texts(desk.scope) == ["The cache lasts a day.\nCafé too."]
    successor = site.get(claim).links("/memory/")[0]
    assert "What it replaced The cache lasts an hour." in site.get(successor).text


def test_a_correction_that_is_refused_is_not_lost(site, desk, claim):
    draft = "word " * notes.MAX_CHARACTERS
    page = site.post(f"{claim}/correct", {"text": draft})
    assert page.status == 400 and "characters at most" in page.text and draft in page.html
    assert texts(desk.scope) == ["The cache lasts an hour."]


def test_reject(site, desk, claim):
    assert site.post(f"{claim}/reject").status == 303
    assert texts(desk.scope) == []
    assert site.post(f"{claim}/reject").status == 400


def test_nothing_is_written_to_a_database_that_the_project_has_left(site, desk, claim):
    with projects.editing(desk.scope.home) as known:
        ours = known[desk.scope.project.id]
        known[ours.id] = replace(ours, database=ours.database.replace("//postgres@", "//other@"))
    assert "Run controlplane web again" in site.post(f"{claim}/confirm").text
    site.get("/", 400)
    assert texts(desk.scope, unconfirmed=True) == ["The cache lasts an hour."]


def test_it_has_only_the_rights_of_whoever_started_it(serve, desk, colleague, claim):
    theirs = serve(colleague("lead").scope)
    assert "or an admin" in theirs.post(f"{claim}/reject").text
    desk.query("UPDATE members SET role = 'reader' WHERE name = 'lead' RETURNING 1")
    assert 'method="post"' not in theirs.get("/memory").html
    for action in ("confirm", "correct", "reject"):
        assert "You are a reader" in theirs.post(f"{claim}/{action}", {"text": "Other."}).text
    assert "Only a person" in serve(desk.scope, CLAUDECODE="1").post(f"{claim}/confirm").text
    assert texts(desk.scope, unconfirmed=True) == ["The cache lasts an hour."]


def test_a_batch_goes_on_past_a_memory_that_was_confirmed_meanwhile(site, desk, claim):
    other = memory.remember(desk.scope, "Builds need eight cores.", origin="agent")["id"]
    ticked = [("done", "rejected"), ("id", claim.removeprefix("/memory/")), ("id", other)]
    site.post(f"{claim}/confirm")
    assert "Only 1 of 2 could be rejected" in site.post("/memory/batch", ticked).text
    assert texts(desk.scope) == ["The cache lasts an hour."]
    assert "No memory is ticked" in site.post("/memory/batch", ticked[:1]).text


def test_a_claim_is_shown_with_what_it_contradicts_and_can_replace_it(site, desk):
    memory.remember(desk.scope, "Never use tabs in the Makefile templates.")
    new = memory.remember(desk.scope, "Always use tabs in the Makefile templates.", origin="agent")["id"]
    assert "It contradicts Never use tabs" in site.get("/memory").text
    assert "It contradicts Never use tabs" in site.get(f"/memory/{new[:8].upper()}").text
    site.post(f"/memory/{new[:8]}/confirm", {"replacing": "true"})
    assert texts(desk.scope) == ["Always use tabs in the Makefile templates."]
    site.get("/memory?queue=nowhere", 404)
