"""Telling machines apart. Containers of one image can share a host name and every file that it came with."""

from __future__ import annotations

import os
import re
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

from controlplane.core.files import write_atomic
from controlplane.core.home import Home

# What a container engine makes anew for each container, and keeps through a restart: the layer that is
# written to, and the file that it mounts as /etc/hostname.
_OWN_MOUNTS = re.compile(r"^(?:\S+ ){3}(?:\S+ / .*\bupperdir=([^,\s]+)|(\S+) /etc/hostname )", re.M)


def name() -> str:
    """The host name. In a container that is not named after its id, a mark of the container follows."""
    return named(os.uname().nodename, _mounts())


def named(host: str, mounts: str) -> str:
    own = "".join(layer + file for layer, file in _OWN_MOUNTS.findall(mounts))
    by_its_id = re.fullmatch("[0-9a-f]{12}", host) and host in own
    return f"{host}-{zlib.crc32(os.fsencode(own)):08x}" if own and not by_its_id else host


def is_this(stored: str) -> bool:
    """Version 0.1.0 stored the bare host name."""
    return stored in (name(), os.uname().nodename)


def mark_new_home(home: Home) -> None:
    write_atomic(home.path / "machine", os.urandom(16).hex())


def home_id(home: Home) -> str:
    """A UUID for this home on this machine. A home that 0.1.0 set up has no mark."""
    import uuid

    mark = ""
    with suppress(FileNotFoundError):
        mark = (home.path / "machine").read_bytes().hex()
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"file://{name()}{str(home.path)!a}{mark}"))


@cache
def _mounts() -> str:
    with suppress(OSError):
        return os.fsdecode(Path("/proc/self/mountinfo").read_bytes())
    return ""
