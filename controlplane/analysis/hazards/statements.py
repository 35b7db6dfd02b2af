"""SQL that drops or empties a table."""

from __future__ import annotations

import re
from collections.abc import Iterator

from controlplane.analysis.effects import Danger
from controlplane.analysis.hazards import disposable
from controlplane.analysis.hazards.entries import report, shown
from controlplane.analysis.process import Process
from controlplane.analysis.values import UNKNOWN

_TOKEN = re.compile(
    r"""^[ \t]*[.\\][a-z][^\n]*|'[^']*'|"[^"]*"|--[^\n]*|/\*.*?(?:\*/|\Z)|[^'";\n/-]+|.""", re.S | re.M
)
QUOTED = re.compile(r"'[^']*'")
_BLOCK = re.compile(r"(?:^|;)\s*do\s+(\$\w*\$)(.*?)\1", re.I | re.S | re.M)
_ROUTINE = re.compile(r"\bas\s+(\$\w*\$).*?\1", re.I | re.S)
_STEP = re.compile(r"(?:;|\b(?:begin|then|else|loop)\b|\bexecute\s+(?:format\s*\(\s*)?')\s*", re.I)
_NAMES = r"([^\s,]+(?:, ?[^\s,]+)*)"
_DROP = re.compile(rf"drop (table|database|schema|keyspace|owned by) (?:if exists )?{_NAMES}")
_TRUNCATE = re.compile(rf"truncate (?:table )?(?:only )?{_NAMES}")
_DROP_COLUMN = re.compile(
    r"alter table (?:if exists )?(?:only )?(\S+).*?\bdrop (?:column )?(?:if exists )?"
    r"(?!(?:constraint|default|not|index|key|primary|foreign|check|identity|expression)\b)([^\s,]+)"
)
_CHANGE = re.compile(
    r"(?:with .*\) ?)?(?:delete (?:\* )?from (?:only )?(\S+)|"
    r"update (?:only )?(\S+) (?:\w+ ){0,2}?set (\w*))(.*)"
)
_NARROWED = re.compile(r"\b(where (?!(true|1|1 ?= ?1|id is not null|id ?> ?0)( returning.*)?$)|limit |join )")
_CREATE = re.compile(r"create (temp\w* |unlogged )?(table|database|schema) (if not exists )?([^\s(]+)")
# In Cypher: every node, or every node of a label.
EMPTIES_GRAPH = re.compile(r"(?:^|;)\s*match\s*\([\w: ]+\)\s*detach\s+delete\b", re.I)
_ADD_COLUMN = re.compile(r"\badd (?:column )?(?:if not exists )?(\w+)")


def split(sql: str) -> Iterator[str]:
    """Statements, without comments. A command of the client itself, such as `.read`, ends with its line."""
    current: list[str] = []
    for token in [*_TOKEN.findall(sql), ";"]:
        if token == ";" or (re.match(r"\s*[.\\][a-z]", token) and not "".join(current).strip()):
            if statement := ("".join(current) if token == ";" else token).strip():
                yield statement
            current = []
        else:
            current.append(" " if token.startswith(("--", "/*")) else token)


class Connection:
    """`dropping` is the danger of a DROP or TRUNCATE. Emptying a table in another way is always a wipe."""

    def __init__(
        self, p: Process, dropping: Danger, is_test: bool, database: str = "", file: str = ""
    ) -> None:
        self.p, self.dropping, self.is_test, self.database = p, dropping, is_test, database
        self.file = file  # of an SQLite database
        self.fresh: set[str] = set()  # temporary tables, and new columns

    def run(self, sql: str) -> None:
        sql = _ROUTINE.sub("", sql)  # defining a function does not run it
        in_blocks = (step for _, body in _BLOCK.findall(sql) for step in _STEP.split(body))
        pending: list[str] = []
        begun = None
        for statement in [*split(sql), *in_blocks]:
            self.p.inquiry.seconds_left()
            if re.match(r"(?i)begin\b|start\s+transaction|commit\b|end$", statement):
                begun = None if statement[0] in "cCeE" else len(pending)
            elif re.fullmatch(r"(?i)rollback(\s+transaction)?", statement) and begun is not None:
                # MySQL commits by itself at a DROP or TRUNCATE.
                kept = self.p.name in ("mysql", "mariadb")
                pending[begun:] = [it for it in pending[begun:] if kept and re.match("(?i)drop|trunc", it)]
                begun = None
            else:
                pending.append(statement)
        for statement in pending[: begun if self.file else None]:  # SQLite's shell rolls back as it ends
            self._statement(statement)

    def _statement(self, statement: str) -> None:
        bare = re.sub(r'["`]|\bpublic\.', "", " ".join(QUOTED.sub("''", statement).lower().split()))
        if found := re.match(r"(?:\\c|\\connect|use) (\S+)", bare):
            self.database, self.is_test = found[1], disposable.says_test([found[1]])
        elif found := _CREATE.match(bare):
            if (found[1] or "").startswith("temp"):
                self.fresh.add(found[4])
            elif not found[3]:
                self.p.inquiry.made.add(self._thing(found[2], found[4]))
        elif found := _DROP.match(bare):
            self._lose(statement, self.dropping, found[1], found[2], "all that is in")
        elif found := re.fullmatch(r"drop (extension|type|domain) (?:if exists )?(.*) cascade", bare):
            self._lose(statement, Danger.WIPE_DATABASE, found[1], found[2], "the columns that use")
        elif found := _TRUNCATE.match(bare):
            self._lose(statement, self.dropping, "table", found[1], "every row of")
        elif (found := _DROP_COLUMN.match(bare)) and found[2] not in self.fresh:
            self._lose(statement, self.dropping, "table", found[1], f"the column {found[2]} of")
        elif bare.startswith("alter table"):
            self.fresh.update(_ADD_COLUMN.findall(bare))
        elif (found := _CHANGE.match(bare)) and found[3] not in self.fresh and _is_unfiltered(found[4]):
            what = "every row of" if found[1] else "the old values in every row of"
            self._lose(statement, Danger.WIPE_DATABASE, "table", found[1] or found[2], what)

    def _thing(self, kind: str, name: str) -> str:
        return f"database:{name}" if kind == "database" else f"{kind}:{self.database}/{name}"

    def _lose(self, statement: str, danger: Danger, kind: str, listed: str, what: str) -> None:
        names = [name.strip() for name in listed.split(",")]
        if kind == "table":
            names = [it for it in names if it not in self.fresh and not disposable.is_temporary_table(it)]
            names = [it for it in names if not disposable.says_test([it.rpartition(".")[0]])]
            names = [it for it in names if it != "alembic_version"]  # one row, which `alembic stamp` writes
        else:
            names = [name for name in names if not disposable.says_test([name])]
        if not names or (self.is_test and kind != "database"):
            return
        where = disposable.database_in_words([self.database] * (kind != "database"))
        harm = f"run {shown(statement)}, and lose {what} {', '.join(names)}{where}"
        things = [self._thing(kind, name) for name in names]
        within = [self.file or f"database:{self.database.rpartition('/')[2]}"] * (kind != "database")
        report(self.p, danger, harm, subject=self.p.name, things=things, within=within)


def _is_unfiltered(rest: str) -> bool:
    """A subquery's WHERE is not the statement's, and what is unknown at the end may be one."""
    while (flat := re.sub(r"\([^()]*\)", "…", rest)) != rest:
        rest = flat
    return not _NARROWED.search(rest) and not rest.endswith(f" {UNKNOWN}")
