"""People on a team, each with a home and a clone, who run commands and hooks in the test's own process."""

import contextlib
import io
import json
import os
import shlex
import shutil
import sqlite3
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import psycopg
import pytest
import typer
from psycopg.rows import dict_row

from controlplane.cli.main import application
from controlplane.core import identity, projects, worktrees
from controlplane.core.errors import ControlplaneError
from controlplane.core.home import Home
from controlplane.store.postgres import connection, passwords
from controlplane.store.postgres import projects as stored_projects
from controlplane.store.scope import Scope
from controlplane.worker import jobs
from controlplane.worker.dispatch import Dispatcher
from controlplane.worker.requests import Request
from tests.support.people import Agent, Answer

COMMAND = typer.main.get_command(application())


@dataclass
class Person:
    name: str
    home: Path
    repo: Path

    @classmethod
    def make(cls, name, folder, repo, programs):
        made = cls(name, folder / name, Path(shutil.copytree(repo, folder / name / "shop", symlinks=True)))
        made.state.create()
        made.state.settings.write_text("embeddings = false\n")
        made.state.shfmt.parent.mkdir()
        made.state.shfmt.symlink_to(programs / "shfmt")
        return made

    @property
    def state(self):
        return Home(self.home / ".controlplane")

    @property
    def scope(self):
        return Scope.of(self.state, str(self.repo))

    @property
    def login(self):
        return self.scope.project.member

    @property
    def project(self):
        return self.scope.project.id

    def join(self, url, keys=None):
        """What `init` does, without the hooks' files and the worker."""
        database = url if url == projects.EMBEDDED else passwords.keep(self.state, url)
        keys = keys or identity.keys(str(self.repo))
        with connection.transaction(self.state, database) as db:
            row = stored_projects.register(db, keys, "shop", self.name)
        project = projects.Project(row["id"], "shop", database, row["login"], self.name, keys)
        projects.enrol(self.state, project, worktrees.at(str(self.repo)))
        return self

    def cli(self, *args, stdin=""):
        printed = io.StringIO()
        with (
            contextlib.chdir(self.repo),
            mock.patch.dict(os.environ, HOME=str(self.home)),
            mock.patch("sys.stdin", io.StringIO(stdin)),
            contextlib.redirect_stdout(printed),
            contextlib.redirect_stderr(printed),
        ):
            try:
                COMMAND.main([str(word) for word in args], standalone_mode=False)
            except ControlplaneError as error:
                error.printed = printed.getvalue()
                raise
        return printed.getvalue()

    def json(self, *args):
        return json.loads(self.cli(*args, "--json"))

    def refused(self, *args, **options):
        with pytest.raises(ControlplaneError) as caught:
            self.cli(*args, **options)
        return f"{caught.value.printed}{caught.value}"

    def sync(self):
        """One round of the worker's jobs."""
        jobs.flush(self.scope)
        jobs.refresh(self.scope)

    def connect(self, **options):
        """As with psql."""
        url = connection.url(self.state, self.scope.project.database)
        options = {"autocommit": True, "prepare_threshold": None, "row_factory": dict_row, **options}
        return psycopg.connect(url, passfile=str(self.state.passwords), **options)

    def sql(self, statement, parameters=None):
        with self.connect() as db:
            cursor = db.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else cursor.rowcount

    def column(self, statement, parameters=None):
        return [next(iter(row.values())) for row in self.sql(statement, parameters)]

    def found(self, query):
        return [hit["text"] for hit in self.json("search", query)]

    def agent(self):
        return Conversation(self, "claude", self.repo)

    def journal_text(self):
        with contextlib.closing(sqlite3.connect(self.state.path / "journal.db")) as db:
            return "\n".join(db.iterdump())

    def files_holding(self, text):
        files = (path for path in self.state.path.rglob("*") if path.is_file() and not path.is_symlink())
        return [path.name for path in files if text.lower().encode() in path.read_bytes().lower()]

    def database_text(self):
        """Every row that this login can read, in every table and view."""
        with self.connect() as db:
            rows = (db.execute(f"SELECT r::text FROM {name} AS r").fetchall() for name in relations(db))
            return "\n".join(row["r"] for each in rows for row in each)


@dataclass
class Conversation(Agent):
    id: str = field(default_factory=lambda: str(uuid.uuid4()))

    def send(self, event, stdin):
        home = self.user.state
        dispatcher = Dispatcher(home, in_worker=False)
        request = Request(
            "", str(home.path), "", "claude", event, False, uuid.uuid4().hex, {}, stdin.encode()
        )
        answer = dispatcher.answer(request)
        for work in answer.afterwards:
            work()
        dispatcher.journal.close()
        return Answer.to(event, answer.output.decode())

    def turn(self, request, answer="Done."):
        """Seen by the hooks, and written to the transcript."""
        turn = str(uuid.uuid4())
        self.fire("UserPromptSubmit", prompt=request, prompt_id=turn)
        self._write("user", request, promptId=turn)
        self.edit("src/util.py")
        self._write("assistant", [{"type": "text", "text": answer}])
        self.stop(answer)
        return self

    def _write(self, role, content, **more):
        line = {"type": role, "message": {"role": role, "content": content}, "uuid": str(uuid.uuid4())}
        line |= {
            "sessionId": self.id,
            "cwd": str(self.cwd),
            "timestamp": datetime.now(UTC).isoformat(),
            **more,
        }
        with self.transcript.open("a") as file:
            print(json.dumps(line), file=file)


def relations(db, kinds="rv"):
    found = db.execute(
        """SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = ANY (%s)
           AND has_table_privilege(oid, 'SELECT')""",
        (list(kinds),),
    )
    return [row["relname"] for row in found]


def join_url(printed):
    (line,) = (line for line in printed.splitlines() if "controlplane init" in line)
    return shlex.split(line)[-1]


def unique(name):
    """Logins are the whole server's, which the tests share."""
    return f"{name}_{uuid.uuid4().hex[:6]}"
