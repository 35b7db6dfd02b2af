"""The server goes back to a backup, by a real dump and restore."""

import psycopg
import pytest

from controlplane.admin import doctor
from controlplane.core import faults
from controlplane.guard.policy.rules import listing
from controlplane.store.journal import delivered
from tests.support.backups import Backup


@pytest.fixture
def back_up(team, team_server, programs, tmp_path):
    database = team.owner.column("SELECT current_database()")[0]
    return lambda: Backup(programs, team_server.url(database), tmp_path / "backup.dump")


def stopped(person, name):
    person.sync()
    return person.agent().edit(name).stopped


def said(person):
    return " ".join(fault.message for fault in faults.current(person.state))


def test_newer_rules_hold_until_an_admin_brings_them_back(team, back_up):
    owner, ann, away = team.owner, team.add("ann"), team.add("away")
    owner.cli("protect", "docs/")
    away.sync()
    backup = back_up()
    owner.cli("protect", "data/", "--lock")
    owner.cli("unprotect", "docs/")
    ann.sync()
    backup.restore()

    found = " ".join(each.detail for each in doctor.examine(ann.state, str(ann.repo)) if not each.ok)
    assert "was restored from a backup. This machine goes on enforcing" in found
    assert stopped(ann, "data/raw/a.csv") and not stopped(ann, "docs/guide.md")
    assert "policy recover" in ann.agent().start().notice
    assert "restored" not in ann.agent().start().notice
    assert not stopped(away, "data/raw/a.csv") and "This machine lacks" in said(away)

    owner.cli("protect", "src/app.py")  # a later change hides nothing, and is in force
    assert stopped(ann, "data/raw/a.csv") and stopped(ann, "src/app.py")
    assert "Only" in ann.refused("policy", "recover", "--yes")
    assert "Only" in ann.refused("policy", "recover", "--discard", "--yes")
    assert "+ data/ (read-only, locked)" in owner.refused("policy", "recover")
    owner.cli("policy", "recover", "--yes")
    for person in (owner, ann, away):
        assert stopped(person, "data/raw/a.csv") and stopped(person, "src/app.py")
        assert "newer rules" not in said(person)
    assert "No machine" in owner.cli("policy", "recover")
    owner.cli("unprotect", "data/")
    assert not stopped(ann, "data/raw/a.csv")


def test_a_rule_that_is_tightened_after_a_restore_is_not_loosened_by_the_lost_one(team, back_up):
    owner = team.owner
    owner.cli("protect", "docs/", "--mode", "no-delete")
    owner.cli("policy", "builtin", "drop-table", "off")
    backup = back_up()
    owner.cli("protect", "data/", "--mode", "no-access")
    backup.restore()
    owner.cli("protect", "docs/", "--mode", "read-only")
    owner.cli("protect", "data/", "--lock")
    owner.cli("policy", "builtin", "drop-table", "on")
    for _ in ("undecided", "decided"):
        rules = {each["pattern"]: (each["mode"], each["state"]) for each in listing(owner.state, owner.scope)}
        assert rules["docs/"] == ("read-only", "on") and rules["data/"] == ("no-access", "locked")
        assert rules["drop-table"] == ("", "on")
        owner.cli("policy", "recover", "--yes")


def test_an_admin_may_keep_the_backups_rules_but_not_unseen_ones(team, back_up):
    owner, early, late = team.owner, team.add("early"), team.add("late", "admin")
    backup = back_up()
    owner.cli("protect", "docs/")
    early.sync()
    owner.cli("protect", "src/")
    late.cli("protect", "data/")  # which the owner's machine never sees
    backup.restore()
    shown = owner.cli("policy", "recover", "--discard", "--yes")
    assert "+ src/" in shown and "data/" not in shown
    assert not stopped(owner, "docs/guide.md") and not stopped(early, "docs/guide.md")
    assert stopped(late, "data/raw/a.csv")
    assert "late's machine" in owner.cli("policy", "recover", "--yes")
    assert stopped(early, "data/raw/a.csv")


def test_a_member_cannot_settle_or_spoil_the_decision(team):
    ann = team.add("ann")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        ann.sql("INSERT INTO policy_revisions (project_id, settles) VALUES (%s, now())", (ann.project,))
    ann.sql(
        "INSERT INTO lost_policies (project_id, at, policy) VALUES (%s, '2999-01-01', '7')", (ann.project,)
    )
    assert ann.sql("DELETE FROM lost_policies") == 0
    team.owner.cli("policy", "recover", "--yes")
    assert ann.column("SELECT max(settles) <= now() FROM policy_revisions") == [True]
    assert ann.sql("SELECT 1 FROM lost_policies") == []


@pytest.mark.parametrize("goes_on", [False, True])
def test_what_a_machine_still_holds_is_delivered_again(team, back_up, goes_on):
    ann = team.add("ann")
    agent, secret = ann.agent().turn("Before the backup"), ann.agent()
    ann.sync()
    backup = back_up()
    agent.turn("After the backup, with the quokka").shell("rm -rf .git")
    secret.turn("Never to be seen again")
    ann.cli("remember", "Prices are kept as integer cents.")
    ann.cli("remember", "The wombat guards the warehouse.")
    ann.sync()
    ann.cli("memory", "forget", ann.json("search", "wombat")[0]["id"])
    ann.cli("purge", "--text", "quokka", "--yes")
    ann.cli("purge", "--session", secret.id, "--yes")
    tables = ("events", "tasks", "task_checkpoints", "sessions", "memories")
    before = [ann.column(f"SELECT id FROM {table} ORDER BY 1") for table in tables]
    backup.restore()
    if goes_on:
        ann.agent().shell("rm -rf .git")
    ann.sync()
    assert [ann.column(f"SELECT id FROM {table} ORDER BY 1") for table in tables] == before
    assert len(ann.json("log", "--kind", "refused")) == 1 + goes_on
    assert not any(word in ann.database_text() for word in ("quokka", "Never to be", "wombat"))
    assert "was restored, or is older than this machine" in said(ann)
    assert "no longer holds" not in said(ann)


def test_a_machine_says_when_it_no_longer_holds_everything(team, back_up, monkeypatch):
    backup, owner = back_up(), team.owner
    owner.agent().turn("After the backup")
    owner.sync()
    monkeypatch.setattr(delivered, "KEPT_DAYS", 0)
    delivered.prune(owner.scope.journal)
    backup.restore()
    owner.sync()
    assert "0 rows again and no longer holds the rest" in said(owner)


def test_a_lost_journal_is_no_restore(team):
    owner = team.owner
    owner.agent().turn("First")
    owner.sync()
    for file in owner.state.path.glob("journal.db*"):
        file.unlink()
    owner.agent().turn("Second")
    owner.sync()
    assert said(owner) == ""


def test_a_purged_reason_does_not_come_back_with_its_rule(team, back_up):
    owner, backup = team.owner, back_up()
    owner.cli("protect", "data/", "--reason", "for the Quokka deal")
    backup.restore()
    owner.sync()
    owner.cli("purge", "--text", "quokka", "--yes")
    assert "Quokka" not in owner.database_text()
    owner.cli("policy", "recover", "--yes")
    assert owner.column("SELECT reason FROM sacred_paths") == ["for the [purged] deal"]
