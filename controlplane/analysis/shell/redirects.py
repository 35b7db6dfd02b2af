"""Redirects: their effects on files, and where they lead a command's input and output."""

from __future__ import annotations

import os
from collections.abc import Callable

from controlplane.analysis.shell import words
from controlplane.analysis.shell.plain import Tree
from controlplane.analysis.shell.state import Shell, Worlds
from controlplane.analysis.values import UNKNOWN, known

SMALL_INPUT_BYTES = 20_000


def redirected(sh: Shell, redirects: list[Tree], run: Callable[[Shell], Worlds], lasting: bool) -> Worlds:
    """`lasting` is for `exec`, whose redirects outlive it."""
    stdin: str | None = None
    sink: tuple[str, str] | None = None  # the file that gets the output, and what it keeps of its content
    doomed = False
    for redirect in redirects:
        sign, number = redirect["Op"], redirect.get("N", {}).get("Value", "")
        if sign[0] == "<":
            text = _input(sh, redirect)
            stdin = text if number in ("", "0") else stdin
            continue
        targets = words.fields(sh, [redirect["Word"]])
        if not targets or (len(targets) > 1 and not sh.zsh) or _refused(sh, sign, targets[0]):
            sh.status = False
            return [sh]
        for target in targets:
            doomed |= sign != ">&" and target != "/dev/null" and _is_doomed(sh, target)
            opened = _output(sh, sign, target)
            if number in ("", "1") and target not in ("/dev/stdout", "/dev/fd/1") and sign + target != ">&1":
                sink = opened
    outer_stdin, outer_output = sh.stdin, sh.output
    sh.stdin = sh.stdin if stdin is None else stdin
    if lasting:
        return run(sh)
    if sink:
        sh.output = "" if sink[0] else None
    worlds = run(sh)
    for world in worlds:
        world.status = world.status and None if doomed else world.status
        world.stdin = world.stdin if stdin is None else outer_stdin
        if sink:
            node = world.files.changes.get(sink[0])
            if node and node.kind == "file":
                world.files.put(sink[0], node._replace(text=sink[1] + (world.output or "")))
            world.output = outer_output
    return worlds


def _input(sh: Shell, redirect: Tree) -> str:
    sign = redirect["Op"]
    if sign in ("<<", "<<-"):
        return words.heredoc(sh, redirect)
    if sign == "<<<":
        return words.text(sh, redirect["Word"]) + "\n"
    if sign == "<&":
        return UNKNOWN
    p, texts = sh.process([sign]), []
    for word in words.fields(sh, [redirect["Word"]]):
        found = sh.files.stat(p.path(word))
        p.read(word)
        small = not found or found.st_size < SMALL_INPUT_BYTES
        texts.append(p.text(word) if small or sh.inquiry.may_dig() else UNKNOWN)
        if sign == "<>":
            p.write(word)
    return "".join(texts)


def _is_doomed(sh: Shell, target: str) -> bool:
    path = sh.files.resolve(sh.absolute(target))
    return sh.files.kind(path) == "folder" or sh.files.kind(os.path.dirname(path)) != "folder"


def _refused(sh: Shell, sign: str, target: str) -> bool:
    return "noclobber" in sh.options and sign in (">", "&>") and sh.process([sign]).kind(target) == "file"


def _output(sh: Shell, sign: str, target: str) -> tuple[str, str]:
    if target == "/dev/null" or (sign == ">&" and (target.rstrip("-").isdigit() or target == "-")):
        return "", ""
    p = sh.process([sign])
    p.write(target, append=">>" in sign)
    path = p.path(target)
    node = sh.files.changes.get(path) if known(path) else None
    return (path, node.text[:-1]) if node else ("", "")
