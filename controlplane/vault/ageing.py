"""How old a thing is, by a clock that may jump."""

from __future__ import annotations

import time

from controlplane.store.journal import cache
from controlplane.store.journal.database import Journal

DAY = 86400
MAX_DAYS = 3660


def cutoff(journal: Journal, days: float) -> float:
    """What is from before this moment is that old. Only days of use count, so a jump counts as one."""
    now, seen = time.time(), cache.get(journal, "", "vault_days_seen", [])
    if not seen or abs(now - seen[-1]) >= DAY:
        seen = [*seen[-MAX_DAYS:], int(now)]
        cache.put(journal, "", "vault_days_seen", seen)
    if days < 1:
        return now - days * DAY
    return min([now - days * DAY, *seen[-int(days) - 1 :]]) if len(seen) > days else 0.0
