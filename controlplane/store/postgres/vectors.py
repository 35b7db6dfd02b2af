"""Statements on vectors: those of passages, and one for each whole text. Two models' are never compared."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from pgvector import HalfVector
from pgvector.psycopg import register_vector

from controlplane.store.postgres.connection import Connection, Row
from controlplane.store.postgres.search import TEXT, Filters, only_filtered

SHORTLIST = 500  # whole texts compared in full
FEW = 5000  # passages; so many are compared one by one
# HNSW's ef_search. The vectors of a model for retrieval lie closer together, and need the wider search.
BREADTH_OF_MEMORIES, BREADTH = 400, 1000
INDEXED_SIZES = (384, 768, 1024)
MAX_CHARACTERS = 20_000  # of one text


def _with_vectors(db: Connection) -> Connection:
    """On first use rather than on connecting, since a database has the types only once it is migrated."""
    if db.adapters.types.get("halfvec") is None:
        register_vector(db)
    return db


def nearest(
    db: Connection,
    project: str,
    model: str,
    vector: Sequence[float],
    filters: Filters,
    limit: int,
    *,
    memories: bool,
) -> list[Row]:
    """`n`, `part` and `cosine` of the nearest passages, of the memories or of all else.

    The index holds all projects, and walks on until enough rows pass. Where it gives up, all are compared.
    """
    size = len(vector)
    ours = f"""FROM visible_passages AS found
        WHERE project_id = %(project)s AND {"" if memories else "NOT"} of_memory AND model = %(model)s"""
    given = {"project": project, "model": model, "vector": HalfVector(list(vector)), **asdict(filters)}

    def by(distance: str) -> list[Row]:
        return _with_vectors(db).execute(
            f"""SELECT n, part, -({distance}) AS cosine {ours} AND vector_dims(vector) = {size}
            {only_filtered(filters)} ORDER BY {distance} LIMIT {limit}""",
            given,
        ).fetchall()  # fmt: skip

    many = _with_vectors(db).execute(f"SELECT 1 {ours} OFFSET {FEW} LIMIT 1", given).fetchone()
    if many and size in INDEXED_SIZES:
        db.execute(f"SET LOCAL hnsw.ef_search = {BREADTH_OF_MEMORIES if memories else BREADTH}")
        db.execute("SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL enable_sort = off")
        found = by(f"vector::halfvec({size}) <#> %(vector)s")
        db.execute("SET LOCAL enable_sort TO DEFAULT")
        if len(found) == limit:
            return found
    return by("vector <#> %(vector)s")


def nearest_wholes(
    db: Connection, project: str, model: str, vector: Sequence[float], filters: Filters, limit: int
) -> dict[int, float]:
    """The cosines of the entries that are nearest as whole texts. This has no index but for their signs.

    The vectors lie scattered over the table, so only those whose signs agree best with the query's are read.
    """
    rows = _with_vectors(db).execute(
        f"""SELECT n, vector <#> %(vector)s AS distance FROM embeddings
        WHERE project_id = %(project)s AND n = ANY (ARRAY(
            SELECT n FROM visible_embeddings AS found
            WHERE project_id = %(project)s AND model = %(model)s AND length(signs) = %(size)s
                {only_filtered(filters)}
            ORDER BY signs <~> binary_quantize(%(vector)s) LIMIT {SHORTLIST}
        )) ORDER BY distance LIMIT %(limit)s""",
        {"project": project, "model": model, "size": len(vector), "limit": limit}
        | {"vector": HalfVector(list(vector))}
        | asdict(filters),
    )
    return {row["n"]: -row["distance"] for row in rows}


def waiting(
    db: Connection, project: str, audiences: Sequence[str], model: str, limit: int, *, passages: bool
) -> list[int]:
    """Entries without this model's passages, or without its vector of the whole. The latest come first."""
    column = "passages_model" if passages else "model"
    entries = "SELECT n FROM embeddings WHERE project_id = %(project)s AND private_to = audience"
    rows = db.execute(
        f"""SELECT n FROM unnest(%(audiences)s::text[]) AS audience, LATERAL (
            ({entries} AND {column} < %(model)s ORDER BY {column} DESC, n DESC LIMIT %(limit)s)
            UNION ALL ({entries} AND {column} > %(model)s ORDER BY {column} DESC, n DESC LIMIT %(limit)s)
        ) AS found LIMIT %(limit)s""",
        {"project": project, "audiences": list(audiences), "model": model, "limit": limit},
    )
    return [row["n"] for row in rows]


def waiting_memories(db: Connection, project: str, model: str, latest: int) -> list[int]:
    """Those of the latest memories that have no passages of this model."""
    rows = db.execute(
        """SELECT n FROM (
            SELECT n FROM visible_search_entries
            WHERE project_id = %(project)s AND event_id IS NULL AND checkpoint_id IS NULL
            ORDER BY n DESC LIMIT %(latest)s
        ) AS e WHERE (
            SELECT passages_model <> %(model)s FROM embeddings WHERE project_id = %(project)s AND n = e.n
        )""",
        {"project": project, "model": model, "latest": latest},
    )
    return [row["n"] for row in rows]


def texts(db: Connection, project: str, entries: Sequence[int]) -> list[Row]:
    """`n`, `kind`, `text` and `is_memory` of those entries that the caller may embed."""
    return db.execute(
        f"""SELECT n, kind, left({TEXT}, {MAX_CHARACTERS}) AS text, memory_id IS NOT NULL AS is_memory
        FROM search_entries AS e WHERE project_id = %s AND project_id IN (SELECT my_projects('member'))
            AND private_to IN ('', session_user) AND n = ANY (%s::bigint[]) ORDER BY n""",
        (project, list(entries)),
    ).fetchall()


def save_passages(
    db: Connection, project: str, wanted: str, made: Mapping[int, tuple[str, list[list[float]]]]
) -> None:
    """By entry, the model that made its vectors, and those. Then none of them waits for `wanted`."""
    _with_vectors(db).cursor().executemany(
        "SELECT save_passages(%s, %s, %s, %s, %s::halfvec[])",
        [(project, n, wanted, made[n][0], [HalfVector(each) for each in made[n][1]]) for n in sorted(made)],
    )


def save_wholes(db: Connection, project: str, model: str, vectors: dict[int, list[float]]) -> None:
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
