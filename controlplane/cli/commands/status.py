"""How things stand: in full, and in one line for a client's status bar."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Iterator
from typing import Any

import typer

from controlplane.cli.common import AsJson, here, print_json, print_table, say
from controlplane.cli.help import Topic
from controlplane.core import faults, projects, text
from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.store.journal.database import Journal
from controlplane.store.scope import Scope

TOPIC = Topic.STATUS
app = typer.Typer()

TITLE_WIDTH = 48


@app.command()
def status(as_json: AsJson = False) -> None:
    """Show the project, its database, the guard, and each live session's use of its context."""
    from controlplane.admin import overview

    found = overview.of(here())
    if as_json:
        print_json(found)
        return
    for label, line in _lines(found):
        say(f"{label:10}{line}")
    say("")
    headings = ("session", "client", "branch", "context", "seen", "task")
    print_table(headings, map(_session, found["sessions"]), "No session is live on this machine.")


def _lines(found: dict[str, Any]) -> Iterator[tuple[str, str]]:
    from controlplane.vault import coverage
    from controlplane.vault.snapshots import coverage as snapshots

    project, member, rules = found["project"], found["member"], found["rules"]
    yield "Project", f"{project['name']}, in {project['root']}{' (automation)' * project['automation']}"
    where = "embedded" if found["embedded"] else found["database_url"]
    yield "Postgres", found["database_problem"] or f"{where}, as {member['login']} ({member['role']})"
    worker = f"process {found['worker_pid']}" if found["worker_pid"] else "asleep; the next hook starts it"
    yield "Worker", f"{worker}; {found['backlog']} row(s) to deliver"
    if draining := found["delivery"]:
        total, left = draining["delivered"] + draining["waiting"], draining["seconds_left"]
        yield "", f"Catching up: {draining['delivered']:,} of {total:,} rows, about {left:,} s to go"
    yield "Clients", f"{', '.join(found['clients']) or 'none'}{'; --strict' * found['strict']}"
    conduct = f" {rules['conduct']} of conduct," * bool(rules["conduct"])
    on = f"{rules['path']} on paths, {rules['command']} on commands"
    yield "Rules", f"{on},{conduct} {rules['builtin']} built in"
    yield from (("", line) for line in (*found["not_enforced"], *found["adoption"], *found["set_aside"]))
    for label, (summary, *gaps) in (
        ("Rewind", snapshots.lines(found["snapshots"])),
        ("Vault", coverage.lines(found["vault"])),
    ):
        yield label, summary
        yield from (("", gap) for gap in gaps)
    yield "Search", found["search"]
    yield from (("Fault", fault) for fault in found["faults"])
    if found["faults"]:
        yield "", "`controlplane doctor` names the remedies."


def _session(row: dict[str, Any]) -> tuple[str, ...]:
    return (
        row["session"][-8:],
        row["client"],
        row["branch"],
        f"{_fullness(row)} of {row['window']:,}",
        text.ago(time.time() - row["last_seen"]),
        text.one_line(row["title"], TITLE_WIDTH),
    )


def _fullness(gauge: dict[str, Any]) -> str:
    return f"{'~' * gauge['estimated']}{gauge['percent']}%"


@app.command(rich_help_panel=Topic.CLIENTS)
def statusline() -> None:
    """Print one line for Claude Code's status bar, from the JSON that it sends. Needs no Postgres."""
    from controlplane.clients.statusline import session_of

    try:
        session, folder = session_of({} if sys.stdin.isatty() else json.loads(sys.stdin.read() or "{}"))
    except (ValueError, RecursionError) as error:
        raise ControlplaneError(f"The input is not the JSON that Claude Code sends: {error}.") from None
    home = Home.find()
    checkout = projects.locate(home, folder or os.getcwd())
    scope = checkout and Scope(home, Journal(home), checkout.project, checkout.worktree)
    parts = _bar(scope, session) if scope else ["off"]
    say(f"controlplane: {' · '.join(parts)}")


def _bar(scope: Scope, session: str) -> list[str]:
    from controlplane.admin import enforcement
    from controlplane.continuity import service
    from controlplane.guard.policy import rules
    from controlplane.guard.verdict import overrides

    parts = []
    for row in service.live_sessions(scope):
        if row["session"] == session:
            parts += [text.one_line(row["title"], TITLE_WIDTH), f"context {_fullness(row)}"]
    listed = [row for row in rules.listing(scope.home, scope) if row["kind"] != "builtin"]
    unguarded = "claude" not in enforcement.of(scope.home, scope.root).guarded
    set_aside = overrides.lines(scope.home, scope.project.id)
    parts.append("NOT GUARDED" if unguarded else "RULES SET ASIDE" if set_aside else f"{len(listed)} rule(s)")
    if unguarded or faults.current(scope.home):
        parts.append("see `controlplane doctor`")
    return [part for part in parts if part]
