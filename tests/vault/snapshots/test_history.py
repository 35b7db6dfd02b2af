"""A rewind drops no commit, and brings back those that a turn discarded."""

import pytest

from tests.vault.snapshots.support import git, person, read, rewind, state

SPIKE = "git switch -qc spike; echo spike > spike.txt; git add spike.txt; git commit -qm s; git switch -"
PRUNE = "git reflog expire --expire=now --expire-unreachable=now --all; git gc -q --prune=now"


def standing(scope):
    return (
        git(scope, "for-each-ref") + git(scope, "stash", "list", "--format=%H") + git(scope, "status", "-s")
    )


@pytest.mark.parametrize(
    "hidden",
    ["git branch -D spike; git tag -d v1", "git stash clear", "git stash pop", "git reset --hard HEAD~1"],
)
def test_what_a_turn_discarded_comes_back_and_can_go_again(agent, scope, hidden):
    person(scope, f"{SPIKE}; git tag -a v1 -m v1 spike")
    before, files = standing(scope), state(scope.root)
    agent.turn(hidden)
    after = standing(scope)
    rewind("--yes")
    assert (standing(scope), state(scope.root)) == (before, files)
    rewind("--redo", "--yes")
    assert standing(scope) == after


def test_it_comes_back_after_git_has_pruned_it(agent, scope):
    person(scope, SPIKE)
    before = standing(scope)
    agent.turn("git branch -D spike; git stash clear")
    person(scope, PRUNE)
    rewind("--yes")
    assert standing(scope) == before
    assert git(scope, "show", "spike:spike.txt") == "spike\n"


def test_it_comes_back_if_the_same_call_prunes_it(agent, scope):
    person(scope, f"git stash clear; {SPIKE}")
    agent.does(f"git branch -D spike; {PRUNE}")
    rewind("--yes")
    assert git(scope, "show", "spike:spike.txt") == "spike\n"


def test_a_commit_and_a_switch_stay_and_are_named(agent, scope):
    agent.turn("echo a > src/app.py; git commit -qam one")
    agent.turn("git switch -qc other")
    tips = git(scope, "for-each-ref")
    said = rewind("--yes")
    assert "added 1 commit to branch main" in said
    assert "switched from branch main to branch other" in said
    assert (git(scope, "for-each-ref"), "users" in read(scope, "src/app.py")) == (tips, True)


def test_a_commit_that_was_replaced_gets_a_branch(agent, scope):
    person(scope, "git stash clear")
    old = git(scope, "rev-parse", "HEAD").strip()
    agent.turn("git commit -q --amend -m other")
    new = git(scope, "rev-parse", "HEAD")
    rewind("--yes")
    assert git(scope, "rev-parse", "HEAD", f"rewound/main-{old[:8]}") == f"{new}{old}\n"
