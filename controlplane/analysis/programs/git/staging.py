"""add, commit, rm and mv."""

from __future__ import annotations

import os
from functools import partial

from controlplane.analysis.options import parse
from controlplane.analysis.programs import copying
from controlplane.analysis.programs.git.command import Command, changed, difference, untracked
from controlplane.analysis.programs.git.pathspecs import Ignored
from controlplane.analysis.programs.git.repository import Commit, State, relative
from controlplane.analysis.values import known


def add(g: Command) -> None:
    options = parse(g.p.args, "pathspec-from-file")
    if options.has("n", "dry-run", "p", "patch", "i", "interactive", "N", "intent-to-add"):
        return
    if not options.operands and not options.has("A", "all", "u", "update"):
        return
    for word in filter(known, options.operands):
        g.p.read(word)
    spec, files = g.pathspec(options.operands, options), g.p.files.copy()

    def change(state: State) -> State:
        ignored = Ignored(g.repository, files, standard=not options.has("f", "force"))
        new = () if options.has("u", "update") else untracked(g.root, files, state.staged, ignored)
        staged = {name: g.repository.blob(files, state, name) for name in spec.among(state.staged, new)}
        return state._replace(staged=changed(state.staged, staged))

    if spec.certain:
        g.then(change)


def commit(g: Command) -> None:
    options = parse(g.p.args, "m F C c t message file author date template fixup squash trailer cleanup")
    if known(source := options.get("F", "file")):
        g.p.read(source)
    if options.has("dry-run"):
        return
    spec, files = g.pathspec(options.operands), g.p.files.copy()

    def change(state: State) -> State:
        before = g.repository.tree(state.head)
        names = spec.among(state.staged) if options.operands or options.has("a", "all") else []
        taken = {name: g.repository.blob(files, state, name) for name in names}
        index = changed(state.staged, taken)
        tree = changed(before, taken) if options.operands and not options.has("i", "include") else index
        whole = {
            n for n, blob in difference(before, tree).items() if g.repository.blob(files, state, n) == blob
        }
        base, made = state.head
        if options.has("amend"):
            base, made = (base, made[:-1]) if made else (g.repository.object_id(f"{base}^"), ())
        return state._replace(head=Commit(base, (*made, tree)), staged=index, saved=state.saved | whole)

    g.then(change)


def remove(g: Command) -> None:
    options = parse(g.p.args, "pathspec-from-file", longs="cached force dry-run")
    if options.has("n", "dry-run") or not (options.operands or options.has("pathspec-from-file")):
        return
    spec = g.pathspec(options.operands, options)
    names = spec.among(g.state.staged)
    needs_recursion = any(name.startswith(f"{path}/") for path in spec.paths for name in names)
    if needs_recursion and not options.has("r"):
        g.p.status = False
        return
    if not options.has("cached"):
        head = g.tree()
        dirty = any(g.blob(name) not in (None, head.get(name)) for name in names)
        if dirty and spec.certain and not options.has("f", "force"):
            g.p.status = False
            return
        g.overwrite(dict.fromkeys(names), discards=options.has("f", "force"), certain=spec.certain)
    if spec.certain:
        g.stage(dict.fromkeys(names))


def move(g: Command) -> None:
    p, options = g.p, parse(g.p.args, longs="force dry-run")
    if options.has("n", "dry-run") or len(options.operands) < 2:
        return
    *sources, target = options.operands
    into = p.kind(target) == "folder"
    for source in sources:
        to = f"{target}/{os.path.basename(source.rstrip('/'))}" if into else target
        old, new = (relative(p.path(word, follow=False), g.root) for word in (source, to))
        is_tracked = not known(source) or g.pathspec([source]).among(g.state.staged)
        if not is_tracked or (p.kind(to, follow=False) and not options.has("f", "force")):
            p.falter()
            continue
        copying.move(p, source, to)
        if old and new and known(old, new):
            g.then(partial(_renamed, old=old, new=new))


def _renamed(state: State, old: str, new: str) -> State:
    def moved(name: str) -> str:
        return new + name[len(old) :] if f"{name}/".startswith(f"{old}/") else name

    return state._replace(staged={moved(name): blob for name, blob in state.staged.items()})
