import json
import stat

import pytest

from controlplane.core import settings
from controlplane.core.projects import EMBEDDED
from controlplane.store.embedded import programs as embedded_programs
from controlplane.store.embedded import server
from controlplane.store.journal import cache
from controlplane.store.postgres import connection, schema


def work(person):
    agent = person.agent().turn("Move the invoices to Parquet. Don't touch docs/.")
    agent.turn("The ledger is called quokka — naïve 🦘.").shell("rm -rf .git")
    agent.compact()
    person.cli("remember", "Invoices are rounded half up.")
    person.cli("source", "add", "docs", "--about", "design")
    return agent


def rows(person):
    """But for those that a load adds to."""
    lines = [json.loads(line) for line in person.cli("export").splitlines()[1:-1]]
    kept = (line for line in lines if line["table"] != "members" and line["row"].get("kind") != "team")
    return sorted(json.dumps(line, sort_keys=True) for line in kept)


@pytest.fixture
def exported(team, tmp_path):
    work(team.owner)
    team.owner.cli("protect", "data", "--except-command", "make reset")
    team.owner.cli("protect", "--action", "push", "--reason", "CI pushes")
    team.owner.cli("config", "set", "keep_checkpoints", "7")
    team.owner.cli("export", tmp_path / "shop.jsonl")
    return tmp_path / "shop.jsonl"


@pytest.fixture
def target(team, new_url):
    return team.person("target").join(new_url())


@pytest.mark.parametrize("route", ["pgbouncer"])
def test_an_export_loads_as_it_was_and_only_once(team, exported, target):
    assert stat.S_IMODE(exported.stat().st_mode) == 0o600
    assert "exists" in team.owner.refused("export", exported)
    exported.write_bytes(b"\xef\xbb\xbf" + exported.read_bytes().replace(b"\n", b"\r\n\r\n"))
    target.cli("load", exported)
    assert rows(target) == rows(team.owner)
    assert target.json("config", "list") == team.owner.json("config", "list")
    assert target.found("quokka")
    refused = [target.agent().shell(each).stopped for each in ("rm -r data", "git push", "make reset")]
    assert refused == [True, True, False]
    assert "nothing new" in target.cli("load", exported)


def test_a_bad_file_names_its_line_and_loads_nothing(exported, target):
    lines = exported.read_bytes().splitlines()
    at = next(n for n, line in enumerate(lines) if b'"table": "events"' in line) + 1

    def changed(**fields):
        line = json.loads(lines[at])
        return json.dumps({**line, "row": line["row"] | fields}).encode()

    for line, told in (
        (lines[at][:40], "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"[1]", "not a JSON object"),
        (b'{"text": "\xff"}', "not UTF-8"),
        (b'{"table": "events"}', '"row"'),
        (b'{"table": "logins", "row": {"login": "x"}}', "no table"),
        (changed(**{"x) --": 1}), "no column"),
        (changed(id="7"), "uuid"),
        (changed(kind=None), "null value"),
        (changed(text="\0"), "Unicode"),
    ):
        exported.write_bytes(b"\n".join([*lines[:at], line, *lines[at + 1 :]]))
        message = target.refused("load", exported)
        assert f"line {at + 1}: " in message
        assert told in message
    for content, told in (
        (lines[:-1], "stops here"),
        (lines[1:], "begins"),
        ([], "begins"),
        (lines * 2, "after"),
    ):
        exported.write_bytes(b"\n".join(content))
        assert told in target.refused("load", exported)
    assert rows(target) == []


def test_a_time_that_nobody_could_read_is_not_loaded(exported, target):
    exported.write_text(exported.read_text().replace('"due": null', '"due": "infinity"'))
    assert "memory_times" in target.refused("load", exported)


def test_an_export_holds_only_what_its_maker_may_see(team, tmp_path, target):
    ana, ben = team.add("ana"), team.add("ben")
    work(ana)
    ana.sync()
    for person in (ben, team.owner):
        text = person.cli("export")
        assert "rounded half up" in text
        assert "quokka" not in text
    team.owner.cli("export", tmp_path / "all.jsonl")
    target.cli("load", tmp_path / "all.jsonl")
    assert [memory["person"] for memory in target.json("memory", "list")] == ["ana"]
    assert len(target.json("member", "list")) == 1


def test_a_member_loads_nothing_as_somebody_else(team, exported):
    ana = team.add("ana")
    team.owner.cli("unprotect", "data")
    team.owner.sql("DELETE FROM memories")
    printed = ana.cli("load", exported)
    assert "only the database's owner" in printed
    assert "only an admin" in printed
    assert ana.sql("SELECT 1 FROM memories UNION SELECT 1 FROM sacred_paths") == []


def test_a_load_brings_back_nothing_purged_or_forgotten(team, exported):
    owner = team.owner
    owner.cli("memory", "forget", owner.json("memory", "list")[0]["id"])
    owner.cli("purge", "--text", "quokka", "--yes")
    owner.sql("DELETE FROM events")
    owner.cli("load", exported)
    assert owner.found("ledger")
    assert "quokka" not in owner.database_text()
    assert "rounded half up" not in owner.database_text()
    owner.cli("purge", "--session", owner.column("SELECT id FROM sessions")[0], "--yes")
    owner.cli("load", exported)
    assert owner.sql("SELECT 1 FROM events UNION SELECT 1 FROM tasks") == []


@pytest.fixture
def solo(team, programs):
    """Somebody who began on the embedded server."""
    person = team.person("solo")
    chosen = settings.Settings(postgres_bin=programs, shfmt=programs / "shfmt")
    embedded_programs.ensure(person.state, chosen, postgres=True, progress=print)
    schema.upgrade(person.state, EMBEDDED)
    yield person.join(EMBEDDED)
    connection.close_all()
    server.remove(person.state)


def test_a_move_to_an_empty_server_shows_first_and_loses_nothing(solo, new_url):
    agent = work(solo)
    solo.cli("protect", "data")
    solo.cli("protect", "--action", "push", "--branch", "main")
    solo.cli("protect", "package.json", "--except-command", "npm")
    agent.turn("Don't amend commits.")
    solo.sync()
    assert "controlplane move" in solo.refused("member", "add", "ana")
    before, url = rows(solo), new_url("blank")

    preview = solo.refused("move", "--database-url", url)
    assert all(
        text in preview for text in ("rounded half up", "Move the invoices", "Don't touch docs/", "--yes")
    )
    assert "quokka" not in preview
    assert "keeper-password" not in preview
    assert solo.scope.project.database == EMBEDDED

    solo.cli("move", "--database-url", url, "--yes")
    assert solo.login == "keeper"
    assert rows(solo) == sorted(row.replace('": "controlplane"', '": "keeper"') for row in before)
    solo.sync()
    for command in ("rm -r data", "git push origin main", "git commit --amend", "rm package.json"):
        assert agent.shell(command).stopped
    assert not agent.shell("npm install left-pad").stopped
    assert cache.get(solo.scope.journal, solo.project, "last_hook")
    assert "already" in solo.refused("move", "--database-url", url, "--yes")


def test_a_purge_reaches_the_copy_that_a_move_left(team, solo):
    agent = work(solo)
    solo.cli("move", "--database-url", team.invite("solo"), "--yes")

    def left():
        with connection.transaction(solo.state, EMBEDDED) as db:
            return " ".join(row["text"] for row in db.execute("SELECT text FROM events"))

    assert "quokka" in left()
    solo.cli("purge", "--text", "quokka", "--yes")
    assert "called [purged]" in left()
    solo.cli("purge", "--session", agent.id, "--yes")
    assert left() == ""


def test_a_move_into_the_teams_project_keeps_sessions_rules_and_privacy(team, solo):
    agent = work(solo)
    solo.cli("protect", "data")
    solo.cli("protect", "--action", "tag")
    solo.cli("config", "set", "share_transcripts", "true")
    ben = team.add("ben")
    assert "bring data" in solo.refused("move", "--database-url", team.invite("rae", "reader"), "--yes")

    printed = solo.cli("move", "--database-url", team.invite("solo"), "--yes")
    assert "personal rules" in printed
    assert "Left out" not in printed
    assert solo.project == ben.project
    assert agent.shell("rm -r data").stopped
    assert agent.shell("rm -r docs").stopped
    assert agent.shell("git tag v1").stopped
    agent.turn("Now the wombat.")
    solo.sync()
    assert solo.found("quokka")
    assert solo.found("wombat")
    assert "quokka" not in ben.database_text()
    assert ben.column("SELECT holder FROM tasks") == [solo.login]
    assert "Invoices are rounded half up." in ben.found("rounded")
