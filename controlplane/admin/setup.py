"""`init`: from a git repository to a guarded one. Running it again repairs, and changes nothing else."""

from __future__ import annotations

import getpass
import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from controlplane.admin import installed
from controlplane.clients import installation, registry
from controlplane.core import git, identity, machine, projects, settings, worktrees
from controlplane.core.errors import ControlplaneError
from controlplane.core.files import locked
from controlplane.core.home import Home
from controlplane.core.projects import EMBEDDED, Project
from controlplane.core.worktrees import Worktree
from controlplane.guard.policy import announcing
from controlplane.store.embedded import programs, server
from controlplane.store.journal.database import Journal
from controlplane.store.postgres import connection, passwords, schema, transfer
from controlplane.store.postgres import projects as stored_projects
from controlplane.store.scope import ProjectScope, Scope
from controlplane.worker import control, jobs, launchers, self_report

Progress = Callable[[str], None]

# Tables that hold no work.
_INCIDENTAL = ("members", "sessions", "context_samples", "token_usage", "guard_decisions")


@dataclass(frozen=True)
class Wishes:
    database_url: str | None = None
    clients: Sequence[str] = ()  # none: those whose folder exists
    strict: bool | None = None  # None: as it was
    automation: bool = False


@dataclass
class Outcome:
    scope: Scope
    first_time: bool
    clients: dict[str, installation.Installed] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)  # of clients whose settings were left alone


def initialise(home: Home, folder: str, wishes: Wishes, progress: Progress) -> Outcome:
    tree = worktrees.containing(folder)
    if tree is None:
        raise ControlplaneError("This folder is not in a git repository. Run `git init` first.")
    for name in wishes.clients:
        registry.setup(name)  # an unknown name stops everything
    keys = identity.keys(tree.root)
    home.create()
    with locked(home.path / "locks/init"):
        if not projects.known(home):
            machine.mark_new_home(home)
            announcing.take_news(home)
        earlier = _earlier(home, tree, keys)
        database = _choose_database(home, earlier, wishes)
        programs.ensure(home, settings.load(home), postgres=database == EMBEDDED, progress=progress)
        _prepare(home, database, progress)
        scope = _register(home, tree, keys, database, earlier, wishes)
        launchers.write(home)
        outcome = Outcome(scope, first_time=earlier is None)
        _install_clients(home, wishes, outcome)
        jobs.refresh(scope)
    control.start_and_wait(home)
    return outcome


def _earlier(home: Home, tree: Worktree, keys: list[str]) -> Project | None:
    """The project that this clone already belongs to, unless it has since been given another's name."""
    known = projects.known(home)
    by_key = next((project for project in known.values() if keys and keys[0] in project.keys), None)
    marked = known.get(projects.marked(tree) or "")
    renamed = by_key and keys[0].startswith("name:")
    return by_key if renamed or not marked else marked


def _choose_database(home: Home, earlier: Project | None, wishes: Wishes) -> str:
    if wishes.database_url is None:
        database = earlier.database if earlier else EMBEDDED
        if wishes.automation and database == EMBEDDED:
            raise ControlplaneError("--ci starts no embedded server. Pass the team's with --database-url.")
        return database
    if earlier and earlier.active and earlier.database == EMBEDDED and _holds_data(home, earlier):
        raise ControlplaneError(
            "This project is on the embedded server. `controlplane move --database-url URL` takes its data "
            "along; to start afresh instead, run `controlplane leave` first."
        )
    return passwords.keep(home, wishes.database_url)


def _holds_data(home: Home, project: Project) -> bool:
    """A newcomer who ran a plain `init` first has nothing to take along."""
    _prepare(home, EMBEDDED, lambda _: None)
    jobs.flush(ProjectScope(home, Journal(home), project))
    with connection.transaction(home, EMBEDDED) as db, closing(transfer.rows(db, project.id)) as rows:
        return any(table not in _INCIDENTAL for table, _ in rows)


def _prepare(home: Home, database: str, progress: Progress) -> None:
    if database == EMBEDDED and not server.running(home):
        progress("Starting Postgres")
        server.start(home)
    state = schema.state(home, database)
    if state == "empty" or (state == "older" and database == EMBEDDED):
        progress("Setting up the schema")
        schema.upgrade(home, database)
    elif state == "older":
        raise ControlplaneError(
            "The team's database has an older schema than this version needs. "
            "Its owner can run `controlplane migrate --database-url URL`."
        )


def _register(
    home: Home, tree: Worktree, keys: list[str], database: str, earlier: Project | None, wishes: Wishes
) -> Scope:
    person = git.ask(tree.root, "config", "user.name") or getpass.getuser()
    name = os.path.basename(tree.common_dir.removesuffix("/.git")).removesuffix(".git")
    known_id = earlier.id if earlier and earlier.database == database else None
    with connection.transaction(home, database) as db:
        row = stored_projects.register(db, keys, name, person, known_id)
    automation = wishes.automation or bool(earlier and earlier.automation and not wishes.database_url)
    project = Project(
        str(row["id"]), row["name"], database, row["login"], person, keys, automation=automation
    )
    if earlier and earlier.id != project.id:
        _give_up_keys(home, earlier, keys)
        self_report.forget_team_notice(home, earlier.id)
    checkout = projects.enrol(home, project, tree)
    return Scope(home, Journal(home), checkout.project, tree)


def _give_up_keys(home: Home, earlier: Project, keys: list[str]) -> None:
    """The repository now belongs to a project in another database, and so do its later clones."""
    with projects.editing(home) as known:
        known[earlier.id] = replace(
            earlier, keys=[key for key in earlier.keys if key not in keys], active=False
        )


def _install_clients(home: Home, wishes: Wishes, outcome: Outcome) -> None:
    record = installed.read(home)
    if wishes.strict is not None:
        record.strict = wishes.strict
    for name in dict.fromkeys(wishes.clients or installation.detected()):
        try:
            done = outcome.clients[name] = installation.install(name, home, strict=record.strict)
        except ControlplaneError as error:
            outcome.failures.append(str(error))
        else:
            record.files[name] = [str(path) for path in done.files]
    installed.write(home, record)
