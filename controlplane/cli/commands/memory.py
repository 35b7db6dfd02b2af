"""Team memory: `remember` and `memory`."""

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
        print_records(found, "No memories. `controlplane remember TEXT` adds one.")
    if len(found) == limit:
        warn(f"These are the latest {limit}; --limit shows more.")


@memory.command()
def show(id: Id, as_json: AsJson = False) -> None:
    """Show a memory with its history, or any other search hit, in full."""
    from controlplane.worker import searches

    record = searches.read(here(), id)
    if as_json:
        print_json(record)
        return
    print_records([record], "")
    for name in ("files", "session", "task", "confidence"):
        if value := record.get(name):
            say(f"{name.capitalize()}: {', '.join(value) if name == 'files' else value}")
    if record.get("history"):
        say("\nIt replaced:")
        print_records(record["history"], "")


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


def print_records(records: list[dict[str, Any]], empty: str) -> None:
    say("\n\n".join(map(_paragraph, records)) or empty)


def _paragraph(record: Mapping[str, Any]) -> str:
    from controlplane.memory.notes import provenance

    lines = [f"{record['id'][:8]}  {provenance(record)}", *record["text"].splitlines()]
    return "\n    ".join(lines)
