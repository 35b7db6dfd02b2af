"""The small words around an instruction: fillers, labels, verbs that give an order, and slips in typing."""

from __future__ import annotations

import re
from functools import cache

FILLER = (
    r"(?:please|pls|plz|kindly|and|but|also|just|so|oh|ok|okay|yes|yeah"
    r"|yep|yup|yea|ya|kk?|sure|no|right|alright|good|great|thanks"
    r"|cool|nice|perfect|awesome|h+m+|u+m+|ugh|lol|nah|nope|dude|bro|hi|claude|codex|anyways?|plus|therefore"
    r"|hence|additionally|moreover"
    r"|h(?:ang|old) on|in (?:short|addition)|on top of that|other than that|with this change"
    r"|for \w+ reasons|same as (?:before|last time)|once (?:again|more)|last but not least|either way"
    r"|in any case|with that in mind|after that"
    r"|at this point|from this point(?: on(?:wards?)?| forward)?|for the (?:time being|moment)"
    r"|until further notice"
    r"|as (?:discussed|agreed|a (?:rule|reminder))|to (?:be safe|clarify)|just (?:in case|so you know)"
    r"|now|then|next|first|finally|lastly|btw|fyi|however|again|still|actually|well|hey|wait|sorry|seriously"
    r"|obviously|definitely|absolutely|really|importantly|of course"
    r"|by the way|for now|from now on|going forward"
    r"|from here on(?: out)?|in (?:the )?future|this time|today"
    r"|(?:in )?the meantime|meanwhile|as always|as usual"
    r"|whatever (?:you do|happens)|no matter what|above all|to be clear|one more thing|on second thoughts?"
    r"|for the love of \w+|for \w+'?s? sake|heads[- ]up|while you(?:'re| are) (?:in there|at it)"
    r"|before (?:i forget|(?:you do )?anything(?: else)?|(?:you|we) (?:start|begin|continue|go on))"
    r"|(?:for|in|on|during|throughout) (?:the (?:rest|remainder) of )?(?:this|the)(?: next)? "
    r"(?:task|session|pr|change|work|job|ticket|refactor|round|part|step|pass|phase|one|feature|fix"
    r"|branch|bug))"
)
REQUEST = (
    r"(?:(?:can|could|would|will) (?:you|u|we)|let'?s"
    r"|i(?: need| want|'d like| would like) you to|go ahead and)"
)
ACTION = (
    r"(?:fix|add|make|update|change|edit|modify|write|rewrite|refactor"
    r"|implement|create|build|remove|delete|rename"
    r"|move|use|run|rerun|keep|put|get|go|do|clean|tidy|finish|continue"
    r"|carry|proceed|start|look|read|review|check"
    r"|find|figure|debug|investigate|solve|resolve|handle|address|port"
    r"|migrate|convert|upgrade|bump|replace|split"
    r"|merge|rebase|extract|simplify|improve|optimi[sz]e|speed|work"
    r"|focus|stick|take|try|apply|commit|push|set|wire"
    r"|sort|patch|repair|correct|adjust|tweak|rework|redo|revert|restore"
    r"|reformat|format|document|test|install|help"
    r"|switch|drop|see|open|copy|extend|finali[sz]e|complete|generate"
    r"|regenerate|explain|tell|show|leave|feel free"
    r"|reorgani[sz]e|restructure|reduce|swap|land|ship|deploy|lint|deduplicate"
    r"|dedupe|inline|support|consult|ask|ignore"
    r"|annotate|profile|benchmark|strip|trim|cache|expose|enable|disable|introduce|insert|append|turn|give"
    r"|parse|track|trace|hunt|dig|hook|pull|mock|stub|cover|tighten|harden|polish|redesign|reimplement"
    r"|moderni[sz]e"
    r"|normali[sz]e|validate|audit|analy[sz]e|diagnose|reproduce|wrap|bring|teach|pick|tackle|translate)"
)
IMPERATIVE = rf"(?:(?:{FILLER}|{REQUEST}|always)[ ,]+){{0,6}}{ACTION}\b"
LABEL = (
    r"(?:(?:a|an|one|two|three|few|some|couple|of|more|other|my|the|very"
    r"|hard|ground|last|final|only|key|quick|big"
    r"|small|new|additional|extra|general|main|strict|golden|important"
    r"|critical|here's|here|is|are|this|for|just"
    r"|and|but|also|oh|ok|please|implementation|\d+) ){0,6}"
    r"(?:important|critical|notes?|rules?|constraints?|restrictions?"
    r"|criteria|caution|attention|gotchas?|bug|feat|problem|objective|background|tl;?dr|clarification"
    r"|requirements?|reminders?|remember|things?|btw"
    r"|p\.?s\.?|n\.?b\.?|fyi|caveats?|heads[- ]up|catch|conditions?|requests?"
    r"|plan|(?:steps?|phase|part)(?: \d+)?|bottom line|approved|permission granted|decision|exception|next"
    r"|then|first|finally|tasks?|goals?|to-?dos?"
    r"|scope|out of scope|non-goals|limits|boundaries|guardrails|guidelines"
    r"|instructions|context|again|also|please"
    r"|careful|keep in mind|to be clear|update|correction|edit|change of plans?|actually|don'ts|i repeat"
    r"|what i (?:need|want)(?: you to do)?)"
    r"(?: for (?:you|today|this \w+)| to (?:keep in mind|remember|note|follow)| before (?:you|we) \w+)?"
)
MACHINE_WORDS = (
    r"\b(?:errors?|outputs?|logs?|trace|traceback|stacktrace|warnings?|print(?:s|ed)|console|terminal|fail\w*"
    r"|diff|stdout|stderr|crash\w*|exception|linter|ci)\b"
)
OTHERS_WORDS = (
    r"\b(?:sa(?:ys?|id|ying)|wr(?:ote|ites|itten)|reads|states|told|tells"
    r"|sent|posted|replied|asked|quot\w+|messages?"
    r"|comments?|e-?mails?|slack|ticket|issue|review\w*|feedback|from"
    r"|paste\w*|forward\w*|transcript|prompt|text"
    r"|header|banner|contents?|contains?|snippet|excerpt|examples?"
    r"|samples?|translat\w+|summari[sz]e|proofread"
    r"|rephrase|reword|sentences?|lines?|section|paragraph|template|wording|draft|docstring|strings?|phrases?"
    r"|readme|\w+\.md|got|getting|found|saw|seeing|mean|think|suggest\w*|old|previous|their|his|her)\b"
)


@cache
def rx(pattern: str, flags: int = re.I) -> re.Pattern[str]:
    """Compiled on first use, since most hooks need none of these."""
    return re.compile(pattern, flags)


def is_imperative(clause: str) -> bool:
    return bool(rx(IMPERATIVE).match(clause))


def is_label(words: str) -> bool:
    """Whether words before a colon head the person's own: "one caveat", but not "the old rule"."""
    if rx(
        rf"{LABEL}|(?:a )?(?:word of|fair) warning|i mean it|i can'?t stress this enough"
        r"|(?:about|regarding|as for) \S*[./]\S*"
    ).fullmatch(words):
        return True
    heads = (
        r"\b(?:caveats?|constraints?|reminders?|restrictions?|requirements?|criteria|catch|things?"
        r"|ask|favou?r"
        r"|in mind|important|careful(?:ly)?|clear|i(?:'m| am) serious|good news)\b"
        r"|^(?:\w+ )?(?:note|rule)(?: #?\d+| number \w+| though)?$|^rules of \w+$"
        r"|^(?:one (?:\w+ )?(?:change|tweak|addition|detail|point)|for the \w+ time|let me \w+"
        r"|to (?:repeat|recap|sum up))\b"
        r"|\bwhat (?:i|we)(?: need| want|'d like)\b|^(?:i )?forgot to \w+$"
    )
    foreign = (
        r"\b(?:was|were|had|has|former|outdated|obsolete|lifted|removed|forget|funny|weird|odd|strange|tried"
        r"|did|done|changed|learn\w+|in (?!mind)|to (?:the|\S+\.)"
        rf"|(?<!let)(?<!here)(?<!it)'s|that|\w+ing me)\b|^(?!keep){ACTION} |^print"
    )
    return (
        len(words.split()) <= 9
        and bool(rx(heads).search(words))
        and not (is_about_a_text(words) or rx(foreign).search(words))
    )


def respelt(text: str) -> str:
    """With the slips mended that would hide a prohibition."""
    text = text.replace(" w/ ", " with ").replace(" w/o ", " without ")
    text = rx(r"\b(?:don[;`\u00b4\" ]t|do'?nt'?|dn'?t|dotn|donot|do (?:nto|ont))(?= )").sub("don't", text)
    text = rx(r"(?<![^ ])(?:(?:you|they)(?=re|ve)|i(?=m|ve)|(?:that|what|there)(?=s))(?=(?:re|ve|m|s) )").sub(
        r"\g<0>'", text
    )
    return rx(r"\b[acelmt][a-z]{2,7}\b(?![./]\w|/)").sub(
        lambda word: _slips().get(word[0].lower(), word[0]), text
    )


@cache
def _slips() -> dict[str, str]:
    """A letter dropped, doubled, or swapped with the next."""
    slips = {}
    for word in ("touch", "modify", "change", "edit", "leave", "alone", "commit"):
        for at in range(1, len(word)):
            head, letter, tail = word[:at], word[at], word[at + 1 :]
            for slip in (head + tail, head + 2 * letter + tail, head + tail[:1] + letter + tail[1:]):
                slips[slip] = word
    return {slip: word for slip, word in slips.items() if slip != word}


def is_about_a_text(words: str) -> bool:
    return bool(rx(OTHERS_WORDS).search(words) or rx(MACHINE_WORDS).search(words))
