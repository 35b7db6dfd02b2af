"""What all notes share does not make one of them near."""

import numpy
import pytest

from controlplane.memory.closeness import Closeness


def unit(*rows):
    matrix = numpy.array(rows, numpy.float32)
    return matrix / numpy.maximum(numpy.linalg.norm(matrix, axis=1, keepdims=True), 1e-9)


def test_a_lone_note_keeps_its_cosine_and_one_without_a_vector_has_none():
    assert Closeness(unit([3, 4], [0, 0])).to(unit([1, 0])[0]) == pytest.approx([0.6, 0])


def test_the_everyday_subject_counts_for_less_than_a_rare_one():
    everyday = numpy.eye(12)[0] + numpy.eye(12)[2:11]
    notes = unit(*everyday, numpy.eye(12)[1] + numpy.eye(12)[11])
    on_everyday, on_rare = unit(*numpy.eye(12)[:2])
    assert notes[0] @ on_everyday == pytest.approx(notes[-1] @ on_rare)
    assert max(Closeness(notes).to(on_everyday)) < 0.4 < 0.7 < Closeness(notes).to(on_rare)[-1]
