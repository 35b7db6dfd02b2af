"""What a call destroys in a tree that was too large for the analysis to list."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatch

from controlplane.analysis.effects import Action, Analysis, Effect
from controlplane.analysis.values import SOME
from controlplane.core import disposable, scratch

ANYWHERE = "**/"

_EMPTYING = ("truncate", "shred", "dd")
_PICKING = {"-path", "-ipath", "-regex", "-iregex", "-empty", "-xtype", "--include", "grep"}


def doomed(analysis: Analysis) -> Iterator[Effect]:
    """Each is on a folder. Its `name` is a glob below that, and it is `unknown` if no glob tells which."""
    picks = any(word in _PICKING for each in analysis.invocations for word in each.argv)
    for effect in analysis.unlisted:
        empties = effect.action == Action.MODIFY and effect.by.rpartition(": ")[2] in _EMPTYING
        if not (empties or effect.action == Action.DELETE) or effect.path in analysis.outlived:
            continue
        folder = os.path.dirname(effect.path[: effect.path.index(SOME) + 1])
        below = effect.path[len(folder) :].lstrip("/")
        name = os.path.basename(below)
        sample = name.replace(SOME, "x")
        if not (disposable.looks_built(sample) or scratch.scratch_part(sample)):
            glob = (
                "*" if below.strip(f"/{SOME}") == "" else ANYWHERE * ("/" in below) + name.replace(SOME, "*")
            )
            yield replace(effect, path=folder, tree=True, unknown=picks and glob in ("*", "**/*"), name=glob)


def matches(effect: Effect, top: str, deadline: float) -> Iterator[str]:
    """The paths at or under `top` that one of those effects is on. Raises TimeoutError."""
    glob, is_deep = effect.name.removeprefix(ANYWHERE).lower(), effect.name.startswith(ANYWHERE)
    names = top[len(effect.path) :].lower().split("/")[1:]
    if any(fnmatch(name, glob) for name in (names if is_deep else names[:1])):
        yield top
        return
    for folder, folders, files in os.walk(top) if is_deep or not names else ():
        if time.monotonic() > deadline:
            raise TimeoutError
        found = {name for name in (*folders, *files) if fnmatch(name.lower(), glob)}
        yield from (os.path.join(folder, name) for name in sorted(found))
        folders[:] = [n for n in folders if is_deep and n not in found and not disposable.is_rebuilt(n)]
