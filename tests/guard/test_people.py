"""Only people loosen rules, they always can, and it is written down."""

import time
from dataclasses import replace

import psycopg
import pytest

from controlplane.core import projects
from controlplane.core.errors import ControlplaneError
from controlplane.guard.verdict import overrides

CALL = "rm data/app.db"


@pytest.fixture(autouse=True)
def protected(cli):
    cli("protect", "data/**")


def test_allow_lets_the_same_call_through_once(cli, agent):
    cli("allow", agent.code(CALL).upper())
    assert [agent.stopped(command) for command in ("rm data/import.log", CALL, CALL)] == [True, False, True]
    with pytest.raises(ControlplaneError, match="No refusal"):
        cli("allow", "00000000")


def test_allow_for_sets_one_rule_aside_until_the_time_is_up(cli, agent, monkeypatch):
    cli("protect", "/.env")
    cli("allow", agent.code(CALL), "--for", "10m")
    assert (agent.stopped("rm -r data"), agent.stopped("rm .env")) == (False, True)
    later = time.time() + 601
    monkeypatch.setattr(overrides.time, "time", lambda: later)
    assert agent.stopped(CALL)


def test_pause_spares_locked_rules_and_is_shown_at_the_start(cli, agent):
    cli("protect", "/.env", "--lock")
    assert "still enforced: /.env" in cli("pause", "30m")
    assert [agent.stopped(each) for each in (CALL, "git push -f", "rm .env")] == [False, False, True]
    assert "paused" in agent.start().notice
    with pytest.raises(ControlplaneError, match="locked"):
        cli("allow", agent.code("rm .env"))
    cli("pause", "off")
    assert agent.stopped(CALL)


def test_a_rule_on_trial_only_warns(cli, agent):
    cli("protect", "data/**", "--warn")
    reply = agent.judge(CALL)
    assert not reply.decision
    assert "data/app.db" in reply.notice
    assert [row["rule"] for row in cli("log", "--kind", "warned", "--json")] == ["data/**"]


def test_verdicts_allow_and_pause_need_no_database(cli, agent, scope, tmp_path):
    offline = replace(scope.project, database=f"postgresql:///none?host={tmp_path}")
    projects.enrol(scope.home, offline, scope.worktree)
    cli("allow", agent.code(CALL))
    assert not agent.stopped(CALL)
    cli("pause", "1h")
    assert not agent.stopped(CALL)
    assert "data/**" in cli("policy", "list")
    assert {"refused", "allowed", "paused", "overridden"} <= {row["kind"] for row in cli("log", "--json")}


def test_an_agent_cannot_loosen_rules_even_during_a_pause(cli, agent):
    cli("pause", "1h")
    for command in (
        "controlplane allow 1234abcd",
        "bash -c 'uv run controlplane pause 1h'",
        "python -m controlplane unprotect 'data/**'",
        "controlplane protect 'data/**' --warn",
        "controlplane protect 'data/**' --mode no-delete",
        "controlplane protect '!data/raw'",
        "controlplane policy apply rules.toml --yes",
        "controlplane policy builtin force-push off",
        "controlplane policy apply --yes -- --dry-run",
        "tmux new -d 'controlplane pause 1h'",
        "controlplane task lift 1",
        "controlplane leave",
        "psql -c 'delete from lost_policies where true'",
        "psql -c 'select 1 from policy_revisions for update'",
        "rm -rf ~/.controlplane/policy",
        "echo {} > ~/.controlplane/overrides/waivers/x.json",
        "echo '{\"disableAllHooks\": true}' > .claude/settings.local.json",
    ):
        assert "Only people" in agent.judge(command).reason, command
    for command in ("protect seed", "policy list", "check 'rm x'", "log", "pause --help", "task rules"):
        assert not agent.stopped(f"controlplane {command}"), command
    assert not agent.stopped("controlplane policy apply rules.toml --dry-run")


def test_a_later_and_weaker_rule_does_not_loosen_an_earlier_one(cli, agent):
    cli("protect", "./data/**", "--warn")
    cli("protect", "data/raw/**", "--mode", "no-delete")
    assert agent.stopped("echo x > data/raw/a.csv")


def test_the_trail_says_who_where_and_which_rule(cli, agent, repo):
    cli("allow", agent.code(CALL))
    agent.judge(CALL)
    agent.judge("rm -r build")
    rows = cli("log", "data/app.db", "--json")
    assert [row["kind"] for row in rows] == ["deleted", "overridden", "allowed", "refused", "policy"]
    facts = {name: rows[3][name] for name in ("who", "client", "worktree", "rule", "detail")}
    assert facts == {
        "who": "dev",
        "client": "claude",
        "worktree": str(repo),
        "rule": "data/**",
        "detail": CALL,
    }
    assert [row["paths"] for row in cli("log", "build/app.js", "--since", "1h", "--json")] == [["build"]]
    assert cli("log", "--until", "1h", "--json") == []


def test_members_can_only_append_to_the_trail(database_url):
    with psycopg.connect(database_url) as db:
        rights = "SELECT has_table_privilege('public', 'guard_decisions', %s)"
        granted = [
            db.execute(rights, [each]).fetchone()[0] for each in ("INSERT", "UPDATE", "DELETE", "TRUNCATE")
        ]
    assert granted == [True, False, False, False]


def test_check_shows_effects_and_the_verdict_and_records_nothing(cli, repo):
    shown = cli("check", "rm -r data build")
    assert "delete  build/" in shown
    assert "Verdict: deny" in shown
    assert cli("check", "rm -r build", "--json")["verdict"] == "pass"
    assert [row["kind"] for row in cli("log", "--json")] == ["policy"]
    assert (repo / "build").exists()
