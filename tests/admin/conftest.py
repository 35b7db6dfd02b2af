import pytest

from controlplane.vault.snapshots import hooks
from tests.support.desk_fixtures import colleague, desk

__all__ = ["colleague", "desk"]


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """What a hook gets done must not depend on how busy the machine is."""
    for name in ("FIRST_WAIT", "SHORT_WAIT"):
        monkeypatch.setattr(hooks, name, 60)
