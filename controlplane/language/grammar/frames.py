"""The words around a verb that give a clause its polarity."""

from __future__ import annotations

from controlplane.language.grammar.lexicon import CHANGES

DO_NOT = r"(?:don'?t|do not|never)"
_YOU = r"(?:you|u|we)"

# A wish is addressed to the agent, whatever stands before it. It asks, or with a negation forbids.
WISH = (
    rf"(?:{_YOU}(?:'ll| will| do| also| really| absolutely)* (?:should only need to|must|should|shall"
    r"|(?:need|have|are) to)|i(?: want| need| told| asked|'d like| would like|'m asking|'m telling) you"
    r"(?: to)?|i(?: ask|'m asking) that you|i(?:'d like| want) to(?= keep| leave)|(?:i(?:'d| would) "
    r"(?:rather|prefer|appreciate)(?: that|(?: it)? if)?|it(?:'d| would) be \w+ if) you|(?:(?:like|as) )?i"
    r" (?:already |just )?(?:said|told you|meant)[,:]?(?= (?:don|do not|never|not to))|it(?:'s| is) "
    r"(?:\w+ )?(?:important|critical|crucial|essential|imperative|vital)(?: that(?: you)?)?|(?:can|could"
    rf"|would|will) {_YOU}(?: mind)?|let'?s|please|pls|plz)(?: (?:please|just|also|now))* "
)
CARE = (
    r"(?:mak(?:e|ing) sure|be sure|ensure|remember|(?:be |being )?careful|tak(?:e|ing) care)(?: that)?"
    r"(?: you| to)? "
)
_REFRAIN = (
    r"avoid|refrain from|hold off(?: on)?|wait (?:to|with|before)(?=.* (?:until|till) )|(?:stop|quit|no"
    r"(?: more)?)(?= [\w-]+(?: push)?ing)"
)
_BARRED = (
    rf"{_YOU} (?:mustn'?t|shouldn'?t)|you (?:may (?:not|never)|can(?:not|'?t| not| never)|will not)"
    rf"|you(?: are|'re) (?:not|never) (?:allowed |permitted |supposed )?to|{_YOU}(?: aren'?t|(?: are"
    r"|'re) not) (?:allowed|permitted) to|we(?: are|'re) not(?: going to)?|you (?:don'?t|do not) (?:get"
    r"|have (?:my )?permission) to|you have no business|you won'?t(?= be )|(?:i forbid you|you(?: are"
    rf"|'re) (?:strictly )?(?:forbidden|prohibited|banned)) (?:to|from)|(?<=remember, )we {DO_NOT}"
    rf"|we {DO_NOT}(?= [^,;.?]*\b(?:here|in this repo\w*)(?:[,;] (?:use|always|open|make)|\.?$))"
    rf"|we (?:don'?t|do not) want to|i (?:really )?{DO_NOT} want (?:you|u)(?: to)?|(?:nobody|no[- ]one) "
    r"(?:should|may|must|is (?:allowed )?to)|it(?:'s| is) (?:strictly )?(?:forbidden|prohibited"
    r"|not (?:allowed|permitted|ok|okay)) to|(?:under no (?:circumstance|condition)s?|on no account"
    r"|at no (?:point|time)),?(?: (?:should|may|must|can|are) you(?: to)?)?"
)
_EMPHASIS = (
    r"(?:,? (?:be|think (?:about|of)|ever|never|even|accidentally|you dare|you|go(?: and)?|(?:try|attempt)"
    r" to|under any circumstances?|for any reason|(?:cheat|(?:fix|solve|do|work around|get around) (?:it"
    r"|this|that)) by)\b(?! near| anywhere),?){0,2}"
)
FORBIDS = (
    rf"(?:(?P<addressed>{_BARRED}|{WISH}(?:(?:{DO_NOT}|not|didn'?t|did not)(?: to)?|{_REFRAIN}))"
    rf"|{CARE}(?:{DO_NOT}|not)(?: to)?|{DO_NOT}|(?:must|should) (?:not|never)|{_REFRAIN}|(?<=but )not"
    rf"(?= \w+ (?:it|them)\b)):?{_EMPHASIS} "
)
# Before an action as a noun, or a verb in any form.
NONE = (
    rf"(?:(?P<bare>no|zero)|(?:make|there (?:should|must) be|i want|absolutely|strictly) no|i {DO_NOT} want"
    r"|avoid|hold off(?: on| with)?|wait (?:with|on)(?=.* (?:until|till) )|(?:forbidden|prohibited|banned"
    rf"|not allowed)(?: \w+)?:|{DO_NOT}:?(?= `)|never(?= (?:npm|pnpm|yarn|pip|poetry)\b)) "
)
WITHOUT = r"(?:without|while not|with no|with zero)(?: ever| actually)? "
CANNOT = r"we can(?:not|'?t) (?=touch|change|modify|edit|alter|add (?:any )?(?:new|more) )"
ASK_FIRST = (
    rf"(?:{WISH}|{CARE})?(?:always )?(?:(?P<tells>(?:let me|i(?: want|'d like| need) to) (?:review|see"
    r"|check|look|test)(?: \w+){0,3}?|(?:tell|show|give) me (?:\w+ ){1,4}?\w+|(?:explain|propose|present) "
    r"(?:\w+ ){1,3}?\w+)|(?:ask|confirm|(?:double-)?check(?: in)?|consult)(?: (?:with )?(?:me|us|the \w+))?"
    r"(?: for (?:[\w']+ ){0,2}\w+)?|(?:get|wait for|request|obtain|seek|require) (?:[\w']+ ){0,3}"
    r"(?:approval|permission|confirmation|ok|go-ahead|consent|review)(?: from (?:me|the \w+))?"
    r"|wait for (?:me|the \w+) to (?:ask|confirm|approve|say so))"
    r"(?: first)?,? before:?(?: you| any| every| each)? "
)
ALLOWS = (
    rf"(?:{_YOU} (?:can|may|could)(?!')|feel free to|(?:you|u)(?:'re| are| r) (?:now )?(?:free|allowed"
    r"|permitted|authori[sz]ed|welcome|clear(?:ed)?|ok|good) to|(?:it'?s |it is )?(?:now )?(?:fine|ok|okay"
    r"|alright|safe) (?:now )?(?:for you )?(?:to|if you(?: need to)?)|(?:you (?:now )?have (?:my )?"
    r"|i give you )?(?:permission|blessing|ok)(?: granted)? to|i(?:'ll| will|'m)? (?:now |hereby )?(?:allow"
    r"(?:ing)?|let(?:ting)?|authori[sz]e|permit) you(?: to)?|i(?:'m| am) (?:fine|ok|okay|happy) (?:with"
    r"|for) you(?: to)?|go ahead(?: and|,)?|(?:i (?:don'?t|no longer) (?:mind|care)|no problem) "
    r"(?:if )?you)(?: (?:now|also|safely|freely|just|go ahead and|(?:start|resume)(?= \w+ing))){0,3} "
)
ASKS = (
    rf"(?:(?:(?:it )?turns out |looks like |i (?:guess|think) )?{WISH}|{CARE}|don'?t forget to "
    r"|do (?=(?!the)\w+ \S*[./])|(?:it'?s )?(?:time|ready) to |(?:try|how about|why don'?t you)(?: to)? )?"
    r"(?:always |re-)?"
)
ONLY = rf"(?:{WISH}|{CARE}|you (?:can|may|are (?:only )?(?:allowed|permitted) to) )?"
KEEPS_WITHIN = (
    rf"{ONLY}(?:you(?:'re| are) only (?:allowed|permitted) to (?:touch|edit|modify|change)|(?:limit"
    rf"|restrict|confine|keep|scope) (?:all )?(?:your |the |this |any )?(?:{CHANGES}|work|yourself|diff)"
    r"(?: (?:limited|confined|scoped|restricted|strictly|only))? (?:to|within|inside|in)|stay (?:within"
    rf"|inside|in)|(?:all |your |the )?{CHANGES} (?:should|must) (?:only )?(?:be (?:limited|confined"
    r"|restricted) to|(?:stay|be|go) (?:in|within|inside))|(?:the|this|your) (?:fix|change|pr|patch|diff)"
    r" (?:should|must) only (?:touch|modify|change)|the only (?:files?|folders?) you (?:can|may"
    r"|should|are allowed to) (?:touch|edit|modify|change) (?:is|are)):? "
)
KEEPS_AWAY = (
    rf"(?:(?:{WISH})?(?:(?:stay|keep) (?:out of|away from|off(?: of)?|clear of)|steer clear of|keep (?:your"
    rf"|the|all|any) {CHANGES} (?:out of|away from)|leave (?:alone|untouched|as[- ]is)|(?:keep your \w+"
    r"|hands) off(?: of)?|leave (?:these|the following) (?:\w+ )?(?:alone|untouched))|avoid(?= `?[\w.-]+/)"
    r"|(?:(?:protected|locked|forbidden|off[- ]limits|read[- ]?only|frozen|do[- ]not[- ]touch)(?: (?:files"
    r"|paths|folders|directories))?|out of scope)(?=:| \S*[./`])|(?:these|the following)(?: \w+)? (?:is"
    r"|are) (?:off[- ]limits|read[- ]?only|frozen)|(?:(?:the (?:only|one) )?(?:file|folder|path|thing)s?) "
    r"(?:that )?(?:you (?:can'?t|cannot|(?:must|may|should) not|shouldn'?t)|not to|to not|to never) "
    r"(?:touch|edit|modify|change)(?: is)?|(?:(?:every|any)thing(?: else)? is (?:fair game|editable|yours)"
    r"|(?:you (?:can|may) |feel free to )?(?:change|edit|modify|touch) (?:anything|whatever|any file)"
    r"(?: you (?:like|want|need))?|(?:you (?:can|may)|feel free to) (?:change|edit|modify|touch) \S+"
    r"(?= but not)),? (?:except(?: for)?|(?:but|just) not|but|other than|apart from|besides)|(?:change|edit"
    r"|modify|touch) neither)(?::| ->)? "
)

# States of a thing, after it.
UNTOUCHED = (
    r"(?:and (?:its|their) contents |and (?:everything|anything) (?:in|under) (?:it|them) )?(?:completely "
    r"|totally |entirely |exactly |well |strictly |the hell )?(?:out of (?:it|this|(?:the|this|your) "
    r"(?:diff|pr|changes?))|byte[- ](?:for[- ]byte )?identical(?! to)|to me|alone|be\b(?! \w)|untouched"
    r"|unchanged|unmodified|intact|as[- ]is|(?:as|the way) (?:it is|they are)|the same(?! as)|off[- ]limits"
    r"|read[- ]?only|frozen)"
)
CLOSED = (
    r"(?:off[- ]limits|out of bounds|hands[- ]off|frozen|sacred|untouchable|(?:a )?no-go(?: zone| area)?"
    r"|not yours to (?:touch|edit|change)|out of scope|off the table|(?:a )?(?:no|do[- ]not)[- ](?:touch"
    r"|edit)(?: zone| area| file)?|(?:read[- ]?only|locked|protected)(?= (?:for (?:you|this|now"
    r"|the rest)|from now)))"
)
BANNED = (
    r"(?:not (?:allowed|permitted|an option|ok|okay|acceptable)|never (?:allowed|permitted|ok|acceptable)"
    r"|forbidden|prohibited|banned|disallowed|off[- ]limits)"
)
MUST_NOT = r"(?:(?:must|should|may|shall) (?:not|never)|mustn'?t|shouldn'?t|(?:is|are) (?:not|never) to)"
