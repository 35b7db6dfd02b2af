"""What a service is handed: the local stores, one project, and a way to its Postgres."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from controlplane.core import faults, projects
from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.core.projects import Project
from controlplane.core.worktrees import Worktree
from controlplane.store.journal.database import Journal

if TYPE_CHECKING:
    from controlplane.core.settings import Settings
    from controlplane.store.postgres.connection import Connection


def at_once(work: Callable[[], object]) -> None:
    work()


@dataclass(frozen=True)
class ProjectScope:
    home: Home
    journal: Journal
    project: Project

    def postgres(self) -> AbstractContextManager[Connection]:
        """One transaction, as this member. A hook may wait for it only under a deadline."""
        from controlplane.store.postgres import connection

        return connection.transaction(self.home, self.project.database)

    def settings(self) -> Settings:
        """Too slow to import for a hook."""
        from controlplane.core import settings

        return settings.load(self.home)


@dataclass(frozen=True)
class Scope(ProjectScope):
    """A project, as seen from one of its worktrees."""

    worktree: Worktree
    # In the worker, runs work after the hook is answered, in order; elsewhere at once. Lost in a crash.
    later: Callable[[Callable[[], object]], None] = at_once
    in_worker: bool = False

    @property
    def root(self) -> str:
        return self.worktree.root

    @classmethod
    def of(cls, home: Home, folder: str) -> Scope:
        checkout = projects.locate(home, folder)
        if checkout is None:
            for fault in faults.current(home):
                if fault.key == projects.FAULT and not projects.known(home):
                    raise ControlplaneError(f"{fault.message}\n{fault.remedy}")
            raise ControlplaneError(
                "This folder is not in a project. Run `controlplane init` in the repository."
            )
        return cls(home, Journal(home), checkout.project, checkout.worktree)


@dataclass(frozen=True)
class Job:
    """Work that the worker repeats for each active project.

    Each lane is a thread. `rules` fetches the policy and waits behind nothing, `sync` is for other quick
    exchanges with Postgres, `local` for work that must go on without it, and `slow` for the rest.
    A job does a bounded piece, and returns True if more is waiting.
    """

    name: str
    lane: Literal["rules", "sync", "local", "slow"]
    every: float  # seconds
    run: Callable[[ProjectScope], bool | None]
    on_flush: bool = False  # `flush` runs it to its end before delivering
    copies: bool = False  # it only copies from Postgres, so it is skipped while nothing is written there
