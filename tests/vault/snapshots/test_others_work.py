"""A rewind that asks nobody takes away nothing but the turn's own work."""

import os
from pathlib import Path

from controlplane.store.journal import turns
from controlplane.vault.snapshots import jobs, versions
from tests.vault.snapshots.support import Agent, person, points, read, rewind, settings, state


def test_a_file_goes_back_as_far_as_the_persons_version(agent, scope):
    agent.turn("echo agent > README.md")
    person(scope, "echo mine > README.md")
    agent.turn("rm README.md")
    assert "README.md  (work of yours" in rewind(points()[1]["id"], "--yes")
    assert read(scope, "README.md") == "mine\n"


def test_another_sessions_version_stays(agent, scope):
    agent.turn("echo first > README.md; echo first > Makefile")
    Agent(scope, "codex").turn("echo second > README.md")
    rewind(points()[1]["id"], "--yes")
    assert (read(scope, "README.md"), read(scope, "Makefile")[:3]) == ("second\n", "OUT")


def test_what_the_person_mends_after_an_interrupted_turn_stays(agent, scope, user_home, monkeypatch):
    monkeypatch.setattr("controlplane.vault.snapshots.authors.AFTERMATH_SECONDS", 0)
    person(scope, "echo rc > ~/.zshrc")
    agent.say("Work.")
    agent.write("README.md", "agent\n")
    agent.run("echo agent > ~/.zshrc", "echo agent > ~/.zshrc")
    person(scope, "echo mine > README.md; echo mine > ~/.zshrc")
    rewind("--yes")
    assert (read(scope, "README.md"), (user_home / ".zshrc").read_text()) == ("mine\n", "mine\n")


def test_a_redo_leaves_what_was_written_since(agent, scope):
    agent.turn("echo agent > README.md")
    rewind("--yes")
    person(scope, "echo mine > README.md")
    rewind("--redo", "--yes")
    assert read(scope, "README.md") == "mine\n"


def test_a_database_that_was_written_since_stays_whole(agent, scope):
    person(scope, "echo 1 > app.db; : > app.db-wal")
    agent.turn("echo 2 > app.db")
    person(scope, "echo mine > app.db-wal")
    before = state(scope.root)
    rewind("--yes")
    assert state(scope.root) == before


def test_the_only_copy_of_what_was_moved_in_is_not_removed(agent, scope, monkeypatch):
    monkeypatch.setattr(versions, "COARSE_TICK", 0.01)
    person(scope, "mkdir ~/lab; echo only > ~/lab/a; echo old > ~/old")
    has_births = bool(versions.births([scope.root], 60))
    agent.turn("mv ~/lab lab; cp -p ~/old copied; mv README.md renamed")
    rewind("--yes")
    assert {"copied", "renamed"}.isdisjoint(os.listdir(scope.root))
    assert Path(scope.root, "lab/a").exists() == has_births


def test_a_full_store_keeps_what_a_rewind_overwrote(agent, scope, monkeypatch):
    monkeypatch.setattr(jobs, "KEPT_WHEN_FULL", 1)
    monkeypatch.setattr(jobs, "NEARLY_FULL", 0)
    settings(scope, "snapshot_total_mb = 100")
    agent.turn("echo agent > README.md")
    person(scope, "echo mine > README.md")
    rewind("--yes", "--", "README.md")
    for number in range(3):
        agent.turn(f"echo {number} > Makefile")
    jobs.collect(scope)
    assert len(turns.where(scope.journal)) == 3
    rewind("--redo", "--yes")
    assert read(scope, "README.md") == "mine\n"
