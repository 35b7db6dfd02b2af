"""Files that survive a crash, and locks that end with their process."""

from __future__ import annotations

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from controlplane.core.errors import ControlplaneError

# What reading one of our own JSON files raises if something else has written there.
DAMAGED = (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError)

DOCUMENT_ENDINGS = (".md", ".mdx", ".mdc", ".markdown", ".rst", ".adoc", ".txt")


def read_toml(path: Path) -> dict[str, Any]:
    """A file that people write, with its keys in lower case."""
    import tomllib

    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ControlplaneError(f"{path} is not valid UTF-8 TOML: {error}.\nCorrect it.") from None
    except OSError as error:
        raise ControlplaneError(
            f"{path} cannot be read: {error.strerror}.\nMake it a readable file."
        ) from None
    return {key.lower(): value for key, value in table.items()}


def write_atomic(path: Path, content: str | bytes, mode: int = 0o600) -> None:
    """Readers see the old content or the new, never a part."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    aside = path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}")
    try:
        with open(os.open(aside, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fchmod(file.fileno(), mode)
            os.fsync(file.fileno())
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)
    flush_folder(path.parent)


def flush_folder(path: Path | str) -> None:
    """Make the names in it last through a power cut."""
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold an exclusive lock. Without `wait`, raises BlockingIOError if somebody else has it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(handle)


def private_folder(path: Path) -> Path:
    """Make a folder that only this user can enter, and refuse one that somebody else put there."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    found = path.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid():
        raise ControlplaneError(f"{path} is not a folder of yours. Remove it and try again.")
    return path


def stamp(path: Path | str) -> tuple[int, int, int] | None:
    """Changes whenever the file does, so that a parsed copy can be kept. None if there is no file."""
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns, found.st_size
