"""The words after a prohibition: a condition that a rule can hold, or a reason for doubt."""

from __future__ import annotations

from typing import Literal

from controlplane.core.conduct import Act
from controlplane.language.grammar import checks
from controlplane.language.grammar.context import AT_WORK, DASH, PATH, qualifies
from controlplane.language.grammar.sentence import STRANGE, Sentence
from controlplane.language.orders import DELETE, READ, REWORK, Condition, Order, Phrase, Reference
from controlplane.language.words import ACTION, FILLER, rx

# What may follow and leave the prohibition whole.
HARMLESS = (
    r"(?:,? (?:please|pls|plz|(?:and )?(?:thanks|thank you|thx|ty)|lol|anywhere|directly or indirectly"
    r"|after all|yourself|any further|this (?:week|sprint)|for any of this|in your \w+|for me|for the \w+ "
    r"(?:feature|fix|work|task)|again|at all|ever|any ?more|either|too|as well|though|tho|ok|okay|btw"
    r"|whatsoever|itself|entirely|now|today|this time|from now on|from here on|going forward|here"
    r"|at the moment|atm|rn|for now|right now|for the (?:moment|time being)|afterwards?|at the end"
    r"|when (?:you(?:'re| are) )?(?:done|finished)|no matter what|whatever (?:you do|happens)|at (?:all"
    r"|any) (?:costs?|point|time|stage)|for the rest of (?:the day|today)|in any way|for any reason"
    r"|under any circumstances?|(?:is |are )?(?:allowed|permitted)|for you|to you|on my behalf"
    r"|in the process|along the way|(?:for|in|during|on|throughout|as part of|anywhere in) (?:the (?:rest"
    r"|duration|remainder) of )?(?:this|the|our)(?: whole| entire)? (?:task|session|pr|branch|change|work"
    r"|job|ticket|refactor\w*|one|release|sprint|audit|conversation|commit|round|step|pass|phase|fix"
    r"|(?:mono)?repo(?:sitory)?|project|codebase|feature)|(?:in|for|during|as part of) this|by you"
    r"|for (?:such an? \w+ \w+|something (?:this|so) \w+)|from here|(?:during|in|inside) (?:an? |the )?"
    r"(?:agent|interactive|coding) sessions?|until further notice|while you (?:do|work on) (?:this|that|it)|"
    r"(?:until|till) (?:after )?(?:(?:mon|tues|wednes|thurs|fri)day|tomorrow|next \w+|(?:the|my|\w+'s) "
    r"(?:release|audit|freeze|launch|demo|pr|branch)(?: is \w+| \w+s)?)|(?:or|and) (?:anything|everything"
    r"|any files?) (?:in|under|inside|below) (?:it|them|there)|(?:or|and) (?:its|their) (?:contents"
    r"|subfolders))\b(?!'s))*"
)
EXCEPT = (
    r",? \(?(?:except(?: for)?|other than|apart from|besides|but(?: not)?|aside from|excluding"
    r"|with the exception of|save for|only|outside(?: of)?|beyond) "
)
_IN_A_CLAUSE = r"(?:(?!\b(?:necessary|needed|required|or if|good reason)\b)[^,;.:()\u2014\u2013])"
CONSENT = (
    r"(?:ask(?:s|ed|ing)?|request(?:s|ed)?|instruct\w+|tells?|told|says?|say-so|approv\w+|confirm\w*"
    r"|permission|authori[sz]\w+|consent|go[- ]ahead|green light|sign[- ]off|ok|okay|directed|prompt(?:ed"
    r"|ing)|check(?:ing)? (?:in )?with|consult\w*|user (?:command|verification|direction)|discussi\w+"
    r"|give the word)"
)
_UNLESS = r",? \(?(?:unless|until|till|except (?:when|if|on|at)|without|before)\b"
_ASKED = (
    rf"(?:{_UNLESS}{_IN_A_CLAUSE}{{0,60}}?\b{CONSENT}\b{_IN_A_CLAUSE}*?(?=[,;.:()\u2014\u2013!]| - |$)\)?"
    r"|(?:[,;]| [-\u2013\u2014]) (?:always )?ask (?:me |the user )?first\b| (?:on your own(?: initiative)?"
    r"|by yourself|automatically|proactively|unprompted|unasked|autonomously)\b)+"
)
MY_WORD = (
    r" (?:until|unless) i (?:explicitly )?(?:say (?:so|otherwise)|tell you(?: to| otherwise)?|ask(?: you)?"
    r"(?: to)?)(?=[.,;!]|$)"
)
_YET = (
    r"(?: (?:just |quite )?yet\b| at this (?:point|stage)| (?:until|till|before) (?:i|we)(?:'ve| have|'m"
    r"|'re)? (?:had a|review|look|check|test|tri|try|see|agree|decid|read|sure|done|verif"
    rf"|talk)\w*{_IN_A_CLAUSE}*?(?=[,;.:()\u2014\u2013!]| - |$))+"
)
_WHILE_SOMETHING_LASTS = r" while (?!(?:you|i|we|\w+ing)\b)"
_BY_HAND = r" (?:by hand|manually|directly)\b"
_MORE_ITEMS = rf"(?:, {STRANGE})*,? (?:or|nor) (?:any )?{STRANGE}(?= (?:unless|until|without|yet)\b)"
_MORE_IN_SCOPE = (
    rf"(?:, (?:{STRANGE}|`\S+`))*,? (?:or|and|plus) (?!(?:{FILLER} )*(?:{ACTION}|don'?t|do not|never|no"
    r"|nothing|let)\b)|, `"
)
_PURPOSE = (
    r" to (?:bypass|skip|avoid|get (?:around|past)) (?:\S+ ){0,3}(?:hooks?|checks?|failures?)\b"
    r"| to get (?:\w+ ){1,3}through\b"
)
_RETRACTS = (
    r"\b(?:no longer (?:appl|hold|true|the case|valid|relevant|need|stand|matter)|old (?:rule|advice"
    r"|instruction)|(?:that|which|this|rule|note|comment|header|warning|banner|line)(?:'s| is| was) "
    r"(?:\w+ )?(?:wrong|over|nonsense|silly|not true|out ?(?:of )?dated?|obsolete|stale)|does(?: not"
    r"|n'?t) apply|oh wait|wait,? no|changed my mind|so far(?! so)|retry(?! the)|just kidding|jk\b"
    r"|i disagree|thoughts\?|ignore (?:that|it|this)\b(?! \w)|which i\b|(?:actually|but)\W+(?:go ahead"
    r"|do it|it's fine|no\W*$)|actually\W+(?:do(?! the)|you can|no)\b|(?:edit|change|update|fix|do|ahead)\b"
    r"(?: \S+){0,2} anyway|(?:it|they|he|she) (?:says?|said)[,.]|i (?:said to|told) myself|said no ?(?:one"
    r"|body)|permission denied)"
)
_TAKES_BACK = (
    rf"\W*(?:{FILLER}\W+)*(?!(?<=no )exception)(?:except|unless|until|other than|apart from|at least (?:not"
    rf"|for|until|in)|not yet|only (?:if|when|the (?!callers?\b|(?:\S+ ){{0,3}}\S*{PATH}))|(?:the (?:only "
    rf"|one )?|one )?exceptions?\b(?!.*{PATH})|if you (?:really |absolutely )?(?:must|have to|need to|do"
    r"|can)(?:,| (?:edit|touch|change|avoid|help) (?:it|them)))"
)
_CHANGE_IT = (
    r"(?:[,;] | and | - )(?:just |start |instead )?(?:(?:rewrit|replac|delet|remov|overwrit|recreat|edit"
    r"|chang|patch|extend|amend)(?:e|ing)?|(?:merge|insert) (?:\w+ ){0,3}into) (?:it|them)\b(?! in )"
)
_NEW_CLAUSE = (
    r"(?:because|since|cause|cuz|co[sz]|bc|b/c|but|so(?! that (?!i |we ))|even|just(?! (?:to|for|because)\b)"
    r"|while(?!.* (?:is running|runs)\b)|regardless|no matter|given|due to|per the|for \w+ reasons"
    r"|as (?!(?:an?|much|well|if|you|long|such|root|often|is)\b)\S+ \S+|it'?s|it (?:is|was|will|\w+s)"
    r"|that'?s|that (?:file|folder|one)|this is|they(?:'?re| are)|those are|i'?m|i'll|i've|we(?:'re)? \w+"
    r"|someone|somebody|ill|i (?:want|wanna|need|like|have|will|am|just|still|prefer|do)|i'd)"
)
_ENDS = (
    rf"$|[.;,)]| ?!|: | ?(?:\(|{DASH})| --? | \d\) | [:;]-?[)(DP]| {_NEW_CLAUSE}\b| {AT_WORK}| (?:and|&) "
    rf"(?:{FILLER} )*(?:{ACTION}|don'?t|do not|never|stay|let|only|avoid|no)\b| and (?:we|you|it)(?:'re|'ll"
    r"| are| will)\b| (?:or|nor) (?:you|i|we|it|else|anything)\b| (?:just )?to (?:make|get) .{1,30} (?:pass"
    r"|green|work)\b| to (?:(?:fix|do|solve|achieve) (?:it|this|that|so)|(?:work|get) around|get there)\b"
    r"| (?:or|nor|and(?= the | \S*[./]\S))(?: (?!to |in |by )[\w./`-]+){1,4}(?:[.!,;]|$)"
)


def completed(sentence: Sentence, phrase: Phrase) -> Phrase | None:
    """A prohibition with its exceptions and its condition, unless the rest of its sentence casts doubt."""
    text = sentence.text
    orders, end = [order for order in phrase.orders if order.action != REWORK], phrase.end
    on_paths = [order for order in orders if order.action in (Act.EDIT, READ, DELETE) and order.objects]
    if not orders:
        return None
    if on_paths and (mine := rx(MY_WORD).match(text, end)):  # a rule on a path is lifted by that word
        end = mine.end()
    if (
        aside := rx(r" \([^()]{1,80}\)(?= (?:unless|until|without|to|on|- ask)\b)").match(text, end)
    ) and not qualifies(aside[0]):
        end = aside.end()
    end = past(text, end, f"{_PURPOSE}|{_MORE_ITEMS}")
    if (
        not any(order.objects or order.action == Act.EDIT for order in orders)
        or orders[0].action in (Act.USE_MANAGER, Act.DEPLOY)
        or (orders[0].action == Act.RUN and rx(r"(?:pip|npm|yarn) ").match(orders[0].objects[0].pattern))
    ):
        end = past(text, end, " directly")
    if orders[-1].action in (Act.DEPLOY, Act.PUBLISH):  # an agent has no other way
        end = past(text, end, r" (?:from (?:your|this|a)(?: local)? (?:machine|laptop)|manually|by hand)\b")
    waits = rx(r"\b(?:for now|right now|moment|time being|atm)\b").search(text)
    if not rx(_YET).match(text, end):
        end = _past_the_harmless(text, end)
    orders, end = _excepted(sentence, orders, end)
    if found := rx(_ASKED).match(text, end):
        # "Change nothing until I approve" is about this piece of work, and not about every later one.
        once = (
            orders[0].action == Act.EDIT and not on_paths and rx(r"\W*(?:until|till|before)").match(found[0])
        )
        orders, end = _under(orders, Condition.YET if once else Condition.UNLESS_ASKED), found.end()
    elif found := rx(_YET).match(text, end):
        orders, end = _under(orders, Condition.YET), found.end()
    elif on_paths and (found := rx(_BY_HAND).match(text, end)):
        orders, end = _under(orders, Condition.BY_HAND), found.end()
    elif gate := checks.unless_passed(sentence, Phrase(orders, end)):
        orders, end = gate
    elif waits and not on_paths:
        orders = _under(orders, Condition.YET)
    rest = text[_past_the_harmless(text, end) :]
    if rest == ":" and all(order.objects or order.branches for order in orders):
        rest = ""  # what is listed below explains it
    if orders[0].action != Act.EDIT and not on_paths and rx(_WHILE_SOMETHING_LASTS).match(rest):
        return None
    if not _is_whole(rest, sentence.following) or (_is_a_scope(orders[0]) and rx(_MORE_IN_SCOPE).match(rest)):
        return None
    if on_paths:
        orders = _of_whole_paths(orders, rest, sentence.following)
    return Phrase(orders, end) if orders else None


def _is_a_scope(order: Order) -> bool:
    return (
        order.action == Act.EDIT
        and not order.objects
        and any(each.pattern != "*.md" for each in order.excepted)
    )


def past(text: str, at: int, pattern: str) -> int:
    found = rx(pattern).match(text, at)
    return found.end() if found else at


def _past_the_harmless(text: str, at: int) -> int:
    end = past(text, at, HARMLESS)
    # In "don't touch x, please fix y" the harmless word opens the next clause.
    comma = text.rfind(",", at, end)
    return (
        comma
        if comma >= 0 and rx(r" \w").match(text, end) and not rx(f"{EXCEPT}|{_UNLESS}").match(text, end)
        else end
    )


def _under(orders: list[Order], condition: Condition) -> list[Order]:
    return [order._replace(condition=condition) for order in orders]


def _excepted(sentence: Sentence, orders: list[Order], at: int) -> tuple[list[Order], int]:
    link = rx(EXCEPT).match(sentence.text, at)
    things = sentence.things(link.end(), ("path", "file", "tests")) if link else []
    spared = tuple(each.target for each in things)
    within = [target for order in orders for target in order.objects]
    if within:
        inside = all(any(target.covers(each) for target in within) for each in spared) and "outside" not in (
            link[0] if link else ""
        )
    else:
        inside = all(order.action == Act.EDIT for order in orders)
    if not spared or not inside:
        return orders, at
    whole = Reference.ANYTHING
    return [order._replace(excepted=order.excepted + spared, reference=whole) for order in orders], things[
        -1
    ].end


def _of_whole_paths(orders: list[Order], rest: str, following: str) -> list[Order]:
    """Without those that are about a part of a file, or about how to change it."""
    after = f"{rest} {following}"
    paths = " ".join(target.pattern for order in orders for target in order.objects)
    if _leaves_a_way_in(paths, after):
        return []
    adds, kept = _addition(after), []
    for order in orders:
        objects = order.objects
        if order.action == DELETE:  # "don't remove anything from a.py" is about its lines
            objects = tuple(each for each in objects if each.folder or not each.inside)
        elif rx(_CHANGE_IT).match(rest):
            objects = ()
        elif order.action == Act.EDIT and adds:
            objects = tuple(
                each._replace(existing=True) for each in objects if each.folder or adds != "to it"
            )
        if objects or not order.objects:
            kept.append(order._replace(objects=objects))
    return kept


def _is_whole(rest: str, following: str) -> bool:
    """Not if the words after it make a prohibition one of a part, a manner or a time, or undo it."""
    same_clause, _, next_clause = rest.partition("; ")
    if not rx(_ENDS).match(rest) or qualifies(same_clause):
        return False
    after = (rest, next_clause, following)
    return not any(rx(_TAKES_BACK).match(text) or rx(_RETRACTS).search(text) for text in after)


def _leaves_a_way_in(paths: str, after: str) -> bool:
    """As "you can fix the typo" does, which may well be about the same file."""
    leave = (
        r"\b(?:you (?:can|may)|feel free to|(?:fine|ok|okay) to) (?:still |only |just )?(?:fix|add|change"
        r"|edit|update|tweak|adjust|rename|remove|correct)\b(?P<what>(?:[^.;,]|\.\w)*)"
    )
    elsewhere = (
        rf"{PATH}|\b(?:anything|everything|whatever|else|rest|other|new \w+|callers?|code|source"
        r"|implementation)\b"
    )
    elsewhere += "".join(rf"|\b{kind}s\b" for kind in ("test", "doc") if kind not in paths.lower())
    return not all(rx(elsewhere).search(found["what"]) for found in rx(leave).finditer(after))


def _addition(after: str) -> Literal["", "new file", "to it"]:
    """Whether the person goes on to ask for something to be added, with no other place named for it."""
    found = rx(r"\b(?:add|append|create|write|make)(?:ing)?\b(?P<what>(?:[^.;]|\.\w)*)").search(after)
    if not found:
        return ""
    lead, what = after[: found.start()], found["what"]
    if rx(r"(?:not|n't|never|no|when you|while you)\W*$").search(lead) or rx(
        rf"\b(?:in|to|under) \S*{PATH}"
    ).search(what):
        return ""
    if rx(r"\b(?:new|another)\b").search(what) and not rx(
        r"\b(?:to it|at the \w+|section|function)\b"
    ).search(what):
        return "new file"
    only = rx(r"\b(?:just|only|but)\W*$").search(lead) and rx(r"add(?!.*\btests?\b)").match(found[0])
    here = rx(r"^append|\b(?:to it|to them|there|at the (?:end|top|bottom))\b").search(found[0])
    return "to it" if only or here else ""
