"""Git commands are analysed, then really run, and the two must agree."""

import subprocess

import pytest

from controlplane.analysis.effects import Danger
from tests.analysis.judging import analysis_of, damaged, effects, sacred_files

ADR = "docs/adr/0002-csv-imports.md"

COMMANDS = f"""
git clean -fd
git clean -fdx
git clean -ndx
git clean -dx
git clean -fdx build node_modules
git clean -fdx -e data -e .env
git clean -fX -- data/processed/features.json
git -c clean.requireForce=false clean -dX
cd src && git clean -fdx
cd src && git clean -fdx ..
rm .gitignore && git clean -fd
echo build > .gitignore && git clean -f
git add -A && git clean -fdx build
git rm -rq --cached migrations && git clean -fd
git add -f .env && git clean -fdx -e data
git add -f .env && git reset --hard
git reset
git reset --hard
git reset --har HEAD~1
git reset --keep HEAD~1
git reset --merge
git add -A && git reset --merge
git reset --hard no-such-branch
git reset HEAD~1 && git clean -fd
git reset HEAD~1 -- migrations
git commit -qam wip && git reset --hard
git add -A && git commit -qm wip && git reset --hard HEAD~1
git add docs && git checkout -- .
git add docs && git restore --staged . && git restore .
git restore -SW :/
git restore . ':!docs/adr'
git restore '*.md'
git restore ':(glob)*.md'
git restore -s HEAD~1 migrations
git checkout .
git checkout HEAD~1 -- migrations
git checkout --no-overlay HEAD~1 -- migrations
git checkout -f
git checkout -fb other
git checkout -b other && git checkout main
git switch --discard-changes main
git switch -c other
git -C src checkout -- .
git -C docs -C adr checkout -- .
git --git-dir=.git --work-tree=build checkout HEAD -- .
git stash
git stash push -- src
git stash -u
git stash --all
git add docs && git stash --keep-index
git stash pop
git stash list
git rm migrations/001_init.sql
git rm migrations
git rm -r docs
git rm -rf docs
git rm -r --cached docs
git rm '*.sql'
git mv migrations db
git mv -k data/raw/a.csv src/
git stash show -p | git apply
git mv -f docs/guide.md {ADR}
git mv docs/guide.md {ADR}
git apply patches/schema.patch
git apply < patches/guide.patch
git apply --cached patches/schema.patch
git apply --exclude='migrations/*' patches/schema.patch
git diff | git apply -R
git show HEAD | git apply -R
git read-tree --reset -u HEAD
git read-tree HEAD~1
git checkout-index -af
git checkout-index -a
git checkout-index -af --prefix=build/out/
git diff --output=.env
git archive -o data/app.db HEAD
git config -f .env.example a.b c
git sparse-checkout set src docs
git ls-files -m | xargs git restore
git ls-files -z '*.sql' | xargs -0 rm
git ls-files src | xargs rm
git ls-files -oi --exclude-standard | grep log | xargs rm
git add -A && git diff --cached --name-only | xargs rm
git status --porcelain | cut -c4- | xargs rm
cd src && rm "$(git rev-parse --show-cdup).env"
git -c alias.nuke='reset --hard' nuke
git -c alias.wipe='!rm -rf' -C src wipe data/raw
git worktree add -q ../other && cd ../other && git reset --hard && git clean -fdx
git clone -q . build/copy && git -C build/copy clean -fdx
""".strip().splitlines()


def sh(repo, command):
    subprocess.run(
        ["bash", "-c", command], cwd=repo, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )


def contents(repo, files):
    return {file: (repo / file).is_file() and (repo / file).read_bytes() for file in files}


def discarded(repo, command):
    found = analysis_of(command, repo).effects
    return {each.path.removeprefix(f"{repo}/") for each in found if each.discards_work}


def dangers(repo, command):
    return [each.danger for each in analysis_of(command, repo).hazards]


@pytest.mark.parametrize("command", COMMANDS)
def test_the_predicted_damage_is_what_git_does(repo, command):
    sh(repo, "git update-index --refresh")
    files = [file.removeprefix(f"{repo}/") for file in sacred_files(repo)]
    before, predicted = contents(repo, files), damaged(analysis_of(command, repo), repo)
    sh(repo, command)
    assert predicted == {file for file, now in contents(repo, files).items() if now != before[file]}


def test_only_uncommitted_work_counts_as_discarded(repo):
    (repo / "notes.txt").write_text("mine")
    assert discarded(repo, "git reset --hard HEAD~1") == {ADR}
    assert discarded(repo, "git clean -fdx") == {"notes.txt"}
    assert discarded(repo, "git stash -u && git reset --hard && git clean -fd") == set()
    assert discarded(repo, "git stash && git stash drop") == {ADR}
    assert discarded(repo, "git stash && git stash pop && git checkout .") == {ADR}
    assert discarded(repo, "echo x >> README.md && git checkout README.md") == set()


@pytest.mark.parametrize(
    "command",
    ["switch old", "checkout HEAD~1", "revert HEAD", "rebase old", "pull", "merge nowhere", "switch -"],
)
def test_moving_between_commits_passes(repo, command):
    sh(repo, "git branch old HEAD~1")
    assert effects(f"git {command}", repo) == set()


def test_catching_up_by_reset_passes_and_an_ignored_file_in_the_way_does_not(repo):
    sh(repo, "git stash; git switch -c new; echo 1 > migrations/003.sql; git add -A; git commit -m three")
    sh(repo, "git switch -c env; git add -f .env; git commit -m env; git switch main; echo mine > .env")
    assert effects("git reset --hard new", repo) == set()
    for command in ("git switch env", "git merge env", "git cherry-pick env"):
        assert effects(command, repo) == {"modify .env"}


def test_the_default_branch_is_not_rewritten(repo):
    for rest in ("-f", "origin +main", "origin :main", "-d origin main", "--mirror", "-uf origin HEAD:main"):
        assert dangers(repo, f"git push {rest}") == [Danger.FORCE_PUSH], rest
    assert dangers(repo, "git branch -D main") == [Danger.FORCE_PUSH]
    for command in (
        "git push",
        "git push -fn",
        "git push -f origin main:x",
        "git switch -c x && git push -f",
    ):
        assert dangers(repo, command) == [], command
    sh(repo, "git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/trunk")
    assert (dangers(repo, "git push -f origin trunk"), dangers(repo, "git push -f")) == (
        [Danger.FORCE_PUSH],
        [],
    )


def test_a_stash_may_go_once_it_is_applied(repo):
    for command in ("git stash drop", "git stash clear", "git reflog expire --expire=now --all"):
        assert dangers(repo, command) == [Danger.DROP_STASH], command
    for command in ("git stash pop", "git stash apply && git stash drop", "git stash drop 7"):
        assert dangers(repo, command) == [], command


def test_a_worktree_goes_unless_git_would_refuse(repo):
    sh(repo, "git worktree add ../side")
    assert effects("git worktree remove side", repo) == {"delete ../side"}
    (repo.parent / "side/new.txt").touch()
    assert effects("git worktree remove ../side", repo) == set()
    assert effects("git worktree remove --force ../side", repo) == {"delete ../side"}


def test_stored_versions_count_as_reads(repo):
    assert effects("git show HEAD:seed/a.csv; git log -p -- README.md; git log src", repo) == {
        "read seed/a.csv",
        "read README.md",
    }


def test_nothing_that_the_repository_controls_is_run(repo, tmp_path):
    trap = f"touch {tmp_path}/ran; cat"
    for key in ("filter.x.clean", "diff.x.textconv", "diff.external", "core.fsmonitor", "core.pager"):
        sh(repo, f"git config {key} '{trap}'")
    sh(repo, f"git config alias.go '!{trap}'; git config filter.x.required true")
    (repo / ".gitattributes").write_text("* filter=x diff=x\n")
    for command in (
        "git reset --hard",
        "git diff | git apply -R",
        "rm $(git ls-files -m)",
        "git go; git stash",
    ):
        assert damaged(analysis_of(command, repo), repo) == {ADR}, command
    assert not (tmp_path / "ran").exists()
