"""A project as JSON Lines: a header, a line for each row, and a last line that shows the file to be whole."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from controlplane.admin import removal
from controlplane.admin.team import loading, settings
from controlplane.admin.team.loading import Line, Origin, Outcome
from controlplane.core.errors import ControlplaneError
from controlplane.core.projects import EMBEDDED
from controlplane.memory import note_cache
from controlplane.store.postgres import projects, transfer
from controlplane.store.scope import Scope
from controlplane.worker import jobs

FORMAT, VERSION = "controlplane-export", 1
MAX_LINE = 32_000_000  # bytes

Objects = Iterator[tuple[str, dict[str, Any]]]


def write(scope: Scope, out: IO[str]) -> int:
    """All that this member may see, at one moment. Returns the number of rows."""
    removal.flush(scope)
    project, count = scope.project, 0
    with scope.postgres() as db:
        transfer.begin_snapshot(db)
        membership = projects.membership(db, project.id)
        header = {
            "format": FORMAT,
            "version": VERSION,
            "project": membership["name"],
            "login": membership["login"],
            "embedded": project.database == EMBEDDED,
            "settings": membership["settings"],
        }
        print(json.dumps(header), file=out)
        for table, row in transfer.rows(db, project.id):
            print(json.dumps({"table": table, "row": row}), file=out)
            count += 1
    print(json.dumps({"end": True}), file=out)
    return count


def load(scope: Scope, path: Path) -> Outcome:
    with path.open("rb") as file:
        objects = _objects(path, file)
        try:
            origin = _origin(path, objects)
            with scope.postgres() as db:
                outcome = loading.load(db, scope.project.id, origin, _lines(path, objects))
        except ControlplaneError as error:
            raise type(error)(f"{error}\nNothing was loaded.") from None
    note_cache.outdate(scope)
    jobs.refresh(scope)
    return outcome


def _objects(path: Path, file: IO[bytes]) -> Objects:
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), b""), 1):
        place = f"{path}, line {number}"
        if len(line) > MAX_LINE:
            raise ControlplaneError(f"{place}: it is longer than {MAX_LINE // 1_000_000} MB.")
        try:
            if not (text := line.decode("utf-8-sig").strip()):
                continue
            value = json.loads(text)
        except UnicodeDecodeError:
            raise ControlplaneError(f"{place}: it is not UTF-8. Save the file as UTF-8.") from None
        except (ValueError, RecursionError) as error:
            raise ControlplaneError(f"{place}: it is not JSON ({getattr(error, 'msg', error)}).") from None
        if not isinstance(value, dict):
            raise ControlplaneError(f"{place}: it is not a JSON object.")
        yield place, value


def _origin(path: Path, objects: Objects) -> Origin:
    place, header = next(objects, (str(path), dict[str, Any]()))
    if header.get("format") != FORMAT or not isinstance(header.get("login"), str):
        raise ControlplaneError(f"{place}: this is not how a file from `controlplane export` begins.")
    if header.get("version") != VERSION:
        raise ControlplaneError(f"{place}: a newer controlplane wrote this export. Upgrade this one.")
    try:
        return Origin(
            header["login"], bool(header.get("embedded")), settings.loadable(header.get("settings", {}))
        )
    except ControlplaneError as error:
        raise ControlplaneError(f"{place}: {error}") from None


def _lines(path: Path, objects: Objects) -> Iterator[Line]:
    place = str(path)
    for place, value in objects:
        if value.get("end"):
            if following := next(objects, None):
                raise ControlplaneError(f"{following[0]}: it comes after the export's end.")
            return
        table, row = value.get("table"), value.get("row")
        if not (isinstance(table, str) and isinstance(row, dict) and row):
            raise ControlplaneError(f'{place}: it needs a "table" and a "row".')
        yield Line(place, table, row)
    raise ControlplaneError(f"{place}: the file stops here, before the export's end. Export it again.")
