"""Every test has a throw-away HOME and a cleared environment. Postgres, git and hooks are real."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from controlplane.core import identity, projects, worktrees
from controlplane.core.home import Home
from controlplane.guard.policy import announcing
from controlplane.store.journal.database import Journal
from controlplane.store.postgres import connection, schema
from controlplane.store.postgres import projects as stored_projects
from controlplane.store.scope import Scope
from tests.support import people
from tests.support import programs as test_programs
from tests.support.postgres import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

TIME_LIMITS = (
    "continuity.gitstate.SECONDS",
    "guard.verdict.searching.SECONDS",
    "memory.injection.DEADLINE_SECONDS",
    "vault.coverage.SWEEP_SECONDS",
    "vault.from_git.SECONDS",
    "vault.hooks.FIRST_SWEEP_SECONDS",
    "vault.hooks.LOOK_SECONDS",
    "vault.snapshots.hooks.COPYING",
    "vault.snapshots.hooks.FIRST_WAIT",
    "vault.snapshots.hooks.SHORT_WAIT",
)


@pytest.fixture(autouse=True)
def user_home(tmp_path_factory, monkeypatch):
    home = people.make_home(tmp_path_factory.mktemp("home").resolve())
    wanted = people.environment(home)
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in wanted.items():
        monkeypatch.setenv(name, value)
    yield home
    connection.close_all()


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """What a hook gets done in this process must not depend on how busy the machine is."""
    for name in TIME_LIMITS:
        monkeypatch.setattr(f"controlplane.{name}", 60)


@pytest.fixture(scope="session")
def programs():
    return test_programs.folder()


@pytest.fixture(scope="session")
def postgres(programs):
    server = Server(programs)
    server.start()
    yield server
    server.remove()


@pytest.fixture(scope="session")
def migrated_template(postgres, tmp_path_factory):
    name = postgres.new_database()
    schema.upgrade(Home(tmp_path_factory.mktemp("template")), postgres.url(name))
    connection.close_all()
    return name


@pytest.fixture
def database_url(postgres, migrated_template):
    """A migrated database of this test's own."""
    name = postgres.new_database(migrated_template)
    yield postgres.url(name)
    postgres.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def repo_template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fixture")
    script = Path(__file__).parent / "support/fixture.sh"
    subprocess.run(["bash", script, folder / "shop"], env=people.environment(folder), check=True)
    return folder / "shop"


@pytest.fixture
def repo(repo_template, tmp_path):
    """The repository that `support/fixture.sh` describes."""
    return Path(shutil.copytree(repo_template, tmp_path.resolve() / "shop", symlinks=True))


@pytest.fixture
def home(user_home, programs):
    made = Home(user_home / ".controlplane")
    made.create()
    made.shfmt.parent.mkdir()
    made.shfmt.symlink_to(programs / "shfmt")
    return made


@pytest.fixture
def scope(home, repo, database_url):
    """A registered project, for calling services in this process. No hooks, no worker."""
    keys = identity.keys(str(repo))
    with connection.transaction(home, database_url) as db:
        row = stored_projects.register(db, keys, "shop", "dev")
    project = projects.Project(str(row["id"]), "shop", database_url, row["login"], "dev", keys)
    checkout = projects.enrol(home, project, worktrees.at(str(repo)))
    announcing.take_news(home)
    journal = Journal(home)
    yield Scope(home, journal, checkout.project, checkout.worktree)
    journal.close()


@pytest.fixture
def new_user(programs):
    """Makes users who have not run `init`. Whatever they started is removed afterwards."""
    made = []

    def make(home, repo, **env):
        given = {"CONTROLPLANE_POSTGRES_BIN": str(programs), "CONTROLPLANE_SHFMT": str(programs / "shfmt")}
        made.append(people.User(home, repo, {**people.environment(home), **given, **env}))
        return made[-1]

    yield make
    for each in made:
        each.attempt("controlplane", "uninstall", "--purge", "--yes", cwd="/")


@pytest.fixture
def user(database_url, new_user, user_home, repo):
    """Somebody who ran `init` in the fixture repository, against the tests' Postgres, without the model."""
    return new_user(user_home, repo).init("--database-url", database_url)
