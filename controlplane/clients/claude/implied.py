"""Tools that run shell code without a hook for it, as the commands that they amount to."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from controlplane.clients.claude.locations import folder
from controlplane.clients.fields import Record, string

MAX_SKILL_BYTES = 1_000_000

_INLINE = re.compile(r"^[ \t]*```!\s*?\n(.*?)^[ \t]*```|(?<!\S)!`([^`]+)`", re.M | re.S)
_PLACEHOLDER = re.compile(r"\$ARGUMENTS\[(\d{1,3})\]|\$(\d{1,3})\b|\$ARGUMENTS|\$\{(CLAUDE_\w+)\}")


def command(tool: str, given: Record, cwd: str) -> str:
    if tool == "ExitWorktree":
        force = " --force" if given.get("discard_changes") else ""
        removal = f'git worktree remove{force} "$(git rev-parse --show-toplevel)"'
        return removal if given.get("action") == "remove" else ""
    name, _, typed = (string(given.get("skill")) or string(given.get("command"))).lstrip("/").partition(" ")
    is_name = re.fullmatch(r"[\w-][\w.-]*(:[\w-][\w.-]*)*", name)
    for file, plugin in _definitions(name, cwd) if is_name else ():
        if os.path.isfile(file) and os.access(file, os.R_OK):
            return _inline_shell(file, plugin, string(given.get("args")) or typed)
    return ""


def _definitions(name: str, cwd: str) -> Iterator[tuple[Path, Path]]:
    """Where a skill may be, in the client's order, each with the folder of its plugin."""
    plugin, _, inner = name.partition(":")
    homes = [(home, name) for home in (folder(), *(each / ".claude" for each in Path(cwd, "_").parents))]
    installed = folder().glob(f"plugins/cache/*/{plugin}/*") if inner else ()
    homes += [(home, inner) for home in sorted(installed, key=os.path.getmtime, reverse=True)]
    for shape in ("skills/{}/SKILL.md", "commands/{}.md"):
        yield from ((home / shape.format(short.replace(":", "/")), home) for home, short in homes)


def _inline_shell(file: Path, plugin: Path, arguments: str) -> str:
    """The client fills the placeholders in as text, and then runs each piece in a shell of its own."""
    with file.open(encoding="utf-8-sig", errors="replace") as opened:
        text = opened.read(MAX_SKILL_BYTES)
    words = [word.strip("'\"") for word in re.findall(r""""[^"]*"|'[^']*'|\S+""", arguments)]
    places = {"CLAUDE_SKILL_DIR": str(file.parent), "CLAUDE_PLUGIN_ROOT": str(plugin)}

    def filled(found: re.Match[str]) -> str:
        if position := found[1] or found[2]:
            return "".join(words[int(position) :][:1]) or found[0]
        return places.get(found[3], found[0]) if found[3] else arguments

    pieces = _INLINE.findall(_PLACEHOLDER.sub(filled, text))
    return "\n".join(f"(\n{block or inline}\n)" for block, inline in pieces)
