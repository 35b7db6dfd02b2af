"""Adding exported rows to a project, as far as the person who does it may write them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from controlplane.core.errors import ControlplaneError, RejectedError
from controlplane.core.purges import covers, scrubbed
from controlplane.core.text import one_line
from controlplane.store.postgres import members, projects, purges, rules, transfer
from controlplane.store.postgres.connection import Connection, Row

BATCH = 200
_LOGINS = ("author", "holder", "confirmed_by", "login", "recipient")


class Origin(NamedTuple):
    login: str  # of whoever exported
    embedded: bool  # that login then means nothing anywhere else
    settings: dict[str, Any]


class Line(NamedTuple):
    place: str  # for an error
    table: str
    row: Row


@dataclass
class Outcome:
    added: Counter[str] = field(default_factory=Counter)  # by table
    left_out: Counter[str] = field(default_factory=Counter)  # by reason


OTHERS = "are other people's, which only the database's owner can load"
ADMINS = "are rules, which only an admin can load"
SWITCHES = "switch built-in rules or loosen others, which the team has settled"
ORPHANS = "belong to a task or session that is not here"
PURGED = "belong to a purged session"


def load(db: Connection, project: str, origin: Origin, lines: Iterable[Line]) -> Outcome:
    """Rows that are there already stay as they are. The caller's transaction makes it all or nothing."""
    projects.require(db, project, "member", "load data")
    loader = _Loader(db, project, origin)
    for line in lines:
        loader.take(line)
    return loader.finish()


class _Loader:
    def __init__(self, db: Connection, project: str, origin: Origin) -> None:
        self.db, self.project, self.origin = db, project, origin
        membership = projects.membership(db, project)
        self.me, self.settings = membership["login"], membership["settings"]
        self.is_admin, self.is_owner = rules.begin_change(db, project), transfer.owns_schema(db)
        colleagues = {each["login"] for each in members.current(db, project)} - {self.me}
        self.alone = not colleagues
        self.as_me = origin.login if origin.embedded or origin.login not in colleagues else self.me
        self.columns = transfer.columns(db)
        self.first_position = transfer.next_rule_position(db, project)
        self.purges = purges.held(db, project)
        self.batch: list[Line] = []
        self.outcome = Outcome()

    def take(self, line: Line) -> None:
        place, table, row = line
        if table not in self.columns:
            raise ControlplaneError(f"{place}: there is no table `{one_line(table, 40)}`.")
        if unknown := row.keys() - self.columns[table]:
            raise ControlplaneError(f"{place}: {table} has no column `{one_line(min(unknown), 40)}`.")
        row = {
            name: self.me if name in _LOGINS and each == self.as_me else each for name, each in row.items()
        }
        if table == "members" and not self.is_owner:
            return
        if why := self._obstacle(table, row):
            self.outcome.left_out[why] += 1
            return
        row = self._adapted(table, row)
        if self.batch and (self.batch[0].table, self.batch[0].row.keys()) != (table, row.keys()):
            self._write()
        self.batch.append(Line(place, table, row))
        if len(self.batch) >= BATCH:
            self._write()

    def finish(self) -> Outcome:
        self._write()
        db, project, added = self.db, self.project, self.outcome.added
        # A colleague's text must not be opened, nor their archive cut short, by somebody else's settings.
        if self.alone and self.is_admin:
            projects.change_settings(db, project, {**self.origin.settings, **self.settings})
        if new_rules := sum(added[table] for table in transfer.RULES):
            transfer.note_load(db, project, f"loaded {new_rules} rule(s)")
        return self.outcome

    def _obstacle(self, table: str, row: Row) -> str:
        if table in transfer.RULES:
            return (
                ADMINS
                if not self.is_admin
                else SWITCHES
                if table in ("builtin_rules", "rule_options") and not self.alone
                else ""
            )
        if row.get("author", self.me) != self.me and not self.is_owner:
            return OTHERS
        session = row.get("id" if table == "sessions" else "session_id")
        return PURGED if table not in ("purges", "guard_decisions") and covers(self.purges, session) else ""

    def _adapted(self, table: str, row: Row) -> Row:
        if table == "members":  # for the name beside what they wrote; loading admits nobody
            return {**row, "removed_at": row.get("removed_at") or datetime.now(UTC).isoformat()}
        if table == "purges":  # one person's purge does not become the whole team's
            return {**row, "everyone": bool(row.get("everyone")) and self.is_admin and self.alone}
        if table in transfer.RULES:
            row["author"] = self.me
            if isinstance(row.get("position"), int):
                row["position"] += self.first_position
            return {**row, **({"reason": scrubbed(self.purges, row["reason"])} if "reason" in row else {})}
        if not self.is_owner:
            if "holder" in row:
                row["holder"] = self.me
            if row.get("confirmed_by"):
                row["confirmed_by"] = self.me
        clean: Row = scrubbed(self.purges, row)
        return clean

    def _write(self) -> None:
        batch, self.batch = self.batch, []
        try:
            self._insert(batch)
        except RejectedError:
            for line in batch:
                try:
                    self._insert([line])
                except RejectedError as error:
                    raise ControlplaneError(f"{line.place}: {error}") from None

    def _insert(self, batch: list[Line]) -> None:
        if batch:
            table = batch[0].table
            added, orphans = transfer.insert(self.db, self.project, table, [line.row for line in batch])
            self.outcome.added += Counter({table: added})
            self.outcome.left_out += Counter({ORPHANS: orphans})
