"""The path from an installed hook command to its answer."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from controlplane.core.files import locked
from controlplane.core.home import Home
from controlplane.worker import control
from controlplane.worker.server import SPARE_THREADS
from tests.support.people import eventually


def processes_of(user):
    """Workers, and the embedded server, by the home in their command lines."""
    everybody = psutil.process_iter(["cmdline"])
    return [each for each in everybody if str(user.state) in " ".join(each.info["cmdline"] or ())]


@pytest.mark.parametrize("client", ["claude", "codex"])
@pytest.mark.parametrize("with_worker", [True, False])
def test_brief_block_checkpoint_restore(user, client, with_worker):
    user.cli("protect", "data/", "--reason", "cannot be made again")
    user.cli("source", "add", "docs/guide.md", "--about", "how imports work")
    if not with_worker:
        user.cli("down")
    agent = user.agent(client)
    with locked(user.state / "locks" / ("unused" if with_worker else "worker")):
        assert "how imports work" in agent.start().context
        agent.prompt("Move the invoice export to Parquet.")
        assert "cannot be made again" in agent.shell("rm -rf data/raw").reason
        assert not agent.edit("src/orders.py").stopped
        restored = agent.compact()
    for piece in ("invoice export", "src/orders.py", "data/", "docs/guide.md"):
        assert piece in restored
    assert "src/orders.py" in str(user.query("SELECT state FROM task_checkpoints"))
    assert user.json("status")["faults"] == []


def test_bad_payloads_block_nothing_and_reach_doctor(user):
    agent = user.agent()
    unknown = json.dumps(agent.payload("SomethingNew"))
    for payload in ("", "{", "[]", "null", "{}", "[" * 100_000, unknown):
        assert not agent.send("PreToolUse", payload).stopped
    findings = json.loads(user.attempt("controlplane", "doctor", "--json").stdout)
    assert any("not understood" in each["detail"] and "7 times" in each["detail"] for each in findings)
    assert "doctor --clear" in user.attempt("controlplane", "doctor").stdout
    assert "not understood" not in user.attempt("controlplane", "doctor", "--clear").stdout


def test_a_repository_without_init_is_not_recorded(user):
    stranger = user.agent("claude", user.other_repo("stranger"))
    assert stranger.start().context == ""
    stranger.prompt("A private matter")
    stranger.edit("secret-plans.txt")
    assert stranger.compact() == ""
    user.cli("down")
    stored = b"".join(
        path.read_bytes() for path in user.state.rglob("*") if path.is_file() and not path.is_symlink()
    )
    assert b"private matter" not in stored
    assert b"secret-plans" not in stored


def test_no_secret_is_written_anywhere(user):
    token = "ghp_" + "a1B2c3D4e" * 4
    user.cli("protect", "data/")
    agent = user.agent()
    agent.prompt(f"Deploy with {token}. Never print {token}.")
    assert agent.shell(f"TOKEN={token} rm -rf data").stopped
    call = {"command": f"curl -H 'X-Key: {token}' example.invalid; rm build/app.js"}
    agent.before("Bash", call, "one")
    agent.after("Bash", call, "one", tool_response={"stdout": token})
    agent.stop(f"I used {token}")
    assert token not in agent.compact()
    for (table,) in (
        row.values() for row in user.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    ):
        assert token not in str(user.query(f"SELECT * FROM {table}"))
    for path in user.state.rglob("*"):
        assert path.is_symlink() or not path.is_file() or token.encode() not in path.read_bytes(), path


def test_racing_hooks_leave_one_worker(user):
    user.cli("down")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: user.agent().start(), range(8)))
    eventually(lambda: control.ask(Home(user.state), "ping") and len(processes_of(user)) == 1)


def test_a_worker_that_is_still_starting_is_stopped_too(user):
    home = Home(user.state)
    control.stop(home)
    control.start(home)
    assert control.stop(home)
    eventually(lambda: not processes_of(user))
    assert not control.stop(home)


def test_nothing_is_left_after_the_idle_time(new_user, user_home, repo):
    user = new_user(user_home, repo).init()
    data = user.query("SELECT current_setting('data_directory') AS path")[0]["path"]
    user.cli("down")
    (user.state / "settings.toml").write_text("embeddings = false\nidle_minutes = 0.05\n")
    user.agent().prompt("Tidy the totals")
    lock = type(repo)(data, "postmaster.pid")
    eventually(lock.exists)
    eventually(lambda: not lock.exists() and not processes_of(user))
    (user.state / "settings.toml").write_text("embeddings = false\n")
    assert len(user.query("SELECT 1 FROM events")) == 1


def test_a_home_with_a_long_and_awkward_path(database_url, new_user, tmp_path, repo):
    from tests.support.people import make_home

    user = new_user(make_home(tmp_path / ("it's a $long path " * 6)), repo).init(
        "--database-url", database_url
    )
    user.cli("protect", "data/")
    assert user.agent().shell("rm -rf data").stopped
    assert user.json("status")["worker_pid"]


def test_a_verdict_imports_only_the_standard_library(user):
    user.cli("protect", "data/")
    user.cli("down")
    agent = user.agent()
    payload = agent.payload("PreToolUse", tool_name="Bash", tool_input={"command": "rm -rf data"})
    user.state.joinpath("bin/hook").write_text(
        user.state.joinpath("bin/hook").read_text().replace(" -I -S ", " -I -S -X importtime ")
    )
    done = subprocess.run(
        ["sh", "-c", agent.command("PreToolUse")], input=json.dumps(payload), capture_output=True, text=True
    )
    assert '"deny"' in done.stdout
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()[1:]}
    assert imported - sys.stdlib_module_names - {"org"} == {"controlplane"}


def test_a_burst_of_sessions_leaves_no_thread_or_process_behind(user):
    user.agent().start()
    eventually(lambda: control.ask(Home(user.state), "ping"))
    user.cli("flush")
    worker = psutil.Process(control.pid(Home(user.state)))
    eventually(lambda: user.query("SELECT 1 FROM sessions"))
    before = worker.num_threads()
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda number: user.agent().prompt(f"Tidy part {number}"), range(32)))
    eventually(lambda: worker.num_threads() <= before + SPARE_THREADS and not worker.children(), 60)
    eventually(lambda: processes_of(user) == [worker])
