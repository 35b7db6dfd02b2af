"""A person's say over memories: going through the unconfirmed ones, pinning, and calling one useless."""

from __future__ import annotations

from controlplane.core.errors import ControlplaneError
from controlplane.memory import access, note_cache, notes, pins, service
from controlplane.memory.notes import Record
from controlplane.store.postgres import memories
from controlplane.store.scope import Scope

MAX_WAITING = 200


def waiting(scope: Scope, *, origin: str = "person") -> list[Record]:
    """The caller's own unconfirmed memories, the oldest first, each with those that it `contradicts`.

    `service.confirm`, `supersede` and `forget` settle one, and so does `replace`.
    """
    access.need_person(scope, origin, "review memories")
    with scope.postgres() as db:
        access.need_writer(db, scope)
        rows = memories.unconfirmed(db, scope.project.id, MAX_WAITING)
        return [access.with_rivals(db, scope, row) for row in rows]


def rivals(scope: Scope, listed: list[Record]) -> list[Record]:
    """The memories, each with those that it `contradicts`."""
    with scope.postgres() as db:
        return [each | {"contradicts": access.rivals(db, scope, each)} for each in listed]


def replace(scope: Scope, id: str, *, origin: str = "person") -> Record:
    """Confirms a memory, and makes it supersede those that it `contradicts`."""
    confirmed = service.confirm(scope, id, origin=origin)
    with scope.postgres() as db:
        memory = access.with_rivals(db, scope, access.memory(db, scope, confirmed["id"]))
        for old in memory["contradicts"]:
            if not memories.supersede(db, scope.project.id, old["id"], memory["id"]):
                raise ControlplaneError(f"Only {memory['person']} can replace other memories by that one.")
    note_cache.outdate(scope)
    return memory


def pin(scope: Scope, id: str, *, origin: str = "person") -> Record:
    """Every session of the project then starts with it. This confirms it too."""
    access.need_person(scope, origin, "pin a memory")
    with scope.postgres() as db:
        access.need_writer(db, scope)
        memory = access.current(access.memory(db, scope, id))
        if memory["private"] and memory["author"] != scope.project.member:
            raise ControlplaneError(f"That memory is {memory['person']}'s own until they confirm it.")
        others = [each for each in memories.pinned(db, scope.project.id) if each["id"] != memory["id"]]
        pins.need_room(memory["text"], [each["text"] for each in others])
        if not memory["confirmed"] or memory["private"]:
            memories.confirm(db, scope.project.id, memory["id"], {})
    return _marked(scope, id, "pinned", on=True)


def unpin(scope: Scope, id: str, *, origin: str = "person") -> Record:
    access.need_person(scope, origin, "unpin a memory")
    with scope.postgres() as db:
        access.need_writer(db, scope)
    return _marked(scope, id, "pinned", on=False)


def useless(scope: Scope, id: str, *, undo: bool = False) -> Record:
    """The caller's agents are no longer given it, unless it is pinned. Search still finds it."""
    return _marked(scope, id, "useless", on=not undo)


def _marked(scope: Scope, id: str, mark: str, *, on: bool) -> Record:
    with scope.postgres() as db:
        found = access.current(access.memory(db, scope, id))["id"]
        (memories.mark if on else memories.unmark)(db, scope.project.id, found, mark)
        memory = access.memory(db, scope, found)
    note_cache.outdate(scope)
    return notes.shown(scope.root, memory)
