"""Enforcing what AGENTS.md and CLAUDE.md say."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from controlplane.cli.commands.rules import warn_if_unguarded
from controlplane.cli.common import AsJson, Yes, here, print_json, say, warn
from controlplane.cli.help import Topic
from controlplane.core.errors import ControlplaneError
from controlplane.core.text import counted, one_line

if TYPE_CHECKING:
    from controlplane.guard.adoption.plan import Item, Plan
    from controlplane.store.scope import Scope

TOPIC = Topic.GUARD
app = typer.Typer()

SHOWN_ADVICE = 15


@app.command()
def adopt(
    yes: Yes = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the rules, and change nothing.")] = False,
    every: Annotated[bool, typer.Option("--all", help="List every sentence that stays advice.")] = False,
    as_json: AsJson = False,
) -> None:
    """Turn the sentences of AGENTS.md and CLAUDE.md that can be enforced into the project's rules."""
    from controlplane.guard.adoption import files, plan, proposals
    from controlplane.guard.policy import refreshing

    scope = here()
    if not dry_run:
        refreshing.refresh(scope)
    found = files.found(scope.root)
    made = plan.made(scope, found, proposals.waiting(scope))
    if as_json:
        lists = {
            name: list(map(_json, getattr(made, name))) for name in ("new", "gone", "in_force", "advice")
        }
        print_json({**lists, "problems": made.problems})
    elif not (found or made.new or made.gone):
        say("This repository has no AGENTS.md or CLAUDE.md.")
        return
    else:
        _show(made, every)
    if not dry_run and (yes or not as_json):
        outcome = _apply(scope, made, yes)
        (warn if as_json else say)(outcome)
        warn_if_unguarded(scope)
    if made.problems:
        raise ControlplaneError("\n".join(made.problems))


def offer(scope: Scope, *, ask: bool) -> None:
    """For `init`."""
    from controlplane.guard.adoption import drift, files, plan

    made = plan.made(scope, files.found(scope.root))
    new = [item for item in made.new if item.name not in (drift.declined(scope) or ())]
    if new:
        _section(
            "Rules in your instruction files that can be enforced", new if ask else new[:8], numbered=True
        )
        try:
            say(
                _apply(scope, plan.Plan(new=new), yes=False)
                if ask
                else f"`controlplane adopt` enforces {counted(len(new), 'rule')}."
            )
        except ControlplaneError as error:  # the project is on all the same
            warn(str(error))


def _show(made: Plan, every: bool) -> None:
    _section("Already enforced", made.in_force)
    advice = made.advice if every else sorted(made.advice, key=lambda item: not item.problem)[:SHOWN_ADVICE]
    if advice:
        say("\nThese stay advice, since no call can be held against them:")
    for item in advice:
        say(
            f"  {_where(item)}  {one_line(item.words, 100)}"
            + (f"\n      {item.problem}" if item.problem else "")
        )
    if len(made.advice) > len(advice):
        say(f"  and {len(made.advice) - len(advice)} more: `controlplane adopt --all --dry-run`")
    _section("To enforce", made.new, numbered=True)
    _section("To drop, since their sentences are gone", made.gone, numbered=True, first=len(made.new) + 1)


def _section(heading: str, items: Sequence[Item], numbered: bool = False, first: int = 1) -> None:
    if items:
        say(f"\n{heading}:")
    for number, item in enumerate(items, first):
        say(f'  {f"{number}." if numbered else "-":3} {item.name}\n      {_where(item)}  "{item.words}"')


def _where(item: Item) -> str:
    return f"{one_line(item.file, 200)}:{item.line}" if item.file else "an agent's proposal, from your words"


def _apply(scope: Scope, made: Plan, yes: bool) -> str:
    from controlplane.guard.adoption import drift, plan, proposals

    changes = [*made.new, *made.gone]
    chosen = changes if yes or not changes else _chosen(changes)
    add, remove = ([item for item in items if item in chosen] for items in (made.new, made.gone))
    if chosen:
        plan.carry_out(scope, add, remove)
    drift.decline(scope, [item for item in changes if item not in chosen])
    if any(not item.file for item in (*changes, *made.in_force)):
        proposals.clear(scope)
    if not chosen:
        return "\nNothing was changed." if changes else "\nThere is nothing new to enforce."
    return (
        f"\n{counted(len(add), 'rule')} added, {len(remove)} dropped. `controlplane unprotect NAME`"
        " removes one."
    )


def _is_a_terminal() -> bool:
    return sys.stdin.isatty()


def _chosen(changes: list[Item]) -> list[Item]:
    if not _is_a_terminal():
        raise ControlplaneError("Nothing was changed. Pass --yes to apply these.")
    while True:
        answer = (
            typer.prompt("\nApply which? (all, none, or numbers such as 1 3)", default="all").lower().strip()
        )
        if answer in ("all", "a", "y", "yes", "none", "n", "no"):
            return [] if answer.startswith("n") else changes
        numbers = {str(number): item for number, item in enumerate(changes, 1)}
        if set(words := answer.replace(",", " ").split()) <= numbers.keys():
            return [numbers[word] for word in words]
        warn(f"The numbers go from 1 to {len(changes)}.")


def _json(item: Item) -> dict[str, object]:
    return {"file": item.file, "line": item.line, "words": item.words, "rule": item.name or None}
