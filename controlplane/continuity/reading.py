"""Reading a transcript file in pieces, from where the last read stopped."""

from __future__ import annotations

import codecs
import json
import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, BinaryIO

MAX_LINE = 24_000_000  # a prompt with a few screenshots fits
_CHECKED = 512
_TYPE = b'"type":"'
_DECODER = json.JSONDecoder()  # on a short line, what `json.loads` does around this is a fifth of the time

Record = dict[str, Any]


@dataclass
class Cursor:
    offset: int = 0
    check: int = 0  # of the file's first bytes and those before `offset`, to notice another file in its place
    base: int = 0  # the bytes of files that were replaced, so that positions only rise
    skipping: bool = False  # inside a line that is too long
    too_long: int = 0


def size_of(path: str) -> int:
    """Nothing but an ordinary file is read: a pipe would hang the reader."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return 0
    return found.st_size if stat.S_ISREG(found.st_mode) else 0


class Piece:
    """About `limit` bytes of whole lines. Iterating moves the cursor."""

    def __init__(self, path: str, cursor: Cursor, limit: int) -> None:
        self.path, self.cursor, self.limit = path, cursor, limit
        self.size = size_of(path)
        self.at_end = True
        self.replaced = False
        self.ignored: tuple[bytes, ...] = ()  # the types of line that are not worth parsing

    def __iter__(self) -> Iterator[tuple[int, Record]]:
        if not self.size:
            return
        cursor = self.cursor
        with suppress(FileNotFoundError), open(self.path, "rb", buffering=1 << 18) as file:
            if cursor.offset and _check(file, cursor.offset) != cursor.check:
                self.replaced = True
                cursor.base, cursor.offset, cursor.skipping = cursor.base + cursor.offset, 0, False
            file.seek(cursor.offset)
            yield from self._records(file)
            cursor.check = _check(file, cursor.offset)

    def _records(self, file: BinaryIO) -> Iterator[tuple[int, Record]]:
        cursor = self.cursor
        stop = cursor.offset + self.limit
        while line := file.readline(1 << 20 if cursor.skipping else MAX_LINE):
            whole = line.endswith(b"\n")
            record = None
            if cursor.skipping or (len(line) == MAX_LINE and not whole):
                cursor.too_long += not cursor.skipping
                cursor.skipping = not whole
            elif whole and _is_of_type(line, self.ignored):
                pass
            elif (record := parse(line)) is None and not whole:
                return  # still being written
            start, cursor.offset = cursor.offset, cursor.offset + len(line)
            if record is not None:
                yield start, record
            if cursor.offset >= stop:
                self.at_end = cursor.offset >= self.size
                return


def backwards(path: str, start: int, end: int) -> Iterator[Record]:
    """The records between two offsets, the last first."""
    try:
        with open(path, "rb") as file:
            file.seek(start)
            data = file.read(end - start)
    except OSError:
        return
    stop = len(data)
    while stop > 0:
        begin = data.rfind(b"\n", 0, stop - 1) + 1
        if record := parse(data[begin:stop]):
            yield record
        stop = begin


def parse(line: bytes) -> Record | None:
    try:
        text = line.removeprefix(codecs.BOM_UTF8).decode(errors="replace").lstrip()
        record, end = _DECODER.raw_decode(text)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) and not text[end:].strip() else None


def _is_of_type(line: bytes, types: tuple[bytes, ...]) -> bool:
    at = line.find(_TYPE, 0, 1000)
    return at > 0 and line.startswith(types, at + len(_TYPE)) and line.find(b"{", 1, at) < 0


def _check(file: BinaryIO, offset: int) -> int:
    length = min(offset, _CHECKED)
    return zlib.crc32(os.pread(file.fileno(), length, 0) + os.pread(file.fileno(), length, offset - length))
