"""The `controlplane` command, and its one error handler."""

from __future__ import annotations

import importlib
import pkgutil
import sys
from contextlib import suppress
from typing import Annotated

import typer

from controlplane import __version__
from controlplane.admin import upgrading
from controlplane.cli import commands
from controlplane.cli.common import warn
from controlplane.cli.help import Listing
from controlplane.cli.task_support import is_sandboxed, way_around_sandbox
from controlplane.core import faults
from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.worker import control

UNEXPECTED = 70
WITHOUT_UPGRADE = ("demo", "down", "managed-settings", "mcp", "statusline", "uninstall")
WITHOUT_WORKER = (*WITHOUT_UPGRADE, "leave")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"controlplane {__version__}")
        raise typer.Exit


def _wake_worker() -> None:
    """It delivers and embeds what the command wrote, and later stops a server that the command started."""
    home = Home.find()
    with suppress(OSError):
        if home.launcher.exists():
            control.start(home)


def _root(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """One memory and one set of rules for a team's coding agents."""
    if context.invoked_subcommand not in WITHOUT_UPGRADE:
        upgrading.finish(Home.find(), warn)
    if context.invoked_subcommand not in WITHOUT_WORKER:
        context.call_on_close(_wake_worker)


def application() -> typer.Typer:
    """Each module of `commands` has an `app`, whose commands and groups go in at the top level.

    `--help` lists them under the module's `TOPIC`, unless one gives another as its `rich_help_panel`.
    """
    app = typer.Typer(
        cls=Listing, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_root)
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        for group in module.app.registered_groups:
            group.cls = Listing
        for each in (*module.app.registered_commands, *module.app.registered_groups):
            if not isinstance(each.rich_help_panel, str):
                each.rich_help_panel = getattr(module, "TOPIC", None)
        app.add_typer(module.app)
    return app


def main() -> None:
    try:
        application()(prog_name="controlplane")
    except Exception as error:
        if (closed := is_sandboxed()) or isinstance(error, ControlplaneError | OSError):
            warn(f"controlplane: {error}" + f"\n{way_around_sandbox(sys.argv[1:])}" * closed)
            sys.exit(error.exit_code if isinstance(error, ControlplaneError) else 1)
        home = Home.find()
        faults.log(home, "a command", error)
        warn(f"controlplane: unexpected {type(error).__name__}: {error}\nThe details are in {home.log}.")
        sys.exit(UNEXPECTED)
