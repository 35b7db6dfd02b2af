"""Team memory: `remember` and `memory`."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import typer

from controlplane.cli.common import AsJson, here, print_json, say, warn
from controlplane.cli.help import Topic
from controlplane.clients.callers import caller
from controlplane.core.errors import ControlplaneError, UnreachableError
from controlplane.store.scope import Scope

TOPIC = Topic.MEMORY
app = typer.Typer()
memory = typer.Typer(no_args_is_help=True, help="Review, correct and remove the team's memories.")
app.add_typer(memory, name="memory")

# A text or a query may start with a dash, as in "--no-verify is banned".
FREE_TEXT = {"ignore_unknown_options": True}
# Each is chosen by its first letter.
REVIEW_KEYS = {
    "keep": "Kept, and shared with the team.",
    "replace": "Kept, in place of what it contradicts.",
    "pin": "Pinned.",
    "edit": "Kept, and shared with the team.",
    "drop": "Dropped.",
    "skip": "Skipped.",
    "quit": "",
}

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
    if _print_rivals(saved):
        say("\nAgents are given only one of them. `controlplane memory forget ID` removes the wrong one.")


@memory.command("list")
def list_(
    kind: Kind = None,
    unconfirmed: Annotated[
        bool, typer.Option("--unconfirmed", help="Only those that await a person.")
    ] = False,
    superseded: Annotated[bool, typer.Option("--all", help="Superseded ones too.")] = False,
    pinned: Annotated[bool, typer.Option("--pinned", help="Only those that are pinned.")] = False,
    limit: Annotated[int, typer.Option(help="The most to show.")] = 100,
    as_json: AsJson = False,
) -> None:
    """List memories, the latest first."""
    from controlplane.memory import service

    found = service.listed(
        here(), kind=kind, unconfirmed=unconfirmed, superseded=superseded, pinned=pinned, limit=limit
    )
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
    _print_rivals(record)


@memory.command("review")
def review_(as_json: AsJson = False) -> None:
    """Go through your unconfirmed memories, with one key for each."""
    from controlplane.memory import review

    scope = here()
    waiting = review.waiting(scope, origin=caller(os.environ)["origin"])
    if as_json:
        print_json(waiting)
        return
    if waiting and not sys.stdin.isatty():
        raise ControlplaneError(
            "A review needs a terminal. Without one, use `memory review --json`, `confirm` and `forget`."
        )
    settled = 0
    for number, record in enumerate(waiting, 1):
        say(f"\n[{number}/{len(waiting)}] {_paragraph(record)}")
        keys = [name for name in REVIEW_KEYS if name != "replace" or record["contradicts"]]
        _print_rivals(record)
        say("  ".join(f"[{name[0]}]{name[1:]}" for name in keys))
        while (key := typer.getchar().lower()) not in {name[0] for name in keys}:
            pass
        if key == "q":
            break
        try:
            say(_settle(scope, record, key))
            settled += key != "s"
        except UnreachableError:
            raise
        except ControlplaneError as error:  # one note's trouble does not end the batch
            warn(str(error))
    say(f"\nSettled {settled} of {len(waiting)}." if waiting else "No memory of yours waits for a review.")


def _settle(scope: Scope, record: Mapping[str, Any], key: str) -> str:
    from controlplane.memory import review, service

    id = record["id"]
    if key == "e":
        text = typer.prompt("Say it better", default=record["text"], show_default=False)
        service.confirm(scope, id if text == record["text"] else service.supersede(scope, id, text)["id"])
    elif key != "s":
        deeds: dict[str, Callable[[Scope, str], object]] = {
            "k": service.confirm,
            "d": service.forget,
            "p": review.pin,
            "r": review.replace,
        }
        deeds[key](scope, id)
    return next(done for name, done in REVIEW_KEYS.items() if name[0] == key)


@memory.command()
def pin(id: Id) -> None:
    """Make every session of the project start with a memory. This confirms it too."""
    from controlplane.memory import review

    pinned = review.pin(here(), id, origin=caller(os.environ)["origin"])
    say(f"Pinned {pinned['id'][:8]}: every session starts with it.")


@memory.command()
def unpin(id: Id) -> None:
    """Let a pinned memory come only when it bears on the work."""
    from controlplane.memory import review

    unpinned = review.unpin(here(), id, origin=caller(os.environ)["origin"])
    say(f"Unpinned {unpinned['id'][:8]}.")


@memory.command()
def useless(id: Id, undo: Annotated[bool, typer.Option("--undo", help="Take that back.")] = False) -> None:
    """Say that a recalled memory was no help. Your agents are not given it again."""
    from controlplane.memory import review

    marked = review.useless(here(), id, undo=undo)
    short = marked["id"][:8]
    if marked["pinned"] and not undo:
        say(f"Noted, but {short} is pinned. `controlplane memory unpin {short}` stops it for everybody.")
    else:
        say(f"Your agents {'may' if undo else 'will not'} be given {short} again.")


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


def _print_rivals(record: Mapping[str, Any]) -> bool:
    if rivals := record.get("contradicts"):
        say("\nIt contradicts:")
        print_records(rivals, "")
    return bool(rivals)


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
