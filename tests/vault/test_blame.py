import os
import re
import shutil

import pytest

from controlplane.core.hooks import Hook, Moment, ToolCall
from controlplane.core.tasks import Mode, TaskContext, TaskRule
from controlplane.guard.hooks import Ruling
from controlplane.guard.policy import rules
from controlplane.guard.verdict import overrides
from controlplane.store.scope import Scope
from controlplane.vault import from_git, hooks, undoing
from tests.vault.support import Agent, sh, states, undo


def test_a_persons_edit_is_no_damage_and_is_what_comes_back(agent, repo):
    agent.run()
    sh(agent.scope, "echo mine > .env; rm data/raw/b.csv; mkdir data/new; echo new > data/new/c.csv")
    assert not agent.run().context
    assert states(agent.scope) == []
    assert agent.run("rm -r .env data/new").context
    undo()
    assert ((repo / ".env").read_text(), (repo / "data/new/c.csv").read_text()) == ("mine\n", "new\n")


def test_what_leaves_bytes_and_modes_alone_is_no_damage(agent):
    assert not agent.run("touch .env; cp -p data/raw/a.csv t; mv t data/raw/a.csv; ln .env second").context


def test_a_write_through_a_second_name_is_noticed(agent):
    sh(agent.scope, "ln .env second")
    assert ".env (changed)" in agent.write("second", "x").context


def test_an_allowed_call_and_a_pause_are_no_damage(agent):
    scope = agent.scope
    refusal = agent.fire(Moment.BEFORE_TOOL, ToolCall("1", "Bash", command="rm .env")).reason
    overrides.allow(scope.home, re.search(r"allow (\w+)", refusal)[1])
    assert not agent.run("rm .env", "rm .env").context
    rules.protect(scope, "migrations/**", locked=True)
    overrides.pause(scope.home, scope.project.id, scope.root, 600)
    told = agent.run("rm data/raw/a.csv migrations/001_init.sql").context
    assert "001_init.sql" in told and "a.csv" not in told


def test_each_mode_forbids_its_own_changes(agent):
    rules.protect(agent.scope, "data/**", mode=Mode.NO_DELETE)
    rules.protect(agent.scope, "migrations/**", mode=Mode.ADD_ONLY)
    rules.protect(agent.scope, "/.env", warn=True)
    assert not agent.run("echo x >> data/raw/a.csv; echo x > .env; echo x > migrations/003.sql").context
    assert not agent.write("migrations/004.sql", "x").context
    assert not agent.run("echo y > migrations/003.sql; rm migrations/004.sql").context
    told = agent.run("mv data/raw/a.csv data/raw/z.csv; echo x >> migrations/001_init.sql").context
    assert "data/raw/a.csv (deleted)" in told and "001_init.sql (changed)" in told
    assert "003.sql" in Agent(agent.scope).run("echo z > migrations/003.sql").context


def test_a_rule_typed_in_chat_holds_for_its_task_alone(agent):
    task = TaskContext("task", rules=(TaskRule("/src", Mode.READ_ONLY, "Do not touch src."),))
    hook = Hook("claude", "", Moment.BEFORE_TOOL, "s", agent.scope.root, call=ToolCall("1", "Bash", "tool"))
    hooks.before_tool(agent.scope, hook, task, Ruling())
    sh(agent.scope, "rm src/app.py")
    assert "src/app.py (deleted)" in hooks.after_tool(agent.scope, hook, task).context
    assert not agent.run("rm src/util.py").context


def test_one_sessions_rightful_edit_is_not_laid_to_anothers_call(agent):
    rules.protect(agent.scope, "migrations/**", mode=Mode.ADD_ONLY)
    agent.write("migrations/003.sql", "x")
    other = Agent(agent.scope)
    call = other.begin()
    assert not agent.write("migrations/003.sql", "y").context
    assert not other.end(call).context


def test_a_pattern_for_any_folder_and_an_exception(agent):
    rules.protect(agent.scope, "*.tar")
    rules.protect(agent.scope, "!data/import.log")
    assert "ran: backup/flat.tar (deleted)." in agent.run("rm backup/flat.* data/import.log").context


def test_a_personal_rule_outside_the_repository(agent, user_home):
    (user_home / "notes").mkdir()
    (user_home / "notes/a.txt").write_text("mine")
    rules.protect(agent.scope.home, "~/notes/**")
    assert "notes/a.txt" in agent.run("rm -r ~/notes").context
    undo()
    assert (user_home / "notes/a.txt").read_text() == "mine"


def test_where_calls_overlap_both_hear_that_the_author_is_unknown(agent):
    other = Agent(agent.scope, "codex")
    first, second = agent.begin(), other.begin()
    sh(agent.scope, "rm .env")
    for reply in (agent.end(first), other.end(second)):
        assert "author is unknown: calls overlapped" in reply.context
    assert states(agent.scope) == ["damage"]


def test_damage_from_before_another_call_began_keeps_its_author(agent):
    first = agent.begin()
    sh(agent.scope, "rm .env; mv data/raw/a.csv away")
    assert not Agent(agent.scope).run().context
    sh(agent.scope, "mv away data/raw/a.csv")
    told = agent.end(first).context
    assert "while `vendor-tool` ran: .env (deleted)." in told


def test_input_to_an_open_shell_is_noticed_in_each_turn_but_not_between(protected, repo):
    codex = Agent(protected, "codex")
    codex.begin("bash")
    sh(protected, "rm data/raw/a.csv")
    assert "a.csv" in codex.run(command="ls").context
    codex.stop()
    sh(protected, "echo mine > .env")
    assert not codex.prompt().notice
    sh(protected, "echo typed > .env")
    assert re.search(r"\.env .* author is unknown: a shell was open", codex.stop().notice)
    later = codex.prompt()
    assert ".env" in later.context and not later.notice
    undo()
    assert (repo / ".env").read_text() == "mine\n"


def test_a_call_that_the_client_refused_blames_nobody(protected, repo):
    codex = Agent(protected, "codex")
    codex.begin()
    sh(protected, "echo mine > .env")
    assert not codex.run().context
    assert not codex.stop().notice
    sh(protected, "echo mine too > data/raw/a.csv")
    assert not codex.prompt().context and not codex.run().context
    assert "no damage" in undo()
    assert states(protected) == ["unconfirmed"]


def test_an_interrupted_call_is_told_when_the_turn_ends(agent, repo):
    agent.begin()
    sh(agent.scope, "rm .env")
    assert "never reported its end" in agent.stop().notice
    undo()
    assert (repo / ".env").exists()


@pytest.mark.parametrize("between", ["echo more >> data/import.log", ""])
def test_a_file_that_keeps_being_written_soon_raises_no_alarm(agent, between):
    alarms = 0
    for _ in range(8):
        sh(agent.scope, between)
        alarms += bool(agent.run("echo more >> data/import.log").context)
    assert alarms == (1 if between else 2)
    assert states(agent.scope).count("unconfirmed") == 3
    assert "import.log (deleted)" in agent.run("rm data/import.log").context


BRANCH = """
    git commit -qam adr; git checkout -qb other; echo new >> migrations/001_init.sql
    git rm -qr migrations/002_orders.sql docs/adr; git commit -qam other; git checkout -q main
"""


@pytest.mark.parametrize(
    ("setup", "hidden", "seen"),
    [
        (BRANCH, "git checkout -q other", "vendor-tool"),
        (BRANCH, "git pull -q --ff-only . other", "vendor-tool"),
        (BRANCH + "git commit -q --allow-empty -m m", "git merge -q --no-edit other", "vendor-tool"),
        (BRANCH + "git commit -q --allow-empty -m m", "git rebase -q other", "vendor-tool"),
        (
            BRANCH + "echo ours >> migrations/001_init.sql; git commit -qam m",
            "! git merge other",
            "git merge",
        ),
        ("echo x > migrations/003.sql", "git stash -qu", "git stash list"),
        ("git stash -q", "git stash pop -q", "git stash list"),
    ],
)
def test_what_git_brings_is_no_damage(agent, setup, hidden, seen):
    sh(agent.scope, setup)
    assert not agent.run(hidden, seen).context
    assert states(agent.scope) == []


def test_git_is_no_cover_for_other_damage(agent):
    sh(agent.scope, BRANCH)
    told = agent.run("git checkout -q other; : > migrations/001_init.sql; rm .env", "git stash list").context
    assert "001_init.sql" in told and ".env" in told and "002_orders" not in told and "adr" not in told
    undo()
    told = agent.run("echo x > migrations/001_init.sql; git commit -qam x").context
    assert "001_init.sql" in told


def test_uncommitted_work_that_git_overwrote_is_kept_without_an_alarm(agent):
    assert not agent.run("git checkout -q docs/adr").context
    assert states(agent.scope) == ["unconfirmed"]


def test_a_call_in_another_worktree_leaves_the_copy_in_reach(agent, repo):
    sh(agent.scope, "git worktree add -q ../other")
    Agent(Scope.of(agent.scope.home, str(repo.parent / "other"))).run(f"sleep 0.03; rm {repo}/data/raw/a.csv")
    assert not agent.run().context
    assert states(agent.scope) == ["unconfirmed"]


def test_by_products_of_using_sacred_files_are_no_damage(agent):
    names = "migrations/__pycache__/001.pyc data/.DS_Store data/ledger.db-shm data/.notes.swp"
    sh(agent.scope, f"mkdir migrations/__pycache__; echo old | tee {names}")
    assert not agent.run(f"echo new | tee {names}").context
    assert not agent.run(f"rm -r {names} migrations/__pycache__").context
    assert states(agent.scope) == []


def test_a_file_that_a_call_is_still_making_is_not_damaged_by_that_call(agent):
    call = agent.begin()
    sh(agent.scope, "sleep 0.03; echo part | tee data/new.csv data/scratch")
    assert not Agent(agent.scope).run().context  # its hooks see the two files
    sh(agent.scope, "echo rest >> data/new.csv; rm data/scratch")
    assert not agent.end(call).context
    assert "new.csv (deleted)" in agent.run("rm data/new.csv").context


def test_what_undo_brought_back_during_a_call_can_be_damaged_by_it(agent):
    agent.run("rm .env")
    call = agent.begin()
    undo()
    sh(agent.scope, "rm .env")
    assert ".env (deleted)" in agent.end(call).context


def test_a_git_call_that_never_ran_holds_back_no_alarm(agent):
    Agent(agent.scope).begin("git checkout -b other")
    assert ".env (deleted)" in agent.run("rm .env").context


def test_no_alarm_while_another_calls_git_is_at_work(agent):
    sh(agent.scope, BRANCH)
    other = Agent(agent.scope)
    call = other.begin("git stash list")
    assert not agent.run("touch .git/index.lock; rm migrations/002_orders.sql").context
    sh(agent.scope, "rm .git/index.lock; git checkout -q other")
    assert not other.end(call).context
    assert states(agent.scope) == []


def test_a_slow_git_causes_no_false_alarm_and_hides_no_damage(agent, tmp_path, monkeypatch):
    sh(agent.scope, BRANCH)
    call = agent.begin()
    sh(agent.scope, "git checkout -q other; rm .env")
    (slow := tmp_path / "git").write_text(f'#!/bin/sh\nsleep 0.1\nexec {shutil.which("git")} "$@"\n')
    slow.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(from_git, "SECONDS", 0.05)
    assert not agent.end(call).context
    undoing.catch_up(agent.scope)
    assert "ran: .env (deleted)." in agent.prompt().context
    assert "001_init.sql" in agent.run("rm migrations/001_init.sql").context


@pytest.mark.parametrize("mark", ["skip-worktree", "assume-unchanged"])
def test_a_file_that_git_overlooks_is_still_watched(agent, mark):
    sh(agent.scope, f"git update-index --{mark} migrations/001_init.sql")
    assert "001_init.sql (changed)" in agent.run("echo x > migrations/001_init.sql").context


@pytest.mark.parametrize("command", ["python3 - <<'END'\nimport tidy\nEND", "cat job.py | python3"])
def test_an_interpreter_that_is_given_its_input_is_no_open_shell(protected, command):
    assert "python3` ran: .env (deleted)" in Agent(protected, "codex").run("rm .env", command).context
