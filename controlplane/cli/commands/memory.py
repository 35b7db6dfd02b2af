"""Team memory: `remember`, `search` and `memory`."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from controlplane.cli.common import AsJson, here, print_json, say, warn
from controlplane.cli.help import Topic
from controlplane.clients.callers import caller

TOPIC = Topic.MEMORY
app = typer.Typer()
memory = typer.Typer(no_args_is_help=True, help="Review, correct and remove the team's memories.")
app.add_typer(memory, name="memory")

# A text or a query may start with a dash, as in "--no-verify is banned".
FREE_TEXT = {"ignore_unknown_options": True}

Id = Annotated[str, typer.Argument(metavar="ID", help="An id, or its first digits.")]
Kind = Annotated[str | None, typer.Option(help="note, decision, fix, convention, preference or follow-up.")]
Files = Annotated[
    list[str] | None, typer.Option("--file", help="A file that it is about, if the text does not name it.")
]
Due = Annotated[
    str | None, typer.Option(help="Makes it a follow-up: a date such as 2031-03-14, or 3d or 2w.")
]


@app.command(context_settings=FREE_TEXT)
def remember(
    text: str, kind: Kind = None, file: Files = None, due: Due = None, as_json: AsJson = False
) -> None:
    """Save something for every agent of the team to find."""
    from controlplane.memory import service

    saved = service.remember(
        here(), _no_option(text), kind=kind, files=_absolute(file), due=due, **caller(os.environ)
    )
    if as_json:
        print_json(saved)
        return
    outcomes = {
        "stored": "Remembered as {}.",
        "merged": "Already known: merged into {}.",
        "queued": "Saved here as {}. It will be shared when Postgres answers again.",
    }
    say(outcomes[saved["outcome"]].format(saved["id"][:8]))


@app.command(context_settings=FREE_TEXT)
def search(
    query: str,
    limit: Annotated[int, typer.Option(help="The most hits to show.")] = 10,
    kind: Annotated[
        str | None,
        typer.Option(help="memory, checkpoint or turn; or a narrower kind, such as decision or tool."),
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
    """Search memories, checkpoints and the archive, by words and by meaning."""
    from controlplane.memory import service

    scope = here()
    if file and os.path.exists(file):
        file = os.path.realpath(file)
    filters = {"kind": kind, "person": person, "client": client, "file": file, "since": since, "until": until}
    hits = service.search(scope, query, limit=limit, filters=filters)
    if as_json:
        print_json(hits)
        return
    _print_all(hits, "Nothing found.")
    if not (state := service.search_state(scope)).startswith("hybrid"):
        warn(f"Search is {state}.")


@memory.command("list")
def list_(
    kind: Kind = None,
    unconfirmed: Annotated[
        bool, typer.Option("--unconfirmed", help="Only those that await a person.")
    ] = False,
    superseded: Annotated[bool, typer.Option("--all", help="Superseded ones too.")] = False,
    limit: Annotated[int, typer.Option(help="The most to show.")] = 100,
    as_json: AsJson = False,
) -> None:
    """List memories, the latest first."""
    from controlplane.memory import service

    found = service.listed(here(), kind=kind, unconfirmed=unconfirmed, superseded=superseded, limit=limit)
    if as_json:
        print_json(found)
    else:
        _print_all(found, "No memories. `controlplane remember TEXT` adds one.")
    if len(found) == limit:
        warn(f"These are the latest {limit}; --limit shows more.")


@memory.command()
def show(id: Id, as_json: AsJson = False) -> None:
    """Show a memory with its history, or any other search hit, in full."""
    from controlplane.memory import service

    record = service.read(here(), id)
    if as_json:
        print_json(record)
        return
    _print_all([record], "")
    for name in ("files", "session", "task", "confidence"):
        if value := record.get(name):
            say(f"{name.capitalize()}: {', '.join(value) if name == 'files' else value}")
    if record.get("history"):
        say("\nIt replaced:")
        _print_all(record["history"], "")


@memory.command()
def confirm(id: Id) -> None:
    """Vouch for a memory. It is then given to everybody's agents, and never pruned."""
    from controlplane.memory import service

    confirmed = service.confirm(here(), id, origin=caller(os.environ)["origin"])
    say(f"Confirmed {confirmed['id'][:8]}.")


@memory.command(context_settings=FREE_TEXT)
def supersede(
    id: Id, text: str, kind: Kind = None, file: Files = None, due: Due = None, as_json: AsJson = False
) -> None:
    """Replace a memory with a new text. The old one stays as history."""
    from controlplane.memory import service

    by = caller(os.environ)
    saved = service.supersede(here(), id, _no_option(text), kind=kind, files=_absolute(file), due=due, **by)
    if as_json:
        print_json(saved)
    else:
        say(f"Superseded by {saved['id'][:8]}.")


@memory.command()
def forget(id: Id) -> None:
    """Delete a memory for good. This also closes a follow-up."""
    from controlplane.memory import service

    forgotten = service.forget(here(), id, origin=caller(os.environ)["origin"])
    say(f"Forgot {forgotten['id'][:8]}.")


def _no_option(text: str) -> str:
    if re.fullmatch(r"-\S*", text):
        raise typer.BadParameter(f"there is no option {text}, and it is too little to remember.")
    return text


def _absolute(files: list[str] | None) -> list[str]:
    return [os.path.abspath(file) for file in files or ()]


def _print_all(records: list[dict[str, Any]], empty: str) -> None:
    say("\n\n".join(map(_paragraph, records)) or empty)


def _paragraph(record: Mapping[str, Any]) -> str:
    from controlplane.memory.notes import provenance

    lines = [f"{record['id'][:8]}  {provenance(record)}", *record["text"].splitlines()]
    return "\n    ".join(lines)
