"""Perl and Ruby: editing in place, and calls whose arguments are spelled out."""

from __future__ import annotations

import re
from collections.abc import Iterator

from controlplane.analysis.code import verbs
from controlplane.analysis.hazards import drivers
from controlplane.analysis.process import Process
from controlplane.analysis.values import UNKNOWN, lines

# The letters of a cluster of switches, then the one that takes the rest of the word.
_SWITCHES = re.compile(r"-((?:0x[\da-fA-F]+|[^eEiIMmFrCdDxV])*)(.?)(.*)", re.S)
_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*+\""""
_SUBSTITUTION = r"(?<![\w$])(?:s|tr|y)(?P<by>[/|!])(?:(?:\\.|(?!(?P=by)).)*+(?P=by)){2}"
_NOISE = rf"{_QUOTED}|\#.*|{_SUBSTITUTION}|/(?:\\.|[^/\s])++/"
_VERBS = {
    "delete": r"unlink|File\.(?:delete|unlink)|FileUtils\.(?:rm|rm_f|remove)",
    "tree": r"rmtree|remove_tree|FileUtils\.(?:rm_rf?|remove_dir|remove_entry)",
    "move": r"rename|move|File\.rename|FileUtils\.(?:mv|move)",
    "copy": r"copy|FileUtils\.(?:cp|cp_r|copy)",
    "write": r"truncate|(?:File|IO)\.(?:write|binwrite|truncate)",
    "read": r"(?:File|IO)\.(?:read|readlines|foreach)",
    "open": r"open|File\.(?:open|new)",
    "run": r"system|exec",
}
_NAMES = "|".join(f"(?P<{verb}>{names})" for verb, names in _VERBS.items())
_CALL = re.compile(
    rf"{_NOISE}|`(?P<shell>[^`]*)`|(?<![\w$.@])(?:{_NAMES})"
    rf"\b(?=(?P<rest>(?:{_QUOTED}|(?!\b(?:or|and|if|unless|do)\b)[^;\n{{}}|])*+))"
)
_GLOB = rf"(?:glob|Dir\.glob|Dir)\s*[(\[]?\s*(?P<glob>{_QUOTED})|<(?P<angled>[^<>$\s]*[*/][^<>\s]*)>"
_ARGUMENT = re.compile(
    rf"{_GLOB}|(?P<text>{_QUOTED})|qw.(?P<words>[^)\]]*)|(?P<name>[$@]\w+|\b[a-z]\w*\b(?!:))"
)


def perl(p: Process) -> None:
    _follow(p, "eE", "I")


def ruby(p: Process) -> None:
    _follow(p, "e", "Ir")


def _follow(p: Process, code_switches: str, valued: str) -> None:
    args, code, letters, backup = list(p.args), [], "", None
    while args and (found := _SWITCHES.fullmatch(args[0])) and args.pop(0) not in ("-", "--"):
        plain, switch, value = found.groups()
        letters += plain
        if switch and switch in code_switches + valued and not value and args:
            value = args.pop(0)
        code += [value] if switch and switch in code_switches else []
        backup = value if switch == "i" else backup
    stored = not code and bool(args) and p.is_stored(args[0])
    text = "\n".join(code) if code else p.source(args.pop(0) if args else "-")
    for word in args if backup is not None or re.search("[npa]", letters) else ():
        if backup and p.kind(word) == "file":
            p.write(word + backup)
        if backup is None:
            p.read(word)
        else:
            p.edit(word, follow=False)
    drivers.inline_code(p, "" if stored else text)
    with p.inquiry.stored_script(stored):
        for call in _CALL.finditer(text) if "c" not in letters else ():
            if call["shell"]:
                verbs.run(p, call["shell"])
            elif verb := next((name for name in _VERBS if call[name]), ""):
                words = list(_arguments(p, call["rest"], text[: call.start()], args))
                is_each_line = words == [UNKNOWN] and not args and call["rest"].strip(" ()") in ("", "$_")
                _act(p, verb, lines(p.stdin) if is_each_line and "n" in letters else words)
    p.status = None
    p.not_understood()


def _arguments(p: Process, source: str, earlier: str, argv: list[str]) -> Iterator[str]:
    for found in _ARGUMENT.finditer(source if source.strip() else "$_"):
        name = found["name"]
        if found["glob"] or found["angled"]:
            yield from verbs.glob(p, found["angled"] or found["glob"][1:-1])
        elif found["text"]:
            filled = re.sub(r"#\{.*?\}|\$\{?\w+\}?", UNKNOWN, found["text"])
            yield (filled if filled[0] == '"' else found["text"])[1:-1]
        elif found["words"]:
            yield from found["words"].split()
        elif name in ("@ARGV", "$ARGV"):
            yield from argv
        elif name and name not in ("my", "for", "foreach", "true", "false"):
            yield from _variable(p, name, earlier, source[found.end() :], argv)


def _variable(p: Process, name: str, earlier: str, later: str, argv: list[str]) -> list[str]:
    """A constant that was assigned, or the items of the nearest glob, over which it most likely loops."""
    if assigned := re.findall(rf"{re.escape(name)}\s*=\s*({_QUOTED})\s*[;\n]", earlier):
        return list(_arguments(p, assigned[-1], "", []))
    if name == "$_" and re.match(r"\s*for", later):
        return []
    if looped := re.findall(rf"for(?:each)?\s+(?:my\s+)?{re.escape(name)}\s*\(([^{{$]*)\)\s*\{{", earlier):
        return list(_arguments(p, looped[-1], "", argv))
    globs = [found[0] for found in re.finditer(_GLOB, earlier)]
    return list(_arguments(p, globs[-1], "", [])) if globs else [UNKNOWN]


def _act(p: Process, verb: str, words: list[str]) -> None:
    if verb == "open" and p.name == "perl":
        spelled = re.fullmatch(
            r"(?:\s*(\+?[<>]+)(?::\S+)?)?\s*(.*)", " ".join(words[words[:1] == [UNKNOWN] :]), re.S
        )
        assert spelled
        verbs.open_file(p, spelled[2], {"<": "r", "+<": "r+"}.get(spelled[1] or "<", "w"))
    elif verb in ("delete", "tree"):
        for word in words:
            p.delete(word, tree=verb == "tree")
    elif verb in ("move", "copy"):
        for word in words[:-1]:
            (verbs.move_into if verb == "move" else verbs.copy)(p, word, words[-1])
    elif verb == "run" and words:
        verbs.run(p, words if words[1:] else words[0])
    elif words:
        verbs.open_file(p, words[0], "w" if verb == "write" else "".join(words[1:2]) * (verb == "open"))
