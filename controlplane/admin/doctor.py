"""Checks of this machine's installation. Each one that fails names its remedy."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from controlplane.admin import enforcement, home_files, installed
from controlplane.admin.probe import Session
from controlplane.clients import installation
from controlplane.core import faults, projects, settings, text, worktrees
from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.core.hooks import Moment
from controlplane.core.projects import EMBEDDED
from controlplane.guard.policy import refreshing
from controlplane.memory import embedding
from controlplane.store.journal import outbox, recovery
from controlplane.store.journal.database import Journal
from controlplane.store.postgres import projects as stored_projects
from controlplane.store.postgres import schema
from controlplane.store.scope import Scope
from controlplane.worker import control, delivery, launchers
from controlplane.worker.dispatch import PROBE_SESSION

INIT = "Run `controlplane init`."
# No agent may run this, whatever the policy says; refusing it takes the launcher, the parser and the guard.
FORBIDDEN = 'true && "controlplane" uninstall --yes'


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    detail: str
    remedy: str = ""


def examine(home: Home, folder: str) -> list[Finding]:
    """No check is kept from running by what an earlier one met."""
    findings = [_checked(home, "settings", lambda: _settings(home))]
    findings += [Finding("files", False, *problem) for problem in home_files.problems(home)]
    checkout = projects.locate(home, folder)
    faults.clear(home, projects.FAULT)  # named above, with its cause, if it is not over
    if tree := checkout.worktree if checkout else worktrees.containing(folder):
        findings += _surviving(home, "files", lambda: home_files.check_project_file(tree.root))
    if checkout is None:
        findings.append(Finding("project", False, "This folder is not in a project.", INIT))
    else:
        scope = Scope(home, Journal(home), checkout.project, checkout.worktree)
        journal = _surviving(home, "journal", lambda: [_journal(scope)])
        can_search = findings[0].ok and journal[0].ok
        findings += [
            Finding("project", True, f"{scope.project.name}, in {scope.root}"),
            _checked(home, "postgres", lambda: _postgres(scope)),
            *journal,
            *([_checked(home, "search", lambda: embedding.state(scope))] if can_search else []),
            *_surviving(home, "worker", lambda: [_worker(home)]),
            *hooks(scope),
        ]
    named = [each.detail for each in findings if not each.ok]
    recorded = (each for each in faults.current(home) if not any(cause in each.message for cause in named))
    return [*findings, *map(_fault, recorded)]


def hooks(scope: Scope) -> Iterator[Finding]:
    home = scope.home
    names = list(installed.read(home).files) or installation.detected()
    if not names:
        yield Finding("hooks", False, *enforcement.NO_CLIENT)
    if not launchers.point_here(home):
        yield Finding("launcher", False, f"{home.launcher} does not run this installation.", INIT)
    for name in names:
        problems = installation.problems(name, home, scope.root)
        yield from (Finding(name, False, problem, remedy) for problem, remedy in problems)
        with suppress(ControlplaneError):  # a broken file is among the problems
            if installation.installed_commands(name, home):
                yield _fired(scope, name)


def _checked(home: Home, check: str, examine_it: Callable[[], str]) -> Finding:
    return _surviving(home, check, lambda: [Finding(check, True, examine_it())])[0]


def _surviving(home: Home, check: str, examine_it: Callable[[], list[Finding] | None]) -> list[Finding]:
    try:
        return examine_it() or []
    except ControlplaneError as error:
        detail, _, remedy = str(error).partition("\n")
        return [Finding(check, False, detail, remedy)]
    except Exception as error:
        faults.log(home, f"the check of {check}", error)
        return [Finding(check, False, f"{type(error).__name__}: {error}", f"See {home.log}.")]


def _settings(home: Home) -> str:
    settings.load(home)
    faults.clear(home, "settings")  # the worker reads them only as it starts
    return str(home.settings) if home.settings.exists() else "the defaults"


def _postgres(scope: Scope) -> str:
    database = scope.project.database
    state = schema.state(scope.home, database)
    if state in ("empty", "older"):
        raise ControlplaneError(
            f"The schema is {state}: the server is older than this machine, or was restored from a backup.\n"
            "Run `controlplane migrate`, as the database's owner."
        )
    with scope.postgres() as db:
        member = stored_projects.membership(db, scope.project.id)
    refreshing.refresh(scope)  # these two record a fault if the server has gone back in time
    delivery.check_server(scope)
    where = "the embedded server" if database == EMBEDDED else database
    newer = "; its schema is newer than this version" if state == "newer" else ""
    return f"{where}, as {member['login']} ({member['role']}){newer}"


def _journal(scope: Scope) -> Finding:
    if not recovery.is_writable(scope.journal):
        remedy = "Free some space, or make it writable. The next hook rebuilds a damaged one."
        return Finding("journal", False, f"{scope.journal.path} cannot be written.", remedy)
    if rejected := outbox.rejected(scope.journal, scope.project.id):
        detail = f"{len(rejected)} row(s) were set aside. {rejected[-1]}"
        return Finding("journal", False, detail, "Mend the cause, then run `controlplane flush`.")
    return Finding("journal", True, f"{outbox.backlog(scope.journal, scope.project.id)} row(s) waiting")


def _worker(home: Home) -> Finding:
    if control.running(home):
        control.kill_if_hung(home)
    if os.access(home.path, os.W_OK) and control.start_and_wait(home):
        return Finding("worker", True, f"process {control.pid(home)}")
    return Finding(
        "worker", False, "The worker does not start; hooks answer for themselves.", f"See {home.log}."
    )


def _fired(scope: Scope, client: str) -> Finding:
    started = time.perf_counter()
    try:
        session = Session(scope.home, client, scope.root, session=PROBE_SESSION)
        reply = session.fire(Moment.BEFORE_TOOL, command=FORBIDDEN)
    except ControlplaneError as error:
        return Finding(client, False, str(error), INIT)
    if reply.decision != "deny":
        return Finding(client, False, "The installed hook let a forbidden command through.", INIT)
    return Finding(
        client, True, f"its hook refused a forbidden call in {(time.perf_counter() - started) * 1000:.0f} ms"
    )


def _fault(fault: faults.Fault) -> Finding:
    when = text.ago(time.time() - fault.at)
    times = f"{fault.count} times, last {when}" if fault.count > 1 else when
    return Finding("fault", False, f"{fault.message} ({times})", fault.remedy)
