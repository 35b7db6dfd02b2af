"""The front page, a task and its checkpoints, after work that went through the hooks."""

import html
from datetime import UTC, datetime, timedelta

from controlplane.continuity import service as continuity
from controlplane.web import plot
from controlplane.web.visits import PAGE_ROWS
from tests.support.memories import add_checkpoint, add_task, add_turn, insert
from tests.web.support import work


def test_the_front_page_has_each_task_and_their_overlap(site, desk, colleague):
    work(desk, "Move the export to Parquet.", files=("src/app.py", "src/export.py"))
    work(colleague("lead"), "Round the totals once.", "codex", tokens=150_000)
    text, branch = site.get("/").text, desk.scope.worktree.branch()
    assert (
        f"Round the totals once 1 overlap Next I will run the tests. lead Codex {branch} src/app.py 75%"
        in text
    )
    assert f"dev Claude Code {branch} src/app.py src/export.py 25%" in text
    overlaps = text.partition("Overlaps")[2]
    assert "src/app.py Move the export to Parquet dev" in overlaps and "src/export.py" not in overlaps


def test_finished_and_stale_tasks_are_earlier_and_long_lists_have_pages(site, desk):
    for number in range(PAGE_ROWS + 1):
        add_task(desk.scope, f"Open {number}")
    add_task(desk.scope, "Shipped", status="done")
    add_task(desk.scope, "Forgotten", updated_at=datetime.now(UTC) - timedelta(days=8))
    first, second = site.get("/"), site.get("/?page=2")
    assert f"In progress {PAGE_ROWS + 1} Earlier 2" in first.text and "Shipped" not in first.text
    assert len({*first.links("/tasks/"), *second.links("/tasks/")}) == PAGE_ROWS + 1
    assert first.links(r"\?page") == ["?page=2"] and second.links(r"\?page") == ["?page=1"]
    earlier = site.get("/?earlier=true").text
    assert "Shipped done" in earlier and "Forgotten stale" in earlier


def test_a_task_across_clients_and_a_compaction(site, desk):
    first = work(desk, "Move the export to Parquet. Don't touch tests/.", tokens=120_000)
    first.planned({"Write the schema": "completed", "Stream it": "pending"})
    first.ran("pytest", "FAILED test_cents", 1)
    assert first.shell("rm -rf tests").stopped
    given = first.compact()
    second = desk.agent("codex").begin("Go on.")
    second.shell("controlplane resume parquet")
    second.edit("src/app.py")
    second.edit("src/stream.py")
    second.ran("pytest", "1 passed").used(40_000, 200_000)
    second.stop()
    desk.settle()

    board = site.get("/")
    assert "1 overlap" not in board.text
    page = site.get(board.links("/tasks/")[0])
    assert "2 sessions, 1 compaction " in page.text
    assert page.html.count("<polyline") == 2 and page.html.count('<circle class="cut"') == 1
    assert "Claude Code dev · peak 60%" in page.text and "Codex dev · peak 20%" in page.text
    timeline = page.text.partition("Timeline")[2]
    newest_first = (
        *("Codex dev", "Files src/stream.py", "No longer failing pytest", "Task resumed", "Claude Code dev"),
        *("Compaction", "Done Write the schema To do Stream it", "Failing pytest", "refused rm -rf tests"),
        *("End of a turn", "Rule tests (read-only)", "Move the export to Parquet. Don't touch tests/."),
    )
    for piece in newest_first:
        _, found, timeline = timeline.partition(piece)
        assert found, piece
    saved = [html.unescape(site.get(path).html) for path in page.links("/checkpoints/")]
    assert sum(f">\n{given}</pre>" in each for each in saved) == 1


def test_a_compaction_that_no_hook_saw_is_in_the_timeline(site, desk):
    task = add_task(desk.scope, "Imported")
    add_turn(desk.scope, "", "compaction", task_id=task)
    assert "Compaction seen only in the transcript" in site.get(f"/tasks/{task}").text


def test_a_colleagues_private_part_shows_only_once_shared(site, serve, desk, colleague):
    for owner, viewer in ((lead := colleague("lead"), site), (desk, serve(lead.scope))):
        name = owner.scope.project.person
        agent = work(owner, f"Tidy the module of {name}.\nThe customer is Zanzibar.")
        agent.ran("make zanzibar", "error", 1).compact()
        owner.settle()
        task = continuity.find_task(owner.scope)

        def seen(viewer=viewer, task=task):
            page = viewer.get(f"/tasks/{task.id}")
            return page.text + "".join(viewer.get(path).text for path in page.links("/checkpoints/"))

        assert "zanzibar" not in seen().lower() and f"controlplane task share {task.id[:8]}" in seen()
        continuity.share(owner.scope, task)
        assert "The customer is Zanzibar" in seen() and "Failing make zanzibar" in seen()


def test_a_removed_member_is_told_so(serve, desk, colleague):
    task, lead = add_task(desk.scope, "Ours"), colleague("lead")
    theirs = serve(lead.scope)
    assert "Ours" in theirs.get("/").text
    desk.query("UPDATE members SET removed_at = now() WHERE name = 'lead' RETURNING 1")
    assert "member" in theirs.get("/", 400).text
    theirs.get(f"/tasks/{task}", 404)


def test_an_address_takes_an_id_as_the_commands_print_it(site, desk):
    ids = ["abcdef01-2345-4000-8000-000000000000", "abcd0000-0000-4000-8000-000000000000"]
    for id, title in zip(ids, ("The first", "The second"), strict=True):
        insert(desk.scope, "tasks", id=id, title=title)
    saved = add_checkpoint(desk.scope, ids[0], {"task": ids[0], "title": "The first"})
    for given in ("abcdef01", "ABCDEF01", "abcde", "abcdef01-23", "abcdef01%20", ids[0].upper()):
        assert "The first" in site.get(f"/tasks/{given}").text
    assert f"Checkpoint {saved[:8]}" in site.get(f"/checkpoints/{saved[:8].upper()}").text
    unclear = site.get("/tasks/abcd", 400).text
    assert "More than one task" in unclear and all(id in unclear for id in ids)
    for given in ("abc", "abcdef02", "first", "%00", "abcd%25", "a" * 33, saved[:8]):
        site.get(f"/tasks/{given}", 404)


def test_the_plot_puts_a_compaction_between_its_readings():
    readings = [("a", 1, 100_000), ("a", 2, 400_000), ("a", 4, 50_000), ("b", 5, 50_000)]
    samples = [{"session": name, "at": at, "tokens": tokens, "window": None} for name, at, tokens in readings]
    long, short = plot.bands(samples, [{"session": "a", "at": 3}])
    assert (long.points, long.compactions) == ("0.00,90.0 50.00,60.0 100.00,95.0", [75])
    assert str(long.peak) == "400,000 of about 1,000,000 tokens"
    assert short.points == "0.00,75.0 100.00,75.0" and round(short.left + short.width) == 100
