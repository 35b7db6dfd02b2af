"""Handing a task to a colleague: who sees what, and where the work lies."""

import pytest

from controlplane.cli.commands import setup
from controlplane.continuity import giving, service, tasks
from controlplane.core.errors import ControlplaneError, RejectedError
from controlplane.core.purges import Purge
from controlplane.store.postgres import purges, transfer
from controlplane.store.postgres import tasks as stored
from controlplane.worker import jobs, searches
from tests.support.desks import commit, git

PLAN = "# Parquet\n\n## Steps\n1. Write the writer\n2. Write the zebra reader\n"
NOTE = "Mind the okapi column."


def planned(desk):
    agent = desk.agent().begin("Move the invoice export to Parquet. My cat is ill.")
    agent.fire("PostToolUse", tool_name="ExitPlanMode", tool_use_id="plan", tool_response={"plan": PLAN})
    (desk.repo / "src/orders.py").write_text("# half done\n")
    agent.edit("src/orders.py")
    agent.stop("Step 1 is done.")
    desk.settle()
    return agent


def hand(desk, who, note=NOTE):
    made = giving.prepare(desk.scope, service.find_task(desk.scope), who, note)
    giving.give(desk.scope, made)
    desk.settle()
    return made


def readable(desk):
    """All of every table and view that this login gets, with no help from the product's own filters."""
    tables = desk.query("""SELECT relname FROM pg_class WHERE relkind IN ('r', 'v', 'm')
        AND relnamespace = current_schema()::regnamespace AND has_table_privilege(oid, 'SELECT')""")
    return str([desk.query(f"SELECT * FROM {table['relname']}") for table in tables])


def test_the_colleague_gets_the_note_and_the_thread_and_the_giver_hears_of_it(desk, colleague):
    ben, first = colleague("ben"), planned(desk)
    made = hand(desk, "Ben")
    assert all(words in made.text for words in ("cat is ill", "zebra reader", NOTE))
    first.fire("SessionEnd", reason="other")
    assert service.list_tasks(desk.scope)[0]["handoff"] == {
        "from": "dev",
        "to": "ben",
        "note": NOTE,
        "taken": False,
    }
    desk.settle()
    ben.settle()

    second = ben.agent("codex")
    started = second.start()
    assert NOTE in started.context and NOTE in started.notice
    second.prompt("Take on what dev gave me.")
    text = second.shell(f"controlplane resume {made.task.id[:8]}").context
    assert all(words in text for words in ("cat is ill", "[x] 1. Write the writer", "zebra reader", NOTE))
    assert "--take" not in text and 'The plan is at "2. Write the zebra reader"' in text
    second.stop()
    assert NOTE in second.compact()
    ben.settle()
    assert NOTE not in ben.agent().start().context
    desk.settle()
    assert "ben took over your task" in desk.agent().start().notice
    assert "Handoff: from dev to ben, taken." in service.read_checkpoint(desk.scope, "parquet")["text"]


def test_a_handoff_that_arrives_after_the_start_is_told_at_the_next_prompt(desk, colleague):
    ben = colleague("ben")
    second = ben.agent()
    second.start()
    planned(desk)
    hand(desk, "ben")
    ben.settle()
    told = second.prompt("What is there to do?")
    assert NOTE in told.notice and NOTE in told.context
    assert NOTE not in second.prompt("Thanks.").context


def test_a_flush_fetches_a_handoff_without_waiting_for_the_worker(desk, colleague, monkeypatch):
    ben = colleague("ben")
    planned(desk)
    hand(desk, "ben")
    monkeypatch.setenv("CONTROLPLANE_HOME", str(ben.scope.home.path))
    monkeypatch.chdir(ben.repo)
    setup.flush()
    assert NOTE in ben.agent().start().context


def test_a_slow_fetch_does_not_undo_a_later_one(desk, colleague, monkeypatch):
    ben = colleague("ben")
    planned(desk)
    fetch = stored.fetch

    def overtaken(*arguments):
        monkeypatch.setattr(stored, "fetch", fetch)
        before = fetch(*arguments)
        hand(desk, "ben")
        tasks.sync(ben.scope)
        return before

    monkeypatch.setattr(stored, "fetch", overtaken)
    tasks.sync(ben.scope)
    assert NOTE in ben.agent().start().context
    ben.settle()
    assert NOTE not in ben.agent().start().notice


def test_a_fetch_that_was_dropped_is_made_again(desk, colleague, monkeypatch):
    ben = colleague("ben")
    planned(desk)
    fetch = stored.fetch

    def overtaken(*arguments):
        monkeypatch.setattr(stored, "fetch", fetch)
        tasks.sync(ben.scope)
        hand(desk, "ben")
        return fetch(*arguments)

    monkeypatch.setattr(stored, "fetch", overtaken)
    jobs.refresh(ben.scope)
    assert NOTE in ben.agent().start().context


def test_nobody_else_can_read_what_was_handed_over(desk, colleague):
    ben, cy = colleague("ben"), colleague("cy")
    first = planned(desk)
    made = hand(desk, "ben")
    first.prompt("And my dog is ill too.")
    first.stop()
    desk.settle()
    assert all(words in readable(ben) for words in ("cat is ill", "zebra", "okapi"))
    assert "dog is ill" not in readable(ben)
    assert not any(words in readable(cy) for words in ("cat is ill", "zebra", "okapi"))
    for words in ("zebra", "okapi", "cat is ill"):
        assert words not in str(searches.search(cy.scope, words, 10, {}))
    assert "cat is ill" in str(searches.search(desk.scope, "cat is ill", 10, {}))
    with pytest.raises(ControlplaneError, match="--take"):
        service.resume(cy.scope, "parquet", cy.agent().begin("Take it.").id)

    # A row of one's own that points at the giver's checkpoint opens nothing.
    forged = """INSERT INTO task_handoffs (project_id, task_id, recipient, checkpoint_id, author)
        SELECT project_id, task_id, session_user, id, {} FROM task_checkpoints WHERE trigger = 'handoff'
        RETURNING 1"""
    with pytest.raises(RejectedError):
        cy.query(forged.format("author"))
    cy.query(forged.format("session_user"))
    assert "okapi" not in readable(cy)
    assert cy.query("DELETE FROM task_handoffs WHERE author <> session_user RETURNING 1") == []
    with pytest.raises(RejectedError):
        ben.query("UPDATE task_handoffs SET recipient = %s RETURNING 1", [cy.scope.project.member])

    giving.take_back(desk.scope, made.task, "ben")
    assert "okapi" not in readable(ben)
    assert "cat is ill" not in service.read_checkpoint(ben.scope, "parquet")["text"]


def test_a_second_handoff_replaces_the_first(desk, colleague):
    ben, cy = colleague("ben"), colleague("cy")
    planned(desk)
    hand(desk, "ben")
    hand(desk, "cy")
    assert "cat is ill" not in readable(ben)
    assert "cat is ill" in service.resume(cy.scope, "parquet", look=True)
    assert cy.query("SELECT taken_at FROM task_handoffs") == [{"taken_at": None}]
    service.resume(cy.scope)
    assert cy.query("SELECT holder FROM tasks") == [{"holder": cy.scope.project.member}]


def test_retention_keeps_a_handoff_until_it_is_taken(desk, colleague):
    ben, first = colleague("ben"), planned(desk)
    hand(desk, "ben")
    for request in ("Tidy the imports as well.", "Tidy the comments as well."):
        first.prompt(request)
        first.stop()
    desk.settle()
    desk.query("""UPDATE projects SET settings = settings || '{"keep_checkpoints": 1}' RETURNING 1""")

    def retained():
        with desk.scope.postgres() as db:
            purges.retain(db, desk.scope.project.id)
        return [row["trigger"] for row in desk.query("SELECT trigger FROM task_checkpoints ORDER BY at")]

    kept = retained()
    assert len(kept) == 2 and kept[0] == "handoff"
    ben.settle()
    second = ben.agent().begin("Take on what dev gave me.")
    text = second.shell("controlplane resume").context
    assert NOTE in text and "zebra reader" in text and "Tidy the comments" not in text
    second.stop()
    ben.settle()
    assert "handoff" not in retained()


def test_purges_and_exports_cover_a_handoff(desk, colleague):
    ben, cy = colleague("ben"), colleague("cy")
    first, project = planned(desk), desk.scope.project.id
    hand(desk, "ben")

    def exported(who):
        with who.scope.postgres() as db:
            return str(list(transfer.rows(db, project)))

    assert "task_handoffs" in exported(desk) and "okapi" in exported(ben)
    assert "task_handoffs" not in exported(cy) and "okapi" not in exported(cy)
    ben.settle()
    with desk.scope.postgres() as db:
        purges.carry_out(db, project, Purge.of_text(first.id, "okapi"), "okapi")
    assert "okapi" not in readable(ben) + ben.agent().start().context
    with desk.scope.postgres() as db:
        purges.carry_out(db, project, Purge(project, session_id=first.id), "")
    assert ben.query("SELECT * FROM task_handoffs") == []
    assert "cat is ill" not in readable(ben)


def test_work_that_the_colleague_cannot_fetch_is_warned_of(desk, colleague, tmp_path):
    colleague("ben")
    git(tmp_path, "clone", "-q", "--bare", desk.repo, "origin.git")
    git(desk.repo, "remote", "add", "shared", tmp_path / "origin.git")
    git(desk.repo, "fetch", "-q", "shared")
    git(desk.repo, "switch", "-qc", "parquet")
    planned(desk)
    commit(desk.repo, "writer.py", "Add the writer")
    assert hand(desk, "ben").warnings == [
        "ben will not have your uncommitted changes to src/orders.py.",
        "ben will not have 1 unpushed commit on parquet.",
    ]
    git(desk.repo, "commit", "-qm", "Half of the reader", "src/orders.py")
    git(desk.repo, "push", "-q", "shared", "parquet")
    assert hand(desk, "ben").warnings == []


def test_taking_a_task_keeps_its_branch_and_says_how_to_get_there(desk, colleague):
    ben = colleague("ben")
    git(desk.repo, "switch", "-qc", "parquet")
    commit(desk.repo, "writer.py", "Add the writer")
    planned(desk)
    hand(desk, "ben")
    ben.settle()
    second = ben.agent().begin("Take the Parquet work.")
    assert "To get there: `git fetch && git switch parquet`" in second.shell("controlplane resume").context
    second.stop()
    ben.settle()
    assert [task["branch"] for task in service.list_tasks(ben.scope)] == ["parquet"]
    second.prompt("Mend the README first.")
    second.edit("README.md")
    second.stop()
    branches = "SELECT branch FROM tasks WHERE status = 'open'"
    assert ben.query(branches) == [{"branch": "parquet"}]
    assert "the earlier work lies on parquet (`git switch parquet`)" in second.compact()
    git(ben.repo, "fetch", "-q")
    git(ben.repo, "switch", "-qc", "parquet-reader", "origin/parquet")
    second.prompt("Go on there.")
    second.stop()
    assert ben.query(branches) == [{"branch": "parquet-reader"}]


@pytest.mark.parametrize(
    ("who", "note", "why"),
    [("nobody", "", "No member is called"), ("dev", "", "That is you"), ("ben", "x" * 1001, "at most 1,000")],
)
def test_a_handoff_that_cannot_be_is_refused(desk, who, note, why):
    planned(desk)
    with pytest.raises(ControlplaneError, match=why):
        hand(desk, who, note)
