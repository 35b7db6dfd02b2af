import pytest

from controlplane.core.hooks import Moment
from controlplane.guard.policy import rules
from controlplane.vault import from_git, hooks
from tests.vault.support import SACRED, Agent


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """What a hook gets done must not depend on how busy the machine is."""
    for module, name in ((hooks, "LOOK_SECONDS"), (hooks, "FIRST_SWEEP_SECONDS"), (from_git, "SECONDS")):
        monkeypatch.setattr(module, name, 60)
    monkeypatch.setattr("controlplane.vault.coverage.SWEEP_SECONDS", 60)


@pytest.fixture
def protected(scope, monkeypatch):
    monkeypatch.chdir(scope.root)
    for pattern in SACRED:
        rules.protect(scope, pattern)
    return scope


@pytest.fixture
def agent(protected):
    made = Agent(protected)
    made.fire(Moment.START)
    return made
