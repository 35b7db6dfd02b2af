"""A gate opens when its check has passed, in full, since the last edit."""

import json
import uuid
from dataclasses import replace

import pytest

from controlplane.clients import registry
from controlplane.core.conduct import FORMATTER, LINTER, TESTS, Act, ConductRule
from controlplane.core.hooks import ToolCall
from controlplane.guard import hooks

COMMIT = "git commit -am x"


def gate(agent, *checks, action=Act.COMMIT):
    agent.conduct = (ConductRule(action, requires=checks),)


def ran(agent, command, event="PostToolUse", client="claude", meanwhile=lambda: None, **more):
    """Reports a command as the client would, without running it."""
    call = ToolCall(str(uuid.uuid4()), "Bash", command)
    assert not agent.judge(call).decision
    meanwhile()
    payload = {
        "hook_event_name": event,
        "session_id": agent.session,
        "cwd": agent.scope.root,
        "tool_name": "Bash",
        "tool_use_id": call.id,
        "tool_input": {"command": command, "run_in_background": more.get("background", False)},
        "error": "Exit code 1",
    }
    if "exit_code" in more:
        item = {"type": "CommandExecution", "id": call.id, "command": command, "exit_code": more["exit_code"]}
        line = {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}
        transcript = agent.scope.home.path / "rollout.jsonl"
        transcript.write_text(json.dumps(line) + "\n")
        payload["transcript_path"] = str(transcript)
    hooks.after_tool(agent.scope, registry.get(client).decode(payload), agent.context)


def test_in_one_call_the_commit_must_wait_for_the_check(agent, sh):
    sh("printf 'check: test\\n' >> Makefile")
    gate(agent, "make test")
    waits = (
        "make test && git add -A && {}",
        "set -e; make -s test; {}",
        "make test || exit 1; {}",
        "if make test; then {}; fi",
        "set -o pipefail; make test 2>&1 | tail -5 && {}",
        "make test > test.log && {}",
        "make check && {}",
        "echo x >> src/app.py; timeout 60 make clean test && {}",
    )
    does_not = (
        "make test; {}",
        "make test | tail && {}",
        "make test || {}",
        "make test || true && {}",
        "make test & {}",
        "make -n test && {}",
        "{} && make test",
        "echo make test && {}",
        "make test && echo x >> src/app.py && {}",
    )
    assert [each for each in waits if agent.stopped(each.format(COMMIT))] == []
    assert [each for each in does_not if not agent.stopped(each.format(COMMIT))] == []


@pytest.mark.parametrize(
    ("check", "whole", "partial"),
    [
        (
            "uv run pytest",
            ["python -m pytest -q -n 4", "pytest tests/"],
            ["pytest -k x", "pytest tests/test_app.py"],
        ),
        ("npm run test", ["npm test", "npm t"], ["npm test -- src/a.ts", "npm run clean"]),
        ("./scripts/clean.sh", ["bash scripts/clean.sh"], ["cat scripts/clean.sh"]),
        ("unittest discover", ["make test", "npm test"], ["make clean"]),
        (
            TESTS,
            ["make test", "go test ./...", "npm test -- --run"],
            ["pytest --co", "go test -run X", "ls tests"],
        ),
        (LINTER, ["ruff check .", "pnpm lint", "cargo clippy"], ["make test", "ruff --version"]),
        (FORMATTER, ["ruff format ."], ["ruff check ."]),
    ],
)
def test_only_a_whole_run_counts(agent, check, whole, partial):
    gate(agent, check)
    assert [each for each in whole + partial if not agent.stopped(f"{each} && {COMMIT}")] == whole


def test_a_run_counts_only_if_the_exit_code_shows_that_it_passed(agent):
    gate(agent, "make test")
    ran(agent, "make test | tail")
    ran(agent, "make test; echo $?")
    ran(agent, "make test", background=True)
    ran(agent, "make test && echo x >> src/app.py")
    ran(agent, "make test", "PostToolUseFailure")
    ran(agent, "make test", client="codex")
    ran(agent, "make test", client="codex", exit_code=2)
    assert "`make test` has not passed yet" in agent.judge(COMMIT).reason
    ran(agent, "cd . && make test && echo fine", client="codex", exit_code=0)
    ran(agent, "make test && false", "PostToolUseFailure")
    assert not agent.stopped(COMMIT)
    ran(agent, "make test", "PostToolUseFailure")
    assert agent.stopped(COMMIT)


def test_an_edit_by_anything_shuts_the_gate_and_a_commit_does_not(agent, sh):
    gate(agent, "make test", action=Act.PUSH)
    for edit in (
        "echo x >> src/app.py",
        "touch src/new.py",
        "rm README.md",
        "echo y >> src/app.py; " + COMMIT,
    ):
        ran(agent, "make test")
        sh("touch build/x scratch.txt src/util.py; git add src docs; git commit --allow-empty -m y")
        assert not agent.stopped("git push")
        assert agent.stopped("echo x >> src/app.py && git push")
        sh(edit)
        assert " changed. " in agent.judge("git push").reason


def test_a_pass_is_shared_within_the_task_and_spoilt_by_an_edit_during_it(agent, new_agent):
    gate(agent, "make test")
    heir, stranger = (replace(agent, session=str(uuid.uuid4()), task=task) for task in (agent.task, "other"))
    ran(agent, "make test")
    assert (heir.stopped(COMMIT), stranger.stopped(COMMIT)) == (False, True)
    ran(agent, "make test", meanwhile=lambda: new_agent().run("echo x >> src/app.py"))
    assert "since src/app.py changed" in agent.judge(COMMIT).reason
