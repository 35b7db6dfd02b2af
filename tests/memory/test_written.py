"""What a session has written into the repository makes no note."""

import os
from pathlib import Path

import pytest

from controlplane.core.hooks import Moment
from controlplane.memory.extraction import job, written
from controlplane.memory.extraction.findings import Finding
from tests.support.memories import add_turn, fire, texts

NOTE = "I decided to retry webhooks with a queue because the payment provider drops slow connections."
COMMENT = "# Webhooks are retried with a queue,\n# since the payment provider drops slow connections.\n"


def stays(root, *changed, note=NOTE):
    found = [Finding("decision", note, {"kind": "message"})]
    return written.not_yet(found, str(root), [{"files": list(changed)}]) == found


@pytest.mark.parametrize(
    ("content", "kept"),
    [
        (COMMENT, False),
        ("\ufeff" + COMMENT.upper().replace("\n", "\r\n"), False),
        ("## Why a queue\n\nThe payment provider drops slow connections, so we retry webhooks.\n", False),
        ("# Webhooks are retried with a queue.\n", True),
        ("queue.retry(webhooks, payment_provider, drop_slow_connections=True)\n", True),
        (COMMENT.replace("\n", "\n" * 9), True),
        (COMMENT + " " * written.MAX_BYTES, True),
    ],
    ids=["comment", "as saved", "document", "no reason", "code", "far apart", "too large"],
)
def test_only_prose_that_says_most_of_it_replaces_a_note(tmp_path, content, kept):
    (tmp_path / "hooks.py").write_bytes(content.encode())
    assert stays(tmp_path, "hooks.py") is kept


def test_a_few_words_in_common_prove_nothing(tmp_path):
    (tmp_path / "README.md").write_text("You can install with npm or with pnpm.\n")
    assert stays(tmp_path, "README.md", note="Install with pnpm, not npm.")


def test_only_files_of_the_repository_count(tmp_path):
    (root := tmp_path / "repo").mkdir()
    (plan := tmp_path / "plan.md").write_text(COMMENT)
    (root / "link.md").symlink_to(plan)
    (root / "loop").symlink_to("loop")
    os.mkfifo(root / "pipe")
    assert stays(root, str(plan), "../plan.md", "link.md", "loop", "pipe", "gone.py", ".", "x" * 300)


@pytest.mark.parametrize(("content", "notes"), [(COMMENT, []), ("retry()\n", [NOTE])])
def test_extraction_reads_the_files_that_the_session_changed(scope, content, notes):
    Path(scope.root, "hooks.py").write_text(content)
    add_turn(scope, NOTE)
    add_turn(scope, "", kind="tool", files=["hooks.py"])
    fire(scope, Moment.END)
    while job.by_rules(scope):
        pass
    assert texts(scope) == notes
