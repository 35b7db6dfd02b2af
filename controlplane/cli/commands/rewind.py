"""`controlplane rewind`."""

from __future__ import annotations

import os
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from controlplane.cli.common import AsJson, Yes, confirm, here, print_json, print_table, say
from controlplane.cli.help import Topic
from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.core.text import counted, one_line
from controlplane.store.scope import Scope

if TYPE_CHECKING:
    from controlplane.store.journal.snapshots import Tree
    from controlplane.vault.snapshots.planning import Plan
    from controlplane.vault.snapshots.rewinding import Outcome

TOPIC = Topic.VAULT
app = typer.Typer()

MAX_NAMED = 10


class _WithPaths(TyperCommand):
    """The parser drops `--`, and would then take the first path for an id."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        ctx.meta["paths"] = args[cut + 1 :]
        return super().parse_args(ctx, args[:cut])


@app.command(cls=_WithPaths)
def rewind(
    context: typer.Context,
    turn: Annotated[
        str | None,
        typer.Argument(metavar="[ID] [-- PATH...]", help="A turn, or else the latest; then the only paths."),
    ] = None,
    list_: Annotated[bool, typer.Option("--list", help="Only list this worktree's turns.")] = False,
    diff: Annotated[bool, typer.Option("--diff", help="Only show what the turn changed.")] = False,
    redo: Annotated[bool, typer.Option("--redo", help="Take the latest rewind back.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Take back an agent's turn, and its session's later ones. What this overwrites is saved first."""
    from controlplane.vault.snapshots import rewinding

    if list_ + diff + redo > 1 or (list_ and turn is not None) or (as_json and not list_):
        raise ControlplaneError(
            "Run `controlplane rewind --list [--json]`, or `controlplane rewind [ID] [--diff | --redo]`."
        )
    scope = _here()
    only = [_real(path) for path in context.meta["paths"]]
    tree = rewinding.catch_up(scope)
    if list_:
        _list(scope, tree, only, as_json)
    elif diff:
        _diff(scope, tree, turn, only)
    elif (begun := rewinding.unfinished(scope, tree)) and not (redo and begun.kind == "rewind"):
        confirm(f"The {begun.kind} {begun.id} was interrupted. Finish it?", yes)
        _report(scope, tree, rewinding.finish(scope, tree, begun))
    elif plan := rewinding.plan_for(scope, tree, turn, only, redo=redo, unasked=yes):
        _carry_out(scope, plan, yes)
    elif redo:
        say("There is no rewind to take back in this worktree.")
    else:
        say(f"No turn has changes left to rewind {'there' if only else 'in this worktree'}.")


def _here() -> Scope:
    """An accident may have taken `.git` with it."""
    from controlplane.vault.snapshots import rewinding

    try:
        return here()
    except ControlplaneError:
        if scope := rewinding.scope_without_git(Home.find(), os.getcwd()):
            return scope
        raise


def _real(path: str) -> str:
    """A link stands for itself."""
    folder, name = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.realpath(folder), name)


def _list(scope: Scope, tree: Tree, only: list[str], as_json: bool) -> None:
    from controlplane.core.paths import within
    from controlplane.vault.snapshots import service

    points = []
    for record in service.turns(scope, tree=tree.id):
        paths = (os.path.join(tree.root, each.path) for each in record.files)
        if not only or any(within(path, each) for path in paths for each in only):
            rewound = bool(record.files) and all(each.rewound for each in record.files)
            points.append({**asdict(record), "changes": len(record.files), "rewound": rewound})
    if as_json:
        print_json(points)
        return
    rows = (
        (
            point["id"],
            f"{point['at']:%Y-%m-%d %H:%M}",
            point["client"],
            point["session"][-8:],
            f"{point['changes']:,}{' (rewound)' * point['rewound']}",
            one_line(point["prompt"] or "", 60) if point["kind"] == "turn" else f"({point['kind']})",
        )
        for point in points
    )
    print_table(("id", "when", "client", "session", "changes", "prompt"), rows, "No turn is on record here.")


def _diff(scope: Scope, tree: Tree, name: str | None, only: list[str]) -> None:
    from controlplane.vault.snapshots import rewinding, service

    if name is None:
        records = service.turns(scope, tree=tree.id, kind="turn")
    else:
        records = service.turns(scope, id=rewinding.named(scope, tree, name).id)
    text = next(filter(None, (service.diff(scope, record, only) for record in records)), "")
    say(text.removesuffix("\n") or "No file was changed.")


def _carry_out(scope: Scope, plan: Plan, yes: bool) -> None:
    from controlplane.vault.snapshots import messages, rewinding

    say("\n".join(messages.of_plan(plan)))
    shared = {step.path for step in plan.steps if step.question}
    if shared and not yes and sys.stdin.isatty():
        question = f"{counted(len(shared), 'file')} may hold changes that are not the turn's. Include them?"
        plan.spare(set() if typer.confirm(question) else shared)
    if plan.steps or plan.moves:
        confirm(f"Go ahead with {counted(len(plan.steps) + len(plan.moves), 'change')}?", yes)
    if plan.taken:
        _report(scope, plan.tree, rewinding.carry_out(scope, plan))
    else:
        say("Nothing was changed.")


def _report(scope: Scope, tree: Tree, outcome: Outcome) -> None:
    from controlplane.continuity.service import note_rewind
    from controlplane.vault.snapshots import service

    rewind = outcome.rewind
    touched = {service.shown(each.path, tree.root) for each in outcome.done}
    records = service.turns(scope, session=rewind.session, tree=tree.id, kind="turn")
    claimed = {each.path for record in records for each in record.files if not each.rewound}
    paths = touched & {each.path for record in records for each in record.files}
    note_rewind(scope, rewind.session, sorted(paths - claimed), sorted(paths & claimed))
    back = "controlplane rewind --redo" if rewind.kind == "rewind" else f"controlplane rewind {rewind.id}"
    if outcome.done:
        say(f"Done. What was there is saved: `{back}` takes this back.")
    elif not outcome.failed:
        say("Nothing had to be changed.")
    if failed := [f"{service.shown(path, tree.root)} ({why})" for path, why in outcome.failed.items()]:
        more = f" and {len(failed) - MAX_NAMED:,} more" if failed[MAX_NAMED:] else ""
        raise ControlplaneError(f"Not rewound: {'; '.join(failed[:MAX_NAMED])}{more}.")
