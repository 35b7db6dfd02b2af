"""What a note is made from, and whether its words can stand alone. Pure."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from controlplane.language.words import FILLER, rx
from controlplane.memory import relevance

Turn = Mapping[str, Any]

REASON = (
    r"(?:\botherwise(?=,? (?:the|an?|it|we|they)\b|.*\b(?:would|will)\b)"
    r"|\b(?:because|since|so that|to (?:avoid|prevent|minimi[sz]e|preserve)|so (?:we|it|they))"
    r"|(?:, |— |\bthis )(?:avoid|prevent)(?:s|ing)|(?<!, )\bso(?= (?:\S+ ){1,4}(?:do(?:es)?n't|never) ))\b"
)
INTENDED = r"\b(?:on purpose|by design|intentional(?:ly)?|deliberate(?:ly)?)\b"

# A word that points at something which only the session knows.
_POINTS = (
    r"^\W*(?:(?:so|but|and|also|now|then|because|since|if|when),? )*(?:it|its|they|this|that|these|those|both"
    r"|here|same|instead)\b"
    r"|\b(?:this|these|those)\b(?! (?:repo|project|codebase|team|is an? ))"
    r"|\b(?:do|use|like|keep|make|call|for|of|in|with|about) that\b|\b(?:the )?(?:above|below)\W*$"
    r"|\b(?:option|approach|step|phase|finding|item|point|issue|bug|task) #?(?:\d{1,2}|[a-d])\b"
    r"|\bthe (?:former|latter|other one|(?:first|second|third|last) (?:one|option))\b"
    r"|^(?:\W*[\w']+){1,4} (?:it|them)\b|\b(?:to|for|with|of) them\W*$"
)
# It is about one moment, or is not sure.
_PASSES = (
    r"\b(?:for now|(?<!from )now|just (?:added|made|did|ran)|this time|today|yesterday|current(?:ly)?"
    r"|temporar(?:y|ily)|never ?mind|still|already|(?:not|n't)\b.{0,40}\byet|at the moment|so far|earlier"
    r"|not sure|don't (?:know|think|see|care)|maybe|perhaps|might|probably|likely|seems?|i guess|whether"
    r"|lines? ~?\d+|(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,40}|(?:the|your|my) (?:pr|changes?|plan|fix|diff))\b"
    r"|#\d|\.\w{1,4}:\d|/(?:Users|home|tmp|var/folders)/.*/|[?:]\W*$"
)
# An agent's words about its own work, or to the person.
_NARRATION = (
    r"^(?:let me|let's|i'll|i will|i'm|i am|next|once|should|want me|would you|high|medium|low|p\d"
    r"|added|verif\w+|check|test\w*:)\b|\b(?:i'd|you|your|could|sandbox|apply_patch"
    r"|review(?:er)?s?|pre-?existing|the (?:old|new|previous|original))\b"
)
# What ties a person's sentence to the turn before: a yes or no, or an errand that the lasting part follows.
_LEAD_IN = (
    r"^(?:(?:yes|yeah|yep|ok|okay|nope|nah|oh|h+m+|actually|and|but|so|also|fyi|btw|please)\b[ ,]+"
    rf"|(?:{FILLER}|wait)(?:[,!:]| -) )+"
    r"|^(?:let's )?(?:update|add|write|document|note)\b.*?\.md (?:(?:but|and) (?:\w+ ){1,2})?that "
)


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
    turn: Turn  # where it was found

    @property
    def note(self) -> str:
        """The text as it is stored: for a reader who has not seen what it replied to."""
        text = self.text
        while self.turn["kind"] == "request" and (lead_in := rx(_LEAD_IN).match(text)):
            text = text[lead_in.end() :]
        if self.text[0].isupper() and text != self.text and rx(r"[a-z']+ ", 0).match(text):
            return text[0].upper() + text[1:]
        return text or self.text


def lasts(text: str) -> bool:
    return not rx(_PASSES).search(text)


def stands_alone(text: str, least_words: int = 3) -> bool:
    """Whether a reader who never saw the session would know what it is about, next month too."""
    claim = rx(rf"{REASON}.*").sub("", text) or text  # its reason may point back at it
    return lasts(text) and not rx(_POINTS).search(claim) and len(relevance.words(text)) >= least_words


def is_a_statement(text: str, least_words: int, *, pointing: bool = False) -> bool:
    """Of an agent's words. With `pointing`, a later sentence may point at an earlier one."""
    alone = len(relevance.words(text)) >= least_words if pointing else stands_alone(text, least_words)
    return alone and not rx(_NARRATION).search(text)
