"""What every command shares: the project of the working directory, and output."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer

from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.core.neutral import neutral, neutral_json
from controlplane.store.scope import Scope

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


def here() -> Scope:
    return Scope.of(Home.find(), os.getcwd())


def say(text: str) -> None:
    """Stored text may hold anything, and an agent may be the reader."""
    print(neutral(text), flush=True)  # or a log of both streams would show an error before what led to it


def warn(text: str) -> None:
    print(neutral(text), file=sys.stderr)


def print_json(value: Any) -> None:
    text = json.dumps(value, indent=2, default=lambda each: getattr(each, "isoformat", each.__str__)())
    print(neutral_json(text))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> None:
    """Plain columns that survive a pipe. `empty` says what to do when there are no rows."""
    cells = [[" ".join(str("" if cell is None else cell).split()) for cell in row] for row in rows]
    if not cells:
        say(empty)
        return
    cells.insert(0, [heading.upper() for heading in headings])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def confirm(question: str, yes: bool) -> None:
    """Ends the command unless the person agrees. Never prompts without a terminal."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise ControlplaneError(f"{question} Pass --yes to go ahead.")
    if not typer.confirm(question):
        raise ControlplaneError("Nothing was changed.")
