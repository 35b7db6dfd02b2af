"""A project's members, and what their machines report."""

from __future__ import annotations

from controlplane.store.postgres.connection import Connection, Row


def add(
    db: Connection,
    project: str,
    login: str,
    name: str | None,
    role: str | None,
    password: str,
    existing: bool,
) -> bool:
    """True if the login is new, and so has this password. What is None stays as it was."""
    row = db.execute(
        "SELECT add_member(%s, %s, %s, %s, %s, %s) AS made",
        (project, login, name, role, password, existing),
    ).fetchall()[0]
    return bool(row["made"])


def renew_password(db: Connection, project: str, login: str, password: str) -> None:
    db.execute("SELECT renew_password(%s, %s, %s)", (project, login, password))


def verifier(db: Connection, login: str, password: str) -> str:
    """The hash of a password, which the server takes in its place."""
    return db.pgconn.encrypt_password(password.encode(), login.encode(), b"scram-sha-256").decode()


def remove(db: Connection, project: str, login: str) -> int:
    """Returns how many open tasks were freed."""
    return int(db.execute("SELECT remove_member(%s, %s) AS freed", (project, login)).fetchall()[0]["freed"])


def disconnect(db: Connection, project: str, login: str) -> None:
    db.execute("SELECT disconnect_member(%s, %s)", (project, login))


def is_encrypted(db: Connection) -> bool:
    return db.pgconn.ssl_in_use


def current(db: Connection, project: str) -> list[Row]:
    return db.execute(
        """
        SELECT login, name, role, added_at FROM members
        WHERE project_id = %s AND removed_at IS NULL ORDER BY role, lower(name), login
        """,
        (project,),
    ).fetchall()


def everybody(db: Connection, project: str) -> list[Row]:
    """Removed members too."""
    return db.execute(
        "SELECT login, name FROM members WHERE project_id = %s ORDER BY lower(name)", (project,)
    ).fetchall()


def machines(db: Connection, project: str) -> list[Row]:
    """Ages are in seconds, by the server's clock."""
    return db.execute(
        """
        SELECT author AS login, host, version, backlog,
               extract(epoch FROM now() - seen_at)::int AS report_age,
               extract(epoch FROM now() - last_hook_at)::int AS last_hook_age,
               extract(epoch FROM now() - policy_checked_at)::int AS policy_age,
               extract(epoch FROM set_aside_until - now())::int AS set_aside_for, gaps,
               -- Version 0.1.0 says only when it last fetched the rules, to the minute.
               CASE WHEN gaps IS NULL THEN policy_checked_at + interval '2 minutes' < latest.at
                    ELSE policy_revision IS DISTINCT FROM latest.id END IS TRUE AS old_policy
        FROM machines LEFT JOIN (
            SELECT id, at FROM policy_revisions WHERE project_id = %(project)s ORDER BY n DESC LIMIT 1
        ) AS latest ON true
        WHERE project_id = %(project)s ORDER BY seen_at DESC
        """,
        {"project": project},
    ).fetchall()


def report(db: Connection, project: str, machine: Row) -> None:
    """The machine sends ages, not times, so that its clock does not matter."""
    db.execute(
        """
        INSERT INTO machines (project_id, id, host, version, backlog, last_hook_at, policy_checked_at,
                              policy_revision, set_aside_until, gaps)
        SELECT %(project)s, %(id)s, %(host)s, %(version)s, %(backlog)s,
            now() - make_interval(secs => %(last_hook_age)s), now() - make_interval(secs => %(policy_age)s),
            %(policy_revision)s, now() + make_interval(secs => %(set_aside_for)s), %(gaps)s
        WHERE %(project)s IN (SELECT my_projects('reader'))
        ON CONFLICT (project_id, author, id) DO UPDATE SET
            host = excluded.host, version = excluded.version, backlog = excluded.backlog, seen_at = now(),
            last_hook_at = excluded.last_hook_at, policy_checked_at = excluded.policy_checked_at,
            policy_revision = excluded.policy_revision, set_aside_until = excluded.set_aside_until,
            gaps = excluded.gaps
        """,
        {**machine, "project": project},
    )
