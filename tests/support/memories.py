"""Colleagues, and rows of the archive as continuity stores them."""

import json
import uuid
from dataclasses import replace
from datetime import UTC, datetime

from controlplane.core.events import Event, Kind
from controlplane.core.hooks import Hook, Moment
from controlplane.core.tasks import TaskContext
from controlplane.memory import hooks, service


def sql(scope, statement, parameters=None):
    with scope.postgres() as db:
        cursor = db.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else cursor.rowcount


def insert(scope, table, **row):
    row = {"project_id": scope.project.id, **row}
    sql(
        scope,
        f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join(['%s'] * len(row))})",
        [*row.values()],
    )
    return row.get("id")


def add_turn(scope, text, kind="message", session_id="s1", **more):
    position = sql(scope, "SELECT count(*) FROM events")[0]["count"]
    row = {"kind": kind, "text": text, "session_id": session_id, "position": position, **more}
    return insert(scope, "events", id=str(uuid.uuid4()), **row)


def add_task(scope, title, **more):
    return insert(scope, "tasks", id=str(uuid.uuid4()), title=title, **more)


def add_checkpoint(scope, task, state, details=None, trigger="stop"):
    row = {"task_id": task, "trigger": trigger, "state": json.dumps(state), "at": datetime.now(UTC)}
    made = insert(scope, "task_checkpoints", id=str(uuid.uuid4()), **row)
    if details:
        insert(scope, "checkpoint_details", checkpoint_id=made, task_id=task, state=json.dumps(details))
    return made


def found(scope, query, **filters):
    return [hit["text"] for hit in service.search(scope, query, filters=filters)]


def texts(scope, **options):
    return [memory["text"] for memory in service.listed(scope, **options)]


def fire(scope, moment, session="s1", task=None, writes=(), commands=(), **fields):
    hook = Hook("claude", "", moment, session, scope.root, **fields)
    paths = tuple(f"{scope.root}/{path}" for path in writes)
    return hooks.respond(replace(scope, in_worker=True), hook, task or TaskContext(), paths, commands).context


def prompt(scope, text, session="s1", kind=Kind.REQUEST):
    return fire(scope, Moment.PROMPT, session, events=(Event(kind, text=text),))
