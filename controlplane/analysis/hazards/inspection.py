"""Holds each program that would run against the tables."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from controlplane.analysis.effects import Danger
from controlplane.analysis.hazards import (
    containers,
    databases,
    devices,
    disposable,
    drivers,
    infrastructure,
    publishing,
    requests,
    sources,
    statements,
    system,
)
from controlplane.analysis.hazards.entries import UNKNOWN_PROGRAM, Entry, Match, report
from controlplane.analysis.process import Process
from controlplane.analysis.usage import Call, Table
from controlplane.analysis.values import known


class Family(NamedTuple):
    danger: Danger
    entries: Sequence[Entry]
    is_spared: Callable[[Match], bool] = lambda _: False
    target: Callable[[Match], str] = lambda _: ""  # in words, where the command does not show it


FAMILIES = [
    Family(Danger.WIPE_DATABASE, databases.ENTRIES, databases.is_spared, databases.target),
    Family(Danger.WIPE_DATABASE, sources.ENTRIES, sources.is_spared, databases.target),
    Family(Danger.WIPE_DATABASE, requests.DATABASES + devices.ENTRIES),
    Family(Danger.DELETE_VOLUME, containers.ENTRIES, containers.is_spared),
    Family(Danger.PUBLISH, publishing.ENTRIES + requests.PUBLISHING),
    Family(
        Danger.DESTROY_INFRASTRUCTURE,
        infrastructure.ENTRIES + requests.INFRASTRUCTURE,
        infrastructure.is_spared,
    ),
    Family(Danger.KILL_BY_NAME, system.KILLING, system.is_spared),
    Family(Danger.DAMAGE_SYSTEM, system.ENTRIES, system.is_spared),
]


def _note_made(m: Match) -> None:
    m.p.inquiry.made.update(m.things())


def _note_context(m: Match) -> None:
    m.p.inquiry.notes["context"] = "".join(m.rest[:1])


def _note_containers(m: Match) -> None:
    m.p.inquiry.notes["containers"] = "some" if m.call.has("--filter", "-f") else "all"


def _note_plan(m: Match) -> None:
    m.p.inquiry.notes["plan"] = "destroy"


def _run_code(m: Match) -> None:
    given = m.call.values("-c", "--command", "--execute") or m.names() or [m.p.stdin]
    drivers.inline_code(m.p, given[0], [word for word in m.rest if given[0] not in word])


def _run_sql(m: Match) -> None:
    scripts = m.call.values("--command", "-c", "--execute", "-e", "--query", "-q", "-Q", "--sql")
    scripts += [word for word in m.rest if " " in word and word not in scripts and word[0] != "-"]
    named = [word for word in m.call.args if " " not in word and not word.endswith(".sql")]
    scripts += map(m.p.source, m.call.values("--file", "-f", "-i"))
    is_test = disposable.is_test_database(m.p, named)
    if m.call.program != "wrangler" or m.call.has("--remote"):
        for sql in scripts or [m.p.stdin]:
            statements.Connection(m.p, Danger.WIPE_DATABASE, is_test).run(sql)


_HAZARDS = Table(
    (pattern, (family, entry))
    for family in FAMILIES
    for entry in family.entries
    for pattern in entry.patterns.split(", ")
)
_STEPS: dict[Callable[[Match], None], str] = {
    _note_made: "docker|podman volume create, gh|glab repo|release create, kubectl|oc create, helm install, "
    "aws s3 mb, aws * create-*, gsutil mb, gcloud|az|doctl|fly|flyctl|wrangler|turso|pscale ... create",
    _note_plan: f"{infrastructure.TERRAFORM} plan --destroy",
    _note_context: "kubectl config use-context, kubectx",
    _note_containers: "docker|podman ps, docker|podman container ls",
    sources.seed: "prisma db seed, rails|rake ... db:seed, artisan db:seed, knex seed:run",
    _run_code: "rails runner|r|console|c, artisan tinker, flask shell, "
    "manage.py|django-admin shell|shell_plus",
    _run_sql: "prisma db execute, wrangler d1 execute, turso db shell, supabase db query, "
    "heroku pg:psql|psql, "
    "fly|flyctl postgres|pg connect, railway connect, manage.py dbshell, rails db|dbconsole, wp db query, "
    "console dbal:run-sql|doctrine:query:sql, bq query, cockroach|snow sql, clickhouse client, "
    "clickhouse-client|sqlcmd|cqlsh|snowsql|pgcli|mycli|usql|sqlplus",
}
_OTHERS = Table((pattern, step) for step, patterns in _STEPS.items() for pattern in patterns.split(", "))
_ENV_FILE = re.compile(r"(?:--[\w-]+=)?((?:\S*/)?\.env[.\w-]*)")


def inspect(p: Process, *, is_known: bool) -> None:
    argv = [p.name, *p.args]
    call = Call.of(argv)
    system.note_search(p)
    if p.name.startswith(("dotenv", "env-cmd")) or call.has("--env-file"):
        files = [found[1] for word in p.args if (found := _ENV_FILE.fullmatch(word))]
        p.env = {**p.env, disposable.ENV_FILE: files[0]} if files else p.env
    if call.has("--dry-run", "--dryrun", "--dry_run"):
        return
    if p.name in ("node", "tsx", "ts-node", "bun"):
        sources.javascript(p)
    as_unknown = () if is_known else _HAZARDS.find([UNKNOWN_PROGRAM, *call.args])
    for (family, entry), rest in (*_HAZARDS.find(argv), *as_unknown):
        m = Match(p, call, rest)
        if (holds := entry.when is None or entry.when(m)) and not family.is_spared(m):
            things = holds if isinstance(holds, list) else m.things() if known(*rest) else ()
            report(p, family.danger, entry.harm + family.target(m), things=things, request=entry.request)
            break
    for step, rest in _OTHERS.find(argv):
        step(Match(p, call, rest))
