"""Picking the few words that matter out of prompts, answers and output, by rule."""

from __future__ import annotations

import re

from controlplane.core.text import one_line

TITLE = 80
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z`*\"'(])|\n+")
_MARKUP = re.compile(r"^[\s>#]*(?:[-*•]\s+|\d+[.)]\s+)?|\*\*")
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.S)
_ASKS = re.compile(r"(?i)(what|why|how|where|when|which|who|is|are|does|did|explain|tell me|show me)\b")
_POLITE = re.compile(
    r"(?i)(?:please\s+)?(?:can|could|would|will) (?:you|we)\b(?! (?:please )?(?:tell|explain|show))"
)
_SMALL_TALK = re.compile(
    r"(?i)(?:(?:hi|hello|hey|thanks|thank you|ok|okay|great|good|nice|yes|no|bye)\b\W*)+"
)
_CHORE = re.compile(
    r"(?i)(?:(?:ok|okay|now|please|and|then|thanks|that's all|continue|go on|carry on|where we left off"
    r"|(?:commit|push|pull)(?: (?:this|that|it|everything|(?:the|my|these) changes))?"
    r"|run (?:the )?(?:tests|linter|build)|git (?:status|diff|log|pull|push))\b\W*)+"
)
_REASONS = ("because", "since ", "so that", "instead of", "rather than", "to avoid", "ecision:", "ecided")
_CHOICE = re.compile(
    r"(?i)\b(?:(?:I|we)(?:['\u2019]ll| will|['\u2019]m going to) "
    r"(?:use|keep|go with|switch|stick with|stay with|leave)"
    r"|(?:I|we)(?:['\u2019]ve| have)? (?:chose|chosen|decided|went with"
    r"|opted|picked|kept|used|switched|settled on)"
    r"|(?:I['\u2019]m|we['\u2019]re) (?:using|keeping|going with|switching|choosing)"
    r"|^(?:going with|chose|decided|decision:)|let['\u2019]s (?:use|go with))"
)
_NEXT_HINTS = ("next", " left", "remaining", "what remains", "still need", "to do", "todo")
_NEXT = re.compile(
    r"(?i)^(?:next(?: up| steps?)?\b|still to do|to ?do\b|remaining\b|what remains)"
    r"|\b(?:(?:is|are|comes?) (?:next|left)|the next step is|still needs? to|I['\u2019]ll next|next,? I)\b"
)
_TELLING = re.compile(
    r"(?i)error|fail|fatal|panic|exception|assert|not found|denied|undefined|cannot|^E  |:\d+:"
)
_FORMATTING = re.compile(
    r"(?m)^[ \t]{0,8}(?:#{1,6} .*|\|.*|-{3,}|::[\w-]+\{.*)$|\*\*|\[([^\]\n]{1,200})\]\([^)\s]{1,500}\)"
)
_PREAMBLE = re.compile(
    r"(?i)(?:\s*(?:(?:perfect|great|excellent|good|done|okay)[.!]"
    r"|(?:now )?I (?:now )?have (?:all|every|enough)[^.\n]*\."
    r"|(?:here(?:'s| is| are)|let me) [^.:\n]{0,80}[.:](?=\s)))*"
)
_BARE_COMMAND = re.compile(r"/[\w:-]+(?:\s+\S+){0,3}")
_LOOKS = re.compile(
    r"\s*(?:(?:cd |\w+=)\S+\s*(?:&&|;)\s*)*(?:ls|cat|grep|rg|find|fd|head|tail"
    r"|sed|awk|nl|wc|which|type|command -v|stat|file|diff"
    r"|echo|printf|pwd|test|\[|ps|pgrep|kill|sleep|jq|tree|du|gh|curl"
    r"|git (?!push|commit|merge |rebase|cherry))(?:\b|\s)"
)


def title(request: str) -> str:
    lines = [line for line in request[:2000].splitlines() if line.strip()] or [""]
    # "Implement this plan:" says less than the heading that follows it.
    introduces = len(lines) > 1 and lines[0].rstrip().endswith(":") and lines[1].startswith("#")
    text = _MARKUP.sub("", lines[1] if introduces else lines[0])
    first = _SENTENCE_END.split(text, 1)[0]
    return one_line(first if len(first) > 15 else " ".join([text, *lines[1 + introduces : 4]]), TITLE).rstrip(
        ".:"
    )


def is_slight(request: str) -> bool:
    """A one-line question, small talk, or a chore that leaves nothing to take up."""
    if _CHORE.fullmatch(request[:60]):
        return len(request) < 60
    if len(request) > 200 or "\n" in request or _POLITE.match(request):
        return False
    one_sentence = len(_SENTENCE_END.split(request)) == 1
    asks = request.endswith("?") or _ASKS.match(request)
    return bool((asks and one_sentence) or _SMALL_TALK.fullmatch(request[:60]))


def is_bare_command(request: str) -> bool:
    return bool(_BARE_COMMAND.fullmatch(request))


def gist(answer: str, limit: int) -> str:
    """An agent's words without headings, tables, code, the targets of links, and opening small talk."""
    plain = _FORMATTING.sub(r"\1", _FENCED.sub(" ", answer[: 6 * limit]))
    preamble = _PREAMBLE.match(plain)
    return one_line(plain[preamble.end() if preamble else 0 :], limit) or one_line(answer, limit)


def decisions(message: str) -> list[str]:
    """Sentences that name a choice and a reason for it."""
    reasons = [reason for reason in _REASONS if reason in message]
    if not reasons:
        return []
    lines = [line for line in _FENCED.sub("\n", message).splitlines() if any(map(line.__contains__, reasons))]
    return [
        one_line(sentence, 300)
        for sentence in _sentences("\n".join(lines))
        if any(reason in sentence for reason in reasons) and _CHOICE.search(sentence) and sentence[-1] != "?"
    ]


def next_step(message: str) -> str:
    ending = message[-1200:]
    lowered = ending.lower().replace("**", "")
    hints = [hint for hint in _NEXT_HINTS if hint in lowered]
    if not hints:
        return ""
    sentences = _sentences(ending)
    for number in reversed(range(len(sentences))):
        sentence = sentences[number]
        if any(map(sentence.lower().__contains__, hints)) and _NEXT.search(sentence):
            is_heading = sentence.endswith(":") or len(sentence.split()) < 3
            return one_line(" ".join(sentences[number : number + 1 + 2 * is_heading]), 240)
    return ""


def telling_lines(output: str, count: int) -> list[str]:
    """The lines that name the error, else the last ones."""
    lines = list(dict.fromkeys(line.strip() for line in output.splitlines() if any(map(str.isalnum, line))))
    telling = [line for line in lines if _TELLING.search(line)] or lines[-count:]
    if len(telling) > count:
        telling = [*telling[: count - 1], telling[-1]]
    return [one_line(line, 180) for line in telling]


def is_one_off(command: str) -> bool:
    """A search, a listing or a throw-away script is not run again until it passes."""
    return bool(_LOOKS.match(command)) or command.count("\n") > 3


def _sentences(text: str) -> list[str]:
    parts = (_MARKUP.sub("", part).strip() for part in _SENTENCE_END.split(_FENCED.sub("\n", text)))
    return [part for part in parts if part]
