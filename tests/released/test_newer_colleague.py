"""What a newer version stored is kept, reported once, and costs nothing else."""

import re
from dataclasses import make_dataclass
from pathlib import Path

import pytest

import controlplane
from controlplane.continuity import tasks, terms
from controlplane.continuity.state import State
from controlplane.core import faults
from controlplane.core.tasks import task_rules
from controlplane.guard.policy import compiled, differences, rules
from controlplane.guard.policy.model import PERSONAL, PathRule, Policy
from controlplane.guard.policy.refreshing import refresh
from controlplane.store.journal import outbox
from controlplane.store.journal.tasks import Task
from controlplane.store.postgres.writers import WRITERS
from controlplane.worker import delivery

NEWER_SCHEMA = """
    ALTER TABLE sacred_paths DROP CONSTRAINT sacred_paths_mode_check, ADD until text;
    ALTER TABLE command_rules ADD until text;
    ALTER TABLE builtin_rules DROP CONSTRAINT builtin_rules_state_check;
    UPDATE sacred_paths SET mode = 'by-moonlight' WHERE pattern = '/b';
    UPDATE sacred_paths SET until = 'May' WHERE pattern = '/c';
    UPDATE command_rules SET until = 'June';
    INSERT INTO builtin_rules SELECT id, 'time-travel', 'off' FROM projects;
    INSERT INTO builtin_rules SELECT id, 'force-push', 'drowsy' FROM projects;
"""
OLD_RULE = {"pattern": "/src", "mode": "read-only", "words": "Leave src.", "outside": False, "until": "May"}
NEW_RULE = {"pattern": "/docs", "mode": "by-moonlight", "words": "Only at night.", "outside": False}


def told(home):
    return " ".join(fault.message for fault in faults.take_untold(home))


def test_a_projects_policy(scope):
    for pattern in ("/a", "/b", "/c"):
        rules.protect_stored(scope, pattern, "", None, False, None)
    rules.forbid(scope, "make deploy")
    with scope.postgres() as db:
        db.execute(NEWER_SCHEMA)

    policy = refresh(scope)
    assert [rule.pattern for rule in compiled.load(scope.home, scope.project.id).paths] == ["/a", "/c"]
    assert policy.state("force-push") == "on"
    assert compiled.holds(scope.home, scope.project.id, policy)
    message = told(scope.home)
    for part in ("/b (mode by-moonlight)", "`until` of the rule on /c", "time-travel", "drowsy"):
        assert part in message
    assert not differences.difference(policy, policy._replace(newer=""))

    wanted = Policy((PathRule("/c", reason="why"), PathRule("/d")), policy.commands)
    rules.replace(scope, policy, wanted)
    rules.switch(scope, "drop-table", "off")
    with scope.postgres() as db:
        paths = db.execute("SELECT pattern, mode, until FROM sacred_paths ORDER BY position").fetchall()
        assert db.execute("SELECT until FROM command_rules").fetchall() == [{"until": "June"}]
        switches = {row["name"]: row["state"] for row in db.execute("SELECT * FROM builtin_rules")}
    assert [tuple(row.values()) for row in paths] == [
        ("/b", "by-moonlight", None),
        ("/c", "read-only", "May"),
        ("/d", "read-only", None),
    ]
    assert switches == {"time-travel": "off", "force-push": "drowsy", "drop-table": "off"}
    assert not told(scope.home)


def test_a_personal_policy(home):
    stored = Policy((PathRule("*.a"), PathRule("*.b"), PathRule("!x.b"))).to_json() | {"curfews": [{"at": 9}]}
    stored["paths"][0]["until"], stored["paths"][1]["mode"] = "May", "by-moonlight"
    compiled.save(home, PERSONAL, Policy.from_json(stored))
    assert "`curfews`" in told(home)
    rules.protect(home, "*.c")
    after = compiled.load(home, PERSONAL).to_json()
    assert (after["paths"][:3], after["curfews"]) == (stored["paths"], stored["curfews"])
    assert not told(home)


def test_a_tasks_rules(repo):
    assert [rule.pattern for rule in task_rules([NEW_RULE, OLD_RULE])] == ["/src"]
    request = {"text": "Never edit data/."}
    after, _ = terms._after(request, [NEW_RULE, OLD_RULE], terms.Speaker(str(repo), "dev"), False)
    assert [rule["pattern"] for rule in after] == ["/docs", "/src", "/data"]
    assert terms.without(after, ["/data"]) == [NEW_RULE, OLD_RULE]


def test_a_tasks_state_keeps_a_field_and_keeps_it_private():
    state = State.load(vars(State.load({"task": "t", "mood": "calm"}).copy()))
    public, private = state.parts()
    assert private["mood"] == "calm"
    assert "mood" not in public
    assert State.load(public | private) == state
    upgraded = make_dataclass("Upgraded", [("mood", str, "")], bases=(State,)).load(vars(state))
    assert (upgraded.mood, upgraded.newer) == ("calm", {})
    assert upgraded.parts() == (public, private)


@pytest.mark.parametrize(
    ("state", "stored", "named"), [({"mood": "calm"}, [], "`mood`"), ({}, [NEW_RULE], "docs (by-moonlight)")]
)
def test_a_newer_task_is_reported_once(scope, state, stored, named):
    for number in range(2):
        name = f"00000000-0000-0000-0000-00000000000{number}"
        task = Task(name, "Work", scope.project.member, "dev", 1, 1, 1, rules=stored)
        checkpoint = dict.fromkeys(("session", "client", "branch", "commit", "given"), "")
        checkpoint |= {"id": name, "task": name, "trigger": "manual", "compactions": 0, "at": 1}
        outbox.send(scope.journal, scope.project.id, "tasks.task", [vars(task)])
        checkpoint |= {"state": {"task": name}, "details": state}
        outbox.send(scope.journal, scope.project.id, "checkpoints.checkpoint", [checkpoint])
        delivery.deliver_all(scope)
        tasks.sync(scope)
        assert (named in told(scope.home)) == (number == 0)


def test_a_row_of_an_unknown_kind_is_kept(scope):
    outbox.send(scope.journal, scope.project.id, "moods.add", [{}])
    delivery.deliver_all(scope)
    assert "moods.add" in outbox.rejected(scope.journal, scope.project.id)[0]


def test_every_kind_that_is_sent_has_a_writer():
    source = "".join(path.read_text() for path in Path(controlplane.__file__).parent.rglob("*.py"))
    sent = set(re.findall(r'outbox\.send\w*\(\s*[\w.]+,\s*[\w.]+,\s*"([^"]+)"', source))
    assert sent
    assert sent <= set(WRITERS)
