"""gzip and its kin, most of which replace the file that they are given."""

from __future__ import annotations

import os
import re

from controlplane.analysis.options import parse
from controlplane.analysis.process import Process
from controlplane.analysis.programs import archives, selection
from controlplane.analysis.values import UNKNOWN, known

_SUFFIXES = {
    "gz": ".gz",
    "gu": ".gz",
    "pi": ".gz",
    "zc": ".gz",
    "bz": ".bz2",
    "bu": ".bz2",
    "xz": ".xz",
    "zs": ".zst",
    "br": ".br",
}
_KEEPERS = ("zstd", "unzstd", "lz4", "brotli")


def compress(p: Process) -> None:
    options = parse(
        p.args, "S T o suffix threads output" + " q" * (p.name == "brotli") + " p" * (p.name == "pigz")
    )
    expands = options.has("d", "decompress", "uncompress") or "un" in p.name or p.name.endswith("cat")
    suffix = options.get("S", "suffix") or _SUFFIXES.get(p.name.removeprefix("un")[:2], f".{p.name}")
    words = options.operands
    if options.has("r", "recursive"):
        words = [*words, *(name for word in words for name, _ in selection.walk(p, word, alike=True))]
    p.succeed()
    if not words:
        p.emit(p.stdin if p.stdin in p.inquiry.memo else UNKNOWN)
    for word in words:
        p.read(word)
        if options.has("t", "test", "l", "list"):
            p.emit(UNKNOWN)
        elif options.has("c", "stdout", "to-stdout") or p.name.endswith("cat") or word == "-":
            p.emit(_content(p, word))
        elif (
            not known(word) or p.kind(word, follow=options.has("f", "force") or p.name in _KEEPERS) == "file"
        ):
            plain = re.sub(r"\.t(gz|xz|bz2?)$", ".tar", word).removesuffix(suffix)
            target = options.get("o", "output") or (plain if expands else word + suffix)
            if known(word) and (target == word or (not expands and word.endswith(suffix))):
                continue
            if p.kind(target) and not options.has("f", "force"):
                p.status = False
                continue
            p.write(target, _content(p, word), follow=False)
            if options.has("rm", "j") if p.name in _KEEPERS else not options.has("k", "keep"):
                p.delete(word)
        else:
            p.falter()


def _content(p: Process, word: str) -> str:
    """Only an archive's is worth carrying along."""
    node = p.files.node(p.path(word))
    if node and node.origin and re.search(r"\.t(ar|gz|xz|bz)", os.path.basename(word)):
        return archives.stand_in(p, lambda: list(archives.stored_members(p, node.origin)))
    return node.text if node and node.text in p.inquiry.memo else UNKNOWN
