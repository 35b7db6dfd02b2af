"""Droid's hook payloads and replies."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from controlplane.clients import dialogue, wire
from controlplane.clients.droid import compactions, tools
from controlplane.clients.fields import string, table, words
from controlplane.core.hooks import Hook, Moment, Reply

# SubagentStop does not say which subagent stopped; the result comes with the Task call.
EVENTS = {**wire.MOMENTS, "SubagentStop": Moment.OTHER}
_KNOWN = {**EVENTS, "Notification": Moment.OTHER}


def decode(payload: Mapping[str, Any]) -> Hook:
    hook = wire.common("droid", payload, _KNOWN)
    if hook.transcript.startswith("~/"):
        hook.transcript = os.path.expanduser(hook.transcript)
    hook.can_ask = payload.get("permission_mode") in ("off", "spec", "default")
    if hook.moment is Moment.PROMPT:
        prompt = string(payload.get("prompt"))
        return wire.report(hook, dialogue.request(prompt) if tools.typed(prompt) else [])
    if hook.moment in (Moment.BEFORE_TOOL, Moment.AFTER_TOOL):
        tool, given = string(payload.get("tool_name")), table(payload.get("tool_input"))
        hook.call = tools.call(tool, given)
        if hook.moment is Moment.AFTER_TOOL:
            hook.cause = "compact" if compactions.unannounced(hook.transcript) else ""
            response = payload.get("tool_response")
            failed = table(response).get("success") is False
            wire.report(hook, [tools.finished(tools.gist(tool, given, hook.cwd), words(response), failed)])
    return hook


def encode(hook: Hook, reply: Reply) -> str:
    return wire.encode(hook, reply)
