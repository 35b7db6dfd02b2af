"""npm and its kin: the scripts of package.json, and the programs that they start."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence

from controlplane.analysis import patterns
from controlplane.analysis.options import parse
from controlplane.analysis.overlay import below
from controlplane.analysis.process import Process
from controlplane.analysis.shell import escapes
from controlplane.analysis.values import known

_VALUED = "C w F prefix dir cwd workspace filter loglevel registry"
_ALIASES = {"t": "test", "tst": "test"}
_INSTALLS = ("install", "i", "ci")


def package_manager(p: Process) -> None:
    if p.name == "bun" and p.args[:1] in (["-e"], ["--eval"]):
        p.spawn(["node", *p.args])
        return
    # npm takes its own options from anywhere before `--`; the others hand them to the script.
    options = parse(p.args, _VALUED, stop=p.name != "npm")
    verb, *rest = options.operands or ["install" if p.name == "yarn" else ""]
    inside = p.child(p.argv, cwd=options.get("C", "prefix", "dir", "cwd"))
    members = options.all("w", "workspace", "F", "filter")
    if p.name == "yarn" and verb == "workspace" and rest[1:]:
        members, verb, rest = rest[:1], rest[1], rest[2:]
    if verb in ("exec", "x", "dlx"):
        npx(inside.child(["npx", *p.args[p.args.index(verb) + 1 :]]))
    else:
        every = options.has("r", "recursive", "workspaces")
        root = _root(inside)
        folders = workspace_members(inside, ["*"] if every else members) if members or every else [root]
        # Where the workspace is not found its scripts are unknown, but a program's name still tells.
        for folder in folders or [root] * (
            verb not in (*_INSTALLS, "run", *_scripts(inside.child(p.argv, cwd=root)))
        ):
            _dispatch(inside.child(p.argv, cwd=folder), verb, rest, hooks=not options.has("ignore-scripts"))
    p.not_understood()


def _dispatch(p: Process, verb: str, rest: list[str], *, hooks: bool) -> None:
    if verb in _INSTALLS:
        for name in ("preinstall", "install", "postinstall", "prepare") if hooks and not rest else ():
            _run(p, name, hooks=False)
        return
    if verb == "pkg" and rest[:1] == ["set"]:
        _set_scripts(p, rest[1:])
        return
    if verb in ("run", "run-script"):
        verb, *rest = parse(rest, stop=True).operands or [""]
    elif p.name == "npm" and verb not in ("test", "start", "stop", "restart", *_ALIASES):
        return
    rest = rest[rest[:1] == ["--"] :]
    if _run(p, _ALIASES.get(verb, verb), rest, hooks=hooks) or p.name == "npm" or not verb:
        return
    if p.name == "bun":
        p.spawn(["node", verb, *rest] if p.kind(verb) == "file" else [])
    elif verb not in ("add", "remove", "rm", "link", "unlink", "patch", "env", "ls", "test"):
        p.spawn([verb, *rest])


def _set_scripts(p: Process, settings: Sequence[str]) -> None:
    given = (word.removeprefix("scripts.").partition("=") for word in settings if word.startswith("scripts."))
    scripts = {**_scripts(p), **{name: text for name, _, text in given}}
    p.write("package.json", json.dumps({**_manifest(p), "scripts": scripts}, ensure_ascii=False))


def _root(p: Process) -> str:
    folder = p.path(".")
    while known(folder) and folder != "/" and not p.kind(below(folder, "package.json")):
        folder = os.path.dirname(folder)
    return folder


def _manifest(p: Process, folder: str = ".") -> dict[str, object]:
    try:
        found = json.loads(p.source(f"{folder}/package.json")) if p.kind(f"{folder}/package.json") else {}
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def workspace_members(p: Process, wanted: Sequence[str]) -> list[str]:
    from controlplane.analysis.programs.selection import glob

    root = p.child(p.argv, cwd=_root(p))
    listed = _manifest(root).get("workspaces")
    listed = listed.get("packages") if isinstance(listed, dict) else listed
    if not isinstance(listed, list):
        listed = re.findall(
            r"""(?m)^\s*-\s*['"]?([^'"\s]+)""", root.files.text(root.path("pnpm-workspace.yaml"))
        )
    folders = [folder for pattern in listed for folder in glob(root, str(pattern).replace("**", "*"))]
    names = {folder: (folder, f"./{folder}", str(_manifest(root, folder).get("name"))) for folder in folders}
    return [
        root.path(f) for f in folders if any(patterns.matches(w, name) for w in wanted for name in names[f])
    ]


def _scripts(p: Process) -> dict[str, str]:
    scripts = _manifest(p).get("scripts")
    return (
        {name: text for name, text in scripts.items() if isinstance(text, str)}
        if isinstance(scripts, dict)
        else {}
    )


def _run(p: Process, name: str, args: Sequence[str] = (), *, hooks: bool = True) -> bool:
    """Returns whether there is such a script."""
    scripts = _scripts(p)
    if name not in scripts:
        return False
    for step in (f"pre{name}", name, f"post{name}") if hooks else (name,):
        if step in scripts:
            command = " ".join([scripts[step], *map(escapes.quote, args if step == name else ())])
            with p.inquiry.stored_script(p.is_stored("package.json")):
                p.shell(command, env={**p.env, "INIT_CWD": p.cwd}, label=f"{p.name} run {step}")
    return True


def npx(p: Process) -> None:
    options = parse(p.args, "p c package call", stop=True)
    if options.has("c", "call"):
        p.shell(options.get("c", "call"))
    elif options.operands:
        package, *args = options.operands
        name = re.sub(r"^@[^/]+/|(?<=.)@.*", "", package)
        p.spawn([name, *args[args[:1] == ["--"] :]])


def run_all(p: Process) -> None:
    inside = p.child(["npm", *p.args], cwd=_root(p))
    for word in parse(p.args, "n c names prefix-colors" if p.name == "concurrently" else "").operands:
        if p.name == "concurrently" and not re.match(r"(npm|yarn|pnpm|bun):", word):
            p.shell(word)
            continue
        pattern, *args = (word.partition(":")[2] if p.name == "concurrently" else word).split() or [""]
        for name in _scripts(inside):
            if patterns.matches(pattern, name):
                _run(inside, name, [arg for arg in args if arg != "--"])
