"""What a call would destroy outside the snapshot is copied first, or the call is refused."""

import re
from pathlib import Path

from typer.testing import CliRunner

from controlplane.cli.commands import verdicts as cli
from controlplane.core.git import Git
from controlplane.guard.policy import rules
from controlplane.guard.verdict import overrides
from controlplane.store.journal import snapshots as stored
from controlplane.vault.snapshots import hooks, objects
from tests.vault.snapshots.support import git, person, rewind, state

HOME = "mkdir -p ~/lab/raw/empty ~/.cache/pip; echo a > ~/lab/raw/a; ln -s a ~/lab/raw/b; echo rc > ~/.zshrc"
LOSSES = [
    ("", "rm -rf ~/lab"),
    ("", "echo new > ~/.zshrc"),
    ("", "sed -i s/rc/x/ ~/.zshrc; find ~/lab -type f -delete"),
    ("", "mv README.md ~/.zshrc"),
    ("mkdir ../beside; echo x > ../beside/x", "rm -r ../beside"),
    ("head -c 12000000 /dev/zero > data/large.bin", "rm -rf data"),
    ("", "head -c 5 /dev/zero > data/large.bin"),
    ("git init -q inner; cd inner; echo x > x; git add x; git commit -qm x", "rm -rf inner"),
    ("echo '#!/bin/sh' > .git/my-notes", "rm .git/my-notes"),
    ("echo by hand > build/notes.txt", "rm -rf build"),
    ("mkdir ~/venv; echo by hand > ~/venv/notes.txt", "rm -rf ~/venv node_modules"),
]


def test_it_is_copied_and_rewound(agent, scope, user_home):
    def everything():
        beside = state(Path(scope.root).parent, skip=())
        return state(user_home, skip=(".controlplane",)), beside

    person(scope, HOME)
    for setup, command in LOSSES:
        person(scope, setup)
        before = everything()
        agent.does(command)
        after = everything()
        assert after != before
        rewind("--yes")
        assert everything() == before, command
        rewind("--redo", "--yes")
        assert everything() == after, command
        rewind("--yes")


def test_another_worktree_comes_back_as_one(agent, scope):
    person(scope, "git worktree add -q ../side; echo secret > ../side/.env")
    agent.does("git worktree remove --force ../side")
    rewind("--yes")
    assert git(scope, "-C", "../side", "status", "-s", "--ignored") == "!! .env\n"


def test_a_call_that_runs_outside_the_project_is_covered_too(agent, scope, user_home):
    person(scope, HOME)
    agent.say("Tidy up.")
    assert not agent.verdict("rm -r lab", cwd=str(user_home)).decision
    person(scope, "rm -r ~/lab")
    agent.stop()
    rewind("--yes")
    assert (user_home / "lab/raw/a").read_text() == "a\n"


LARGE = "~/film.mov ~/lab/raw/big data/big ~/.cache/pip/big build/big node_modules/big ~/run.log"
LARGE += " ~/run.log.1 ~/nohup.out ~/tmp/big untracked.bin"
REFUSED = ["rm ~/film.mov", "rm -rf ~/lab", "rm -r data", "echo > ~/film.mov", "cp README.md data/big"]
REFUSED += ["mv ~/lab ~/x && rm -r ~/x", "mv ~/lab ~/x && rm ~/x/raw/big", "truncate -s 0 ~/film.mov"]
PASSED = [
    "mv ~/film.mov ~/lab/",
    "mv ~/lab ~/x",
    "echo x >> ~/film.mov",
    "rm -rf ~/.cache/pip",
    "rm ~/run.log",
]
PASSED += ["rm ~/run.log.1 ~/nohup.out", "chmod +x ~/film.mov", "touch ~/film.mov", "gzip ~/film.mov"]
PASSED += ["rm -r ~/tmp", "git stash -u"]
PASSED += ["rm -rf build node_modules", "cp ~/film.mov ~/b.mov && rm ~/film.mov", "git clean -fdX build"]


def test_what_is_too_large_is_refused_unless_nothing_is_lost(agent, scope, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("scratch")
    person(scope, f"{HOME}; mkdir ~/tmp; truncate -s 1G {LARGE} {scratch}/big")
    person(scope, "git worktree add -q ../clean; truncate -s 1G ../clean/build")
    person(scope, "rm ../clean/build; mkdir ../clean/build; truncate -s 1G ../clean/build/big")
    agent.say("Tidy up.")
    agent.run("mkdir ~/mine; truncate -s 1G ~/mine/a ~/made.bin; mkdir ~/moved; mv ~/run.log ~/moved/x")
    agent.run(
        "mv ~/moved/x ~/run.log; mkdir ~/old; mv ~/lab/raw ~/old/; cp -a --sparse=always ~/old/raw ~/lab/"
    )
    for command in [*PASSED, f"rm -r {scratch}", "rm -r ~/mine ~/made.bin", "git worktree remove ../clean"]:
        assert not agent.verdict(command).decision, command
    for command in [*REFUSED, "rm -r ~/old"]:
        assert "no-copy" in agent.verdict(command).reason, command


def test_the_refusal_is_that_of_a_built_in_rule(agent, scope):
    person(scope, "truncate -s 1G ~/film.mov")
    agent.say("Tidy up.")
    reason = agent.verdict("rm ~/film.mov").reason
    assert "film.mov, which is too large to copy first" in reason
    overrides.allow(scope.home, re.search(r"controlplane allow (\w+)", reason)[1])
    assert not agent.verdict("rm ~/film.mov").decision
    assert agent.verdict("rm  ~/film.mov").decision == "deny"
    rules.switch(scope, "no-copy", "off")
    assert not agent.verdict("rm  ~/film.mov").decision


def test_what_is_too_slow_to_copy_is_refused(agent, scope, monkeypatch):
    person(scope, HOME)
    agent.say("Tidy up.")
    monkeypatch.setattr(hooks, "COPYING", 0)
    assert "could not be copied in time" in agent.verdict("rm -r ~/lab").reason
    assert not agent.verdict("rm -r ~/.cache/pip build src/data").decision


def test_in_a_tree_too_large_to_list_the_named_files_count(agent, scope, user_home):
    photos = user_home / "photos"
    (photos / "old").mkdir(parents=True)
    for number in range(5100):
        (photos / f"{number}.jpg").touch()
    person(scope, "cd ~/photos; echo a > a.txt; echo b > old/b.txt; truncate -s 1G old/x.raw")
    for command in ("find ~/photos -name '*.txt' -delete", "rm ~/photos/*.txt"):
        agent.does(command)
        rewind("--yes")
        assert [(photos / name).read_text() for name in ("a.txt", "old/b.txt")] == ["a\n", "b\n"]
    agent.say("Tidy up.")
    for ending in ("-name '*.raw' -delete", "-type f -delete", "-type f -exec truncate -s0 {} +"):
        assert "no-copy" in agent.verdict(f"find ~/photos {ending}").reason, ending
    assert "no-copy" in agent.verdict("rsync -a --delete src/ ~/photos/").reason
    assert "no-copy" in agent.verdict("rsync -a --delete --exclude '*.jpg' src/ ~/photos/").reason
    assert not agent.verdict("rsync -a --delete --exclude '*.jpg' --exclude old src/ ~/photos/").decision
    for command in ("mv ~/photos/* ~/photos/old/", "find ~ -name '*.pyc' -delete", "rm -f ~/photos/*.raw"):
        assert not agent.verdict(command).decision, command


def test_git_is_asked_once_about_many_built_files(agent, scope, monkeypatch):
    person(scope, "cd build; seq 1100 | xargs touch")
    agent.say("Tidy up.")
    verbs, run = [], Git.run
    monkeypatch.setattr(Git, "run", lambda git, *args, **kw: verbs.append(args[0]) or run(git, *args, **kw))
    assert not agent.verdict("rm build/*").decision
    assert verbs.count("check-ignore") < 10


def test_editing_its_own_new_file_waits_for_no_snapshot(agent, scope):
    agent.say("Work.")
    agent.write("src/new.py", "one\n")
    before = stored.find(scope.journal, scope.root)
    agent.write("src/new.py", "two\n")
    assert stored.find(scope.journal, scope.root) == before


def test_a_large_file_moved_over_a_covered_one_is_not_covered(agent, scope):
    person(scope, "truncate -s 1G ~/film.mov")
    agent.say("Tidy up.")
    agent.run("mv ~/film.mov README.md", "mv ~/film.mov README.md")
    assert "no-copy" in agent.verdict("rm README.md").reason


def test_check_foresees_the_refusal_and_stores_nothing(agent, scope):
    person(scope, f"{HOME}; truncate -s 1G ~/film.mov")
    for command, verdict in (("rm ~/film.mov", "no-copy"), ("rm -r ~/lab", "pass")):
        assert verdict in CliRunner().invoke(cli.app, ["check", "--json", command]).output
    assert not objects.packs(scope.home)
