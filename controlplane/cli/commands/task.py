"""`controlplane task`."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from controlplane.cli.commands.rules import warn_if_unguarded
from controlplane.cli.common import AsJson, here, print_json, print_table, say, warn
from controlplane.cli.help import Topic
from controlplane.cli.task_support import (
    LEFT_TO_THE_HOOK,
    Limit,
    agent_session,
    deliver,
    is_sandboxed,
    reachable,
    since,
)
from controlplane.core.errors import ControlplaneError
from controlplane.core.tasks import Mode, task_conduct
from controlplane.core.text import one_line

if TYPE_CHECKING:
    from controlplane.continuity.state import Rule
    from controlplane.store.journal.tasks import Task
    from controlplane.store.scope import Scope

TOPIC = Topic.TASKS
app = typer.Typer()
task = typer.Typer(no_args_is_help=True, help="The work that agents have in hand, and its rules.")
app.add_typer(task, name="task")

Query = Annotated[
    str, typer.Argument(metavar="[ID_OR_TOPIC]", help="By default, your latest task, on this branch first.")
]
Pattern = Annotated[str, typer.Argument(help="As `task rules` shows it. Not needed if there is only one.")]
OfTask = Annotated[str, typer.Option("--task", metavar="ID_OR_TOPIC", help="Only this task.")]


@task.command("list")
def list_tasks(
    topic: Annotated[list[str] | None, typer.Argument(help="Only the tasks about this, of any age.")] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Those with no work, and done, merged or stale ones too.")
    ] = False,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """List the open tasks with work in them, your own first. JSON has those without, too."""
    from controlplane.continuity import service

    scope = reachable()
    # Programs rely on getting every open task.
    found = service.list_tasks(scope, everything, limit, " ".join(topic or ()), idle=as_json)
    deliver(scope)
    if as_json:
        print_json(found)
        return
    print_table(
        ("id", "status", "person", "client", "branch", "last work", "title"),
        [
            (
                each["id"][:8],
                each["status"],
                "automation" if each["automation"] else each["person"],
                each["client"],
                each["branch"],
                since(datetime.fromisoformat(each["updated_at"])),
                each["title"] + (f" ({words})" if (words := service.handoff_words(each["handoff"])) else ""),
            )
            for each in found
        ],
        "No task is about that."
        if topic
        else "No tasks yet. One begins with a prompt."
        if everything
        else "No open task has any work in it. `--all` lists the others.",
    )


@task.command("show")
def show_task(query: Query = "", as_json: AsJson = False) -> None:
    """Show all that is kept of a task's current state."""
    from controlplane.continuity import service
    from controlplane.memory import overlap_notices

    scope = reachable()
    found = service.read_checkpoint(scope, query, agent_session())
    overlaps = overlap_notices.of_task(scope, found["id"])
    if as_json:
        print_json({**found, "overlaps": [each.shown() for each in overlaps]})
        return
    say(found["text"])
    if overlaps:
        say("\n".join(["\n## Also changed by other work", *map(overlap_notices.line, overlaps)]))


@task.command()
def done(query: Query = "") -> None:
    """End a task. Its rules go on holding in the sessions that have it."""
    from controlplane.continuity import service

    if is_sandboxed():
        say(f"{LEFT_TO_THE_HOOK} If none does, use the MCP tool `save_checkpoint` with the status `done`.")
        return
    scope = reachable()
    ended = service.finish(scope, query, agent_session())
    deliver(scope)
    say(f"The {_named(ended)} is {'done' if ended.status == 'open' else ended.status}.")


@task.command()
def share(
    query: Query = "", undo: Annotated[bool, typer.Option("--undo", help="Make them private again.")] = False
) -> None:
    """Let the project's members read your prompts, reasoning and tool output on a task."""
    from controlplane.continuity import service

    scope = reachable()
    found = service.find_task(scope, query)
    deliver(scope)
    service.share(scope, found, not undo)
    who = "only you can read your" if undo else "members can now read your"
    say(f"On {_named(found)}, {who} prompts, reasoning and tool output.")


@task.command()
def handoff(
    login: Annotated[str, typer.Argument(help="The colleague, as `member list` shows them.")],
    query: Query = "",
    note: Annotated[str, typer.Option(help="Shown to them when their next session starts.")] = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what they would see.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take the handoff back.")] = False,
) -> None:
    """Give a task to a colleague. They alone can then read its requests and its plan."""
    from controlplane.continuity import giving, service

    scope = reachable()
    found = service.find_task(scope, query)
    deliver(scope)
    if undo:
        name = giving.take_back(scope, found, login)
        say(f"The {_named(found)} is no longer handed to {one_line(name, 40)}.")
        return
    made = giving.prepare(scope, found, login, note)
    name, short = one_line(made.name, 40), found.id[:8]
    say(f"{name} will see this, and the rest of `controlplane task show {short}`:\n\n{made.text}\n")
    for warning in made.warnings:
        warn(f"Warning: {warning}")
    if dry_run:
        say("Nothing was handed over.")
        return
    giving.give(scope, made)
    deliver(scope)
    say(f"Handed {_named(found)} to {name}. It is yours until they run `controlplane resume {short}`.")


@task.command()
def rename(title: Annotated[str, typer.Argument(help="The new title.")], query: OfTask = "") -> None:
    """Give a task another title: by default your latest."""
    from controlplane.continuity import arranging, service

    scope = reachable()
    renamed = arranging.rename(scope, service.find_task(scope, query, agent_session()), title)
    deliver(scope)
    say(f"Renamed: {_named(renamed)}.")


@task.command()
def split(
    title: Annotated[str, typer.Argument(help="The new task's. By default, from its first request.")] = "",
    query: OfTask = "",
    turn: Annotated[
        int | None, typer.Option("--from", help="The turn that begins it. By default, the latest.")
    ] = None,
) -> None:
    """Make a new task of a session's latest turns. The session goes on with it, under the same rules."""
    from controlplane.continuity import arranging, service

    scope = reachable()
    found = service.find_task(scope, query, agent_session())
    new = arranging.split(scope, found, turn, title)
    deliver(scope)
    say(f"The session goes on with the new {_named(new)}. The {_named(found)} stays as it was before.")


@task.command("rules")
def list_rules(
    query: Annotated[str, typer.Argument(metavar="[ID_OR_TOPIC]")] = "", as_json: AsJson = False
) -> None:
    """List the prohibitions typed in chat that are enforced for your tasks."""
    from controlplane.continuity import service

    found = [
        {"task": each.id, **rule} for each, rules in service.task_rules(reachable(), query) for rule in rules
    ]
    if as_json:
        print_json(found)
        return
    print_table(
        ("task", "pattern", "mode", "words"),
        [(each["task"][:8], each["pattern"], each["mode"], one_line(each["words"], 100)) for each in found],
        "No task has a rule. One is made when you tell an agent what it must not do.",
    )
    if found:
        warn_if_unguarded(here())


@task.command()
def lift(
    pattern: Pattern = "",
    query: OfTask = "",
    every: Annotated[bool, typer.Option("--all", help="Lift all the rules that match.")] = False,
) -> None:
    """Lift a rule that was typed in chat. This works offline."""
    from controlplane.continuity import tasks
    from controlplane.continuity.state import rule_name

    scope = reachable()
    for each, rules in _chosen_rules(scope, pattern, query, every):
        tasks.lift(scope, each, rules)
        say(f"Lifted {', '.join(map(rule_name, rules))} for {_named(each)}.")
    deliver(scope)


@task.command()
def promote(
    pattern: Pattern = "",
    query: OfTask = "",
    reason: Annotated[str, typer.Option(help="By default, the words that made the rule.")] = "",
) -> None:
    """Make a rule that was typed in chat a rule of the project."""
    from controlplane.continuity.state import rule_name
    from controlplane.guard.policy import conduct_rules
    from controlplane.guard.policy import rules as policy

    scope = reachable()
    chosen = {
        rule["pattern"]: rule for _, rules in _chosen_rules(scope, pattern, query, False) for rule in rules
    }
    for rule in chosen.values():
        why = reason or one_line(rule["words"], 400)
        if conduct := task_conduct([rule]):
            conduct_rules.change(scope, add=[replace(conduct[0], words=why)])
        else:
            policy.protect(scope.home if rule["outside"] else scope, rule["pattern"], why, Mode(rule["mode"]))
        say(f"Now a {'personal rule' if rule['outside'] else 'rule of the project'}: {rule_name(rule)}")


def _chosen_rules(scope: Scope, pattern: str, query: str, every: bool) -> list[tuple[Task, list[Rule]]]:
    from controlplane.continuity import service
    from controlplane.continuity.state import is_exception

    found = service.task_rules(scope, query, pattern)
    patterns = sorted({rule["pattern"] for _, rules in found for rule in rules if not is_exception(rule)})
    if not patterns:
        which = f"the rule `{one_line(pattern, 80)}`" if pattern else "a rule"
        raise ControlplaneError(f"No task has {which}. See `controlplane task rules`.")
    if len(patterns) > 1 and not every:
        raise ControlplaneError(f"Name one of these rules: {one_line(', '.join(patterns), 300)}")
    return found


def _named(found: Task) -> str:
    return f'task {found.id[:8]} "{one_line(found.title, 80)}"'
