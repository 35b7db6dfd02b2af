"""The thread of work through a compaction: the plan, the answers, the current turn, and what still fails."""

import json

import pytest

from controlplane.continuity import failures, outline, service
from controlplane.continuity.state import State
from tests.continuity.test_restore import section

PLAN = """\
# Move the export to Parquet

## Context
1. Finance reads it every night

## Implementation steps
### Step 1: Write the writer
In `src/writer.py`.
```sh
# not a heading
```
### Step 2: Add the ledger reader
In `src/reader.py`, call `read_row_group` for each month.

## Sacred paths
### Step 3: Update the guide

## Verification
1. Run the nightly job by hand
"""
REFUSED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
OPTIONS = [{"label": "zstd", "description": "Smallest files"}, {"label": "snappy", "description": "Fastest"}]
QUESTIONS = [
    {"id": "codec", "question": "Which codec?", "options": OPTIONS},
    {"id": "to", "question": "Where?"},
]


def result(agent, tool, given, output, details=None, failed=False, beside=()):
    use = {"type": "tool_use", "id": "call", "name": tool, "input": given}
    block = {"type": "tool_result", "tool_use_id": "call", "content": output, "is_error": failed}
    texts = [{"type": "text", "text": text} for text in beside]
    answer = {**agent.line("user", [block, *texts]), "toolUseResult": details}
    return agent.write(agent.line("assistant", [use]), answer)


def approved(agent, plan=PLAN):
    details = {"plan": plan, "filePath": "/home/dev/.claude/plans/parquet.md"}
    return result(agent, "ExitPlanMode", {}, "User has approved your plan.", details)


def proposed(codex, plan=PLAN):
    return codex.shown("item_completed", item={"type": "Plan", "text": plan}).said("Here it is.")


@pytest.mark.parametrize(
    ("plan", "steps"),
    [
        (
            PLAN,
            [
                "Step 1: Write the writer",
                "Step 2: Add the ledger reader",
                "Step 3: Update the guide",
                "Verification",
            ],
        ),
        (
            PLAN.replace("\n", "\r\n"),
            [
                "Step 1: Write the writer",
                "Step 2: Add the ledger reader",
                "Step 3: Update the guide",
                "Verification",
            ],
        ),
        ("1. Write it\n   1. Slowly\n2) Read it", ["1. Write it", "2) Read it"]),
        ("**Phase 1: Write**\n1. Rows\n**Phase 2: Read**", ["Phase 1: Write", "Phase 2: Read"]),
        (
            "# T\n## Summary\n- Why\n## Key changes\n- Write\n- Read\n## Test plan\n- Run",
            ["Write", "Read", "Test plan"],
        ),
        ("# T\n## Changes\n### `a.py`\nMore.\n### `b.py`", ["a.py", "b.py"]),
        ("Write it, and then read it.", []),
    ],
)
def test_the_steps_of_a_plan(plan, steps):
    assert [item.title for item in outline.of(plan) if item.is_step] == steps


def test_an_approved_plan_comes_back_with_its_progress(desk):
    agent = approved(desk.agent().was_asked("Plan the move."))
    agent.planned({"Write the Parquet writer": "completed", "Add reader for the ledger": "in_progress"})
    text = agent.compact()
    plan = section(text, "Plan")
    assert "/home/dev/.claude/plans/parquet.md" in plan and "Run the nightly job by hand" in plan
    assert all(box in plan for box in ("[x] Step 1", "[>] Step 2", "[ ] Step 3"))
    assert "call `read_row_group` for each month." in section(text, "The current step")
    assert "not a heading" not in text and "\n## Sacred paths" not in text
    shown = service.read_checkpoint(desk.scope, session=agent.id)
    assert [step["status"] for step in shown["plan"]["steps"]] == [
        "done",
        "in_progress",
        "pending",
        "pending",
    ]
    assert "> In `src/writer.py`." in shown["text"]
    assert desk.archived("plan") == [PLAN.strip()]


def test_a_finished_plan_has_no_current_step(desk):
    agent = approved(desk.agent().was_asked("Plan the move.")).edited("src/writer.py")
    todos = ("Output in the new format", "Add the ledger reader", "Update the guide", "Run all tests")
    text = agent.planned(dict.fromkeys(todos, "completed")).compact()
    assert "[x] Verification" in text and "## The current step" not in text


@pytest.mark.parametrize(
    ("words", "boxes"),
    [
        (["Step 1 is done."], "x  "),
        (["Steps 1-2 complete."], "xx "),
        (["**Step 1: the writer**", "Now step 2."], "x> "),
        (["Once step 1 is done, I will see."], "   "),
        (["Step 1: write\nStep 2: read\nStep 3: tell"], "   "),
    ],
)
def test_an_agent_without_todos_tells_its_progress_in_words(desk, words, boxes):
    agent = desk.agent().was_asked(f"Implement the following plan:\n\n{PLAN}")
    for each in words:
        agent.said(each)
    plan = section(agent.compact(), "Plan")
    assert "".join(plan.partition(f"] Step {number}")[0][-1] for number in (1, 2, 3)) == boxes


def test_a_long_plan_in_a_prompt_is_kept_whole(agent, desk):
    steps = "".join(
        f"### Step {n}: Convert table number {n}\n{'Column by column. ' * 50}\n" for n in range(1, 31)
    )
    agent.begin(f"Implement the following plan:\n\n# Convert\n{steps}").was_asked(
        f"Implement the following plan:\n\n# Convert\n{steps}"
    )
    text = agent.compact()
    assert all(f"Step {n}: Convert table number {n}" in text for n in range(1, 31))
    assert len(text.encode()) <= 8000 and len(desk.archived("plan")) == 1


def test_a_plan_that_codex_carries_into_a_fresh_context_names_the_task(desk):
    text = desk.agent("codex").begin(f"A previous agent produced the plan below. Do it.\n\n{PLAN}").compact()
    assert text.splitlines()[1].endswith(": Move the export to Parquet") and "[ ] Step 1" in text


def test_a_plan_that_was_rejected_or_replaced_is_not_the_plan(desk):
    agent = desk.agent().was_asked("Plan the move.")
    result(agent, "ExitPlanMode", {"plan": PLAN}, f"{REFUSED}use Avro", failed=True)
    text = agent.compact()
    assert "## Plan" not in text and "ledger reader" not in text and "Latest: use Avro" in text
    approved(approved(agent), "# Avro\n1. Write the schema\n2. Convert")
    result(agent, "ExitPlanMode", {"plan": "# ORC\n1. Try stripes"}, REFUSED, failed=True)
    text = agent.compact()
    assert "Write the schema" in text and "ledger reader" not in text and "stripes" not in text


@pytest.mark.parametrize(
    ("reply", "is_approved"),
    [
        ("Implement the plan.", True),
        ("go ahead", True),
        ("No, use Avro.", False),
        ("Don't implement the plan", False),
    ],
)
def test_codexs_plan_is_the_plan_once_it_is_approved(desk, reply, is_approved):
    agent = proposed(desk.agent("codex").was_asked("Plan the move."))
    assert "NOT yet approved" in section(agent.compact(), "Plan")
    text = agent.was_asked(reply).compact()
    assert ("Approved by the user" in text, "ledger reader" in text) == (is_approved, is_approved)


@pytest.mark.parametrize("sightings", ["hook", "line", "hook and line"])
def test_answers_come_back_with_their_questions(agent, desk, sightings):
    agent.begin("Add the export.")
    given = {"questions": QUESTIONS}
    if agent.client == "claude":
        given = {"questions": [{name: each[name] for name in each if name != "id"} for each in QUESTIONS]}
        tool, response = (
            "AskUserQuestion",
            {"answers": {"Which codec?": "zstd", "Where?": "In the old bucket"}},
        )
    else:
        answers = {"codec": {"answers": ["zstd"]}, "to": {"answers": ["user_note: In the old bucket"]}}
        tool, response = "request_user_input", json.dumps({"answers": answers})
    if "hook" in sightings:
        agent.fire(
            "PostToolUse", tool_name=tool, tool_use_id="call", tool_input=given, tool_response=response
        )
    if "line" in sightings and agent.client == "claude":
        result(agent, tool, given, "User has answered your questions.", response)
    elif "line" in sightings:
        call = {"type": "function_call", "name": tool, "call_id": "call", "arguments": json.dumps(given)}
        output = {"type": "function_call_output", "call_id": "call", "output": response}
        agent.write(*({"type": "response_item", "payload": each} for each in (call, output)))
    assert section(agent.compact(), "Decisions that the user").splitlines()[1:] == [
        '- Which codec? → "zstd" (Smallest files)',
        '- Where? → "In the old bucket"',
    ]
    assert len(desk.archived("answer")) == 2
    assert "Where? → In the old bucket" in service.read_checkpoint(desk.scope, session=agent.id)["decisions"]


def test_the_clients_own_words_are_no_request_and_the_persons_are(desk):
    agent = desk.agent()
    typed = "<command-message>review</command-message>\n<command-name>/review</command-name>"
    agent.write({**agent.line("user", typed), "uuid": "typed"})
    agent.write(
        {**agent.line("user", "You are an expert reviewer. Never skip a file."), "parentUuid": "typed"}
    )
    agent.was_asked("Base directory for this skill: /skills/review\nAlways be thorough.")
    clarify = (
        'The user wants to clarify these questions.\n- "Which codec?"\n  Answer: zstd\n- "Where?"\n  (None)'
    )
    result(
        agent,
        "AskUserQuestion",
        {"questions": [{"question": "Which codec?"}]},
        REFUSED + clarify,
        failed=True,
    )
    result(agent, "ToolSearch", {}, "", beside=["Tool loaded."])
    result(
        agent,
        "Bash",
        {"command": "ls"},
        "a",
        beside=["<system-reminder>Hush.</system-reminder>", "Log it in the audit trail too"],
    )
    text = agent.compact()
    assert desk.archived("request") == ["/review", "Log it in the audit trail too"]
    assert (
        'Which codec? → "zstd"' in text
        and ": Log it in the audit trail too\n" in text.partition("\n\n")[0] + "\n"
    )


def test_the_current_turn_reads_as_a_log(desk):
    agent = desk.agent().was_asked("Find out why the totals are off.").said("Let me look at the orders.")
    agent.called("Read", {"file_path": str(desk.repo / "src/orders.py")})
    agent.called("Bash", {"command": "rm -r data"}, "PreToolUse:Bash hook error: refused", failed=True)
    agent.said("The cause is that `round_half_up` runs before the discount is taken off.")
    agent.called("Grep", {"pattern": "round_half_up"}).was_asked("check refunds too")
    agent.said("Refunds go through `applyCredit` as well. Now I need to move the rounding.").edited(
        "src/util.py"
    )
    text = agent.compact()
    assert 'last said: "Now I need to move the rounding." Since then: edited util.py.' in text
    assert section(text, "The latest work").splitlines()[2:] == [
        "- (read orders.py)",
        "- Agent: The cause is that `round_half_up` runs before the discount is taken off.",
        "- (searched for `round_half_up`)",
        '- User: "check refunds too"',
        "- Agent: Refunds go through `applyCredit` as well. Now I need to move the rounding.",
        "- (edited util.py)",
    ]
    assert "Read: src/orders.py" in text
    assert 'has yet to answer: "Shall I commit?"' in agent.said("It is mended. Shall I commit?").compact()
    assert "nothing has been done about it yet" in agent.was_asked("Yes, and push it.").compact()


def test_a_background_subagents_report_is_its_result(desk):
    agent = desk.agent().was_asked("Review it from all sides.")
    for name in ("security", "speed", "style"):
        launched = f"Async agent launched successfully.\nagentId: a{name} (internal)"
        agent.called("Task", {"description": name, "prompt": "Review."}, launched)
    notice = "<task-id>asecurity</task-id>\n<status>completed</status>\n<result>One hole.</result>"
    agent.was_asked(f"<task-notification>\n{notice}\n</task-notification>")
    agent.called(
        "TaskOutput", {"task_id": "aspeed"}, "<status>completed</status>\n<output>\nToo slow.\n</output>"
    )
    assert section(agent.compact(), "Subagents").splitlines()[1:] == [
        "- security: One hole.",
        "- speed: Too slow.",
        "- style: no result yet",
    ]


def test_a_compaction_by_hand_shows_the_person_one_line(desk):
    told = desk.agent().begin("Add the export.").fire("PreCompact", trigger="manual").plain
    assert len(told.splitlines()) == 1 and "export" not in told


RED = "FAILED tests/test_a.py::test_total - KeyError"
CONFLICT = "CONFLICT (content): Merge conflict in a.py"


@pytest.mark.parametrize(
    ("failed", "output", "later", "still_fails"),
    [
        ("cd src && grep -rn total . | head", "", "", False),
        ("which ruff || command -v ruff", "", "", False),
        ("python -c 'import yaml'", "ModuleNotFoundError: yaml", "", False),
        ("python - <<'EOF'\nimport a; a.test()\nEOF", "Error", "", False),
        ("gh api repos/a/b/pulls/1", "Not Found", "", False),
        ("pytest tests/test_a.py -x", RED, "", True),
        ("pytest tests/test_a.py -x", RED, "uv run pytest -q 2>&1 | tail", False),
        ("pytest tests/test_a.py -x", RED, "make test", False),
        ("pytest tests/test_a.py -x", RED, "pytest tests/test_b.py", True),
        ("pytest", RED, "python -m pytest tests/test_a.py::test_total", False),
        ("pytest", RED, "pytest -k 'tax or refund'", True),
        ("pytest", RED, "git commit -m 'make test pass'", True),
        ("pytest", RED, "ruff check .", True),
        ("go test ./pkg -run TestTotal_Empty", "--- FAIL", 'go test ./... -run "TestTotal_|TestTax"', False),
        ("make fmt && make lint", "a.go:1:2: unused", "make fmt", True),
        ("make fmt && make lint", "a.go:1:2: unused", "golangci-lint run ./...", False),
        ("git fetch && git merge origin/main", CONFLICT, "git status", True),
        ("git fetch && git merge origin/main", CONFLICT, "git add -u && git commit --no-edit", False),
        ("git commit -m x && git push", "! [rejected]", "git pull --rebase && git push -u origin x", False),
    ],
)
def test_which_failures_still_matter(failed, output, later, still_fails):
    state = State("task")
    failures.follow(state, {"command": failed, "text": output, "failed": True, "exit_code": 1})
    failures.follow(state, {"command": later, "failed": False})
    assert bool(state.failing) == still_fails


def test_a_failure_behind_a_pipe_is_told_by_the_line_that_tells(agent):
    output = (
        "ok shop/errors\n" * 100 + "--- FAIL: TestTotal\n    total_test.go:9: got 3\n" + "ok shop/a\n" * 100
    )
    agent.was_asked("Fix the totals.").ran("go test ./... | tail -300", output).ran("rg totl", "", 1)
    failing = section(agent.compact(), "Failed")
    assert failing.splitlines()[1:3] == [
        "- `go test ./... | tail -300` (1 call ago)",
        "  > --- FAIL: TestTotal",
    ]
    assert "totl" not in failing
