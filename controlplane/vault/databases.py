"""An SQLite database and its side files are one thing: a log that is left over replays the damage."""

from __future__ import annotations

import re

SHARED_MEMORY = "-shm"  # an index of the log, which SQLite makes again

_SIDE_FILE = re.compile(r"(.*[^/])-wal|(.*\.\w+)-journal", re.S)


def database_of(path: str) -> str:
    """Empty unless the path is that of a write-ahead log or a rollback journal."""
    found = _SIDE_FILE.fullmatch(path) if path.endswith(("-wal", "-journal")) else None
    return found[1] or found[2] if found else ""


def side_files(path: str) -> list[str]:
    return [side for side in (f"{path}-wal", f"{path}-journal") if database_of(side)]
