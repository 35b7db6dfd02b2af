"""Package managers: which one a command uses, and the dependencies that a command or an edit adds."""

from __future__ import annotations

import json
import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

from controlplane.analysis.deeds.tables import is_rehearsal
from controlplane.analysis.options import parse
from controlplane.analysis.process import Process
from controlplane.analysis.usage import Call, Table
from controlplane.analysis.values import known
from controlplane.core.conduct import MANAGERS

MAX_MANIFEST = 1_000_000

_SPELLINGS = {"mvn": "maven", "mvnw": "maven", "gradlew": "gradle", "bundle": "bundler", "yarnpkg": "yarn"}
_SPELLINGS |= {"mamba": "conda", "micromamba": "conda"}
_NAMES = {name for family in MANAGERS for name in family}
# Asking a manager changes nothing, and the project's own has no better answer.
_QUESTIONS = "view|info|show|search|list|ls|outdated|why|explain|freeze|whoami|ping|root|prefix|config|index"
_NOT_GLOBAL = "!--global|-g !--location=global"
_ADDING = Table(
    (pattern, manifests.split())
    for manifests, patterns in {
        "package.json": (
            f"npm|pnpm|bun install|i|in|add|a {_NOT_GLOBAL}",
            "yarn|deno|expo|ng add",
            "yarn workspace * add",
            "expo install",
        ),
        "pyproject.toml requirements.txt requirements-dev.txt Pipfile": (
            "uv|poetry|pdm|rye|pixi add",
            "pip|pipenv|conda|mamba|micromamba install",
            "uv pip install",
        ),
        "Cargo.toml": ("cargo add",),
        "go.mod": ("go get",),
        "Gemfile": ("bundle|bundler add", "gem install"),
        "composer.json": ("composer require|req",),
        "pubspec.yaml": ("dart|flutter pub add",),
        "": ("dotnet add ... package", "dotnet package add", "swift package add-dependency", "vcpkg install"),
    }.items()
    for pattern in patterns
)
# The options that take a value, since it is not a package.
_VALUED = (
    "C F G prefix dir cwd workspace filter registry group extra optional features package python name file "
    "requirement requirements constraint editable index index-url extra-index-url find-links target channel "
    "omit include loglevel tag cache cache-dir timeout retries trusted-host only-binary no-binary version "
    "source upgrade-strategy install-strategy progress-bar reporter store-dir root-user-action"
)
_SHORT_VALUED = {"npm": "w", "pnpm": "", "yarn": "", "bun": "", "go": ""}
_OWN_TOOLS = {"pip", "setuptools", "wheel"}
_NAME = re.compile(r"@?\d*[A-Za-z][\w./-]*")
_LISTED = {
    r"requirements.*\.(txt|in)": r"(?m)^\s*([A-Za-z0-9][\w.-]*)",
    r"go\.mod": r"(?m)^(?:require)?\s+([\w.-]+\.[\w./-]+) v",
    r"Gemfile": r"""(?m)^\s*gem\s+["']([^"']+)""",
    r"pom\.xml": r"<dependency>\s*<groupId>[^<]*</groupId>\s*<artifactId>([^<]+)",
    r"build\.gradle(\.kts)?": r"""(?:mplementation|api|Only)\s*\(?["']([\w.-]+:[\w.-]+)""",
    r".+\.[cf]sproj": r'<PackageReference\s+Include="([^"]+)',
}
_STRUCTURED = ("package.json", "composer.json", "pyproject.toml", "Cargo.toml", "Pipfile")
_MANIFEST = re.compile("|".join([*_LISTED, *map(re.escape, _STRUCTURED)]))
_SECTION = re.compile(r"(?i).*dependencies|dependency-groups|require(-dev)?|(dev-)?packages")


def manager_of(argv: Sequence[str]) -> str:
    """Empty for another program, for a mere question, and for what is installed outside the project."""
    call = _call(argv)
    name = _SPELLINGS.get(call.program, call.program)
    if name not in _NAMES or is_rehearsal(call) or {"-g", "--global"} & set(call.args):
        return ""
    verb = next((word for word in call.args if not word.startswith("-")), "")
    return "" if verb in _QUESTIONS.split("|") else name


def added_by_command(p: Process, argv: Sequence[str]) -> list[str]:
    """The packages that a command names, less those that the project has already."""
    call = _call(argv)
    valued = f"{_VALUED} {_SHORT_VALUED.get(call.program, 'r c e i f n p t')}"
    if call.args[:2] == ("pkg", "set"):
        return [found[1] for word in call.args if (found := re.match(r"\w*ependencies\.(.+?)=", word))]
    for manifests, rest in () if is_rehearsal(call) else _ADDING.find([call.program, *call.args]):
        words = [word for word in parse(rest, valued).operands if not word.startswith((".", "/", "file:"))]
        if call.program == "uv" and "pip" not in call.args:  # `uv add -r` writes them into the manifest
            files = [each for each in parse(rest, valued).all("r", "requirements") if p.kind(each)]
            words += [name for each in files for name in _declared("requirements.txt", p.text(each)) or ()]
        names = [found[0] for word in words if (found := _NAME.match(word))]
        new = [name for name in names if name not in _OWN_TOOLS and not name.endswith((".whl", ".txt"))]
        present = _declared_around(p, manifests) if new else set()
        return [name for name in new if _plain(name) not in present]
    return []


def is_manifest(path: str) -> bool:
    return bool(_MANIFEST.fullmatch(os.path.basename(path))) and "/node_modules/" not in path


def added_by_edit(path: str, before: str, after: str) -> list[str]:
    old, new = _declared(path, before), _declared(path, after)
    return [] if old is None or new is None else sorted(new - old)


def _call(argv: Sequence[str]) -> Call:
    call = Call.of(argv)
    return call._replace(program="pip") if re.fullmatch(r"pip[\d.]+", call.program) else call


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.lower())


def _declared_around(p: Process, manifests: Sequence[str]) -> set[str]:
    names: set[str] = set()
    folder, disk = p.folder(), p.inquiry.disk
    while folder != "/":
        for path in (f"{folder}/{name}" for name in manifests):
            names |= (_declared(path, disk.text(path)) or set()) if disk.node(path) else set()
        folder = "/" if disk.node(f"{folder}/.git") else os.path.dirname(folder)
    return names


def _declared(path: str, text: str) -> set[str] | None:
    """None if the manifest cannot be read."""
    name, text = os.path.basename(path), text.removeprefix("\ufeff")
    if len(text) > MAX_MANIFEST or not known(text):
        return None
    for names, entry in _LISTED.items():
        if re.fullmatch(names, name):
            return set(map(_plain, re.findall(entry, text)))
    try:
        table = json.loads(text or "{}") if name.endswith(".json") else tomllib.loads(text)
        return {_plain(found[0]) for each in _in_sections(table) if (found := _NAME.match(each))} - {"python"}
    except (ValueError, RecursionError):
        return None


def _in_sections(table: Any) -> Iterator[str]:
    for key, value in table.items() if isinstance(table, dict) else ():
        if not _SECTION.fullmatch(key) or (key == "packages" and "source" not in table):
            yield from _in_sections(value)
        elif isinstance(value, list):
            yield from (each for each in value if isinstance(each, str))
        elif isinstance(value, dict):
            for name, wanted in value.items():  # a package with its version, or a group with its list
                yield from (e for e in wanted if isinstance(e, str)) if isinstance(wanted, list) else [name]
