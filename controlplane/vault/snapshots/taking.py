"""Taking a snapshot, and giving each of its differences to the turn that made it."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress

from controlplane.core import faults, worktrees
from controlplane.core.files import locked
from controlplane.core.home import Home
from controlplane.core.text import one_line
from controlplane.store.journal import cache, turns
from controlplane.store.journal import snapshots as stored
from controlplane.store.journal.snapshots import FILE, FOLDER, Tree
from controlplane.store.journal.turns import BEGUN, OPEN, Change, Doubt, What
from controlplane.store.scope import ProjectScope
from controlplane.vault.snapshots import objects, refs, versions
from controlplane.vault.snapshots.authors import Authors
from controlplane.vault.snapshots.objects import Writer
from controlplane.vault.snapshots.scanning import Difference, Scan
from controlplane.vault.snapshots.selection import Selection
from controlplane.vault.snapshots.versions import REASONS, Gap

TRIES = 3  # at reading a database and its side files while they stand still
ABANDONED_SECONDS = 6 * 3600  # after this, a call that has not ended is taken never to have run


def lock(home: Home, tree: Tree, *, wait: bool = True) -> AbstractContextManager[None]:
    return locked(home.path / f"locks/snapshot-{tree.id}", wait=wait)


def take_pending(scope: ProjectScope, tree: Tree) -> None:
    """A failure is told once, and the request counts as met, so that no call goes on waiting for it."""
    with lock(scope.home, tree):
        tree = stored.find(scope.journal, tree.root) or tree
        try:
            if tree.is_pending:
                take(scope, tree.root)
                faults.clear(scope.home, "snapshot")
        except OSError as error:
            stored.keep_tree(scope.journal, tree._replace(taken=tree.wanted))
            message = f"No snapshot of {tree.root} could be taken ({error}), so a turn may not be rewound."
            faults.record(scope.home, "snapshot", message, f"Make sure that {scope.home.path} has room.")


def take(scope: ProjectScope, root: str) -> None:
    """The caller holds the worktree's lock."""
    journal, began, selection = scope.journal, time.time(), Selection(scope, root)
    tree = stored.find(journal, root) or stored.request(journal, root)
    earlier = turns.recent_calls(journal, tree.id)
    over = [n for n, call in earlier.items() if call.ended != OPEN or call.began < began - ABANDONED_SECONDS]
    if not selection.limits.snapshot_total_bytes or not os.path.isdir(root):
        turns.absorb(journal, () if selection.limits.snapshot_total_bytes else over)
        stored.keep_tree(journal, tree._replace(taken=tree.wanted))
        return
    with objects.in_use(scope.home):
        writer = Writer(scope.home)
        scan = _scan(scope, tree, selection, writer)
        calls = turns.recent_calls(journal, tree.id).values()
        by_number = {t.number: t for n in {c.turn for c in calls} for t in turns.where(journal, number=n)}
        authors = Authors((c for c in calls if c.turn in by_number), by_number, tree.at, time.time())
        changes = list(_of_files(scope, tree, scan, authors))
        stamp, standing = _refs(tree)
        if standing is not None:
            changes += _of_refs(scope, tree, standing, authors, writer, selection)
        writer.flush()
        entries = list(scan.entries.values())
        while not tree.at and len(entries) > stored.PAGE:  # hooks wait for the journal meanwhile
            stored.keep_entries(journal, tree.id, entries[-stored.PAGE :])
            del entries[-stored.PAGE :]
        with journal.transaction(durable=bool(changes or writer.has_written)):
            stored.keep_entries(journal, tree.id, entries, scan.gone)
            turns.add_changes(journal, changes)
            turns.absorb(journal, over)
            if standing is not None:
                stored.keep_refs(journal, tree.id, standing)
            stored.keep_tree(journal, Tree(*tree[:3], tree.wanted, began, selection.rules, stamp))
        settle_kept(scope, tree, selection)
    if tree.at and tree.rules != selection.rules:
        _forget_secrets(scope, tree, selection)
    _tell_of_gaps(scope, tree, scan)


def settle_kept(scope: ProjectScope, tree: Tree, selection: Selection, *, now: bool = False) -> None:
    """Of the files that were copied before a call, see which have changed. Without `now`, once it is over."""
    kept = turns.kept(scope.journal, tree.id)
    numbers = {each.turn for each in kept}
    over = {n for n in numbers if not turns.has_recent_call(scope.journal, n)}
    over = {n for n in over for turn in turns.where(scope.journal, number=n) if turn.ended != OPEN}
    last = {n: max((call.ended for call in turns.calls_of(scope.journal, n)), default=OPEN) for n in numbers}
    writer, changed, same = Writer(scope.home), list[Change](), list[Change]()
    for change in (each for each in kept if now or each.turn in over):
        with suppress(PermissionError):
            found = versions.look(change.path)
            after = found and versions.uncopied(found)
            if found and found.st_size <= min(selection.limits.snapshot_ignored_bytes, selection.room):
                after = versions.copied(writer, change.path, found, change.before)
            is_same = after == change.before or (found and change.after == versions.uncopied(found))
            is_later = found and found.st_ctime > last[change.turn] and versions.kind_of(found) != FOLDER
            doubt = Doubt.AFTERWARDS if is_later else Doubt.NONE
            (same if is_same else changed).append(change._replace(what=What.FILE, after=after, doubt=doubt))
    databases = {versions.database_of(each.path) for each in changed}
    changed += [each for each in same if versions.database_of(each.path) in databases]
    dropped = [c.id for c in same if c.turn in over and versions.database_of(c.path) not in databases]
    writer.flush()
    if changed or dropped:
        turns.replace_changes(scope.journal, changed, dropped)


def _scan(scope: ProjectScope, tree: Tree, selection: Selection, writer: Writer) -> Scan:
    for _ in range(TRIES):
        scan = Scan(scope, tree, selection, writer)
        scan.run()
        databases = {
            versions.database_of(path) for path in scan.entries if path.endswith(("-wal", "-journal"))
        }
        if all(_stands_still(scope, tree, scan, path) for path in databases):
            break
    return scan


def _stands_still(scope: ProjectScope, tree: Tree, scan: Scan, database: str) -> bool:
    entry = scan.entries.get(database) or stored.entry(scope.journal, tree.id, database)
    found = versions.look(database)
    return not (entry and found) or entry.stamp == versions.stamp_of(found)


def _of_files(scope: ProjectScope, tree: Tree, scan: Scan, authors: Authors) -> Iterator[Change]:
    journal = scope.journal
    if not scan.differences:
        return
    kept = {(each.turn, each.path) for each in turns.kept(journal, tree.id)}
    rewinds = turns.where(journal, tree=tree.id, state=BEGUN)
    rewound = {(each.path, each.after) for turn in rewinds for each in turns.changes(journal, turn.number)}
    groups: dict[str, list[Difference]] = {}
    for each in scan.differences:
        if (each.path, each.after) not in rewound:
            groups.setdefault(versions.database_of(each.path), []).append(each)
    for path, group in groups.items():
        telling = [each for each in group if not each.path.endswith("-shm")]  # any reader changes that one
        found = {turn: doubt for each in telling for turn, doubt in authors.of(each).items()}
        # A database goes back together with its side files, so those that did not change are noted too.
        members = {each.path: (each.before, each.after) for each in group}
        for member in versions.with_side_files(path) if found else ():
            if member not in members and (entry := stored.entry(journal, tree.id, member)):
                members[member] = entry.version, entry.version
        for turn, doubt in found.items():
            for member, (before, after) in members.items():
                is_noise = doubt == Doubt.MEANWHILE and FOLDER in (
                    each.kind for each in (before, after) if each
                )
                if (turn, member) not in kept and not is_noise:
                    yield Change(turn, What.FILE, member, before, after, doubt)


def _refs(tree: Tree) -> tuple[str, dict[str, str] | None]:
    """Their stamp, and how they stand unless that is as it was."""
    worktree = worktrees.at(tree.root)
    stamp = refs.stamp(worktree) if worktree else ""
    is_unchanged = not worktree or (stamp and stamp == tree.refs_stamp)
    return stamp, None if is_unchanged else refs.read(tree.root)


def _of_refs(
    scope: ProjectScope,
    tree: Tree,
    now: dict[str, str],
    authors: Authors,
    writer: Writer,
    selection: Selection,
) -> Iterator[Change]:
    numbers = authors.of_refs()
    before = stored.refs(scope.journal, tree.id) if numbers and tree.at else now
    names = [name for name in before | now if before.get(name) != now.get(name)]
    pack = None
    if left := refs.tips(before) - refs.tips(now):
        with suppress(refs.TooLargeError):  # they can still be brought back until git prunes them
            most = min(selection.limits.snapshot_copy_bytes, selection.room)
            pack = refs.pack(tree.root, left, refs.tips(now), writer, most)
    for number in numbers:
        for name in names:
            yield Change(number, What.REF, name, refs.version(before.get(name)), refs.version(now.get(name)))
        if pack:
            yield Change(number, What.COMMITS, "", pack, None)


def _forget_secrets(scope: ProjectScope, tree: Tree, selection: Selection) -> None:
    """A new no-access rule also holds for the copies that earlier turns have."""
    for turn in turns.where(scope.journal, tree=tree.id):
        found = [c for c in turns.changes(scope.journal, turn.number) if c.path.startswith("/")]
        secret = [each for each in found if selection.is_secret(each.path)]
        for index, each in enumerate(secret):
            before, after = (v and (v._replace(gap=Gap.NO_ACCESS) if v.blob else v) for v in each[3:5])
            secret[index] = each._replace(before=before, after=after)
        turns.replace_changes(scope.journal, secret)


def _tell_of_gaps(scope: ProjectScope, tree: Tree, scan: Scan) -> None:
    if scan.too_large and not cache.get(scope.journal, scope.project.id, f"{stored.NOTICE} {tree.id}"):
        name = one_line(os.path.relpath(scan.too_large[0], tree.root), 200)
        notice = f"{name} is too large for snapshots. `controlplane status` names all that they leave out."
        cache.put(scope.journal, scope.project.id, stored.NOTICE, notice)
        cache.put(scope.journal, scope.project.id, f"{stored.NOTICE} {tree.id}", True)  # once for a worktree
    if any(each.version.gap == Gap.FULL for each in scan.entries.values()):
        tell_full(scope.home)
    elif any(each.version.kind == FILE and each.version.blob for each in scan.entries.values()):
        faults.clear(scope.home, "snapshot-full")


def tell_full(home: Home) -> None:
    message = f"Some files have no copy for `rewind`: {REASONS[Gap.FULL]}."
    faults.record(home, "snapshot-full", message, "Free some space, or raise the limit in settings.toml.")
