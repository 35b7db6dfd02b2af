"""Which sacred files of a worktree `undo` could bring back, and why not the others."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from controlplane.core.text import printable
from controlplane.guard import audit
from controlplane.store.journal import vault as stored
from controlplane.store.journal.recovery import JournalError
from controlplane.store.scope import Scope
from controlplane.vault import limits, sweeping
from controlplane.vault.examining import Gap
from controlplane.vault.watch import Watch

MAX_LISTED = 100
MAX_SHOWN = 5
SWEEP_SECONDS = 1.0
SMALL_TREE = 5000

REASONS: dict[str, str] = {
    Gap.WAITING: "not copied yet",
    Gap.TOO_LARGE: "larger than vault_file_mb",
    Gap.VAULT_FULL: "the vault has reached vault_total_mb",
    Gap.DISK_FULL: "the vault's disk is nearly full or cannot be written",
    Gap.NO_ACCESS: "no-access, and vault_no_access is off",
    Gap.UNREADABLE: "it cannot be read",
}


def report(scope: Scope, rule: str | None = None) -> dict[str, Any]:
    """Ready for JSON. `rule` is a rule's name, for only its files.

    It first spends up to a second on bringing the vault up to date; `complete` is false until a sweep
    has found all the files. `not_covered` lists the largest hundred, and `reasons` counts them all.
    """
    given = limits.load(scope)
    watch = Watch(scope, scope.root)
    journal, tree = scope.journal, watch.tree.id
    if watch.tree.rules != watch.rules or not stored.has_more_than(journal, tree, SMALL_TREE):
        with suppress(JournalError):  # on a full disk, what is known can still be told
            sweeping.sweep_for(watch, SWEEP_SECONDS)
    tally = stored.tally(journal, tree, rule)
    covered = next((row for row in tally if not row[0]), ("", 0, 0))
    return {
        "complete": bool(stored.tree(journal, scope.root).complete),
        "files": sum(row[1] for row in tally),
        "bytes": sum(row[2] for row in tally),
        "covered_files": covered[1],
        "covered_bytes": covered[2],
        "checked_at_once": sum(row[3] for row in tally),
        "reasons": {REASONS[row[0]]: row[1] for row in tally if row[0]},
        "not_covered": [
            {
                "path": printable(audit.relative(each.path, scope.root)),
                "bytes": each.size,
                "why": REASONS[each.gap],
            }
            for each in stored.with_gaps(journal, tree, rule, MAX_LISTED)
        ],
        "vault_bytes": stored.total(journal),
        "file_limit_bytes": given.file_bytes,
        "total_limit_bytes": given.total_bytes,
    }


def lines(found: dict[str, Any]) -> list[str]:
    """A report, for people: a summary, then the files that are not covered."""
    summary = (
        f"{found['covered_files']:,} of {found['files']:,} sacred file(s) can be restored by `undo`"
        f" ({size(found['covered_bytes'])}; limits: {size(found['file_limit_bytes'])} a file,"
        f" {size(found['total_limit_bytes'])} in all)."
    )
    said = [summary if found["complete"] else f"{summary} The rest are still being found and copied."]
    for why, count in found["reasons"].items():
        paths = [each["path"] for each in found["not_covered"] if each["why"] == why][:MAX_SHOWN]
        more = [f"{count - len(paths):,} {'more' if paths else 'file(s)'}"] if count > len(paths) else []
        said.append(f"Not covered ({why}): {', '.join(paths + more)}")
    return said


def size(count: float) -> str:
    for unit, factor in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= factor:
            return f"{count / factor:.1f}".removesuffix(".0") + f" {unit}"
    return f"{count:.0f} B"
