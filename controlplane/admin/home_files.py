"""Naming what is wrong with the files that controlplane itself reads: the home's, and the repository's."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from controlplane.admin import installed
from controlplane.clients.protocol import Problem
from controlplane.core import identity, projects
from controlplane.core.errors import ControlplaneError
from controlplane.core.files import DAMAGED, read_toml
from controlplane.core.home import Home
from controlplane.guard.policy import compiled
from controlplane.guard.policy.model import PERSONAL


def problems(home: Home) -> Iterator[Problem]:
    """Whoever reads one of these passes over a broken one, so as to go on guarding."""
    for path, parse, mending in _files(home):
        remedy = f"Run `controlplane {mending}` to write it again."
        try:
            parse(path.read_bytes())
        except FileNotFoundError:
            continue
        except OSError as error:
            yield (
                f"{path} cannot be read: {error.strerror}.",
                f"Make it readable, or else remove it. {remedy}",
            )
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
            yield f"{path} is not valid UTF-8 JSON: {error}.", remedy
        except ValueError as error:
            yield f"{path} is damaged: {error}.", remedy
        except DAMAGED:
            yield f"{path} is damaged: a key is missing, unknown or of the wrong type.", remedy


def _files(home: Home) -> Iterator[tuple[Path, Callable[[bytes], object], str]]:
    """Each with its reader, and the command that writes it."""
    yield from ((home.path / name, projects.parse, "init") for name in projects.FILES)
    yield installed.path(home), installed.parse, "init"
    for owner in (PERSONAL, *(project.id for project in projects.active(home))):
        is_lost = owner == PERSONAL and compiled.load(home, owner) is compiled.NO_RULES
        mending = "protect PATTERN --personal" if is_lost else "flush"
        yield from ((Path(path), compiled.parse, mending) for path in compiled.paths(home, owner))


def check_project_file(root: str) -> None:
    path = Path(root, identity.PROJECT_FILE)
    if not path.exists():
        return
    for key, value in read_toml(path).items():
        if key not in ("project", "team"):
            raise ControlplaneError(f"{path} has the unknown key `{key}`.\nKeep only `project` and `team`.")
        if not isinstance(value, str):
            raise ControlplaneError(f"In {path}, `{key}` is not a text.\nPut its value in quotes.")
    identity.named(root)
