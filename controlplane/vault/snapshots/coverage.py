"""What the snapshots of a worktree cover, and why not the rest."""

from __future__ import annotations

from typing import Any

from controlplane.core.text import counted, printable
from controlplane.store.journal import snapshots as stored
from controlplane.store.journal import turns
from controlplane.store.journal.snapshots import FOLDER
from controlplane.store.scope import Scope
from controlplane.vault import limits
from controlplane.vault.coverage import MAX_LISTED, MAX_SHOWN, size
from controlplane.vault.snapshots import hooks, objects, service
from controlplane.vault.snapshots.versions import REASONS


def report(scope: Scope) -> dict[str, Any]:
    """Ready for JSON, as of the latest snapshot. `not_covered` has up to a hundred paths for each reason."""
    tree = stored.find(scope.journal, hooks.root_of(scope))
    files, gaps = 0, dict[str, list[str]]()
    for path, version, *_ in stored.every(scope.journal, tree.id) if tree else ():
        files += bool(version.blob)
        if tree and version.gap:
            name = printable(service.shown(path, tree.root)) + "/" * (version.kind == FOLDER)
            gaps.setdefault(REASONS[version.gap], []).append(name)
    return {
        "complete": bool(tree and tree.at),
        "files": files,
        "turns": len(turns.where(scope.journal, tree=tree.id, kind=turns.TURN)) if tree else 0,
        "reasons": {why: len(paths) for why, paths in gaps.items()},
        "not_covered": [{"path": path, "why": why} for why in gaps for path in gaps[why][:MAX_LISTED]],
        "bytes": sum(objects.packs(scope.home).values()),
        "total_limit_bytes": limits.load(scope).snapshot_total_bytes,
    }


def lines(found: dict[str, Any]) -> list[str]:
    if not found["total_limit_bytes"]:
        return ["Off, since snapshot_total_mb is 0."]
    if not found["complete"]:
        return ["The first snapshot of this worktree is still to be taken."]
    said = [
        f"{counted(found['files'], 'file')} in the snapshot, {counted(found['turns'], 'turn')} on record"
        f" ({size(found['bytes'])} of {size(found['total_limit_bytes'])}, for all projects)."
    ]
    for why, count in found["reasons"].items():
        paths = [each["path"] for each in found["not_covered"] if each["why"] == why][:MAX_SHOWN]
        more = f" and {count - len(paths):,} more" if count > len(paths) else ""
        said.append(f"Not covered ({why}): {', '.join(paths)}{more}")
    return said
