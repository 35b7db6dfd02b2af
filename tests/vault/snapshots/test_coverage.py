"""What snapshots leave out, how they stay small, and what they say when they cannot be taken."""

import shutil

from controlplane.core import faults
from controlplane.core.tasks import Mode
from controlplane.guard.policy import rules
from controlplane.store.journal import snapshots as stored
from controlplane.vault import ageing
from controlplane.vault.snapshots import coverage, jobs, objects, selection, stat_index
from tests.vault.snapshots.support import person, points, read, rewind, settings, state


def holds(scope, text):
    return objects.id_of(text.encode()) in objects.held(scope.home)


def test_status_names_what_is_left_out(agent, scope, monkeypatch):
    monkeypatch.setattr(selection, "IGNORED_FILES", 20)
    person(
        scope,
        "truncate -s 11M data/large; mkdir data/many; touch data/many/{1..30}; git worktree add -q side",
    )
    agent.turn("echo x >> data/large; echo x > src/app.py")
    left = {each["path"] for each in coverage.report(scope)["not_covered"]}
    assert left == {"build/", "node_modules/", "src/__pycache__/", "data/large", "data/many/", "side/"}
    assert "data/large  (no copy: larger than" in rewind("--yes")
    assert "users" in read(scope, "src/app.py")


def test_a_file_past_the_limit_is_told_once(agent):
    notices = []
    for name in ("one", "two"):
        agent.say("Make a file.")
        agent.run(f"truncate -s 60M {name}")
        notices.append(agent.stop().notice)
    assert ["too large for snapshots" in each for each in notices] == [True, False]


def test_a_no_access_file_has_no_copy_even_if_the_rule_comes_later(agent, scope):
    secret = read(scope, ".env")
    agent.turn("echo changed > .env")
    assert holds(scope, secret)
    rules.protect(scope, "/.env", mode=Mode.NO_ACCESS)
    agent.turn("echo x > src/app.py")
    jobs.collect(scope)
    assert not holds(scope, secret) and not holds(scope, "changed\n")


def test_a_full_store_is_told_once_and_breaks_nothing(agent, scope):
    agent.turn("echo x > src/app.py")
    settings(scope, "snapshot_total_mb = 0.001")
    agent.turn("echo y > src/util.py")
    assert [each.key for each in faults.take_untold(scope.home)] == ["snapshot-full"]
    agent.turn("echo z > Makefile")
    assert faults.take_untold(scope.home) == []
    rewind(points()[-1]["id"], "--yes")
    assert "users" in read(scope, "src/app.py") and "OUT" in read(scope, "Makefile")


def test_old_turns_go_with_their_content_and_the_rest_is_packed(agent, scope, monkeypatch):
    agent.turn("echo first > src/app.py")
    agent.turn("echo second > src/app.py")
    monkeypatch.setattr(jobs, "MAX_PACKS", 1)
    jobs.tidy(scope)
    assert len(objects.packs(scope.home)) == 1 and holds(scope, "first\n")
    with monkeypatch.context() as patch:
        patch.setattr(ageing, "cutoff", lambda *_: stored.find(scope.journal, scope.root).at)
        jobs.collect(scope)
    assert points() == [] and not holds(scope, "first\n")
    agent.turn("rm src/app.py")
    rewind("--yes")
    assert read(scope, "src/app.py") == "second\n"


def test_a_deleted_store_is_filled_again(agent, scope):
    agent.turn("true")
    shutil.rmtree(objects.folder(scope.home))
    jobs.collect(scope)
    agent.turn("rm src/app.py")
    rewind("--yes")
    assert "users" in read(scope, "src/app.py")


def test_git_watches_the_files_of_a_large_tree(agent, scope, monkeypatch):
    monkeypatch.setattr(stat_index, "MIN_FILES", 0)
    monkeypatch.setattr(stat_index, "SETTLED_SECONDS", 1.1)
    person(scope, "touch empty $'odd\\n\\xe9'; sleep 1.2")
    agent.turn("true")
    jobs.tidy(scope)
    tree = stored.find(scope.journal, scope.root)
    assert stored.watched_files(scope.journal, tree.id) == 0
    assert stat_index.stirred(scope.home, scope.journal, tree) == []
    before = state(scope.root)
    agent.turn(
        "chmod 640 Makefile; echo x >> empty; echo y >> odd*; rm -r docs; ln -sf README.md current.csv"
    )
    rewind("--yes")
    assert state(scope.root) == before
