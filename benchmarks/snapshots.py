"""A snapshot after a ten-file change against `git status`, and the disk that turns add.

python -m benchmarks.snapshots [--files N] [--turns N]
"""

import argparse
import os
import random
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.stage import p50
from controlplane.core import projects, worktrees
from controlplane.core.home import Home
from controlplane.store.journal import purges, turns
from controlplane.store.journal import snapshots as stored
from controlplane.store.journal.database import Journal
from controlplane.store.scope import ProjectScope
from controlplane.vault.snapshots import jobs, stat_index, taking
from tests.support import people

PER_FOLDER, CHANGED, LINES = 20, 10, 60


def line(chance):
    return f"value_{chance.randrange(10**4)} = compute({chance.random()}, {chance.randrange(10**6)})\n"


def make_project(top, files, chance):
    os.environ.update(people.environment(people.make_home(top)))
    paths = [top / f"shop/p{n // PER_FOLDER**2}/f{n // PER_FOLDER}/m{n}.py" for n in range(files)]
    pool = [line(chance) for _ in range(5000)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(chance.choices(pool, k=LINES)))
    time.sleep(1)  # or git would read the newest files at every status
    for args in (["init", "-q"], ["-c", "core.bigFileThreshold=1", "add", "."]):
        subprocess.run(["git", *args], cwd=top / "shop", check=True)
    subprocess.run(["git", "-c", "gc.auto=0", "commit", "-qm", "Start"], cwd=top / "shop", check=True)
    home = Home(top / ".controlplane")
    home.create()
    project = projects.Project("shop", "shop", projects.EMBEDDED, "dev", "dev")
    checkout = projects.enrol(home, project, worktrees.at(str(top / "shop")))
    return ProjectScope(home, Journal(home), checkout.project), paths


def timed(work):
    """Seconds by the clock, and of CPU."""

    def cpu():
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    began, used = time.perf_counter(), cpu()
    work()
    return time.perf_counter() - began, cpu() - used


def disk(scope):
    purges.drop_earlier_pages(scope.journal)
    return sum(path.lstat().st_blocks * 512 for path in scope.home.path.rglob("*"))


def sizes(paths):
    return [(path, path.stat().st_size) for path in paths]


def play_turn(scope, tree, number, paths, chance):
    """Returns the size of the files that it changed, and of the lines that it added."""
    who = ("shop", "session", tree.id, turns.TURN, "", "claude", "")
    began = time.time()
    turn = turns.add(
        scope.journal, turns.Turn(0, f"{number:016x}", *who, began, began, "", {"prompt": "Go on."})
    )
    added = sum(path.write_text(path.read_text() + line(chance)) - size for path, size in sizes(paths))
    turns.add_call(scope.journal, turns.Call(turn.number, "", "call", began, time.time(), True, "any", ()))
    return sum(size for _, size in sizes(paths)), added


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--turns", type=int, default=200)
    options, chance = parser.parse_args(), random.Random(0)
    with tempfile.TemporaryDirectory(prefix="cp-bench-") as scratch:
        scope, paths = make_project(Path(scratch).resolve(), options.files, chance)
        root = scope.project.clones[0]
        time.sleep(stat_index.SETTLED_SECONDS)
        first, _ = timed(lambda: taking.take(scope, root))
        jobs.tidy(scope)
        tree, base, changed, ours, gits = stored.find(scope.journal, root), disk(scope), [], [], []
        for number in range(options.turns):
            changed.append(play_turn(scope, tree, number, chance.sample(paths, CHANGED), chance))
            gits.append(timed(lambda: subprocess.run(["git", "status"], cwd=root, capture_output=True)))
            ours.append(timed(lambda: taking.take(scope, root)))
            jobs.tidy(scope)
        added = disk(scope) - base
        assert len(turns.changes(scope.journal, options.turns)) == CHANGED
    print(f"{options.files:,} files: the first snapshot took {first:.1f} s and {base / 1e6:.0f} MB")
    for index, measure in enumerate(("clock", "CPU")):
        snapshot, status = (p50([each[index] for each in times]) * 1000 for times in (ours, gits))
        print(f"{measure}: snapshot {snapshot:.0f} ms, git status {status:.0f} ms, {snapshot / status:.2f}x")
    print(f"{options.turns} turns added {added / 1e6:.2f} MB of disk")
    for what, size in zip(
        ("changed files", "added lines"), map(sum, zip(*changed, strict=True)), strict=True
    ):
        print(f"{added / size:.2f}x the {size / 1e6:.2f} MB of the {what}")


if __name__ == "__main__":
    main()
