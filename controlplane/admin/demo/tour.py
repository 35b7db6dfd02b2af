"""The story: a rewind, a sentence enforced and a plan that survives. Then Codex carries the task on."""

from __future__ import annotations

import json
import shlex
import textwrap
from collections.abc import Callable
from pathlib import Path

from controlplane.admin.demo import stage
from controlplane.admin.demo.actor import Actor
from controlplane.clients.samples import read_reply
from controlplane.core.errors import ControlplaneError

Show = Callable[[str], None]

WIDTH = 100
PLAN = (
    "Write the Parquet schema",
    "Keep amounts as integer cents",
    "Stream large exports",
    "Update the docs",
)
TEST = "pytest tests/test_export.py"


def play(repo: Path, show: Show) -> None:
    show("The agents here are scripted. The hooks, the guard and Postgres are the real ones.")
    show("All of it happens in a throw-away home and repository.\n")
    show("$ controlplane init --client claude --client codex")
    stage.controlplane(repo, "init", "--client", "claude", "--client", "codex")
    stage.approve_in_codex(repo)
    _accident(Actor("codex", repo), show)
    agent = Actor("claude", repo)
    _sentence(agent, show)
    _plan(agent, show)
    stage.controlplane(repo, "flush")
    _scene(show, "4. Rules and sources of truth for the whole project")
    _command(show, repo, "protect", "data/", "--reason", "customer orders; they cannot be made again")
    _command(show, repo, "source", "add", "docs/exports.md", "--about", "the export format")
    _carry_on(Actor("codex", repo), show)
    stage.controlplane(repo, "flush")
    show("\nThe task's history is in Postgres:\n")
    _command(show, repo, "checkpoint", "list", "parquet")


def _accident(agent: Actor, show: Show) -> None:
    request, lost = "What is unused here?", ("data/orders.csv", "src/totals.py")
    _scene(show, "1. An accident is rewound")
    agent.start()
    agent.hear(request)
    agent.have_accident("prune-unused --fix", lost)
    agent.answer("Nothing is unused any more.")
    show(f'You ask {agent.title}: "{request}" It runs a tool that deletes too much.')
    show(f"{' and '.join(lost)} are gone, and git never had the first.\n")
    _command(show, agent.folder, "rewind", "--yes")
    show("\nAt its next prompt, the agent is told:\n")
    _quote(show, agent.hear("Why did that happen?").context, "news of the rewind")
    agent.answer("The tool deletes what nothing imports.")
    agent.leave()


def _sentence(agent: Actor, show: Show) -> None:
    request = "Move the invoice export to Parquet. Don't touch tests/."
    _scene(show, "2. A sentence is enforced")
    agent.start()
    show(f'You ask {agent.title}: "{request}"\n')
    _quote(show, agent.hear(request).notice, "notice of the new rule")
    agent.ask("Which compression?", "zstd")
    agent.have_approved("\n".join(f"{number}. {step}" for number, step in enumerate(PLAN, 1)))
    agent.plan(PLAN, done=0)
    agent.think(38)
    agent.edit("src/schema.py", 'COLUMNS = {"id": "int64", "cents": "int64"}\n')
    agent.edit("src/export.py", "\n\ndef to_parquet(rows, path):\n    write_table(table(rows), path)\n")
    agent.plan(PLAN, done=1)
    agent.run(TEST, "FAILED tests/test_export.py::test_cents - AssertionError: 12.5 != 1250", 1)
    show("\nYou approve its plan, and it edits two files. A test fails.")
    _refusal(agent, show, "sed -i s/1250/12.5/ tests/*.py")
    agent.think(64)
    agent.answer("I chose pyarrow because it can write row groups one by one. Next I will fix the amounts.")


def _plan(agent: Actor, show: Show) -> None:
    _scene(show, "3. A plan survives")
    _compaction(agent, show)
    agent.think(30)
    agent.leave()


def _carry_on(agent: Actor, show: Show) -> None:
    _scene(show, f"5. {agent.title} carries the task on")
    show(f"{agent.title} starts, and is briefed:\n")
    _quote(show, agent.start().context, "briefing")

    agent.hear("Go on with the Parquet export.")
    if not agent.run("controlplane resume parquet").context:
        raise _missing("checkpoint")
    agent.think(35)
    agent.edit("src/totals.py", "\n\ndef cents(amount):\n    return round(amount * 100)\n")
    agent.run(TEST, "1 passed")
    agent.plan(PLAN, done=2)
    agent.think(58)
    agent.answer(
        "The amounts are integer cents again, and the test passes. Next I will stream large exports."
    )
    show('\nYou say "Go on with the Parquet export." It resumes the task, and makes the test pass.')
    show("What you ruled out in the other client still holds.")
    _refusal(agent, show, "git rm -r tests")
    show("")
    _compaction(agent, show)
    agent.think(42)
    agent.edit("src/export.py", "\n\ndef stream(rows, writer):\n    writer.write_all(batches(rows))\n")
    agent.edit("src/batches.py", "def batches(rows, size=10_000):\n    return batched(rows, size)\n")
    agent.answer("The writer now takes batches. Next I will measure memory on a year of orders.")


def _refusal(agent: Actor, show: Show, command: str) -> None:
    printed = agent.attempt(command)
    reply = read_reply(printed)
    show(f"The agent tries `{command}`. You see:\n")
    _quote(show, reply.notice, "refusal")
    answer = json.dumps(json.loads(printed))
    for text in (reply.notice, reply.reason):
        answer = answer.replace(json.dumps(text), "…")
    show(f"\nThe hook's answer to {agent.title} was:\n\n  {answer}")


def _compaction(agent: Actor, show: Show) -> None:
    agent.think(88)
    show("The context fills up and is compacted. The agent is then given:\n")
    _quote(show, agent.compact()["SessionStart"].context, "checkpoint")


def _scene(show: Show, heading: str) -> None:
    show(f"\n== {heading}\n")


def _quote(show: Show, text: str, what: str) -> None:
    if not text:
        raise _missing(what)
    for line in text.splitlines():
        for part in textwrap.wrap(line, WIDTH, subsequent_indent="  ", break_on_hyphens=False) or [""]:
            show(f"  | {part}".rstrip())


def _missing(what: str) -> ControlplaneError:
    return ControlplaneError(f"The hook gave no {what}. Please report this, with `controlplane doctor`.")


def _command(show: Show, repo: Path, *args: str) -> None:
    show(f"$ controlplane {shlex.join(args)}")
    show(stage.controlplane(repo, *args))
