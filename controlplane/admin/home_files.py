"""Naming what is wrong with the files that controlplane itself reads: the home's, and the repository's."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from controlplane.admin import installed
from controlplane.clients.protocol import Problem
from controlplane.core import identity, projects
from controlplane.core.errors import ControlplaneError
from controlplane.core.files import read_toml
from controlplane.core.home import Home
from controlplane.guard.policy import compiled


def problems(home: Home) -> Iterator[Problem]:
    """Whoever reads one of these passes over a broken one, so as to go on guarding."""
    files: list[tuple[Path, Callable[[bytes], object], str]]
    files = [(home.path / name, projects.parse, "init") for name in projects.FILES]
    files += [(installed.path(home), installed.parse, "init")]
    files += [(path, compiled.parse, "flush") for path in sorted(home.path.glob("policy/*.json"))]
    for path, parse, command in files:
        try:
            parse(path.read_bytes())
        except FileNotFoundError:
            continue
        except OSError as error:
            remedy = f"Make it a readable file, or remove it and run `controlplane {command}`."
            yield f"{path} cannot be read: {error.strerror}.", remedy
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
            yield (
                f"{path} is not valid UTF-8 JSON: {error}.",
                f"Run `controlplane {command}` to write it again.",
            )
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            yield f"{path} is damaged: {cause}.", f"Run `controlplane {command}` to write it again."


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
