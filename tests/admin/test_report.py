"""The report counts what happened in its period, and shows nothing that is a colleague's own."""

import json

import pytest
from typer.testing import CliRunner

from controlplane.admin import report
from controlplane.cli.commands import report as command
from controlplane.core.errors import ControlplaneError
from controlplane.guard.policy import rules
from controlplane.store.postgres import report as stored
from tests.admin.test_why import CENTS, turn
from tests.vault.snapshots.support import rewind


def test_the_report_has_tasks_decisions_rules_and_tokens(desk, colleague, monkeypatch):
    monkeypatch.chdir(desk.repo)
    for pattern in ("data", "docs", "Makefile"):
        rules.protect(desk.scope, pattern)
    agent = turn(desk, CENTS)
    for line in ("rm -r data docs", "rm -r data", "rm -r data"):
        assert agent.shell(line).stopped
    for tokens in (10_000, 30_000, 5_000, 12_000):  # with a compaction
        agent.used(tokens, 200_000).stop()
    rewind("--yes")
    ana = colleague("ana")
    turn(ana, CENTS, "Add a discount for members.", client="codex").used(8_000, 200_000).stop()
    desk.settle(), ana.settle()

    found = report.since(ana.scope, "1d")
    assert [tuple(row.values()) for row in found.tasks] == [("ana", "open", 1), ("dev", "open", 1)]
    assert {kind: count for kind, count in found.decisions.items() if count} == {"refused": 3, "rewound": 1}
    assert [(row["rule"], row["count"]) for row in found.rules_fired] == [("data", 3), ("docs", 1)]
    assert [row["rule"] for row in found.rules_never_fired if row["kind"] != "builtin"] == ["Makefile"]
    assert [tuple(row.values()) for row in found.tokens.by_client] == [
        ("claude", 37_000, 30_000),
        ("codex", 8_000, 8_000),
    ]
    assert [row["title"].split()[0] for row in found.tokens.by_task] == ["Round", "Add"]
    assert sum(day["tokens_added"] for day in found.days) == 45_000
    assert json.loads(CliRunner().invoke(command.app, ["--json"]).output)["decisions"]["refused"] == 3
    printed = CliRunner().invoke(command.app, []).output
    assert all(words in printed for words in ("calls refused", "rm -r data docs", "Makefile", "37,000"))
    print(printed)

    desk.query(
        "UPDATE context_samples SET at = at - interval '2 days' WHERE context_tokens = 10000 RETURNING 1"
    )
    desk.query("UPDATE guard_decisions SET at = at - interval '2 days' RETURNING 1")
    later = report.since(ana.scope, "1d")
    assert (later.tokens.by_client[0]["added"], later.decisions["refused"]) == (27_000, 0)


def test_a_private_note_is_counted_for_its_author_alone(desk, colleague):
    ana = colleague("ana")
    ana.query(
        """INSERT INTO memories (project_id, id, kind, text, origin, private, uses)
           SELECT %s, gen_random_uuid(), 'note', text, 'extracted', private, uses
           FROM (VALUES ('shared', false, 1), ('own', true, 2), ('unused', false, 0))
           AS n (text, private, uses) RETURNING 1""",
        [ana.scope.project.id],
    )
    for asker, texts in ((ana, ["own", "shared"]), (desk, ["shared"])):
        found = report.since(asker.scope, "1h")
        assert ([row["text"] for row in found.notes], found.notes_used) == (texts, len(texts))


def test_history_before_the_period_is_not_read(desk, colleague):
    ana, old = colleague("ana"), "now() - interval '30 days' - n * interval '1 min'"
    with desk.scope.postgres() as db:
        db.execute("INSERT INTO sessions (project_id, id, client) SELECT id, 's', 'claude' FROM projects")
        for table, values in {
            "tasks (project_id, id, title, updated_at)": f"gen_random_uuid(), 't', {old}",
            "guard_decisions (project_id, id, kind, at)": f"gen_random_uuid(), 'refused', {old}",
            "context_samples (project_id, session_id, context_tokens, at)": f"'s', n, {old}",
        }.items():
            db.execute(f"INSERT INTO {table} SELECT id, {values} FROM projects, generate_series(1, 3000) n")
        db.execute(
            "INSERT INTO context_samples VALUES (%s, 's', now(), 'x', NULL, 9)", [ana.scope.project.id]
        )
        db.execute("ANALYZE")
    with ana.scope.postgres() as db:
        read = "SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0)) AS rows FROM pg_stat_xact_user_tables"
        stored.read(db, ana.scope.project.id, report.dates.since("1d"), kinds=["refused"], stale=1, limit=5)
        assert 0 < db.execute(read).fetchone()["rows"] < 300


@pytest.mark.parametrize(("start", "cause"), [("soonish", "not a date"), ("2999-01-01", "future")])
def test_a_time_that_starts_no_period_is_refused(scope, start, cause):
    with pytest.raises(ControlplaneError, match=cause):
        report.since(scope, start)
