"""SQL, and the calls of drivers and ORMs, that drop or empty a table."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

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
_ADD_COLUMN = re.compile(r"\badd (?:column )?(?:if not exists )?(\w+)")

_RUNS_SQL = re.compile(
    r"\$?(execute|exec|query)(many|script|_sql|_driver_sql|Raw|RawUnsafe)?|raw|unsafe|sql|text|statement|"
    r"unprepared"
)
_DROPS_ALL = {
    "drop_all",
    "dropDatabase",
    "drop_database",
    "dropAllTables",
    "dropCollection",
    "drop_collection",
}
_FLUSHES = {"flushall", "flushdb", "flushAll", "flushDb"}
_EMPTIES_UNLESS_FILTERED = {"deleteMany", "delete_many", "destroy_all", "delete_all"}
_TEXT = re.compile(r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|`[^`]*+`""", re.S)
_CALL = re.compile(r"(?:\.|->|::)(\$?\w+)(?:\s*\(\s*(\{\s*\}|\0\d+|[^)\s]?)|[ \t]+(\0\d+))?")
_WHOLE_MODEL = re.compile(
    r"\.objects\.all\(\)\.delete\(|\b[A-Z]\w*(\.all)?\.(destroy_all|delete_all)\b|(::|->)truncate\(\)"
    r"|\bdb\.(\w+|getCollection\([^)]*\))\.(drop\(\)|remove\(\s*\{\s*\}\s*\))|\)\.drop\(\)|\]\.drop\(\)"
)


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
            if re.match(r"(?i)begin\b|start\s+transaction|commit\b", statement):
                begun = None if statement[0] in "cC" else len(pending)
            elif re.fullmatch(r"(?i)rollback(\s+transaction)?", statement) and begun is not None:
                # MySQL commits by itself at a DROP or TRUNCATE.
                kept = self.p.name in ("mysql", "mariadb")
                pending[begun:] = [it for it in pending[begun:] if kept and re.match("(?i)drop|trunc", it)]
                begun = None
            else:
                pending.append(statement)
        for statement in pending:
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


def may_destroy(name: str) -> bool:
    return name in _DROPS_ALL | _FLUSHES | _EMPTIES_UNLESS_FILTERED | {"sync"} or bool(
        _RUNS_SQL.fullmatch(name)
    )


def driver_call(p: Process, name: str, first: object, is_test: bool) -> None:
    """`first` is the call's first argument, or None if it has none."""
    if _RUNS_SQL.fullmatch(name) and isinstance(first, str):
        Connection(p, Danger.WIPE_DATABASE, is_test).run(first)
    elif is_test:
        return
    elif name in _DROPS_ALL or name in _FLUSHES or (name in _EMPTIES_UNLESS_FILTERED and first in (None, {})):
        report(p, Danger.WIPE_DATABASE, f"call {name}, and lose all the data that it reaches", subject=p.name)
    elif name == "sync" and isinstance(first, dict) and first.get("force") is True:
        report(p, Danger.WIPE_DATABASE, "force a sync, which drops every table", subject=p.name)


def inline_code(p: Process, code: str, named: Sequence[str] = ()) -> None:
    """Code in a language that is not followed: its calls are found by their spelling, outside its strings."""
    texts: list[str] = []

    def hide(found: re.Match[str]) -> str:
        texts.append(found[0][1:-1])
        return f"\0{len(texts) - 1}"

    bare = _TEXT.sub(hide, code.replace("\0", ""))
    chosen = [texts[int(at)] for at in re.findall(r"(?:getSiblingDB|PDO|connect)\(\s*\0(\d+)", bare)]
    is_test = disposable.is_test_database(p, [*named, *chosen, *re.findall(r"(?m)^\s*use (\w+)", bare)])
    if (found := _WHOLE_MODEL.search(bare)) and not is_test:
        call = shown(re.sub(r"\0\d+", "…", found[0]))
        report(p, Danger.WIPE_DATABASE, f"run {call}, and lose every record that it reaches", subject=p.name)
    for name, inside, beside in _CALL.findall(bare):
        first = inside or beside
        if name not in ("destroy_all", "delete_all"):  # they may end a chain that filters
            given = (
                texts[int(first[1:])]
                if first[:1] == "\0"
                else {}
                if first[:1] == "{" and first[1:]
                else first
            )
            driver_call(p, name, given or None, is_test)
