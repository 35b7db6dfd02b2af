"""curl and wget."""

from __future__ import annotations

import os
import re

from controlplane.analysis.options import parse
from controlplane.analysis.process import Process

_CURL = (
    "o d F H X u A b c D e K m T w x r C E z output output-dir data data-binary data-raw data-urlencode "
    "json form header request user user-agent cookie cookie-jar dump-header referer config max-time "
    "upload-file write-out proxy range retry connect-timeout url "
    "cert key cacert trace trace-ascii stderr resolve"
)
_WGET = (
    "O o a P i t T U e w output-document output-file append-output directory-prefix input-file "
    "header post-file"
)


def curl(p: Process) -> None:
    options = parse(p.args, _CURL)
    outputs = options.all("o", "output")
    if options.has("O", "remote-name", "remote-name-all"):
        outputs += map(_name, [*options.operands, *options.all("url")])
    for word in outputs:
        if word != "-" and not (options.has("no-clobber") and p.kind(word)):
            p.write(os.path.join(options.get("output-dir"), word))
    for word in options.all("c", "D", "cookie-jar", "dump-header", "trace", "trace-ascii", "stderr"):
        p.write("" if word == "-" else word)
    for value in options.all("d", "F", "H", "data", "data-binary", "data-urlencode", "json", "form"):
        if found := re.match(r"(?:[\w-]+=?)?[@<]([^;]+)", value):
            p.read(found[1])
    local = [url.removeprefix("file://") for url in options.operands if url.startswith("file://")]
    for word in [*options.all("T", "K", "upload-file", "config"), *local]:
        p.read(word)


def wget(p: Process) -> None:
    options = parse([word for word in p.args if word not in ("-nv", "-nd", "-np", "-nH")], _WGET)
    keeps = "-nc" in p.args or options.has("no-clobber")
    p.read(options.get("post-file", "i", "input-file"))
    for word in options.all("O", "output-document", "o", "output-file", "a", "append-output"):
        if word != "-" and not (keeps and p.kind(word)):
            p.write(word)
    for url in () if options.has("O", "output-document", "spider") else options.operands:
        word = os.path.join(options.get("P", "directory-prefix"), _name(url) or "index.html")
        if not p.kind(word) or (not keeps and options.has("N", "c", "timestamping", "continue")):
            p.write(word)
        elif not keeps:
            p.write(f"{word}.1")


def _name(url: str) -> str:
    return re.split(r"[?#]", url)[0].rpartition("/")[2]
