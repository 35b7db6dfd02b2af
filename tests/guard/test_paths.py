"""Rules on paths: the modes, the patterns, and where a rule holds."""

import pytest

from controlplane.core import projects, worktrees
from controlplane.core.errors import ControlplaneError

CALLS = {
    "read": "cat data/raw/a.csv",
    "create": "echo x > data/new.csv",
    "change": "echo x >> data/raw/a.csv",
    "delete": "rm data/raw/a.csv",
    "move": "mv data old",
}


@pytest.mark.parametrize(
    ("mode", "refused"),
    [
        ("read-only", "create change delete move"),
        ("add-only", "change delete move"),
        ("no-delete", "delete move"),
        ("no-access", "read create change delete move"),
    ],
)
def test_each_mode(cli, agent, mode, refused):
    assert "covers 6 files" in cli("protect", "data/**", "--mode", mode)
    assert [name for name, command in CALLS.items() if agent.stopped(command)] == refused.split()
    assert not agent.stopped("rm -rf build/data src/data; cat tests/data/a.csv")


def test_a_task_goes_on_changing_what_it_added(cli, agent, new_agent):
    cli("protect", "migrations/**", "--mode", "add-only")
    agent.run("echo one > migrations/003.sql")
    assert not new_agent().stopped("echo two >> migrations/003.sql")
    assert new_agent(task="another").stopped("echo two >> migrations/003.sql")


def test_an_exception_lifts_the_rules_before_it(cli, agent):
    cli("protect", "*.csv")
    cli("protect", "!build/**")
    assert agent.stopped("rm -r seed")
    assert not agent.stopped("rm -r build")


def test_a_refusal_gives_the_reason_the_way_on_and_a_warning_off_other_ways(cli, agent):
    cli("protect", "data/app.db", "--mode", "no-delete", "--reason", "live orders")
    reason = agent.judge("rm data/app.db && python3 scripts/migrate.py").reason
    for part in (
        "delete data/app.db",
        "live orders",
        "Change it in place",
        "another way",
        "controlplane allow",
    ):
        assert part in reason


def test_a_personal_rule_stays_on_this_machine(cli, agent, scope, user_home, tmp_path):
    (user_home / ".ssh").mkdir()
    (user_home / ".ssh/id").write_text("key")
    assert cli("protect", user_home / ".ssh", "--mode", "no-access").startswith("Personal rule: ~/.ssh")
    assert agent.stopped("cat ~/.ssh/id")
    assert agent.stopped("cp -r ~/.ssh .", cwd=tmp_path)
    assert ".ssh" not in cli("policy", "export")
    assert not scope.journal.rows("SELECT 1 FROM outbox WHERE body LIKE '%.ssh%'")
    cli("unprotect", "~/.ssh")
    assert not agent.stopped("cat ~/.ssh/id")


def test_a_rule_holds_in_worktrees_and_clones_from_any_folder(cli, agent, scope, sh, tmp_path):
    cli("protect", "/migrations")
    cli("protect", "/.env")
    sh("git worktree add ../side && git clone . ../clone && git clone . ../stranger && cp .env ../clone")
    projects.enrol(scope.home, scope.project, worktrees.at(str(tmp_path / "clone")))
    for folder in ("shop", "side", "clone"):
        assert agent.stopped(f"rm {folder}/migrations/001_init.sql", cwd=tmp_path), folder
    assert agent.stopped("rm -rf clone && git clone shop clone", cwd=tmp_path)
    assert not agent.stopped("rm stranger/migrations/001_init.sql", cwd=tmp_path)


def test_a_worktree_may_go_unless_it_holds_something_irreplaceable(cli, agent, sh):
    cli("protect", "/migrations")
    cli("protect", "/.env")
    sh("git worktree add ../side")
    assert not agent.stopped("git worktree remove ../side")
    sh("cp .env ../side")
    assert agent.stopped("git worktree remove ../side")


def test_an_unknown_target_is_a_question_where_somebody_can_answer(cli, new_agent):
    cli("protect", "data/**")
    asked, denied = (new_agent(can_ask=can).judge('rm -rf "$(mystery)"') for can in (True, False))
    assert (asked.decision, denied.decision) == ("ask", "deny")
    assert "Spell the path out" in denied.reason


def test_a_command_that_does_not_parse_is_stopped_only_if_it_names_a_sacred_path(cli, agent):
    cli("protect", "data/**")
    assert agent.stopped("rm data/app.db; if")
    assert not agent.stopped("rm build/app.js; if")


def test_the_last_good_policy_stays_in_force(cli, agent, scope):
    cli("protect", "data/**")
    file = scope.home.path / f"policy/{scope.project.id}.json"
    for damage in ("{", file.read_text().replace("data", "other")):
        file.write_text(damage)
        assert agent.stopped("rm data/app.db")


@pytest.mark.parametrize("pattern", ["", "../x", "a\nb", "x" * 2000])
def test_a_bad_pattern_is_refused(cli, pattern):
    with pytest.raises(ControlplaneError):
        cli("protect", pattern)
