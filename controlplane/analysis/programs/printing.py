"""Programs whose output can be known, so that substitutions and pipes that use it are exact."""

from __future__ import annotations

import os
import re
import time

from controlplane.analysis.options import Options, parse
from controlplane.analysis.process import Process
from controlplane.analysis.shell import escapes
from controlplane.analysis.shell.globs import MAX_RANGE
from controlplane.analysis.values import UNKNOWN, known, number, unlines

HALF_A_YEAR = 15_778_476  # past this, `ls -l` gives the year for the time


def echo(p: Process) -> None:
    args, flags = p.args, ""
    while args and re.fullmatch(r"-[neE]+" if p.name == "echo" else r"-[rln-]+", args[0]):
        args, flags = args[1:], flags + args[0]
    text = ("\n" if "l" in flags else " ").join(args)
    p.succeed()
    p.emit((escapes.interpret(text) if "e" in flags else text) + ("" if "n" in flags else "\n"))


def printf(p: Process) -> None:
    template, *args = p.args[p.args[:1] == ["--"] :] or [""]
    p.succeed()
    p.emit(escapes.printf(template, args) if p.heard else "")


def ls(p: Process) -> None:
    options = parse(p.args, "I w T ignore hide sort width")
    words = options.operands or ["."]
    if not known(*map(p.path, words)):
        return
    present = [word for word in words if p.kind(word, follow=False)]
    p.status = True if present == words else None if p.inquiry.strangers else False
    if not p.heard or any(name not in (*"1aAdtrSpvl", "color") for name, _ in options.given):
        return
    if options.has("l") and not p.wants_output():
        return
    folders = [] if options.has("d") else [word for word in present if p.kind(word) == "folder"]
    p.emit(_listing(p, "", [word for word in present if word not in folders], options))
    for folder in folders:
        names = [name for name in p.files.names(p.path(folder)) if name[0] != "." or options.has("a", "A")]
        p.emit(f"\n{folder}:\n" * (len(words) > 1))
        p.emit("total 0\n" * options.has("l"))
        p.emit(_listing(p, folder, [".", ".."] * options.has("a") + names, options))


def _listing(p: Process, folder: str, names: list[str], options: Options) -> str:
    def newest_first(name: str) -> float:
        found = p.files.stat(p.path(os.path.join(folder, name), follow=False))
        return -(found.st_size if options.has("S") else found.st_mtime_ns) if found else -time.time_ns()

    names = sorted(sorted(names), key=newest_first) if options.has("t", "S") else sorted(names)
    if options.has("l"):
        names = [_long_line(p, folder, name) for name in names]
    elif options.has("p"):
        names = [
            name + "/" * (p.kind(os.path.join(folder, name), follow=False) == "folder") for name in names
        ]
    return unlines(names[::-1] if options.has("r") else names)


def _long_line(p: Process, folder: str, name: str) -> str:
    import grp
    import pwd
    from stat import filemode

    path = p.path(os.path.join(folder, name), follow=False)
    found, node = p.files.stat(path), p.files.node(path)
    if not found or not node:
        return UNKNOWN
    try:
        owners = f"{pwd.getpwuid(found.st_uid).pw_name} {grp.getgrgid(found.st_gid).gr_name}"
    except KeyError:
        owners = f"{found.st_uid} {found.st_gid}"
    is_recent = 0 <= time.time() - found.st_mtime < HALF_A_YEAR
    when = time.strftime("%b %e %H:%M" if is_recent else "%b %e  %Y", time.localtime(found.st_mtime))
    target = f" -> {node.text}" if node.kind == "link" else ""
    return f"{filemode(found.st_mode)} {found.st_nlink} {owners} {found.st_size} {when} {name}{target}"


def du(p: Process) -> None:
    from controlplane.analysis.programs.selection import walk

    options = parse(p.args, "d t B max-depth exclude threshold")
    for word in options.operands or ["."] if p.wants_output() else ():
        inside = [] if options.has("s") else walk(p, word)
        names = [name for name, kind in inside if kind == "folder" or options.has("a") or not known(name)]
        p.emit(unlines(f"{UNKNOWN}\t{name}" for name in [*names, word]))


def stat(p: Process) -> None:
    options = parse(p.args, "c f format printf")
    template = options.get("c", "f", "format", "printf", default=UNKNOWN)
    for word in options.operands:
        found = p.files.stat(p.path(word, follow=options.has("L")))
        size = "%z" if options.has("f") else "%s"
        line = template.replace(size, str(found.st_size)) if found else template
        p.emit(word.join(re.sub(r"%\w", UNKNOWN, part) for part in re.split("%[nN]", line)) + "\n")


def dirname(p: Process) -> None:
    p.succeed()
    for word in parse(p.args).operands:
        folder = os.path.dirname(word.rstrip("/") or word) or "."
        p.emit((folder if known(word) or known(os.path.basename(word)) or "/" in word else UNKNOWN) + "\n")


def basename(p: Process) -> None:
    options = parse(p.args, "s suffix")
    words, suffix = options.operands, options.get("s", "suffix")
    if not options.has("a", "s", "multiple", "suffix"):
        words, suffix = words[:1], "".join(words[1:2])
    p.succeed()
    p.emit(unlines(os.path.basename(word.rstrip("/")).removesuffix(suffix) for word in words))


def realpath(p: Process) -> None:
    options = parse(p.args, "relative-to")
    p.succeed()
    for word in options.operands:
        path = p.path(word)
        if p.name == "readlink" and not options.has("f", "e", "m", "canonicalize") and known(path):
            node = p.files.node(p.path(word, follow=False))
            p.status = bool(node and node.kind == "link")
            p.emit(f"{node.text}\n" if node and p.status else "")
        elif options.has("relative-to"):
            p.emit(
                os.path.relpath(path, p.path(options.get("relative-to"))) + "\n" if known(path) else UNKNOWN
            )
        else:
            p.emit(f"{path}\n")


def date(p: Process) -> None:
    options = parse(p.args, "d r v f date reference", attached="I")
    template = next((word[1:] for word in options.operands if word.startswith("+")), "%F_%T")
    p.succeed()
    if options.has("d", "r", "v", "f", "date", "reference") or not template.isascii():
        p.emit(re.sub(r"%[-_]?\w", UNKNOWN, template) + "\n")
    else:
        moment = time.gmtime() if options.has("u", "utc") else time.localtime()
        template = "%F" if options.has("I") else re.sub(r"%\d?N|\0", "000", template)
        p.emit(time.strftime(template, moment) + "\n")


def seq(p: Process) -> None:
    numbers = [number(word) for word in p.args if word != "-w"]
    given = [value for value in numbers if value is not None]
    if given != numbers or not 0 < len(given) < 4:
        return
    first, step, last = given[0] if given[1:] else 1, given[1] if given[2:] else 1, given[-1]
    if step and abs(last - first) // abs(step) <= MAX_RANGE:
        width = max(map(len, p.args[1:])) if p.args[0] == "-w" else 0
        p.succeed()
        p.emit(unlines(f"{value:0{width}d}" for value in range(first, last + (1 if step > 0 else -1), step)))


def printenv(p: Process) -> None:
    if p.args:
        p.emit(unlines(p.env[name] for name in p.args if name in p.env))


def which(p: Process) -> None:
    """The agent's shell may have more on its PATH than the hook's, so a miss proves nothing."""
    names, folders = parse(p.args).operands, p.env.get("PATH", "").split(":")
    p.emit(unlines(f"/usr/bin/{name}" for name in names))
    p.status = all(any(p.kind(os.path.join(folder, name)) for folder in folders) for name in names) or None


def yes(p: Process) -> None:
    p.emit(f"{' '.join(p.args) or 'y'}\n")


def identity(p: Process) -> None:
    """These print one word with no slash in it."""
    system = os.uname()
    answers = {
        ("uname",): system.sysname,
        ("uname", "-s"): system.sysname,
        ("uname", "-m"): system.machine,
        ("hostname",): system.nodename,
        ("whoami",): p.env.get("USER", UNKNOWN),
        ("id", "-u"): str(os.getuid()),
        ("id", "-g"): str(os.getgid()),
        ("nproc",): str(os.cpu_count()),
        ("uuidgen",): p.inquiry.fresh_name(),
    }
    p.succeed()
    p.emit(answers.get((p.name, *p.args), UNKNOWN) + "\n")
