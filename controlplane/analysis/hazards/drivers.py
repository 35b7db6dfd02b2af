"""Calls of drivers and ORMs, in any language, that drop or empty a table."""

from __future__ import annotations

import re
from collections.abc import Sequence

from controlplane.analysis.effects import Danger
from controlplane.analysis.hazards import disposable, requests
from controlplane.analysis.hazards.entries import report, shown
from controlplane.analysis.hazards.statements import EMPTIES_GRAPH, Connection
from controlplane.analysis.process import Process

_CONNECTS = re.compile(
    r"connect|create\w*(_engine|Connection|Pool)|from_url|\w*Client|Pool|Redis|Sequelize|postgres|neon|db"
    r"|getSiblingDB|PDO"
)
_RUNS_SQL = re.compile(
    r"\$?(execute|exec|query)(many|script|_sql|_driver_sql|Raw|RawUnsafe)?"
    r"|raw|unsafe|sql|text|statement|unprepared"
)
_RUNS_CYPHER = ("run", "query", "execute_query", "executeQuery")
# Calls as `Driver` spells them: the chain of names, and the last one's first argument.
_DESTROYS = re.compile(
    r"""[^(]*\b(
        (drop_all|drop_?(database|collection)|dropAllTables|flush(all|db))\(.*
      | (delete_(bucket|db_instance|db_cluster|stack|table|collection|index)|terminate_instances)\(.*
      | (recreate_collection|recursive_?delete|drop_?table(IfExists)?)\(.*
      | (drop|delete_?many)\((\{\})?\)
      | (remove|update_?many)\(\{\}\)
      | (query|(objects|object_versions|Bucket)\.all|table)\.delete\(\)
      | ((?-i:[A-Z])\w*(\.all)?|table)\.(destroy_all|delete_all|truncate)\(\)
      | sync\(\{.*'force':\ True.*
      | (call|call_command)\('(migrate:(fresh|refresh|reset)|db:wipe|flush)'\)
    )$""",
    re.I | re.X,
)
_UNFILTERED = ("sqlalchemy.delete", "sqlmodel.delete", "__table__.delete")
_REQUESTS = ("requests.delete", "httpx.delete", "axios.delete")
_TEXT = re.compile(r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|`[^`]*+`""", re.S)
_CALL = re.compile(r"(\$?\w+)(?:\s*\(\s*(\{\s*\}|\0\d+|(?=\)))|[ \t]+(\0\d+)|(\s*\())?")


class Driver:
    """Hears of a program's calls into libraries, in their order."""

    def __init__(self, p: Process, named: Sequence[str] = ()) -> None:
        self.p, self.named = p, list(named)  # what tells which database is meant
        self.last = ""
        self.made: set[str] = set()

    def hear(self, dotted: str, given: Sequence[object], *, is_sure: bool = True) -> None:
        """`dotted` is a bare name where the receiver is unknown, and so likely the last call's result."""
        name, first = dotted.rpartition(".")[2], next(iter(given), None)
        chain = dotted if "." in dotted else f"{self.last}.{name}"
        if name in ("execute", "exec") and self.last in _UNFILTERED:
            chain, first = "query.delete", None
        self.last = ".".join(chain.split(".")[-2:])
        if _CONNECTS.fullmatch(name):
            settings = [pair for each in given if isinstance(each, dict) for pair in each.items()]
            values = [*given, *(value for key, value in settings if key not in ("user", "password"))]
            self.named += [each for each in values if isinstance(each, str)]
        elif name.startswith("create_") and isinstance(first, str):
            self.made.add(first)
        elif is_sure and dotted in _REQUESTS and isinstance(first, str) and requests.is_resource(first):
            harm = f"delete {shown(first)}, and the data in it"
            report(self.p, Danger.DESTROY_INFRASTRUCTURE, harm, subject=self.p.name)
        elif is_sure and name in _RUNS_CYPHER and isinstance(first, str) and EMPTIES_GRAPH.search(first):
            if not self._is_test():
                harm = f"run {shown(first)}, and lose those nodes"
                report(self.p, Danger.WIPE_DATABASE, harm, subject=self.p.name)
        elif is_sure and isinstance(first, str) and _RUNS_SQL.fullmatch(name):
            Connection(self.p, Danger.WIPE_DATABASE, self._is_test()).run(first)
        elif is_sure and _DESTROYS.match(f"{chain}({_spelled(first)})") and not self._is_test():
            if isinstance(first, str) and (first in self.made or disposable.says_test([first])):
                return
            harm = f"call {name}, and lose all the data that it reaches"
            report(self.p, Danger.WIPE_DATABASE, harm, subject=self.p.name)

    def _is_test(self) -> bool:
        return disposable.is_test_database(self.p, [*self.named, *self.p.name.split()[1:]])


def _spelled(argument: object) -> str:
    if isinstance(argument, dict):
        return repr({key: value is True for key, value in argument.items()})
    return "" if argument is None else repr(argument[:40]) if isinstance(argument, str) else "…"


def without_texts(code: str) -> tuple[str, list[str]]:
    """The code with no comments and with a NUL and a number for each string, and those strings."""
    texts: list[str] = []

    def hide(found: re.Match[str]) -> str:
        texts.append(found[0][1:-1])
        return f"\0{len(texts) - 1}"

    return re.sub(r"(?m)(#|//).*", "", _TEXT.sub(hide, code.replace("\0", ""))), texts


def inline_code(p: Process, code: str, named: Sequence[str] = ()) -> None:
    """Code in a language that is not followed: its calls are found by their spelling, outside its strings."""
    bare, texts = without_texts(code)
    driver = Driver(p, [*named, *re.findall(r"(?m)^\s*use (\w+)", bare)])
    for name, inside, beside, other in _CALL.findall(bare):
        first = inside or beside
        given: object = (
            texts[int(first[1:])] if first[:1] == "\0" else {} if first else ... if other else None
        )
        if not name.isdecimal() and (name != "drop" or ".drop(" in bare):
            driver.hear(name, [given])
