"""Snapshots are taken in threads of their own, so that a hook can stop waiting for one."""

from __future__ import annotations

import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait

from controlplane.core import faults
from controlplane.store.journal import recovery
from controlplane.store.journal.snapshots import Tree
from controlplane.store.scope import ProjectScope

_pool = ThreadPoolExecutor(4, "snapshots")
_latest: dict[tuple[object, str], Future[None]] = {}
_lock = threading.Lock()


def take(scope: ProjectScope, tree: Tree, seconds: float = 0) -> None:
    """Take the pending snapshot, and wait for it up to `seconds`."""
    key = scope.home, tree.root
    with _lock:
        future = _latest.get(key)
        if future is None or future.done():
            future = _latest[key] = _pool.submit(_work, scope, tree)
    if seconds > 0:
        wait([future], seconds)


def _work(scope: ProjectScope, tree: Tree) -> None:
    from controlplane.store.journal import snapshots as stored
    from controlplane.vault.snapshots import taking

    try:
        while True:
            taking.take_pending(scope, tree)
            with _lock:  # whoever asks from now on starts a thread anew
                if not (stored.find(scope.journal, tree.root) or tree._replace(wanted=0)).is_pending:
                    del _latest[scope.home, tree.root]
                    return
    except Exception as error:
        if not isinstance(error, recovery.JournalError):  # the hooks report a broken journal
            faults.record_crash(scope.home, "snapshot", "Taking a snapshot", error)
