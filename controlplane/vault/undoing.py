"""Listing a worktree's incidents, and restoring one."""

from __future__ import annotations

import math
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any, NamedTuple

from controlplane.core.errors import ControlplaneError
from controlplane.core.files import locked, write_atomic
from controlplane.core.text import one_line
from controlplane.guard import audit
from controlplane.store.journal import vault as stored
from controlplane.store.journal import vault_incidents
from controlplane.store.journal.recovery import JournalError
from controlplane.store.journal.vault import FOLDER, LINK, Entry
from controlplane.store.journal.vault_incidents import DAMAGE, OPEN, RESTORED, SAVED, Change, Incident, Span
from controlplane.store.scope import ProjectScope, Scope
from controlplane.vault import attribution, calls, copies, databases, incidents, messages, sweeping
from controlplane.vault.examining import Examiner
from controlplane.vault.watch import RESTORING, Watch, kind_of, stamp_of

MAX_LISTED = 1000  # files of one incident
BATCH = 500
CALL = "undo"
LOCK = "locks/undo"
WRITING_IN = "locks/undo-folders"  # where a restore that is killed may leave a file


class Plan(NamedTuple):
    incident: Incident
    changes: list[Change]  # to be restored
    changed_again: list[str]
    intact: list[Change]  # as they were already
    without_copy: list[Change]


class Outcome(NamedTuple):
    restored: list[Change]
    failed: dict[str, str]  # why, by path
    moved_aside: list[str]
    saved_as: str  # the incident that takes this back


def listing(scope: Scope) -> list[dict[str, Any]]:
    """Newest first, ready for JSON."""
    return [
        _described(scope, each)
        for each in vault_incidents.incidents(scope.journal, Watch(scope, scope.root).tree.id)
    ]


def catch_up(scope: Scope) -> None:
    """In a large tree, damage may not have been found yet."""
    with suppress(JournalError):
        close_abandoned(scope)
        for _ in sweeping.Sweep(Watch(scope, scope.root, patient=True)).check_known():
            pass


def plan(scope: Scope, name: str | None = None) -> Plan | None:
    """For an incident, or else the latest damage that can still be undone. None if there is none."""
    known = vault_incidents.incidents(scope.journal, Watch(scope, scope.root).tree.id)
    if name is None:
        hopeless = None
        for incident in known:
            if changes := vault_incidents.changes(scope.journal, incident.id, DAMAGE):
                if (found := _plan(incident, changes)).changes:
                    return found
                hopeless = hopeless or (found if found.without_copy else None)
        return hopeless
    named = next((each for each in known if each.id == name.strip().lower()), None)
    if named is None:
        raise ControlplaneError(
            f"This worktree has no incident `{one_line(name, 40)}`. `controlplane undo --list` shows them."
        )
    changes = vault_incidents.changes(scope.journal, named.id)
    # What was only noted beside real damage, such as a log that grew, is not what the person wants back.
    return _plan(named, [each for each in changes if each.state in (DAMAGE, RESTORED)] or changes)


def restore(scope: Scope, given: Plan) -> Outcome:
    """Nothing is overwritten until all that would be has been saved."""
    watch, journal = Watch(scope, scope.root), scope.journal
    name = attribution.incident_id(given.incident.id, time.time())
    outcome = Outcome([], {}, [], name if given.changes else "")
    try:
        with locked(scope.home.path / LOCK), rightful(watch):
            saved = Incident(name, watch.tree.id, time.time(), [], "cli", "", f"undo {given.incident.id}")
            vault_incidents.keep(journal, saved, _saved(scope, given), durable=True)
            _remove_leftovers(scope)
            folders = {os.fsencode(os.path.dirname(change.path)) for change in given.changes}
            write_atomic(scope.home.path / WRITING_IN, b"\0".join(folders))
            _put_back(scope, given.changes, outcome)
            _remove_leftovers(scope)
            for start in range(0, len(outcome.restored), BATCH):
                examiner = Examiner(watch, math.inf)
                for change in outcome.restored[start : start + BATCH]:
                    examiner.examine(change.path, fresh=True)
                attribution.settle(examiner)
        done = [*outcome.restored, *given.intact]
        for state in {each.state for each in done}:
            vault_incidents.set_state(
                journal, given.incident.id, [each.path for each in done], state, RESTORED
            )
    except (OSError, JournalError) as error:
        what = "The files are back, but that was not recorded" if outcome.restored else "Nothing was changed"
        raise ControlplaneError(
            f"{what}: {error}. Make sure that {scope.home.path} has room and can be written."
        ) from None
    incidents.record(watch, audit.Kind.RESTORED, given.incident, outcome.restored, f"saved as {name}")
    return outcome


def _described(scope: Scope, incident: Incident) -> dict[str, Any]:
    counts = vault_incidents.counts(scope.journal, incident.id)
    state = next((each for each in (DAMAGE, RESTORED, SAVED) if each in counts), None)
    return {
        "id": incident.id,
        "at": datetime.fromtimestamp(incident.at).astimezone(),
        "state": state or "unconfirmed",
        "author": None
        if incident.doubt
        else {"client": incident.client, "session": incident.session, "programs": incident.command},
        "why_unknown": incident.doubt or None,
        "count": counts[state] if state else sum(counts.values()),
        "files": [
            {
                "path": audit.relative(each.path, scope.root),
                "change": messages.happened(each),
                "rule": each.rule,
                "copy": messages.copy_of(each),
            }
            for each in vault_incidents.changes(scope.journal, incident.id, state, MAX_LISTED)
        ],
    }


def _plan(incident: Incident, changes: list[Change]) -> Plan:
    made, by_path = Plan(incident, [], [], [], []), {change.path: change for change in changes}
    for change in changes:
        if databases.database_of(change.path) in by_path:
            continue
        group = [change, *_side_files(change, by_path)]
        present = {each.path: _present(each.path) for each in group}
        if messages.copy_of(change) == "none":
            made.without_copy.append(change)
        elif all(_is_like(present[each.path], each.before) for each in group):
            made.intact.extend(group)
        else:  # a database is written anew even if only its log differs, since a program may still hold both
            made.changes.extend(group)
            is_a_folder = all(each and each.kind == FOLDER for each in (change.before, present[change.path]))
            if not is_a_folder and not all(_is_like(present[each.path], each.after) for each in group):
                made.changed_again.append(change.path)
    return made


def _side_files(database: Change, by_path: dict[str, Change]) -> Iterator[Change]:
    """A log is put back only with the very version of the database that it belongs to. Any other goes."""
    for path in databases.side_files(database.path):
        side = by_path.get(path, Change(path, database.state, "", None, None))
        if path in by_path or os.path.isfile(path):
            yield (
                side
                if messages.copy_of(side) == messages.copy_of(database) == "exact"
                else side._replace(before=None)
            )


def _present(path: str) -> Entry | None:
    folder = os.path.dirname(path)
    try:
        found = os.lstat(path)
    except OSError:
        return None
    if os.path.realpath(folder) != folder:
        return None
    return Entry(path, stamp_of(found), kind_of(found), stat.S_IMODE(found.st_mode), found.st_size)


def _is_like(now: Entry | None, version: Entry | None) -> bool:
    if now is None or version is None:
        other = now or version
        # A pipe or a socket in a file's place is recorded as no file, and an empty log is as good as none.
        return not other or not other.kind or (not other.size and bool(databases.database_of(other.path)))
    if (now.kind, now.mode) != (version.kind, version.mode):
        return False
    if now.kind == FOLDER or now.stamp == version.stamp:
        return True
    if version.gap:  # a new link to it, or a backup program, changes the last of its times
        return now.stamp.split()[:3] == version.stamp.split()[:3]
    with suppress(OSError), copies.content(now.path, now.kind) as source:
        return copies.digest_of(source, now.size) == version.digest
    return False


def close_abandoned(scope: ProjectScope) -> None:
    """An `undo` that was killed must not go on excusing every change, nor leave a half-written file."""
    if left := vault_incidents.unfinished(scope.journal, "", CALL):
        with suppress(BlockingIOError), locked(scope.home.path / LOCK, wait=False):
            _remove_leftovers(scope)
            vault_incidents.end_spans(scope.journal, [span.id for span in left], time.time(), finished=True)


def _remove_leftovers(scope: ProjectScope) -> None:
    """The caller holds the lock."""
    note = scope.home.path / WRITING_IN
    with suppress(FileNotFoundError):
        for folder in filter(None, note.read_bytes().split(b"\0")):
            with suppress(OSError):
                os.unlink(f"{os.fsdecode(folder)}/{RESTORING}")
        note.unlink()


@contextmanager
def rightful(watch: Watch) -> Iterator[None]:
    """An agent's call may be running, and must not be blamed for this."""
    facts = calls.facts(excused=True, writes=["/"])
    span = Span(0, watch.tree.id, "", "", CALL, time.time(), OPEN, False, False, facts)
    opened = vault_incidents.open_span(watch.journal, span)
    try:
        yield
    finally:
        vault_incidents.end_spans(watch.journal, [opened], time.time(), finished=True)


def _saved(scope: Scope, given: Plan) -> list[Change]:
    """Whatever the limits say. Files are read anew, since the person may have taken a while to answer."""
    saved, sizes = [], {}
    for change in given.changes:
        now = _present(change.path)
        if now and now.kind in (stored.FILE, LINK):
            if now.kind != LINK and not os.access(now.path, os.R_OK):
                os.chmod(now.path, now.mode | stat.S_IRUSR)
            with copies.content(now.path, now.kind) as source:
                digest, size = copies.put(scope.home, source, now.size, durable=True)
            now, sizes[digest] = now._replace(digest=digest), size
        left = change.before
        if left and left.gap:  # it will be as its older copy is
            left = left._replace(stamp="", gap="")
        saved.append(Change(change.path, SAVED, change.rule, now if now and now.kind else None, left))
    stored.keep_copies(scope.journal, sizes, time.time())
    return saved


def _put_back(scope: Scope, changes: list[Change], outcome: Outcome) -> None:
    # A folder is opened before anything goes into it, and gets its own mode, or is removed, last.
    folders = [each for each in changes if each.before and each.before.kind == FOLDER]
    absent = [each for each in changes if each.before is None]
    others = [each for each in changes if each.before and each.before.kind != FOLDER]
    for change in (*folders, *reversed(absent), *others):
        try:
            _put(scope, change.path, change.before, outcome)
            outcome.restored.append(change)
        except (OSError, ControlplaneError) as error:
            outcome.failed[change.path] = getattr(error, "strerror", None) or str(error)
    for change in reversed(folders):
        if change.before and change.path not in outcome.failed:
            os.chmod(change.path, change.before.mode)


def _put(scope: Scope, path: str, version: Entry | None, outcome: Outcome) -> None:
    folder = os.path.dirname(path)
    if os.path.realpath(folder) != folder:
        raise ControlplaneError("a folder on its way has become a symlink")
    now = _present(path)
    if version and version.kind == FOLDER:
        if now and now.kind != FOLDER:
            os.unlink(path)
        os.makedirs(path, exist_ok=True)
        os.chmod(path, version.mode | stat.S_IRWXU)
        return
    aside = f"{folder}/{RESTORING}"
    try:
        if version:
            os.makedirs(folder, exist_ok=True)
            _write(scope, version, aside)
        if now and now.kind == FOLDER and os.listdir(path):
            outcome.moved_aside.append(f"{path}.{outcome.saved_as}")
            os.rename(path, outcome.moved_aside[-1])
        elif now and now.kind == FOLDER:
            os.rmdir(path)
        elif now and not version:
            os.unlink(path)
        if version:
            os.replace(aside, path)
        if database := databases.database_of(path):
            with suppress(FileNotFoundError):
                os.unlink(database + databases.SHARED_MEMORY)
    finally:
        with suppress(OSError):
            os.unlink(aside)


def _write(scope: Scope, version: Entry, path: str) -> None:
    copy = copies.path_of(scope.home, version.digest)
    if not os.path.exists(copy):
        raise ControlplaneError("its copy is missing from the vault")
    with open(copy, "rb") as source:
        size = os.fstat(source.fileno()).st_size
        if version.kind == LINK:
            digest = copies.digest_of(source, size)
            source.seek(0)
            if digest == version.digest:
                os.symlink(source.read(), os.fsencode(path))
        else:
            with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                digest = copies.digest_of(source, size, file)
                file.flush()
                os.fchmod(file.fileno(), version.mode)
                os.fsync(file.fileno())
    if digest != version.digest:
        raise ControlplaneError("its copy in the vault is damaged")
