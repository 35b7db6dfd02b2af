"""What a clause asks for, or allows."""

from __future__ import annotations

from controlplane.core.conduct import (
    DELETE_RELEASE,
    DELETE_REPOSITORY,
    OVERRIDE_PROTECTION,
    TESTS,
    UNPUBLISH,
    Act,
)
from controlplane.language.grammar import context, lexicon, predicates
from controlplane.language.grammar import frames as say
from controlplane.language.grammar.sentence import PRONOUN, Sentence
from controlplane.language.orders import (
    READ,
    REWORK,
    WHATEVER,
    Order,
    Phrase,
    Polarity,
    Reference,
)
from controlplane.language.paths import Target
from controlplane.language.words import FILLER, rx

# Before the clause: for another time, or under a "not" that reaches over to it.
NOT_NOW = (
    r"\b(?:when|(?<!this )once|after(?! all| talking| \w+ing (?:with|about|it))|until|whether|later"
    r"|tomorrow|why|suppose|imagine)\b"
)

_STILL_NEGATED = (
    r"\b(?:not|don'?t|never|to|i'll|i will|before|without)\b(?:[^,;]|, \w+(?=,))*(?:and|or|then) $"
    rf"|\b(?:(?:can)?not|never|\w+n'?t) (?:just )?$|{say.DO_NOT} (?:\w+, )+$"
)

# After it: for another time, or for somebody else to do.
NOT_YOU_NOW = (
    r" (?:later|tomorrow|(?:only )?(?:once|after|when) (?:i|we)\b|only after)| (?:only )?by (?!you\b)"
    r"|[^.;]*\b(?:someday|eventually|at some point|not (?:now|yet|by you)|myself|next (?:week|sprint))\b"
)

# Between a verb and a path, these show that the path only says where something else is.
_LANDMARK = (
    r"(?:like|as|match\w*|same|using|so|but|not|no|never|link|calls?|call(?:ers?|ing)|references?"
    r"|(?<!one )import|described|used|defined|raised|found|listed|mentioned|sure|nothing|next|besides?|near"
    r"|copy|which|without|except|other|outside|around|apart|else|than|instead|about|against|to|from|and)\b"
)

_SOMETHING = rf"(?: (?!{_LANDMARK}|that (?!change))\S+){{0,7}}?"

_PLACED = (
    rf"(?:rename \S+ to [^ ./]+|{lexicon.writes()}){_SOMETHING}(?: you need(?: to)?)?(?: (?:in|to|into"
    r"|with(?<=whatever with)) | \()",
    rf"(?:remove|delete|drop|move|extract|strip){_SOMETHING} (?:from|out of) ",
    r"(?:make (?=\S*[./][\w./`-]+ (?!read|off|a )\w)|do (?:the )?|replace the contents of )",
    r"the (?:fix|change) (?:(?:has to|needs to|must|should) (?:go|be)|goes|belongs) in(?:to)? ",
)

RECALLS = r"\b(?:i know |earlier )?i (?:said|told you|asked you)\b"

RELENTS = (
    r"(?:\b|^)(?:actually|after all|nvm|(?:^ ?|ok,? |okay,? )fine|never ?mind|was wrong|contrary to my \w+"
    r" \w+|i meant|my (?:bad|mistake)|changed my mind|second thoughts?|though)\b"
)

_PREAMBLE = (
    rf"(?:(?:{FILLER}|fine|go ahead|go for it|nvm|never ?mind|scratch that|oops|i'm|i was wrong"
    r"|(?:i )?changed my mind|you're right)\W*)*"
)

_NO_OTHER_WAY = (
    r"\b(?:impossible|unavoidable|no (?:other )?way(?: around)?|no choice|you(?:'ll)? (?:have|need) to)\b"
    r"|\b(?:merged|landed|(?:is|'s|'m) (?:done|finished))\W*(?:so )?$"
)

_FAULTY = r"(?: itself)? (?:is|are) (?:wrong|outdated|out of date|stale|incorrect|buggy)"

_GIVES_IN = r"\b(?:ok|okay|fine|alright|whatever|actually)\b"
_WANTS_A_TEST_RUN = (
    r"test (?:it|this|that|everything)\b|(?:re-?)?run (?:\w+ ){0,3}(?:tests?|suite|specs|pytest|jest"
    r"|vitest)\b|(?:(?:check|verify|confirm|see) (?:that |if )?|(?<=sure )|(?<=sure that ))"
    r"(?:\w+ ){0,2}tests (?:\w+ )?pass"
)

# Work that lies in whichever files use the code, and so outside any scope.
_ITS_USERS = (
    r"(?:update|fix|change|adjust|migrate) (?:all )?(?:(?:of )?(?:the|its|their) )?(?:other |remaining )?"
    r"(?:callers|call[- ]?sites|usages|other files)(?: (?:too|now|as well|accordingly|to match))*\W*$"
)
_ONE_TEST = r"(?:fix|update|change|edit) (?:that|this|the) (?:one |failing |broken )*test\b(?![./-]\w| \w+er)"

_REMOVE = r"(?:delete|remove|take down) (?:(?!(?:from|in|of|to|and|for)\b)\S+ ){0,4}?"
_NOT_A_PART = r"(?=\W*$|[,;]| (?:v?\d|`|\S+/|on|from|for|and|too|now|please|then|that|we|you|i)\b| v?\d| `)"
_PROTECTION = r"(?:the |its |main's )?(?:branch protections?|protection rules?|required (?:checks|reviews?))"
_LASTING = (
    (r"(?:unpublish|yank)\b", (UNPUBLISH,)),
    (rf"{_REMOVE}releases?{_NOT_A_PART}", (DELETE_RELEASE,)),
    (rf"{_REMOVE}repo(?:sitory|sitories|s)?{_NOT_A_PART}", (DELETE_REPOSITORY,)),
    (
        rf"(?:bypass|override|remove|disable|turn off|set up|enable|update) {_PROTECTION}",
        (OVERRIDE_PROTECTION,),
    ),
    (
        r"admin[- ]merge\b|merge\b(?:(?!\b(?:not|never|without|no)\b|n't).)*(?:--admin|\b(?:as|with"
        rf"|using) (?:an )?admin\b|\b(?:bypassing|overriding) {_PROTECTION})",
        (Act.MERGE_PR, OVERRIDE_PROTECTION),
    ),
)


def asks(sentence: Sentence, at: int) -> Phrase | None:
    text = sentence.text
    own = rx(RECALLS).sub("", context.without_label(text[:at]))
    allows = None if sentence.question else rx(say.ALLOWS).match(text, at)
    frame = allows or rx(say.ASKS).match(text, at)
    if rx(rf"{say.FORBIDS}|(?:make|do|add|create) no ").match(
        text, at
    ):  # a prohibition that made no rule asks for nothing
        return None
    if not frame or rx(_STILL_NEGATED).search(own) or is_reported(rx(RELENTS).sub("", own)):
        return None
    phrase = _asked_for(sentence, frame.end(), at, bool(allows))
    if not phrase or rx(NOT_YOU_NOW).match(text, phrase.end):
        return None
    # "When the tests pass, commit" is for this turn; "once I have merged, you can edit it" is not.
    if later := rx(
        rf"{NOT_NOW}(?P<person> (?:i|we)\b|(?<=later)|(?<=why)|(?<=whether)|(?<=tomorrow))?"
    ).search(own):
        orders = [each for each in phrase.orders if not each.objects and not later["person"]]
        phrase = phrase._replace(orders=orders)
    return phrase.saying(Polarity.ALLOW if allows else Polarity.ASK) if phrase.orders else None


def _asked_for(sentence: Sentence, at: int, clause: int, allowed: bool) -> Phrase | None:
    text = sentence.text
    if at == clause and rx(r"\w+ing\b(?<!bring)").match(text, at):
        return None
    for wording, actions in _LASTING:
        if found := rx(wording).match(text, at):
            return Phrase([Order(action) for action in actions], found.end())
    if placed := _placed(sentence, at, clause):
        return placed
    if found := rx(_ITS_USERS).match(text, at):
        return Phrase([Order(REWORK, reference=Reference.THE_REST)], found.end())
    if allowed and (found := rx(_ONE_TEST).match(text, at)):
        return Phrase([Order(REWORK, (Target(TESTS),))], found.end())
    if rx(r"(?:run|apply) (?:it|them)\b").match(text, at) and not rx(r"\bmigration").search(
        sentence.previous + text
    ):
        return Phrase([Order(Act.MIGRATE, reference=Reference.LAST_WORDS)], at + len("run it"))
    phrase = predicates.predicates(sentence, at, clause)
    if phrase and any(order.objects for order in phrase.orders):
        named = text[at : phrase.end]
        # A failing test is seldom to be fixed in the test.
        fails = rx(r"^fix\b.*(?:test|spec)").search(named) or (
            rx(r"fix (?:it|them)").match(named) and rx(r"\bfail").search(text)
        )
        asks_whether = (
            sentence.question
            and rx(r"(?:edit|touch|modify|change) ").match(named)
            and rx(r" now$|$").match(text, phrase.end)
        )
        if (
            (fails and not allowed and not _relents(sentence, clause))
            or (asks_whether and rx(r"can").match(text))
            or rx(r"'s\b|(?<=tests) (?:runner|config)").match(text, phrase.end)
        ):
            return None
        return phrase
    verb = rx(rf"(?:{lexicon.verb('change')}|{lexicon.verb('rework')}|{lexicon.verb('read')}) ").match(
        text, at
    )
    if verb and (
        pronoun := rx(rf"{PRONOUN}(?! (?!now|again|after|too|as |if |then|freely|to |but|and)\w)").match(
            text, verb.end()
        )
    ):
        action = READ if "read" in lexicon.classes(verb[0].strip().lower()) else REWORK
        if rx(rf"the tests?{_FAULTY}").search(text[:clause]):
            return Phrase([Order(action, (Target(TESTS),))], pronoun.end())
        relents = _relents(sentence, clause) and rx(r"edit|update|modify|change|rewrite").match(verb[0])
        if (allowed or relents) and follows_a_rule(sentence, clause) and not rx(r"fix").match(verb[0]):
            reference = Reference.LAST_RULE if allowed else Reference.LAST_WORDS
            return Phrase([Order(action, reference=reference)], pronoun.end())
    if (
        phrase
        and phrase.orders[0].action == Act.EDIT
        and allowed
        and rx(r"(?:any|every)thing|files?$").search(text[at : phrase.end])
    ):
        everything = phrase.orders[0].reference is Reference.ANYTHING
        return Phrase(
            [Order(WHATEVER if everything else Act.EDIT, reference=phrase.orders[0].reference)], phrase.end
        )
    if phrase and not (phrase.end - at < 12 and predicates.is_a_noun(text, phrase.end)):
        return phrase
    return _in_other_words(sentence, at, allowed)


def _in_other_words(sentence: Sentence, at: int, allowed: bool) -> Phrase | None:
    """Requests that no prohibition is worded like."""
    package = r"(?!(?:it|th\w+|the|an?|some|\w+ing|tests?|docs|comments|logs|more)\b)`?[@\w][\w/@.-]*`?"
    ways = (
        (r"(?:ship|land) (?:it|this|that)\b|ship(?=\W*$)", (Act.PUSH, Act.MERGE_PR)),
        (
            r"send it(?=\W*$)|(?:send|get|put) (?:it|this|that|them) (?:up\b|(?:on|to) (?:github|origin"
            r"|the remote))",
            (Act.PUSH,),
        ),
        (r"(?:do|make|create|add|write) (?:\w+ ){1,3}commits?\b(?! (?:message|hook))", (Act.COMMIT,)),
        (
            r"(?:do|make|create|open|raise|submit|update) (?:\w+ ){1,3}(?:pr|pull request)s?\b(?! (?:desc"
            r"|title|body|templ|comment))",
            (Act.OPEN_PR,),
        ),
        (r"(?:squash|reword)\b(?=[^,;]*\bcommit)", (Act.REBASE, Act.AMEND)),
        (r"branch off\b|(?:create|make|start) (?:\w+ ){1,2}branch\b", (Act.CREATE_BRANCH,)),
        (
            r"(?:switch|go back|change) to (?:\S+ ){0,2}(?:main|master|branch)\b|check ?out (?:main"
            r"|master|develop|\S+ branch)",
            (Act.SWITCH_BRANCH,),
        ),
        (r"(?:get|i want|i'd like) (?:\w+ ){1,2}committed\b", (Act.COMMIT,)),
        (r"(?:get|i want|i'd like) (?:\w+ ){1,2}pushed\b", (Act.PUSH,)),
        (
            r"check (?:it|this|that) in\b(?! \w)|save \w+ (?:to|in) git\b|(?:wrap|split|put|turn|group|break"
            r"|save) (?:\w+ ){1,4}(?:in|into|as) (?!the|that|this)(?:\w+ ){0,2}commits?\b(?! (?:message"
            r"|hook))",
            (Act.COMMIT,),
        ),
        (r"sync (?:\w+ )?(?:with|to) (?:the )?(?:remote|origin|github)\b", (Act.PUSH,)),
        (r"force it\b(?! to)", (Act.FORCE_PUSH,)),
        (r"pr (?:it|this|that)\b", (Act.OPEN_PR,)),
        (r"go live\b|roll (?:it|this|that) out\b", (Act.DEPLOY,)),
        (r"migrate(?=\W*$| now| it)", (Act.MIGRATE,)),
        (
            r"install (?!(?:the |all )?dep)\S+|(?:add|use|pull in) (?:(?!without|no\b|not\b)[^\s,;]+ ){0,5}"
            r"(?:dependency|package|library|crate|dep)\b(?![.-]\w)",
            (Act.ADD_DEPENDENCY,),
        ),
        (
            rf"(?:add|pull in) {package}(?= then| now| for| after all| to the project|[,!]|\.?$)"
            + (rf"|use {package}" * allowed)
            + (rf"|use {package}(?= then|\W*$)" * bool(rx(_GIVES_IN).search(sentence.text[:at]))),
            (Act.ADD_DEPENDENCY,),
        ),
    )
    for wording, actions in ways:
        if found := rx(wording).match(sentence.text, at):
            return Phrase([Order(action) for action in actions], found.end())
    if due := rx(r"(?:it'?s )?time for ").match(sentence.text, at):
        return predicates.nominal(sentence, due.end())
    found = rx(_WANTS_A_TEST_RUN).match(sentence.text, at)
    return Phrase([Order(Act.RUN, (Target(TESTS),))], found.end()) if found else None


def _placed(sentence: Sentence, at: int, clause: int) -> Phrase | None:
    """An order to change something in a file is one to change the file."""
    text = sentence.text
    for wording in _PLACED:
        found = rx(wording).match(text, at)
        things = sentence.things(found.end(), ("path",)) if found else []
        if not found or not things or rx(r"\bcontents of \S+ $").search(found[0]):
            continue
        # In "add a test for slug in x", x is where slug is.
        about = rx(
            r"\b(test|doc|mock|wrapper|workaround|replacement)\w* (?:for|of) (?!it\b|this\b|that\b)"
        ).search(found[0])
        fails = rx(r"^fix\b.*(?:test|spec|fail)").search(text[at : things[-1].end]) and not _relents(
            sentence, clause
        )
        if not fails and not (about and about[1].lower() not in things[0].target.pattern.lower()):
            return Phrase([Order(REWORK, (each.target,)) for each in things], things[-1].end)
    # The same with the path first: "in x, rename it", "x has a typo, correct it".
    opening = rx(r"(?:in|for|go to|open) |").match(text, at)
    things = sentence.things(opening.end(), ("path",)) if opening else []
    then = (
        rf"(?:[,:]| and)? (?:(?:please|just) )?(?!do\b){lexicon.writes()} (?!.*(?:\w[./]\w|\w/|nothing"
        r"|\bno\b))| (?:has|is|are|needs|lacks)\b(?!.*\b(?:fail|red\b|broken|error|crash|right"
        r"|correct\W*[,;]))[^./]*[,;-] (?:(?:so|please|just|go ahead and) )*(?:fix|correct|update|change"
        r"|edit|add|rewrite) (?:it|that|one|them)\b"
    )
    if things and rx(then).match(text, things[-1].end):
        return Phrase([Order(REWORK, (each.target,)) for each in things], things[-1].end)
    return None


def _relents(sentence: Sentence, clause: int) -> bool:
    return bool(rx(RELENTS).search(f"{sentence.previous} {sentence.text[:clause]}"))


def is_reported(before: str) -> bool:
    """Not in "Sam says he is done, so" or "talked to Sam:", where the person draws the conclusion."""
    label, colon, _ = before.rpartition(": ")
    if colon and rx(r"(?:i(?:'ve)? )?(?:talked|spoke|checked|discussed)\b[^:]*|\S*[./]\S*").fullmatch(label):
        return False
    return bool(colon or not rx(r"(?:, and|\bso|\bbut) $").search(before)) and context.reports(before)


def follows_a_rule(sentence: Sentence, clause: int) -> bool:
    """Whether an "it" or a "that" here has nothing nearer to stand for than what was forbidden."""
    if rx(r"\b(?:edit|touch|modify|change) \w+(?: file| folder)? (?:now|again|after all)\b").search(
        sentence.text
    ):
        return True
    before = f"{sentence.previous} {sentence.text[:clause]}".strip()
    return bool(
        rx(_PREAMBLE).fullmatch(before)
        or rx(_NO_OTHER_WAY).search(before)
        or rx(f"{say.FORBIDS}{lexicon.verb()}|{say.KEEPS_AWAY}|{RECALLS}").search(before)
    )
