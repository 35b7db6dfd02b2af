"""Saying that the rules and the instruction files have come apart. Nothing here changes a rule."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from typing import TYPE_CHECKING

from controlplane.core.hooks import Reply
from controlplane.core.text import counted, one_line
from controlplane.guard.adoption import files
from controlplane.guard.policy import rules
from controlplane.store.journal import cache
from controlplane.store.scope import Scope

if TYPE_CHECKING:
    from controlplane.guard.adoption.plan import Item, Plan

DECLINED = "adoption.declined"  # the changes that the person turned down here; there once `adopt` has run
_TOLD, _NEWS = "adoption.told", "adoption.news"
AT_ONCE = 60_000  # characters of instruction files that a session's start waits for


def declined(scope: Scope) -> list[str] | None:
    names: list[str] | None = cache.get(scope.journal, scope.project.id, DECLINED)
    return names


def decline(scope: Scope, items: Iterable[Item]) -> None:
    cache.put(scope.journal, scope.project.id, DECLINED, [item.name for item in items])
    cache.drop(scope.journal, scope.project.id, _NEWS)


def lines(scope: Scope) -> list[str]:
    """For `status`."""
    from controlplane.guard.adoption import plan, proposals

    made = plan.made(scope, files.found(scope.root), proposals.waiting(scope))
    return [*filter(None, [_difference(scope, made)]), *made.problems]


def on_start(scope: Scope) -> Reply:
    """Once for each difference, and only in a project that has adopted its files."""
    policy = rules.in_force(scope)
    adopts = any(rule.file for rule in policy.conduct) or any(
        ".md:" in rule.reason.lower() for rule in policy.paths
    )
    if not adopts and declined(scope) is None:
        return Reply()
    found = files.found(scope.root)
    digest = zlib.crc32(ascii((found, policy)).encode())
    told = cache.get(scope.journal, scope.project.id, _TOLD, [])
    if digest not in told:
        cache.put(scope.journal, scope.project.id, _TOLD, [*told[-19:], digest])
        if sum(len(file.text) for file in found) <= AT_ONCE:
            _compare(scope, found)
        else:  # no start waits long, so the next one tells
            scope.later(lambda: _compare(scope, found))
    if news := cache.get(scope.journal, scope.project.id, _NEWS):
        cache.drop(scope.journal, scope.project.id, _NEWS)
    return Reply(notice=f"controlplane: {news}" if news else "")


def _compare(scope: Scope, found: list[files.File]) -> None:
    from controlplane.guard.adoption import plan

    made = plan.made(scope, found)
    news = " ".join(filter(None, [_difference(scope, made), *made.problems[:1]]))
    cache.put(scope.journal, scope.project.id, _NEWS, news)


def _difference(scope: Scope, made: Plan) -> str:
    passed_over = declined(scope) or ()
    new, gone = ([item for item in items if item.name not in passed_over] for items in (made.new, made.gone))
    proposed = sum(not item.file for item in new)
    parts = [f"{counted(len(new) - proposed, 'rule')} not enforced yet"] * (len(new) > proposed)
    parts += [f"{counted(len(gone), 'rule')} still enforced and no longer there"] * bool(gone)
    names = one_line(", ".join(dict.fromkeys(item.file for item in (*new, *gone) if item.file)), 120)
    sentences = [f"The rules differ from {names}: {', '.join(parts)}."] * bool(parts)
    sentences += [f"An agent has proposed {counted(proposed, 'rule')}."] * bool(proposed)
    return " ".join([*sentences, "See `controlplane adopt`."]) if sentences else ""
