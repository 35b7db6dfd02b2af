"""Comparing paths as text, which is many times as quick as pathlib."""

from collections.abc import Mapping


def within(path: str, folder: str) -> bool:
    """The folder itself counts."""
    return path.startswith(folder) and (path[len(folder) : len(folder) + 1] in ("", "/") or folder == "/")


def mounted(mounts: Mapping[str, str], path: str) -> str:
    """Where a path leads, given each mount's source by its place. Empty if that is nowhere known."""
    inner = max((target for target in mounts if within(path, target)), key=len, default="")
    return inner and mounts[inner] and mounts[inner] + path[len(inner) :]
