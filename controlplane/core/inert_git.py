"""Questions to git that look at files' content, for which it would run the repository's filters."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from controlplane.core.git import INERT

_OFF = {"log.showSignature": "false", "diff.submodule": "short", "submodule.recurse": "false"}
_OFF |= {"core.quotePath": "false", "color.ui": "false"}


class Answer(NamedTuple):
    text: str
    ok: bool


class InertGit:
    """`where` are git's options that name the repository. Raises TimeoutError if git is too slow."""

    def __init__(self, where: Sequence[str], timeout: float) -> None:
        self._where = where
        self._overrides: Mapping[str, str] = {}
        listed = self.run(["config", "--list", "-z"], timeout).text.split("\0")
        self.config = dict(entry.partition("\n")[::2] for entry in listed if entry)
        filters = {key.rpartition(".")[0] for key in self.config if key.startswith("filter.")}
        parts = ("clean", "smudge", "process", "required")
        self._overrides = _OFF | {f"{name}.{part}": "" for name in filters for part in parts}

    def run(self, args: Sequence[str], timeout: float) -> Answer:
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        # With no protocol allowed, a partial clone cannot start a transport to fetch what it lacks.
        env |= {"LC_ALL": "C", "GIT_ALLOW_PROTOCOL": "none", "GIT_CONFIG_COUNT": str(len(self._overrides))}
        for number, (key, value) in enumerate(self._overrides.items()):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        argv = ["git", *INERT, *self._where, *args]
        try:
            done = subprocess.run(
                argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout, check=False
            )
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        except (OSError, ValueError):
            return Answer("", False)
        return Answer(os.fsdecode(done.stdout), done.returncode == 0)


def uncommitted(root: str, timeout: float = 5) -> dict[str, str] | None:
    """Git's two-letter status of each changed, untracked or ignored path. None if git does not answer."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored=matching")
    try:
        inert = InertGit(["-C", root], timeout)
        printed, ok = inert.run(["status", *options, "--ignore-submodules=dirty"], timeout)
    except TimeoutError:
        return None
    return {line[3:].rstrip("/"): line[:2] for line in printed.split("\0") if line} if ok else None
