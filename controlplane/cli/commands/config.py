"""`controlplane config`."""

from __future__ import annotations

from typing import Annotated

import typer

from controlplane.cli.common import AsJson, here, print_json, print_table, say
from controlplane.cli.help import Topic

TOPIC = Topic.TEAM
app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="The project's settings: sharing, retention and the model.")
app.add_typer(group, name="config")

Name = Annotated[str, typer.Argument(help="As in `controlplane config list`.")]


@group.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the settings, which are the same for every member."""
    from controlplane.admin.team import settings

    found = settings.listed(here())
    if as_json:
        print_json(found)
    else:
        rows = [(each["name"], _shown(each["value"]), each["about"]) for each in found]
        print_table(("setting", "value", "meaning"), rows, "")


@group.command("set", context_settings={"ignore_unknown_options": True})
def set_(name: Name, value: str) -> None:
    """Change a setting. Only admins may."""
    from controlplane.admin.team import settings

    name = settings.known(name)
    now = settings.change(here(), name, settings.parsed(name, value))
    say(f"{name} is now {_shown(now)}.")
    if name == "share_transcripts" and now:
        say("Every member can now read everybody's prompts, reasoning and tool output, past ones too.")


@group.command()
def reset(name: Name) -> None:
    """Put a setting back to its default."""
    from controlplane.admin.team import settings

    name = settings.known(name)
    say(f"{name} is now {_shown(settings.change(here(), name, None))}.")


def _shown(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
