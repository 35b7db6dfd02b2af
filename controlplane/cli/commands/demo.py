"""The tour."""

from __future__ import annotations

import os
from typing import Annotated

import typer

from controlplane.cli.commands.web import NoOpen, serve
from controlplane.cli.common import say
from controlplane.cli.help import Topic

TOPIC = Topic.SETUP
app = typer.Typer()


@app.command()
def demo(
    web: Annotated[bool, typer.Option("--web", help="End in the dashboard, until Ctrl-C.")] = False,
    no_open: NoOpen = False,
) -> None:
    """Show a rewind, a sentence enforced and a plan that survives, in a throw-away home."""
    from controlplane.admin.demo import backdrop, stage, tour

    own_env = dict(os.environ)  # the browser must have the person's home and display, not the demo's
    with stage.entered() as repo:
        tour.play(repo, say)
        if web:
            say("\n== Three more agents get to work, and the dashboard shows them all\n")
            serve(backdrop.fill(repo), browser_env=None if no_open else own_env)
    say("\nThe demo's home is deleted. To begin for real, run `controlplane init` in a repository.")
