"""grep and ripgrep."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from controlplane.analysis import patterns
from controlplane.analysis.options import Options, parse
from controlplane.analysis.process import Process
from controlplane.analysis.programs import selection
from controlplane.analysis.shell.globs import braces
from controlplane.analysis.values import UNKNOWN, Status, known, lines

_VALUED = "e f m A B C regexp file max-count after-context before-context context"
_GREP = f"{_VALUED} d D include exclude exclude-dir"
_RG = f"{_VALUED} g t T j M r E d glob iglob type type-not threads max-columns replace max-depth sort color"
_TYPES = {
    "python": "py",
    "markdown": "md",
    "rust": "rs",
    "ruby": "rb",
    "yaml": "{yml,yaml}",
    "ts": "{ts,tsx}",
    "js": "{js,jsx,mjs,cjs}",
}
_RESHAPING = ("b", "A", "B", "C", "context", "replace", "json")


def grep(p: Process) -> None:
    is_rg = p.name == "rg"
    options = parse(p.args, _RG if is_rg else _GREP)
    words, wanted = options.operands, options.all("e", "regexp")
    if not wanted and not options.has("f", "file", "files"):
        wanted, words = words[:1], words[1:]
    recursive = bool(words or not p.stdin) if is_rg else options.has("r", "R", "recursive")
    filtered = is_rg or options.has("include", "exclude", "exclude-dir")
    for word in [*options.all("f", "file"), *(words or ["."] * recursive)]:
        p.read(word, tree=recursive and not filtered)
    digs = p.inquiry.may_dig() if words or recursive else True
    if digs or (recursive and filtered and p.inquiry.circumstances.reads_matter):
        files = list(_files(p, options, words or [""], recursive)) if words or recursive else ["-"]
        for word in files if filtered else ():
            p.read(word)
        if digs:
            wanted += [line for word in options.all("f", "file") for line in lines(p.text(word))]
            _search(
                p,
                options,
                _regex(p, options, wanted),
                files,
                named=len(words) > 1 or files != (words or ["-"]),
            )


def _files(p: Process, options: Options, words: list[str], recursive: bool) -> Iterator[str]:
    is_rg, here = p.name == "rg", p.path(".")
    globs = options.all("g", "glob", "iglob")
    globs += [f"*.{_TYPES.get(name, name)}" for name in options.all("t", "type")]
    globs += [f"!*.{_TYPES.get(name, name)}" for name in options.all("T", "type-not")]
    included = [*options.all("include"), *(g for g in globs if g[:1] != "!")]
    only = selection.rules(included, "/" if not is_rg else here)
    never = [*options.all("exclude"), *(f"{name}/" for name in options.all("exclude-dir"))]
    excluded = selection.rules(never, "/") + selection.rules([g[1:] for g in globs if g[:1] == "!"], here)

    def skip(path: str, is_folder: bool) -> bool:
        unwanted = bool(only) and not is_folder and not selection.matched(only, path, False)
        return unwanted or selection.matched(excluded, path, is_folder)

    hidden = not is_rg or options.has("hidden", ".") or len(options.all("u")) > 1
    ignores = (".gitignore", ".ignore", ".rgignore") if is_rg and not options.has("u", "no-ignore") else ()
    names = [os.path.basename(glob) for each in included for glob in braces(each)]
    for word in words:
        if recursive and (p.kind(word or ".") == "folder" or not known(p.path(word))):
            found = selection.walk(p, word, hidden=hidden, ignore_files=ignores, skip=skip, wanted=names)
            yield from (name for name, kind in found if kind == "file")
        elif word == "-" or is_rg or not skip(p.path(word), False):
            yield word


def _regex(p: Process, options: Options, wanted: list[str]) -> re.Pattern[str] | None:
    if not known(*wanted):
        return None
    if p.name == "fgrep" or options.has("F", "fixed-strings"):
        sources = list(map(re.escape, wanted))
    else:
        extended = p.name != "grep" or options.has("E", "P", "extended-regexp", "perl-regexp")
        compiled = [patterns.posix_regex(each, extended) for each in wanted]
        if None in compiled:
            return None
        sources = [each.pattern for each in compiled if each]
    frame = (
        "^(?:%s)$"
        if options.has("x", "line-regexp")
        else r"(?<!\w)(?:%s)(?!\w)"
        if options.has("w")
        else "%s"
    )
    return patterns.safe_regex(frame % "|".join(sources), re.I if options.has("i", "ignore-case") else 0)


def _shapes(pattern: str) -> list[str]:
    """What is sure of a line that matches: a plain start after `^`, and plain endings before `$`."""
    if "|" in re.sub(r"\([\w|]*\)\$$", "", pattern):
        return [UNKNOWN]
    start = re.match(r"\^((?:(?:[\w/-]|\\[./-])(?![*?{]))*)", pattern)
    end = re.search(r"\\\.(?:(\w+)|\(([\w|]+)\))\$$", pattern)
    head = patterns.unescape(start[1]) if start else ""
    if not end:
        return [head + UNKNOWN]
    return [f"{head[: head.rfind('/') + 1]}{UNKNOWN}.{ending}" for ending in (end[1] or end[2]).split("|")]


def _search(
    p: Process, options: Options, regex: re.Pattern[str] | None, files: list[str], named: bool
) -> None:
    ending = "\0" if options.has("Z", "0", "null") else "\n"
    separator = "\0" if options.has("z", "null-data") else "\n"
    inverted = options.has("v", "invert-match")
    lists_misses = options.has("files-without-match") or (options.has("L") and p.name != "rg")
    p.succeed()
    status: Status = False
    for word in files:
        absent = word != "-" and known(p.path(word)) and p.kind(word) != "file" and not p.inquiry.strangers
        text = (
            ""
            if absent
            else UNKNOWN
            if p.inquiry.hurried()
            else p.stdin
            if word == "-"
            else p.files.text(p.path(word))
        )
        found = [
            (row, line)
            for row, line in enumerate(lines(text, separator), 1)
            if not regex or not known(line) or bool(regex.search(line)) != inverted
        ]
        prefix = f"{word}:" if (named or options.has("H")) and not options.has("h") else ""
        sure = regex is not None and known(text)
        status = status or (False if not found and status is False else bool(found and sure) or None)
        if options.has("q", "quiet"):
            continue
        if lists_misses or options.has("l", "files-with-matches", "files"):
            listed = options.has("files") or bool(found) != lists_misses or not sure
            p.emit((word + ending) * (listed and not absent))
        elif options.has(*_RESHAPING) or (options.has("o") and not sure):
            p.emit(UNKNOWN)
        elif options.has("c", "count"):
            p.emit(f"{prefix}{len(found) if sure else UNKNOWN}\n" * bool(found or p.name != "rg"))
        else:
            for row, line in found:
                start = prefix + f"{row}:" * options.has("n", "line-number")
                parts = [each[0] for each in regex.finditer(line)] if regex and options.has("o") else [line]
                if regex and line == UNKNOWN and not inverted and not options.has("i", "ignore-case"):
                    parts = _shapes(regex.pattern)
                p.emit("".join(start + part + separator for part in parts))
    p.status = None if lists_misses else status
