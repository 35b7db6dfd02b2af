"""Calls that name no command or no path, and the payloads that Cursor sends to Claude Code's hooks."""

import json

import pytest

from controlplane.core import faults
from controlplane.worker.dispatch import Dispatcher
from controlplane.worker.requests import Request


@pytest.fixture
def send(scope, cli):
    cli("protect", "data/**")

    def answer(payload, event="PreToolUse"):
        body = json.dumps(payload).encode("utf-8-sig")
        request = Request("", str(scope.home.path), "", "claude", event, False, "1", {}, body)
        output = Dispatcher(scope.home, in_worker=False).answer(request).output
        assert not faults.current(scope.home)
        return json.loads(output or "{}")

    return answer


@pytest.fixture
def refused(send, repo):
    def call(tool, cwd=repo, **given):
        common = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(cwd)}
        said = send(common | {"tool_name": tool, "tool_input": given}).get("hookSpecificOutput", {})
        return "permissionDecision" in said

    return call


def test_a_search_reads_what_it_would_show(refused, cli):
    cli("protect", ".env", "--mode", "no-access")
    assert refused("Grep", pattern="API_TOKEN") and refused("Grep", pattern="x", path=".env")
    assert not refused("Grep", pattern="def total") and not refused("Grep", pattern="API_TOKEN", glob="*.py")
    cli("protect", "seed/", "--mode", "no-access")
    assert refused("Grep", pattern="x") and refused("Grep", pattern="x", type="sql")
    assert not refused("Grep", pattern="x", type="py") and not refused("Grep", pattern="x", path="src")


def test_leaving_a_worktree_keeps_others_work(refused, sh, repo):
    sh("git worktree add -q .claude/worktrees/side")
    side = repo / ".claude/worktrees/side"
    assert not refused("ExitWorktree", side, action="remove", discard_changes=True)
    (side / "README.md").write_text("somebody's work")
    assert refused("ExitWorktree", side / "src", action="remove", discard_changes=True)
    assert not refused("ExitWorktree", side, action="keep") and not refused(
        "ExitWorktree", side, action="remove"
    )


def test_the_shell_code_in_a_skill_is_judged(refused, repo):
    skills = {
        "skills/tidy/SKILL.md": "Now: !`cd src; git status`\r\nThen !`rm -rf $ARGUMENTS`\r\n",
        "skills/reset/SKILL.md": "```!\ncd ${CLAUDE_SKILL_DIR}\nrm -rf ../../../$1\n```\n",
        "skills/prose/SKILL.md": "Never run `rm -rf data`!\n```sh\nrm -rf data\n```\n",
        "commands/db/wipe.md": "!`git clean -fdx`",
    }
    for name, text in skills.items():
        (repo / ".claude" / name).parent.mkdir(parents=True)
        (repo / ".claude" / name).write_text(text)
    assert refused("Skill", skill="tidy", args="data") and not refused("Skill", skill="tidy", args="build")
    assert refused("Skill", repo / "src", skill="reset", args="build data")
    assert refused("SlashCommand", command="/db:wipe now")
    assert not any(refused("Skill", skill=name) for name in ("prose", "missing", "a:b", "../*"))


def test_settings_that_keep_the_hooks_on_are_free(agent):
    for sources in (" user", "=user,project", " 'local, user'"):
        assert not agent.stopped(f"claude -p hi --setting-sources{sources}")
    for sources in (" project", "=local,project", " ''", " user --setting-sources local", " $(some-tool)"):
        assert agent.stopped(f"claude -p hi --setting-sources{sources}")


def test_cursor_is_guarded(send, repo):
    common = {"conversation_id": "c", "cursor_version": "2.4", "workspace_roots": [str(repo)], "cwd": ""}

    def call(tool, event="preToolUse", **given):
        payload = common | {"hook_event_name": event, "tool_name": tool, "tool_input": given}
        return send(payload, event[0].upper() + event[1:])

    answer = call("Shell", command="rm -rf raw", working_directory=f"{repo}/data")
    assert answer["permission"] == answer["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert "data/raw" in answer["agent_message"]
    assert call("Shell", command="git reset --hard", cwd="")["permission"] == "deny"
    assert call("Write", file_path=f"{repo}/data/app.db", content="")["permission"] == "deny"
    assert call("Delete", path="data/app.db")["permission"] == "deny"
    assert call("MCP:write_file", path="data/app.db")["permission"] == "deny"
    for event in ("preToolUse", "postToolUse", "sessionStart", "stop"):
        assert (
            call("Shell", event, command="rm -rf build") == call("Read", event, file_path="data/app.db") == {}
        )
