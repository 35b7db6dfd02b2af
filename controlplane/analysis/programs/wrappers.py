"""Programs whose job is to run another."""

from __future__ import annotations

import re
import shlex

from controlplane.analysis.options import parse
from controlplane.analysis.process import Process
from controlplane.analysis.values import unlines

# The options that take a value, and how many operands come before the command.
_WRAPPERS = {
    "sudo": ("u g h p C D R T U r t user group host prompt chdir", 0),
    "doas": ("u C", 0),
    "nice": ("n adjustment", 0),
    "timeout": ("s k signal kill-after", 1),
    "time": ("f o format output", 0),
    "stdbuf": ("i o e input output error", 0),
    "ionice": ("c n class classdata", 0),
    "caffeinate": ("t w", 0),
    "taskset": ("", 1),
    "chrt": ("", 1),
    "xvfb-run": ("s n f e server-args server-num", 0),
    "strace": ("o e p s E u P", 0),
    "dotenv": ("e f v c file", 0),
    "env-cmd": ("e f r environments file rc-file", 0),
    "sshpass": ("p f d P", 0),
    "xcrun": ("sdk toolchain", 0),
    "arch": ("arch d e", 0),
    "sandbox-exec": ("f n p D", 0),
    "taskpolicy": ("c d g t l", 0),
    "lockf": ("t", 1),
}
_RUNNER_VALUED = (
    "p n w C python with with-requirements with-editable from spec extra group only-group no-group package "
    "project directory cwd env-file index index-url extra-index-url name prefix e environment manifest-path"
)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


def wrapper(p: Process) -> None:
    valued, skipped = _WRAPPERS.get(p.name, ("", 0))
    args = list(p.args)
    for at, word in enumerate(args if p.name in ("arch", "xcrun") else ()):  # long options with one dash
        if not word.startswith("-") and args[at - 1].lstrip("-") not in valued.split():
            break
        args[at] = re.sub(r"^-(?=\w\w)", "--", word)
    options = parse(args, valued, stop=True)
    command = options.operands[skipped:]
    if p.name == "xcrun" and options.has("f", "find"):
        return
    if p.name in ("time", "strace"):
        p.write(options.get("o", "output"))
    if (p.name, *command[:1]) in (("dotenv", "run"), ("rtk", "proxy")):
        command = command[1:]
    if not (p.name == "sudo" and options.has("l", "v", "list")):
        _with_settings(p, command, dict(p.env), options.get("D", "chdir") if p.name == "sudo" else "")


def after_dashes(p: Process) -> None:
    """Those that add secrets to a command's environment, as `op run -- COMMAND` does."""
    p.not_understood()
    if "--" in p.args:
        p.spawn(p.args[p.args.index("--") + 1 :])


def env(p: Process) -> None:
    options = parse(p.args, "u C S P unset chdir split-string", stop=True)
    command = [*_words(options.get("S", "split-string")), *options.operands]
    cleared = options.has("i", "ignore-environment") or command[:1] == ["-"]
    kept = {k: v for k, v in p.env.items() if not cleared and k not in options.all("u", "unset")}
    if not command and p.heard:
        p.emit(unlines(f"{name}={value}" for name, value in kept.items()))
    _with_settings(p, command[command[:1] == ["-"] :], kept, options.get("C", "chdir"))


def _with_settings(p: Process, command: list[str], variables: dict[str, str], cwd: str) -> None:
    while command and (command[0] == "--" or _ASSIGNMENT.match(command[0])):
        name, equals, value = command.pop(0).partition("=")
        variables |= {name: value} if equals else {}
    p.spawn(command, cwd=cwd, env=variables)


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return []


def command_option(p: Process) -> None:
    """flock, su and script take either `-c CODE` or, after one operand, a command."""
    options = parse(p.args, "c w E s timeout command", stop=p.name == "flock")
    rest = options.operands[1:]
    if rest[:1] in (["-c"], ["--command"]):
        p.shell("".join(rest[1:2]))
    elif options.has("c", "command"):
        p.shell(options.get("c", "command"))
    elif p.name != "su":
        p.spawn(
            p.args[len(p.args) - len(rest) :]
            if p.name == "flock"
            else p.args[p.args.index(rest[0]) :]
            if rest
            else []
        )
    if p.name == "script":
        p.write("".join(options.operands[:1]))


def watch(p: Process) -> None:
    p.shell(" ".join(parse(p.args, "n interval", stop=True).operands))


def tmux(p: Process) -> None:
    verb, *rest = parse(p.args, "f L S", stop=True).operands or [""]
    if verb in ("new", "new-session", "neww", "new-window", "splitw", "split-window"):
        options = parse(rest, "c e F l n s t x y", stop=True)
        words = options.operands
        p.shell(shlex.join(words) if words[1:] else "".join(words), cwd=options.get("c"))


def runner(p: Process) -> None:
    """`uv run`, `poetry run`, `bundle exec` and the like."""
    args, cwd = ["run", *p.args] if p.name == "uvx" else p.args, ""
    p.not_understood()
    while True:
        options = parse(args, _RUNNER_VALUED, stop=True)
        cwd = options.get("directory", "cwd", "C", default=cwd)
        verb, *args = options.operands or [""]
        if verb != "tool":
            break
    if verb not in ("run", "exec", "x"):
        return
    options = parse(args, _RUNNER_VALUED, stop=True)
    command = options.operands[p.name == "direnv" :]
    if p.name == "mise" and "--" in command:
        command = command[command.index("--") + 1 :]
    if command and options.has("m", "module"):
        command = ["python", "-m", *command]
    elif command and (command[0].endswith(".py") or command[0] == "-"):
        command = ["python", *command]
    elif command:
        command[0] = re.sub(r"(?<=\w)(@|==).*", "", command[0])
    p.spawn(command, cwd=options.get("directory", "cwd", default=cwd))
