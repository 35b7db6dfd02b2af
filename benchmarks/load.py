"""Many agents from several homes on one Postgres, through the installed hooks, with kills on the way.

python -m benchmarks.load [--events N] [--agents N] [--homes N]

The server is backed up a third of the way through, and restored at the half. The first home loads the
embedding model. Exits with 1 if a promise is broken.
"""

import argparse
import os
import random
import signal
import sys
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import psycopg
from psycopg.conninfo import conninfo_to_dict

from benchmarks.stage import p50, p95, team
from controlplane.core import projects
from controlplane.core.home import Home
from controlplane.worker import control
from tests.support.backups import Backup
from tests.support.people import eventually

IDLE_MINUTES = 0.5
IDLE_SAMPLE_SECONDS = 20
KILL_SECONDS = 20
LIMITS_MB = {True: 450, False: 150}  # by whether the model is loaded
OUTPUT = "collected 12 items\n" + "tests/test_orders.py::test_total PASSED\n" * 12


def work(agent, number, events, waits):
    """A prompt, then nine commands, and so on. Returns the marks of the events that were acknowledged."""
    agent.start()
    marks = []
    for step in range(events):
        mark, started = f"agent{number}step{step}", time.perf_counter()
        if step % 10:
            response = OUTPUT if agent.client == "codex" else {"stdout": OUTPUT}
            agent.after("Bash", {"command": f"pytest -k {mark}"}, mark, tool_response=response)
        else:
            agent.prompt(f"Tidy the order totals, part {mark}")
        waits.append(time.perf_counter() - started)
        marks.append(mark)
        if step % 100 == 99:
            assert agent.shell("rm -rf data").stopped
            agent.stop("")
    return marks


def workers_of(user):
    """Those that hold the home's socket or lock for longer than it takes a loser of the race to leave."""
    found = []
    for process in psutil.process_iter(["cmdline", "create_time", "status"]):
        words = process.info["cmdline"] or []
        if words[-2:] == ["controlplane.worker", str(user.state)]:
            with suppress(psutil.Error):
                if any(
                    each.laddr == str(Home(user.state).worker_socket)
                    for each in process.net_connections("unix")
                ):
                    found.append(process)
    return found


class Watch:
    """Samples the workers, and kills one of them or a Postgres backend now and then."""

    def __init__(self, server, users, share_done):
        self.share_done, self.backup, self.restored = share_done, None, False
        self.server, self.users, self.done = server, users, threading.Event()
        self.megabytes, self.kills = defaultdict(list), Counter()
        self.most_workers = self.most_connections = 0

    def run(self):
        chance = random.Random(1)
        while not self.done.wait(KILL_SECONDS):
            self.sample()
            self.go_back_in_time()
            # The first two are spared, so that their memory can be followed over the whole run.
            if self.kills.total() % 4 < 3 and (pid := control.pid(Home(chance.choice(self.users[2:]).state))):
                self.kill("worker", pid)
            elif backends := self.backends():
                self.kill("Postgres", chance.choice(backends))  # it ends every connection and recovers

    def go_back_in_time(self):
        database = conninfo_to_dict(projects.active(Home(self.users[0].state))[0].database)["dbname"]
        if not self.backup and self.share_done() > 1 / 3:
            self.backup = Backup(self.server.programs, self.server.url(database), self.server.folder / "dump")
        elif self.backup and not self.restored and self.share_done() > 1 / 2:
            self.backup.restore_beside(self.server, database)
            self.restored = True

    def kill(self, what, pid):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
            self.kills[what] += 1

    def backends(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.server.url()) as db:
            return [
                pid
                for (pid,) in db.execute(
                    "SELECT pid FROM pg_stat_activity WHERE application_name = 'controlplane'"
                )
            ]
        return []

    def sample(self):
        self.most_connections = max(self.most_connections, len(self.backends()))
        for number, user in enumerate(self.users):
            workers = workers_of(user)
            self.most_workers = max(self.most_workers, len(workers))
            with suppress(psutil.Error):
                self.megabytes[number] += [worker.memory_info().rss / 1e6 for worker in workers]


def server_seconds(server):
    """The CPU time of Postgres so far, with that of its ended processes."""
    top = psutil.Process(int((server.folder / "data/postmaster.pid").read_text().split()[0]))
    total = sum(top.cpu_times()[:4])
    for child in top.children():
        with suppress(psutil.Error):
            total += sum(child.cpu_times()[:2])
    return total


def idle_cost(server, users):
    """What a home whose worker runs, and whose agents do nothing, costs the server each second."""
    for user in users:
        user.agent().start()
    before = server_seconds(server)
    time.sleep(IDLE_SAMPLE_SECONDS)
    return (server_seconds(server) - before) / IDLE_SAMPLE_SECONDS / len(users)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    parser.add_argument("--agents", type=int, default=50)
    parser.add_argument("--homes", type=int, default=5)
    args = parser.parse_args()
    settings = [
        f"idle_minutes = {IDLE_MINUTES}\nembeddings = {str(not n).lower()}\n" for n in range(args.homes)
    ]
    with team(*settings) as (server, users), ThreadPoolExecutor(args.agents + 1) as pool:
        users[0].cli("protect", "data/")
        for user in users:
            eventually(lambda user=user: user.agent().shell("rm -rf data").stopped)
        users[0].cli("remember", "Prices are kept as integer cents.")
        print(f"an idle home: {idle_cost(server, users) * 1e3:.1f} ms of the server's CPU a second")
        spent = server_seconds(server)
        waits, started = [], time.perf_counter()
        watch = Watch(server, users, lambda: len(waits) / args.events)
        watching = pool.submit(watch.run)
        agents = [users[n % args.homes].agent(("claude", "codex")[n % 2]) for n in range(args.agents)]
        talks = [
            pool.submit(work, each, n, args.events // args.agents, waits) for n, each in enumerate(agents)
        ]
        try:
            sent = Counter(mark for talk in talks for mark in talk.result())
        finally:
            watch.done.set()
        watching.result()
        seconds = time.perf_counter() - started
        print(f"{sent.total()} events from {args.agents} agents in {args.homes} homes, in {seconds:.0f} s")
        print(f"a hook, with every core busy: p50 {p50(waits) * 1e3:.0f} ms, p95 {p95(waits) * 1e3:.0f} ms")
        spent = server_seconds(server) - spent
        print(f"an event: {spent / sent.total() * 1e3:.2f} ms of the server's CPU, polling included")
        broken = check(users, sent, watch)
    sys.exit(f"BROKEN: {', '.join(broken)}" if broken else 0)


def check(users, sent, watch):
    for user in users:
        eventually(lambda user=user: user.attempt("controlplane", "flush").returncode == 0, 300)
    rows = users[0].query(r"SELECT substring(command || text FROM 'agent\d+step\d+') AS mark FROM events")
    stored = Counter(row["mark"] for row in rows if row["mark"])
    (size,) = users[0].query("SELECT pg_database_size(current_database()) AS bytes")
    lost, doubled = (sent - stored).total(), (stored - sent).total()
    print(f"killed: {dict(watch.kills)}; restored: {watch.restored}; lost {lost}, doubled {doubled}")
    print(f"database: {size['bytes'] / sent.total():.0f} bytes an event")
    print(f"at most {watch.most_workers} worker a home, {watch.most_connections} connections in all")
    broken = ["delivery"] * bool(lost or doubled) + ["workers"] * (watch.most_workers > 1)
    broken += ["rules"] * (not all(user.agent().shell("rm -rf data").stopped for user in users))
    for number, samples in watch.megabytes.items():
        quarters = [round(samples[(len(samples) - 1) * part // 4]) for part in (1, 2, 3, 4)]
        print(f"home {number}: worker's MB by quarter {quarters}, most {max(samples):.0f}")
        broken += ["memory"] * (max(samples) > LIMITS_MB[number == 0])
    for user in users:
        for fault in user.json("status")["faults"]:
            print(f"fault: {fault}")
    time.sleep(IDLE_MINUTES * 60 + 15)
    left = [
        each
        for each in psutil.process_iter(["cmdline"])
        if str(users[0].home.parent) in str(each.info["cmdline"])
    ]
    print(f"processes left after the idle time: {len(left)}")
    return broken + ["idle"] * bool(left)


if __name__ == "__main__":
    main()
