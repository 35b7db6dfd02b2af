"""The record of turns: each one's prompt, when its calls ran, and what it changed."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from controlplane.store.journal.database import Journal
from controlplane.store.journal.snapshots import Version, decoded, encoded

OPEN = 1e18  # the end of what has not ended

TURN, REWIND, REDO = "turn", "rewind", "redo"
LATE = "late"  # the turn's first call ran before its snapshot was whole
BEGUN, UNTOLD = "begun", "untold"  # a rewind that is not finished, and one that the agent has not heard of


class Reach(StrEnum):
    NAMED = "named"  # the call writes only the files that it names
    ANY = "any"
    LASTING = "lasting"  # it leaves a process behind, which may write until the turn ends
    SHELL = "shell"  # that process takes input, in later turns too


class What(StrEnum):
    FILE = "file"
    KEPT = "kept"  # copied before a call; it becomes a FILE once the file is seen to have changed
    INTACT = "intact"  # a rewind found it as it should be
    REF = "ref"
    COMMITS = "commits"  # `before` is a pack of commits that were discarded


class Doubt(StrEnum):
    NONE = ""
    SHARED = "shared"  # another session may have had a hand in it
    UNSURE = "unsure"  # the person may have
    AFTERWARDS = "afterwards"  # a call wrote it, and it was written again while none ran
    MEANWHILE = "meanwhile"  # none of the turn's calls was running, so it is taken to be the person's


class Turn(NamedTuple):
    number: int  # gives the order, whatever the clock does
    id: str
    project: str
    session: str
    tree: int
    kind: str
    origin: str  # the turn that had the prompt, if this one follows it into another worktree; else its own id
    client: str
    task: str
    began: float
    ended: float
    state: str
    body: dict[str, Any]  # a turn's `prompt`; a rewind's `of` (ids of turns) and `sets` (`undone`, by change)


class Call(NamedTuple):
    turn: int
    agent: str
    call: str
    began: float
    ended: float
    finished: bool  # the client reported its end
    reach: str
    writes: tuple[str, ...]


class Change(NamedTuple):
    turn: int
    what: str
    path: str
    before: Version | None
    after: Version | None
    doubt: str = Doubt.NONE
    undone: bool = False
    batch: int = 0  # the same for changes that were seen together
    id: int = 0


def add(journal: Journal, turn: Turn) -> Turn:
    """A hook that is handled twice gets the same turn."""
    with journal.transaction(durable=False) as db:
        fields = (*turn[1:-1], json.dumps(turn.body))
        db.execute(f"INSERT OR IGNORE INTO turns VALUES (NULL{', ?' * len(fields)})", fields)
        return where(journal, id=turn.id)[0]


def update(journal: Journal, number: int, **fields: Any) -> None:
    values = [json.dumps(value) if name == "body" else value for name, value in fields.items()]
    with journal.transaction(durable=False) as db:
        db.execute(f"UPDATE turns SET {' = ?, '.join(fields)} = ? WHERE number = ?", (*values, number))


def where(journal: Journal, limit: int = -1, **fields: Any) -> list[Turn]:
    """Those with these values, newest first."""
    condition = " AND ".join(f"{name} = ?" for name in fields) or "1"
    statement = f"SELECT * FROM turns WHERE {condition} ORDER BY number DESC LIMIT ?"
    return [*map(_turn, journal.rows(statement, (*fields.values(), limit)))]


def of_task(journal: Journal, project: str, task: str, limit: int, offset: int) -> list[Turn]:
    """Newest first, without the rewinds."""
    statement = """SELECT * FROM turns WHERE project = ? AND task = ? AND kind = 'turn'
                   ORDER BY number DESC LIMIT ? OFFSET ?"""
    return [*map(_turn, journal.rows(statement, (project, task, limit, offset)))]


def starting_with(journal: Journal, project: str, start: str) -> list[Turn]:
    """Two at most, by the start of their ids."""
    statement = "SELECT * FROM turns WHERE id >= ? AND id < ? AND project = ? LIMIT 2"
    return [*map(_turn, journal.rows(statement, (start, f"{start}~", project)))]


def move(journal: Journal, session: str, source: str, task: str, at: float) -> None:
    """From the turn that began nearest to `at`, a session's turns belong to another task."""
    with journal.transaction() as db:
        db.execute(
            """UPDATE turns SET task = :task WHERE session = :session AND task = :source AND number >= (
                   SELECT number FROM turns WHERE session = :session ORDER BY abs(began - :at) LIMIT 1)""",
            {"session": session, "source": source, "task": task, "at": at},
        )


def latest(journal: Journal, session: str) -> Turn | None:
    return next(iter(where(journal, 1, session=session, kind=TURN)), None)


def remove(journal: Journal, numbers: Iterable[int]) -> None:
    """With what a purge of their session has left of others."""
    with journal.transaction() as db:
        db.executemany("DELETE FROM turns WHERE number = ?", [(number,) for number in numbers])
        for table in ("turn_calls", "turn_changes"):
            db.execute(f"DELETE FROM {table} WHERE turn NOT IN (SELECT number FROM turns)")


def add_call(journal: Journal, call: Call) -> None:
    with journal.transaction(durable=False) as db:
        row = (*call[:-1], json.dumps(call.writes))
        db.execute("INSERT INTO turn_calls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 0)", row)


def finish_call(journal: Journal, session: str, agent: str, call: str, now: float) -> None:
    """The client reports its end. What it left running goes on."""
    with journal.transaction(durable=False) as db:
        db.execute(
            f"""UPDATE turn_calls SET finished = 1, ended = ? WHERE agent = ? AND call = ? AND NOT finished
                AND reach != ? AND id IN ({_UNABSORBED} AND session = ?)""",
            (now, agent, call, Reach.LASTING, session),
        )


def end(journal: Journal, session: str, agent: str | None, now: float) -> None:
    """End what one agent, or with None each, has left open. The main agent's end is that of the turn."""
    with journal.transaction(durable=False) as db:
        db.execute(
            f"""UPDATE turn_calls SET ended = ? WHERE ended = ? AND agent = coalesce(?, agent)
                AND id IN ({_UNABSORBED} AND session = ?)""",
            (now, OPEN, agent, session),
        )
        if not agent:
            db.execute("UPDATE turns SET ended = ? WHERE session = ? AND ended = ?", (now, session, OPEN))


_UNABSORBED = """SELECT c.id FROM turn_calls AS c INDEXED BY turn_calls_recent
                 CROSS JOIN turns ON number = turn WHERE absorbed = 0"""


def recent_calls(journal: Journal, tree: int) -> dict[int, Call]:
    """By id, the calls whose changes the latest snapshot may not have seen."""
    rows = journal.rows(f"SELECT * FROM turn_calls WHERE id IN ({_UNABSORBED} AND tree = ?)", (tree,))
    return {row[0]: _call(row) for row in rows}


def has_recent_call(journal: Journal, turn: int) -> bool:
    return bool(journal.row("SELECT 1 FROM turn_calls WHERE turn = ? AND absorbed = 0 LIMIT 1", (turn,)))


def others_have_run(journal: Journal, tree: int, session: str) -> bool:
    """Whether another session has finished a call there since the latest snapshot."""
    statement = f"{_UNABSORBED} AND finished AND tree = ? AND session != ? LIMIT 1"
    return bool(journal.row(statement, (tree, session)))


def absorb(journal: Journal, calls: Iterable[int]) -> None:
    with journal.transaction(durable=False) as db:
        statement = "UPDATE turn_calls SET absorbed = 1, writes = '[]' WHERE id = ?"
        db.executemany(statement, [(each,) for each in calls])


def calls_of(journal: Journal, turn: int) -> list[Call]:
    return [*map(_call, journal.rows("SELECT * FROM turn_calls WHERE turn = ?", (turn,)))]


def has_called(journal: Journal, turn: int) -> bool:
    return bool(journal.row("SELECT 1 FROM turn_calls WHERE turn = ? LIMIT 1", (turn,)))


def spans(journal: Journal, session: str) -> list[tuple[float, float]]:
    statement = "SELECT c.began, c.ended FROM turns JOIN turn_calls AS c ON turn = number WHERE session = ?"
    return [(began, ended) for began, ended in journal.rows(statement, (session,))]


def add_changes(journal: Journal, changes: Iterable[Change]) -> None:
    with journal.transaction() as db:
        batch = db.execute("SELECT coalesce(max(id), 0) + 1 FROM turn_changes").fetchone()[0]
        db.executemany(
            "INSERT INTO turn_changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 0)",
            [
                (c.turn, batch, c.what, os.fsencode(c.path), encoded(c.before), encoded(c.after), c.doubt)
                for c in changes
            ],
        )


def replace_changes(journal: Journal, changes: Iterable[Change], dropped: Iterable[int] = ()) -> None:
    with journal.transaction(durable=False) as db:
        db.executemany(
            "UPDATE turn_changes SET what = ?, before = ?, after = ?, doubt = ? WHERE id = ?",
            [(c.what, encoded(c.before), encoded(c.after), c.doubt, c.id) for c in changes],
        )
        db.executemany("DELETE FROM turn_changes WHERE id = ?", [(each,) for each in dropped])


def set_undone(journal: Journal, states: Mapping[int, bool]) -> None:
    with journal.transaction() as db:
        rows = [(undone, number) for number, undone in states.items()]
        db.executemany("UPDATE turn_changes SET undone = ? WHERE id = ?", rows)


def changes(journal: Journal, turn: int) -> list[Change]:
    return [*map(_change, journal.rows("SELECT * FROM turn_changes WHERE turn = ? ORDER BY id", (turn,)))]


def changes_stamp(journal: Journal, turn: int) -> tuple[float, ...]:
    """Differs once a change of the turn is added, dropped, settled, rewound or deprived of its copy."""
    statement = """SELECT total(id), total(id * undone), total(length(what || before || after || doubt)),
                       total(what = 'kept') FROM turn_changes WHERE turn = ?"""
    return tuple(journal.rows(statement, (turn,))[0])


def kept(journal: Journal, tree: int) -> list[Change]:
    statement = """SELECT c.* FROM turn_changes AS c INDEXED BY turn_changes_kept
                   CROSS JOIN turns ON number = turn WHERE what = 'kept' AND tree = ?"""
    return [*map(_change, journal.rows(statement, (tree,)))]


def _turn(row: Any) -> Turn:
    return Turn._make((*row[:-1], json.loads(row[-1])))


def _call(row: Any) -> Call:
    return Call._make((*row[1:8], tuple(json.loads(row[8]))))


def _change(row: Any) -> Change:
    number, turn, batch, what, path, before, after, doubt, undone = row
    versions = decoded(before), decoded(after)
    return Change(turn, what, os.fsdecode(path), *versions, doubt, bool(undone), batch, number)
