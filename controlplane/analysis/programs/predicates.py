"""find's tests. One that is not known here may be true or false."""

from __future__ import annotations

import math
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass

from controlplane.analysis import patterns
from controlplane.analysis.process import Process
from controlplane.analysis.values import Status, known

KINDS = {"f": "file", "d": "folder", "l": "link"}

_BYTES = {"c": 1, "w": 2, "b": 512, "": 512, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}
_BITS = {"u": 0o700, "g": 0o070, "o": 0o007, "r": 0o444, "w": 0o222, "x": 0o111}
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


@dataclass(slots=True)
class Entry:
    word: str
    path: str
    kind: str | None  # None for one that stands for all that were not reached
    root: str
    depth: int
    pruned: bool = False
    is_taken: bool = False  # an action was reached
    is_probe: bool = False  # it has none of the names that are asked for, and is only tried


def make(p: Process, name: str, value: str, extended: bool) -> Callable[[Entry], Status]:
    test = _test(p, name, value, extended) if known(value) else None
    takes_folders = name in ("-path", "-wholename") and value.endswith("/*")

    def holds(entry: Entry) -> Status:
        if not test:
            return None
        if entry.is_probe:
            return False if name in ("-name", "-iname") else None
        return test(entry) if entry.kind else (takes_folders and test(entry)) or None

    return holds


def _test(p: Process, name: str, value: str, extended: bool) -> Callable[[Entry], Status] | None:
    any_case = name.startswith("-i")
    if name in ("-name", "-iname"):
        glob = patterns.glob_regex(value, any_case)
        return lambda entry: bool(glob.fullmatch(os.path.basename(entry.word.rstrip("/"))))
    if name in ("-path", "-ipath", "-wholename", "-iwholename"):
        return lambda entry: patterns.matches(value, entry.word, any_case=any_case)
    if name in ("-regex", "-iregex"):
        source = value if extended else re.sub(r"(?<!\\)[+?]", r"\\\g<0>", value)
        regex = patterns.posix_regex(source, extended, any_case)
        return (lambda entry: bool(regex.fullmatch(entry.word))) if regex else None
    if name == "-type":
        kinds = {KINDS.get(letter, "other") for letter in value.split(",")}
        return lambda entry: entry.kind in kinds
    if name == "-xtype":
        return lambda entry: (p.kind(entry.path) or "link") == KINDS.get(value)
    if name in ("-lname", "-ilname"):
        return lambda entry: _leads_to(p, entry, value, any_case)
    if name == "-false":
        return lambda entry: False
    if name == "-empty":
        return lambda entry: _is_empty(p, entry)
    measure = _measure(p, name, value)
    return (
        (lambda entry: measure(found) if (found := p.files.stat(entry.path)) else None) if measure else None
    )


def _leads_to(p: Process, entry: Entry, pattern: str, any_case: bool) -> bool:
    node = p.files.node(entry.path)
    return bool(node and node.kind == "link" and patterns.matches(pattern, node.text, any_case=any_case))


def _is_empty(p: Process, entry: Entry) -> Status:
    if entry.kind != "file":
        return entry.kind == "folder" and not p.files.holds_any(entry.path)
    if found := p.files.stat(entry.path):
        return found.st_size == 0
    text = p.files.text(entry.path)
    return not text if known(text) else None


def _moment(value: str) -> float | None:
    from datetime import datetime

    if ago := re.fullmatch(r"(\d{1,9}) (sec|min|hour|day|week)\w* ago", value):
        return time.time() - int(ago[1]) * _SECONDS[ago[2][0]]
    try:
        return datetime.fromisoformat(value).timestamp()
    except ValueError:
        return None


def _measure(p: Process, name: str, value: str) -> Callable[[os.stat_result], bool] | None:
    if name == "-newer":
        other = p.files.stat(p.path(value))
        return (lambda found: found.st_mtime_ns > other.st_mtime_ns) if other else None
    if name == "-newermt":
        moment = _moment(value)
        return None if moment is None else lambda found: found.st_mtime > moment
    if name == "-samefile":
        same = p.files.stat(p.path(value, follow=False))
        return (lambda found: os.path.samestat(found, same)) if same else None
    if name == "-executable":
        return lambda found: bool(found.st_mode & 0o111)
    if name == "-perm" and (spelled := re.fullmatch(r"([-/])([ugoa]*)[+=]([rwx]+)", value)):
        whose = sum(_BITS[letter] for letter in set((spelled[2] or "a").replace("a", "ugo")))
        value = f"{spelled[1]}{whose & sum(_BITS[letter] for letter in set(spelled[3])):o}"
    if name == "-perm" and re.fullmatch(r"[-/]?[0-7]{1,4}", value):
        bits = int(value.lstrip("-/"), 8)
        mask = bits if value[0] in "-/" else 0o7777
        return lambda found: bool(found.st_mode & bits) if value[0] == "/" else found.st_mode & mask == bits
    amount = re.fullmatch(r"([+-]?)(\d{1,18})([a-zA-Z]?)", value)
    if not amount:
        return None
    sign, count, unit = amount[1], int(amount[2]), amount[3]

    def holds(actual: float) -> bool:
        return actual > count if sign == "+" else actual < count if sign == "-" else int(actual) == count

    if name == "-links":
        return lambda found: holds(found.st_nlink)
    if name == "-size" and unit in _BYTES:
        return lambda found: holds(math.ceil(found.st_size / _BYTES[unit]))
    if re.fullmatch(r"-[acm](time|min)", name):
        seconds = _SECONDS.get(unit) or (60 if name.endswith("min") else 86400)
        return lambda found: holds((time.time() - getattr(found, f"st_{name[1]}time")) // seconds)
    return None
