"""The server as a client starts it: from the installed entry, with a bare environment."""

import json
import tomllib

import anyio
from mcp import Client, StdioServerParameters, stdio_client


def talk(entry, cwd, conversation, **options):
    async def run():
        started = StdioServerParameters(
            command=entry["command"], args=entry["args"], cwd=cwd, env={"HOME": "/"}
        )
        async with Client(stdio_client(started), **options) as client:
            await conversation(client)

    anyio.run(run)


def test_each_client_s_calls_are_bound_to_their_sessions(user):
    first, cleared, codex = user.agent(), user.agent(), user.agent("codex")
    first.prompt("Add a Parquet export")
    cleared.prompt("Speed up the importer")
    codex.prompt("Carry on")

    async def in_claude_code(client):
        assert "resume_task" in client.instructions
        for agent, step in ((first, "Write the reader"), (cleared, "Profile it")):
            agent.before("mcp__controlplane__save_checkpoint", {"next_step": step}, call="toolu_1")
            saved = await client.call_tool(
                "save_checkpoint", {"next_step": step}, meta={"claudecode/toolUseId": "toolu_1"}
            )
            assert not saved.is_error, saved

    async def in_codex_without_hooks(client):
        meta = {"sessionId": codex.id, "threadId": codex.id, "callId": "call_1"}
        resumed = await client.call_tool("resume_task", {"query": "parquet"}, meta=meta)
        assert "Write the reader" in resumed.content[0].text
        await client.call_tool("save_checkpoint", {"next_step": "Ship it"}, meta=meta)
        child = await client.call_tool(
            "save_checkpoint", {"status": "done"}, meta=meta | {"threadId": "child"}
        )
        assert child.is_error

    claude_entry = json.loads((user.home / ".claude.json").read_text())["mcpServers"]["controlplane"]
    codex_entry = tomllib.loads((user.home / ".codex/config.toml").read_text())["mcp_servers"]["controlplane"]
    talk(claude_entry, user.repo, in_claude_code)
    talk(codex_entry, user.repo, in_codex_without_hooks, mode="legacy")

    assert {(task["title"], task["client"], task["next_step"]) for task in user.json("task", "list")} == {
        ("Add a Parquet export", "codex", "Ship it"),
        ("Speed up the importer", "claude", "Profile it"),
    }


def test_outside_a_project_it_is_quiet_and_records_nothing(repo, user_home):
    async def conversation(client):
        assert not client.instructions
        assert len((await client.list_tools()).tools) == 12
        refusal = await client.call_tool("remember", {"text": "A fact"})
        assert refusal.is_error and "controlplane init" in refusal.content[0].text

    talk({"command": "controlplane", "args": ["mcp", "--home", str(user_home / "state")]}, repo, conversation)
    assert not (user_home / "state").exists()
