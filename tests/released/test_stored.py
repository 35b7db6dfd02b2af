"""What a release stored opens whole."""

import json
import sqlite3
import tomllib
from collections import Counter
from contextlib import closing

from controlplane.core import faults, settings
from controlplane.guard.policy import compiled
from controlplane.guard.policy.model import PERSONAL
from controlplane.store.journal import database, outbox
from tests.released import frozen, story
from tests.released.running import run

# What a migration may work out anew.
DERIVED = ("alembic_version", "search_entries", "embeddings")


def rows_of(scope):
    with scope.postgres() as db:
        tables = db.execute("SELECT tablename AS name FROM pg_tables WHERE schemaname = 'public'").fetchall()
        return {
            table["name"]: [row["r"] for row in db.execute(f"SELECT to_jsonb(r) AS r FROM {table['name']} r")]
            for table in tables
        }


def journal_rows(path):
    with closing(sqlite3.connect(path)) as db:
        db.row_factory = sqlite3.Row
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {name: list(map(dict, db.execute(f"SELECT * FROM {name}"))) for (name,) in tables}


def missing(before, after):
    """Rows that are gone or changed. They may have gained columns."""
    return [
        (table, row)
        for table, rows in before.items()
        for row in rows
        if table not in DERIVED and not any(row.items() <= each.items() for each in after.get(table, ()))
    ]


def test_the_database_keeps_every_row(left):
    before = rows_of(left.scope())
    assert all(before[table] for table in ("sacred_paths", "task_checkpoints", "events", "memories"))
    assert missing(before, rows_of(left.migrated())) == []
    assert story.MEMORY in run("search", "invoices rounded")
    assert "The exporter now writes Parquet" in run("search", "exporter")
    for saved in json.loads(run("checkpoint", "list", "--json")):
        assert "invoice export" in run("checkpoint", "show", saved["id"])


def test_the_journal_keeps_every_row(left):
    journal = left.scope().journal
    before = journal_rows(journal.path)
    assert before["outbox"] and before["progress"]
    assert journal.row("PRAGMA user_version")[0] == database.VERSION
    assert missing(before, journal_rows(journal.path)) == []


def test_undelivered_rows_arrive(left):
    scope = left.migrated()
    waiting = outbox.waiting(scope.journal, scope.project.id, 1000)
    run("flush")
    assert not outbox.rejected(scope.journal, scope.project.id)
    stored = rows_of(scope)
    for kind, table in {
        "archive.event": "events",
        "audit.decision": "guard_decisions",
        "checkpoints.checkpoint": "task_checkpoints",
        "memories.add": "memories",
    }.items():
        sent = {parcel.row["id"] for parcel in waiting if parcel.kind == kind}
        assert sent and sent <= {row["id"] for row in stored[table]}, kind
    requests = [row["text"] for row in stored["events"] if row["kind"] == "request"]
    assert sorted(requests) == [story.REQUEST, story.LATE_REQUEST]
    shown = run("task", "show", "parquet")
    assert all(words in shown for words in (story.LATE_REQUEST, story.NEXT_STEP, "Use pyarrow", "legacy"))
    assert faults.current(scope.home) == []


def test_the_vault_undoes_its_incident(left):
    (incident,) = json.loads(run("undo", "--list", "--json"))
    assert incident["files"][0]["path"] == "data/orders.csv"
    run("undo", incident["id"], "--yes")
    assert (left.repo / "data/orders.csv").read_text() == story.ORDERS


def test_settings(release, home):
    home.settings.write_text(text := (release / "home/settings.toml").read_text())
    assert tomllib.loads(text).items() <= settings.load(home).model_dump().items()


def same_rules(stored, policy):
    now = policy.to_json()
    lists = {name: stored[name] for name in stored if name != "builtins"}
    assert missing(lists, now) == []
    assert [rule["pattern"] for rule in now["paths"]] == [rule["pattern"] for rule in stored["paths"]]
    assert (now["builtins"], policy.newer) == (stored["builtins"], "")


def compiled_by(release, personal=False):
    files = (path for path in release.glob("home/policy/*.json") if (PERSONAL in path.name) == personal)
    return json.loads(next(files).read_text())["policy"]


def test_compiled_policies(release, left):
    same_rules(compiled_by(release), compiled.load(left.home, left.scope().project.id))
    same_rules(compiled_by(release, personal=True), compiled.load(left.home, PERSONAL))
    assert faults.current(left.home) == []


def test_an_exported_policy(release, scope, monkeypatch):
    monkeypatch.chdir(scope.root)
    run("policy", "apply", str(release / "policy.toml"), "--yes")
    same_rules(compiled_by(release), compiled.load(scope.home, scope.project.id))


def test_an_export(release, scope, tmp_path, monkeypatch):
    monkeypatch.chdir(scope.root)
    text = frozen.read(release / "export.jsonl", {"REPO": scope.root, "HOME": tmp_path, "MACHINE": "laptop"})
    (tmp_path / "export.jsonl").write_text(text)
    run("load", str(tmp_path / "export.jsonl"))
    exported = Counter(line["table"] for line in map(json.loads, text.splitlines()) if "table" in line)
    assert exported <= Counter({table: len(rows) for table, rows in rows_of(scope).items()})
    same_rules(compiled_by(release), compiled.load(scope.home, scope.project.id))
    assert story.NEXT_STEP in run("task", "show", "parquet")
