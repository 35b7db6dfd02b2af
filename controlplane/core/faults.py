"""Faults that were swallowed to keep an agent moving. The user is told once; `doctor` keeps them.

They are plain files, one for each kind of fault, so that a broken journal can be reported too.
"""

from __future__ import annotations

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from controlplane import __version__
from controlplane.core.files import DAMAGED, write_atomic
from controlplane.core.home import Home

MAX_LOG_BYTES = 2_000_000
# What an older version's process meets in the moment after an upgrade, when it loads new modules beside its
# own. Those that follow are not affected. Its jobs may fail in any way, and the new worker runs them again.
_OF_AN_UPGRADE = (
    "ImportError",
    "ModuleNotFoundError",
    "AttributeError",
    "TypeError",
    "The job `",
    "A newer controlplane wrote the journal",
)


@dataclass(frozen=True)
class Fault:
    key: str
    message: str
    remedy: str
    at: float
    count: int
    untold: bool
    version: str = ""  # of the process that met it
    told_by: str = ""  # the id of a hook


# Faults that could not be written down, such as the full disk that is the reason.
_unwritten: dict[Path, Fault] = {}


def record(home: Home, key: str, message: str, remedy: str, *, tell: bool = True) -> None:
    """Note a fault; never raises. `key` is a short slug. `tell` is for faults that stop capture or rules."""
    from controlplane.core.redaction import redact

    if not remedy:  # an error's second line is one
        message, _, remedy = redact(message).partition("\n")
    earlier = _read(_path(home, key))
    count, untold = (earlier.count + 1, earlier.untold) if earlier else (1, tell)
    _write(home, Fault(key, redact(message)[:500], remedy, time.time(), count, untold, __version__))


def record_crash(home: Home, key: str, doing: str, error: BaseException) -> None:
    """Note an unexpected exception, with its traceback in the log."""
    log(home, doing, error)
    remedy = f"See {home.log}; `controlplane doctor --clear` dismisses this."
    record(home, key, f"{doing} failed: {type(error).__name__}: {error}", remedy)


def log(home: Home, doing: str, error: BaseException) -> None:
    import traceback

    from controlplane.core.redaction import redact

    heading = f"{time.strftime('%Y-%m-%d %H:%M:%S')} controlplane {__version__}: {doing}\n"
    with suppress(OSError):
        if home.log.exists() and home.log.stat().st_size > MAX_LOG_BYTES:
            home.log.replace(home.log.with_suffix(".log.1"))
        with home.log.open("a", encoding="utf-8", errors="replace") as file:
            file.write(heading + redact("".join(traceback.format_exception(error))))


def clear(home: Home, key: str) -> None:
    """The fault is over. If it comes back, the user is told again."""
    _unwritten.pop(_path(home, key), None)
    with suppress(OSError):
        _path(home, key).unlink()


def current(home: Home) -> list[Fault]:
    folder = _folder(home)
    paths = {*folder.glob("*.json"), *(path for path in list(_unwritten) if path.parent == folder)}
    return [fault for path in sorted(paths) if (fault := _read(path))]


def take_untold(home: Home, hook: str = "") -> list[Fault]:
    """A hook that is handled twice gets the same, since the answer of a slow worker is not waited for."""
    untold = [fault for fault in current(home) if fault.untold or (hook and fault.told_by == hook)]
    for fault in untold:
        _write(home, replace(fault, untold=False, told_by=hook))
    return untold


def _folder(home: Home) -> Path:
    return home.path / "faults"


def _path(home: Home, key: str) -> Path:
    return _folder(home) / f"{key}.json"


def _read(path: Path) -> Fault | None:
    try:
        fault = _unwritten.get(path) or Fault(**json.loads(path.read_bytes()))
        over = fault.version != __version__ and any(words in fault.message for words in _OF_AN_UPGRADE)
        return None if over else replace(fault, at=float(fault.at), count=int(fault.count))
    except DAMAGED:
        return None


def _write(home: Home, fault: Fault) -> None:
    path = _path(home, fault.key)
    try:
        write_atomic(path, json.dumps(asdict(fault)))
        _unwritten.pop(path, None)
    except OSError:
        _unwritten[path] = fault
