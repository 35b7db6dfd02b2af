"""A release that is in use, with its worker running, gives way to today's version."""

import subprocess

import pytest

from controlplane import __version__
from controlplane.core import faults
from controlplane.core.home import Home
from controlplane.worker import control
from tests.released import story
from tests.support import packages, releases
from tests.support.people import HOOK_FILES, eventually, make_home

# The worker leaves within half a second of its files being replaced. This one stays until a hook comes, so
# that its jobs surely meet the new modules. It has rows to deliver by then, and work in hand that needs a
# module of its own.
LINGERING = """
import runpy, threading
from controlplane.worker import delivery
from controlplane.worker.server import Server
replaced, once, send = Server.superseded, threading.Lock(), delivery._send
delivery._send = lambda *arguments: once.locked() and send(*arguments)
def linger(server):
    if replaced(server) and once.acquire(blocking=False):
        server._deferred.put(lambda: __import__("controlplane.moved_away"))
Server.superseded = linger
runpy.run_module("controlplane.worker", run_name="__main__")
"""


@pytest.fixture
def user(release, new_user, user_home, shop, tmp_path):
    return releases.give(new_user(user_home, shop), release.name, tmp_path / "env")


def worker_of(user):
    home = Home(user.state)
    return eventually(lambda: control.ask(home, "ping") and control.pid(home))


def goes_on(user, agent):
    """The open session is guarded and restored, and all that the release had is there."""
    story.guards(agent)
    assert "failed" not in agent.prompt(story.LATE_MEMORY).notice
    restored = agent.compact()
    assert all(words in restored for words in (story.REQUEST, story.LATE_MEMORY, "Use pyarrow", "src/app.py"))
    user.cli("undo", "--yes")
    assert (user.repo / "data/orders.csv").read_text() == story.ORDERS
    assert story.MEMORY in user.cli("search", "invoices rounded")
    requests = user.query("SELECT text FROM events WHERE kind = 'request' ORDER BY at")
    assert [row["text"] for row in requests] == [story.REQUEST, story.LATE_REQUEST, story.LATE_MEMORY]
    (member,) = user.json("member", "list")
    assert [machine["version"] for machine in member["machines"]][:1] == [__version__]
    worker_of(user)
    eventually(lambda: not faults.current(Home(user.state)))  # a job's is over once it has run again


def test_installed_over_it(user, tmp_path):
    agent = story.work(user.init())
    settings = [(user.home / HOOK_FILES[client]).read_bytes() for client in ("claude", "codex")]
    user.cli("down")
    old = subprocess.Popen([tmp_path / "env/bin/python", "-I", "-c", LINGERING, user.state], env=user.env)
    assert worker_of(user) == old.pid
    agent.prompt(story.LATE_REQUEST)

    releases.install(tmp_path / "env", packages.wheel())
    assert user.cli("--version").split() == ["controlplane", __version__]
    eventually(lambda: "moved_away" in Home(user.state).log.read_text())
    user.cli("protect", "README.md")  # migrates the journal and the database under the old worker
    assert old.poll() is None
    goes_on(user, agent)
    old.wait(60)
    assert [(user.home / HOOK_FILES[client]).read_bytes() for client in ("claude", "codex")] == settings


def test_installed_beside_it_with_a_colleague_who_stays(release, user, new_user, postgres, tmp_path):
    url = postgres.url(postgres.new_database())
    agent = story.work(user.init("--database-url", url))
    agent.prompt(story.LATE_REQUEST)
    old, path = worker_of(user), user.env["PATH"]

    user.env["PATH"] = path.partition(":")[2]
    assert "They now run this one" in user.attempt("controlplane", "migrate").stderr
    goes_on(user, agent)
    assert worker_of(user) != old

    # The release works on with the new schema, and with the rows that today's version wrote.
    user.cli("protect", "README.md", "--reason", "set by a newer colleague")
    colleague = new_user(make_home(tmp_path / "colleague"), story.repository(tmp_path / "clone"), PATH=path)
    assert colleague.init("--database-url", url).cli("--version").split() == ["controlplane", release.name]
    theirs = colleague.agent()
    theirs.start()
    assert story.LATE_MEMORY in colleague.cli("resume", "parquet")
    assert "set by a newer colleague" in theirs.shell("rm README.md").reason
    theirs.prompt("Speed up the importer")
    colleague.cli("remember", "The importer reads ten files at once")
    assert "Speed up the importer" in theirs.compact()
    colleague.cli("flush")
    assert "ten files" in user.cli("search", "importer files")
    assert faults.current(Home(colleague.state)) == []


def test_rules_of_conduct_outlast_a_colleague_on_the_release(release, user, new_user, database_url, tmp_path):
    path = user.env["PATH"]
    user.env["PATH"] = path.partition(":")[2]
    agent = user.init("--database-url", database_url).agent()
    agent.start()
    agent.prompt("Speed up the importer. Never push to main. Don't amend commits.")
    agent.edit("src/app.py")
    agent.compact()
    user.cli("flush")

    colleague = new_user(make_home(tmp_path / "colleague"), story.repository(tmp_path / "clone"), PATH=path)
    theirs = colleague.init("--database-url", database_url).agent()
    colleague.cli("task", "list")
    theirs.start()
    theirs.shell("controlplane resume importer --take")
    theirs.prompt("Go on with the importer")
    theirs.edit("src/app.py")
    theirs.compact()
    colleague.cli("flush")
    assert len(user.query("SELECT DISTINCT task_id FROM task_checkpoints")) == 1
    assert user.query("SELECT 1 FROM task_checkpoints WHERE NOT state ? 'conduct'")

    # On another machine, where no session has had the task.
    back = new_user(make_home(tmp_path / "back"), story.repository(tmp_path / "other"))
    back.init("--database-url", database_url).cli("task", "list")
    assert len(back.json("task", "rules", "importer")) == 2
    back.cli("task", "lift", "amend", "--task", "importer")
    assert [rule["pattern"] for rule in back.json("task", "rules", "importer")] == ["never push to main"]
    again = back.agent()
    again.start()
    again.shell("controlplane resume importer --take")
    again.prompt("Finish the importer")
    assert again.shell("git push origin HEAD:main").stopped
    assert not again.shell("git commit --amend").stopped
