import io
import os
import stat
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from controlplane.core.errors import ControlplaneError
from controlplane.core.hooks import Moment, ToolCall
from controlplane.core.tasks import Mode
from controlplane.guard.policy import rules
from controlplane.store.journal import recovery
from controlplane.store.journal import vault as stored
from controlplane.vault import copies, coverage, jobs, sweeping, undoing, watch
from tests.support.people import eventually
from tests.vault.support import Agent, outside_a_call, sh, states, undo

MANY = "for d in $(seq 40); do mkdir data/d$d; for f in $(seq 10); do echo $d-$f > data/d$d/f$f; done; done"


def held(scope):
    return {path.read_bytes() for path in Path(copies.folder(scope.home)).glob("??/*")}


def after_sweeping(scope, check):
    return eventually(lambda: not jobs.sweep(scope) and check(), 120)


def far_files(scope):
    near = {os.fsdecode(path) for path, _ in stored.near_stamps(scope.journal, 1)}
    return [path for path in Path(scope.root).glob("data/d*/f*") if not {str(path), str(path.parent)} & near]


def test_copies_are_private_and_shared_between_equal_files(protected):
    sh(protected, "cp .env data/twin")
    found = coverage.report(protected)
    assert (found["complete"], found["files"], found["covered_files"], found["not_covered"]) == (
        True,
        12,
        12,
        [],
    )
    vault = Path(copies.folder(protected.home))
    assert len(list(vault.glob("??/*"))) == 11
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (vault, *vault.rglob("*"))} == {0}


def test_what_is_not_covered_is_named_with_the_reason(protected, repo):
    protected.home.settings.write_text("vault_file_mb = 0.005\n")
    rules.protect(protected, "/.env", mode=Mode.NO_ACCESS)
    assert coverage.lines(coverage.report(protected))[1:] == [
        "Not covered (no-access, and vault_no_access is off): .env",
        "Not covered (larger than vault_file_mb): data/app.db",
    ]
    assert (repo / ".env").read_bytes() not in held(protected)
    protected.home.settings.write_text("vault_no_access = true\n")
    assert coverage.report(protected)["not_covered"] == []
    assert (repo / ".env").read_bytes() in held(protected)
    protected.home.settings.write_text("")
    coverage.report(protected)
    jobs.collect(protected, grace=0)
    assert (repo / ".env").read_bytes() not in held(protected)


def test_the_total_holds_and_damage_without_a_copy_is_still_told(protected):
    protected.home.settings.write_text("vault_total_mb = 0.001\n")
    found = coverage.report(protected)
    assert [each["path"] for each in found["not_covered"]] == ["data/app.db"]
    assert found["vault_bytes"] == sum(map(len, held(protected))) <= 1000
    assert "data/app.db (deleted; no copy exists)" in Agent(protected).run("rm data/app.db").context
    with pytest.raises(ControlplaneError, match="had no copy"):
        undo()


def test_old_copies_go_once_no_incident_needs_them(agent, repo):
    scope, original = agent.scope, (repo / ".env").read_bytes()
    replaced = (repo / "data/raw/b.csv").read_bytes()
    sh(scope, "echo mine > data/raw/b.csv")
    agent.run("rm .env")
    jobs.collect(scope, grace=0)
    assert original in held(scope) and replaced not in held(scope)
    scope.home.settings.write_text("vault_days = 0.00000001\n")
    jobs.collect(scope, grace=0)
    assert original not in held(scope) and states(scope) == []
    for pattern in ("data/**", "/.env", "migrations/**", "docs/adr/**"):
        rules.unprotect(scope, pattern)
    assert coverage.report(scope)["files"] == 0
    jobs.collect(scope, grace=0)
    assert held(scope) == set() and stored.total(scope.journal) == 0


def test_lost_copies_are_made_again(agent):
    before = held(agent.scope)
    sh(agent.scope, f"rm -r {copies.folder(agent.scope.home)}")
    jobs.reconcile(agent.scope)
    assert coverage.report(agent.scope)["not_covered"] == []
    assert held(agent.scope) == before


def test_a_large_tree_is_swept_and_told_on_a_later_hook(protected, repo, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_REST", 0.01)
    sh(protected, MANY)
    after_sweeping(protected, lambda: stored.tree(protected.journal, protected.root).complete)
    assert len(stored.near_stamps(protected.journal, 1)) <= watch.NEAR_FILES + watch.NEAR_FOLDERS
    agent, (changed, deleted, *_, edited) = Agent(protected), far_files(protected)
    before = changed.read_bytes(), deleted.read_bytes()
    outside_a_call(protected, f"echo mine > {edited}")
    told = agent.run(f"echo x > {changed}; rm {deleted} .env").context
    assert ".env" in told and str(changed.relative_to(repo)) not in told
    later = after_sweeping(protected, lambda: agent.prompt().context)
    assert "vendor-tool" in later
    undo()
    assert (changed.read_bytes(), deleted.read_bytes(), edited.read_text()) == (*before, "mine\n")


def test_deleting_a_large_tree_is_told_at_once(protected, repo):
    sh(protected, MANY)
    assert "more" in Agent(protected).run("rm -r data").context
    undo()
    assert len(list(repo.glob("data/d*/f*"))) == 400


def test_an_incident_from_a_time_without_journal_is_saved_later(agent, repo):
    stand_in = replace(agent.scope, journal=recovery.copy_in_memory(agent.scope.journal))
    assert ".env" in Agent(stand_in).run("rm .env").context
    jobs.sweep(agent.scope)
    undo()
    assert (repo / ".env").exists()


def test_on_a_full_disk_nothing_is_overwritten_unsaved(agent, repo):
    scope, vault = agent.scope, copies.folder(agent.scope.home)
    sh(scope, f"mv {vault} ../kept; mkdir {vault}")
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", vault], capture_output=True
    ).returncode:
        pytest.skip("mounting a filesystem needs root on Linux")
    try:
        sh(scope, f"cp -r ../kept/* {vault}; ! cat /dev/zero > {vault}/filler")
        assert ".env" in agent.run("echo x > .env").context
        assert "disk" in coverage.report(scope)["not_covered"][0]["why"]
        with pytest.raises(ControlplaneError, match=r"Nothing was changed.*No space"):
            undo()
        assert (repo / ".env").read_text() == "x\n"
        os.unlink(f"{vault}/filler")
        undo()
        assert "DB_PATH" in (repo / ".env").read_text()
        assert undoing.listing(scope)[0]["state"] == "saved"
    finally:
        subprocess.run(["umount", "--lazy", vault], check=True)


def test_through_the_installed_hooks_with_and_without_a_worker(user):
    assert "6 of 6 sacred file(s) can be restored" in user.cli("protect", "data/**")
    victim, call = user.repo / "data/raw/a.csv", {"command": "vendor-tool tidy"}
    content = victim.read_bytes()
    for client in ("claude", "codex"):
        agent = user.agent(client)
        agent.before("Bash", call, client)
        victim.unlink()
        if client == "codex":
            user.cli("down")
        told = agent.after("Bash", call, client)
        assert "a.csv" in told.context and "a.csv" in told.notice
        user.cli("undo")
        assert victim.read_bytes() == content
    rows = user.query("SELECT client FROM guard_decisions WHERE kind = 'damaged' ORDER BY at")
    assert [row["client"] for row in rows] == ["claude", "codex"]


def test_sweeps_beside_calls_neither_hide_damage_nor_invent_it(agent, repo):
    scope, done = agent.scope, threading.Event()

    def sweep_on():
        while not done.wait(0.03):
            sweeping.sweep_for(watch.Watch(scope, scope.root), 60)

    with ThreadPoolExecutor() as pool:
        sweeper = pool.submit(sweep_on)
        try:
            for number in range(6):
                (repo / ".env").write_text(f"mine {number}")
                assert not agent.run().context
                assert ".env" in agent.run("rm .env").context + agent.prompt().context
                undo()
                assert (repo / ".env").read_text() == f"mine {number}"
        finally:
            done.set()
        sweeper.result()


def test_a_torn_copy_is_written_again(home):
    digest, _ = copies.put(home, io.BytesIO(b"whole"), 5)
    (copy := Path(copies.path_of(home, digest))).unlink()
    copy.write_bytes(b"wh\0\0\0")
    assert copies.put(home, io.BytesIO(b"whole"), 5) == (digest, 5)
    assert copy.read_bytes() == b"whole"


def test_a_sweep_holds_back_for_any_hook(protected, monkeypatch):
    sh(protected, MANY)
    monkeypatch.setattr(jobs, "SLICE_SECONDS", 0)
    monkeypatch.setattr(jobs, "LULL_SECONDS", 600)
    monkeypatch.setattr(jobs.hooks, "last_hook", float("-inf"))
    assert jobs.sweep(protected)
    assert Agent(protected).fire(Moment.BEFORE_TOOL, ToolCall("1", "Bash", command="rm .env")).decision
    assert not jobs.sweep(protected)


def test_a_file_restored_during_a_sweep_is_still_looked_at_by_hooks(agent, repo):
    agent.run("rm .env")
    sweep = sweeping.Sweep(watch.Watch(agent.scope, agent.scope.root))
    steps = sweep.steps()
    next(steps)  # its search has not met the file
    undo()
    list(steps)
    (repo / ".env").write_text("mine")
    agent.run("rm .env")
    undo()
    assert (repo / ".env").read_text() == "mine"
