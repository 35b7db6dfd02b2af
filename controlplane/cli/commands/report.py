"""`controlplane report`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from controlplane.cli.common import AsJson, print_json, print_table, say
from controlplane.cli.help import Topic
from controlplane.cli.task_support import reachable
from controlplane.core.text import counted, one_line

if TYPE_CHECKING:
    from controlplane.admin.report import Report

TOPIC = Topic.STATUS
app = typer.Typer()

SHOWN = 10
STATES = ("open", "stale", "done", "merged", "answered")


@app.command()
def report(
    since: Annotated[str, typer.Option(help="A date such as 2031-03-14, or an age such as 3d.")] = "7d",
    as_json: AsJson = False,
) -> None:
    """Sum up what the project's agents did: tasks, refusals, rewinds, rules, notes and tokens."""
    from controlplane.admin import report as service

    scope = reachable()
    found = service.since(scope, since)
    if as_json:
        print_json(asdict(found))
        return
    say(f"{scope.project.name} since {found.since:%Y-%m-%d %H:%M}")
    people: dict[str, dict[str, int]] = {}
    for row in found.tasks:
        people.setdefault(row["person"], dict.fromkeys(STATES, 0))[row["state"]] += row["count"]
    _section(
        "Tasks worked on, as they stand now",
        ("person", *STATES),
        [(name, *each.values()) for name, each in people.items()],
        most=None,
    )
    counts = [(count, service.DECISIONS[kind]) for kind, count in found.decisions.items() if count]
    _section("Refused, allowed and rewound", ("count", "what"), counts)
    _rules(found)
    notes = [(row["id"][:8], row["uses"], one_line(row["text"], 80)) for row in found.notes[:SHOWN]]
    _section(f"Notes used: {found.notes_used}", ("id", "uses", "note"), notes, empty="")
    _tokens(found, (*service.TOKENS, "total"))


def _rules(found: Report) -> None:
    latest = []
    for row in found.latest_decisions[:SHOWN]:
        what = counted(len(row["paths"]), "file") if row["kind"] in ("rewound", "redone") else row["detail"]
        when = f"{row['at'].astimezone():%m-%d %H:%M}"
        latest.append((when, row["person"], row["kind"], one_line(row["rule"], 30), one_line(what, 60)))
    if latest:
        _section(
            "The latest (`controlplane log` has all)", ("when", "person", "what", "rule", "detail"), latest
        )
    fired = [(one_line(r["rule"], 60), r["count"], r["refused"], r["overridden"]) for r in found.rules_fired]
    _section("Rules that fired", ("rule", "times", "refused", "overridden"), fired)
    own = [row["rule"] for row in found.rules_never_fired if row["kind"] != "builtin"]
    if builtin := len(found.rules_never_fired) - len(own):
        own.append(counted(builtin, "built-in rule"))
    if own:
        say(f"Did not fire in this period: {'; '.join(own)}.")


def _tokens(found: Report, counts: Sequence[str]) -> None:
    by_client = [(row["client"], *(f"{row[name]:,}" for name in counts)) for row in found.tokens.by_client]
    _section("Tokens by client", ("client", *counts), by_client)
    by_task = [
        (one_line(row["title"], 50) or "(no task)", row["client"], *(f"{row[name]:,}" for name in counts))
        for row in found.tokens.by_task
    ]
    if by_task:
        _section("Tokens by task", ("task", "client", *counts), by_task)


def _section(
    title: str,
    headings: Sequence[str],
    rows: Sequence[Sequence[object]],
    *,
    most: int | None = SHOWN,
    empty: str = "None.",
) -> None:
    say(f"\n{title}")
    if rows or empty:
        print_table(headings, rows[:most], empty)
    if most and len(rows) > most:
        say(f"{len(rows) - most} more are in --json.")
