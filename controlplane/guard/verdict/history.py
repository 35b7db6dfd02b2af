"""Which files in a git directory hold the history, so that losing them is losing it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

from controlplane.analysis.effects import Action, Effect
from controlplane.core.paths import within
from controlplane.core.worktrees import Worktree
from controlplane.guard.policy.zones import entries

_PARTS = ("objects", "refs", "HEAD", "packed-refs", "refs/heads", "objects/pack", "reftable")
_OBJECTS = re.compile(r"objects/([0-9a-f]{2}(/[0-9a-f]{38,62})?|pack/[\w-]+\.pack)|reftable/.+\.ref")
# These replace all that a file holds. An editor that is let loose on a whole tree seldom finds a match here.
_OVERWRITES = re.compile(r"(^|: )(&?>\|?|truncate|shred|dd|tee|cp|mv|rsync|install|ln)$")


def losses(tree: Worktree, effects: Sequence[Effect]) -> Iterator[Effect]:
    """Removing a lock, an empty object or one broken branch is how git is repaired, and is not among them."""
    top, refs = tree.common_dir, []
    for effect in effects:
        deletes, name = effect.action == Action.DELETE, effect.path[len(top) + 1 :]
        if effect.unknown:
            takes_any = deletes and effect.name == "*" and within(effect.path, top)
            yield from [effect] if takes_any and name in ("objects", "objects/pack") else []
        elif not within(effect.path, top) or not name:
            yield from [effect] if deletes and effect.tree and within(top, effect.path) else []
        elif deletes and name in _PARTS:
            yield effect
        elif deletes or (effect.action == Action.MODIFY and _OVERWRITES.search(effect.by)):
            if (_OBJECTS.fullmatch(name) or name == "packed-refs") and _holds_anything(effect.path):
                yield effect
            elif name.startswith("refs/heads/") and _holds_anything(effect.path):
                refs.append(effect)
    branches = {f"{top}/refs/heads/{name}" for name, _ in entries(f"{top}/refs/heads")} if refs else set()
    lost = {effect.path for effect in refs}
    if refs and ((len(lost) > 1 and branches <= lost) or f"{top}/refs/heads/{tree.branch()}" in lost):
        yield refs[0]


def landmarks(tree: Worktree) -> Iterator[str]:
    """A walk that takes the history takes some of these. One object stands for all of its kind."""
    top = tree.common_dir
    yield from (f"{top}/{name}" for name in (*_PARTS, f"refs/heads/{tree.branch()}"))
    loose = next((name for name, _ in entries(f"{top}/objects") if len(name) == 2), "pack")
    for folder in {f"{top}/objects/{loose}", f"{top}/objects/pack"}:
        yield from [f"{folder}/{name}" for name, _ in entries(folder)][:8]


def _holds_anything(path: str) -> bool:
    return bool(entries(path)) if os.path.isdir(path) else os.path.isfile(path) and os.path.getsize(path) > 0
