"""What a session has written into the repository makes no note."""

import os
from pathlib import Path

import pytest

from controlplane.core.hooks import Moment
from controlplane.memory.extraction import job, rules
from controlplane.memory.extraction.findings import Finding
from controlplane.memory.extraction.written import MAX_BYTES, Written
from tests.support.memories import add_turn, fire, texts

NOTE = "I decided to retry webhooks with a queue because the payment provider drops slow connections."
COMMENT = "# Webhooks are retried with a queue,\n# since the payment provider drops slow connections.\n"


def stays(root, *changed, note=NOTE, kind="message"):
    return not Written(str(root), [{"files": list(changed)}]).says(Finding("decision", note, {"kind": kind}))


@pytest.mark.parametrize(
    ("name", "content", "kept"),
    [
        ("hooks.py", COMMENT, False),
        ("hooks.py", "\ufeff" + COMMENT.upper().replace("\n", "\r\n"), False),
        ("hooks.go", COMMENT.replace("#", "\t//"), False),
        ("WHY.MD", "## A queue\n\nThe payment provider drops slow connections, so we retry webhooks.", False),
        ("hooks.py", "# Webhooks of the payment provider are retried with a queue.\n", True),
        ("hooks.py", "for webhooks in queue:\n    retry(payment_provider, drop_slow_connections)\n", True),
        ("hooks.py", COMMENT.replace("\n", "\n" * 9), True),
        ("hooks.py", COMMENT + " " * MAX_BYTES, True),
    ],
    ids=["comment", "as saved", "indented", "document", "no reason", "code", "far apart", "too large"],
)
def test_only_prose_that_says_most_of_it_replaces_a_note(tmp_path, name, content, kept):
    (tmp_path / name).write_bytes(content.encode())
    assert stays(tmp_path, name) is kept


@pytest.mark.parametrize(
    ("kind", "note"),
    [
        ("request", "From now on, never store customer login sessions in Redis instead of Postgres."),
        ("answer", "Should customer login sessions be stored in Postgres or Redis? Decided: Postgres"),
        ("message", "I chose to store customer login sessions in Postgres, because Redis evicts them."),
        ("message", "Store sessions in Postgres, not Redis."),
    ],
)
def test_a_file_that_says_the_opposite_in_the_same_words_takes_no_note_away(tmp_path, kind, note):
    (tmp_path / "README.md").write_text("Customer login sessions are stored in Redis instead of Postgres.")
    assert stays(tmp_path, "README.md", note=note, kind=kind)


def test_what_is_written_leaves_its_place_to_another_note():
    said = [
        NOTE,
        "I decided to keep invoices for ten years because the tax office audits that far back.",
        "I decided to resize avatars on upload because mobile pages were loading huge originals.",
    ]
    turns = [{"kind": "message", "text": text, "files": []} for text in said]
    found = rules.findings(turns, is_written=lambda each: each.text == NOTE)
    assert [each.text for each in found] == said[1:]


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
