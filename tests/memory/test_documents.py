"""Sources of truth in search."""

import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from controlplane.continuity import sources
from controlplane.core import worktrees
from controlplane.core.tasks import Mode
from controlplane.guard.policy import compiled
from controlplane.guard.policy.model import PathRule, Policy
from controlplane.memory import passages
from controlplane.worker import searches
from tests.support.memories import sql

GUIDE = """# Guide

## Releases

Tag main on a Tuesday.

```sh
# not a heading
```

Billing
-------

Refunds need a manager's approval.
"""


def write(scope, name, text):
    path = Path(scope.root, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return str(path)


def found(scope, query, **filters):
    return [hit["text"] for hit in searches.search(scope, query, 10, filters).hits]


@pytest.mark.parametrize("text", [GUIDE, "\ufeff" + GUIDE.replace("\n", "\r\n")], ids=["plain", "windows"])
def test_a_hit_is_a_section_of_the_file_as_it_is_now(scope, text):
    sources.add(scope, write(scope, "guide.md", text), "how we work")
    (hit,) = searches.search(scope, "refund approval", 10, {}).hits
    assert hit["text"] == "guide.md: Guide > Billing\nRefunds need a manager's approval."
    assert (hit["source"], hit["files"], hit["line"], hit["person"]) == ("document", ["guide.md"], 11, "dev")
    assert searches.read(scope, hit["id"][:8])["text"] == hit["text"]
    assert found(scope, "heading")[0].startswith("guide.md: Guide > Releases\n")
    assert found(scope, "refund", kind="memory") == found(scope, "refund", file="src") == []
    write(scope, "guide.md", "Refunds are automatic.")
    assert found(scope, "refunds") == ["guide.md\nRefunds are automatic."]
    sources.remove(scope, "guide.md")
    assert found(scope, "refunds") == []


def test_each_worktree_finds_its_own_text(scope, tmp_path):
    sources.add(scope, write(scope, "guide.md", "Deploy on Tuesdays."), "how we work")
    subprocess.run(["git", "worktree", "add", "-q", tmp_path / "other"], cwd=scope.root, check=True)
    other = replace(scope, worktree=worktrees.at(str(tmp_path / "other")))
    write(other, "guide.md", "Deploy on Fridays.")
    assert found(scope, "deploy") == ["guide.md\nDeploy on Tuesdays."]
    assert found(other, "deploy") == ["guide.md\nDeploy on Fridays."]


def test_what_is_closed_too_large_or_no_document_is_not_read(scope, tmp_path):
    write(scope, "notes/open.md", "The zebra's password = 'hunter2hunter2x9'")
    write(scope, "notes/closed.md", "zebra")
    write(scope, "notes/large.md", "zebra " * 100_000)
    write(scope, "notes/keys.json", "zebra")
    Path(scope.root, "link.md").symlink_to("notes/closed.md")
    Path(scope.root, "away.md").symlink_to(write(scope, tmp_path / "credentials", "zebra"))
    for location in ("notes", "link.md", "away.md", str(tmp_path / "credentials")):
        sources.add(scope, location, "animals")
    compiled.save(scope.home, scope.project.id, Policy(paths=(PathRule("/notes/closed.md", Mode.NO_ACCESS),)))
    (text,) = found(scope, "zebra")
    assert text.startswith("notes/open.md") and "hunter2" not in text


def test_a_section_is_found_by_meaning_and_nothing_of_it_reaches_postgres(scope, model):
    sources.add(scope, write(scope, "guide.md", GUIDE), "how we work")
    scope = replace(scope, project=replace(scope.project, clones=[scope.root]))
    searches.embed_documents(scope)
    assert "Refunds" in found(scope, "who has to sign off on a reimbursement?")[0]
    assert sql(scope, "SELECT n FROM search_entries") == []
    sources.remove(scope, "guide.md")
    searches.embed_documents(scope)
    assert scope.journal.rows("SELECT * FROM section_vectors") == []


@pytest.mark.parametrize("text", [GUIDE * 20, "x" * 5000, "word " * 900, "One. " * 400 + "\n\n# End\n"])
def test_passages_are_short_and_lose_nothing(text):
    parts = passages.split(text)
    assert max(map(len, parts)) <= passages.MAX_CHARACTERS
    assert "".join("".join(parts).split()) == "".join(text.split())
