"""`controlplane mcp`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

import typer

from controlplane.cli.help import Topic

TOPIC = Topic.CLIENTS
app = typer.Typer()


@app.command()
def mcp(
    home: Annotated[
        Path | None, typer.Option(help="controlplane's home, since a client may not pass the environment on.")
    ] = None,
    client: Annotated[str, typer.Option(help="The client that calls: claude, codex or droid.")] = "claude",
) -> None:
    """Serve the MCP tools on standard input and output. `init` registers this in each client."""
    from controlplane.clients import registry
    from controlplane.core import projects
    from controlplane.core.home import Home
    from controlplane.mcp import server

    registry.get(client)
    state = Home(home.expanduser().absolute()) if home else Home.find()
    # The instructions reach the model in every session, and are of no use to one outside a project.
    server.build(state, client, instructions=projects.locate(state, os.getcwd()) is not None).run()
