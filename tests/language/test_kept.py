"""Which sentences of a prompt are kept, and as what."""

import pytest

from controlplane.language.instructions import kept

BINDING = [
    "Could we not check in the scratch notes?",
    "is it possible to not leave all the testing until the last step?",
    "can we keep the commits separate rather than squashing them?",
    "I don't like the word job for this, call it a run everywhere",
    "the slow suite should only be run when I ask for it",
    "my gitlab handle is shopdev, use it when you assign things",
    "/review don't comment on formatting, only on behaviour",
    "callers should always hand us a validated id",
    "I'd rather have small commits than one big one",
    "next time run the linter too",
    "we use British spelling here",
]
DOUBTFUL = ["can we use `orderID` instead of `oID` in this function", "make sure the header is quoted"]
DONE_WITH = [
    "ok let's keep going",
    "I'd prefer that",
    "no take that out again",
    "Don't forget to add the header.",
    "why does it never finish?",
    "This causes the total to always come out as zero.",
    "Implement the following plan:\n\n# Export\n\n- Always quote the header.",
]


@pytest.mark.parametrize("prompt", BINDING)
def test_a_standing_wish_is_an_instruction(prompt):
    assert kept(prompt) == ([prompt], [])


@pytest.mark.parametrize("prompt", DOUBTFUL)
def test_what_may_bind_is_a_remark(prompt):
    assert kept(prompt) == ([], [prompt])


@pytest.mark.parametrize("prompt", DONE_WITH)
def test_an_order_for_one_moment_is_no_instruction(prompt):
    assert kept(prompt).instructions == []
