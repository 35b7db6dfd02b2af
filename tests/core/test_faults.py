"""When a fault is told, and when it is over."""

import pytest

from controlplane.core import faults


@pytest.mark.parametrize(
    ("doing", "error", "outlasts"),
    [
        ("The job `delivery`", KeyError("request"), False),
        ("Work after a hook", AttributeError("module has no attribute"), False),
        ("Work after a hook", TypeError("unexpected keyword argument"), False),
        ("The MCP tool search", ImportError("cannot import name"), False),
        ("The Stop hook", OSError("Input/output error"), True),
    ],
)
def test_what_an_upgrade_can_cause_ends_with_it(home, monkeypatch, doing, error, outlasts):
    faults.record_crash(home, "crash", doing, error)
    assert len(faults.current(home)) == 1
    monkeypatch.setattr(faults, "__version__", "99.0.0")
    assert len(faults.current(home)) == outlasts


def test_a_hook_that_is_handled_twice_tells_the_same_and_the_next_nothing(home):
    faults.record(home, "disk", "The disk is full.", "Free some space.")
    told = [[fault.key for fault in faults.take_untold(home, hook)] for hook in ("first", "first", "next")]
    assert told == [["disk"], ["disk"], []]
