"""What the libraries of every language do to files, said once."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass

from controlplane.analysis import patterns
from controlplane.analysis.code.objects import Value, text
from controlplane.analysis.disk import Node
from controlplane.analysis.overlay import below
from controlplane.analysis.process import Process
from controlplane.analysis.programs import copying
from controlplane.analysis.survey import Survey
from controlplane.analysis.values import SOME, UNKNOWN, known

MAX_SEEN = 1000  # entries; an interpreter has steps for a few times as many


def open_file(p: Process, path: str, mode: str) -> None:
    """`mode` is as for C's fopen."""
    if "x" in mode and (p.kind(path) or not known(path)):
        return
    if re.search("[wax]", mode):
        p.write(path, append="a" in mode)
    elif "+" in mode:
        p.edit(path)
    else:
        p.read(path)


def read(p: Process, path: str) -> str:
    """Few programs act on what they read, so the content is looked up only if it turns out to matter."""
    p.read(path)
    if path != "-" and is_kind(p, path) is False:
        return ""
    return p.text(path) if path == "-" or p.inquiry.may_dig() else UNKNOWN


def copy(p: Process, source: str, target: str) -> str:
    """Returns where the copy is."""
    target = _inside(p, source, target) if p.kind(source) != "folder" else target
    copying.copy(p, _presumed(p, source), target)
    return target


def move(p: Process, source: str, target: str) -> None:
    copying.move(p, _presumed(p, source), target)


def move_into(p: Process, source: str, target: str) -> str:
    target = _inside(p, source, target)
    move(p, source, target)
    return target


def link(p: Process, target: str, name: str) -> str:
    return run(p, ["ln", "-sT", "--", target, name])


def _presumed(p: Process, source: str) -> str:
    """A file that is missing was most likely written by a call that is not known."""
    if source and known(path := p.path(source, follow=False)) and not p.files.node(path):
        p.files.put(path, Node("file"))
    return source


def _inside(p: Process, source: str, target: str) -> str:
    return f"{target}/{os.path.basename(source.rstrip('/'))}" if p.kind(target) == "folder" else target


def remove_empty(p: Process, path: str) -> None:
    if p.kind(path, follow=False) == "folder" and not p.files.names(p.path(path)):
        p.delete(path, tree=True)


@dataclass
class _Descent:
    """Code's own way down from a folder, one listing at a time."""

    top: str
    seen: int = 0
    survey: Survey | None = None


def names(p: Process, folder: str) -> list[str]:
    """Far into a large tree, code is shown only the ways to what some rule covers."""
    path = p.path(folder)
    if not known(path) or SOME in path:
        return [UNKNOWN]
    descents: dict[str, _Descent] = p.inquiry.memo.setdefault((p.files, p.inquiry.thorough), {})
    descent = descents[path] = descents.get(os.path.dirname(path)) or _Descent(path)
    if descent.seen > MAX_SEEN and p.files.kind(path) == "folder":
        descent.survey = descent.survey or Survey(p.inquiry, p.files, descent.top)
        if descent.survey.passes_over:
            p.files.disk.imagine(path, SOME, "folder")
            return [*descent.survey.names(path), SOME]
    descent.seen += len(found := p.files.names(path))
    return found


def is_kind(p: Process, path: str, kind: str = "") -> bool | str:
    found = p.kind(path, follow=kind != "link")
    if not known(p.path(path)) or (not found and p.inquiry.strangers):
        return UNKNOWN
    return found == kind if kind else bool(found)


def measures(p: Process, path: str) -> dict[str, float | str]:
    found = p.files.stat(p.path(path))
    return {"size": found.st_size if found else UNKNOWN, "mtime": found.st_mtime if found else UNKNOWN}


def glob(p: Process, pattern: str, start: str = "", *, hidden: bool = False) -> list[str]:
    """`**` stands for any folders. Paths begin with `start`."""
    if not known(pattern, p.path(start or ".")):
        return [os.path.join(start, re.sub(r"\*+", UNKNOWN, pattern.replace("**/", "")))]
    found = ["/" if pattern.startswith("/") else start]
    parts = [part for part in pattern.split("/") if part]
    parts += ["*"] * (parts[-1:] == ["**"])
    listed: dict[str, list[str]] = {}
    others: list[str] = []
    for at, part in enumerate(parts):
        p.inquiry.seconds_left()
        if part == "**":
            walks = [walk(p, folder, "/".join(parts[at + 1 :]), hidden=hidden) for folder in found]
            listed = {folder: inside for visited, _ in walks for folder, inside in visited.items()}
            others += [path for _, passed_over in walks for path in passed_over]
            found = list(listed)
        elif patterns.is_magic(part):
            found = [
                os.path.join(folder, name if name != UNKNOWN else _any_match(part))
                for folder in found
                for name in (listed[folder] if folder in listed else names(p, folder or "."))
                if name == UNKNOWN or patterns.matches(part, name)
                if hidden or part[0] == "." or name[0] != "."
            ]
        else:
            found = [path for folder in found if p.kind(path := os.path.join(folder, part), follow=False)]
    return found + others


def walk(
    p: Process, top: str, shape: str = "", *, hidden: bool = True
) -> tuple[dict[str, list[str]], list[str]]:
    """The names in a folder and in those below it, and the paths that stand for what was not visited.

    Those are files that fit the glob `shape`, or else folders.
    """
    last, root = os.path.basename(shape), p.path(top or ".")
    survey = Survey(p.inquiry, p.files, root, wanted=[last] if last.strip("*") else [])
    rest = [UNKNOWN, _any_match(last)] if last else [UNKNOWN]
    visited: dict[str, list[str]] = {}
    pending = [(top, root)]
    for folder, real in pending:
        if not known(real) or p.inquiry.hurried():
            return {top: names(p, top or ".")}, [os.path.join(top, *rest)]
        visited[folder] = []
        for name in survey.names(real):
            visited[folder].append(name)
            if p.files.kind(path := below(real, name)) == "folder":
                pending += [(os.path.join(folder, name), path)] * (hidden or name[0] != ".")
            elif patterns.matches(last or "*", name):
                survey.took(path)
    others = [os.path.join(top, landmark, *rest) for landmark in survey.unfinished]
    if survey.passes_over:
        others.append(os.path.join(top, survey.stand_in(is_folder=True), *rest[1:]))
    return visited, others


def _any_match(glob: str) -> str:
    return re.sub(r"[*?]+|\[.*\]", UNKNOWN, glob)


def run(p: Process, command: str | list[str], cwd: str = "", env: Value = None, stdin: Value = None) -> str:
    """Returns what it prints."""
    variables = env if isinstance(env, dict) else p.env
    child = p.child(p.argv, cwd=cwd, env={text(name): text(value) for name, value in variables.items()})
    child.stdin = p.stdin if stdin is None else text(stdin)
    child.heard, child.via = True, f"{p.via}{p.name}: "
    if isinstance(command, str):
        child.shell(command)
    else:
        child.spawn(command)
    return child.printed()


def sql(p: Process, database: str, statements: str) -> None:
    if database not in ("", ":memory:"):
        run(p, ["sqlite3", database], stdin=f"{statements};\nCOMMIT;\n")


def temporary(p: Process, folder: str = "") -> str:
    return f"{folder or text(p.env.get('TMPDIR') or '/tmp')}/tmp{p.inquiry.fresh_name()}"


def temporary_folder(p: Process, path: str) -> str:
    if known(p.path(path)):
        p.files.put(p.path(path), Node("folder"))
    return path
