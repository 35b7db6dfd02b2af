"""`controlplane checkpoint`."""

from __future__ import annotations

import os
from typing import Annotated

import typer

from controlplane.cli.common import AsJson, print_json, print_table, say
from controlplane.cli.help import Topic
from controlplane.cli.task_support import Limit, agent_session, deliver, reachable, since

TOPIC = Topic.TASKS
app = typer.Typer()
checkpoint = typer.Typer(no_args_is_help=True, help="A task's state at a moment.")
app.add_typer(checkpoint, name="checkpoint")


@checkpoint.command()
def save(
    title: Annotated[str, typer.Option("--task", help="The task's title. A new title begins a task.")] = "",
    status: Annotated[str, typer.Option(help="Such as `blocked`. `done` ends the task.")] = "",
    goal: Annotated[str, typer.Option(help="What the task is to achieve.")] = "",
    file: Annotated[list[str] | None, typer.Option(help="A file that was changed.")] = None,
    decision: Annotated[list[str] | None, typer.Option(help="A decision, with its reason.")] = None,
    error: Annotated[
        list[str] | None, typer.Option(help="An open error. These replace earlier ones.")
    ] = None,
    reasoning: Annotated[str, typer.Option(help="The line of thought so far.")] = "",
    next_step: Annotated[str, typer.Option("--next-step", "--next", help="What to do next.")] = "",
    as_json: AsJson = False,
) -> None:
    """Save a checkpoint of the agent's task, or of your latest in this worktree."""
    from controlplane.continuity import service

    scope = reachable()
    saved = service.save_checkpoint(
        scope,
        agent_session(),
        task=title,
        status=status,
        goal=goal,
        files=[os.path.abspath(path) for path in file or ()],
        decisions=decision or (),
        errors=error,
        reasoning=reasoning,
        next_step=next_step,
    )
    deliver(scope)
    print_json(saved) if as_json else say(f'Saved checkpoint {saved["id"][:8]} of "{saved["title"]}".')


@checkpoint.command("list")
def list_checkpoints(
    query: Annotated[str, typer.Argument(metavar="[ID_OR_TOPIC]", help="Only this task's.")] = "",
    limit: Limit = 20,
    as_json: AsJson = False,
) -> None:
    """List checkpoints, the latest first."""
    from controlplane.continuity import service, tasks

    scope = reachable()
    tasks.take_in_sightings(scope)
    deliver(scope)
    found = service.list_checkpoints(scope, query, limit)
    if as_json:
        print_json(found)
        return
    print_table(
        ("id", "taken", "trigger", "person", "client", "task", "title"),
        [
            (c["id"][:8], since(c["at"]), c["trigger"], c["person"], c["client"], c["task"][:8], c["title"])
            for c in found
        ],
        "No checkpoints yet. One is taken at the end of each turn of an agent.",
    )


@checkpoint.command("show")
def show_checkpoint(
    query: Annotated[
        str,
        typer.Argument(metavar="[ID]", help="A checkpoint's id. A task's, or none, gives the current state."),
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Show a checkpoint."""
    from controlplane.continuity import service

    found = service.read_checkpoint(reachable(), query, agent_session())
    print_json(found) if as_json else say(found["text"])
