"""Codex's settings."""

from __future__ import annotations

from pathlib import Path

import tomlkit

from controlplane.clients import entries, samples
from controlplane.clients.codex import approval
from controlplane.clients.codex.locations import folder
from controlplane.clients.documents import Document, Documents, last_word, managed_folder
from controlplane.clients.entries import Entry, Place
from controlplane.clients.fields import Record, string
from controlplane.clients.protocol import Nuisance, Problem
from controlplane.core.hooks import Moment

TIMEOUTS = {"SessionEnd": 3, "Interrupt": 3}  # Codex warns of anything longer
SERVER_OPTIONS = {"default_tools_approval_mode": "approve"}
COMPACTION = (Moment.BEFORE_COMPACT, Moment.AFTER_COMPACT, Moment.START)
_APPROVE = "Start `codex` and trust them on the review screen, or in /hooks."
_DOUBLED = Nuisance(
    "Codex runs controlplane's hooks twice: from the managed settings, and from yours.",
    "Switch yours off in Codex's /hooks.",
)
_UNAPPROVED = {
    "untrusted": ("Codex skips {} until you approve them.", _APPROVE),
    "modified": ("Codex skips {}, which changed after you approved them.", _APPROVE),
    "disabled": ("Codex has {} switched off.", "Switch them on in Codex's /hooks."),
}


def hooks(documents: Documents) -> Place:
    return Place(folder() / "hooks.json", positions_matter=True)


def servers() -> Place:
    return Place(folder() / "config.toml", ("mcp_servers",))


def approve_tools(documents: Documents, approved: bool) -> None:
    """The server's own entry says it."""


def obstacles(documents: Documents, installed: list[Entry], root: Path | None) -> list[Problem]:
    system = managed_folder("/etc/codex")
    config, requirements = documents[folder() / "config.toml"], documents[system / "requirements.toml"]
    layers = [documents[system / "config.toml"], config]
    if root and config.get("projects", str(root), "trust_level") == "trusted":
        layers.append(documents[root / ".codex/config.toml"])
    layers.append(requirements)
    profile = ("profiles", string(last_word(layers, "profile")[0]))
    for keys in ((*profile, "features", "hooks"), ("features", "hooks"), ("features", "codex_hooks")):
        on, where = last_word(layers, *keys)
        if on is False:
            return [(f"Codex runs no hooks: {where} sets {'.'.join(keys)} to false.", "Remove that setting.")]
        if on:
            break
    hooks_file = documents[folder() / "hooks.json"]
    managed_only = requirements.get("allow_managed_hooks_only") is True
    if entries.find(requirements.get("hooks")) or entries.find(documents[system / "hooks.json"].get("hooks")):
        # Managed hooks need no approval, and Codex runs approved ones beside them.
        doubled = any(approval.status(config, hooks_file.path, entry) == "trusted" for entry in installed)
        return [_DOUBLED] if doubled and not managed_only else []
    if managed_only:
        remedy = "Ask your administrator to add ours to the managed settings."
        return [(f"Codex runs only managed hooks: {requirements.path} says so.", remedy)]
    return _rejected(hooks_file) or _unapproved(config, hooks_file, installed)


def _rejected(hooks_file: Document) -> list[Problem]:
    odd = [f"the key `{key}`" for key in hooks_file.data if key not in ("description", "hooks")]
    odd += [
        f"a {event} handler of type `{handler.get('type')}`"
        for event, _, _, handler in entries.handlers(hooks_file.get("hooks"))
        if handler.get("type") not in ("command", "mcp_tool", "prompt", "agent")
    ]
    return (
        [(f"Codex ignores all of {hooks_file.path} because it has {odd[0]}.", "Remove that.")] if odd else []
    )


def _unapproved(config: Document, hooks_file: Document, installed: list[Entry]) -> list[Problem]:
    found = []
    for status, (problem, remedy) in _UNAPPROVED.items():
        events = [
            entry.event for entry in installed if approval.status(config, hooks_file.path, entry) == status
        ]
        if events:
            which = "" if len(events) == len(installed) else f" for {', '.join(events)}"
            found.append((problem.format(f"controlplane's hooks{which}"), remedy))
    return found


def managed(events: Record) -> str:
    return tomlkit.dumps({"features": {"hooks": True}, "hooks": events})


def sample(sample: samples.Sample) -> tuple[str, Record]:
    event, fields = samples.shared(sample)
    if sample.moment not in (Moment.BEFORE_TOOL, Moment.AFTER_TOOL):
        return event, fields
    if sample.path:
        patch = f"*** Begin Patch\n*** Update File: {sample.path}\n@@\n-a\n+b\n*** End Patch\n"
        fields |= {"tool_name": "apply_patch", "tool_input": {"command": patch}}
    else:
        fields |= {"tool_name": "Bash", "tool_input": {"command": sample.command}}
    return event, fields | ({"tool_response": sample.output} if sample.moment is Moment.AFTER_TOOL else {})
