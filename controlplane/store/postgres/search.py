"""Statements on the search index. An entry is known by its number, `n`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

from pgvector import HalfVector
from pgvector.psycopg import register_vector

from controlplane.store.postgres.connection import Connection, Row

MAX_TERMS = 32
SATURATION = 1.2  # BM25's k1
LENGTH_EFFECT = 0.3  # BM25's b
SHORTLIST = 500  # vectors compared in full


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
_TEXT = """coalesce(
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


def _where(filters: Filters) -> str:
    """`IS TRUE` makes a subquery a hash lookup.

    As a join it would be a nested loop, and quadratic, for a project that the statistics do not know yet.
    """
    return "".join(f" AND ({_CONDITIONS[name]}) IS TRUE" for name, value in asdict(filters).items() if value)


def _only_filtered(filters: Filters) -> str:
    where = _where(filters)
    return (
        where and f"AND (n IN (SELECT n FROM search_entries WHERE project_id = %(project)s {where})) IS TRUE"
    )


def _with_vectors(db: Connection) -> Connection:
    """On first use rather than on connecting, since a database has the types only once it is migrated."""
    if db.adapters.types.get("halfvec") is None:
        register_vector(db)
    return db


def _numbers(entries: Iterable[int]) -> str:
    return f"{{{','.join(map(str, entries))}}}"


def prepare(db: Connection) -> None:
    """The policies inflate the planner's estimates, and compiling would take longer than the search."""
    db.execute("SET LOCAL jit = off")


def lexical(db: Connection, project: str, query: str, filters: Filters, limit: int) -> list[Row]:
    """The best entries by BM25: `n`, its `terms` with their `scores`, and the query's whole `weight`.

    The statistics are those of the entries that the caller may see, so scores give nothing else away.
    """
    return db.execute(
        f"""WITH wanted AS MATERIALIZED (
            SELECT term FROM search_words(%(project)s, %(query)s) LIMIT {MAX_TERMS}
        ), matches AS MATERIALIZED (
            SELECT * FROM search_matches(%(project)s, ARRAY(SELECT term FROM wanted))
        ), corpus AS MATERIALIZED (
            SELECT count(*)::float8 AS size, greatest(avg(length), 1)::float8 AS usual
            FROM visible_search_entries WHERE project_id = %(project)s
        ), weights AS MATERIALIZED (
            SELECT term, usual, ln(1 + (size - coalesce(held, 0) + 0.5) / (coalesce(held, 0) + 0.5)) AS weight
            FROM corpus, wanted
            LEFT JOIN (SELECT term, count(*)::float8 AS held FROM matches GROUP BY term) AS found USING (term)
        ), scored AS MATERIALIZED (
            SELECT n, term, weight * times * {SATURATION + 1}::float8 / (times + {SATURATION}::float8
                * ({1 - LENGTH_EFFECT}::float8 + {LENGTH_EFFECT}::float8 * length / usual)) AS score
            FROM matches JOIN weights USING (term)
        )
        SELECT n, array_agg(term) AS terms, array_agg(score) AS scores,
            (SELECT sum(weight) FROM weights) AS weight
        FROM scored WHERE n IN (
            SELECT n FROM scored WHERE true {_only_filtered(filters)}
            GROUP BY n ORDER BY sum(score) DESC, n DESC LIMIT %(limit)s
        ) GROUP BY n""",
        {"project": project, "query": query, "limit": limit, **asdict(filters)},
    ).fetchall()


def nearest(
    db: Connection, project: str, model: str, vector: Sequence[float], filters: Filters, limit: int
) -> dict[int, float]:
    """The cosines of the nearest entries. Vectors of any other model are never compared.

    A project's vectors lie scattered over the table, and their signs together in an index. So only those
    whose signs agree best with the query's are read.
    """
    rows = _with_vectors(db).execute(
        f"""SELECT n, vector <#> %(vector)s AS distance FROM embeddings
        WHERE project_id = %(project)s AND n = ANY (ARRAY(
            SELECT n FROM visible_embeddings
            WHERE project_id = %(project)s AND model = %(model)s AND length(signs) = %(size)s
                {_only_filtered(filters)}
            ORDER BY signs <~> binary_quantize(%(vector)s) LIMIT {SHORTLIST}
        )) ORDER BY distance LIMIT %(limit)s""",
        {"project": project, "model": model, "size": len(vector), "limit": limit}
        | {"vector": HalfVector(list(vector))}
        | asdict(filters),
    )
    return {row["n"]: -row["distance"] for row in rows}


def neighbours(db: Connection, project: str, entries: Iterable[int]) -> list[Row]:
    """For each turn of a dialogue, the one `before` it and the two `after`."""
    same = """FROM visible_search_entries
        WHERE project_id = %(project)s AND session_id = e.session_id AND agent = e.agent"""
    return db.execute(
        f"""SELECT n, (SELECT n {same} AND position < e.position ORDER BY position DESC LIMIT 1) AS before,
            ARRAY(SELECT n {same} AND position > e.position ORDER BY position LIMIT 2) AS after
        FROM unnest(%(entries)s::bigint[]) AS seed, LATERAL (
            SELECT * FROM search_entries WHERE project_id = %(project)s AND n = seed OFFSET 0
        ) AS e WHERE position IS NOT NULL""",
        {"project": project, "entries": _numbers(entries)},
    ).fetchall()


def candidates(
    db: Connection, project: str, entries: Iterable[int], filters: Filters, model: str
) -> list[Row]:
    """What ranking needs to know of the entries that pass the filters."""
    return db.execute(
        f"""SELECT n, kind, session_id AS session, length, date_part('epoch', at) AS at,
            memory_id IS NOT NULL AS is_memory, position IS NOT NULL AS is_dialogue,
            CASE WHEN checkpoint_id IS NOT NULL THEN task_id::text END AS checkpoint_of,
            CASE WHEN memory_id IS NOT NULL THEN (
                SELECT memory_confidence(origin, confirmed_by IS NOT NULL, uses, used_at) FROM memories
                WHERE project_id = e.project_id AND id = memory_id
            ) END AS confidence,
            (SELECT model = %(model)s FROM embeddings WHERE project_id = e.project_id AND n = e.n) AS embedded
        FROM unnest(%(entries)s::bigint[]) AS wanted, LATERAL (
            SELECT * FROM visible_search_entries WHERE project_id = %(project)s AND n = wanted OFFSET 0
        ) AS e WHERE true {_where(filters)}""",
        {"project": project, "entries": _numbers(entries), "model": model, **asdict(filters)},
    ).fetchall()


def hits(db: Connection, project: str, entries: Iterable[int]) -> dict[int, Row]:
    rows = db.execute(
        f"""SELECT n, coalesce(memory_id, checkpoint_id, event_id)::text AS id,
            CASE WHEN memory_id IS NOT NULL THEN 'memory' WHEN event_id IS NOT NULL THEN 'turn'
                ELSE 'checkpoint' END AS source,
            kind, {_TEXT} AS text,
            coalesce((SELECT name FROM members WHERE project_id = e.project_id AND login = author), author)
                AS person,
            coalesce(nullif(client, ''),
                (SELECT client FROM sessions WHERE project_id = e.project_id AND id = session_id),
                '') AS client,
            session_id AS session, task_id::text AS task, at, files
        FROM visible_search_entries AS e WHERE project_id = %s AND n = ANY (%s::bigint[])""",
        (project, _numbers(entries)),
    )
    return {row.pop("n"): row for row in rows}


def unembedded(db: Connection, project: str, login: str, model: str, limit: int, *, own: bool) -> list[Row]:
    """`n` and `text` of entries with no vector of this model: the team's, then with `own` the caller's."""
    waiting = "SELECT n FROM embeddings WHERE project_id = %(project)s AND private_to = audience"
    return db.execute(
        f"""SELECT n, left({_TEXT}, 4000) AS text FROM search_entries AS e
        WHERE project_id = %(project)s AND project_id IN (SELECT my_projects('member')) AND n = ANY (ARRAY(
            SELECT n FROM unnest(%(audiences)s::text[]) AS audience, LATERAL (
                ({waiting} AND model < %(model)s ORDER BY model DESC, n DESC LIMIT %(limit)s)
                UNION ALL ({waiting} AND model > %(model)s ORDER BY model DESC, n DESC LIMIT %(limit)s)
            ) AS found LIMIT %(limit)s
        ))""",
        {"project": project, "audiences": ["", login] if own else [""], "model": model, "limit": limit},
    ).fetchall()


def save_vectors(db: Connection, project: str, model: str, vectors: dict[int, list[float]]) -> None:
    """An entry whose text changed in the meantime has another number, so it gets no stale vector."""
    _with_vectors(db).cursor().executemany(
        "UPDATE embeddings SET model = %s, vector = %s WHERE project_id = %s AND n = %s",
        [(model, HalfVector(vectors[n]), project, n) for n in sorted(vectors)],
    )


def memory_vectors(db: Connection, project: str, model: str, memories: list[str]) -> dict[str, HalfVector]:
    """By memory."""
    rows = _with_vectors(db).execute(
        """SELECT id::text, vector
        FROM unnest(%(memories)s::uuid[]) AS id, LATERAL (
            SELECT model, vector FROM embeddings WHERE project_id = %(project)s
                AND n = (SELECT n FROM search_entries WHERE project_id = %(project)s AND memory_id = id)
            OFFSET 0
        ) AS found WHERE model = %(model)s AND vector IS NOT NULL""",
        {"project": project, "memories": memories, "model": model},
    )
    return {row["id"]: row["vector"] for row in rows}
