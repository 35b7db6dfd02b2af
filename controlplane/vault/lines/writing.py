"""The lines that a turn wrote, as against those that it formatted, moved, copied or brought in with git."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher

from controlplane.core.git import Git
from controlplane.core.paths import within
from controlplane.store.journal import snapshots as stored
from controlplane.store.journal import turns
from controlplane.store.journal.snapshots import FILE, Version
from controlplane.store.journal.turns import Change, Turn, What
from controlplane.store.scope import ProjectScope
from controlplane.vault.lines import content, earlier
from controlplane.vault.lines.content import DISTINCT, MAX_BYTES
from controlplane.vault.snapshots import objects, service

MAX_FILES = 200
MAX_READ = 8_000_000  # bytes for a turn
MAX_STEPS = 20  # of a file that somebody else changed too
MAX_SECONDS = 60


@dataclass
class File:
    path: str  # from the worktree's root
    lines: list[str]  # after the turn
    before: list[str]  # bare, as is the next
    after: list[str]
    written: set[int]  # places in `lines`


def of_turn(scope: ProjectScope, turn: Turn, root: str) -> list[File]:
    """Files that git ignores, and changes in which somebody else may have had a hand, are left out."""
    # A worktree may be removed as its turn ends. Its commits are still in the clone.
    place = root if os.path.isdir(root) else next(iter(scope.project.roots()), root)
    git, deadline = Git(place), time.monotonic() + MAX_SECONDS
    changes = [each for each in service.net(scope, turn.number) if within(each.path, root)]
    changes = _without_copies(scope, turn, _not_ignored(git, root, changes))
    files = list(_read(scope, root, changes, turns.changes(scope.journal, turn.number)))
    disown_moved(files)
    if files := [file for file in files if file.written]:
        moves = (each for each in turns.changes(scope.journal, turn.number) if each.what == What.REF)
        tips = {"HEAD", *(side.content for each in moves for side in (each.before, each.after) if side)}
        known = earlier.versions(
            git,
            place,
            turn if place == root else turn._replace(ended=turn.began),
            tips,
            [file.path for file in files],
        )
        for file in (each for each in files if each.path in known):
            fresh = {file.after[n] for n in file.written}
            for data in earlier.read(git, known[file.path]):
                if time.monotonic() > deadline:
                    raise TimeoutError("comparing them took too long")
                lines = [*map(content.bare, content.split(data) or ())]
                if file.written and lines != file.before and not fresh.isdisjoint(lines):
                    _disown(file, _hunks(file.before, lines))
    return [file for file in files if file.written]


def compared(path: str, old: list[str], new: list[str]) -> File:
    before, after = [*map(content.bare, old)], [*map(content.bare, new)]
    return File(path, new, before, after, _added(before, after))


def disown_moved(files: list[File]) -> None:
    """A new file that has most lines of a deleted one is compared with that. Then come moved hunks."""
    deleted = [(file.before, set(file.before)) for file in files if file.before and not file.after]
    for file in (each for each in files if deleted and each.written and not each.before):
        lines = set(file.after)
        before, old = max(deleted, key=lambda each: len(each[1] & lines) / len(each[1] | lines))
        if len(old & lines) * 2 > len(old):
            file.written = _added(before, file.after)
    removed = [hunk for file in files for hunk in _hunks(file.after, file.before)]
    for file in files:
        _disown(file, removed)


def _not_ignored(git: Git, root: str, changes: list[Change]) -> list[Change]:
    """Given the index, git would stop at the first path in a submodule."""
    names = [f"./{os.path.relpath(each.path, root)}" for each in changes]
    asked = b"\0".join(map(os.fsencode, names))
    found = git.run("check-ignore", "-z", "--no-index", "--stdin", stdin=asked, timeout=earlier.SECONDS)
    if ignored := set(found.text.split("\0")) - {""}:
        ignored -= {
            f"./{name}" for name in git.run("ls-files", "-z", timeout=earlier.SECONDS).text.split("\0")
        }
    return [each for each, name in zip(changes, names, strict=True) if name not in ignored]


def _without_copies(scope: ProjectScope, turn: Turn, changes: list[Change]) -> list[Change]:
    """A file that was renamed, or copied from one that the turn left alone, has no new line."""
    old = {each.before.blob for each in changes if each.before}
    new = {each.after.blob for each in changes if each.after and not each.before} - old
    paths = {each.path for each in changes}
    for entry in stored.every(scope.journal, turn.tree) if new else ():
        if entry.version.blob in new and entry.path not in paths:
            with suppress(OSError):
                old |= {entry.version.blob} if os.lstat(entry.path).st_ctime < turn.began else set()
    return [
        each._replace(after=None) if each.after and each.after.blob in old - {""} else each
        for each in changes
    ]


def _read(scope: ProjectScope, root: str, changes: list[Change], steps: list[Change]) -> Iterator[File]:
    """The smallest first, so that a generated file does not crowd out the others. `steps` add up to them."""
    chosen, size = list[Change](), 0
    for change in sorted(changes, key=lambda each: (not each.after, sum(v.size for v in _sides(each)))):
        if _is_readable(change):
            size += sum(v.size for v in _sides(change))
            if size <= MAX_READ and len(chosen) < MAX_FILES:
                chosen.append(change)
    for change, file in _compared_all(scope, root, chosen):
        if change.undone:
            file.written = set()
        elif change.doubt:
            own = [
                c for c in steps if (c.what, c.path) == (What.FILE, change.path) and not (c.doubt or c.undone)
            ]
            parts = _compared_all(scope, root, [*filter(_is_readable, own)][-MAX_STEPS:])
            file.written &= {place for _, part in parts for place in _places_in(file, part)}
        yield file


def _sides(change: Change) -> list[Version]:
    return [each for each in (change.before, change.after) if each]


def _is_readable(change: Change) -> bool:
    sides = _sides(change)
    return bool(sides) and all(each.kind == FILE and each.blob and each.size <= MAX_BYTES for each in sides)


def _compared_all(scope: ProjectScope, root: str, changes: list[Change]) -> Iterator[tuple[Change, File]]:
    contents = iter(list(objects.read(scope.home, (each for change in changes for each in _sides(change)))))
    for change in changes:
        old, new = (content.split(next(contents)) if v else [] for v in (change.before, change.after))
        if old is not None and new is not None:
            yield change, compared(os.path.relpath(change.path, root), old, new)


def _places_in(file: File, step: File) -> Iterator[int]:
    """Where the lines that an earlier step wrote have come to stand."""
    for then, now, size in SequenceMatcher(None, step.after, file.after).get_matching_blocks():
        yield from (now + n for n in range(size) if then + n in step.written)


def _added(before: Sequence[str], after: Sequence[str]) -> set[int]:
    found: set[int] = set()
    for step, first, last, start, end in SequenceMatcher(None, before, after).get_opcodes():
        if step == "insert":
            found |= set(_at_a_blank_line(after, range(start, end), found))
        elif step == "replace" and not _is_rewrapped(before[first:last], after[start:end]):
            replaced = set(before[first:last])  # in a long file, the matcher passes over frequent lines
            found |= {n for n in range(start, end) if after[n] not in replaced}
    return found


def _is_rewrapped(before: Sequence[str], after: Sequence[str]) -> bool:
    """The same text in more lines or fewer, for which a formatter also adds or drops brackets and commas."""
    old, new = (re.sub("[(),]", "", "".join(lines)) for lines in (before, after))
    return len(before) != len(after) and old == new


def _at_a_blank_line(lines: Sequence[str], hunk: range, taken: set[int]) -> range:
    """An insertion that starts or ends like its neighbour fits in several places."""
    size, first, last = len(hunk), hunk.start, hunk.start
    while first > 0 and first - 1 not in taken and lines[first - 1] == lines[first - 1 + size]:
        first -= 1
    while last + size < len(lines) and lines[last] == lines[last + size]:
        last += 1
    start = max(range(first, last + 1), key=lambda n: (not lines[n + size - 1], not lines[n], n))
    return range(start, start + size)


def _hunks(before: Sequence[str], after: Sequence[str]) -> list[Sequence[str]]:
    return [after[each.start : each.stop] for each in content.stretches(_added(before, after))]


def _disown(file: File, hunks: Sequence[Sequence[str]]) -> None:
    """Take out what these hunks of other people have too: a whole hunk, or enough of one to be no chance."""
    if not (file.written and hunks):
        return
    whole = {tuple(each) for each in hunks}
    for hunk in content.stretches(file.written):
        if tuple(file.after[hunk.start : hunk.stop]) in whole:
            file.written -= set(hunk)
    here = [line if n in file.written else "\n" for n, line in enumerate(file.after)]
    weights = [content.weight(line) if n in file.written else 0 for n, line in enumerate(file.lines)]
    seeds = content.seeds(here, weights)
    for theirs in whole:
        for run in content.runs(here, seeds, theirs):
            if sum(weights[run.here : run.here + run.size]) >= DISTINCT:
                file.written -= set(range(run.here, run.here + run.size))
