"""The report counts what happened in its period, and shows nothing that is a colleague's own."""

import json
import time
from datetime import date

import pytest
from typer.testing import CliRunner

from controlplane.admin import report
from controlplane.admin.team import purging
from controlplane.cli.commands import report as command
from controlplane.continuity import arranging
from controlplane.continuity import service as tasks
from controlplane.core.errors import ControlplaneError
from controlplane.guard.policy import rules
from controlplane.store.journal import delivered
from controlplane.store.postgres import memories
from controlplane.store.postgres import report as stored
from tests.admin.test_why import CENTS, turn
from tests.vault.snapshots.support import rewind


def replied(agent, id, *counts, **line):
    names = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
    return agent.write(agent.line("assistant", [], id=id, usage=dict(zip(names, counts, strict=True))) | line)


def counted(agent, total, read, cached, output):
    last = {"input_tokens": read, "cached_input_tokens": cached, "output_tokens": output}
    info = {
        "total_token_usage": {"total_tokens": total},
        "last_token_usage": last | {"total_tokens": read + output},
    }
    return agent.shown("token_count", info=info)


def by_task(desk):
    desk.settle()
    rows = report.since(desk.scope, "1d").tokens.by_task
    return {row["title"].split()[0]: (row["input"], row["cached"], row["output"]) for row in rows}


def test_the_report_has_tasks_decisions_rules_and_tokens(desk, colleague, monkeypatch):
    monkeypatch.chdir(desk.repo)
    for pattern in ("data", "docs", "Makefile"):
        rules.protect(desk.scope, pattern)
    agent = turn(desk, CENTS)
    for line in ("rm -r data docs", "rm -r data", "rm -r data"):
        assert agent.shell(line).stopped
    replied(agent, "a", 10, 2000, 0, 5), replied(agent, "b", 20, 0, 2000, 70)
    rewind("--yes")
    ana = colleague("ana")
    counted(turn(ana, CENTS, "Add a discount for members.", client="codex"), 830, 800, 500, 30)
    desk.settle(), ana.settle()

    found = report.since(ana.scope, "1d")
    assert [tuple(row.values()) for row in found.tasks] == [("ana", "open", 1), ("dev", "open", 1)]
    assert {kind: count for kind, count in found.decisions.items() if count} == {"refused": 3, "rewound": 1}
    assert [(row["rule"], row["count"]) for row in found.rules_fired] == [("data", 3), ("docs", 1)]
    assert [row["rule"] for row in found.rules_never_fired if row["kind"] != "builtin"] == ["Makefile"]
    assert [tuple(row.values()) for row in found.tokens.by_client] == [
        ("claude", 2030, 2000, 75, 4105),
        ("codex", 300, 500, 30, 830),
    ]
    assert [row["title"].split()[0] for row in found.tokens.by_task] == ["Round", "Add"]
    assert sum(day["tokens"] for day in found.days) == 4935
    assert json.loads(CliRunner().invoke(command.app, ["--json"]).output)["decisions"]["refused"] == 3
    printed = CliRunner().invoke(command.app, []).output
    assert all(words in printed for words in ("calls refused", "rm -r data docs", "Makefile", "4,105"))

    desk.query("UPDATE token_usage SET at = at - interval '2 days' WHERE output = 5 RETURNING 1")
    desk.query("UPDATE guard_decisions SET at = at - interval '2 days' RETURNING 1")
    later = report.since(ana.scope, "1d")
    assert (later.tokens.by_client[0]["total"], later.decisions["refused"]) == (2090, 0)


def test_a_rule_that_caught_damage_has_fired(desk):
    rules.protect(desk.scope, "Makefile")
    turn(desk, "echo broken > Makefile")
    desk.settle()
    found = report.since(desk.scope, "1h")
    assert [(row["rule"], row["count"], row["refused"]) for row in found.rules_fired] == [("Makefile", 1, 0)]
    assert found.decisions["damaged"] == 1


def test_a_reply_counts_once_and_follows_its_task(desk):
    agent = replied(desk.agent().begin("Round the totals to cents."), "a", 10, 100, 0, 1)
    assert by_task(desk) == {"Round": (110, 0, 1)}
    for output in (1, 40, 40):  # a line for each block of the reply
        replied(agent, "a", 10, 100, 0, output)
    agent.stop()
    agent.prompt("Add a discount for members.")
    replied(agent, "b", 5, 0, 100, 7), replied(agent, "c", 3, 0, 0, 2, isSidechain=True, agentId="helper")
    assert by_task(desk) == {"Round": (118, 100, 49)}
    arranging.split(
        desk.scope, tasks.find_task(desk.scope, desk.query("SELECT id::text FROM tasks")[0]["id"]), None, ""
    )
    apart = {"Round": (110, 0, 40), "Add": (8, 100, 9)}
    assert by_task(desk) == apart

    delivered.send_again(desk.scope.journal, desk.scope.project.id, 0)
    replied(desk.agent().begin("Fork it."), "a", 10, 100, 0, 40)
    assert by_task(desk) == apart
    purging.purge(desk.scope, purging.of_session(desk.scope, agent.id))
    assert desk.query("SELECT * FROM token_usage") == []


def test_codex_repeats_a_count_within_a_session_and_in_a_fork(desk):
    first, fork, other = (desk.agent("codex") for _ in range(3))
    fork.write({"type": "session_meta", "payload": {"id": fork.id, "forked_from_id": first.id}})
    for agent, request in ((first, "Round the totals."), (fork, "Fork it."), (other, "Other work.")):
        agent.begin(request)
        counted(agent, 110, 100, 0, 10), counted(agent, 110, 100, 0, 10), counted(agent, 240, 125, 100, 5)
        desk.settle()
    counted(fork, 380, 137, 120, 3)
    assert by_task(desk) == {"Round": (125, 100, 15), "Fork": (17, 120, 3), "Other": (125, 100, 15)}


def test_a_note_has_the_uses_of_the_period_and_a_private_one_is_its_authors(desk, colleague):
    ana, project = colleague("ana"), desk.scope.project.id
    shared, own, old = (
        row["id"]
        for row in ana.query(
            """INSERT INTO memories (project_id, id, kind, text, origin, private, used_at)
               SELECT %s, gen_random_uuid(), 'note', text, 'extracted', text = 'own', '2020-01-01'
               FROM unnest(ARRAY['shared', 'own', 'old']) AS text RETURNING id::text""",
            [project],
        )
    )
    now = time.time()
    uses = [([shared, own, old], now - 7200), ([shared, own], now - 60), ([own], now - 30)]
    with ana.scope.postgres() as db:
        memories.note_use(db, project, [{"ids": ids, "at": at} for ids, at in uses * 2])
        memories.confirm(db, project, old, {})
    for asker, notes in ((ana, [("own", 2), ("shared", 1)]), (desk, [("shared", 1)])):
        found = report.since(asker.scope, "1h")
        assert ([(row["text"], row["uses"]) for row in found.notes], found.notes_used) == (notes, len(notes))


def test_days_are_local_on_both_sides_of_a_change_of_clocks(desk, monkeypatch):
    desk.query(
        """INSERT INTO guard_decisions (project_id, id, kind, at) SELECT id, gen_random_uuid(), 'refused', at
           FROM projects, unnest('{2024-01-10 22:30Z, 2024-07-10 22:30Z}'::timestamptz[]) AS at RETURNING 1"""
    )
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        days = [row["day"] for row in report.since(desk.scope, "2024-01-01").days]
    time.tzset()
    assert days == [date(2024, 1, 10), date(2024, 7, 11)]


def test_history_before_the_period_is_not_read(desk, colleague):
    ana, old = colleague("ana"), "now() - interval '30 days' - n * interval '1 min'"
    with desk.scope.postgres() as db:
        for table, values in {
            "tasks (project_id, id, title, updated_at)": f"gen_random_uuid(), 't', {old}",
            "guard_decisions (project_id, id, kind, at)": f"gen_random_uuid(), 'refused', {old}",
            "token_usage": f"'dev', gen_random_uuid(), 's', 'claude', NULL, {old}, 1, 1, 1",
        }.items():
            db.execute(f"INSERT INTO {table} SELECT id, {values} FROM projects, generate_series(1, 3000) n")
        db.execute("ANALYZE")
    with ana.scope.postgres() as db:
        read = "SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0)) AS rows FROM pg_stat_xact_user_tables"
        since = report.dates.since("43210m")  # ten minutes of them
        found = stored.read(db, ana.scope.project.id, since, kinds=["refused"], stale=1, limit=5)
        assert found["tasks"] and found["tokens"] and found["latest"]
        assert db.execute(read).fetchone()["rows"] < 300


@pytest.mark.parametrize(("start", "cause"), [("soonish", "not a date"), ("2999-01-01", "future")])
def test_a_time_that_starts_no_period_is_refused(scope, start, cause):
    with pytest.raises(ControlplaneError, match=cause):
        report.since(scope, start)
