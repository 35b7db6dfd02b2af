import pytest

from tests.vault.snapshots.support import Agent


@pytest.fixture
def agent(scope, monkeypatch):
    """In a project without rules."""
    monkeypatch.chdir(scope.root)
    return Agent(scope)
