"""Telling what a person typed from what Claude Code wrote in their name."""

from __future__ import annotations

import re

from controlplane.clients import dialogue
from controlplane.clients.fields import string, tables
from controlplane.clients.output import cut
from controlplane.clients.wire import said
from controlplane.core.events import Event, Kind

_WRAPPERS = ("<ide_", "<system-reminder")
_WRAPPED = r"(?s)\s*<(ide_\w+|system-reminder)\b[^>]*>.*?</\1>\s*"
_NOTIFICATIONS = (
    *("<task-notification", "<agent-notification", "<teammate-", "<bash-"),
    *("[Request interrupted", "Stop hook feedback:"),
)
_NOISE = (
    *("<local-command-", "Caveat: The messages below", "This session is being continued from"),
    *("Base directory for this skill:", "The user wants to clarify these questions", "Tool loaded."),
    "The user has indicated they have provided enough answers",
)


def tagged(text: str, tag: str) -> str:
    inside, closed, _ = text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")
    return inside.strip() if closed else ""


def text_of(content: object) -> str:
    """A message's text, without the blocks that the editor and the client add to it."""
    texts = [string(block.get("text")).strip() for block in tables(content)] or [string(content).strip()]
    return "\n".join(filter(None, map(_unwrapped, texts)))


def _unwrapped(text: str) -> str:
    position = 0
    while text.startswith(_WRAPPERS, position):
        if not (wrapped := re.compile(_WRAPPED).match(text, position)):
            break
        position = wrapped.end()
    return text[position:]


def prompt_events(text: str) -> list[Event]:
    text = _unwrapped(text.strip())
    if text.startswith(_NOISE):
        return []
    if text.startswith(_NOTIFICATIONS):
        return said(Kind.NOTIFICATION, cut(text))
    if text.startswith(("<command-message>", "<command-name>")):
        return _slash_command(text)
    return dialogue.request(text)


def _slash_command(text: str) -> list[Event]:
    """As it was typed, which is how the hook has it."""
    name, arguments = tagged(text, "command-name"), tagged(text, "command-args")
    # The client's own commands, such as /model, put the name first. They ask nothing of the agent,
    # unless they carry a sentence.
    if text.startswith("<command-name>") and len(arguments.split(maxsplit=4)) < 4:
        return []
    return said(Kind.REQUEST, f"/{name.removeprefix('/')} {arguments}")
