"""The thread of work, in the real clients: through a compaction, and from one member to another."""

import shlex

from tests.e2e.rig import AWAIT_SERVER, CODEX_HOOKS, FULL, ask, create, shell
from tests.e2e.test_real_clients import DONE, lacking

SET_UP = f"controlplane init; {CODEX_HOOKS} approve; {AWAIT_SERVER}"
PLAN = """\
# Move the export to Parquet

## Step 1: Write the writer
It goes in `src/writer.py`.

## Step 2: Write the reader
It goes in `src/reader.py`, and keeps decimals exact.

## Step 3: Update the guide
"""
NOTE = "The reader is half done; mind the decimals."
TEAM = """
PATH=$CONTROLPLANE_POSTGRES_BIN:$PATH
initdb -D ~/team -U dev -A trust -E UTF8 --no-locale --no-sync >&2
pg_ctl -D ~/team -w -l ~/team.log -o '-k /home/rig/tmp -p 5499 -c fsync=off' start >&2
controlplane init --database-url postgresql://dev@127.0.0.1:5499/postgres
controlplane member add ben
git clone -q ~/shop ~/ben/shop
"""
JOIN = "controlplane init --database-url postgresql://ben@127.0.0.1:5499/postgres"
AS_BEN = "export HOME=/home/dev/ben; cd ~/shop"


def filling(client):
    return [shell(client, "true"), shell(client, "echo filling the window", tokens=FULL), DONE]


def test_claude_code_gets_back_the_plan_that_was_approved_and_the_answer(rig):
    prompt = "Plan the move to Parquet."
    options = [{"label": name, "description": "A codec"} for name in ("zstd", "snappy")]
    question = {"question": "Which codec?", "header": "Codec", "options": options, "multiSelect": False}
    replies = [
        {"tool": "AskUserQuestion", "input": {"questions": [question]}},
        {"tool": "ExitPlanMode", "input": {}},
        create("claude", "src/writer.py"),
        create("claude", "src/reader.py"),
        *filling("claude"),
    ]
    work = shlex.join(["python", "/home/rig/inside/attend.py", prompt, PLAN])
    restored = rig.play({prompt: replies}, set_up=SET_UP, work=work).seen(prompt)[-1]

    assert "Some work was done." in restored
    ours = restored.partition("restored after compaction")[2]
    assert not lacking(ours, "Approved by the user", "[ ] Step 3: Update the guide", 'Which codec? → "zstd"')
    assert "keeps decimals exact" in ours.partition("## The current step")[2]


def test_codex_gets_back_the_plan_that_it_was_given(rig):
    prompt = f"Implement the following plan:\n\n{PLAN}"
    replies = [create("codex", "src/writer.py"), *filling("codex")]
    restored = rig.play({prompt[:28]: replies}, set_up=SET_UP, work=ask("codex", prompt)).seen(prompt[:28])[
        -1
    ]

    ours = restored.partition("restored after compaction")[2]
    assert not lacking(ours, "[~] Step 1: Write the writer", "[ ] Step 2: Write the reader")


def test_a_member_in_claude_code_hands_a_task_to_another_in_codex(rig):
    begin, carry_on = f"Implement the following plan:\n\n{PLAN}", "Take on what was handed to me."
    turns = {
        begin[:28]: [create("claude", "src/writer.py"), {"text": "Step 1 is done."}],
        carry_on: [shell("codex", "controlplane resume"), shell("codex", "controlplane task show"), DONE],
    }
    for name in (".controlplane/settings.toml", ".gitconfig"):
        (rig.home / "ben" / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        (rig.home / "ben" / name).write_text((rig.home / name).read_text())
    (rig.home / "ben/.codex").mkdir()
    (rig.home / "ben/.codex/config.toml").write_text(
        '[projects."/home/dev/ben/shop"]\ntrust_level = "trusted"\n'
    )
    outcome = rig.play(
        turns,
        team=TEAM,
        join=f"{AS_BEN}; {JOIN}; {CODEX_HOOKS} approve",
        begin=f"git switch -qc parquet; {ask('claude', begin)}",
        give=f"controlplane task handoff ben --note '{NOTE}'",
        take=f"{AS_BEN}; controlplane flush; {ask('codex', carry_on)}; controlplane flush",
        tasks="controlplane task list --json",
    )

    assert "Step 2: Write the reader" in outcome.steps["give"]["stdout"]
    assert "uncommitted changes to src/writer.py" in outcome.steps["give"]["stderr"]
    offered, resumed, sandboxed = outcome.seen(carry_on)
    assert NOTE in offered and "keeps decimals exact" not in offered
    assert not lacking(resumed, "[x] Step 1", "keeps decimals exact", "Its work lies on parquet")
    assert "use `read_checkpoint`" in sandboxed
    (task,) = outcome.json("tasks")
    assert (task["person"], task["branch"], task["handoff"]["taken"]) == ("ben", "parquet", True)
