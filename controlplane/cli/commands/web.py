"""The dashboard."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated

import typer

from controlplane.cli.common import here, warn
from controlplane.cli.help import Topic
from controlplane.store.scope import Scope

TOPIC = Topic.STATUS
app = typer.Typer()

NoOpen = Annotated[
    bool, typer.Option("--no-open", help="Print the dashboard's address, and open no browser.")
]


@app.command()
def web(
    no_open: NoOpen = False,
    port: Annotated[
        int,
        typer.Option(min=0, max=65535, help="On 127.0.0.1; 0 takes the last one used, or else a free one."),
    ] = 0,
    sign_out: Annotated[
        bool, typer.Option("--sign-out", help="Shut out the browsers that earlier starts let in.")
    ] = False,
) -> None:
    """Serve this project's dashboard to your browser, until Ctrl-C. The first line is its address."""
    serve(here(), port, browser_env=None if no_open else os.environ, sign_out=sign_out)


def serve(
    scope: Scope, port: int = 0, *, browser_env: Mapping[str, str] | None, sign_out: bool = False
) -> None:
    from controlplane.web.server import Dashboard

    dashboard, project = Dashboard(scope, dict(os.environ), port, sign_out=sign_out), scope.project
    with suppress(KeyboardInterrupt):
        print(dashboard.gate.address, flush=True)
        warn(f"Whoever has this address acts as {project.person} in {project.name}. Ctrl-C stops it.")
        if browser_env is not None:
            # In a session of its own, so that Ctrl-C does not close the browser too.
            subprocess.Popen(
                [sys.executable, "-I", "-m", "webbrowser", dashboard.gate.address_for_one_visit()],
                env=browser_env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        dashboard.run()
