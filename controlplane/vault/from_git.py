"""Which changes git made, with content from a commit or a stash."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from controlplane.core import git, worktrees
from controlplane.core.worktrees import Worktree
from controlplane.store.journal.vault import FILE, FOLDER
from controlplane.store.journal.vault_incidents import Change
from controlplane.vault import copies
from controlplane.vault.watch import Watch

SECONDS = 0.5  # for each question
PATIENT_SECONDS = 10


def is_at_work(root: str) -> bool:
    """Until it has written its index, git cannot say which files it changed."""
    tree = worktrees.at(root)
    return bool(tree and os.path.exists(f"{tree.git_dir}/index.lock"))


def brought(
    watch: Watch, changes: Sequence[Change], reflog_size: int, ran_git: bool
) -> tuple[set[str], set[str]] | None:
    """The paths that git changed, and those of them whose old content git does not have.

    `reflog_size` is from before the call. `ran_git` says that it ran a git command that rewrites files.
    None if git is a likely author and is too slow for a hook: a sweep then asks again.
    """
    by_tree: dict[Worktree | None, list[Change]] = defaultdict(list)
    trees: dict[str, Worktree | None] = {}
    for change in changes:
        folder = os.path.dirname(change.path)
        if folder not in trees:
            trees[folder] = worktrees.containing(folder)
        if change.before and change.before.kind != FOLDER:
            by_tree[trees[folder]].append(change)
    found, unsaved = set(), set()
    for tree, group in by_tree.items():
        if tree:
            moves = _moves(tree, reflog_size) if tree.root == watch.root else []
            try:
                for change, saved in _brought(watch, tree.root, group, moves, ran_git):
                    found.add(change.path)
                    unsaved |= set() if saved else {change.path}
            except TimeoutError:
                if (ran_git or moves) and not watch.patient:
                    return None
    return found, unsaved


def _ask(watch: Watch, root: str, *command: str) -> str | None:
    seconds, started = PATIENT_SECONDS if watch.patient else SECONDS, time.monotonic()
    printed = git.ask(root, *command, timeout=seconds)
    if printed is None and time.monotonic() - started >= seconds:
        raise TimeoutError
    return printed


def _brought(
    watch: Watch, root: str, changes: list[Change], moves: list[tuple[str, str, bool]], ran_git: bool
) -> Iterator[tuple[Change, bool]]:
    names = [change.path[len(root) + 1 :] for change in changes]

    def listed(*command: str) -> list[str] | None:
        printed = _ask(watch, root, "--literal-pathspecs", *command, "--", *names)
        return None if printed is None else printed.split("\0")

    # Git calls a file that is marked skip-worktree or assume-unchanged clean, whatever is in it.
    tracked = {line[2:] for line in listed("ls-files", "-z", "-v") or () if line[:1] in ("H", "M")}
    if not (ran_git or moves or tracked):
        return
    status = listed("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
    if status is None:
        return
    dirty = {line[3:] for line in status}
    committed: set[str] = set()  # a call that commits its damage has not thereby made it right
    moved: set[str] = set()
    for old, new, is_commit in moves:
        (committed if is_commit else moved).update(
            listed("diff-tree", "-r", "-z", "--name-only", old, new) or ()
        )
    old_copies = {each.path: each.before.digest for each in changes if each.before and each.before.digest}
    present = [each.path for each in changes if each.after and each.after.kind == FILE and each.after.size]
    in_git = _known(watch, root, [copies.path_of(watch.home, each) for each in old_copies.values()])
    in_git |= _known(watch, root, present) if ran_git else set()
    for change, name in zip(changes, names, strict=True):
        before, after = change.before, change.after
        saved = copies.path_of(watch.home, old_copies.get(change.path, "")) in in_git
        if name in committed:
            continue
        if after is None:
            is_gits = name not in tracked and (name in moved or (ran_git and saved))
        elif before and before.stamp.split()[:3] == after.stamp.split()[:3]:
            is_gits = False  # git rewrites a file even to change its mode
        else:
            is_gits = (name in tracked and name not in dirty) or change.path in in_git
        if is_gits:
            yield change, saved or change.path not in old_copies


def _known(watch: Watch, root: str, files: list[str]) -> set[str]:
    """Those whose content is among git's objects."""
    files = [file for file in files if os.path.isfile(file)]
    if not files:
        return set()
    ids = (_ask(watch, root, "hash-object", "--no-filters", "--", *files) or "").split()
    options = ("--objects", "--no-walk", "--ignore-missing", "--missing=allow-any")
    stored = (_ask(watch, root, "rev-list", *options, *ids, "--") or "").split() if ids else []
    return {file for file, name in zip(files, ids, strict=False) if name in stored}


def _moves(tree: Worktree, offset: int) -> list[tuple[str, str, bool]]:
    """Each move of HEAD since: from, to, and whether it was a new commit of what lay in the worktree."""
    moves: list[tuple[str, str, bool]] = []
    with suppress(OSError, ValueError), open(f"{tree.git_dir}/logs/HEAD", "rb") as log:
        log.seek(offset)
        for line in log:
            old, new, _ = os.fsdecode(line).split(" ", 2)
            is_commit = line.partition(b"\t")[2].startswith((b"commit:", b"commit (amend)"))
            if moves and moves[-1][2] == is_commit:  # a rebase makes a line for each commit
                old = moves.pop()[0]
            moves.append((old, new, is_commit))
    return moves
