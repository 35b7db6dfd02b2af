"""From the names that a person uses to paths and patterns of a repository."""

from __future__ import annotations

import os
import re
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from controlplane.language.speech import GAP
from controlplane.language.words import rx

MAX_ENTRIES = 20_000  # looked at in search of a bare name
_NOT_SEARCHED = frozenset(
    {".git", "node_modules", "__pycache__", ".venv", "venv", "target", "vendor", "dist"}
)
# Words that are as likely to mean something else as the folder of that name.
_EVERYDAY = (
    r"data|build|code|config|state|prod(?:uction)?|staging|main|master|test|content|public|logic|api"
    r"|app|it|this"
    r"|that|them|these|those|anything|everything|files|database|db|schema|types|styles?|output"
)
_CONVENTIONAL = frozenset(
    {
        "readme",
        "changelog",
        "license",
        "licence",
        "makefile",
        "dockerfile",
        "gemfile",
        "codeowners",
        "justfile",
    }
)

_NAME = (
    r"""`[^`]+`|"[^"]+"|“[^”]+”|'[^']+'"""
    r"""|@?(?:[\w~*/\[\]$+-]|\.(?=[\w*/.]*[\w*/])|(?<=/)\([\w.-]+\)|(?<=[\w/])@)+"""
)
_FOLDER = r"folders?|director(?:y|ies)|dirs?|(?:sub)?tree"
_SUFFIXES = {"python": "py", "shell": "sh", "markdown": "md", "sql": "sql", "csv": "csv", "json": "json"}
_DESCRIBED = r"(?:the|our|my) (?:\w+ ){0,2}(?P<what>\w+)(?: (?P<bracket>\()| |, (?=\S+,))(?=`?[\w.-]*[./]\w)"
_WITHIN = (
    r"(?:(?:any|all|a single|an?|the|any of the|all the|all of the) )?"
    r"(?:(?P<old>existing |old |applied )|generated |vendored |legacy |raw |seed |test (?=data|fixtures))?"
    rf"(?:(?:test|source|(?P<language>{'|'.join(_SUFFIXES)})) (?=files|scripts))?"
    r"(?P<what>anything|everything|nothing|[a-z]+) "
    r"(?:(?:that's |that is )?(?:in|under|inside(?: of)?|within|below|from|of)) "
)
_GENERIC = r"(?:any|every|no)?thing|files?|code|contents?|stuff|line|any"
# What a folder is full of, unlike the imports or the comments in it.
_KINDS_OF_FILE = (
    r"(?:fixture|script|snapshot|migration|template|doc|document|page|module|config|asset|dump|adr|record)s"
    r"|patches|data"
)
_OBJECT = (
    r"(?P<determiner>(?:any of the|all the|the|my|our|any|all|that|this|those) )?"
    r"(?:(?:whole|entire|top[- ]level|root|generated|vendored|legacy|shared|old|original|current|actual"
    r"|real) |(?P<existing>existing) ){0,2}"
    rf"(?:(?P<before>file|{_FOLDER}) (?=\S*[./`]\S|\S*/))?(?P<name>{_NAME})"
    rf"(?: (?P<after>files?|script|module|package|{_FOLDER})\b)?"
)
_UNBORN = (
    r"(?:(?:the|an?|any|your) )?`?(?P<name>(?:[\w.-]+/)*(?:[\w-]+(?:\.[a-z]\w*)+|(?:\.[a-z][\w-]*)+"
    r"|(?<=`)\w+_\w+(?=`))/?)`?(?![\w(/])(?: files?| directory| folder)?"
)


class Target(NamedTuple):
    pattern: str
    outside: bool = False
    folder: bool = False
    inside: bool = False  # the words were about what is in it
    existing: bool = False  # and only about what is there already

    def covers(self, other: Target) -> bool:
        if self.outside != other.outside:
            return False
        # A rule that an agent proposed may say `src/**` for `/src`.
        own, others = (each.pattern.removesuffix("/**").strip("/") for each in (self, other))
        if f"{others}/".startswith(f"{own}/"):
            return True
        glob = self.pattern.replace("**/", "*")
        return "*" in glob and fnmatchcase(other.pattern, glob if glob[0] in "/~" else f"*/{glob}")


def _is_called(target: Target, word: str) -> bool:
    name = os.path.basename(target.pattern).lower().partition(".")[0].rstrip("s")
    word = word.lower().rstrip("s")
    return word == name


class Repository:
    """Looks at the disk only when it is asked for a name."""

    def __init__(self, root: str, cwd: str, confined: bool = False) -> None:
        """`confined`: no name means anything outside `cwd`."""
        self.root, self.cwd, self.confined = root, cwd, confined
        self._resolved: dict[tuple[str, bool, bool], Target | None] = {}

    def target_at(self, text: str, at: int, unborn: bool = False) -> tuple[Target, int] | None:
        """The path that the words at this place name, and where they end.

        `unborn`: it may be a file that is not there yet, wherever it will be.
        """
        within = rx(_WITHIN).match(text, at)
        found = self._named(text, within.end(), within) if within else None
        found = found or self._named(text, at, None) or self._described(text, at)
        if found is None:
            name = rx(_UNBORN).match(text, at) if unborn else None
            return (Target(name["name"]), name.end()) if name else None
        target, end = found
        if (place := rx(r" (?:in|under|inside) ").match(text, end)) and not target.folder:
            folder = self._named(text, place.end(), place)
            if folder and folder[0].folder and target.pattern.startswith("*"):
                return folder[0]._replace(
                    pattern=f"{folder[0].pattern}/**/{target.pattern}", folder=False
                ), folder[1]
            if folder and folder[0].folder and folder[0].covers(target):
                return target, folder[1]
        return found

    def folder_called(self, word: str) -> Target | None:
        """The folder that "the tests" or "the test" may mean."""
        found = self._resolve(word, True, False) or self._resolve(f"{word}s", True, False)
        return found if found and found.folder else None

    def _described(self, text: str, at: int) -> tuple[Target, int] | None:
        """As in "the schema file (src/schema.json)", but not "the imports (src/app.py)", which are a part."""
        words = rx(_DESCRIBED).match(text, at)
        found = self._named(text, words.end(), None) if words else None
        if not words or not found:
            return None
        whole = rx(rf"files?|script|module|{_FOLDER}|{_KINDS_OF_FILE}").fullmatch(words["what"])
        if not whole and not _is_called(found[0], words["what"]):
            return None
        return found[0], found[1] + bool(words["bracket"] and text.startswith(")", found[1]))

    def _named(self, text: str, at: int, within: re.Match[str] | None) -> tuple[Target, int] | None:
        found = rx(_OBJECT).match(text, at)
        if not found:
            return None
        noun = found["before"] or found["after"] or ""
        quoted = found["name"][0] in "`\"“'"
        name = (found["name"][1:-1] if quoted else found["name"]).replace(GAP, " ")
        called_folder = bool(rx(_FOLDER).fullmatch(noun))
        marked = called_folder or found["name"][0] in "`@" or noun.lower() == "file"
        marked |= not found["determiner"] and not noun and bool(within or not rx(_EVERYDAY).fullmatch(name))
        if noun.lower() == "files" and rx(r"\.\w{1,8}").fullmatch(name):
            name = f"{name}*" if name == ".env" else f"*{name}"
        elif (
            noun.lower() == "files" and name.lower() in _SUFFIXES and found["determiner"] in ("any ", "all ")
        ):
            name = f"*.{_SUFFIXES[name.lower()]}"
        key = name, marked, called_folder
        if key not in self._resolved:
            self._resolved[key] = self._resolve(*key)
        target = self._resolved[key]
        if target is None:
            return None
        said = within.groupdict() if within else {}
        if what := said.get("what", "").lower():
            language = (said["language"] or what.removesuffix("s")).lower()
            if language in _SUFFIXES and target.folder:
                return Target(f"{target.pattern}/**/*.{_SUFFIXES[language]}", target.outside), found.end()
            whole = _is_called(target, what) or (target.folder and rx(_KINDS_OF_FILE).fullmatch(what))
            whole = whole or (what == "tests" and not said["old"] and "test" in target.pattern)
            if not whole and not (rx(_GENERIC).fullmatch(what) and (target.folder or what != "files")):
                return None
        return target._replace(
            inside=bool(what), existing=bool(said.get("old") or found["existing"])
        ), found.end()

    def _resolve(self, name: str, marked: bool, called_folder: bool) -> Target | None:
        """`marked`: the words around a plain word say that it is a name."""
        name = rx(r"(?<=.)/\*\*?(?:/\*)?$").sub("/", name.removeprefix("@"))
        if not name.isprintable() or len(name) > 300 or not rx(r"\w").search(name):
            return None
        if "*" in name:
            return self._glob(name)
        plain = not rx(r"[./_]").search(name)
        if plain and not marked and name.lower() not in _CONVENTIONAL:
            return None
        if name.startswith("~/"):
            return self._target(os.path.expanduser(name))
        places = [name, self.root + name] if name[0] == "/" else [f"{self.cwd}/{name}", f"{self.root}/{name}"]
        if name[0] == "/" and name.count("/") == 1:
            places.reverse()
        if place := next((place for place in places if self._may_mean(place) and self.exists(place)), None):
            return self._target(place)
        if name.startswith(("/", "..")):
            return None
        if not plain or called_folder or name.lower() in _CONVENTIONAL:
            matches = self._search(name, called_folder or name.endswith("/"))
            if matches := [each for each in matches if self._may_mean(f"{self.root}/{each}")]:
                return self._target(f"{self.root}/{matches[0]}") if len(matches) == 1 else None
        # What is not there yet counts only if it can be nothing but a path.
        if not os.path.isfile(f"{self.root}/{name.partition('/')[0]}") and rx(
            r"(?:\./)?(?!\w+\.(?:com|org|io|net)/)(?:[\w.-]+/)+(?:[\w-]*\.[a-z]\w*)?|\.env[\w.]*"
            r"|package-lock\.json|pnpm-lock\.yaml|(?:yarn|uv|poetry|(?-i:Cargo))\.lock"
        ).fullmatch(name):
            target = self._target(f"{self.cwd if self.confined or name[:2] == './' else self.root}/{name}")
            return target and target._replace(folder=name.endswith("/"))
        return None

    def _may_mean(self, path: str) -> bool:
        return not self.confined or os.path.normpath(path).startswith(f"{self.cwd}/")

    def exists(self, path: str) -> bool:
        return os.path.lexists(path)

    def _glob(self, name: str) -> Target | None:
        fixed = os.path.dirname(name.partition("*")[0])
        if not fixed:
            pattern = name.removeprefix("**/")
            return Target(pattern if "/" not in pattern else name) if rx(r"[._]|/").search(pattern) else None
        folder = self._resolve(f"{fixed}/", True, True)
        return folder and Target(folder.pattern + name.removeprefix(fixed), folder.outside)

    def _target(self, path: str) -> Target | None:
        folder, name = os.path.split(os.path.normpath(path))
        path = os.path.join(os.path.realpath(folder), name)
        if f"{self.root}/".startswith(path.rstrip("/") + "/"):
            return None  # everything, which no one means
        outside = not path.startswith(f"{self.root}/")
        home = os.path.realpath(os.path.expanduser("~"))
        shown = path.removeprefix(self.root) if not outside else path
        shown = f"~{path.removeprefix(home)}" if outside and path.startswith(f"{home}/") else shown
        return Target(rx(r"([*?\[\\])").sub(r"\\\1", shown), outside, os.path.isdir(path))

    def _search(self, name: str, folder: bool) -> list[str]:
        """Paths that end in this name, in any letter case. A whole path outweighs the others."""
        wanted = name.lower().removeprefix("./").rstrip("/")
        found = [
            path
            for path, is_folder in self._by_name.get(os.path.basename(wanted), ())
            if (is_folder or not folder)
            and (wanted in _CONVENTIONAL or f"/{path.lower()}".endswith(f"/{wanted}"))
        ]
        return [path for path in found if path.count("/") == wanted.count("/")] or found

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, bool]]]:
        names: dict[str, list[tuple[str, bool]]] = {}
        folders, left = [""], MAX_ENTRIES
        for folder in folders:
            try:
                with os.scandir(f"{self.root}/{folder}") as entries:
                    for entry in entries:
                        if (left := left - 1) < 0:
                            return names
                        is_folder, name = entry.is_dir(follow_symlinks=False), entry.name.lower()
                        stem = name.removesuffix(".md").removesuffix(".rst").removesuffix(".txt")
                        for key in {name, stem if stem in _CONVENTIONAL else name}:
                            names.setdefault(key, []).append((folder + entry.name, is_folder))
                        if is_folder and name not in _NOT_SEARCHED and name != "worktrees":
                            folders.append(f"{folder}{entry.name}/")
            except OSError:
                continue
        return names
