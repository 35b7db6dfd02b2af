"""Which passages are shown, and when hits are called weak."""

from types import SimpleNamespace

import pytest

from controlplane.memory.answers import Candidate, chosen
from controlplane.memory.passages import excerpt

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


def test_a_second_passage_is_shown_even_if_it_has_no_word_that_the_best_lacks():
    parts = [
        "The billing worker needs a base image.",
        "Lunch is at noon.",
        "The image is Debian, since the wheels need glibc.",
        "Nothing else changed.",
    ]
    [hit] = chosen(QUESTION, [Candidate(1, "plan", "", parts, 0.9, 0.8, 0)], {}, None)
    assert excerpt(hit.texts, hit.telling) == f"{parts[0]}\n…\n{parts[2]}…"


def test_a_hit_has_room_for_two_long_passages_or_more_short_ones():
    a, b, c, d = "a" * 500, "b" * 500, "c" * 500, "d" * 100
    assert excerpt([a, b, c, d], [2, 1, 0, 3]) == f"…{b}\n{c}\n{d}"


def test_the_marks_between_passages_count_towards_a_hits_length():
    assert 1150 < len(excerpt(["a" * 20] * 200, range(1, 199, 2))) <= 1200
