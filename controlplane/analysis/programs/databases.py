"""SQLite's shell, which changes a file, and the clients of database servers."""

from __future__ import annotations

import re
from collections.abc import Iterator

from controlplane.analysis.effects import Danger
from controlplane.analysis.options import parse
from controlplane.analysis.process import Process
from controlplane.analysis.values import UNKNOWN

_TOKEN = re.compile(
    r"""^[ \t]*[.\\][a-z][^\n]*|'[^']*'|"[^"]*"|--[^\n]*|/\*.*?(?:\*/|\Z)|[^'";\n/-]+|.""", re.S | re.M
)
_QUOTED = re.compile(r"'[^']*'")
_WRITES = re.compile(
    rf"(insert|update|delete|replace|drop|alter|create|vacuum|reindex|analyze|truncate|merge|{UNKNOWN})"
    r"|with\b.*\b(insert\s+(or|into)|replace\s+into|update\s+\S+\s+set|delete\s+from)\b"
    r"|pragma\s+(\w+\.)?((user_version|application_id|schema_version|auto_vacuum)\s*[=(]|journal_mode\s*[=(]\s*wal"
    r"|incremental_vacuum)",
    re.I | re.S,
)
_TABLE = re.compile(
    r"\b(?:into|update(?:\s+or\s+\w+)?|from|table|index|view|trigger)\s+(?:if\s+(?:not\s+)?exists\s+)?\"?(\w+)\"?(\.)?",
    re.I,
)
_DROPS = re.compile(
    r"(drop\s+(table|database|schema|owned)|truncate)\b|alter\s+table\b.*\bdrop\s+"
    r"(?!(constraint|default|not|index|key|primary|foreign|check|identity|expression)\b)\S",
    re.I | re.S,
)
_BLOCK = re.compile(r"(?:^|;)\s*do\s+(\$\w*\$)(.*?)\1", re.I | re.S | re.M)
_STEP = re.compile(r"(?:;|\b(?:begin|then|else|loop)\b|\bexecute\s+(?:format\s*\(\s*)?')\s*", re.I)
_SQLITE_VALUED = ("cmd", "init", "separator", "newline", "nullvalue", "vfs", "c", "s", "f")
_MYSQL_VALUED = "e h u P D S execute host user port database socket init-command"
_PSQL_VALUED = "c f d h p U v o L F P R command file dbname host port username set variable output log-file"


def statements(sql: str) -> Iterator[str]:
    """Without comments. A command of the client itself, such as `.read`, ends with its line."""
    current: list[str] = []
    for token in [*_TOKEN.findall(sql), ";"]:
        if token == ";" or (re.match(r"\s*[.\\][a-z]", token) and not "".join(current).strip()):
            if statement := ("".join(current) if token == ";" else token).strip():
                yield statement
            current = []
        else:
            current.append(" " if token.startswith(("--", "/*")) else token)


def sqlite(p: Process) -> None:
    args = [f"-{word}" if re.match(r"-\w", word) else word for word in p.args]
    options = parse(args, " ".join(_SQLITE_VALUED))
    database, *commands = options.operands or [""]
    commands += options.all("c", "s")
    session = Session(p, database, writable=not options.has("readonly"))
    for sql in [
        *map(p.source, options.all("init", "f")),
        *options.all("cmd"),
        *(commands or [p.source("-")]),
    ]:
        session.run(sql)
    if not session.in_transaction:
        session.commit()


class Session:
    """A connection to SQLite files."""

    def __init__(self, p: Process, database: str, *, writable: bool = True) -> None:
        self.p, self.writable = p, writable
        self.files = {"main": self._opened(database)}
        self.temporary = {"temp"}
        self.changed: set[str] = set()
        self.in_transaction = False

    def _opened(self, database: str) -> str:
        """The file, or nothing if it cannot be changed."""
        word, _, query = (
            database.removeprefix("file:").partition("?")
            if database.startswith("file:")
            else (database, "", "")
        )
        self.p.read(word)
        return "" if word == ":memory:" or re.search("mode=(ro|memory)|immutable=1", query) else word

    def run(self, sql: str) -> None:
        for statement in statements(sql):
            if statement[0] == ".":
                self._command(
                    *(word.strip("'\"") for word in re.findall(r"""'[^']*'|"[^"]*"|\S+""", statement))
                )
            else:
                self._statement(statement)

    def commit(self) -> None:
        for word in sorted(self.changed) if self.writable else ():
            self.p.write(word)
        self.changed, self.in_transaction = set(), False

    def _statement(self, statement: str) -> None:
        bare = _QUOTED.sub("''", statement).lower()
        for word in re.findall(r"(?i)\bwritefile\(\s*'([^']*)'", statement):
            self.p.write(word)
        if found := re.match(r"""attach\s+(?:database\s+)?['"](.*?)['"]\s+as\s+"?(\w+)""", statement, re.I):
            self.files[found[2].lower()] = self._opened(found[1])
        elif found := re.match(
            r"(?:vacuum\s+(?:\w+\s+)?into|copy\b.*\bto)\s+'(.*?)'", statement, re.I | re.S
        ):
            self.p.write(found[1])
        elif found := re.match(r"create\s+temp\w*\s+\w+\s+(?:if\s+not\s+exists\s+)?(\w+)", bare):
            self.temporary.add(found[1])
        elif re.match(r"begin|commit|end\b", bare):
            self.commit()
            self.in_transaction = bare.startswith("begin")
        elif re.fullmatch(r"rollback(\s+transaction)?", bare) and self.in_transaction:
            self.changed, self.in_transaction = set(), False
        elif _WRITES.match(bare):
            self.in_transaction &= not bare.startswith(UNKNOWN)  # it may be a commit
            table = _TABLE.search(bare)
            if not table or table[1] not in self.temporary:
                # A table that is not in the main database is looked for in the attached ones.
                named = self.files.get(table[1]) if table and table[2] else None
                searched = not self.files["main"] and named is None and not bare.startswith("create")
                self.changed.update(
                    self.files.values() if searched else [self.files["main"] if named is None else named]
                )

    def _command(self, name: str, *args: str) -> None:
        p, words = self.p, [word for word in args if not word.startswith("-")] or [""]
        if name in (".import", ".restore"):
            p.read(words[0])
            self.changed.add(self.files["main"])
        elif name in (".output", ".once", ".backup", ".save", ".clone", ".log"):
            p.write("" if words[-1] in ("stdout", "stderr", "off") or words[-1][:1] == "|" else words[-1])
        elif name == ".open":
            self.commit()
            self.files["main"] = "" if "--readonly" in args else self._opened(words[0])
            self.changed.update(words[:1] if "--new" in args else ())
        elif name == ".read":
            with p.inquiry.deeper():
                self.run(p.source(words[0]))
        elif name in (".shell", ".system"):
            p.shell(" ".join(args), label=p.name)


def server_client(p: Process) -> None:
    if p.name == "psql":
        options = parse(p.args, _PSQL_VALUED)
        scripts = [*options.all("c", "command"), *map(p.source, options.all("f", "file"))]
        for word in options.all("o", "output", "L", "log-file"):
            p.write(word)
    else:
        scripts = parse(p.args, _MYSQL_VALUED, attached="p").all("e", "execute", "init-command")
    for sql in scripts or [p.source("-")]:
        _on_server(p, sql)


def _on_server(p: Process, sql: str) -> None:
    temporary: set[str] = set()
    in_blocks = (step for _, body in _BLOCK.findall(sql) for step in _STEP.split(body))
    for statement in [*statements(sql), *in_blocks]:
        if found := re.match(r"create\s+temp\w*\s+table\s+(\w+)", statement, re.I):
            temporary.add(found[1])
        elif (found := re.fullmatch(r"(?i)(?:drop\s+table|truncate)\s+(\w+)", statement)) and found[
            1
        ] in temporary:
            continue
        elif _DROPS.match(_QUOTED.sub("''", statement)):
            p.hazard(Danger.DROP_TABLE, f"`{p.name}` would run {' '.join(statement.split())[:80]}")
        elif found := re.match(r"(?:\\ir?|\\include|source)\s+'?([^'\s]+)", statement):
            with p.inquiry.deeper():
                _on_server(p, p.source(found[1]))
        elif found := re.match(r"\\copy\b.*\bto\s+'([^']+)'|\\o\s+([^|\s]+)", statement, re.I):
            p.write(found[1] or found[2])


def drop_database(p: Process) -> None:
    if (p.name == "dropdb" or "drop" in p.args) and p.args:
        p.hazard(Danger.DROP_TABLE, f"`{p.name}` would drop the database {p.args[-1]}")
