"""The commands that change the shell itself. Each starts with a status of success."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from controlplane.analysis.options import parse
from controlplane.analysis.shell import escapes, parser, words
from controlplane.analysis.shell.state import Shell, Worlds, array
from controlplane.analysis.values import UNKNOWN, known, lines, number

_SET_LETTERS = {
    "e": "errexit",
    "u": "nounset",
    "f": "noglob",
    "a": "allexport",
    "C": "noclobber",
    "n": "noexec",
}


def _cd(sh: Shell, argv: list[str]) -> Worlds | None:
    options = parse(argv[1:])
    word = options.operands[0] if options.operands else sh.get("HOME") or ""
    if word == "-":
        word = sh.get("OLDPWD") or UNKNOWN
    if len(options.operands) > 1 and not sh.zsh:
        sh.status = False
        return None
    searched = (sh.get("CDPATH") or "").split(":") if not word.startswith((".", "/")) else []
    places = (sh.absolute(os.path.join(folder, word)) for folder in searched)
    target = next((each for each in places if sh.files.kind(sh.files.resolve(each))), sh.absolute(word))
    if not known(target):
        _enter(sh, target)
        return None
    logical = os.path.normpath(target)
    for candidate in [logical] * (not options.has("P")) + [sh.files.resolve(target)]:
        if sh.files.kind(sh.files.resolve(candidate)) == "folder":
            _enter(sh, candidate)
            return None
    if sh.missing(target):
        sh.status = False
        return None
    # An unknown program that was given the name has probably made the folder. Any other may have.
    others = [] if sh.inquiry.strangers & set(word.split("/")) - {"", ".", ".."} else [sh.fork(False)]
    _enter(sh, logical)
    return [sh, *others]


def _enter(sh: Shell, folder: str) -> None:
    sh.variables["OLDPWD"], sh.variables["PWD"], sh.cwd = sh.cwd, folder, folder


def _pushd(sh: Shell, argv: list[str]) -> Worlds | None:
    before = sh.cwd
    if not argv[1:] and sh.folders:
        argv, sh.folders = [*argv, sh.folders[-1]], sh.folders[:-1]
    worlds = _cd(sh, argv)
    if sh.status:
        sh.folders += (before,)
    return worlds


def _popd(sh: Shell, argv: list[str]) -> None:
    sh.status = bool(sh.folders)
    if sh.folders:
        _enter(sh, sh.folders[-1])
        sh.folders = sh.folders[:-1]


def _pwd(sh: Shell, argv: list[str]) -> None:
    sh.emit((sh.process(argv).path(".") if "-P" in argv else sh.cwd) + "\n")


def _printf(sh: Shell, argv: list[str]) -> Worlds | None:
    if argv[1:2] == ["-v"] and len(argv) > 3:
        sh.set(argv[2], escapes.printf(argv[3], argv[4:]))
        return None
    return sh.grammar.run(sh, ["/usr/bin/printf", *argv[1:]])


def _leave(sh: Shell, argv: list[str]) -> None:
    sh.flow = argv[0]
    if argv[0] in ("break", "continue"):
        sh.levels = number("".join(argv[1:2])) or 1
    elif argv[1:]:
        sh.status = argv[1] == "0" if known(argv[1]) else None


def shell_options(args: list[str]) -> tuple[set[str], set[str], list[str] | None]:
    """What is turned on and off, and the operands if there are any, for `set` and for starting a shell."""
    on: set[str] = set()
    off: set[str] = set()
    pending = args[::-1]
    while pending and pending[-1].startswith(("-", "+")):
        flag = pending.pop()
        if flag in ("-", "--"):
            return on, off, pending[::-1]
        if flag in ("--rcfile", "--init-file"):
            del pending[-1:]
        for letter in "" if flag.startswith("--") else flag[1:]:
            name = pending.pop() if letter in "oO" and pending else _SET_LETTERS.get(letter, letter)
            (on if flag[0] == "-" else off).add(name)
    return on, off, pending[::-1] or None


def _set(sh: Shell, argv: list[str]) -> None:
    on, off, operands = shell_options(argv[1:])
    sh.options = (sh.options | on) - off
    sh.args = sh.args if operands is None else operands


def _shopt(sh: Shell, argv: list[str]) -> None:
    names = {word.lower().replace("_", "").replace("globdots", "dotglob") for word in argv[1:]}
    if argv[0] == "unsetopt" or "-u" in argv:
        sh.options -= names
    elif argv[0] == "setopt" or "-s" in argv:
        sh.options |= names
    else:
        sh.status = None


def _shift(sh: Shell, argv: list[str]) -> None:
    count = number("".join(argv[1:2])) or 1
    sh.status = count <= len(sh.args)
    sh.args = sh.args[count:] if sh.status else sh.args


def _unset(sh: Shell, argv: list[str]) -> None:
    if "-f" in argv:
        sh.functions = {name: body for name, body in sh.functions.items() if name not in argv}
        return
    for word in argv[1:]:
        name, _, key = word.removesuffix("]").partition("[")
        table = sh.variables.pop(name, None)
        if key and isinstance(table, dict):
            sh.variables[name] = {index: value for index, value in table.items() if index != key}


def _read(sh: Shell, argv: list[str]) -> None:
    options = parse(argv[1:], "a d n N p t u i")
    delimiter = options.get("d", default="\n")[:1] or "\0"
    line, ended, sh.stdin = sh.stdin.partition(delimiter)
    if options.has("u", "n", "N"):
        line = UNKNOWN
    sh.status = bool(ended) if known(line) else None
    line = line if options.has("r") else re.sub(r"\\(.)", r"\1", line)
    separators = sh.get("IFS")
    line = line.strip("".join(c for c in " \t\n" if separators is None or c in separators))
    if options.has("a"):
        sh.set(options.get("a"), array(filter(None, words.separate(sh, line))))
        return
    names = options.operands or ["REPLY"]
    values = words.separate(sh, line, len(names) - 1) if names[1:] else [line]
    for index, name in enumerate(names):
        sh.set(name, values[index] if index < len(values) else "" if known(line) else UNKNOWN)


def _mapfile(sh: Shell, argv: list[str]) -> None:
    options = parse(argv[1:], "d n O s u C c")
    delimiter = options.get("d", default="\n")[:1] or "\0"
    ending = "" if options.has("t") or delimiter == "\0" else delimiter
    sh.set((options.operands or ["MAPFILE"])[0], array(line + ending for line in lines(sh.stdin, delimiter)))


def _getopts(sh: Shell, argv: list[str]) -> None:
    args, position = argv[3:] or sh.args, number(sh.get("OPTIND") or "1") or 1
    word = "".join(args[position - 1 : position])
    sh.status = len(argv) > 2 and word.startswith("-") and word not in ("-", "--")
    if sh.status:
        done = number(sh.get("OPTIND.letters") or "0") or 0  # of a group such as -abc
        letter, rest = word[1 + done : 2 + done], word[2 + done :]
        valued = f"{letter}:" in argv[1]
        sh.set(argv[2], letter if letter in argv[1] else "?")
        sh.set("OPTARG", rest or "".join(args[position : position + 1]) if valued else "")
        sh.set("OPTIND.letters", str(done + 1 if rest and not valued else 0))
        position += (1 if rest else 2) if valued else not rest
    sh.set("OPTIND", str(position + (word == "--")))


def _eval(sh: Shell, argv: list[str]) -> Worlds:
    script = " ".join(argv[1:])
    if script.strip() == UNKNOWN:
        sh.options |= {"vague"}  # it may have set any variable
    with sh.inquiry.deeper():
        return sh.grammar.evaluate(sh, script)


def _source(sh: Shell, argv: list[str]) -> Worlds | None:
    p = sh.process(argv)
    if argv[1:] and p.is_installed(argv[1]):
        if argv[1].endswith("bin/activate"):
            sh.set("VIRTUAL_ENV", p.path(f"{os.path.dirname(argv[1])}/.."))
        return None
    script = p.source(argv[1]) if argv[1:] else ""
    if script == UNKNOWN:
        absent = not p.kind(argv[1]) and sh.missing(p.path(argv[1]))
        sh.status = False if absent else None
        sh.options |= set() if absent else {"vague"}
        return None
    outer_args, outer_via, outer = sh.args, sh.via, {"BASH_SOURCE": sh.variables.get("BASH_SOURCE")}
    sh.args, sh.via = argv[2:] or sh.args, f"{sh.via}{''.join(argv[1:2])}: "
    sh.variables["BASH_SOURCE"] = "".join(argv[1:2])
    worlds = [sh]
    with sh.inquiry.stored_script(bool(argv[1:]) and p.is_stored(argv[1])), sh.inquiry.deeper():
        worlds = sh.grammar.evaluate(sh, script)
    for world in worlds:
        world.restore(outer)
        world.args, world.via = outer_args if argv[2:] else world.args, outer_via
        world.flow = "" if world.flow == "return" else world.flow
    return worlds


def _trap(sh: Shell, argv: list[str]) -> Worlds | None:
    action, *signals = [word for word in argv[1:] if word != "--"] or [""]
    if {"EXIT", "0"} & set(signals):
        sh.trap = "" if action == "-" else action
    elif signals and action != "-":  # it may run at any time from now
        with sh.inquiry.deeper():
            sh.grammar.evaluate(sh.fork(True), action)
    return None


def _command(sh: Shell, argv: list[str]) -> Worlds | None:
    options = parse(argv[1:], "a", stop=True)
    if options.has("v", "V"):
        return sh.grammar.run(sh, ["/usr/bin/which", *options.operands])
    if not options.operands:
        return None
    with sh.inquiry.deeper():
        worlds = sh.grammar.run(sh, options.operands, functions=False)
    for world in worlds if argv[0] == "exec" else ():
        world.flow = "exit"
    return worlds


def _alias(sh: Shell, argv: list[str]) -> None:
    for word in argv[1:] if sh.zsh or "expandaliases" in sh.options else ():
        name, equals, text = word.partition("=")
        if equals:
            body = parser.parse(sh.inquiry, f'{"command " * (text.split()[:1] == [name])}{text} "$@"')
            sh.functions = {**sh.functions, name: {"Cmd": {"Type": "Block", "Stmts": body}}}


def _false(sh: Shell, argv: list[str]) -> None:
    sh.status = False


BUILTINS: dict[str, Callable[[Shell, list[str]], Worlds | None]] = {
    name: function
    for names, function in {
        "cd chdir": _cd,
        "pushd": _pushd,
        "popd": _popd,
        "pwd": _pwd,
        "printf": _printf,
        "exit return break continue": _leave,
        "set": _set,
        "shopt setopt unsetopt": _shopt,
        "shift": _shift,
        "unset": _unset,
        "read": _read,
        "mapfile readarray": _mapfile,
        "getopts": _getopts,
        "eval": _eval,
        "source .": _source,
        "trap": _trap,
        "command builtin exec noglob nocorrect": _command,
        "alias": _alias,
        "false": _false,
        ": true wait umask ulimit hash unalias disown emulate": lambda sh, argv: None,
    }.items()
    for name in names.split()
}
