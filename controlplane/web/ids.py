"""The `{id}` in an address: whole, or its start as the commands print it."""

from __future__ import annotations

from typing import Annotated, Any

from fastapi import Depends, HTTPException

from controlplane.core.errors import ControlplaneError
from controlplane.core.text import id_digits
from controlplane.store.postgres import records
from controlplane.web.visits import Visiting


def _id_of(source: str) -> Any:
    def whole(visit: Visiting, id: str) -> str:
        if not (digits := id_digits(id)):
            raise HTTPException(404)
        with visit.scope.postgres() as db:
            rows = records.starting_with(db, visit.scope.project.id, digits, [source])
        if not rows:
            raise HTTPException(404)
        if len(rows) > 1:
            raise ControlplaneError(
                f"More than one {source} has an id that starts with `{id}`, such as `{rows[0]['id']}` and"
                f" `{rows[1]['id']}`. Give more of it."
            )
        return str(rows[0]["id"])

    return Depends(whole)


TaskId = Annotated[str, _id_of("task")]
CheckpointId = Annotated[str, _id_of("checkpoint")]
MemoryId = Annotated[str, _id_of("memory")]
