"""Random edits by an agent and a person, with snapshots and rewinds that are killed half way."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from controlplane.core.errors import ControlplaneError
from tests.vault.snapshots.support import points, rewind, state

NAMES = ["a", "b", "d", "d/a", "d/e", "d/e/f", "odd \n\udce9"]
# Dies at the given call that makes something last, or that changes a folder.
DOOMED = """
import os, signal, sys
from controlplane.core.home import Home
from controlplane.store.scope import Scope
from controlplane.vault.snapshots import rewinding

left = int(sys.argv[1])

def counted(call):
    def wrapper(*args, **options):
        global left
        if (left := left - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return call(*args, **options)
    return wrapper

for name in ("fsync", "replace", "unlink", "rmdir", "chmod", "symlink"):
    setattr(os, name, counted(getattr(os, name)))
scope = Scope.of(Home.find(), os.getcwd())
tree = rewinding.catch_up(scope)
if sys.argv[2:]:
    rewinding.carry_out(scope, rewinding.plan_for(scope, tree, sys.argv[2], [], redo=False))
"""


def edit(chance, top):
    """Anything may take anything's place."""
    path = Path(top, chance.choice(NAMES))
    if any(each.is_symlink() for each in path.parents):
        return
    act = chance.choice(["write", "write", "append", "delete", "folder", "link", "mode"])
    with suppress(FileExistsError, NotADirectoryError, FileNotFoundError, IsADirectoryError):
        if act in ("append", "mode") and not path.is_symlink():
            if act == "mode":
                path.chmod(chance.choice([0o700, 0o750, 0o755]))
            else:
                path.write_bytes(path.read_bytes() + b"more\r\n")
            return
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        if act == "write":
            path.write_bytes(chance.randbytes(chance.randrange(40)))
        elif act == "folder":
            path.mkdir()
        elif act == "link":
            path.symlink_to(chance.choice(["a", "..", "nowhere"]))


def killed(*args):
    done = subprocess.run([sys.executable, "-c", DOOMED, *map(str, args)], capture_output=True, text=True)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr


@pytest.mark.parametrize("seed", range(int(os.environ.get("PYTEST_REWIND_SEEDS", 4))))
def test_rewind_and_redo_give_back_the_same_bytes(agent, scope, seed):
    chance, overlap = random.Random(seed), seed % 2
    agents = Path(scope.root, "work")
    persons = agents if overlap else Path(scope.root, "own")
    for top in (agents, persons):
        top.mkdir(exist_ok=True)
        for _ in range(6):
            edit(chance, top)
    starts = []
    for number in range(4):
        starts.append(state(agents))
        agent.say(f"Turn {number}.")
        with agent.running():
            for _ in range(5):
                edit(chance, agents)
            Path(agents, "always").write_text(str(number))
        if number == seed % 4:
            killed(0)
        if chance.random() < 0.6:
            agent.stop()
        time.sleep(0.03)
        for _ in range(2):
            edit(chance, persons)
        time.sleep(0.03)

    first, latest, own = chance.randrange(4), state(scope.root), state(persons)
    name = points()[::-1][first]["id"]
    killed(chance.randrange(14), name)
    if chance.random() < 0.7:
        with suppress(ControlplaneError):  # a file of the person's may be in the way
            rewind(name, "--yes")
        if not overlap:
            assert state(agents) == starts[first]
            # A deletion has no time, so without a stop it may be the turn's, and the file comes back.
            files = {path: found for path, found in own.items() if found[1] is not None}
            assert files.items() <= state(persons).items()
    for _ in range(sum(each["kind"] == "rewind" for each in points())):
        rewind("--redo", "--yes")
    assert state(scope.root) == latest
