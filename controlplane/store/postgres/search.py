"""Statements on the search index. An entry is known by its number, `n`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

from controlplane.store.postgres.connection import Connection, Row

MAX_TERMS = 32
SAMPLE = 1000  # the latest entries, from which the size of a larger project is estimated


@dataclass(frozen=True)
class Filters:
    kind: str | None = None  # an entry's own, or `memory` or `turn` for all of that source
    person: str | None = None
    client: str | None = None
    file: str | None = None  # a file or a folder, or the end of a path
    since: datetime | None = None
    until: datetime | None = None


_CONDITIONS = {
    "kind": """(kind = %(kind)s OR %(kind)s = 'memory' AND memory_id IS NOT NULL
        OR %(kind)s = 'turn' AND event_id IS NOT NULL)""",
    "person": """author IN (SELECT login FROM members
        WHERE project_id = %(project)s AND lower(%(person)s) IN (lower(name), lower(login)))""",
    "client": """(client = %(client)s
        OR session_id IN (SELECT id FROM sessions WHERE project_id = %(project)s AND client = %(client)s))""",
    "file": """EXISTS (SELECT FROM unnest(files) AS path
        WHERE strpos('/' || path || '/', '/' || %(file)s || '/') > 0)""",
    "since": "at >= %(since)s",
    "until": "at < %(until)s",
}

# An entry's text is read from its source, under the source's own policy.
TEXT = """coalesce(
    (SELECT text FROM memories WHERE project_id = e.project_id AND id = e.memory_id),
    (SELECT concat_ws(E'\\n', nullif(command, ''), nullif(text, ''),
                      CASE WHEN text = '' THEN tool || ' ' || array_to_string(files, ' ') END)
     FROM events WHERE project_id = e.project_id AND id = e.event_id),
    (SELECT search_strings(state) FROM checkpoint_details
     WHERE project_id = e.project_id AND checkpoint_id = e.checkpoint_id AND e.private_to <> ''),
    (SELECT search_strings(state) FROM task_checkpoints
     WHERE project_id = e.project_id AND id = e.checkpoint_id),
    ''
)"""


def where(filters: Filters) -> str:
    """`IS TRUE` makes a subquery a hash lookup.

    As a join it would be a nested loop, and quadratic, for a project that the statistics do not know yet.
    """
    return "".join(f" AND ({_CONDITIONS[name]}) IS TRUE" for name, value in asdict(filters).items() if value)


def only_filtered(filters: Filters) -> str:
    """A condition on the `n` of a row called `found`."""
    entry = "SELECT true FROM search_entries WHERE project_id = %(project)s AND n = found.n"
    return where(filters) and f"AND ({entry} {where(filters)})"


def _numbers(entries: Iterable[int]) -> str:
    return f"{{{','.join(map(str, entries))}}}"


def prepare(db: Connection) -> None:
    """The policies inflate the planner's estimates, and compiling would take longer than the search."""
    db.execute("SET LOCAL jit = off")


def terms(db: Connection, project: str, query: str) -> list[int]:
    rows = db.execute(f"SELECT term FROM search_words(%s, %s) LIMIT {MAX_TERMS}", (project, query))
    return [row["term"] for row in rows]


def corpus(db: Connection, project: str) -> Row:
    """Of the entries that the caller may see: their `size`, `usual` length, and `first` and `last` number."""
    visible = "FROM visible_search_entries WHERE project_id = %(project)s"
    return db.execute(
        f"""SELECT (count(*) * (max(n) - min(first) + 1) / (max(n) - min(n) + 1))::float8 AS size,
            greatest(avg(length), 1)::float8 AS usual, min(first) AS first, max(n) AS last
        FROM (SELECT n, length {visible} ORDER BY n DESC LIMIT {SAMPLE}) AS latest,
            (SELECT n AS first {visible} ORDER BY n LIMIT 1) AS earliest""",
        {"project": project},
    ).fetchall()[0]


def holding(
    db: Connection, project: str, groups: Sequence[Sequence[int]], filters: Filters, most: int
) -> list[list[tuple[int, int, int]]]:
    """For each group of terms, up to `most` entries with all: `n`, the first term's count, the length."""
    rows = db.execute(
        f"""SELECT entries, times, lengths
        FROM unnest(%(groups)s::text[]) WITH ORDINALITY AS groups (terms, place), LATERAL (
            SELECT array_agg(n) AS entries, array_agg(times) AS times, array_agg(length) AS lengths FROM (
                SELECT * FROM search_holding(%(project)s, terms::bigint[], %(read)s) AS found
                WHERE true {only_filtered(filters)} LIMIT %(most)s
            ) AS kept
        ) AS lists ORDER BY place""",
        {"project": project, "groups": [_numbers(each) for each in groups], "most": most}
        | {"read": None if where(filters) else most, **asdict(filters)},
        binary=True,
    )
    return [list(zip(*row.values(), strict=True)) if row["entries"] else [] for row in rows]


def counts(db: Connection, project: str, entries: Iterable[int], wanted: Sequence[int]) -> list[Row]:
    """Each entry's `n` and `length`, and the `times` that it has each of these terms, or None."""
    return db.execute(
        """SELECT n, length, ARRAY(
            SELECT counts[array_position(terms, term)] FROM unnest(%(wanted)s::bigint[]) AS term
        ) AS times FROM unnest(%(entries)s::bigint[]) AS entry, LATERAL (
            SELECT * FROM visible_search_entries WHERE project_id = %(project)s AND n = entry OFFSET 0
        ) AS e""",
        {"project": project, "entries": _numbers(entries), "wanted": _numbers(wanted)},
    ).fetchall()


def neighbours(db: Connection, project: str, entries: Iterable[int]) -> list[Row]:
    """For each turn of a dialogue, the one `before` it, the two `after`, and a request's final `reply`."""
    same = """FROM visible_search_entries
        WHERE project_id = %(project)s AND session_id = e.session_id AND agent = e.agent"""
    return db.execute(
        f"""SELECT n, (SELECT n {same} AND position < e.position ORDER BY position DESC LIMIT 1) AS before,
            ARRAY(SELECT n {same} AND position > e.position ORDER BY position LIMIT 2) AS after,
            CASE WHEN kind = 'request' THEN (
                SELECT n {same} AND position > e.position AND position < coalesce(
                    (SELECT position {same} AND position > e.position AND kind = 'request'
                     ORDER BY position LIMIT 1), ~(1::bigint << 63)
                ) ORDER BY position DESC LIMIT 1
            ) END AS reply
        FROM unnest(%(entries)s::bigint[]) AS seed, LATERAL (
            SELECT * FROM search_entries WHERE project_id = %(project)s AND n = seed OFFSET 0
        ) AS e WHERE position IS NOT NULL""",
        {"project": project, "entries": _numbers(entries)},
    ).fetchall()


def candidates(db: Connection, project: str, entries: Iterable[int], filters: Filters) -> list[Row]:
    """What ranking needs to know of the entries that pass the filters. `models` have embedded one."""
    return db.execute(
        f"""SELECT n, kind, session_id AS session, length, date_part('epoch', at) AS at,
            memory_id IS NOT NULL AS is_memory, position IS NOT NULL AS is_dialogue,
            CASE WHEN checkpoint_id IS NOT NULL THEN task_id::text END AS "group",
            CASE WHEN memory_id IS NOT NULL THEN (
                SELECT memory_confidence(origin, confirmed_by IS NOT NULL, uses, used_at) FROM memories
                WHERE project_id = e.project_id AND id = memory_id
            ) END AS confidence,
            (SELECT ARRAY[model, passages_model] FROM embeddings
             WHERE project_id = e.project_id AND n = e.n) AS models
        FROM unnest(%(entries)s::bigint[]) AS wanted, LATERAL (
            SELECT * FROM visible_search_entries WHERE project_id = %(project)s AND n = wanted OFFSET 0
        ) AS e WHERE true {where(filters)}""",
        {"project": project, "entries": _numbers(entries), **asdict(filters)},
    ).fetchall()


def hits(db: Connection, project: str, entries: Iterable[int]) -> dict[int, Row]:
    rows = db.execute(
        f"""SELECT n, coalesce(memory_id, checkpoint_id, event_id)::text AS id,
            CASE WHEN memory_id IS NOT NULL THEN 'memory' WHEN event_id IS NOT NULL THEN 'turn'
                ELSE 'checkpoint' END AS source,
            kind, {TEXT} AS text,
            coalesce((SELECT name FROM members WHERE project_id = e.project_id AND login = author), author)
                AS person,
            coalesce(nullif(client, ''),
                (SELECT client FROM sessions WHERE project_id = e.project_id AND id = session_id),
                '') AS client,
            session_id AS session, task_id::text AS task, at, files,
            CASE WHEN checkpoint_id IS NOT NULL THEN (
                SELECT state ->> 'title' FROM task_checkpoints
                WHERE project_id = e.project_id AND id = checkpoint_id
            ) END AS title
        FROM visible_search_entries AS e WHERE project_id = %s AND n = ANY (%s::bigint[])""",
        (project, _numbers(entries)),
    )
    return {row.pop("n"): row for row in rows}
