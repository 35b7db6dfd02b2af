"""A task's page and its row show what is current, and each entry stands under the task of its time."""

import html
import shlex
import time

import pytest

from controlplane.continuity import arranging
from controlplane.continuity import service as continuity
from controlplane.guard import audit
from controlplane.guard.policy import rules
from controlplane.web.visits import PAGE_ROWS
from tests.support.memories import add_task, add_turn, sql
from tests.web.pasting import offered, paste
from tests.web.support import MARKUP, between, resumed, work

PLAN = "# Parquet\n1. Write the schema\n2. Stream the rows\n3. Update the docs\n"
STEPS = ("Write the schema", "Stream the rows", "Update the docs")


def todos(done):
    return {step: "completed" if number < done else "pending" for number, step in enumerate(STEPS)}


def page_of(site, desk, topic):
    desk.settle()
    return site.get(f"/tasks/{continuity.find_task(desk.scope, topic).id[:8]}")


@pytest.fixture
def both(desk):
    """Claude Code began the task and is still open. Codex has resumed it, and worked on."""
    first = desk.agent().begin("Move the export to Parquet. Don't touch tests/.")
    first.called("ExitPlanMode", {"plan": PLAN}).planned(todos(0)).used(120_000, 200_000).edit("src/first.py")
    first.stop("Next I will write the schema.")
    second = resumed(desk, "parquet", "Go on with the export. Don't touch docs/.")
    second.planned(todos(2) | {"Test it": "pending"}).used(40_000, 200_000).edit("src/second.py")
    second.stop("We decided to use zstd, because it is small. Next I will update the docs.")
    desk.settle()
    return first, second


def assert_has_the_work_of_both(page):
    standing = between(page, "Where it stands")
    for piece in ("Test it (pending)", "docs (read-only)", "use zstd", "src/first.py", "src/second.py"):
        assert piece in standing
    assert "The approved plan 2 of 3 steps done" in page.text
    assert "Go on with the export." in between(page, "Timeline", "To go on with it")
    assert not any(loss in page.text for loss in ("dropped", "Rule lifted", "Left the plan"))


LATE = {
    "closes": lambda agent: agent.fire("SessionEnd", reason="prompt_input_exit"),
    "compacts": lambda agent: agent.compact(),
    "stops": lambda agent: agent.stop("Next I will write the schema."),
    "talks": lambda agent: (agent.prompt("Where were we?"), agent.stop("Next I will write the schema.")),
}


def test_nothing_rolls_back_whatever_the_first_session_does_late(site, desk, both):
    for deed in ("stops", "compacts", "talks", "closes"):
        LATE[deed](both[0])
        page = page_of(site, desk, "parquet")
        assert_has_the_work_of_both(page)
        assert "Client Codex" in page.text and "Context 20%" in page.text, deed
        assert "Next I will update the docs. dev Codex" in site.get("/").text and "20%" in site.get("/").text


def test_two_live_sessions_that_alternate_lose_none_of_each_others_work(site, desk, both):
    first, second = both
    first.prompt("Also handle refunds.")
    first.edit("src/third.py")
    assert_has_the_work_of_both(page_of(site, desk, "parquet"))
    first.stop("Next I will test refunds.")
    desk.settle()
    LATE["talks"](second)
    page = page_of(site, desk, "parquet")
    assert_has_the_work_of_both(page)
    assert "Client Claude Code" in page.text and "Context 60%" in page.text
    assert first.edit("docs/guide.md").stopped

    second.prompt("Now the batches, please.")
    second.edit("src/fourth.py")
    second.stop("Next I will measure it.")
    desk.settle()
    LATE["closes"](first)
    page = page_of(site, desk, "parquet")
    assert_has_the_work_of_both(page)
    assert "Next step Next I will measure it." in page.text
    assert "src/fourth.py" in (files := between(page, "Files changed")) and "src/third.py" in files


def test_a_rule_lifted_by_command_does_not_come_back_from_a_checkpoint(desk, both):
    first, _ = both
    paste(desk, "controlplane task lift docs")
    desk.settle()
    first.prompt("Also handle refunds.")
    first.edit("src/third.py")
    desk.settle()
    assert not first.edit("docs/guide.md").stopped
    assert first.edit("tests/test_app.py").stopped


def test_a_rule_lifted_in_one_session_does_not_come_back_from_the_other(desk, both):
    first, _ = both
    first.prompt("You may touch tests/ now.")
    first.edit("src/third.py")
    desk.settle()
    assert not first.edit("tests/test_app.py").stopped


def test_a_handoff_is_seen_by_the_two_concerned_and_outlasts_the_givers_session(site, serve, desk, colleague):
    lead, other = colleague("lead"), serve(colleague("other").scope)
    first = work(desk, "Move the export to Parquet.")
    first.prompt("Make a plan.")
    first.called("ExitPlanMode", {"plan": f"{PLAN}Zanzibar"}).answered("Which zanzibar codec?", MARKUP).stop()
    page, theirs = page_of(site, desk, "parquet"), serve(lead.scope)
    path, (command,) = page.links("/tasks/")[0], offered(page, "handoff lead")
    assert f"Which zanzibar codec? {MARKUP}" in between(page, "Answers") and MARKUP not in page.html
    assert "zanzibar" not in theirs.get(path).text.lower()
    assert offered(theirs.get(path), "handoff") == [command]

    paste(desk, f"{command} --note {shlex.quote('Mind zanzibar')}")
    desk.settle()
    assert "handed to you" in theirs.get("/").text and "handed" not in other.get("/").text
    for piece in ("dev handed it to lead", "waiting Mind zanzibar", "The approved plan", "zanzibar codec"):
        assert piece in theirs.get(path).text and piece in site.get(path).text
    assert offered(theirs.get(path), "resume") == [f"controlplane resume {command[-8:]}"]

    lead.settle()
    taker = resumed(lead, command[-8:], "Carry on with it.")
    taker.edit("src/taken.py")
    taker.stop("Next I will ship it.")
    lead.settle()
    first.edit("src/late.py")
    LATE["stops"](first), LATE["closes"](first), desk.settle()
    for each in (site, theirs, other):
        assert "Person lead Client Codex" in (text := each.get(path).text)
        assert "Next step Next I will ship it." in text and "src/taken.py" in text.partition("changed")[2]
    hidden = other.get(path)
    hidden = hidden.text + "".join(other.get(each).text for each in hidden.links("/checkpoints/"))
    assert "zanzibar" not in hidden.lower()


def test_a_turn_under_way_is_named_with_what_is_newer(site, serve, desk, colleague):
    theirs, agent = serve(colleague("lead").scope), work(desk, "Move the export to Parquet.")
    assert "under way" not in page_of(site, desk, "parquet").text
    agent.prompt("Now stream it to zanzibar.")
    agent.planned(todos(1)).edit("src/stream.py")
    agent.compact()
    agent.edit("src/batches.py")
    page = page_of(site, desk, "parquet")
    turn, path = between(page, "A turn is under way since", "Context use"), page.links("/tasks/")[0]
    assert "Now stream it to zanzibar." in turn and "Files src/batches.py" in turn and "stream.py" not in turn
    assert "Where it stands" in page.text and "in a turn" in theirs.get("/").text

    page = theirs.get(path)
    assert "Files src/batches.py" in between(page, "A turn is under way since", "Context use")
    assert "zanzibar" not in page.text and "Where it stands" not in page.text

    sql(desk.scope, "UPDATE sessions SET seen_at = now() - interval '2 hours'")
    assert "A turn has gone quiet" in theirs.get(path).text
    assert offered(theirs.get("/"), "resume") == [f"controlplane resume {path[7:15]} --take"]
    agent.stop()
    text = page_of(site, desk, "parquet").text
    assert "under way" not in text and "gone quiet" not in text


def leave_by_closing(desk, agent):
    continuity.finish(desk.scope, "parquet")
    agent.prompt("Round the totals once, after tax.")


def leave_by_resuming(desk, agent):
    work(desk, "Round the totals once, after tax.", "codex", files=("src/tax.py",), tokens=20_000)
    agent.shell("controlplane resume totals")


def leave_by_splitting(desk, agent):
    agent.prompt("Round the totals once, after tax.")
    assert agent.shell("make deploy to-moved").stopped
    desk.settle()
    arranging.split(desk.scope, continuity.find_task(desk.scope, "parquet"), None, "")


@pytest.mark.parametrize("leave", [leave_by_closing, leave_by_resuming, leave_by_splitting])
def test_what_a_session_did_stays_with_the_task_that_it_had_then(site, serve, desk, colleague, leave):
    rules.forbid(desk.scope, "make deploy")
    agent = desk.agent().begin("Move the export to Parquet.")
    agent.used(160_000, 200_000).edit("src/app.py")
    assert agent.shell("make deploy to-before").stopped
    agent.compact()
    agent.stop()
    desk.settle()
    leave(desk, agent)
    time.sleep(0.01)
    assert agent.shell("make deploy to-after").stopped
    agent.used(60_000, 200_000).edit("src/totals.py")
    agent.stop()

    tasks = [page_of(site, desk, topic).links("/tasks/")[0] for topic in ("parquet", "totals")]
    found = {
        row["detail"].partition("to-")[2]: row["task"]
        for row in audit.trail(desk.scope, kind="refused").entries
    }
    assert [f"/tasks/{found[each]}" for each in ("before", "after")] == tasks
    assert "Move the export to Parquet." in between(site.get(tasks[0]), "Timeline")
    for viewer in (site, serve(colleague("lead").scope)):
        old, new = (viewer.get(path).text for path in tasks)
        assert "to-before" in old and "to-after" not in old and "to-moved" not in old
        assert "to-after" in new and "to-before" not in new
        assert ("to-moved" in new) == (leave is leave_by_splitting)
        assert "peak 80%" in old and "1 compaction" in old
        assert "peak 30%" in new and "0 compactions" in new
    sql(desk.scope, "DELETE FROM events")  # as retention does
    old, new = (site.get(path).text for path in tasks)
    assert "to-before" in old and "to-after" in new and "to-after" not in old


def test_a_request_that_only_resumed_a_task_is_no_task_of_its_own(site, desk):
    rules.forbid(desk.scope, "make deploy")
    work(desk, "Move the export to Parquet.")
    second = desk.agent("codex").begin("Go on with the export.")
    assert second.shell("make deploy").stopped
    second.shell("controlplane resume parquet")
    moved = page_of(site, desk, "parquet")
    assert "In progress 1 Earlier 0" in site.get("/").text
    as_first_released = (
        "UPDATE events SET task_id = (SELECT id FROM tasks WHERE slight) WHERE text LIKE 'Go on%'"
    )
    assert sql(desk.scope, as_first_released) == 1
    for page in (moved, page_of(site, desk, "parquet")):
        timeline = between(page, "Timeline", "To go on with it")
        assert timeline.count("Go on with the export.") == 1 and "refused make deploy" in timeline


def test_the_offered_commands_work(site, desk):
    agent = work(desk, "Move the export to Parquet. Don't touch tests/. Never push.")
    rival = work(desk, "Round the totals once.", "codex")
    assert agent.shell("rm -rf tests").stopped
    page = page_of(site, desk, "parquet")
    paste(desk, *offered(page, "allow"))
    assert not agent.shell("rm -rf tests").stopped
    assert len(offered(page, "lift")) == 2
    for line in (*offered(page, "lift"), *offered(page, "task show"), *offered(page, "resume")):
        paste(desk, line)
    assert not agent.shell("git push").stopped and not agent.edit("tests/test_app.py").stopped
    assert offered(page_of(site, desk, "parquet"), "lift") == []

    paste(desk, offered(page, "task done")[-1])
    assert "Overlaps" in page.text and "Overlaps" not in page_of(site, desk, "parquet").text
    rival.fire("SessionEnd")
    paste(desk, *offered(page_of(site, desk, "totals"), "resume"))
    assert "In progress 2" in site.get("/").text


def test_a_colleagues_task_is_taken_over_and_a_handoff_taken_back_as_offered(site, desk, colleague):
    work(colleague("lead"), "Move the export to Parquet.")
    paste(desk, *offered(page_of(site, desk, "parquet"), "resume"))
    paste(desk, *offered(page_of(site, desk, "parquet"), "handoff lead"))
    page = page_of(site, desk, "parquet")
    assert "Person dev" in page.text and "dev handed it to lead" in page.text
    paste(desk, *offered(page, "--undo"))
    assert "handed it" not in page_of(site, desk, "parquet").text


def test_the_times_of_a_session_are_for_members_only(desk, colleague):
    lead, agent = colleague("lead").scope, desk.agent().begin("Move the export to Parquet.")
    desk.settle()
    asked = "SELECT (SELECT count(*) FROM tasks_of_session(%s, %s)) AS n, turn_began(%s, %s) IS NULL AS idle"
    assert sql(lead, asked, (lead.project.id, agent.id) * 2) == [{"n": 1, "idle": False}]
    sql(desk.scope, "UPDATE members SET removed_at = now() WHERE name = 'lead'")
    assert sql(lead, asked, (lead.project.id, agent.id) * 2) == [{"n": 0, "idle": True}]


def test_a_page_of_the_timeline_stays_as_it_is_when_entries_arrive(site, desk):
    task = add_task(desk.scope, "Long")
    for number in range(2 * PAGE_ROWS + 5):  # many at one moment, so that time alone is no cursor
        add_turn(desk.scope, f"<{number}>", "request", task_id=task, at=f"2026-01-01 10:0{number // 40}")
    pages = [site.get(f"/tasks/{task}")]
    while older := pages[-1].links(r"\?before"):
        add_turn(desk.scope, "New", "request", task_id=task)
        pages.append(site.get(f"/tasks/{task}{older[0].partition('#')[0]}"))
    shown = "".join(html.unescape(page.html) for page in pages)
    assert len(pages) == 3 and all(shown.count(f"<{number}>") == 1 for number in range(2 * PAGE_ROWS + 5))
    assert site.get(f"/tasks/{task}?page=3").html.count('id="entry-') == 7
    for cursor in ("x", "%00", "20260101T100000.0_x", f"99999999T000000.0_{task}"):
        assert "no place in a timeline" in site.get(f"/tasks/{task}?before={cursor}", 400).text
