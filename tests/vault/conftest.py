import pytest

from controlplane.core.hooks import Moment
from controlplane.guard.policy import rules
from tests.vault.support import SACRED, Agent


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
