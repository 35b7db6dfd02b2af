"""What a project's dashboard keeps from one start to the next, so that an open tab finds it again."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from controlplane.core.files import write_atomic
from controlplane.store.scope import Scope

MAX_PASSES = 5


class LastStart(BaseModel):
    port: int = Field(default=0, ge=0, le=65535)
    passes: list[str] = []  # digests, the latest first: whoever reads the file cannot make a cookie of it


def read(scope: Scope) -> LastStart:
    with suppress(OSError, ValidationError):
        return LastStart.model_validate_json(_path(scope).read_bytes())
    return LastStart()


def write(scope: Scope, port: int, passes: list[str]) -> None:
    with suppress(OSError):  # with a full disk, Health is needed most
        write_atomic(_path(scope), LastStart(port=port, passes=passes[:MAX_PASSES]).model_dump_json())


def _path(scope: Scope) -> Path:
    return scope.home.path / "dashboards" / f"{scope.project.id}.json"
