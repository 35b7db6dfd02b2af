"""When hits are called weak, given what the reranker says of them."""

from types import SimpleNamespace

import pytest

from controlplane.memory.answers import Candidate, chosen

QUESTION = "which base image did the team pick for the billing worker?"


@pytest.mark.parametrize(
    ("query", "odds", "origin", "weak"),
    [
        (QUESTION, [-6, -3], "", True),
        (QUESTION, [-6, 1], "", False),
        (QUESTION, [-6, -3], "person", False),  # a memory that says it in other words
        (QUESTION, [-6, -3], "extracted", True),
        (QUESTION, [], "", False),
        ("billing image", [-6, -3], "", False),
    ],
)
def test_hits_that_only_share_a_questions_words_are_kept_but_weak(query, odds, origin, weak):
    candidates = [
        Candidate(1, "message", "", ["The team moved the billing worker to a new base branch."], 0.9, 0.8, 0),
        Candidate(2, "note", origin, ["Invoices show an image that billing picks."], 0.5, 0.7, 0.5),
    ]
    models = SimpleNamespace(reranker=SimpleNamespace(judge=lambda *_: odds))
    assert [(hit.n, hit.weak) for hit in chosen(query, candidates, {}, models)] == [(1, weak), (2, weak)]
