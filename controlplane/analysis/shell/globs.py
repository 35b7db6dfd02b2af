"""Brace expansion, and matching patterns against the filesystem."""

from __future__ import annotations

import os
import re

from controlplane.analysis import patterns
from controlplane.analysis.overlay import below
from controlplane.analysis.shell.state import Shell
from controlplane.analysis.survey import ANY_DEPTH, Survey
from controlplane.analysis.values import UNKNOWN, known

MAX_RANGE = 2000
MAX_BRACE_WORDS = 20_000

_RANGE = re.compile(r"(-?\d{1,18}|[a-zA-Z])\.\.(-?\d{1,18}|[a-zA-Z])(?:\.\.-?(\d{1,9}))?")
_BRACE_TOKEN = re.compile(r"\\.|[{},]", re.S)
_QUALIFIERS = re.compile(r"(?<!\\)\(([^()|]+)\)$")
_KINDS = {".": "file", "/": "folder", "@": "link"}


def braces(text: str) -> list[str]:
    done: list[str] = []
    pending = [text]
    while pending:
        if len(done) + len(pending) > MAX_BRACE_WORDS:
            return [text[: text.index("{")] + UNKNOWN]
        word = pending.pop()
        if found := _first_group(word):
            start, end, choices = found
            pending += [word[:start] + choice + word[end:] for choice in reversed(choices)]
        else:
            done.append(word)
    return done


def _first_group(word: str) -> tuple[int, int, list[str]] | None:
    opened: list[list[int]] = []  # for each brace: its place, and those of its commas
    best = None
    for token in _BRACE_TOKEN.finditer(word):
        if token[0] == "{":
            opened.append([token.start()])
        elif token[0] == "," and opened:
            opened[-1].append(token.start())
        elif token[0] == "}" and opened:
            cuts = [*opened.pop(), token.start()]
            choices = [word[a + 1 : b] for a, b in zip(cuts, cuts[1:], strict=False)]  # noqa: RUF007
            if choices := choices if len(choices) > 1 else _sequence(choices[0]):
                best = (cuts[0], token.end(), choices)
            if best and not opened:
                break
    return best


def _sequence(text: str) -> list[str]:
    found = _RANGE.fullmatch(text)
    if not found or found[1].isalpha() != found[2].isalpha():
        return []
    letters = found[1].isalpha()
    first, last = (ord(end) if letters else int(end) for end in found.group(1, 2))
    step = (int(found[3] or 1) or 1) * (1 if first <= last else -1)
    values = range(first, last + (1 if step > 0 else -1), step)
    if len(values) > MAX_RANGE:
        return [UNKNOWN]
    padded = any(re.match(r"-?0\d", end) for end in found.group(1, 2))
    width = max(len(found[1]), len(found[2])) if padded else 0
    return [chr(value) if letters else f"{value:0{width}d}" for value in values]


def pathnames(sh: Shell, pattern: str) -> list[str]:
    qualifiers = ""
    if pattern.endswith(")") and (found := _QUALIFIERS.search(pattern)):
        stem = pattern[: found.start()]
        if sh.zsh or stem[-1:] not in "?*+@!" or re.fullmatch(r"[./@ND]+", found[1]):
            pattern, qualifiers = stem, found[1]
    if sh.zsh:
        pattern = re.sub(r"(?<![\\@!+])\(", "@(", pattern)
    if "noglob" in sh.options or not (qualifiers or patterns.is_magic(pattern)):
        return [patterns.unescape(pattern)]
    if not known(pattern) or not known(sh.absolute(pattern)):
        return [patterns.unescape(re.sub(r"(?<!\\)(?:[*?]|\[[^\]]+\])", UNKNOWN, pattern))]
    found_words = _walk(sh, pattern, qualifiers)
    if (kind := _KINDS.get(qualifiers.strip("ND")[:1])) is not None:
        resolved = (sh.files.resolve(sh.absolute(word), follow=False) for word in found_words)
        found_words = [
            w for w, path in zip(found_words, resolved, strict=True) if sh.files.kind(path) == kind
        ]
    if found_words or "nullglob" in sh.options or "N" in qualifiers:
        return found_words
    return [patterns.unescape(pattern)]


def _walk(sh: Shell, pattern: str, qualifiers: str) -> list[str]:
    hidden = "dotglob" in sh.options or "D" in qualifiers
    recursive = sh.zsh or "globstar" in sh.options or bool(qualifiers)
    *folders, last = pattern.split("/")
    prefixes = [""]
    fixed = next((at for at, part in enumerate(folders) if patterns.is_magic(part)), len(folders))
    top, shape = "".join(f"{patterns.unescape(part)}/" for part in folders[:fixed]), [*folders[fixed:], last]
    wanted = [] if not last.strip("*") or "(" in last else [last]
    depth = ANY_DEPTH if recursive and "**" in shape else len([*filter(None, shape)])
    survey = Survey(sh.inquiry, sh.files, sh.files.resolve(sh.absolute(top)), wanted=wanted, depth=depth)
    for index, part in enumerate([*folders, last]):
        final = index == len(folders)
        found: list[str] = []
        for prefix in prefixes:
            sh.inquiry.seconds_left()
            if not patterns.is_magic(part):
                found.append(prefix + patterns.unescape(part) + ("" if final else "/"))
                continue
            folder = sh.files.resolve(sh.absolute(prefix))
            if part == "**" and recursive and not (final and sh.zsh):
                found += [prefix + name for name in _descendants(sh, survey, folder, hidden, final)]
                continue
            regex = patterns.glob_regex(part, "nocaseglob" in sh.options)
            shown = hidden or part.startswith((".", "\\."))
            for name in survey.names(folder):
                if (shown or name[0] != ".") and regex.fullmatch(name):
                    found.append(prefix + name + ("" if final else "/"))
                    if final:
                        survey.took(below(folder, name))
        prefixes = found
    if survey.passes_over:
        prefixes.append(top + survey.stand_in("/".join(shape), is_folder=not last))
    unknown = re.sub(r"[*?]+|\[.*\]", UNKNOWN, last)
    rest = [top + os.path.join(folder, UNKNOWN, unknown) for folder in survey.unfinished]
    return _existing(sh, prefixes, last) + rest


def _existing(sh: Shell, prefixes: list[str], last: str) -> list[str]:
    if patterns.is_magic(last):
        return sorted(filter(None, prefixes))
    kinds = ((word, sh.files.kind(sh.files.resolve(sh.absolute(word), follow=False))) for word in prefixes)
    return sorted(word for word, kind in kinds if word and kind and (last or kind == "folder"))


def _descendants(sh: Shell, survey: Survey, folder: str, hidden: bool, with_files: bool) -> list[str]:
    found, pending = [""], [""]
    while pending:
        sh.inquiry.seconds_left()
        parent = pending.pop()
        for name in survey.names(os.path.join(folder, parent).rstrip("/") or "/"):
            is_folder = sh.files.kind(below(folder, parent + name)) == "folder"
            if hidden or name[0] != ".":
                pending += [f"{parent}{name}/"] * is_folder
                found += [parent + name] if with_files else [f"{parent}{name}/"] * is_folder
    return found
