"""Whatever git is asked, it starts no program that a repository names."""

import os
import re
import subprocess
from pathlib import Path

import pytest

import controlplane
from controlplane.core import git

PROGRAMS = [
    *("core.fsmonitor", "core.pager", "core.editor", "diff.external", "gpg.program"),
    *("filter.{}.clean", "filter.{}.smudge", "filter.{}.process", "diff.{}.textconv", "diff.{}.command"),
]
QUESTIONS = [
    "status --porcelain",
    "--literal-pathspecs status -vv",
    "diff",
    "diff --name-only HEAD",
    "log -p",
    "show HEAD",
    "ls-files -m",
    "hash-object file",
    "update-index --really-refresh",
    "describe --always --dirty",
    "add -A",
    "checkout-index -f file",
    "commit -qam message",
]


def set_traps(folder, driver, mark):
    def plain(*args):
        who = ("-c", "user.name=a", "-c", "user.email=a@example.com")
        subprocess.run(["git", *who, *args], cwd=folder, check=True, capture_output=True)

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "file").write_text("one\n")
    (folder / ".gitattributes").write_text(f"* filter={driver} diff={driver}\n")
    plain("init")
    plain("-c", "core.fsmonitor=", "add", "-A")
    plain("commit", "-m", "first")
    trap = folder / ".git/trap"
    trap.write_text(f"#!/bin/sh\necho {driver} >> {mark}\n")
    trap.chmod(0o755)
    (folder / ".git/hooks").mkdir(exist_ok=True)
    for hook in ("post-index-change", "pre-commit", "reference-transaction"):
        (folder / ".git/hooks" / hook).symlink_to(trap)
    for key in PROGRAMS:
        plain("config", key.format(driver), trap)
    (folder / "file").write_text("two\n")  # of the same size, so git must look inside


@pytest.fixture
def trapped(tmp_path):
    root, mark = tmp_path / "outer", tmp_path / "ran"
    for folder, driver in ((root / "sub/deep", "deep"), (root / "sub", "inner"), (root, "out=er")):
        set_traps(folder, driver, mark)
    mark.unlink(missing_ok=True)
    return root, mark


def test_no_question_starts_a_program_of_the_repository_or_a_submodule(trapped):
    root, mark = trapped
    assert git.uncommitted(root, 60) == {"file": " M"}
    for question in QUESTIONS:
        git.ask(root, *question.split(), timeout=60)
        assert not mark.exists(), question
    subprocess.run(["git", "status"], cwd=root, capture_output=True, check=False)
    assert mark.exists()


def test_a_git_directory_of_our_own_takes_input_and_variables(trapped, tmp_path):
    root, mark = trapped
    assert git.ask(tmp_path, "init", "--bare", "ours", timeout=60)
    ours = git.Git(root, tmp_path / "ours", {"GIT_INDEX_FILE": str(tmp_path / "index")})
    assert ours.run("add", "-A", timeout=60).ok and ours.run("add", "-A", timeout=60).ok
    blob = ours.run("hash-object", "-w", "--stdin", stdin=b"\xff\0", timeout=60).text.strip()
    assert ours.run("cat-file", "blob", blob, timeout=60).output == b"\xff\0"
    assert "nothing" in ours.run("cat-file", "blob", "nothing", timeout=60).errors
    assert os.path.exists(tmp_path / "index") and not mark.exists()


def test_nothing_else_starts_git():
    source = Path(controlplane.__file__).parent
    starts = re.compile(r'subprocess\.\w+\(\s*\[\s*"git"|argv = \["git"')
    assert [path for path in source.rglob("*.py") if starts.search(path.read_text())] == [Path(git.__file__)]


@pytest.mark.parametrize(
    ("setting_up", "default", "other"),
    [
        ("git branch -m trunk", "trunk", "dev"),
        ("git branch -m develop", "develop", "dev"),
        ("git branch develop", "main", "develop"),
        ("git branch -m live; git config init.defaultBranch live", "live", "dev"),
        ("git update-ref refs/remotes/origin/live HEAD; git remote set-head origin live", "live", "main"),
        ("git update-ref refs/remotes/up/live HEAD; git remote set-head up live", "live", "dev"),
        ("git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/live", "live", "main"),
    ],
)
def test_the_default_branch_is_the_one_that_git_knows(setting_up, default, other, repo):
    subprocess.run(["sh", "-ec", setting_up], cwd=repo, check=True)
    names = git.default_branches(str(repo), timeout=60)
    assert default in names and other not in names
