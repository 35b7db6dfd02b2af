"""Which rules a session takes from another, when it returns to their task."""

from controlplane.continuity import terms
from controlplane.continuity.state import State


def ruled(*patterns, words="Leave it."):
    rules = [{"pattern": each, "mode": "read-only", "words": words, "outside": False} for each in patterns]
    return State("task", rules=rules)


def after_return(state, other):
    terms.take_unheard(state, other)
    return [rule["pattern"] for rule in state.rules]


def test_an_exception_of_the_other_session_opens_no_rule_of_this_one():
    other = ruled("/tests", "!/tests/a.py", "/docs")
    assert after_return(ruled("/tests"), other) == ["/tests", "/docs"]
    assert after_return(ruled("/tests/a.py"), other) == ["/tests", "!/tests/a.py", "/tests/a.py", "/docs"]


def test_a_lifted_rule_stays_lifted_though_its_words_are_no_instruction():
    state = ruled("/tests")
    terms.set_rules(state, [])
    assert after_return(state, ruled("/tests")) == []
    assert after_return(state, ruled("/tests", words="Hands off, again.")) == ["/tests"]


def test_a_rule_made_there_of_words_that_were_said_here_is_taken():
    state = State("task", instructions=[{"text": "Leave it.", "by": "dev", "typed": True, "lifted": []}])
    assert after_return(state, ruled("/tests")) == ["/tests"]
