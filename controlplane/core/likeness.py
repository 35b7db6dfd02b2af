"""Whether two short texts say the same thing.

Embeddings cannot tell: "deploy on Tuesdays" and "deploy on Thursdays" are nearly one vector. So wording may
differ only in ways that leave the meaning alone, and in doubt the texts are different.
"""

from __future__ import annotations

import re

_WORD = re.compile(r"[-+]?\d[\d.,:]*\d|-?\d|--?\w+|[^\W\d]\w*[+#]*|[<>=!]=|[<>%$€£]")
_FILLER = re.compile(
    "a|an|the|our|we|us|you|it|its|is|are|be|am|s|that|this|of|and|do|doe|should|must|alway|please|just|also"
    "|all|here|note|remember|really|very|get|have|ha|in|at|for"
)
_TURNS_MEANING = re.compile(
    r"not|no|never|nor|without|only|except|unless|if|when|until|but|or|instead|avoid|stop|longer|formerly"
    r"|used|wa|were|before|after|over|under|more|les|deprecated|removed|.*[\W\d].*"
)


def gist(text: str) -> list[str]:
    text = re.sub(r"(?<=[a-z] )A\b", "A_", text)  # a name, as in "plan A", and no article
    plain = re.sub(r"(?<=\w)-(?=\w)", " ", text.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    plain = re.sub(r"\bcan(?:'t|not)\b", "can not", plain).replace("n't", " not")
    words = (word.removesuffix("s") or word for word in _WORD.findall(plain))
    return [word for word in words if not _FILLER.fullmatch(word)]


def alike(first: str, second: str) -> bool:
    """The same words in order, but for filler, a clause moved to the front, or a word in six added."""
    short, long = sorted((gist(first), gist(second)), key=len)
    if not short:
        return first.strip() == second.strip()
    if len(short) == len(long):
        return short == long or _turned(first) == gist(second) or _turned(second) == gist(first)
    if len(short) * 6 < len(long) * 5:
        return False
    waiting = short[::-1]
    for word in long:
        if waiting and word == waiting[-1]:
            waiting.pop()
        elif _TURNS_MEANING.fullmatch(word):
            return False
    return not waiting


def shares(text: str) -> list[str]:
    """The text's words dealt into so many hands that whatever is `alike` has all of one."""
    words = [
        word for word in re.sub(r"\S+n['\N{RIGHT SINGLE QUOTATION MARK}]t\b", "", text).split() if gist(word)
    ]
    hands = len(gist(text)) // 6 + 2  # a word in six may be missing, and one more be spelled another way
    return [" ".join(words[first::hands]) for first in range(min(hands, len(words)))]


def _turned(text: str) -> list[str]:
    """Reads `For exports, use Parquet` as `use Parquet for exports`."""
    opening, _, rest = text.partition(", ")
    return gist(f"{rest} {opening}")
