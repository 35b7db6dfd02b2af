"""The committed file that tells a newcomer that a project has a team. It switches nothing on."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from controlplane.core.errors import ControlplaneError
from controlplane.core.files import read_toml, write_atomic
from controlplane.core.identity import PROJECT_FILE

NOT_JOINED = "This project has a team, whose rules and memory this machine does not have."
HOW_TO_JOIN = "An admin's `controlplane member add LOGIN` gives you the command with which to join."

_MARK = """\
# This project has a team in controlplane. To join, ask an admin to run `controlplane member add LOGIN`.
# The file holds no secret, switches nothing on and picks no database.
team = "{id}"
"""


def names_team(root: str) -> bool:
    path = Path(root, PROJECT_FILE)
    with suppress(ControlplaneError):  # `init` reports a broken file
        return path.is_file() and bool(read_toml(path).get("team"))
    return False


def write(root: str, project: str) -> bool:
    """False if the file says so already. A name that a person gave the project stays."""
    path = Path(root, PROJECT_FILE)
    if names_team(root) or path.is_symlink():
        return False
    # Version 0.1.0 refuses the file without `project`.
    rest = path.read_text(encoding="utf-8-sig") if path.exists() else f'project = "{project}"\n'
    write_atomic(path, _MARK.format(id=project) + rest, 0o644)
    return True
