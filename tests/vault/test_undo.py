import json
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from controlplane.core.errors import ControlplaneError
from controlplane.core.hooks import Moment, ToolCall
from controlplane.guard import audit
from controlplane.store.scope import Scope
from controlplane.vault import copies, undoing
from tests.vault.support import Agent, sh, states, undo


def picture(repo):
    """Kind, mode and content of all that is sacred."""
    found = {}
    for path in (
        repo / ".env",
        repo / "data",
        *(repo / "data").rglob("*"),
        *(repo / "migrations").rglob("*"),
    ):
        mode = path.lstat().st_mode
        content = os.readlink(path) if stat.S_ISLNK(mode) else path.is_file() and path.read_bytes()
        found[path] = mode, content
    return found


ODDITIES = """
    chmod 640 .env; chmod 750 data/raw data; mkdir data/empty
    ln -s raw/a.csv data/link; ln -s none data/broken
    printf 'a\\0b' > "data/$(printf 'caf\\351\\nx')"; : > data/nothing; chmod 555 data/raw/b.csv
"""


@pytest.mark.parametrize(
    ("damage", "told"),
    [
        ("rm data/raw/a.csv; echo x > .env", ".env (changed), data/raw/a.csv (deleted)"),
        ("rm -rf data migrations", "migrations/001_init.sql (deleted)"),
        ("chmod 777 .env data/raw", "data/raw (mode changed)"),
        ("cp -p .env old; tr A-Z a-z < old > .env; touch -r old .env", ".env (changed)"),
        ("ln -sf raw/b.csv data/link", "data/link (changed)"),
        ("rm .env; ln -s README.md .env", ".env (replaced by a link)"),
        ("rm .env; mkdir .env; echo mine > .env/file", ".env (replaced by a folder)"),
        ("rm .env; mkfifo .env", ".env (deleted)"),
        ("mv data/raw moved; ln -s ../moved data/raw", "data/raw (replaced by a link)"),
        ("mv data/raw/a.csv t; mv data/raw/b.csv data/raw/a.csv; mv t data/raw/b.csv", "b.csv (changed)"),
        ("rmdir data/empty", "data/empty (deleted)"),
    ],
)
def test_damage_is_told_and_undone_exactly(agent, repo, damage, told):
    sh(agent.scope, ODDITIES)
    before, readme = picture(repo), (repo / "README.md").read_bytes()
    reply = agent.run(damage)
    assert told in reply.context and told in reply.notice
    assert "vendor-tool" in reply.notice
    undo("--yes")
    assert picture(repo) == before
    assert (repo / "README.md").read_bytes() == readme
    assert not agent.run().context


def test_nothing_is_restored_unasked_and_it_is_recorded(agent, repo):
    agent.run("rm data/raw/a.csv", "vendor-tool --token hunter2hunter2")
    agent.stop()
    assert not (repo / "data/raw/a.csv").exists()
    (listed,) = json.loads(undo("--list", "--json"))
    assert listed["files"] == [
        {"path": "data/raw/a.csv", "change": "deleted", "rule": "data/**", "copy": "exact"}
    ]
    assert listed["id"] in undo("--list")
    undo(listed["id"].upper())
    rows = [row for row in audit.trail(agent.scope).entries if row["code"] == listed["id"]]
    assert [(row["kind"], row["client"], row["paths"]) for row in rows] == [
        ("restored", "cli", ["data/raw/a.csv"]),
        ("damaged", "claude", ["data/raw/a.csv"]),
    ]
    assert "hunter2" not in str(rows)


def test_it_asks_if_the_file_changed_again_and_saves_what_it_overwrites(agent, repo):
    original = (repo / ".env").read_text()
    agent.run("echo damaged > .env; rm data/raw/a.csv")
    (repo / ".env").write_text("mended by a person")
    with pytest.raises(ControlplaneError, match=r"Changed again since the damage: \.env\. .*--yes"):
        undo()
    assert not (repo / "data/raw/a.csv").exists()
    undo("--yes")
    assert (repo / ".env").read_text() == original
    assert states(agent.scope) == ["saved", "restored"]
    undo(undoing.listing(agent.scope)[0]["id"])
    assert (repo / ".env").read_text() == "mended by a person"
    assert not (repo / "data/raw/a.csv").exists()


def test_repeated_undo_goes_back_one_incident_at_a_time(agent, repo):
    original = (repo / ".env").read_text()
    assert agent.run("echo one > .env").context and agent.run("echo two > .env").context
    undo()
    assert (repo / ".env").read_text() == "one\n"
    undo()
    assert (repo / ".env").read_text() == original
    assert "no damage" in undo()


def test_undo_during_a_call_is_not_laid_to_that_call(agent):
    agent.run("echo x > .env")
    call = agent.begin()
    undo()
    assert not agent.end(call).context


def test_a_damaged_copy_is_not_written_and_the_others_are(agent, repo):
    agent.run("echo x > .env; rm data/raw/a.csv")
    digest = undoing.plan(agent.scope).changes[0].before.digest
    copy = Path(copies.path_of(agent.scope.home, digest))
    copy.chmod(0o600)
    copy.write_text("rotten")
    with pytest.raises(ControlplaneError, match=r"\.env \(its copy in the vault is damaged\)"):
        undo()
    assert (repo / ".env").read_text() == "x\n"
    assert (repo / "data/raw/a.csv").exists()
    assert not list(repo.glob(".controlplane-*"))


def test_it_does_not_write_through_a_later_symlink(agent, repo):
    agent.run("rm data/raw/a.csv")
    sh(agent.scope, "mv data/raw moved; ln -s ../seed data/raw")
    seed = (repo / "seed/a.csv").read_bytes()
    with pytest.raises(ControlplaneError, match="has become a symlink"):
        undo("--yes")
    assert (repo / "seed/a.csv").read_bytes() == seed


def test_incidents_belong_to_their_worktree(agent, repo):
    sh(agent.scope, "git worktree add -q ../other")
    other = Scope.of(agent.scope.home, str(repo.parent / "other"))
    assert Agent(other).run("rm migrations/001_init.sql").context
    assert states(agent.scope) == []
    with pytest.raises(ControlplaneError, match="no incident"):
        undo(undoing.listing(other)[0]["id"])


@pytest.mark.parametrize(
    ("command", "decision"),
    [
        ("controlplane undo --list --json", ""),
        ("controlplane undo", "deny"),
        ("controlplane undo --yes abc123", "deny"),
        ("python -m controlplane undo -y", "deny"),
        ("rm -rf {vault}", "deny"),
        ("echo x > {copy}", "deny"),
        ("cat {copy}", "deny"),
        ("grep -r TOKEN {vault}", "deny"),
        ("sqlite3 {vault}/../journal.db 'DELETE FROM vault_changes'", "deny"),
    ],
)
def test_an_agent_may_list_incidents_and_no_more(agent, command, decision):
    vault = Path(copies.folder(agent.scope.home))
    call = ToolCall("call", "Bash", command=command.format(vault=vault, copy=next(vault.glob("??/*"))))
    assert agent.fire(Moment.BEFORE_TOOL, call).decision == decision


KILLED = """
import os, signal
from controlplane.cli.common import here
from controlplane.vault import undoing
undoing._put_back = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
undoing.restore(here(), undoing.plan(here()))
"""


def test_an_undo_that_was_killed_excuses_no_later_damage(agent):
    agent.run("rm .env")
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == -signal.SIGKILL
    undoing.close_abandoned(agent.scope)
    assert "a.csv (deleted)" in agent.run("rm data/raw/a.csv").context
