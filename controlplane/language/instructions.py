"""The sentences of a prompt that are worth keeping, because they bind from now on, or may."""

from __future__ import annotations

from typing import NamedTuple

from controlplane.language.speech import own_sentences
from controlplane.language.words import ACTION, FILLER, LABEL, REQUEST, rx

SHORT_PROMPT = 700  # characters of a person's own; in a longer prompt only firm wording counts
MAX_FROM_ONE_PROMPT, MAX_REMARKS = 12, 3

_CLAUSE = (
    r"(?:^|^/[\w:-]+ |[,;:(\u2014\u2013] ?| - |\b(?:and|but|please|pls|just|so) )"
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
    r"|(?<!sense )out of (?:scope|bounds|th|it\b)|off the table|no-(?:go|touch)|hands-off"
    r"|as (?:it is|they are)"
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
# What lasts, though it is no command: a habit, a wish put as a question, a dislike, a name or a fact.
_LASTING = (
    r"\b(?:(?:should|must|needs? to|has to|have to|to|we|let'?s|please|and|but) (?:always|never)"
    r"|should only (?:be|ever|\w+ (?:when|if))"
    r"|(?:every|each) time (?:you|we)|whenever (?:you|we)|in (?:the )?future|next time|by default,"
    r"|as a rule|as you go"
    r"|(?:after|before|for|with|keep) (?:each|every) (?:commit|push|change|step|task|pr|phase|edit)"
    r"|everywhere|throughout|consistently|only (?:when|if) i)\b"
    r"|\b(?:can|could|shall|should) (?:we|you) (?:please |try to |just )?"
    r"(?:not(?! (?:just |also )?(?:get|use|do|see|have)\b)|avoid|stop|stick|always|never"
    r"|keep(?! going| working| on\b)|hold off)\b|\b(?:possible|able|ok|okay|mind) (?:to not|not to"
    r"|not \w+ing|to avoid|to keep)\b"
    r"|\bi (?:really )?(?:(?:don'?t|do not) (?:really )?like|dislike|hate|can'?t stand|(?:am|'m) not "
    r"(?:a fan of|keen on)) (?!(?:it|that|this)\W*$)"
    r"|\bi(?:'d| would)? (?:much |really )?(?:prefer|rather) (?!(?:it|that|this|the \w+(?: one| option)?"
    r"|option \w+|\w)\W*$)"
    r"|\b(?:no need|(?:we|you) (?:don'?t|do not) (?:need|have|want)|(?:makes? )?no (?:sense|point)) (?:to"
    r"|in) (?!worry)\w"
    r"|(?<!can )(?<!could )\b(?:we|our team) (?:always|never|only|use|prefer|call|don'?t (?:use|touch|edit"
    r"|change|do|support|care))\b"
    r"|\b(?:call|refer to) (?:it|them|this|these|those) (?:an?|as|the)\b"
    r"|^[\w -]{2,30} ={1,2} [a-z]+ [a-z]+ \w"
    r"|\b(?:my|our) (?:\w+ ){0,2}(?:handle|username|user name|login|name|e-?mail|account|org|convention"
    r"|policy|style|timezone) is\b"
    rf"|{_CLAUSE}(?:keep (?!going|working|on\b|it up|in mind|\w+ing\b)\w|prefer |be (?:brief|concise)"
    r"|ask (?:me )?(?:before|first)|check with me"
    r"|wait for (?:me|my)|(?:answer|reply|respond|speak) in|remember\b|leave the (?:others?|rest))"
    r"|\b(?:only|just) (?:\S+ ){1,7}for now\b|\bout of scope\b"
)
# Words that may bind, or may have been for one moment.
_DOUBTFUL = (
    rf"^(?=.*{_PATH}).*(?:\b(?:no|not|nothing|except|apart from)|n't)\b|"
    rf"{_CLAUSE}(?:make sure|be (?:sure|careful)|ensure|use|follow|treat|skip|ignore|try (?:not|to avoid)"
    r"|preserve|limit"
    r"|restrict|leave|feel free|wait|call|name|no (?!i\b|you\b|it\b|that\b|the\b|we\b|idea|problem|worries"
    r"|thanks|luck|wait)\w"
    r"|(?:when|before|after|if) (?:you|we|\w+ing))\b"
    r"|\b(?:instead of|rather than|must|ha(?:s|ve) to|should\w*|supposed to|ought|without \w+ing|only"
    r"|for now|on purpose"
    r"|intentional\w*|deliberate\w*|always|never|allowed|forbidden|fair game|note (?:this|that)|fyi|btw"
    r"|too (?:many|much|long|verbose)"
    r"|(?:i|we)(?:'d| would)? (?:like|want|prefer|need)|(?:we|you) (?:don'?t|do not|can'?t)"
    r"|i don'?t (?:think we|care|need)"
    r"|i'm (?:fine|ok|okay|happy)|(?:my|our) \w+(?: \w+)? (?:is|are|lives?|runs?)|we(?:'re| are) "
    r"(?:using|on|moving)"
    r"|i'll (?:do|handle|take)|means|let'?s (?:not|stick|go with|use|call))\b"
)
# A firm word about one moment.
_FOR_ONCE = (
    rf"^(?:{FILLER}\W+)*(?:(?:don'?t|do not) (?:forget|bother|do (?:that|it|this)\W*$)|never ?mind"
    r"|let'?s not worry)"
)
# "Don't edit it" means nothing without the sentence before.
_REFERS_BACK = r"^[^/`]*\b(?:touch|edit|modify|change|leave)(?: (?:it|them|that|those)\b[^/`]*|\W*)$"
_ASKS = (
    rf"(?:^|[,(] ?)(?:{FILLER}[ ,]+){{0,6}}(?:(?:can|could|would|will) (?:you|u|we)|is it (?:possible|ok)"
    r"|are we able|mind)\b"
)


class Kept(NamedTuple):
    """Word for word, in order."""

    instructions: list[str]  # they still bind in later turns
    remarks: list[str]  # they may


def kept(prompt: str) -> Kept:
    own = own_sentences(prompt)
    short = sum(len(sentence.reading) for sentence in own) <= SHORT_PROMPT
    firm: dict[str, bool] = {}
    remarks: dict[str, None] = {}
    for number, (words, reading, sure) in enumerate(own):
        asks_about = reading.endswith("?") and not rx(_ASKS).search(reading)
        if not asks_about and rx(_FIRM).search(reading) and not rx(_FOR_ONCE).match(reading):
            if number and rx(_REFERS_BACK).search(reading) and rx(_PATH).search(own[number - 1].reading):
                firm.setdefault(own[number - 1].words, sure)
            firm[words] = sure
        elif asks_about or not (short or (sure and rx(rf"{LABEL}: ").match(reading))):
            continue
        elif rx(_LASTING).search(reading) and not rx(_FOR_ONCE).match(reading):
            firm.setdefault(words, False)
        elif sure and len(reading.split()) > 2 and rx(_DOUBTFUL).search(reading):
            remarks[words] = None
        if len(firm) > 20 * MAX_FROM_ONE_PROMPT:
            break
    chosen = set(sorted(firm, key=lambda words: not firm[words])[:MAX_FROM_ONE_PROMPT])
    return Kept(
        [words for words in firm if words in chosen],
        [each for each in remarks if each not in chosen][:MAX_REMARKS],
    )
