"""sed, with GNU's and BSD's `-i`."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from controlplane.analysis import patterns
from controlplane.analysis.options import parse
from controlplane.analysis.process import Process
from controlplane.analysis.programs.filters import gather
from controlplane.analysis.values import UNKNOWN, known, lines

_ADDRESS = r"(?:[+~]?\d{1,9}(?:~\d+)?|\$|/(?:\\.|[^\\/])*+/I?|\\(?:[|#%,])[^|#%,]*+[|#%,])"
_COMMAND = re.compile(
    rf"[\s;]*+(?P<start>{_ADDRESS})?(?:,(?P<end>{_ADDRESS}))?\s*+(?P<negated>!?)\s*+(?:"
    r"(?P<verb>[sy])(?P<d>[^\\\n])(?P<old>(?:\\.|(?!(?P=d)).)*+)(?P=d)(?P<new>(?:\\.|(?!(?P=d)).)*+)(?P=d)"
    r"(?P<flags>[gpiImMe\d]*+)(?:w\s*+(?P<sink>[^\n]*+))?"
    r"|(?P<long>[aicrRwWe#])[ \t]*+(?P<rest>(?:\\.|[^\n])*+)|(?P<jump>[:btT])[^;\n]*+|(?P<short>[^\s;]))",
    re.S,
)


class _Step(NamedTuple):
    start: str
    end: str
    negated: bool
    verb: str
    old: str
    new: str
    flags: str
    file: str


def sed(p: Process) -> None:
    options = parse(
        _gnu_spelling(p.args), "e f l expression file", attached="i I", longs="in-place expression"
    )
    words = options.operands
    scripts = [*options.all("e", "expression"), *map(p.text, options.all("f", "file"))]
    if not scripts:
        scripts, words = words[:1], words[1:]
    script = "\n".join(scripts)
    extended, quiet = options.has("E", "r", "regexp-extended"), options.has("n", "quiet", "silent")
    if not options.has("i", "I", "in-place"):
        text = gather(p, words)
        p.emit(
            apply_script(script, text, extended=extended, quiet=quiet)
            if p.heard and not options.has("z")
            else UNKNOWN
        )
    else:
        p.succeed()
        for word in words:
            p.read(word)
            if p.kind(word) != "file" and known(p.path(word)):
                continue
            # The result matters only for a script that is edited and then run.
            old = (
                p.text(word)
                if word.endswith((".sh", ".sql", ".py", ".js", "Makefile", "package.json"))
                and p.inquiry.may_dig()
                else UNKNOWN
            )
            if suffix := options.get("i", "I", "in-place"):
                folder, name = os.path.split(word)
                backup = suffix.replace("*", name) if "*" in suffix else name + suffix
                p.spawn(["cp", "--", word, os.path.join(folder, backup)])
            new = apply_script(script, old, extended=extended, quiet=quiet)
            p.write(word, new, follow=options.has("follow-symlinks"))
    for step in _steps(script):
        if step.verb in "rR":
            p.read(step.file)
        elif step.verb == "e" or "e" in step.flags:
            p.shell(step.file or apply_script(script.strip()[:-1], gather(p, words), extended=extended))
        elif step.verb in "wWs":
            p.write(step.file)


def _gnu_spelling(args: list[str]) -> list[str]:
    """BSD's `-i` takes its suffix from the next word."""
    for index, word in enumerate(args[:-2]):
        suffix = "" if {"-e", "-f"} & set(args[:index]) else r"(\.[\w.-]+|~)?"
        if re.fullmatch(r"-[Ern]*[iI]", word) and re.fullmatch(suffix, args[index + 1]):
            return [*args[:index], word + args[index + 1], *args[index + 2 :]]
    return args


def _steps(script: str) -> list[_Step]:
    steps, position = [], 0
    while found := _COMMAND.match(script, position):
        position, part = found.end(), found.groupdict("")
        verb = part["verb"] or part["long"] or part["jump"] or part["short"]
        old = (
            part["old"].replace("\\" + part["d"], re.escape(part["d"]))
            if part["d"] in "/#,:@"
            else part["old"]
        )
        file = part["sink"] or part["rest"]
        steps.append(
            _Step(
                part["start"], part["end"], bool(part["negated"]), verb, old, part["new"], part["flags"], file
            )
        )
    return steps


def apply_script(script: str, text: str, *, extended: bool = False, quiet: bool = False) -> str:
    """Unknown for all but `s`, `p`, `d` and `q`."""
    if not known(script, text):
        return UNKNOWN
    steps, given, printed = _steps(script), lines(text), []
    open_ranges: set[int] = set()

    def compiled(source: str, flags: str = "") -> re.Pattern[str]:
        if not source or not (regex := patterns.posix_regex(source, extended, "i" in flags.lower())):
            raise ValueError(source)
        return regex

    def is_at(address: str, number: int, line: str) -> bool:
        if address[0] == "/":
            return bool(compiled(address[1:].removesuffix("/")).search(line))
        return number == (len(given) if address == "$" else int(address.replace("+", "?")))

    try:
        for number, line in enumerate(given, 1):
            verb = ""
            for index, step in enumerate(steps):
                chosen = index in open_ranges or not step.start or is_at(step.start, number, line)
                if chosen and step.end:
                    (open_ranges.discard if is_at(step.end, number, line) else open_ranges.add)(index)
                verb = step.verb if chosen != step.negated else ""
                if verb == "s" and not step.flags.strip("gpiI"):
                    regex = compiled(step.old, step.flags)
                    line, count = regex.subn(_template(step.new), line, count="g" not in step.flags)
                    printed += [line] * bool(count and "p" in step.flags)
                elif verb in ("d", "q"):
                    break
                elif verb not in ("", "p", "#"):
                    return UNKNOWN
                printed += [line] * (verb == "p")
            printed += [line] * (verb != "d" and not quiet)
            if verb == "q":
                break
    except (ValueError, IndexError, re.error):
        return UNKNOWN
    return "".join(line + "\n" for line in printed)


def _template(replacement: str) -> str:
    def translated(found: re.Match[str]) -> str:
        code = found[1] or "0"
        return f"\\g<{code}>" if code.isdigit() else found[0] if code.isalpha() or code == "\\" else code

    return re.sub(r"\\(.)|&", translated, replacement, flags=re.S)
