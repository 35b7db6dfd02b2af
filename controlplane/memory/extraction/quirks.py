"""What an agent found out about a tool that the repository does not control. Pure.

No fix in the repository makes such a sentence untrue, and its code seldom tells it.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from controlplane.language.words import rx
from controlplane.memory.extraction.findings import is_a_statement

# Written in lower case, or only at a sentence's start, so that their spelling does not show them as names.
_TOOLS = (
    r"go-\w+|(?-i:Go)|git(?:hub|lab)?|gh|docker|kubernetes|npm|pnpm|yarn|node(?:\.js)?|bun|pip|uv|cargo|gradle"
    r"|postgres\w*|mysql|sqlite|redis|s3|aws|stripe|macos|windows|linux|bash|zsh|safari|chrome|firefox|react"
    r"|django|rails|vite|webpack|jest|pytest|cobra|tmux|curl|jq|[\w-]+(?= v\d)"
    r"|(?-i:(?:[A-Z]\w+ ){1,2}(?:CLI|API|SDK|Code|UI)s?)|[\w`-]+ (?:library|driver|framework)"
)
# A tool's command, or a function of a language's own library.
_STANDARD = r"(?-i:os|io|exec|filepath|json|http|subprocess|shutil|fs|sync|bufio)\."
_CALL = rf"`(?:(?:{_TOOLS}|go) |{_STANDARD})[^`]+`"
_JOINS = r"(?:also|now|and|or|but|that|which|to|in|is|are|was|has|it|we|just|simply)\b"
# As the last word after a tool's name, these mean the repository's own code for it.
_OURS = (
    r"(?:handlers?|tests?|jobs?|hooks?|parser|agent|adapter|integration|implementation|path|case|support|config\w*"
    r"|function|package|workflow|script|history|log|diff|status|repo\w*|side|version|branch|session|one)\b"
)
# "Python workers" may be ours. "Python 3.12", "Python's importer" and "Python SDK clients" are not.
_NAMED_PART = r"(?:'s)?(?: (?:v?\d[\w.+]*|`[^`]+`|(?-i:[A-Z]\w+)|standard library)){0,2}"
_WORD = rf" (?!{_JOINS})[^\s,;:—]+"
_OWNED_PART = rf"(?:'s|(?<=CLI|API|SDK))(?:{_WORD}){{0,2}}(?! {_OURS}){_WORD}"
_CLAUSE = r"(?:^|[:;,—] |, and | \(|\b(?:because|since|but|that) )"
_LIMIT = (
    r"(?:(?:doesn't|does not|don't|do not|won't|can't|cannot) "
    r"(?!need|exist|seem|appear|change|match|show|find|help|matter|like|call|use|see|complain|flag|be\b)\w+"
    r"|silently \w+|ignores?|rejects?|refuses?|requires?|expects?|treats?|truncates?|defaults? to"
    r"|only (?-i:[a-z]+s)|(?:never|always) (?-i:[a-z]+s)|ha(?:s|ve) (?:no|a (?:known )?(?:bug|limit))"
    r"|(?:incorrectly|wrongly) \w+|uses? (?:a )?different)\b"
)
# What a tool does is news where it explains something, or goes against what was expected.
_DOES = r"(?!was|has|does|needs|says|shows|seems|works)(?-i:[a-z]+[^\Wsu]s) (?!is|are|were|and|\w+ed\b)"
_LACKING = r"`[^`]+` (?:isn't|is not) (?:available|supported) (?:\S+ ){0,3}(?:in|on|by) "
_BREAKS = r"\w+ing (?=\S*[`._])\S+(?: \S+){0,5} (?:breaks|corrupts|deadlocks)\b(?!.*\b(?:tests?|build)\b)"
# Every agent knows these as well as the one that spoke. With a version, it may be news.
_FAMILIAR = r"go|python|rust|java|(?:java|type)script|git|bash|zsh|linux|sqlite|postgres\w*|mysql"
_TEXTBOOK = rf"(?:the |\w+ing )?`?(?:(?:{_FAMILIAR})(?![\w-]| v?\d)|{_STANDARD})"
_SUPPOSED = r"\b(?:if|when|unless|verif\w+|ensure|check|assum\w+|option)\b"
_WHAT_WE_DO = r"(?:[,;]| —)? (?:so|and|but) (?:I|we|let)\b.*|(?:[,;]| —) (?:I|we|let)\b.*"


def proper_names(sentences: Iterable[str]) -> set[str]:
    """Words that a session writes with a capital inside a sentence, and not as code or as plain words."""
    text = "\n".join(sentences)
    code = set(rx(r"\w+").findall(" ".join(rx(r"`[^`\n]*`").findall(text))))
    prose = rx(r"`[^`\n]*`").sub("`", text)
    plain = Counter(rx(r"(?<![\w/.-])[a-z]+\b(?![/-])", 0).findall(prose))
    capital = Counter(rx(r"(?<=[a-z] )[A-Z][a-z]+(?:[A-Z]+|[A-Z][a-z]+)?\b", 0).findall(prose))
    return {
        name
        for name, count in capital.items()
        if name not in code and count > plain[rx(r"[A-Z]+[a-z]*", 0).findall(name)[-1].lower()]
    }


def is_textbook(quirk: str, sentence: str) -> bool:
    """Not if it explains a failure: then it has misled an agent here."""
    return bool(rx(_TEXTBOOK).match(quirk)) and not rx(r"\b(?:root cause|fail(?:ed|s) because)\b").search(
        sentence
    )


class Quirks:
    """Finds them in the sentences of one session, whose `names` are taken for tools."""

    def __init__(self, names: Iterable[str]) -> None:
        named = "|".join(sorted(names)) or "(?!)"
        tool = rf"(?<![\w./`-])(?!(?:the|our|an?|each|every) )(?:{_TOOLS}|(?-i:{named}))(?![\w/-]|\.\w)"
        subject = rf"(?:the )?(?:actual |real )?(?:{tool}(?:{_NAMED_PART}|{_OWNED_PART})|{_CALL})"
        self._tool = re.compile(tool, re.I)
        explains = rf"(?:(?<=because )|(?<=but )|(?<=since )){tool}(?:'s `[^`]+`)? {_DOES}"
        starts = rf"{subject}(?: now)? {_LIMIT}|(?P<explains>{explains})|{_LACKING}{tool}|{_BREAKS}"
        self._quirk = re.compile(rf"{_CLAUSE}(?P<quirk>(?:{starts}).*)", re.I)

    def in_sentence(self, sentence: str) -> str:
        """From its subject on: without the day's symptom before it, or what the agent did about it."""
        found = self._quirk.search(sentence)
        if not found or rx(_SUPPOSED).search(sentence[: found.start("quirk")]):
            return ""
        quirk = found["quirk"].partition(")")[0] if found[0].startswith(" (") else found["quirk"]
        quirk = rx(_WHAT_WE_DO).sub(".", quirk)
        quirk = rx(rf"^(?:actual|real) |\bnow (?={_LIMIT})").sub("", quirk)
        quirk = quirk[0].upper() + quirk[1:] if rx(r"(?:the|[a-z]+ing) ", 0).match(quirk) else quirk
        whole = quirk.count("(") == quirk.count(")") and quirk.count("`") % 2 == 0
        return quirk if whole and is_a_statement(quirk, 8 if found["explains"] else 4) else ""

    def is_a_cause(self, sentence: str, section: str) -> bool:
        """A plan may name the tool elsewhere in the section, and blame one of its functions here."""
        blames = rx(rf"root cause: `[^`]+` {_LIMIT}").match(sentence)
        return bool(blames and self._tool.search(section)) and is_a_statement(sentence, 5)
