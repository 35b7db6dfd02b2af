"""Running background jobs. Each lane is a thread, so a stalled Postgres holds up no local work."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Sequence

from controlplane.core import faults, projects
from controlplane.core.errors import ControlplaneError, UnreachableError
from controlplane.core.projects import EMBEDDED, Project
from controlplane.store.journal import recovery
from controlplane.store.journal.database import Journal
from controlplane.store.postgres import history, schema
from controlplane.store.scope import Job, ProjectScope

TICK_SECONDS = 0.25
RETRY_SECONDS = 2
QUIET_OUTAGE_SECONDS = 15  # a restart of Postgres is not worth a message


class Lane:
    def __init__(self, name: str, jobs: Sequence[Job], journal: Journal, leaving: threading.Event) -> None:
        self.thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._jobs = [job for job in jobs if job.lane == name]
        self._syncs = name in ("rules", "sync")
        self._journal, self._home, self._leaving = journal, journal.home, leaving
        self._due: dict[tuple[str, str], float] = {}
        self._copied: dict[tuple[str, str], str] = {}  # the server's moment at a job's last whole copy
        self._resting: dict[str, float] = {}  # by project: not before
        self._down_since: dict[str, float] = {}
        self._schema_fits: set[str] = set()

    def _run(self) -> None:
        while not self._leaving.is_set():
            more = False
            for project in projects.active(self._home):
                if self._resting.get(project.id, -math.inf) <= time.monotonic():
                    more |= self._visit(project)
            self._leaving.wait(0.001 if more else TICK_SECONDS)

    def _visit(self, project: Project) -> bool:
        scope, more = ProjectScope(self._home, self._journal, project), False
        for job in self._jobs:
            key = project.id, job.name
            if self._leaving.is_set() or self._due.get(key, -math.inf) > time.monotonic():
                continue
            try:
                again = self._attempt(job, scope)
            except UnreachableError as error:
                self._due[key] = time.monotonic() + RETRY_SECONDS
                if self._syncs:
                    self._note_outage(project, error)
                    return False
            else:
                self._due[key] = time.monotonic() + (0 if again else job.every)
                more |= again
        return more

    def _attempt(self, job: Job, scope: ProjectScope) -> bool:
        key = f"job-{job.name.replace(' ', '-')}-{scope.project.id}"
        try:
            if self._syncs:
                self._check_schema(scope)
            again = self._copy(job, scope) if job.copies else bool(job.run(scope))
        except UnreachableError:
            raise
        except ControlplaneError as error:
            self._schema_fits.discard(scope.project.id)
            faults.record(self._home, key, f"{scope.project.name}: {job.name}: {error}", "", tell=self._syncs)
        except Exception as error:
            if recovery.is_corrupt(error):
                recovery.replace_damaged(self._journal)
            elif not recovery.is_unwritable(error):  # the hooks report that
                faults.record_crash(self._home, key, f"The job `{job.name}`", error)
        else:
            faults.clear(self._home, key)
            return again
        return False

    def _copy(self, job: Job, scope: ProjectScope) -> bool:
        key = scope.project.id, job.name
        with scope.postgres() as db:
            moment = history.moment(db)
        if self._copied.get(key) != moment and job.run(scope):
            return True
        self._copied[key] = moment
        return False

    def _check_schema(self, scope: ProjectScope) -> None:
        """A newer schema serves older clients. With an older one, rows wait in the journal."""
        project = scope.project
        if project.id in self._schema_fits:
            return
        if schema.state(self._home, project.database) in ("empty", "older"):
            if project.database != EMBEDDED:
                raise UnreachableError("its schema is older than this version. Run `controlplane migrate`.")
            schema.upgrade(self._home, EMBEDDED)
        self._schema_fits.add(project.id)
        self._down_since.pop(project.id, None)
        faults.clear(self._home, f"postgres-{project.id}")

    def _note_outage(self, project: Project, error: UnreachableError) -> None:
        now = time.monotonic()
        self._schema_fits.discard(project.id)
        self._resting[project.id] = now + RETRY_SECONDS
        if now - self._down_since.setdefault(project.id, now) >= QUIET_OUTAGE_SECONDS:
            message = f"{project.name} is not in step with its database: {str(error).splitlines()[0]}"
            remedy = "Rules hold, and events wait in the journal. See `controlplane doctor`."
            faults.record(self._home, f"postgres-{project.id}", message, remedy)
