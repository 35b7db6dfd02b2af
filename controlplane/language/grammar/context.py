"""Whether the words before a clause leave it an order: the person's own, and in force now."""

from __future__ import annotations

from controlplane.language.words import (
    ACTION,
    FILLER,
    LABEL,
    is_about_a_text,
    is_imperative,
    is_label,
    rx,
)

MY_RULE = r"(?:the|my) (?:only|one|main) (?:rule|constraint|requirement|condition|catch|request) is"
DASH = r"[\u2014\u2013]"
PATH = r"(?:\w[./]\w|\w/|`|\.\w)"
AT_WORK = (
    r"(?:while (?:you|\w+ing)|(?:when|as) (?:you(?:'re| are)? )?(?:do|fix|refactor|implement|add|work|mak"
    r"|writ|build|port))"
)
_CONDITION = (
    r"\b(?:(?<!even )(?:if|when)|unless|until|whenever|once|after|before(?! you (?:start|begin))|in case"
    r"|otherwise|except|other than|apart from|aside from|besides|suppose|imagine|pretend|assuming|whether"
    r"|ideally|preferably|maybe|perhaps|usually|normally|generally|later|tomorrow|next (?:week|month|time"
    r"|sprint)|should (?:the|it|this|they)|where possible|either|why|how|what)\b"
)
# These sound like conditions or reports, and limit nothing.
_CONCEDES = (
    r"\b(?:like|as) i (?:said|mentioned|told you)(?: before| earlier)?|whatever you do|\bas before"
    rf"|\b(?:no matter|regardless of|i don'?t (?:care|mind)) (?:how|what|which)\b[^,;]*|^{MY_RULE}(?: that"
    r"|:)?|^(?:i )?(?:forgot to|should|meant to) (?:say|mention|add)(?: that|:)?|\b(?:until|unless) i "
    rf"(?:say|tell you) (?:so|otherwise)|(?:{AT_WORK}|as you go)[^,]*,"
)
_ELSEWHERE = (
    r"(?:in|on|at|during|every|with|from|under|outside|as an?|starting|last (?:time|week|month|year|sprint)"
    r"|yesterday|back then|previously|originally|historically|earlier|for (?!th|me\b|my\b|safety))\b"
)
_REPORTS = (
    r"\b(?:sa(?:ys?|id|ying)|told|tells?(?! me)|telling|wr(?:ote|ites|itten)|reads|stat(?:es|ed|ing)|asks"
    r"|asked|warn(?:s|ed)|mention(?:s|ed)|claim(?:s|ed)|insist\w*|suggest(?:s|ed)|according to|per"
    r"|print(?:s|ed)|e\.g|such as|thinks|thought|wants|used to|translate(?! the \w+ \w+ (?:in)?to)"
    r"|instruct(?:s|ed)?|remind)\b"
)
# In "do what the issue says, but" the report is over.
_QUOTES_NOTHING = rf"{_REPORTS}(?=,? (?:but|and) )|\b(?:that|which) prints the\b|\bi asked for\b"
_NAMES_A_TEXT = (
    r"\b(?:comment|message|header|banner|example|like|phrase|sentence|words?|line|note|rules?|instructions?"
    r"|policy|advice|motto|warning|text|convention|guideline|quote|bullet)\b"
)
_QUALIFIES = (
    r"\b(?:(?<!no )except\w*|unless|until|till|other than|apart from|aside from|besides|excluding|beyond"
    r"|without|yet|before|ideally|preferably|maybe|(?<!even )if|when(?:ever)?|where(?:ver)? possible"
    r"|too much|by hand|manually|directly|(?:only|just|but) (?:the(?! (?:tests|callers?|plan|answer"
    r"|analysis)\b)|its|that|those|a|one|for|in)|is what|\w+ (?:said|says)|according to|or (?:do|should)"
    r"|right\W*$)\b"
)
# As in "fix the bug don't touch x": after one thing, "don't" can describe nothing.
_RUNS_ON = (
    rf"(?:{ACTION}|for|to \w+)(?: (?!(?:that|which|who|i|we|you|they|sure|and|why|if)\b)\S+){{1,6}}"
    r"(?<![^s]s)|to \w+ \w+(?: \w+)?|fix the (?:\w+ )?(?:tests|bugs|errors|warnings)"
)
_ALSO_AN_ORDER = (
    r"(?:\w+ )?(?:don'?t|do not|never|leave|you(?= (?:can|may|should|must|need|have|are)\b|')|ask)\b"
    r"|(?:no )?(?:new|more|extra) \w+$|/\w"
)
# A subject that "don't" and "never touch" would agree with.
_PLURAL = (
    r"(?:i|we|you|they|people|these|those|both|most|many|\w+ and \w+|(?:(?:the|our|my|all|most|some|other) "
    r"(?:\w+ )?)?(?!(?:this|it|look|seem|sound|work|need|thank|make|wa|ha|doe)s?\b)\w{2,}[^\Wsu]s(?! (?:is"
    r"|was|has)\b)) \w"
)
_WANTS_IT_DONE = (
    r"^(?:(?:this|it) (?:needs to|has to|must|should) be (?:done|fixed)|i (?:need|want) (?:this|it) \w+"
    r"|(?:find a way|(?:you|we) (?:need|have)) to \w+|you (?:must|should) \w+|get (?:it|this|the \w+) to \w+)"
)
_JOINS = rf"[,;(]|{DASH}| --? |\b(?:and|but|so)\b"


def is_an_order(before: str, *, addressed: bool, negated: bool) -> bool:
    """`before` is the sentence up to the prohibition. `addressed`: its wording can describe nothing.

    `negated`: it begins with "don't", and so cannot hang on an earlier verb.
    """
    before = rx(_CONCEDES).sub("", without_label(before))
    before = rx(rf"^\W*(?:{FILLER}\b\W*)*").sub("", before)
    joined = rx(
        rf"(?:^|[;(]|{DASH}| --? )(?P<clause>[^;(\u2014\u2013]*?)(?P<link>(?:\W+{FILLER})*\W*)$"
    ).search(before)
    clause, link = (joined["clause"].strip(), joined["link"].lower()) if joined else ("", "")
    link = link.replace("&", "and")
    if _is_conditional(before, link) or reports(rx(_QUOTES_NOTHING).sub("", before)):
        return False
    if rx(r"\b(?:make sure|ensure|check|verify|(?<!a )test|assert|so) that\b").search(before):
        return False
    if (
        not (addressed or negated)
        and clause
        and link.split()[-1:] == ["and"]
        and not _orders_too(clause, link)
    ):
        return False
    if addressed or not clause or rx(r"\b(?:please|pls|so|therefore|hence)\b").search(link):
        return True
    conjunction = rx(r"\b(?:and|but)\b").search(link)
    if not conjunction and not rx(rf"[,;:(]|{DASH}|- |\.\.\.|\d\) $").search(before[-len(link) - 1 :]):
        return bool(rx(_RUNS_ON).fullmatch(clause)) or ("just" in link and is_imperative(clause))
    return _goes_on_as_an_order(clause, conjunction[0] if conjunction else "")


def _orders_too(clause: str, link: str) -> bool:
    """Not where "and leave x alone" may go on from "one option is to", "I'll" or "don't"."""
    last = clause.rpartition(", ")[2]
    if rx(r"(?:don'?t|do not|never) ").match(last):
        return "," in link or bool(rx(r"\b(?:touch|edit|modify|change)\b").search(last))
    return is_imperative(clause) or not rx(r"\bto \w|\b(?:i|we|you(?! can| may)|will|would|could)\b").search(
        last
    )


def _is_conditional(before: str, link: str) -> bool:
    """A condition that opens a clause governs what follows. One inside a clause ends with that clause."""
    if rx(_ELSEWHERE).match(before) and not rx(r"\b(?:so|but)\b").search(link):
        return True
    if "but" in link:  # "if you need a library tell me, but …" holds either way
        before = rx(r"\bif (?:you (?:need|want|like|have to)|needed|necessary)\b").sub("", before)
    clauses = [clause.strip() for clause in rx(_JOINS).split(before) if clause.strip()]
    if any(rx(rf"(?:{FILLER} |only )*{_CONDITION}").match(clause) for clause in clauses):
        return True
    if clauses and "," in link and is_imperative(clauses[-1]):  # "find out why it is slow," is complete
        clauses[-1] = rx(r"\b(?:why|how|what|whether)\b").sub("", clauses[-1])
    closed = rx(rf"\b(?:and|but|so|just|please)\b|[;(]|{DASH}|- ").search(link)
    return bool(clauses and not closed and rx(_CONDITION).search(clauses[-1]))


def _goes_on_as_an_order(clause: str, conjunction: str) -> bool:
    """Not in "the scripts read it, but don't change it", which has an order's words and is none."""
    plain = rx(rf"\b(?:{ACTION}|like|for|with|on) that(?= and|,|$| \w+(?:,|$))|that's|^that ").sub("", clause)
    last = clause.rpartition(", ")[2]
    if rx(r"(?<!you )(?<!\bi )\b(?:should|must|will|shall|needs? to|has to)\b").search(plain):
        # "It should read them and never change x" goes on; "don't" cannot follow "should".
        return conjunction != "and"
    if conjunction and rx(r"\b(?:that|which|who|(?:make|be) sure|ensure|verify)\b").search(plain):
        if rx(r"\b(?:pass(?:es)?|green)$|\b(?:that|which) (?!reads|loads|opens)\w+s\b").search(plain):
            return True
        return conjunction == "but" and not rx(r"\b(?:reads?|loads?|opens?|sure|ensure|verify)\b").search(
            plain
        )
    if is_imperative(clause) or is_imperative(last) or rx(_ALSO_AN_ORDER).match(last):
        return not rx(
            r"\b(?:make|have|let) (?:it|them|the \w+) (?:read|load|open|only|skip|ignore|copy|parse"
            r"|scan|check)\b"
        ).search(last)
    if conjunction:
        states = r"\b(?:is|was|has|needs|\w+'s|(?:i|we) (?:need|want|know|think)|i'd like|i'm)\b"
        states += r"|\b(?:are|fail|look)\b" if conjunction == "but" else ""
        return bool(rx(states).search(last) or not rx(_PLURAL).match(last))
    habit = (
        r"(?:i|we|they|these|those|\w{3,}s) (?:(?:only |just )?(?:read|use|run|edit|load)|only|usually"
        r"|always|just$)(?: |$)"
    )
    return not rx(habit).match(rx(r"^(?:the|our|my) ").sub("", clause))


def without_label(text: str) -> str:
    own = rf"{LABEL}|(?:{FILLER}\W*)+|(?:{LABEL} )?before you (?:start|begin)|(?:don'?t|do not|be|no) \w+"
    own += r"|(?:skip|focus on|stick to|keep it) (?:the )?\w+"
    label, colon, rest = text.partition(": ")
    return rest if colon and is_label(label) else rx(rf"^(?:{own})(?::| -| {DASH}) ").sub("", text)


def reports(before: str) -> bool:
    """Whether what follows these words may be somebody else's, or a text that is talked about."""
    label, colon, _ = without_label(before).rpartition(": ")
    reason = rx(r".+ (?:is|are) (?:\w+ )?\w+").fullmatch(label) and not rx(_NAMES_A_TEXT).search(label)
    if colon and not rx(rf".*[,;] {LABEL}").fullmatch(label) and (not reason or is_about_a_text(label)):
        return True
    mends = rx(r"\b(?:fix|improve|correct|update|change|reword|typo)\b").search(before)
    return bool(
        rx(_REPORTS).search(before.rpartition(", so ")[2])
        or (rx(_NAMES_A_TEXT + r"(?: is| was)?\W*$").search(before) and not mends)
    )


def is_the_agents_work(before: str) -> bool:
    """As in "fix it without touching x", but not "add a way to preview without touching x"."""
    purpose = (
        r"\b(?:not\b|never|don'?t|that|which|so\b|(?:way|option|flag|mode) \w|how\b|try|can\b|able|possible"
        r"|(?<!^)runs?\b|works?\b|lets?\b|to (?!use|the|a\b|pass)\w+ )"
    )
    clause = (
        rx(r"^.*[,;] (?=\w)|\b(?:can you|you to|(?:do|fix) that)\b").sub("", without_label(before)).strip()
    )
    clause = rx(_WANTS_IT_DONE).sub("fix it", clause)
    return (is_imperative(clause) or is_imperative(before)) and not rx(purpose).search(clause + " ")


def qualifies(words: str) -> bool:
    """A reason or a further order may hold any word, but for one that starts an exception."""
    another_clause = (
        rf"\b(?:because|since)\b[^,;]*|{AT_WORK}|{_CONCEDES}|(?:[,;(-]|{DASH}) ?(?!(?:if|when|unless|except"
        r"|until|only|just|but|not|which|or)\b)(?:(?:i|we|he|she|they) \w+|(?:\w+ ){0,2}\w+(?:'s|'re|'ll"
        rf"|'m| is| are| was| were| will| only| \w+(?:[^\Ws]s|ed)))\b[^,;]*|(?:,| and| but) (?:{FILLER} )*"
        rf"(?!(?:make|do|go|edit|change|try)\b){ACTION}\b[^,;]*|\bif\b.*\b(?:tell me|ask|let me know"
        r"|flag it|stop)\b[^,;]*|[,;] if [^,;]*, (?:create|switch|open|ask|stop)\b[^,;]*|\bif you need an?"
        rf" \w+, [^,;]* (?:in|to) \S*{PATH}"
    )
    kept = rx(another_clause).sub(
        lambda found: " " + " ".join(rx(r"\b(?:unless|except|until)\b").findall(found[0])), words
    )
    return bool(rx(_QUALIFIES).search(kept))
