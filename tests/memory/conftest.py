import uuid
from dataclasses import replace

import pytest

from controlplane.core.home import Home
from controlplane.memory import embedding, search_models, service
from controlplane.store.journal.database import Journal
from tests.support.memories import insert


@pytest.fixture
def scope(scope, monkeypatch):
    """Without the model."""
    scope.home.settings.write_text("embeddings = false\n")
    return scope


@pytest.fixture
def model(scope):
    """Switches the real model on for `scope`."""
    scope.home.settings.write_text("")
    loaded = search_models.load(scope, embedding.DEFAULT_MODEL, download=True)
    assert loaded and loaded.reranker, service.search_state(scope)
    return loaded.whole


@pytest.fixture
def colleague(scope, postgres, tmp_path):
    """Makes members with a login and a home of their own, whom row-level security binds."""
    journals = []

    def make(name, role="member"):
        login = f"{name}_{uuid.uuid4().hex[:8]}"
        postgres.execute(f"CREATE ROLE {login} LOGIN")
        insert(scope, "members", login=login, name=name, role=role)
        home = Home(tmp_path / name)
        home.create()
        home.settings.write_text(scope.home.settings.read_text())
        database = scope.project.database.replace("//postgres@", f"//{login}@")
        journals.append(Journal(home))
        project = replace(scope.project, database=database, member=login, person=name)
        return replace(scope, home=home, journal=journals[-1], project=project)

    yield make
    for journal in journals:
        journal.close()
