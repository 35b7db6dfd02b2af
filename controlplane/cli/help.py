"""`--help`: the commands by job, each with its whole first sentence."""

from __future__ import annotations

import re
from enum import StrEnum
from typing import Any

from typer.core import TyperGroup


class Topic(StrEnum):
    """The headings, in order. A module of `commands` names its own as `TOPIC`."""

    SETUP = "Set up and remove"
    STATUS = "See what is going on"
    GUARD = "Set and check rules"
    VAULT = "Take changes back"
    TASKS = "Carry work on"
    MEMORY = "Remember and find"
    TEAM = "Run a team's project"
    CLIENTS = "For clients to run"


def summary(text: str | None) -> str:
    paragraph = " ".join((text or "").strip().split("\n\n")[0].split())
    return re.split(r"(?<=\.) (?=[A-Z`])", paragraph, maxsplit=1)[0]


class Listing(TyperGroup):
    """A command's `rich_help_panel` is its heading. Typer shows those only in boxes, which pipes garble."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        shown = {name: command for name, command in self.commands.items() if not command.hidden}
        width = max(map(len, shown), default=0)
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in Topic}
        for name, command in shown.items():
            heading = getattr(command, "rich_help_panel", None) or "Commands"
            sections.setdefault(heading, []).append((name.ljust(width), summary(command.help)))
        for heading, rows in sections.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)
