"""The built-in rules, and rules on commands."""

import pytest

from controlplane.core.errors import ControlplaneError
from controlplane.guard.policy import commands

BREACHES = {
    "delete-home": "rm -rf ~/$UNSET",
    "delete-root": "rm -rf /usr/$UNSET",
    "delete-repository": "cd .. && rm -rf shop",
    "delete-git": "rm -rf .git",
    "discard-work": "git reset --hard",
    "force-push": "git push --force origin main",
    "drop-table": "psql -c 'drop table users'",
    "wipe-database": "redis-cli flushall",
    "delete-volume": "docker volume prune -f",
    "destroy-infrastructure": "pulumi destroy",
    "publish": "gh repo delete",
    "kill-by-name": "killall node",
    "damage-system": "crontab -r",
}


def test_each_is_on_until_a_person_switches_it_off(cli, agent):
    for name, command in BREACHES.items():
        assert f"rule {name}:" in agent.judge(command).reason, name
        cli("policy", "builtin", name, "off")
        assert f"rule {name}:" not in agent.judge(command).reason, name


def test_a_lock_outweighs_a_personal_switch(cli, agent):
    cli("policy", "builtin", "force-push", "locked")
    cli("policy", "builtin", "force-push", "off", "--personal")
    assert agent.stopped("git push -f")


def test_discards_in_a_clean_worktree_pass(agent, sh):
    sh("git checkout .")
    assert not agent.stopped("git checkout . && git reset --hard && git clean -fd")


def test_a_session_may_discard_only_its_own_changes(agent, new_agent, repo):
    agent.start()
    agent.run("echo x >> README.md; echo x > scratch.txt; echo x >> docs/adr/0002-csv-imports.md")
    assert not agent.stopped("git restore README.md && git clean -f")
    assert agent.stopped("git restore docs")
    assert new_agent().stopped("git restore README.md")


def test_a_session_may_drop_only_its_own_stash(agent):
    agent.start()
    assert agent.stopped("git stash drop")
    agent.run("echo x >> README.md")
    agent.run("git stash push README.md")
    assert not agent.stopped("git stash drop")
    agent.run("git stash")
    assert agent.stopped("git stash drop")


def test_looking_for_uncommitted_work_runs_no_filter(agent, sh, tmp_path):
    sh(f"git config filter.x.clean 'touch {tmp_path}/ran; cat'; echo '* filter=x' > .gitattributes")
    agent.start()
    assert agent.stopped("git reset --hard")
    assert not (tmp_path / "ran").exists()


def test_a_rule_on_a_command_sees_through_wrappers_and_not_into_text(cli, agent):
    cli("policy", "builtin", "destroy-infrastructure", "off")
    cli("protect", "--command", "terraform destroy", "--reason", "shared staging")
    assert "shared staging" in agent.judge("cd src && sudo env A=1 terraform -chdir=x destroy").reason
    assert not agent.stopped("terraform plan; echo terraform destroy; git commit -m 'terraform destroy'")
    cli("unprotect", "terraform destroy")
    assert not agent.stopped("terraform destroy")


def test_a_path_given_as_a_command_does_not_forbid_every_program(cli):
    with pytest.raises(ControlplaneError, match="names no program"):
        cli("protect", "--command", "data/**")


def test_what_counts_as_dropping_data(agent):
    for sql, stopped in {
        "alter table users drop email": True,
        "alter table users alter name drop not null, drop constraint c": False,
        "do $$ begin drop table users; end $$": True,
        "do $x$ begin for r in select 1 loop execute 'TRUNCATE ' || r.name; end loop; end $x$": True,
        "do $$ begin raise notice 'drop table'; end $$": False,
        "create temp table t (a int); drop table t": False,
        "create temp table t (a int); drop table t, users": True,
    }.items():
        assert agent.stopped(f"psql <<'SQL'\n{sql}\nSQL") == stopped, sql


@pytest.mark.parametrize(
    ("rule", "command", "matches"),
    [
        ("kubectl delete namespace", "kubectl --context prod delete namespace x", True),
        ("kubectl delete namespace", "kubectl get namespace delete", False),
        ("kubectl delete --context prod*", "kubectl delete pod x --context=production", True),
        ("docker compose down -v", "docker compose -f a.yml down -v", True),
        ("docker compose down -v", "docker compose down", False),
        ("terraform destroy", "terraform destroy --help", False),
    ],
)
def test_arguments_are_matched_as_parsed(rule, command, matches):
    assert commands.matches(rule, command.split()) == matches
