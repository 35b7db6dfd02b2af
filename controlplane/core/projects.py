"""The projects that `init` switched on in this home, and their clones on this machine."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from controlplane.core import faults, worktrees
from controlplane.core.errors import ControlplaneError
from controlplane.core.files import DAMAGED, locked, stamp, write_atomic
from controlplane.core.home import Home
from controlplane.core.worktrees import Worktree

EMBEDDED = "embedded"
# In a clone's git folder. It keeps the clone in its project through a move, a new remote or a first commit.
MARKER = "controlplane-project"
FAULT = "projects"
FILES = ("projects.json", "projects.copy.json")


@dataclass(frozen=True)
class Project:
    id: str  # a UUID, the same on every machine
    name: str
    database: str  # EMBEDDED, or a URL without a password
    member: str  # this person's Postgres login
    person: str  # their name, to show
    keys: list[str] = field(default_factory=list)  # see `identity`
    clones: list[str] = field(default_factory=list)  # roots; `roots` adds their linked worktrees
    automation: bool = False  # set up by `init --ci`
    active: bool = True  # False after `leave`

    def roots(self) -> list[str]:
        """Every worktree of the project that is known on this machine and still there."""
        found = [tree for root in self.clones if (tree := worktrees.at(root))]
        ours = [tree for tree in found if marked(tree) in (self.id, None)]
        linked = (root for tree in ours for root in worktrees.linked_roots(tree.common_dir))
        return list(dict.fromkeys([*(tree.root for tree in ours), *linked]))


@dataclass(frozen=True)
class Checkout:
    """One worktree of a project."""

    project: Project
    worktree: Worktree

    @property
    def root(self) -> str:
        return self.worktree.root


def known(home: Home) -> dict[str, Project]:
    """By id, those that were left included. The file is kept twice, since rules depend on it."""
    for path in _paths(home):
        if found := stamp(path):
            try:
                return _parse(path, found)
            except DAMAGED:
                faults.record(home, FAULT, f"{path} is damaged.", "Run `controlplane init` again.")
    return {}


def active(home: Home) -> list[Project]:
    return [project for project in known(home).values() if project.active]


@contextmanager
def editing(home: Home) -> Iterator[dict[str, Project]]:
    with locked(home.path / "locks/projects"):
        projects = dict(known(home))
        yield projects
        text = json.dumps({"version": 1, "projects": [asdict(each) for each in projects.values()]}, indent=1)
        for path in _paths(home):
            write_atomic(Path(path), text)
    faults.clear(home, FAULT)


def enrol(home: Home, project: Project, tree: Worktree) -> Checkout:
    """Save the project, with this worktree's clone as one of its own."""
    with editing(home) as projects:
        earlier = projects.get(project.id, project)
        clones = [root for root in earlier.clones if worktrees.at(root)]
        project = projects[project.id] = replace(
            project,
            keys=list(dict.fromkeys([*earlier.keys, *project.keys])),
            clones=list(dict.fromkeys([*clones, _clone_root(tree)])),
        )
    with suppress(OSError):  # a read-only clone is still found by its keys
        write_atomic(Path(tree.common_dir, MARKER), project.id + "\n", 0o644)
    return Checkout(project, tree)


def locate(home: Home, folder: str) -> Checkout | None:
    """The project that a folder belongs to. None without `init`, and after `leave`.

    A new clone of a known project joins it here. A submodule belongs to the project around it.
    """
    projects = known(home)
    tree = worktrees.containing(folder) if projects else None
    while tree:
        project = projects.get(marked(tree) or "") or _by_key(projects, tree)
        if project and not project.active:
            return None
        if project:
            if _clone_root(tree) not in project.clones:
                with suppress(OSError):
                    return enrol(home, project, tree)
            return Checkout(project, tree)
        tree = worktrees.containing(os.path.dirname(tree.root)) if "/modules/" in tree.git_dir else None
    return None


def marked(tree: Worktree) -> str | None:
    try:
        with open(f"{tree.common_dir}/{MARKER}", encoding="ascii", errors="replace") as file:
            return file.read(64).strip()
    except OSError:
        return None


def _clone_root(tree: Worktree) -> str:
    """The main worktree; a bare repository has none, so each linked one stands for itself."""
    return tree.common_dir.removesuffix("/.git") if tree.common_dir.endswith("/.git") else tree.root


def _by_key(projects: dict[str, Project], tree: Worktree) -> Project | None:
    key = _best_key(tree.root, (stamp(f"{tree.common_dir}/config"), stamp(f"{tree.root}/.controlplane.toml")))
    return next((project for project in projects.values() if key in project.keys), None)


@lru_cache(maxsize=256)
def _best_key(root: str, _stamps: object) -> str | None:
    from controlplane.core import identity

    try:
        return next(iter(identity.keys(root)), None)
    except ControlplaneError:
        return None  # `init` reports the broken file


def parse(content: bytes) -> dict[str, Project]:
    found = [Project(**entry) for entry in json.loads(content)["projects"]]
    for each in found:
        texts = (each.id, each.name, each.database, each.member, each.person, *each.keys, *each.clones)
        if set(map(type, texts)) != {str} or {type(each.keys), type(each.clones)} != {list}:
            raise TypeError("a value has the wrong type")
    return {each.id: each for each in found}


def _paths(home: Home) -> list[str]:
    return [f"{home.path}/{name}" for name in FILES]


@lru_cache(maxsize=4)
def _parse(path: str, _stamp: object) -> dict[str, Project]:
    return parse(Path(path).read_bytes())
