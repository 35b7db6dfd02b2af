"""The `python` command."""

from __future__ import annotations

import os
import re

from controlplane.analysis.code.python.language import Python
from controlplane.analysis.options import parse
from controlplane.analysis.process import Process

_OPTION = re.compile(r"-[A-Za-z]*?([cmWX])(.*)", re.S)


def python(p: Process) -> None:
    args = list(p.args)
    while args and args[0].startswith("-") and args[0] != "-":
        if found := _OPTION.fullmatch(args.pop(0)):
            value = found[2] or (args.pop(0) if args else "")
            if found[1] == "c":
                return _follow(p, value, ["-c", *args])
            if found[1] == "m":
                return _module(p, value, args)
        elif "-V" in p.args[:1]:
            return None
    if not args or args[0] == "-":
        return _follow(p, p.stdin, args or [""])
    return _script(p, f"{args[0]}/__main__.py" if p.kind(args[0]) == "folder" else args[0], args[1:])


def _script(p: Process, word: str, args: list[str]) -> None:
    if word in ("/dev/stdin", "/dev/fd/0") or (p.kind(word) == "file" and not p.is_installed(word)):
        p.name = f"{p.name} {os.path.basename(word)}"
        with p.inquiry.stored_script(p.is_stored(word)):
            _follow(p, p.source(word), [word, *args], word)
    p.not_understood()


def _follow(p: Process, code: str, argv: list[str], file: str = "") -> None:
    Python(p, argv, os.path.dirname(p.path(file)) if file else p.cwd).source(code, file, "__main__")
    p.status = None
    p.not_understood()


def _module(p: Process, name: str, args: list[str]) -> None:
    stem = name.replace(".", "/")
    options = parse(args, "indent filter")
    words = options.operands
    for file in (f"{stem}.py", f"{stem}/__main__.py"):
        if p.kind(file) == "file":
            return _script(p, file, args)
    if name == "json.tool":
        p.read("".join(words[:1]))
        p.write("".join(words[1:2]))
    elif name in ("zipfile", "tarfile") and words and options.has("e", "extract"):
        into = "".join(words[1:2]) or "."
        p.make_folder(into)
        p.spawn(
            ["unzip", "-o", words[0], "-d", into]
            if name == "zipfile"
            else ["tar", "-xf", words[0], "-C", into]
        )
    elif name in ("zipfile", "tarfile") and words and options.has("c", "create"):
        p.spawn(["tar", "-cf", *words])
    elif name == "venv":
        for word in parse(args, "prompt").operands:
            for entry in p.files.names(p.path(word)) if options.has("clear") else ():
                p.delete(f"{word}/{entry}", tree=True)
            p.make_folder(word)
        p.not_understood()
    elif name == "gzip":
        p.spawn(["gzip", "-kf", *args])
    elif "." not in name:
        p.spawn([name, *args])
    return None
