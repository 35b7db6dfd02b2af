"""A client's settings file, changed so that nothing of the user's is lost."""

from __future__ import annotations

import json
import os
import re
import stat
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit

from controlplane.core.errors import ControlplaneError
from controlplane.core.files import write_atomic

Section = MutableMapping[str, Any]
BACKUP_SUFFIX = ".controlplane-backup"


class BrokenFileError(ControlplaneError):
    def __init__(self, fault: str) -> None:
        super().__init__(f"{fault}, so it was left alone. Mend it and try again.")
        self.fault = fault


class Document:
    """A JSON or TOML file. A missing or blank one reads as empty, and is written only if it changes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._original = self._read()
        try:
            self._text = self._original.decode("utf-8-sig")
            self.data = self._parse(self._text)
        except (ValueError, RecursionError, tomlkit.exceptions.TOMLKitError) as error:
            raise self.refusal(f"does not parse ({error})") from error
        if not isinstance(self.data, dict):
            raise self.refusal("does not hold a JSON object")

    def refusal(self, fault: str) -> ControlplaneError:
        return BrokenFileError(f"{self.path} {fault}")

    def get(self, *keys: str) -> Any:
        found: Any = self.data
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found

    def section(self, *keys: str) -> Section:
        """The table at `keys`, made if need be."""
        found = self.data
        for key in keys:
            if found.get(key) is None:
                found[key] = {}
            found = found[key]
            if not isinstance(found, dict):
                raise self.refusal(f"has a `{key}` that is not a table of settings")
        return found

    def entries(self, *keys: str) -> list[Any]:
        """The list at `keys`, made if need be."""
        parent = self.section(*keys[:-1])
        if parent.get(keys[-1]) is None:
            parent[keys[-1]] = []
        if not isinstance(found := parent[keys[-1]], list):
            raise self.refusal(f"has a `{keys[-1]}` that is not a list")
        return found

    def add(self, key: str, name: str, entry: Mapping[str, Any]) -> None:
        """Where TOML has dotted keys the entry goes last, or its heading would capture the keys below it."""
        if self.path.suffix == ".toml" and re.search(rf"""(?m)^\s*["']?{key}["']?\s*\.""", self._text):
            self.data = self._parse(f"{tomlkit.dumps(self.data)}\n{tomlkit.dumps({key: {name: entry}})}")
        else:
            self.section(key)[name] = entry

    def remove(self, *keys: str) -> None:
        """Remove an entry, and each table that held nothing else."""
        del self.section(*keys[:-1])[keys[-1]]
        if len(keys) > 1 and not self.get(*keys[:-1]):
            self.remove(*keys[:-1])

    def save(self) -> bool:
        """Whether the file had to change. A symbolic link stays one."""
        if self._is_held_by(self._text):
            return False
        rendered = self._render()
        if not self._is_held_by(rendered.decode()):
            raise self.refusal("is laid out in a way that cannot be edited safely")
        if self._read() != self._original:
            raise ControlplaneError(f"Another program changed {self.path} just now. Try again.")
        target = Path(os.path.realpath(self.path))
        try:
            mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600
            if self._original:
                write_atomic(self.path.with_name(self.path.name + BACKUP_SUFFIX), self._original)
            write_atomic(target, rendered, mode)
        except OSError as error:
            raise ControlplaneError(
                f"Could not write {target} ({error.strerror}). Make its folder writable and try again."
            ) from error
        return True

    def _is_held_by(self, text: str) -> bool:
        other = self._parse(text)
        if isinstance(other, tomlkit.TOMLDocument) and isinstance(self.data, tomlkit.TOMLDocument):
            return other.unwrap() == self.data.unwrap()  # wrapped, tables compare by their layout too
        return other == self.data

    def _read(self) -> bytes:
        try:
            return self.path.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return b""
        except OSError as error:
            raise self.refusal(f"cannot be read ({error.strerror})") from error

    def _parse(self, text: str) -> Section:
        if self.path.suffix == ".toml":
            return tomlkit.parse(text)
        parsed: Section = json.loads(text) if text.strip() else {}
        return parsed

    def _render(self) -> bytes:
        if self.path.suffix == ".toml":
            text = tomlkit.dumps(self.data)
        else:
            indent = re.search(r'^[ \t]+(?=")', self._text, re.M)
            text = json.dumps(self.data, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
        if "\r\n" in self._text:
            text = re.sub(r"\r?\n", "\r\n", text)
        # Claude Code's history can hold half a surrogate pair, which this writes back as its JSON escape.
        return text.encode(errors="backslashreplace")


class Documents:
    """The files of one change. All are read and changed in memory before any is written."""

    def __init__(self) -> None:
        self.opened: dict[Path, Document] = {}

    def __getitem__(self, path: Path) -> Document:
        if path not in self.opened:
            self.opened[path] = Document(path)
        return self.opened[path]

    def save(self) -> list[Path]:
        return [path for path, document in self.opened.items() if document.save()]


def managed_folder(path: str) -> Path:
    """A folder of settings for the whole machine. The variable lets tests stay out of the real one."""
    return Path(os.environ.get("CONTROLPLANE_MANAGED_ROOT", "") + path)


def last_word(layers: list[Document], *keys: str) -> tuple[Any, Path | None]:
    """A setting's value and the file that decides it, where later layers override earlier ones."""
    for layer in reversed(layers):
        if (value := layer.get(*keys)) is not None:
            return value, layer.path
    return None, None
