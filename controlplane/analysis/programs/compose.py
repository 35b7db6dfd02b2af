"""What a Compose file says of a service. It is read by its indentation, as a hook has no YAML library."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from controlplane.analysis.process import Process

_USUAL = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")


class Service(NamedTuple):
    binds: dict[str, str]  # the folders of this machine that it may write to, by their place in it
    folder: str  # where its commands run, if the file says so


def service(p: Process, files: Sequence[str], name: str) -> Service:
    binds, folder = {}, ""
    for file in files or [word for word in _USUAL if p.kind(word)][:1]:
        text = p.files.text(p.path(file)).removeprefix("\ufeff").replace("\r\n", "\n")
        body = _under(name, _under("services", re.sub(r"""(?m)(^|\s)#.*|["']""", "", text)))
        folder = _value("working_dir", body) or folder
        for item in re.split(r"(?m)^\s*- |[][,](?=\s|[.~/]|$)", _under("volumes", body)):
            source, target, mode = f"{item.strip()}::".split(":")[:3]
            if _value("target", item):
                source, target = _value("source", item), _value("target", item)
                mode = "ro" if _value("read_only", item) == "true" else ""
            source = re.sub(r"^\$\{?PWD\}?", ".", re.sub(r"^\$\{?HOME\}?", "~", source))
            source = p.env.get("HOME", "") + source[1:] if source[:1] == "~" else source
            if source.startswith((".", "/")) and target.startswith("/") and not mode.startswith("ro"):
                binds[os.path.normpath(target)] = p.path(os.path.join(os.path.dirname(file), source))
    return Service(binds, folder)


def _under(key: str, text: str) -> str:
    """The rest of a key's line, and the lines that belong to it. The key is one of the outermost."""
    indent = min(re.findall(r"(?m)^ *(?=\S)", text), default="")
    found = re.search(rf"(?m)^{indent}{re.escape(key)}:(.*(\n({indent}[ -].*| *$))*)", text)
    return found[1] if found else ""


def _value(key: str, text: str) -> str:
    found = re.search(rf"\b{key}: +(\S+)", text)
    return found[1] if found else ""
