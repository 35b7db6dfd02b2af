"""An agent tightens its own task, on the strength of the user's words."""

from __future__ import annotations

from controlplane.continuity import entries, terms
from controlplane.continuity.recording import following
from controlplane.continuity.state import Rule, rule_name
from controlplane.core.errors import ControlplaneError
from controlplane.language.chat import MAX_RULES
from controlplane.store.journal import streams
from controlplane.store.scope import Scope


def quoted(scope: Scope, session: str, quote: str, documents: list[str]) -> str:
    """The quotation as it is stored, if the user or one of the documents did say it."""
    stream = streams.find(scope.journal, scope.project.id, session)
    if stream is None:
        raise ControlplaneError("This session has had no prompt yet, so it has no task.")
    state = following.state_of(scope, stream)
    said = [state.first_request, *(turn["request"] for turn in state.turns)]
    said += [each["text"] for each in (*state.instructions, *state.remarks)]
    words = " ".join(entries.clean(quote, len(quote) * 4).split())
    if not any(_plain(words) in _plain(text) for text in (*said, *documents)):
        raise ControlplaneError(
            "Those words are in none of this task's prompts, and in no instruction file. Quote the"
            " user exactly."
        )
    return words


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold())) or text


def tighten(scope: Scope, session: str, rules: list[Rule]) -> None:
    """In force at the next call, and told to the person after this one. No rule that stands is replaced."""
    with streams.editing(scope.journal, scope.project.id, session, durable=True) as stream:
        before, names = stream.rules, set(map(rule_name, stream.rules))
        stream.rules = [
            *before,
            *(rule | {"proposed": True} for rule in rules if rule_name(rule) not in names),
        ]
        if len(stream.rules) > MAX_RULES:
            raise ControlplaneError(f"A task has at most {MAX_RULES} rules.")
        following.note(scope, stream, *terms.changed(before, stream.rules))
