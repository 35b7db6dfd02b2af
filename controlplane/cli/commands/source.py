"""`controlplane source`."""

from __future__ import annotations

import os
from dataclasses import asdict
from typing import Annotated

import typer

from controlplane.cli.common import AsJson, here, print_json, print_table, say
from controlplane.cli.help import Topic
from controlplane.continuity import sources

TOPIC = Topic.MEMORY
app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="The documents that every agent is pointed to when it starts.")
app.add_typer(group, name="source")

Location = Annotated[str, typer.Argument(metavar="PATH_OR_URL", help="A file, a folder or a URL.")]


@group.command()
def add(
    location: Location, about: Annotated[str, typer.Option(help="What it governs, in a few words.")]
) -> None:
    """Add a source of truth, or change what one governs."""
    source = sources.add(here(), location, about, os.getcwd())
    say(f"{source.location} is the source of truth for: {source.about}")


@group.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the sources, and which are missing or changed since your last session."""
    found = sources.listed(here())
    if as_json:
        print_json([asdict(source) for source in found])
        return
    print_table(
        ("source", "state", "governs", "added by"),
        [(source.location, source.state, source.about, source.added_by) for source in found],
        "No sources yet. Add one with `controlplane source add PATH_OR_URL --about TEXT`.",
    )


@group.command()
def remove(location: Location) -> None:
    """Stop pointing agents to a source. The file itself stays."""
    say(f"{sources.remove(here(), location, os.getcwd()).location} is no longer a source of truth.")
