"""Statements on `memories`."""

from __future__ import annotations

import json
from collections.abc import Mapping
from datetime import datetime

from controlplane.core import likeness
from controlplane.store.postgres.connection import Connection, Row

_CONFIDENCE = "memory_confidence(origin, confirmed_by IS NOT NULL, uses, used_at)"
_MARKS = "FROM memory_marks AS k WHERE (k.project_id, k.memory_id) = (m.project_id, m.id) AND k.mark"
_PINNED = f"EXISTS (SELECT {_MARKS} = 'pinned')"
_SELECT = f"""
    SELECT m.id::text, kind, text, origin, author, coalesce(writer.name, author) AS person, client,
        session_id AS session, task_id::text AS task, at, due, files, uses, private, merged,
        origin = 'person' OR confirmed_by IS NOT NULL AS confirmed,
        coalesce(confirmer.name, confirmed_by) AS confirmed_by,
        {_PINNED} AS pinned, (SELECT count(*) {_MARKS} = 'useless') AS useless,
        EXISTS (SELECT {_MARKS} = 'useless' AND k.author = session_user) AS muted,
        superseded_by::text, round({_CONFIDENCE}::numeric, 2)::float8 AS confidence
    FROM visible_memories AS m
    LEFT JOIN members AS writer ON (writer.project_id, writer.login) = (m.project_id, author)
    LEFT JOIN members AS confirmer ON (confirmer.project_id, confirmer.login) = (m.project_id, confirmed_by)
    WHERE m.project_id = %(project)s
"""
_INJECTABLE = """superseded_by IS NULL
    AND (author = session_user OR NOT private AND (origin <> 'extracted' OR confirmed_by IS NOT NULL))"""
_STANDING = {"extracted": 0, "agent": 1, "person": 2}


def add(db: Connection, project: str, row: Row) -> str | None:
    """Store a memory, merging it with a near-duplicate. Returns the id that holds it; None if forgotten."""
    db.execute("SELECT pg_advisory_xact_lock(hashtext('memories'), hashtext(%s))", (project,))
    known = db.execute(
        """SELECT id::text FROM visible_memories WHERE project_id = %(project)s AND id = %(id)s
        UNION ALL SELECT id::text FROM visible_memories
        WHERE project_id = %(project)s AND restated_as <> '{}' AND %(id)s = ANY (restated_as)
        UNION ALL SELECT NULL FROM forgotten_memories WHERE project_id = %(project)s AND id = %(id)s""",
        {"project": project, "id": row["id"]},
    ).fetchone()
    if known:
        return known["id"] and str(known["id"])
    twin = next((old for old in _similar(db, project, row) if _mergeable(row, old)), None)
    if twin and not _improves(row, twin):
        db.execute(
            "SELECT restate_memory(%s, %s, %s, %s)",
            (project, twin["id"], row["id"], json.dumps(row["files"])),
        )
        return str(twin["id"])
    if twin:
        kind = twin["kind"] if row["kind"] == "note" else row["kind"]
        row = {**row, "kind": kind, "due": row["due"] or twin["due"], "files": twin["files"] | row["files"]}
    insert(db, project, row)
    if twin:
        supersede(db, project, twin["id"], row["id"], same=True)
    return str(row["id"])


def insert(db: Connection, project: str, row: Row) -> None:
    db.execute(
        """INSERT INTO memories (project_id, id, kind, text, origin, private, client, session_id, task_id,
                                 files, due, at, used_at)
        VALUES (%(project)s, %(id)s, %(kind)s, %(text)s, %(origin)s, %(private)s, %(client)s, %(session)s,
            coalesce(%(task)s,
                (SELECT task_id FROM sessions WHERE project_id = %(project)s AND id = %(session)s)),
            %(files)s, %(due)s, least(to_timestamp(%(said_at)s), to_timestamp(%(at)s)),
            to_timestamp(%(at)s))""",
        {"said_at": None, **row, "project": project, "files": json.dumps(row["files"])},
    )


def _similar(db: Connection, project: str, row: Row) -> list[Row]:
    """Memories that may be near-duplicates, of those that this member's agents are given.

    One lacks few of the text's words, so it has all of some share of them, which the index finds at once.
    """
    return db.execute(
        f"""{_SELECT} AND {_INJECTABLE} AND m.id = ANY (ARRAY(
            SELECT memory_id FROM unnest(%(shares)s::text[]) AS share,
                search_holding(%(project)s, ARRAY(SELECT term FROM search_words(%(project)s, share)), 300)
            WHERE memory_id IS NOT NULL GROUP BY memory_id ORDER BY count(*) DESC, min(length) LIMIT 20
        )) ORDER BY confirmed DESC, at""",
        {"project": project, "shares": [row["text"], *likeness.shares(row["text"])]},
    ).fetchall()


def near(db: Connection, project: str, text: str) -> list[Row]:
    """Of the memories that this member's agents are given, those with most of the text's words."""
    return db.execute(
        f"""{_SELECT} AND {_INJECTABLE} AND m.id = ANY (ARRAY(
            SELECT memory_id FROM (SELECT term FROM search_words(%(project)s, %(text)s) LIMIT 12) AS words,
                search_holding(%(project)s, ARRAY[term], 300)
            WHERE memory_id IS NOT NULL GROUP BY memory_id ORDER BY count(*) DESC, min(length) LIMIT 20
        )) ORDER BY at""",
        {"project": project, "text": text[:200]},
    ).fetchall()


def _mergeable(new: Row, old: Row) -> bool:
    """A merge may not lose a due date."""
    keeps_due = new["due"] in (None, str(old["due"])) or _improves(new, old)
    return keeps_due and likeness.alike(old["text"], new["text"])


def _improves(new: Row, old: Row) -> bool:
    """A person's word replaces an agent's. Among equals, the one that says more stays."""
    standing = _STANDING[new["origin"]] - _STANDING["person" if old["confirmed"] else old["origin"]]
    if standing or new["private"] != old["private"]:
        return standing > 0 or (not standing and old["private"])
    return (
        len(likeness.gist(new["text"])) > len(likeness.gist(old["text"]))
        or new["kind"] not in ("note", old["kind"])
        or new["due"] not in (None, str(old["due"]))
    )


def by_ids(db: Connection, project: str, ids: list[str]) -> list[Row]:
    return db.execute(
        f"{_SELECT} AND m.id = ANY (%(ids)s::uuid[])", {"project": project, "ids": ids}
    ).fetchall()


def listed(
    db: Connection,
    project: str,
    *,
    kind: str | None,
    unconfirmed: bool,
    superseded: bool,
    pinned: bool,
    limit: int,
    before: tuple[datetime, str] | None = None,
) -> list[Row]:
    conditions = {
        "kind = %(kind)s": kind,
        "superseded_by IS NULL": not superseded,
        "origin <> 'person' AND confirmed_by IS NULL": unconfirmed,
        _PINNED: pinned,
        "(at, m.id) < (%(at)s, %(id)s::uuid)": before,
    }
    where = "".join(f" AND {condition}" for condition, wanted in conditions.items() if wanted)
    at, id = before or (None, None)
    return db.execute(
        f"{_SELECT} {where} ORDER BY at DESC, m.id DESC LIMIT %(limit)s",
        {"project": project, "kind": kind, "at": at, "id": id, "limit": limit},
    ).fetchall()


def count_unconfirmed(db: Connection, project: str, most: int) -> int:
    found = db.execute(
        """SELECT count(*) FROM (SELECT FROM visible_memories WHERE project_id = %s AND superseded_by IS NULL
            AND origin <> 'person' AND confirmed_by IS NULL ORDER BY at DESC LIMIT %s) AS some_of_them""",
        (project, most),
    )
    return int(found.fetchall()[0]["count"])


def unconfirmed(db: Connection, project: str, limit: int) -> list[Row]:
    """The caller's own, the oldest first. A follow-up waits to be done, and not to be confirmed."""
    return db.execute(
        f"""{_SELECT} AND author = session_user AND superseded_by IS NULL AND kind <> 'follow-up'
            AND confirmed_by IS NULL AND (origin <> 'person' OR private) ORDER BY at, m.id LIMIT %(limit)s""",
        {"project": project, "limit": limit},
    ).fetchall()


def pinned(db: Connection, project: str) -> list[Row]:
    return db.execute(
        f"""{_SELECT} AND {_INJECTABLE} AND m.id = ANY (ARRAY(
            SELECT memory_id FROM memory_marks WHERE project_id = %(project)s AND mark = 'pinned'))""",
        {"project": project},
    ).fetchall()


def mark(db: Connection, project: str, memory: str, mark: str) -> None:
    db.execute("INSERT INTO memory_marks VALUES (%s, %s, %s) ON CONFLICT DO NOTHING", (project, memory, mark))


def unmark(db: Connection, project: str, memory: str, mark: str) -> None:
    db.execute(
        """DELETE FROM memory_marks WHERE (project_id, memory_id, mark) = (%s, %s, %s)
            AND (mark = 'pinned' OR author = session_user)""",
        (project, memory, mark),
    )


def history(db: Connection, project: str, memory: str) -> list[Row]:
    """What a memory replaced, the latest first."""
    return db.execute(
        f"""WITH RECURSIVE line (id) AS (
            SELECT %(id)s::uuid
            UNION SELECT m.id FROM visible_memories AS m JOIN line ON superseded_by = line.id
            WHERE project_id = %(project)s
        ) {_SELECT} AND m.id IN (SELECT id FROM line) AND m.id <> %(id)s ORDER BY at DESC""",
        {"project": project, "id": memory},
    ).fetchall()


def injectable(db: Connection, project: str, limit: int, ids: list[str] | None = None) -> list[Row]:
    among = "" if ids is None else "AND m.id = ANY (%(ids)s::uuid[])"
    return db.execute(
        f"""{_SELECT} AND {_INJECTABLE} {among}
        ORDER BY pinned DESC, due NULLS LAST, confidence DESC, at DESC LIMIT %(limit)s""",
        {"project": project, "limit": limit, "ids": ids},
    ).fetchall()


def follow_ups(db: Connection, project: str, limit: int) -> list[Row]:
    return db.execute(
        f"{_SELECT} AND {_INJECTABLE} AND due IS NOT NULL ORDER BY due LIMIT %(limit)s",
        {"project": project, "limit": limit},
    ).fetchall()


def revision(db: Connection, project: str) -> Row:
    """The `snapshot` to give to `changed` next time, which is of use only while `basis` stays the same.

    That changes with the day, the settings, the members, and a restart or a restore of the database.
    """
    return db.execute(
        """SELECT pg_current_snapshot()::text AS snapshot, md5(concat_ws(' ',
            current_date, pg_postmaster_start_time(), pg_relation_filenode('memory_changes'),
            (SELECT settings FROM projects WHERE id = %(project)s),
            (SELECT string_agg(concat(login, name, removed_at), ' ' ORDER BY login) FROM members
             WHERE project_id = %(project)s)
        )) AS basis""",
        {"project": project},
    ).fetchall()[0]


def changed(db: Connection, project: str, snapshot: str, limit: int) -> list[str]:
    """Memories that were added, changed, embedded or deleted after the snapshot."""
    rows = db.execute(
        """SELECT id::text FROM memory_changes
        WHERE project_id = %(project)s AND changed_by >= pg_snapshot_xmin(%(snapshot)s::pg_snapshot)
            AND NOT pg_visible_in_snapshot(changed_by, %(snapshot)s::pg_snapshot)
            AND pg_visible_in_snapshot(changed_by, pg_current_snapshot())  -- not so after a restore
        LIMIT %(limit)s""",
        {"project": project, "snapshot": snapshot, "limit": limit},
    )
    return [row["id"] for row in rows]


def role(db: Connection, project: str) -> str | None:
    row = db.execute(
        "SELECT role FROM members WHERE project_id = %s AND login = session_user AND removed_at IS NULL",
        (project,),
    ).fetchone()
    return str(row["role"]) if row else None


def confirm(db: Connection, project: str, memory: str, fingerprints: Mapping[str, str]) -> None:
    db.execute("SELECT confirm_memory(%s, %s, %s)", (project, memory, json.dumps(fingerprints)))


def supersede(db: Connection, project: str, memory: str, successor: str, *, same: bool = False) -> bool:
    found = db.execute("SELECT supersede_memory(%s, %s, %s, %s) AS done", (project, memory, successor, same))
    return bool(found.fetchall()[0]["done"])


def forget(db: Connection, project: str, memory: str) -> None:
    """With the earlier wordings of the same thing, as far as the caller may delete them."""
    _delete(
        db,
        """id IN (
            WITH RECURSIVE line (id) AS (
                SELECT %(id)s::uuid
                UNION SELECT m.id FROM memories AS m JOIN line ON superseded_by = line.id
                WHERE project_id = %(project)s AND merged
            ) SELECT id FROM line
        )""",
        {"project": project, "id": memory},
    )


def prune(db: Connection, project: str, below: float) -> int:
    """What agents claimed or rules extracted, once confidence in it has gone. Follow-ups wait to be done."""
    return _delete(
        db,
        f"""origin <> 'person' AND confirmed_by IS NULL AND {_CONFIDENCE} < %(below)s
            AND (kind <> 'follow-up' OR superseded_by IS NOT NULL)
            AND NOT EXISTS (
                SELECT FROM memories AS old
                WHERE old.project_id = %(project)s AND old.superseded_by = memories.id
                    AND (old.origin = 'person' OR old.confirmed_by IS NOT NULL)
            )""",
        {"project": project, "below": below},
    )


def _delete(db: Connection, condition: str, parameters: Row) -> int:
    gone = db.execute(
        f"""WITH gone AS (
            DELETE FROM memories WHERE project_id = %(project)s AND {condition} RETURNING id, restated_as
        ), noted AS (
            INSERT INTO forgotten_memories SELECT %(project)s, unnest(restated_as || id) FROM gone
            ON CONFLICT DO NOTHING
        ) SELECT count(*) FROM gone""",
        parameters,
    )
    return int(gone.fetchall()[0]["count"])


def session_turns(db: Connection, project: str, session: str, limit: int) -> list[Row]:
    """The latest turns of one of the caller's own sessions, in order, to extract from."""
    rows = db.execute(
        """SELECT id::text, kind, left(text, CASE kind WHEN 'plan' THEN 48000 ELSE 6000 END) AS text,
            command, failed, files, agent, task_id::text AS task, date_part('epoch', at) AS at
        FROM events
        WHERE project_id = %s AND session_id = %s AND author = session_user AND (
            kind IN ('request', 'message', 'plan', 'answer') AND agent = ''
            OR kind = 'tool' AND (command <> '' OR files <> '{}')
        ) ORDER BY agent, position DESC, at DESC LIMIT %s""",
        (project, session, limit),
    ).fetchall()
    return rows[::-1]


def note_use(db: Connection, project: str, rows: list[Row]) -> None:
    for row in rows:
        db.execute("SELECT note_use(%s, %s::uuid[], to_timestamp(%s))", (project, row["ids"], row["at"]))


def add_all(db: Connection, project: str, rows: list[Row]) -> None:
    for row in rows:
        add(db, project, row)
