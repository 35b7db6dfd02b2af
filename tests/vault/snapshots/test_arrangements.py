"""Subagents, repositories within repositories, and large files that change a little."""

import os
import random
from pathlib import Path

import pytest

from controlplane.core.hooks import Hook, Moment, ToolCall
from controlplane.vault.snapshots import jobs, objects
from controlplane.worker import routing
from tests.vault.snapshots.support import git, person, points, read, rewind, state
from tests.vault.support import TOOL, sh, unshielded

INNER = "git init -q {0}; echo x > {0}/x; git -C {0} add x; git -C {0} commit -qm x"


def test_a_subagents_work_is_the_turns_even_after_the_main_agent_stops(agent, scope):
    def fire(moment, call=None):
        hook = Hook(
            "claude", "", moment, agent.session, scope.root, agent="helper", call=call, env=os.environ
        )
        if moment is Moment.BEFORE_TOOL:
            return routing.before_tool(scope.home, scope.journal, scope, hook, unshielded, strict=False)
        return routing.other_moment(scope, hook, unshielded)

    before, call = state(scope.root), ToolCall("1", "Bash", command=TOOL)
    agent.say("Delegate.")
    fire(Moment.PROMPT)
    fire(Moment.BEFORE_TOOL, call)
    sh(scope, "rm README.md")
    agent.stop()
    person(scope, "echo late > src/app.py")
    fire(Moment.AFTER_TOOL, call)
    fire(Moment.SUBAGENT_STOP)
    assert [(each["prompt"], each["changes"]) for each in points()] == [("Delegate.", 2)]
    rewind("--yes")
    assert state(scope.root) == before


def test_submodules_and_nested_repositories_come_back_and_their_git_is_not_written(agent, scope):
    person(scope, f"{INNER.format('../lib')}; {INNER.format('nested')}")
    person(scope, "git -c protocol.file.allow=always submodule add -q ../lib lib; git commit -qm lib")
    person(scope, "echo mine >> lib/x; echo mine > lib/new; echo mine >> nested/x")
    before = state(scope.root, skip=())
    agent.turn("rm -r lib; echo agent > nested/x")
    rewind("--yes")
    assert state(scope.root, skip=()) == before
    assert git(scope, "-C", "lib", "status", "-s") == " M x\n?? new\n"


def test_small_edits_of_a_large_file_are_stored_as_differences(agent, scope, monkeypatch):
    monkeypatch.setattr(objects, "LARGE_PACK", 1_000_000)
    size, path = 4_500_000, Path(scope.root, "table.bin")
    path.write_bytes(first := random.Random(0).randbytes(size))
    for number in range(3):
        agent.turn(f"echo {number} >> table.bin; echo {number} > README.md")
        jobs.tidy(scope)
    assert sum(objects.packs(scope.home).values()) < size * 1.01
    rewind(points()[-1]["id"], "--yes")
    assert path.read_bytes() == first and read(scope, "README.md") != "0\n"


def test_packing_loses_nothing_that_a_snapshot_takes_meanwhile(agent, scope):
    def wanted():
        found = jobs._wanted(scope)
        if not asked:  # one of these is in an old pack, where nothing needed it
            asked.append(agent.turn("echo spare > README.md; echo new > Makefile"))
        return found

    asked, writer = [], objects.Writer(scope.home)
    agent.turn("echo one > README.md")
    writer.add(b"spare\n")
    writer.flush()
    with objects.in_use(scope.home), pytest.raises(BlockingIOError):
        objects.repack(scope.home, wanted, everything=True)
    objects.repack(scope.home, wanted, everything=True)
    assert objects.held(scope.home) == jobs._wanted(scope).keys() >= {objects.id_of(b"spare\n")}
