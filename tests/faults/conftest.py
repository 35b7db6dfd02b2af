import os
import subprocess

import pytest

from controlplane.core.home import Home
from controlplane.worker import control
from tests.support.people import eventually


class Witness:
    """An agent that keeps working through a fault, and remembers what the hooks acknowledged."""

    def __init__(self, user, client="claude"):
        self.user, self.agent, self.said = user, user.agent(client), []
        user.cli("protect", "data/", "--reason", "cannot be made again")
        self.agent.start()
        self.say("Move the invoice export to Parquet")
        self.worker()

    def say(self, text=None):
        self.said.append(f"{text or 'Now do step'} <{len(self.said)}>")
        return self.agent.prompt(self.said[-1])

    def carries_on(self):
        """Rules hold, ordinary work passes, and a compaction restores."""
        self.say()
        assert "cannot be made again" in self.agent.shell("rm -rf data/raw").reason
        assert not self.agent.edit("src/app.py").stopped
        restored = self.agent.compact()
        assert self.said[-1] in restored
        assert "invoice export" in restored

    def nothing_lost(self):
        rows = self.user.query("SELECT text FROM events WHERE kind = 'request'")
        assert sorted(row["text"] for row in rows) == sorted(self.said)

    @property
    def home(self):
        return Home(self.user.state)

    def worker(self):
        """The process id of a worker that answers."""
        return eventually(lambda: control.ask(self.home, "ping") and control.pid(self.home))


@pytest.fixture
def witness_of():
    return Witness


@pytest.fixture
def witness(user):
    return Witness(user)


@pytest.fixture
def mount():
    """Mounts for the length of a test."""
    points = []

    def unmount(point):
        points.remove(point)
        subprocess.run(["umount", "--lazy", point], check=True)

    def make(point, *args):
        if os.geteuid() or subprocess.run(["mount", *args, point], capture_output=True).returncode:
            pytest.skip("mounting a filesystem needs root on Linux")
        points.append(point)
        return lambda: unmount(point)

    yield make
    for point in reversed(list(points)):
        unmount(point)
