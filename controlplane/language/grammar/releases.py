"""Which prohibition a sentence takes back, whatever its shape."""

from __future__ import annotations

from controlplane.core.conduct import TESTS, Act
from controlplane.language.grammar import context, predicates
from controlplane.language.grammar.requests import (
    NOT_NOW,
    NOT_YOU_NOW,
    RECALLS,
    RELENTS,
    follows_a_rule,
    is_reported,
)
from controlplane.language.grammar.sentence import PLACES, Sentence, Thing
from controlplane.language.orders import (
    REWORK,
    WHATEVER,
    Order,
    Polarity,
    Reference,
)
from controlplane.language.paths import Target
from controlplane.language.speech import GAP
from controlplane.language.words import rx

_RULE = r"(?:rule|restriction|ban|prohibition|block|lock|freeze|protection|constraint|instruction|gate)s?"

_WITHDRAW = (
    r"(?:lift(?:ing|ed)?|drop|remov(?:e|ing)|cancel|forget(?: about)?|ignore|disregard|scratch|scrap"
    r"|never ?mind|nvm|retract|rescind|waive|relax|take back|withdraw|revoke|undo|clear|revert"
    r"|end|lose|ditch)"
)

_ENDED = (
    r"(?:(?:is |was |are |has been )?(?:now )?(?:lifted|removed|withdrawn|cancell?ed)|(?:is|was|are) "
    r"(?:gone|over|off|a mistake|only for)|has (?:ended|expired)|no longer applies|does(?: not|n'?t) apply)"
)

_KEEPING_OFF = (
    r"(?:avoid|restricted|forbidden|stay\w* (?:away|out|un\w+)|keep\w* (?:away|out|off)"
    r"|leave \S+ alone|protect)"
)

_OPEN = (
    r"(?:fair game|un(?:locked|frozen|blocked|protected|restricted)|(?:edit|writ)e?able|(?:all )?yours"
    r"|all clear|cleared|up for grabs|(?:back )?(?:on the table|in (?:play|scope|bounds))|good to go"
    r"|allowed|welcome|acceptable|(?:exactly )?the (?:right (?:place|file)|(?:file|one|place) to (?:edit"
    r"|change|fix)|cleanest \w+)|(?:available|ready|clear|safe|ok|okay|open|free|fine)(?= again| now"
    r"| for (?:you|edit|change)| to (?:edit|change|touch|modify))|free(?=\W*$)|where (?:it|this|the \w+) "
    r"(?:goes|belongs|should go)|(?:an|the)(?: only| one)? exception|(?:no longer|not) (?:off[- ]limits"
    r"|read[- ]?only|frozen|protected|locked|forbidden|a problem))"
)

# A sentence with one of these takes back what it names. Where it names nothing, the group says what is meant.
_RELEASES = (
    rf"\b(?P<rule>{_WITHDRAW} (?:(?:the|that|my|all|all the|all my|those)(?: earlier| previous| last)?"
    rf"(?: \S+)? {_RULE}|what i (?:said|told you)|(?:the|my) (?:earlier|previous) \S+|the [\"“]\S+)"
    rf"|(?:no-\w+ )?{_RULE}(?: (?:on|about|for) \S+)? {_ENDED}|[\"”] {_ENDED}|no (?:more )?{_RULE}"
    rf"(?:(?<=more restrictions)|(?= on .* (?:any ?more|now))))|\b(?P<words>(?:that|this) {_ENDED}"
    r"|now you (?:can|may)(?=\W*$)|you (?:can|may) now(?=\W*$)|just kidding|(?:take (?:that|it) back"
    r"|(?:scratch|scrap|strike|belay|lift(?:ing)?|retract|ignore|disregard|forget) that|(?:ignore"
    r"|disregard|forget) my (?:last|previous) message)(?=[^\w ]|$| and| please| now)|wrong (?:file|folder"
    rf"|path)(?=\W*$))|\b(?P<all>(?:everything|all files|the whole repo\w*) (?:is|are) (?:now )?{_OPEN}"
    r"|(?:do|edit|change|modify|touch) (?:whatever|what|anything|any files?) you (?:need|want|like)"
    rf"(?: to)?(?: now)?\W*$)|(?P<state>(?: is| are|'s|(?= un| ok to))(?: now| all| totally)* {_OPEN}"
    r"| (?:isn'?t|aren'?t) (?:off[- ]limits|protected)| (?:can|may) (?:now )?(?:change|be (?:edited"
    r"|changed|modified|touched|deleted|updated))|(?: also| does| will)? (?:needs?|ha(?:s|ve) to|must"
    r"|should)(?: to)? (?:(?:an?|some|the|the same) (?:fix|update|edit|tweak|changes?)|updating|changing"
    r"|change|be (?:updated|changed|edited|fixed))|: go ahead| included\W*$)\b|\b(?:(?:changed my mind"
    r"|never ?mind|nvm|was wrong|forget) (?:about|on)(?: not)?|un(?:lock|protect|freeze|block)(?:ed)?"
    r"(?! you)|(?:allow|approve|permit|(?:fine|ok|okay|happy) with|no objection to) (?:you |changes|edits"
    r"|changing|editing)|stop avoiding|(?:green light|go-ahead|free rein|good to go|go ahead"
    r"|permission granted|an exception|cleared|allowed(?= in)) (?:on|for|in|with(?= \S*[./]\S))|have at"
    r"|i didn'?t mean|i meant \S+ not|(?:only|one) exception(?: is)?|even if that means \w+ing"
    rf"|(?:no longer|no need|(?:do|does)(?: not|n'?t) (?:need|have)|aren'?t)(?: \w+){{0,3}} {_KEEPING_OFF}"
    r"|(?:edit away|go (?:wild|nuts|to town)|knock yourself out)\W*$|you (?:can|may) (?:now )?make "
    r"(?:\w+ ){0,3}there|(?P<there>(?:go ahead and )?fix it there|go ahead and fix it\W*$))"
)

# Not "the commit is fine", which tells of one that was made.
_WAY_IS_FINE = (
    r"(?<!the )\b(?:(?:committ|push|amend|rebas|merg|stash|deploy)ing(?: \w+){0,2}|force[- ]push|npm|pnpm"
    r"|yarn|pip|no-verify)`?(?P<state> (?:is|are) (?:fine|ok|okay))\b"
)

_HOLDS = (
    r"n'?t\b|\b(?:not|never|no|nobody|still|stays?|remains?|except|but|besides|outside|other|if|unless"
    rf"|keep|by (?!you))\b|{NOT_NOW}"
)

_GIVES_WAY = (
    r"\bbut (?:\w+ ){0,2}(?:go ahead|go for it|changed my mind|was wrong|you can now|(?:forget|ignore"
    r"|scratch) that|(?:add|make|put|fix|do|change|edit|update)\b.* (?:there|it|anyway)\W*$)"
)

_WAIT_IS_OVER = (
    r"\b(?:is (?:done|over|out|in|finished)|merged|landed|shipped)\W+(?:so )?(?:you can )?go ahead\W*$"
)


def released(sentence: Sentence) -> list[Order]:
    """For a sentence in which no clause forbids or allows."""
    text = sentence.text.replace(GAP, " ")
    if sentence.question:
        return []
    if rx(_WAIT_IS_OVER).search(text) and not rx(_HOLDS).search(text):
        return [Order(WHATEVER, polarity=Polarity.ALLOW, reference=Reference.AWAITED)]
    recants = rx(RECALLS).search(text) and rx(f"{_GIVES_WAY}|(?:that|this) {_ENDED}").search(
        f"{text} {sentence.following}"
    )
    cue = rx(_RELEASES).search(sentence.text)
    if (not cue and rx(RELENTS).search(f"{sentence.previous} {text}")) or "(" in text:
        cue = cue or rx(r"(?P<state> (?:is|are) (?:fine|ok|okay))(?=\W*$)").search(sentence.text)
    cue = cue or rx(
        r"(?:chang(?:e|es|ing)|edit(?:s|ing)?) (?:to |in )?\S+(?P<state> (?:is|are) (?:fine|ok|okay))\b"
    ).search(sentence.text)
    cue = cue or rx(_WAY_IS_FINE).search(sentence.text)
    if not recants and (not cue or _holds(sentence, cue.start(), cue.end())):
        return []
    groups = cue.groupdict() if cue else {}
    named = _named(
        Sentence(sentence.repository, text.replace('"', " ").replace("  ", " ")),
        cue.start("state") if cue and groups.get("state") else -1,
        sentence,
    )
    if groups.get("words") and cue and not rx(r",.*(?:can change|is|are)\b").match(text, cue.end()):
        named = []
    if groups.get("there"):
        faulty = Sentence(sentence.repository, f"{sentence.previous} {text}")
        found = rx(r"\b(?:bug|problem|fault) (?:really )?is (?:really )?in ").search(faulty.text)
        named = [Order(REWORK, (each.target,)) for each in faulty.things(found.end())] if found else []
    elif cue and not named:
        if groups.get("all") or (groups.get("rule") and rx(r"\ball\b|restrictions").search(cue[0])):
            strong = not cue[0].lower().startswith("do ") or rx(RELENTS).search(text)
            named = [Order(WHATEVER)] if strong else []
        elif groups.get("rule") and not rx(r" (?:on|about|for|regarding) (?!(?:not )?touch\w*\W*$)").search(
            text, cue.start()
        ):
            named = [Order(WHATEVER, reference=Reference.LAST_RULE)]
        elif groups.get("words") and follows_a_rule(sentence, cue.start()):
            named = [Order(WHATEVER, reference=Reference.LAST_WORDS)]
        elif rx(r"both\b").match(text) and follows_a_rule(sentence, 0):
            named = [Order(WHATEVER, reference=Reference.LAST_RULE)]
    return [order._replace(polarity=Polarity.ALLOW) for order in named]


def _holds(sentence: Sentence, start: int, end: int) -> bool:
    """Whether the words around a release deny it, put it off, or give it as somebody else's."""
    text = sentence.text
    before = rx(
        rf"{RELENTS}|(?:^|\s)[\"“]\S+|\bother (?=\w+ (?:is )?(?:merged|landed))|no longer \w+ \w+"
    ).sub(" ", text[:start])
    after = rx(r"^\w*\W* (?:about )?not (?:to )?\w+|^\S*[\"”]|,.*").sub("", text[end:])
    return bool(
        rx(_HOLDS).search(f"{before} {after}")
        or is_reported(context.without_label(before))
        or rx(NOT_YOU_NOW).match(text, end)
    )


def _named(plain: Sentence, state: int, sentence: Sentence) -> list[Order]:
    """What a release is about: the subject of its state, or else all that the sentence names."""
    if state >= 0:
        for at in reversed([at for at in sentence.clauses() if at < state]):
            skipped = rx(r"(?:(?:an? )?(?:\w+ )?(?:chang|edit)\w* (?:to |in )?|consider )?").match(
                sentence.text, at
            )
            start = skipped.end() if skipped else at
            things: list[Thing] = sentence.subjects(start, PLACES)
            if things and things[-1].end == state:
                return [Order(WHATEVER, (each.target,)) for each in things]
            if (phrase := predicates.doing(sentence, at, at)) and phrase.end == state:
                return phrase.orders
        return []
    if paths := [each for _, found in plain.mentions() for each in found]:
        return [
            Order(WHATEVER, (each.target,))
            for each in (paths[-1:] if " not " in plain.text and "meant" in plain.text else paths)
        ]
    for word in rx(r"(?<![^ -])\S").finditer(plain.text):
        if phrase := predicates.doing(plain, word.start(), word.start()):
            if phrase.orders[0].action != Act.EDIT or phrase.orders[0].objects:
                return phrase.orders
        elif rx(r"tests\b").match(plain.text, word.start()):
            return [Order(WHATEVER, (Target(TESTS),))]
    return []
