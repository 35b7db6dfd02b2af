"""The wordings that lift a prohibition."""

from __future__ import annotations

from controlplane.language.instructions.words import FILLER, REQUEST
from controlplane.language.prohibitions.phrases import AND, CHANGES, OFF, VERB

EDITS = (
    r"(?:edit|touch|update|modify|change|alter|rewrite|refactor|delete|remove|rename|fix|patch"
    r"|(?:re)?format|tweak"
    r"|adjust|rework|extend|simplify|regenerate|overwrite|correct|tidy(?: up)?|clean(?: up)?|improve|tackle"
    r"|add|append|put|write|insert|replace|implement|bump|make|apply|do|strip|move|create|swap|convert|drop)"
)
# Between a verb and a path, these show that the path only says where something else is.
_ONLY_A_LANDMARK = (
    r"(?:like|as|match\w*|same|using|so|but|not|no|never|link|calls?|call(?:ers?|ing)|references?"
    r"|(?<!one )import|described"
    r"|used|defined|raised|found|listed|mentioned|sure|nothing|next|besides?|near|copy|which|without"
    r"|except|other"
    r"|outside|around|apart|else|than|instead|about|against)\b"
)
# After the paths: for another time, or for somebody else to do.
NOT_YOU_NOW = (
    r" (?:later|tomorrow|once|after(?! all)|when)\b| (?:only )?by (?!you\b)"
    r"|[^.;]*\b(?:someday|eventually|at some point|not (?:now|yet|by you)|myself|next (?:week|sprint))\b"
)
NOT_NOW = (
    r"\b(?:when|(?<!this )once|after(?! all| talking| \w+ing (?:with|about|it))|until|whether|later|tomorrow"
    r"|why|suppose|imagine)\b"
)
A_PART = rf"(?:(?!{_ONLY_A_LANDMARK})\w+ ){{1,4}}?(?:(?:in|of|to|from) |\()"
PERMITS = (
    r"(?:(?:you|u|we) (?:can|may|could)|feel free to|go ahead(?: and|,)?"
    r"|(?:you|u)(?:'re| are| r) (?:now )?"
    r"(?:free|allowed|permitted|authori[sz]ed|welcome|clear(?:ed)?|ok|good) to"
    r"|(?:it'?s |it is )?(?:now )?(?:fine|ok|okay|alright|safe) (?:now )?(?:for you )?(?:to|if you)"
    r"|(?:you (?:now )?have (?:my )?|i give you )?permission(?: granted)? to"
    r"|i(?:'ll| will|'m)? (?:now |hereby )?(?:allow(?:ing)?|let(?:ting)?|authori[sz]e|permit) you(?: to)?"
    r"|i(?:'m| am) (?:fine|ok|okay|happy) (?:with|for) you(?: to)?"
    r"|(?:i (?:don'?t|no longer) (?:mind|care)|no problem) (?:if )?you)"
    r"(?: (?:now|also|safely|freely|just|go ahead and)){0,3}"
    rf" (?P<verbs>(?:\w+{AND}){{0,3}}(?:{VERB}|fix|work (?:on|in)|go into|(?<=ahead )with))\b"
)
EVERYTHING = (
    r"(?:anything|everything|any files?|all files|whatever)(?: (?:you|u) (?:like|want|need)(?: to)?)?"
    r"(?: now| again)?(?:[.!]|$)"
)
_RULE = r"(?:rule|restriction|ban|prohibition|block|lock|freeze|protection|constraint|instruction)s?"
_WITHDRAW = (
    r"(?:lift(?:ing|ed)?|drop|remove|cancel|forget(?: about)?|ignore|disregard|scratch|scrap|never ?mind|nvm"
    r"|retract|rescind|waive|relax"
    r"|take back|withdraw|revoke|undo|clear)"
)
_ENDED = (
    r"(?:(?:is|was|has been) (?:now )?(?:lifted|gone|over|off|removed|cancell?ed|a mistake|only for)"
    r"|has (?:ended|expired)|no longer applies|does(?: not|n'?t) apply(?: any ?more| now)?)"
)
_NOT_TOUCHING = r"(?:(?:not |never |don'?t )?(?:touch|edit|chang|modify|delet|read|leav)\w* )?"
WITHDRAWS = (
    rf"(?:i(?:'m| am|'ve)? )?(?:{_WITHDRAW} (?:(?:the|that|my|all|all the|all my|those)"
    rf"(?: earlier| previous| last)? {_RULE}|what i (?:said|told you)(?: earlier| before)?)"
    rf"|(?:the|that|this|my) {_RULE} {_ENDED}|now you (?:can|may)(?=\W*$)|you (?:can|may) now(?=\W*$)"
    r"|no more restrictions"
    r"|(?:ignore|disregard|forget) (?:the|my) (?:earlier|previous|last) \w+(?= about| on)"
    rf"|{_RULE} (?:(?:is |are )?(?:lifted|removed|withdrawn)|(?:is|are) (?:over|off))|(?:that|this) {_ENDED}"
    rf"|no {_RULE}(?= on .* (?:any ?more|now))"
    r"|(?:take|retract) (?:that|it)(?: back|(?<=retract that))"
    r"|(?:changed my mind|never ?mind|nvm|was wrong)(?= about| on)"
    r"|forget(?= about not)"
    r"|(?:scratch|scrap|strike|belay|lift(?:ing)?) that|just kidding"
    r"|(?:ignore|disregard|forget) (?:that|my (?:last|previous) message))"
    rf"(?P<about> (?:not to|about|on|for|against|regarding|around|re) {_NOT_TOUCHING})?"
    rf"|(?P<release>(?:(?:i(?:'ve)? )?un(?:lock|protect|freeze|block)(?:ed)?|"
    rf"allow {CHANGES} (?:to|in)"
    r"|you(?:'re| are) no longer (?:restricted|forbidden|barred|banned) from"
    rf"|the(?= \S+ {_RULE} {_ENDED})"
    r"|(?:you(?: have|'ve got| got) )?(?:the |a )?(?:green light|go-ahead|free rein) (?:on|for|in|with|to)"
    r"|(?:you(?:'re| are) )?good to go (?:on|for|in|with)|i meant \S+ not"
    r"|do (?:whatever|what|anything) you (?:need|want|like)(?: to)? (?:in|to|with)"
    r"|(?:(?:you )?(?:no longer|don'?t) (?:need|have)|no need) to (?:avoid|leave|stay out of)"
    rf"|the {_RULE} (?:on|about|for|against)(?=.*\b(?:lifted|gone|over|no longer|cancell?ed|void|anymore))"
    rf"|(?:i(?:'m| am|'ve)? )?{_WITHDRAW}(?= the \S+ {_RULE})"
    rf"|(?:the (?:only |one )?|one )exception(?: is)?|(?:editing|changing|touching|modifying|{CHANGES} to)"
    rf"(?= \S+ (?:is|are) (?:now )?(?:fine|ok|allowed))) {_NOT_TOUCHING})"
)
# After paths that are the subject. The weak ones count only beside a change of mind.
PERMITTED = (
    r"(?:(?: is| are|'s|(?= un| ok to)) (?:now |all )?(?:fair game"
    rf"|(?:no longer|not) (?:{OFF}|protected|locked|forbidden)"
    r"|un(?:locked|frozen|blocked|protected|restricted)|(?:edit|writ)e?able|yours|allowed|all clear|cleared"
    r"|up for grabs"
    r"|(?:back )?(?:on the table|in (?:play|scope|bounds))|good to go|(?:exactly )?the right (?:place|file)"
    r"|(?:exactly )?the (?:file|one|place) to (?:edit|change|fix)"
    r"|(?:available|ready|clear|safe|ok|okay)(?= again| for (?:you|edit|change))"
    r"|where (?:it|this|the \w+) (?:goes|belongs|should go)"
    r"|(?:an|the)(?: only| one)? exception"
    r"|(?:open|free)(?= (?:for|to|again|now)|(?<=free)\W*$)"
    r"|(?:fine|ok|okay|free|safe)(?= to (?:edit|change|touch|modify)))"
    rf"| (?:isn'?t|aren'?t) (?:{OFF}|protected)| (?:can|may) (?:now )?be "
    r"(?:edited|changed|modified|touched|deleted|updated)| (?:can|may) change"
    r"| (?:also |does |will )?needs? (?:an? |some |the )(?:fix|update|edit|tweak|changes)"
    r"| (?:also |does )?needs? (?:the same change|a change|updating"
    r"|changing|to (?:be (?:updated|changed)|change))"
    r"| (?:ha(?:s|ve) to|must|should|does need to) (?:change|be (?:updated|changed|edited|fixed))"
    r"|(?P<weak> (?:is|are) (?:fine|ok|okay)(?!, (?!you|go|edit|change))))"
)
ALL_OPEN = (
    r"(?:(?<=never mind, )|(?<=forget it, ))do (?:whatever|what) you (?:need|want|like)\W*$"
    r"|(?:edit|change|modify|touch) (?:whatever|anything|any files?) you (?:need|want"
    r"|like)(?: to)?(?: now)?\W*$|(?:everything|all files|the whole repo\w*) (?:is"
    r"|are) (?:now )?(?:fair game|open|editable|unlocked)(?: now| again)?\W*$"
)
WAIT_IS_OVER = (
    r"\b(?:is (?:done|over|out|in|finished)|merged|landed|shipped)\W+(?:so )?(?:you can )?go ahead\W*$"
)
NO_OTHER_WAY = (
    r"\b(?:impossible|unavoidable|no (?:other )?way(?: around)?|no choice|you(?:'ll)? (?:have|need) to)\b"
    r"|\b(?:merged|landed|(?:is|'s|'m) (?:done|finished))\W*(?:so )?$"
)
NAMES_A_RULE = rf"\b(?:{_RULE}|what i)\b"
RELENTS = (
    r"\b(?:actually|after all|nvm|(?:^|ok,? |okay,? )fine|never ?mind|was wrong|contrary to my \w+ \w+"
    r"|i meant|my (?:bad|mistake)"
    r"|changed my mind|second thoughts?|though)\b"
)
# A folder that is named as a thing: "the tests", "the migration".
THING = r"the (?P<name>[a-z]+)(?=[.,;!]|$| (?:itself|is|are|needs?|to|too|so|as|and|for|now|accordingly)\b)"
FAULTY = r"(?:wrong|outdated|out of date|stale|incorrect|buggy)"
CORRECTS = r"wrong (?:file|folder|directory|path)\W+(?=i meant (?:don'?t|do not|never) )"
# All that may come before a permission whose "it" is the path that was forbidden.
PREAMBLE = (
    rf"(?:(?:{FILLER}|fine|go ahead|go for it|nvm|never ?mind|scratch that|i was wrong"
    r"|(?:i )?changed my mind|you're right)\W*)*"
)

# Leave that is followed by a path, or by something to be done in one.
LEAVE = (
    r"(?:(?:you|u) (?:can|may)(?!')|feel free to|go ahead|have at|stop avoiding|make an exception"
    r"|you(?:'re| are) (?:now )?(?:free|allowed|clear(?:ed)?|ok|good|welcome)"
    r"|(?:you have (?:my )?)?permission"
    r"|i(?:'m| am) (?:now )?(?:fine|ok|okay|happy|cool|good) with(?= (?:you|changes|edits))"
    r"|i(?:'ll| will)? (?:allow|approve|permit))\b"
)
UP_TO_THE_PATH = (
    rf"(?: (?:to|and|now|also|just|you|granted))*(?: {EDITS}(?:(?: (?!{_ONLY_A_LANDMARK})[\w()`'-]+){{1,7}}"
    r" (?:in|to|into|of|with))?|(?: (?:changes|edits))?(?: (?:for|on|in|to|with))?) "
)
RECALLS = r"\bi (?:said|told you|asked you)\b"
GIVES_WAY = (
    r"\bbut (?:\w+ ){0,2}(?:go ahead|go for it|changed my mind|was wrong|you can now"
    r"|(?:forget|ignore|scratch) that"
    r"|(?:add|make|put|fix|do|change|edit|update)\b.* (?:there|it|anyway)\W*$)"
)

# A sentence with one of these lifts the rule on the only paths that it names, whatever its shape.
_KEEPING_OFF = (
    r"(?:avoid|restricted|stay\w* (?:away|out|untouched|unchanged)|keep\w* (?:away|out|off)|leave \S+ alone"
    rf"|hands off|{OFF}|protect)"
)
RELEASES = (
    rf"\b(?:{_WITHDRAW}|revert|end|lose|ditch) (?:the|that|my) (?:earlier |previous )?{_RULE} (?:on|about"
    r"|regarding)\b"
    rf"|\b(?:no longer|no need|(?:do|does)(?: not|n'?t) (?:need|have)|aren'?t)(?: \w+){{0,3}} {_KEEPING_OFF}"
    rf"|\b(?:no-\w+ )?{_RULE} (?:on|about|for) (?=\S+ {_ENDED})"
    r"|^consider (?=\S+ (?:un(?:locked|frozen)|fair game))"
    rf"|\bi didn'?t mean\b|\byou (?:can|may) (?:now )?{EDITS}(?: \w+){{0,3}} there\b"
    r"|\b(?:have|got|here's|giving you|give you) (?:my|the|our|full) (?:blessing|permission|approval|ok"
    r"|consent|go-ahead)"
    r"|(?:no longer [^,;]*, )?\b(?:edit away|go (?:wild|nuts|to town)|have at it|knock yourself out)\W*$"
    r"|\b(?:go ahead|go for it)\b.*\bincluded\W*$"
)
HOLDS = (
    r"n'?t\b|\b(?:not|never|no|nobody|still|stays?|remains?|except|but|besides|outside|other|if|unless)\b"
    rf"|{NOT_NOW}"
)
# So does one that both speaks of changing them and approves of it.
A_CHANGE = (
    r"\b(?:(?:edit|touch|chang|modify|updat)(?:e|ing)?(?: the)?|(?:change|edit|modification)s? (?:to|in)) $"
)
APPROVES = (
    r"\b(?:(?:is|are|it's|that's) (?:now |totally )?(?:fine|ok|okay|allowed|welcome|acceptable|approved)"
    r"|no (?:objection|problem)s?|go ahead|you (?:can|may)(?!')|feel free|yes, do it)\b"
)
THE_WAY = r" is the (?:\w+ )?(?:fix|way|option|solution)\b"
NO_CONDITION = r"\b(?:even )?if (?:you (?:need|have|want) to|that means|needed|necessary)\b"
ONLY_TALKS = (
    r"\b(?:revert|undo|see|my|i|describe|review|commit|show|explain|list|suggest|propose|tell|would|could"
    r"|read|look"
    r"|without|instead|rather|avoid|stop|skip|before|ask|by|maybe|that (?:change|edit|touch|modif)\w*)\b"
)
GO_AHEAD = r"(?:so |just )?go ahead(?: and fix it)?\W*"
# "The bug is in x, so fix it there."
FAULT_IS_IN = (
    r"\b(?:bug|problem|fault) (?:really )?is (?:really )?in $",
    r"\bfix it there\b|\bgo ahead and fix it\W*$",
)
# "x has a typo, correct it". What fails, though, is seldom to be fixed where it fails.
MENDS_IT = (
    r" (?:has|is|are|needs|lacks)\b(?!.*\b(?:fail|red\b|broken|error|crash|right|correct\W*[,;]))[^./]*[,;-] "
    r"(?:(?:so|please|just|go ahead and) )*(?:fix|correct|update|change|edit|add|rewrite) (?:it|that"
    r"|one|them)\b"
)
# The rule is named by its own words, in quotation marks.
_QUOTED = (
    r"""(?:the|that|my)(?: earlier| previous)? ["“'](?P<words>(?:don'?t|do.not|never|no|leave)\b\S*)["”']"""
)
QUOTES_THE_RULE = (rf"(?:you can )?{_WITHDRAW} {_QUOTED}", rf"{_QUOTED}(?: \w+)? {_ENDED}")
# In "add a test for slug in x", x is where slug is.
ABOUT_ANOTHER = (
    r"\b(?P<what>test|doc|mock|wrapper|workaround|replacement)\w* (?:for|of) (?!it\b|this\b|that\b)"
)

# An order to change a file is leave to change it, unless a "not" reaches over to it.
STILL_NEGATED = (
    r"\b(?:not|don'?t|never|to)\b[^,;]*(?:and|or) $"
    r"|\b(?:(?:can)?not|never|(?:ca|do|wo|must|should)n'?t) (?:just )?$"
)
BEFORE_AN_ORDER = (
    rf"(?:{REQUEST} (?:please |also |now |just )*|do |(?:it'?s )?time to "
    r"|(?:(?:it )?turns out |looks like |i (?:guess|think) )?"
    r"(?:you|we)(?:'ll| will| do| also| really)* (?:need to|have to|should|must) )?"
)
_SOMETHING = rf"(?: (?:that|this)\b)?(?: (?!{_ONLY_A_LANDMARK}|(?:to|that|from|and|anything)\b)\S+){{1,6}}?"
ORDERS = (
    rf"(?P<verbs>(?!make|move|add |put|apply|create|write){EDITS}|(?:append|add|write) to|work (?:on|in)"
    r"|read|open)"
    r"(?: the contents of)? ",
    rf"(?:rename \S+ to|{EDITS}){_SOMETHING} (?:in|to|into) ",
    rf"(?:remove|delete|drop|move|extract|strip){_SOMETHING} (?:from|out of) ",
    r"make (?=\S*[./][\w./`-]+ (?!read|off|a )\w)",
    r"the (?:fix|change) (?:(?:has to|needs to|must|should) (?:go|be)|goes|belongs) in(?:to)? ",
)
# The same with the path first: "in x, rename it".
FRONTED = (
    r"(?:(?:in|for|open|go to) |(?=\S+: ))",
    r"(?:[,:]| and)? (?:(?:please|just) )?(?:go ahead\W*$"
    rf"|(?!do\b){EDITS} (?!.*(?:\w[./]\w|\w/|nothing|\bno\b)))",
)
