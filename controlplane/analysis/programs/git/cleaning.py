"""git clean. Git's own dry run says what goes, since that is often more than the arguments name."""

from __future__ import annotations

import os
from collections.abc import Iterator

from controlplane.analysis.effects import Action, Effect
from controlplane.analysis.options import Options, parse
from controlplane.analysis.overlay import Overlay
from controlplane.analysis.programs.git import narrowing
from controlplane.analysis.programs.git.command import Command, untracked
from controlplane.analysis.programs.git.pathspecs import Ignored
from controlplane.analysis.programs.git.repository import relative
from controlplane.analysis.survey import is_large
from controlplane.analysis.values import UNKNOWN, known, unlines

_WOULD = "Would remove "


def clean(g: Command) -> None:
    p, options = g.p, parse(g.p.args, "e exclude", longs="force dry-run exclude interactive")
    if options.has("n", "dry-run"):
        if p.wants_output():
            p.emit(unlines(_WOULD + word for word in _dry_run(g, options)))
        return
    answered = options.has("i", "interactive") and p.stdin
    if not (options.has("f", "force") or answered or g.setting("clean.requireforce") in ("false", "no", "0")):
        p.status = False
        return
    names = [relative(p.path(word, follow=False), g.root) or "" for word in _dry_run(g, options)]
    if _is_out_of_date(g):
        sweep = _Sweep(g, options)
        names = [*filter(sweep.takes, filter(None, names)), *sweep.under("")]
    g, stored = narrowing.to_paths(g, names), Overlay(p.files.disk)
    ignored = Ignored(g.repository, stored) if names else None
    for name in names:
        work = ignored is not None and _is_work(g, stored, ignored, name)
        if known(*options.operands):
            p.delete(g.path(name), tree=True, discards_work=work)
        else:
            p.inquiry.report(Effect(Action.DELETE, g.path(name), p.via + p.name, True, True, "*", work))


def _dry_run(g: Command, options: Options) -> list[str]:
    flags = [f"-{name[0]}" for name, _ in options.given if name in ("d", "x", "X", "f", "force")]
    flags += [f"--exclude={glob}" for glob in options.all("e", "exclude") if known(glob)]
    words = [word.replace(UNKNOWN, "*") for word in options.operands]
    folder = g.p.cwd if g.p.cwd.startswith(g.root) else g.root
    is_total = options.has("x") and options.has("d") and not options.has("X", "e", "exclude")
    if is_total and not words and is_large(g.p.path(folder)):
        # The dry run would go through every file in the folders that it takes whole.
        listed = g.repository.ask("ls-files", "-z", "--others", "--directory", folder=folder).text.split("\0")
        paths = [os.path.join(folder, name) for name in listed if name]
        takes_repositories = len(options.all("f", "force")) > 1
        return [path for path in paths if takes_repositories or not g.p.kind(os.path.join(path, ".git"))]
    printed = g.repository.ask("clean", "-n", *flags, "--", *words, folder=folder).text
    found = [unquoted(line.removeprefix(_WOULD)) for line in printed.split("\n") if line.startswith(_WOULD)]
    return found if folder == g.p.cwd else [g.path(name) for name in found]


def unquoted(name: str) -> str:
    """Git writes an awkward name as a C string."""
    if not name.startswith('"'):
        return name
    return os.fsdecode(os.fsencode(name[1:-1]).decode("unicode_escape").encode("latin-1"))


def _is_out_of_date(g: Command) -> bool:
    """Whether earlier steps changed what git tracks or ignores."""
    rules_changed = any(path.endswith(("/.gitignore", "/info/exclude")) for path in g.p.files.changes)
    return (
        rules_changed
        or any(step.tracks for step in g.repository.steps(g.p.files))
        or not g.repository.git_dir
    )


def _is_work(g: Command, stored: Overlay, ignored: Ignored, name: str) -> bool:
    is_folder = stored.kind(g.path(name)) == "folder"
    if ignored.covers(name, is_folder):
        return False
    inside = untracked(g.root, stored, {}, ignored, name) if is_folder else [name]
    return any(g.repository.holds_work(each) and each not in g.state.saved for each in inside)


class _Sweep:
    """What git would take, where it cannot be asked."""

    def __init__(self, g: Command, options: Options) -> None:
        self.g, self.options, self.files = g, options, g.p.files
        self.ignored = Ignored(
            g.repository, self.files, options.all("e", "exclude"), standard=not options.has("x")
        )
        self.spec = g.pathspec(options.operands or ["."])
        self.tracked = set(g.state.staged)
        for name in g.state.staged:
            while (name := os.path.dirname(name)) and name not in self.tracked:
                self.tracked.add(name)

    def takes(self, name: str) -> bool:
        is_folder = self.files.kind(self.g.path(name)) == "folder"
        return name not in self.tracked and self.ignored.covers(name, is_folder) == self.options.has("X")

    def under(self, folder: str) -> Iterator[str]:
        self.g.p.inquiry.seconds_left()
        for entry in self.files.names(self.g.path(folder) if folder else self.g.root):
            name = os.path.join(folder, entry)
            if entry == ".git":
                continue
            if self.files.kind(self.g.path(name)) != "folder":
                yield from [name] if self.takes(name) and self.spec.matches(name) else []
            elif self.files.node(self.g.path(f"{name}/.git")):
                continue
            elif name in self.tracked or any(path.startswith(f"{name}/") for path in self.spec.paths):
                yield from self.under(name)
            elif self.options.has("d") or self.options.operands:
                yield from self._untracked_folder(name)

    def _untracked_folder(self, name: str) -> Iterator[str]:
        is_ignored, only_ignored = self.ignored.covers(name, True), self.options.has("X")
        takes_all = (
            is_ignored if only_ignored else self.options.has("x") and not self.options.has("e", "exclude")
        )
        if takes_all and self.spec.matches(name):
            yield name
        elif only_ignored or not is_ignored:
            yield from self.under(name)
