"""cp, mv, ln and install, which share their way of naming a target."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import chain

from controlplane.analysis.disk import Node
from controlplane.analysis.effects import Action
from controlplane.analysis.options import Options, parse
from controlplane.analysis.overlay import below
from controlplane.analysis.process import Process
from controlplane.analysis.survey import Survey
from controlplane.analysis.values import UNKNOWN, known
from controlplane.core.paths import within

_VALUED = "t S target-directory suffix"
_LONGS = "recursive archive force no-clobber symbolic no-target-directory target-directory parents update"


def cp(p: Process) -> None:
    options = parse(p.args, _VALUED, longs=_LONGS)
    recursive = options.has("r", "R", "a", "recursive", "archive")
    follow = options.has("L", "H", "dereference") or not (
        recursive or options.has("P", "d", "no-dereference")
    )
    p.succeed()
    for source, target in _pairs(p, options):
        if p.kind(source, follow=follow) == "folder" and not recursive:
            p.status = False
        elif options.has("s", "symbolic-link", "l", "link") and p.kind(source) != "folder":
            _link(p, source, target, options.has("s", "symbolic-link"), options.has("f", "force"))
        else:
            copy(p, source, target, options, follow=follow)


def copy(
    p: Process, source: str, target: str, options: Options | None = None, *, follow: bool = True
) -> None:
    """Copies a file onto `target`, or a folder's content into it."""
    options = options or Options()
    origin = p.path(source, follow=follow)
    if p.files.kind(origin) != "link":
        p.read(source, tree=True)
    if source and (p.files.node(origin) or not known(origin) or p.inquiry.strangers):
        _merge(p, origin, target, options)


def _merge_folder(p: Process, origin: str, path: str, options: Options) -> None:
    survey = Survey(p.inquiry, p.files, origin, target=path)
    for name in chain(survey.names(origin), [survey.stand_in()] if survey.passes_over else []):
        _merge(p, below(origin, name), below(path, name), options, survey)
    for folder in survey.unfinished:
        p.replacing(os.path.join(path, folder, UNKNOWN), tree=True)


def _merge(p: Process, origin: str, target: str, options: Options, survey: Survey | None = None) -> None:
    p.inquiry.seconds_left()
    kind = p.files.kind(origin)
    replaces = kind == "link" or options.has("remove-destination", "b", "backup")
    path = p.path(target, follow=kind == "folder" or not replaces)
    there = p.files.node(path)
    if (within(path, origin) and not options.has("n")) or p.files.kind(os.path.dirname(path)) != "folder":
        p.falter()
    if path == origin:
        return
    if survey:
        survey.took(origin)
    if not known(path):
        p.replacing(path, tree=kind == "folder")
    elif not there:
        p.replacing(path, tree=kind == "folder")
        p.files.clone(origin if kind != "other" else UNKNOWN, path)
        if options.has("l", "link", "s", "symbolic-link") and (node := p.files.node(path)):
            p.files.changes[path] = node._replace(twin=node.origin)
    elif kind == there.kind == "folder" and not survey:
        _merge_folder(p, origin, path, options)
    elif kind == "folder":
        for name in survey.names(origin) if survey and there.kind == "folder" else ():
            _merge(p, below(origin, name), below(path, name), options, survey)
    elif there.kind == "folder":
        if not kind:  # a folder that cannot be seen into
            p.replacing(below(path, UNKNOWN), tree=True)
    elif not _spared(p, origin, path, options) and there.kind != "other":
        p.write(path, follow=not replaces)
        if kind != "other" and not there.twin:
            p.files.clone(origin, path)


def _spared(p: Process, origin: str, path: str, options: Options) -> bool:
    choice = options.last("n", "no-clobber", "i", "interactive", *["f", "force"] * (p.name == "mv"))
    if (
        choice in ("n", "no-clobber")
        or options.get("update").startswith("none")
        or options.has("attributes-only")
    ):
        return True
    if choice in ("i", "interactive"):
        return p.is_told_no()
    if not options.has("u", "update") or options.get("update") == "all":
        return False
    new, old = p.files.stat(origin), p.files.stat(path)
    return bool(new and old and new.st_mtime_ns <= old.st_mtime_ns)


def mv(p: Process) -> None:
    options = parse(p.args, _VALUED, longs=_LONGS)
    p.succeed()
    for source, target in _pairs(p, options, into_links=not options.has("h")):
        move(p, source, target, options)


def move(p: Process, source: str, target: str, options: Options | None = None) -> None:
    origin, path = p.path(source.rstrip("/") or source, follow=False), p.path(target, follow=False)
    kind, there = p.files.kind(origin) if source else None, p.files.kind(path)
    is_blocked = bool(
        p.files.holds_any(path) or (kind and there and (kind == "folder") != (there == "folder"))
    )
    if known(origin) and not kind and not p.inquiry.strangers:
        p.status = False
    elif there and _spared(p, origin, path, options or Options()):
        p.status = None
    elif (known(origin) and within(path, origin)) or is_blocked:
        p.status = False
    else:
        if p.files.kind(os.path.dirname(path)) != "folder" or p.path(source) == path:
            p.falter()
        if not known(origin, path) or there != "other":
            p.replacing(path, tree=kind == "folder")
        if known(path):
            p.files.clone(origin, path)
        if p.files.disk.node(origin):  # whoever moves a file can then read it under another name
            p.report(Action.READ, origin, tree=kind == "folder")
        p.delete(origin, tree=True)


def ln(p: Process) -> None:
    options = parse(p.args, _VALUED, longs=_LONGS)
    p.succeed()
    if len(options.operands) == 1 and not options.has("t", "target-directory"):
        options.operands.append(".")
    for source, target in _pairs(p, options, into_links=not options.has("n", "h", "no-dereference")):
        source = p.path(source) if options.has("r", "relative") else source
        _link(p, source, target, options.has("s", "symbolic"), options.has("f", "force", "b", "backup"))


def _link(p: Process, source: str, target: str, symbolic: bool, force: bool) -> None:
    path = p.path(target, follow=False)
    there = p.files.kind(path)
    if there == "folder" or (there and not force):
        p.status = False
    elif symbolic and (force or known(path)):
        p.place(path, Node("link", text=source))
    elif force or known(path):
        node = p.files.node(p.path(source)) or Node("file")
        p.read(source)
        p.place(path, node._replace(twin=node.origin))


def install(p: Process) -> None:
    options = parse(p.args, f"{_VALUED} m o g mode owner group")
    p.succeed()
    if options.has("d", "directory"):
        for word in options.operands:
            p.make_folder(word)
        return
    options.given.append(("remove-destination", ""))
    for source, target in _pairs(p, options):
        copy(p, source, target, options)


def ditto(p: Process) -> None:
    *sources, target = parse(p.args).operands or [""]
    for source in sources:
        into = p.kind(source) == "file" and p.kind(target) == "folder"
        copy(p, source, f"{target}/{os.path.basename(source)}" if into else target)


def _pairs(p: Process, options: Options, *, into_links: bool = True) -> Iterator[tuple[str, str]]:
    sources, target = options.operands, options.get("t", "target-directory")
    into = bool(target)
    if not into:
        *sources, target = sources or [""]
        is_folder = p.kind(target, follow=into_links) == "folder"
        into = (is_folder or len(sources) > 1) and not options.has("T", "no-target-directory")
        into |= target.endswith("/") and not is_folder and all(p.kind(word) != "folder" for word in sources)
    for source in sources if target else ():
        name = source if options.has("parents") else os.path.basename(source.rstrip("/"))
        if p.name == "cp" and source.endswith("/") and os.uname().sysname == "Darwin":
            name = "."  # BSD cp copies the content of `folder/`
        yield source, f"{target}/{'.' if name == '..' else name}" if into else target
