"""`controlplane undo`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from controlplane.cli.common import AsJson, Yes, confirm, here, print_json, print_table, say, warn
from controlplane.cli.help import Topic
from controlplane.core.errors import ControlplaneError
from controlplane.store.scope import Scope

TOPIC = Topic.VAULT
app = typer.Typer()

MAX_NAMED = 10


@app.command()
def undo(
    incident: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="An incident; without it, the latest damage.")
    ] = None,
    list_: Annotated[bool, typer.Option("--list", help="Only list this worktree's incidents.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Bring back sacred files that a call changed or deleted. What it overwrites is saved first."""
    from controlplane.vault import undoing

    if (list_ and incident is not None) or (as_json and not list_):
        raise ControlplaneError("Run `controlplane undo --list [--json]`, or `controlplane undo [ID]`.")
    scope = here()
    undoing.catch_up(scope)
    if not list_:
        _restore(scope, incident, yes)
    elif as_json:
        print_json(undoing.listing(scope))
    else:
        rows = map(_row, undoing.listing(scope))
        print_table(("id", "when", "state", "author", "files"), rows, "No damage is known in this worktree.")


def _row(found: dict[str, Any]) -> tuple[str, ...]:
    author, files = found["author"], found["files"][:3]
    named = ", ".join(f"{each['path']} ({each['change']})" for each in files)
    return (
        found["id"],
        f"{found['at']:%Y-%m-%d %H:%M:%S}",
        found["state"],
        f"{author['client']}: {author['programs']}" if author else f"unknown: {found['why_unknown']}",
        named + (f" +{found['count'] - len(files):,}" if found["count"] > len(files) else ""),
    )


def _restore(scope: Scope, incident: str | None, yes: bool) -> None:
    from controlplane.vault import messages, undoing

    plan = undoing.plan(scope, incident)
    if plan is None:
        say("There is no damage to undo in this worktree. `controlplane undo --list` shows all incidents.")
        return
    if plan.changed_again:
        confirm(f"Changed again since the damage: {_named(scope, plan.changed_again)}. Overwrite?", yes)
    outcome = undoing.restore(scope, plan)
    if outcome.restored:
        say(f"Restored: {_named(scope, [each.path for each in outcome.restored])}")
        say(f"What was there is saved: `controlplane undo {outcome.saved_as}` takes this back.")
    elif not (outcome.failed or plan.without_copy):
        say("Its files are already as they were.")
    if older := [each.path for each in outcome.restored if messages.copy_of(each) == "older"]:
        warn(f"From an older copy, since the latest version had none: {_named(scope, older)}")
    if outcome.moved_aside:
        warn(f"A folder was in the way, and is now {_named(scope, outcome.moved_aside)}")
    failed = {**{each.path: "the vault had no copy" for each in plan.without_copy}, **outcome.failed}
    if failed:
        reasons = (
            f"{_named(scope, [path for path in failed if failed[path] == why])} ({why})"
            for why in dict.fromkeys(failed.values())
        )
        raise ControlplaneError(f"Not restored: {'; '.join(reasons)}. Try git or a backup.")


def _named(scope: Scope, paths: Sequence[str]) -> str:
    from controlplane.guard.audit import relative

    named = ", ".join(relative(path, scope.root) for path in paths[:MAX_NAMED])
    return named + (f" and {len(paths) - MAX_NAMED:,} more" if paths[MAX_NAMED:] else "")
