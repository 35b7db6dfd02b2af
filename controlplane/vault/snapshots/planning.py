"""What taking back some turns would do to the files as they are now. Nothing is changed here."""

from __future__ import annotations

import hashlib
import os
import stat
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from controlplane.core.paths import within
from controlplane.guard.policy.zones import ignores_case
from controlplane.store.journal import turns
from controlplane.store.journal.snapshots import FILE, FOLDER, LINK, Tree, Version
from controlplane.store.journal.turns import LATE, TURN, Change, Doubt, Turn, What
from controlplane.store.scope import ProjectScope
from controlplane.vault.snapshots import objects, ref_moves, versions
from controlplane.vault.snapshots.selection import Selection
from controlplane.vault.snapshots.versions import LARGE_BYTES, REASONS, Gap

NEW_FOLDER = Version(FOLDER, 0o755)

MERGED = "changed since, by you or another session; those lines stay"
CHANGED = "changed since, by you or another session; that would go too"
DOUBTS: dict[str, str] = {
    Doubt.SHARED: "another session was at work on it at the same time",
    Doubt.UNSURE: "you may have changed it yourself during the turn",
    Doubt.AFTERWARDS: "written again after the turn's call, probably by you",
}
CONTESTED = (Doubt.SHARED, Doubt.AFTERWARDS)
MOVED_IN = "it was moved here from a place that has no copy; name it after `--` to remove it"


class Step(NamedTuple):
    path: str
    now: Version | None
    target: Version | None
    question: str = ""  # why the person is asked
    theirs: int = 0  # how many of the earliest changes cannot go back without somebody else's work


@dataclass
class Plan:
    tree: Tree
    turns: list[Turn]  # oldest first
    taken: list[Change] = field(default_factory=list)  # what counts as rewound afterwards
    steps: list[Step] = field(default_factory=list)
    moves: list[ref_moves.Move] = field(default_factory=list)
    merged: dict[str, bytes] = field(default_factory=dict)  # by blob
    left: dict[str, str] = field(default_factory=dict)  # why, by path
    held: set[str] = field(default_factory=set)  # these go back no further than somebody else's work
    notes: list[str] = field(default_factory=list)
    has_files: bool = False  # the turns changed some, whether or not they can go back

    def spare(self, paths: set[str]) -> None:
        """Leave these as they are, and open to a later rewind."""
        files = [s.path for s in self.steps if s.path in paths and s.target and s.target.kind == FOLDER]
        paths = paths | {step.path for step in self.steps if any(within(step.path, each) for each in files)}
        self.steps = [step for step in self.steps if step.path not in paths]
        self.taken = [change for change in self.taken if change.path not in paths]


def make(
    scope: ProjectScope, tree: Tree, chosen: list[Turn], only: Sequence[str] = (), *, unasked: bool = False
) -> Plan:
    """`only` are absolute paths of files or folders.

    If nobody is asked, a file keeps the work of others unless it is one of those.
    """
    plan = Plan(tree, chosen)
    changes = sorted((c for t in chosen for c in turns.changes(scope.journal, t.number)), key=lambda c: c.id)
    groups: dict[str, list[Change]] = {}
    for change in (each for each in changes if each.what == What.FILE and not each.undone):
        database = versions.database_of(change.path)
        if only and not any(within(path, each) for each in only for path in (change.path, database)):
            continue
        if change.doubt == Doubt.MEANWHILE and database not in only:
            plan.left[change.path] = (
                "changed while none of the turn's calls ran; name it after `--` to include it"
            )
        else:
            groups.setdefault(database, []).append(change)
    planner, plan.has_files = _Planner(scope, plan), bool(groups)
    for database, group in sorted(groups.items()):
        plan.left.pop(database, None)
        planner.add(database, group, careful=unasked and database not in only)
    if chosen[0].kind == TURN:
        plan.left |= dict.fromkeys(_moved_in(plan) - set(only), MOVED_IN)
    planner.add_folders()
    if not only:
        of_git = [each for each in changes if each.what in (What.REF, What.COMMITS) and not each.undone]
        plan.moves, plan.notes = ref_moves.plan(tree.root, of_git, exactly=chosen[0].kind != TURN)
        plan.taken += of_git
    intact = (each for each in changes if each.what == What.INTACT and not each.undone)
    plan.taken += [c for c in intact if not only or any(within(c.path, each) for each in only)]
    if any(turn.state == LATE for turn in chosen):
        plan.notes.append(
            "A snapshot was not ready when the turn began to write, so some changes may be missing."
        )
    return plan


def _moved_in(plan: Plan) -> set[str]:
    """Files to be removed that are older than the turns, and whose content the plan puts nowhere else."""
    began, put = plan.turns[0].began - versions.COARSE_TICK, {s.target.blob for s in plan.steps if s.target}
    put |= {each.before.blob for each in plan.taken if each.before}
    going = (s.path for s in plan.steps if s.now and s.now.blob and not s.target and s.now.blob not in put)
    old = [path for path in going if (found := versions.look(path)) and found.st_mtime < began]
    return {path for path, born in versions.births(old, 60).items() if born < began}


def present(path: str, most: float = float("inf")) -> Version | None:
    """What is at a path, hashed but not stored. Nothing is, if the way there leads through a link."""
    folder, name = os.path.split(path)
    found = versions.look(path) if os.path.realpath(folder) == folder else None
    if found is None or (ignores_case(path) and name not in os.listdir(folder)):
        return None
    kind, mode = versions.kind_of(found), stat.S_IMODE(found.st_mode)
    if kind == FOLDER or found.st_size > most:
        return versions.uncopied(found, Gap.UNSEEN if kind == FOLDER else Gap.LARGE)
    if kind == LINK:
        return Version(kind, mode, found.st_size, objects.id_of(versions.content(path, kind)))
    with open(path, "rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.sha1(b"blob %d\0" % found.st_size))
    return Version(kind, mode, found.st_size, digest.hexdigest())


def is_same(one: Version | None, other: Version | None) -> bool:
    return one == other if one is None or other is None else one[:4] == other[:4]


class _Planner:
    def __init__(self, scope: ProjectScope, plan: Plan) -> None:
        self._home, self._plan = scope.home, plan
        self._selection = Selection(scope, plan.tree.root)

    def add(self, path: str, group: list[Change], *, careful: bool) -> None:
        """A file, or a database and its side files, which go back together or not at all."""
        members = versions.with_side_files(path)
        try:
            if any(each.path != path for each in group) or any(map(os.path.lexists, members[1:])):
                steps = self._of_database(members, group)
                # Whoever only reads a database moves what its log holds into it, which is nobody's work.
                logs = {c.path: c.after for c in group if c.path != path and not c.path.endswith("-shm")}
                is_theirs = any(step.theirs and not step.path.endswith("-shm") for step in steps)
                if careful and is_theirs and not any(log and log.size for log in logs.values()):
                    self._plan.held.add(path)
                    return
            else:
                steps = [self._of_file(path, group, may_merge=True)]
                if careful and (theirs := steps[0].theirs):
                    self._plan.held.add(path)
                    group = group[theirs:]
                    steps = [self._of_file(path, group, may_merge=True)]
        except OSError:
            self._plan.left[path] = REASONS[Gap.UNREADABLE]
            return
        self._plan.taken += group
        steps = [step for step in steps if not is_same(step.now, step.target)]
        for version in (each for step in steps for each in step[1:3] if each):
            if version.gap and not (version.kind == FOLDER and version.gap == Gap.UNREADABLE):
                self._plan.left[path] = f"no copy: {REASONS[version.gap]}"
                return
        if steps and self._selection.is_secret(path):
            self._plan.left[path] = f"no copy: {REASONS[Gap.NO_ACCESS]}"
            return
        self._plan.steps += steps

    def _of_database(self, members: list[str], group: list[Change]) -> list[Step]:
        """A side file that the earliest change does not name was not there, and would replay later ones."""
        first = {each.path: each.before for each in group if each.batch == group[0].batch}
        if members[0] not in first:  # such names, but no database
            chains = {path: [each for each in group if each.path == path] for path in members}
            return [self._of_file(path, chain, may_merge=True) for path, chain in chains.items() if chain]
        steps = []
        for path in members:
            chain = [each for each in group if each.path == path] or [Change(0, What.FILE, path, None, None)]
            step = self._of_file(path, chain, may_merge=False)
            steps.append(step._replace(target=None if path.endswith("-shm") else first.get(path)))
        question = next((step.question for step in steps if step.question and step.path[-4:] != "-shm"), "")
        return [step._replace(question=question) for step in steps]

    def _of_file(self, path: str, chain: list[Change], *, may_merge: bool) -> Step:
        """Goes back one change at a time. Where one does not fit, somebody else has been at the file."""
        state = now = present(path, self._selection.limits.snapshot_copy_bytes)
        found = versions.look(path) if now else None
        question = next((DOUBTS[each.doubt] for each in chain if each.doubt in DOUBTS), "")
        theirs = 0
        for count, change in reversed(list(enumerate(chain, 1))):
            is_lost = change.doubt in CONTESTED
            is_untouched = found and state is now and is_same(versions.uncopied(found), change.after)
            if not (is_untouched or is_same(state, change.after) or is_same(state, change.before)):
                if may_merge and (merged := self._merge(state, change.after, change.before)):
                    state, question, theirs = merged, question or MERGED, theirs or count * is_lost
                    continue
                question, is_lost = CHANGED, True
            if is_lost and state and state.kind != FOLDER and not is_same(state, change.before):
                theirs = theirs or count
            state = change.before
        is_folder = all(each.kind == FOLDER for each in (now, state) if each)
        return Step(path, now, state, "" if is_folder else question, theirs)

    def _merge(self, *given: Version | None) -> Version | None:
        """The first, less what led from the third to the second. None if those changes meet."""
        three = [
            each for each in given if each and each.kind == FILE and each.blob and each.size < LARGE_BYTES
        ]
        if len(three) < len(given):
            return None
        ours, base, wanted = three
        with tempfile.TemporaryDirectory(dir=objects.folder(self._home)) as folder:
            for number, (version, held) in enumerate(
                zip(three, objects.read(self._home, three), strict=True)
            ):
                if (data := self._plan.merged.get(version.blob, held)) is None:
                    return None
                Path(folder, str(number)).write_bytes(data)
            answer = objects.git(self._home, folder).run("merge-file", "-p", "-q", "0", "1", "2", timeout=60)
        if not answer.ok:
            return None
        self._plan.merged[objects.id_of(answer.output)] = answer.output
        mode = wanted.mode if ours.mode == base.mode else ours.mode
        return Version(FILE, mode, len(answer.output), objects.id_of(answer.output))

    def add_folders(self) -> None:
        """Those that are missing on the way to a file. A link in the way is never written through."""
        plan = self._plan
        planned = {step.path: step for step in plan.steps}
        for step in (each for each in list(plan.steps) if each.target):
            folder = step.path
            while (folder := os.path.dirname(folder)) != "/":
                now = planned[folder].now if folder in planned else present(folder, 0)
                then = planned[folder].target if folder in planned else now
                if then and then.kind != FOLDER:
                    plan.left[step.path] = f"{folder} is no longer a folder"
                elif not (now or then):
                    planned[folder] = Step(folder, None, NEW_FOLDER)
                if now and now.kind == FOLDER:
                    break
        plan.steps = sorted(planned.values(), key=lambda step: step.path)
        plan.spare({path for path in plan.left if path in planned})
