"""Snapshots and rewinds when the disk is really full, and when no worker can start."""

import time
from pathlib import Path

import pytest

from controlplane.core import faults
from controlplane.core.errors import ControlplaneError
from controlplane.core.files import locked
from controlplane.vault.snapshots import jobs
from controlplane.worker import control
from tests.faults.test_machine import fill
from tests.vault.snapshots.conftest import agent  # noqa: F401
from tests.vault.snapshots.support import person, points, rewind, state


def small_disk(mount, folder):
    folder.mkdir(exist_ok=True)
    mount(folder, "-t", "tmpfs", "-o", "size=1m", "tmpfs")
    return folder


def test_a_full_disk_under_the_vault(agent, scope, mount):  # noqa: F811
    disk, before = small_disk(mount, scope.home.path / "vault"), state(scope.root)
    agent.turn("echo one > README.md")
    fill(disk)
    agent.turn("echo two > Makefile")
    assert [each.key for each in faults.take_untold(scope.home)] == ["snapshot"]
    agent.does("rm src/app.py")
    jobs.collect(scope)
    assert faults.take_untold(scope.home) == []
    person(scope, "echo mine > README.md")
    full = state(scope.root)
    with pytest.raises(ControlplaneError, match="Nothing was changed"):
        rewind("--yes", "--", "README.md")
    assert state(scope.root) == full
    (disk / "filler").unlink()
    rewind(points()[-1]["id"], "--yes", "--", ".", "README.md")
    assert state(scope.root) == before


def test_a_full_disk_under_the_files(agent, scope, mount):  # noqa: F811
    disk = small_disk(mount, Path(scope.root, "small"))
    person(scope, "seq 20000 > small/list")
    before = state(disk)
    agent.turn("echo agent > small/list")
    fill(disk)
    full = state(disk)
    with pytest.raises(ControlplaneError, match="No space left"):
        rewind("--yes")
    assert state(disk) == full
    (disk / "filler").unlink()
    rewind("--yes")
    assert state(disk) == before


def test_a_turn_with_no_worker(witness):
    user, talker = witness.user, witness.agent
    user.cli("down")
    with locked(control.lock_file(witness.home)):
        deadline = time.monotonic() + 120
        while not user.json("status")["snapshots"]["complete"] and time.monotonic() < deadline:
            talker.prompt("Look around.")
            talker.shell("vendor-tool list")
        before, tool = state(talker.cwd), {"command": "vendor-tool tidy"}
        talker.prompt("Tidy up.")
        assert not talker.before("Bash", tool, "call").stopped
        user.run("sh", "-c", "rm README.md .env; echo new > src/new.py")
        talker.after("Bash", tool, "call")
        talker.stop()
        user.cli("rewind", "--yes")
    assert state(talker.cwd) == before
