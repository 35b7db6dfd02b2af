"""SQLite's shell, which changes a file, and the clients of database servers."""

from __future__ import annotations

import os
import re

from controlplane.analysis.effects import Danger
from controlplane.analysis.hazards import disposable, drivers, statements
from controlplane.analysis.hazards.entries import report
from controlplane.analysis.options import parse
from controlplane.analysis.process import Process
from controlplane.analysis.values import UNKNOWN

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
_SQLITE_VALUED = ("cmd", "init", "separator", "newline", "nullvalue", "vfs", "c", "s", "f")
_MYSQL_VALUED = "e h u P D S execute host user port database socket init-command"
_PSQL_VALUED = "c f d h p U v o L F P R command file dbname host port username set variable output log-file"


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
        self._look_for_wipes(sql)
        for statement in statements.split(sql):
            if statement[0] == ".":
                self._command(
                    *(word.strip("'\"") for word in re.findall(r"""'[^']*'|"[^"]*"|\S+""", statement))
                )
            else:
                self._statement(statement)

    def _look_for_wipes(self, sql: str) -> None:
        """A snapshot of a database that is in use may be of no use."""
        p, word = self.p, self.files["main"]
        path = p.path(word) if word and self.writable else ""
        node = p.files.node(path) if path else None
        if not node or node.origin != path or disposable.says_test([os.path.basename(path)]):
            return
        if not (disposable.is_remade(path) if p.inquiry.machine else disposable.is_scratch(p, path)):
            statements.Connection(p, Danger.WIPE_DATABASE, False, word, path).run(sql)

    def commit(self) -> None:
        for word in sorted(self.changed) if self.writable else ():
            self.p.write(word, amend=True)
        self.changed, self.in_transaction = set(), False

    def _statement(self, statement: str) -> None:
        bare = statements.QUOTED.sub("''", statement).lower()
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


def _as_meant(p: Process) -> list[str]:
    """In `-U $USER -c SQL`, a variable that is not known here must not make `-c` the user's name."""
    pairs = zip(p.args, [*p.args[1:], ""], strict=False)
    return [
        word
        for word, after in pairs
        if not (re.fullmatch("-[hpUuPdDan]", word) and re.match("(?i)-.|flush(all|db)$", after))
    ]


def server_client(p: Process) -> None:
    if p.name == "psql":
        options = parse(_as_meant(p), _PSQL_VALUED)
        scripts = [*options.all("c", "command"), *map(p.source, options.all("f", "file"))]
        for word in options.all("o", "output", "L", "log-file"):
            p.write(word)
    else:
        options = parse(_as_meant(p), _MYSQL_VALUED, attached="p")
        scripts = options.all("e", "execute", "init-command")
    database = options.get("d", "dbname", "D", "database") or "".join(options.operands[:1])
    named = [database, *options.all("h", "host")]
    is_test = disposable.says_test(named if database else [*named, p.env.get("PGDATABASE", "")])
    is_test |= not database and disposable.has_test_variable(p)
    connection = statements.Connection(p, _dropping(p), is_test, database)
    connection.run(";\n".join(_with_included(p, sql) for sql in scripts or [p.source("-")]))


def _with_included(p: Process, sql: str) -> str:
    """The script, with the files that it includes in their places."""
    for statement in statements.split(sql):
        if found := re.match(r"(?:\\ir?|\\include|source)\s+'?([^'\s]+)", statement):
            with p.inquiry.deeper():
                sql = sql.replace(statement, f"{_with_included(p, p.source(found[1]))}\n;", 1)
        elif found := re.match(r"\\copy\b.*\bto\s+'([^']+)'|\\o\s+([^|\s]+)", statement, re.I):
            p.write(found[1] or found[2])
    return sql


def _dropping(p: Process) -> Danger:
    """The older rule keeps its reach, so that a pipeline which it let through still passes."""
    machine = p.inquiry.machine
    return Danger.WIPE_DATABASE if machine and not machine.is_container else Danger.DROP_TABLE


def administer(p: Process) -> None:
    words = parse(p.args, "h p U O T E l D host port username owner template encoding").operands
    if "admin" in p.name:
        words = parse(p.args, _MYSQL_VALUED, attached="p").operands
    verb, *names = words or [""] if "admin" in p.name else [p.name.removesuffix("db"), *words]
    if verb in ("create", "drop") and names:
        statements.Connection(p, _dropping(p), False).run(f"{verb.upper()} DATABASE {names[0]}")


def redis(p: Process) -> None:
    options = parse(_as_meant(p), "h p a n u s r i user pass pattern cacert cert key")
    commands = [options.operands] if options.operands else [line.split() for line in p.stdin.splitlines()]
    if options.has("scan") or options.operands[:1] in (["keys"], ["KEYS"]):
        p.inquiry.notes["keys"] = options.get("pattern", default="".join(options.operands[1:]) or "*")
    for verb, *keys in filter(None, commands):
        takes_all = (
            verb.lower() in ("del", "unlink") and keys == [UNKNOWN] and p.inquiry.notes.get("keys") == "*"
        )
        flushes = takes_all or verb.lower() in ("flushall", "flushdb")
        if flushes and not disposable.says_test(options.all("h", "u", "s")):
            report(p, Danger.WIPE_DATABASE, "delete every key", subject=f"{p.name} {verb}")
    p.not_understood()


def mongo(p: Process) -> None:
    options = parse(_as_meant(p), "u p f eval file host port username password authenticationDatabase")
    files = [*options.all("f", "file"), *(word for word in options.operands if word.endswith(".js"))]
    named = [word for word in [*options.operands, *options.all("host")] if word not in files]
    drivers.inline_code(p, "\n".join([*options.all("eval"), *map(p.source, files)]) or p.stdin, named)
    p.not_understood()


def php(p: Process) -> None:
    drivers.inline_code(p, parse(p.args, "r d", stop=True).get("r"))
    p.not_understood()
