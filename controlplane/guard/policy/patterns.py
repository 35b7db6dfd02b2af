"""Patterns, as in .gitignore. `~/x` starts at the home folder, and `//x` at the filesystem's root."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from controlplane.core.errors import ControlplaneError
from controlplane.core.text import one_line

MAX_LENGTH = 1000
ANY_FOLDERS = "**"

_WILDCARD = re.compile(r"[*?\[]")
_ESCAPED = re.compile(r"\\(.)")


class Pattern(NamedTuple):
    start: Literal["root", "home", "filesystem"]
    literal: tuple[str, ...]  # the names before the first wildcard
    globs: tuple[str, ...]  # the rest, one for each level
    folders_only: bool


@lru_cache(maxsize=4096)
def parse(text: str) -> Pattern:
    text = text.removeprefix("!")
    start: Literal["root", "home", "filesystem"] = "root"
    if text.startswith("//"):
        start = "filesystem"
    elif text == "~" or text.startswith("~/"):
        start, text = "home", text[1:] or "/"
    parts = [part for part in text.split("/") if part not in ("", ".")]
    if start == "root" and "/" not in text.rstrip("/") and parts != [ANY_FOLDERS]:
        parts.insert(0, ANY_FOLDERS)
    if parts[-1:] == [ANY_FOLDERS]:
        parts[-1] = "*"  # what matches a folder covers all that is in it
    fixed = next((n for n, part in enumerate(parts) if _WILDCARD.search(_ESCAPED.sub("", part))), len(parts))
    literal = tuple(_ESCAPED.sub(r"\1", part) for part in parts[:fixed])
    return Pattern(start, literal, tuple(parts[fixed:]), text.endswith("/"))


@lru_cache(maxsize=4096)
def matcher(glob: str, ignore_case: bool) -> Callable[[str], object]:
    """A test for one name."""
    plain = _ESCAPED.sub(lambda found: f"[{found[1]}]" if found[1] in "*?[" else found[1], glob)
    return re.compile(fnmatch.translate(plain.replace("[^", "[!")), re.I if ignore_case else 0).match


def escape(path: str) -> str:
    return re.sub(r"([*?\[\\])", r"\\\1", path)


def is_outside(pattern: str) -> bool:
    return parse(pattern).start != "root"


def normalise(typed: str, root: str | None, known: Iterable[str] = ()) -> str:
    """The stored form of what a person typed. A pattern in `known` is already in that form."""
    text = typed.strip()
    if text in known:
        return text
    sign, text = ("!", text[1:]) if text.startswith("!") else ("", text)
    shown = one_line(typed, 60)
    if len(text) > MAX_LENGTH:
        raise ControlplaneError(f"The pattern `{shown}` is longer than {MAX_LENGTH} characters.")
    if not text or not text.isprintable():
        raise ControlplaneError(f"`{shown}` is not a pattern. Give one path or glob, such as 'data/**'.")
    if ".." in text.split("/"):
        raise ControlplaneError(
            f"`{shown}` holds `..`. Write it from the repository's root, or as an absolute or ~ path."
        )
    if text in (".", "./", "/"):
        return f"{sign}/**"
    if text.startswith("./"):
        return f"{sign}/{text[2:].lstrip('/')}"
    if text.startswith("/") and not text.startswith("//"):
        text = _from_slash(text, root)
    elif text.startswith("~/") and root:
        text = _inside(escape(os.path.expanduser("~")) + text[1:], root) or text
    return sign + text


def backslash_advice(typed: str, root: str | None) -> str:
    """A backslash escapes a character. Typed between folders, it makes a rule that matches nothing."""
    text = typed.strip()
    first = text.removeprefix("!").partition("\\")[0]
    in_folder = root and first[-1:] not in ("", "/") and os.path.isdir(f"{root}/{first}")
    if "\\" in text and (in_folder or "\\" in re.sub(r"\\[*?\[\]\\ !#]", "", text)):
        meant = one_line(re.sub(r"\\+", "/", text), 200)
        return f"A pattern has / between folders, and a backslash only escapes. Write '{meant}'."
    return ""


def _from_slash(text: str, root: str | None) -> str:
    """One leading slash is both .gitignore's anchor and an absolute path. What exists tells them apart."""
    if root and (inside := _inside(text, root)):
        return inside
    if at_home := _inside(text, os.path.expanduser("~")):
        return f"~{at_home}"
    names = parse(text).literal
    if root and (len(names) < 2 or _existing(root, names) >= _existing("/", names)):
        return text
    return f"/{text}"


def _inside(text: str, folder: str) -> str | None:
    """The pattern as seen from a folder, if it starts with a spelling of that folder."""
    real, names = os.path.realpath(folder), text.split("/")
    for count in range(2, len(names) + 1):
        if os.path.realpath(_ESCAPED.sub(r"\1", "/".join(names[:count]))) == real:
            return "/" + ("/".join(names[count:]) or ANY_FOLDERS)
    return None


def _existing(folder: str, names: tuple[str, ...]) -> int:
    return sum(os.path.lexists(os.path.join(folder, *names[: count + 1])) for count in range(len(names)))
