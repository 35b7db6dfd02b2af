"""Tasks passing between sessions, clients, worktrees and people, and how they end."""

import time
from dataclasses import replace

import pytest

from controlplane.continuity import service
from controlplane.core.errors import ControlplaneError
from tests.support.desks import commit, git


def worked(agent, request="Move the invoice export to Parquet. Don't touch tests/."):
    agent.begin(request)
    (agent.cwd / "src/orders.py").write_text("# half done\n")
    agent.edit("src/orders.py")
    agent.stop("The writer is done; the reader is next.")
    agent.user.settle()
    return agent


def statuses(desk):
    desk.settle()
    return {task["title"]: task["status"] for task in service.list_tasks(desk.scope, everything=True)}


def test_open_tasks_are_offered_by_branch_and_recency(desk):
    tree = desk.worktree("second")
    for title, cwd in (("Old work there", tree), ("Old work here", None), ("New work here", None)):
        desk.agent("codex", cwd).begin(title).stop()
    desk.agent().begin("What does total() do?").stop()
    offered = [line for line in desk.agent("claude", tree).start().context.splitlines() if line[:2] == "- "]
    assert [line.split('"')[1] for line in offered] == ["Old work there", "New work here", "Old work here"]
    assert offered[0].endswith("(dev, codex, branch second, just now)")


def test_resume_picks_the_topic_the_id_or_the_latest_on_this_branch(desk):
    tree = desk.worktree("second")
    desk.agent("codex", tree).begin("Speed up the invoices page.").stop()
    desk.agent().begin("Fix the slug helper.").stop()
    assert "slug helper" in service.resume(desk.scope)
    assert "invoices page" in service.resume(desk.at(tree))
    assert "invoices page" in service.resume(desk.scope, "the Invoice task")
    assert "invoices page" in service.resume(desk.scope, service.find_task(desk.scope, "speed").id[:8])
    assert "slug helper" in service.resume(desk.scope, "fixing slugs")
    with pytest.raises(ControlplaneError, match="No task matches `kittens`"):
        service.resume(desk.scope, "kittens")


def test_the_hook_hands_a_task_to_another_client(desk):
    worked(desk.agent("claude"))
    second = desk.agent("codex").begin("Go on with the invoice work.")
    answer = second.shell("controlplane resume invoice 2>&1 | head -100")
    assert "the reader is next" in answer.context
    assert "tests (read-only)" in answer.notice
    assert second.edit("tests/test_app.py").stopped
    second.edit("src/util.py")
    assert "src/: orders.py, util.py" in second.compact()
    desk.settle()
    assert [(task["title"], task["client"]) for task in service.list_tasks(desk.scope)] == [
        ("Move the invoice export to Parquet", "codex")
    ]


def test_the_request_that_takes_a_task_up_is_its_latest(desk):
    worked(desk.agent("claude"))
    second = desk.agent("codex").begin("Take up the invoice work and add gzip to it.")
    second.shell("controlplane resume invoice")
    second.stop("Gzip is in.")
    text = second.compact()
    assert "- Latest: Take up the invoice work and add gzip to it." in text
    assert "- First: Move the invoice export" in text
    assert "Agent: The writer is done" in text


def test_a_chore_does_not_push_real_work_aside(desk):
    worked(desk.agent())
    for chore in ("commit and push", "Run the tests, please.", "git status", "continue"):
        desk.agent().begin(chore).stop()
    desk.agent().begin("Run the tests against Postgres 18.").stop()
    assert sorted(statuses(desk).values()) == ["answered"] * 4 + ["open"] * 2


def test_nothing_is_unpushed_where_there_is_no_remote(desk):
    agent = worked(desk.agent())
    assert "not pushed" not in agent.compact()
    git(desk.repo, "remote", "add", "origin", "../elsewhere")
    assert "commits not pushed" in agent.compact()


def test_a_task_is_resumed_and_ended_without_postgres(desk, tmp_path):
    worked(desk.agent())
    project = replace(desk.scope.project, database=f"postgresql:///shop?host={tmp_path}")
    offline = replace(desk.scope, project=project)
    assert "the reader is next" in service.resume(offline, "invoice")
    service.finish(offline)
    assert desk.query("SELECT status FROM tasks") == [{"status": "done"}]


def test_the_first_sessions_end_does_not_take_the_task_back(desk):
    first, second = worked(desk.agent("claude")), desk.agent("codex")
    second.shell("controlplane resume")
    second.edit("src/util.py")
    second.stop("The reader is done.")
    first.fire("SessionEnd", reason="other")
    desk.settle()
    assert "The reader is done." in service.resume(desk.scope)


def test_a_colleagues_task_needs_take_and_they_are_told(desk, colleague):
    other = colleague("colleague")
    first = worked(desk.agent(), "Move the invoice export to Parquet. Don't touch tests/. My cat is ill.")
    other.settle()
    second = other.agent("codex").begin("Take over the invoice export.")
    assert "--take" in second.shell("controlplane resume parquet").context
    assert not second.shell("touch tests/new.py").stopped
    text = second.shell("controlplane resume parquet --take").context
    assert "orders.py" in text
    assert "said by dev" in text
    assert "cat is ill" not in text
    assert second.edit("tests/test_app.py").stopped
    other.settle()
    desk.settle()
    assert "colleague took over your task" in first.prompt("go on").notice
    assert first.stop().notice == ""
    assert desk.query("SELECT holder FROM tasks WHERE status = 'open'") == [
        {"holder": other.scope.project.member}
    ]


def test_sharing_opens_the_prompts(desk, colleague):
    other = colleague("colleague")
    worked(desk.agent(), "Move the invoice export to Parquet. My cat is ill.")
    task = service.find_task(desk.scope)
    for opened in (True, False):
        service.share(desk.scope, task, opened)
        assert ("cat is ill" in service.resume(other.scope, "invoice")) == opened
    with pytest.raises(ControlplaneError, match="--take"):
        service.finish(other.scope, "invoice")


def test_work_left_in_another_worktree_is_said_first(desk):
    tree = desk.worktree("second")
    worked(desk.agent("claude", tree))
    first = service.resume(desk.scope).splitlines()[0]
    assert f"another worktree ({tree})" in first
    assert "uncommitted changes to src/orders.py" in first
    git(tree, "commit", "-qam", "Half of it")
    assert "1 unpushed commit on second" in service.resume(desk.scope).splitlines()[0]
    assert "WARNING" not in service.resume(desk.at(tree))


def test_work_left_on_another_machine_is_said_first(desk, monkeypatch):
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr("controlplane.core.machine.name", lambda: "another-laptop")
        worked(desk.agent())
        service.list_tasks(desk.scope)
    assert "on another machine" in service.resume(desk.scope).splitlines()[0]


def test_what_moved_in_git_is_said(desk):
    worked(desk.agent())
    commit(desk.repo, "src/orders.py", "Round the totals")
    text = service.resume(desk.scope)
    assert "1 new commit since the checkpoint" in text
    assert "Round the totals" in text
    assert "files of this task: src/orders.py" in text


def test_a_resumed_session_keeps_its_task(agent):
    worked(agent).fire("SessionEnd", reason="other")
    assert "Open tasks" not in agent.start("resume").context
    assert agent.edit("tests/test_app.py").stopped
    assert len(service.list_tasks(agent.user.scope)) == 1


def test_a_fork_keeps_the_task_of_the_session_that_it_came_from(agent, desk):
    request = "Move the invoice export to Parquet. Don't touch tests/."
    worked(agent, request).was_asked(request)
    desk.agent(agent.client).begin("Fix the slug helper. Don't touch seed/.")
    desk.settle()
    fork = desk.agent(agent.client)
    if agent.client == "codex":
        meta = {"id": fork.id, "cwd": str(fork.cwd), "forked_from_id": agent.id}
        fork.write({"type": "session_meta", "payload": meta})
    fork.start("fork")
    if agent.client == "claude":  # the copy is written after the hook
        fork.was_asked(request)
    fork.prompt("Try it with gzip.")
    assert (fork.edit("tests/test_app.py").stopped, fork.edit("seed/reset.sql").stopped) == (True, False)
    assert "orders.py" in fork.compact()
    assert len(statuses(desk)) == 2
    assert desk.archived("request").count(request) == 1


def test_done_ends_a_task_and_the_next_request_begins_one(agent, desk):
    worked(agent)
    assert "is done" in agent.shell("controlplane task done").context
    agent.prompt("thanks")
    agent.stop()
    assert statuses(desk) == {"Move the invoice export to Parquet": "done"}
    agent.prompt("Now fix the slug helper.")
    assert statuses(desk) == {"Move the invoice export to Parquet": "done", "Now fix the slug helper": "open"}
    assert "orders.py" not in agent.compact()


@pytest.mark.parametrize("merge", [("--no-ff", "-m", "Merge"), ("--squash",)])
def test_a_task_ends_when_its_branch_is_merged(desk, merge):
    tree = desk.worktree("second")
    agent = desk.agent("claude", tree).begin("Add the notes.")
    agent.edit("notes.txt")
    agent.stop()
    assert statuses(desk) == {"Add the notes": "open"}
    commit(tree, "notes.txt", "Add the notes")
    assert statuses(desk) == {"Add the notes": "open"}
    git(desk.repo, "stash", "-q")
    git(desk.repo, "merge", *merge, "second")
    git(desk.repo, "commit", "-q", "--allow-empty", "-m", "Merged")
    assert statuses(desk) == {"Add the notes": "merged"}


def test_a_task_goes_stale_and_a_question_is_never_open(desk, monkeypatch):
    desk.agent().begin("Add the export.").stop()
    desk.agent().begin("Where is the total computed?").stop("In orders.py.")
    assert sorted(statuses(desk).values()) == ["answered", "open"]
    later = time.time() + 8 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert sorted(statuses(desk).values()) == ["answered", "stale"]
    assert "Add the export" not in desk.agent().start().context
    assert "Add the export" in service.resume(desk.scope, "export")
