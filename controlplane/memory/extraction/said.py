"""Notes in a person's own words: standing wishes, corrections, settled choices and answers. Pure."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

from controlplane.core.text import one_line
from controlplane.language.speech import own_sentences
from controlplane.language.words import FILLER, rx
from controlplane.memory import relevance
from controlplane.memory.extraction.findings import INTENDED, REASON, Finding, Turn, lasts, stands_alone
from controlplane.memory.extraction.prose import sentences

MAX_PROMPT = 900  # characters of a person's own; more is a specification or a paste
MAX_IMPERSONAL = 400  # in a longer prompt, "should never" mostly describes a feature or quotes a review
MAX_QUESTION = 200

_START = rf"(?:^|[,;:] | - )(?:{FILLER}[ ,]+){{0,4}}"
_PERSONAL = r"\b(?:i|we|our|you|let's|please|from now on|going forward)\b|^(?:always|never|don't|do not)\b"
_OBJECTION = (
    r"^(?:(?:no|nope|nah|wait|stop|actually|wrong)\s*[,.!:—-]|actually |no (?=don't|do not|use|we)"
    r"|(?:that|this|it)(?:'s| is| was) (?:wrong|not (?:right|correct|how|what)|incorrect))"
    r"|\b(?:i (?:already )?(?:told you|said)|you should(?:n't| not)? have|you keep)\b"
)
_CONTRAST = r"\b(?:instead|rather than)\b|, not \S|\b(?:don't|do not) use\b"
_GUIDANCE = r"\b(?:use[sd]?|should|must|prefer|belongs?|lives?|go(?:es)? in|call(?:ed)?)\b"
_OBSERVED = r"(?:\w+(?:ed|[^s]s)|hit|get|got|reach|see|saw|seen|been|had|did|made|ran|end up)\b"
_ONE_THING = r"\bthe (?:test|function|method|script|button|comment|variable|helper|file|error|text)\b"
# It says by itself that it holds beyond the task.
_STANDING = (
    r"\b(?:from now on|going forward|in (?:the )?future,|as a rule|in general,|rule of thumb"
    r"|i (?:always|generally|usually) (?:prefer|want)|i prefer|(?:every|each) time you|whenever you"
    r"|(?<!can )(?<!could )(?<!if )(?<!do )(?<!that )we "
    rf"(?:(?:always|never|only ever) (?!{_OBSERVED})\w+|prefer|(?:don't|do not) (?:use|support|allow|commit))"
    r"|(?:should|must|make sure (?:to|you)|(?:can|could) you) (?:always|never)|(?:don't|do not) ever"
    r"|our (?:convention|policy|rule|style|standard) is"
    r"|(?:in|for) this (?:repo\w*|project|codebase),? (?:we|always|never|use))\b"
    rf"|{_START}(?:(?:always|never) (?!{_OBSERVED})|stop (?:using|adding|writing|putting) (?!the )"
    r"|(?:don't|do not) (?:add|put|include|mention) .* (?:commit messages|commits|prs|pr descriptions)\b"
    r"|remember(?: that|:) |we use |(?:don't|do not) use\b.*\buse\b)"
    r"|^(?:fyi|note that|keep in mind|for the record|heads up)\b.*(?:\bwe\b.*, not |, so )"
)
_STANCE = (
    r"\b(?:(?:i'm|i am|we're|we are) (?:fine|ok|okay) (?:with|\w+ing)|(?:i|we) (?:don't|do not) (?:want|need)"
    r"|(?:should|must)(?:n't| not| only| ask| stay)|we (?:can't|cannot))\b"
)
_BECAUSE = r"\b(?:because|since|otherwise|(?<!long )(?<!soon )(?<!same )(?<!such )as (?:we|it|they))\b"
_SETTLING = (
    rf"{_START}(?:let's|we'll|we will) (?:use|go with|stick (?:with|to)|(?:switch|migrate) to|standardi[sz]e)"
    r"\b|\bwe(?:'ve| have)? (?:decided|agreed|chose)\b"
)
# What is to be done next in the session, and nothing about the project.
_ERRAND = (
    r"\b(?:rebase|revert|undo|stash|cherry-pick|(?:new|other|parent|separate|same) (?:branch|pr)|again|first"
    r"|(?:can|could) you|try)\b"
)
_PROCEDURE = (
    r"\b(?:proceed|ready|me to|(?:should|shall|can) i|prs?|scope|priorit\w+|focus|the plan|findings?"
    r"|(?:we|to) (?:start|continue|commit|push|merge|rebase|fix|address|tackle)|as part of"
    r"|(?:first|next)(?=\?)|look (?:right|good)|you (?:see\w*|mean))\b"
)
_SHOWN_BY_CODE = r"^where should\b|\b(?:(?:sub)?director(?:y|ies)|folder|named|be called|labell?ed|import)\b"


def in_prompt(turn: Turn, previous: str, *, answering: bool) -> Iterator[Finding]:
    """`previous` is the prompt before it."""
    own = own_sentences(turn["text"])
    length = sum(len(each.words) for each in own)
    if length > MAX_PROMPT:
        return
    objects = answering and bool(own and rx(_OBJECTION).search(own[0].reading))
    for words, reading, sure in own:
        claim = rx(rf"^(?:{FILLER}[ ,.!:-]+)+").sub("", reading)
        claim = claim.replace("?", ".") if rx(r"(?:can|could) you (?:always|never)\b").match(claim) else claim
        personal = length <= MAX_IMPERSONAL or rx(_PERSONAL).search(reading)
        kind = _kind(reading, objects=objects) if sure and personal else ""
        if kind and stands_alone(claim, 2 if rx(f"{_CONTRAST}|{_STANDING}").search(reading) else 3):
            yield Finding(kind, one_line(words, MAX_PROMPT), turn)
        elif sure and len(own) == 1 and _settles(claim) and (question := _question(previous)):
            yield Finding("decision", f"{question} Decided: {one_line(words, MAX_PROMPT)}", turn)


def _settles(claim: str) -> bool:
    """A choice that says what was chosen and why, and leaves its subject to the question before."""
    choice = rx(rf"(?:{_SETTLING}|^(?:i think )?let's (?:have|keep)\b)(.*)").search(claim)
    if not choice or rx(_ERRAND).search(claim):
        return False
    return bool(rx(rf"{REASON}|[,;] | - ").search(choice[1])) and stands_alone(choice[1], 4)


def _question(prompt: str) -> str:
    own = own_sentences(prompt) if len(prompt) <= MAX_QUESTION else []
    if not own or not own[0].reading.endswith("?") or rx(f"{_ERRAND}|{_PROCEDURE}").search(own[0].reading):
        return ""
    subject = rx(r"^(?:does|would|is) it\b").sub("", own[0].reading).replace("?", ".")
    return own[0].words if stands_alone(subject) else ""


def _kind(reading: str, *, objects: bool) -> str:
    def has(pattern: str) -> bool:
        return bool(rx(pattern).search(reading))

    habit = "convention" if has(r"\b(?:we|our)\b") else "preference"
    if has(_STANDING):
        return habit
    if has(f"{_ERRAND}|{_ONE_THING}"):
        return ""
    if objects and has(_CONTRAST) and has(_GUIDANCE):
        return habit
    settled = has(_SETTLING) and has(rf"{REASON}|{_CONTRAST}|\beverywhere\b")
    argued = has(f"{_STANCE}|{INTENDED}") and has(_BECAUSE)
    return "decision" if settled or argued or (has(INTENDED) and relevance.names(reading)) else ""


def in_answer(turn: Turn, topic: str) -> Iterator[Finding]:
    """The person's choice on a question about the product, and not about how to go on.

    Words typed in place of an option are mostly a new thought, and answer it only if they give a reason.
    """
    question = one_line(turn["command"], 400)
    answer, _, meaning = turn["text"].partition("\n\n")
    answer = rx(r"\s*\(recommended\)").sub("", one_line(answer, 400))
    meaning = " ".join(takewhile(lasts, sentences(one_line(meaning, 400).strip("[]"))))
    chosen = f"{answer.rstrip('.')}: {meaning}" if meaning else answer
    if (
        rx(r"\b(?:should|do (?:you|we) (?:want|prefer|use))\b").search(question)
        and not rx(f"{_PROCEDURE}|{_SHOWN_BY_CODE}").search(question)
        and stands_alone(question.replace("?", "."), 4 if topic or relevance.names(question) else 6)
        and (meaning or rx(REASON).search(answer))
        and not turn["failed"]
        and "?" not in chosen
        and lasts(chosen)
    ):
        yield Finding("decision", f"{topic}{question} Decided: {chosen}", turn)
