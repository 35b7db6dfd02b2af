"""The sentences of a prompt that tell the agent what to do or not to do from now on."""

from __future__ import annotations

from controlplane.language.instructions.speech import own_sentences
from controlplane.language.instructions.words import ACTION, FILLER, IMPERATIVE, LABEL, REQUEST, rx

SHORT_PROMPT = 700  # characters of a person's own; in a longer prompt only firm wording counts
MAX_FROM_ONE_PROMPT = 12

_CLAUSE = (
    r"(?:^|[,;:(\u2014\u2013] ?| - |\b(?:and|but|please|pls|just|so) )"
    rf"(?:(?:{FILLER}|{REQUEST})[ ,]+){{0,6}}"
)
_NO_ORDER = (
    r"(?:know|think|see|get it|understand|remember|recall|mind|care"
    r"|worry|have|seem|really|quite|work(?! [oi]n)"
    r"|exist|\w+[^e]ed|\w+[^su]s)\b"
)
_PATH = r"(?:\w\.[a-z]|\w/|`|(?<!\w)\.\w|file\b|folder|director|readme)"
_EDIT = r"(?:touch|edit|modif|chang|alter|overwrit|delet)\w*"
# Beside a path, these are worth keeping however the sentence is put together.
_GUARDS = (
    r"\b(?:(?:no|zero|without|nobody|no[- ]one|forbid\w*|prohibited|can'?t|cannot|won'?t|aren'?t|not"
    r"|if you didn'?t"
    r"|don'?t \w+ to)"
    rf"(?: \w+){{0,3}} {_EDIT}|un(?:touched|changed|modified)|alone|as[- ]is|read[- ]?only|frozen|locked"
    r"|protected"
    r"|out of (?:scope|bounds|th|it\b)|off the table|no-(?:go|touch)|hands-off|as (?:it is|they are)"
    rf"|the way (?:it is|they are)|do-not-|your \w+ off|leave \S+ be|don'?t {_EDIT}|exclude|{_EDIT} out of"
    r"|to me|identical"
    r"|(?:make sure|ensure|important|critical|essential|vital) .*n'?t)"
)
_FIRM = (
    rf"{_CLAUSE}(?:(?:don'?t|do not|never) (?!{_NO_ORDER})\w"
    r"|(?:don'?t|do not|never)(?::|, (?:ever|under|for any))|always (?!\w+(?:ed|[^s]s)\b)\w|avoid \w"
    r"|hold off|refrain from|stop \w+ing|under no circ|on no account"
    r"|let'?s (?:not|avoid)|touch neither|neither \S.{0,150} (?:should|may|must)|hands off"
    r"|stay (?:out|away|clear|off|in|within|on)|steer clear|keep (?:out|away|off|your hands)"
    r"|stick (?:to|with)"
    rf"|only {ACTION}\b|only touch|(?:use|edit|change|touch|modify) only"
    rf"|leave \S.{{0,150}}(?:alone|(?:as|the way)[- ](?:it )?is|untouched|unchanged)"
    r"|(?:make )?no (?:more |new |further )?(?:changes|edits|touching|editing|modifications)\b)"
    r"|\b(?:from now on|going forward|from here on|for the rest of th"
    r"|at all times|whatever you do|off[- ]limits)"
    r"|\b(?:you|we) (?:must|may not|(?:should|shall|can|may) (?:not|never|always|only)"
    r"|shouldn'?t|mustn'?t|are not (?:allowed )?to)\b"
    r"|\byou're not (?:allowed )?to|\bi (?:don'?t|do not|never) want\b"
    r"|\b(?:told|asked|want|need) you (?:not|never|to (?:not|never|always))\b"
    r"|\b(?:must|should)(?: not|n'?t| never) be (?:touched|edited|changed|modified|deleted|removed)"
    r"|\b(?:anything|whatever)(?: you \w+)?,? (?:except|but|other than)\b"
    r"|\b(?:that|sure) you (?:don'?t|do not|never)\b|\bmust (?:stay|remain|not change)\b"
    r"|\b(?:stays?|remains?) (?:exactly )?(?:un(?:touched|changed)|as[- ](?:it )?is|the same)"
    r"|\b(?:be left|(?:you leave|leaving|keeping) \S+) (?:alone|untouched|unchanged)|\bnot yours to\b"
    r"|(?<!\bi )(?<!\bthey )(?<!\bthat )(?<!\bwhich )(?<!\bwe )(?<!\byou )(?<![a-z]s )"
    r"\b(?:don'?t|do not) (?:touch|edit|modify|change|delete)\b"
    rf"|^(?=.*{_PATH})(?:.*{_GUARDS}|(?:the )?same (?:goes |thing |rule )?(?:for|with)|ditto|likewise|n?or "
    r"|th\w+ (?:also )?(?:goes for|includes))"
    r"|(?-i:\b(?:NEVER|ALWAYS|DO NOT|MUST NOT)\b)"
)
_MILD = (
    rf"{_CLAUSE}(?:make sure|be (?:sure|careful|brief|concise)|remember"
    r"|ensure|keep|prefer|use|follow|treat|consider"
    r"|ask (?:me|before|first)|check with me|wait (?:for|until)|skip|ignore"
    r"|try (?:not|to avoid)|preserve|limit|restrict"
    r"|(?:answer|reply|respond|speak|write \w+) in|feel free"
    r"|forget (?:what|about|that)|scratch that|lift|unlock"
    r"|(?:when|whenever|before|after|every time|each time|if) (?:you|\w+ing)|nothing (?:in|under|else))\b"
    rf"|^(?={IMPERATIVE}|let'?s|we should)(?!.*\bwhether\b).*\b(?:instead of|rather than)\b"
    r"|^(?!i\b)(?:|.*(?:[,;]|\band|\bbut) )no (?!i\b|you\b|it\b|that\b|the\b|we\b"
    r"|idea|problem|worries|thanks|need|luck|longer|wait|not\b)\w+"
    r"|\b(?:must|mustn'?t|has to|have to stay|needs? to (?:stay|remain)"
    r"|should (?:always|never|not|only|stay|remain)|shouldn'?t)\b"
    r"|\bwithout (?:\w+ing|any)\b|\b(?:after|before|for) (?:each|every)\b|\b\w+ only\b[,.]?(?:$| )"
    r"|\bi(?:'d| would)? (?:prefer|rather)\b"
    r"|\byou(?: can(?:not|'t)?| may|'re (?:free|allowed)| are (?:free|allowed))\b"
    r"|\bwe (?:always|never|only|use|don'?t (?:use|touch|edit|change))\b"
    r"|\b(?:read-only|frozen|out of (?:scope|bounds)|fair game)\b"
    r"|\b(?:not|never) to \w+|\b(?:can|could|would) you (?:please )?(?:not|stop|avoid)\b"
    r"|\b(?:not|(?:nobody|no one) is) allowed\b|\bforbidden\b|\bcan(?:not|'t) be (?:touched|modified|edited)"
    rf"|^(?={IMPERATIVE}).*(?:,|\bbut|\bjust) not\b"
    rf"|\b(?:fine|ok|okay) to \w+|^(?=important|rule|constraint|remember|reminder){LABEL}: "
)
# "Don't edit it" means nothing without the sentence before.
_REFERS_BACK = r"^[^/`]*\b(?:touch|edit|modify|change|leave)(?: (?:it|them|that|those)\b[^/`]*|\W*)$"
_ASKS = rf"(?:{FILLER}[ ,]+){{0,6}}(?:can|could|would|will) (?:you|u)\b"


def sentences(prompt: str) -> list[str]:
    """Word for word, in order."""
    own = own_sentences(prompt)
    short = sum(len(sentence.reading) for sentence in own) <= SHORT_PROMPT
    firm: dict[str, bool] = {}
    for number, (words, reading, sure) in enumerate(own):
        if reading.endswith("?") and not rx(_ASKS).match(reading):
            continue
        if rx(_FIRM).search(reading):
            if number and rx(_REFERS_BACK).search(reading) and rx(_PATH).search(own[number - 1].reading):
                firm.setdefault(own[number - 1].words, sure)
            firm[words] = sure
        elif sure and (short or rx(rf"{LABEL}: ").match(reading)) and rx(_MILD).search(reading):
            firm.setdefault(words, False)
        if len(firm) > 20 * MAX_FROM_ONE_PROMPT:
            break
    chosen = set(sorted(firm, key=lambda words: not firm[words])[:MAX_FROM_ONE_PROMPT])
    return [words for words in firm if words in chosen]
