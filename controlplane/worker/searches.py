"""Search for the command, the MCP server and the dashboard. A running worker has the models, so it answers.

It is here because it joins three domains: the memory, the sources of truth, and the guard's rules on files.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from controlplane.core import projects, resources, worktrees
from controlplane.core.errors import ControlplaneError
from controlplane.core.files import DOCUMENT_ENDINGS
from controlplane.store.scope import Job, ProjectScope, Scope
from controlplane.worker import control

if TYPE_CHECKING:
    from controlplane.memory.sections import Document
    from controlplane.store.journal.database import Journal

ANSWER_SECONDS = 60
MAX_FILES = 500
MAX_FILE_BYTES = 500_000
MAX_BYTES = 3_000_000
BATCH = 16


class Found(NamedTuple):
    hits: list[dict[str, Any]]
    method: str  # hybrid, or lexical and why


def search(scope: Scope, query: str, limit: int, filters: Mapping[str, str | None]) -> Found:
    """See `memory.searching.search`. If the worker gives no answer, this process finds it, or the error."""
    question = json.dumps([str(resources.hooks()), scope.root, query, limit, dict(filters)])
    if answer := control.answer(scope.home, ("search", question), ANSWER_SECONDS):
        hits, method = json.loads(answer)
        return Found([hit | {"at": datetime.fromisoformat(hit["at"])} for hit in hits], method)
    return _search(scope, query, limit, filters)


def answer(journal: Journal, question: str) -> bytes:
    """In the worker. Empty where the asker is to search for itself."""
    installation, root, *asked = json.loads(question)
    here = projects.locate(journal.home, root)
    if not here or installation != str(resources.hooks()):
        return b""
    try:
        found = _search(Scope(journal.home, journal, here.project, here.worktree), *asked)
    except Exception:  # the asker meets the same one, and reports it
        return b""
    return json.dumps(found, default=lambda moment: moment.isoformat()).encode()


def read(scope: Scope, id: str) -> dict[str, Any]:
    """In full, whatever a hit's id names."""
    from controlplane.memory import sections, service

    digits = id.strip().lower()
    try:
        return service.read(scope, id)
    except ControlplaneError:
        for document in documents(scope) if len(digits) >= 4 else ():
            for passage in sections.of(document):
                if passage.section.id.startswith(digits):
                    return sections.record(passage.section, document)
        raise


def documents(scope: Scope) -> list[Document]:
    """The files of the sources of truth in this worktree, but for those that agents may not read.

    Any member can add a source, so one does not reach more than documents outside the repository.
    """
    from controlplane.continuity import sources
    from controlplane.guard import watched
    from controlplane.memory.sections import Document

    claims = watched.claims(scope.home, scope.project.id, scope.root)
    closed = [claim.zone for claim in claims if claim.zone.rule.mode == "no-access"]
    found: dict[str, Document] = {}
    left = MAX_BYTES
    for source, path, size in sources.files(scope):
        real = os.path.realpath(path)
        is_own = real.startswith(f"{scope.root}/") and not source.location.endswith("/")
        readable = is_own or real.lower().endswith(DOCUMENT_ENDINGS)
        hidden = any(zone.covers(each) for zone in closed for each in (path, real))
        if readable and not hidden and real not in found and size <= min(left, MAX_FILE_BYTES):
            left -= size
            found[real] = Document(path.removeprefix(f"{scope.root}/"), real, source.added_by)
    return list(islice(found.values(), MAX_FILES))


def _search(scope: Scope, query: str, limit: int, filters: Mapping[str, str | None]) -> Found:
    from controlplane.memory import service

    hits = service.search(scope, query, limit=limit, filters=filters, documents=documents(scope))
    return Found(hits, service.search_state(scope))


def embed_documents(scope: ProjectScope) -> bool:
    """Those of every worktree, since each branch has its own."""
    from controlplane.memory import section_index

    trees = filter(None, map(worktrees.at, scope.project.roots()))
    scopes = (Scope(scope.home, scope.journal, scope.project, tree) for tree in trees)
    return section_index.embed(scope, [found for each in scopes for found in documents(each)], BATCH)


JOBS = (Job("embedding of sources", "slow", 20, embed_documents),)
