"""The one way to run git. No program that a repository's configuration names is ever started."""

from __future__ import annotations

import os
import re
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

_SETTINGS = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "color.ui": "false",
    "diff.submodule": "short",
    "submodule.recurse": "false",
    "status.submoduleSummary": "false",
    "log.showSignature": "false",
    "commit.gpgSign": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    **{f"gpg.{kind}program": "" for kind in ("", "openpgp.", "x509.", "ssh.")},
}
# With no protocol allowed, a partial clone cannot start a transport to fetch what it lacks.
_VARIABLES = {"LC_ALL": "C", "GIT_ALLOW_PROTOCOL": "none", "GIT_EDITOR": ":", "GIT_NOTHING": ""}
# The names in the middle are the repository's own choice, so these must be looked up to be switched off.
_PROGRAM = re.compile(
    r"filter\..*\.(clean|smudge|process|required)|diff\.(external|.*\.(textconv|command))"
    r"|merge\..*\.driver|hook\..*\.event",
    re.S,
)
# These neither convert a file's content nor fire a hook, which saves looking anything up.
_PLAIN = {"config", "rev-parse", "rev-list", "for-each-ref", "merge-base", "remote", "ls-tree", "init"}
_PLAIN |= {"pack-objects", "unpack-objects", "fast-import"}
# These stay out of submodules, given the options beside them. Any other command may run git in one.
_SHALLOW: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(
        ("diff", "log", "show", "whatchanged", "diff-tree", "diff-index", "diff-files"),
        ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"),
    ),
    "status": ("--ignore-submodules=dirty",),
    **dict.fromkeys(("ls-files", "cat-file", "hash-object", "check-ignore", "clean", "grep", "branch"), ()),
    **dict.fromkeys(("update-index", "checkout-index", "write-tree", "commit-tree", "mktree"), ()),
    **dict.fromkeys(("symbolic-ref", "update-ref", "reflog", "worktree", "merge-file", "fast-import"), ()),
}
_USUAL_DEFAULTS = ("main", "master", "trunk")
_RARE_DEFAULTS = ("mainline", "default", "develop", "development", "dev")  # where there is none of those


class Answer(NamedTuple):
    output: bytes = b""
    ok: bool = False
    errors: str = ""
    started: bool = True

    @property
    def text(self) -> str:
        return os.fsdecode(self.output)


class Git:
    """Git in a folder. With `git_dir`, the folder is that directory's work tree.

    The configuration is read once, so keep one of these for one piece of work and no longer.
    """

    def __init__(self, folder: Path | str, git_dir: Path | str = "", env: Mapping[str, str] | None = None):
        self._folder = os.fspath(folder)
        self._where = ["-C", self._folder]
        self._where += [f"--git-dir={git_dir}", f"--work-tree={folder}"] if git_dir else []
        # A caller's GIT_DIR and the like would point git at another repository.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        self._env = {**inherited, **(env or {}), **_VARIABLES}
        self._config: dict[str, str] | None = None

    def run(self, *args: str, stdin: bytes = b"", timeout: float = 5) -> Answer:
        """`args` may start with git's own options. Raises TimeoutError if git is too slow."""
        deadline, at = time.monotonic() + timeout, 0
        while args[at].startswith("-"):
            at += 2 if args[at] in ("-C", "-c") else 1
        verb = args[at]
        programs = () if verb in _PLAIN else self._programs(deadline, nested=verb not in _SHALLOW)
        # `-c` ends a key at its first `=`, and a driver's name may hold one.
        off = [
            ("--config-env", f"{key}=GIT_NOTHING") if "=" in key else ("-c", f"{key}=") for key in programs
        ]
        options = [*args[:at], *(word for pair in off for word in pair)]
        return self._start([*options, verb, *_SHALLOW.get(verb, ()), *args[at + 1 :]], stdin, deadline)

    def config(self, timeout: float = 5) -> Mapping[str, str]:
        if self._config is None:
            listed = self.run("config", "--list", "-z", timeout=timeout).text.split("\0")
            self._config = dict(entry.partition("\n")[::2] for entry in listed if entry)
        return self._config

    def _programs(self, deadline: float, *, nested: bool) -> Iterator[str]:
        """The settings that name a program. Git hands what we say of them on to a submodule's git."""
        yield from filter(_PROGRAM.fullmatch, self.config(deadline - time.monotonic()))
        index = self._start(["ls-files", "-sz"], b"", deadline).text if nested else ""
        for name in re.findall(r"\x00160000 [^\t]*\t([^\0]*)", f"\0{index}"):
            if os.path.lexists(f"{self._folder}/{name}/.git"):
                yield from Git(f"{self._folder}/{name}")._programs(deadline, nested=True)

    def _start(self, args: Sequence[str], stdin: bytes, deadline: float) -> Answer:
        settings = [word for key, value in _SETTINGS.items() for word in ("-c", f"{key}={value}")]
        argv = ["git", "--no-pager", "--no-optional-locks", *settings, *self._where, *args]
        left = deadline - time.monotonic()
        try:
            done = subprocess.run(
                argv, env=self._env, input=stdin, capture_output=True, timeout=left, check=False
            )
        except subprocess.TimeoutExpired:
            raise TimeoutError("Git did not answer in time.") from None
        except (OSError, ValueError) as error:
            return Answer(errors=str(error), started=False)
        return Answer(done.stdout, done.returncode == 0, os.fsdecode(done.stderr).strip())


def ask(folder: Path | str, *args: str, timeout: float = 5) -> str | None:
    """What git prints, less the last newline. None if it fails or takes too long."""
    try:
        answer = Git(folder).run(*args, timeout=timeout)
    except TimeoutError:
        return None
    return answer.text.removesuffix("\n") if answer.ok else None


def uncommitted(root: str, timeout: float = 5) -> dict[str, str] | None:
    """Git's two-letter status of each changed, untracked or ignored path. None if git does not answer."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored=matching")
    printed = ask(root, "status", *options, timeout=timeout)
    if printed is None:
        return None
    return {line[3:].rstrip("/"): line[:2] for line in printed.split("\0") if line}


def default_branches(root: str, remote: str = "origin", timeout: float = 5) -> list[str]:
    """The name that the remote's HEAD gives. A clone that never learnt it has only likely names to offer."""

    def asked(*args: str) -> str:
        return ask(root, *args, timeout=timeout) or ""

    def present(names: Sequence[str], *kinds: str) -> list[str]:
        wanted = (f"refs/{kind}/{name}" for name in names for kind in kinds)
        refs = asked("for-each-ref", "--format=%(refname)", *wanted).split()
        return [name for name in names if any(ref.endswith(f"/{name}") for ref in refs)]

    listed = asked("for-each-ref", "--format=%(refname) %(symref)", "refs/remotes/*/HEAD")
    heads = dict(re.findall(r"(?m)^refs/remotes/(\S+)/HEAD refs/remotes/\1/(\S+)$", listed))
    if remote in heads:
        return [heads[remote]]
    if lost := asked("symbolic-ref", "-q", f"refs/remotes/{remote}/HEAD"):  # not fetched, or renamed since
        return [lost.removeprefix(f"refs/remotes/{remote}/"), *present(_USUAL_DEFAULTS, f"remotes/{remote}")]
    configured = asked("config", "init.defaultBranch").split()
    likely = list(dict.fromkeys([*heads.values(), *configured, *_USUAL_DEFAULTS]))
    there = present([*likely, *_RARE_DEFAULTS], "heads", "remotes/*")
    return likely if set(there) & set(likely) else likely + there
