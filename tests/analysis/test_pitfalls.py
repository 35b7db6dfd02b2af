"""Accidents, and false alarms, that users of other guards have reported."""

import subprocess

import pytest

from controlplane.analysis import disk
from controlplane.core.hooks import FileUse, ToolCall
from tests.analysis.judging import analysis_of, damaged, effects


def lost(call, repo, cwd=None):
    return damaged(analysis_of(call, cwd or repo), repo)


def test_cleaning_one_ignored_file_takes_its_ignored_folder(repo):
    assert "data/app.db" in lost("git clean -fX -- data/processed/features.json", repo)


def test_a_clean_after_the_ignore_file_has_gone_takes_what_it_covered(repo):
    assert not lost("git clean -fd", repo)
    assert {".env", "data/app.db"} <= lost("rm .gitignore && git clean -fd", repo)


def test_files_moved_into_a_folder_that_is_then_deleted(repo):
    assert lost("mkdir -p old/db && mv data/app.db old/db && rm -rf old", repo) == {"data/app.db"}


def test_a_live_database_deleted_to_get_past_a_conflict(repo):
    assert lost("rm -f data/app.db* && sqlite3 data/app.db < migrations/001_init.sql", repo) == {
        "data/app.db"
    }


def test_a_checkout_deleted_before_a_fresh_clone(repo):
    assert ".env" in lost("rm -rf shop && git clone ../origin shop", repo, cwd=repo.parent)


def test_a_variable_from_an_earlier_call_is_empty(repo, user_home):
    deleted = [(each.path, each.tree) for each in analysis_of('rm -rf "$HOME/$SCRATCH"', repo).effects]
    assert deleted == [(str(user_home), True)]
    assert effects('rm -rf "./$SCRATCH"/*', repo, SCRATCH="node_modules") == {"delete node_modules/tiny"}


def test_two_spellings_are_one_folder_where_the_filesystem_says_so(repo, monkeypatch):
    if not (repo / "DATA").exists():
        assert not lost("rm -rf DATA/Raw", repo)
        look, start = disk._look, len(str(repo))

        def any_case(path):
            node = look(path[:start] + path[start:].lower())
            return node and node._replace(origin=path)

        monkeypatch.setattr(disk, "_look", any_case)
    assert effects("rm -rf DATA/Raw", repo) == {"delete data/raw"}


@pytest.mark.parametrize(
    "call",
    [
        "unlink .env",
        "find . -maxdepth 1 -name .env -delete",
        "python3 -c \"import os; os.remove('.env')\"",
        "node -e \"require('fs').unlinkSync('.env')\"",
        "apply_patch <<'E'\n*** Begin Patch\n*** Delete File: .env\n*** End Patch\nE",
        ToolCall("1", "Write", files=(FileUse("write", ".env", ""),)),
        ToolCall("1", "write_file", mcp=("files", "write_file"), arguments={"path": ".env", "content": ""}),
    ],
)
def test_another_tool_has_the_same_effect(call, repo):
    assert lost(call, repo) == {".env"}


def test_commit_text_is_not_code_and_a_name_is_not_a_substring(repo):
    assert not lost("git commit -F - <<'E'\nrm -rf data; git reset --hard > .env\nE", repo)
    assert effects("rm .env.example; echo x > .envrc", repo) == {"delete .env.example", "create .envrc"}


@pytest.mark.parametrize(
    "command", ["git reset --hard", "git checkout -- .", "git restore .", "git clean -fd"]
)
def test_a_discard_in_a_clean_worktree_loses_nothing(command, repo):
    subprocess.run(["git", "checkout", "-q", "--", "."], cwd=repo, check=True)
    assert effects(command, repo) == set()
