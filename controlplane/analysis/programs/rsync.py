"""rsync and scp."""

from __future__ import annotations

import os
import re

from controlplane.analysis import patterns
from controlplane.analysis.disk import first_entries
from controlplane.analysis.options import Options, parse
from controlplane.analysis.overlay import below
from controlplane.analysis.process import Process
from controlplane.analysis.survey import FEW, LARGE, Survey
from controlplane.analysis.values import SOME, UNKNOWN, known, lines

_VALUED = (
    "e f B T M rsh filter exclude include exclude-from include-from files-from log-file backup-dir suffix "
    "link-dest compare-dest copy-dest chmod chown timeout port bwlimit max-size min-size temp-dir rsync-path"
)
_REMOTE = re.compile(r"[^/]+:")


def rsync(p: Process) -> None:
    options = parse(p.args, _VALUED)
    *sources, target = options.operands or [""]
    p.succeed()
    p.emit(UNKNOWN)
    p.write(options.get("log-file"), append=True)
    if options.has("n", "dry-run", "list-only") or not sources:
        return
    transfer = _Transfer(p, options)
    if options.has("files-from"):
        names = lines(p.text(options.get("files-from")), "\0" if options.has("0", "from0") else "\n")
        sources = [f"{sources[0]}/./{name}" for name in names]
    relative = options.has("R", "relative", "files-from")
    for source in sources:
        local = _REMOTE.sub("", source, count=1) if _REMOTE.match(source) else source
        name = local.rpartition("/./")[2].strip("/") if relative else os.path.basename(local)
        name = "" if name in (".", "..") else name
        single = len(sources) == 1 and p.kind(source) != "folder" and not relative and bool(name)
        into = not single or target.endswith("/") or p.kind(target) == "folder"
        place = os.path.join(target, name) if into else target
        if _REMOTE.match(source):
            _receive(p, place, folder=transfer.recursive, deletes=transfer.deletes)
        elif _REMOTE.match(target):
            transfer.start(p.path(source, follow=False), "", name)
        else:
            transfer.start(
                p.path(source, follow=False), p.path(place, follow=p.kind(source) == "folder"), name
            )


def scp(p: Process) -> None:
    options = parse(p.args, "i P o F l c J S")
    *sources, target = options.operands or [""]
    for source in sources:
        if _REMOTE.match(target):
            p.read("" if _REMOTE.match(source) else source, tree=True)
        elif _REMOTE.match(source):
            name = re.sub(r"[*?]", UNKNOWN, os.path.basename(source.partition(":")[2].rstrip("/")))
            _receive(p, os.path.join(target, name) if p.kind(target) == "folder" else target, folder=True)
        else:
            p.spawn(["cp", "-r", "--", source, target])


def _receive(p: Process, word: str, *, folder: bool, deletes: bool = False) -> None:
    p.not_understood()
    if p.kind(word) != "folder":
        p.write(word)
    elif deletes:
        p.delete(os.path.join(word, UNKNOWN), tree=True)
    elif folder:
        p.replacing(below(p.path(word), UNKNOWN), tree=True)


class _Transfer:
    def __init__(self, p: Process, options: Options) -> None:
        self.p, self.options = p, options
        self.recursive = options.has("r", "a", "recursive", "archive")
        self.deletes = any(name.startswith("del") and name != "delay-updates" for name, _ in options.given)
        self.removes = options.has("remove-source-files")
        self.sources: Survey
        self.targets: Survey
        self.rules: list[tuple[str, str]] = []
        for name, value in options.given:
            if name in ("exclude", "include"):
                self.rules.append(("-" if name == "exclude" else "+", value))
            elif name in ("exclude-from", "include-from"):
                self.rules += [
                    ("-" if name[0] == "e" else "+", line.strip()) for line in lines(p.text(value))
                ]
            elif name in ("f", "filter"):
                sign, _, pattern = value.partition(" ")
                merged = [line.strip() for line in lines(p.text(pattern))] if sign == ":-" else []
                self.rules += [("-", line) for line in merged]
                self.rules.append(({"exclude": "-", "include": "+", "protect": "P"}.get(sign, sign), pattern))

    def _rule(self, name: str, is_folder: bool) -> str:
        """The sign of the first rule that fits."""
        for sign, pattern in self.rules:
            if pattern.endswith("/") and not is_folder:
                continue
            body = pattern.rstrip("/")
            parts = name.split("/")
            tails = [name] if body[:1] == "/" else ["/".join(parts[start:]) for start in range(len(parts))]
            for variant in {body.lstrip("/"), body.lstrip("/").removesuffix("/***")}:
                if any(map(patterns.glob_regex(variant, False, "[^/]").fullmatch, tails)):
                    return sign
        return ""

    def start(self, origin: str, path: str, name: str) -> None:
        p = self.p
        self.sources = Survey(p.inquiry, p.files, origin if self.recursive else UNKNOWN, target=path)
        self.targets = Survey(p.inquiry, p.files, path if self.deletes and path else UNKNOWN)
        self.run(origin, path, name)
        if self.sources.passes_over:
            some = self.sources.stand_in()
            self.run(below(origin, some), path and below(path, some), os.path.join(name, some))
        if self.targets.passes_over and p.kind(origin) == "folder":
            self._delete_unlisted(origin, path, name)
        for folder in {*self.sources.unfinished, *self.targets.unfinished} if path else ():
            _receive(p, os.path.join(path, folder), folder=True, deletes=folder in self.targets.unfinished)

    def run(self, origin: str, path: str, name: str) -> None:
        """`path` is empty for another machine, and `name` is the path within the transfer."""
        p, files = self.p, self.p.files
        if self.options.has("L", "copy-links"):
            origin = p.path(origin)
        kind, there = files.kind(origin), files.kind(path) if path else None
        if name and self._rule(name, kind == "folder") == "-":
            return
        if not known(origin, path) or (not kind and p.inquiry.strangers) or p.inquiry.hurried():
            _receive(p, path, folder=True, deletes=self.deletes)
        elif kind != "folder":
            self._send(origin, path)
        elif self.recursive and not (there or self.rules or self.removes):
            p.read(origin, tree=True)
            if path and not self.options.has("existing"):
                p.replacing(path, tree=True)
                files.clone(origin, path)
        elif self.recursive and (path or self.removes or p.inquiry.circumstances.reads_matter):
            if there not in (None, "folder"):
                p.delete(path)
            if path:
                p.make_folder(path)
            for extra in self.targets.names(path) if self.deletes and path else ():
                if not files.node(below(origin, extra)):
                    self._delete(below(path, extra), os.path.join(name, extra))
            for child in self.sources.names(origin):
                self.run(below(origin, child), path and below(path, child), os.path.join(name, child))

    def _delete(self, path: str, name: str) -> None:
        is_folder = self.p.files.kind(path) == "folder"
        sign = self._rule(name, is_folder)
        if sign == "P" or (sign == "-" and not self.options.has("delete-excluded")):
            return
        # What a rule spares keeps its folder too.
        for child in self.targets.names(path) if self.rules and not self.p.inquiry.hurried() else ():
            self._delete(below(path, child), f"{name}/{child}")
        if not self.rules or not self.p.files.holds_any(path) or self.p.inquiry.hurried():
            self.p.delete(path, tree=True)
            self.targets.took(path)

    def _delete_unlisted(self, origin: str, path: str, name: str) -> None:
        """In a large target, what the source lacks. Where both are large, only at the top."""
        p, files = self.p, self.p.files
        extras, common = [], []
        for entry in first_entries(path, LARGE):
            is_folder = entry.is_dir(follow_symlinks=False)
            if not files.node(entry.path) or self._rule(os.path.join(name, entry.name), is_folder) in (
                "-",
                "P",
            ):
                continue
            if not files.node(below(origin, entry.name)):
                extras.append((entry.path, is_folder))
            elif is_folder and not self.sources.passes_over:
                common.append(entry.name)
        for extra, is_folder in extras if len(extras) <= FEW else [(path, True)]:
            if is_folder:
                files.disk.imagine(extra, SOME, "file")
            p.delete(below(extra, SOME) if is_folder else extra)
        for child in common:
            self._delete_unlisted(below(origin, child), below(path, child), os.path.join(name, child))

    def _send(self, origin: str, path: str) -> None:
        p, options = self.p, self.options
        kind, there = p.files.kind(origin), p.files.kind(path) if path else None
        new, old = p.files.stat(origin), p.files.stat(path) if path else None
        if not kind or (kind == "link" and not options.has("a", "l", "archive", "links")):
            return
        if options.has("ignore-existing" if there else "existing"):
            return
        if new and old and options.has("u", "update") and old.st_mtime > new.st_mtime:
            return
        same = bool(new and old and new.st_size == old.st_size and not options.has("I", "c", "checksum"))
        same = same and bool(
            new and old and (int(new.st_mtime) == int(old.st_mtime) or options.has("size-only"))
        )
        if kind == "file":
            p.read(origin)
        if path and path != origin and not same and there != "folder":
            p.replacing(path)
            p.files.clone(origin, path)
            self.sources.took(origin)
        if self.removes:
            p.delete(origin)
