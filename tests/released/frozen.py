"""A release's stored data as text that belongs to no machine and no date, and back again."""

import json
import re
import sqlite3
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.support.people import HOOK_FILES

FOLDERS = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.txt"))
# Every time is moved as if the release had been used at this one, and moved to the present when it is read.
THEN = datetime(2020, 1, 1, 12, tzinfo=UTC).timestamp()
_SECONDS = re.compile(r"(?<![\w.-])\d{10}(?![\w-])")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T])\d\d:\d\d:\d\d")
_NEAR = 40 * 86400


def moved(text, start, end):
    """With the times around `start` moved to `end`."""
    shift = int(end - start)

    def seconds(found):
        return str(int(found[0]) + shift) if abs(int(found[0]) - start) < _NEAR else found[0]

    def date(found):
        return (datetime.fromisoformat(found[0]) + timedelta(seconds=shift)).isoformat(found[1])

    return _DATE.sub(date, _SECONDS.sub(seconds, text))


def read(path, places):
    """`places` gives the value of each @NAME@."""
    text = re.sub(r"@([A-Z]+)@", lambda found: str(places[found[1]]), path.read_text())
    return text if path.parent.name == "policy" else moved(text, THEN, time.time())  # those have checksums


def journal_as_sql(path):
    """Unlike SQLite's own dump, it leaves paths and times readable."""

    def literal(value):
        if isinstance(value, bytes):
            return f"CAST({literal(value.decode())} AS BLOB)"
        return (
            "NULL"
            if value is None
            else "'" + value.replace("'", "''") + "'"
            if isinstance(value, str)
            else repr(value)
        )

    with closing(sqlite3.connect(path)) as db:
        lines = [f"PRAGMA user_version = {db.execute('PRAGMA user_version').fetchone()[0]}"]
        lines += ["PRAGMA journal_mode = WAL", "BEGIN"]
        parts = """SELECT type, name, sql FROM sqlite_master WHERE sql NOTNULL
                   ORDER BY type != 'table', name = 'sqlite_sequence'"""
        for kind, name, statement in db.execute(parts).fetchall():
            lines.append("DELETE FROM sqlite_sequence" if name == "sqlite_sequence" else statement)
            for row in db.execute(f"SELECT * FROM {name}") if kind == "table" else ():
                lines.append(f"INSERT INTO {name} VALUES ({', '.join(map(literal, row))})")
    return ";\n".join([*lines, "COMMIT;\n"])


def hook_commands(user):
    """By client and event: our installed handlers."""
    found = {}
    for client, name in HOOK_FILES.items():
        document = json.loads((user.home / name).read_text())
        for event, groups in document.get("hooks", document).items():
            found[f"{client} {event}"] = [handler for group in groups for handler in group["hooks"]]
    return found


def restore_database(folder, places, programs):
    command = [programs / "psql", "-qX", "-v", "ON_ERROR_STOP=1", places["DATABASE"]]
    script = read(folder / "database.sql", places)
    subprocess.run(command, input=script, text=True, stdout=subprocess.DEVNULL, check=True)


def restore_home(folder, places, home):
    """All but the launchers, without which no command starts a worker."""
    for path in (folder / "home").rglob("*"):
        target = home.path / path.relative_to(folder / "home")
        if path.name == "journal.sql":
            with closing(sqlite3.connect(target.with_suffix(".db"))) as db:
                db.executescript(read(path, places))
        elif path.is_file() and path.parent.name != "bin":
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(read(path, places))


def with_every_client(home):
    """Returns the arguments with which `init` installs into each."""
    for name in HOOK_FILES.values():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text("{}\n")
    return [word for client in HOOK_FILES for word in ("--client", client)]
