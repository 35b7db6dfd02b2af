"""What happened since a time. Each query starts from an index by time, so earlier history costs nothing."""

from __future__ import annotations

from datetime import date, datetime, time, timedelta

from controlplane.store.postgres.board import LISTED
from controlplane.store.postgres.connection import Connection, Row

_MINE = "{0}.project_id = %(project)s AND {0}.project_id IN (SELECT my_projects('reader'))"
_NAME = "coalesce((SELECT name FROM members WHERE project_id = %(project)s AND login = {0}), {0})"
_DAY = "%(first_day)s::date + width_bucket({0}, %(midnights)s::timestamptz[])"
# A rewind and an `undo` are both stored as `restored`.
_TRAIL = f"""
    SELECT at, author, session_id, rule, detail, code, paths, id,
        CASE WHEN kind <> 'restored' THEN kind WHEN starts_with(detail, 'rewind ') THEN 'rewound'
             WHEN starts_with(detail, 'redo ') THEN 'redone' ELSE kind END AS kind
    FROM guard_decisions g WHERE {_MINE.format("g")} AND at >= %(since)s"""

TASKS = f"""
    SELECT {_NAME.format("holder")} AS person, state, count(*) AS count FROM (
        SELECT holder, CASE WHEN status <> 'open' THEN status WHEN slight THEN 'answered'
            WHEN updated_at < now() - %(stale)s * interval '1 s' THEN 'stale' ELSE status END AS state
        FROM tasks t WHERE {_MINE.format("t")} AND updated_at >= %(since)s AND {LISTED}
    ) AS active GROUP BY holder, state ORDER BY 1, 2"""

# A call has a row for each rule that it breaks, and counts once.
DAYS = f"""
    SELECT day, kind, sum(times)::bigint AS count FROM (
        SELECT day, kind, max(times) AS times FROM (
            SELECT {_DAY.format("at")} AS day, kind, session_id, code, detail, count(*) AS times
            FROM ({_TRAIL}) AS trail WHERE kind = ANY (%(kinds)s) GROUP BY 1, 2, 3, 4, 5, rule
        ) AS by_rule GROUP BY day, kind, session_id, code, detail
    ) AS by_call GROUP BY day, kind ORDER BY day"""

LATEST = f"""
    SELECT kind, at, {_NAME.format("author")} AS person, rule, detail, paths FROM (
        SELECT *, row_number() OVER (PARTITION BY kind ORDER BY at DESC, id) AS place
        FROM ({_TRAIL}) AS trail WHERE kind = ANY (%(kinds)s)
    ) AS ranked WHERE place <= %(limit)s ORDER BY at DESC"""

RULES = f"""
    SELECT rule, count(*) AS count, count(*) FILTER (WHERE kind = 'refused') AS refused,
        count(*) FILTER (WHERE kind = 'overridden') AS overridden, max(at) AS last_at
    FROM ({_TRAIL}) AS trail
    WHERE rule <> '' AND kind IN ('refused', 'asked', 'warned', 'overridden', 'damaged')
    GROUP BY rule ORDER BY 2 DESC, 1"""

NOTES = """
    SELECT id::text, text, kind, used.times AS uses, used.last AS used_at, count(*) OVER () AS total FROM (
        SELECT memory_id, count(*) AS times, max(at) AS last FROM memory_uses
        WHERE project_id = %(project)s AND at >= %(since)s GROUP BY memory_id
    ) AS used JOIN visible_memories ON (project_id, id) = (%(project)s, memory_id)
    ORDER BY used.times DESC, used.last DESC LIMIT %(limit)s"""

TOKENS = f"""
    SELECT day, t.id::text AS task, coalesce(t.title, '') AS title, spent.client, input, cached, output FROM (
        SELECT {_DAY.format("at")} AS day, task_id, client,
            sum(input)::bigint AS input, sum(cached)::bigint AS cached, sum(output)::bigint AS output
        FROM token_usage u WHERE {_MINE.format("u")} AND at >= %(since)s GROUP BY 1, 2, 3
    ) AS spent LEFT JOIN tasks t ON (t.project_id, t.id) = (%(project)s, task_id)"""

QUERIES = {"tasks": TASKS, "days": DAYS, "latest": LATEST, "rules": RULES, "notes": NOTES, "tokens": TOKENS}


def read(
    db: Connection, project: str, since: datetime, *, kinds: list[str], stale: float, limit: int
) -> dict[str, list[Row]]:
    """The rows of each query. Days are those of this machine's zone, whose clocks may change."""
    first = since.astimezone().date()
    later = (first + timedelta(days=n + 1) for n in range((date.today() - first).days))
    midnights = [datetime.combine(day, time()).astimezone() for day in later]
    given = {"project": project, "since": since, "first_day": first, "midnights": midnights}
    given |= {"kinds": kinds, "stale": stale, "limit": limit}
    db.execute("SET LOCAL jit = off")
    return {name: db.execute(query, given).fetchall() for name, query in QUERIES.items()}
