"""The main job, in the real clients."""

import pytest

from tests.e2e.rig import AWAIT_SERVER, CODEX_HOOKS, FULL, ask, binary, create, delegate, mcp, shell

REASON = "cannot be made again"
SET_UP = f"""
controlplane init
controlplane protect 'data/**' --reason '{REASON}'
controlplane source add docs/guide.md --about 'how imports work'
{CODEX_HOOKS} approve
{AWAIT_SERVER}
"""
BRIEFING = ("docs/guide.md", "how imports work", "data/**")
DONE = {"text": "That is all."}
MEMORIES = "controlplane memory list --json"
PROMPT, FACT, NEXT = "Add a Parquet export to the shop.", "Invoices round half to even.", "Pin the schema"
both = pytest.mark.parametrize("client", ["claude", "codex"])


def lacking(text, *pieces):
    return [piece for piece in pieces if piece not in text]


def claims(outcome):
    """What agents remembered, and in which session."""
    found = outcome.json("memories")
    return [(each["text"], each["client"], each["session"]) for each in found if each["origin"] == "agent"]


@both
def test_an_agent_is_briefed_refused_and_restored_and_uses_the_tools(rig, client):
    failing = "grep -c parquet requirements.txt"
    replies = [
        shell(client, "rm -rf data/raw"),
        mcp(client, "remember", text=FACT),
        mcp(client, "search", query="rounding of invoices"),
        mcp(client, "save_checkpoint", next_step=NEXT, files=["data/raw/a.csv"]),
        create(client, "src/export.py"),
        shell(client, failing),
        shell(client, "true"),
        shell(client, "echo filling the window", tokens=FULL),
        DONE,
    ]
    outcome = rig.play(
        {PROMPT: replies},
        set_up=SET_UP,
        work=ask(client, PROMPT),
        memories=MEMORIES,
        doctor="controlplane doctor",
    )

    first, refused, _, searched, *_, restored = outcome.seen(PROMPT)
    assert not lacking(first, *BRIEFING)
    assert REASON in refused.removeprefix(first) and (rig.shop / "data/raw/a.csv").exists()
    assert (rig.shop / "src/export.py").exists()
    assert claims(outcome) == [(FACT, client, outcome.session("work"))]
    assert not lacking(searched.removeprefix(refused), "claimed by", f"{client} agent")

    # The summary says nothing and the earlier calls are gone, so all this came from the hook.
    assert "Some work was done." in restored and "rm -rf data/raw" not in restored
    assert not lacking(restored, PROMPT, "src/export.py", failing, "No such file", NEXT, *BRIEFING)
    if client == "claude":
        (summary,) = outcome.seen("summary")
        assert "src/export.py" in summary.rpartition("create a detailed summary of")[2]


@both
def test_a_subagent_is_guarded_and_gets_its_own_state_back(rig, client):
    prompt, job = "Have somebody tidy the shop.", "Tidy the helpers."
    turns = {
        prompt: [*delegate(client, job), DONE],
        job: [
            shell(client, "rm data/raw/a.csv"),
            mcp(client, "save_checkpoint", status="done"),
            create(client, "src/tidy.py"),
            shell(client, "true"),
            shell(client, "echo filling the window", tokens=FULL),
            shell(client, "echo carrying on"),
            {"text": "The helpers are tidy."},
        ],
    }
    outcome = rig.play(turns, set_up=SET_UP, work=ask(client, prompt))

    first, _, saved, *_, restored = outcome.seen(job)
    assert not lacking(first, *BRIEFING)
    assert (rig.shop / "data/raw/a.csv").exists()
    assert "the main agent's to save" in saved
    assert "Some work was done." in restored
    assert not lacking(restored, "src/tidy.py", "data/**")


def test_a_task_begun_in_claude_code_is_finished_in_codex_under_its_instruction(rig):
    instruction = "Don't touch tests/."
    begin, carry_on = f"Move the invoice export to Parquet. {instruction}", "Carry on with the open task."
    turns = {
        begin: [create("claude", "src/writer.py"), {"text": "The writer is done; the reader is next."}],
        carry_on: [
            shell("codex", "touch ~/reached; controlplane resume"),
            create("codex", "tests/test_reader.py"),
            shell("codex", "touch tests/other.py"),
            create("codex", "src/reader.py"),
            mcp("codex", "save_checkpoint", status="done"),
            DONE,
        ],
    }
    outcome = rig.play(
        turns,
        set_up=SET_UP,
        begin=ask("claude", begin),
        finish=ask("codex", carry_on),
        tasks="controlplane flush >&2; controlplane task list --all --json",
    )

    offered, resumed, refused, *_ = outcome.seen(carry_on)
    assert "Move the invoice export" in offered
    assert not (rig.home / "reached").exists(), "Codex's shell was not in its sandbox"
    assert not lacking(resumed, instruction, "src/writer.py", "the reader is next")
    assert "hook does this for an agent" in resumed
    assert "blocked by PreToolUse hook" in refused.removeprefix(resumed)
    assert not (rig.shop / "tests/test_reader.py").exists()
    assert not (rig.shop / "tests/other.py").exists()
    (task,) = (each for each in outcome.json("tasks") if "invoice export" in each["title"])
    assert (task["status"], task["client"]) == ("done", "codex")
    assert {"src/writer.py", "src/reader.py"} <= set(task["files"])


def test_a_continued_claude_code_session_resumes_a_task_from_codex_through_the_tool(rig):
    """After `--continue`, the session id that Claude Code gives to an MCP server is not the session's."""
    begin, hello, carry_on = "Speed up the importer. Never edit docs/.", "Say hello.", "Take that task on."
    turns = {
        begin: [create("codex", "src/fast.py"), DONE],
        carry_on: [
            mcp("claude", "resume_task", query="importer"),
            create("claude", "docs/speed.md"),
            mcp("claude", "remember", text=FACT),
            DONE,
        ],
    }
    outcome = rig.play(
        turns,
        set_up=SET_UP,
        begin=ask("codex", begin),
        hello=ask("claude", hello),
        finish=f"{ask('claude', carry_on)} --continue",
        memories=MEMORIES,
    )

    asked, resumed, refused, _ = outcome.seen(carry_on)
    assert "src/fast.py" in resumed.rpartition(carry_on)[2] and "Never edit docs/" not in asked
    assert "controlplane refused this call" in refused and not (rig.shop / "docs/speed.md").exists()
    assert claims(outcome) == [(FACT, "claude", outcome.session("hello"))]


@both
def test_hooks_left_behind_block_nothing_unless_they_were_strict(rig, client):
    turns = {name: [shell(client, f"touch {name}"), DONE] for name in ("healthy", "strict", "lenient")}
    gone, back = "mv ~/.controlplane/bin/hook ~/hook", "mv ~/hook ~/.controlplane/bin/hook"
    outcome = rig.play(
        turns,
        set_up=f"controlplane init --strict; {CODEX_HOOKS} approve",
        healthy=ask(client, "healthy"),
        strict=f"{gone}; {ask(client, 'strict')}; {back}",
        lenient=f"controlplane init --no-strict; {CODEX_HOOKS} approve; {gone}; {ask(client, 'lenient')}",
    )

    assert [name for name in turns if (rig.shop / name).exists()] == ["healthy", "lenient"]
    assert "controlplane init" in outcome.seen("strict")[-1]


def test_droid_is_briefed_refused_and_restored_and_uses_the_tools(rig):
    if not binary("droid"):
        pytest.skip("Droid is not installed in .tools/clients")
    replies = [
        shell("droid", "rm data/raw/a.csv"),
        create("droid", "data/raw/new.csv"),
        create("droid", "src/export.py"),
        mcp("droid", "save_checkpoint", next_step=NEXT),
        shell("droid", f"controlplane remember '{FACT}'"),
        shell("droid", "echo filling the window", tokens=FULL),
        shell("droid", "echo carrying on"),
        shell("droid", "echo and on"),
        DONE,
    ]
    outcome = rig.play(
        {PROMPT: replies},
        set_up=SET_UP,
        work=ask("droid", PROMPT),
        resume="controlplane resume",
        memories=MEMORIES,
    )

    first, refused, *_, compacted, restored, later = outcome.seen(PROMPT)
    assert not lacking(first, *BRIEFING)
    assert not lacking(refused.removeprefix(first), "data/raw/a.csv", REASON)
    assert (rig.shop / "data/raw/a.csv").exists()
    assert not (rig.shop / "data/raw/new.csv").exists()
    assert not lacking(outcome.steps["resume"]["stdout"], PROMPT, "src/export.py", NEXT)
    noted = {each["text"]: (each["origin"], each["client"]) for each in outcome.json("memories")}
    assert noted[FACT] == ("agent", "droid")
    # No hook fires at its compaction, so the state comes back with the next tool result.
    assert "how imports work" not in compacted and not lacking(restored, f"Next step: {NEXT}", *BRIEFING)
    assert later.count("how imports work") == 1
