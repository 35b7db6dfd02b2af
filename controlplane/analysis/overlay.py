"""The filesystem as it would be part of the way through a command."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from controlplane.analysis.disk import Disk, Kind, Node, first_entries
from controlplane.analysis.values import UNKNOWN

MAX_LINKS = 40


def below(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder != "/" else f"/{name}"


class Overlay:
    """All paths are absolute, and resolved unless a method says otherwise."""

    def __init__(self, disk: Disk) -> None:
        self.disk = disk
        self.changes: dict[str, Node | None] = {}
        self.git_steps: tuple[Any, ...] = ()  # what earlier git commands did to an index or a HEAD

    def copy(self) -> Overlay:
        made = Overlay(self.disk)
        made.adopt(self)
        return made

    def adopt(self, other: Overlay) -> None:
        self.changes, self.git_steps = dict(other.changes), other.git_steps

    def resolve(self, path: str, *, follow: bool = True) -> str:
        """As the kernel does it: links first, then `..`. `follow` is about the last name alone."""
        pending = path.split("/")[::-1]
        current, hops = "/", 0
        while pending:
            name = pending.pop()
            if name in ("", "."):
                continue
            if name == "..":
                current = os.path.dirname(current)
                continue
            candidate = below(current, name)
            node = self.node(candidate)
            if node and node.origin and candidate not in self.changes:
                stored = self.disk.spelling(node.origin)
                if stored != name:
                    candidate = below(current, stored)
                    node = self.node(candidate)
            if node and node.kind == "link" and (follow or pending) and hops < MAX_LINKS:
                if candidate.startswith(("/dev/std", "/dev/fd", "/proc/self")):
                    return "/dev/null"  # these name the command's own streams, which are not ours
                hops += 1
                pending += node.text.split("/")[::-1]
                current = "/" if node.text.startswith(("/", UNKNOWN)) else current
            else:
                current = candidate
        return current

    def node(self, path: str) -> Node | None:
        ancestor = path if self.changes else ""
        while ancestor:
            if ancestor in self.changes:
                found = self.changes[ancestor]
                if ancestor == path:
                    return found
                inner = (
                    self.disk.node(found.origin + path[len(ancestor) :]) if found and found.origin else None
                )
                return inner._replace(twin=inner.origin) if inner and found and found.twin else inner
            ancestor = ancestor[: max(ancestor.rfind("/"), 0)]
        return self.disk.node(path)

    def kind(self, path: str) -> Kind | None:
        node = self.node(path)
        return node.kind if node else None

    def names(self, folder: str) -> list[str]:
        node = self.node(folder)
        if not node or node.kind != "folder":
            return []
        names = self.disk.names(node.origin) if node.origin else []
        prefix = below(folder, "")
        changed = {
            path[len(prefix) :]: found
            for path, found in self.changes.items()
            if path.startswith(prefix) and "/" not in path[len(prefix) :]
        }
        return sorted(n for n in {*names, *changed} if changed.get(n, True)) if changed else names

    def holds_any(self, folder: str) -> bool:
        """As `names`, without the cost of listing a long folder."""
        node = self.node(folder)
        first = first_entries(node.origin, 100) if node and node.kind == "folder" and node.origin else []
        return any(self.node(below(folder, entry.name)) for entry in first) or bool(self.names(folder))

    def walk(self, folder: str) -> Iterator[tuple[str, Node]]:
        """All that is in a folder, by relative path, parents first. Links are not followed."""
        pending = self.names(folder)[::-1]
        while pending:
            name = pending.pop()
            if node := self.node(below(folder, name)):
                yield name, node
                if node.kind == "folder":
                    pending += [f"{name}/{child}" for child in reversed(self.names(below(folder, name)))]

    def text(self, path: str) -> str:
        node = self.node(path)
        if not node or node.kind != "file":
            return "" if path == "/dev/null" else UNKNOWN
        return self.disk.text(node.origin) if node.origin else node.text

    def stat(self, path: str) -> os.stat_result | None:
        """None for what the command itself makes."""
        node = self.node(path)
        try:
            return os.lstat(node.origin) if node and node.origin else None
        except OSError:
            return None

    def outlived(self) -> set[str]:
        """The real paths whose content is still there, under another name or amended."""
        holding = {path: node.origin or node.amends for path, node in self.changes.items() if node}
        for path in (path for path, node in self.changes.items() if node is None):
            while path := path.rpartition("/")[0]:
                holding.pop(path, None)
        return set(holding.values()) - {""}

    def put(self, path: str, node: Node | None) -> None:
        if self.kind(path) == "folder":
            prefix = below(path, "")
            self.changes = {key: value for key, value in self.changes.items() if not key.startswith(prefix)}
        parent = os.path.dirname(path)
        while node and not self.node(parent):
            self.changes[parent] = Node("folder")
            parent = os.path.dirname(parent)
        self.changes[path] = node

    def clone(self, source: str, target: str) -> None:
        node, prefix = self.node(source), below(source, "")
        inside = self.changes.items() if node and node.kind == "folder" else ()
        moved = {below(target, key[len(prefix) :]): value for key, value in inside if key.startswith(prefix)}
        self.put(target, node or Node("file"))
        self.changes.update(moved)
