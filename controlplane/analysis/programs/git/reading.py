"""Commands that only look: what they read, what they print, and their options that write a file."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from controlplane.analysis.effects import Action
from controlplane.analysis.options import parse
from controlplane.analysis.programs.git.command import Command, difference
from controlplane.analysis.programs.git.repository import relative
from controlplane.analysis.values import UNKNOWN, known, unlines

# Git is asked a command's own question only with these options. None of them writes or starts anything.
_SAFE = re.compile(
    r"--|-[zlLiwEFPIvnrdmocRspqtuhe1-9]+|-U\d+|-uall|-uno|--(name-only|name-status|cached|staged|others|ignored"
    r"|modified|deleted|exclude-standard|directory|full-name|full-tree|no-renames|no-commit-id|relative|null"
    r"|files-with-matches|files-without-match|ignore-case|word-regexp|fixed-strings|extended-regexp|untracked"
    r"|porcelain|short|quiet|verify|exit-code|no-color|abbrev-ref|binary|count|oneline|merge-base"
    r"|(diff-filter|exclude|untracked-files|max-count|porcelain)=.*|(pretty|format)=(format:)?(%[Hhs])?)"
)
_NO_CONTENT = ("name-only", "name-status", "stat", "numstat", "shortstat", "quiet", "s", "no-patch", "t", "e")


def answer(g: Command) -> None:
    p = g.p
    is_test = "--quiet" in p.args or "--exit-code" in p.args
    # Git sees the files as they are now, so its status says nothing after a step that changes them.
    is_wanted = p.wants_output() or (
        is_test and not (p.files.changes or p.files.git_steps) and p.inquiry.may_dig()
    )
    if not is_wanted or not known(*p.args) or not g.repository.git_dir:
        return
    if not all(_SAFE.fullmatch(word) for word in p.args if word.startswith("-")):
        return
    said = g.repository.ask(g.verb, *p.args, folder=p.cwd)
    p.status = said.ok
    p.emit(said.text)


def rev_parse(g: Command) -> None:
    here = relative(g.p.cwd, g.root) or ""
    plain = {
        "--show-toplevel": g.root,
        "--show-prefix": here and f"{here}/",
        "--show-cdup": "../" * len(here.split("/")) if here else "",
        "--is-inside-work-tree": "true",
        "--git-dir": g.repository.git_dir or g.path(".git"),
        "--absolute-git-dir": g.repository.git_dir or g.path(".git"),
        "--abbrev-ref HEAD": g.branch or "HEAD",
    }
    if (question := " ".join(g.p.args)) in plain:
        g.p.succeed()
        g.p.emit(f"{plain[question]}\n")
    else:
        answer(g)


def show(g: Command) -> None:
    p, options = g.p, parse(g.p.args, "output n S G L author since until grep")
    p.write(options.get("output"))
    has_content = g.verb != "log" or options.has("p", "u", "patch", "L")
    if has_content and not options.has(*_NO_CONTENT):
        _read(g, options.operands)
    if g.verb == "diff" and options.has("name-only") and g.repository.steps(p.files) and not options.operands:
        if p.wants_output():
            staged = options.has("cached", "staged")
            names = difference(g.tree(), g.state.staged) if staged else g.differing(g.state.staged)
            p.emit(unlines(sorted(names), "\0" if options.has("z") else "\n"))
    elif g.verb not in ("blame", "annotate"):
        answer(g)


def grep(g: Command) -> None:
    options = parse(g.p.args, "e f A B C m max-depth max-count threads")
    words = options.operands if options.has("e", "f") else options.operands[1:]
    if not options.has("l", "L", "q", "c", "name-only", "files-with-matches", "quiet", "count"):
        _read(g, words)
        if options.has("no-index", "no-exclude-standard") and not words:
            g.p.read(".", tree=True)
    answer(g)


def _read(g: Command, words: Sequence[str]) -> None:
    """A file's stored versions are as secret as the file."""
    for word in filter(known, words):
        _, colon, name = word.rpartition(":")
        if colon and name:
            g.p.report(Action.READ, g.p.path(name if name.startswith(("./", "../")) else g.path(name)))
        elif (kind := g.p.kind(word)) == "file":
            g.p.read(word)
        elif kind == "folder" and g.p.path(word) != g.root:
            for tracked in g.pathspec([word]).among(g.repository.index):
                g.p.report(Action.READ, g.path(tracked))


def export(g: Command) -> None:
    p, options = g.p, parse(g.p.args, "o f L output output-directory file format prefix remote")
    words = options.operands
    if g.verb == "archive":
        from controlplane.analysis.programs.archives import stand_in

        def members() -> list[str]:
            commit = g.resolve("".join(words[:1]))
            names = g.pathspec(words[1:] or ["."]).among(g.tree(commit)) if commit else [UNKNOWN]
            return [options.get("prefix") + os.path.relpath(g.path(name), p.path(".")) for name in names]

        content = stand_in(p, members)
        p.write(options.get("o", "output"), content)
        p.emit(content)
        _read(g, words[1:])
    elif g.verb == "bundle" and words[:1] == ["create"]:
        p.write("".join(words[1:2]).removeprefix("-"))
    elif g.verb == "format-patch" and not options.has("stdout"):
        folder = options.get("o", "output-directory", default=".")
        p.write(options.get("output") or os.path.join(folder, f"{p.inquiry.fresh_name()}.patch"), UNKNOWN)
    elif g.verb == "merge-file" and not options.has("p", "stdout"):
        p.edit("".join(words[:1]))
    elif g.verb == "config":
        looks = options.has("l", "list", "get", "get-all", "get-regexp") or words[:1] in (["get"], ["list"])
        changes = not looks and (words[1:] or options.has("unset", "unset-all", "remove-section"))
        (p.write if changes else p.read)(options.get("f", "file"))
