"""What the analysis must visit in a tree that is too large to list: all that some rule cares about."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from controlplane.core import worktrees
from controlplane.core.conduct import Act
from controlplane.core.paths import within
from controlplane.guard.policy.zones import TooManyFilesError, Zone
from controlplane.guard.verdict import binding, history, own_files, sacred
from controlplane.guard.verdict.situation import Situation


def under(situation: Situation, root: str, wanted: Sequence[str]) -> list[str] | None:
    """See `Circumstances.landmarks`. None if they could not be found in time."""
    zones, found = list(_zones(situation)), own_files.landmarks(situation)
    for tree in filter(None, (worktrees.at(place.root) for place in situation.places())):
        if within(tree.common_dir, root) or within(root, tree.common_dir):
            found += history.landmarks(tree)
    # A file that is copied or moved from here could replace a sacred one of its name.
    found += [os.path.join(root, os.path.basename(zone.base)) for zone in zones if not zone.globs]
    try:
        found += situation.search.landmarks(zones, root, wanted)
    except TooManyFilesError:
        return None
    return [path for path in found if within(path, root)]


def _zones(situation: Situation) -> Iterator[Zone]:
    yield from (claim.zone for claim in sacred.claims(situation))
    for bound in binding.bindings(situation):
        for rule in bound.book.by_act.get(Act.EDIT, ()):
            for place in situation.places():
                if bound.personal or place.project == bound.project:
                    yield from binding.zones_of(place.root, rule.targets, rule.excepted)
