"""Switching off: one project, the running processes, or the whole installation."""

from __future__ import annotations

import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from controlplane.admin import installed
from controlplane.clients import installation, registry
from controlplane.core import faults, projects, worktrees
from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.core.projects import EMBEDDED
from controlplane.store.embedded import server
from controlplane.store.journal import outbox
from controlplane.store.journal.database import Journal
from controlplane.store.journal.recovery import JournalError
from controlplane.store.scope import ProjectScope, Scope
from controlplane.worker import control, jobs, launchers, self_report


def flush(scope: Scope) -> int:
    """Deliver everything. Returns how many rows Postgres still rejects."""
    control.ask(scope.home, "drain", 60)
    outbox.retry_rejected(scope.journal, scope.project.id)
    jobs.flush(scope)
    if not (rejected := outbox.rejected(scope.journal, scope.project.id)):
        faults.clear(scope.home, f"rejected-{scope.project.id}")
    return len(rejected)


def leave(scope: Scope) -> int:
    """Returns how many rows stay in the journal, for a later `init` to deliver."""
    with suppress(ControlplaneError):
        flush(scope)
    with projects.editing(scope.home) as known:
        known[scope.project.id] = replace(known[scope.project.id], active=False)
    _say_switched_off(scope, "They ran `controlplane leave`.")
    return outbox.backlog(scope.journal, scope.project.id)


def down(home: Home) -> list[str]:
    """Returns what was running."""
    stopped = ["the worker"] if control.stop(home) else []
    if server.exists(home):
        stopped += ["Postgres"] if server.running(home) else []
        server.stop(home)
    return stopped


def uninstall(home: Home) -> tuple[list[Path], list[str]]:
    """Returns the settings files that were changed, and why others could not be."""
    changed: list[Path] = []
    failures: list[str] = []
    for name in registry.NAMES:
        try:
            changed += installation.uninstall(name, home)
        except ControlplaneError as error:
            failures.append(str(error))
    launchers.remove(home)  # sessions that are running still have the hooks
    if installed.read(home).files and not failures:
        installed.write(home, installed.Record())
    down(home)
    for project in projects.active(home):
        _say_switched_off(ProjectScope(home, Journal(home), project), "They ran `controlplane uninstall`.")
    return changed, failures


def _say_switched_off(scope: ProjectScope, how: str) -> None:
    """Or the team's list of members would go on showing this machine as guarded."""
    if scope.project.database != EMBEDDED:
        with suppress(ControlplaneError, JournalError, OSError):
            self_report.report(scope, how)


def purge(home: Home) -> None:
    if not home.path.exists():
        return
    # CONTROLPLANE_HOME could name any folder.
    if not (home.path / "locks/init").exists() and not projects.known(home):
        raise ControlplaneError(f"`controlplane init` never ran in {home.path}, so it was left alone.")
    clones = [root for project in projects.known(home).values() for root in project.clones]
    for theirs in (Path.home(), *map(Path, clones)):
        if theirs.resolve().is_relative_to(home.path.resolve()):
            raise ControlplaneError(
                f"{home.path} also holds {theirs}, so it was left alone. Delete controlplane's files by hand."
            )
    for project in projects.known(home).values():
        for tree in filter(None, map(worktrees.at, project.clones)):
            if projects.marked(tree) == project.id:
                with suppress(OSError):
                    Path(tree.common_dir, projects.MARKER).unlink()
    server.remove(home)
    shutil.rmtree(home.sockets, ignore_errors=True)
    shutil.rmtree(home.path.resolve())
