"""Programs that make, overwrite and remove files."""

from __future__ import annotations

import os
import re

from controlplane.analysis import patterns
from controlplane.analysis.options import parse
from controlplane.analysis.overlay import below
from controlplane.analysis.process import Process
from controlplane.analysis.values import UNKNOWN, known


def quiet(p: Process) -> None:
    """Changes no file's bytes."""
    p.succeed()


def rm(p: Process) -> None:
    options = parse(p.args, longs="recursive force dir verbose")
    p.succeed()
    if options.last("i", "f", "force") == "i" and p.is_told_no():
        return
    for word in options.operands:
        if os.path.basename(word.rstrip("/")) in (".", ".."):
            p.status = False
            continue
        empty = options.has("d", "dir") and not p.files.names(p.path(word, follow=False))
        gone = p.delete(word, tree=empty or options.has("r", "R", "recursive"))
        if not gone and (p.kind(word) or not options.has("f", "force")):
            p.status = None if p.inquiry.strangers else False


def rmdir(p: Process) -> None:
    options = parse(p.args)
    p.succeed()
    for word in options.operands:
        while word.strip("/"):
            if p.kind(word.rstrip("/"), follow=False) != "folder" or p.files.names(p.path(word)):
                p.status = None
                break
            p.delete(word, tree=True)
            word = os.path.dirname(word.rstrip("/")) if options.has("p", "parents") else ""


def discard(p: Process) -> None:
    from controlplane.analysis.programs.selection import glob

    p.succeed()
    for word in parse(p.args).operands:
        expands = p.name in ("rimraf", "del-cli") and patterns.is_magic(word)
        for found in glob(p, word) if expands else [word]:
            p.delete(found, tree=p.name != "unlink")


def shred(p: Process) -> None:
    options = parse(p.args, "n s iterations size random-source")
    p.succeed()
    for word in options.operands:
        if p.kind(word) or not known(word):
            p.write(word)
        if options.has("u", "remove"):
            p.delete(word)


def mkdir(p: Process) -> None:
    options = parse(p.args, "m mode")
    p.succeed()
    for word in options.operands:
        if p.kind(word) and not options.has("p", "parents"):
            p.status = False
        p.make_folder(word)


def touch(p: Process) -> None:
    options = parse(p.args, "d r t A date reference time")
    p.succeed()
    for word in options.operands:
        if known(p.path(word)) and not p.kind(word) and not options.has("c", "no-create"):
            p.write(word, "")


def truncate(p: Process) -> None:
    options = parse(p.args, "s r size reference")
    p.succeed()
    for word in options.operands:
        if p.kind(word) or not known(word) or not options.has("c", "no-create"):
            p.write(word, "" if options.get("s", "size") == "0" else UNKNOWN)


def mktemp(p: Process) -> None:
    options = parse(p.args, "p suffix")
    template = (options.operands or ["tmp.XXXXXX"])[0]
    in_temp = not options.operands or options.has("t", "tmpdir")
    folder = options.get("p", "tmpdir") or (p.env.get("TMPDIR") or "/tmp" if in_temp else "")
    fresh = p.inquiry.fresh_name()
    name, replaced = re.subn(r"X{3,}(?=[^X/]*$)", fresh, template)
    word = os.path.join(folder, (name if replaced else f"{name}.{fresh}") + options.get("suffix"))
    p.succeed()
    p.emit(word + "\n")
    if options.has("u", "dry-run") or not known(word):
        return
    if options.has("d", "directory"):
        p.make_folder(word)
    else:
        p.write(word, "")


def tee(p: Process) -> None:
    options = parse(p.args)
    p.succeed()
    p.emit(p.stdin if p.name == "tee" or not options.operands else "")
    for word in options.operands:
        p.write(word, p.stdin, append=options.has("a", "append"))


def dd(p: Process) -> None:
    given = dict(word.partition("=")[::2] for word in p.args)
    p.read(given.get("if", ""))
    if "of" in given and not ("excl" in given.get("conv", "") and p.kind(given["of"])):
        p.write(given["of"])


def split(p: Process) -> None:
    valued = "a b C l n t p suffix-length bytes line-bytes lines number separator additional-suffix filter"
    options = parse(p.args, valued if p.name == "split" else "f b n prefix suffix-format digits")
    p.read("".join(options.operands[:1]))
    if p.name == "split":
        prefix = "".join(options.operands[1:2]) or "x"
        letter = "0" if options.has("d", "x", "numeric-suffixes") else "a"
    else:
        prefix, letter = options.get("f", "prefix", default="xx"), "0"
    width = options.get(*(("a", "suffix-length") if p.name == "split" else ("n", "digits")), default="2")
    count, ending = int(width[:2]) if width.isdecimal() else 2, options.get("additional-suffix")
    p.write(prefix + letter * count + ending)
    folder, stem = os.path.split(prefix)
    later = patterns.escape(stem) + ("[a-z]" if letter == "a" else "[0-9]") * count + patterns.escape(ending)
    for name in p.files.names(p.path(folder or ".")):
        if patterns.matches(later, name):
            p.write(below(p.path(folder or "."), name))


def rename(p: Process) -> None:
    """Both Perl's `rename s/a/b/ FILES` and util-linux's `rename a b FILES`."""
    from controlplane.analysis.programs.sed import apply_script

    options = parse(p.args)
    if options.has("n", "nono", "no-act", "dry-run") or len(options.operands) < 2:
        return
    first, second, *rest = options.operands
    is_perl = re.match(r"(s|y|tr)\W|\$_", first)
    for word in [second, *rest] if is_perl else rest:
        if is_perl:
            new = apply_script(re.sub(r"\$(\d)", r"\\\1", first), word + "\n", extended=True).rstrip("\n")
        else:
            new = word.replace(first, second, 1)
        if UNKNOWN in new:
            p.delete(word, tree=True)
        elif new != word:
            p.spawn(["mv", "-T", "--", word, new])
