"""Commands that make or remove whole checkouts: clone, init, worktree, submodule, sparse-checkout."""

from __future__ import annotations

import os
import re
import shlex

from controlplane.analysis.disk import Node
from controlplane.analysis.options import parse
from controlplane.analysis.overlay import below
from controlplane.analysis.process import Process
from controlplane.analysis.programs import copying
from controlplane.analysis.programs.git.command import Command
from controlplane.analysis.values import known
from controlplane.core.git import uncommitted

_CREATE_VALUES = (
    "b o c u j branch origin config depth reference template filter jobs upload-pack separate-git-dir "
    "shallow-since shallow-exclude initial-branch object-format"
)


def create(p: Process, verb: str) -> None:
    words = parse(p.args, _CREATE_VALUES).operands
    if verb == "init":
        _checkout_at(p, "".join(words[:1]) or ".")
    elif words:
        humanish = re.split("[/:]", words[0].rstrip("/").removesuffix("/.git"))[-1].removesuffix(".git")
        _fill(p, words[1] if words[1:] else humanish)


def _fill(p: Process, word: str) -> None:
    """Git checks out only into an empty place."""
    if p.files.names(p.path(word)) or p.kind(word) == "file":
        p.status = False
    else:
        _checkout_at(p, word)
        p.not_understood()


def _checkout_at(p: Process, word: str) -> None:
    p.make_folder(word)
    if known(folder := p.path(word)) and not p.files.node(below(folder, ".git")):
        p.files.put(below(folder, ".git"), Node("folder"))


def worktree(g: Command) -> None:
    p, options = g.p, parse(g.p.args, "b B reason expire")
    verb, *words = options.operands or [""]
    if verb == "add" and words:
        _fill(p, words[0])
    elif verb == "move" and words[1:]:
        into = p.kind(words[1]) == "folder"
        copying.move(p, words[0], os.path.join(words[1], os.path.basename(words[0])) if into else words[1])
    elif verb == "remove" and words and not known(words[0]):
        for root in _linked(g) if options.has("f", "force") else ():
            p.delete(root, tree=True)
    elif verb == "remove" and words:
        named = [root for root in _linked(g) if root == p.path(words[0]) or root.endswith(f"/{words[0]}")]
        if len(named) == 1 and (options.has("f", "force") or _is_clean(p, named[0])):
            p.delete(named[0], tree=True)


def _linked(g: Command) -> list[str]:
    listed = g.repository.ask("worktree", "list", "--porcelain").text.split("\n")
    return [os.path.realpath(line[9:]) for line in listed if line.startswith("worktree ")][1:]


def _is_clean(p: Process, root: str) -> bool:
    """Ignored files do not count for git, and go with the folder."""
    return set((uncommitted(root, p.inquiry.seconds_left() / 2) or {}).values()) <= {"!!"}


def submodule(g: Command) -> None:
    p = g.p
    verb, *rest = parse(p.args, stop=True).operands or [""]
    options = parse(rest, "b j branch jobs depth name reference", stop=verb == "foreach")
    forced = options.has("f", "force")
    if verb == "add" and options.operands[1:]:
        _fill(p, options.operands[1])
    if not (verb == "foreach" or (forced and verb in ("deinit", "update"))):
        return
    listed = (entry.partition("\t") for entry in g.repository.entries("ls-files", "-sz"))
    names = [
        name for facts, _, name in listed if facts.startswith("160000") and p.kind(g.path(f"{name}/.git"))
    ]
    for name in names if verb == "foreach" else g.pathspec(options.operands).among(names):
        if verb == "foreach":
            script = shlex.join(options.operands) if options.operands[1:] else "".join(options.operands)
            env = {**p.env, "name": name, "sm_path": name, "path": name, "toplevel": g.root}
            p.shell(script, cwd=g.path(name), env=env, label=p.name)
        else:
            p.spawn(["git", "reset", "--hard"], cwd=g.path(name))
        if verb == "deinit":
            p.delete(g.path(name), tree=True)


def sparse_checkout(g: Command) -> None:
    options = parse(g.p.args)
    verb, *kept = options.operands or [""]
    if verb not in ("set", "init") or options.has("no-cone", "stdin") or not known(*kept):
        return
    cones, head = [f"{folder.strip('/')}/" for folder in kept], g.tree()

    def is_outside(name: str) -> bool:
        folder = name[: name.rfind("/") + 1]
        return bool(folder) and not any(cone.startswith(folder) or folder.startswith(cone) for cone in cones)

    gone = [name for name in g.state.staged if is_outside(name) and g.blob(name) == head.get(name)]
    g.overwrite(dict.fromkeys(gone), discards=False)
