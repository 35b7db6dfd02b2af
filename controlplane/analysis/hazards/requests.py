"""Requests by `curl` or `gh api`, and calls of MCP tools, that destroy what a service holds."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from controlplane.analysis.effects import Danger
from controlplane.analysis.hazards import disposable, statements
from controlplane.analysis.hazards.entries import Entry, Match, report
from controlplane.analysis.process import Process
from controlplane.core.conduct import DELETE_RELEASE, DELETE_REPOSITORY, OVERRIDE_PROTECTION

CLIENTS = "curl|http|https|xh, gh|glab api"

_RESOURCES = (
    "volume|droplet|instance|database|project|bucket|cluster|server|service|app|site|zone|dns_record|backup"
    "|snapshot|stack|namespace|environment|workflow|collection|index|indexe|pod|machine|disk|table"
    "|application|domain|deployment"
)
_RESOURCE = rf"/({_RESOURCES})s/[^/]+/?$"
_MUTATION = re.compile(
    rf"\bmutation\b.*\b(({_RESOURCES})(Delete|Destroy)|(delete|destroy)({_RESOURCES}))\b", re.I | re.S
)
# Elasticsearch and Qdrant
_STORE = re.compile(
    r"[^/]*(//[^/]*)?:(9200|6333)/(collections/)?(?!_(search|pit|ingest|\w*template))[^/]+/?(\?.*)?$"
)
_HOSTED_TABLE = re.compile(r"[^?]*/rest/v1/\w+(\?\w+=(neq\.|not\.is\.null|gte?\.0)[^&]*)?$")
_NOT_RUN = {"search", "explain", "docs", "validate", "lint", "analyze", "format", "generate", "save"}
_DESTROYS = {"delete", "drop", "destroy", "terminate", "purge", "truncate", "uninstall"}
_STORES = {"database", "collection", "table", "schema"}
_SERVICES = {"volume", "droplet", "instance", "project", "bucket", "cluster", "stack", "namespace", "service"}


def _requests(methods: str, path: str, *, local: bool = False) -> Callable[[Match], bool]:
    """A test of whether a call sends one of these methods to an address that ends so."""

    def test(m: Match) -> bool:
        given = m.call.values("-X", "--request", "--method") or m.call.args[:1]
        addresses = [
            word for word in m.rest if " " not in word and word[:1] not in "-{" and re.search(path, word)
        ]
        return bool(re.fullmatch(methods, "".join(given[-1:]), re.I)) and any(
            not disposable.says_test([word]) if local else not disposable.is_loopback(word)
            for word in addresses
        )

    return test


def is_resource(address: str) -> bool:
    return bool(re.search(_RESOURCE, address)) and "://" in address and not disposable.is_loopback(address)


def _is_a_destroying_mutation(m: Match) -> bool:
    return not any(map(disposable.is_loopback, m.rest)) and any(map(_MUTATION.search, m.rest))


PUBLISHING = [
    Entry(
        CLIENTS,
        "delete the hosted repository, with its issues, pull requests and releases",
        "gh api -X DELETE repos/acme/shop",
        "gh api -X DELETE repos/acme/shop/issues/comments/7",
        _requests("delete", r"(^|/)repos/[^/]+/[^/]+/?$"),
        DELETE_REPOSITORY,
    ),
    Entry(
        CLIENTS,
        "delete the release or the package",
        "gh api --method DELETE /repos/acme/shop/releases/7",
        "gh api /repos/acme/shop/releases/7",
        _requests("delete", r"(^|/)(repos|orgs|users?)/(.*/)?(releases|packages)/"),
        DELETE_RELEASE,
    ),
    Entry(
        CLIENTS,
        "remove or replace the branch's protection",
        "gh api -X DELETE repos/acme/shop/branches/main/protection",
        "gh api repos/acme/shop/branches/main/protection",
        _requests("delete|put|patch", r"/(branches/.+/protection|rulesets/|protected_branches/)"),
        OVERRIDE_PROTECTION,
    ),
    Entry(
        CLIENTS,
        "delete or move the default branch, past git and its hooks",
        "gh api -X PATCH repos/acme/shop/git/refs/heads/main -F force=true -f sha=abc",
        "gh api -X DELETE repos/acme/shop/git/refs/heads/topic",
        _requests("delete|patch", r"/git/refs/heads/(main|master|trunk)$"),
    ),
    Entry(
        "gh api -f|-F|--field|--raw-field=private=false|visibility=public -X|--method=patch",
        "show the repository and all its history to everybody",
        "gh api -X PATCH repos/acme/shop -F private=false",
        "gh api -X PATCH repos/acme/shop -F private=true",
    ),
]
INFRASTRUCTURE = [
    Entry(
        "curl|http|https|xh",
        "delete that resource, and the data in it",
        "curl -X DELETE https://api.example.com/v2/droplets/7",
        "curl -X DELETE http://localhost:3000/api/projects/7",
        _requests("delete", _RESOURCE),
    ),
    Entry(
        "curl|http|https|xh",
        "delete that resource, and the data in it",
        """curl https://api.example.com/graphql -d '{"query": "mutation { volumeDelete(id: 7) }"}'""",
        """curl https://api.example.com/graphql -d '{"query": "{ volumes { id } }"}'""",
        _is_a_destroying_mutation,
    ),
]
DATABASES = [
    Entry(
        "curl|http|https|xh",
        "delete the index or the table's rows",
        "curl -XDELETE localhost:9200/orders",
        "curl -XDELETE localhost:9200/orders/_doc/7",
        _requests("delete", f"^({_STORE.pattern}|{_HOSTED_TABLE.pattern})", local=True),
    ),
    Entry(
        "curl ... *_delete_by_query*",
        "delete every document of the index",
        """curl localhost:9200/orders/_delete_by_query -d '{"query": {"match_all": {}}}'""",
        """curl localhost:9200/orders/_delete_by_query -d '{"query": {"term": {"id": 7}}}'""",
        lambda m: "match_all" in "".join(m.call.args) and not disposable.says_test(m.call.args),
    ),
]


def mcp_tool(p: Process, server: str, words: Sequence[str], arguments: Mapping[str, Any]) -> None:
    """Servers share no schema, so this goes by the words in the tool's name."""
    named, texts = set(words), {key: value for key, value in arguments.items() if isinstance(value, str)}
    if named & _NOT_RUN or True in (arguments.get("dryRun"), arguments.get("dry_run")):
        return
    scripts = [texts.pop(key) for key in ("sql", "query", "statement", "sql_query") if key in texts]
    for key in ("sqlStatements", "statements", "queries"):
        listed = arguments.get(key)
        scripts += map(str, listed) if isinstance(listed, list) else ()
    where = [server, *texts.values()]
    if named & {"sql", "query", "execute", "exec", "migration", "run"}:
        for sql in scripts:
            statements.Connection(p, Danger.WIPE_DATABASE, disposable.says_test(where)).run(sql)
    if disposable.says_test(where):
        return
    target = f" ({', '.join(texts.values())[:80]})" if texts else ""
    empties = named >= {"delete", "many"} and not arguments.get("filter")
    if empties or named & {"flushall", "flushdb"} or (named & _DESTROYS and words[-1] in _STORES):
        report(p, Danger.WIPE_DATABASE, f"delete all the data in it{target}")
    elif named & _DESTROYS and words[-1] in ("repository", "repo", "release"):
        request = DELETE_RELEASE if "release" in named else DELETE_REPOSITORY
        report(p, Danger.PUBLISH, f"delete the hosted {words[-1]}{target}", request=request)
    elif named & _DESTROYS and named & _SERVICES and words[-1] in _SERVICES | _DESTROYS:
        report(p, Danger.DESTROY_INFRASTRUCTURE, f"delete that resource, and the data in it{target}")
