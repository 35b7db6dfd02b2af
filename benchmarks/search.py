"""Search, `remember` and idling at two sizes of a project, interleaved, under row-level security.

python -m benchmarks.search [--rows N] [--small N] [--notes SHARE] [--queries N] [--idle SECONDS]

Half of the rows are memories and the rest turns, a quarter of them a colleague's private ones. The product's
triggers index them. A row is two of 2,000 sentences from the docstrings of Python's standard library, and its
vector is the normalised sum of their real embeddings. A query is the start of a sentence that is in no row.
Recall@10 is that of pgvector's index against float32 dot products in numpy. Each size has its own server,
and then gets a real worker, which `benchmarks.idle` watches. Meanwhile the command `search` is timed against
`--version`, with a third worker.
"""

import argparse
import random
import re
import statistics
import sysconfig
import time
import uuid
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy

from benchmarks import database, idle
from benchmarks.stage import p50, team
from controlplane.memory import searching, service
from controlplane.store.postgres import search as index
from controlplane.store.postgres import vectors
from tests.support.people import eventually

SENTENCES = 2000
QUERY_WORDS = 8
SESSION_TURNS = 50
HITS = 10
COMMAND_NOTES = 60
COMMANDS = 15

STAGING = """
    SET LOCAL maintenance_work_mem = '1GB';
    CREATE TEMPORARY TABLE given (id uuid, author text, kind text, session text, position int, text text,
                                  first int, second int);
    CREATE TEMPORARY TABLE sentences (of_memory boolean, number int, model text, vector vector);
"""
MEMORIES = """INSERT INTO memories (project_id, id, author, kind, text, origin)
    SELECT %s, id, author, kind, text, 'person' FROM given WHERE kind = 'note'"""
TURNS = """INSERT INTO events (project_id, id, author, kind, text, session_id, position)
    SELECT %s, id, author, kind, text, session, position FROM given WHERE kind <> 'note'"""
EMBEDDING = """
    INSERT INTO passages
    SELECT project_id, n, 0, private_to, task_id, a.of_memory, a.model, l2_normalize(a.vector + b.vector)
    FROM search_entries JOIN given ON id = coalesce(memory_id, event_id)
    JOIN sentences AS a ON (a.of_memory, a.number) = (memory_id IS NOT NULL, first)
    JOIN sentences AS b ON (b.of_memory, b.number) = (memory_id IS NOT NULL, second) ORDER BY n
"""


@dataclass
class Size:
    rows: int
    stage: database.Stage
    database: str
    scope: object
    visible: dict  # for memories and for turns: each id that the member may see, with its two sentences
    figures: dict = field(default_factory=lambda: defaultdict(list))


def sentences(count):
    found = set()
    for path in Path(sysconfig.get_path("stdlib")).glob("*.py"):
        for docstring in re.findall(r'"""(.*?)"""', path.read_text(encoding="utf-8"), re.DOTALL):
            found.update(re.findall(r"\b[A-Z][a-z]* (?:[\w'(),-]+ ){7,30}\w+\.", " ".join(docstring.split())))
    return random.Random(0).sample(sorted(found), count)


def rows(count, notes, texts):
    chance = random.Random(count)
    for number in range(count):
        session, position = divmod(number, SESSION_TURNS)
        kind = "note" if chance.random() < notes else ("request", "message")[position % 2]
        pair = chance.sample(range(len(texts)), 2)
        text = " ".join(texts[each] for each in pair)
        yield (
            str(uuid.uuid4()),
            database.MEMBERS[session % 4 == 3],
            kind,
            f"s{session}",
            position,
            text,
            *pair,
        )


def filled(stage, count, notes, texts, embedded):
    """The vector index is built in one go, which gives the same kind of graph in a fraction of the time."""
    name = stage.database()
    size = Size(count, stage, name, stage.project(name, "project"), {True: {}, False: {}})
    with stage.owner(name) as db:
        db.answer_seconds = 3600
        db.execute(STAGING)
        with db.cursor().copy("COPY given FROM STDIN") as copy:
            for row in rows(count, notes, texts):
                copy.write_row(row)
                id, author, kind, *_, first, second = row
                if kind == "note" or author == database.MEMBERS[0]:
                    size.visible[kind == "note"][id] = first, second
        for statement in (MEMORIES, TURNS):
            db.execute(statement, (size.scope.project.id,))
        with db.cursor().copy("COPY sentences FROM STDIN") as copy:
            for of_memory, (model, matrix) in embedded.result().items():
                for number, vector in enumerate(matrix):
                    copy.write_row((of_memory, number, model.name, str(vector.tolist())))
        graphs = db.execute("SELECT * FROM pg_indexes WHERE indexname LIKE 'nearest%384'").fetchall()
        db.execute(f"ANALYZE; DROP INDEX {', '.join(each['indexname'] for each in graphs)}; {EMBEDDING}")
        db.execute("UPDATE embeddings SET passages_model = %s", (embedded.result()[False][0].name,))
        db.execute(";".join(each["indexdef"] for each in graphs))
    stage.server.execute("VACUUM ANALYZE", name)
    return size


def recall(size, of_memory, model, matrix, queries):
    scope, ids = size.scope, list(size.visible[of_memory])
    summed = matrix[list(size.visible[of_memory].values())].sum(axis=1)
    summed /= numpy.linalg.norm(summed, axis=1, keepdims=True)
    for query in queries:
        asked = model.embed(query) if of_memory else model.embed_query(query)
        exact = {ids[place] for place in numpy.argsort(-(summed @ numpy.array(asked, numpy.float32)))[:HITS]}
        with scope.postgres() as db:
            index.prepare(db)
            where = db, scope.project.id
            found = vectors.nearest(*where, model.name, asked, index.Filters(), HITS, memories=of_memory)
            hits = index.hits(*where, (row["n"] for row in found))
        yield len(exact.intersection(hit["id"] for hit in hits.values())) / HITS


WORK = {
    "search": lambda scope, text: searching.search(scope, " ".join(text.split()[:QUERY_WORDS])),
    "by words": lambda scope, text: searching.search(
        scope, " ".join(text.split()[:QUERY_WORDS]), by_meaning=False
    ),
    "remember": service.remember,
}


def measure(sizes, queries):
    for name, work in WORK.items():
        for number, query in enumerate(queries):
            for size in sizes if number % 2 else sizes[::-1]:
                start = time.perf_counter()
                work(size.scope, query)
                size.figures[name].append(time.perf_counter() - start)


def command(texts, queries):
    """Whole processes. Notes of five sentences give the reranker as much as it ever reads."""
    with team("") as (_, (user,)):
        user.query(
            """INSERT INTO memories (project_id, id, kind, text, origin)
            SELECT id, gen_random_uuid(), 'note', text, 'person' FROM projects, unnest(%s::text[]) AS text
            RETURNING 1""",
            [[" ".join(texts[5 * number : 5 * number + 5]) for number in range(COMMAND_NOTES)]],
        )
        eventually(lambda: not user.query("SELECT 1 FROM embeddings WHERE passages_model = ''"), seconds=300)
        eventually(lambda: "cross-encoder" in user.cli("status"), seconds=300)
        seconds = defaultdict(list)
        for query in queries[:COMMANDS]:
            for args in (["--version"], ["search", " ".join(query.split()[:QUERY_WORDS])]):
                start = time.perf_counter()
                user.cli(*args)
                seconds[args[0]].append(time.perf_counter() - start)
    version, search = map(p50, seconds.values())
    print(f"the command: {search * 1000:.0f} ms, {search / version:.2f} times `--version`")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--rows", type=int, default=200_000, help="in the larger project; 0 for the command alone"
    )
    parser.add_argument("--small", type=int, default=5000, help="in the smaller")
    parser.add_argument("--notes", type=float, default=0.5, help="the share of the rows that are memories")
    parser.add_argument("--queries", type=int, default=40)
    parser.add_argument("--idle", type=int, default=60, help="the seconds for which the workers are watched")
    given = parser.parse_args()
    if not (given.small >= 1000 and 0.1 <= given.notes <= 0.9 and 3 <= given.queries <= 500):
        parser.error("give at least 1,000 rows, a share from 0.1 to 0.9, and from 3 to 500 queries")
    texts = sentences(SENTENCES + given.queries)
    texts, queries = texts[:SENTENCES], texts[SENTENCES:]
    if not given.rows:
        command(texts, queries)
        return
    with ExitStack() as held:
        sizes = compare(held, (given.small, given.rows), given.notes, texts, queries)
        with idle.watched(sizes, given.idle):
            command(texts, queries)


def compare(held, counts, notes, texts, queries):
    """The sentences are embedded while the servers index the words."""
    stages = [held.enter_context(database.stage()) for _ in counts]
    models = database.models(stages[0].project(stages[0].database(), "models"))

    def embed():
        return {
            of_memory: (model, numpy.array([model.embed(text) for text in texts], numpy.float32))
            for of_memory, model in ((True, models.whole), (False, models.passages))
        }

    with ThreadPoolExecutor() as pool:
        embedded = pool.submit(embed)
        sizes = list(pool.map(lambda *each: filled(*each, notes, texts, embedded), stages, counts))
    report(sizes, embedded.result(), queries)
    return sizes


def report(sizes, embedded, queries):
    print(f"{'rows':<20}{''.join(f'{size.rows:10,}' for size in sizes)}{'ratio':>8}")
    for of_memory, label in ((True, "recall of memories"), (False, "recall of turns")):
        means = (statistics.mean(recall(size, of_memory, *embedded[of_memory], queries)) for size in sizes)
        print(f"{label:<20}{''.join(f'{mean:10.3f}' for mean in means)}", flush=True)
    measure(sizes, queries)
    for name in WORK:
        small, large = (p50(size.figures[name]) * 1000 for size in sizes)
        print(f"{f'{name}, ms':<20}{small:10.1f}{large:10.1f}{large / small:8.2f}", flush=True)


if __name__ == "__main__":
    main()
