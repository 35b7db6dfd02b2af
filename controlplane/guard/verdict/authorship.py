"""Who made an uncommitted change: this session, or somebody whose work must not be thrown away."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from controlplane.analysis.effects import Action, Analysis
from controlplane.core import git, worktrees
from controlplane.core.events import Event
from controlplane.core.files import stamp
from controlplane.core.paths import within
from controlplane.guard.policy.zones import entries
from controlplane.store.journal import guard as stored
from controlplane.store.journal.database import Journal
from controlplane.store.journal.guard import Baseline, Write
from controlplane.store.journal.recovery import JournalError

# A change during a longer command may well be a person's, made while they waited.
MAX_SPAN_SECONDS = 30
MAX_FORMATTER_SECONDS = 1800  # unless the command is one that is run to change files
CLOCK_TICK = 0.01  # file times come from a clock that lags the real one by up to this
MAX_FILES = 2000
MAX_MADE = 100

_FORMATS = re.compile(
    r"(?i)fmt|format|lint|spotless|prettier|pre-commit|rubocop|codegen|\b(fix|generate|tidy)\b"
)


def take_baseline(journal: Journal, session: str, root: str, timeout: float) -> bool:
    """Note what is uncommitted before the session touches anything. False if git was too slow."""
    if stored.has_baseline(journal, session, root):
        return True
    began = time.time()
    dirty = git.uncommitted(root, timeout)
    if dirty is None:
        return False
    head = git.ask(root, "rev-parse", "--verify", "--quiet", "HEAD") or ""
    stored.keep_baseline(journal, session, root, Baseline(began, head, frozenset(dirty)))
    return True


def changed_by_others(journal: Journal, session: str, paths: Iterable[str]) -> list[str]:
    """Of files that the session is about to write, those that somebody changed since it last did."""
    with suppress(JournalError):
        return [
            path
            for path in paths
            if (last := stored.writes(journal, path).get(session))
            and not _is_as_left(journal, session, path, last)
        ]
    return []


def note_call(
    journal: Journal,
    session: str,
    written: Iterable[str],
    mixed: Iterable[str],
    began: float | None,
    formats: bool = False,
) -> None:
    """`began` is given for a shell command whose unseen writes count as the session's."""
    now, shared = time.time(), set(mixed)
    rows = []
    for path in written:
        last = stored.writes(journal, path).get(session)
        mixed_at = now if path in shared else last.mixed_at if last else 0.0
        rows.append((path, Write(now, _stamp(path), mixed_at)))
    spans = began is not None and 0 <= now - began <= (MAX_FORMATTER_SECONDS if formats else MAX_SPAN_SECONDS)
    if rows or spans:
        with journal.transaction(durable=False):
            stored.keep_writes(journal, session, rows)
            if began is not None and spans:
                stored.keep_span(journal, session, began - CLOCK_TICK, now)


def runs_formatter(analysis: Analysis) -> bool:
    """By the names of programs, scripts and targets, so that `make fmt` and `pre-commit run` count."""
    words = (
        word for each in analysis.invocations for word in each.argv[:3] if word[:1] != "-" or word == "--fix"
    )
    return any(_FORMATS.search(word) for word in words if " " not in word and "/" not in word)


def own_through_stash(
    journal: Journal, session: str, root: str, analysis: Analysis, written: Sequence[str]
) -> list[str]:
    """Of the files that a call stashes or brings back, those that hold only this session's work."""
    verbs = {word for each in analysis.invocations if each.argv[0] == "git" for word in each.argv}
    if "stash" not in verbs or verbs & {"merge", "rebase", "pull"}:
        return []
    return [
        path
        for path in written[:MAX_MADE]
        if is_own_change(journal, session, root, path)
        and all(
            is_own_stash(journal, session, root, it, [os.path.relpath(path, root)]) for it in analysis.applied
        )
    ]


def things_made(analysis: Analysis, root: str) -> list[str]:
    """With the new files outside the worktree, of which no baseline tells."""
    created = (each.path for each in analysis.effects if each.action == Action.CREATE and not each.unknown)
    return [*analysis.made, *(path for path in created if not within(path, root))][:MAX_MADE]


def note_made(journal: Journal, session: str, things: Sequence[str], events: Sequence[Event]) -> None:
    """A call that failed may have failed because the thing was there."""
    if things and not any(
        event.failed or re.search("already (exists|in use)", event.text) for event in events
    ):
        stored.keep_made(journal, session, things, time.time())


def is_own_change(journal: Journal, session: str, root: str, path: str) -> bool:
    """Whether all that is uncommitted at a path, a file or a folder, is this session's doing."""
    with suppress(JournalError):
        baseline = stored.baseline(journal, session, root)
        files = _files(path)
        if baseline and files is not None:
            return all(_is_own(journal, session, root, file, baseline) for file in files)
    return False


def is_own_stash(journal: Journal, session: str, root: str, commit: str, names: Iterable[str]) -> bool:
    """Whether a stash was made during this session, of files that only this session had changed."""
    with suppress(JournalError):
        baseline = stored.baseline(journal, session, root)
        if baseline and _committed_at(root, commit) >= int(baseline.at):
            return all(_only_written_by(journal, session, root, name, baseline) for name in names)
    return False


def _only_written_by(journal: Journal, session: str, root: str, name: str, baseline: Baseline) -> bool:
    writes = stored.writes(journal, f"{root}/{name}")
    last = writes.pop(session, None)
    shared = _was_dirty(baseline, name) or any(write.at > baseline.at for write in writes.values())
    return bool(last and not last.mixed_at and not shared)


def is_own_addition(journal: Journal, session: str, task: str, path: str) -> bool:
    """Whether this task added the file, and so may go on changing it under an add-only rule."""
    with suppress(JournalError):
        if added := stored.added_by(journal, path):
            return added[0] == task if added[0] and task else added[1] == session
        return _was_generated(journal, session, path)
    return False


def _was_generated(journal: Journal, session: str, path: str) -> bool:
    """A new file that appeared during one of the session's commands, as a migration tool makes them."""
    tree = worktrees.containing(os.path.dirname(path))
    if not tree or not stored.in_span(journal, session, _changed_at(path)):
        return False
    baseline, name = stored.baseline(journal, session, tree.root), os.path.relpath(path, tree.root)
    if baseline is None or _was_dirty(baseline, name):
        return False
    return all(
        git.ask(tree.root, "cat-file", "-e", f"{at}:{name}") is None for at in {"HEAD", baseline.head} if at
    )


def _is_own(journal: Journal, session: str, root: str, path: str, baseline: Baseline) -> bool:
    writes, name = stored.writes(journal, path), os.path.relpath(path, root)
    last = writes.pop(session, None)
    if not _is_as_left(journal, session, path, last):
        return False
    # Others' work in the file matters until it is committed.
    moments = [write.at for write in writes.values() if write.at > baseline.at]
    moments += [last.mixed_at] if last and last.mixed_at else []
    moments += [baseline.at] if _was_dirty(baseline, name) else []
    if not moments:
        return True
    return _committed_at(root, "HEAD", name) > max(moments)


def _committed_at(root: str, commit: str, *names: str) -> int:
    question = ("log", "-1", "--no-show-signature", "--format=%ct", commit, "--", *names)
    return int(git.ask(root, "--literal-pathspecs", *question) or 0)


def _is_as_left(journal: Journal, session: str, path: str, last: Write | None) -> bool:
    return bool(last and last.stamp == _stamp(path)) or stored.in_span(journal, session, _changed_at(path))


def _was_dirty(baseline: Baseline, name: str) -> bool:
    while name and name not in baseline.dirty:
        name = os.path.dirname(name)
    return bool(name)


def _files(path: str) -> list[str] | None:
    """None if there are too many to look at."""
    if os.path.islink(path) or not os.path.isdir(path):
        return [path]
    files: list[str] = []
    folders = [path]
    for folder in folders:
        for name, is_folder in entries(folder):
            (folders if is_folder else files).append(f"{folder}/{name}")
        if len(files) + len(folders) > MAX_FILES:
            return None
    return files


def _stamp(path: str) -> str:
    return str(stamp(path))


def _changed_at(path: str) -> float:
    try:
        return os.lstat(path).st_ctime
    except OSError:
        return 0.0
