"""A long outage's backlog drains while agents work, and a new rule does not wait for it.

python -m benchmarks.backlog [--rows N] [--agents N] [--pause SECONDS]
"""

import argparse
import itertools
import json
import random
import re
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from benchmarks import stage
from benchmarks.load import OUTPUT
from controlplane.core.files import locked
from controlplane.core.home import Home
from controlplane.store.journal import outbox
from controlplane.store.journal.database import Journal
from tests.support.people import eventually

RULES = 8
ID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")


def turn(agent, number, pause):
    agent.prompt(f"Tidy the order totals, part {number}")
    for step in range(6):
        time.sleep(pause)
        agent.after(
            "Bash", {"command": f"pytest -k t{step}"}, str(uuid.uuid4()), tool_response={"stdout": OUTPUT}
        )
    agent.edit(f"src/part{number % 20}.py")
    agent.stop("The totals are tidy.")


def work(agent, pause, done):
    time.sleep(random.uniform(0, pause))
    for number in itertools.count():
        if done.is_set():
            return
        turn(agent, number, pause)


def pile_up(user, journal, project, rows):
    """One real session's rows, in their order, again and again under new ids."""
    agent = user.agent()
    for number in range(10):
        turn(agent, number, 0.1)
    time.sleep(2)
    sample = [(each.kind, json.dumps(each.row)) for each in outbox.waiting(journal, project, rows)]
    for _ in range(rows // len(sample)):
        salt = uuid.uuid4()
        with journal.transaction(durable=False):
            for kind, body in sample:
                renamed = ID.sub(lambda old, salt=salt: str(uuid.uuid5(salt, old[0])), body)
                outbox.send_packed(journal, project, kind, [renamed])


def rule_arrives(admin, member, name):
    time.sleep(random.uniform(0, 2))
    admin.cli("protect", name)
    began, agent = time.monotonic(), member.agent()
    eventually(lambda: agent.shell(f"touch {name}").stopped, 600)
    return time.monotonic() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--agents", type=int, default=20)
    parser.add_argument("--pause", type=float, default=1.0, help="between an agent's calls")
    args = parser.parse_args()
    random.seed(1)
    plain, done = "embeddings = false\n", threading.Event()
    with stage.team(plain, plain) as (_, (admin, member)), ThreadPoolExecutor(args.agents) as pool:
        journal, project = Journal(Home(member.state)), member.json("status")["project"]["id"]
        usual = [rule_arrives(admin, member, f"usual{number}") for number in range(RULES)]
        with locked(member.state / f"locks/delivery-{project}"):  # nothing is delivered meanwhile
            pile_up(member, journal, project, args.rows)
            waiting, last = outbox.backlog(journal, project), outbox.last_seq(journal)
            talks = [pool.submit(work, member.agent(), args.pause, done) for _ in range(args.agents)]
        began, during = time.monotonic(), []
        try:
            while (outbox.first_waiting(journal, project) or last + 1) <= last:
                if len(during) < RULES:
                    during.append(rule_arrives(admin, member, f"during{len(during)}"))
                time.sleep(0.5)
            eventually(lambda: outbox.backlog(journal, project) < 200, 600)
            seconds, added = time.monotonic() - began, outbox.last_seq(journal) - last
        finally:
            done.set()
        for talk in talks:
            talk.result()
        print(f"{waiting:,} rows drained in {seconds:.0f} s, while {args.agents} agents added {added:,}")
        print(f"rows that Postgres rejected: {len(outbox.rejected(journal, project))}")
        for name, waits in (("with no backlog", usual), ("while it drains", during)):
            print(f"a rule, {name}: median {stage.p50(waits):.1f} s, most {max(waits):.1f} s of {len(waits)}")


if __name__ == "__main__":
    main()
