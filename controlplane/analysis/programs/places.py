"""Where tools keep their caches and installations, as in `rm -rf "$(go env GOCACHE)"`."""

from __future__ import annotations

import re

from controlplane.analysis.values import UNKNOWN

_OWN_FOLDER = re.compile(
    r"go env GO(CACHE|MODCACHE|PATH|BIN|ROOT)"
    r"|(pip3?|uv|yarn) cache dir|uv (tool|python) dir|pnpm store path|bun pm cache"
    r"|(npm|pnpm|yarn) config get (cache|prefix|store-dir|cacheFolder)"
    r"|(npm|pnpm) (root|prefix|bin) (-g|--global)"
    r"|poetry env info (-p|--path)|poetry config (cache-dir|virtualenvs\.path)"
    r"|pipenv --venv|conda info --base"
    r"|brew --(cache|prefix|cellar)( \S+)?|(pyenv|rbenv) (root|prefix)|gem env (home|gemdir)"
    r"|rustc --print sysroot|bazel info (output_base|output_path|bazel-bin|bazel-testlogs)"
)
_PACKS = re.compile(r"p?npm pack\b(?!.*--(json|pack-destination))")


def printed(command: str) -> str:
    """What is sure of the path that a command prints; nothing if it is not one of these."""
    if _OWN_FOLDER.fullmatch(command):
        return f"/var/cache/{command.split()[0]}/{UNKNOWN}\n"
    return f"{UNKNOWN}.tgz\n" if _PACKS.match(command) else ""
