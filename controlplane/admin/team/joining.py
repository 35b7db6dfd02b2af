"""Letting a newcomer know that a repository has a team."""

from __future__ import annotations

from controlplane.core import team_file
from controlplane.core.identity import PROJECT_FILE
from controlplane.core.projects import EMBEDDED
from controlplane.store.postgres import projects
from controlplane.store.scope import Scope


def is_outsider(scope: Scope) -> bool:
    return scope.project.database == EMBEDDED and team_file.names_team(scope.root)


def announce(scope: Scope) -> list[str]:
    """Write the team's file if it is missing. Returns what the person should know."""
    if is_outsider(scope):
        return [team_file.NOT_JOINED, team_file.HOW_TO_JOIN]
    if scope.project.database == EMBEDDED or scope.project.automation:
        return []
    with scope.postgres() as db:
        # A member's untracked copy would stand in the way of the pull that brings the admin's.
        if projects.membership(db, scope.project.id)["role"] != "admin":
            return []
    try:
        written = team_file.write(scope.root, scope.project.id)
    except OSError as error:
        return [f"{PROJECT_FILE}, which tells newcomers of the team, was not written: {error.strerror}."]
    return [f"Wrote {PROJECT_FILE}. Commit it, so that newcomers hear of the team."] * written
