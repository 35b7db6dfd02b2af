"""The rules on what no copy can bring back. These commands are only ever judged."""

import json
import os
import time
import uuid
from dataclasses import replace
from pathlib import Path

from controlplane.analysis.hazards.inspection import FAMILIES
from controlplane.core.events import Event, Kind
from controlplane.core.hooks import ToolCall
from controlplane.core.tasks import TaskContext
from controlplane.guard import hooks
from controlplane.guard.verdict import authorship
from controlplane.language import chat

REFUSED = Path(__file__).with_name("hazards_refused.txt").read_text()
PASSED = Path(__file__).with_name("hazards_passed.txt").read_text()


def finish(agent, command, **outcome):
    """As if the command had run."""
    call = ToolCall(str(uuid.uuid4()), "Bash", command)
    assert not agent.judge(call).decision
    hook = replace(agent.hook(call), events=(Event(Kind.TOOL, **outcome),))
    hooks.after_tool(agent.scope, hook, TaskContext())


def test_each_entry_refuses_its_example_and_passes_its_near_miss(agent):
    entries = [(family.danger, entry) for family in FAMILIES for entry in family.entries]
    reasons = [(name, entry, agent.judge(entry.example).reason) for name, entry in entries]
    assert [it.example for name, it, why in reasons if f"rule {name}:" not in why or it.harm not in why] == []
    assert [entry.near_miss for _, entry in entries if agent.stopped(entry.near_miss)] == []


def test_the_ways_in_which_people_really_call_them(agent):
    assert [line for line in REFUSED.strip().splitlines() if not agent.stopped(line)] == []


def test_look_alikes_pass(agent):
    assert [line for line in PASSED.strip().splitlines() if agent.stopped(line)] == []


def test_scripts_and_targets_are_judged_by_what_they_run(agent, repo):
    scripts = {
        "fresh": "prisma migrate reset",
        "test:e2e": "prisma migrate reset && jest",
        "db:reset": "echo no",
    }
    (repo / "package.json").write_text(json.dumps({"scripts": scripts}))
    (repo / "Makefile").write_text("clean:\n\tdocker compose down -v\n")
    (repo / "wipe.sql").write_text("\ufeff-- start again\r\nDELETE FROM users;\r\n")
    for command in (
        "npm run fresh",
        "docker compose exec web pnpm fresh",
        "make clean",
        "psql shop < wipe.sql",
    ):
        assert agent.stopped(command), command
    assert not agent.stopped("npm run test:e2e; npm run db:reset")


def test_seeds_that_purge_before_they_load(agent, repo):
    (repo / "package.json").write_text(json.dumps({"prisma": {"seed": "node seed.js"}}))
    (repo / "db").mkdir(exist_ok=True)
    for ruby, script, stopped in (
        ("User.destroy_all", "deleteMany()", True),
        ("User.find_or_create_by(name: 'a') # not User.destroy_all", "upsert({})", False),
    ):
        (repo / "db/seeds.rb").write_text(ruby)
        (repo / "seed.js").write_text(f"require('shop').user.{script}")
        assert agent.stopped("bin/rails db:seed") == agent.stopped("npx prisma db seed") == stopped
        assert not agent.stopped("bin/rails db:seed RAILS_ENV=test; NODE_ENV=test npx prisma db seed")


def test_a_service_meets_the_rules_on_what_its_compose_file_mounts(cli, agent, repo):
    cli("protect", "docs/**")
    for volumes, stopped in (
        ("\n      - ./docs:/manual  # by hand", True),
        ("\n    - './docs:/manual:cached'", True),
        (' ["data:/data", "./docs:/manual"]', True),
        ("\n      - type: bind\n        source: ${PWD}/docs\n        target: /manual", True),
        ("\n      - ./docs:/manual:ro", False),
        ("\n      - docs:/manual\n  other:\n    volumes:\n      - ./docs:/manual", False),
    ):
        text = f"\ufeffservices:\n\n  web:\n    working_dir: /manual\n    volumes:{volumes}\n"
        (repo / "compose.yaml").write_text(text, newline="\r\n")
        assert agent.stopped("docker compose exec web sh -c 'echo x > guide.md'") == stopped, volumes


def test_a_service_does_not_empty_a_folder_that_it_mounts(agent, repo, sh):
    sh("mkdir ~/photos && echo x > ~/photos/a.jpg && echo x > docs/guide.pyc")
    (repo / "compose.yaml").write_text("services:\n  web:\n    volumes: [.:/app, ~/photos:/photos]\n")
    for script, stopped in (
        ("rm -rf /photos/*", True),
        ("find /photos -type f -delete", True),
        ("rm docs/*", True),
        ("rm docs/guide.md", False),
        ("find . -name *.pyc -delete", False),
    ):
        assert agent.stopped(f"docker compose exec web sh -c '{script}'") == stopped, script


def test_a_forced_push_over_commits_that_were_never_fetched(agent, sh, tmp_path):
    sh(f"git init -q --bare {tmp_path}/hub && git remote add origin {tmp_path}/hub")
    sh("git switch -qc topic && git push -qu origin topic")
    assert not agent.stopped("git push -f")
    assert agent.stopped("git push --force-with-lease || git push --force")
    sh(f"git clone -qb topic {tmp_path}/hub {tmp_path}/other")
    sh(f"cd {tmp_path}/other && git commit -qm theirs --allow-empty && git push -q")
    assert "never fetched" in agent.judge("git push -f").reason
    assert not agent.stopped("git push --force-with-lease")


def test_a_rejected_push_is_not_forced_before_a_fetch(agent, repo, sh):
    sh("git switch -qc topic")
    finish(agent, "git push", failed=True, text=" ! [rejected]        topic -> topic (non-fast-forward)")
    assert not agent.stopped("git push -f origin topic")
    finish(agent, "git push", failed=True, text=" ! [rejected]        topic -> topic (fetch first)")
    assert agent.stopped("git push -f origin topic")
    assert not agent.stopped("git pull --rebase && git push -f origin topic")
    sh("git fetch -q .")
    assert not agent.stopped("git push -f origin topic")


def test_the_last_copy_of_an_unmerged_branch_is_not_deleted(agent, sh, tmp_path):
    sh(f"git checkout -q . && git init -q --bare {tmp_path}/hub && git remote add hub {tmp_path}/hub")
    sh("git switch -qc topic && echo 1 > new && git add new && git commit -qm Mine && git push -q hub topic")
    assert not agent.stopped("git push --delete hub topic")
    sh("git switch -q main && git branch -qD topic")
    assert "on no other branch" in agent.judge("git push --delete hub topic").reason
    assert agent.stopped("git push hub :topic")
    sh("git merge -q --squash hub/topic && git commit -qm Squashed")
    assert not agent.stopped("git push --delete hub topic")


def test_the_settings_say_which_database_and_cluster_are_meant(agent, repo, tmp_path, monkeypatch):
    (repo / ".env").write_text(
        "DB_CONNECTION=pgsql\nDATABASE_URL='postgres://me:hunter2@db.example.com/shop'\n"
    )
    reason = agent.judge("npx prisma migrate reset").reason
    assert "(shop on db.example.com)" in reason
    assert "hunter2" not in reason
    assert "controlplane allow" in reason
    assert agent.stopped("php artisan migrate:fresh --env=testing")
    (repo / ".env.testing").write_text("DB_DATABASE=shop_test\n")
    assert not agent.stopped("php artisan migrate:fresh --env=testing")
    (repo / ".env").write_text("DATABASE_URL=postgres://localhost/shop_test\n")
    assert not agent.stopped("npx prisma migrate reset")
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kube"))
    for context, stopped in (("kind-dev", False), ("eks-shop", True)):
        (tmp_path / "kube").write_text(f"apiVersion: v1\ncurrent-context: {context}\n")
        assert agent.stopped("kubectl delete namespace shop") == stopped


def test_tools_of_mcp_servers(agent):
    for tool, arguments, stopped in (
        ("execute_sql", {"project_id": "a", "query": "delete from users"}, True),
        ("execute_sql", {"project_id": "a", "query": "select 'drop table users'"}, False),
        ("run_sql", {"databaseName": "shop_test", "sql": "truncate users"}, False),
        ("run_sql_transaction", {"sqlStatements": ["select 1", "drop table users"]}, True),
        ("run_sql", {"queries": 3, "sql": "drop table users"}, True),
        ("search_docs", {"query": "drop table users"}, False),
        ("drop-collection", {"database": "shop", "collection": "users"}, True),
        ("delete-many", {"collection": "users", "filter": {"id": 7}}, False),
        ("delete_project", {"projectId": "a"}, True),
        ("delete_project_item", {"id": "a"}, False),
    ):
        call = ToolCall("1", tool, mcp=("service", tool), arguments=arguments)
        assert agent.stopped(call) == stopped, (tool, arguments)


def test_a_session_may_destroy_what_it_made(agent, new_agent):
    finish(agent, "docker volume create probe; createdb trial; psql shop -c 'create table draft (a int)'")
    finish(agent, "createdb shop", failed=True)
    finish(agent, "createdb crm || true", text='ERROR: database "crm" already exists')
    for command in (
        "docker volume rm probe",
        "psql trial -c 'truncate a'",
        "psql shop -c 'drop table draft'",
    ):
        assert not agent.stopped(command), command
        assert new_agent().stopped(command), command
    for command in ("dropdb shop", "dropdb crm", "docker volume rm probe pgdata"):
        assert agent.stopped(command), command


def test_a_container_meets_the_rules_on_what_it_mounts(cli, agent):
    cli("protect", "docs/**")
    assert "docs/**" in agent.judge('docker run -v "$PWD":/w alpine sh -c "echo x > /w/docs/guide.md"').reason
    assert not agent.stopped("ssh box.example.com 'echo x > docs/guide.md'")


def test_a_prompt_that_asks_for_just_that_lets_it_through(cli, agent):
    def stopped(command, prompt):
        asked = chat.apply(prompt, chat.Terms(), agent.scope.root, agent.scope.root).asked
        scope, hook = agent.scope, agent.hook(ToolCall("1", "Bash", command))
        ruling = hooks.before_tool(scope.home, scope.journal, scope, hook, TaskContext("task", asked=asked))
        return bool(ruling.reply.decision)

    for command, asks, does_not in (
        ("npm publish", "Bump the version and publish it to npm.", "Get it ready. I will publish it myself."),
        ("npm publish", "Release 1.2.0.", "Delete the release v1.2.0."),
        ("npm unpublish shop@1.2.0", "Please unpublish 1.2.0.", "Publish the package."),
        ("gh release delete v1", "Delete the v1 release.", "Delete the release notes."),
        ("gh release delete v1", "Can you remove release v1?", "Don't delete the release."),
        ("gh repo delete acme/old", "Delete the repo acme/old.", "Delete old files from the repo."),
        ("gh pr merge 7 --admin", "Merge PR 7 with --admin.", "Merge PR 7."),
        (
            "gh pr merge 7 --admin",
            "Bypass the branch protection and merge it.",
            "Merge it, but not as admin.",
        ),
    ):
        assert not stopped(command, asks), asks
        assert stopped(command, does_not), does_not
    cli("policy", "builtin", "publish", "locked")
    assert stopped("npm publish", "Publish the package.")


def test_without_a_person_the_newer_rules_warn_unless_locked(cli, agent, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    reply = agent.judge("docker compose down -v")
    assert (reply.decision, "delete-volume locked" in reply.notice) == ("", True)
    assert agent.stopped("dropdb shop")
    cli("policy", "builtin", "delete-volume", "locked")
    assert agent.stopped("docker compose down -v")


def test_those_who_upgrade_are_told_once(agent, new_agent, home):
    assert not agent.start().notice
    (home.path / "announced-rules").unlink()
    assert "wipe-database" in new_agent().start().notice
    assert not new_agent().start().notice


def test_an_export_names_a_newer_rule_only_if_it_was_switched(cli):
    cli("policy", "builtin", "publish", "off")
    exported = cli("policy", "export")
    assert 'publish = "off"' in exported
    assert "wipe-database" not in exported


def test_a_forced_push_may_drop_only_ones_own_commits(agent, sh, tmp_path):
    sh(f"git checkout -q . && git init -q --bare {tmp_path}/hub && git remote add hub {tmp_path}/hub")
    sh("git switch -qc topic && git commit --allow-empty -qm mine && git push -q hub topic")
    sh("git commit --allow-empty --amend -qm better")
    assert not agent.stopped("git push -f hub topic")
    sh(f"git push -qf hub topic && git clone -qb topic {tmp_path}/hub {tmp_path}/other")
    for author in ("-c user.email=other@example.com", ""):
        sh(f"cd {tmp_path}/other && git reset -q --hard HEAD && echo 1 >> theirs && git add theirs")
        sh(f"cd {tmp_path}/other && git {author} commit -qm theirs && git push -q")
        sh("git fetch -q hub")
        assert "'theirs'" in agent.judge("git push --force-with-lease hub HEAD").reason
        assert agent.stopped("git push hub :topic")
        sh("git rebase -q hub/topic && git commit --amend -qm reworded")
        assert not agent.stopped("git push hub +topic")
        sh("git reset -q --hard hub/topic")


def test_taking_one_side_of_a_conflict_passes(agent, sh):
    sh("git stash -q; git switch -qc topic; echo a > README.md; git commit -qam a; git switch -q main")
    sh("echo b > README.md; git commit -qam b; ! git merge topic; echo work >> src/app.py")
    assert not agent.stopped("git checkout --theirs README.md; git restore --ours README.md")
    assert agent.stopped("git checkout --ours .")


def test_what_a_session_brings_back_from_its_own_stash_is_its_own(agent, sh):
    sh("git checkout -q .; echo theirs >> src/util.py; git stash -q")
    time.sleep(1)  # git's times are in seconds
    agent.start()
    for commands in (["git stash", "git stash pop"], ["git stash && ls && git stash pop"]):
        agent.run("echo x >> README.md")
        for command in commands:
            agent.run(command)
        assert not agent.stopped("git checkout README.md")
    agent.run("git stash pop")
    assert agent.stopped("git checkout src/util.py")


def test_what_a_slow_formatter_changed_is_the_sessions_own(agent, repo, tmp_path, monkeypatch):
    monkeypatch.setattr(authorship, "MAX_SPAN_SECONDS", 0)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/tool").write_text('#!/bin/sh\necho "# x" >> "$2"\n')
    (tmp_path / "bin/tool").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    agent.start()
    agent.run("tool test src/util.py")
    time.sleep(2 * authorship.CLOCK_TICK)
    agent.run("tool fmt src/app.py")
    assert not agent.stopped("git checkout src/app.py")
    assert agent.stopped("git checkout src/util.py")
