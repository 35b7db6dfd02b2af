"""A repository as git shows it now, and as the earlier steps of a command would leave it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from controlplane.analysis.disk import Node
from controlplane.analysis.effects import AnalysisError, OutOfTimeError
from controlplane.analysis.inquiry import Inquiry
from controlplane.analysis.overlay import Overlay, below
from controlplane.analysis.values import UNKNOWN, known
from controlplane.core import worktrees
from controlplane.core.git import Answer, Git
from controlplane.core.paths import within

Tree = Mapping[str, str]  # blob ids, by path from the root. Submodules are left out.

_RELATIVE = re.compile(r"(.+?)((?:~\d{0,4}|\^)*)")


class Commit(NamedTuple):
    """A real commit, and those that the command would make on top of it."""

    base: str
    made: tuple[Tree, ...] = ()


class Stash(NamedTuple):
    commit: str  # empty for one that the command would make
    changes: Mapping[str, str | None] | None = None


class State(NamedTuple):
    head: Commit
    staged: Tree  # the index
    stashes: tuple[Stash, ...]
    saved: frozenset[str] = frozenset()  # paths whose uncommitted work went into a commit or a stash
    placed: Mapping[str, tuple[Node, str]] = {}  # the files that git would write, with their blobs


class Step(NamedTuple):
    """Worked out only if a later command needs it, so that `git add && git commit` asks git nothing."""

    root: str
    change: Callable[[State], State]
    branch: str | None = None
    tracks: bool = True  # it may change which files git tracks


class Repository:
    """`git_dir` is empty for a repository that the command itself makes.

    With `only`, the index and the trees hold nothing but what lies at these paths.
    """

    def __init__(self, inquiry: Inquiry, root: str, git_dir: str, only: Sequence[str] | None = None) -> None:
        self.inquiry, self.root, self.git_dir, self._only = inquiry, root, git_dir, only
        self._answers: dict[tuple[str, ...], Answer] = {}
        self._trees: dict[str, Tree] = {}
        self._states: dict[tuple[Step, ...], State] = {}

    # Asking

    @cached_property
    def _git(self) -> Git:
        return Git(self.root, self.git_dir or os.devnull)

    def ask(self, *args: str, folder: str = "") -> Answer:
        argv = ("-C", folder or self.root, *args)
        if not self.git_dir or not known(*args):
            return Answer()
        if argv not in self._answers:
            try:
                self._answers[argv] = self._git.run(*argv, timeout=self.inquiry.seconds_left())
            except TimeoutError as error:
                raise OutOfTimeError(str(error)) from None
        if not self._answers[argv].started:
            raise AnalysisError(f"Git cannot be run: {self._answers[argv].errors}.")
        return self._answers[argv]

    def entries(self, *args: str) -> list[str]:
        return self.ask(*args).text.split("\0")[:-1]

    def _listed(self, *args: str) -> list[str]:
        if self._only is None:
            return self.entries(*args)
        return self.entries("--literal-pathspecs", *args, "--", *self._only) if self._only else []

    def narrowed(self, paths: Sequence[str]) -> Repository:
        narrow = Repository(self.inquiry, self.root, self.git_dir, paths)
        narrow._git, narrow._answers = self._git, self._answers
        return narrow

    def setting(self, key: str) -> str:
        try:
            return self._git.config(self.inquiry.seconds_left()).get(key, "")
        except TimeoutError as error:
            raise OutOfTimeError(str(error)) from None

    def object_id(self, name: str) -> str:
        return "" if name.startswith("-") else self.ask("rev-parse", "--verify", "-q", name).text.strip()

    # As it is

    @cached_property
    def head(self) -> Commit:
        return Commit(self.object_id("HEAD"))

    @cached_property
    def index(self) -> Tree:
        listed = (entry.partition("\t") for entry in self._listed("ls-files", "-sz"))
        return {name: facts.split()[1] for facts, _, name in listed if not facts.startswith("160000")}

    @cached_property
    def _modified(self) -> frozenset[str]:
        return frozenset(self._listed("ls-files", "-mz"))

    def tree(self, commit: Commit) -> Tree:
        if commit.made:
            return commit.made[-1]
        if commit.base not in self._trees:
            listed = (entry.partition("\t") for entry in self._listed("ls-tree", "-rz", commit.base))
            self._trees[commit.base] = {name: it.split()[2] for it, _, name in listed if " blob " in it}
        return self._trees[commit.base]

    def stored_blob(self, name: str) -> str | None:
        """What is in a file now. None if it is missing."""
        if name in self.index and name not in self._modified:
            return self.index[name]
        path = below(self.root, name)
        node = self.inquiry.disk.node(path)
        if not node or node.kind == "folder":
            return None
        return _blob_id(node.text if node.kind == "link" else self.inquiry.disk.text(path))

    def holds_work(self, name: str) -> bool:
        return self.stored_blob(name) not in (None, self.tree(self.head).get(name))

    # As it would be

    def steps(self, files: Overlay) -> tuple[Step, ...]:
        return tuple(step for step in files.git_steps if step.root == self.root)

    def state(self, files: Overlay) -> State:
        steps = self.steps(files)
        if () not in self._states:
            stashes = self.ask("rev-list", "--walk-reflogs", "refs/stash", "--").text.split()
            self._states[()] = State(self.head, self.index, tuple(map(Stash, stashes)))
        for count, step in enumerate(steps):
            if steps[: count + 1] not in self._states:
                self._states[steps[: count + 1]] = step.change(self._states[steps[:count]])
        return self._states[steps]

    def branch(self, files: Overlay) -> str:
        """Empty when HEAD is detached."""
        switched = [step.branch for step in self.steps(files) if step.branch is not None]
        return switched[-1] if switched else worktrees.Worktree(self.root, self.git_dir, "").branch()

    def blob(self, files: Overlay, state: State, name: str) -> str | None:
        self.inquiry.seconds_left()
        path = below(self.root, name)
        if not files.changes or (node := files.node(path)) is self.inquiry.disk.node(path):
            return self.stored_blob(name)
        if not node or node.kind == "folder":
            return None
        if name in state.placed and state.placed[name][0] is node:
            return state.placed[name][1]
        return _blob_id(node.text if node.kind == "link" else files.text(path))

    def resolve(self, files: Overlay, name: str) -> Commit | None:
        found = _RELATIVE.fullmatch("@{-1}" if name == "-" else name)
        if not found or not known(name):
            return None
        if self.steps(files) and found[1] in ("HEAD", "@", self.branch(files)):
            base, made = self.state(files).head
            back = sum(int(step[1:] or 1) for step in re.findall(r"~\d*|\^", found[2]))
            if back <= len(made):
                return Commit(base, made[: len(made) - back])
            name = f"{base}~{back - len(made)}"
        else:
            name = found[0]
        commit = self.object_id(f"{name}^{{commit}}")
        return Commit(commit) if commit else None


def find(inquiry: Inquiry, files: Overlay, cwd: str, git_dir: str, work_tree: str) -> Repository | None:
    """All paths are resolved. `git_dir` and `work_tree` are empty unless the command names them."""
    root = cwd
    while not git_dir:
        if marker := files.node(below(root, ".git")):
            tree = worktrees.at(root) if marker.origin == below(root, ".git") else None
            git_dir = tree.git_dir if tree else ""
            break
        if root == "/":
            return None
        root = os.path.dirname(root)
    key = ("git", work_tree or root, git_dir)
    if key not in inquiry.memo:
        inquiry.memo[key] = Repository(inquiry, work_tree or root, git_dir)
    repository: Repository = inquiry.memo[key]
    return repository


def relative(path: str, root: str) -> str | None:
    return path[len(below(root, "")) :] if within(path, root) else None


def _blob_id(text: str) -> str:
    import hashlib

    if not known(text):
        return UNKNOWN
    content = text.encode(errors="surrogateescape")
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
