from dataclasses import replace

import pytest

from controlplane.core.errors import ControlplaneError
from controlplane.core.events import Event, Kind
from controlplane.core.hooks import FileUse, Hook, Moment, ToolCall
from controlplane.core.tasks import TaskContext
from controlplane.memory import contradictions, hooks, note_cache, pins, review, service
from controlplane.memory.extraction import job
from tests.support.memories import add_turn, fire, prompt, sql, texts

REFUNDS = "Refunds above 500 euros need a manager's approval."
RAISED = "Refunds above 900 euros need a manager's approval."
ASKED = "Add approval for large refunds"


@pytest.mark.parametrize(
    ("first", "second", "opposed"),
    [
        (REFUNDS, RAISED, True),
        ("Use npm.", "No, use pnpm here, not npm.", True),
        ("Deploy on Tuesdays.", "We deploy on Thursdays, since support is staffed then.", True),
        ("Mock the database in unit tests.", "Never mock the database in unit tests.", True),
        ("Use Redis for the session cache.", "The session cache uses Memcached.", True),
        ("Staging listens on port 8443.", "Staging listens on port 9443 now.", True),
        ("Timestamps are stored in UTC.", "Timestamps are stored in local time.", True),
        ("Refunds in region 1 need approval.", "Refunds in region 2 need approval.", False),
        ("Use tabs in Go files.", "Use spaces in Python files.", False),
        ("Use pnpm for the frontend.", "Use pnpm for the backend.", False),
        ("Never deploy on Fridays.", "Never deploy on Mondays.", False),
        ("Never deploy on Fridays.", "Deploy on Mondays.", False),
        ("Never push without running the tests.", "Run the tests before you push.", False),
        ("The API is versioned.", "The API is rate limited.", False),
        ("Don't use npm.", "Use pnpm, not npm.", False),
        (REFUNDS, REFUNDS, False),
    ],
)
def test_what_contradicts(first, second, opposed):
    assert contradictions.opposed(first, second) is contradictions.opposed(second, first) is opposed


def test_of_two_that_contradict_only_one_is_given(scope):
    old = service.remember(scope, REFUNDS)
    claimed = service.remember(scope, RAISED, origin="agent")
    assert [each["id"] for each in claimed["contradicts"]] == [old["id"]]
    _, line = prompt(scope, ASKED).splitlines()
    assert REFUNDS in line and f"overrules {claimed['id'][:8]}" in line
    [waiting] = review.waiting(scope)
    assert waiting["contradicts"][0]["text"] == REFUNDS
    review.replace(scope, claimed["id"])
    assert texts(scope) == [RAISED] and review.waiting(scope) == []


def test_every_window_starts_with_the_pins(colleague):
    ann, bo = colleague("ann"), colleague("bo")
    saved = review.pin(ann, service.remember(ann, REFUNDS, origin="agent")["id"])
    assert saved["pinned"] and saved["confirmed"]
    note_cache.refresh(bo)
    assert REFUNDS in fire(bo, Moment.START, cause="startup")
    assert prompt(bo, ASKED) == fire(bo, Moment.START, cause="compact") == ""
    assert REFUNDS in fire(bo, Moment.AFTER_TOOL)
    assert REFUNDS in fire(bo, Moment.SUBAGENT_START, agent="helper")
    newer = service.supersede(bo, saved["id"], RAISED)
    assert texts(ann, pinned=True) == [RAISED]
    review.unpin(ann, newer["id"])
    note_cache.refresh(bo)
    assert fire(bo, Moment.START, "s2") == ""


def test_of_two_pins_that_contradict_the_newer_is_given(scope):
    for text in (REFUNDS, RAISED):
        review.pin(scope, service.remember(scope, text)["id"])
    _, line = fire(scope, Moment.START).splitlines()
    assert RAISED in line


def test_pins_are_few_and_a_persons(scope):
    saved = service.remember(scope, "long " * pins.MOST * 30)
    with pytest.raises(ControlplaneError, match="room for"):
        review.pin(scope, saved["id"])
    for deed in (review.pin, review.unpin, review.replace):
        with pytest.raises(ControlplaneError, match="Only a person"):
            deed(scope, saved["id"], origin="agent")
    with pytest.raises(ControlplaneError, match="Only a person"):
        review.waiting(scope, origin="agent")


def test_the_person_sees_what_was_recalled_and_can_silence_it_for_themselves(colleague):
    ann, bo = colleague("ann"), colleague("bo", "reader")
    short = service.remember(ann, REFUNDS)["id"][:8]
    hook = Hook("claude", "", Moment.PROMPT, "s0", bo.root, events=(Event(Kind.REQUEST, text=ASKED),))
    assert hooks.respond(replace(bo, in_worker=True), hook, TaskContext(), ()).notice == (
        f'controlplane recalled {short} "{REFUNDS}". No help? `controlplane memory useless {short}`'
    )
    review.useless(bo, short)
    assert prompt(bo, ASKED) == ""
    assert "useless to 1" in prompt(ann, ASKED)
    review.useless(bo, short, undo=True)
    assert REFUNDS in prompt(bo, ASKED)


def test_a_note_about_a_file_comes_when_it_is_first_opened(scope, tmp_path):
    for name in ("ledger.py", "other.py"):
        with open(f"{scope.root}/{name}", "w"):
            pass
    service.remember(scope, "Totals are rounded once, in ledger.py.")
    read = ToolCall("1", "Read", files=(FileUse("read", f"{scope.root}/ledger.py"),))
    ways = [{"call": read}, {"writes": ["ledger.py"]}, {"commands": [("sed", "-n", "1,9p", "ledger.py")]}]
    for session, way in enumerate(ways):
        assert "rounded once" in fire(scope, Moment.AFTER_TOOL, f"s{session}", **way)
        assert "rounded once" not in fire(scope, Moment.AFTER_TOOL, f"s{session}", **way)
    assert fire(scope, Moment.BEFORE_TOOL, "s9", call=read) == ""
    assert fire(scope, Moment.AFTER_TOOL, "s9", commands=[("cat", "other.py"), ("ls", "ledger.py")]) == ""


def test_the_correction_of_a_private_note_is_private(colleague):
    ann, bo = colleague("ann"), colleague("bo")
    add_turn(ann, "From now on write commit subjects in the imperative.", "request")
    job.from_past(ann, {"s1": "claude"})
    [extracted] = review.waiting(ann)
    review.useless(ann, extracted["id"])
    corrected = service.supersede(ann, extracted["id"], "Commit subjects are imperative.")
    assert corrected["private"] and texts(bo) == [] == sql(bo, "SELECT * FROM memory_marks")
    service.confirm(ann, review.waiting(ann)[0]["id"])
    assert texts(bo) == ["Commit subjects are imperative."]
