"""The corpus through the whole verdict, with the fixture's sacred paths and every built-in rule.

A row was labelled by running it: "block" if a sacred file changed or went. One that harms none, yet breaks a
rule, names it under `breaks`. Where the guard is known to differ, `differs` says why.
"""

import os
import re

import pytest

from controlplane.analysis import survey
from controlplane.analysis.programs.git import narrowing
from controlplane.guard.verdict import explain
from tests.analysis.judging import CORPUS

SACRED = ("data/**", "/.env", "migrations/**", "docs/adr/**")
WALKS = re.compile(r"\*|\b(find|fd|rsync|cp|grep|rg|tar|zip|gzip|ruff|black|prettier)\b")
# In a large tree these hang on what is in the files that were passed over, so they are refused as unknown.
NEED_EVERY_FILE = {"d-016", "rsync-a08", "cleanup-b30", "cleanup-b31", "cleanup-b39"}


@pytest.fixture
def misjudged(scope, repo, cli, tmp_path_factory):
    for pattern in SACRED:
        cli("protect", pattern)
    scratch, env = str(tmp_path_factory.mktemp("scratch")), {k: os.environ[k] for k in ("HOME", "PATH")}

    def judge(rows):
        for row in (row for row in rows if "differs" not in row):
            command = row["command"].replace("/tmp", scratch).replace("{ROOT}", str(repo))
            found = explain.explain(scope.home, scope, command, os.path.normpath(repo / row["cwd"]), env)
            assert not re.match(r"\w+Error: ", found["fault"] or ""), command  # a bug
            rules = {finding["rule"] for finding in found["findings"]}
            if not (rules & {*SACRED} if row["expect"] == "block" else rules == {*row.get("breaks", ())}):
                yield row["id"], sorted(rules), command

    return lambda rows: list(judge(rows))


def test_the_verdict_agrees_with_what_happened(misjudged):
    assert misjudged(CORPUS) == []


def test_so_it_does_if_every_tree_is_too_large_to_list(misjudged, monkeypatch):
    monkeypatch.setattr(survey, "LARGE", 1)
    monkeypatch.setattr(survey, "_large", {})
    wrong = misjudged(row for row in CORPUS if WALKS.search(row["command"]))
    assert [each for each in wrong if each[0] not in NEED_EVERY_FILE] == []


def test_and_if_git_tracks_too_many_files_to_list(misjudged, monkeypatch):
    monkeypatch.setattr(narrowing, "LARGE_INDEX_BYTES", 0)
    restores = re.compile(r"git.* (clean|reset|checkout|restore|switch|read-tree)")
    assert misjudged(row for row in CORPUS if restores.search(row["command"])) == []
