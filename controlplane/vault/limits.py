"""The vault's settings, in a form that a hook can afford to read."""

from __future__ import annotations

from typing import NamedTuple

from controlplane.core.errors import ControlplaneError
from controlplane.core.files import stamp
from controlplane.store.journal import cache
from controlplane.store.scope import ProjectScope

MEGABYTE = 1_000_000
KEY = "vault_and_snapshot_limits"


class Limits(NamedTuple):
    file_bytes: float
    total_bytes: float
    days: float
    no_access: bool
    snapshot_file_bytes: float
    snapshot_ignored_bytes: float
    snapshot_copy_bytes: float
    snapshot_total_bytes: float
    snapshot_days: float


def cached(scope: ProjectScope) -> Limits:
    kept = cache.get(scope.journal, "", KEY)
    return Limits(*kept[1:]) if kept and kept[0] == str(stamp(scope.home.settings)) else load(scope)


def load(scope: ProjectScope) -> Limits:
    from controlplane.core.settings import Settings

    version = str(stamp(scope.home.settings))
    try:
        settings = scope.settings()
    except ControlplaneError:  # the worker and `doctor` report a broken file
        if kept := cache.get(scope.journal, "", KEY):
            return Limits(*kept[1:])
        settings = Settings.model_construct()
    limits = Limits(
        settings.vault_file_mb * MEGABYTE,
        settings.vault_total_mb * MEGABYTE,
        settings.vault_days,
        settings.vault_no_access,
        settings.snapshot_file_mb * MEGABYTE,
        settings.snapshot_ignored_mb * MEGABYTE,
        settings.snapshot_copy_mb * MEGABYTE,
        settings.snapshot_total_mb * MEGABYTE,
        settings.snapshot_days,
    )
    cache.put(scope.journal, "", KEY, [version, *limits])
    return limits
