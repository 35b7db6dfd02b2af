"""Projects on a Postgres of the benchmark's own, reached in this process as an ordinary member."""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from controlplane.core import worktrees
from controlplane.core.home import Home
from controlplane.core.projects import Project
from controlplane.memory import embedding, search_models, service
from controlplane.store.journal.database import Journal
from controlplane.store.postgres import connection, projects, schema
from controlplane.store.scope import Scope
from tests.support import programs
from tests.support.postgres import Server

MEMBERS = ("member", "colleague")


class Stage:
    def __init__(self, server, folder):
        self.server, self.home = server, Home(folder / "home")
        self.home.create()
        self.journal = Journal(self.home)
        subprocess.run(["git", "init", "-q", folder / "repo"], check=True)
        self.worktree = worktrees.at(str(folder / "repo"))

    def database(self):
        name = self.server.new_database()
        schema.upgrade(self.home, self.server.url(name))
        return name

    def owner(self, database):
        """A transaction that no policy binds."""
        return connection.transaction(self.home, self.server.url(database))

    def project(self, database, name):
        """A new project, as seen by a login that row-level security binds."""
        with self.owner(database) as db:
            id = str(projects.register(db, [f"name:{name}"], name, "owner")["id"])
            for login in MEMBERS:
                db.execute("INSERT INTO members VALUES (%s, %s, %s, 'member')", (id, login, login))
        project = Project(id, name, self.server.url(database, MEMBERS[0]), MEMBERS[0], MEMBERS[0], [])
        return Scope(self.home, self.journal, project, self.worktree)


@contextmanager
def stage():
    server = Server(programs.folder())
    server.start("-c listen_addresses= -c wal_level=minimal -c max_wal_senders=0 -c max_wal_size=8GB")
    try:
        for login in MEMBERS:
            server.execute(f"CREATE ROLE {login} LOGIN")
        with tempfile.TemporaryDirectory(prefix="cp-bench-") as scratch:
            yield Stage(server, Path(scratch).resolve())
    finally:
        connection.close_all()
        server.remove()


def models(scope):
    """Without them, the figures would be wrong."""
    loaded = search_models.load(scope, embedding.DEFAULT_MODEL, download=True)
    if not (loaded and loaded.passages and loaded.reranker):
        raise SystemExit(f"The benchmark needs the models, but search is {service.search_state(scope)}.")
    return loaded
