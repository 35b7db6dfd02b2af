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
TOKENS = (
    "input",
    "cached",
    "output",
)  # `cached` is the input that was read from the cache, and not in `input`
DECISIONS = {
    "refused": "calls refused",
    "asked": "calls put to a person",
    "warned": "calls that drew a warning",
    "allowed": "exceptions that a person allowed",
    "overridden": "calls that ran with a person's leave",
    "paused": "pauses of the rules",
    "rewound": "rewinds",
    "redone": "rewinds taken back",
    "damaged": "times that sacred files were damaged",
    "restored": "times that sacred files were restored",
}


@dataclass(frozen=True)
class Tokens:
    """As the clients' transcripts report them, subagents included. The most come first."""

    by_task: list[Row]  # task, title, client, each of TOKENS, and their total
    by_client: list[Row]  # client, each of TOKENS, and their total


@dataclass(frozen=True)
class Report:
    since: datetime
    tasks: list[Row]  # person, state, count: those that were worked on, as they stand now
    decisions: dict[str, int]
    latest_decisions: list[Row]  # kind, at, person, rule, detail, paths
    rules_fired: list[Row]  # rule, count, refused, overridden, last_at; the most first
    rules_never_fired: list[Row]  # rule, kind: the project's rules in force that did not fire in the period
    notes_used: int
    notes: list[Row]  # id, text, kind, uses in the period, used_at
    tokens: Tokens
    days: list[Row]  # day, tokens and each of DECISIONS; without the days that have none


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
        day: {"day": day, "tokens": 0, **dict.fromkeys(DECISIONS, 0)}
        for day in sorted({row["day"] for row in found["days"] + found["tokens"]})
    }
    for row in found["days"]:
        days[row["day"]][row["kind"]] = row["count"]
    for row in found["tokens"]:
        days[row["day"]]["tokens"] += sum(row[name] for name in TOKENS)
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
        summed = sums.setdefault(tuple(group.values()), group | dict.fromkeys((*TOKENS, "total"), 0))
        for name in TOKENS:
            summed[name] += row[name]
            summed["total"] += row[name]
    return sorted(sums.values(), key=lambda each: -each["total"])
