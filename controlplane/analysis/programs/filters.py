"""Programs that turn text into text. Files are opened only when the result may matter."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from itertools import groupby

from controlplane.analysis.options import parse
from controlplane.analysis.process import Process
from controlplane.analysis.shell import escapes
from controlplane.analysis.values import UNKNOWN, known, lines, number, unlines

_SETS = {
    "[:lower:]": "a-z",
    "[:upper:]": "A-Z",
    "[:digit:]": "0-9",
    "[:space:]": " \t\n\r",
    "[:blank:]": " \t",
}
_COUNTS: dict[str, Callable[[str], int]] = {
    "l": lambda text: text.count("\n"),
    "w": lambda text: len(text.split()),
    "c": lambda text: len(os.fsencode(text)),
}


def gather(p: Process, words: Sequence[str]) -> str:
    """Reads the files, or else the input."""
    p.succeed()
    for word in words:
        p.read(word)
    if not words:
        return p.stdin
    return "".join(map(p.text, words)) if p.wants_output() else UNKNOWN


def _select(p: Process, text: str, choose: Callable[[list[str]], list[str]]) -> None:
    """Any line may be among those chosen from a text that is partly unknown."""
    p.emit(unlines(choose(lines(text))) if known(text) else text)


def cat(p: Process) -> None:
    options = parse(p.args)
    text = gather(p, options.operands)
    if options.given:
        p.emit(UNKNOWN)
    else:
        p.emit(text if p.name == "cat" else unlines(lines(text)[::-1]))


def head(p: Process) -> None:
    args = [
        re.sub(r"^-(?=\d+$)", "-n", word) if before != "-n" else word
        for before, word in zip(["", *p.args], p.args, strict=False)
    ]
    options = parse(args, "n c s lines bytes pid")
    text, amount = gather(p, options.operands), options.get("n", "lines", default="10")
    count = number(amount)
    if count is None or options.has("c", "bytes", "z", "r") or options.operands[1:]:
        p.emit(UNKNOWN)
    elif p.name == "head":
        _select(p, text, lambda found: found[:count])
    else:
        _select(
            p, text, lambda found: found[max(count - 1 if amount[0] == "+" else len(found) - abs(count), 0) :]
        )


def sort(p: Process) -> None:
    options = parse(p.args, "o k t S T output key field-separator buffer-size", longs="output")
    text = gather(p, options.operands)
    separator = "\0" if options.has("z") else "\n"
    found = lines(text, separator)
    found = list(set(found)) if options.has("u", "unique") else found
    by_number = options.has("n", "V", "g", "h")
    found.sort(key=lambda line: re.sub(r"\d+", lambda m: m[0].zfill(20), line) if by_number else line)
    text = unlines(found[::-1] if options.has("r", "reverse") else found, separator)
    if options.has("o", "output"):
        p.write(options.get("o", "output"), text)
    else:
        p.emit(text)


def uniq(p: Process) -> None:
    options = parse(p.args, "f s w skip-fields skip-chars check-chars")
    text = gather(p, options.operands[:1])
    if options.operands[1:] and options.operands[1] != "-":
        p.write(options.operands[1])
    else:
        _select(p, UNKNOWN if options.given else text, lambda found: [line for line, _ in groupby(found)])


def cut(p: Process) -> None:
    options = parse(p.args, "d f c b delimiter fields characters bytes")
    text, by_field = gather(p, options.operands), options.has("f", "fields")
    spans = re.findall(r"(?=[\d-])(\d{0,9})(-?)(\d{0,9})", options.get("f", "fields", "c", "characters", "b"))
    delimiter = options.get("d", "delimiter") or "\t"
    if not known(*p.args) or not (by_field or known(text)) or options.has("complement"):
        p.emit(UNKNOWN)
        return
    ranges = [range(int(a or 1), int(b or (1 << 30 if dash else a)) + 1) for a, dash, b in spans]
    for line in lines(text):
        parts = line.split(delimiter) if by_field else list(line)
        kept = [part for index, part in enumerate(parts, 1) if any(index in each for each in ranges)]
        p.emit((line if by_field and delimiter not in line else (delimiter * by_field).join(kept)) + "\n")


def tr(p: Process) -> None:
    options = parse(p.args)
    old, new, *_ = [*map(_characters, options.operands), "", ""]
    p.succeed()
    if not known(*p.args) or options.has("c", "C", "complement"):
        p.emit(UNKNOWN)
        return
    table = {
        ord(a): None if options.has("d") else (new[i : i + 1] or new[-1:] or a) for i, a in enumerate(old)
    }
    text = p.stdin.translate(table)
    squeezed = re.escape(new or old) if options.has("s") else ""
    p.emit(re.sub(f"([{squeezed}])\\1+", r"\1", text) if squeezed else text)


def _characters(spelled: str) -> str:
    text = re.sub(r"\[:\w+:\]", lambda found: _SETS.get(found[0], ""), escapes.interpret(spelled))
    return re.sub(r"([ -~])-([ -~])", lambda m: "".join(map(chr, range(ord(m[1]), ord(m[2]) + 1))), text)


def wc(p: Process) -> None:
    options = parse(p.args)
    count = _COUNTS.get("".join(name for name, _ in options.given))
    if not known(gather(p, options.operands)) or not count:
        p.emit(UNKNOWN)
        return
    counts = [(count(p.text(word or "-")), word) for word in options.operands or [""]]
    counts += [(sum(count for count, _ in counts), "total")] * (len(counts) > 1)
    p.emit(unlines(f"{count} {word}".rstrip() for count, word in counts))


def checksum(p: Process) -> None:
    import hashlib

    options = parse(p.args, "a")
    if not known(gather(p, options.operands)) or options.has("c", "check", "tag"):
        p.output, p.status = None, None
        return
    algorithm = "sha1" if p.name == "shasum" else p.name.removesuffix("sum")
    algorithm = "sha256" if options.get("a") == "256" else algorithm
    for word in options.operands or ["-"]:
        digest = hashlib.new(algorithm, p.text(word).encode(errors="replace"), usedforsecurity=False)
        p.emit(f"{digest.hexdigest()}  {word}\n")


def compare(p: Process) -> None:
    """diff and cmp, whose status conditions use."""
    options = parse(p.args, "x X I U C exclude label")
    for word in options.operands:
        p.read(word, tree=options.has("r", "recursive") and not options.has("x", "X", "exclude"))
    if options.has("u") and len(options.operands) == 2 and p.kind(options.operands[0]) == "file":
        p.emit("--- {}\n+++ {}\n@@ ".format(*options.operands) + UNKNOWN)
    exact = all(name in ("q", "s", "u", "brief", "silent", "quiet") for name, _ in options.given)
    if exact and len(options.operands) == 2 and p.inquiry.may_dig():
        first, second = map(p.text, options.operands)
        p.status = first == second if known(first, second) else None
        if (
            known(*p.args)
            and not p.inquiry.strangers
            and not all(w == "-" or p.kind(w) for w in options.operands)
        ):
            p.status = False


def comm(p: Process) -> None:
    options = parse(p.args)
    if not known(gather(p, options.operands)) or len(options.operands) != 2 or len(options.given) != 2:
        p.emit(UNKNOWN)
        return
    first, second = (set(lines(p.text(word))) for word in options.operands)
    columns = {"1": first - second, "2": second - first, "3": first & second}
    p.emit(
        unlines(sorted(line for name, found in columns.items() if not options.has(name) for line in found))
    )


def paste(p: Process) -> None:
    options = parse(p.args, "d")
    text = gather(p, [word for word in options.operands if word != "-"])
    delimiter = escapes.interpret(options.get("d", default="\t"))
    p.emit(delimiter.join(lines(text)) + "\n" if options.has("s") else UNKNOWN)


def rev(p: Process) -> None:
    text = gather(p, parse(p.args).operands)
    p.emit(unlines(line[::-1] for line in lines(text)))


def shuf(p: Process) -> None:
    """Any line may be chosen, so all are."""
    options = parse(p.args, "n i o head-count output")
    text = unlines(options.operands) if options.has("e") else gather(p, options.operands)
    p.write(options.get("o", "output"))
    p.emit(UNKNOWN if options.has("i") else text)


def base64(p: Process) -> None:
    import binascii

    options = parse(p.args, "w b o wrap output")
    text, result = gather(p, options.operands), UNKNOWN
    if known(text) and options.has("d", "D", "decode") and text.isascii():
        try:
            result = binascii.a2b_base64(text).decode(errors="replace")
        except binascii.Error:
            p.status = False
    elif known(text):
        result = binascii.b2a_base64(text.encode(errors="replace")).decode()
    p.write(options.get("o", "output"), result)
    p.emit(result)


def jq(p: Process) -> None:
    """The output is known for a plain path, such as `.files[].name`."""
    import json

    args = list(p.args)
    for index in reversed(range(len(args))):
        if args[index] in ("--arg", "--argjson", "--slurpfile", "--rawfile"):
            p.read("".join(args[index + 2 : index + 3]) if args[index].endswith("file") else "")
            del args[index : index + 3]
    options = parse(args, "f indent from-file")
    query, *words = [UNKNOWN] * options.has("f", "from-file") + options.operands or ["."]
    text = gather(p, words)
    p.status = None
    try:
        values = [json.loads(text)] if p.heard and re.fullmatch(r"(\.\w*|\[\d*\])+", query) else [UNKNOWN]
        for key, index in re.findall(r"\.(\w+)|\[(\d*)\]", query) if values != [UNKNOWN] else ():
            if key or index:
                values = [value[key or int(index)] for value in values]
            else:
                values = [v for each in values for v in (each.values() if isinstance(each, dict) else each)]
    except (ValueError, LookupError, TypeError):
        values = [UNKNOWN]
    raw = options.has("r", "raw-output") or values == [UNKNOWN]
    p.emit(unlines(value if raw and isinstance(value, str) else json.dumps(value) for value in values))
