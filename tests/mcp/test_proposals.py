"""An agent proposes a rule, quoting the user."""

import pytest

from controlplane.core.hooks import Moment
from controlplane.guard.adoption import drift, plan, proposals
from controlplane.guard.policy import rules
from tests.mcp import test_tools
from tests.mcp.test_tools import Session

session = test_tools.session

SAID = "Die Datei src/app.py bleibt, wie sie ist."


def test_a_proposal_tightens_its_own_task_in_plain_view(session, scope):
    session.prompt(f"Add an export. {SAID}")
    assert "Enforced" in session.call("propose_rule", quote=SAID, action="edit", targets=["src/app.py"])
    assert f'reading of "{SAID}"' in session.fire(Moment.AFTER_TOOL, path="README.md").notice
    assert (session.edit("src/app.py"), Session(scope).prompt("Tidy up.").edit("src/app.py")) == ("deny", "")
    assert rules.in_force(scope).conduct == () and drift.lines(scope) == []
    assert not session.prompt("You can edit src/app.py now.").edit("src/app.py")


def test_a_proposal_for_the_project_waits_for_a_person(session, scope):
    session.prompt(SAID).call(
        "propose_rule", quote=SAID, action="delete", targets=["src/app.py"], reach="project"
    )
    assert rules.in_force(scope).paths == ()
    assert "proposed 1 rule" in drift.lines(scope)[0]
    plan.carry_out(scope, plan.made(scope, [], proposals.waiting(scope)).new, [])
    assert [rule.label for rule in rules.in_force(scope).paths] == ["src/app.py (no-delete)"]


def test_a_proposal_loosens_nothing(session):
    session.prompt("Only edit src/orders.py.")
    session.call("propose_rule", quote="Only edit src/orders.py", action="edit", excepted=["src/"])
    assert session.edit("src/app.py") == "deny"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"quote": "Never push anything.", "action": "push"}, "Quote the user exactly"),
        ({"quote": "Die", "action": "push"}, "8 to 600"),
        ({"quote": SAID, "action": "dance"}, "No action is called"),
        ({"quote": SAID, "action": "run"}, "needs the command"),
        ({"quote": SAID, "action": "read", "targets": ["!src"]}, "only forbid"),
    ],
)
def test_a_proposal_that_cannot_stand_says_why(session, arguments, message):
    assert message in session.prompt(SAID).refused("propose_rule", **arguments)
