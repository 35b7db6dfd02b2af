"""Methods of paths, open files, archives and databases, and those that write whatever they belong to."""

from __future__ import annotations

import os
import time
from pathlib import PurePosixPath

from controlplane.analysis.code import verbs
from controlplane.analysis.code.objects import Arguments, Handle, Value, text
from controlplane.analysis.code.operators import joined
from controlplane.analysis.code.python import library
from controlplane.analysis.process import Process
from controlplane.analysis.values import UNKNOWN, known

_SAVES = {"to_csv", "to_json", "to_parquet", "to_excel", "to_pickle", "to_feather", "to_html", "savefig"}
_SAVES |= {"write_csv", "write_parquet", "write_json", "tofile"}
_ONLY_OF_PATHS = {"unlink", "write_text", "write_bytes"}
_KINDS = {"exists": "", "is_file": "file", "is_dir": "folder", "is_symlink": "link"}


def attribute(handle: Handle, name: str) -> Value:
    """Raises LookupError for a method."""
    path = PurePosixPath(handle.path)
    if handle.kind != "path":
        return {"name": handle.path, "hex": handle.path}[name]
    parents = [Handle("path", str(each) if known(path.name) else UNKNOWN) for each in path.parents]
    plain = {"name": path.name, "stem": path.stem, "parts": list(path.parts), "path": handle.path}
    suffix = path.suffix if known(path.name) else UNKNOWN
    return {**plain, "suffix": suffix, "parents": parents, "parent": (parents or [handle])[0]}[name]


def method(p: Process, receiver: Value, name: str, args: Arguments) -> Value:
    kind, path = receiver.kind if isinstance(receiver, Handle) else "", text(receiver)
    if kind == "path" or name in _ONLY_OF_PATHS:
        return _path_method(p, path, name, args)
    if kind == "database":
        if name in ("execute", "executemany", "executescript", "sql"):
            verbs.sql(p, path, args.text(0))
        elif name == "backup":
            p.write(args.text(0, "target"))
        return receiver if name in ("cursor", "execute") else UNKNOWN
    if kind == "file" and name in ("read", "readlines"):
        content = verbs.read(p, path)
        return content if name == "read" else content.splitlines(keepends=True)
    if kind == "archive" and name == "extractall":
        library.unpack(p, path, args.text(0, "path", default="."))
    elif kind == "archive" and name == "extract":
        p.write(joined(args.text(1, "path", default="."), args.text(0, "member")))
    elif kind == "xml" and name == "write":
        p.write(args.text(0, "file_or_filename"))
    elif name == "strftime":
        return time.strftime(args.text(0)) if kind == "now" else library.dated(args.text(0))
    elif kind == "now" and name == "timestamp":
        return time.time()
    elif name in _SAVES and isinstance(args.get(0, "path", "path_or_buf"), str | Handle):
        p.write(args.text(0, "path", "path_or_buf"))
    elif name == "save" and known(args.text(0)) and os.path.splitext(args.text(0))[1]:
        p.write(args.text(0))
    elif name == "to_sql" and isinstance(database := args.get(1, "con"), Handle):
        p.write(database.path)
    return UNKNOWN


def _path_method(p: Process, path: str, name: str, args: Arguments) -> Value:
    first = args.text(0, "data", "target", "mode", "pattern")
    match name:
        case "unlink":
            p.delete(path)
        case "rmdir":
            verbs.remove_empty(p, path)
        case "mkdir":
            p.make_folder(path)
        case "touch" if known(path) and not p.kind(path):
            p.write(path, "")
        case "write_text" | "write_bytes":
            p.write(path, first)
        case "read_text" | "read_bytes":
            return verbs.read(p, path)
        case "open":
            verbs.open_file(p, path, first)
            return Handle("file", path)
        case "rename" | "replace":
            verbs.move(p, path, first)
            return Handle("path", first)
        case "iterdir" | "glob" | "rglob":
            pattern = {"iterdir": "*", "glob": first, "rglob": f"**/{first}"}[name]
            return [Handle("path", joined(each)) for each in verbs.glob(p, pattern, path, hidden=True)]
        case "resolve" | "absolute":
            return Handle("path", p.path(path))
        case "expanduser":
            return Handle("path", library.expand_user(p, path))
        case "joinpath":
            return Handle("path", joined(path, *map(text, args.given)))
        case "with_name" | "with_suffix" | "with_stem" | "relative_to":
            return Handle("path", str(getattr(PurePosixPath(path), name)(first)))
        case "is_relative_to" | "match" if known(path, first):
            return getattr(PurePosixPath(path), name)(first)
        case "symlink_to":
            verbs.link(p, first, path)
        case "is_dir" | "is_file" if (
            args.named.get("follow_symlinks") is False and p.kind(path, follow=False) == "link"
        ):
            return False
        case "stat" | "lstat":
            return library.status(p, path)
        case "as_posix":
            return path
    return verbs.is_kind(p, path, _KINDS[name]) if name in _KINDS else UNKNOWN
