"""Keeping this machine's copy of the rules current."""

from __future__ import annotations

import time

from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.guard.policy import compiled, lost
from controlplane.guard.policy.model import PERSONAL, Policy
from controlplane.store.journal import cache
from controlplane.store.scope import ProjectScope


def refresh(scope: ProjectScope, *, always_write: bool = False) -> Policy:
    """Fetch the project's policy and put it in force on this machine."""
    from controlplane.store.postgres import history
    from controlplane.store.postgres import rules as stored

    home, project = scope.home, scope.project.id
    while True:
        # No lock is held while Postgres is asked. If the file changes meanwhile, the answer may be the
        # older of the two, so it is dropped and asked for again.
        version, seen, held = (
            compiled.version(home, project),
            lost.last_seen(scope),
            compiled.load(home, project),
        )
        with scope.postgres() as db:
            found = stored.fetch_with_history(db, project, *(seen or ()))
            if found is None:
                raise ControlplaneError(
                    f"You are not a member of {scope.project.name}, so its last known rules stay in force."
                    " Ask an admin to add you, or run `controlplane leave`."
                )
            policy, latest = Policy.from_json(found.policy), lost.Revision.of(found.revision)
            held_here = False
            if seen and not found.remembered and held is not compiled.NO_RULES and held != policy:
                history.offer_policy(db, project, seen.at, held.to_json())
                policy, latest, held_here = lost.in_force(held, seen.at, policy, latest), seen, True
        lost.report(scope, held_here=held_here, undecided=found.undecided)
        if not always_write and latest == seen and compiled.holds(home, project, policy):
            return policy
        with compiled.lock(home, project):
            if compiled.version(home, project) == version:
                lost.note_seen(scope, latest)  # first: rules newer than their revision could be lost unseen
                compiled.save(home, project, policy)
                return policy


def keep_current(scope: ProjectScope) -> None:
    """The worker's job."""
    _mend_personal(scope.home)
    refresh(scope)
    cache.put(scope.journal, scope.project.id, "policy_checked_at", int(time.time()) // 60 * 60)


def _mend_personal(home: Home) -> None:
    """Rewrite a damaged file from the sound one."""
    policy = compiled.load(home, PERSONAL)
    if policy is not compiled.NO_RULES and not compiled.holds(home, PERSONAL, policy):
        with compiled.lock(home, PERSONAL):
            compiled.save(home, PERSONAL, compiled.load(home, PERSONAL))
