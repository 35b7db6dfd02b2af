"""What the services on memories share: finding one by its id, and who may change it."""

from __future__ import annotations

from controlplane.core.errors import ControlplaneError
from controlplane.core.text import id_digits, one_line
from controlplane.memory import contradictions, notes
from controlplane.memory.notes import Record
from controlplane.store.postgres import memories, records
from controlplane.store.postgres.connection import Connection
from controlplane.store.scope import Scope


def origin_of(scope: Scope, given: str) -> str:
    if given not in notes.ORIGINS:
        raise ControlplaneError(f"There is no origin `{given}`. There are: {', '.join(notes.ORIGINS)}.")
    return "agent" if given == "person" and scope.project.automation else given


def need_writer(db: Connection, scope: Scope) -> str:
    role = memories.role(db, scope.project.id)
    if role not in ("member", "admin"):
        standing = "a reader" if role else "no longer a member"
        raise ControlplaneError(
            f"You are {standing} of this project, so you cannot change its memories. Ask an admin."
        )
    return role


def current(found: Record) -> Record:
    if successor := found["superseded_by"]:
        raise ControlplaneError(f"That memory was superseded by {successor[: notes.ID_DIGITS]}. Use that id.")
    return found


def memory(db: Connection, scope: Scope, id: str) -> Record:
    source, found = resolve(db, scope, id)
    if source != "memory":
        raise ControlplaneError(f"{id} is a {source}, not a memory. `controlplane purge` removes other text.")
    return memories.by_ids(db, scope.project.id, [found])[0]


def resolve(db: Connection, scope: Scope, id: str) -> tuple[str, str]:
    if not (digits := id_digits(id)):
        raise ControlplaneError(f"`{one_line(id, 40)}` is not an id. Give at least its first 4 hex digits.")
    found = records.starting_with(db, scope.project.id, digits)
    if not found:
        raise ControlplaneError(f"Nothing that you may see has the id {id}. Try `controlplane search`.")
    if len(found) > 1 and len(digits) < 32:
        raise ControlplaneError(f"Several ids start with {id}. Give more digits; `--json` shows them all.")
    return found[0]["source"], found[0]["id"]


def need_person(scope: Scope, origin: str, deed: str) -> None:
    if origin_of(scope, origin) != "person":
        raise ControlplaneError(f"Only a person can {deed}. Ask them to, in a terminal of their own.")


def with_rivals(db: Connection, scope: Scope, found: Record) -> Record:
    """As it is shown, with the current memories that it `contradicts`."""
    return notes.shown(scope.root, found) | {"contradicts": rivals(db, scope, found)}


def rivals(db: Connection, scope: Scope, found: Record) -> list[Record]:
    near = [] if found["superseded_by"] else memories.near(db, scope.project.id, found["text"])
    return [
        notes.shown(scope.root, each) for each in near if contradictions.opposed(found["text"], each["text"])
    ]
