"""Which checks have passed, and on which files. An edit by any tool, or by a person, shows in git."""

from __future__ import annotations

import os
import time
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from controlplane.core import git, scratch
from controlplane.core.hooks import Hook
from controlplane.guard.verdict.situation import Situation
from controlplane.store.journal import guard as stored_writes
from controlplane.store.journal import passes as stored
from controlplane.store.journal.database import Journal
from controlplane.store.journal.recovery import JournalError

MAX_READ = 1_000_000  # a larger file is known by its size and time
MAX_FILES_READ = 500


def note(journal: Journal, hook: Hook, task: str, trials: Iterable[Sequence[Any]], began: float) -> None:
    """At the end of a call that ran checks. Each of `trials` has the fields of a `gates.Trial`."""
    failed = next((event.failed for event in hook.events if event.failed is not None), None)
    if failed is None and hook.exit_code and (code := hook.exit_code()) is not None:
        failed = code != 0
    for check, root, passes, fails in trials:
        if failed and fails:
            stored.forget(journal, root, check)
        elif failed is False and passes:
            base = git.ask(root, "rev-parse", "--verify", "-q", "HEAD") or ""
            if (files := _differing(root, base)) is not None:
                files |= {name: "" for name in files if _written_since(journal, f"{root}/{name}", began)}
                stored.keep(journal, root, check, hook.session, task, time.time(), stored.Passed(base, files))


def changed_since(situation: Situation, root: str, check: str) -> str | None:
    """A file that has changed since the check passed, or an empty text. None if it has not passed."""
    with suppress(JournalError):
        if then := stored.latest(situation.journal, root, check, situation.hook.session, situation.task.id):
            now = _differing(root, then.base)
            changed = (name for name, _ in then.files.items() ^ now.items()) if now is not None else ()
            return min(changed, default="")
    return None


def _differing(root: str, base: str) -> dict[str, str] | None:
    """A mark of each file that is not as in the commit. Committing it changes nothing here."""
    repository = git.Git(root)
    tracked = ("diff", "--name-only", "--no-renames", "-z", base, "--") if base else ("ls-files", "-z")
    try:
        changed, new = repository.run(*tracked), repository.run("ls-files", "-z", "-o", "--exclude-standard")
    except TimeoutError:
        return None
    names = [*changed.text.split("\0"), *(n for n in new.text.split("\0") if not scratch.scratch_part(n))]
    reads = len(names) <= MAX_FILES_READ
    return {name: _mark(f"{root}/{name}", reads) for name in names if name} if changed.ok and new.ok else None


def _mark(path: str, reads: bool) -> str:
    try:
        found = os.lstat(path)
        if reads and found.st_size <= MAX_READ and os.path.isfile(path):
            return f"{found.st_size} {zlib.crc32(Path(path).read_bytes()):x}"
    except OSError:
        return "gone"
    return f"{found.st_size} at {found.st_mtime_ns}"


def _written_since(journal: Journal, path: str, began: float) -> bool:
    """By another call, such as a subagent's, while the check ran."""
    return any(write.at > began for write in stored_writes.writes(journal, path).values())
