import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from controlplane.core import projects, resources
from controlplane.store.postgres import schema
from controlplane.store.scope import Scope
from tests.released import frozen, story


@pytest.fixture(params=frozen.FOLDERS, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def shop(tmp_path):
    return story.repository(tmp_path.resolve() / "shop")


@dataclass
class Left:
    """What a release left behind, put back as it was."""

    places: dict
    database: str
    repo: Path
    home: object

    def migrated(self):
        schema.upgrade(self.home, self.database)
        return self.scope()

    def scope(self):
        return Scope.of(self.home, str(self.repo))


@pytest.fixture
def left(release, home, user_home, shop, postgres, programs, monkeypatch):
    name = postgres.new_database()
    places = {
        "STUB": resources.hooks() / "stub.py",
        "PYTHON": sys.executable,
        "INTERPRETER": os.path.realpath(sys.executable),
        "DATABASE": postgres.url(name),
        "SOCKET": home.worker_socket,
        "HOME": user_home,
        "REPO": shop,
        "FOLDER": shop.parent,
        "MACHINE": os.uname().nodename,
    }
    frozen.restore_database(release, places, programs)
    frozen.restore_home(release, places, home)
    (project,) = json.loads((home.path / "projects.json").read_text())["projects"]
    (shop / ".git" / projects.MARKER).write_text(project["id"])
    (shop / "data/orders.csv").unlink()
    monkeypatch.chdir(shop)
    yield Left(places, postgres.url(name), shop, home)
    postgres.execute(f"DROP DATABASE {name} WITH (FORCE)")
