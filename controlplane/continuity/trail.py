"""What the agent has lately said and done, and the names that the work is about."""

from __future__ import annotations

import re

from controlplane.continuity import excerpts
from controlplane.continuity.entries import Entry
from controlplane.continuity.state import Move, State, Turn
from controlplane.core.events import TURNED_DOWN

MAX_SAID, MAX_DONE, MAX_READ = 24, 30, 30
MESSAGE, COMMAND = 1800, 240  # characters
TYPED = 2000  # a longer prompt is mostly a pasted log, so only its opening has names that matter
NARRATION = 140  # a shorter message mostly announces the next call
_SIGN = re.compile(
    r"[A-Z_.](?:(?<=[a-z][A-Z])|(?<=\w[_.])[a-zA-Z])[^ ]{0,150}"
)  # in a word that is not plain
_NAME = re.compile(
    r"(?<![\w-])[\w-]++(?:\.[\w-]++)*?\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|c|h|cpp|cs|php|sh|sql|md|json"
    r"|toml|ya?ml|html|css|vue|tf|proto)\b(?!\.[a-z])"
    r"|\b[A-Za-z_](?=\w{4,59}\b)\w*?(?:[a-z][A-Z]|[a-z\d]_[a-z]|[A-Z]_[A-Z])\w+"
)
_NO_NAME = re.compile(
    r"Git(?:Hub|Lab)|(?:Java|Type)Script|PostgreSQL|macOS|OpenAI|\w*\d[A-Za-z]+\d\w*|\w*\d{4}\w*"
)


def said(state: State, text: str) -> None:
    state.said.append(_move(state, "said", excerpts.ends(text, MESSAGE)))
    if len(state.said) > MAX_SAID:
        older = state.said[:-6]
        state.said.remove(next((each for each in older if len(each["text"]) < NARRATION), older[0]))


def did(state: State, entry: Entry, failed: bool) -> None:
    if entry.get("text") == TURNED_DOWN:
        verb, text = "was turned down", entry.get("command") or entry.get("tool", "")
    elif "command" in entry:
        if "failed" not in entry and "hooked" not in entry:
            return  # no exit code and no hook after it: it may have been refused
        verb, text = "failed" if failed else "ran", entry["command"]
    elif entry.get("changed"):
        verb, text = "edited", "\n".join(entry["changed"][:8])
    elif "read" in entry:
        verb, text = "read", "\n".join(entry["read"][:8])
        state.read = [*(path for path in state.read if path not in entry["read"]), *entry["read"]][-MAX_READ:]
    elif "sought" in entry:
        verb, text = "searched for", entry["sought"]
    elif "delegated" in entry:
        verb, text = "gave a subagent", entry["delegated"]
    elif entry.get("tool", "").startswith("mcp__"):
        verb, text = "called", entry["tool"].removeprefix("mcp__")
    else:
        return
    state.done.append(_move(state, verb, text[:COMMAND] if "command" in entry else text))
    del state.done[:-MAX_DONE]


def names_of(state: State, turn: Turn) -> dict[str, None]:
    """Those in what is kept of its talk, the latest first."""
    number, request = turn["number"], turn["request"]
    talk = [turn["answer"], *(each["text"] for each in state.said[::-1] if each["turn"] == number)]
    talk += [f"{each['question']} {each['answer']}" for each in state.answers[::-1] if each["turn"] == number]
    return names(" ".join([*talk, request if len(request) <= TYPED else request[: TYPED // 4]]))


def names(text: str) -> dict[str, None]:
    """Of files and of things in code, in order. Plain words are passed over before any search."""
    odd = [
        text[max(text.rfind(" ", 0, sign.start()), sign.start() - 80, 0) : sign.end()]
        for sign in _SIGN.finditer(text)
    ]
    return {name: None for name in _NAME.findall(" ".join(odd)) if not _NO_NAME.fullmatch(name)}


def _move(state: State, verb: str, text: str) -> Move:
    return {"turn": state.requests, "call": state.calls, "verb": verb, "text": text}
