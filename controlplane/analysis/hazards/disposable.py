"""What may be destroyed without loss: test databases, local clusters, emulators, caches and scratch."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from controlplane.analysis.process import Process
from controlplane.analysis.usage import Call
from controlplane.core import worktrees
from controlplane.core.disposable import is_rebuilt
from controlplane.core.paths import within
from controlplane.core.scratch import scratch_part

ENV_FILE = "DOTENV_CONFIG_PATH"

_TEMPORARY = "tmp|temp|scratch|throwaway"
_TEST = re.compile(
    rf"(?<![a-z])((app|my|db|unit|py)?test(s|ing|db)?|e2e|ci|shadow|{_TEMPORARY})(?![a-z])|:memory:", re.I
)
_LIVE = re.compile(r"(?<![a-z])(prod|production|live|staging)(?![a-z])", re.I)
_TEMPORARY_TABLE = re.compile(rf"(?<![a-z])({_TEMPORARY})(?![a-z])|^#", re.I)
_URL = re.compile(r"[\w+:]+://(?:[^/\s]*@)?([^/?\s]*)/?([^?\s]*)")
_LOOPBACK = re.compile(r"(\w+://)?([\w.-]*\blocalhost|127[.\d]+|0\.0\.0\.0|\[::1\]|localstack)(:\d+)?(/|$)")
_URL_VARIABLES = ("DATABASE_URL", "DB_URL", "POSTGRES_URL", "MONGODB_URI", "MONGO_URL", "GOOSE_DBSTRING")
_NAME_VARIABLES = ("DB_DATABASE", "DB_NAME", "DATABASE_NAME", "PGDATABASE", "MYSQL_DATABASE")
_STAGE_VARIABLE = re.compile(rf"(\w+_)?(ENV|ENVIRONMENT)|DJANGO_SETTINGS_MODULE|DB_CONNECTION|{ENV_FILE}")
_TEST_VARIABLE = re.compile(r"\$\{?(\w*_)?(TEST|SHADOW)(_\w*)?\b")
_LOCAL_CLUSTER = re.compile(
    r"(kind|k3d)-.*|minikube.*|docker-(for-)?desktop|rancher-desktop|orbstack|colima.*|microk8s|kwok-.*"
)


def says_test(words: Iterable[str]) -> bool:
    """Whether names mark something as made for tests. A user or a password in a URL does not."""
    text = _URL.sub(r"\1/\2", " ".join(words))
    return bool(_TEST.search(text)) and not _LIVE.search(text)


def is_temporary_table(name: str) -> bool:
    """A table called `test_results` holds real data."""
    return bool(_TEMPORARY_TABLE.search(name))


def is_loopback(address: str) -> bool:
    return bool(_LOOPBACK.match(address))


def is_test_database(p: Process, named: Iterable[str] = ()) -> bool:
    """`named` is what the command itself says of its target, and outweighs the environment."""
    named = list(named)
    given = [p.env[name] for name in (*_URL_VARIABLES, *_NAME_VARIABLES) if name in p.env]
    if "" in (*p.args, *given) and has_test_variable(p):
        return True
    if urls := [word for word in named if _URL.search(word)]:
        return says_test(urls)
    if says_test(named):
        return True
    if any(given):  # frameworks take a URL whatever the stage
        return says_test(given)
    stages = [value for name, value in p.env.items() if _STAGE_VARIABLE.fullmatch(name)]
    return says_test([*named, *stages, p.via]) or says_test([*named, *configured(p)])


def has_test_variable(p: Process) -> bool:
    """Where the hook's environment lacks `$TEST_DATABASE_URL`, its name still tells."""
    return bool(_TEST_VARIABLE.search(p.inquiry.command))


def configured(p: Process) -> list[str]:
    """The URL or the name of the database, from the environment or else from `.env`."""
    settings = {**env_file(p, p.env.get(ENV_FILE, ".env")), **p.env}
    return [settings[name] for name in (*_URL_VARIABLES, *_NAME_VARIABLES) if settings.get(name)][:1]


def is_remote_database(p: Process) -> bool:
    """A host without a dot is a service of the project's own Compose file."""
    hosts = [found[1] for url in configured(p) if (found := _URL.search(url))]
    return any("." in host and not is_loopback(host) for host in hosts)


def env_file(p: Process, word: str) -> dict[str, str]:
    text = p.files.text(p.path(word)).removeprefix("\ufeff")
    return dict(re.findall(r"""(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*["']?([^\s"'#]*)""", text))


def database_in_words(words: Iterable[str]) -> str:
    """Such as " (shop on db.example.com)", with no user or password."""
    for word in filter(None, words):
        found = _URL.search(word)
        return f" ({' on '.join(filter(None, (found[2], found[1]))) if found else word.partition('?')[0]})"
    return ""


def is_local_cluster(p: Process, call: Call) -> bool:
    given = call.values("--context", "--kube-context") or [p.inquiry.notes.get("context", "")]
    if not given[-1]:
        files = [*call.values("--kubeconfig"), p.env.get("KUBECONFIG"), f"{p.env.get('HOME')}/.kube/config"]
        texts = (p.files.text(p.path(word)) for word in next(filter(None, files)).split(":"))
        given = re.findall(r"""(?m)^current-context:[ \t]*["']?([^\s"']+)""", "\n".join(texts))[:1] or [""]
    return bool(_LOCAL_CLUSTER.fullmatch(given[-1]))


def is_emulated(p: Process, call: Call) -> bool:
    endpoints = [*call.values("--endpoint-url", "--endpoint"), p.env.get("AWS_ENDPOINT_URL", "")]
    endpoints += [value for name, value in p.env.items() if name.endswith("_EMULATOR_HOST")]
    return call.has("--local") or any(map(is_loopback, endpoints))


def is_android_emulator(p: Process, call: Call) -> bool:
    serials = [*call.values("-s"), p.env.get("ANDROID_SERIAL", "")]
    return call.args[:1] == ("-e",) or any(word.startswith("emulator-") for word in serials)


def is_remade(path: str) -> bool:
    """Whether some name in the path is that of a cache, of build output or of a place for scratch."""
    return bool(scratch_part(path) or is_rebuilt(path) or re.search(r"(^|/)(vendor|log)(/|$)|\.sock$", path))


def is_scratch(p: Process, path: str) -> bool:
    """For a path on this machine. A home or a repository in the temporary folder is not scratch for that."""
    given = p.inquiry.circumstances
    tree = worktrees.containing(given.cwd)
    for top in filter(None, (tree.root if tree else "", given.env.get("HOME"))):
        if within(top, path):
            return False
        if within(path, top):
            return is_remade(os.path.relpath(path, top))
    return is_remade(path) or path.startswith(("/var/folders/", "/private/var/folders/"))
