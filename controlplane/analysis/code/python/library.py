"""The functions of Python's libraries that touch files. To add one, add a line."""

from __future__ import annotations

import csv
import fnmatch
import os
import re
import shlex
import textwrap
import time
from collections.abc import Callable, Iterator

from controlplane.analysis.code import verbs
from controlplane.analysis.code.objects import (
    Arguments,
    Handle,
    Instance,
    Value,
    from_json,
    items,
    text,
    truth,
)
from controlplane.analysis.code.operators import joined
from controlplane.analysis.process import Process
from controlplane.analysis.values import UNKNOWN, known

_PATH = ("path", "file", "name", "filename", "src", "fname", "filepath_or_buffer", "database")
_ENDINGS = {"gztar": "tar.gz", "bztar": "tar.bz2", "xztar": "tar.xz"}
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC | os.O_CREAT


def call(p: Process, name: str, args: Arguments) -> Value:
    path = args.text(0, *_PATH)
    if name in CALLS:
        return CALLS[name](p, path, args)
    if name.startswith(("pandas.read_", "polars.read_", "polars.scan_")):
        p.read(path)
    return UNKNOWN


def _target(args: Arguments) -> str:
    return args.text(1, "dst", "filename", "f", "where")


def _open(p: Process, path: str, args: Arguments, kind: str = "file") -> Handle:
    mode = args.text(1, "mode", default="r").partition(":")[0]
    if not isinstance(args.get(0), int):
        verbs.open_file(p, path, mode)
    return Handle(kind, path, mode)


def _open_by_flags(p: Process, path: str, args: Arguments) -> int:
    flags = args.get(1, "flags")
    verbs.open_file(p, path, "r" if isinstance(flags, int) and not flags & _WRITING else "w")
    return 3


def _edit_in_place(p: Process, _: str, args: Arguments) -> None:
    files = args.get(0, "files")
    for file in files if isinstance(files, list) else [files]:
        (p.edit if truth(args.get(1, "inplace")) else p.read)(text(file))


class Walk(list[Value]):
    """The rows of `os.walk`, whose caller may strike folders from a row to keep out of them."""

    def visited(self, rows: Iterator[Value]) -> Iterator[Value]:
        struck: list[str] = []
        for row in rows:
            if not isinstance(row, list):
                yield row
            elif not f"{row[0]}/".startswith(tuple(struck)):
                folder, inner, before = row[0], row[1], list(row[1])
                yield row
                if known(*map(text, inner)):
                    struck += [os.path.join(folder, name, "") for name in before if name not in inner]


def _walk(p: Process, top: str, args: Arguments) -> Value:
    rows = []
    visited, others = verbs.walk(p, top)
    for folder, names in (visited | {folder: [UNKNOWN] for folder in others}).items():
        inner = {name for name in names if p.kind(f"{folder}/{name}") == "folder"}
        rows.append([folder, sorted(inner), [name for name in names if name not in inner]])
    return rows[::-1] if args.get(1, "topdown") is False else Walk(rows)


def _run(p: Process, _: str, args: Arguments, *, shell: bool = False) -> str:
    command = args.get(0, "args", "cmd")
    words = [text(word) for word in command] if isinstance(command, list) else [text(command)]
    line = words[0] if shell or args.named.get("shell") else words
    return verbs.run(p, line, args.text(-1, "cwd"), args.named.get("env"), args.named.get("input"))


def _run_for_status(p: Process, path: str, args: Arguments, *, shell: bool = False) -> str:
    _run(p, path, args, shell=shell)
    return UNKNOWN


def _pack(p: Process, path: str, args: Arguments) -> str:
    form = args.text(1, "format")
    file = f"{path}.{_ENDINGS.get(form, form)}"
    p.write(file)
    return file


def _change_folder(p: Process, path: str, _: Arguments) -> None:
    p.cwd = p.path(path)


def unpack(p: Process, archive: str, into: str) -> None:
    p.make_folder(into)
    zipped = archive.endswith((".zip", ".whl", ".jar"))
    verbs.run(p, ["unzip", "-o", archive, "-d", into] if zipped else ["tar", "-xf", archive, "-C", into])


def _copy_tree(p: Process, path: str, args: Arguments) -> Value:
    if args.named.get("dirs_exist_ok") or not p.kind(_target(args)):
        verbs.copy(p, path, _target(args))
    return args.get(1, "dst")


def _temporary(p: Process, args: Arguments) -> str:
    return verbs.temporary(p, args.text(2, "dir")) + args.text(0, "suffix")


def _glob(p: Process, pattern: str, args: Arguments) -> list[str]:
    start = args.text(-1, "root_dir")
    pattern = pattern if args.named.get("recursive") else pattern.replace("**", "*")
    found = verbs.glob(p, pattern, start, hidden=bool(args.named.get("include_hidden")))
    found = [f"{each}/" for each in found if p.kind(each) != "file"] if pattern.endswith("/") else found
    return [each.removeprefix(os.path.join(start, "")) for each in found]


def _read_table(p: Process, path: str, args: Arguments, *, headed: bool) -> Value:
    content = verbs.read(p, path) if isinstance(args.get(0), Handle) else UNKNOWN
    if not known(content) or args.named or args.given[1:]:
        return UNKNOWN
    try:
        return list((csv.DictReader if headed else csv.reader)(content.splitlines(keepends=True)))
    except csv.Error:
        return UNKNOWN


def dated(layout: str) -> str:
    return re.sub(r"%-?\w", UNKNOWN, layout)


def status(p: Process, path: str) -> Instance:
    return Instance({f"st_{name}": value for name, value in verbs.measures(p, path).items()})


def _load_json(p: Process, path: str, _: Arguments) -> Value:
    return from_json(verbs.read(p, path))


def _connect(p: Process, path: str, _: Arguments) -> Handle:
    file, _mark, query = path.removeprefix("file:").partition("?")
    p.read(file)
    return Handle("database", "" if "mode=ro" in query or file == ":memory:" else p.path(file))


def _pure(function: Callable[..., Value]) -> Callable[[Process, str, Arguments], Value]:
    def apply(_p: Process, _path: str, args: Arguments) -> Value:
        given = [text(each) for each in args.given]
        found = function(*given) if known(*given) else UNKNOWN
        return list(found) if isinstance(found, tuple) else found

    return apply


def expand_user(p: Process, path: str) -> str:
    return p.env.get("HOME", UNKNOWN) + path[1:] if f"{path}/".startswith("~/") else path


_TABLE: dict[str, Callable[[Process, str, Arguments], Value]] = {
    "open io.open io.FileIO codecs.open gzip.open bz2.open lzma.open h5py.File": _open,
    "zipfile.ZipFile tarfile.open tarfile.TarFile": lambda p, path, a: _open(p, path, a, "archive"),
    "os.open": _open_by_flags,
    "fileinput.input fileinput.FileInput": _edit_in_place,
    "os.remove os.unlink": lambda p, path, a: p.delete(path),
    "shutil.rmtree send2trash.send2trash": lambda p, path, a: (
        p.kind(path, follow=False) in ("link", "file") or p.delete(path, tree=True)
    ),
    "os.rmdir os.removedirs": lambda p, path, a: verbs.remove_empty(p, path),
    "os.mkdir os.makedirs": lambda p, path, a: p.make_folder(path),
    "os.truncate": lambda p, path, a: p.edit(path),
    "os.rename os.replace os.renames": lambda p, path, a: verbs.move(p, path, _target(a)),
    "shutil.move": lambda p, path, a: verbs.move_into(p, path, _target(a)),
    "shutil.copy shutil.copy2 shutil.copyfile": lambda p, path, a: verbs.copy(p, path, _target(a)),
    "shutil.copytree": _copy_tree,
    "os.symlink": lambda p, path, a: verbs.link(p, path, _target(a)),
    "shutil.unpack_archive": lambda p, path, a: unpack(p, path, a.text(1, "extract_dir", default=".")),
    "shutil.make_archive": _pack,
    "numpy.save numpy.savez numpy.savetxt matplotlib.pyplot.savefig": lambda p, path, a: p.write(path),
    "urllib.request.urlretrieve torch.save joblib.dump pyarrow.parquet.write_table": lambda p, path, a: (
        p.write(_target(a))
    ),
    "dotenv.set_key dotenv.unset_key": lambda p, path, a: p.write(path),
    "numpy.load numpy.loadtxt dotenv.dotenv_values": lambda p, path, a: p.read(path),
    "sqlite3.connect duckdb.connect": _connect,
    "contextlib.closing": lambda p, path, a: a.get(0),
    "os.popen subprocess.getoutput": lambda p, path, a: _run(p, path, a, shell=True),
    "os.system": lambda p, path, a: _run_for_status(p, path, a, shell=True),
    "subprocess.check_output": _run,
    "subprocess.call subprocess.check_call": _run_for_status,
    "subprocess.run subprocess.Popen": lambda p, path, a: Instance({"stdout": _run(p, path, a)}),
    "os.execv os.execvp": lambda p, path, a: verbs.run(p, [path, *map(text, items(a.get(1))[1:])]),
    "logging.basicConfig logging.FileHandler": lambda p, path, a: p.write(path),
    "csv.reader": lambda p, path, a: _read_table(p, path, a, headed=False),
    "csv.DictReader": lambda p, path, a: _read_table(p, path, a, headed=True),
    "textwrap.dedent": lambda p, path, a: textwrap.dedent(path),
    "uuid.uuid4 secrets.token_hex": lambda p, path, a: Handle("random", p.inquiry.fresh_name()),
    "datetime.datetime.now datetime.datetime.utcnow datetime.date.today": lambda p, path, a: Handle(
        "now", UNKNOWN
    ),
    "contextlib.chdir": lambda p, path, a: Handle("chdir", p.path(path)),
    "json.load": _load_json,
    "json.loads": lambda p, path, a: from_json(path),
    "time.time": lambda p, path, a: time.time(),
    "time.strftime": lambda p, path, a: dated(path) if a.given[1:] else time.strftime(path),
    "xml.etree.ElementTree.parse": lambda p, path, a: _open(p, path, Arguments([]), "xml"),
    "xml.etree.ElementTree.ElementTree": lambda p, path, a: Handle("xml", UNKNOWN),
    "os.stat os.lstat": lambda p, path, a: status(p, path),
    "os.path.getsize": lambda p, path, a: verbs.measures(p, path)["size"],
    "os.path.getmtime": lambda p, path, a: verbs.measures(p, path)["mtime"],
    "os.path.relpath": lambda p, path, a: _pure(os.path.relpath)(
        p, path, Arguments([p.path(path, follow=False), p.path(a.text(1, "start", default="."))])
    ),
    "os.path.split": _pure(os.path.split),
    "os.chdir": _change_folder,
    "os.getcwd": lambda p, path, a: p.cwd,
    "os.listdir": lambda p, path, a: verbs.names(p, path or "."),
    "os.scandir": lambda p, path, a: [
        Handle("path", os.path.join(path or ".", n)) for n in verbs.names(p, path or ".")
    ],
    "os.walk": _walk,
    "glob.glob glob.iglob": _glob,
    "os.path.exists os.path.lexists": lambda p, path, a: verbs.is_kind(p, path),
    "os.path.isfile": lambda p, path, a: verbs.is_kind(p, path, "file"),
    "os.path.isdir": lambda p, path, a: verbs.is_kind(p, path, "folder"),
    "os.path.islink": lambda p, path, a: verbs.is_kind(p, path, "link"),
    "os.path.abspath os.path.realpath": lambda p, path, a: p.path(path or "."),
    "os.path.expanduser": lambda p, path, a: expand_user(p, path),
    "os.path.join": lambda p, path, a: os.path.join(*[text(each) for each in a.given]),
    "os.path.dirname": _pure(os.path.dirname),
    "os.path.basename": _pure(os.path.basename),
    "os.path.normpath": _pure(os.path.normpath),
    "os.path.splitext": _pure(os.path.splitext),
    "fnmatch.fnmatch fnmatch.fnmatchcase": _pure(fnmatch.fnmatch),
    "fnmatch.filter": lambda p, path, a: [
        it for it in items(a.get(0)) if not known(it, a.text(1)) or fnmatch.fnmatch(it, a.text(1))
    ],
    "shlex.quote": lambda p, path, a: shlex.quote(path),
    "shlex.split": lambda p, path, a: shlex.split(path),
    "pathlib.Path pathlib.PosixPath pathlib.PurePath": lambda p, path, a: Handle(
        "path", joined(".", *map(text, a.given))
    ),
    "pathlib.Path.cwd": lambda p, path, a: Handle("path", p.cwd),
    "pathlib.Path.home": lambda p, path, a: Handle("path", expand_user(p, "~")),
    "tempfile.gettempdir": lambda p, path, a: os.path.dirname(verbs.temporary(p)),
    "tempfile.mkdtemp": lambda p, path, a: verbs.temporary_folder(p, _temporary(p, a)),
    "tempfile.TemporaryDirectory": lambda p, path, a: Handle(
        "folder", verbs.temporary_folder(p, _temporary(p, a))
    ),
    "tempfile.mktemp": lambda p, path, a: _temporary(p, a),
    "tempfile.mkstemp": lambda p, path, a: [3, _temporary(p, a)],
    "tempfile.NamedTemporaryFile": lambda p, path, a: Handle("file", _temporary(p, Arguments([], a.named))),
}
CALLS = {name: function for names, function in _TABLE.items() for name in names.split()}
