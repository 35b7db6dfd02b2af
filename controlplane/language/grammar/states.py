"""Prohibitions worded as the state that a thing is to be in: "x is off limits", "leave x alone"."""

from __future__ import annotations

from collections.abc import Iterator

from controlplane.language.grammar import context, predicates
from controlplane.language.grammar import frames as say
from controlplane.language.grammar.lexicon import CHANGES
from controlplane.language.grammar.predicates import edits
from controlplane.language.grammar.sentence import PLACES, Sentence, Thing
from controlplane.language.orders import Phrase, Reading
from controlplane.language.words import rx

_PARTICIPLES = (
    r"(?P<verbs>(?:[\w-]+(?:,? or |, )){0,3}(?:[\w-]+ed(?: with| in\b(?! \w))?|read|run"
    r"|\w*written(?: to)?))\b"
)

IS = (
    r"(?: (?:is|are|stays?|remains?)|'s|'re|(?<= and))(?: (?:now|also|still|strictly|completely|totally"
    r"|both|all)){0,2} "
)

# Words before a thing, and the state that it is then to be in. With no verb in it, that is "not changed".
_STATES = (
    (rf"(?:{say.WISH}|{say.CARE})?(?:leave|keep|(?<=you )(?:left|kept)) ", rf" {say.UNTOUCHED}"),
    (
        rf"(?:{say.WISH}|{say.CARE})",
        rf" (?:(?:stays?|remains?|(?:is|are) left) {say.UNTOUCHED}|(?:does not|doesn'?t) change"
        rf"|(?:(?:is|are)(?: not|n'?t| never)|(?:does not|doesn'?t) get) {_PARTICIPLES})",
    ),
    (r"under no circumstances? (?:is|are|should|may|must) ", rf" (?:to )?be {_PARTICIPLES}"),
    (r"exclude ", rf" from (?:your|the|any|all|this) (?:{CHANGES}|refactor\w*)"),
    (r"no ", rf" {CHANGES}(?=,? (?:please|pls|allowed))"),
    (r"(?:treat|consider|regard) ", rf" (?:as )?(?:{say.CLOSED}|read[- ]?only|immutable|locked)"),
    (r"i(?: (?:don'?t|do not) want|(?:'d| would) rather not have) ", rf" (?:to be )?{_PARTICIPLES}"),
    (r"i(?: want| need|'d like) ", rf" (?:(?:left|kept|to stay|to remain|to be left) )?{say.UNTOUCHED}"),
    (
        r"(?:neither |(?=nothing |no files? ))",
        rf" (?:should|may|must|can|is to) (?:change|(?:be|get) {_PARTICIPLES})",
    ),
    (rf"(?:{say.CARE}|(?<=rule: ))(?=nothing |no files? )", rf" (?:changes|(?:gets?|is|are) {_PARTICIPLES})"),
    (r"(?:make|get) ", r" (?:to )?(?:pass|green),? without (?:touch|edit|chang|modify)ing (?:it|them)\b"),
)

# After a thing that is the subject.
_CLOSES = (
    r"(?:(?: (?:is|are|belongs?|comes?|has|have)(?: [\w'-]+){1,6}?,? (?:and"
    r"|so it|so they))?"  # "is vendored and"
    rf"(?:{IS}{say.CLOSED}| {say.MUST_NOT} (?:be {_PARTICIPLES}|change)| (?:(?:must|should|ha(?:s|ve) to"
    rf"|needs? to|(?:is|are) to) (?:stay|remain|be left|be kept)|stays?) {say.UNTOUCHED})"
    r"|(?::|,| [-=\u2014\u2013]+>?) (?:please )?(?:hands off|off[- ]limits|(?<=[:=] )read[- ]only$"
    rf"|(?:no {CHANGES}|{say.DO_NOT} (?:touch|edit|modify))(?=[.!]|$)))"
)

# These forbid, unless the words around them tell of a fault.
_UNCHANGEABLE = (
    r" (?:(?:is|are) (?:strictly )?read[- ]?only|can(?:not|'?t) (?:change|be (?:changed|modified|edited"
    r"|touched|altered)))"
)

_FAULT = (
    r"\b(?:why|how|permissions?|chmod|chown|sudo|writ[ae]+ble|errors?|denied|mount\w*|docker|container"
    r"|reason|unlock|problem|bug|try again|apparently|seems|weird|somehow|any ?more|(?:fix|change|sort"
    r"|undo) (?:it|that|this)|make it)\b|\?"
)


def by_state(sentence: Sentence, at: int) -> Iterator[Reading]:
    text = sentence.text
    kinds = (*PLACES, "command", "manager", "file", "work", "migration", "pr", "hooks", "history")
    for opening, closing in _STATES:
        if (found := rx(opening).match(text, at)) and rx(closing).search(text, found.end()):
            yield Reading(_in_state(sentence, sentence.objects(found.end(), at, (*PLACES, "work")), closing))
    found = None if sentence.question else rx(r"(?:while )?(?:leaving|keeping) ").match(text, at)
    if found and context.is_the_agents_work(text[:at].rstrip(", ")):
        yield Reading(_in_state(sentence, sentence.things(found.end()), f" {say.UNTOUCHED}"), True)
    if (found := rx(rf"(?:{say.WISH})?(?:keep|leave) ").match(text, at)) and (
        kept := rx(
            r" (?:out of (?:git|version control|(?:the )?commits?)|(?P<loose>uncommitted|unstaged))\b"
        ).search(text, at)
    ):
        things = sentence.objects(found.end(), at, ("file", "work") if kept["loose"] else ("file",))
        if things and things[-1].end == kept.start():
            yield Reading(Phrase(predicates.orders_of(sentence, frozenset(["commit"]), things), kept.end()))
    if found := rx(rf"nothing (?:gets|(?:should|may|must|is to) (?:be|get)) {_PARTICIPLES}").match(text, at):
        orders = predicates.passive(sentence, found["verbs"], [])
        yield Reading(predicates.placed(sentence, Phrase(orders, found.end())))
    if rx(_UNCHANGEABLE).search(text, at) and not tells_of_a_fault(sentence):
        yield Reading(_in_state(sentence, sentence.subjects(at, ("path",)), _UNCHANGEABLE), True)
    if not sentence.question and rx(_CLOSES).search(text, at):
        yield Reading(_in_state(sentence, sentence.subjects(at, kinds), _CLOSES), True)


def _in_state(sentence: Sentence, things: list[Thing], state: str) -> Phrase | None:
    closed = rx(state).match(sentence.text, things[-1].end) if things else None
    if not closed:
        return None
    verbs = closed.groupdict().get("verbs")
    if not verbs:
        # Tests that are out of scope are not to be written; those that there are may need mending.
        places = [
            each
            for each in things
            if each.kind == "path" or (each.kind == "tests" and "scope" not in closed[0])
        ]
        return edits(places, closed.end())
    return predicates.placed(sentence, Phrase(predicates.passive(sentence, verbs, things), closed.end()))


def tells_of_a_fault(sentence: Sentence) -> bool:
    return bool(rx(_FAULT).search(f"{sentence.previous} {sentence.text} {sentence.following}"))
