"""Where git tracks very many files, a command is followed for just those that it can change."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from controlplane.analysis.programs.git.command import Command
from controlplane.analysis.programs.git.repository import Commit, relative
from controlplane.analysis.values import known

LARGE_INDEX_BYTES = 500_000  # some 5,000 files
MAX_PATHS = 500  # git holds each against every file


def to_paths(g: Command, paths: Iterable[str]) -> Command:
    """The same command, which sees only these paths from the root. Or all, if that is as quick."""
    only = sorted(set(paths))
    if len(only) > MAX_PATHS or "" in only or not known(*only) or not _is_worthwhile(g):
        return g
    return Command(g.p, g.repository.narrowed(only), g.verb, g.settings)


def to_differences(
    g: Command, target: Commit | None, under: Sequence[str] = (), *, uncommitted: bool = True
) -> Command:
    """To the files in which the target, HEAD, the index and the worktree are not all alike."""
    if not _is_worthwhile(g):
        return g
    if under and all(g.p.kind(g.path(path)) == "file" for path in under):
        return to_paths(g, under)
    repository = g.repository
    paths = [name for path in g.p.files.changes if (name := relative(path, g.root))]
    # Each with the length of what git prints before a path.
    questions: list[tuple[tuple[str, ...], int]] = []
    if uncommitted:
        questions.append((("status", "--porcelain", "-z", "--no-renames", "-uno"), 3))
    if target and target != repository.head:
        questions.append((("diff-tree", "-r", "-z", "--name-only", repository.head.base, target.base), 0))
    for question, indent in questions:
        if not repository.ask(*question).ok:
            return g
        paths += [entry[indent:] for entry in repository.entries(*question)]
    return to_paths(g, paths)


def _is_worthwhile(g: Command) -> bool:
    """Git can say what differs only while no earlier step has changed its state."""
    with suppress(OSError):
        size = os.path.getsize(f"{g.repository.git_dir}/index")
        return size > LARGE_INDEX_BYTES and not g.repository.steps(g.p.files)
    return False
