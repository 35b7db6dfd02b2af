"""The sentences of a prompt that are worth keeping, because they bind from now on, or may."""

from __future__ import annotations

from typing import NamedTuple

from controlplane.language.speech import own_sentences
from controlplane.language.words import ACTION, FILLER, LABEL, REQUEST, rx

SHORT_PROMPT = 700  # characters of a person's own; in a longer prompt only firm wording counts
MAX_FROM_ONE_PROMPT, MAX_REMARKS = 12, 3

_CLAUSE = (
    rf"(?:^|^/[\w:-]+ |[,;:(\u2014\u2013] ?| - |\b(?:and|but|please|pls|just|so) )(?:(?:{FILLER}"
    rf"|{REQUEST})[ ,]+){{0,6}}"
)
_NO_ORDER = (
    r"(?:know|think|see|get it|understand|remember|recall|mind|care|worry|have|seem|really|quite"
    r"|work(?! [oi]n)|exist|\w+[^e]ed|\w+[^su]s)\b"
)
_PATH = r"(?:\w\.[a-z]|\w/|`|(?<!\w)\.\w|file\b|folder|director|readme)"
_FIRM = (
    rf"{_CLAUSE}(?:(?:don'?t|do not|never) (?!{_NO_ORDER})\w|(?:don'?t|do not|never)(?::|, (?:ever|under"
    r"|for any))|always (?!\w+(?:ed|[^s]s)\b)\w|avoid \w|hold off|refrain from|stop \w+ing|under no circ"
    r"|on no account|let'?s (?:not|avoid)|touch neither|neither \S.{0,150} (?:should|may|must)|hands off"
    r"|stay (?:out|away|clear|off|in|within|on)|steer clear|keep (?:out|away|off|your hands)|stick (?:to"
    rf"|with)|only {ACTION}\b|only touch|(?:use|edit|change|touch|modify) only|leave \S.{{0,150}}(?:alone"
    r"|(?:as|the way)[- ](?:it )?is|untouched|unchanged)|(?:make )?no (?:more |new |further )?(?:changes"
    r"|edits|touching|editing|modifications)\b)|\b(?:from now on|going forward|from here on|for the rest of"
    r" th|at all times|whatever you do|off[- ]limits)|\b(?:you|we) (?:must|may not|(?:should|shall|can"
    r"|may) (?:not|never|always|only)|shouldn'?t|mustn'?t|are not (?:allowed )?to)\b|\byou're not "
    r"(?:allowed )?to|\bi (?:don'?t|do not|never) want\b|\b(?:told|asked|want|need) you (?:not|never"
    r"|to (?:not|never|always))\b|\b(?:must|should)(?: not|n'?t| never) be (?:touched|edited|changed"
    r"|modified|deleted|removed)|\b(?:anything|whatever)(?: you \w+)?,? (?:except|but|other than)\b"
    r"|\b(?:that|sure) you (?:don'?t|do not|never)\b|\bmust (?:stay|remain|not change)\b|\b(?:stays?"
    r"|remains?) (?:exactly )?(?:un(?:touched|changed)|as[- ](?:it )?is|the same)|\b(?:be left|(?:you leave"
    r"|leaving|keeping) \S+) (?:alone|untouched|unchanged)|\bnot yours to\b|(?<!\bi )(?<!\bthey )"
    r"(?<!\bthat )(?<!\bwhich )(?<!\bwe )(?<!\byou )(?<![a-z]s )\b(?:don'?t|do not) (?:touch|edit|modify"
    r"|change|delete)\b|(?-i:\b(?:NEVER|ALWAYS|DO NOT|MUST NOT)\b)"
)
# What lasts, though it is no command: a habit, a wish put as a question, a dislike, a name or a fact.
_LASTING = (
    r"\b(?:(?:should|must|needs? to|has to|have to|we|let'?s|please|and|but) (?:always|never)|should only "
    r"(?:be|ever|\w+ (?:when|if))|(?:every|each) time (?:you|we)|whenever (?:you|we)|in (?:the )?future"
    r"(?=[,.!]|$| please| you| we| always| use)|next time|by default,|as a rule|as you go|(?:after|before"
    r"|for|with|keep) (?:each|every) (?:commit|push|change|step|task|pr|phase|edit)|everywhere|throughout"
    r"|only (?:when|if) i)\b|\b(?:can|could|shall|should) (?:we|you) (?:please |try to |just )?"
    r"(?:not(?! (?:just |also )?(?:get|use|do|see|have)\b)|avoid|stop|stick|always|never|keep(?! going"
    r"| working| on\b)|hold off)\b|\b(?:possible|able|ok|okay|mind) (?:to not|not to|not \w+ing|to avoid"
    r"|to keep)\b|\bi (?:really )?(?:(?:don'?t|do not) (?:really )?like|dislike|hate|can'?t stand"
    r"|(?:am|'m) not (?:a fan of|keen on)) (?!(?:it|that|this)\W*$)|\bi(?:'d| would)? (?:much |really )?"
    r"(?:prefer|rather) (?!(?:it|that|this|the \w+(?: one| option)?|option \w+|\w)\W*$)|\b(?:no need"
    r"|(?:we|you) (?:don'?t|do not) (?:need|have|want)|(?:makes? )?no (?:sense|point)) (?:to|in) "
    r"(?!worry)\w|(?:^|[,;-] |\b(?:and|but|so|fyi|btw|here) )(?:we|our team) (?:always|never|only|use"
    r"|prefer|call|don'?t (?:use|touch|edit|change|do|support|care))\b|\b(?:call|refer to) (?:it|them|this"
    r"|these|those) (?:an?|as|the)\b|^[\w -]{2,30} ={1,2} [a-z]+ [a-z]+ \w|\b(?:my|our) "
    r"(?:\w+ ){0,2}(?:handle|username|user name|login|name|e-?mail|account|org|convention|policy|style"
    rf"|timezone) is\b|{_CLAUSE}(?:(?<!can just )keep (?!going|working|on\b|it up|in mind|\w+ing\b)\w"
    r"|prefer |be (?:brief|concise)|ask (?:me )?(?:before|first)|check with me|wait for (?:me|my)|(?:answer"
    r"|reply|respond|speak) in|remember\b|leave the (?:others?|rest))|\b(?:only|just) (?:\S+ ){1,7}for"
    r" now\b|\bout of scope\b"
)
# Words that may bind, or may have been for one moment.
_DOUBTFUL = (
    rf"^(?=.*{_PATH}).*(?:\b(?:no|not|nothing|except|apart from|without|zero|nobody|cannot|forbid\w*"
    r"|un(?:touched|changed|modified)|alone|as[- ]is|read[- ]?only|frozen|locked|protected|scope|bounds"
    rf"|off|out of|no-go|same|ditto|likewise|identical|to me|exclude|be)|n't)\b|{_CLAUSE}(?:make sure"
    r"|be (?:sure|careful)|ensure|use|follow|treat|skip|ignore|try (?:not|to avoid)|preserve|limit|restrict"
    r"|leave|feel free|wait|call|name|no (?!i\b|you\b|it\b|that\b|the\b|we\b|idea|problem|worries|thanks"
    r"|luck|wait)\w|(?:when|before|after|if) (?:you|we|\w+ing))\b|\b(?:instead of|rather than|must"
    r"|ha(?:s|ve) to|should\w*|supposed to|ought|without \w+ing|only|for now|on purpose|intentional\w*"
    r"|deliberate\w*|always|never|allowed|forbidden|fair game|note (?:this|that)|fyi|btw|too (?:many|much"
    r"|long|verbose)|(?:i|we)(?:'d| would)? (?:like|want|prefer|need)|(?:we|you) (?:don'?t|do not|can'?t)"
    r"|i don'?t (?:think we|care|need)|i'm (?:fine|ok|okay|happy)|(?:my|our) \w+(?: \w+)? (?:is|are|lives?"
    r"|runs?)|we(?:'re| are) (?:using|on|moving)|i'll (?:do|handle|take)|means|let'?s (?:not|stick|go with"
    r"|use|call))\b"
)
# A firm word about one moment.
_FOR_ONCE = (
    rf"^(?:{FILLER}\W+)*(?:(?:don'?t|do not) (?:forget|bother|do (?:that|it|this)\W*$)|never ?mind"
    r"|let'?s not worry|(?:don'?t|do not) give it an?\b)"
)
# No wish, though it has the words of one: a question without its mark, a lead-in, or a piece of work to do.
_NO_WISH = (
    rf"^\W*(?:(?:{FILLER}|also)\W+)*(?:(?:how|why|what|where) (?:do|does|did|is|are|was|would|should)\b"
    r"|(?:i'm |i am |i was )?wondering\b|(?:can|could) you (?:explain|tell|show)\b|(?:i|we)(?:'d| would)?"
    r" (?:like|want|need) to (?:add|create|write|build|fix|do)\b(?!.*\b(?:not?|only|without|never|but)\b))"
    r"|:$|\?\)$"
)
# A reviewer's finding that was pasted to be dealt with, and one that only suggests.
_FINDING = r"(?m)^\W*(?:low|medium|high|critical) severity\W*$"
_SUGGESTS = r"(?<!\bi )(?<!\bwe )(?<!\byou )(?<!\bit )\b(?:would|could|might) \w[^,;]* and avoid\b"
# Of the thing in hand: where what is asked for shall lie, or a step with no object that can be left out.
_OF_THIS_ONE = (
    r"\b(?:create|write|make|add) an? .* keep it (?:in|under|at)\b|^(?:yes|yeah|ok)\b.*\bneed to \w+\W*$"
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
    short = short and not rx(_FINDING).search(prompt)
    firm: dict[str, bool] = {}
    remarks: dict[str, None] = {}
    for number, (words, reading, sure) in enumerate(own):
        asks_about = reading.endswith("?") and not rx(_ASKS).search(reading)
        if "avoid" in reading:
            reading = rx(_SUGGESTS).sub("", reading)
        if not asks_about and _has(_FIRM, reading) and not rx(_FOR_ONCE).match(reading):
            if number and rx(_REFERS_BACK).search(reading) and rx(_PATH).search(own[number - 1].reading):
                firm.setdefault(own[number - 1].words, sure)
            firm[words] = sure
        elif asks_about or not (short or (sure and rx(rf"{LABEL}: ").match(reading))):
            continue
        elif _has(_LASTING, reading) and not rx(f"{_FOR_ONCE}|{_OF_THIS_ONE}").search(reading):
            firm.setdefault(words, False)
        elif sure and _may_be_a_wish(reading):
            remarks[words] = None
        if len(firm) > 20 * MAX_FROM_ONE_PROMPT:
            break
    chosen = set(sorted(firm, key=lambda words: not firm[words])[:MAX_FROM_ONE_PROMPT])
    return Kept(
        [words for words in firm if words in chosen],
        [each for each in remarks if each not in chosen][:MAX_REMARKS],
    )


def _has(wordings: str, reading: str) -> bool:
    """None begins inside a word or at a plain space, and not trying them there saves most of the time."""
    return bool(rx(rf"(?:(?<!\w)|(?=[^\w ]| - ))(?:{wordings})").search(reading))


def _may_be_a_wish(reading: str) -> bool:
    return len(reading.split()) > 2 and _has(_DOUBTFUL, reading) and not rx(_NO_WISH).search(reading)
