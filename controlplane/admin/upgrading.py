"""The first command of a newer version, in a home that an older one set up."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from controlplane.core import projects
from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.worker import control, launchers


def finish(home: Home, tell: Callable[[str], None]) -> None:
    """Before the command migrates the journal, which older code cannot open after that."""
    if not launchers.are_older(home):
        return
    elsewhere = not launchers.point_here(home)
    with suppress(OSError):  # a read-only home keeps its journal as it is, too
        launchers.write(home)
        if elsewhere:
            control.stop(home)
            tell("The hooks ran an older controlplane that is installed elsewhere. They now run this one.")
    if any(project.database == projects.EMBEDDED for project in projects.active(home)):
        from controlplane.store.postgres import schema

        with suppress(ControlplaneError, OSError):  # the worker tries again, and reports it
            schema.upgrade(home, projects.EMBEDDED)
