"""The functions of Node's modules that touch files, by their names less `Sync`. To add one, add a line."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable

from controlplane.analysis.code import verbs
from controlplane.analysis.code.objects import Arguments, Handle, Value, from_json, text, truth
from controlplane.analysis.process import Process
from controlplane.analysis.values import UNKNOWN, known


def option(args: Arguments, name: str) -> Value:
    return next((each[name] for each in args.given if isinstance(each, dict) and name in each), None)


def _remove(p: Process, path: str, args: Arguments) -> None:
    p.delete(path, tree=truth(option(args, "recursive")) is not False)


def _empty(p: Process, path: str, _: Arguments) -> None:
    for name in verbs.names(p, path):
        p.delete(f"{path}/{name}", tree=True)


def _write(p: Process, path: str, args: Arguments) -> None:
    if not isinstance(args.get(0), int) and not ("x" in (option(args, "flag") or "") and p.kind(path)):
        p.write(path, args.text(1, default=UNKNOWN))


def _copy(p: Process, path: str, args: Arguments) -> None:
    if option(args, "force") is False:
        verbs.run(p, ["cp", "-RnT", "--", path, args.text(1)])
    else:
        verbs.copy(p, path, args.text(1))


def _open(p: Process, path: str, args: Arguments) -> int:
    verbs.open_file(p, path, args.text(1, default="r"))
    return 3


def _list(p: Process, path: str, args: Arguments) -> Value:
    found = verbs.glob(p, "**" if option(args, "recursive") else "*", path, hidden=True)
    if option(args, "withFileTypes"):
        return [Handle("entry", each) for each in found]
    return [each[len(path) :].lstrip("/") for each in found]


def _glob(p: Process, _: str, args: Arguments) -> list[str]:
    def listed(value: Value) -> list[str]:
        return [text(each) for each in (value if isinstance(value, list) else [value] * bool(value))]

    def found(patterns: list[str]) -> list[str]:
        hidden = bool(option(args, "dot"))
        return [
            path
            for each in patterns
            for it in _braces(each)
            for path in verbs.glob(p, it, start, hidden=hidden)
        ]

    start, wanted = text(option(args, "cwd") or ""), listed(args.get(0))
    ignored = listed(option(args, "ignore")) + [each[1:] for each in wanted if each.startswith("!")]
    left_out = set(found([each for each in ignored if known(each)]))
    paths = [path for path in found([it for it in wanted if it[:1] != "!"]) if path not in left_out]
    return [
        p.path(it, follow=False) if option(args, "absolute") else it.removeprefix(os.path.join(start, ""))
        for it in paths
    ]


def _braces(pattern: str) -> list[str]:
    found = re.fullmatch(r"([^{]*)\{([^{}]*)\}(.*)", pattern) if pattern.count("{") < 4 else None
    return (
        [it for part in found[2].split(",") for it in _braces(found[1] + part + found[3])]
        if found
        else [pattern]
    )


def _run(p: Process, command: str | list[str], args: Arguments) -> str:
    return verbs.run(p, command, text(option(args, "cwd") or ""), option(args, "env"), option(args, "input"))


def _parse(_p: Process, path: str, _: Arguments) -> Value:
    folder, last = os.path.split(path)
    stem, ending = os.path.splitext(last)
    return {"dir": folder, "base": last, "name": stem, "ext": ending} if known(path) else UNKNOWN


def _url(_p: Process, path: str, args: Arguments) -> str:
    return os.path.join(os.path.dirname(args.text(1)), path.removeprefix("file://"))


def _spawn(p: Process, program: str, args: Arguments) -> str:
    words = [program, *map(text, args.get(1) if isinstance(args.get(1), list) else ())]
    return _run(p, " ".join(words) if option(args, "shell") else words, args)


def _change_folder(p: Process, path: str, _: Arguments) -> None:
    p.cwd = p.path(path)


def _join(_p: Process, _path: str, args: Arguments) -> str:
    whole = "/".join(filter(None, map(text, args.given)))
    return os.path.normpath(whole) if known(whole) else whole


_TABLE: dict[str, Callable[[Process, str, Arguments], Value]] = {
    "fs.rm fs.rmdir": _remove,
    "fs.unlink": lambda p, path, a: p.delete(path),
    "fs.remove rimraf rimraf.sync rimraf.rimraf": lambda p, path, a: [
        p.delete(each, tree=True) for each in verbs.glob(p, path)
    ],
    "fs.emptyDir": _empty,
    "fs.writeFile fs.outputFile fs.writeJson fs.outputJson fs.createWriteStream": _write,
    "fs.appendFile": lambda p, path, a: p.write(path, append=True),
    "fs.truncate": lambda p, path, a: p.edit(path),
    "fs.open": _open,
    "fs.readJson": lambda p, path, a: from_json(verbs.read(p, path)),
    "fs.readFile fs.createReadStream": lambda p, path, a: verbs.read(p, "-" if path == "0" else path),
    "fs.rename fs.move": lambda p, path, a: verbs.move(p, path, a.text(1)),
    "fs.copyFile fs.cp fs.copy": lambda p, path, a: _copy(p, path, a),
    "fs.mkdir fs.ensureDir fs.mkdirp": lambda p, path, a: p.make_folder(path),
    "fs.mkdtemp": lambda p, path, a: verbs.temporary_folder(p, path + p.inquiry.fresh_name()),
    "fs.readdir": _list,
    "fs.glob glob.glob glob.sync glob fast-glob fast-glob.sync fast-glob.glob globby.globby": _glob,
    "fs.exists fs.pathExists": lambda p, path, a: verbs.is_kind(p, path),
    "fs.stat": lambda p, path, a: Handle("status", path) if p.kind(path) else UNKNOWN,
    "fs.lstat": lambda p, path, a: Handle("entry", path) if p.kind(path, follow=False) else UNKNOWN,
    "fs.symlink": lambda p, path, a: verbs.link(p, path, a.text(1)),
    "fs.realpath": lambda p, path, a: p.path(path),
    "child_process.exec": lambda p, path, a: _run(p, path, a),
    "child_process.spawn child_process.execFile": _spawn,
    "better-sqlite3 sqlite.Database sqlite3.Database": lambda p, path, a: Handle("database", path),
    "path.join": _join,
    "path.resolve": lambda p, path, a: p.path(os.path.join(".", *map(text, a.given)), follow=False),
    "path.dirname": lambda p, path, a: os.path.dirname(path) if known(path) else UNKNOWN,
    "path.basename": lambda p, path, a: os.path.basename(path).removesuffix(a.text(1)),
    "path.extname": lambda p, path, a: os.path.splitext(path)[1] if known(path) else UNKNOWN,
    "path.parse": _parse,
    "path.relative": lambda p, path, a: (
        os.path.relpath(p.path(a.text(1), follow=False), p.path(path))
        if known(p.path(path), p.path(a.text(1)))
        else UNKNOWN
    ),
    "URL url.URL": _url,
    "Date.now": lambda p, path, a: int(time.time() * 1000),
    "crypto.randomUUID": lambda p, path, a: p.inquiry.fresh_name(),
    "url.fileURLToPath String": lambda p, path, a: path,
    "os.homedir": lambda p, path, a: p.env.get("HOME", UNKNOWN),
    "os.tmpdir": lambda p, path, a: os.path.dirname(verbs.temporary(p)),
    "process.cwd": lambda p, path, a: p.cwd,
    "process.chdir": _change_folder,
}
CALLS = {name: function for names, function in _TABLE.items() for name in names.split()}
