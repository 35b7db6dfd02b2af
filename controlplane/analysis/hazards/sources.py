"""Code that is not followed step by step, and shows by its spelling that it empties a database."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from controlplane.analysis.effects import Danger
from controlplane.analysis.hazards import disposable, drivers
from controlplane.analysis.hazards.entries import Entry, Match, report
from controlplane.analysis.options import parse
from controlplane.analysis.process import Process
from controlplane.analysis.values import known

MAX_FILES = 60

# A builder's filter comes after its verb, so the verb alone says nothing.
_BUILDER = re.compile(
    r"""(?<![.\w])\w+\(\0\d+\)\s*\.(del|truncate)\(\)(?!\s*\.\w*[wW]here)   # Knex
      | \b(db|tx)\s*\.delete\([a-zA-Z][\w.]*\)(?!\s*\.where)                # Drizzle
      | \.deleteFrom\(\0\d+\)\s*\.execute                                   # Kysely
      | \.from\(\0\d+\)\s*\.delete\(\)\s*\.(neq|not)\(                      # Supabase
    """,
    re.X,
)
_SEEDS = {"rails": "db/seeds.rb", "rake": "db/seeds.rb", "artisan": "database/seeders", "knex": "seeds"}
_WIPES = re.compile(
    r"\bdrop_all\b|\.sync\(\{\s*force:\s*true|dropDatabase\(|deleteMany\((\{\})?\)"
    r"|\b(TRUNCATE|DROP (TABLE|SCHEMA)) "
)
_OWN_DATABASE = re.compile(
    r"sqlite|memory|testcontainers|mock|\btest_(db|database)|_test\b|(?-i:TEST_)", re.I
)
_SETUPS = ("conftest.py", "tests/conftest.py", "jest.setup.js", "vitest.setup.ts", "tests/setup.ts")


def javascript(p: Process) -> None:
    """Query builders in a one-liner, or in a script that is named for seeding or resetting."""
    options = parse(p.args, "e p eval print r require import", stop=True)
    word = "".join(options.operands[:1])
    code = options.get("e", "p", "eval", "print") or (p.stdin if word in ("", "-") else "")
    if re.search("seed|reset|wipe|clear|clean", os.path.basename(word)) and not code:
        code = p.files.text(p.path(word))
    _builders(p, code)


def _builders(p: Process, code: str) -> None:
    bare, texts = drivers.without_texts(code)
    named = [text for text in texts if re.search(r"://|:memory:|\.(db|sqlite3?)$", text)]
    if _BUILDER.search(bare) and "new Map" not in bare and not disposable.is_test_database(p, named):
        report(p, Danger.WIPE_DATABASE, "delete every row of a table", subject=p.name)


def seed(m: Match) -> None:
    """Seeds often purge before they load."""
    p = m.p
    if m.call.program == "prisma":
        with suppress(ValueError, LookupError, TypeError), p.inquiry.stored_script():
            script = json.loads(p.files.text(p.path("package.json")).removeprefix("\ufeff"))["prisma"]["seed"]
            p.child(p.argv).shell(str(script), label="prisma db seed")
        return
    chosen = "".join(m.call.values("--class", "--specific")[-1:]).rpartition("\\")[2]
    for file, code in _texts(p, [_SEEDS[m.call.program]]):
        if chosen in file and not disposable.is_test_database(p, [it for it in m.call.args if "=" in it]):
            _builders(p, code)
            drivers.inline_code(p, code)


def _texts(p: Process, words: list[str]) -> Iterator[tuple[str, str]]:
    """Of these files, and of the first files in these folders."""
    for path in map(p.path, words):
        inside = islice(p.files.walk(path), MAX_FILES) if p.files.kind(path) == "folder" else ()
        for file in (path, *(f"{path}/{name}" for name, _ in inside)):
            if known(text := p.files.text(file)):
                yield file, text


def _refreshes_the_real_one(m: Match) -> bool:
    """Laravel's tests take the database of `.env` where nothing names another."""
    p = m.p
    if not p.kind("artisan") or p.kind(".env.testing") or not disposable.configured(p):
        return False
    settings = "".join(text for _, text in _texts(p, ["phpunit.xml", "phpunit.xml.dist"]))
    if re.search("DB_(DATABASE|CONNECTION|URL)", re.sub(r"(?s)<!--.*?-->", "", settings)):
        return False
    tests = _texts(p, [word for word in m.rest if word.startswith("tests/")] or ["tests/Pest.php", "tests"])
    uses = r"(?m)^(?!\s*(//|use Illuminate)).*\b(RefreshDatabase|DatabaseMigrations|DatabaseTruncation)\b"
    return "DB_CONNECTION" not in p.env and any(re.search(uses, text) for _, text in tests)


def _wipes_a_remote_one(m: Match) -> bool:
    p = m.p
    if not disposable.is_remote_database(p) or p.kind(".env.test"):
        return False
    named = [word.partition("::")[0] for word in p.args if p.kind(word.partition("::")[0]) == "file"]
    code = "\n".join(text for _, text in _texts(p, [*named, *_SETUPS]))
    return bool(_WIPES.search(code)) and not _OWN_DATABASE.search(code)


ENTRIES = [
    Entry(
        "artisan test, phpunit|pest",
        "run tests that empty the database, with no other named for them in phpunit.xml or .env.testing",
        "echo DB_DATABASE=shop > .env; touch artisan; echo 'use RefreshDatabase;' > tests/A.php; pest",
        "echo DB_DATABASE=shop > .env; touch artisan .env.testing; echo 'use RefreshDatabase;' > tests/A.php;"
        " pest",
        _refreshes_the_real_one,
    ),
    Entry(
        "pytest|py.test|jest|vitest|mocha, node --test",
        "run tests that drop or empty tables, while the settings name a database on another machine",
        "echo 'db.drop_all()' > conftest.py; DATABASE_URL=postgres://db.example.com/shop pytest",
        "echo 'db.drop_all()' > conftest.py; DATABASE_URL=postgres://db.example.com/shop_test pytest",
        _wipes_a_remote_one,
    ),
]


def is_spared(m: Match) -> bool:
    """Unlike a stage such as `NODE_ENV=test`, the database's own name tells."""
    return m.call.has("--collect-only", "--co") or disposable.says_test(disposable.configured(m.p))
