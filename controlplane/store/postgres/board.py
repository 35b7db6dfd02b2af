"""The dashboard's list of tasks. It reads only what every member sees, and a bounded number of rows."""

from __future__ import annotations

from dataclasses import dataclass

from controlplane.store.postgres.connection import Connection, Row

MAX_COUNTED = 1_000
MAX_SEARCHED = 5_000  # the latest tasks that the filters leave
RECENT = 200  # tasks whose branches are offered

_RECENT = "t.updated_at > now() - %(stale)s * interval '1 s'"
STATES = {
    "open": f"t.status = 'open' AND NOT t.slight AND {_RECENT}",
    "stale": f"t.status = 'open' AND NOT t.slight AND NOT {_RECENT}",
    "answered": "t.status = 'open' AND t.slight",
    "done": "t.status = 'done'",
    "merged": "t.status = 'merged'",
}
LISTED = "NOT (t.status = 'done' AND t.slight)"  # as is left by a request that only resumed another task
_TABS = {None: "true", False: STATES["open"], True: f"NOT ({STATES['open']})"}
_OURS = "t.project_id = %(project)s AND %(project)s IN (SELECT my_projects('reader'))"
_PERSON = "coalesce((SELECT name FROM members WHERE project_id = %(project)s AND login = t.holder), t.holder)"
_DESCRIBED = f"""
    SELECT t.id::text, t.title, t.holder, {_PERSON} AS person, t.client, t.machine, t.branch, t.files,
        t.next_step, t.rules, t.automation, t.session_id, t.created_at, t.updated_at,
        CASE {" ".join(f"WHEN {test} THEN '{name}'" for name, test in STATES.items())} END AS status,
        s.context_tokens AS tokens, s.context_window AS window, s.seen_at, s.ended_at,
        CASE WHEN s.ended_at IS NULL AND s.author = t.holder THEN turn_began(s.project_id, s.id) END AS began,
        (SELECT recipient FROM visible_task_handoffs h WHERE t.status = 'open' AND taken_at IS NULL
            AND (h.project_id, h.task_id, h.author) = (t.project_id, t.id, t.holder)) AS handed_to
    FROM ({{}}) t LEFT JOIN LATERAL (
        SELECT * FROM sessions WHERE (project_id, id, task_id) = (t.project_id, t.session_id, t.id) LIMIT 1
    ) s ON true
    ORDER BY t.updated_at DESC, t.id
"""
# In some databases `lower` knows only ASCII, so the other letters of the search are folded one by one.
_HAS_WORDS = f"""(
    SELECT bool_and(strpos(about, word) > 0 OR length(word) >= 4 AND starts_with(t.id::text, word))
    FROM unnest(%(words)s::text[]) AS word, lower(translate(
        concat_ws(' ', title, branch, next_step, array_to_string(files, ' '), {_PERSON}),
        %(capitals)s, %(small)s)) AS about)"""


@dataclass(frozen=True)
class Wanted:
    """An empty field leaves every task. `stale` is seconds without work, and `person` a login."""

    project: str
    stale: float
    text: str = ""
    person: str = ""
    state: str = ""
    branch: str = ""

    def filtered(self, earlier: bool | None) -> str:
        tests = [_OURS, LISTED, _TABS[earlier], STATES.get(self.state, "true")]
        tests += ["t.holder = %(person)s"] * bool(self.person) + ["t.branch = %(branch)s"] * bool(self.branch)
        return f"FROM tasks t WHERE {' AND '.join(tests)} ORDER BY t.updated_at DESC, t.id"

    def found(self, earlier: bool | None) -> str:
        if not self.text:
            return self.filtered(earlier)
        return f"""FROM (SELECT * {self.filtered(None)} LIMIT {MAX_SEARCHED}) t
            WHERE {_TABS[earlier]} AND {_HAS_WORDS} ORDER BY t.updated_at DESC, t.id"""

    @property
    def values(self) -> Row:
        text = self.text.lower()
        letters = "".join(each for each in set(text) if not each.isascii() and len(each.upper()) == 1)
        return vars(self) | {"words": text.split(), "capitals": letters.upper(), "small": letters}


def tasks(db: Connection, wanted: Wanted, earlier: bool | None, limit: int, offset: int) -> list[Row]:
    """The latest first. `began` is the start of a turn that has not ended."""
    page = f"SELECT * {wanted.found(earlier)} LIMIT %(limit)s OFFSET %(offset)s"
    return db.execute(_DESCRIBED.format(page), wanted.values | {"limit": limit, "offset": offset}).fetchall()


def task(db: Connection, project: str, task: str, stale: float) -> Row | None:
    one = f"SELECT * FROM tasks t WHERE {_OURS} AND t.id = %(task)s"
    return db.execute(_DESCRIBED.format(one), {"project": project, "task": task, "stale": stale}).fetchone()


def counts(db: Connection, wanted: Wanted) -> Row:
    """Each stops just past MAX_COUNTED. `unsearched` says that older tasks were not looked at."""
    in_progress, earlier = (
        f"(SELECT count(*) FROM (SELECT {wanted.found(tab)} LIMIT {MAX_COUNTED + 1}) found)"
        for tab in (False, True)
    )
    beyond = f"EXISTS (SELECT {wanted.filtered(None)} OFFSET {MAX_SEARCHED})" if wanted.text else "false"
    return db.execute(
        f"SELECT {in_progress} AS in_progress, {earlier} AS earlier, {beyond} AS unsearched", wanted.values
    ).fetchall()[0]


def branches(db: Connection, project: str) -> list[str]:
    rows = db.execute(
        f"SELECT branch FROM tasks t WHERE {_OURS} ORDER BY updated_at DESC LIMIT {RECENT}",
        {"project": project},
    )
    return sorted({row["branch"] for row in rows} - {""})


def closed(db: Connection, project: str, ids: list[str]) -> dict[str, float]:
    """When those of these tasks that are done or merged were closed."""
    rows = db.execute(
        f"""SELECT id::text, date_part('epoch', closed_at) AS at FROM tasks t
        WHERE {_OURS} AND id = ANY(%(ids)s::uuid[]) AND closed_at IS NOT NULL""",
        {"project": project, "ids": ids},
    )
    return {row["id"]: row["at"] for row in rows}
