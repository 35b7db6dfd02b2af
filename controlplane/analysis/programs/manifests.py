"""Which commands of a package manager rewrite the project's manifest or its lock file.

Installing what is already declared (`npm install`, `uv sync`) counts as changing neither.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from controlplane.analysis import patterns
from controlplane.analysis.options import parse
from controlplane.analysis.overlay import below
from controlplane.analysis.process import Process
from controlplane.analysis.usage import Call, Table
from controlplane.analysis.values import known


class Manager(NamedTuple):
    """Commands are patterns of `usage` less the program, parted by commas. Spaces part other lists."""

    manifests: str  # globs; the nearest folder upwards that has one is the project
    locks: str = ""  # it rewrites those that are there, or else makes the first
    both: str = ""  # the commands that rewrite both
    named: str = ""  # those that do so only when given a package
    lock: str = ""  # those that rewrite the lock file alone
    manifest: str = ""
    starts: str = ""  # those that begin a project here, or in the folder that they are given
    folder: str = ""  # options that name the project's folder, or its manifest
    member: str = ""  # options that name a member of the workspace
    keeps_lock: str = ""  # options with which the lock file stays as it is
    unless: str = ""  # and those with which everything does
    makes_lock: bool = True


_JAVASCRIPT = Manager("package.json", unless="-g --global --no-save", keeps_lock="--no-lockfile")
_PYTHON = Manager("pyproject.toml", both="add|remove", lock="lock|update", starts="init|new")
MANAGERS = {
    "npm": _JAVASCRIPT._replace(
        locks="package-lock.json npm-shrinkwrap.json",
        named="install|i|in|add|isntall|install-test|it|uninstall|un|remove|rm|r|unlink|version",
        both="update|up|upgrade --save|-S, link --save, audit fix --force",
        lock="update|up|upgrade|dedupe|ddp|shrinkwrap, audit fix, install|i --package-lock-only",
        manifest="pkg set|delete|fix",
        starts="init -y|--yes",
        folder="-C --prefix",
        member="-w --workspace",
        keeps_lock="--no-package-lock",
    ),
    "pnpm": _JAVASCRIPT._replace(
        locks="pnpm-lock.yaml",
        both="add|remove|rm|uninstall|un|update|up|upgrade|patch-commit",
        named="install|i",
        lock="dedupe|import, install|i --lockfile-only|--fix-lockfile|--no-frozen-lockfile",
        manifest="pkg set|delete|fix, audit --fix, version *",
        starts="init",
        folder="-C --dir --prefix",
        member="-F --filter",
    ),
    "yarn": _JAVASCRIPT._replace(
        locks="yarn.lock",
        both="add|remove|up, upgrade --latest|-L, workspace * add|remove|up",
        named="upgrade",
        lock="upgrade|dedupe|import, install --mode=update-lockfile",
        manifest="version *, version --patch|--minor|--major|--new-version, set version",
        starts="init",
        folder="--cwd",
    ),
    "bun": _JAVASCRIPT._replace(
        locks="bun.lock bun.lockb",
        both="add|a|remove|rm|uninstall|update",
        named="install|i",
        lock="install|i --lockfile-only",
        manifest="pm version *, pm pkg set|delete|fix",
        starts="init",
        folder="--cwd",
    ),
    "deno": Manager("deno.json deno.jsonc package.json", "deno.lock", "add|remove|update", "install|i"),
    "ncu|npm-check-updates": Manager("package.json", manifest="-u|--upgrade"),
    "expo": _JAVASCRIPT._replace(
        locks="package-lock.json yarn.lock pnpm-lock.yaml bun.lock", named="install", both="install --fix",
        makes_lock=False,
    ),
    "corepack": Manager("package.json", manifest="use|up"),
    "uv": _PYTHON._replace(
        locks="uv.lock",
        both="add|remove, version *, version --bump",
        lock="lock, sync -U|--upgrade|-P|--upgrade-package",
        folder="--directory --project",
        member="--package",
        keeps_lock="--frozen --locked --check-exists",
        unless="--script",
    ),
    "poetry": _PYTHON._replace(
        locks="poetry.lock", manifest="version *, source add|remove", folder="-C --directory -P --project"
    ),
    "pdm": _PYTHON._replace(locks="pdm.lock", folder="-p --project", unless="-g --global"),
    "rye": _PYTHON._replace(locks="requirements.lock requirements-dev.lock", manifest="version *"),
    "pixi": Manager(
        "pixi.toml pyproject.toml", "pixi.lock", "add|remove|rm|upgrade", lock="lock|update",
        folder="--manifest-path",
    ),
    "pipenv": Manager("Pipfile", "Pipfile.lock", "uninstall", "install|upgrade", "lock|update|upgrade"),
    "cargo": Manager(
        "Cargo.toml", "Cargo.lock", "add|remove|rm|upgrade|set-version", lock="update|generate-lockfile",
        starts="init|new", folder="-C --manifest-path", member="-p --package", keeps_lock="--locked --frozen",
    ),
    "go": Manager(
        "go.mod", "go.sum", "get, mod tidy !-diff", manifest="mod edit !-print !-json", folder="-C"
    ),
    "bundle|bundler": Manager(
        "Gemfile", "Gemfile.lock", "add|remove", lock="update, lock !--print", folder="--gemfile"
    ),
    "composer|composer.phar": Manager(
        "composer.json", "composer.lock", "require|req|r|remove|rm|bump", lock="update|u|upgrade",
        folder="-d --working-dir", keeps_lock="--no-update",
    ),
    "dotnet": Manager(
        "*.csproj *.fsproj *.vbproj", "packages.lock.json",
        "add|remove package|reference, add|remove * package|reference, package|reference add|remove",
        lock="restore --force-evaluate", folder="--project", makes_lock=False,
    ),
    "dart|flutter": Manager(
        "pubspec.yaml", "pubspec.lock", "pub add|remove, pub upgrade --major-versions",
        lock="pub upgrade|downgrade", folder="-C --directory",
    ),
    "swift": Manager(
        "Package.swift", "Package.resolved", lock="package update", manifest="package add-*",
        folder="--package-path",
    ),
    "pod": Manager("Podfile", "Podfile.lock", lock="update", folder="--project-directory"),
    "mix": Manager("mix.exs", "mix.lock", lock="deps.update|deps.unlock !--check-unused"),
    "mvn|mvnw": Manager("pom.xml", manifest="... versions:set*|versions:u[sp]*", folder="-f"),
    "gradle|gradlew": Manager("build.gradle*", "gradle.lockfile", lock="--write-locks|--update-locks"),
    "nix": Manager("flake.nix", "flake.lock", lock="flake update|lock"),
    "terraform|tofu": Manager(
        "*.tf", ".terraform.lock.hcl", lock="init -upgrade, providers lock", folder="-chdir"
    ),
}  # fmt: skip

_COMMANDS = Table(
    (f"{programs} {command}", (manager, role))
    for programs, manager in MANAGERS.items()
    for role in ("both", "named", "lock", "manifest", "starts")
    for command in getattr(manager, role).split(", ")
    if command
)
_EXPORTS = Table((command, None) for command in ("uv|poetry|pdm export", "uv pip compile"))
# An option's value is not a package's name.
_VALUED = (
    "C w F prefix dir cwd workspace filter loglevel registry omit include only cache tag before reporter "
    "store-dir userconfig install-strategy cpu os libc network-concurrency linker backend python categories "
    "name vcs edition build-backend"
)


def rewrite(p: Process) -> None:
    call = Call(p.name, tuple(p.args))
    for _ in _EXPORTS.find([p.name, *p.args]):
        p.write("".join(call.values("-o", "--output-file", "--output")[-1:]))
    for (manager, role), rest in _COMMANDS.find([p.name, *p.args]):
        if _has(call, f"--dry-run --check {manager.unless}") or "--location=global" in p.args:
            return
        names = [word for word in parse(rest, _VALUED).operands if not word.isdecimal()]
        if role == "starts":
            _start(p, manager, names[-1] if names else ".")
        if role == "starts" or (role == "named" and not names):
            continue
        for folder in _projects(p, manager, call):
            manifests = _manifests(p, manager, folder) if role != "lock" else []
            locks = _locks(p, manager, folder) if role != "manifest" else []
            # The old text stays in the overlay, since later steps still find their scripts in it.
            for path in manifests + ([] if _has(call, manager.keeps_lock) else locks):
                p.replacing(p.path(path))


def _start(p: Process, manager: Manager, folder: str) -> None:
    """Later steps then find the new manifest, and not the one above it. Only npm amends one that is there."""
    path = p.path(f"{folder}/{manager.manifests}")
    if not p.kind(path):
        p.make_folder(folder)
        p.write(path)
    elif p.name == "npm":
        p.replacing(path)


def _has(call: Call, options: str) -> bool:
    return call.has(*options.split())


def _projects(p: Process, manager: Manager, call: Call) -> list[str]:
    named = call.values(*manager.folder.split()) or [word for word in p.args if word.endswith("proj")]
    start = p.path(named[-1] if named else ".")
    if not p.kind(start):
        return []
    around = [folder for folder in _upwards(p, start) if _manifests(p, manager, folder)]
    members = call.values(*manager.member.split()) if manager.member else []
    if p.args[:1] == ["workspace"]:
        members = p.args[1:2]
    if p.name == "pnpm" and call.has("-w", "--workspace-root"):
        return [folder for folder in around if p.kind(below(folder, "pnpm-workspace.yaml"))][:1]
    if call.has("--workspaces", "--recursive") or (p.name == "pnpm" and call.has("-r")):
        members = members or ["*"]
    for root in around if members else ():
        if found := list(_members(p.child(p.argv, cwd=root), manager.manifests, members)):
            return found
    return around[:1]


def _members(root: Process, manifest: str, wanted: list[str]) -> Iterator[str]:
    from controlplane.analysis.programs.packages import workspace_members
    from controlplane.analysis.programs.selection import glob

    if manifest == "package.json":
        yield from workspace_members(root, wanted)
        return
    listed = re.search(r"(?m)^members\s*=\s*\[([^\]]*)", root.files.text(root.path(manifest)))
    for pattern in re.findall(r"""["']([^"']+)["']""", listed[1] if listed else ""):
        for folder in glob(root, pattern):
            text = root.files.text(root.path(f"{folder}/{manifest}"))
            if (name := re.search(r"""(?m)^name\s*=\s*["']([^"']+)""", text)) and name[1] in wanted:
                yield root.path(folder)


def _upwards(p: Process, folder: str) -> Iterator[str]:
    """As far as the repository's root."""
    while known(folder) and folder != "/":
        yield folder
        folder = "/" if p.files.node(below(folder, ".git")) else os.path.dirname(folder)


def _manifests(p: Process, manager: Manager, folder: str) -> list[str]:
    for glob in manager.manifests.split():
        names = p.files.names(folder) if "*" in glob else [glob]
        paths = [below(folder, name) for name in names if patterns.matches(glob, name)]
        if found := [path for path in paths if p.kind(path) == "file"]:
            return found
    return []


def _locks(p: Process, manager: Manager, project: str) -> list[str]:
    """The members of a workspace share the lock file at its root."""
    names = manager.locks.split()
    for folder in _upwards(p, project):
        if found := [path for name in names if p.kind(path := below(folder, name)) == "file"]:
            return found
    return [below(project, name) for name in names[: manager.makes_lock]]
