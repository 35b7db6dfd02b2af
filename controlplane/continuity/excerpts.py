"""Picking the few words that matter out of prompts, answers and output, by rule."""

from __future__ import annotations

import re

from controlplane.core.text import one_line, printable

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
    r"|the (?:\w+ )?(?:fix|solution|approach|way) is to"
    r"|^(?:going with|chose|decided|decision:)|let['\u2019]s (?:use|go with))"
)
_NEXT_HINTS = ("next", " left", "remaining", "what remains", "still need", "to do", "todo")
_NEXT = re.compile(
    r"(?i)^(?:next(?: up| steps?)?\b|still to do|to ?do\b|remaining\b|what remains)"
    r"|\b(?:(?:is|are|comes?) (?:next|left)|the next step is|still needs? to|I['\u2019]ll next|next,? I)\b"
)
_INTENT = re.compile(
    r"(?i)(?:(?:ok|okay|good|so|now|next|first|then|finally)\W+)*"
    r"(?:let me(?! know)|let['\u2019]s|I['\u2019]ll|I will|I['\u2019]m (?:going to|now|\w+ing)"
    r"|(?:I|we) (?:also |still |just )?(?:need|want|have) to)\b"
    r"|(?:now|next),? (?:add|update|fix|run|write|create|remove|check|wire|for|the)\b"
)
_READY = re.compile(
    r"(?i)(?:now )?I (?:now )?(?:have|'ve got) (?:an?|the) [\w ]{0,24}(?:understanding|picture)"
)
_FORMATTING = re.compile(
    r"(?m)^[ \t]{0,8}(?:#{1,6} .*|\|.*|-{3,}|::[\w-]+\{.*)$|\*\*|\[([^\]\n]{1,200})\]\([^)\s]{1,500}\)"
)
_PREAMBLE = re.compile(
    r"(?i)(?:\s*(?:based on my [^,:\n]{0,200}[,:]|(?:perfect|great|excellent|good|done|okay)[.!]"
    r"|(?:now )?I (?:now )?have (?:all|every|enough)[^.\n]*\."
    r"|here(?:'s| is| are) [^.:\n]{0,80}[.:](?=\s)))*"
)
_COMMAND_NAME = re.compile(r"^/[\w:-]+ +(?=(?:\S+\s+){4})")  # before a sentence
_BARE_COMMAND = re.compile(r"/[\w:-]+(?:\s+\S+){0,3}")


def title(request: str) -> str:
    request = _COMMAND_NAME.sub("", request, count=1)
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
    return _both_ends(_plain(answer), limit) or one_line(answer, limit)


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


def intent(message: str) -> str:
    """What a message ends by announcing, with any list that follows."""
    sentences = _sentences(message[-900:])
    for number in reversed(range(len(sentences))):
        leads_a_list = any(each.endswith(":") for each in sentences[number : number + 2])
        if _INTENT.match(sentences[number]) and (number >= len(sentences) - 2 or leads_a_list):
            return one_line(" ".join(sentences[number:]), 400)
    return ""


def last_sentence(message: str) -> str:
    return "".join(_sentences(message[-600:])[-1:])


def ending(text: str, limit: int) -> str:
    """Its end, from the start of a sentence."""
    return text if len(text) <= limit else _SENTENCE_END.split(text[-limit:], 1)[-1]


def closing_question(message: str) -> str:
    last = _sentences(message[-600:])[-2:]
    return one_line(" ".join(sentence for sentence in last if sentence.endswith("?")), 300)


def findings(message: str, limit: int) -> str:
    """Its gist without the sentences that only announce a call. Empty if too little is left to tell."""
    sentences = [
        each for each in _sentences(_plain(message)) if not (_INTENT.match(each) or _READY.match(each))
    ]
    if sentences and sentences[-1].endswith(":"):
        sentences.pop()
    told = " ".join(each if each[-1] in ".:;!?]" else f"{each};" for each in sentences).rstrip(";")
    return _both_ends(told, limit) if len(told) > 40 else ""


def opening(text: str, limit: int) -> str:
    """On one line, and cut between words where that loses little."""
    line = one_line(text, limit)
    space = line.rfind(" ", limit - 9)
    return f"{line[:space]}…" if line.endswith("…") and space > 0 else line


def ends(text: str, limit: int) -> str:
    """The middle is left out, between words if there are any near."""
    if len(text) <= limit:
        return text
    half = limit // 2 - 3
    head, tail = text[:half], text[-half:]
    stop = head.rfind("\n") if "\n" in head[-80:] else head.rfind(" ", half - 40)
    start = tail.find("\n", 0, 80) if "\n" in tail[:80] else tail.find(" ", 0, 40)
    return f"{head[:stop] if stop > 0 else head}\n[…]\n{tail[start + 1 :]}"


def quoted(text: str, limit: int) -> str:
    """Line by line, and marked so that none can pose as a section of ours."""
    lines = printable(text if len(text) <= limit else f"{text[:limit]}…").splitlines()
    return "\n".join(f"> {line.rstrip()}" for line in lines if line.strip())


def by_folder(paths: list[str]) -> list[str]:
    """A folder is named once, before its files."""
    folders: dict[str, list[str]] = {}
    for path in paths:
        folder, slash, name = one_line(path, 300).rpartition("/")
        folders.setdefault(folder + slash, []).append(name)
    return [
        f"{folder}{': ' * (len(names) > 1 and bool(folder))}{', '.join(names)}"
        for folder, names in folders.items()
    ]


def _plain(message: str) -> str:
    plain = _FORMATTING.sub(r"\1", _FENCED.sub(" ", message))
    preamble = _PREAMBLE.match(plain)
    return plain[preamble.end() if preamble else 0 :]


def _both_ends(text: str, limit: int) -> str:
    """A long message opens with its subject and closes with its conclusion."""
    line = one_line(text, len(text))
    if len(line) <= limit or limit < 250:
        return opening(line, limit)
    ending = line[-limit * 2 // 5 :]
    start = _SENTENCE_END.search(ending)
    ending = ending[start.end() :] if start else ending.partition(" ")[2]
    return f"{opening(line, limit - len(ending) - 1)} {ending}"


def _sentences(text: str) -> list[str]:
    parts = (_MARKUP.sub("", part).strip() for part in _SENTENCE_END.split(_FENCED.sub("\n", text)))
    return [part for part in parts if part]
