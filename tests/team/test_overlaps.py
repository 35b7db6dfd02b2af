"""Two members change one file on two branches."""

import subprocess

import pytest

from controlplane.store.journal import outbox


def work_on(person, branch, request):
    subprocess.run(["git", "-C", person.repo, "switch", "-q", "-C", branch], check=True)
    return person.agent().turn(request)


def end(agent):
    agent.fire("SessionEnd", reason="other")
    agent.user.sync()


def test_an_overlap_outlasts_the_session_and_both_sides_hear_of_it(team):
    ann, bo = team.owner, team.add("bo")
    first = work_on(ann, "totals", "Round the totals")
    end(first)
    bo.sync()
    subprocess.run(["git", "-C", bo.repo, "switch", "-q", "-c", "tax"], check=True)
    second = bo.agent()
    second.prompt("Add the sales tax")
    told = second.edit("src/util.py").context
    assert "- src/util.py: owner's claude session on branch totals" in told
    assert '"Round the totals"' in told and "not yet merged" in told
    assert not second.edit("src/util.py").context and "util.py" not in second.prompt("Go on").context
    second.stop()
    end(second)
    ann.sync()
    assert "- src/util.py: bo's claude session on branch tax" in first.start("resume").context
    assert "util.py" not in first.prompt("Go on").context
    assert "src/util.py: bo's claude session on branch tax" in ann.cli("task", "show", "totals")
    assert [each["branch"] for each in bo.json("task", "show", "sales tax")["overlaps"]] == ["totals"]

    ann.cli("task", "done", "totals")
    ann.sync()
    bo.sync()
    assert bo.json("task", "show", "sales tax")["overlaps"] == []
    assert not bo.agent().edit("src/util.py").context


def test_the_first_hears_in_the_middle_of_its_turn(team):
    first = work_on(team.owner, "totals", "Round the totals")
    team.owner.agent().edit("src/util.py")
    told = first.after("Bash", {"command": "ls"}, "call").context
    assert "another live session has changed what you have changed too" in told


@pytest.mark.parametrize("branch", ["main", "tax"])
def test_ended_work_on_the_default_branch_or_ones_own_is_no_overlap(team, branch):
    end(work_on(team.owner, branch, "Round the totals"))
    subprocess.run(["git", "-C", team.owner.repo, "switch", "-q", "-C", "tax"], check=True)
    assert not team.owner.agent().edit("src/util.py").context


def test_nothing_late_gives_an_ended_session_its_claim_back(team):
    ann, live = team.owner, "SELECT path FROM file_claims WHERE expires_at > now()"
    agent = ann.agent().turn("Round the totals")
    claims = [
        each.row for each in outbox.waiting(ann.scope.journal, ann.project, 99) if "claims" in each.kind
    ]
    end(agent)
    agent.after(*agent.edit_call("src/app.py"), "late")
    outbox.send(ann.scope.journal, ann.project, "file_claims.save", claims)
    ann.sync()
    assert claims and ann.column(live) == []
    agent.start("resume")
    agent.edit("src/util.py")
    ann.sync()
    assert ann.column(live) == ["src/util.py"]
