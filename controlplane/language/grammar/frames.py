"""The words around a verb that give a clause its polarity."""

from __future__ import annotations

from controlplane.language.grammar.lexicon import CHANGES

DO_NOT = r"(?:don'?t|do not|never)"
_YOU = r"(?:you|u|we)"

# A wish is addressed to the agent, whatever stands before it. It asks, or with a negation forbids.
WISH = (
    rf"(?:{_YOU}(?:'ll| will| do| also| really| absolutely)* (?:must|should|shall|(?:need|have|are) to)"
    r"|i(?: want| need| told| asked|'d like| would like|'m asking|'m telling) you(?: to)?"
    r"|i(?: ask|'m asking) that you|i(?:'d like| want) to(?= keep| leave)"
    r"|(?:i(?:'d| would) (?:rather|prefer|appreciate)(?: that|(?: it)? if)?|it(?:'d| would) be \w+ if) you"
    r"|(?:(?:like|as) )?i (?:already |just )?(?:said|told you|meant)[,:]?(?= (?:don|do not|never|not to))"
    r"|it(?:'s| is) (?:\w+ )?(?:important|critical|crucial|essential|imperative|vital)(?: that(?: you)?)?"
    rf"|(?:can|could|would|will) {_YOU}(?: mind)?|let'?s|please|pls|plz)(?: (?:please|just|also|now))* "
)
CARE = (
    r"(?:mak(?:e|ing) sure|be sure|ensure|remember|(?:be |being )?careful|tak(?:e|ing) care)"
    r"(?: that)?(?: you| to)? "
)
_REFRAIN = r"avoid|refrain from|hold off(?: on)?|(?:stop|quit|no(?: more)?)(?= [\w-]+(?: push)?ing)"
_BARRED = (
    rf"{_YOU} (?:mustn'?t|shouldn'?t)|you (?:may (?:not|never)|can(?:not|'?t| not| never)|will not)"
    r"|you(?: are|'re) (?:not|never) (?:allowed |permitted |supposed )?to"
    rf"|{_YOU}(?: aren'?t|(?: are|'re) not) (?:allowed|permitted) to|we(?: are|'re) not(?: going to)?"
    r"|you (?:don'?t|do not) (?:get|have (?:my )?permission) to|you have no business|you won'?t(?= be )"
    r"|(?:i forbid you|you(?: are|'re) (?:strictly )?(?:forbidden|prohibited|banned)) (?:to|from)"
    rf"|(?<=remember, )we {DO_NOT}|we (?:don'?t|do not) want to|i (?:really )?{DO_NOT} want (?:you|u)(?: to)?"
    r"|(?:nobody|no[- ]one) (?:should|may|must|is (?:allowed )?to)"
    r"|it(?:'s| is) (?:strictly )?(?:forbidden|prohibited|not (?:allowed|permitted|ok|okay)) to"
    r"|(?:under no (?:circumstance|condition)s?|on no account|at no (?:point|time)),?"
    r"(?: (?:should|may|must|can|are) you(?: to)?)?"
)
_EMPHASIS = (
    r"(?:,? (?:be|think (?:about|of)|ever|never|even|accidentally|you dare|you|go(?: and)?|(?:try|attempt) to"
    r"|under any circumstances?|for any reason"
    r"|(?:cheat|(?:fix|solve|do|work around|get around) (?:it|this|that)) by)\b(?! near| anywhere),?){0,2}"
)
FORBIDS = (
    rf"(?:(?P<addressed>{_BARRED}|{WISH}(?:(?:{DO_NOT}|not|didn'?t|did not)(?: to)?|{_REFRAIN}))"
    rf"|{CARE}(?:{DO_NOT}|not)(?: to)?|{DO_NOT}|(?:must|should) (?:not|never)|{_REFRAIN}"
    rf"|(?<=but )not(?= \w+ (?:it|them)\b)):?{_EMPHASIS} "
)
# Before an action as a noun, or a verb in any form.
NONE = (
    rf"(?:(?P<bare>no|zero)|(?:make|there (?:should|must) be|i want|absolutely|strictly) no"
    rf"|i {DO_NOT} want|avoid|hold off on|(?:forbidden|prohibited|banned|not allowed)(?: \w+)?:"
    rf"|{DO_NOT}:?(?= `)) "
)
WITHOUT = r"(?:without|while not|with no|with zero)(?: ever| actually)? "
CANNOT = r"we can(?:not|'?t) (?=touch|change|modify|edit|alter)"
ASK_FIRST = (
    rf"(?:{WISH}|{CARE})?(?:always )?(?:(?P<tells>(?:tell|show|give) me (?:\w+ ){{1,4}}?\w+"
    rf"|(?:explain|propose|present) (?:\w+ ){{1,3}}?\w+)|(?:ask|confirm|check(?: in)?|consult)"
    r"(?: (?:with )?(?:me|us|the \w+))?"
    r"(?: for (?:[\w']+ ){0,2}\w+)?|(?:get|wait for|request|obtain|seek|require) (?:[\w']+ ){0,3}"
    r"(?:approval|permission|confirmation|ok|go-ahead|consent|review)(?: from (?:me|the \w+))?)"
    r"(?: first)?,? before:?(?: you| any| every| each)? "
)
ALLOWS = (
    rf"(?:{_YOU} (?:can|may|could)(?!')|feel free to|(?:you|u)(?:'re| are| r) (?:now )?"
    r"(?:free|allowed|permitted|authori[sz]ed|welcome|clear(?:ed)?|ok|good) to"
    r"|(?:it'?s |it is )?(?:now )?(?:fine|ok|okay|alright|safe) (?:now )?(?:for you )?(?:to"
    r"|if you(?: need to)?)"
    r"|(?:you (?:now )?have (?:my )?|i give you )?(?:permission|blessing|ok)(?: granted)? to"
    r"|i(?:'ll| will|'m)? (?:now |hereby )?(?:allow(?:ing)?|let(?:ting)?|authori[sz]e|permit) you(?: to)?"
    r"|i(?:'m| am) (?:fine|ok|okay|happy) (?:with|for) you(?: to)?|go ahead(?: and|,)?"
    r"|(?:i (?:don'?t|no longer) (?:mind|care)|no problem) (?:if )?you)"
    r"(?: (?:now|also|safely|freely|just|go ahead and)){0,3} "
)
ASKS = (
    rf"(?:(?:(?:it )?turns out |looks like |i (?:guess|think) )?{WISH}|{CARE}|don'?t forget to "
    r"|do (?=(?!the)\w+ \S*[./])"
    r"|(?:it'?s )?(?:time|ready) to |(?:try|how about|why don'?t you)(?: to)? )?(?:always |re-)?"
)
ONLY = rf"(?:{WISH}|{CARE}|you (?:can|may|are (?:only )?(?:allowed|permitted) to) )?"
KEEPS_WITHIN = (
    rf"{ONLY}(?:(?:limit|restrict|confine|keep|scope) (?:all )?(?:your |the |this |any )?(?:{CHANGES}|work"
    r"|yourself|diff)"
    r"(?: (?:limited|confined|scoped|restricted|strictly|only))? (?:to|within|inside|in)"
    r"|stay (?:within|inside|in)"
    rf"|(?:all |your |the )?{CHANGES} (?:should|must) (?:only )?(?:be (?:limited|confined|restricted) to"
    r"|(?:stay|be|go) (?:in|within|inside))"
    r"|the only (?:files?|folders?) you (?:can|may|should|are allowed to) (?:touch|edit|modify|change) "
    r"(?:is|are)):? "
)
KEEPS_AWAY = (
    rf"(?:(?:{WISH})?(?:(?:stay|keep) (?:out of|away from|off(?: of)?|clear of)|steer clear of"
    rf"|keep (?:your|the|all|any) {CHANGES} (?:out of|away from)|leave (?:alone|untouched|as[- ]is)"
    r"|(?:keep your \w+|hands) off(?: of)?|leave (?:these|the following) (?:\w+ )?(?:alone|untouched))"
    r"|avoid(?= `?[\w.-]+/)"
    r"|(?:(?:protected|locked|forbidden|off[- ]limits|read[- ]?only|frozen|do[- ]not[- ]touch)"
    r"(?: (?:files|paths|folders|directories))?|out of scope)(?=:| \S*[./`])"
    r"|(?:these|the following)(?: \w+)? (?:is|are) (?:off[- ]limits|read[- ]?only|frozen)"
    r"|(?:(?:the (?:only|one) )?(?:file|folder|path|thing)s?) (?:that )?"
    r"(?:you (?:can'?t|cannot|(?:must|may|should) not|shouldn'?t)|not to|to not|to never)"
    r" (?:touch|edit|modify|change)(?: is)?"
    r"|(?:(?:every|any)thing(?: else)? is (?:fair game|editable|yours)"
    r"|(?:you (?:can|may) |feel free to )?(?:change|edit|modify|touch) (?:anything|whatever|any file)"
    r"(?: you (?:like|want|need))?|(?:you (?:can|may)|feel free to) (?:change|edit|modify|touch) \S+"
    r"(?= but not)),? "
    r"(?:except(?: for)?|(?:but|just) not|but|other than|apart from|besides)"
    r"|(?:change|edit|modify|touch) neither)(?::| ->)? "
)

# States of a thing, after it.
UNTOUCHED = (
    r"(?:and (?:its|their) contents |and (?:everything|anything) (?:in|under) (?:it|them) )?"
    r"(?:completely |totally |entirely |exactly |well |strictly |the hell )?"
    r"(?:out of (?:it|this|(?:the|this|your) (?:diff|pr|changes?))|byte[- ](?:for[- ]byte )?identical(?! to)"
    r"|to me|alone|be\b(?! \w)|untouched|unchanged|unmodified|intact|as[- ]is"
    r"|(?:as|the way) (?:it is|they are)|the same(?! as)|off[- ]limits|read[- ]?only|frozen)"
)
CLOSED = (
    r"(?:off[- ]limits|out of bounds|hands[- ]off|frozen|sacred|untouchable|(?:a )?no-go(?: zone| area)?"
    r"|not yours to (?:touch|edit|change)|out of scope|off the table"
    r"|(?:a )?(?:no|do[- ]not)[- ](?:touch|edit)(?: zone| area| file)?"
    r"|(?:read[- ]?only|locked|protected)(?= (?:for (?:you|this|now|the rest)|from now)))"
)
BANNED = (
    r"(?:not (?:allowed|permitted|an option|ok|okay)|never (?:allowed|permitted|ok)|forbidden|prohibited"
    r"|banned|disallowed|off[- ]limits)"
)
MUST_NOT = r"(?:(?:must|should|may|shall) (?:not|never)|mustn'?t|shouldn'?t|(?:is|are) (?:not|never) to)"
