"""What a project's agents did in a period, as far as the asker may see it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from controlplane.continuity.briefing import STALE_SECONDS
from controlplane.core import dates
from controlplane.core.errors import ControlplaneError
from controlplane.guard.policy import refreshing, rules
from controlplane.store.postgres import report as stored
from controlplane.store.postgres.connection import Row
from controlplane.store.scope import ProjectScope
from controlplane.worker import delivery

LISTED = 20  # of each kind of decision, and of the notes
DECISIONS = {
    "refused": "calls refused",
    "asked": "calls put to a person",
    "warned": "calls that drew a warning",
    "allowed": "exceptions that a person allowed",
    "overridden": "calls that ran with a person's leave",
    "paused": "pauses of the rules",
    "rewound": "rewinds",
    "redone": "rewinds taken back",
    "damaged": "sacred files damaged",
    "restored": "sacred files restored",
}


@dataclass(frozen=True)
class Tokens:
    """`added` is what sessions' contexts grew by, and `peak` the largest one. Neither is what is billed."""

    by_task: list[Row]  # task, title, client, added, peak
    by_client: list[Row]  # client, added, peak


@dataclass(frozen=True)
class Report:
    since: datetime
    tasks: list[Row]  # person, state, count: those that were worked on, as they stand now
    decisions: dict[str, int]
    latest_decisions: list[Row]  # kind, at, person, rule, detail, paths
    rules_fired: list[Row]  # rule, count, refused, overridden, last_at; the most first
    rules_never_fired: list[Row]  # rule, kind: the project's rules in force that did not fire in the period
    notes_used: int
    notes: list[Row]  # id, text, kind, uses_ever, used_at
    tokens: Tokens
    days: list[Row]  # day, tokens_added and each of DECISIONS; without the days that have none


def since(scope: ProjectScope, start: str | datetime) -> Report:
    begin = dates.since(start)
    if begin > datetime.now().astimezone():
        raise ControlplaneError(f"{begin:%Y-%m-%d %H:%M} is in the future. Give an earlier time, such as 7d.")
    delivery.deliver_all(scope)
    refreshing.refresh(scope)
    with scope.postgres() as db:
        found = stored.read(
            db, scope.project.id, begin, kinds=list(DECISIONS), stale=STALE_SECONDS, limit=LISTED
        )
    days = {
        day: {"day": day, "tokens_added": 0, **dict.fromkeys(DECISIONS, 0)}
        for day in sorted({row["day"] for row in found["days"] + found["tokens"]})
    }
    for row in found["days"]:
        days[row["day"]][row["kind"]] = row["count"]
    for row in found["tokens"]:
        days[row["day"]]["tokens_added"] += row["added"]
    fired = {row["rule"] for row in found["rules"]}
    return Report(
        since=begin,
        tasks=found["tasks"],
        decisions={kind: sum(day[kind] for day in days.values()) for kind in DECISIONS},
        latest_decisions=found["latest"],
        rules_fired=found["rules"],
        rules_never_fired=[
            {"rule": rule["pattern"], "kind": rule["kind"]}
            for rule in rules.listing(scope.home, scope)
            if rule["scope"] == "project" and rule["pattern"] not in fired
            if rule["state"] != "off" and rule["mode"] != "exception"
        ],
        notes_used=max([row.pop("total") for row in found["notes"]], default=0),
        notes=found["notes"],
        tokens=Tokens(
            _summed(found["tokens"], ("task", "title", "client")), _summed(found["tokens"], ("client",))
        ),
        days=list(days.values()),
    )


def _summed(rows: list[Row], by: Sequence[str]) -> list[Row]:
    sums: dict[tuple[object, ...], Row] = {}
    for row in rows:
        group = {name: row[name] for name in by}
        total = sums.setdefault(tuple(group.values()), {**group, "added": 0, "peak": 0})
        total["added"] += row["added"]
        total["peak"] = max(total["peak"], row["peak"])
    return sorted(sums.values(), key=lambda each: -each["added"])
