"""After a long outage."""

import threading

from controlplane.store.journal import outbox
from controlplane.store.postgres import writers
from controlplane.worker import delivery, jobs
from controlplane.worker.lanes import Lane
from tests.support.people import eventually


def pile_up(person, turns):
    agent = person.agent()
    for number in range(turns):
        agent.turn(f"Tidy the totals, part {number}")
        for job in jobs.every():
            if job.lane == "local" and job.on_flush:
                job.run(person.scope)
    return agent


def test_a_batch_calls_each_writer_once_and_status_shows_the_progress(team, monkeypatch):
    owner, called = team.owner, []
    pile_up(owner, 6)
    kinds = [each.kind for each in outbox.waiting(owner.scope.journal, owner.project, 12)]
    for kind, writer in writers.WRITERS.items():
        monkeypatch.setitem(
            writers.WRITERS, kind, lambda *given, k=kind, w=writer: (called.append(k), w(*given))
        )
    monkeypatch.setattr(delivery, "BATCH", 12)
    total = owner.json("status")["backlog"]
    assert delivery.deliver(owner.scope)
    assert sorted(called) == sorted(set(kinds)) != sorted(kinds)
    assert f"Catching up: 12 of {total} rows" in owner.cli("status")
    owner.sync()
    assert owner.json("status")["delivery"] is None
    assert len(owner.sql("SELECT 1 FROM events WHERE kind = 'request'")) == 6


def test_delivering_all_ends_though_agents_go_on(team, monkeypatch):
    owner, write = team.owner, writers.write
    agent = pile_up(owner, 1)
    monkeypatch.setattr(writers, "write", lambda *given: (write(*given), agent.shell("rm -rf .git")))
    delivery.deliver_all(owner.scope)
    assert owner.json("status")["backlog"] == 1


def test_a_new_rule_does_not_wait_behind_a_delivery(team):
    ann, leaving = team.add("ann"), threading.Event()
    agent = pile_up(ann, 1)
    lanes = [Lane(name, jobs.every(), ann.scope.journal, leaving) for name in ("rules", "sync")]
    with team.owner.connect(autocommit=False) as db:
        db.execute("LOCK events")
        for lane in lanes:
            lane.thread.start()
        try:
            eventually(lambda: team.owner.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
            team.owner.cli("protect", "data/")
            eventually(lambda: agent.shell("rm -r data").stopped)
        finally:
            leaving.set()
    for lane in lanes:
        lane.thread.join()
