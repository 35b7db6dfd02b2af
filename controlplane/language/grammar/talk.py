"""Whether a sentence only talks, so that what was put off until a change is wanted stays put off."""

from __future__ import annotations

from controlplane.language.grammar import context, lexicon
from controlplane.language.grammar import frames as say
from controlplane.language.grammar.lexicon import LOOKS
from controlplane.language.grammar.sentence import Sentence
from controlplane.language.words import FILLER, rx


def is_talk(sentence: Sentence) -> bool:
    """Whether it only asks, tells, or wants something looked at. Any other sentence may want a change."""
    if not rx(r"\w").search(sentence.text):  # a thumb that points up
        return sentence.question
    if rx(r"(?:add|fix|implement|write|create|update|change|refactor|remove|rename) ").match(sentence.text):
        return False
    text = rx(rf"^\W*(?:(?!(?:yes|yeah|yep|sure|ok|okay|alright|go)\W*$){FILLER}\b\W*)*").sub(
        "", context.without_label(sentence.text)
    )
    wanted = rx(
        rf"^(?:{say.WISH}|{say.ALLOWS}|{say.ASKS})?(?:(?:keep|continue|carry on) )?(?P<rest>.*)"
    ).match(text)
    rest = wanted["rest"] if wanted else text
    then_changes = rx(
        rf"(?:[,;]| and| then| so| -) (?:{FILLER} )*(?:{say.WISH})?(?:{lexicon.writes()}|go ahead"
        r"|go for it|proceed)\b"
    ).search(text)
    if rx(
        rf"{LOOKS}|(?:dig|search|grep|run|re-?run|see|look|investigat|read|think|check|analy[sz]|explor"
        r"|go (?:on look|through|over|deeper)|wait|hold|stop)(?:ing|ging)?\b"
    ).match(rest):
        return not then_changes and not rx(r"looks? (?:good|great|fine|right)").match(rest)
    if not rest or rx(say.FORBIDS).match(text) or rx(r"no(?:t|thing)?\b[^,]*$").match(sentence.text):
        return bool(not rest or not then_changes) and not rx(
            r"\W*(?:perfect|great|good|cool|awesome)\W*$"
        ).match(sentence.text)
    asks_about = (
        r"(?:wh(?:at|y|ere|ich|en|o)|how|is|are|was|were|does|did|do (?:you|we|i|they|the\w* \w+ \w)|has"
        r"|have|should|would it|could it|any(?! chance))\b"
    )
    if rx(asks_about).match(text) or (
        sentence.question and rest == text and not rx(rf"{lexicon.writes()}|any chance").match(text)
    ):
        return not rx(r"(?:why (?:don'?t|not)|how about|what about (?:we|you))").match(text) and not (
            then_changes and not sentence.question
        )
    tells = rx(
        r"(?:i|it|its|the|this|that|these|those|there|we|they|my|our|you|here|interesting|\S*[./]\S+)\b"
    ).match(text)
    wishes = (
        r"\b(?:should|needs?|must|want|'d like|prefer|go (?:with|ahead|for)|let'?s|agree\w*|approve\w*|good"
        r"|great|fine|works for me|like|one|option|approach|first|second|third|latter|former"
        r"|makes sense|can)\b"
    )
    return bool(tells and not then_changes and not rx(wishes).search(text))
