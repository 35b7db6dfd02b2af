"""The reader: from sentences to orders, for paths and actions, prompts and files alike.

A clause is a frame that gives its polarity (`frames`), verbs with their objects (`predicates`, by the tables
of `lexicon`) and a condition (`conditions`, `checks`). What does not parse whole says nothing.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from controlplane.language.grammar import conditions, forbidding, releases, requests
from controlplane.language.grammar.sentence import Sentence
from controlplane.language.orders import Order, Phrase, Polarity
from controlplane.language.paths import Repository
from controlplane.language.speech import Said
from controlplane.language.words import rx

# More objects for what was said just before.
_LIKEWISE = (
    r"(?:(?:the )?same (?:goes |thing |rule )?(?:for|with)|(?:that|this) (?:also )?(?:goes for|includes)"
    r"|ditto(?: for)?|likewise|n?or|(?:so|as) (?:is|are)) "
)
# Most sentences have none of these, and need not be read for a prohibition.
_MAY_FORBID = (
    r"\b(?:not?|never|neither|nothing|without|avoid|refrain|stop|quit|leav(?:e|ing)|left|keep(?:ing)?|kept"
    r"|stays?|remains?|steer|hands|off|frozen|only|treat|consider|sacred|untouchable|bounds|zero|anything"
    r"|whatever|any|forbid(?:den)?|prohibited|banned|cannot|except|exclude|scope|locked|protected|readonly"
    r"|before|limit\w*|restrict\w*|confine\w*|use|uses|stick|always|ask|myself|manually|let|handle|instead"
    r"|rather|must|prior|hold|approval|disallowed|un(?:touched|changed|modified)|(?:do|does|did|must|should"
    r"|ca|wo|is|are)n'?t|i(?:'ll| will) (?:do|take))\b"
)
# While no rule stands, a request matters only if it has one of these.
_MAY_ASK = (
    r"commit|push|amend|rebas|merg|stash|stage|tag|branch|switch|check|force|send|sync|remote|origin|github"
    r"|live|roll|\bup\b|\b[pm]rs?\b|request|ship|land|squash|reword|histor|hook|verify|install|dep|package"
    r"|lib|crate|gem|migrat|publish|release|yank|repo|protect|required|server|test|spec|lint|format|build"
    r"|main|master|`|\b(?:git|gh|use|pass|re-?run|run|execute|invoke|call|launch|trigger|apply|pull in"
    r"|add \S+(?: then| now| for| after|\W*$|[,!]))"
)


def orders(said: Sequence[Said], repository: Repository, lifting: bool = True) -> Iterator[Order]:
    """Those of the sentences that are surely the person's own, in order.

    Until a rule stands that a request could lift (`lifting`), the paths in requests are not looked for.
    """
    readings = ["", *(each.reading for each in said), ""]
    lifting = lifting or any(rx(r"\b(?:else|other|rest)\b").search(each) for each in readings)
    earlier: list[Order] = []
    for number, each in enumerate(said):
        sentence = Sentence(repository, each.reading, readings[number], readings[number + 2])
        earlier = _read(sentence, earlier, lifting) if each.sure else []
        lifting = lifting or any(order.polarity is Polarity.FORBID for order in earlier)
        yield from (order._replace(words=each.words) for order in earlier)


def _read(sentence: Sentence, earlier: Sequence[Order], lifting: bool) -> list[Order]:
    found: list[Order] = []
    done, asked_to, forbids = 0, 0, False
    may_forbid = rx(_MAY_FORBID).search(sentence.text)
    may_ask = lifting or rx(_MAY_ASK).search(sentence.text)
    for at in sentence.clauses() if may_forbid or may_ask else ():
        # A request is read loosely, so its words may still hold a prohibition.
        if at >= done and may_forbid and (phrase := forbidding.forbids(sentence, at)):
            found, done, forbids = found + phrase.orders, phrase.end, True
        elif at >= max(done, asked_to) and (may_ask or forbids):
            phrase = requests.asks(sentence if lifting or forbids else sentence.pathless(), at)
            if phrase := phrase or _likewise(sentence, at, found or earlier):
                found, asked_to = found + phrase.orders, phrase.end
    if lifting and not forbids:
        found += releases.released(sentence)
    elif forbids and (aside := rx(r"\([^()]+\)(?=\W*$)").match(sentence.text, done + 1)):
        found += releases.released(Sentence(sentence.repository, aside[0]))
    return found


def _likewise(sentence: Sentence, at: int, earlier: Sequence[Order]) -> Phrase | None:
    opening = rx(_LIKEWISE).match(sentence.text, at) if earlier and earlier[-1].objects else None
    things = sentence.things(opening.end(), ("path",)) if opening else []
    if not things or not rx(rf"{conditions.HARMLESS}\W*").fullmatch(sentence.text, things[-1].end):
        return None
    return Phrase(
        [earlier[-1]._replace(objects=(each.target,), excepted=()) for each in things], things[-1].end
    )
