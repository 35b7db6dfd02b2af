"""Who belongs to a project, and how well each of their machines keeps up."""

from __future__ import annotations

import math
import re
import secrets
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from controlplane import __version__
from controlplane.core.errors import ControlplaneError, RejectedError
from controlplane.core.projects import EMBEDDED
from controlplane.core.text import one_line
from controlplane.store.postgres import members, passwords, projects
from controlplane.store.postgres.connection import Connection
from controlplane.store.scope import ProjectScope

ROLES = ("admin", "member", "reader")
MAX_NAME = 100
_LOGIN = re.compile(r"\w[\w.@+-]{0,62}")
_LOCAL = re.compile(r"@(localhost|127\.[\d.]+|\[::1\])?[:/]")


@dataclass(frozen=True)
class Admission:
    login: str
    role: str
    earlier_role: str | None
    command: str  # with which to join
    has_password: bool  # the command holds one
    advice: list[str] = field(default_factory=list)


def add(
    scope: ProjectScope, who: str, role: str | None = None, name: str | None = None, existing: bool = False
) -> Admission:
    """Admit a person, or change a member's role or name."""
    _require_team_server(scope)
    role = role and role.strip().lower()
    if role not in (None, *ROLES):
        raise ControlplaneError(
            f"There is no role `{one_line(role or '', 40)}`. There are: {', '.join(ROLES)}."
        )
    project, password = scope.project.id, _new_password()

    def admit(db: Connection, hashed: bool) -> Admission:
        projects.require(db, project, "admin", "add members")
        earlier = _find(db, project, who)
        login = earlier["login"] if earlier else _login(who, existing)
        shown = one_line(name or "", MAX_NAME) or (
            None if earlier or who.strip() == login else one_line(who, MAX_NAME)
        )
        made = members.add(db, project, login, shown, role, _sent(db, login, password, hashed), existing)
        now = next(each["role"] for each in members.current(db, project) if each["login"] == login)
        return _admission(
            scope, db, login, now, earlier["role"] if earlier else None, password if made else None
        )

    done = _setting_password(scope, admit)
    if done.earlier_role and ROLES.index(done.role) > ROLES.index(done.earlier_role):
        _disconnect(scope, done.login)
    return done


def renew_password(scope: ProjectScope, who: str | None = None) -> Admission:
    """A new join command. Without `who` it is this person's own, and this machine switches to it."""
    _require_team_server(scope)
    project, password = scope.project.id, _new_password()

    def renew(db: Connection, hashed: bool) -> Admission:
        member = _require(db, project, who or scope.project.member)
        login, role = member["login"], member["role"]
        members.renew_password(db, project, login, _sent(db, login, password, hashed))
        return _admission(scope, db, login, role, role, password)

    done = _setting_password(scope, renew)
    if done.login == scope.project.member:
        passwords.replace(scope.home, scope.project.database, password)
    else:
        _disconnect(scope, done.login)
    return done


def remove(scope: ProjectScope, who: str) -> tuple[str, int]:
    """Returns the login, and how many open tasks are now free."""
    project = scope.project.id
    with scope.postgres() as db:
        projects.require(db, project, "admin", "remove members")
        login = _require(db, project, who)["login"]
        members.disconnect(db, project, login)  # its open transactions could hold locks that this needs
        freed = members.remove(db, project, login)
    _disconnect(scope, login)
    return login, freed


def listed(scope: ProjectScope) -> list[dict[str, Any]]:
    """Each with `machines`, the latest report first. Ages are in seconds, and None if it never happened."""
    project = scope.project.id
    with scope.postgres() as db:
        projects.membership(db, project)
        people = {each["login"]: {**each, "machines": []} for each in members.current(db, project)}
        machines = members.machines(db, project)
    newest = max([__version__, *(each["version"] for each in machines)], key=_version)
    for machine in machines:
        if person := people.get(machine.pop("login")):
            gaps = list(_gaps(machine, newest))
            person["machines"].append({**machine, "guarded": not gaps, "gaps": gaps})
    return list(people.values())


def _gaps(machine: dict[str, Any], newest: str) -> Iterator[str]:
    """Why a machine may not enforce all of the project's rules."""
    yield from machine["gaps"] or ()
    if (left := machine.pop("set_aside_for") or 0) > 0:
        yield f"Rules are paused for another {math.ceil(left / 60)} min."
    if machine.pop("old_policy"):
        yield "It has an old policy."
    if _version(machine["version"]) < _version(newest):
        yield f"It runs an old version, which may not know all of the rules of {newest}."


def _version(text: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d{1,9}", text)[:3]]


def _require_team_server(scope: ProjectScope) -> None:
    if scope.project.database == EMBEDDED:
        raise ControlplaneError(
            "This project is on the embedded server, which nobody else can reach.\n"
            "Take it to a team's Postgres first: `controlplane move --database-url URL`."
        )


def _setting_password(scope: ProjectScope, work: Callable[[Connection, bool], Admission]) -> Admission:
    """A hash keeps the password out of the server's logs. Neon refuses one, as the transaction commits."""
    try:
        with scope.postgres() as db:
            return work(db, True)
    except RejectedError as error:
        if "plaintext password" not in str(error).lower():
            raise
    with scope.postgres() as db:
        if not members.is_encrypted(db):
            raise ControlplaneError(
                "This server takes passwords only as plain text, and the connection is not encrypted. "
                "Run `controlplane init` with sslmode=verify-full in the URL."
            )
        return work(db, False)


def _sent(db: Connection, login: str, password: str, hashed: bool) -> str:
    return members.verifier(db, login, password) if hashed else password


def _new_password() -> str:
    return secrets.token_hex(20)


def _login(who: str, existing: bool) -> str:
    login = who.strip() if existing else "_".join(who.lower().split())
    if not _LOGIN.fullmatch(login):
        raise ControlplaneError(
            f"`{one_line(who, 70)}` cannot be a login. Use up to 63 letters, digits and . _ @ + -, "
            "and give the full name with --name."
        )
    return login


def _find(db: Connection, project: str, who: str) -> dict[str, Any] | None:
    """By login, as it is or as `add` would have made it."""
    by_login = {each["login"]: each for each in members.current(db, project)}
    return by_login.get(who.strip()) or by_login.get("_".join(who.lower().split()))


def _require(db: Connection, project: str, who: str) -> dict[str, Any]:
    if not (member := _find(db, project, who)):
        raise ControlplaneError(
            f"No member has the login `{one_line(who, 70)}`. See `controlplane member list`."
        )
    return member


def _disconnect(scope: ProjectScope, login: str) -> None:
    with scope.postgres() as db:
        members.disconnect(db, scope.project.id, login)


def _admission(
    scope: ProjectScope, db: Connection, login: str, role: str, earlier: str | None, password: str | None
) -> Admission:
    url = passwords.for_login(scope.project.database, scope.project.member, login, password)
    advice = [f"They need a copy of {path}, and its path in the URL." for path in passwords.files_named(url)]
    if _LOCAL.search(url):
        advice.append("The URL names this machine. On another, put the server's address in its place.")
    elif not members.is_encrypted(db):
        advice.append("This connection is not encrypted. Switch TLS on, and add sslmode=verify-full.")
    command = shlex.join(["controlplane", "init", "--database-url", url])
    return Admission(login, role, earlier, command, password is not None, advice)
