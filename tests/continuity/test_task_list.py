"""The list of tasks: what is on it, finding, renaming and splitting; and whose state a task has."""

import time

import pytest

from controlplane.continuity import arranging, service, tasks
from controlplane.core.errors import ControlplaneError
from controlplane.store.postgres import activity


def worked(agent, request, path="src/orders.py", answer="Done."):
    agent.prompt(request)
    agent.edit(path)
    agent.stop(answer)
    agent.user.settle()
    return agent


def titles(desk, **options):
    return [task["title"] for task in service.list_tasks(desk.scope, **options)]


def on_the_page(desk, task):
    desk.settle()
    with desk.scope.postgres() as db:
        timeline = activity.timeline(db, desk.scope.project.id, task, 100)
        state = activity.latest_state(db, desk.scope.project.id, task)["state"]
    return state, [row["text"] for row in reversed(timeline) if row["kind"] == "request"]


def test_own_tasks_come_first_and_those_without_work_are_hidden(desk, colleague):
    worked(desk.agent(), "Move the invoices to Parquet")
    worked(colleague("ben").agent(), "Speed up the importer")
    desk.agent().begin("Rewrite the slug helper").stop("Stopped.")
    assert titles(desk) == ["Move the invoices to Parquet", "Speed up the importer"]
    assert "Rewrite the slug helper" in titles(desk, everything=True)
    assert "Rewrite the slug helper" in titles(desk, idle=True)
    offered = desk.agent().start().context
    assert offered.index("Parquet") < offered.index("importer")


def test_a_task_is_found_behind_the_latest_ones(desk, colleague, monkeypatch):
    monkeypatch.setattr(tasks, "KEPT", 10)
    ben = colleague("ben")
    worked(ben.agent(), "Round the invoice totals in the ledger", answer="The reader is next.")
    desk.query(
        "INSERT INTO tasks (project_id, id, title)"
        " SELECT %s, gen_random_uuid(), 'Invoice chore ' || n FROM generate_series(1, 30) n RETURNING 1",
        [desk.scope.project.id],
    )
    assert "The reader is next" in service.resume(desk.scope, "ledger invoices")
    assert titles(desk, topic="rounding totals") == ["Round the invoice totals in the ledger"]
    ben.settle()
    assert "The reader is next" in ben.agent().shell("controlplane resume").context


def test_a_new_title_outlasts_the_sessions_next_turns(agent, desk):
    worked(agent, "Have a look at this mess.")
    arranging.rename(desk.scope, service.find_task(desk.scope), "Untangle  the\norders")
    assert desk.query("SELECT title FROM tasks") == [{"title": "Untangle the orders"}]
    worked(agent, "Now sort the columns as well.")
    assert desk.query("SELECT title FROM tasks") == [{"title": "Untangle the orders"}]
    with pytest.raises(ControlplaneError, match="empty"):
        arranging.rename(desk.scope, service.find_task(desk.scope), " ")


def test_a_session_that_turns_to_a_new_subject_is_split(agent, desk):
    worked(agent, "Move the invoices to Parquet. Don't touch tests/.", answer="The reader is next.")
    old = service.find_task(desk.scope)
    with pytest.raises(ControlplaneError, match="only one request"):
        arranging.split(desk.scope, old, None, "")
    worked(agent, "Something else: fix the slug helper.", "src/util.py")
    worked(agent, "And its docs.", "docs/guide.md")
    with pytest.raises(ControlplaneError, match=r'2\. "Something else'):
        arranging.split(desk.scope, old, 9, "")
    new = arranging.split(desk.scope, old, 2, "Slugs")

    before, requests = on_the_page(desk, old.id)
    assert (before["files"], before["said_next"], len(requests)) == (
        ["src/orders.py"],
        "The reader is next.",
        1,
    )
    after, requests = on_the_page(desk, new.id)
    assert after["files"] == ["src/util.py", "docs/guide.md"]
    assert requests == ["Something else: fix the slug helper.", "And its docs."]
    assert sorted(titles(desk)) == ["Move the invoices to Parquet", "Slugs"]
    text = agent.compact()
    assert "slug helper" in text and "Parquet" not in text
    assert agent.edit("tests/test_app.py").stopped
    assert "slug" not in service.resume(desk.scope, "parquet")


def test_a_task_does_not_roll_back_when_the_session_that_it_left_talks_or_closes(desk):
    first = worked(desk.agent("claude"), "Move the invoices to Parquet.")
    task = service.find_task(desk.scope).id
    second = desk.agent("codex").begin("Take up the invoices, and add gzip.")
    desk.settle()
    second.shell("controlplane resume parquet")
    second.edit("src/util.py")
    second.stop("Gzip is in.")
    desk.settle()
    for closing in (
        lambda: first.prompt("thanks"),
        first.stop,
        lambda: first.fire("SessionEnd", reason="other"),
    ):
        closing()
        state, requests = on_the_page(desk, task)
        assert state["files"] == ["src/orders.py", "src/util.py"]
        assert "Take up the invoices, and add gzip." in requests
        assert "Gzip is in." in service.resume(desk.scope, "parquet")

    worked(first, "One more thing here.", "src/app.py")
    (listed,) = service.list_tasks(desk.scope)
    assert (listed["client"], sorted(listed["files"])) == (
        "claude",
        ["src/app.py", "src/orders.py", "src/util.py"],
    )


@pytest.mark.parametrize("step", [-3600, 3600])
def test_a_step_of_the_clock_reorders_nothing(desk, colleague, monkeypatch, step):
    agent, true_time = desk.agent(), time.time
    requests = ["Move the invoices to Parquet.", "Then add gzip to it.", "And last, write the docs."]
    for request, path, offset in zip(requests, ("a.py", "b.py", "c.py"), (0, step, 0), strict=True):
        monkeypatch.setattr(time, "time", lambda offset=offset: true_time() + offset)
        worked(agent, request, path)
        state, listed = on_the_page(desk, service.find_task(desk.scope, "parquet").id)
        assert (state["files"][-1], listed[-1]) == (path, request)
    assert listed == requests
    assert service.read_checkpoint(colleague("ben").scope, "parquet")["files"] == ["a.py", "b.py", "c.py"]
