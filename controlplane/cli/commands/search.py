"""`controlplane search`."""

from __future__ import annotations

import os
from typing import Annotated

import typer

from controlplane.cli.commands.memory import FREE_TEXT, print_records
from controlplane.cli.common import AsJson, here, print_json, say, warn
from controlplane.cli.help import Topic

TOPIC = Topic.MEMORY
app = typer.Typer()


@app.command(context_settings=FREE_TEXT)
def search(
    query: str,
    limit: Annotated[int, typer.Option(help="The most hits to show.")] = 10,
    kind: Annotated[
        str | None,
        typer.Option(
            help="memory, document, checkpoint or turn; or a narrower kind, such as decision or tool."
        ),
    ] = None,
    person: Annotated[str | None, typer.Option(help="Only what this member wrote.")] = None,
    client: Annotated[str | None, typer.Option(help="Only what came through this client.")] = None,
    file: Annotated[str | None, typer.Option(help="Only what concerns this file or folder.")] = None,
    since: Annotated[
        str | None, typer.Option(help="A date such as 2031-03-14, or an age such as 3d.")
    ] = None,
    until: Annotated[str | None, typer.Option(help="A date, which is included, or an age.")] = None,
    as_json: AsJson = False,
) -> None:
    """Search memories, sources of truth and past sessions, by words and by meaning."""
    from controlplane.memory import notes
    from controlplane.worker import searches

    scope = here()
    if file and os.path.exists(file):
        file = os.path.realpath(file)
    filters = {"kind": kind, "person": person, "client": client, "file": file, "since": since, "until": until}
    hits, method = searches.search(scope, query, limit, filters)
    if as_json:
        print_json(hits)
        return
    if doubt := notes.doubt(hits):
        say(f"{doubt}\n")
    print_records(hits, "Nothing matches.")
    if not method.startswith("hybrid"):
        warn(f"Search is {method}.")
