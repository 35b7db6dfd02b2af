import pytest

from controlplane.vault.snapshots import hooks
from tests.vault.snapshots.support import Agent


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """What a hook gets done must not depend on how busy the machine is."""
    for name in ("FIRST_WAIT", "SHORT_WAIT", "COPYING"):
        monkeypatch.setattr(hooks, name, 60)


@pytest.fixture
def agent(scope, monkeypatch):
    """In a project without rules."""
    monkeypatch.chdir(scope.root)
    return Agent(scope)
