"""Telling what a person typed from what Codex wrote in their name."""

from __future__ import annotations

import re

from controlplane.clients import dialogue
from controlplane.clients.output import cut
from controlplane.clients.wire import said
from controlplane.core.events import Event, Kind

_NOTIFICATIONS = (
    "<subagent_notification",
    "<user_shell_command",
    "<turn_aborted",
    "<user_action",
    "<hook_prompt",
)
_NOISE = ("<environment_context", "<user_instructions", "# AGENTS.md instructions", "<skill>")
_EDITOR_HEADING = r"(?m)^## My request(?: for Codex)?:[ \t]*\r?$"


def prompt_events(text: str) -> list[Event]:
    text = text.strip()
    if text.startswith(_NOISE):
        return []
    if text.startswith(_NOTIFICATIONS):
        return said(Kind.NOTIFICATION, cut(text))
    if text.startswith(("# ", "<")):
        # The editor and desktop builds put open files and selections first.
        text = re.split(_EDITOR_HEADING, text)[-1]
    return dialogue.request(text)
