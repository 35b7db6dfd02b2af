"""An admin's decision on the rules that a restored server has lost."""

from __future__ import annotations

from typing import NamedTuple

from controlplane.core.errors import ControlplaneError
from controlplane.guard import audit
from controlplane.guard.policy import lost, refreshing, rules
from controlplane.guard.policy.model import Policy
from controlplane.store.postgres import audit as stored_audit
from controlplane.store.postgres import history, projects
from controlplane.store.postgres import rules as stored
from controlplane.store.scope import Scope


class Choice(NamedTuple):
    server: Policy
    newer: Policy
    made_at: int
    person: str  # whose machine holds the newer rules


def pending(scope: Scope) -> Choice | None:
    """The latest rules that any machine has offered, beside the server's."""
    project = scope.project.id
    refreshing.refresh(scope)  # this machine's may be the latest
    with scope.postgres() as db:
        offered, found = history.latest_lost_policy(db, project), stored.fetch_with_history(db, project)
    if not (offered and found):
        return None
    server = Policy.from_json(found.policy)
    try:
        held = Policy.from_json(offered["policy"])
    except (ValueError, TypeError, KeyError, AttributeError):
        held = server  # not a policy; deciding takes it away
    revision = lost.Revision.of(found.revision)
    return Choice(
        server, lost.in_force(held, offered["at"], server, revision), offered["at"], offered["person"]
    )


def decide(scope: Scope, choice: Choice, *, keep_newer: bool) -> None:
    """The rules are stored before the machines are let go, so a failure between the two loses none."""
    project = scope.project.id
    if keep_newer:
        rules.replace(scope, choice.server, choice.newer)
    detail = "brought back the rules that a restore had lost" if keep_newer else "kept the restored rules"
    with scope.postgres() as db:
        projects.require(db, project, "admin", "decide on its rules")
        if (history.latest_lost_policy(db, project) or {"at": 0})["at"] > choice.made_at:
            raise ControlplaneError("A machine has just offered later rules. Run this again to see them.")
        history.settle(db, project, choice.made_at)
        stored_audit.append(db, project, [audit.entry(audit.Kind.POLICY, detail=detail)])
    refreshing.refresh(scope)
