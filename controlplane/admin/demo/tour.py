"""The story: one task, begun in Claude Code and carried on in Codex."""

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
    _scene(show, "A throw-away home and repository, with no rule set")
    show("$ controlplane init --client claude --client codex")
    stage.controlplane(repo, "init", "--client", "claude", "--client", "codex")
    _accident(Actor("codex", repo), show)
    _scene(show, "Now with one rule and one source of truth")
    _command(show, repo, "protect", "data/", "--reason", "customer orders; they cannot be made again")
    _command(show, repo, "source", "add", "docs/exports.md", "--about", "the export format")
    _begin(Actor("claude", repo), show)
    stage.controlplane(repo, "flush")
    _carry_on(Actor("codex", repo), show)
    stage.controlplane(repo, "flush")
    _scene(show, "One task, two clients, and its history in Postgres")
    _command(show, repo, "checkpoint", "list", "parquet")


def _accident(agent: Actor, show: Show) -> None:
    request, lost = "What is unused here?", ("data/orders.csv", "src/totals.py")
    _scene(show, f'You ask: "{request}" {agent.title} runs a tool that deletes too much')
    agent.start()
    agent.hear(request)
    agent.have_accident("prune-unused --fix", lost)
    agent.answer("Nothing is unused any more.")
    show(f"{' and '.join(lost)} are gone, and git never had the first.\n")
    _command(show, agent.folder, "rewind", "--yes")
    show("\nAt its next prompt, the agent is told:\n")
    _quote(show, agent.hear("Why did that happen?").context, "news of the rewind")
    agent.answer("The tool deletes what nothing imports.")
    agent.leave()


def _begin(agent: Actor, show: Show) -> None:
    _scene(show, f"{agent.title} starts, and is briefed")
    _quote(show, agent.start().context, "briefing")

    request = "Move the invoice export to Parquet. Don't touch tests/."
    _scene(show, f'You ask: "{request}"')
    _quote(show, agent.hear(request).notice, "notice of the new rule")
    agent.plan(PLAN, done=0)
    agent.think(38)
    agent.edit("src/schema.py", "src/export.py")
    agent.plan(PLAN, done=1)
    agent.run(TEST, "FAILED tests/test_export.py::test_cents - AssertionError: 12.5 != 1250", 1)
    agent.think(64)
    agent.answer("I chose pyarrow because it can write row groups one by one. Next I will fix the amounts.")
    show("\nThe agent makes a plan and edits two files. A test fails.")

    _refusal(agent, show, "rm -rf data")
    _compaction(agent, show)
    agent.think(30)
    agent.leave()


def _carry_on(agent: Actor, show: Show) -> None:
    _scene(show, f"{agent.title} starts, and is told of the open task")
    _quote(show, agent.start().context, "briefing")

    agent.hear("Go on with the Parquet export.")
    if not agent.run("controlplane resume parquet").context:
        raise _missing("restore")
    agent.think(35)
    agent.edit("src/totals.py")
    agent.run(TEST, "1 passed")
    agent.plan(PLAN, done=2)
    agent.think(58)
    agent.answer(
        "The amounts are integer cents again, and the test passes. Next I will stream large exports."
    )
    show('\nYou say "Go on with the Parquet export." It resumes the task, and makes the test pass.')

    _refusal(agent, show, "git rm -r tests", ", which you ruled out in the other client")
    _compaction(agent, show)
    agent.think(42)
    agent.edit("src/export.py", "src/batches.py")
    agent.answer("The writer now takes batches. Next I will measure memory on a year of orders.")


def _refusal(agent: Actor, show: Show, command: str, remark: str = "") -> None:
    _scene(show, f"{agent.title} tries `{command}`{remark}")
    printed = agent.attempt(command)
    reason = read_reply(printed).reason
    show(json.dumps(json.loads(printed)).replace(json.dumps(reason), "…") + "\n")
    _quote(show, reason, "refusal")


def _compaction(agent: Actor, show: Show) -> None:
    agent.think(88)
    replies = agent.compact()
    _scene(show, f"The context is compacted ({', '.join(replies)}), and the task comes back")
    _quote(show, replies["SessionStart"].context, "restore")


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
