"""Other people's text stays text: in an agent's context, in a tool's answer and in a terminal."""

from __future__ import annotations

import json
import re

from controlplane.core.text import one_line, printable

# The tags in which clients and models wrap their own messages. Code keeps its `<div>` and `List<int>`.
_OWN_TAGS = (
    r"(?:system|human|assistant|developer|user|hook|tool|function|subagent|teammate|ide|turn)(?:[-_][\w-]*)?",
    r"(?:task|command|local-command|bash|session|persisted)[-_][\w-]+",
    r"[\w-]*(?:instructions?|reminder|notification|_context)",
    r"antml:\w+|invoke|permissions|skill|collaboration_mode|proposed_plan",
)
_NAME = rf"/?(?:{'|'.join(_OWN_TAGS)})(?![\w-])|\|\w+\|"
# A type's argument, as in `Promise<User>`, is spelled as no client's tag is.
_TAG = re.compile(rf"(?!(?<=\w)<[A-Z][a-z]+[>,\[])<((?i:{_NAME}))(?:([^<>\n]{{0,200}})>)?")


def neutral(text: str) -> str:
    """Printable, with a client's tags in square brackets. It never grows, so a budget still holds."""
    text = printable(text)
    return _TAG.sub(_bracketed, text) if "<" in text else text


def neutral_json(text: str) -> str:
    """The same for ASCII JSON, whose value stays as it is."""
    return _TAG.sub(lambda tag: f"\\u003c{tag[0][1:]}", text)


def inert(text: str, limit: int) -> str:
    """On one line, with nothing that could pass for any markup or hide from a reader."""
    visible = "".join(filter(str.isprintable, one_line(text, limit)))
    return visible.replace("<", "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}")


def quoted(text: str, limit: int) -> str:
    """Inert, and in quotes that it cannot close."""
    return json.dumps(inert(text, limit), ensure_ascii=False)


def with_reason(rule: str, reason: str) -> str:
    """A rule for an agent, which must not take the words of whoever made it for ours."""
    return f"{rule}, whose author wrote: {quoted(reason, 600)}" if reason else rule


def _bracketed(tag: re.Match[str]) -> str:
    return f"[{tag[1]}" if tag[2] is None else f"[{tag[1]}{tag[2]}]"
