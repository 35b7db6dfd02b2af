"""tar, zip and 7z. An archive's list of members says what unpacking it would overwrite."""

from __future__ import annotations

import io
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from math import inf

from controlplane.analysis import patterns
from controlplane.analysis.options import Options, parse
from controlplane.analysis.overlay import below
from controlplane.analysis.process import Process
from controlplane.analysis.programs import selection
from controlplane.analysis.values import UNKNOWN, known, lines, number

_TAR_LETTERS = "fCTXIbHNgK"
_TAR_VALUED = " ".join(_TAR_LETTERS) + (
    " file directory files-from exclude exclude-from strip-components transform xform owner group mode mtime"
    " use-compress-program format sort"
)
_TAR_LONGS = "extract create strip-components remove-files directory"


def tar(p: Process) -> None:
    options = parse(_with_dashes(p.args), _TAR_VALUED, longs=_TAR_LONGS)
    archive = options.get("f", "file", default="-")
    folder = os.path.join("", *options.all("C", "directory"))
    words = options.operands + [
        n for each in options.all("T", "files-from") for n in re.split("[\n\0]", p.text(each)) if n
    ]
    excluded = options.all("exclude") + [
        n for each in options.all("X", "exclude-from") for n in lines(p.text(each))
    ]
    p.succeed()
    if p.kind(folder or ".") != "folder":
        p.falter()
    if options.has("c", "create"):
        _pack(p, archive, folder, words, excluded)
    elif options.has("r", "u", "A", "append", "update", "delete", "concatenate"):
        _pack(p, archive, folder, [] if options.has("delete") else words, excluded)
    elif options.has("x", "extract", "get") and not options.has("O", "to-stdout", "to-command"):
        names = [n for n in _members(p, archive) if not known(n) or _is_chosen(n, words, excluded)]
        if names == [UNKNOWN] and words and not any(map(patterns.is_magic, words)):
            names = [
                f"{word}/{UNKNOWN}" if p.kind(os.path.join(folder, word)) == "folder" else word
                for word in words
            ]
            names = [UNKNOWN] if options.has("strip-components") else names
        keeps = options.has("k", "keep-old-files", "skip-old-files")
        if options.has("keep-newer-files") and not options.has("strip-components", "transform", "xform"):
            names = _not_older(p, archive, folder, names)
        _unpack(p, folder, list(_renamed(names, options, archive)), keeps=keeps)
    else:
        p.read(archive)
        listed = options.has("t", "list") and not options.has("v") and p.wants_output()
        p.emit("".join(f"{name}\n" for name in _members(p, archive)) if listed else UNKNOWN)
    if options.has("remove-files"):
        for index, word in enumerate(words):
            before = options.given[: options.preceded[index]] if options.preceded[index:] else options.given
            here = os.path.join("", *(value for name, value in before if name in ("C", "directory")))
            _remove(p, here, [word], excluded)


def _with_dashes(args: list[str]) -> list[str]:
    """In `tar xfC a b`, the letters take their values in order."""
    if not args or args[0].startswith("-"):
        return args
    rest, spelled = args[1:], []
    for letter in args[0]:
        spelled += [f"-{letter}", *([rest.pop(0)] if letter in _TAR_LETTERS and rest else [])]
    return spelled + rest


def _renamed(names: list[str], options: Options, archive: str) -> Iterator[str]:
    from controlplane.analysis.programs.sed import apply_script

    for name in names:
        for script in options.all("transform", "xform"):
            name = apply_script(script, name + "\n").rstrip("\n")
        if known(name):
            name = "/".join(name.split("/")[number(options.get("strip-components")) or 0 :])
        if options.has("one-top-level"):
            name = f"{options.get('one-top-level') or os.path.basename(archive).partition('.t')[0]}/{name}"
        yield name if options.has("P", "absolute-names") else name.lstrip("/")


def _is_chosen(name: str, wanted: Sequence[str], excluded: Sequence[str]) -> bool:
    def fits(pattern: str, prefixes: Sequence[str]) -> bool:
        plain = os.path.normpath(pattern)
        return any(
            patterns.matches(prefix + plain + suffix, os.path.normpath(name))
            for prefix in prefixes
            for suffix in ("", "/*")
        )

    chosen = not wanted or any(fits(pattern, [""]) for pattern in wanted)
    return chosen and not any(fits(pattern, ["", "*/"]) for pattern in excluded)


def _contents(p: Process, folder: str, words: Sequence[str], excluded: Sequence[str]) -> Iterator[str]:
    """The names of the members that packing would make. A folder's ends with a slash."""
    inside = p.child(p.argv, cwd=folder)
    start = len(inside.path("."))

    def skip(path: str, is_folder: bool) -> bool:
        return bool(excluded) and not _is_chosen(path[start:].lstrip("/"), (), excluded)

    for word in words:
        is_folder = inside.kind(word, follow=False) == "folder"
        if _is_chosen(word, (), excluded):
            yield word.rstrip("/") + "/" * is_folder
            for name, kind in selection.walk(inside, word, skip=skip) if is_folder else ():
                yield name + "/" * (kind == "folder")


def _pack(p: Process, archive: str, folder: str, words: Sequence[str], excluded: Sequence[str]) -> None:
    exact = excluded and p.inquiry.circumstances.reads_matter
    for word in _contents(p, folder, words, excluded) if exact else words:
        p.read(os.path.join(folder, word), tree=not exact)
    before = p.child(p.argv)
    before.files = p.files.copy()
    content = stand_in(p, lambda: list(_contents(before, folder, words, excluded)))
    if archive == "-":
        p.emit(content)
    else:
        p.write(archive, content)


def stand_in(p: Process, members: Callable[[], list[str]]) -> str:
    """Text that takes the place of an archive's bytes in files and pipes, and leads back to its members."""
    content = f"{UNKNOWN}archive{p.inquiry.fresh_name()}"
    p.inquiry.memo[content] = members
    return content


def _remove(p: Process, folder: str, words: Sequence[str], excluded: Sequence[str]) -> None:
    files = (name for name in _contents(p, folder, words, excluded) if not name.endswith("/"))
    for word in list(files) if excluded else words:
        p.delete(os.path.join(folder, word), tree=True)


def _members(p: Process, archive: str) -> list[str]:
    node = p.files.node(p.path(archive)) if archive != "-" else None
    p.read(archive)
    if archive != "-" and not node and known(archive):
        return []
    if node and node.origin:
        return list(stored_members(p, node.origin))
    content = node.text if node else p.stdin
    if made := p.inquiry.memo.get(content):
        return list(made())
    p.inquiry.doubtful |= not known(content)
    return (
        list(stored_members(p, io.BytesIO(content.encode(errors="surrogateescape"))))
        if known(content)
        else [UNKNOWN]
    )


def _not_older(p: Process, archive: str, folder: str, names: list[str]) -> list[str]:
    """Less the members of which a newer copy is in the folder."""
    node = p.files.node(p.path(archive))
    times = stored_members(p, node.origin) if node and node.origin else {}
    there = {name: p.files.stat(p.path(os.path.join(folder, name))) for name in names}
    return [name for name, found in there.items() if not found or found.st_mtime <= times.get(name, inf)]


def stored_members(p: Process, source: str | io.BytesIO) -> dict[str, float]:
    """Each name, and when its file was last changed."""
    import tarfile
    import zipfile

    names: dict[str, float] = {}
    try:
        if isinstance(source, str) and not os.path.isfile(source):
            return {UNKNOWN: inf}
        if not tarfile.is_tarfile(source):
            with zipfile.ZipFile(source) as zipped:
                return {it.filename: time.mktime((*it.date_time, 0, 0, -1)) for it in zipped.infolist()}
        with tarfile.open(source) if isinstance(source, str) else tarfile.open(fileobj=source) as opened:
            for member in opened:
                names[member.name + "/" * member.isdir()] = member.mtime
                if p.inquiry.hurried():
                    return {**names, UNKNOWN: inf}
    except (OSError, EOFError, ValueError, tarfile.TarError, zipfile.BadZipFile):
        return {**names, UNKNOWN: inf}
    return names


def _unpack(p: Process, folder: str, names: Sequence[str], *, keeps: bool) -> None:
    for name in names:
        word = os.path.join(folder, name)
        if not known(name) and known(folder) and not p.kind(folder or "."):
            p.make_folder(folder)
        if known(inner := os.path.dirname(word)) and "/" in name and not known(name):
            _unpack(p, inner, [UNKNOWN], keeps=keeps)
        elif not known(word) or p.inquiry.hurried():
            p.not_understood()
            if not keeps:
                p.replacing(below(p.path(folder or "."), UNKNOWN), tree=True)
            return
        elif name.endswith("/"):
            p.make_folder(word)
        elif name and ".." not in name.split("/") and not (keeps and p.kind(word, follow=False)):
            p.write(word, follow=False)


def unzip(p: Process) -> None:
    cut = p.args.index("-x") if "-x" in p.args else len(p.args)
    options, after = parse(p.args[:cut], "d P"), parse(p.args[cut + 1 :], "d")
    archive, *wanted = options.operands or [""]
    archive += ".zip" * (not p.kind(archive) and bool(p.kind(f"{archive}.zip")))
    p.read(archive)
    if options.has("l", "t", "p", "c", "v", "Z", "z"):
        return
    p.succeed()
    names = [
        name for name in _members(p, archive) if not known(name) or _is_chosen(name, wanted, after.operands)
    ]
    if options.has("u", "f") and not options.has("j"):
        names = _not_older(p, archive, options.get("d") or after.get("d"), names)
    names = [os.path.basename(name) if options.has("j") else name.lstrip("/") for name in names]
    # Without -o it asks, and with no input the answer is no.
    keeps = options.has("n") or (not options.has("o") and p.is_told_no())
    _unpack(p, options.get("d") or after.get("d"), names, keeps=keeps)


def zip_(p: Process) -> None:
    cut = next((i for i, word in enumerate(p.args) if word in ("-x", "--exclude", "-i")), len(p.args))
    options = parse(p.args[:cut], "P b n t O out")
    excluded = p.args[cut + 1 :] if p.args[cut : cut + 1] != ["-i"] else []
    archive, *words = options.operands or ["-"]
    words += lines(p.stdin) if options.has("@") else []
    if not options.has("r", "recurse-paths"):
        words = [word for word in words if p.kind(word) != "folder"]
    if "-sf" in p.args or (options.has("T") and not words):
        return
    p.succeed()
    archive = options.get("O", "out") or archive + ".zip" * (
        archive != "-" and "." not in os.path.basename(archive)
    )
    _pack(p, archive, "", words, excluded)
    if options.has("m", "move"):
        _remove(p, "", words, excluded)


def seven_zip(p: Process) -> None:
    verb, archive, *words = [word for word in p.args if not word.startswith("-")] + [""] * 2
    words = [word for word in words if word]
    if verb in ("a", "u", "d", "rn"):
        _pack(p, archive, "", words, ())
        _remove(p, "", words if "-sdel" in p.args else (), ())
    elif verb in ("x", "e") and "-so" not in p.args:
        names = [name for name in _members(p, archive) if not known(name) or _is_chosen(name, words, ())]
        folder = next((word[2:] for word in p.args if word.startswith("-o")), "")
        keeps = not {"-y", "-aoa"} & set(p.args) or "-aos" in p.args
        _unpack(p, folder, names if verb == "x" else list(map(os.path.basename, names)), keeps=keeps)
    else:
        p.read(archive)
