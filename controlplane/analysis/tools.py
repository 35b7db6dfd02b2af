"""Tools that name their files outright: a client's own, and those of MCP servers."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from controlplane.analysis.process import Process
from controlplane.core.hooks import FileUse

_VERBS = {
    "delete": "delete remove rm unlink trash rmdir erase",
    "move": "move rename mv",
    "copy": "copy cp duplicate",
    "mkdir": "mkdir",
    "write": "write edit create append save replace insert update patch modify overwrite truncate put set "
    "apply format download export",
    "read": "read get view cat open head tail search grep upload",
}
_VERB_OF = {word: verb for verb, words in _VERBS.items() for word in words.split()}
_PLACES = {"path", "paths", "file", "files", "filename", "filepath", "dir", "directory", "folder", "uri"}
_SOURCES = {"source", "src", "from", "old", "input", "template"}
_TARGETS = {"destination", "dest", "dst", "to", "new", "target", "output", "out"}
_ROOTS = ("cwd", "workdir", "working_directory", "project_path", "projectPath", "project_root", "repo_path")
# With one of these, a path is in a hosted repository or a bucket, and not on this machine.
_REMOTE = {"owner", "repo", "repository", "project_id", "bucket"}
_NO_PATH = re.compile(r"\n|(?<!^file)://")


def use_files(p: Process, uses: Iterable[FileUse]) -> None:
    for use in uses:
        word = local(p, use.path)
        if use.action == "read":
            p.read(word, tree=True)
        elif use.action == "delete":
            p.delete(word, tree=True)
        elif use.content is None:
            p.write(word)
        else:
            p.write(word, use.content)


def use_mcp(p: Process, server: str, tool: str, arguments: Mapping[str, Any]) -> None:
    """Servers share no schema, so this goes by the words in the names of the tool and its arguments."""
    words = _words(tool)
    p.cwd = next((p.path(local(p, arguments[k])) for k in _ROOTS if isinstance(arguments.get(k), str)), p.cwd)
    command = arguments.get("command")
    if {"shell", "bash", "command", "terminal", "process", "exec"} & set(words) and isinstance(command, str):
        with p.inquiry.stored_script():  # it may be meant for another interpreter
            p.shell(command, label=tool)
        return
    from controlplane.analysis.hazards import requests

    requests.mcp_tool(p, server, words, arguments)
    if "editor" in words and isinstance(command, str):
        words = _words(command)
    verb = next((_VERB_OF[word] for word in words if word in _VERB_OF), None)
    if (
        verb is None
        or _REMOTE & arguments.keys()
        or True in (arguments.get("dryRun"), arguments.get("dry_run"))
    ):
        return
    if verb == "write" and {"directory", "folder", "dir"} & set(words):
        verb = "mkdir"
    if verb == "delete" and {"lines", "line", "symbol", "text", "cell", "rows", "sheet"} & set(words):
        verb = "write"
    if isinstance(patch := arguments.get("patch") or arguments.get("input"), str) and verb == "write":
        from controlplane.core.patches import file_uses

        use_files(p, file_uses(patch))
    named = [(role, local(p, value)) for role, value in _paths(arguments, verb in ("move", "copy"))]
    if verb in ("move", "copy"):
        sources = [word for role, word in named if role != "target"]
        for target in [word for role, word in named if role == "target"][:1]:
            p.spawn(
                ["mv", "--", *sources, target] if verb == "move" else ["cp", "-r", "--", *sources, target]
            )
        return
    for role, word in named:
        if role == "source" or (verb == "read" and role != "target"):
            p.read(word, tree=True)
        elif verb == "delete":
            p.delete(word, tree=True)
        elif verb == "mkdir":
            p.make_folder(word)
        else:
            p.write(word)


def _paths(arguments: Mapping[str, Any], bare_roles: bool) -> Iterator[tuple[str, str]]:
    for key, value in arguments.items():
        words = _words(key)
        role = "source" if _SOURCES & set(words) else "target" if _TARGETS & set(words) else ""
        is_path = bool(words) and (words[-1] in _PLACES or words[-2:] == ["file", "name"])
        is_path |= len(words) == 1 and bool(role) and (bare_roles or key in ("destination", "target"))
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, Mapping):
                yield from _paths(item, bare_roles)
            elif is_path and key not in _ROOTS and isinstance(item, str) and not _NO_PATH.search(item):
                yield role, item


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def local(p: Process, path: str) -> str:
    if path.startswith("file://"):
        from urllib.parse import unquote, urlsplit

        return unquote(urlsplit(path).path)
    return p.env.get("HOME", "~") + path[1:] if path == "~" or path.startswith("~/") else path
