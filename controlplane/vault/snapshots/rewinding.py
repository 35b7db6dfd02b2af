"""Choosing the turns to take back, and doing it.

A rewind is recorded as a turn of its own, with all that it overwrites, before it touches anything. So it can
be finished after a crash, and taken back like any other.
"""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from controlplane.core import projects
from controlplane.core.errors import ControlplaneError
from controlplane.core.files import flush_folder
from controlplane.core.home import Home
from controlplane.core.paths import within
from controlplane.core.text import one_line
from controlplane.core.worktrees import Worktree
from controlplane.guard import audit
from controlplane.store.journal import snapshots as stored
from controlplane.store.journal import turns
from controlplane.store.journal.database import Journal
from controlplane.store.journal.recovery import JournalError
from controlplane.store.journal.snapshots import FOLDER, LINK, Tree, Version
from controlplane.store.journal.turns import BEGUN, REDO, REWIND, TURN, UNTOLD, Change, Doubt, Turn, What
from controlplane.store.scope import Scope
from controlplane.vault import undoing
from controlplane.vault.snapshots import hooks, objects, planning, ref_moves, refs, taking, versions
from controlplane.vault.snapshots.planning import Plan, is_same, present
from controlplane.vault.snapshots.selection import Selection
from controlplane.vault.watch import Watch

MIN_ID = 4


class Outcome(NamedTuple):
    rewind: Turn
    done: list[Change]
    failed: dict[str, str]  # why, by path or ref


def scope_without_git(home: Home, folder: str) -> Scope | None:
    """For a folder in a worktree that has turns on record."""
    journal, known = Journal(home), projects.known(home)
    for tree in stored.trees(journal).values() if known else ():
        for turn in turns.where(journal, 1, tree=tree.id) if within(folder, tree.root) else ():
            if (project := known.get(turn.project)) and project.active:
                return Scope(home, journal, project, Worktree(tree.root, *[f"{tree.root}/.git"] * 2))
    return None


def catch_up(scope: Scope) -> Tree:
    """Take in what has happened since the latest snapshot. On a full disk, what is known must do."""
    root = hooks.root_of(scope)
    tree = stored.find(scope.journal, root) or stored.request(scope.journal, root)
    if tree.at or turns.kept(scope.journal, tree.id):
        with suppress(OSError, JournalError), taking.lock(scope.home, tree), objects.in_use(scope.home):
            taking.take(scope, root)
            taking.settle_kept(scope, tree, Selection(scope, root), now=True)
    return tree


def named(scope: Scope, tree: Tree, name: str) -> Turn:
    start = name.strip().lower()
    found = [each for each in turns.where(scope.journal, tree=tree.id) if each.id.startswith(start)]
    if len(found) != 1 or len(start) < MIN_ID:
        cause = "needs more of its digits" if found else "is no turn of this worktree"
        raise ControlplaneError(f"`{one_line(name, 40)}` {cause}. `controlplane rewind --list` shows them.")
    return found[0]


def unfinished(scope: Scope, tree: Tree) -> Turn | None:
    return next(iter(turns.where(scope.journal, 1, tree=tree.id, state=BEGUN)), None)


def plan_for(
    scope: Scope, tree: Tree, name: str | None, only: Sequence[str], *, redo: bool, unasked: bool = False
) -> Plan | None:
    """With no name, for the latest turn, or rewind, of which something is left to take back."""
    known = turns.where(scope.journal, tree=tree.id)

    def starting_at(first: Turn) -> Plan:
        later = [t for t in known if t.kind == first.kind == TURN and t.session == first.session]
        chosen = [first, *(each for each in reversed(later) if each.number > first.number)]
        return planning.make(scope, tree, chosen, only, unasked=unasked)

    if name is not None:
        first = named(scope, tree, name)
        if redo and first.kind == TURN:
            raise ControlplaneError("That is a turn. `--redo` takes the id of a rewind, or none.")
        return starting_at(first)
    for turn in (each for each in known if each.kind == (REWIND if redo else TURN)):
        changes = [each for each in turns.changes(scope.journal, turn.number) if not each.undone]
        if any(only or each.doubt != Doubt.MEANWHILE for each in changes):
            plan = starting_at(turn)
            if plan.moves or plan.has_files:
                return plan
    return None


def carry_out(scope: Scope, plan: Plan) -> Outcome:
    with taking.lock(scope.home, plan.tree):
        try:
            with objects.in_use(scope.home):
                rewind = _record(scope, plan)
        except (OSError, JournalError) as error:
            raise ControlplaneError(
                f"Nothing was changed: {error}. Make sure that {scope.home.path} has room and can be written."
            ) from None
        return _apply(scope, plan.tree, rewind)


def finish(scope: Scope, tree: Tree, rewind: Turn) -> Outcome:
    with taking.lock(scope.home, tree):
        return _apply(scope, tree, rewind)


def _record(scope: Scope, plan: Plan) -> Turn:
    """Saves what will be overwritten, whatever the limits."""
    journal, writer, first = scope.journal, objects.Writer(scope.home), plan.turns[0]
    for step in plan.steps:
        found = versions.look(step.path) if step.now and step.now.blob else None
        if found and versions.copied(writer, step.path, found) != step.now:
            raise ControlplaneError(f"{step.path} has just changed, so nothing was done. Run this again.")
    for data in plan.merged.values():
        writer.add(data)
    writer.flush()
    sets = {change.id: True for change in plan.taken}
    paths = {change.path for change in plan.taken}
    for turn in plan.turns:  # what a rewind took back counts again once that rewind is taken back
        _remove_aside(turn, turns.changes(journal, turn.number) if turn.state == BEGUN else [])
        sets |= {n: not undone for n, undone, path in turn.body.get("sets", ()) if path in paths}
    where = {c.id: c.path for c in plan.taken} | {
        n: p for t in plan.turns for n, _, p in t.body.get("sets", ())
    }
    body = {"of": [turn.id for turn in plan.turns], "sets": [[n, sets[n], where[n]] for n in sets]}
    name, now, kind = os.urandom(8).hex(), time.time(), REDO if first.kind == REWIND else REWIND
    who = (scope.project.id, first.session, plan.tree.id, kind, name, "cli", plan.turns[-1].task)
    with journal.transaction():
        rewind = turns.add(journal, Turn(0, name, *who, now, now, BEGUN, body))
        number = rewind.number
        changes = [Change(number, What.FILE, step.path, step.now, step.target) for step in plan.steps]
        changes += [
            Change(number, What.REF, m.name, refs.version(m.old), refs.version(m.new)) for m in plan.moves
        ]
        changes += [c._replace(turn=number) for c in plan.taken if c.what == What.COMMITS and plan.moves]
        # Taking the rewind back must also find the paths that were right already.
        right = paths - {each.path for each in changes}
        changes += [Change(number, What.INTACT, path, None, None) for path in sorted(right)]
        turns.add_changes(journal, changes)
        turns.set_undone(journal, sets)
        if first.state == BEGUN:
            turns.update(journal, first.number, state="")
    return rewind


def _apply(scope: Scope, tree: Tree, rewind: Turn) -> Outcome:
    changes = turns.changes(scope.journal, rewind.number)
    files = [each for each in changes if each.what == What.FILE]
    outcome = Outcome(rewind, [], {})
    _remove_aside(rewind, files)
    with undoing.rightful(Watch(scope, scope.root)):
        _put_files(scope, files, outcome)
    if moves := [each for each in changes if each.what == What.REF]:
        packs = [each.before for each in changes if each.what == What.COMMITS and each.before]
        ref_moves.unpack(tree.root, objects.read(scope.home, packs))
    for change in moves:
        try:
            ref_moves.apply(tree.root, ref_moves.move_of(change))
            outcome.done.append(change)
        except (OSError, ControlplaneError) as error:
            outcome.failed[change.path] = str(error)
    with suppress(OSError):  # so that a call that is running is not taken for the author
        taking.take(scope, tree.root)
    with scope.journal.transaction():
        failed = {n: not undone for n, undone, path in rewind.body["sets"] if path in outcome.failed}
        turns.set_undone(scope.journal, failed)
        turns.replace_changes(scope.journal, (), [each.id for each in changes if each.path in outcome.failed])
        turns.update(scope.journal, rewind.number, state=UNTOLD)
    paths, detail = (
        [each.path for each in outcome.done if each.what == What.FILE],
        f"{rewind.kind} {rewind.id}",
    )
    row = audit.entry(audit.Kind.RESTORED, paths=paths, detail=detail, worktree=tree.root)
    audit.add_or_hold(scope.journal, scope.project.id, row)
    return outcome


def _put_files(scope: Scope, changes: list[Change], outcome: Outcome) -> None:
    """Folders are opened first and get their modes last. What must go goes before anything is made."""
    changes = sorted(changes, key=lambda each: each.path)
    folders = [each for each in changes if each.after and each.after.kind == FOLDER]
    others = [each for each in changes if each.after and each.after.kind != FOLDER]
    contents = objects.read(scope.home, (each.after for each in others if each.after))
    for change in folders:
        with suppress(OSError):
            if (now := present(change.path, 0)) and now.kind == FOLDER:
                os.chmod(change.path, now.mode | stat.S_IRWXU)
    for change in (*(each for each in reversed(changes) if not each.after), *folders, *others):
        data = next(contents) if change.after and change.after.kind != FOLDER else None
        try:
            if _put(change, data, _aside(outcome.rewind, change.path)):
                outcome.done.append(change)
        except (OSError, ControlplaneError) as error:
            outcome.failed[change.path] = getattr(error, "strerror", None) or str(error)
    for change in reversed(folders):
        if change.after and change.path not in outcome.failed:
            os.chmod(change.path, change.after.mode)
    for folder in {os.path.dirname(each.path) for each in outcome.done}:  # before the record says so
        with suppress(OSError):
            flush_folder(folder)


def _put(change: Change, data: bytes | None, aside: str) -> bool:
    """False if a folder stays, since it holds what is not the turn's."""
    path, target, now = change.path, change.after, present(change.path)
    was_folder, is_folder = (bool(each and each.kind == FOLDER) for each in (now, target))
    if is_same(now, target) or (was_folder and is_folder):
        return True
    if now and not was_folder and not is_same(now, change.before):
        raise ControlplaneError("it changed while this ran")
    if os.path.realpath(os.path.dirname(path)) != os.path.dirname(path):
        raise ControlplaneError("a folder on its way is a symlink")
    if was_folder and os.listdir(path):
        if target:
            raise ControlplaneError("a folder with other files in it is in its place")
        return False
    try:
        if target and not is_folder:
            _write(target, data, aside)
        if was_folder:
            os.rmdir(path)
        elif now and (is_folder or not target):
            os.unlink(path)
        if is_folder:
            os.mkdir(path, 0o700)
        elif target:
            os.replace(aside, path)
    finally:
        with suppress(OSError):
            os.unlink(aside)
    return True


def _write(version: Version, data: bytes | None, path: str) -> None:
    if data is None:
        raise ControlplaneError("its copy in the vault is missing or damaged")
    if version.kind == LINK:
        os.symlink(data, os.fsencode(path))
        return
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(data)
        file.flush()
        os.fchmod(file.fileno(), version.mode)
        os.fsync(file.fileno())


def _aside(rewind: Turn, path: str) -> str:
    return f"{os.path.dirname(path)}/.controlplane-{rewind.id}"


def _remove_aside(rewind: Turn, changes: list[Change]) -> None:
    """The file that a rewind was writing when it was killed."""
    for path in {_aside(rewind, each.path) for each in changes if each.what == What.FILE}:
        with suppress(OSError):
            os.unlink(path)
