"""Shells, and scripts that are started by their path."""

from __future__ import annotations

import os

from controlplane.analysis.process import Process
from controlplane.analysis.shell.builtins import shell_options
from controlplane.analysis.values import known


def shell(p: Process) -> None:
    on, _, operands = shell_options(p.args)
    words, options = operands or [], [p.name, *on]
    if "noexec" in on:
        p.read("".join(words[:1]))
    elif "c" in on:
        p.shell("".join(words[:1]), words[1:] or [p.name], options=options)
    elif "s" in on or not words:
        script, p.stdin = p.stdin, ""
        _run(p, script, [p.name, *words], options)
    else:
        child = p.child(words)
        with p.inquiry.stored_script(child.is_stored(words[0])):
            _run(p, p.source(words[0]), words, options, label=words[0])


def _run(p: Process, script: str, args: list[str], options: list[str], label: str = "") -> None:
    if not known(script):
        p.inquiry.doubtful = True
        p.not_understood()
    p.shell(script, args, label=label, options=options)


def script(p: Process) -> bool:
    """Returns whether the program is a script that could be followed."""
    word = p.argv[0]
    if p.kind(word) != "file" or p.is_installed(word):
        return False
    text = p.source(word)
    if "\0" in text[:200] or not known(text[:2]):
        return False
    interpreter = text.partition("\n")[0][2:].split() if text.startswith("#!") else []
    if interpreter[:1] and os.path.basename(interpreter[0]) == "env":
        interpreter = [each for each in interpreter[1:] if each != "-S"]
    p.spawn([os.path.basename((interpreter or ["sh"])[0]), *interpreter[1:], *p.argv])
    return True
