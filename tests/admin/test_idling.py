"""What a worker repeats costs no more in a large project."""

import threading

from controlplane.store.postgres import records, tasks
from controlplane.store.scope import Job
from controlplane.worker.lanes import Lane


def test_the_latest_tasks_are_found_without_reading_the_others(desk, colleague):
    ana = colleague("ana")
    with desk.scope.postgres() as db:
        db.execute(
            """INSERT INTO tasks (project_id, id, title, slight, updated_at)
               SELECT id, gen_random_uuid(), 't', n < 2000, now() - n * interval '1 min'
               FROM projects, generate_series(1, 3000) n; ANALYZE"""
        )
    with ana.scope.postgres() as db:
        assert len(tasks.stamps(db, ana.scope.project.id, 10)) == 10
        assert len(records.recent_tasks(db, ana.scope.project.id, 10)) == 10
        read = "SELECT seq_tup_read + idx_tup_fetch AS rows FROM pg_stat_xact_user_tables WHERE relname = %s"
        assert db.execute(read, ["tasks"]).fetchone()["rows"] < 100


def test_a_copy_is_made_to_its_end_and_then_again_only_after_a_commit(scope, monkeypatch):
    more, moments = [False, False, True], ["first"]
    monkeypatch.setattr("controlplane.store.postgres.history.moment", lambda db: moments[-1])
    job = Job("copy", "sync", 0, lambda _: more.pop(), copies=True)
    lane = Lane("sync", [job], scope.journal, threading.Event())
    assert ([lane._visit(scope.project) for _ in range(4)], more) == ([True, False, False, False], [False])
    moments.append("second")
    lane._visit(scope.project)
    assert not more
