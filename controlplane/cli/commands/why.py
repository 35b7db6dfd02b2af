"""`controlplane why`."""

from __future__ import annotations

import os
from dataclasses import asdict
from typing import Annotated

import typer

from controlplane.cli.common import AsJson, print_json, say
from controlplane.cli.help import Topic
from controlplane.cli.task_support import reachable

TOPIC = Topic.MEMORY
app = typer.Typer()


@app.command()
def why(
    place: Annotated[
        str, typer.Argument(metavar="FILE[:LINE]", help="A file, a line of it, or FILE:FIRST-LAST.")
    ],
    as_json: AsJson = False,
) -> None:
    """Show which tasks wrote a file or a line: who asked for what, and what was decided."""
    from controlplane.admin import why as service

    reasons = service.of(reachable(), place, os.getcwd())
    if as_json:
        print_json([*map(asdict, reasons)])
    else:
        say("\n\n".join(map(service.described, reasons)) or "No agent is known to have written this.")
