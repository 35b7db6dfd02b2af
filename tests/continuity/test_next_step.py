"""What a restore calls the next step, a failure or a wish must still be so at that moment."""

import pytest

from controlplane.continuity import excerpts
from controlplane.continuity.briefing import TASK_RULES
from controlplane.language import instructions
from tests.continuity.test_restore import section
from tests.continuity.test_thread import RED, approved


def next_step(agent):
    return agent.compact().partition("- Next step: ")[2].partition("\n")[0]


def test_a_failure_after_the_agents_last_words_comes_first(agent):
    agent.was_asked("Fix the totals.").said("Now let me run the tests:").ran("pytest -q", RED, 1)
    assert next_step(agent).startswith("Deal with the failure of `pytest -q`")
    agent.edited("src/orders.py")
    assert next_step(agent) == "Run `pytest -q` again: it failed, and orders.py changed since."
    assert "edited since: orders.py" in section(agent.compact(), "Failed")
    agent.said("Item 2: the refunds").edited("src/util.py")
    assert next_step(agent).endswith('last said: "Item 2: the refunds" Since then: edited util.py.')


def test_what_a_subagent_has_done_is_not_the_next_step(desk):
    agent = desk.agent().was_asked("Add a test for the totals.").said("Let me explore the tests.")
    agent.called("Task", {"description": "Find the tests", "prompt": "Look."}, "They are in tests/a.py.")
    assert "Since then: gave a subagent `Find the tests" in next_step(agent)


def test_plan_mode_lasts_until_the_plan_is_approved(desk):
    agent = desk.agent()
    agent.write({**agent.line("user", "Move the export."), "permissionMode": "plan"})
    agent.said("Let me look.").ran("ls", "src")
    assert "plan mode" in next_step(agent)
    assert "plan mode" not in next_step(approved(agent).ran("ls src", "orders.py"))


def test_a_thought_is_told_in_whole_sentences():
    assert excerpts.ending("No helper exists yet.", 400) == "No helper exists yet."
    assert excerpts.ending("No helper exists yet. I will add one.", 34) == "I will add one."


def test_a_step_that_finished_todos_have_passed_is_not_called_undone(desk):
    agent = approved(desk.agent().was_asked("Plan the move."))
    plan = section(agent.planned({"Add the ledger reader": "completed"}).compact(), "Plan")
    assert all(line in plan for line in ("- Step 1", "[x] Step 2", "[ ] Step 3", "no box"))


def test_a_name_comes_with_the_turn_or_the_step_that_it_is_from(desk):
    agent = desk.agent().was_asked("How could we round?").said("So:\n```\nround_half_up(x)\n```")
    text = approved(agent.was_asked("Plan the move.")).compact()
    assert '- Turn 1, "How could we round?": round_half_up' in text
    assert "Step 2: Add the ledger reader — reader.py, read_row_group" in text


@pytest.mark.parametrize(
    "prompt", ["No new dependencies.", "no force-pushing", "Tidy the totals. Use pnpm instead of npm."]
)
def test_a_rule_is_made_by_a_prompt_that_only_the_transcript_has(desk, prompt):
    assert prompt.rpartition(". ")[2] in section(desk.agent().was_asked(prompt).compact(), TASK_RULES)


def test_a_go_tests_complaint_is_found_in_the_middle_of_a_long_log(agent):
    output = "INFO saved\n" * 200 + "    total_test.go:9: got 3, want 4\n" + "INFO saved\n" * 200 + "FAIL"
    agent.was_asked("Fix the totals.").ran("go test ./...", output, 1)
    assert "> total_test.go:9: got 3, want 4" in agent.compact()


@pytest.mark.parametrize(
    "prompt",
    [
        "A set would be faster here and avoid the second loop.",
        "Stale cache\n\nMedium Severity\n\nThis causes the total to always be zero, which should not happen.",
        "how do totals work when only one row should count",
        "now can you explain: rounding only for refunds",
        "I'm wondering if the only caller should own this...",
        "I'd like to add an export to the shop",
        "Instead of lines 3-4:",
    ],
)
def test_what_is_no_wish_is_not_kept(prompt):
    assert instructions.kept(prompt) == ([], [])


@pytest.mark.parametrize(
    ("prompt", "binds"),
    [
        ("I would write it in Go and avoid new dependencies.", True),
        ("Stale cache\n\nLow Severity\n\nFix it, but don't touch src/cache.py.", True),
        ("Could we write a summary of the options but keep it in the repo.", False),
        ("yes, but we don't need to commit", False),
        ("yes, but we don't need to commit the design doc", True),
        ("Also don't give it a number", False),
    ],
)
def test_which_of_their_like_bind(prompt, binds):
    assert bool(instructions.kept(prompt).instructions) == binds
