"""One git command in a repository, and the verbs that its handlers share."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence

from controlplane.analysis.disk import Node
from controlplane.analysis.effects import Action, Effect
from controlplane.analysis.options import Options
from controlplane.analysis.overlay import Overlay, below
from controlplane.analysis.process import Process
from controlplane.analysis.programs.git.pathspecs import Ignored, Pathspec
from controlplane.analysis.programs.git.repository import Commit, Repository, State, Step, Tree
from controlplane.analysis.values import lines

Changes = Mapping[str, str | None]  # a blob for each path, or None where the file goes


class Command:
    def __init__(self, p: Process, repository: Repository, verb: str, settings: Mapping[str, str]) -> None:
        self.p, self.repository, self.verb, self.settings = p, repository, verb, settings
        self.root = repository.root

    @property
    def state(self) -> State:
        return self.repository.state(self.p.files)

    @property
    def branch(self) -> str:
        return self.repository.branch(self.p.files)

    def setting(self, key: str) -> str:
        return self.settings.get(key) or self.repository.setting(key)

    def resolve(self, name: str) -> Commit | None:
        return self.repository.resolve(self.p.files, name)

    def tree(self, commit: Commit | None = None) -> Tree:
        return self.repository.tree(commit or self.state.head)

    def blob(self, name: str) -> str | None:
        return self.repository.blob(self.p.files, self.state, name)

    def path(self, name: str) -> str:
        return below(self.root, name)

    def pathspec(self, words: Sequence[str], options: Options | None = None) -> Pathspec:
        if options and options.has("pathspec-from-file"):
            separator = "\0" if options.has("pathspec-file-nul") else "\n"
            words = lines(self.p.text(options.get("pathspec-from-file")), separator) or [os.pardir]
        inside = self.p.cwd if self.p.cwd.startswith(self.root) else self.root
        return Pathspec(self.root, inside, words, self.p.files)

    def then(
        self, change: Callable[[State], State], branch: str | None = None, *, tracks: bool = True
    ) -> None:
        self.p.files.git_steps += (Step(self.root, change, branch, tracks),)

    def stage(self, changes: Changes) -> None:
        self.then(lambda state: state._replace(staged=changed(state.staged, changes)))

    def differing(self, wanted: Changes) -> dict[str, str | None]:
        state, files = self.state, self.p.files
        return {name: to for name, to in wanted.items() if self.repository.blob(files, state, name) != to}

    def overwrite(self, wanted: Changes, *, discards: bool = True, certain: bool = True) -> None:
        """Makes files as `wanted` says. Unless it `discards`, git keeps what was in them."""
        changes, saved = self.differing(wanted), self.state.saved
        for name, blob in changes.items():
            path = self.path(name)
            there = self.p.files.disk.node(path)
            lost = discards and name not in saved and self.repository.holds_work(name)
            if there or blob:
                action = Action.CREATE if not there else Action.MODIFY if blob else Action.DELETE
                in_the_way = bool(there and there.kind == "folder")
                by = self.p.via + self.p.name
                self.p.inquiry.report(Effect(action, path, by, in_the_way, not certain, discards_work=lost))
        self.p.inquiry.doubtful |= not certain or self.p.inquiry.guessed
        if certain:
            self.bring(changes)

    def bring(self, changes: Changes) -> None:
        """Changes files without an effect, as when clean ones follow HEAD from commit to commit."""
        placed = {name: (Node("file"), blob) for name, blob in changes.items() if blob}
        for name in changes:
            self.p.files.put(self.path(name), placed[name][0] if name in placed else None)
        restores = self.verb in ("reset", "checkout", "restore")
        self.then(lambda state: state._replace(placed={**state.placed, **placed}), tracks=not restores)


def changed(tree: Tree, changes: Changes) -> Tree:
    return {name: blob for name, blob in {**tree, **changes}.items() if blob}


def difference(old: Tree, new: Tree) -> dict[str, str | None]:
    return {name: new.get(name) for name in old.keys() | new.keys() if old.get(name) != new.get(name)}


def untracked(root: str, files: Overlay, index: Tree, ignored: Ignored, folder: str = "") -> Iterator[str]:
    """The files that git neither tracks nor ignores."""
    for entry in files.names(below(root, folder) if folder else root):
        name = os.path.join(folder, entry)
        is_folder = files.kind(below(root, name)) == "folder"
        if entry == ".git" or name in index or ignored.covers(name, is_folder):
            continue
        if not is_folder:
            yield name
        elif not files.node(below(root, f"{name}/.git")):
            yield from untracked(root, files, index, ignored, name)
