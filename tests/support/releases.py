"""Running a released version, built from this repository's history.

Its environment borrows the tests' own dependencies, so making one takes a second and no download of them.
"""

import io
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import venv

import pytest

from controlplane.core.files import locked
from tests.support.packages import CHECKOUT, SHIPPED
from tests.support.people import CACHE, environment

COMMITS = {"0.1.0": "0acccf9"}
KEPT = CACHE / "releases"


def wheel(version):
    with locked(KEPT / "lock"):
        if not any(KEPT.glob(f"*-{version}-*.whl")):
            _build(version)
    return next(KEPT.glob(f"*-{version}-*.whl"))


def install(folder, package):
    """Put a wheel into the environment in `folder`, over what it has. Returns its `bin` folder."""
    if not folder.exists():
        venv.create(folder, symlinks=True)
        (site,) = folder.glob("lib/python*/site-packages")
        (site / "borrowed.pth").write_text(sysconfig.get_path("purelib") + "\n")
    options = ("-q", "--no-deps", "--reinstall", "--link-mode", "copy", "--python", folder / "bin/python")
    subprocess.run(["uv", "pip", "install", *options, package], env=environment(folder), check=True)
    return folder / "bin"


def give(user, version, folder):
    """From now on this user's `controlplane` is that release, installed in `folder`."""
    user.env["PATH"] = f"{install(folder, wheel(version))}:{user.env['PATH']}"
    return user


def _build(version):
    archive = subprocess.run(
        ["git", "archive", COMMITS[version], *SHIPPED], cwd=CHECKOUT, capture_output=True
    )
    if archive.returncode:
        pytest.skip(f"commit {COMMITS[version]} is not in this clone: run `git fetch --unshallow`")
    with tempfile.TemporaryDirectory() as source, tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(source, filter="data")
        command = ["uv", "build", "-q", "--wheel", "--python", sys.executable, "-o", KEPT, source]
        subprocess.run(command, env=environment(source), check=True)
