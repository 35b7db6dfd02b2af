"""Setting up and removing."""

from __future__ import annotations

import os
import shlex
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from controlplane.cli.commands import adopt
from controlplane.cli.common import Yes, confirm, here, say, warn
from controlplane.cli.help import Topic
from controlplane.core.errors import ControlplaneError, RejectedError
from controlplane.core.home import Home
from controlplane.core.projects import EMBEDDED

if TYPE_CHECKING:
    from controlplane.admin.setup import Outcome
    from controlplane.store.scope import Scope

TOPIC = Topic.SETUP
app = typer.Typer()

MAX_PROPOSALS = 8
DatabaseUrl = Annotated[
    str | None,
    typer.Option(
        envvar="CONTROLPLANE_DATABASE_URL", metavar="URL", help="A team's Postgres, not the embedded one."
    ),
]


@app.command()
def init(
    database_url: DatabaseUrl = None,
    client: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="claude, codex or droid. By default, each whose folder exists."),
    ] = None,
    strict: Annotated[
        bool | None, typer.Option(help="Refuse tool calls when the guard cannot run. Kept until changed.")
    ] = None,
    ci: Annotated[
        bool,
        typer.Option("--ci", help="For automation: no embedded server, no model; fail unless hooks run."),
    ] = False,
) -> None:
    """Switch this repository on: reach Postgres, and install the hooks and the MCP server."""
    from controlplane.admin import doctor, setup
    from controlplane.admin.team import joining

    wishes = setup.Wishes(database_url, [name.lower() for name in client or ()], strict, ci)
    outcome = setup.initialise(Home.find(), os.getcwd(), wishes, progress=warn)
    _report(outcome)
    for line in joining.announce(outcome.scope):
        say(line)
    if outcome.failures:
        raise ControlplaneError("\n".join(outcome.failures))
    if joining.is_outsider(outcome.scope):
        return  # the team has its own rules and sources
    if not ci:
        _propose(outcome.scope, ask=outcome.first_time and sys.stdin.isatty() and sys.stdout.isatty())
    elif failed := [finding for finding in doctor.hooks(outcome.scope) if not finding.ok]:
        raise ControlplaneError(f"The hooks would not run. {failed[0].detail}\n{failed[0].remedy}")


def _report(outcome: Outcome) -> None:
    project = outcome.scope.project
    where = "the embedded Postgres" if project.database == EMBEDDED else project.database
    say(f"Project {project.name} is on, in {where}.")
    for name, done in outcome.clients.items():
        files = ", ".join(map(str, done.files))
        say(f"{name}: installed in {files}" if done.changed else f"{name}: already installed")
        if done.advice:
            say(f"  {done.advice}")
    if not outcome.clients and not outcome.failures:
        say("No client's folder was found. Start yours once and run this again, or pass --client NAME.")


def _propose(scope: Scope, *, ask: bool) -> None:
    from controlplane.continuity import sources
    from controlplane.guard import hooks
    from controlplane.guard.policy import proposals, rules

    found = [] if sources.listed(scope) else sources.proposed(scope.root)
    if found:
        say("\nSources of truth to show every agent at its start:")
        _list([["source", "add", path, "--about", about] for path, about in found])
        if ask and typer.confirm("Add these?", default=True):
            for path, about in found:
                sources.add(scope, path, about, scope.root)
    worth = [] if hooks.rule_lines(scope, scope.root) else proposals.worth_protecting(scope.root)
    if worth:
        say("\nPaths that look worth protecting:")
        _list([["protect", pattern, "--mode", mode, "--reason", why] for pattern, mode, why in worth])
        if ask and typer.confirm("Protect these?", default=False):
            for pattern, mode, why in worth:
                rules.protect(scope, pattern, why, mode)
    adopt.offer(scope, ask=ask)


def _list(commands: list[list[str]]) -> None:
    for words in commands[:MAX_PROPOSALS]:
        say(f"  controlplane {shlex.join(words)}")
    if len(commands) > MAX_PROPOSALS:
        say(f"  and {len(commands) - MAX_PROPOSALS} more")


@app.command()
def migrate(database_url: DatabaseUrl = None) -> None:
    """Bring the database's schema up to this version. On a team server, its owner runs this."""
    from controlplane.store.postgres import passwords, schema

    home = Home.find()
    database = passwords.keep(home, database_url) if database_url else here().project.database
    state = schema.state(home, database)
    if state == "current":
        say("The schema is up to date.")
    elif state == "newer":
        say("The schema is newer than this version, which it still serves. Nothing was changed.")
    else:
        schema.upgrade(home, database)
        say("The schema is now up to date.")


@app.command()
def flush() -> None:
    """Wait until all that this project's hooks have recorded is in Postgres. Fetch its rules and tasks."""
    from controlplane.admin import removal
    from controlplane.continuity import tasks

    scope = here()
    rejected = removal.flush(scope)
    tasks.refresh(scope)  # last: a restored server lacks this machine's tasks until they are delivered again
    if rejected:
        raise RejectedError(
            f"Postgres rejects {rejected} row(s), which stay in the journal. See `controlplane doctor`."
        )
    say("Everything is delivered.")


@app.command()
def leave() -> None:
    """Switch this project off on this machine. Its data stays, and `init` switches it on again."""
    from controlplane.admin import removal

    scope = here()
    waiting = removal.leave(scope)
    say(f"Project {scope.project.name} is off here: nothing is recorded, and its rules are not enforced.")
    if waiting:
        say(f"{waiting} row(s) could not be delivered; they wait in the journal for the next `init`.")


@app.command()
def down() -> None:
    """Stop the worker and the embedded Postgres. Rules still hold, and the next hook starts both again."""
    from controlplane.admin import removal

    stopped = removal.down(Home.find())
    say(f"Stopped {' and '.join(stopped)}." if stopped else "Nothing was running.")


@app.command()
def uninstall(
    purge: Annotated[bool, typer.Option("--purge", help="Also delete all local data.")] = False,
    yes: Yes = False,
) -> None:
    """Take our hooks and MCP server out of every client's settings."""
    from controlplane.admin import removal

    home = Home.find()
    if purge:
        confirm(f"Delete {home.path}, with the embedded database and the vault?", yes)
    changed, failures = removal.uninstall(home)
    for path in changed:
        say(f"Removed our entries from {path}")
    if purge:
        removal.purge(home)
        say(f"Deleted {home.path}. The download cache and the backups of the clients' settings stay.")
    else:
        say(f"{'The' if changed else 'No hooks were installed. Any'} data stays in {home.path}.")
    if failures:
        raise ControlplaneError("\n".join(failures))


@app.command("managed-settings", rich_help_panel=Topic.TEAM)
def managed_settings(
    client: Annotated[str, typer.Argument(help="claude, codex or droid.")],
    strict: Annotated[bool, typer.Option("--strict", help="Refuse tool calls until `init` has run.")] = False,
) -> None:
    """Print the settings with which an organisation requires the guard in a client."""
    from controlplane.clients import installation

    say(installation.managed_snippet(client.lower(), Home.find(), strict=strict))
