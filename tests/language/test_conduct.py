"""Rules of conduct from chat, and the actions that a prompt asks for."""

import pytest

from controlplane.language import chat

TABLE = "conduct_cases.txt"


def test_the_rules_that_stand(after, short, case):
    expected, prompts = case
    rules = after(*prompts.split(" >> ")).conduct
    assert sorted([short(rule) for rule in rules] or "-") == sorted(expected.split("; "))
    assert all(rule.words in prompts for rule in rules)


@pytest.mark.parametrize(
    ("prompt", "asked", "not_asked"),
    [
        ("Now commit this.", {"commit", "stage"}, {"push"}),
        ("commit this, push and open a draft PR", {"commit", "push", "open-pr"}, {"merge-pr", "force-push"}),
        ("Can we submit a PR?", {"commit", "push", "open-pr"}, set()),
        ("when the tests pass, commit", {"commit"}, set()),
        ("push it to main", {"push", "push main"}, set()),
        ("commit but don't push", {"commit"}, {"push"}),
        ("happy with it, check it in", {"commit"}, {"push"}),
        ("get it on github", {"push"}, set()),
        ("deploy to staging", {"deploy staging"}, {"deploy"}),
        ("publish the package", {"publish"}, {"deploy"}),
        ("ok run `make reset`", {"run make reset"}, set()),
        ("Add a lint script to package.json.", {"edit", "edit package.json"}, {"commit"}),
        ("/commit-push-pr", {"commit", "push", "open-pr"}, set()),
        ("What does package.json do?", set(), {"edit", "edit package.json"}),
        ("make sure it is ready to commit", set(), {"commit"}),
        ("Did you commit it? I'll push tomorrow.", set(), {"commit", "push"}),
        ("The ticket says: publish the package", set(), {"publish"}),
        ("Fix this:\n```\ngit push\n```", set(), {"push"}),
    ],
)
def test_what_a_prompt_asks_for(after, prompt, asked, not_asked):
    found = set(after(prompt).asked)
    assert asked <= found
    assert not found & not_asked


def test_a_request_holds_for_its_turn_only(after):
    assert "commit" not in after("commit this", "Next, add a header row.").asked


@pytest.mark.parametrize(
    ("question", "answer", "commits"),
    [
        ("The tests pass. Shall I commit this?", "yes", True),
        ("Done. Want me to commit and push?", "Sure, go ahead", True),
        ("Shall I commit this?", "no", False),
        ("Shall I commit this?", "ok, first rename the flag", False),
        ("Shall I commit, or keep going?", "yes", False),
        ("I will commit next. Shall I add the header?", "yes", False),
    ],
)
def test_a_yes_asks_for_what_the_agent_offered(after, question, answer, commits):
    assert ("commit" in after(answer, question=question).asked) == commits


def test_the_agents_wording_makes_no_rule(after, repo_template):
    question = "Should I never push to main, and leave tests/ alone?"
    assert after("yes", question=question)[:2] == ((), ())
    assert (
        chat.answered(question, "Don't touch tests/ (Recommended)", chat.Terms(), str(repo_template))
        == chat.Terms()
    )
    assert after("Implement the following plan:\n\n# Plan\n\n## Rules\n- Do not modify tests/.")[:2] == (
        (),
        (),
    )


def test_a_chosen_answer_lifts(after, repo_template):
    standing = after("Don't commit. Don't push.")
    now = chat.answered("Commit the changes now?", "Yes (Recommended)", standing, str(repo_template))
    assert [rule.name for rule in now.conduct] == ["never push"]


@pytest.mark.parametrize("item", ["a, ", "ok, yes, ", "edit, ", "`a b`, "])
def test_a_long_list_is_read_to_its_end(after, item):
    prompt = f"Don't commit {item * (500 // len(item))}x. {item * (500 // len(item))}x. Never deploy."
    assert after(prompt).conduct[-1].name == "never deploy"
