"""The names by which two machines know that they hold the same project."""

from __future__ import annotations

import re
import unicodedata
from pathlib import Path
from urllib.parse import urlsplit

from controlplane.core import git
from controlplane.core.errors import ControlplaneError
from controlplane.core.files import read_toml

PROJECT_FILE = ".controlplane.toml"
MAX_LOCAL_HOPS = 4
_SCP_STYLE = re.compile(r"(?:[^@/]+@)?([^:/]+):(?!//)(.+)")


def keys(root: str) -> list[str]:
    """Best first. The first one looks a project up; `init` registers the others as further names."""
    remote = _remote(root)
    return [*named(root), *([f"remote:{remote}"] if remote else []), *_root_commit(root)]


def named(root: str) -> list[str]:
    path = Path(root, PROJECT_FILE)
    if not path.is_file():
        return []
    table = read_toml(path)
    name = table.get("project")
    if table.get("team") and name in (None, table["team"]):
        return []  # `init` wrote it, and a repository that was copied with it is another project
    if not isinstance(name, str) or not name.strip():
        raise ControlplaneError(f'{path} must name the project.\nWrite it as in: project = "shop"')
    return [f"name:{' '.join(unicodedata.normalize('NFC', name).lower().split())}"]


def normalise_remote(url: str) -> str | None:
    """Host and path, the same for ssh and https, without credentials or port. None for a local path."""
    if scp := _SCP_STYLE.fullmatch(url):
        host, path = scp.groups()
    else:
        parts = urlsplit(url)
        host, path = parts.hostname, parts.path
    return f"{host}/{path.strip('/').removesuffix('.git')}".lower() if host else None


def _remote(root: str) -> str | None:
    """A clone of a local folder goes by that folder's remote."""
    folder = Path(root)
    for _ in range(MAX_LOCAL_HOPS):
        names = (git.ask(folder, "remote") or "").split()
        url = names and git.ask(folder, "remote", "get-url", "origin" if "origin" in names else names[0])
        if not url:
            break
        if remote := normalise_remote(url):
            return remote
        folder /= url.removeprefix("file://")
    return None


def _root_commit(root: str) -> list[str]:
    if git.ask(root, "rev-parse", "--is-shallow-repository") == "true":
        return []
    commit = git.ask(root, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--", timeout=30)
    return [f"commit:{commit}"] if commit else []
