"""`controlplane member`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from controlplane.cli.common import AsJson, here, print_json, print_table, say
from controlplane.cli.help import Topic
from controlplane.core.text import ago, one_line

if TYPE_CHECKING:
    from controlplane.admin.team.members import Admission

TOPIC = Topic.TEAM
app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="The people who share this project on a team's server.")
app.add_typer(group, name="member")

Login = Annotated[str, typer.Argument(help="The person's Postgres login.")]


@group.command()
def add(
    login: Login,
    role: Annotated[
        str | None, typer.Option("--role", metavar="ROLE", help="admin, member (the default) or reader.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The name to show beside their work.")] = None,
    existing: Annotated[
        bool, typer.Option("--existing", help="Admit a login that the server already has.")
    ] = False,
) -> None:
    """Give a person a login and the command with which to join, or change a member's role."""
    from controlplane.admin.team import members

    done = members.add(here(), login, role, name, existing)
    if done.has_password or not done.earlier_role:
        say(f"Added {done.login} with the role {done.role}. In their clone, they run:")
        _show(done)
    elif done.earlier_role == done.role:
        say(f"{done.login} already has the role {done.role}.")
        say(f"`controlplane member password {done.login}` makes a new command with which to join.")
    else:
        say(f"{done.login} now has the role {done.role}, and had {done.earlier_role}.")


@group.command()
def password(login: Annotated[str | None, typer.Argument(help="By default, your own.")] = None) -> None:
    """Replace a lost or exposed password, and print the new command with which to join."""
    from controlplane.admin.team import members

    done = members.renew_password(here(), login)
    say(f"The earlier password of {done.login} no longer works. On their other machines, run:")
    _show(done)


def _show(done: Admission) -> None:
    say(f"\n  {done.command}\n")
    if done.has_password:
        say("It holds the password, which is shown only now. Pass it on privately.")
    else:
        say("The login keeps the password that it has. On a new machine, add it: LOGIN:PASSWORD@.")
    for advice in done.advice:
        say(advice)


@group.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the members and their machines, and say which are not fully guarded."""
    from controlplane.admin.team import members

    people = members.listed(here())
    if as_json:
        print_json(people)
        return
    headings = (
        "login",
        "name",
        "role",
        "machine",
        "guarded",
        "version",
        "last hook",
        "policy",
        "backlog",
        "reported",
    )
    print_table(headings, [row for person in people for row in _rows(person)], "")
    for person in people:
        for machine in person["machines"]:
            if machine["gaps"]:
                say(one_line(f"{person['login']} on {machine['host']}: {' '.join(machine['gaps'])}", 1000))


def _rows(person: dict[str, Any]) -> Iterator[tuple[object, ...]]:
    who = person["login"], person["name"], person["role"]
    if not person["machines"]:
        yield *who, "not joined", "no", "", "", "", "", ""
    for machine in person["machines"]:
        hook, policy, report = (
            "never" if machine[age] is None else ago(machine[age])
            for age in ("last_hook_age", "policy_age", "report_age")
        )
        yield (
            *who,
            machine["host"],
            "yes" if machine["guarded"] else "NO",
            machine["version"],
            hook,
            policy,
            machine["backlog"],
            report,
        )


@group.command()
def remove(login: Login) -> None:
    """End a person's access at once, and free their tasks. What they wrote stays."""
    from controlplane.admin.team import members

    removed, freed = members.remove(here(), login)
    say(f"Removed {removed}." + (f" {freed} open task(s) of theirs can now be resumed." if freed else ""))
