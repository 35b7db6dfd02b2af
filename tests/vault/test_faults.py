"""Databases with a log, files that are rewritten often, a clock that jumps, and a restore that is killed."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from controlplane.guard.policy import rules
from controlplane.vault import ageing, jobs, undoing
from tests.vault.support import outside_a_call, states, undo

DATABASE = """
import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.executescript("PRAGMA journal_mode = wal;" + sys.argv[2])
os._exit(0) if sys.argv[3] == "killed" else db.close()
"""


def sql(path, statements, end):
    return f"{sys.executable} -c '{DATABASE}' {path} '{statements}' {end}"


def rows(path):
    with closing(sqlite3.connect(path)) as db:
        return [value for (value,) in db.execute("SELECT a FROM t")]


@pytest.mark.parametrize("path", ["data/shop.db", "shop.db"])
@pytest.mark.parametrize("before", ["closed", "killed"])
@pytest.mark.parametrize(
    ("damage", "then"),
    [
        ("DELETE FROM t", ""),
        ("DELETE FROM t; PRAGMA wal_checkpoint; INSERT INTO t VALUES (2)", ""),
        ("DELETE FROM t", "SELECT 1 FROM t"),
    ],
)
def test_a_database_and_its_log_are_restored_as_one(agent, path, before, damage, then):
    rules.protect(agent.scope, "/shop.db")
    outside_a_call(agent.scope, sql(path, "CREATE TABLE t (a); INSERT INTO t VALUES (1)", before))
    assert f"{path} (changed)." in agent.run(sql(path, damage, "killed")).context
    if then:
        outside_a_call(agent.scope, sql(path, then, "closed"))
    undo(*["--yes"] * bool(then))
    assert rows(path) == [1]


def test_reading_a_database_is_no_damage(agent):
    outside_a_call(agent.scope, sql("data/shop.db", "CREATE TABLE t (a)", "closed"))
    assert not agent.run(sql("data/shop.db", "SELECT * FROM t", "killed")).context
    assert not agent.run(sql("data/shop.db", "SELECT * FROM t", "closed")).context


def test_a_small_file_that_is_rewritten_often_is_no_log(agent, repo):
    for number in range(4):
        outside_a_call(agent.scope, f"echo good {number} > .env")
        assert agent.run(f"echo a longer bad one {number} > .env").context
    undo()
    assert (repo / ".env").read_text() == "good 3\n"


def test_a_jump_of_the_clock_expires_nothing_and_days_do(agent, monkeypatch):
    agent.run("rm .env")
    start = time.time()
    for days in (400, -9000, 0):
        monkeypatch.setattr(time, "time", lambda days=days: start + days * ageing.DAY)
        jobs.collect(agent.scope)
    assert states(agent.scope) == ["damage"]
    for days in range(1, 17):
        monkeypatch.setattr(time, "time", lambda days=days: start + days * (ageing.DAY + 1))
        jobs.collect(agent.scope)
        assert bool(states(agent.scope)) == (days < 15) or days in (14, 15)


@pytest.mark.parametrize(
    ("damage", "then"),
    [
        ("rm .env; mkfifo .env", ""),
        ("echo x > .env", "touch .env"),
        ("truncate -s 101M .env", "ln .env another-name"),
        ("rm .env; mkdir .env; chmod 700 data", ""),
        ("rm -r data/raw", "mkdir -m 700 data/raw"),
        ("mv data/raw moved; ln -s ../moved data/raw", ""),
    ],
)
def test_a_file_that_did_not_change_again_is_not_said_to(agent, damage, then):
    agent.run(damage)
    outside_a_call(agent.scope, then)
    assert undoing.plan(agent.scope).changed_again == []


KILLED = """
import os, signal
from controlplane.cli.common import here
from controlplane.vault import undoing
os.fchmod = lambda handle, mode: mode == 0o600 or os.kill(os.getpid(), signal.SIGKILL)
undoing.restore(here(), undoing.plan(here()))
"""


def test_a_restore_that_is_killed_leaves_no_file_behind(agent, repo):
    before = set(os.listdir(repo / "data/raw"))
    agent.run("echo x > data/raw/a.csv")
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == -signal.SIGKILL
    assert set(os.listdir(repo / "data/raw")) > before
    undoing.close_abandoned(agent.scope)
    assert set(os.listdir(repo / "data/raw")) == before
    assert "Restored: data/raw/a.csv" in undo()
