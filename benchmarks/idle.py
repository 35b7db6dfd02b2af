"""What a real worker and its server cost while nothing happens, for `benchmarks.search`. It needs Linux.

A project first gains a task for every 50 rows: most are a colleague's, half are only questions, and each has
five checkpoints. The workers of all sizes are watched over the same seconds, once they have come to rest.
"""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from controlplane.core import faults, projects
from controlplane.worker import control, launchers
from tests.support import people

ROWS_A_TASK = 50
RESTING = 0.03  # seconds of CPU a second
QUIET_SECONDS = 3

TASKS = """
    INSERT INTO tasks (project_id, id, author, holder, title, status, slight, updated_at)
    SELECT id, gen_random_uuid(), login, login, 'Round the prices of order ' || n,
        CASE WHEN n % 5 = 0 THEN 'open' ELSE 'done' END, n % 2 = 0, now() - n * interval '1 min'
    FROM projects, generate_series(1, {count}) AS n,
        LATERAL (SELECT CASE WHEN n % 7 = 0 THEN 'member' ELSE 'colleague' END AS login) AS who;
    INSERT INTO task_checkpoints (project_id, id, task_id, author, trigger, state)
    SELECT project_id, gen_random_uuid(), id, author, 'end', jsonb_build_object('title', title)
    FROM tasks, generate_series(1, 5);
    UPDATE embeddings SET passages_model = (SELECT max(passages_model) FROM embeddings)
    WHERE passages_model = '';
"""
READ = "SELECT tup_returned AS rows FROM pg_stat_database WHERE datname = current_database()"


def cpu(pid):
    """The seconds of a process and of all that it has started, whether or not they have ended."""
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            if str(pid) in (path.parent.name, fields[1]):
                ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


@contextmanager
def worker(size):
    stage = size.stage
    stage.server.execute(TASKS.format(count=size.rows // ROWS_A_TASK), size.database)
    for statement in ("VACUUM ANALYZE", "CHECKPOINT"):
        stage.server.execute(statement, size.database)
    projects.enrol(stage.home, size.scope.project, stage.worktree)
    launchers.write(stage.home)
    env = people.environment(stage.home.path.parent)
    with subprocess.Popen([sys.executable, "-m", "controlplane.worker", stage.home.path], env=env) as process:
        try:
            yield process.pid
            assert process.poll() is None, "the worker has left"
            assert not faults.current(stage.home), faults.current(stage.home)
        finally:
            control.stop(stage.home)
            process.kill()


def spent(size, pid):
    postmaster = (size.stage.server.folder / "data/postmaster.pid").read_text().split()[0]
    with size.stage.owner(size.database) as db:
        rows = db.execute(READ).fetchone()["rows"]
    return 1000 * cpu(pid), 1000 * cpu(postmaster), rows


def is_resting(pids):
    before = [cpu(pid) for pid in pids]
    time.sleep(QUIET_SECONDS)
    return all(cpu(pid) - then < RESTING * QUIET_SECONDS for pid, then in zip(pids, before, strict=True))


@contextmanager
def watched(sizes, seconds):
    """For that long at least, and until the block ends."""
    with ExitStack() as held:
        pids = [held.enter_context(worker(size)) for size in sizes]
        people.eventually(lambda: is_resting(pids))
        time.sleep(10)  # until the server's statistics have the rows that the workers' start read
        began, before = time.monotonic(), list(map(spent, sizes, pids))
        yield
        time.sleep(max(began + seconds - time.monotonic(), 0))
        took, after = time.monotonic() - began, list(map(spent, sizes, pids))
    columns = []
    for then, now in zip(before, after, strict=True):
        own, server, rows = ((last - first) / took for first, last in zip(then, now, strict=True))
        columns.append((own, server, own + server, rows))
    labels = ("idle worker, ms/s", "idle server, ms/s", "both, ms/s", "rows read a second")
    for label, small, large in zip(labels, *columns, strict=True):
        print(f"{label:<20}{small:10.1f}{large:10.1f}{large / small:8.2f}", flush=True)
