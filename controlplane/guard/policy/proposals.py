"""Paths that `init` suggests protecting."""

from __future__ import annotations

import os
import re
from pathlib import PurePosixPath

from controlplane.core import git
from controlplane.core.tasks import Mode
from controlplane.guard.policy import patterns

MAX_PROPOSALS = 12

Proposal = tuple[str, Mode, str]

_SECRETS = re.compile(r"\.env(\.(local|production|staging|development)(\.local)?)?|.+\.(pem|key|p12)")
_STATE = re.compile(r".+\.(db|sqlite3?|duckdb|tfstate)")
_DATA_FOLDERS = {"data", "datasets", "uploads", "media", "backups"}
_MIGRATIONS = re.compile(r"(.+/)?(migrations|db/migrate|alembic/versions)(?=/)")
_DECISIONS = re.compile(r"(.+/)?(adrs?|decisions)(?=/[^/]+\.md$)", re.I)
_NOT_OURS = {"test", "tests", "fixtures", "testdata", "vendor", "node_modules", "examples"}


def worth_protecting(root: str) -> list[Proposal]:
    """(pattern, mode, why): what git could not bring back, then history that should only grow."""
    ignored = _listed(root, "--others", "--ignored", "--exclude-standard", "--directory")
    found = [proposal for path in ignored if (proposal := _irreplaceable(root, path))]
    for path in _listed(root):
        if history := _MIGRATIONS.match(path):
            found.append((_inside(history[0]), Mode.ADD_ONLY, "applied migrations must not change"))
        elif history := _DECISIONS.match(path):
            found.append((_inside(history[0]), Mode.ADD_ONLY, "decisions are superseded, not rewritten"))
    return list(dict.fromkeys(found))[:MAX_PROPOSALS]


def _listed(root: str, *options: str) -> list[str]:
    paths = (git.ask(root, "ls-files", "-z", *options) or "").split("\0")
    return [path for path in paths if path and _NOT_OURS.isdisjoint(path.split("/"))]


def _inside(folder: str) -> str:
    return f"{patterns.escape(folder)}/**"


def _irreplaceable(root: str, path: str) -> Proposal | None:
    name = PurePosixPath(path).name
    if os.path.isdir(os.path.join(root, path)):
        wanted = name in _DATA_FOLDERS
        return (_inside(path.rstrip("/")), Mode.NO_DELETE, "git has no copy of this data") if wanted else None
    if _SECRETS.fullmatch(name):
        return f"/{patterns.escape(path)}", Mode.READ_ONLY, "git has no copy of these secrets"
    if _STATE.fullmatch(name):
        return f"/{patterns.escape(path)}", Mode.NO_DELETE, "git has no copy of this state"
    return None
