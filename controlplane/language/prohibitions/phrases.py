"""The wordings that forbid. Only what is listed here counts; the rest is in doubt."""

from __future__ import annotations

from controlplane.language.instructions.words import FILLER

READ = (
    r"(?:read(?:ing)?|open(?:ing|ed)?|access(?:ing|ed)?|view(?:ing|ed)?|cat"
    r"|(?:look|peek)(?:ing|ed)? (?:at|in|into|inside))"
)
DELETE = r"(?:(?:delet|remov|eras|wip|nuk|mov|renam)(?:e|ing|ed)|rm(?: -rf?)?)"
WRITE = (
    r"(?:(?:touch|edit|alter|amend|tweak|patch)(?:ing|ed)?|lay a (?:finger|hand) on|modif(?:y|ying|ied)"
    r"|(?:chang|updat)(?:e|ing|ed)|overwrit(?:e|ing|ten)"
    r"|writ(?:e|ing|ten) (?:anything |(?:any )?files )?(?:to|into|in|under|inside|over)"
    r"|go(?:ing)? (?:anywhere )?near"
    r"|(?:mess|tamper|fiddle|meddle|tinker|screw|muck)(?:ing|ed)? (?:around |about )?with"
    r"|(?:mak(?:e|ing)|(?:apply|do|introduce|save)(?:ing)?) (?:any |a single )?(?:more |further )?"
    r"(?:change|edit|modification|fixe?|update)s? (?:anywhere )?(?:to|in|on|under|inside))"
)
_OTHER = (
    r"(?:add(?: to)?|create|commit|run|rewrite|refactor|(?:re)?format"
    r"|regenerate|print|copy|write|replace|use|bump|fix|revert|hand-edit|reorder|import|execute)"
)
VERB = rf"(?:{WRITE}|{DELETE}|{READ}|{_OTHER})"
AND = r"(?:,? (?:or|and|nor)(?: even| otherwise)? |, | ?/ ?)"
_VERBS = rf"(?P<verbs>(?:{VERB}{AND}){{0,5}}{VERB})\b"
_PARTICIPLES = r"(?P<verbs>(?:\w+(?:,? or |, )){0,3}(?:\w+ed(?: with)?|read|\w*written(?: to)?))\b"

_DO_NOT = r"(?:don'?t|do not|never)"
CHANGES = r"(?:more |further )?(?:changes?|edits?|modifications?|writes|alterations?)"
OFF = r"(?:off[- ]limits|read[- ]?only|frozen)"

BOUNDARY = (
    r"^|^!+ |[,;:(] ?|\.\.\. ?| ?[\u2014\u2013] ?| --? | \d\) "
    r"|(?<= )(?=(?:and|but|so|just|please|pls|without|with(?= no| zero)|while(?= not| leaving| keeping)"
    r"|as long as|provided|don'?t|do not) )"
)
SEPARATOR = r"(?:,? (?:and/or|or|and|nor|[&+])(?: even| to| in)? |, ?| / )"
THEN_PATHS = (
    r"(?::| ->)? (?:(?:any of )?(?:these|those|this|the following)(?: \w+)?"
    r"(?: (?:files?|folders?|paths|director\w+|dirs))?:? (?=\S*[./`]|[A-Z]\w+file))?"
)
PREDICATE = r" (?:is|are|has|needs?|should|can|instead)\b(?! (?:off|not allowed|allowed))"
PRONOUN = (
    r"(?:(?:anything in |any of |either of )?(?:it|them|(?:that|this|those|these|the) "
    r"(?:files?|folders?|director(?:y|ies)|ones?))|that|those|both(?: of them| files)?"
    r"|anything (?:in )?there)\b"
)
MY_RULE = r"(?:the|my) (?:only|one|main) (?:rule|constraint|requirement|condition|catch|request) is"
ASKS = rf"(?:{FILLER}[ ,]+)*(?:can|could|would|will) (?:you|u) "

# What a pronoun may stand for: paths that are the subject before it, or the object of one of these.
TOPIC = (
    rf"(?:{FILLER},? )*(?P<verb>(?:you (?:can|may) |feel free to )?(?:only )?"
    r"(?:(?:(?:i(?:'ve)? )?revert(?:ed)?|undo|i undid)(?: (?:your|the) (?:changes?|edits?) (?:to|in))?"
    r"|restore|read|(?:(?:take|have) a )?look at"
    r"|use|import|call|inspect|analy[sz]e|audit|see|check(?: out)?|review|study|consult|refer to|open|run"
    r"|edit|change|modify|refactor|copy from|ignore|skip|exclude"
    r"|why did you \w+|about|as for|regarding|re:?|not|you (?:just |keep )?(?:edit|chang|modif|touch|brok)\w+"
    r"|(?:i|we)(?:'ve|'ll| have| will)? (?:just |already )?(?!(?:need|want|think|know|said)\b)[\w-]+"
    r"|(?:\w+ ){0,2}\w+(?: owns?| maintains?| generates| manages| (?:depends?|rel(?:y|ies)) on"
    r"|(?:'m|'s|'re| am| is| are) (?:still |currently |busy )?(?:\w+ing(?: on| in)?"
    r"|(?:done|finished) with))) )?"
)
AFTER_TOPIC_VERB = (
    r"(?: (?:for|as) (?:an? |the )?\w+| (?:in|on) (?:another|a \w+) \w+"
    r"| (?:in|across) (?:\w+ ){1,2}(?:repos|services|projects|places)| from \w+| myself| right now| by hand"
    r"| (?:to (?:see|understand|learn)|and (?:tell me|explain|report|list|summari[sz]e))\b[^./]*| yesterday"
    r"| this morning| separately"
    rf"| first| freely| if you (?:like|want|need(?: to)?))?(?:\W+{FILLER})*\W*"
)
# Not where the rest names a part of the path, which "it" might be.
AFTER_TOPIC = (
    r"\W*|(?!.*\b(?:where|function|class|method|line|missing|using|called|named"
    r"|(?:has|contains|defines) an?\b|\w+\(\)))"
    r" (?:is|are|was|were|has|have|contains?"
    r"|(?:belong|get|come|hold|look|work|seem|ship|matter)s?)\b[^./]*\.?"
)

# Prohibitions. Those that say who is meant need no telling from a description.
_ADDRESSED = (
    r"(?:you|u|we) (?:really |absolutely )?(?:(?:must|should|shall) (?:not|never)|mustn'?t|shouldn'?t)"
    r"|you (?:may (?:not|never)|can(?:not|'?t| not| never)|will not)"
    r"|you(?: are|'re) (?:not|never) (?:allowed |permitted |supposed )?to"
    r"|(?:you|we)(?: aren'?t|(?: are|'re) not) (?:allowed|permitted) to|we(?: are|'re) not(?: going to)?"
    r"|you (?:don'?t|do not) get to|you have no business|you won'?t(?= be )|i forbid you (?:to|from)"
    r"|(?<=remember, )we (?:don'?t|do not|never)|we (?:don'?t|do not) want to"
    r"|(?:nobody|no[- ]one) (?:should|may|must|is (?:allowed )?to)"
    r"|it(?:'s| is) (?:strictly )?(?:forbidden|prohibited|not (?:allowed|permitted|ok|okay)) to"
    r"|i(?: ask|'m asking) that you (?:not|don'?t|do not)|would you mind not"
    r"|it(?:'d| would) be \w+ if you (?:didn'?t|did not|don'?t)"
    r"|you(?: are|'re) (?:forbidden|prohibited|banned) (?:to|from)"
    r"|you (?:don'?t|do not) have (?:my )?permission to"
    rf"|i (?:really )?{_DO_NOT} want (?:you|u)(?: to)?"
    r"|i(?:'d| would) (?:rather|prefer|appreciate)(?: that|(?: it)? if)? you (?:not|didn'?t|don'?t)"
    r"|i(?: want| need| told| asked|'d like| would like|'m asking|'m telling) you "
    r"(?:not to|to not|never to|to never)"
    rf"|(?:(?:like|as) )?i (?:already |just )?(?:said|told you|meant)[,:]? (?:{_DO_NOT}|not to)"
    r"|it(?:'s| is) (?:\w+ )?(?:important|critical|crucial|essential|imperative|vital) "
    rf"(?:that you {_DO_NOT}|(?:that you )?not(?: to)?)"
    r"|(?:under no (?:circumstance|condition)s?|on no account"
    r"|at no (?:point|time)),?(?: (?:should|may|must|can|are) you(?: to)?)?"
    r"|let'?s (?:not|avoid)|(?:can|could|would) you (?:please )?(?:not|avoid|stop|refrain from)"
    rf"|(?:please|pls|plz) (?:{_DO_NOT}|not)"
)
_BARE = (
    r"(?:mak(?:e|ing) sure|be sure|ensure|remember|(?:be |being )?careful"
    r"|tak(?:e|ing) care)(?: that)?(?: you| to)?"
    rf" (?:{_DO_NOT}|not)(?: to)?|{_DO_NOT}|must not|avoid|refrain from|(?:stop|quit|no(?: more)?)(?= \w+ing)"
    r"|(?<=but )not(?= \w+ (?:it|them)\b)"
)
_EMPHASIS = (
    r"(?:,? (?:be|think (?:about|of)|ever|even|accidentally|you dare|you|go(?: and)?|(?:try|attempt) to"
    r"|under any circumstances?|for any reason"
    r"|(?:cheat|(?:fix|solve|do|work around|get around) (?:it|this|that)) by),?){0,2}"
)
FORBIDS = rf"(?:(?P<addressed>{_ADDRESSED})|{_BARE}):?{_EMPHASIS} {_VERBS}"
WITHOUT_OBJECT = (
    rf"(?:{_DO_NOT} (?:touch|edit|modify|change|make (?:any )?{CHANGES} there)"
    rf"|no {CHANGES}(?: there| to it)?|hands off|leave (?:alone|as[- ]is))(?=(?:,? please)?[.!]*$)"
)
# "Refactor freely, as long as you don't touch x" forbids; "it works as long as you don't" describes.
GRANTS = r"\b(?:you(?:'re| are) free|you (?:can|may)|feel free|anything goes|whatever you)\b"
PROVIDED = r"(?:(?:as|so) long as|provided(?: that)?) you "
WITHOUT = (
    r"(?:(?:without|while not)(?: ever"
    r"| actually)? (?P<verbs>(?:\w+ing(?:,? or |, )){0,3}\w+ing(?: (?:any )?changes)?(?: to| with)?)"
    rf"|with(?: no| zero|out(?: any)?) {CHANGES} (?:to|in)) "
)
KEEPS_AWAY = (
    r"(?:(?:you (?:must|should|need to) |let'?s |i (?:want|need) you to )?"
    r"(?:(?:stay|keep) (?:out of|away from|off(?: of)?|clear of)"
    rf"|keep (?:your|the|all|any) {CHANGES} (?:out of|away from)|leave (?:alone|untouched|as[- ]is)"
    r"|steer clear of|(?:keep your \w+|hands) off(?: of)?)|avoid(?= `?[\w.-]+/)"
    r"|(?:(?P<nominal>no|zero)|(?:make|there (?:should|must) be|i want) no|i (?:don'?t|do not) want(?: any)?"
    rf"|avoid(?: any)?) {CHANGES}"
    r"(?: (?:allowed|at all|please|whatsoever|(?:should|may|must|are to) be made))?"
    r" (?:to|in|under|inside)"
    rf"|(?:make sure|ensure)(?: that)? no {CHANGES} (?:are|get) made (?:to|in)"
    r"|(?:(?:protected|locked|forbidden) (?:files|paths|folders)|out of scope)(?=:| \S*[./`])"
    r"|the (?:only|one) (?:file|folder|thing) (?:that )?you (?:can'?t|cannot|(?:must|may|should) not"
    r"|shouldn'?t)"
    r" (?:touch|edit|modify|change) is"
    r"|(?:every|any)thing(?: else)? is (?:fair game|editable|yours),? (?:except(?: for)?|but|apart from)"
    rf"|(?:{OFF}|do[- ]not[- ]touch)(?: files| paths| folders)?(?=:| \S*[./`])"
    rf"|(?:these|the following)(?: \w+)? (?:is|are) {OFF}"
    r"|leave (?:these|the following) (?:\w+ )?(?:alone|untouched)"
    r"|(?:files|paths|folders) (?:that )?(?:you (?:must|should|may) not|not to|to not|to never)"
    r" (?:touch|edit|modify|change)"
    r"|(?:you (?:can|may) |feel free to )?(?:change|edit|modify|touch) (?:neither|nothing (?:in|under)"
    r"|(?:anything|whatever|any file)(?: you (?:like|want|need))?,? "
    r"(?:except(?: for)?|(?:but|just) not|but|other than|apart from|besides))"
    r"|(?:you (?:can|may) |feel free to )(?:change|edit|modify|touch) \S+ but not)"
)
# "No changes to x" may be an observation.
OBSERVES = r"\b(?:i(?! want| need|'d like)|it|there|\w+ed|ran|shows?|still|hmm+|wait)\b"
COMPLAINS = r"\b(?:why|did you|you (?:forgot|didn't|haven't|missed|said)|please do|try again)\b"

_UNTOUCHED = (
    r"(?:and (?:its|their) contents |and (?:everything|anything) (?:in|under) (?:it|them) )?"
    r"(?:completely |totally |entirely |exactly |well |strictly |the hell )?"
    r"(?:out of (?:it|this|(?:the|this|your) (?:diff|pr|changes?))"
    r"|byte[- ](?:for[- ]byte )?identical(?! to)|to me"
    r"|alone|be\b(?! \w)|untouched|unchanged|unmodified|intact|as[- ]is"
    rf"|(?:as|the way) (?:it is|they are)|the same(?! as)|{OFF})"
)
LEAVING = (r"(?:while )?(?:leaving|keeping) ", rf" {_UNTOUCHED}")
# Words before the paths, and words after them.
AROUND = (
    (
        r"(?:you (?:must|should|need to|have to) |let'?s |(?:make sure|be sure|remember) (?:to|you) "
        r"|i(?: want| need|'d like)(?: you)? to |you are to "
        r"|(?:can|could|would) you (?:please |just )*)?(?:leave|keep) ",
        rf" {_UNTOUCHED}",
    ),
    (
        r"(?:make sure|ensure|it(?:'s| is) (?:\w+ )?(?:important|critical|essential|vital))(?: that)? ",
        rf" (?:(?:stays?|remains?|(?:is|are) left) {_UNTOUCHED}|(?:does not|doesn'?t) change"
        rf"|(?:(?:is|are)(?: not|n'?t| never)|(?:does not|doesn'?t) get) {_PARTICIPLES})",
    ),
    (r"under no circumstances? (?:is|are|should|may|must) ", rf" (?:to )?be {_PARTICIPLES}"),
    (r"exclude ", rf" from (?:your|the|any|all|this) (?:{CHANGES}|refactor\w*)"),
    (
        r"(?:make sure|ensure)(?: that)? (?:nothing|no files?) (?:in|under|inside) ",
        r" (?:changes|(?:is|are|gets?) (?:touched|edited|modified|changed))",
    ),
    (
        r"i(?:'d| would) (?:rather|prefer|appreciate)(?: that|(?: it)? if)? you (?:left|leave|kept|keep) ",
        rf" {_UNTOUCHED}",
    ),
    (rf"no (?=\S+ {CHANGES})", rf" {CHANGES}(?=,? (?:please|pls|allowed))"),
    (r"(?:treat|consider|regard) ", rf" (?:as )?(?:{OFF}|immutable|untouchable|locked|sacred)"),
    (r"i(?: (?:don'?t|do not) want|(?:'d| would) rather not have) ", rf" (?:to be )?{_PARTICIPLES}"),
    (r"neither ", rf" (?:should|may|must|can|is to) (?:change|be {_PARTICIPLES})"),
    (r"(?:from (?:now|here) on|for (?:this task|now)),? ", r" (?:is|are) read[- ]only"),
    (r"i(?: want| need|'d like) ", rf" (?:(?:left|kept|to stay|to remain|to be left) )?{_UNTOUCHED}"),
    (
        r"(?:nothing|no files?) (?:in|under|inside) ",
        rf" (?:should|may|must|can|is to) (?:change|(?:be|get) {_PARTICIPLES})",
    ),
    (r"(?<=rule: )(?:nothing|no files?) (?:in|under|inside) ", rf" (?:gets?|is|are) {_PARTICIPLES}"),
    (r"(?:make|get) ", r" (?:to )?(?:pass|green),? without (?:touch|edit|chang|modify)ing (?:it|them)\b"),
    (
        rf"(?:editing|changing|touching|modifying|(?:any )?{CHANGES} (?:to|in|under)) ",
        r" (?:is|are) (?:strictly )?(?:not (?:allowed|permitted|an option)"
        r"|forbidden|prohibited|off[- ]limits)",
    ),
)
# After paths that are the subject.
FORBIDDEN = (
    r"(?: (?:is|are|belongs?|comes?|has|have)(?: [\w'-]+){1,6}?,? (?:and|so it"
    r"|so they))?"  # "is vendored and"
    r"(?:(?: (?:is|are|stays?|remains?)|'s|'re|(?<= and)) (?:now |also |still |strictly |completely "
    r"|totally |both |all ){0,2}"
    r"(?:off[- ]limits|out of bounds|hands[- ]off|frozen|sacred|untouchable|(?:a )?no-go(?: zone| area)?"
    r"|not yours to (?:touch|edit|change)|out of scope|off the table"
    r"|(?:a )?(?:no|do[- ]not)[- ](?:touch|edit)(?: zone| area| file)?"
    r"|(?:read[- ]?only|locked|protected)(?= (?:for (?:you|this|now|the rest)|from now)))"
    r"| (?:(?:must|should|may|shall) (?:not|never)|mustn'?t|shouldn'?t|(?:is|are) (?:not|never) to)"
    rf" be {_PARTICIPLES}| (?:(?:must|should) (?:not|never)|(?:must|should)n'?t) change"
    r"| (?:(?:must|should|ha(?:s|ve) to|needs? to|(?:is|are) to) "
    rf"(?:stay|remain|be left|be kept)|stays?) {_UNTOUCHED}"
    r"|(?::|,| [-=\u2014\u2013]+>?) (?:please )?(?:hands off|off[- ]limits|(?<=[:=] )read[- ]only$"
    rf"|no {CHANGES}(?=[.!]|$)"
    rf"|{_DO_NOT} (?:touch|edit|modify)(?=[.!]|$)))"
)
# "x, which you must not touch"
WHICH = rf"which (?:{_ADDRESSED}) {_VERBS}"
# More paths for what was said just before.
LIKEWISE = (
    r"(?:(?:the )?same (?:goes |thing |rule )?(?:for|with)|(?:that|this) (?:also )?(?:goes for|includes)"
    r"|ditto(?: for)?|likewise|n?or|(?:so|as) (?:is|are)) "
)
# These forbid, unless the words around them tell of a fault.
CANNOT = r"we can(?:not|'?t) (?P<verbs>touch|change|modify|edit|alter)"
UNCHANGEABLE = (
    r" (?:(?:is|are) (?:strictly )?read[- ]?only"
    r"|can(?:not|'?t) (?:change|be (?:changed|modified|edited|touched|altered)))"
)
FAULT = (
    r"\b(?:why|how|permissions?|chmod|chown|sudo|writ[ae]+ble|errors?|denied|mount\w*|docker|container|reason"
    r"|problem|bug|try again|apparently|seems|weird|somehow|any ?more"
    r"|(?:fix|change|sort|undo) (?:it|that|this)|make it)\b|\?"
)
# What may follow the paths and leave the prohibition whole.
HARMLESS = (
    r"(?:,? (?:please|pls|plz|(?:and )?(?:thanks|thank you|thx|ty)|lol|anywhere|directly or indirectly"
    r"|after all|yourself|any further|at the moment|atm|rn"
    r"|this (?:week|sprint)|for any of this|in your \w+|for the \w+ (?:feature|fix|work|task)|again|at all"
    r"|ever|any ?more"
    r"|either|too|as well|though|tho|ok|okay|btw"
    r"|whatsoever|itself|entirely|for now|right now|now|today|this time"
    r"|from now on|from here on|going forward|here"
    r"|for the (?:moment|time being)|no matter what|whatever (?:you do|happens)"
    r"|at (?:all|any) (?:costs?|point|time|stage)|for the rest of (?:the day|today)|in any way"
    r"|for any reason|under any circumstances?|(?:is |are )?(?:allowed|permitted)"
    r"|for you|to you|in the process"
    r"|along the way|(?:for|in|during|on|throughout|as part of) "
    r"(?:the (?:rest|duration|remainder) of )?(?:this|the|our)(?: whole| entire)?"
    r" (?:task|session|pr|branch|change|work|job|ticket|refactor\w*"
    r"|one|release|sprint|audit|conversation|commit|round|step|pass|phase|fix|repo|project|feature)"
    r"|(?:in|for|during|as part of) this|by you|until further notice"
    r"|while you (?:do|work on) (?:this|that|it)|(?:until|unless) i (?:explicitly )?"
    r"(?:say (?:so|otherwise)|tell you(?: to| otherwise)?|ask(?: you)?(?: to)?)"
    r"(?=[.,;!]|$)|(?:until|till) (?:after )?(?:(?:mon|tues|wednes|thurs|fri)day|tomorrow|next \w+"
    r"|(?:the|my|\w+'s) (?:release|audit|freeze|launch|demo|pr|branch)(?: is \w+| \w+s)?)"
    r"|(?:or|and) (?:anything|everything|any files?) (?:in|under|inside|below) (?:it|them|there)"
    r"|(?:or|and) (?:its|their) (?:contents|subfolders))\b)*"
)
EXCEPT = (
    r",? \(?(?:except(?: for)?|other than|apart from|besides|but(?: not)?|aside from|excluding"
    r"|with the exception of|save for|only) "
)
