"""Where the embedded server's files are, and which account runs it."""

from __future__ import annotations

import grp
import os
import pwd
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from controlplane.core.errors import ControlplaneError
from controlplane.core.files import private_folder
from controlplane.core.home import Home

# Postgres refuses to run as root, and root's home is closed to every other account.
OUTSIDE = Path("/var/lib/controlplane")
MAX_PREFIX = 200  # conda's binaries have room for about 255 bytes of their own location
UNASSIGNED_GROUPS = range(65432, 65000, -1)  # low enough to exist in a container's user namespace


@dataclass(frozen=True)
class Layout:
    folder: Path
    sockets: Path

    @classmethod
    def of(cls, home: Home) -> Layout:
        folder = Path(os.path.realpath(entry(home)))
        if folder.parent == OUTSIDE.resolve():
            return cls(folder, folder / "run")
        if "," in str(home.sockets):  # libpq would read two hosts; a long home's sockets are elsewhere
            return cls(folder, Home(home.path / ("x" * 100)).sockets)
        return cls(folder, home.sockets)

    @property
    def outside(self) -> bool:
        return self.folder.parent == OUTSIDE.resolve()

    @property
    def bin(self) -> Path:
        """A link to the programs, fetched or the user's own, so that a start needs no settings."""
        return self.folder / "bin"

    @property
    def programs(self) -> Path:
        return self.folder / "programs"

    @property
    def short_programs(self) -> Path:
        """Where the programs look for their own files. In a very long home, it is a link."""
        return self.programs if len(os.fsencode(self.programs)) <= MAX_PREFIX else self.sockets / "programs"

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def log(self) -> Path:
        return self.folder / "server.log"

    def own_folder(self, path: Path) -> Path:
        """Make a folder that only the server's account can enter."""
        if not self.outside:
            return private_folder(path)
        path.mkdir(mode=0o700, exist_ok=True)
        shutil.chown(path, "nobody", self.folder.stat().st_gid)
        return path

    def run(self, *argv: str | Path, **options: Any) -> subprocess.CompletedProcess[bytes]:
        """Run a program as the server's account, with nothing of the caller's."""
        if self.outside:
            options.update(user="nobody", group=self.folder.stat().st_gid, extra_groups=[])
        options = {"stdout": subprocess.PIPE, "input": b"", **options}
        return subprocess.run(
            argv,
            cwd="/",
            env={"PATH": os.defpath, "TZ": "UTC", "LC_ALL": "C"},
            stderr=subprocess.STDOUT,
            umask=0o077,
            check=False,
            **options,
        )


def entry(home: Home) -> Path:
    """The server's folder or, for root, a link to it."""
    return home.path / "postgres"


def create(home: Home) -> Layout:
    link = entry(home)
    if os.geteuid() != 0:
        link.mkdir(mode=0o700, exist_ok=True)
    elif not link.is_dir():
        try:
            folder = _outside_folder(home)
        except (OSError, KeyError) as error:
            raise ControlplaneError(
                f"For root, Postgres runs as `nobody` from {OUTSIDE}, which failed: {error}.\n"
                "Run `controlplane init` as a normal user, or with `--database-url`."
            ) from None
        link.unlink(missing_ok=True)
        link.symlink_to(folder)
    return Layout.of(home)


def _outside_folder(home: Home) -> Path:
    """Other services run as `nobody` too, so the way in is a group that only our server is given."""
    pwd.getpwnam("nobody")
    taken = {group.gr_gid for group in grp.getgrall()} | {user.pw_gid for user in pwd.getpwall()}
    group = next(number for number in UNASSIGNED_GROUPS if number not in taken)
    if not OUTSIDE.exists():
        OUTSIDE.mkdir(exist_ok=True)
        OUTSIDE.chmod(0o711)
    folder = Path(tempfile.mkdtemp(prefix="pg-", dir=OUTSIDE))
    try:
        os.chown(folder, 0, group)
        folder.chmod(0o750)
        (folder / "home").symlink_to(home.path)  # tells an administrator whose it is
    except OSError:
        shutil.rmtree(folder)
        raise
    return folder
