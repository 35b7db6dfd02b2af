"""Taking a project from the embedded server to a team's."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace

from controlplane.admin import removal
from controlplane.admin.team import loading
from controlplane.admin.team.loading import Line, Origin, Outcome
from controlplane.core import identity, projects, worktrees
from controlplane.core.errors import ControlplaneError
from controlplane.core.files import locked
from controlplane.core.projects import EMBEDDED, Project
from controlplane.guard.policy import lost, refreshing, rules
from controlplane.store.journal import cache, tables
from controlplane.store.postgres import connection, members, passwords, schema, transfer
from controlplane.store.postgres import projects as stored_projects
from controlplane.store.postgres.connection import Connection, Row
from controlplane.store.scope import Scope
from controlplane.worker import control, delivery, jobs, self_report

_COPY = "moved-from"


@dataclass
class Plan:
    database: str
    colleagues: list[str] = field(default_factory=list)
    is_admin: bool = True
    shares_transcripts: bool = False
    seen: dict[str, list[str]] = field(default_factory=dict)  # the texts that colleagues will see, by kind
    counts: Counter[str] = field(default_factory=Counter)  # by table


def plan(scope: Scope, url: str) -> Plan:
    """What a move would do. It writes nothing to the team's server."""
    if scope.project.database != EMBEDDED:
        raise ControlplaneError(
            "This project is on a team's server already. To take it to another, use `controlplane export`, "
            "`controlplane init --database-url URL` and `controlplane load`."
        )
    home, project = scope.home, scope.project.id
    made = Plan(passwords.keep(home, url))
    state = schema.state(home, made.database)
    if state == "older":
        raise ControlplaneError(
            "The team's database has an older schema than this version needs. "
            "Its owner can run `controlplane migrate --database-url URL`."
        )
    removal.flush(scope)
    with scope.postgres() as db:
        settings = stored_projects.settings(db, project)
        made.seen = _seen_by_colleagues(db, project, made.counts)
    if state == "empty":
        schema.check_server(home, made.database)
    else:
        with connection.transaction(home, made.database) as db, db.transaction(force_rollback=True):
            there = _register(db, scope)
            stored_projects.require(db, there["id"], "member", "bring data into it")
            made.is_admin = there["role"] == "admin"
            made.colleagues = [
                m["name"] for m in members.current(db, there["id"]) if m["login"] != there["login"]
            ]
            settings = {**({} if made.colleagues else settings), **there["settings"]}
    made.shares_transcripts = settings.get("share_transcripts") is True
    return made


def move(scope: Scope, made: Plan) -> Outcome:
    """Until the team's server has committed all of it, nothing changes here. The embedded copy stays."""
    home, old = scope.home, scope.project
    if schema.state(home, made.database) == "empty":
        schema.upgrade(home, made.database)
    removal.flush(scope)
    # What hooks record from here on waits in the journal, and is delivered to the new server.
    with locked(home.path / "locks/init"), delivery.alone(scope):
        policy = refreshing.refresh(scope)
        with scope.postgres() as source, connection.transaction(home, made.database) as db:
            transfer.begin_snapshot(source)
            there = _register(db, scope)
            origin = Origin(old.member, True, stored_projects.membership(source, old.id)["settings"])
            lines = (Line(f"A row of {table}", table, row) for table, row in transfer.rows(source, old.id))
            outcome = loading.load(db, there["id"], origin, lines)
        if there["role"] != "admin":
            rules.change(home, lambda personal: lost.with_rules_of(personal, policy))
        new = replace(old, id=there["id"], name=there["name"], database=made.database, member=there["login"])
        moved = replace(scope, project=new)
        refreshing.refresh(moved)
        _switch(scope, new)
        cache.put(scope.journal, new.id, _COPY, {"id": old.id})
        control.stop(home)  # it may be waiting to deliver to the embedded server
        if new.id != old.id:  # what hooks that were already under way have written
            tables.move_project(scope.journal, old.id, new.id)
    self_report.forget_team_notice(home, old.id)
    jobs.refresh(moved)
    return outcome


def copy_left_behind(scope: Scope) -> str | None:
    """The id that the project has in the embedded server, if it was moved from there."""
    copy: dict[str, str] = cache.get(scope.journal, scope.project.id, _COPY, {})
    return copy.get("id")


def _register(db: Connection, scope: Scope) -> Row:
    project = scope.project
    keys = list(dict.fromkeys([*identity.keys(scope.root), *project.keys]))
    return stored_projects.register(db, keys, project.name, project.person, project.id)


def _seen_by_colleagues(db: Connection, project: str, counts: Counter[str]) -> dict[str, list[str]]:
    seen: dict[str, dict[str, None]] = {}
    titles: dict[str, str] = {}

    def note(kind: str, *texts: str) -> None:
        seen.setdefault(kind, {}).update(dict.fromkeys(texts))

    for table, row in transfer.rows(db, project):
        counts[table] += 1
        if table in ("sacred_paths", "command_rules", "conduct_rules"):
            note("rules", row.get("pattern") or row.get("command") or row["name"])
        elif table == "sources_of_truth":
            note("sources", f"{row['location']}: {row['about']}")
        elif table == "tasks":
            titles[row["id"]] = row["title"]
            note("tasks", row["title"])
        elif table == "task_shares":
            note("tasks shared in full", titles[row["task_id"]])
        elif table == "task_checkpoints":
            for kind in ("instructions", "decisions"):
                note(kind, *(each["text"] for each in row["state"].get(kind, ())))
        elif table == "memories" and not row["private"]:
            note("memories", row["text"])
    return {kind: list(texts) for kind, texts in seen.items() if texts}


def _switch(scope: Scope, new: Project) -> None:
    home, old = scope.home, scope.project
    with scope.journal.transaction():  # hooks wait, so that none writes under the old id afterwards
        tables.move_project(scope.journal, old.id, new.id)
        with projects.editing(home) as known:
            del known[old.id]
            known.setdefault(new.id, new)
    for tree in filter(None, map(worktrees.at, old.clones)):
        projects.enrol(home, new, tree)
