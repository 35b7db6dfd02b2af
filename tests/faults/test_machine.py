"""The disk, the clock and the working directory fail under a working agent."""

import errno
import glob
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from controlplane.core import faults
from controlplane.core.files import locked
from controlplane.worker import control
from tests.support.people import eventually


def fill(folder):
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)), open(folder / "filler", "wb", 0) as file:
        while True:
            file.write(bytes(4096))


def write_transcript(witness):
    lines = ({"type": "user", "message": {"role": "user", "content": text}} for text in witness.said)
    witness.agent.transcript.write_text("".join(json.dumps(line) + "\n" for line in lines))


def test_a_full_disk(database_url, mount, new_user, user_home, repo, tmp_path, witness_of):
    (disk := tmp_path / "disk").mkdir()
    mount(disk, "-t", "tmpfs", "-o", "size=8m", "tmpfs")
    user = new_user(user_home, repo, CONTROLPLANE_HOME=str(disk / "state"))
    witness = witness_of(user.init("--database-url", database_url))
    witness.worker()
    fill(disk)
    notices = [witness.say("word " * 500 + "long").notice for _ in range(30)]
    assert sum("cannot be written" in notice for notice in notices) == 1
    witness.carries_on()
    (disk / "filler").unlink()
    witness.nothing_lost()
    user.cli("down")


def locked_journal(witness):
    db = sqlite3.connect(witness.user.state / "journal.db", timeout=60)
    db.execute("BEGIN IMMEDIATE")
    return closing(db)


def test_a_journal_that_is_locked_for_a_while_with_no_worker(witness):
    witness.user.cli("down")
    with ThreadPoolExecutor() as pool, locked(control.lock_file(witness.home)):
        with locked_journal(witness):
            said = pool.submit(witness.say)
            eventually(lambda: faults.current(witness.home), 60)
        said.result()
    assert not faults.current(witness.home)
    witness.nothing_lost()


def test_a_worker_that_holds_events_outstays_its_idle_time(witness):
    witness.user.cli("down")
    (witness.user.state / "settings.toml").write_text("embeddings = false\nidle_minutes = 0.1\n")
    witness.say()
    worker = witness.worker()
    with locked_journal(witness):
        witness.say()
        time.sleep(10)
        assert witness.worker() == worker
    witness.nothing_lost()


def test_a_new_worker_withdraws_the_fault_of_a_disk_that_has_room_again(witness):
    witness.user.cli("down")
    faults.record(witness.home, "journal-unwritable", "The disk is full.", "")
    witness.say()
    eventually(lambda: not faults.current(witness.home), 60)


def test_a_read_only_home(witness, mount):
    witness.user.cli("down")
    unmount = mount(witness.user.state, "--bind", "-o", "ro", witness.user.state)
    assert "cannot be written" in witness.say().notice
    write_transcript(witness)
    assert witness.agent.shell("rm -rf data").stopped
    assert not witness.agent.edit("src/app.py").stopped
    restored = witness.agent.compact()
    assert "invoice export" in restored
    assert witness.said[-1] in restored
    unmount()
    witness.agent.stop()
    witness.nothing_lost()


@pytest.mark.parametrize("start", [0, 8192], ids=["header", "pages"])
def test_a_corrupt_journal(witness, start):
    write_transcript(witness)
    witness.user.cli("flush")
    witness.user.cli("down")
    for path in witness.user.state.glob("journal.db*"):
        with path.open("r+b") as file:
            file.seek(start)
            file.write(b"\xa5" * max(path.stat().st_size - start, 0))
    assert witness.agent.shell("rm -rf data").stopped
    assert "journal was damaged" in witness.say().notice
    write_transcript(witness)
    witness.carries_on()
    witness.nothing_lost()


def test_rules_from_the_chat_outlive_the_journal(witness):
    witness.say("Don't touch src/util.py.")
    write_transcript(witness)
    witness.user.cli("down")
    for path in witness.user.state.glob("journal.db*"):
        path.write_bytes(b"\xa5" * 8192)
    witness.agent.compact()
    assert witness.agent.edit("src/util.py").stopped


def test_a_corrupt_policy_cache(witness):
    witness.user.cli("down")
    with locked(control.lock_file(witness.home)):  # no worker, so nothing fetches the policy again
        (compiled, *_) = sorted(witness.user.state.glob("policy/*"))
        compiled.write_text('{"torn')
        witness.carries_on()
    witness.nothing_lost()


@pytest.mark.parametrize("shift", ["-400d", "+400d"])
def test_a_wrong_clock(witness, shift):
    library = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
    if not library:
        pytest.skip("libfaketime is not installed")
    user, right = witness.user, dict(witness.user.env)
    user.cli("down")
    user.env |= {"LD_PRELOAD": library[0], "FAKETIME": shift, "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    worker = subprocess.Popen([sys.executable, "-m", "controlplane.worker", user.state], env=user.env)
    assert witness.worker() == worker.pid
    witness.carries_on()
    user.env = right
    user.cli("down")
    worker.wait()
    witness.carries_on()
    witness.nothing_lost()
    latest = user.query("SELECT count(*) FROM task_checkpoints")[0]["count"]
    assert latest == 2
    assert witness.said[-1] in user.cli("resume")


def test_a_deleted_working_directory(witness):
    gone = witness.user.repo / "build"
    witness.agent.cwd = gone
    witness.user.cli("down")
    # The hook's own process starts in the folder too, and finds it gone.
    command = f"cd {gone} && rm -rf {gone} && {{ {witness.agent.command('PreToolUse')}; }}"
    call = {"tool_name": "Bash", "tool_input": {"command": f"rm -rf {witness.user.repo}/data"}}
    printed = witness.user.run(
        "sh", "-c", command, stdin=json.dumps(witness.agent.payload("PreToolUse", **call))
    )
    assert '"deny"' in printed
    witness.say()
    assert witness.said[-1] in witness.agent.compact()
    witness.nothing_lost()


def test_a_deleted_worktree(witness):
    tree = witness.user.worktree("short-lived")
    agent = witness.user.agent("codex", tree)
    agent.prompt(text := "Rename the slug helper")
    witness.said.append(text)
    shutil.rmtree(tree)
    assert agent.shell(f"rm -rf {witness.user.repo}/data").stopped
    assert "slug helper" in eventually(agent.compact)
    witness.nothing_lost()


def test_a_rule_that_a_full_disk_does_not_take_is_said_not_to_be_in_force(witness, mount, tmp_path):
    user, full = witness.user, witness.user.state / "policy"
    user.cli("down")
    saved = shutil.copytree(full, tmp_path / "saved")
    mount(full, "-t", "tmpfs", "-o", "size=64k", "tmpfs")
    shutil.copytree(saved, full, dirs_exist_ok=True)
    fill(full)
    assert "not in force on this machine" in user.refused("protect", "docs/", "--personal")
    assert "stored for the project, but is not yet in force here" in user.refused("protect", "README.md")
    eventually(lambda: witness.agent.shell("rm README.md").stopped)
    assert not witness.agent.shell("rm docs/guide.md").stopped
    (full / "filler").unlink()
    user.cli("flush")
    user.cli("down")
    assert witness.agent.shell("rm README.md").stopped
    user.cli("down")
