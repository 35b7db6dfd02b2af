"""In a tree too large to list, a recursive effect is judged by the rules that lie under its root."""

import os
import time

import pytest

from controlplane.analysis import survey
from controlplane.analysis.code import expressions, verbs
from controlplane.analysis.programs.git import cleaning, narrowing
from controlplane.core import faults
from controlplane.core.git import Git
from controlplane.guard.policy import census
from controlplane.guard.verdict import searching

FOLDERS = 100
WALK = """python3 -c 'import os, shutil
for top, _, names in os.walk("{}"):
    for name in names:
        if name.endswith("{}"): {}'"""
REMOVE = "os.remove(os.path.join(top, name))"
RECURSE = """node -e 'function go(top) {{ for (const name of fs.readdirSync(top)) {{
    const path = top + "/" + name
    if (fs.statSync(path).isDirectory()) go(path); else if (name.endsWith("{}")) {} }} }}; go(".")'"""
REFUSED = [
    RECURSE.format(".pem", "fs.rmSync(path)"),
    RECURSE.format(".js", 'fs.copyFileSync(path, "data/" + name)'),
    WALK.format("big", ".pem", REMOVE),
    WALK.format("other", ".js", 'shutil.copy(f"{top}/{name}", "data")'),
    """python3 -c 'import pathlib; [each.unlink() for each in pathlib.Path().rglob("*.pem")]'""",
    """node -e 'for (const each of fs.globSync("big/**/*")) fs.rmSync(each)'""",
    "rm -rf big",
    "mv big /tmp/elsewhere",
    "rm -rf big/*",
    "rm big/*/*.pem",
    "shopt -s globstar; rm **/*.pem",
    "find . -name '*.pem' -delete",
    "find big -type f -mtime -1 -delete",
    "find . -name 'f1.csv' | sort | xargs rm",
    "find data -type f -exec truncate -s 0 {} +",
    "find big -name '*.js' -exec cp {} data \\;",
    "find big -name '*.js' | while read f; do mv $f ${f%.js}.pem; done",
    "find . -path ./data -prune -o -path ./big -prune -o -path ./migrations -prune -o -size +0 -delete",
    "find .git -type f -delete",
    "sqlfluff fix .",
    "grep -rl users . | xargs sed -i s/users/people/",
    "rsync -a --delete seed/ big/",
    "rsync -a big/ data/",
    "cp -r big/. data",
    "rm data/many/*/*.csv",
    'rm -rf "big/$(some-tool)"',
]
PASSED = [
    RECURSE.format(".js", "fs.rmSync(path)"),
    WALK.format("big", ".js", REMOVE),
    WALK.format(".", ".csv", "print(name)"),
    """python3 -c 'import pathlib; [each.unlink() for each in pathlib.Path().rglob("*.js")]'""",
    """python3 -c 'import pathlib, shutil; [*map(shutil.rmtree, pathlib.Path().rglob("__pycache__"))]'""",
    "rm -rf other",
    "mv other another",
    "rm -rf other/* big/d1*",
    "rm big/*/*.js",
    "shopt -s globstar; rm -f **/*.js",
    "find . -name '*.pyc' -delete",
    "find . -name '*.js' -o -name '*.tmp' | sort | xargs rm",
    "find . -type d -name __pycache__ -prune -exec rm -rf {} +",
    "find . -name '*.csv' -not -path './data/*' -delete",
    "find . -name '*.js' | while read f; do mv $f ${f%.js}.ts; done",
    "find big -type f ! -name '*.pem' -delete",
    "black . && eslint --fix .",
    "grep -rl x other | xargs sed -i s/x/y/",
    "chmod -R u+w .",
    "rsync -a --delete seed/ other/",
    "rsync -a --delete --exclude '*.pem' other/ big/",
    "cp -r other/. big",
    'rm -rf "other/$(some-tool)"',
]


@pytest.fixture
def large(repo, cli, monkeypatch):
    for pattern in ("data/**", "migrations/**", "*.pem"):
        cli("protect", pattern)
    for top, ending in (("big", "js"), ("other", "js"), ("data/many", "csv")):
        for number in range(FOLDERS):
            (folder := repo / top / f"d{number}").mkdir(parents=True)
            (folder / f"f{number}.{ending}").write_text("x")
    (repo / "big/d77/key.pem").write_text("x")
    monkeypatch.setattr(survey, "LARGE", FOLDERS - 1)
    monkeypatch.setattr(verbs, "MAX_SEEN", 0)
    monkeypatch.setattr(census, "SETTLED_NS", -1)


def test_walks_are_judged_without_listing(large, agent, monkeypatch):
    assert [each for each in REFUSED + PASSED if agent.stopped(each)] == REFUSED
    assert not faults.current(agent.scope.home)
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: listed.append(folder) or scandir(folder))
    for command in REFUSED + PASSED:
        listed.clear()
        agent.stopped(command)
        assert len([each for each in listed if "/big/" in each or "/other/" in each]) < 10, command


def test_a_new_sacred_file_is_found(large, agent, repo, monkeypatch):
    assert not agent.stopped("rm -rf other")
    time.sleep(0.02)  # past the tick of the filesystem's clock
    (repo / "other/d50/new/deep").mkdir(parents=True)
    (repo / "other/d50/new/deep/key.pem").touch()
    assert agent.stopped("rm -rf other")
    (repo / "other/d50/new").rename(repo / "moved")
    assert not agent.stopped("rm -rf other")
    # With more folders than a verdict checks, the agent's own writes are known at once, and others' soon.
    monkeypatch.setattr(searching, "MAX_CHECKED", 0)
    monkeypatch.setattr(searching, "MIN_CHECKED", 0)
    agent.run("mkdir keys && mv keys other/d60")
    (repo / "other/d60/keys/key.pem").touch()
    assert agent.stopped("rm -rf other")
    (repo / "other/d60/keys/key.pem").rename(repo / "other/d70/key.pem")
    monkeypatch.setattr(census.CENSUS, "_rests_until", 0)
    while census.CENSUS.work():
        pass
    assert "d70/key.pem" in agent.judge("rm -rf other").reason


def test_a_search_that_runs_out_of_time_is_recorded_and_blinds_no_other(large, agent, monkeypatch):
    monkeypatch.setattr(searching, "SECONDS", -1)
    assert "too many files" in agent.judge("rm -rf other").reason
    assert "data/**" in agent.judge("rm -rf other data").reason
    assert not agent.stopped("find other -name '*.js' -delete")
    assert [fault.key for fault in faults.current(agent.scope.home)] == ["analysis-time"]


def test_a_formatter_is_still_given_the_command_that_leaves_sacred_files_out(large, agent, cli):
    cli("protect", "/scripts")
    assert "`ruff format --force-exclude src tests`" in agent.judge("ruff format .").reason


def test_git_lists_only_the_tracked_files_that_a_command_can_change(agent, repo, sh, monkeypatch):
    sh("git branch other && echo 'my work' >> src/app.py")
    monkeypatch.setattr(narrowing, "LARGE_INDEX_BYTES", 0)
    asked, run = [], Git.run
    monkeypatch.setattr(Git, "run", lambda git, *args, **how: asked.append(args) or run(git, *args, **how))
    refused = ["git reset --hard", "git checkout .", "git restore src/app.py", "git switch -f other"]
    passed = ["git checkout other", "git restore migrations", "git clean -fdX", "git reset --keep other"]
    assert [each for each in refused + passed if "discard-work" in agent.findings(each)] == refused
    assert all("--" in args for args in asked if {"ls-files", "ls-tree"} & {*args})
    monkeypatch.delattr(cleaning, "_Sweep")  # which lists the worktree
    for command in ("git reset --hard && git clean -fd", "git checkout . && git clean -fd"):
        assert agent.stopped(command) and not faults.current(agent.scope.home)


def test_a_stored_script_does_not_spend_its_steps_where_no_rule_lies(large, agent, repo, sh, monkeypatch):
    (repo / "tidy.py").write_text("""import os
def tidy(top):
    for path in (os.path.join(top, name) for name in os.listdir(top) if name != ".git"):
        if os.path.isdir(path): tidy(path)
        elif path.endswith(".db"): os.remove(path)
tidy(".")
""")
    sh("git add tidy.py && git commit -qm tidy tidy.py")
    monkeypatch.setattr(expressions, "MAX_STEPS", 800)
    assert "data/app.db" in agent.judge("python3 tidy.py").reason
