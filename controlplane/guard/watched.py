"""The rules of one worktree, for those who watch its files rather than judge a call."""

from __future__ import annotations

import os
from collections.abc import Sequence

from controlplane.core.home import Home
from controlplane.core.tasks import TaskContext
from controlplane.guard.policy import compiled, zones
from controlplane.guard.policy.model import PERSONAL
from controlplane.guard.verdict.sacred import Claim, typed_rules


def claims(home: Home, project: str, root: str, task: TaskContext | None = None) -> list[Claim]:
    """The project's path rules, the personal ones, and those typed for `task`. Cheap to call again.

    `claim.zone.rule` is the rule, `claim.zone.covers(path)` matches a real path, and `claim.zone.files()`
    yields the sacred files that exist.
    """
    sources = (
        (compiled.load(home, project).paths, False, False),
        (compiled.load(home, PERSONAL).paths, True, False),
        (typed_rules(task) if task else (), False, True),
    )
    return [
        Claim(zone, project, personal, typed)
        for rules, personal, typed in sources
        for zone in zones.lay(rules, [root], os.path.expanduser("~"))
    ]


def enforced(home: Home, given: Sequence[Claim]) -> list[Claim]:
    """Without those that only warn, or that `pause` or `allow --for` has set aside."""
    if not (home.path / "overrides").exists():  # the usual case, in which a verdict is spared the import
        return [claim for claim in given if not claim.zone.rule.warn]
    from controlplane.guard.verdict import overrides

    current = overrides.waivers(home)
    return [
        claim
        for claim in given
        if not claim.zone.rule.warn
        and (claim.zone.rule.locked or not overrides.is_waived(current, claim.project, claim.name))
    ]
