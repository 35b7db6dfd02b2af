"""Postgres fails under a working agent."""

import os
import re
import signal
from contextlib import suppress

import psutil
import psycopg
import pytest

from controlplane.core.errors import UnreachableError
from controlplane.store.journal import outbox
from controlplane.store.postgres import connection
from controlplane.worker import delivery
from tests.support.people import eventually
from tests.support.postgres import Server
from tests.support.relay import Relay


@pytest.fixture
def server(programs):
    own = Server(programs)
    own.start()
    yield own
    own.remove()


@pytest.fixture
def on_server(server, new_user, user_home, repo, witness_of):
    return witness_of(new_user(user_home, repo).init("--database-url", server.url(server.new_database())))


def processes(data):
    postmaster = psutil.Process(int((data / "postmaster.pid").read_text().split()[0]))
    return [postmaster, *postmaster.children()]


def send(family, number):
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def test_stopped(server, on_server):
    server.run("pg_ctl", "-m", "fast", "stop")
    on_server.carries_on()
    assert on_server.user.attempt("controlplane", "flush").returncode == 3
    server.start()
    on_server.nothing_lost()


def test_a_long_outage_is_told_once_and_is_in_doctor_until_it_ends(server, on_server):
    server.run("pg_ctl", "-m", "fast", "stop")
    assert "not in step" in eventually(lambda: on_server.agent.stop().notice, 60)
    assert not on_server.agent.stop().notice
    assert "not in step" in str(on_server.user.json("status")["faults"])
    assert re.search(r"(?m)^FAIL +postgres ", on_server.user.attempt("controlplane", "doctor").stdout)
    server.start()
    eventually(lambda: not on_server.user.json("status")["faults"])


def test_hanging(server, on_server):
    family = processes(server.folder / "data")
    send(family, signal.SIGSTOP)
    try:
        on_server.carries_on()
        assert "invoice export" in on_server.user.agent("codex").start().context
    finally:
        send(family, signal.SIGCONT)
    on_server.nothing_lost()


def test_a_statement_that_gets_no_answer_is_given_up(scope, monkeypatch):
    monkeypatch.setattr(connection.BoundedConnection, "answer_seconds", 0.3)
    with pytest.raises(UnreachableError, match="silent"), scope.postgres() as db:
        backend = db.info.backend_pid
        os.kill(backend, signal.SIGSTOP)
        try:
            db.execute("SELECT 1")
        finally:
            os.kill(backend, signal.SIGCONT)


def test_the_embedded_server_killed(new_user, user_home, repo, witness_of):
    witness = witness_of(new_user(user_home, repo).init())
    data = witness.user.query("SELECT current_setting('data_directory') AS path")[0]["path"]
    send(processes(type(repo)(data)), signal.SIGKILL)
    witness.carries_on()
    witness.nothing_lost()


def test_cut_off_before_and_after_the_commit(postgres, database_url, new_user, user_home, repo, witness_of):
    with psycopg.connect(database_url) as db:
        relay = Relay(f"{postgres.folder}/.s.PGSQL.{db.info.port}")
        through = f"postgresql://postgres@127.0.0.1:{relay.port}/{db.info.dbname}?sslmode=disable"
    witness = witness_of(new_user(user_home, repo).init("--database-url", through))
    relay.cuts += ["before", "after", "after"]
    witness.carries_on()
    eventually(lambda: not relay.cuts)
    witness.nothing_lost()
    checkpoints = witness.user.query("SELECT trigger FROM task_checkpoints")
    assert len(checkpoints) == 1
    relay.close()


def test_text_that_postgres_cannot_hold_is_stored_without_the_bad_characters(witness):
    witness.agent.prompt("a nul \x00 and a lone \ud83d surrogate, but a whole \U0001f600 and a \\u0000")
    witness.carries_on()
    texts = [row["text"] for row in witness.user.query("SELECT text FROM events WHERE kind = 'request'")]
    assert set(witness.said) < set(texts)
    assert any(text.endswith("a whole \U0001f600 and a \\u0000") for text in texts)


def test_a_rejected_row_holds_up_no_other_and_is_kept(witness, database_url):
    with psycopg.connect(database_url, autocommit=True) as db:
        db.execute("ALTER TABLE events ADD CONSTRAINT fussy CHECK (text NOT LIKE '%poison%')")
        witness.say("poison")
        witness.carries_on()
        assert "rejects" in witness.user.refused("flush")
        assert db.execute("SELECT count(*) FROM events WHERE text = %s", witness.said[-1:]).fetchone() == (1,)
        assert "fussy" in witness.user.attempt("controlplane", "doctor").stdout
        db.execute("ALTER TABLE events DROP CONSTRAINT fussy")
    witness.nothing_lost()
    assert "fussy" not in witness.user.attempt("controlplane", "doctor").stdout


def test_a_row_of_an_unknown_kind_is_set_aside(scope):
    outbox.send(scope.journal, scope.project.id, "from_the_future.thing", [{}])
    delivery.deliver_all(scope)
    assert outbox.backlog(scope.journal, scope.project.id) == 0
    assert len(outbox.rejected(scope.journal, scope.project.id)) == 1


def test_a_client_older_than_the_schema_goes_on(witness, database_url):
    with psycopg.connect(database_url) as db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
        db.execute("ALTER TABLE events ADD COLUMN later text")
    witness.user.cli("down")
    witness.carries_on()
    witness.nothing_lost()
    assert "newer" in witness.user.cli("migrate")


def test_a_client_newer_than_the_schema_waits_for_migrate(witness, database_url):
    from alembic import command

    from controlplane.store.postgres import schema

    witness.user.cli("flush")
    witness.user.cli("down")
    command.downgrade(schema.config(witness.home, database_url), "-1")
    witness.carries_on()
    assert "controlplane migrate" in witness.user.refused("init")
    assert "controlplane migrate" in witness.user.attempt("controlplane", "doctor").stdout
    assert schema.state(witness.home, database_url) == "older"
    witness.user.cli("migrate")
    witness.nothing_lost()
