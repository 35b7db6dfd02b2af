"""Sources of truth: the documents that govern parts of a project, and whether they have moved."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from controlplane.continuity.sources.digest import MISSING, digests, files_at
from controlplane.continuity.sources.proposals import proposed
from controlplane.core.errors import ControlplaneError, RejectedError, UnreachableError
from controlplane.core.files import locked
from controlplane.core.neutral import inert, quoted
from controlplane.core.redaction import redact
from controlplane.core.text import one_line
from controlplane.store.journal import cache, source_sightings
from controlplane.store.journal.source_sightings import Sighting
from controlplane.store.scope import Job, ProjectScope, Scope

if TYPE_CHECKING:
    from controlplane.store.postgres.connection import Connection

__all__ = ["JOBS", "Source", "add", "files", "lines", "listed", "proposed", "refresh", "remove"]

MAX_LOCATION = 500
MAX_ABOUT = 200
FOLD_FROM = 4  # this many files of one name, away from the working directory, share a line

State = Literal["ok", "changed", "missing"]
_FLAGS = {"ok": "", "changed": " [changed since your last session]", "missing": " [missing]"}
_CACHE = "sources"
_NOT_YOURS = "Only an admin, or the member who added it, can change or remove a source."


@dataclass(frozen=True)
class Source:
    location: str  # a URL, an absolute or ~ path, or a path from the root; a folder ends in a slash
    about: str
    added_by: str
    state: State = "ok"


def lines(scope: Scope, cwd: str, session: str) -> list[str]:
    """One line for each source, flagged ones and those nearest `cwd` first. Needs no Postgres."""
    here = os.path.relpath(os.path.realpath(cwd), scope.root).split("/")
    sources = _with_states(scope, session, begins=bool(session))
    sources.sort(key=lambda source: _distance(source.location, here))
    groups: dict[tuple[str, State], list[Source]] = {}
    for source in sources:
        name = os.path.basename(source.location)
        elsewhere = name and not _is_url(source.location) and _distance(source.location, here)[0]
        groups.setdefault((name if elsewhere else f"/{source.location}", source.state), []).append(source)
    shown = [
        (False, each, _line(each, scope.project.person))
        for group in groups.values()
        if len(group) < FOLD_FROM
        for each in group
    ]
    shown += [(True, group[0], _folded_line(group)) for group in groups.values() if len(group) >= FOLD_FROM]
    shown.sort(key=lambda entry: (entry[1].state == "ok", entry[0], _distance(entry[1].location, here)))
    return [line for _, _, line in shown]


def listed(scope: Scope, session: str = "") -> list[Source]:
    """Every source; those last seen, if Postgres does not answer. Listing uses up no flag."""
    with suppress(UnreachableError):
        refresh(scope)
    return _with_states(scope, session, begins=False)


def files(scope: Scope) -> Iterator[tuple[Source, str, int]]:
    """Each source's files on this machine, with their sizes; single files first. Needs no Postgres."""
    for source in sorted(_cached(scope), key=lambda each: each.location.endswith("/")):
        if not _is_url(source.location):
            top = os.path.normpath(os.path.join(scope.root, os.path.expanduser(source.location)))
            yield from ((source, path, facts.st_size) for path, facts in files_at(top) or ())


def add(scope: Scope, path_or_url: str, about: str, cwd: str = "") -> Source:
    """Adding a source again replaces what it governs. A path is from `cwd`, by default the root."""
    from controlplane.store.postgres import sources as stored

    location = _location(scope, path_or_url, cwd)
    about = one_line(redact(about), MAX_ABOUT + 1)
    if not about or len(about) > MAX_ABOUT:
        raise ControlplaneError(f"Say what the source governs in 1 to {MAX_ABOUT} characters, with --about.")
    digest = {} if _is_url(location) else digests(scope, [*_paths(_cached(scope)), location])
    if digest.get(location) == MISSING:
        raise ControlplaneError(f"There is no {location}. Give an existing file or folder, or a URL.")
    source = Source(location, about, scope.project.person)
    try:
        with scope.postgres() as db:
            if not any((each.location, each.about) == (location, about) for each in _fetch(scope, db)):
                stored.save(db, scope.project.id, location, about)
    except RejectedError as error:
        raise RejectedError(f"{error}\nReaders cannot add sources. {_NOT_YOURS}") from error
    refresh(scope)
    last = source_sightings.latest(scope.journal, scope.project.id)
    if last and location in digest:  # so that a change before the next session is flagged
        last.digests.setdefault(location, digest[location])
        source_sightings.save(scope.journal, scope.project.id, last)
    return source


def remove(scope: Scope, path_or_url: str, cwd: str = "") -> Source:
    """The path is from `cwd`, or else as `listed` gives it. The file need not exist any more."""
    from controlplane.store.postgres import sources as stored

    wanted = (_location(scope, path_or_url, cwd).rstrip("/"), path_or_url.rstrip("/"))
    with scope.postgres() as db:
        known = {source.location.rstrip("/"): source for source in _fetch(scope, db)}
        source = next((known[name] for name in wanted if name in known), None)
        if source is None:
            raise ControlplaneError(f"{wanted[0]} is not a source. `controlplane source list` shows them.")
        if not stored.delete(db, scope.project.id, source.location):
            raise RejectedError(f"{source.added_by} added {source.location}. {_NOT_YOURS}")
    refresh(scope)
    return source


def refresh(scope: ProjectScope) -> None:
    """Bring the copy that hooks read up to date."""
    # Without the lock, a job that read before a command's change could write after it.
    with scope.postgres() as db, locked(scope.home.path / f"locks/sources-{scope.project.id}"):
        rows = [[source.location, source.about, source.added_by] for source in _fetch(scope, db)]
        cache.put(scope.journal, scope.project.id, _CACHE, rows)


JOBS: tuple[Job, ...] = (Job("sources", "sync", 5, refresh, on_flush=True),)


def _fetch(scope: ProjectScope, db: Connection) -> list[Source]:
    from controlplane.store.postgres import sources as stored

    return [Source(**row) for row in stored.of_project(db, scope.project.id)]


def _cached(scope: Scope) -> list[Source]:
    return [Source(*row) for row in cache.get(scope.journal, scope.project.id, _CACHE, [])]


def _paths(sources: list[Source]) -> list[str]:
    return [source.location for source in sources if not _is_url(source.location)]


def _with_states(scope: Scope, session: str, *, begins: bool) -> list[Source]:
    """With `begins`, a session that is new here becomes the last one."""
    sources = _cached(scope)
    now = digests(scope, _paths(sources))
    changed = _changed(scope, session, now, begins)
    states: dict[str, State] = dict.fromkeys(changed, "changed")
    states.update((location, "missing") for location, digest in now.items() if digest == MISSING)
    return [
        Source(each.location, each.about, each.added_by, states.get(each.location, "ok")) for each in sources
    ]


def _changed(scope: Scope, session: str, now: dict[str, str], begins: bool) -> list[str]:
    journal, project = scope.journal, scope.project.id
    if session and (own := source_sightings.latest(journal, project, session=session)):
        return own.changed + [name for name, digest in now.items() if own.digests.get(name, digest) != digest]
    # Going back and forth between two branches' worktrees changes nothing.
    earlier = [source_sightings.latest(journal, project, root=root) for root in (scope.root, "")]
    seen = {name: {each.digests[name] for each in earlier if each and name in each.digests} for name in now}
    changed = [name for name, digest in now.items() if seen[name] and digest not in seen[name]]
    if begins:
        source_sightings.save(journal, project, Sighting(session, scope.root, now, changed))
    return changed


def _is_url(location: str) -> bool:
    return re.match(r"[a-zA-Z][a-zA-Z0-9+.-]*://\S", location) is not None


def _location(scope: Scope, given: str, cwd: str) -> str:
    if not given.strip() or not given.isprintable() or len(given) > MAX_LOCATION:
        raise ControlplaneError(f"A source is a path or URL of 1 to {MAX_LOCATION} printable characters.")
    if _is_url(given):
        if redact(given) != given:
            raise ControlplaneError("That URL holds a password or token. Give it without.")
        return given
    path = os.path.normpath(os.path.join(cwd or scope.root, os.path.expanduser(given)))
    path = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    slash = "/" if os.path.isdir(path) else ""
    for folder, prefix in ((scope.root, ""), (os.path.realpath(os.path.expanduser("~")), "~/")):
        if f"{path}/".startswith(f"{folder}/"):
            return prefix + os.path.relpath(path, folder) + slash
    return path.rstrip("/") + slash


def _distance(location: str, here: list[str]) -> tuple[int, int]:
    """How many folders a source lies off the way to the working directory, and how early it leaves it."""
    folders = [] if _is_url(location) else location.split("/")[:-1]
    shared = max(depth for depth in range(len(folders) + 1) if folders[:depth] == here[:depth])
    return len(folders) - shared, -shared


def _line(source: Source, reader: str) -> str:
    about = source.about
    if source.added_by != reader:
        about = f"{inert(source.added_by, 40)} says {quoted(about, MAX_ABOUT)}"
    return one_line(f"{source.location}{_FLAGS[source.state]}: {about}", MAX_LOCATION + 2 * MAX_ABOUT)


def _folded_line(group: list[Source]) -> str:
    name, flag = os.path.basename(group[0].location), _FLAGS[group[0].state]
    folders = ", ".join(os.path.dirname(source.location) + "/" for source in group[: FOLD_FROM - 1])
    rest = len(group) - FOLD_FROM + 1
    return one_line(f"{name} in {folders} and {rest} more{flag}: each for its own folder", MAX_LOCATION)
