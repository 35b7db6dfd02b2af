"""Taking a session or a text out of everything that holds it, for good."""

from __future__ import annotations

import uuid
from dataclasses import dataclass

from controlplane.admin import removal
from controlplane.admin.team import moving
from controlplane.core.errors import ControlplaneError
from controlplane.core.projects import EMBEDDED
from controlplane.core.purges import MARK, Purge
from controlplane.core.text import one_line
from controlplane.memory import note_cache
from controlplane.store.journal import purges as local_purges
from controlplane.store.journal import streams
from controlplane.store.postgres import connection, projects, purges
from controlplane.store.scope import Scope
from controlplane.worker import jobs

MIN_TEXT, MAX_TEXT = 4, 4000
MIN_ID = 4


@dataclass(frozen=True)
class Target:
    session: str
    text: str
    everyone: bool  # an admin's purge reaches every member's rows


def of_text(scope: Scope, typed: str) -> Target:
    text = typed.removeprefix("\ufeff").replace("\r\n", "\n").strip()
    if not MIN_TEXT <= len(text) <= MAX_TEXT:
        raise ControlplaneError(
            f"A text to purge has {MIN_TEXT} to {MAX_TEXT:,} characters, and this has {len(text):,}."
        )
    if "\0" in text or text != text.encode(errors="replace").decode():
        raise ControlplaneError("That is not UTF-8 text, so nothing that is stored can hold it.")
    if text.lower() in MARK:
        raise ControlplaneError(f"{MARK} is what a purge leaves, so it cannot be purged.")
    return Target("", text, _prepare(scope))


def of_session(scope: Scope, typed: str) -> Target:
    start = one_line(typed, 200)
    if len(start) < MIN_ID:
        raise ControlplaneError(f"Give at least {MIN_ID} characters of the session's id.")
    everyone, project = _prepare(scope), scope.project
    local = streams.seen_since(scope.journal, project.id, 0)
    authors = {each.session: {project.member} for each in local if each.session.startswith(start)}
    with scope.postgres() as db:
        for row in purges.sessions(db, project.id, start):
            authors.setdefault(row["id"], set()).add(row["author"])
    found = [start] if start in authors else list(authors)
    if not found:
        raise ControlplaneError(
            f"No session's id starts with `{start}`. `controlplane search --json` gives each hit's session."
        )
    if len(found) > 1:
        raise ControlplaneError(f"{len(found)} sessions' ids start with `{start}`. Give more of it.")
    if not everyone and project.member not in authors[found[0]]:
        raise ControlplaneError("That is a colleague's session. Only they or an admin may purge it.")
    return Target(found[0], "", everyone)


def rehearse(scope: Scope, target: Target) -> dict[str, int]:
    with scope.postgres() as db:
        return purges.rehearse(db, scope.project.id, target.session, target.text)


def purge(scope: Scope, target: Target) -> dict[str, int]:
    """Returns how many rows of each kind it changed in Postgres. This machine is clean on return."""
    name = str(uuid.uuid4())
    record = Purge(name, target.session) if target.session else Purge.of_text(name, target.text)
    with scope.postgres() as db:
        tally = purges.carry_out(db, scope.project.id, record, target.text)
    note_cache.outdate(scope)
    jobs.refresh(scope)
    local_purges.drop_earlier_pages(scope.journal)
    if copy := moving.copy_left_behind(scope):
        try:
            with connection.transaction(scope.home, EMBEDDED) as db:
                purges.carry_out(db, copy, record, target.text)
        except ControlplaneError as error:
            raise ControlplaneError(
                "It is purged from the team's server, but not from the copy that `move` left in the "
                f"embedded one. Run the purge again once this is mended:\n{error}"
            ) from None
    return tally


def heirs(scope: Scope, target: Target) -> list[str]:
    """The sessions that went on with a session's tasks, and so may hold what they took over from it."""
    with scope.postgres() as db:
        return purges.heirs(db, scope.project.id, target.session)


def lift(scope: Scope, target: Target) -> None:
    """Let it be recorded again."""
    with scope.postgres() as db:
        if not purges.lift(db, scope.project.id, target.session, target.text):
            raise ControlplaneError("That is not purged, or only an admin may lift its purge.")
    jobs.refresh(scope)


def _prepare(scope: Scope) -> bool:
    """Deliver first, so that the counts are whole. True for an admin."""
    with scope.postgres() as db:
        projects.require(db, scope.project.id, "member", "purge")
        role = projects.membership(db, scope.project.id)["role"]
    removal.flush(scope)
    return bool(role == "admin")
