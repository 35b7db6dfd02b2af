"""The worker fails under working agents."""

import os
import random
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

from controlplane.core.files import locked
from controlplane.worker import control
from tests.support.people import eventually


def test_killed_at_random_moments(witness):
    done, chance, kills = threading.Event(), random.Random(7), []

    def kill_again_and_again():
        while not done.wait(chance.uniform(0.05, 0.5)):
            if pid := control.pid(witness.home):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                    kills.append(pid)

    def talk(number):
        agent = witness.user.agent(("claude", "codex")[number % 2])
        for step in range(15):
            # The same words twice must be kept twice, and a hook that was handled twice only once.
            agent.prompt(text := f"agent {number} says {step // 2}")
            witness.said.append(text)
            assert agent.shell("rm -rf data").stopped

    with ThreadPoolExecutor() as pool:
        killer = pool.submit(kill_again_and_again)
        try:
            list(pool.map(talk, range(3)))
            witness.carries_on()
            eventually(lambda: witness.agent.shell("rm -rf data").stopped and len(set(kills)) > 1)
        finally:
            done.set()
        killer.result()
    witness.nothing_lost()


def test_hung(witness):
    hung = witness.worker()
    os.kill(hung, signal.SIGSTOP)
    witness.carries_on()
    assert witness.worker() != hung
    eventually(lambda: not psutil.pid_exists(hung) or psutil.Process(hung).status() == psutil.STATUS_ZOMBIE)
    witness.nothing_lost()
    assert "stopped answering" in witness.user.attempt("controlplane", "doctor").stdout


def test_one_that_cannot_start(witness):
    witness.user.cli("down")
    witness.home.worker_socket.mkdir()
    witness.carries_on()
    witness.nothing_lost()
    assert "The worker failed" in witness.user.attempt("controlplane", "doctor").stdout


def test_one_that_loses_a_thread_gives_way(witness):
    witness.user.cli("down")
    broken = (
        "import runpy; from controlplane.worker import lanes; lanes.Lane._visit = lambda *_: 1 / 0;"
        "runpy.run_module('controlplane.worker', run_name='__main__')"
    )
    subprocess.run([sys.executable, "-c", broken, witness.user.state], env=witness.user.env, timeout=120)
    assert "A thread of the worker failed" in witness.say().notice
    witness.worker()
    witness.nothing_lost()


def test_a_new_one_is_started_once_the_last_has_left(witness, monkeypatch):
    monkeypatch.setattr(control, "START_SECONDS", 120)
    witness.user.cli("down")
    with ThreadPoolExecutor() as pool:
        with locked(control.lock_file(witness.home)):
            started = pool.submit(control.start_and_wait, witness.home)
            threading.Event().wait(0.5)
        assert started.result()
