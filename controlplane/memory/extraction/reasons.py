"""What an agent wrote that the code will not tell: why a choice was made. Pure."""

from __future__ import annotations

from collections.abc import Iterator

from controlplane.language.words import rx
from controlplane.memory import relevance
from controlplane.memory.extraction import prose
from controlplane.memory.extraction.findings import (
    INTENDED,
    REASON,
    Finding,
    Turn,
    is_a_statement,
    lasts,
    stands_alone,
)
from controlplane.memory.extraction.quirks import Quirks, is_textbook

MAX_PASSAGE = 250  # characters; a longer note is given to more prompts that do not need it

ALTERNATIVE = r"\b(?:instead of|rather than)\b|[,(] ?not \S|\b(?:chose|chosen|prefer\w*)\b.*\bover\b"
OF_TESTS = r"\btest(?:s|ing)?\b|_test\b|\b(?:mock|assert|verif)\w*"
TAKEN = r"\bdecisions\b(?! (?:to|needed|for you))"  # as a heading
GLOSS = r"(?: —|\.)(?: \S+){5}"
# A reason that is used up once the step is done.
TIDYING = (
    r"\b(?:no longer|unused|redundant|dead code|duplicat\w+|regressions?|not needed|no changes?|unchanged"
    r"|confusion|churn|lint\w*|existing|(?:is|are|was|were) (?:being )?(?:removed|deleted|gone))\b"
)

_DECIDED = r"^(?:design )?decision\s*[:—-]"
_CHOSE = r"^(?:(?:i|we)(?:'ve| have)? )?(?:decided|chose|chosen|opted|settled on|went with)\b"
# "`send` deliberately skips…" was read in the code. "I deliberately left…" was decided here.
_MEANT = rf"(?<!\S)(?:i|we)[ '].*{INTENDED}"
_SETTLED = r"\b(?:use[sd]|ke(?:pt|eps)|stays?|remains?|lives?)\b"
_WEIGHS = r"\b(?:(?:avoid|prevent|break)s|would|simpler|safer|cheaper|too)\b|, so \w|\w over \w"
_BOUND = r"`[^`]+`.*\b(?:must|ha(?:s|ve) to) (?:stay|remain|be|run|come)\b"


def in_reply(turn: Turn, quirks: Quirks) -> Iterator[Finding]:
    """A reply has no title to give a subject, so each note must name its own."""
    for heading, _, body in prose.sections(turn["text"]):
        for said in prose.paragraphs(body):
            item = passage(said) if rx(TAKEN).search(heading) else ""
            if is_weighed(item) and relevance.names(item) and not rx(OF_TESTS).search(item):
                yield Finding("decision", item, turn)
            for each in said:
                if _is_a_choice(each) and is_a_statement(each, 4):
                    yield Finding("decision", each, turn)
                elif (quirk := quirks.in_sentence(each)) and not is_textbook(quirk, each):
                    yield Finding("note", quirk, turn)


def _is_a_choice(sentence: str) -> bool:
    claim = rx(rf"{REASON}.*").sub("", sentence)
    weighed = rx(ALTERNATIVE).search(claim) and rx(_SETTLED).search(claim)
    chosen = weighed or rx(f"{_CHOSE}|{_MEANT}|{_BOUND}").search(sentence)
    return bool(rx(_DECIDED).match(sentence) or (chosen and is_argued(sentence)))


def is_argued(text: str) -> bool:
    reason = rx(rf"{REASON}(.*)").search(text)
    return bool(reason and len(relevance.words(reason[1])) >= 2 and not rx(TIDYING).search(reason[1]))


def is_weighed(item: str) -> bool:
    """In a list of decisions, a reason often follows a dash or a full stop, with no "because"."""
    return is_argued(item) or bool(rx(f"{ALTERNATIVE}|{_WEIGHS}").search(item) and rx(GLOSS).search(item))


def passage(said: list[str]) -> str:
    """The lasting start of a paragraph, whose later sentences may point at its first."""
    text = ""
    for each in said:
        if not lasts(each) or (text and len(text) + len(each) > MAX_PASSAGE):
            break
        text = f"{text} {each}".strip()
    return text if stands_alone(said[0], 2) and is_a_statement(text, 7, pointing=True) else ""
