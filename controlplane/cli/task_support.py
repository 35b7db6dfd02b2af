"""What the commands on tasks share: knowing when an agent runs them, and delivering what they wrote."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from controlplane.cli.common import here
from controlplane.clients.callers import caller
from controlplane.core.errors import ControlplaneError, UnreachableError
from controlplane.core.home import Home
from controlplane.core.text import ago

if TYPE_CHECKING:
    from controlplane.store.scope import Scope

Limit = Annotated[int, typer.Option(min=1, max=500, help="The most to list.")]

LEFT_TO_THE_HOOK = (
    "controlplane's hook does this for an agent. Its answer comes with this result, as context."
)
# An MCP server runs outside the sandbox.
_TOOLS = {
    "resume": "resume_task",
    "task list": "list_tasks",
    "task show": "read_checkpoint",
    "task done": "save_checkpoint",
    "task rename": "save_checkpoint",
    "task rules": "list_rules",
    "checkpoint save": "save_checkpoint",
    "checkpoint show": "read_checkpoint",
    "search": "search",
    "remember": "remember",
    "memory list": "search",
    "memory show": "read_hit",
    "source list": "list_sources",
    "policy list": "list_rules",
    "status": "who_is_working",
    "why": "why",
}


def agent_session() -> str | None:
    """Set when an agent runs the command."""
    return caller(os.environ)["session"] or None


def is_sandboxed() -> bool:
    """Whether an agent runs this where the home is closed. `os.access` does not know of a sandbox."""
    if not agent_session():
        return False
    try:
        os.close(os.open(Home.find().path / "projects.json", os.O_WRONLY))
    except OSError:
        return True
    return False


def way_around_sandbox(arguments: list[str]) -> str:
    """For an agent whose command, with these arguments, could not reach the home."""
    tool = _TOOLS.get(" ".join(arguments[:2])) or _TOOLS.get(" ".join(arguments[:1]))
    if tool:
        return f"controlplane's MCP tools work from a sandbox: use `{tool}`."
    return "No MCP tool does this, and it cannot be done from a sandbox. Ask the user to run it."


def reachable() -> Scope:
    if is_sandboxed():
        raise ControlplaneError("This shell cannot reach controlplane's home.")
    return here()


def deliver(scope: Scope) -> None:
    """What Postgres cannot take now waits in the journal."""
    from controlplane.worker import delivery

    with suppress(UnreachableError):
        delivery.deliver_all(scope)


def since(moment: datetime) -> str:
    return ago(time.time() - moment.timestamp())
