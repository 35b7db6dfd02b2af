"""Putting the hooks and the MCP server into a client's settings, checking them, and taking them out."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from controlplane.clients import entries, registry
from controlplane.clients.documents import BrokenFileError, Documents
from controlplane.clients.entries import Entry
from controlplane.clients.fields import Record
from controlplane.clients.protocol import Nuisance, Problem
from controlplane.clients.samples import Sample
from controlplane.clients.wire import SERVER
from controlplane.core.files import locked
from controlplane.core.home import Home
from controlplane.core.hooks import Moment


@dataclass(frozen=True)
class Installed:
    files: list[Path]  # those that hold our entries
    changed: bool
    advice: str  # what the person must still do, if anything


def detected() -> list[str]:
    return [name for name in registry.NAMES if registry.setup(name).folder().is_dir()]


def install(name: str, home: Home, *, strict: bool | None) -> Installed:
    """With `strict=None` the guard stays as strict as it was."""
    setup = registry.setup(name)
    with locked(home.path / "clients.lock"):
        documents = Documents()
        if strict is None:
            strict = any(entry.strict for entry in _installed(name, home, documents))
        place = setup.hooks(documents)
        for event, handler in _handlers(name, home, strict).items():
            entries.put(documents[place.path], place, home, event, handler)
        _register(name, home, documents)
        changed = bool(documents.save())
    files = list(dict.fromkeys((place.path, setup.servers().path)))
    advice = "\n".join(f"{problem} {remedy}" for problem, remedy in problems(name, home, None))
    return Installed(files, changed, advice)


def uninstall(name: str, home: Home) -> list[Path]:
    """Returns the files that changed."""
    setup, documents = registry.setup(name), Documents()
    current = setup.hooks(documents)
    for place in (current, *current.hidden):
        for entry in reversed(entries.find(documents[place.path].get(*place.keys))):
            if entries.belongs(entry.launcher, home):
                entries.take(documents[place.path], place, entry)
    servers = setup.servers()
    launcher = entries.server_launcher(documents[servers.path].get(*servers.keys, SERVER), name)
    if launcher and entries.belongs(launcher, home):
        documents[servers.path].remove(*servers.keys, SERVER)
        setup.approve_tools(documents, False)
    return documents.save()


def installed_commands(name: str, home: Home) -> dict[str, str]:
    """By event, as the settings have them now."""
    return {entry.event: entry.handler["command"] for entry in _installed(name, home, Documents())}


def problems(name: str, home: Home, root: Path | str | None, *, tools: bool = True) -> list[Problem]:
    """What would keep the client from running our hooks or tools, in the worktree at `root` if any."""
    documents = Documents()
    found = _or_broken(lambda: _hook_problems(name, home, documents, root, list(registry.get(name).EVENTS)))
    found += _or_broken(lambda: _server_problems(name, documents)) if tools else []
    return list(dict.fromkeys(found))


def guard_problems(name: str, home: Home, root: str | None) -> list[Problem]:
    """Only what keeps the client from asking for a verdict before a call."""
    documents = Documents()
    events = [event for event, moment in registry.get(name).EVENTS.items() if moment is Moment.BEFORE_TOOL]
    try:
        found = _hook_problems(name, home, documents, root, events)
    except BrokenFileError:  # a broken file in the repository switches nothing off
        found = _or_broken(lambda: _hook_problems(name, home, documents, None, events))
    return [each for each in found if not isinstance(each, Nuisance)]


def managed_snippet(name: str, home: Home, *, strict: bool = False) -> str:
    events = {event: [{"hooks": [handler]}] for event, handler in _handlers(name, home, strict).items()}
    return registry.setup(name).managed(events)


def sample_payload(
    name: str, moment: Moment, session: str, cwd: Path | str, **particulars: Any
) -> tuple[str, Record]:
    """An event's name and payload, as the client would send it. The particulars are the fields of Sample."""
    if path := particulars.get("path"):
        particulars["path"] = os.path.join(cwd, path)
    sample = Sample(Moment(moment), **particulars)
    event, fields = registry.setup(name).sample(sample)
    common = {"session_id": session, "transcript_path": sample.transcript, "cwd": str(cwd)}
    return event, {**common, "permission_mode": "default", "hook_event_name": event, **fields}


def sample_compaction(name: str, session: str, cwd: Path | str) -> list[tuple[str, Record]]:
    """The payloads of an automatic compaction, in the client's own order."""
    return [
        sample_payload(name, moment, session, cwd, cause="compact" if moment is Moment.START else "auto")
        for moment in registry.setup(name).COMPACTION
    ]


def _handlers(name: str, home: Home, strict: bool) -> dict[str, Record]:
    timeouts = registry.setup(name).TIMEOUTS
    return {
        event: entries.handler(name, event, home, timeouts.get(event, entries.TIMEOUT), strict=strict)
        for event in registry.get(name).EVENTS
    }


def _installed(name: str, home: Home, documents: Documents) -> list[Entry]:
    place = registry.setup(name).hooks(documents)
    found = entries.find(documents[place.path].get(*place.keys))
    return [entry for entry in found if entry.launcher.resolve() == home.launcher.resolve()]


def _register(name: str, home: Home, documents: Documents) -> None:
    """What the person has set on our entry stays, and so does a foreign server that has our name."""
    setup = registry.setup(name)
    place = setup.servers()
    servers = documents[place.path].section(*place.keys)
    if SERVER not in servers:
        documents[place.path].add(
            place.keys[0], SERVER, {**entries.server(name, home), **setup.SERVER_OPTIONS}
        )
        setup.approve_tools(documents, True)
    elif entries.server_launcher(servers[SERVER], name):
        servers[SERVER]["command"] = entries.server(name, home)["command"]


def _or_broken(find: Callable[[], list[Problem]]) -> list[Problem]:
    try:
        return find()
    except BrokenFileError as error:
        return [(f"{error.fault}.", "Mend it, then run `controlplane init`.")]


def _hook_problems(
    name: str, home: Home, documents: Documents, root: Path | str | None, events: list[str]
) -> list[Problem]:
    setup = registry.setup(name)
    installed = _installed(name, home, documents)
    place = setup.hooks(documents)
    for event in events:
        documents[place.path].entries(*place.keys, event)  # it names what has the wrong type
    concerned = [entry for entry in installed if entry.event in events]
    obstacles = setup.obstacles(documents, concerned, Path(root) if root else None)
    return [*_missing(name, installed, events), *obstacles]


def _missing(name: str, installed: list[Entry], events: list[str]) -> list[Problem]:
    title, remedy = registry.TITLES[name], f"Run `controlplane init --client {name}`."
    if not installed:
        return [(f"The hooks are not installed in {title}.", remedy)]
    working = {
        entry.event
        for entry in installed
        if entry.group.get("matcher") in (None, "", "*") and not entry.handler.get("async")
    }
    if missing := [event for event in events if event not in working]:
        return [(f"{title}'s hook for {', '.join(missing)} is missing or was altered.", remedy)]
    return []


def _server_problems(name: str, documents: Documents) -> list[Problem]:
    place, title = registry.setup(name).servers(), registry.TITLES[name]
    entry = documents[place.path].section(*place.keys).get(SERVER)
    if entry is None:
        return [
            (f"The MCP server is not registered in {title}.", f"Run `controlplane init --client {name}`.")
        ]
    if not entries.server_launcher(entry, name):
        remedy = f"Rename it, and run `controlplane init --client {name}`."
        return [(f"Another MCP server in {place.path} is called `{SERVER}`.", remedy)]
    if entry.get("enabled") is False or entry.get("disabled") is True:
        return [(f"The MCP server is switched off in {title}.", f"Switch `{SERVER}` on in {place.path}.")]
    return []
