"""What a line of the catalogue can say, and how it becomes effects."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from controlplane.analysis import patterns
from controlplane.analysis.options import Options, parse
from controlplane.analysis.process import Process
from controlplane.analysis.programs import selection
from controlplane.analysis.shell import globs
from controlplane.analysis.values import UNKNOWN, known

_UNTOUCHED = ("node_modules", ".git", ".venv", "venv")
_OWN_IGNORE_FILES = (".prettierignore", ".eslintignore", ".markdownlintignore", ".sqlfluffignore")


class Program(NamedTuple):
    """Options are named without dashes and separated by spaces."""

    operands: str = ""  # each one's role: skip, read, tree, write or edit; `...` repeats a role
    valued: str = ""  # options that take a value which is no file
    inputs: str = ""  # options that name a file to read
    outputs: str = ""  # options that name a file to write
    removes: str = ""  # options that name a folder to empty
    when: str = ""  # it changes its operands only with one of these options
    unless: str = ""  # and never with one of these
    endings: str = ""  # in a folder, it edits the files with these endings that are not ignored
    default: str = ""  # the operand if none is given
    long_dash: bool = False  # long options have one dash


def apply(p: Process, program: Program, args: list[str]) -> None:
    if program.long_dash:
        args = [f"-{word}" if re.match(r"-[a-zA-Z]", word) else word for word in args]
    options = parse(args, " ".join((program.valued, program.inputs, program.outputs, program.removes)))
    changes = not options.has(*program.unless.split()) and (
        not program.when or options.has(*program.when.split())
    )
    words = options.operands or program.default.split()
    for word in options.all(*program.inputs.split()):
        p.read(word)
    for word, role in zip(words, _roles(program.operands, len(words)), strict=False):
        if role == "edit" and changes:
            _edit(p, program, options, word)
        elif role == "write" and changes:
            _write(p, word, words[0])
        elif role != "skip":
            p.read(word, tree=role == "tree")
    for word in options.all(*program.outputs.split()) if changes or program.operands else ():
        _write(p, word)
    for word in options.all(*program.removes.split()):
        p.delete(word, tree=True)


def _roles(described: str, count: int) -> list[str]:
    roles = described.split()
    repeats = max(count - len(roles) + 1, 0)
    return [each for role in roles for each in ([role[:-3]] * repeats if role.endswith("...") else [role])]


def _write(p: Process, word: str, source: str = "") -> None:
    if word != "-" and "://" not in word:
        into = "://" in source and p.kind(word) == "folder"
        p.write(os.path.join(word, os.path.basename(source)) if into else word)


def _edit(p: Process, program: Program, options: Options, word: str) -> None:
    endings = tuple(program.endings.split())
    word = word.removesuffix("/...") if endings else word
    if word.endswith(UNKNOWN) and endings:  # a file of its language, or a folder of them
        for ending in endings:
            p.edit(word + ending)
        return
    is_glob = bool(endings) and known(word) and (patterns.is_magic(word) or "{" in word) and not p.kind(word)
    if not is_glob and (not endings or p.kind(word) != "folder"):
        p.edit(word)
        return
    excluded = [
        *_UNTOUCHED,
        *",".join(options.all("exclude", "extend-exclude", "skip")).split(","),
        *_configured(p),
    ]
    never = selection.rules(excluded, p.path("."))
    only = selection.rules([word if "/" in word else f"/{word}"], p.path(".")) if is_glob else []

    def skip(path: str, is_folder: bool) -> bool:
        unwanted = not is_folder and not (
            selection.matched(only, path, False) if only else path.endswith(endings)
        )
        return unwanted or selection.matched(never, path, is_folder)

    ignore_files = [".gitignore", *(name for name in _OWN_IGNORE_FILES if name[1:-6] in p.name)]
    wanted = globs.braces(os.path.basename(word)) if is_glob else [f"*{ending}" for ending in endings]
    top = "." if is_glob else word
    for found, kind in selection.walk(
        p, top, ignore_files=ignore_files, skip=skip, wanted=wanted, alike=True
    ):
        for ending in endings if found.endswith(UNKNOWN) else [""] * (kind == "file"):
            p.replacing(p.path(found + ending))


def _configured(p: Process) -> list[str]:
    """What a Python formatter's settings exclude."""
    import tomllib

    found: list[str] = []
    for name in ("pyproject.toml", "ruff.toml", ".ruff.toml") if p.name in ("ruff", "black", "isort") else ():
        try:
            settings = tomllib.loads(p.files.text(p.path(name)).removeprefix("\ufeff"))
            table = settings.get("tool", {}).get(p.name, {}) if name == "pyproject.toml" else settings
            for part in (table, table.get("format" if "format" in p.args else "lint", {})):
                for key in ("exclude", "extend-exclude", "force-exclude", "skip", "skip_glob", "extend_skip"):
                    value = part.get(key, [])
                    # Black's is a regular expression, nearly always a choice of names.
                    found += (
                        re.findall(r"[\w.-][\w./-]*", value)
                        if isinstance(value, str)
                        else map(str, value)
                        if isinstance(value, list)
                        else ()
                    )
        except (tomllib.TOMLDecodeError, AttributeError):
            continue
    return found
